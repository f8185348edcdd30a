//! Where steps begin and end, and as of when they are judged.

use countersign::{
    gate::Outcome as Verdict,
    names::{Digest, Timestamp},
    workflow::{Target, Workspace},
};

use super::*;

#[test]
fn every_way_of_landing_is_audited_after_the_branches_are_gone() {
    let project = started();
    for slug in ["forward", "merged", "squashed", "rebased"] {
        project.prepare(slug, "main", &[(&format!("src/{slug}"), slug)]);
    }
    project.git("merge --quiet --ff-only forward");
    project.merge("merged");
    project.squash("squashed");
    project.git("cherry-pick start..rebased");
    project.git("branch --quiet -D forward merged squashed rebased");
    project.git("reflog expire --expire=now --all");
    project.git("gc --quiet --prune=now");

    let audit = project.has_steps(&["run 2 forward", "merge merged", "commit squashed", "run 2 rebased"]);
    let landed = |step: usize| &audit["steps"][step]["deliveries"][0];
    assert_eq!([0, 1, 2, 3].map(|step| landed(step)["tested"] == "as-landed"), [true, false, false, false]);
    assert_eq!((&landed(1)["tested"], &landed(1)["ticket"]), (&"on-earlier-base".into(), &"SHOP-merged".into()));
    project.history().passes().says("product@example.com, architect@example.com, qa@example.com").says("(claimed)");
}

#[test]
fn a_run_takes_in_none_of_its_neighbours() {
    let project = started();
    project.push("src/shared", "pushed\n");
    project.push("docs/before", "exempt");
    project.branch("work", "main");
    project.push("src/shared", "draft\n");
    project.push("src/scratch", "soon gone");
    project.documents("work");
    project.delete("src/scratch");
    project.push("src/shared", "final\n");
    project.push("docs/with", "exempt, and tested with it");
    project.sign_off("work");
    project.switch("main");
    project.git("merge --quiet --ff-only work");
    project.push("src/shared", "pushed again\n");
    project.push("src/shared", "final\n");
    project.commit("Nothing");

    let audit = project.has_steps(&["!direct-push", "exempt", "run 6 work", "!direct-push", "!direct-push", "empty"]);
    assert_eq!(audit["steps"][2]["undone"], serde_json::json!(["src/scratch"]));
    project.history().blocks("step-unaccepted").says("DIRECT PUSH").says("changed back").says("src/scratch");
}

#[test]
fn a_push_in_the_middle_of_a_run_blocks_that_run_alone() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.prepare("next", "main", &[("src/next", "1")]);
    project.git("cherry-pick work~");
    project.push("deploy.sh", "unsigned");
    project.git("cherry-pick work");
    project.squash("next");
    let audit = project.has_steps(&["!run 3 work", "commit next"]);
    assert_eq!(audit["steps"][0]["findings"][0]["code"], "out-of-scope");
}

#[test]
fn a_run_reaches_the_edits_of_documents_on_either_side() {
    let project = started();
    project.prepare_requirement("early", "main", "ONE");
    project.branch("late", "main");
    project.documents("draft");
    project.git("mv .countersign/deliveries/draft .countersign/deliveries/late");
    project.push("src/late", "1");
    project.edit(".countersign/deliveries/late/spec.md", "Do it.", "Do it well.");
    project.commit("Reword");
    project.sign_off("late");
    project.switch("main");
    project.push("docs/moved-on", "1");
    project.git("cherry-pick start..early");
    project.git("cherry-pick start..late");
    project.edit(".countersign/deliveries/late/spec.md", "well", "badly");
    project.commit("Rewrite the past");
    project.has_steps(&["exempt", "run 2 early", "run 3 late", "!direct-push"]);
}

#[test]
fn a_branch_accepted_twice_is_one_run() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.switch("work");
    project.push("src/work", "2");
    project.accept_again("work", "");
    project.switch("main");
    project.push("docs/moved-on", "1");
    project.git("cherry-pick start..work");
    project.has_steps(&["exempt", "run 3 work"]);
}

#[test]
fn two_deliveries_can_share_a_step() {
    let project = started();
    project.prepare("one", "main", &[("src/one", "1")]);
    project.prepare("two", "main", &[("src/two", "1")]);
    project.git("cherry-pick one~ two~ one two");
    project.has_steps(&["run 4 one two"]);
    project.git("reset --quiet --hard start");
    project.git("cherry-pick two one~ one two~");
    project.has_steps(&["run 4 one two"]);
    project.git("reset --quiet --hard start");
    project.merge("one two");
    project.has_steps(&["merge one two"]);
}

#[test]
fn a_fast_forward_that_merged_the_base_keeps_the_bases_steps_apart() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.land("other", "main", &[("src/other", "1")]);
    project.push("src/shared", "pushed\n");
    project.git("tag displaced");
    project.switch("work");
    project.merge("main");
    project.run_ci();
    project.merge_check().passes();
    project.switch("main");
    project.git("merge --quiet --ff-only work");

    let audit = project.has_steps(&["merge other", "!direct-push", "run 3 work"]);
    assert_eq!(audit["steps"][2]["deliveries"][0]["tested"], "as-landed");
    let start = project.git("rev-parse --short=7 start");
    project.run("history --from displaced").cannot_judge("not on the first-parent line").says(&start);
    project.run("history --from main --to start").cannot_judge("swap them");
}

#[test]
fn a_merge_commit_is_judged_on_what_it_landed() {
    let project = started();
    project.land("work", "main", &[("src/work", "1"), ("src/check", "1")]);
    project.has_steps(&["merge work"]);
    project.git("tag honest");
    for tamper in ["rm --quiet src/check", "mv README.md deploy.sh"] {
        project.git("reset --quiet --hard honest");
        project.git(tamper);
        project.git("commit --quiet --amend --no-edit");
        project.git("checkout --quiet --no-overlay honest -- .");
        project.commit("Mend it afterwards");
        project.has_steps(&["!merge work", "!direct-push"]);
    }
}

#[test]
fn a_delivery_that_was_undone_cannot_land_again() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.squash("work");
    project.git("revert --no-edit HEAD");
    project.squash("work");
    let audit = project.has_steps(&["commit work", "!direct-push", "!commit work"]);
    assert_eq!(audit["steps"][2]["findings"][0]["code"], "delivery-replayed");
}

#[test]
fn a_signed_receipt_outlasts_a_newer_policy_but_not_a_revocation() {
    let project = started();
    project.prepare("sealed", "main", &[("src/sealed", "1")]);
    project.run("deliver sealed --head sealed --key ../release").passes();
    project.merge("sealed");
    project.land("bare", "main", &[("src/bare", "1")]);
    let audit = project.has_steps(&["merge sealed", "merge bare"]);
    assert_eq!([0, 1].map(|step| audit["steps"][step]["deliveries"][0]["time_is_claim"] == true), [false, true]);

    project.set_policy("epoch = 2");
    project.has_steps(&["merge sealed", "!merge bare"]);
    let listing = Outcome::from(project.program("ssh-keygen", "-l -f ../qa.pub").output().unwrap()).passes().stdout;
    project.enroll("successor", "qa");
    project.set_policy(&format!("revoked_keys = [\"{}\"]", listing.split(' ').nth(1).unwrap()));
    project.has_steps(&["!merge sealed", "!merge bare"]);
}

#[test]
fn a_withdrawal_that_was_deleted_from_the_ledger_still_counts() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.git("merge --quiet --ff-only work");
    project.has_steps(&["run 2 work"]);
    project.git("reset --quiet --hard start");
    project.run("withdraw work acceptance --key ../qa --reason Wrong").passes();
    project.git("merge --quiet --ff-only work");
    let without = project.git("commit-tree -p countersign-ledger -m Tidy countersign-ledger~^{tree}");
    project.git(&format!("branch --force countersign-ledger {without}"));
    let audit = project.has_steps(&["!run 2 work"]);
    assert_eq!(audit["steps"][0]["findings"][0]["code"], "approval-withdrawn");
}

#[test]
fn a_range_that_cannot_be_judged_says_why() {
    let project = started();
    project.land("work", "main", &[("src/work", "1")]);
    assert!(!project.run("history --from main").passes().says("nothing was audited").all().contains("verified"));
    assert_eq!(project.run("history --from main --format json").passes().json()["outcome"], "empty");
    project.run("history --from start --head main").cannot_judge("--from and --to");
    project.run_local("history --from start --policy ../policy.toml").cannot_judge("no pin");
    project.publish();
    project
        .clone_as("shallow", "--depth 2 --no-single-branch")
        .run("history --from HEAD~")
        .cannot_judge("whole history");
}

#[test]
fn a_closed_delivery_is_found_where_it_landed() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.git("merge --quiet --ff-only work");
    (0..5).for_each(|number| project.push("src/work", &number.to_string()));
    let pin = Digest::of(std::fs::read(project.policy_path()).unwrap());
    let workspace = Workspace::open(&project.root, Timestamp::from_unix(0)).unwrap();
    let workspace = workspace.with_policy(&project.policy_path(), Some(pin)).unwrap();
    let find = |slug: &str| workspace.landed(&slug.parse().unwrap(), &Target::default()).unwrap();

    let mut landed = find("work").unwrap();
    let ends = [landed.step.base, landed.step.head].map(|id| id.to_string());
    assert_eq!(ends.join("\n"), project.git("rev-parse start work"));
    assert_eq!(landed.inspection.verdict().unwrap().outcome, Verdict::Verified);
    assert!(find("unknown").is_none());
}

#[test]
fn what_a_merge_within_a_run_brought_and_lost_again_is_named() {
    let project = started();
    project.branch("side", "main");
    project.push("src/scratch", "only ever touched by merges");
    project.git("tag brings");
    project.delete("src/scratch");
    project.branch("work", "main");
    project.push("src/work", "1");
    project.merge("brings");
    project.merge("side");
    project.documents("work");
    project.sign_off("work");
    project.switch("main");
    project.git("merge --quiet --ff-only work");
    let audit = project.has_steps(&["run 4 work"]);
    assert_eq!(audit["steps"][0]["undone"], serde_json::json!(["src/scratch"]));
}
