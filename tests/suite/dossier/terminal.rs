//! `approve`, on a real pseudo-terminal.

use std::process::Stdio;

use super::*;

/// Answers the question, and returns all that was on the screen.
fn converse(project: &Project, arguments: &str, pager: &str, answer: &str) -> String {
    let mut command = project.command(&format!("approve {SLUG} {arguments}"));
    command.stdin(Stdio::inherit()).env("PAGER", pager).env("NO_COLOR", "1").env("GITHUB_TOKEN", "hush");
    let mut session = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    let shown = session.exp_string("/N] ").unwrap();
    session.send_line(answer).unwrap();
    (shown + &session.exp_eof().unwrap()).replace('\r', "")
}

fn read(project: &Project, arguments: &str) -> String {
    converse(project, arguments, "cat", "n")
}

#[track_caller]
fn assert_shows(screen: &str, shown: &[&str], hidden: &[&str]) {
    shown.iter().for_each(|text| assert!(screen.contains(text), "{text:?} is not in:\n{screen}"));
    hidden.iter().for_each(|text| assert!(!screen.contains(text), "{text:?} is in:\n{screen}"));
}

#[test]
fn each_phase_shows_its_content_and_only_a_yes_signs() {
    let project = Project::drafted();
    let screen = converse(&project, "spec --key ../product", "cat", "");
    assert_shows(
        &screen,
        &["without calling support", "31 minutes ago", "nothing was signed"],
        &["single-use", "def reset"],
    );
    project.merge_check().blocks("approval-missing").says("the spec is not approved");
    converse(&project, "spec --key ../product", "cat", "y");
    let screen = converse(&project, "plan --key ../architect", "cat", "Yes");
    assert_shows(&screen, &["sh tests/run.sh"], &["def reset"]);
    assert!(screen.find("scope:").unwrap() < screen.find("without calling support").unwrap(), "{screen}");
    test_and_review(&project);
    assert_shows(&converse(&project, "acceptance --key ../qa", "cat", "y"), &["+def reset", "named constant"], &[]);
    project.merge_check().passes();
}

#[test]
fn whoever_approves_is_shown_the_hollow_steps_which_block_nothing() {
    let project = Project::drafted();
    assert_shows(&read(&project, "spec --key ../product"), &["31 minutes ago"], &["unmeasurable"]);
    project.edit(LIVING_PATH, "answers 410 and keeps the password", "handles it appropriately");
    project.commit_edit(LIVING_PATH, "sends 1 email", "is fast and sends 1 email");
    let remarks = ["\"handles it appropriately\" is vague", "\"fast\" has no number", "shown above: 2"];
    assert_shows(&read(&project, "spec --key ../product"), &remarks, &[]);
    project.run_local(&format!("proposal {SLUG}")).passes().says(remarks[0]);
    project.take_through(SLUG);
    project.merge_check().passes().says("warning[unmeasurable]");
}

#[test]
fn an_objection_is_shown_first_and_only_a_yes_overrules_it() {
    let project = Project::accepted();
    project.enroll("lead", "qa");
    project.run(&format!("reject {SLUG} acceptance --key ../lead --reason 'Links never lapse'")).passes();
    let screen = read(&project, "acceptance --key ../qa");
    assert!(screen.find("Links never lapse").unwrap() < screen.find("+def reset").unwrap(), "{screen}");
    assert_shows(&screen, &["Overrule lead@example.com, and sign"], &[]);
    project.merge_check().blocks("objection-open");
    converse(&project, "acceptance --key ../qa", "cat", "y");
    project.merge_check().passes();
}

#[test]
fn the_pager_gets_the_content_and_no_secrets_even_with_a_subject() {
    let project = Project::drafted();
    let offer = project.run("approval-subject password-reset spec --format json").passes().json();
    let arguments = format!("spec --key ../product --subject {}", offer["subject"].as_str().unwrap());
    let screen = converse(&project, &arguments, "sh -c 'env; sed s/^/paged:/'", "n");
    assert_shows(&screen, &["PATH=", "paged:  +- GIVEN a link"], &["hush", "COUNTERSIGN_"]);
    for broken in ["no-such-pager", "false", ""] {
        assert_shows(&converse(&project, &arguments, broken, "n"), &["+- GIVEN a link"], &[]);
    }
}

#[test]
fn ren_04_approve_says_what_it_could_not_show_before_it_asks() {
    let project = reviewed();
    assert_shows(&read(&project, "acceptance --key ../qa"), &[], &["could not be shown"]);
    project.write("src/blob.bin", b"\0\xff\xfe\xfd");
    project.commit("Add a binary");
    test_and_review(&project);
    let screen = converse(&project, "acceptance --key ../qa", "true", "n");
    assert_shows(&screen, &["could not be shown", "src/blob.bin"], &[]);
}

#[test]
fn signing_a_spec_again_shows_only_the_requirement_that_changed() {
    let project = Project::drafted();
    project.agree(SLUG);
    project.edit(LIVING_PATH, "31 minutes", "61 minutes");
    project.commit("Lengthen");
    let changed = ["-- GIVEN a link issued 31 minutes ago\n  +- GIVEN a link issued 61", "since you signed"];
    assert_shows(
        &read(&project, "spec --key ../product"),
        &changed,
        &["without calling support", "+- GIVEN an account"],
    );
    assert_shows(&read(&project, "plan --key ../architect"), &changed, &["single-use"]);
    assert_shows(&read(&project, "spec --key ../product --full"), &["without calling support"], &["31 minutes"]);
    project.enroll("colleague", "product");
    assert_shows(&read(&project, "spec --key ../colleague"), &["without calling support"], &["since you signed"]);
    project.run("withdraw password-reset spec --key ../product --reason Unread").passes();
    assert_shows(&read(&project, "spec --key ../product"), &["without calling support"], &["since you signed"]);
}

#[test]
fn accepting_again_shows_what_changed_or_says_that_the_old_content_is_gone() {
    let project = Project::drafted();
    project.write("src/kept.py", "kept = 1\n");
    project.write("src/dropped.py", "dropped = 1\n");
    project.commit("More");
    project.take_through(SLUG);
    project.edit("src/reset.py", "410", "411");
    project.git("rm --quiet src/dropped.py");
    project.git("commit --quiet --all --amend --no-edit");
    test_and_review(&project);
    let changed = ["-    return 410\n  +    return 411", "No longer part of it\n  - src/dropped.py"];
    assert_shows(&read(&project, "acceptance --key ../qa"), &changed, &["kept = 1", "+def reset", "single-use"]);

    project.git("reflog expire --expire=now --all");
    project.git("gc --quiet --prune=now");
    assert_shows(&read(&project, "acceptance --key ../qa"), &["is not in this clone", "+def reset"], &["kept = 1"]);
}

#[test]
fn a_source_that_the_branch_does_not_change_is_shown_and_so_is_a_later_edit_of_it() {
    let source = "### Requirement 7: Mail\n\n#### Acceptance Criteria\n\n1. WHEN asked THEN it SHALL send 1 link\n";
    let project = Project::drafted_on(&[("src/requirements.md", source)]);
    project.commit_edit(SPEC_PATH, "risk: normal", "sources: [src/requirements.md]");
    FORMATS.iter().for_each(|format| assert_shows(&report(&project, format), &["SHALL send 1 link"], &[]));
    let screen = converse(&project, "spec --key ../product", "cat", "y");
    assert_eq!(screen.matches("1. WHEN asked").count(), 1, "{screen}");
    project.commit_edit("src/requirements.md", "1 link", "2 links");
    let screen = read(&project, "spec --key ../product");
    assert_shows(&screen, &["-1. WHEN asked", "since you signed"], &[]);
    assert_eq!(screen.matches("+1. WHEN asked THEN it SHALL send 2 links").count(), 1, "{screen}");
}

#[test]
fn an_unlisted_requirement_that_comes_under_another_heading_is_named() {
    let old = "### REQ-OLD-1: Sign in\n\nIt SHALL sign in.\n\n#### AC-OLD-1: In\n\n- THEN it answers 200\n";
    let project = Project::drafted_on(&[(LIVING_PATH, &format!("# auth\n\n{old}"))]);
    project.commit_file(LIVING_PATH, format!("{LIVING}\n## Withdrawn\n\n{old}"));
    let moved = "REQ-OLD-1 now stands under \"Withdrawn\"";
    assert_shows(&converse(&project, "spec --key ../product", "cat", "y"), &[moved], &[]);
    project.commit_file(LIVING_PATH, format!("{LIVING}\n## Withdrawn\n\n## Optional\n\n{old}"));
    assert_shows(&read(&project, "spec --key ../product"), &["REQ-OLD-1 now stands under \"Optional\""], &[]);
}

#[test]
fn an_acceptance_over_a_run_with_no_tests_is_called_out_last() {
    for (report, is_called_out) in [("Report: build/junit.xml\n", false), ("", true)] {
        let project = Project::new();
        project.git("switch --quiet --create feature");
        project.write("src/tidy.py", "pass\n");
        project.draft_chore(SLUG, "[src/**]");
        project.commit_edit(PLAN_PATH, "run.sh`\n", &format!("run.sh`\n\n{report}"));
        project.agree(SLUG);
        project.run_ci();
        project.review(SLUG, CHORE_REVIEW).passes();
        for (language, warning) in [("en", "no test that passed"), ("es", "ninguna prueba superada")] {
            let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
            let dossier = words(&project.run(&format!("report {SLUG} --language {language}")).passes().stdout);
            assert_eq!(dossier.matches(warning).count(), if is_called_out { 2 } else { 0 }, "{dossier}");
            // With a pager that shows nothing, only what stands beside the question is left.
            let arguments = format!("acceptance --key ../qa --language {language}");
            let screen = words(&converse(&project, &arguments, "sh -c 'cat >/dev/null'", "n"));
            assert_eq!(screen.contains(warning), is_called_out, "{screen}");
        }
    }
}

#[test]
fn product_is_shown_the_criteria_that_were_read_and_the_lines_that_were_not() {
    let project = Project::drafted();
    project
        .write("specs/mail.md", "## Acceptance criteria\n\n- **AC-71**: It mails\n\n## Speed\n\nIt MUST take 2 s.\n");
    project.commit_edit(SPEC_PATH, "owner:", "sources: [specs/mail.md]\nowner:");
    let shown = ["Criteria read from specs/mail.md", "AC-71", "line 7: this reads as an obligation", "specs/mail.md:7"];
    assert_shows(&read(&project, "spec --key ../product"), &shown, &[]);
    project.commit_edit("specs/mail.md", "## Speed\n\n", "");
    assert_shows(&read(&project, "spec --key ../product"), &["It MUST take 2 s."], &["Not counted"]);
}
