//! From an unapproved request to a green gate with no personal key: provider mode, and approvals that are collected.

use std::fs;

use serde_json::{Value, json};

use self::{
    sigstore::{Authority, Job},
    stand_in::{Kind, REPOSITORY_ID, StandIn},
};
use crate::{forge::*, github::*, gitlab::Pipeline, support::*};

#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../../src/forge/http/server.rs"]
pub mod server;
#[path = "../suite/forge/sigstore.rs"]
mod sigstore;
#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../suite/forge/stand_in.rs"]
pub mod stand_in;

const QUEUE_REF: &str = "github.event.merge_group.head_ref";
const COMMIT: &str = "1111111111111111111111111111111111111111";

/// Fills in the example policy, and publishes it in place of the one with keys.
fn adopt(forge: &Forge, api: &StandIn) {
    let example = fs::read_to_string(forge.outside("kit/policy-examples/provider.toml")).unwrap();
    forge.write("../policy.toml", example);
    forge.run("policy check").cannot_judge("placeholder");
    let id = format!("{REPOSITORY_ID}\napi = '{}'", api.api());
    forge.edit("../policy.toml", "\"REPLACE_WITH_NUMERIC_ID\"", &id);
    let commit = format!("'{COMMIT}'\ntrusted_roots = '{}'", Authority::new(1).trusted_root());
    forge.edit("../policy.toml", "\"REPLACE_WITH_WORKFLOW_COMMIT\"", &commit);
    for (account, signer) in (1..).zip(["product", "architect", "qa", "risk"]) {
        let role = signer.replace("architect", "engineering");
        forge.run(&format!("policy enroll {signer}@example.com --role {role} --account {account}")).passes();
    }
    // The stand-in has an Enterprise Server's address.
    let advice = forge.run("policy check --format json").passes().json()["advice"].clone();
    assert!(advice[0].to_string().contains("Enterprise Server") && advice[1].is_null(), "{advice}");
    publish_policy(forge);
}

/// Adds a collector, and a person on the forge for each phase.
fn adopt_collector(forge: &Forge, api: &StandIn) {
    forge.enroll("collector", "collector");
    let table = format!("\n[forge]\nkind = '{:?}'\napi = '{}'\nrepository_id = {REPOSITORY_ID}\n", api.kind, api.api());
    forge.write("../policy.toml", fs::read_to_string(forge.policy_path()).unwrap() + &table);
    for (account, role) in (1..).zip(["product", "engineering", "qa"]) {
        forge.run(&format!("policy enroll person-{account}@example.com --role {role} --account {account}")).passes();
    }
    publish_policy(forge);
    forge.fill_in_templates();
    api.state().head = forge.id("feature");
}

fn publish_policy(forge: &Forge) {
    forge.git("switch --quiet countersign-policy");
    forge.write("policy.toml", fs::read(forge.policy_path()).unwrap());
    forge.commit("Approve on the forge");
    forge.git("push --quiet origin HEAD");
    forge.git("switch --quiet feature");
}

fn start<'a>(forge: &'a Forge, api: &StandIn, mut event: Variables) -> Run<'a> {
    let pin = forge.run("policy pin").passes().stdout;
    event.extend(variables([("inputs.target-branch", "main"), ("inputs.policy-sha256", pin.trim())]));
    let job = Job {
        issuer: format!("{}/_services/token", api.server.url()),
        workflow: format!("{}/example/trust/.github/workflows/provider.yml", api.server.url()),
        commit: COMMIT.into(),
        runner: "github-hosted",
        source_ref: "refs/heads/main".into(),
        repository_id: REPOSITORY_ID,
        signed_at: "20260301100500Z",
    };
    let mut run = Run::new(forge, "provider", event);
    run.attest = Box::new(move |checksums| Authority::new(1).bundle(&job, checksums).to_string());
    run
}

fn reading(forge: &Forge, arguments: &str) -> Value {
    let mut command = forge.command(&format!("{arguments} --format json"));
    Outcome::from(command.env("COUNTERSIGN_FORGE_TOKEN", stand_in::READ_TOKEN).output().unwrap()).passes().json()
}

fn approve(forge: &Forge, api: &StandIn, account: u64, phase: &str) {
    let offer = reading(forge, &format!("approval-subject {SLUG} {phase}"));
    api.state().post(account, "APPROVED", offer["marker"].as_str().unwrap());
}

fn agree(forge: &Forge, api: &StandIn) {
    approve(forge, api, 1, "spec");
    approve(forge, api, 2, "plan");
}

fn accept(forge: &Forge, api: &StandIn) {
    reading(forge, "sync");
    let packet = reading(forge, &format!("review {SLUG}"));
    forge.write("../review.md", REVIEW.replace("SUBJECT_FROM_THE_PACKET", packet["subject"].as_str().unwrap()));
    reading(forge, &format!("review {SLUG} --record ../review.md --push"));
    approve(forge, api, 3, "acceptance");
}

/// The event of a queue that holds request 7.
fn enqueue(forge: &Forge) -> Variables {
    forge.git("push --quiet origin feature:refs/pull/7/head");
    let (parent, head) = forge.enqueue();
    let mut event = merge_group(&parent, &head);
    event.insert(QUEUE_REF.into(), format!("refs/heads/gh-readonly-queue/main/pr-7-{parent}"));
    event
}

#[test]
fn an_unapproved_request_reaches_a_green_gate_then_a_queue_then_a_dismissal() {
    let (forge, api) = (Forge::new(), StandIn::start(Kind::GitHub));
    adopt(&forge, &api);
    api.state().head = forge.id("feature");
    let mut run = start(&forge, &api, pull_request("main", &forge.offer()));
    run.all_jobs().blocks("approval-missing").says("approval-subject");

    agree(&forge, &api);
    run.job("gate").blocks("review-missing");
    accept(&forge, &api);
    run.job("gate").passes().says("verified");
    run.context.insert("needs.collect.result".into(), "skipped".into());
    run.job("gate").exits(1).says("success skipped");

    let mut queued = start(&forge, &api, enqueue(&forge));
    queued.all_jobs().passes().says("verified");
    let name = queued.context.insert(QUEUE_REF.into(), HOSTILE.into()).unwrap();
    queued.job("gate").blocks("approval-missing");
    queued.context.insert(QUEUE_REF.into(), name);

    let reruns = || recheck(&forge, &forge.id("feature"), (2, "countersign / countersign-gate"));
    let (outcome, jobs) = reruns();
    outcome.passes().says("verified");
    assert!(jobs.is_empty());
    api.state().posts[2].state = "DISMISSED";
    assert_eq!(reruns().1, ["POST 2"]);
    queued.job("gate").blocks("approval-withdrawn");

    start(&forge, &api, pull_request("main", &forge.exempt_change()))
        .all_jobs()
        .passes()
        .says("nothing here needs a signature");
}

#[test]
fn reviews_on_github_are_collected_up_to_a_queue_then_a_dismissal() {
    let (forge, api) = (Forge::new(), StandIn::start(Kind::GitHub));
    adopt_collector(&forge, &api);
    let key = fs::read_to_string(forge.outside("collector")).unwrap();
    let start = |mut event: Variables| {
        event.insert("secrets.COUNTERSIGN_COLLECTOR_KEY".into(), key.trim().into());
        Run::new(&forge, "trusted", event)
    };
    let mut run = start(pull_request("main", &forge.offer()));
    run.all_jobs().blocks("approval-missing");
    agree(&forge, &api);
    run.job("collect").passes().says("2 new");
    run.job("gate").blocks("review-missing");
    accept(&forge, &api);
    run.job("gate").blocks("record-unsigned");
    run.job("collect").passes().says("1 new");
    run.job("gate").passes().says("verified");

    let mut queued = start(enqueue(&forge));
    queued.all_jobs().passes().says("verified");
    api.state().posts[2].state = "DISMISSED";
    queued.job("gate").blocks("approval-withdrawn");
    start(pull_request("main", &forge.exempt_change())).all_jobs().passes().says("nothing here needs a signature");
}

#[test]
fn notes_on_gitlab_are_collected_up_to_a_train_then_a_dismissal() {
    let (forge, api) = (Forge::new(), StandIn::start(Kind::GitLab));
    adopt_collector(&forge, &api);
    let start =
        |kind, head: &str| Pipeline::new(&forge, kind, head).with("COUNTERSIGN_FORGE_TOKEN", stand_in::READ_TOKEN);
    let pipeline = start("detached", &forge.offer());
    pipeline.produce("1", "1").passes();
    pipeline.request().passes();
    pipeline.gate().blocks("approval-missing");
    agree(&forge, &api);
    pipeline.request().passes();
    accept(&forge, &api);
    pipeline.gate().blocks("record-unsigned");
    pipeline.request().passes();
    pipeline.gate().passes().says("verified");

    let train = start("merge_train", &forge.enqueue().1);
    train.produce("1", "1").passes();
    train.request().passes();
    train.gate().passes().says("verified");
    api.state().posts[2].state = "DISMISSED";
    train.gate().blocks("approval-withdrawn");
}

#[test]
fn only_the_collector_can_be_attested_and_no_input_chooses_what_runs() {
    let workflow: Value = serde_saphyr::from_str(include_str!("../../ci-templates/github/provider.yml")).unwrap();
    let caller: Value = serde_saphyr::from_str(include_str!("../../ci-templates/github/provider-caller.yml")).unwrap();
    assert_eq!((&workflow["permissions"], &workflow["cache-mode"]), (&json!({}), &json!("none")));
    for (name, job) in workflow["jobs"].as_object().unwrap() {
        let text = job.to_string();
        assert_eq!(job["permissions"] == json!({ "contents": "read", "pull-requests": "read" }), name != "collect");
        assert_eq!(text.contains("git reset"), name == "produce");
        assert!(!text.contains("inputs.") && !text.contains("secrets.") && !text.contains("vars."));
    }
    let trusted: Value = serde_saphyr::from_str(include_str!("../../ci-templates/github/trusted.yml")).unwrap();
    assert_eq!(workflow["jobs"]["gate"]["steps"][0], trusted["jobs"]["gate"]["steps"][0]);
    let call = &caller["jobs"]["countersign"];
    assert_eq!(call["permissions"], workflow["jobs"]["collect"]["permissions"]);
    let names = |table: &Value| table.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(names(&call["with"]), names(&workflow["on"]["workflow_call"]["inputs"]));
    assert!(call.get("if").is_none() && caller["on"].get("pull_request").is_none());
}
