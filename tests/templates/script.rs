//! The protected acceptance script.

use std::fs;

use crate::{forge::*, support::*};

#[test]
fn the_script_judges_with_only_what_is_pinned() {
    let forge = Forge::new();
    std::os::unix::fs::symlink(PROGRAM, forge.outside("kit/enterprise/countersign")).unwrap();
    fs::copy(forge.policy_path(), forge.outside("kit/enterprise/policy.toml")).unwrap();
    let judge = |commits: &str| {
        let mut script =
            forge.program(forge.outside("kit/enterprise/acceptance.sh"), &format!("../origin.git {commits}"));
        Outcome::from(script.envs(GIT_3).env("GIT_DIR", forge.root.join(".git")).output().unwrap())
    };
    let head = forge.offer();
    judge(&head).blocks("approval-missing");
    forge.agree(SLUG);
    forge.run_ci();
    forge.accept_and_sync();
    judge(&head).passes().says("verified");

    let (parent, queued) = forge.enqueue();
    judge(&format!("{queued} {parent}")).blocks("evidence-stale");
    judge("feature").cannot_judge("full commit ids");
    judge(&"0".repeat(40)).cannot_judge("cannot fetch");
    forge.withdraw();
    judge(&head).blocks("approval-withdrawn");
    forge.edit("../kit/enterprise/policy.toml", "docs/**", "**");
    judge(&head).cannot_judge("pinned policy");
    fs::remove_file(forge.outside("kit/enterprise/countersign")).unwrap();
    forge.write("../kit/enterprise/countersign", "exit 0\n");
    judge(&head).cannot_judge("not the pinned verifier");
}
