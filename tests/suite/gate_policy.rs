//! The gate's cases on the policy, and each of its settings at work.

use std::fs;

use countersign::names::Digest;

use crate::support::*;

const MERGE_CHECK: &str = "merge-check --base main";
const LANE: &str = "[[lanes]]\nkind = \"chore\"\npaths = [\"Cargo.lock\"]\nphases = [\"acceptance\"]";

fn pin(project: &Project) -> String {
    Digest::of(fs::read(project.policy_path()).unwrap()).to_string()
}

#[track_caller]
fn assert_refused(settings: &str, cause: &str) {
    Project::accepted().after(|it| it.set_policy(settings)).merge_check().cannot_judge(cause).says("policy.toml: line");
}

/// A dependency bump, taken through a lane.
fn bumped() -> Project {
    let project = Project::new();
    project.set_policy(LANE);
    project.git("switch --quiet --create bump");
    project.write("Cargo.lock", "version = 2\n");
    project.draft_chore("bump", r#"["Cargo.lock", "src/**"]"#);
    project.accept_chore("bump");
    project.merge_check().passes().says("verified");
    project
}

#[test]
fn pol_01_trust_is_required_and_there_is_no_policy() {
    let project = Project::new();
    project.commit_file(CONFIG_PATH, "exempt_paths = [\"docs/**\"]\n");
    project.git("switch --quiet --create feature");
    project.commit_file("docs/guide.md", "Guide\n");
    project.run_local(MERGE_CHECK).passes();
    project.on_main(|it| it.commit_edit(CONFIG_PATH, "exempt", "trust = \"required\"\nexempt"));
    project.run_local(MERGE_CHECK).blocks("policy-required");
}

#[test]
#[cfg(unix)]
fn pol_02_the_policy_is_in_the_checkout_or_is_a_link() {
    let project = Project::accepted();
    project.write("trust/policy.toml", fs::read(project.policy_path()).unwrap());
    project.link("../link.toml", "policy.toml");
    project.link("../into", "shop/trust");
    project.link("out", "..");
    project.run(&format!("{MERGE_CHECK} --policy ../policy.toml")).passes();
    for (path, cause) in [
        ("trust/policy.toml", "inside the work tree"),
        ("../into/policy.toml", "inside the work tree"),
        ("out/policy.toml", "inside the work tree"),
        ("../link.toml", "is a link"),
    ] {
        project.run(&format!("{MERGE_CHECK} --policy {path}")).cannot_judge(cause);
    }
}

#[test]
fn pol_03_the_policy_is_not_the_pinned_one() {
    let project = Project::accepted();
    let pinned = format!("--base main --policy-sha256 {}", pin(&project));
    project.run(&format!("merge-check {pinned}")).passes();
    project.set_policy("# A comment");
    for command in ["merge-check", "check password-reset", "verify"] {
        project.run(&format!("{command} {pinned}")).cannot_judge("not the pinned policy");
    }
}

#[test]
fn pol_04_the_pin_is_missing_or_a_variable_is_empty() {
    let project = Project::accepted();
    for command in [MERGE_CHECK, "deliver password-reset", ATTEST] {
        project.run(command).passes();
        project.run_local(&format!("{command} --policy ../policy.toml")).cannot_judge("no pin");
        for variable in ["COUNTERSIGN_POLICY", "COUNTERSIGN_POLICY_SHA256"] {
            Outcome::from(project.command(command).env(variable, "").output().unwrap())
                .cannot_judge(&format!("{variable} is set but empty"));
        }
    }
    project.run_local(&format!("{MERGE_CHECK} --policy-sha256 {}", pin(&project))).cannot_judge("this clone lacks");
    project.run_local("check password-reset --policy ../policy.toml").passes().says("unpinned");
}

#[test]
fn pol_05_a_key_is_unknown_or_under_the_wrong_table() {
    assert_refused("distinct_aprovers = true", "distinct_aprovers");
    assert_refused("[thresholds]\ndistinct_approvers = true", "distinct_approvers");
    let project = Project::accepted();
    project.change_signer("ci", "roles = [\"ci\"]\nrequire_receipt = true");
    project.merge_check().cannot_judge("require_receipt");
}

#[test]
fn pol_06_a_setting_has_the_wrong_type_or_an_impossible_value() {
    assert_refused("require_receipt = \"yes\"", "expected a boolean");
    assert_refused("acceptance_binds = \"branch\"", "branch");
    assert_refused("epoch = 0", "1 or more");
    assert_refused("[thresholds]\nacceptance = 0", "1 or more");
    assert_refused("[thresholds]\nacceptance = 2", "cannot be reached");
    assert_refused(&LANE.replace("acceptance", "spec"), "must include acceptance");
}

#[test]
fn pol_07_one_key_has_two_identities_or_is_both_machine_and_person() {
    for key in ["product", "ci"] {
        let project = Project::accepted();
        project.enroll_key("twin", "qa", &project.public_key(key));
        project.merge_check().cannot_judge("the same key is already listed");
    }
    let project = Project::accepted();
    project.change_signer("ci", r#"roles = ["ci", "qa"]"#);
    project.merge_check().cannot_judge("a service or a person");
}

#[test]
fn pol_08_an_enrolled_key_does_not_decode() {
    for (key, cause) in [("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5", "does not decode"), ("REPLACE_WITH_KEY", "placeholder")] {
        Project::accepted().after(|it| it.enroll_key("idle", "risk", key)).merge_check().cannot_judge(cause);
    }
}

#[test]
fn pol_09_the_branch_turns_trust_off() {
    let project = Project::drafted_on(&[(CONFIG_PATH, "trust = \"required\"\n")]);
    project.take_through(SLUG);
    project.commit_file(CONFIG_PATH, "trust = \"optional\"\n");
    project.run_local(MERGE_CHECK).blocks("policy-required");
    project.merge_check().blocks("out-of-scope").says(CONFIG_PATH);
}

#[test]
fn pol_09_the_branch_exempts_its_own_paths() {
    let project = Project::new();
    project.commit_file(CONFIG_PATH, "exempt_paths = [\"docs/**\"]\n");
    project.git("switch --quiet --create feature");
    project.commit_file("docs/guide.md", "Guide\n");
    project.run_local(MERGE_CHECK).passes();
    project.merge_check().blocks("out-of-scope").says("docs/guide.md");
    project.write("src/door.py", "open()\n");
    project.commit_file(CONFIG_PATH, "exempt_paths = [\"**\"]\n");
    project.run_local(MERGE_CHECK).blocks("out-of-scope").says("src/door.py");
}

#[test]
fn pol_10_the_branch_predates_a_rule_of_the_targets() {
    let project = Project::drafted();
    project.agree(SLUG);
    project.run_ci();
    project.review(SLUG, &REVIEW.replace("isolated: true", "isolated: false")).passes();
    project.approve(SLUG, "acceptance", "qa").passes();
    project.merge_check().passes();
    for (path, rule, code) in [
        (CONFIG_PATH, "require_isolated_review = true\n", "review-not-isolated"),
        (".countersign/contract.md", "```rules\nforbid-path \"src/*.py\"\n```\n", "contract-breach"),
    ] {
        project.copy().after(|it| it.on_main(|it| it.commit_file(path, rule))).merge_check().blocks(code);
    }
}

#[test]
fn pol_11_a_colleague_is_enrolled_midway() {
    let project = Project::drafted();
    project.agree(SLUG);
    project.enroll("colleague", "product engineering qa");
    project.accept(SLUG);
    project.enroll("another", "qa");
    project.merge_check().passes().says("verified");
}

#[test]
fn pol_12_the_policy_has_a_bom_and_crlf_and_an_upper_case_pin() {
    let project = Project::accepted();
    let text = fs::read_to_string(project.policy_path()).unwrap();
    project.write("../policy.toml", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    project.run(&format!("{MERGE_CHECK} --policy-sha256 {}", pin(&project).to_uppercase())).passes().says("verified");
}

#[test]
fn pol_13_a_delivery_strays_outside_its_lane() {
    let project = bumped();
    project.commit_file("src/door.py", "open()\n");
    project.merge_check().blocks("approval-missing").says("the chore lane does not cover src/door.py");
}

#[test]
fn a_dependency_bump_in_a_lane_costs_one_human_signature() {
    let project = bumped();
    let mut kinds: Vec<_> = project.records().iter().map(|(_, record)| record.kind()).collect();
    kinds.sort();
    assert_eq!(kinds, ["acceptance", "evidence", "review"]);
    project.edit("../policy.toml", "\"chore\"", "\"hotfix\"");
    project.merge_check().blocks("approval-missing");
}

#[test]
fn a_path_rule_asks_for_a_named_signer_on_top_of_the_threshold() {
    let project = Project::accepted();
    project.enroll("payments", "qa");
    project.set_policy("[[rules]]\npaths = [\"pay/**\"]\nphase = \"acceptance\"\nsigners = [\"payments@example.com\"]");
    project.merge_check().passes();
    project.edit("../policy.toml", "pay/**", "src/**");
    project.merge_check().blocks("quorum-short").says("Ask payments@example.com");
    project.approve(SLUG, "acceptance", "payments").passes();
    project.merge_check().passes();
}

#[test]
fn a_threshold_holds_for_each_phase() {
    let project = Project::accepted();
    project.enroll("second", "product engineering qa");
    project.set_policy("[thresholds]\nspec = 2\nplan = 2\nacceptance = 2");
    for phase in ["spec", "plan", "acceptance"] {
        project.merge_check().blocks("quorum-short").says(&format!("the {phase} needs 1 more"));
        project.approve(SLUG, phase, "second").passes();
    }
    project.merge_check().passes();
}

#[test]
fn an_acceptance_that_binds_the_tree_is_signed_again_after_a_rebase() {
    let project = Project::accepted();
    project.set_policy("acceptance_binds = \"tree\"");
    project.merge_check().blocks("approval-stale");
    project.approve(SLUG, "acceptance", "qa").passes();
    project.merge_check().passes();
    project.on_main(|it| it.commit_file("NEWS.md", "News\n"));
    project.git("rebase --quiet main");
    project.run_ci();
    project.merge_check().blocks("approval-stale").says("tree changed");
    project.approve(SLUG, "acceptance", "qa").passes();
    project.merge_check().passes();
}

#[test]
fn a_required_receipt_is_signed_by_release_or_ci() {
    let project = Project::accepted();
    project.set_policy("require_receipt = true");
    project.merge_check().blocks("receipt-missing");
    project.run("deliver password-reset").blocks("receipt-missing");
    project.run("deliver password-reset --key ../qa").blocks("role-mismatch");
    for signer in ["release", "ci"] {
        let project = project.copy();
        project.run(&format!("deliver password-reset --key ../{signer}")).passes();
        project.merge_check().passes();
    }
}

#[test]
fn a_new_epoch_is_met_by_signing_again() {
    let project = Project::accepted();
    project.set_policy("epoch = 2");
    project.merge_check().blocks("approval-stale");
    project.take_through(SLUG);
}
