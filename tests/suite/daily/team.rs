//! `team` and `initiative`.

use serde_json::{Value, json};

use super::*;

fn each(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn two_deliveries_that_change_one_requirement_are_named_across_clones() {
    let project = Project::drafted();
    project.git("branch --force main feature");
    project.git("switch --quiet main");
    project.publish();
    let colleague = project.clone_as("colleague", "");
    let start = |clone: &Project, slug: &str, owner: &str| {
        let options = "--capability auth --requirement REQ-AUTH-7KQ2M-001 --branch";
        clone.run_local(&format!("new {slug} --owner {owner} {options}")).passes();
    };
    start(&colleague, "longer", "bo");
    colleague.edit(LIVING_PATH, "31 minutes", "61 minutes");
    colleague.commit("Lengthen");
    colleague.git("push --quiet origin longer longer:copy");
    project.git("fetch --quiet");
    start(&project, "shorter", "ana");
    let team = || project.run_local("team --format json").passes().json();
    assert_eq!(team()["owners"], json!({ "ana": ["shorter"], "bo": ["longer"] }));
    assert_eq!(each(&team()["deliveries"], "branches"), json!([["origin/copy", "origin/longer"], ["shorter"]]));
    assert_eq!(team()["overlaps"], json!([]));

    project.edit(LIVING_PATH, "31 minutes", "11 minutes");
    assert_eq!(each(&team()["overlaps"], "about"), json!(["auth/REQ-AUTH-7KQ2M-001"]));
    project.commit("Shorten");
    project.run("team").passes().says("is wanted by longer (bo), shorter (ana)");
}

#[test]
fn a_roadmap_derives_its_states_and_the_gate_holds_its_order() {
    let project = Project::new();
    let path = ".countersign/initiatives/login.toml";
    project.run_local("initiative login --add password-reset").passes();
    project.write(path, read(&project, path).replace('\n', "\r\n") + "# Ours.");
    project.run_local("initiative login --add mfa --depends-on nothing").cannot_judge("listed above it");
    project.run_local("initiative login --add password-reset --title Other").cannot_judge("twice");
    project.run_local("initiative login --add mfa --title 'A \"second\" factor' --depends-on password-reset").passes();
    assert!(read(&project, path).contains("# Ours.\r\n"));
    project.commit("Plan");
    let states = || {
        each(&project.run_local("initiative --format json").passes().json()["initiatives"][0]["deliveries"], "state")
    };
    assert_eq!(states(), json!(["ready", "planned"]));
    project.draft();
    project.git("switch --quiet main");
    assert_eq!(states(), json!(["open", "planned"]));

    project.run_local("new mfa --initiative login --capability mfa --branch").passes();
    project.run_local("check mfa").blocks("prerequisite-missing").says("A \"second\" factor");
    assert!(!read(&project, ".countersign/deliveries/mfa/plan.md").contains(path));
    project.git("clean --quiet -fd");
    project.git("branch --force main feature");
    assert_eq!(states(), json!(["landed", "ready"]));
    project.run_local("new password-reset-2 --initiative login --capability auth").cannot_judge("does not list");

    project.run_local("initiative login --add sso").passes();
    project.run_local("new sso --initiative login --capability sso").passes();
    assert!(read(&project, ".countersign/deliveries/sso/plan.md").contains(path));
}
