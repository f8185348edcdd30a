//! The JSON Schemas, checked by an outside validator. It needs `python3` with the packages `jsonschema` and
//! `in-toto-attestation`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test fails by panicking")]

#[cfg(feature = "desk")]
#[allow(dead_code, reason = "the desk's tests use the rest")]
#[path = "../desk/forge.rs"]
mod checked;
mod forges;
#[cfg(feature = "desk")]
#[allow(dead_code, reason = "the desk's tests use the rest")]
#[path = "../desk/harness.rs"]
mod harness;
mod outputs;
#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../../src/forge/http/server.rs"]
mod server;
#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../suite/adoption/stand_in.rs"]
mod settings;
#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../suite/forge/stand_in.rs"]
mod stand_in;
mod summaries;
#[allow(dead_code, unused_imports, reason = "the main suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

use std::{collections::BTreeSet, fs};

use serde_json::{Value, json};
use support::*;

/// A schema's name, and a document. A string is TOML.
type Case = (String, Value);

fn objections(cases: &[Case]) -> Vec<Option<String>> {
    let project = Project::new();
    project.run_local("schema --out ../schemas").passes();
    project.write("../cases.json", json!(cases).to_string());
    let mut python = project.program("python3", "-B");
    python.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/schemas/validate.py"), "../schemas"]);
    python.stdin(fs::File::open(project.outside("cases.json")).unwrap());
    let found: Vec<_> = serde_json::from_value(Outcome::from(python.output().unwrap()).passes().json()).unwrap();
    assert_eq!(found.len(), cases.len());
    found
}

#[track_caller]
fn assert_valid(cases: &[Case]) {
    let found = cases.iter().zip(objections(cases)).filter_map(|((name, _), it)| Some(format!("{name}: {}", it?)));
    assert_eq!(found.collect::<Vec<_>>(), [""; 0]);
}

#[track_caller]
fn assert_invalid(cases: &[Case]) {
    let passed = cases.iter().zip(objections(cases)).filter(|(_, it)| it.is_none());
    assert_eq!(passed.map(|((name, document), _)| format!("{name}: {document}")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_commands_real_output_is_valid_and_is_not_once_a_field_is_wrong() {
    let printed = outputs::of_every_command();
    let listed = Project::new().run_local("schema").passes().stdout;
    let tried: BTreeSet<&str> = printed
        .iter()
        .map(|(name, _)| name.as_str())
        .chain(["policy", "policy-approval", "config", "objection", "release-predicate"])
        .collect();
    assert_eq!(tried, listed.lines().collect());
    assert_valid(&printed);

    let mut wrong = Vec::new();
    for (name, document) in &printed {
        wrong.push((name.clone(), json!({})));
        // A record's claims are shown as they were signed, whatever they are.
        for key in document.as_object().into_iter().flat_map(|it| it.keys()).filter(|key| *key != "claims") {
            let mut changed = document.clone();
            changed[key] = json!([[-0.5]]);
            wrong.push((name.clone(), changed));
        }
    }
    let mut verdict = printed.iter().find(|(name, _)| name == "merge-check").unwrap().clone();
    verdict.1["findings"][0]["code"] = json!("no-such-code");
    wrong.push(verdict);
    assert_invalid(&wrong);
}

#[test]
fn a_real_objection_is_valid_and_one_with_another_field_is_not() {
    let project = Project::drafted();
    project.run("reject password-reset spec --key ../product --reason Vague").passes();
    let mut predicate = project.record("objection").1.statement()["predicate"].clone();
    assert_valid(&[("objection".into(), predicate.clone())]);
    predicate["until"] = json!("2030-01-01");
    assert_invalid(&[("objection".into(), predicate)]);
}

#[test]
fn a_policy_that_loads_is_valid_and_one_with_a_slip_is_not() {
    let project = Project::new();
    project.make_key("next");
    project.run("policy rotate qa@example.com --key ../next.pub").passes();
    project.set_policy("acceptance_binds = 'tree'\nstrength_gate = 'no-broken'\nstrength_threshold = 80");
    project.change_signer("risk", "roles = ['risk']\nvalid_until = 2099-01-01");
    project.run("policy check").passes();
    let own = fs::read_to_string(project.policy_path()).unwrap();
    let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/policy-examples")).unwrap();
    let examples = examples.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    assert_valid(&Vec::from_iter(examples.chain([own.clone()]).map(|text| ("policy".into(), json!(text)))));

    let slips = [
        ("repository = \"example/shop\"", ""),
        ("acceptance_binds", "acceptance_bind"),
        ("'tree'", "'commit'"),
        ("= 80", "= 800"),
        ("'risk'", "'boss'"),
        ("valid_until = 2099", "valid_till = 2099"),
        ("schema = 1", "schema = '1'"),
    ];
    assert_invalid(&slips.map(|(old, new)| {
        project.write("../policy.toml", own.replace(old, new));
        project.run("policy check").exits(2);
        ("policy".into(), json!(own.replace(old, new)))
    }));
}

#[test]
fn every_setting_that_init_suggests_is_valid_and_a_slip_is_not() {
    let project = Project::new();
    project.run_local("init").passes();
    let written = fs::read_to_string(project.root.join(CONFIG_PATH)).unwrap();
    let settings = written.lines().filter(|line| line.contains(" = ")).map(|line| line.trim_start_matches("# "));
    let all = settings.collect::<Vec<_>>().join("\n");
    assert!(all.contains("strength_gate"), "{all}");
    assert_valid(&[written, all].map(|text| ("config".into(), json!(text))));
    let slips = ["langauge = 'es'", "language = 'fr'", "trust = true", "review_rounds = 0", "exempt_paths = [true]"];
    assert_invalid(&slips.map(|text| ("config".into(), json!(text))));
}
