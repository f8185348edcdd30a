//! Changes that need no documents.

use serde_json::Value;

use crate::support::*;

fn bumped() -> (Project, String) {
    let project = Project::with_lane();
    let slug = project.open_bump("bump", 1);
    (project, slug)
}

fn kinds_recorded(project: &Project) -> Vec<String> {
    let mut kinds: Vec<String> = project.records().iter().map(|(_, record)| record.kind()).collect();
    kinds.sort();
    kinds
}

fn rule(phase: &str, more: &str) -> String {
    format!("[[rules]]\npaths = [\"Cargo.lock\"]\nphase = \"{phase}\"\n{more}")
}

#[test]
fn a_bots_bump_costs_no_document_and_one_signature_by_one_command() {
    let (project, slug) = bumped();
    assert!(slug.starts_with("dependencies-"), "{slug}");
    project.merge_check().blocks("evidence-missing");
    project.run_ci();
    project.merge_check().blocks("approval-missing").says(&format!("approve {slug} acceptance"));

    project.run("inbox --key ../qa").passes().says("in the lane dependencies");
    let item = &project.run("inbox --key ../qa --format json").passes().json()["waiting"][0];
    let command = item["command"].as_str().unwrap().strip_prefix("countersign ").unwrap();
    project.run(&format!("{command} --subject {}", item["subject"].as_str().unwrap())).passes();
    project.merge_check().passes().says("verified");
    project.run(&format!("check {slug}")).passes();
    assert_eq!(kinds_recorded(&project), ["acceptance", "evidence", "review"]);
    assert_eq!(project.git("diff --name-only main bump"), LOCK_PATH);
    assert_eq!(project.git("rev-list --count main..bump"), "1");
}

#[test]
fn status_asks_for_no_documents_for_uncommitted_work_that_fits_a_lane() {
    let project = Project::with_lane();
    project.edit(LOCK_PATH, &pin(1, 1), &pin(1, 2));
    project.run("status").passes().says("fits the lane dependencies").says("git switch --create dependencies-");
    project.write("requirements/a", "1\n".repeat(9));
    project.run("status").passes().says("countersign new");
}

#[test]
fn where_evidence_suffices_a_bump_costs_no_signature() {
    let (project, slug) = bumped();
    project.let_evidence_suffice();
    project.merge_check().blocks("evidence-missing");
    project.run_ci();
    project.merge_check().passes().says("verified: CI signed");
    project.run(&format!("report {slug}")).passes().says("asks for no person's signature");
    assert_eq!(kinds_recorded(&project), ["evidence"]);
    project.run("inbox --key ../qa").passes().says("Nothing waits");

    let finding = format!("{CHORE_REVIEW}\n- F1 [blocker]: It is malware.\n");
    drop(project.review(&slug, &finding));
    project.merge_check().passes().says("It is malware");

    project.set_policy("require_receipt = true");
    project.merge_check().blocks("receipt-missing");
    project.run(&format!("deliver {slug} --key ../release")).passes();
    project.merge_check().passes();
    project.commit_file("docs/news", "Bumped\n");
    project.merge_check().blocks("evidence-stale");
}

#[test]
fn a_rule_makes_an_acceptance_needed_where_evidence_would_suffice() {
    let (project, slug) = bumped();
    project.let_evidence_suffice();
    project.enroll("security", "qa");
    project.run_ci();
    project.merge_check().passes();
    project.set_policy(&rule("acceptance", "signers = [\"security@example.com\"]"));
    project.merge_check().blocks("approval-missing");
    project.approve(&slug, "acceptance", "qa").passes();
    project.merge_check().blocks("quorum-short");
    project.approve(&slug, "acceptance", "security").passes();
    project.merge_check().passes();
}

#[test]
fn a_branch_that_misses_its_lane_is_told_why() {
    let (start, _) = bumped();
    start.accept_lane();
    let misses = |change: &dyn Fn(&Project), cause: &str| {
        let project = start.copy();
        change(&project);
        project.merge_check().blocks("out-of-scope").says(cause);
    };
    misses(&|it| it.commit_file("src/a.py", "1\n"), "the lane dependencies does not cover src/a.py");
    misses(&|it| it.commit_file("requirements/a", "1\n".repeat(9)), "the branch adds or removes 11");
    misses(&|it| it.commit_file("requirements/a", "1\r".repeat(9)), "the branch adds or removes 11");
    misses(&|it| (0..9).for_each(|at| it.commit_file(&format!("requirements/{at}"), "")), "adds or removes 11");
    misses(&|it| it.commit_file("requirements/a", "\0"), "takes no binary file");
    for phase in ["spec", "plan"] {
        misses(&|it| it.set_policy(&rule(phase, "")), "a rule for the spec or the plan");
    }
    let commit_entry = |project: &Project, mode: &str, id: &str, path: &str| {
        project
            .git(&format!("update-index --add --cacheinfo {mode},{},{path}", project.git(&format!("rev-parse {id}"))));
        project.git("commit --quiet --message Stage");
    };
    misses(&|it| commit_entry(it, "100755", "HEAD:Cargo.lock", LOCK_PATH), "takes no binary file");
    misses(&|it| commit_entry(it, "100755", "HEAD:README.md", "requirements/a"), "takes no binary file");
    misses(&|it| commit_entry(it, "120000", "HEAD:README.md", "requirements/a"), "takes no binary file");
    misses(&|it| commit_entry(it, "160000", "HEAD", "requirements/a"), "takes no binary file");
    misses(&|it| it.draft_chore("tidy", "[\"src/**\"]"), LOCK_PATH);

    start.commit_file("requirements/a", "1\n".repeat(8));
    start.accept_lane();
    start.run_local("merge-check --base main").blocks("out-of-scope");
}

#[test]
fn the_first_lane_that_fits_takes_it_and_none_takes_countersigns_own_files() {
    let (project, slug) = bumped();
    let any = "[[lanes]]\nname = \"any\"\npaths = [\"**\"]\nverify = [\"true\"]\nphases = []\n";
    project.edit("../policy.toml", LANE, &format!("{LANE}{any}"));
    assert_eq!(project.lane_slug(), slug);
    project.commit_file("requirements/a", "\0");
    assert!(project.lane_slug().starts_with("any-"));
    project.run_ci();
    project.merge_check().passes();
    for path in [CONFIG_PATH, ".countersign/notes", ".countersign/contract.md", ".Countersign/config.toml"] {
        let project = project.copy();
        project.commit_file(path, "\n");
        assert_eq!(
            project.run("merge-check --base main --format json").exits(1).json()["deliveries"],
            Value::Array(vec![])
        );
    }
}

#[test]
fn an_exempt_path_neither_counts_nor_voids() {
    let (project, slug) = bumped();
    project.accept_lane();
    project.commit_file("docs/news", "Bumped\n".repeat(50));
    assert_eq!(project.lane_slug(), slug);
    project.run_ci();
    project.merge_check().passes();
}

#[test]
fn the_contract_still_applies() {
    let (start, slug) = bumped();
    start.accept_lane();
    let under = |rule: &str| start.copy().after(|it| it.set_policy(&format!("contract_rules = ['{rule}']")));
    under("require-command \"sh tests/run.sh\"").merge_check().passes();
    under("require-command \"make\"").merge_check().blocks("command-required").says("the lane dependencies");
    under("require-command \"make\"").run("verify").blocks("command-required");
    under("forbid-path \"Cargo.lock\"").merge_check().blocks("contract-breach");
    start.on_main(|it| it.commit_file(".countersign/contract.md", "```rules\nforbid-path \"Cargo.lock\"\n```\n"));
    start.run(&format!("check {slug}")).blocks("contract-breach");
}

#[test]
fn evidence_and_acceptance_bind_the_lanes_commands_and_reports() {
    let (start, slug) = bumped();
    start.accept_lane();
    for (old, new) in [("run.sh\"]", "run.sh\", \"true\"]"), ("build/junit.xml", "build/*.xml")] {
        let project = start.copy();
        project.edit("../policy.toml", old, new);
        assert_eq!(project.lane_slug(), slug);
        project.merge_check().exits(1).says("-stale]");
        project.run_ci();
        project.merge_check().blocks("approval-stale");
    }
    start.edit("../policy.toml", "sh tests/run.sh", "false");
    start.run("verify").blocks("evidence-failed");
}

#[test]
fn an_acceptance_carries_over_another_bump_but_not_to_the_same_lines_elsewhere() {
    let (project, slug) = bumped();
    project.accept_lane();
    project.on_main(|it| it.bump(5, 1, 2));
    project.merge_check().blocks("changed-on-base");
    project.git("rebase --quiet main");
    assert_eq!(project.lane_slug(), slug);
    project.merge_check().blocks("evidence-stale");
    project.run_ci();
    project.merge_check().passes();

    project.edit(LOCK_PATH, &pin(1, 2), "");
    project.commit_edit(LOCK_PATH, &pin(3, 1), &(pin(3, 1) + &pin(1, 2)));
    assert_eq!(project.lane_slug(), slug);
    project.run_ci();
    project.merge_check().blocks("approval-stale");
}

#[test]
fn an_acceptance_is_spent_by_a_landing_and_can_be_given_again() {
    for (method, edits_beside) in [("--no-ff --no-edit", false), ("--squash", false), ("--squash", true)] {
        let (project, slug) = bumped();
        project.accept_lane();
        project.git("switch --quiet main");
        project.git(&format!("merge --quiet {method} bump"));
        project.commit("Land");
        if edits_beside {
            project.edit(LOCK_PATH, &pin(5, 1), &pin(5, 2));
        }
        project.bump(1, 2, 1);
        assert_eq!(project.open_bump("again", 1), slug);
        project.run_ci();
        project.merge_check().blocks("delivery-replayed");
        project.accept_lane();
    }
}

#[test]
fn an_acceptance_serves_for_a_backport_until_the_change_is_undone_on_any_integration_branch() {
    let project = Project::with_lane();
    project.set_policy("integration = 'main'\nbranches = ['release/*']");
    project.git("branch release/1");
    let slug = project.open_bump("bump", 1);
    project.accept_lane();
    project.on_main(|it| {
        it.git("merge --quiet --no-ff --no-edit bump");
        it.bump(5, 1, 2);
    });
    project.run("merge-check --base release/1").passes();

    let landed = project.copy();
    project.on_main(|it| it.bump(1, 2, 1));
    project.run("merge-check --base release/1").blocks("delivery-replayed");
    project.run("merge-check --base release/1 --stepwise").exits(1).says("delivery-replayed");
    let offer = project.run(&format!("approval-subject {slug} acceptance --base release/1 --format json")).passes();
    let subject = &offer.json()["subject"];
    project.run(&format!("approve {slug} acceptance --base release/1 --key ../qa --subject {subject}")).passes();
    project.run("merge-check --base release/1").passes();

    landed.git("switch --quiet release/1");
    landed.git("merge --quiet --no-ff --message Backport bump");
    landed.on_main(|it| it.bump(1, 2, 1));
    landed.run("history --from start --to release/1").passes();
}

#[test]
fn the_same_lines_changing_at_another_place_spend_no_acceptance() {
    let project = Project::with_lane();
    project.commit_edit(LOCK_PATH, &pin(6, 1), &pin(1, 1));
    project.open_bump("bump", 1);
    project.accept_lane();
    let last = |version| format!("name = p6\n{}", pin(1, version));
    project.on_main(|it| it.commit_edit(LOCK_PATH, &last(1), &last(2)));
    project.git("rebase --quiet main");
    project.run_ci();
    project.merge_check().passes();
}

#[test]
fn a_binary_files_acceptance_is_spent_only_by_its_own_content() {
    let start = Project::with_lane();
    start.edit("../policy.toml", "max_lines = 10\n", "");
    start.commit_file("requirements/a", "\0old");
    start.git("switch --quiet --create bump");
    start.commit_file("requirements/a", "\0new");
    start.accept_lane();
    let after_main_held = |content: &str| {
        let project = start.copy();
        project.on_main(|it| [content, "\0old"].iter().for_each(|content| it.commit_file("requirements/a", content)));
        project.git("rebase --quiet --reapply-cherry-picks main");
        project.after(Project::run_ci).merge_check()
    };
    after_main_held("\0other").passes();
    after_main_held("\0new").blocks("delivery-replayed");
}

#[test]
fn whoever_wrote_it_cannot_accept_it_and_a_withdrawal_counts() {
    let (project, slug) = bumped();
    project.enroll("dependencies", "qa");
    project.run_ci();
    let by_qa = project.copy();
    by_qa.git("commit --quiet --amend --no-edit --author 'QA <qa@example.com>'");
    by_qa.approve(&slug, "acceptance", "qa").blocks("author-signed");

    // The lane's name is nobody's.
    project.approve(&slug, "acceptance --owner dependencies", "qa").cannot_judge("nobody owns");
    project.approve(&slug, "acceptance", "dependencies").passes();
    project.merge_check().passes();
    project.run(&format!("withdraw {slug} acceptance --key ../dependencies --reason No")).passes();
    project.merge_check().blocks("approval-withdrawn");
}

#[test]
fn the_empty_review_is_never_an_isolated_one_and_hides_no_other() {
    let (start, slug) = bumped();
    start.run_ci();
    let isolated = start.copy().after(|it| it.set_policy("require_isolated_review = true"));
    isolated.approve(&slug, "acceptance", "qa").blocks("review-missing");
    isolated.review(&slug, &CHORE_REVIEW.replace("reviewer:", "isolated: true\nreviewer:")).passes();
    isolated.approve(&slug, "acceptance", "qa").passes();

    drop(start.review(&slug, &format!("{CHORE_REVIEW}\n- F1 [blocker]: It is malware.\n")));
    start.approve(&slug, "acceptance", "qa").blocks("finding-open");
}

#[test]
fn a_chore_needs_no_review_unless_it_has_had_one() {
    let project = Project::new();
    project.git("switch --quiet --create feature");
    project.write("src/a.py", "1\n");
    project.draft_chore("tidy", "[\"src/**\"]");
    let local = project.copy();
    project.agree("tidy");
    project.run_ci();
    project.approve("tidy", "acceptance", "qa").passes();
    project.merge_check().passes();
    assert!(kinds_recorded(&project).contains(&"review".into()));

    project.commit_file("src/a.py", "2\n");
    project.run_ci();
    drop(project.review("tidy", &format!("{CHORE_REVIEW}\n- F1 [blocker]: It is wrong.\n")));
    project.commit_file("src/a.py", "3\n");
    project.run_ci();
    project.approve("tidy", "acceptance", "qa").exits(1).says("countersign review tidy");

    let accept = |shown_by: &str, matter: &str| {
        let code = local.run_local(&format!("{shown_by} tidy --format json")).passes().json()["code"].clone();
        local.run_local(&format!("accept tidy {matter} --code {}", code.as_str().unwrap())).passes();
    };
    accept("proposal", "proposal");
    local.run_local("verify").passes();
    accept("report", "result");
    local.run_local("check tidy").passes().says("accepted");
}

#[test]
fn team_and_the_dossier_show_it_until_it_lands() {
    let (project, slug) = bumped();
    project.run_ci();
    project.git("switch --quiet --create other main");
    project.commit_file("src/a.py", "1\n");
    project.git("switch --quiet --orphan pages");
    project.commit_file(LOCK_PATH, "1\n");
    project.git("switch --quiet bump");
    let team = || project.run("team --format json").passes().json();
    assert_eq!(
        (&team()["deliveries"][0]["delivery"], team()["unreadable"].to_string()),
        (&slug.as_str().into(), "{}".into())
    );
    let dossier =
        project.run(&format!("report {slug}")).passes().says("max_lines = 10").says("p1 = 2").says("--subject");
    assert!(!dossier.all().contains("1970"), "{}", dossier.all());

    project.accept_lane();
    project.git("switch --quiet main");
    project.git("merge --quiet --squash bump");
    project.commit("Land");
    project.bump(1, 2, 3);
    assert_eq!(team()["deliveries"], Value::Array(vec![]));
    let dossier = project.run(&format!("report {slug}")).passes().says("describes the past").says("qa@example.com");
    assert!(!dossier.all().contains("1970"), "{}", dossier.all());
}

#[test]
fn a_lockfile_of_a_hundred_thousand_lines_fits() {
    let project = Project::with_lane();
    project.commit_file(LOCK_PATH, lockfile(17_000));
    let slug = project.open_bump("bump", 16_000);
    project.accept_lane();
    project.on_main(|it| it.bump(5, 1, 2));
    project.git("rebase --quiet main");
    project.run_ci();
    project.merge_check().passes().says(&slug);
}

#[test]
fn the_published_manifests_are_those_of_a_real_bump() {
    let vectors: Value = serde_json::from_str(include_str!("../vectors/lanes.json")).unwrap();
    let (project, bump, expected) = (Project::with_lane(), &vectors["slugs"][0], &vectors["manifests"]["subjects"]);
    project.commit_file(LOCK_PATH, bump["files"][0]["old"]["content"].as_str().unwrap());
    project.git("switch --quiet --create bump");
    project.commit_file(LOCK_PATH, bump["files"][0]["new"]["content"].as_str().unwrap());
    let slug = project.lane_slug();
    assert_eq!(slug, bump["expect"]["slug"].as_str().unwrap());
    for (stage, command) in [("spec", "approval-subject"), ("plan", "approval-subject"), ("review", "review")] {
        let phase = if stage == command { "" } else { stage };
        let shown = project.run(&format!("{command} {slug} {phase} --format json")).passes().json();
        assert_eq!(shown["subject"], expected[stage], "{stage}");
    }
}

#[test]
fn an_objection_makes_an_acceptance_needed_even_once_deleted() {
    let (project, slug) = bumped();
    project.let_evidence_suffice();
    project.run_ci();
    project.merge_check().passes();
    let before = project.git("rev-parse countersign-ledger^{tree}");
    project.git("switch --quiet main");
    project.run(&format!("reject {slug} acceptance --key ../qa --reason 'It is yanked'")).passes();
    project.git("switch --quiet bump");
    project.merge_check().blocks("objection-open").says("It is yanked");
    let tidied = project.git(&format!("commit-tree -m Tidy -p countersign-ledger {before}"));
    project.git(&format!("update-ref refs/heads/countersign-ledger {tidied}"));
    project.merge_check().blocks("objection-open");
    project.approve(&slug, "acceptance", "qa").blocks("objection-open");
    project.approve(&slug, "acceptance --overrule", "qa").passes();
    project.merge_check().passes();
}

#[test]
fn a_lane_lets_a_tick_land_on_its_own_and_any_other_edit_there_stops_the_parts() {
    let (project, tasks) = (Project::with_change(), format!("{CHANGE}/tasks.md"));
    project.set_policy("[[lanes]]\nkind = 'spec'\npaths = ['openspec/**']\nphases = ['spec']");
    project.start_from(HOLDS, CHANGE, "--kind spec");
    project.agree(HOLDS);
    project.land_checked("feature");
    project.git("switch --quiet --create tick");
    project.commit_edit(&tasks, "- [ ] 1.1", "- [x] 1.1");
    project.merge_check().blocks("out-of-scope");
    let lane = "[[lanes]]\nname = 'ticks'\npaths = ['openspec/changes/*/tasks.md']\nverify = ['true']\nphases = []";
    project.edit("../policy.toml", "[[lanes]]", &format!("{lane}\n[[lanes]]"));
    project.run_ci();
    project.land_checked("tick");

    let part = "add-holds-code";
    project.run(&format!("new {part} --implements {HOLDS} --task T1 --branch")).passes();
    project.build_citing(part);
    project.commit("Build it");
    project.accept_part(part);
    project.merge_check().passes();
    project.git("switch --quiet --create reword main");
    project.commit_edit(&tasks, "Test it", "Skip the tests");
    project.run_ci();
    project.land_checked("reword");
    project.git(&format!("rebase --quiet main {part}"));
    project.merge_check().blocks("approval-stale").says("tasks.md");
}
