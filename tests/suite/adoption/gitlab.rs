use serde_json::{Value, json};

use super::stand_in::*;

const RULES: &str = "/projects/example%2Fshop/protected_branches";
const DESK: &str = "--gate desk --desk http://localhost:8080 --yes";

fn ci() -> String {
    format!("{SIGNERS} --gate ci --trust-project example/trust --image alpine {BINARY} --yes")
}

#[test]
fn ci_needs_only_its_key_afterwards_and_each_loosening_is_noticed() {
    let (forge, kept) = (Forge::gitlab(), format!("{LAB_TRUST}/variables"));
    assert!(!forge.adopt(&ci()).blocks("forge-key").all().contains(MADE_TOKEN));
    assert_eq!(forge.faults(), ["key", "forgeable"]);
    let mut variables = forge.get(&kept);
    assert_eq!(variables[0]["value"], format!("{MADE_TOKEN}-access_tokens"));
    assert_eq!(forge.get(&format!("{LAB_SHOP}/variables"))[0]["value"], format!("{MADE_TOKEN}-triggers"));
    // No token is stored while a pipeline variable could still reach it.
    let writes = forge.writes();
    assert!(
        writes.iter().rposition(|it| it.body.contains("no_one_allowed"))
            < writes.iter().position(|it| it.body.contains(MADE_TOKEN))
    );

    let key = json!({ "key": "COUNTERSIGN_CI_KEY", "variable_type": "file", "protected": true, "environment_scope": "countersign-collector" });
    variables.as_array_mut().unwrap().push(key.clone());
    forge.set(&kept, variables);
    forge.adopt("").passes().says("each precondition was read back");
    assert_eq!(forge.writes().len(), writes.len());

    for (path, pointer, value, errors) in [
        (RULES, "/1/allow_force_push", json!(true), "rewind"),
        (RULES, "/0/push_access_levels", json!([{ "id": 1, "access_level": 0, "deploy_key_id": 3 }]), "direct-push"),
        (RULES, "/2", protected("*", 30, 30), "direct-push"),
        (LAB_SHOP, "/allow_merge_on_skipped_pipeline", json!(true), "check"),
        (LAB_SHOP, "/merge_method", json!("merge"), "outdated"),
        (LAB_SHOP, "/ci_config_path", Value::Null, "pipeline"),
        (LAB_SHOP, "", json!({ "merge_method": "ff" }), "unreadable"),
        (LAB_TRUST, "/ci_pipeline_variables_minimum_override_role", json!("owner"), "pipeline"),
        (&kept, "/1/environment_scope", json!("*"), "key"),
        (&kept, "/0/protected", json!(false), "token"),
        (&format!("{LAB_SHOP}/variables"), "/0", key, "key-exposed token"),
        ("/version", "/version", json!("18.1.6"), "version"),
    ] {
        let before = forge.get(path);
        forge.edit(path, pointer, value);
        assert_eq!(forge.faults()[0], errors, "{path}{pointer}");
        forge.set(path, before);
    }
}

#[test]
fn a_change_that_the_plan_ignores_is_not_taken_for_made() {
    let forge = Forge::gitlab();
    forge.settings().is_free = true;
    forge.adopt(&format!("{SIGNERS} {DESK}")).blocks("forge-direct-push").says("did not make it").says("\"No one\"");
    assert_eq!(forge.faults(), ["direct-push", "forgeable desk-down"]);
}

#[test]
fn a_new_rule_allows_no_more_than_those_that_it_overlaps() {
    let forge = Forge::gitlab();
    let theirs = [protected("main", 0, 40), protected("release/1", 0, 40), protected("countersign-*", 40, 40)];
    forge.set(RULES, json!(theirs));
    forge.edit(LAB_SHOP, "/merge_method", json!("ff"));
    forge.project.git("push --quiet origin main:release/1");
    forge.project.set_policy("branches = ['release/*', 'develop']");
    forge.adopt(&format!("--policy ../policy.toml {DESK}")).passes().says("warning[forge-branch-closed]");
    let mut rules = forge.get(RULES);
    rules.as_array_mut().unwrap().iter_mut().for_each(|rule| drop(rule.as_object_mut().unwrap().remove("id")));
    assert_eq!(rules, json!([&theirs[..], &[protected("release/*", 0, 40), protected("develop", 0, 30)]].concat()));
    assert_eq!(forge.get(LAB_SHOP)["merge_method"], "ff");
}

#[test]
fn a_rule_that_opens_a_part_of_a_pattern_is_found_before_any_branch_uses_it() {
    let forge = Forge::gitlab();
    forge.project.set_policy("branches = ['release/*']");
    forge.adopt(&format!("--policy ../policy.toml {DESK}")).passes();
    assert_eq!(forge.faults(), ["", "forgeable desk-down"]);
    let adopted = forge.get(RULES).as_array().unwrap().clone();
    for name in ["release/1.*", "*-stable", "release/old"] {
        forge.set(RULES, json!([&adopted[..], &[protected(name, 30, 30)]].concat()));
        assert_eq!(forge.faults(), ["direct-push", "forgeable desk-down"], "{name}");
    }
}

#[test]
fn a_pipeline_of_the_projects_own_choosing_is_not_replaced() {
    let forge = Forge::gitlab();
    forge.edit(LAB_SHOP, "/ci_config_path", json!("compliance.yml@example/rules"));
    forge.adopt(&ci()).blocks("forge-pipeline");
    assert_eq!(forge.get(LAB_SHOP)["ci_config_path"], "compliance.yml@example/rules");
}
