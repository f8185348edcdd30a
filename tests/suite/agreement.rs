//! Whatever has happened to a delivery and its ledger, every command tells the same story as `merge-check`.

use serde_json::{Value, json};

use crate::support::*;

const SIGNERS: [(&str, &str); 3] = [("spec", "product"), ("plan", "architect"), ("acceptance", "qa")];

fn json_of(project: &Project, command: &str) -> Value {
    let printed = project.run(&format!("{command} --format json"));
    serde_json::from_str(&printed.stdout).unwrap_or_else(|_| panic!("{printed:?}"))
}

/// Whether each step succeeds does not matter.
fn do_anything(project: &Project, dice: &mut Dice) {
    let (phase, signer) = dice.pick(&SIGNERS);
    match dice.below(10) {
        0 | 1 => drop(project.approve(SLUG, phase, signer)),
        2 => drop(project.withdraw(phase, signer)),
        3 => {
            drop(project.withdraw(phase, signer));
            project
                .change_ledger(&format!("M 040000 {} \"\"\n", project.git(&format!("rev-parse {LEDGER}~^{{tree}}"))));
        }
        4 => project.change_ledger("deleteall\n"),
        5 => {
            let files = project.git(&format!("ls-tree -r --name-only {LEDGER}"));
            let path = dice.pick(&files.lines().chain(["none"]).collect::<Vec<_>>());
            project.change_ledger(&dice.pick(&[format!("D {path}\n"), put(path, "junk")]));
        }
        6 => project.commit_file(dice.pick(&["src/reset.py", "src/reset.py", "README.md"]), dice.below(2).to_string()),
        7 => project.on_main(|it| it.commit_file(dice.pick(&["NEWS", "README.md"]), "moved on")),
        _ => {
            drop((project.run("verify"), project.run(ATTEST)));
            if project.run(&format!("review {SLUG}")).code == Some(0) {
                drop(project.review(SLUG, REVIEW));
            }
        }
    }
}

/// Objects, overrules, or deletes the objections.
fn dispute(project: &Project, slug: &str, dice: &mut Dice) {
    let (phase, signer) = dice.pick(&[SIGNERS[0], SIGNERS[2], SIGNERS[2]]);
    match dice.below(4) {
        0 | 1 => drop(project.run(&format!("reject {slug} {phase} --key ../{signer} --reason No"))),
        2 => drop(project.approve(slug, &format!("{phase} --overrule"), signer)),
        _ => project.delete_objections(),
    }
}

fn do_anything_in_lane(project: &Project, dice: &mut Dice) {
    let slug = project.lane_slug();
    match dice.below(8) {
        0 => drop(project.approve(&slug, "acceptance", "qa")),
        1 => drop(project.run(&format!("withdraw {slug} acceptance --key ../qa --reason No"))),
        2 => project.commit_file(dice.pick(&["requirements/a", "docs/news"]), dice.below(2).to_string()),
        3 => project.change_ledger("deleteall\n"),
        4 => project.run_ci(),
        _ => dispute(project, &slug, dice),
    }
}

#[cfg(feature = "mcp")]
fn over_mcp(project: &Project, tool: &str, arguments: Value) -> Value {
    use std::{
        io::{BufRead, BufReader, Write},
        process::Stdio,
    };

    let mut server = project.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let client =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": tool, "arguments": arguments } }),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let mut replies = output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let reply = replies.find(|reply| reply["id"] == 2).unwrap();
    drop(input);
    server.wait().unwrap();
    reply["result"]["structuredContent"].clone()
}

/// Returns the step that the delivery waits at.
#[track_caller]
fn assert_all_agree(project: &Project, seed: usize) -> Value {
    let verdict = json_of(project, "merge-check --base main");
    let (slug, steps) = (&verdict["deliveries"][0]["slug"], verdict["deliveries"][0]["steps"].as_array().unwrap());
    let next = steps.iter().find(|step| step["met"] == false).unwrap_or(&Value::Null);
    let expected = json!([verdict["outcome"] == "verified", next["stage"], verdict["findings"][0]["code"]]);
    let told = |it: &Value| json!([it["state"] == "verified", it["step"], it["next"]["code"]]);

    let status = json_of(project, "status")["deliveries"][0].clone();
    assert_eq!(told(&status), expected, "status, seed {seed}");
    assert_eq!(told(&json_of(project, "team")["deliveries"][0]), expected, "team, seed {seed}");
    let report = json_of(project, &format!("report {slug}"));
    assert_eq!(report["steps"].as_array(), Some(steps), "report, seed {seed}");
    #[cfg(feature = "mcp")]
    {
        assert_eq!(told(&over_mcp(project, "status", json!({}))["deliveries"][0]), expected, "seed {seed}");
        assert_eq!(over_mcp(project, "check", json!({ "delivery": slug }))["findings"], verdict["findings"]);
    }
    let is_sound = status["state"] == "waiting" || status["next"]["code"] == "objection-open";
    for (phase, signer) in SIGNERS {
        let inbox = json_of(project, &format!("inbox --identity {signer}@example.com"));
        // An acceptance is not asked for while something else must be mended.
        let is_due = next["stage"] == phase && (phase != "acceptance" || is_sound);
        // Whoever objected is not asked again until it has changed.
        let is_listed = inbox["waiting"][0]["phase"] == phase || inbox["objected"][0]["phase"] == phase;
        assert_eq!(is_listed, is_due, "{signer}'s inbox, seed {seed}: {inbox}");
    }
    next["stage"].clone()
}

#[test]
fn after_a_commit_that_empties_the_ledger_nobody_is_asked_to_sign_again() {
    let project = Project::accepted();
    project.change_ledger("deleteall\n");
    project.merge_check().passes();
    assert_eq!(assert_all_agree(&project, 0), Value::Null);
}

#[test]
fn every_command_finds_an_objection_that_was_deleted() {
    let project = Project::accepted();
    project.enroll("lead", "qa");
    project.reject("acceptance", "lead").passes();
    project.delete_objections();
    project.merge_check().blocks("objection-open");
    assert_eq!(assert_all_agree(&project, 0), "acceptance");
}

#[test]
fn every_command_agrees_with_merge_check() {
    let mut stages = std::collections::HashSet::new();
    for seed in seeds(4) {
        let (project, mut dice) = (Project::accepted(), Dice::new(seed));
        for _ in 0..5 {
            do_anything(&project, &mut dice);
            stages.insert(assert_all_agree(&project, seed).to_string());
        }
    }
    assert!(stages.len() >= 4, "{stages:?}");
}

#[test]
fn every_command_agrees_on_objections() {
    let mut stages = std::collections::HashSet::new();
    for seed in seeds(2) {
        let (project, mut dice) = (Project::accepted(), Dice::new(seed));
        for _ in 0..5 {
            if dice.below(4) == 0 {
                do_anything(&project, &mut dice)
            } else {
                dispute(&project, SLUG, &mut dice)
            }
            stages.insert(assert_all_agree(&project, seed).to_string());
        }
    }
    assert!(stages.len() >= 2, "{stages:?}");
}

#[test]
fn every_command_agrees_on_a_lanes_delivery() {
    let mut stages = std::collections::HashSet::new();
    for seed in seeds(4) {
        let (project, mut dice) = (Project::with_lane(), Dice::new(seed));
        if seed % 2 == 0 {
            project.let_evidence_suffice();
        }
        project.open_bump("bump", 1);
        project.run_ci();
        for _ in 0..5 {
            do_anything_in_lane(&project, &mut dice);
            stages.insert(assert_all_agree(&project, seed).to_string());
        }
    }
    assert!(stages.len() >= 3, "{stages:?}");
}

#[test]
fn a_missing_part_of_the_ledger_hides_no_deleted_withdrawal() {
    let project = Project::accepted();
    assert_eq!(json_of(&project, "team")["deliveries"][0]["state"], "verified");
    let old_tree = project.git(&format!("rev-parse {LEDGER}~2^{{tree}}"));
    project.withdraw("acceptance", "qa").passes();
    project.change_ledger(&format!("M 040000 {} \"\"\n", project.git(&format!("rev-parse {LEDGER}~^{{tree}}"))));
    project.merge_check().blocks("approval-withdrawn");
    std::fs::remove_file(project.root.join(".git/objects").join(&old_tree[..2]).join(&old_tree[2..])).unwrap();
    // The cache has kept the search that was made while nothing was missing.
    project.merge_check().blocks("approval-withdrawn");
    std::fs::remove_dir_all(project.outside(".local/state/countersign/ledgers")).unwrap();
    project.merge_check().cannot_judge("missing");
    let team = json_of(&project, "team").to_string();
    assert!(team.contains("missing") && !team.contains("\"verified\""), "{team}");
}

#[cfg(feature = "mcp")]
#[test]
fn a_lanes_delivery_is_tested_and_checked_over_mcp() {
    let project = Project::with_lane();
    let slug = project.open_bump("bump", 1);
    assert_eq!(over_mcp(&project, "status", json!({}))["deliveries"][0]["delivery"], slug);
    assert_eq!(over_mcp(&project, "verify", json!({}))["outcome"], "passed");
    assert_eq!(over_mcp(&project, "check", json!({ "delivery": slug }))["outcome"], "blocked");
    project.accept_lane();
    assert_eq!(over_mcp(&project, "check", json!({ "delivery": slug }))["outcome"], "verified");
}
