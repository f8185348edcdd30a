//! From an empty Gitea to a guarded repository.

use crate::{server::Gitea, support::*};

#[test]
fn an_unguarded_repository_merges_an_unsigned_change() {
    let (gitea, project) = (Gitea::start(), Project::drafted());
    let (shop, dev) = (gitea.repository("shop"), gitea.user("dev"));
    shop.add_writer(&dev);
    shop.become_origin(&project, &dev);
    project.git("push --quiet origin feature");
    project.merge_check().blocks("approval-missing");
    shop.merge(&dev, shop.open(&dev, "feature", "main"), "squash").ok();
    project.git("fetch --quiet");
    assert_eq!(project.git("diff origin/main feature"), "");
    assert!(shop.folder.join("hooks/pre-receive.d").is_dir());
}
