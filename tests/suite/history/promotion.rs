//! Promoting `develop`, and how that looks afterwards.

use super::*;

/// Two deliveries on `develop` that change one file in turn, which no single judgement of the branch can pass.
pub fn developed() -> Project {
    let project = started();
    project.branch("develop", "main");
    project.land("one", "develop", &[("src/shared", "1\n"), ("src/check", "1\n")]);
    project.land("two", "develop", &[("src/shared", "2\n")]);
    project.stepwise().passes().says("2 steps");
    project
}

impl Project {
    pub(super) fn stepwise(&self) -> Outcome {
        self.run("merge-check --stepwise --base main --head develop")
    }

    fn promote(&self) {
        self.stepwise().passes();
        self.switch("main");
        self.merge("develop");
    }
}

#[test]
fn a_promotion_needs_every_step_accepted() {
    let project = developed();
    project.run("merge-check --base main --head develop").exits(1);
    project.push("src/unsigned", "1");
    project.delete("src/unsigned");
    project.stepwise().blocks("step-unaccepted").says("2 of 4 steps");
    project.switch("main");
    project.merge("develop");
    project.has_steps(&["!promotion (merge one, merge two, !direct-push, !direct-push)"]);
}

#[test]
fn repeated_promotions_and_merges_back_are_told_apart() {
    let project = developed();
    project.promote();
    project.push("src/pushed", "on main");
    project.prepare_requirement("hotfix", "main", "ONE");
    project.squash("hotfix");
    project.prepare_requirement("three", "develop", "THREE");
    project.merge("three");
    project.merge("main");
    project.land("four", "develop", &[("src/hotfix", "reworked"), ("src/three", "reworked")]);
    project.promote();

    project.has_steps(&[
        "promotion (merge one, merge two)",
        "!direct-push",
        "commit hotfix",
        "promotion (merge three, back-merge, merge four)",
    ]);
    let develop = project.run("history --from start --to develop --format json").exits(1).json();
    assert_eq!(outline(&develop)[3], "!merge hotfix");
    assert_eq!(develop["steps"][3]["findings"][0]["about"], "acceptance", "nobody accepted what was pushed");
}

#[test]
fn mrg_22_an_ours_merge_cannot_roll_the_base_back() {
    let project = developed();
    project.switch("main");
    project.push("README.md", "A security fix");
    project.switch("develop");
    project.merge("main");
    project.stepwise().passes();

    project.git("reset --quiet --hard HEAD~");
    project.merge("--strategy ours main");
    project.stepwise().blocks("promotion-unchained").says("README.md");
    project.switch("main");
    project.merge("develop");
    project.has_steps(&["!direct-push", "!promotion (merge one, merge two, back-merge)"]);
}

#[test]
fn a_path_changed_on_both_sides_blocks_however_it_is_resolved() {
    let project = developed();
    project.switch("main");
    project.push("src/shared", "fixed\n");
    project.switch("develop");
    project.stepwise().blocks("changed-on-base");
    project.merge("-X ours main");
    project.stepwise().blocks("promotion-unchained").says("src/shared");
    project.git("reset --quiet --hard HEAD~");
    project.merge("-X theirs main");
    project.stepwise().blocks("step-unaccepted").says("merge-altered");
}

#[test]
fn no_merge_can_drop_half_a_delivery() {
    let project = developed();
    let drop_check = || {
        project.git("rm --quiet src/check");
        project.git("commit --quiet --amend --no-edit");
    };
    project.promote();
    drop_check();
    project.history().blocks("step-unaccepted").says("merge-altered").says("src/check");

    project.git("reset --quiet --hard start");
    project.push("docs/news", "1");
    project.switch("develop");
    project.merge("main");
    project.stepwise().passes();
    drop_check();
    project.stepwise().blocks("step-unaccepted").says("merge-altered").says("src/check");
}

#[test]
fn a_delivery_that_the_base_has_undone_is_not_promoted_again() {
    let project = developed();
    project.switch("main");
    project.squash("develop");
    project.switch("develop");
    project.merge("main");
    project.land("three", "develop", &[("src/shared", "3\n")]);
    project.stepwise().passes();

    project.git("reset --quiet --hard two");
    project.switch("main");
    project.git("revert --no-edit HEAD");
    project.switch("develop");
    project.merge("main");
    project.stepwise().blocks("promotion-unchained").says("src/check");
}

#[test]
fn a_withdrawal_after_the_landing_stops_a_promotion_and_only_warns_an_audit() {
    let project = started();
    project.branch("develop", "main");
    project.prepare("work", "develop", &[("src/work", "1")]);
    project.run("deliver work --head work --key ../release").passes();
    project.merge("work");
    project.stepwise().passes();
    project.run("withdraw work acceptance --key ../qa --reason Wrong --base start").passes();
    project.stepwise().blocks("step-unaccepted").says("error[approval-withdrawn]");
    project.run("history --from start --to develop").passes().says("warning[approval-withdrawn]");
}
