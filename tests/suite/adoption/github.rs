use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::stand_in::*;

const DESK: &str = "--gate desk --desk http://localhost:8080 --app-id 7 --yes";
const RULESETS: &str = "/repos/example/shop/rulesets";
const ENVIRONMENT: &str = "/repos/example/shop/environments/countersign-collector";

fn add_key(forge: &Forge) {
    forge.set(&format!("{ENVIRONMENT}/secrets/COUNTERSIGN_CI_KEY"), json!({ "name": "COUNTERSIGN_CI_KEY" }));
}

fn text_of(forge: &Forge, path: &str) -> String {
    String::from_utf8(BASE64_STANDARD.decode(forge.get(path)["content"].as_str().unwrap()).unwrap()).unwrap()
}

fn ruleset(id: u64, name: &str, branch: &str, rules: Value) -> Value {
    json!({
        "id": id, "name": name, "source_type": "Repository", "enforcement": "active", "bypass_actors": [],
        "conditions": { "ref_name": { "include": [branch] } }, "rules": rules,
    })
}

/// Each edit alone must bring just these faults.
#[track_caller]
fn assert_noticed(forge: &Forge, edits: &[(&str, &str, Value, &str)]) {
    assert_eq!(forge.faults()[0], "");
    for (path, pointer, value, errors) in edits {
        let before = forge.get(path);
        forge.edit(path, pointer, value.clone());
        assert_eq!(forge.faults()[0], *errors, "{path}{pointer}");
        forge.set(path, before);
    }
}

#[test]
fn the_desks_check_is_tied_to_its_app_and_each_loosening_is_noticed() {
    let forge = Forge::github();
    forge.adopt(&format!("{SIGNERS} {DESK}")).passes();
    let required = json!([{ "context": "countersign", "integration_id": 7 }]);
    assert_eq!(forge.get(RULESETS)[2]["rules"][3]["parameters"]["required_status_checks"], required);
    assert_eq!(forge.get(&format!("{SHOP}/hooks"))[0]["config"]["url"], "http://localhost:8080/hooks/default");
    let checks = "/2/rules/3/parameters/required_status_checks";
    assert_noticed(
        &forge,
        &[
            (RULESETS, "/0/enforcement", json!("evaluate"), "rewind"),
            (RULESETS, "/1/rules", json!([{ "type": "deletion" }]), "rewind"),
            (
                RULESETS,
                "/2/bypass_actors",
                json!([{ "actor_type": "OrganizationAdmin" }]),
                "rewind direct-push check outdated",
            ),
            (RULESETS, checks, json!([{ "context": "countersign" }]), "check"),
            (RULESETS, checks, json!([{ "context": "countersign", "integration_id": 8 }]), "check"),
            // To be up to date is not asked of a branch that needs no check.
            (RULESETS, checks, json!([]), "check outdated"),
            (RULESETS, "/2/rules/3/parameters/strict_required_status_checks_policy", json!(false), "outdated"),
        ],
    );
}

#[test]
fn rulesets_that_exist_are_left_as_they_are_and_only_what_they_lack_is_added() {
    let forge = Forge::github();
    let mut retired = ruleset(3, "countersign: main", "refs/heads/main", json!([]));
    retired["enforcement"] = "disabled".into();
    let theirs = json!([
        ruleset(
            1,
            "All",
            "~ALL",
            json!([{ "type": "deletion" }, { "type": "non_fast_forward" }, { "type": "required_signatures" }])
        ),
        ruleset(2, "Review", "refs/heads/main", json!([{ "type": "pull_request" }, { "type": "merge_queue" }])),
        retired,
    ]);
    forge.set(RULESETS, theirs.clone());
    forge.adopt(&format!("{SIGNERS} {DESK}")).passes();
    let after = forge.get(RULESETS);
    let (kept, added) = after.as_array().unwrap().split_at(3);
    assert_eq!((json!(kept), added.len()), (theirs, 1));
    assert_eq!((added[0]["rules"].as_array().unwrap().len(), &added[0]["name"]), (1, &json!("countersign: main (2)")));
    assert_eq!(forge.faults(), ["", "branch-closed branch-closed"]);
}

#[test]
fn a_policys_other_branches_and_merge_methods_are_enforced_too() {
    let forge = Forge::github();
    forge.project.git("push --quiet origin main:release/1 main:hot-a");
    forge.project.set_policy("branches = ['release/**', 'hot-?']\nmerge_methods = ['squash']");
    forge.adopt(&format!("--policy ../policy.toml {DESK}")).exits(1).says("not guarded yet");
    let rulesets = forge.get(RULESETS);
    let named: Vec<_> =
        rulesets.as_array().unwrap().iter().map(|it| &it["conditions"]["ref_name"]["include"][0]).collect();
    assert_eq!(named[2..], ["refs/heads/main", "refs/heads/release/**/*", "refs/heads/hot-a"]);
    assert_eq!(
        (forge.faults(), &forge.get(SHOP)["allow_rebase_merge"]),
        (["pattern".into(), "".into()], &json!(false))
    );
}

#[test]
fn ci_with_a_trust_repository_needs_only_its_key_afterwards() {
    let forge = Forge::github();
    let adopted =
        forge.adopt(&format!("{SIGNERS} --gate ci --trust-project example/trust {BINARY} --yes --format json"));
    let pin = adopted.exits(1).json()["pin"].as_str().unwrap().to_owned();
    let file = format!("{TRUST}/contents/.github/workflows/countersign-shop.yml");
    assert!(text_of(&forge, &file).contains(&pin) && text_of(&forge, &file).contains("name: countersign-gate"));
    assert_eq!(forge.get(RULESETS)[3]["rules"][0]["parameters"]["workflows"][0]["repository_id"], 2);
    assert_eq!(forge.faults(), ["key", ""]);
    add_key(&forge);
    assert_eq!(forge.faults(), ["", ""]);

    let (admitted, key) =
        (format!("{ENVIRONMENT}/deployment-branch-policies"), json!([{ "name": "COUNTERSIGN_CI_KEY" }]));
    assert_noticed(
        &forge,
        &[
            (RULESETS, "/3/enforcement", json!("disabled"), "check"),
            (&file, "/content", json!(BASE64_STANDARD.encode(text_of(&forge, &file).replace(&pin, "0"))), "pipeline"),
            (SHOP, "/visibility", json!("internal"), "pipeline"),
            (&format!("{TRUST}/actions/permissions/access"), "/access_level", json!("none"), "pipeline"),
            (
                ENVIRONMENT,
                "/deployment_branch_policy",
                json!({ "protected_branches": true, "custom_branch_policies": false }),
                "key-exposed",
            ),
            (&admitted, "/0/type", json!("tag"), "key-exposed"),
            (&admitted, "", json!([{ "name": "main" }, { "name": "*" }]), "key-exposed"),
            (&format!("{SHOP}/actions/secrets"), "", key.clone(), "key-exposed"),
            (&format!("{SHOP}/actions/organization-secrets"), "", key, "key-exposed"),
        ],
    );
}

#[test]
fn a_public_repository_gets_its_event_allowed_and_is_told_that_its_check_can_be_forged() {
    let forge = Forge::github();
    forge.edit(SHOP, "/visibility", json!("public"));
    forge.adopt(&format!("{SIGNERS} --gate ci {BINARY} --yes")).blocks("forge-key");
    add_key(&forge);
    assert_eq!(forge.faults(), ["", "forgeable"]);
    // The commit that added the workflow came after the policy, and no release could answer for it.
    assert!(!forge.project.run_local("policy show").passes().stdout.contains("\nadopted_at"));

    let policies = format!("{SHOP}/actions/policies");
    assert_noticed(&forge, &[(&policies, "/0/conditions/workflow_path/include", json!(["other.yml"]), "pipeline")]);
    forge.edit(&policies, "/0/rules/0/parameters/allowed_events", json!(["push"]));
    let writes = forge.writes().len();
    forge.adopt("--yes").blocks("forge-pipeline");
    assert_eq!(forge.writes().len(), writes);
}

#[test]
fn beside_the_desk_the_workflow_tests_and_attests_and_gives_no_verdict() {
    let forge = Forge::github();
    let reviewed = json!({ "protection_rules": [{ "type": "required_reviewers" }], "deployment_branch_policy": null });
    forge.set(ENVIRONMENT, reviewed.clone());
    forge.adopt(&format!("{SIGNERS} {BINARY} {DESK}")).blocks("forge-key-exposed");
    let workflow: Value =
        serde_saphyr::from_str(&text_of(&forge, &format!("{SHOP}/contents/.github/workflows/countersign.yml")))
            .unwrap();
    let mut jobs: Vec<_> = workflow["jobs"].as_object().unwrap().keys().collect();
    jobs.sort();
    assert_eq!(jobs, ["collect", "produce"]);
    assert_eq!((forge.get(ENVIRONMENT), forge.faults()), (reviewed, ["key-exposed key".into(), "".into()]));

    // Another clone is not told of the workflow, and finds it.
    std::fs::remove_file(forge.project.root.join(".git/countersign/adoption.json")).unwrap();
    forge.adopt(DESK).blocks("forge-key-exposed");
}
