//! `contract-pin`.

use super::*;

const CONTRACT: &str = ".countersign/contract.md";

fn platform(project: &Project, text: &str) -> Project {
    let mut platform = project.clone();
    platform.root = project.outside("platform");
    platform.write(CONTRACT, text);
    platform.git("init --quiet --template=");
    platform.commit("Share a contract");
    platform
}

#[test]
fn a_pinned_contract_needs_a_decision_and_then_binds_without_its_source() {
    let project = Project::drafted();
    let platform = platform(&project, "\u{feff}# Platform\r\n\r\n```rules\r\nforbid-path \"**/*.pem\"\r\n```\r\n");
    platform.write(CONTRACT, "Not committed.\n");
    let pinned = project.run("contract-pin platform --from ../platform --format json").passes().json();
    assert_eq!(pinned["pins"][0]["commit"], platform.git("rev-parse HEAD"));
    let again = project.run("contract-pin platform --from ../platform --format json").passes().json();
    assert_eq!(again["files"], serde_json::json!([]));
    fs::remove_dir_all(&platform.root).unwrap();

    let decision = pinned["files"][0].as_str().unwrap();
    project.write(decision, read(&project, decision).replace("TBD: ", ""));
    project.edit(PLAN_PATH, "\"tests/**\"", "\".countersign/contract.md\", \".countersign/decisions/**\"");
    project.commit("Pin");
    project.agree(SLUG);
    project.merge_check().blocks("approval-missing").says("decision:DEC-001");
    project.approve(SLUG, "decision:DEC-001", "architect").passes();
    project.accept(SLUG);
    project.merge_check().passes();
    project.write("src/server.pem", "key");
    project.commit("Add a key");
    project.merge_check().blocks("contract-breach");
}

#[test]
fn a_newer_pin_replaces_only_its_own_copy_and_never_an_edit() {
    let project = Project::new();
    let pin = || project.run_local("contract-pin platform --from ../platform");
    platform(&project, "First.\n");
    pin().passes();
    project.write(CONTRACT, (read(&project, CONTRACT) + "\nOurs.\n").replace('\n', "\r\n"));
    platform(&project, "Second.\n");
    pin().passes().says("DEC-002");
    let text = read(&project, CONTRACT);
    assert!(text.contains("Second.\r\n") && text.ends_with("Ours.\r\n") && !text.contains("First."), "{text}");

    platform(&project, "\n");
    pin().cannot_judge("it is empty");
    platform(&project, "```rules\nforbid-all\n```\n");
    pin().cannot_judge("line 2");
    project.run_local("contract-pin platform --from ../platform --rev HEAD~2 --path no.md").cannot_judge("no.md");
    project.edit(CONTRACT, "Second.", "Mine.");
    project.run_local("contract-pin").passes().says("edited since");
    project.run_local("contract-pin platform --from ../platform --rev HEAD~3").cannot_judge("was edited");
    assert_eq!(read(&project, CONTRACT), text.replace("Second.", "Mine."));
}
