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
