//! A landed step is judged under the version of its day.

use super::*;

const EXEMPT: [&str; 2] = ["exempt_paths = []", "exempt_paths = [\"docs/**\"]"];

/// On `main`, tagged `start` before the example delivery landed.
fn landed(threshold: usize) -> Project {
    let project = governed(threshold);
    project.git("tag start main");
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff feature --message Merge");
    project.audit_from("start").passes();
    project
}

impl Project {
    fn audit_from(&self, from: &str) -> Outcome {
        self.run(&format!("history --from {from} --to main"))
    }

    /// An accepted chore on a branch of its own, which is left checked out.
    fn accepted_chore(&self, slug: &str) {
        self.git(&format!("switch --quiet --create {slug} main"));
        self.write(&format!("src/{slug}"), slug);
        self.draft_chore(slug, "[\"src/**\"]");
        self.agree(slug);
        self.accept_chore(slug);
    }

    /// Fast-forwards to a branch that left at `start` and then merged `main`, whose line is now behind a second parent.
    fn displace_main_line(&self) {
        self.git("switch --quiet --create pulled start");
        self.git("commit --quiet --allow-empty --message Nothing");
        self.git("merge --quiet main --message Pull");
        self.git("switch --quiet main");
        self.git("merge --quiet --ff-only pulled");
    }

    fn merge_to_main(&self, branch: &str) {
        self.git("switch --quiet main");
        self.git(&format!("merge --quiet --no-ff {branch} --message Merge"));
    }
}

#[test]
fn raising_a_threshold_leaves_the_past_as_it_was() {
    let project = landed(1);
    project.accepted_chore("tidy");
    project.run("deliver tidy --key ../release").passes();
    let stricter = project.tighten();
    for pin in [project.pin(), stricter] {
        let history = project.with_pin(&pin, "history --from start --to main --format json").passes().json();
        assert_eq!(history["steps"][0]["policy_sha256"], project.pin());
    }
    let report = project.run(&format!("report {SLUG} --format json")).passes().json();
    assert_eq!(report["outcome"], "verified");
    assert_eq!(report["provenance"]["policy"]["sha256"], project.pin());

    // Its receipt is from the older version, and stands in for no quorum of the newer.
    project.run("merge-check --stepwise --base main").exits(1).says("quorum-short");
    project.merge_to_main("tidy");
    project.audit_from("main~1").exits(1).says("quorum-short");
}

#[test]
fn a_promotion_takes_each_landed_step_under_its_own_version() {
    let project = landed(1);
    project.tighten();
    project.run("merge-check --stepwise --base start").passes();
    // A withdrawal counts even by a key that only a later version lists.
    project.make_key("qa-new");
    project.approve_policy(&project.propose("rotate qa@example.com --key ../qa-new.pub --propose"), "ada").passes();
    project.run("merge-check --stepwise --base start").passes();
    project.withdraw("acceptance", "qa-new").passes();
    project.run("merge-check --stepwise --base start").exits(1).says("approval-withdrawn");
}

#[test]
fn exempting_a_path_clears_no_earlier_push_even_if_the_version_cites_an_old_tip() {
    let project = landed(1);
    let early = project.propose_edit(EXEMPT[0], EXEMPT[1]);
    project.commit_file("docs/a.md", "pushed");
    project.approve_policy(&early, "ada").passes();
    project.commit_file("docs/b.md", "pushed");
    project.audit_from("main~1").passes();
    project.audit_from("main~2").blocks("step-unaccepted");
}

#[test]
fn a_version_never_begins_before_its_own_tip() {
    let project = landed(1);
    project.commit_file("docs/a.md", "pushed");
    let subject = project.propose_edit(EXEMPT[0], EXEMPT[1]);
    project.approve_policy_by_hand(
        "ada",
        [&project.pin(), &subject],
        "2026-01-01T00:00:00Z",
        &project.git("rev-parse start"),
    );
    assert_eq!(project.version_in_force(), subject);
    project.audit_from("main~1").blocks("step-unaccepted");
}

#[test]
fn a_late_signature_moves_no_beginning() {
    let project = landed(1);
    let subject = project.amend_policy(EXEMPT[0], EXEMPT[1]);
    project.commit_file("docs/a.md", "pushed");
    project.approve_policy(&subject, "bob").passes();
    project.approve_policy_by_hand("bob", [&project.pin(), &subject], "2026-01-01T00:00:00Z", &"1".repeat(40));
    project.audit_from("start").passes();
}

#[test]
fn an_admin_refuses_a_version_that_notes_a_tip_which_has_not_landed() {
    let project = governed(1);
    let stamped = |tip: &str| {
        let stamp =
            format!("proposed = {{ at = 2026-01-01, tips = [\"{}\"] }}", project.git(&format!("rev-parse {tip}")));
        project.add_version_by_hand(&format!("previous = \"{}\"\n{stamp}\n{}", project.pin(), project.first_version()))
    };
    project.approve_policy(&stamped("feature"), "ada").blocks("policy-unfit");
    project.approve_policy(&stamped("main"), "ada").passes();
}

#[test]
fn a_revocation_reaches_back_less_what_good_until_spares() {
    let project = landed(1);
    let outright = project.copy();
    outright.approve_policy(&outright.propose("revoke qa@example.com --propose"), "ada").passes();
    outright.audit_from("start").exits(1).says("key-revoked");
    outright.run("policy revoke qa@example.com --good-until main --propose").cannot_judge("revoked outright");

    project.accepted_chore("stolen");
    project.run("policy revoke qa@example.com --good-until stolen --propose").cannot_judge("has not landed");
    project.merge_to_main("stolen");
    project.approve_policy(&project.propose("revoke qa@example.com --good-until main~1 --propose"), "ada").passes();
    project.run("history --from start --to main~1").passes();
    assert_eq!(project.run(&format!("report {SLUG} --format json")).passes().json()["outcome"], "verified");
    project.audit_from("main~1").exits(1).says("key-revoked");
}

#[test]
fn good_until_spares_no_record_that_came_after_the_revocation() {
    let project = landed(1);
    let before = project.git("rev-parse countersign-ledger");
    project.accepted_chore("tidy");
    project.merge_to_main("tidy");
    let after = project.git("rev-parse countersign-ledger");
    project.audit_from("start").passes();
    project.git(&format!("branch --force countersign-ledger {before}"));
    project.approve_policy(&project.propose("revoke qa@example.com --good-until main --propose"), "ada").passes();
    project.git(&format!("branch --force countersign-ledger {after}"));
    project.run("history --from start --to main~1").passes();
    project.audit_from("main~1").exits(1).says("key-revoked");
}

#[test]
fn a_later_signature_that_notes_an_older_tip_moves_no_beginning() {
    let project = landed(1);
    let subject = project.propose_edit(EXEMPT[0], EXEMPT[1]);
    project.commit_file("docs/a.md", "pushed");
    let (old_tip, unsigned) = (project.git("rev-parse main~1"), project.git(&format!("rev-parse {BRANCH}")));
    project.approve_policy(&subject, "ada").passes();
    project.audit_from("main~1").blocks("step-unaccepted");
    for admin in ["ada", "bob"] {
        project.approve_policy_by_hand(admin, [&project.pin(), &subject], "2026-01-01T00:00:00Z", &old_tip);
        project.audit_from("main~1").blocks("step-unaccepted");
    }

    // The next version names the quorum, so not even a history that hides the order moves it.
    project.amend_policy("test-1", "test-2");
    let honest = project.git(&format!("rev-parse {BRANCH}"));
    project.git(&format!("branch --force {BRANCH} {unsigned}"));
    project.approve_policy_by_hand("bob", [&project.pin(), &subject], "2026-01-02T00:00:00Z", &old_tip);
    project.on_policy_branch(|it| drop(it.git(&format!("merge --quiet --no-commit {honest}"))));
    project.audit_from("main~1").blocks("step-unaccepted");
}

#[test]
fn a_signature_from_a_stale_clone_moves_no_beginning() {
    let project = landed(1);
    let subject = project.propose_edit(EXEMPT[0], EXEMPT[1]);
    project.publish();
    let bob = project.clone_as("bobs", "");
    project.commit_file("docs/a.md", "pushed");
    project.git("push --quiet origin main");
    project.run(&format!("policy approve {subject} --key ../ada --push")).passes();
    bob.approve_policy(&subject, "bob").passes();
    for clone in [&bob, &project] {
        clone.run("sync").passes();
    }
    assert_eq!(
        project.run("policy log --format json").passes().json()["versions"][1]["signatures"].as_array().unwrap().len(),
        2
    );
    project.audit_from("main~1").blocks("step-unaccepted");
}

#[test]
fn nobody_signs_a_version_that_the_pin_put_in_force() {
    let project = landed(1);
    let subject = project.propose_edit(EXEMPT[0], EXEMPT[1]);
    project.with_pin(&subject, &format!("policy approve {subject} --key ../ada")).blocks("policy-unfit");
}

#[test]
fn good_until_spares_nothing_that_had_not_landed_whatever_the_proposal_says() {
    let project = landed(1);
    project.accepted_chore("stolen");
    let honest = project.propose("revoke qa@example.com --good-until main --propose");
    let text = project.run(&format!("policy show {honest}")).passes().stdout;
    let [main, stolen, ledger] =
        ["main", "stolen", "countersign-ledger"].map(|it| project.git(&format!("rev-parse {it}")));
    let unseen = project.add_version_by_hand(&text.replace(&ledger, &"1".repeat(40)));
    project.approve_policy(&unseen, "ada").blocks("policy-unfit").says("lacks the ledger");
    let ahead = text.replace(&format!("commit = \"{main}\""), &format!("commit = \"{stolen}\""));
    let ahead = project.add_version_by_hand(&ahead);
    project.approve_policy(&ahead, "ada").blocks("policy-unfit").says("has not landed");

    project.endorse_by_hand("ada", &project.pin(), &ahead);
    project.git("switch --quiet main");
    project.git("merge --quiet --ff-only stolen");
    project.run(&format!("history --from start --to {main}")).passes();
    project.audit_from(&main).exits(1).says("key-revoked");
}

#[test]
fn a_merge_of_main_brings_no_earlier_push_under_a_looser_version() {
    for is_pushed_first in [false, true] {
        let project = landed(1);
        if is_pushed_first {
            project.commit_file("docs/a.md", "pushed");
        }
        project.amend_policy(EXEMPT[0], EXEMPT[1]);
        project.commit_file("docs/b.md", "pushed");
        project.displace_main_line();
        for command in ["history --from start --to main", "merge-check --stepwise --base start"] {
            let outcome = project.run(command);
            if is_pushed_first {
                outcome.blocks("step-unaccepted")
            } else {
                outcome.passes()
            };
        }
    }
}

#[test]
fn a_merge_of_main_brings_no_earlier_step_under_a_stricter_version_or_a_revocation() {
    let project = landed(1);
    let revoked = project.copy();
    project.tighten();
    revoked.approve_policy(&revoked.propose("revoke qa@example.com --good-until main --propose"), "ada").passes();
    for project in [project, revoked] {
        project.displace_main_line();
        project.audit_from("start").passes();
    }
}

#[test]
fn a_run_brings_no_earlier_commit_under_a_looser_version() {
    let project = landed(1);
    project.amend_policy(EXEMPT[0], EXEMPT[1]);
    project.tighten();
    project.git("tag before main");
    project.accepted_chore("tidy");
    project.git("branch --force main tidy");
    project.audit_from("before").exits(1).says("quorum-short");
    project.amend_policy(STRICTER[1], STRICTER[0]);
    project.commit_file("docs/a.md", "pushed");
    project.run("verify tidy --base before").passes();
    project.run("attest tidy --base before --key ../ci --run-url https://ci.example.com/2").passes();
    project.git("branch --force main tidy");
    project.audit_from("before").blocks("step-unaccepted");
}

#[test]
fn a_draft_in_the_main_branch_that_is_pushed_to_another_is_judged_under_the_version_of_that_day() {
    let project = landed(1);
    project.amend_policy(EXEMPT[0], &format!("{}\nbranches = [\"stable\"]", EXEMPT[1]));
    project.git("switch --quiet --create stable");
    project.git("tag cut");
    project.commit_file("docs/a.md", "landed");
    project.git("switch --quiet --create draft");
    project.commit_file("docs/b.md", "draft");
    project.merge_to_main("draft");
    project.amend_policy(EXEMPT[1], EXEMPT[0]);
    project.run("history --from cut --to stable").passes();
    project.git("branch --force stable draft");
    project.run("history --from cut --to stable~1").passes();
    project.run("history --from cut --to stable").blocks("step-unaccepted");
    project.audit_from("cut").passes();
}

#[test]
fn a_signer_notes_what_the_remote_has_of_a_local_integration_branch() {
    let project = Project::accepted();
    project.set_policy("integration = \"refs/heads/main\"");
    project.git("tag start main");
    project.publish();
    let (early, late) = (project.copy(), project.clone_as("signer", ""));
    early.withdraw("acceptance", "qa").passes();
    early.merge_to_main("feature");
    early.audit_from("start").exits(1).says("approval-withdrawn");

    project.merge_to_main("feature");
    project.git("push --quiet origin main");
    late.run(&format!("withdraw {SLUG} acceptance --key ../qa --reason Later --push")).passes();
    project.run("sync").passes();
    project.audit_from("start").passes().says("Later");
}
