//! `run` and `adapter`, with a scripted adapter.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    process::{Child, Stdio},
};

use serde_json::Value;

use crate::support::*;

const ADAPTER: &str = include_str!("support/adapter.sh");
const RUN: &str = "run password-reset --adapter 'sh ../adapter.sh'";
const PROGRAM: &str = env!("CARGO_BIN_EXE_countersign");
/// Holds a pipe open for as long as it lives, and says so once it does.
const HANG: &str = "exec 7>\"$HOME/alive\"; echo hanging; sleep 600";

/// The example delivery, with no code yet.
fn unbuilt(project: Project) -> Project {
    project.draft();
    project.git("rm --quiet src/reset.py");
    project.commit("Leave only the agreement");
    project.write("../adapter.sh", ADAPTER);
    project
}

fn agreed_in(project: Project) -> Project {
    let project = unbuilt(project);
    accept(&project, "proposal", "proposal");
    project
}

fn agreed() -> Project {
    agreed_in(Project::new())
}

fn accept(project: &Project, shown_by: &str, what: &str) {
    let shown = project.run_local(&format!("{shown_by} {SLUG} --format json")).passes().json();
    project.run_local(&format!("accept {SLUG} {what} --code {}", shown["code"].as_str().unwrap())).passes();
}

fn run(project: &Project, options: &str) -> Outcome {
    project.run_local(&format!("{RUN} {options}"))
}

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.outside(name)).unwrap_or_default()
}

fn calls(project: &Project) -> String {
    read(project, "calls").trim().replace('\n', " ")
}

fn feedback(project: &Project, call: &str) -> Value {
    serde_json::from_str::<Value>(&read(project, &format!("{call}.json"))).unwrap()["feedback"].clone()
}

/// Starts `run`, and returns once its adapter hangs, with a pipe that ends when the adapter's processes have.
#[cfg(unix)]
fn start_hanging(project: &Project, call: &str) -> (Child, fs::File) {
    Outcome::from(project.program("mkfifo", "../alive").output().unwrap()).passes();
    project.write(&format!("../{call}"), HANG);
    let mut child = project.local_command(RUN).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let alive = fs::File::open(project.outside("alive")).unwrap();
    assert!(BufReader::new(child.stderr.take().unwrap()).lines().any(|line| line.unwrap() == "hanging"));
    (child, alive)
}

#[test]
fn an_agreed_delivery_is_built_tested_and_reviewed_and_left_for_a_person() {
    let project = unbuilt(Project::new());
    run(&project, "").blocks("approval-missing");
    assert_eq!(calls(&project), "");
    accept(&project, "proposal", "proposal");
    let head = project.git("rev-parse HEAD");
    run(&project, "").passes().says("countersign report password-reset");
    assert_eq!(project.run_local("check password-reset --format json").passes().json()["outcome"], "checked");
    assert_eq!(project.git("rev-parse HEAD"), head);
    assert!(read(&project, "build-1.json").contains("GIVEN a link issued 31 minutes ago"));

    assert_eq!(run(&project, "--format json").passes().json()["turns"], serde_json::json!([]));
    assert_eq!(calls(&project), "build review");
    accept(&project, "report", "result");
    project.commit("Build it");
    project.run_local("merge-check --base main").passes().says("accepted");
}

#[test]
fn under_a_policy_the_review_counts_once_the_work_is_committed() {
    let project = unbuilt(Project::new());
    project.run(RUN).blocks("approval-missing");
    project.agree(SLUG);
    project.run(RUN).passes().says("commit and push");
    project.commit("Build it");
    project.merge_check().exits(1);
    project.run_ci();
    project.approve(SLUG, "acceptance", "qa").passes();
    project.merge_check().passes().says("verified");
}

#[test]
fn what_the_gate_holds_against_one_round_goes_to_the_next() {
    let project = agreed();
    project.write("../build-1", "touch stray.txt");
    project.write("../build-2", "rm stray.txt; echo 'echo it broke; exit 3' >>tests/run.sh");
    project.write("../build-3", "git checkout --quiet tests/run.sh");
    project.write("../review-1", "verdict='FAIL. It answers 200.'");
    project.write("../review-2", "finding='- F1 [major]: The token is logged.'");
    project.write("../review-3", "verdict='PASS. src/nowhere.py:1'");
    run(&project, "").blocks("budget-spent").says("It answers 200");
    run(&project, "").blocks("budget-spent");
    assert_eq!(calls(&project), "build build build review");
    assert_eq!(run(&project, "--rounds 6 --format json").passes().json()["rounds"], 6);
    let told = ["build-2", "build-3", "build-4", "build-5", "review-4"].map(|call| feedback(&project, call));
    let codes = told.each_ref().map(|told| told["findings"][0]["code"].as_str().unwrap());
    assert_eq!(codes, ["out-of-scope", "evidence-failed", "verdict-failed", "finding-open", "pointer-unresolved"]);
    assert_eq!(told[1]["log"], "it broke\n");
}

#[test]
fn a_failed_review_is_not_tried_again_on_the_same_work() {
    let project = agreed();
    project.write("../review-1", "verdict='FAIL. It answers 200.'");
    project.write("../build-2", "printf 'def reset():\\n    return 410 # build-1\\n' >src/reset.py");
    run(&project, "--rounds 2").blocks("budget-spent");
    assert_eq!(calls(&project), "build review build");
}

#[test]
#[cfg(unix)]
fn an_adapter_that_fails_stops_the_run_and_it_resumes() {
    let project = agreed();
    let failures = [
        ("exit 7", "adapter-failed", "exited with 7"),
        ("outcome=failed", "adapter-failed", "Which mailer?"),
        ("outcome=needs-decision", "adapter-asks", "Which mailer?"),
        ("outcome='\"'", "adapter-failed", "not one answer in JSON"),
        ("kill -s KILL $$", "adapter-failed", "killed by signal 9"),
    ];
    for (number, (script, code, cause)) in (1..).zip(failures) {
        project.write(&format!("../build-{number}"), script);
        run(&project, "--rounds 9").blocks(code).says(cause);
    }
    project.write("../review-1", "verdict=maybe");
    run(&project, "--rounds 9").blocks("adapter-failed").says("failed to review");
    run(&project, "--rounds 9").passes();
    assert_eq!(calls(&project), "build build build build build build review review");
}

#[test]
fn an_adapter_or_a_test_that_hangs_is_ended() {
    let project = agreed();
    project
        .run_local("run password-reset --adapter 'sleep 600' --timeout 1")
        .blocks("adapter-failed")
        .says("no answer");
    project.run_local("run password-reset --adapter 'sleep 600' --budget 2").blocks("budget-spent");
    run(&project, "--budget 2").blocks("budget-spent");
    assert_eq!(calls(&project), "");
    project.write("../build-1", "echo 'sleep 600' >>tests/run.sh");
    run(&project, "--restart --budget 3").blocks("budget-spent");
    project.git("checkout --quiet tests/run.sh");
    project.write("../build-1", "");
    run(&project, "").passes();
}

#[test]
#[cfg(unix)]
fn a_run_that_is_killed_takes_its_adapter_with_it_and_resumes_at_that_step() {
    for (call, signal, resumed) in [
        ("build-1", "KILL", "build build review"),
        ("review-1", "KILL", "build review review"),
        ("build-1", "TERM", "build build review"),
    ] {
        let project = agreed();
        let (mut child, mut alive) = start_hanging(&project, call);
        run(&project, "").cannot_judge("another `countersign run`");
        Outcome::from(project.program("sh", &format!("-c 'kill -s {signal} {}'", child.id())).output().unwrap())
            .passes();
        assert!(!child.wait().unwrap().success());
        assert_eq!(alive.read(&mut [0]).unwrap(), 0);
        run(&project, "").passes();
        assert_eq!(calls(&project), resumed);
    }
}

#[test]
#[cfg(unix)]
fn what_an_adapter_did_before_a_kill_is_noticed_on_resuming() {
    let project = agreed();
    let (mut child, _alive) = start_hanging(&project, "build-1");
    project.commit("Made while the adapter ran");
    child.kill().and_then(|()| child.wait()).unwrap();
    run(&project, "").blocks("adapter-overstepped").says("HEAD moved");
    run(&project, "--restart").passes();
}

#[test]
fn an_adapter_that_oversteps_stops_this_run_and_the_next() {
    let reword = format!("echo '- More.' >>{SPEC_PATH}");
    let code = format!("{PROGRAM} proposal {SLUG} --format json | sed -n 's/^  \"code\": \"\\(.*\\)\".*/\\1/p'");
    let approve = format!("{reword}; {PROGRAM} accept {SLUG} proposal --code \"$({code})\"");
    for (call, script, said) in [
        ("build-1", reword.as_str(), "the agreement changed"),
        ("build-1", "echo 'name = \"x\"' >.countersign/config.toml; exit 1", "the agreement changed"),
        ("build-1", "git add --all; git commit --quiet --message Done", "HEAD moved"),
        ("build-1", "git switch --quiet --create other", "HEAD moved"),
        ("build-1", approve.as_str(), "an approval was written"),
        ("review-1", "echo >>src/reset.py", "not asked to build"),
    ] {
        let project = agreed();
        project.write(&format!("../{call}"), script);
        run(&project, "").blocks("adapter-overstepped").says(said);
        let so_far = calls(&project);
        run(&project, "").blocks("adapter-overstepped").says(said);
        assert_eq!(calls(&project), so_far);
    }
}

#[test]
fn a_review_is_isolated_only_if_nothing_says_otherwise() {
    for (promise, script, is_isolated) in [("true", "", true), ("false", "", false), ("true", "session=build-1", false)]
    {
        let project = Project::new();
        project.write(".countersign/config.toml", "require_isolated_review = true\n");
        project.commit("Ask for isolation");
        let project = agreed_in(project);
        project.write("../review-1", script);
        let outcome = project.run_local(&format!("run {SLUG} --rounds 1 --adapter 'sh ../adapter.sh {promise}'"));
        outcome.exits(i32::from(!is_isolated));
        assert!(!read(&project, "review-1.json").contains("Which mailer?"));
        if !is_isolated {
            project.run_local("check password-reset").blocks("review-not-isolated");
        }
    }
}

#[test]
fn the_command_and_its_script_come_from_the_base() {
    let project = Project::new();
    project.run_local("adapter").cannot_judge("there is no adapter");
    project.write(".countersign/config.toml", "adapter = 'sh tests/adapter.sh'\n");
    project.write("tests/adapter.sh", ADAPTER);
    project.commit("Add an adapter");
    let project = agreed_in(project);
    project.write("tests/adapter.sh", "exit 1\n");
    project.write(".countersign/config.toml", "adapter = 'false'\n");
    project.commit("Put another in its place");
    let shown = project.run_local("adapter --format json").passes().json();
    assert_eq!((&shown["origin"], &shown["abilities"]["name"]), (&"base".into(), &"scripted".into()));
    project.git("checkout main -- .countersign/config.toml");
    project.run_local("run password-reset").passes();
    let newer = r#"adapter --adapter "echo '{\"protocol\": 2}'""#;
    project.run_local(newer).blocks("adapter-failed").says("protocol 2");
}

#[test]
fn the_adapter_gets_the_secrets_named_for_it_and_the_tests_get_none() {
    let project = agreed();
    project.write("../build-1", "env >../adapter.env; echo 'env >../tests.env' >>tests/run.sh");
    let secrets = ["MODEL_API_KEY", "MODEL_LOGIN", "OTHER_API_KEY", "SSH_AUTH_SOCK", "GITHUB_TOKEN"];
    let run = |options: &str| {
        let mut command = project.local_command(&format!("{RUN} {options}"));
        Outcome::from(
            command.env("SIGNER", project.outside("qa")).envs(secrets.map(|name| (name, "value"))).output().unwrap(),
        )
    };
    run("--adapter-env SIGNER").cannot_judge("no adapter gets");
    run("--adapter-env SSH_AUTH_SOCK").cannot_judge("no adapter gets");
    assert!(!run("--adapter-env KEY=typed-secret").cannot_judge("name of a variable").all().contains("typed-secret"));
    run("--adapter-env MODEL_API_KEY --adapter-env MODEL_LOGIN").passes();
    let seen_by = |file| secrets.map(|name| read(&project, file).contains(name));
    assert_eq!(seen_by("adapter.env"), [true, true, false, false, false]);
    assert!(read(&project, "tests.env").contains("PATH="));
    assert_eq!(seen_by("tests.env"), [false; 5]);
}
