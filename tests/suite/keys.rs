//! Keys as people hold them, records on their way to the ledger, and stock `ssh-keygen` as a second implementation.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use countersign::names::Digest;
use serde_json::json;

use crate::support::*;

const RECEIPT: &str = "deliver password-reset --key ../release";

/// An `ssh-agent` of the test's own, at `../agent`.
struct Agent(Child);

#[cfg(unix)]
impl Agent {
    fn start(project: &Project) -> Self {
        let mut start = project.program("ssh-agent", "-D -a");
        let mut agent =
            Self(start.arg(project.outside("agent")).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        // It prints its address once it listens.
        BufReader::new(agent.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        agent
    }

    fn run(project: &Project, mut command: std::process::Command) -> Outcome {
        command.env("SSH_AUTH_SOCK", project.outside("agent")).output().unwrap().into()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn approve_spec(project: &Project, options: &str) -> String {
    format!("approve {SLUG} spec --subject {} {options}", project.subject_of("spec"))
}

/// Lacks only the spec's approval.
fn without_spec() -> Project {
    Project::accepted().after(|it| drop(it.forget("spec")))
}

/// One key of this type signs each kind of record, as a person and then as CI.
fn agrees_with_ssh_keygen(key_type: &str) {
    let project = Project::accepted();
    project.feed("ssh-keygen", &format!("-q {key_type} -N '' -C '' -f ../key"), "").passes();
    let (person, ci) = (project.copy(), project);
    person.enroll_key("key", "qa\", \"release", &person.public_key("key"));
    person.withdraw("acceptance", "key").passes();
    person.forget("acceptance");
    person.approve(SLUG, "acceptance", "key").passes();
    person.run("deliver password-reset --key ../key").passes();
    ci.enroll_key("key", "ci", &ci.public_key("key"));
    ci.forget("evidence");
    ci.run(&ATTEST.replace("../ci", "../key")).passes();

    person.set_policy("require_receipt = true");
    for (project, kind) in [(&person, "acceptance"), (&person, "receipt"), (&person, "withdrawal"), (&ci, "evidence")] {
        let ours = project.forget(kind);
        project.verify_by_hand(&ours, "key").passes();
        project.verify_by_hand(&Envelope { payload: format!("{} ", ours.payload), ..ours.clone() }, "key").exits(255);
        project.file_record(&project.sign_by_hand(ours.payload, "key").text());
        assert!(!project.merge_check().passes().all().contains("damaged"));
    }
}

#[test]
fn ed25519_signatures_agree_with_ssh_keygen() {
    agrees_with_ssh_keygen("-t ed25519");
}

#[test]
fn ecdsa_signatures_agree_with_ssh_keygen() {
    ["256", "384", "521"].iter().for_each(|bits| agrees_with_ssh_keygen(&format!("-t ecdsa -b {bits}")));
}

#[test]
fn rsa_signatures_agree_with_ssh_keygen() {
    agrees_with_ssh_keygen("-t rsa -b 2048");
}

#[test]
#[cfg(unix)]
fn a_passphrase_is_asked_for_at_a_terminal_and_not_shown() {
    let project = without_spec();
    project.feed("ssh-keygen", "-q -p -a 1 -N 'open sesame' -f ../product", "").passes();
    project.approve(SLUG, "spec", "product").cannot_judge("needs a passphrase");
    for (passphrase, answer, code) in [("wrong guess", "wrong passphrase", 1), ("open sesame", "signed", 0)] {
        // `Project` closes a command's input, which here must be the terminal.
        let mut command = project.command("approve password-reset spec --key ../product");
        command.stdin(Stdio::inherit()).env("PAGER", "cat");
        let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
        terminal.exp_string("[y/N]").unwrap();
        terminal.send_line("y").unwrap();
        terminal.exp_string("Passphrase for").unwrap();
        terminal.send_line(passphrase).unwrap();
        let shown = terminal.exp_eof().unwrap();
        assert!(shown.contains(answer) && !shown.contains(passphrase), "{shown}");
        project.merge_check().exits(code);
    }
}

#[test]
#[cfg(unix)]
fn an_agent_signs_for_a_public_key() {
    let project = without_spec();
    let _agent = Agent::start(&project);
    let with_agent = |command| Agent::run(&project, command);
    with_agent(project.program("ssh-add", "../product")).passes();
    fs::remove_file(project.outside("product")).unwrap();

    let approve = approve_spec(&project, "--key ../product.pub");
    project.run(&approve).cannot_judge("no ssh-agent");
    with_agent(project.command(&approve)).passes();
    project.merge_check().passes();
    project.forget("spec");
    project.git(&format!("config user.signingkey 'key::{}'", project.public_key("product")));
    with_agent(project.command(&approve_spec(&project, ""))).passes();
    project.merge_check().passes();
}

#[test]
#[cfg(unix)]
fn a_bare_key_a_certificate_and_a_command_name_the_key_as_they_do_for_git() {
    let project = without_spec();
    let _agent = Agent::start(&project);
    project.feed("ssh-keygen", "-q -t ecdsa -N '' -C '' -f ../key", "").passes();
    project.feed("ssh-keygen", "-q -s ../qa -I key ../key.pub", "").passes();
    project.enroll_key("key", "product", &project.public_key("key"));
    let signs_with = |setting: &str, value: &str| {
        project.git(&format!("config --global {setting} '{value}'"));
        Agent::run(&project, project.command(&approve_spec(&project, ""))).passes().says("key@example.com");
        project.merge_check().passes();
        project.verify_by_hand(&project.forget("spec"), "key").passes();
        project.git(&format!("config --global --unset {setting}"));
    };
    signs_with("user.signingkey", "~/key-cert.pub");
    project.git("config gpg.ssh.defaultKeyCommand 'ssh-add -L'");
    Agent::run(&project, project.command(&approve_spec(&project, "")))
        .cannot_judge("defaultKeyCommand: it gave no key");
    project.git("config --unset gpg.ssh.defaultKeyCommand");
    Agent::run(&project, project.program("ssh-add", "../key")).passes();
    fs::remove_file(project.outside("key")).unwrap();
    signs_with("user.signingkey", &project.public_key("key"));
    signs_with("gpg.ssh.defaultKeyCommand", "ssh-add -L");
    // The agent is left with the certificate alone.
    Agent::run(&project, project.program("ssh-add", "-k -d ../key.pub")).passes();
    signs_with("user.signingkey", "~/key-cert.pub");
    signs_with("user.signingkey", &format!("key::{}", project.public_key("key-cert")));
}

/// The script stands in for a password manager, which has the key and no agent.
#[test]
#[cfg(unix)]
fn gits_signing_program_signs_with_no_secret_and_its_answer_is_checked() {
    let project = without_spec();
    let script = "#!/bin/sh\necho \"$* $CI_TOKEN\" >~/call\nfor last; do :; done\nssh-keygen -Y sign -n \"$4\" -f ~/vault \"$last\"\n";
    project.feed("sh", "-c 'cat >../signer && chmod +x ../signer && cp ../qa ../vault'", script).passes();
    project.git(&format!("config --global user.signingkey '{}'", project.public_key("product")));
    let approve =
        || Outcome::from(project.command(&approve_spec(&project, "")).env("CI_TOKEN", "secret").output().unwrap());
    approve().cannot_judge("no ssh-agent");
    project.git("config --global gpg.ssh.program ~/signer");
    approve().cannot_judge("not a valid one");
    project.approve(SLUG, "plan", "architect").passes();
    fs::rename(project.outside("product"), project.outside("vault")).unwrap();
    approve().passes();
    project.merge_check().passes();
    let call = fs::read_to_string(project.outside("call")).unwrap();
    assert!(
        call.starts_with("-Y sign -n countersign -f ") && call.contains(" -U ") && !call.contains("secret"),
        "{call}"
    );
}

#[test]
#[cfg(unix)]
fn ssh_keygen_asks_at_the_terminal_although_there_is_a_display() {
    let project = without_spec();
    project.feed("ssh-keygen", "-q -p -a 1 -N 'open sesame' -f ../product", "").passes();
    project.git("config gpg.ssh.program ssh-keygen");
    project.git("config user.signingkey ~/product");
    let mut command = project.command("approve password-reset spec");
    command.stdin(Stdio::inherit()).env("PAGER", "cat").env("DISPLAY", ":99").env("SSH_ASKPASS", "/absent");
    let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    terminal.exp_string("[y/N]").unwrap();
    terminal.send_line("y").unwrap();
    terminal.exp_string("Enter passphrase").unwrap();
    terminal.send_line("open sesame").unwrap();
    assert!(terminal.exp_eof().unwrap().contains("signed"));
    project.merge_check().passes();
}

#[test]
#[cfg(unix)]
fn with_no_terminal_an_askpass_gives_the_passphrase() {
    let project = without_spec();
    project.feed("ssh-keygen", "-q -p -a 1 -N 'open sesame' -f ../product", "").passes();
    project.feed("sh", "-c 'cat >../askpass && chmod +x ../askpass'", "#!/bin/sh\necho open sesame\n").passes();
    let mut command = project.command(&approve_spec(&project, "--key ../product"));
    command.env("SSH_ASKPASS", project.outside("askpass")).env("SSH_ASKPASS_REQUIRE", "force");
    Outcome::from(command.output().unwrap()).passes();
    project.merge_check().passes();
}

#[test]
fn the_key_defaults_to_gits_signing_key() {
    for setting in ["--global user.signingkey ~/product", "user.signingkey ~/product.pub"] {
        let project = without_spec();
        project.run(&approve_spec(&project, "")).cannot_judge("user.signingkey");
        project.git(&format!("config {setting}"));
        project.run(&approve_spec(&project, "")).passes().says("product@example.com");
        project.merge_check().passes();
    }
}

#[test]
fn a_signer_with_no_push_rights_hands_over_a_file() {
    let project = without_spec();
    project.publish();
    project.run(&approve_spec(&project, "--key ../product --out ../spec.json")).passes();
    project.merge_check().blocks("approval-missing");
    project.write("../cut.json", "{");
    project.run("sync --import ../spec.json --import ../cut.json").cannot_judge("cut.json");
    project.merge_check().blocks("approval-missing");
    project.run("sync --import ../spec.json").passes().says("sent 1");
    project.run("sync --import ../spec.json").passes().says("sent 0");
    project.clone_as("gate", "--branch feature").run("merge-check --base origin/main").passes();
}

#[test]
fn each_command_that_writes_a_record_can_push_it() {
    let project = Project::accepted();
    project.git(&format!("branch --quiet --delete --force {LEDGER}"));
    project.publish();
    project.approve(SLUG, "spec --push", "product").passes().says("sent 1");
    project.approve(SLUG, "plan --push", "architect").passes().says("sent 1");
    project.run(&format!("{ATTEST} --push")).passes().says("sent 1");
    project.run("review password-reset --record ../review.md --push").passes().says("sent 1");
    project.approve(SLUG, "acceptance --push", "qa").passes().says("sent 1");
    project.run(&format!("{RECEIPT} --push")).passes().says("sent 1");
    project.run("withdraw password-reset plan --key ../architect --reason No --push").passes().says("sent 1");
    let remote = project.clone_as("gate", "--bare");
    assert_eq!(remote.records().len(), 7);
}

#[test]
fn a_signed_receipt_is_a_slsa_verification_summary_that_claims_no_level() {
    let project = Project::accepted();
    let mut relied_on: Vec<_> = project.records().iter().map(|(_, it)| Digest::of(&it.payload).to_string()).collect();
    project.run(RECEIPT).passes();
    let statement = project.record("receipt").1.statement();
    assert_eq!(statement["predicateType"], "https://slsa.dev/verification_summary/v1");
    assert_eq!(statement["subject"][0]["digest"], json!({ "gitCommit": project.git("rev-parse HEAD") }));
    let summary = &statement["predicate"];
    assert_eq!(
        (&summary["verificationResult"], &summary["verifiedLevels"]),
        (&json!("PASSED"), &json!(["SLSA_SOURCE_LEVEL_UNEVALUATED"]))
    );
    assert_eq!(summary["policy"]["digest"], json!({ "sha256": Digest::of(fs::read(project.policy_path()).unwrap()) }));
    for uri in [&summary["verifier"]["id"], &summary["resourceUri"], &summary["policy"]["uri"]] {
        assert!(uri.as_str().unwrap().starts_with("urn:"), "{uri}");
    }
    assert!(summary["timeVerified"].as_str().unwrap().ends_with('Z'));
    let mut inputs: Vec<_> = summary["inputAttestations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["digest"]["sha256"].as_str().unwrap())
        .collect();
    inputs.sort_unstable();
    relied_on.sort();
    assert_eq!(inputs, relied_on);
}
