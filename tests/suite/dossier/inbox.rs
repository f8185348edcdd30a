use super::*;

fn waiting(project: &Project, options: &str) -> Vec<String> {
    let inbox = project.run(&format!("inbox {options} --format json")).passes().json();
    let name = |item: &serde_json::Value| ["branch", "phase"].map(|it| item[it].as_str().unwrap()).join(" ");
    inbox["waiting"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn two_commands_lead_from_a_stale_clone_to_a_shared_signature() {
    let project = Project::new();
    project.publish();
    let signer = project.clone_as("signer", "");
    project.draft();
    project.agree(SLUG);
    test_and_review(&project);
    project.git("push --quiet --all origin");
    signer.run("inbox --key ../qa").passes().says("Nothing waits").says("--fetch");

    let text = signer.run("inbox --key ../qa --fetch").passes().stdout;
    assert_eq!(last_command(&text), "approve password-reset acceptance --head origin/feature --push --key ../qa");
    let inbox = signer.run("inbox --key ../qa --format json").passes().json();
    signer
        .run(&format!("{} --subject {}", last_command(&text), inbox["waiting"][0]["subject"].as_str().unwrap()))
        .passes();
    assert!(waiting(&signer, "--key ../qa --fetch").is_empty());
    assert_eq!(signer.git("branch --show-current"), "main");
    project.run("sync").passes();
    project.merge_check().passes();
}

#[test]
fn it_holds_only_what_is_this_signers_turn_oldest_first() {
    let project = Project::drafted();
    project.git("switch --quiet --create older main");
    project.write(&SPEC_PATH.replace(SLUG, "other"), SPEC);
    project.write(LIVING_PATH, LIVING);
    project.git("add --all");
    let mut commit = project.program("git", "commit --quiet --message Older");
    assert!(commit.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z").status().unwrap().success());
    project.git("branch stacked feature");
    project.publish();
    assert_eq!(waiting(&project, "--key ../product"), ["origin/older spec", "origin/feature spec"]);
    assert!(waiting(&project, "--identity architect@example.com").is_empty());
    project.git("switch --quiet feature");
    project.approve(SLUG, "spec", "product").passes();
    assert_eq!(waiting(&project, "--key ../product"), ["origin/older spec"]);
    assert_eq!(waiting(&project, "--identity architect@example.com"), ["origin/feature plan"]);
    project.run("inbox --identity stranger@example.com").cannot_judge("no such key or identity");
}

#[test]
fn a_branch_that_cannot_be_judged_is_named_and_hides_no_other() {
    let project = Project::drafted();
    let orphan = project.git("commit-tree -m Orphan feature^{tree}");
    project.git(&format!("branch orphan {orphan}"));
    project.run("inbox --key ../product").passes().says("orphan could not be judged").says("--head feature");
}

#[test]
fn qa_is_told_of_a_review_that_is_due_and_gives_it_with_no_checkout() {
    let project = Project::new();
    project.publish();
    let signer = project.clone_as("signer", "");
    project.draft();
    project.agree(SLUG);
    project.git("push --quiet --all origin");
    signer.run("inbox --key ../qa --fetch").passes().says("Nothing waits");
    project.run_ci();
    project.git("push --quiet --all origin");

    let text = signer.run("inbox --key ../qa --fetch").passes().says("review: has waited").stdout;
    assert_eq!(last_command(&text), "review password-reset --head origin/feature");
    assert!(waiting(&signer, "--key ../qa").is_empty());
    signer.run("inbox --key ../product").passes().says("Nothing waits");
    let text = signer.review(SLUG, REVIEW).passes().stdout;
    signer.run(last_command(&text)).passes().says("the acceptance is not approved");
    assert_eq!(waiting(&signer, "--key ../qa"), ["origin/feature acceptance"]);
    assert_eq!(signer.git("branch --show-current"), "main");
}

#[test]
fn several_people_are_named_as_a_choice_only_if_any_one_of_them_would_do() {
    let project = reviewed();
    project.enroll("quinn", "qa");
    let choice = "qa@example.com or quinn@example.com";
    project.merge_check().blocks("approval-missing").says(&format!("Ask {choice}")).says(&format!("needs {choice}"));
    project.run(&format!("status {SLUG} --language es")).passes().says("o quinn@example.com (QA) que firme.");
    let rule = "[[rules]]\npaths = ['src/**']\nphase = 'acceptance'\nsigners = ['quinn@example.com']";
    for settings in ["thresholds = { acceptance = 2 }", rule] {
        let stricter = project.copy();
        stricter.set_policy(settings);
        stricter.merge_check().blocks("approval-missing").says("Ask qa@example.com, quinn@example.com");
    }
}

#[test]
fn status_says_that_the_base_has_moved_since_the_tests_ran() {
    let project = Project::accepted();
    let is_behind = || project.run("status --format json").passes().json()["is_behind"] == true;
    assert!(!is_behind());
    project.on_main(|it| it.commit_file("NEWS", "news\n"));
    project.run("status").passes().says("verified").says("The base has moved");
    assert!(is_behind());
    project.git("rebase --quiet main");
    project.run_ci();
    assert!(!project.run("status").passes().says("verified").stdout.contains("The base has moved"));
}
