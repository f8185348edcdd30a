//! The same commits can be read in several ways, and none may be laxer than the gate.

use super::*;

const STEPWISE: &str = "merge-check --stepwise --base main";

impl Project {
    fn fast_forward(&self, branch: &str) {
        self.switch("main");
        self.git(&format!("merge --quiet --ff-only {branch}"));
    }

    /// Lands an accepted undoing of the bump of package 0 on `main`.
    fn undo_bump(&self) {
        self.branch("undo", "main");
        self.bump(0, 2, 1);
        self.accept_lane();
        self.switch("main");
        self.squash("undo");
    }
}

#[test]
fn a_single_step_needs_what_the_gate_asks_of_its_branch() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.push("docs/news", "1");
    project.switch("work");
    project.run(STEPWISE).passes();
    for update in ["rebase --quiet main", "merge --quiet --no-edit main"] {
        let project = project.copy();
        project.git(update);
        project.merge_check().blocks("evidence-stale");
        project.run(STEPWISE).blocks("evidence-stale");
        project.run_ci();
        project.run(STEPWISE).passes();
    }
}

#[test]
fn a_merge_that_the_gate_blocks_is_no_promotion_of_one_step() {
    let project = started();
    project.prepare_requirement("work", "main", "ONE");
    project.branch("cites", "main");
    project.describe(
        "cites",
        "kind: chore\ncapability: auth\nrequirements: [REQ-ONE]",
        "## Tasks\n\n### T1: Answer\n\nCovers: REQ-ONE\nManual: AC-ONE\n\n",
    );
    project.push("src/cites", "1");
    project.agree("cites");
    project.accept_again("cites", "- AC-ONE: PASS. Sent a request and saw that it answers 200.\n");
    project.run(STEPWISE).passes();

    // What it was signed to meet has changed, and the branch has taken that in.
    project.on_main(|it| it.merge("work"));
    project.merge("main");
    project.merge_check().blocks("approval-stale");
    project.run(STEPWISE).blocks("approval-stale");
    project.switch("main");
    project.merge("cites");
    project.has_steps(&["merge work", "!merge cites"]);
}

#[test]
fn a_spent_acceptance_does_not_count_within_a_nested_promotion() {
    let project = Project::with_lane();
    project.set_policy("integration = \"main\"");
    project.open_bump("a", 0);
    project.accept_lane();
    project.branch("develop", "main");
    project.squash("a");
    project.land("tidy", "develop", &[("src/a", "1\n")]);
    project.aim_at("main");
    project.branch("staging", "main");
    project.merge("develop");
    project.run(STEPWISE).passes().says("promotion");

    project.switch("main");
    project.merge("a");
    project.undo_bump();
    project.switch("staging");
    project.run(STEPWISE).blocks("step-unaccepted").says("error[delivery-replayed]");
    project.switch("main");
    project.merge("staging");
    project.history().blocks("step-unaccepted").says("delivery-replayed");
}

#[test]
fn a_deleted_objection_to_two_of_many_bumps_in_a_row_holds() {
    let project = Project::with_lane();
    project.let_evidence_suffice();
    project.branch("a", "main");
    let mut slug = String::new();
    for at in 0..9 {
        project.bump(at % 8, 1 + at / 8, 2 + at / 8);
        project.run("verify --base HEAD~").passes();
        project.run(&format!("{ATTEST} --base HEAD~")).passes();
        if at == 1 {
            slug = project.lane_slug();
        }
    }
    project.run(STEPWISE).passes();
    project.run(&format!("reject {slug} acceptance --key ../qa --reason No --head HEAD~7")).passes();
    project.change_ledger(&format!("D {}\n", project.git(&format!("diff-tree -r --name-only {LEDGER}~ {LEDGER}"))));
    project.run(STEPWISE).exits(1).says("objection-open");
}

#[test]
fn an_objection_to_a_whole_branch_holds_though_each_commit_passes() {
    for merges_base in [false, true] {
        let project = Project::with_lane();
        project.let_evidence_suffice();
        project.open_bump("a", 0);
        project.run_ci();
        if merges_base {
            project.on_main(|it| it.push("docs/news", "1"));
            project.merge("main");
        }
        project.bump(5, 1, 2);
        project.run("verify --base HEAD~").passes();
        project.run(&format!("{ATTEST} --base HEAD~")).passes();
        let landed = |project: &Project| {
            let merged = project.copy().after(|it| it.switch("main")).after(|it| it.merge("a"));
            [project.run(STEPWISE), merged.history(), project.copy().after(|it| it.fast_forward("a")).history()]
        };
        landed(&project).into_iter().for_each(|outcome| drop(outcome.passes()));

        let slug = project.lane_slug();
        let reject = format!("reject {slug} acceptance --key ../qa --reason No");
        project.run(&reject).passes();
        landed(&project).into_iter().for_each(|outcome| drop(outcome.exits(1).says("objection-open")));
        project.run_ci();
        project.approve(&slug, "acceptance --overrule", "qa").passes();
        landed(&project).into_iter().for_each(|outcome| drop(outcome.passes()));
    }
}

#[test]
fn a_fast_forward_does_not_hide_that_a_bump_landed_and_was_undone() {
    let project = Project::with_lane();
    project.open_bump("a", 0);
    project.accept_lane();
    project.switch("main");
    project.squash("a");
    let replay = |project: &Project| {
        project.switch("a");
        project.merge("main");
        project.fast_forward("a");
        project.history()
    };
    replay(&project.copy()).passes();
    project.undo_bump();
    replay(&project).blocks("step-unaccepted").says("error[delivery-replayed]");
}

#[test]
fn a_fast_forward_does_not_hide_that_a_delivery_landed_and_was_undone() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.squash("work");
    let replay = |project: &Project| {
        project.switch("work");
        project.merge("main");
        project.fast_forward("work");
        project.history()
    };
    replay(&project.copy()).passes();
    project.git("revert --no-edit HEAD");
    replay(&project).blocks("step-unaccepted").says("error[delivery-replayed]");
}

#[test]
fn a_fast_forward_does_not_hide_that_a_parts_requirement_had_changed() {
    let project = Project::spec_landed();
    project.set_policy("integration = \"main\"");
    let slug = part("1");
    project.build_part(&slug, "T1");
    let landed_first = project.copy().after(|it| it.fast_forward(&slug));
    for project in [&landed_first, &project] {
        project.branch("amend", &format!("{slug}~"));
        project.edit(LIVING_PATH, "31 minutes", "61 minutes");
        project.describe("amend", "kind: spec\ncapability: auth\nrequirements: [REQ-AUTH-7KQ2M-001]", "");
        std::fs::remove_file(project.root.join(plan_of("amend"))).unwrap();
        project.commit("Amend");
        project.approve("amend", "spec", "product").passes();
        project.switch("main");
        project.merge("amend");
    }
    landed_first.history().passes();

    project.switch(&slug);
    project.merge("main");
    project.fast_forward(&slug);
    project.history().blocks("step-unaccepted").says("error[changed-on-base]");
}

#[test]
fn only_an_acceptance_that_counts_shows_which_side_landed_first() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.branch("rule", "main");
    project.write(CONFIG_PATH, "require_isolated_review = true\n");
    project.draft_chore("rule", "[\".countersign/config.toml\"]");
    project.agree("rule");
    project.accept_chore("rule");
    project.git("branch --force main work");
    project.enroll("second", "qa");
    project.approve("rule", "acceptance", "second").passes();
    project.switch("main");
    project.merge("rule");
    project.history().passes();
    let second = "identity = \"second@example.com\"\nroles = ";
    project.edit("../policy.toml", &format!("{second}[\"qa\"]"), &format!("{second}[\"product\"]"));
    project.history().blocks("step-unaccepted").says("error[review-not-isolated]");
}

#[test]
fn a_spec_and_then_its_plan_are_one_run() {
    let project = Project::spec_drafted();
    project.git("tag start main");
    project.git(&format!("rm --quiet --cached {PLAN_PATH}"));
    project.git("commit --quiet --amend --no-edit");
    project.commit("Plan");
    project.approve(SLUG, "spec", "product").passes();
    project.copy().after(|it| it.fast_forward("feature")).history().blocks("step-unaccepted");
    project.approve(SLUG, "plan", "architect").passes();
    project.merge_check().passes();
    project.fast_forward("feature");
    project.has_steps(&[&format!("run 2 {SLUG}")]);
}

#[test]
fn a_lanes_run_outlasts_a_version_that_removes_the_lane() {
    let project = Project::new();
    project.set_policy(LANE);
    project.commit_file(LOCK_PATH, lockfile(8));
    project.git("tag start");
    project.govern(1);
    project.open_bump("a", 0);
    project.bump(3, 1, 2);
    let run = format!("run 2 {}", project.accept_lane());
    project.fast_forward("a");
    project.has_steps(&[&run]);
    project.amend_policy(LANE, "");
    project.has_steps(&[&run]);
    project.run("merge-check --stepwise --base start --head main").passes();
}
