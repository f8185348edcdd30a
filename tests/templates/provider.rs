//! Provider mode's workflow and policy, from an unapproved request to a green gate with no key.

use std::fs;

use serde_json::{Value, json};

use self::{
    sigstore::{Authority, Job},
    stand_in::{Kind, REPOSITORY_ID, StandIn},
};
use crate::{forge::*, github::*, support::*};

#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../../src/http/server.rs"]
mod server;
#[path = "../suite/forge/sigstore.rs"]
mod sigstore;
#[allow(dead_code, reason = "the main suite uses the rest")]
#[path = "../suite/forge/stand_in.rs"]
mod stand_in;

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
    assert_eq!(forge.run("policy check --format json").passes().json()["advice"], json!([]));
    forge.git("switch --quiet countersign-policy");
    forge.write("policy.toml", fs::read(forge.policy_path()).unwrap());
    forge.commit("Use no keys");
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

fn request(head: &str) -> Variables {
    pull_request("main", head).into_iter().chain(variables([("github.event.pull_request.number", "7")])).collect()
}

#[test]
fn an_unapproved_request_reaches_a_green_gate_then_a_queue_then_a_dismissal() {
    let (forge, api) = (Forge::new(), StandIn::start(Kind::GitHub));
    adopt(&forge, &api);
    api.state().head = forge.id("feature");
    let reading = |arguments: &str| {
        let output = forge.command(arguments).env("COUNTERSIGN_FORGE_TOKEN", stand_in::READ_TOKEN).output();
        Outcome::from(output.unwrap()).passes()
    };
    let approve = |account, phase| {
        let offer = reading(&format!("approval-subject {SLUG} {phase} --format json")).json();
        api.state().post(account, "APPROVED", offer["marker"].as_str().unwrap());
    };
    let mut run = start(&forge, &api, request(&forge.offer()));
    run.all_jobs().blocks("approval-missing").says("approval-subject");

    approve(1, "spec");
    approve(2, "plan");
    run.job("produce").passes();
    run.job("collect").passes().says("attested");
    run.job("gate").blocks("review-missing");
    reading("sync");
    let packet = reading(&format!("review {SLUG} --format json")).json();
    forge.write("../review.md", REVIEW.replace("SUBJECT_FROM_THE_PACKET", packet["subject"].as_str().unwrap()));
    reading(&format!("review {SLUG} --record ../review.md --push"));
    approve(3, "acceptance");
    run.job("gate").passes().says("verified");
    run.context.insert("needs.collect.result".into(), "skipped".into());
    run.job("gate").exits(1).says("success skipped");

    forge.git("push --quiet origin feature:refs/pull/7/head");
    let (parent, head) = forge.enqueue();
    let mut queued = start(&forge, &api, merge_group(&parent, &head));
    let name_queue =
        |run: &mut Run<'_>, name: &str| run.context.insert("github.event.merge_group.head_ref".into(), name.into());
    name_queue(&mut queued, HOSTILE);
    queued.all_jobs().cannot_judge("names no pull request");
    name_queue(&mut queued, &format!("refs/heads/gh-readonly-queue/main/pr-7-{parent}"));
    queued.all_jobs().passes().says("verified");
    api.state().posts[2].state = "DISMISSED";
    queued.job("gate").blocks("approval-withdrawn");

    start(&forge, &api, request(&forge.exempt_change())).all_jobs().passes().says("nothing here needs a signature");
}

#[test]
fn only_the_collector_can_be_attested_and_no_input_chooses_what_runs() {
    let workflow: Value = serde_saphyr::from_str(include_str!("../../ci-templates/github/provider.yml")).unwrap();
    let caller: Value = serde_saphyr::from_str(include_str!("../../ci-templates/github/provider-caller.yml")).unwrap();
    assert_eq!((&workflow["permissions"], &workflow["cache-mode"]), (&json!({}), &json!("none")));
    for (name, job) in workflow["jobs"].as_object().unwrap() {
        let text = job.to_string();
        assert_eq!(job["permissions"] == json!({ "contents": "read", "pull-requests": "read" }), name != "collect");
        assert_eq!(text.contains("git checkout"), name == "produce");
        assert!(!text.contains("inputs.") && !text.contains("secrets.") && !text.contains("vars."));
    }
    let call = &caller["jobs"]["countersign"];
    assert_eq!(call["permissions"], workflow["jobs"]["collect"]["permissions"]);
    let names = |table: &Value| table.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(names(&call["with"]), names(&workflow["on"]["workflow_call"]["inputs"]));
    assert!(call.get("if").is_none() && caller["on"].get("pull_request").is_none());
}
