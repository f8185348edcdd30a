//! `countersign hook`, on the merges that Gitea makes.

use serde_json::{Value, json};

use crate::{server::*, support::*};

const LEDGER: &str = "countersign-ledger";

fn signed() -> Project {
    let project = Project::drafted();
    project.govern(1);
    project.edit("../policy.toml", "exempt_paths = []", "exempt_paths = [\"docs/**\"]");
    project.run("policy publish").passes();
    project.commit_edit("src/reset.py", "410", "404");
    project.take_through(SLUG);
    project.git("tag start main");
    project
}

/// A repository with the project's branches, and then the hook.
fn guard(gitea: &Gitea, dev: &User, name: &str, project: &Project, program: &str) -> Repository {
    let shop = gitea.repository(name);
    shop.add_writer(dev);
    shop.become_origin(project, dev);
    project.git("push --quiet --all origin");
    let script = format!("#!/bin/sh\nexec '{program}' hook --policy-sha256 {}\n", project.pin());
    gitea.install(shop.folder.join("hooks/pre-receive.d/countersign"), script);
    shop
}

#[test]
fn every_merge_style_lands_a_signed_change_and_refuses_a_tampered_one() {
    let (gitea, signed) = (Gitea::start(), signed());
    let (dev, program) = (gitea.user("dev"), gitea.countersign().display().to_string());
    for style in ["merge", "squash", "rebase", "rebase-merge", "fast-forward-only"] {
        let project = signed.copy();
        let shop = guard(&gitea, &dev, style, &project, &program);
        let settings = json!({ "has_pull_requests": true, "allow_fast_forward_only_merge": true });
        gitea.admin.call("PATCH", &shop.home, settings).ok();
        if style != "fast-forward-only" {
            project.on_main(|it| it.commit_file("docs/news.md", "News\n"));
            project.git("push --quiet origin main feature:refs/heads/stale");
            shop.merge(&dev, shop.open(&dev, "stale", "main"), style).refused(409, "evidence-stale");
            project.git("rebase --quiet main");
            project.run_ci();
            project.git(&format!("push --quiet origin +feature {LEDGER}"));
        }
        project.git("switch --quiet --create tampered");
        project.commit_edit("src/reset.py", "404", "200");
        project.git("push --quiet origin main tampered");

        shop.merge(&dev, shop.open(&dev, "tampered", "main"), style).refused(409, "src/reset.py");
        shop.merge(&dev, shop.open(&dev, "feature", "main"), style).ok();
        project.git("fetch --quiet origin");
        assert!(project.git("show origin/main:src/reset.py").contains("404"));
        project.run("history --from start --to origin/main").passes().says(SLUG);
    }
}

#[test]
fn a_withdrawal_stops_the_merge_and_no_status_or_administrator_lifts_that() {
    let (gitea, project) = (Gitea::start(), signed());
    let dev = gitea.user("dev");
    let shop = guard(&gitea, &dev, "shop", &project, &gitea.countersign().display().to_string());
    let (number, head) = (shop.open(&dev, "feature", "main"), project.git("rev-parse feature"));
    project.withdraw("acceptance", "qa").passes();
    project.run("sync").passes();
    let green = json!({ "context": "countersign", "state": "success" });
    dev.call("POST", &format!("{}/statuses/{head}", shop.home), green).ok();
    shop.merge(&gitea.admin, number, "merge").refused(409, "approval-withdrawn");

    let rewind = project.program("git", &format!("push origin +{LEDGER}~:refs/heads/{LEDGER}")).output().unwrap();
    Outcome::from(rewind).blocks("branch-rewound");
    let edit = dev.call("POST", &format!("{}/contents/hot.py", shop.home), json!({ "content": "Zml4Cg==" }));
    assert!(edit.status >= 400 && project.git("ls-remote origin main").starts_with(&project.git("rev-parse main")));

    project.approve(SLUG, "acceptance", "qa").passes();
    project.run("sync").passes();
    shop.merge(&dev, number, "merge").ok();

    // Gitea deletes a branch with no push, which is why the guide keeps its own protection too.
    dev.call("DELETE", &format!("{}/branches/{LEDGER}", shop.home), Value::Null).ok();
    assert_eq!(project.git(&format!("ls-remote origin {LEDGER}")), "");
}
