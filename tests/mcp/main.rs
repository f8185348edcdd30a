//! The MCP server, driven by the official Python client. It needs `python3` with the packages `mcp` and `pytest`.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

#[allow(dead_code, unused_imports, reason = "it is shared with the main suite")]
#[path = "../suite/support/mod.rs"]
mod support;

use std::{fs, io::Write, process::Stdio};

use serde_json::{Value, json};
use support::*;

/// Runs one scenario of client.py against a server that starts outside the project.
fn scenario(project: &Project, name: &str) {
    let client = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp/client.py");
    let mut python = project.program("python3", "-B");
    python.args([client, name, env!("CARGO_BIN_EXE_countersign")]).arg(&project.root);
    Outcome::from(python.output().unwrap()).passes();
}

#[test]
fn seven_tools_are_listed_and_only_verify_writes() {
    scenario(&Project::new(), "catalogue");
}

#[test]
fn an_agent_finds_a_failing_criterion_and_mends_it() {
    scenario(&Project::drafted(), "mending");
}

#[test]
fn a_proposal_is_checked_against_a_spec() {
    scenario(&Project::drafted(), "proposal");
}

#[test]
fn specs_and_reports_can_be_given_as_text() {
    scenario(&Project::new(), "contents");
}

#[test]
fn no_argument_leads_outside_the_root() {
    scenario(&Project::drafted(), "confinement");
}

#[test]
fn a_long_verify_holds_nothing_up_and_can_be_cancelled() {
    scenario(&Project::drafted(), "cancellation");
}

#[cfg(feature = "strength")]
#[test]
fn with_specs_and_no_deliveries_an_agent_strengthens_a_weak_test_even_without_git() {
    scenario(&Project::new(), "specs");
    let project = Project::new();
    fs::remove_dir_all(project.root.join(".git")).unwrap();
    scenario(&project, "specs");
}

#[test]
fn a_line_past_the_limit_is_refused_and_the_server_goes_on() {
    let (project, edge) = (Project::new(), stated_limit("A line that the MCP server reads"));
    let mut server = project.capped_command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(output));
    let mut ask = |method: &str, params: Value, size: usize| -> Value {
        let request = json!({ "id": size, "jsonrpc": "2.0", "method": method, "params": params });
        writeln!(input, "{}", padded(&request.to_string(), size - "\n".len())).unwrap();
        serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()
    };
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    ask("initialize", hello, 1000);
    assert_eq!(ask("ping", json!({}), edge + 1)["error"]["code"], -32600);
    assert_eq!(ask("ping", json!({}), edge)["result"], json!({}));
    drop(input);
    assert!(server.wait().unwrap().success());
}

#[test]
fn standard_output_holds_nothing_but_the_protocol_under_a_policy_too() {
    let project = Project::drafted();
    project.write("tests/run.sh", "echo noise; echo more >&2; mkdir -p build; cp tests/report.xml build/junit.xml\n");
    project.commit("Make noise");
    project.agree(SLUG);
    let mut command = project.local_command("mcp --policy ../policy.toml");
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let mut input = server.stdin.take().unwrap();
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "verify" } }),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(server.stdout.take().unwrap()));
    let answers: Vec<Value> =
        lines.by_ref().take(2).map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    assert_eq!(answers[1]["result"]["structuredContent"]["log"], "noise\nmore\n");
    drop(input);
    assert_eq!(lines.count(), 0);
    Outcome::from(server.wait_with_output().unwrap()).passes().says("unpinned");

    fs::write(project.policy_path(), "junk").unwrap();
    assert_eq!(project.run("mcp").exits(2).stdout, "");
    assert_eq!(project.run_local("mcp --format json").exits(2).stdout, "");
}
