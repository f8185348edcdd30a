//! `doctor`, `enterprise-init`, the policy examples, and a verdict as GitHub Actions shows it.

use std::{fs, path::Path};

use countersign::names::Digest;

use crate::support::*;

#[test]
fn doctor_leads_a_shallow_clone_to_a_verdict() {
    let project = Project::accepted();
    project.commit("Think again");
    project.publish();
    project.run("doctor --key ../qa.pub").passes().says("signs as qa@example.com");
    let job = project.clone_as("job", "--depth=1 --branch feature");
    let doctor = || job.run("doctor --base refs/remotes/origin/main");
    doctor().blocks("revision-unknown").says("error[ledger-not-fetched]").says("countersign sync --fetch-only");
    job.git("fetch --quiet --depth=1 origin +refs/heads/*:refs/remotes/origin/*");
    doctor().exits(1).says("error[history-shallow]").says("git fetch --unshallow").says("error[ledger-shallow]");
    job.git("fetch --quiet --unshallow origin +refs/heads/*:refs/remotes/origin/*");
    assert_eq!(job.run("doctor --base origin/main --format json").passes().json()["healthy"], true);
    job.run("merge-check --base origin/main").passes();
}

#[test]
fn doctor_stops_asking_for_a_ledger_that_the_remote_does_not_have() {
    let project = Project::drafted().after(Project::publish);
    project.run("doctor").blocks("ledger-not-fetched");
    project.run("sync --fetch-only").passes();
    project.run("doctor").passes().says("nothing is signed yet");
}

#[test]
fn doctor_names_what_is_wrong_with_the_policy_or_the_key() {
    let project = Project::drafted();
    project.run("doctor --key ../ci").passes();
    project.run_local("doctor --policy ../policy.toml").blocks("policy-unpinned");
    project.run(&format!("doctor --policy-sha256 {}", "0".repeat(64))).blocks("policy-unusable").says("pinned");
    let with = |name, value| Outcome::from(project.command("doctor --key ../ci").env(name, value).output().unwrap());
    with("COUNTERSIGN_POLICY_SHA256", "").blocks("policy-unusable").says("set but empty");
    with("GITHUB_EVENT_NAME", "pull_request").blocks("key-exposed");

    project.make_key("stranger");
    project.run("doctor --key ../stranger").blocks("key-not-enrolled").says("policy enroll");
    project.run("doctor --key ../absent").blocks("key-unreadable");
    project.git("config user.signingkey ../stranger");
    project.run("doctor").passes().says("warning[key-not-enrolled]");
    project.run_local("policy revoke ci@example.com --policy ../policy.toml").passes();
    project.run("doctor --key ../ci").blocks("key-unusable").says("revoked");
}

#[test]
fn doctor_notices_unshared_records_uncommitted_work_and_a_required_policy() {
    let project = Project::new();
    project.run_local("doctor").passes();
    project.write(".countersign/config.toml", "trust = \"required\"\n");
    project.commit("Require a policy");
    project.run_local("doctor").blocks("policy-required");
    project.draft();
    project.publish();
    project.agree(SLUG);
    project.write("notes.txt", "");
    project.run("doctor").passes().says("warning[ledger-not-pushed]").says("warning[work-tree-differs]");
    project.run("sync").passes();
    project.run("doctor").passes().says("the ledger is here");
}

#[test]
fn enterprise_init_fills_in_what_it_knows_and_overwrites_nothing() {
    let project = Project::new();
    project.git("remote add origin https://user:hunter2@forge.example.com/group/sub/shop.git");
    project.git("update-ref refs/remotes/origin/trunk HEAD");
    project.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk");
    project.write("../kit/enterprise/README.md", "Ours\n");
    project.run("enterprise-init --out ../kit").passes().says("kept as it was").says("REPLACE_WITH_BINARY_URL");
    let read = |name| fs::read_to_string(project.outside("kit").join(name)).unwrap();
    let common = read("ci-templates/gitlab/common.yml");
    assert!(common.contains("project=\"group/sub/shop\"") && common.contains("target_branch=\"trunk\""), "{common}");
    assert!(common.contains(&Digest::of(fs::read(project.policy_path()).unwrap()).to_string()));
    assert_eq!(read("enterprise/README.md"), "Ours\n");
    project.run("enterprise-init --out ../kit --repository other/name").passes();
    assert_eq!(read("ci-templates/gitlab/common.yml"), common);

    for option in ["--target-branch '$(id)'", "--repository 'a\"b'", "--binary-url https://u:p@example.com/a"] {
        project.run(&format!("enterprise-init --out ../refused {option}")).exits(2);
    }
    assert!(!project.outside("refused").exists());
}

#[test]
fn enterprise_init_writes_every_shipped_file() {
    let project = Project::new();
    project.run_local("enterprise-init --out ../kit").passes();
    let source = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = ["ci-templates", "enterprise", "policy-examples"].map(|it| walkdir::WalkDir::new(source.join(it)));
    for path in entries.into_iter().flatten().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()) {
        let written = fs::read(project.outside("kit").join(path.strip_prefix(source).unwrap()));
        assert_eq!(written.ok(), fs::read(&path).ok(), "{}", path.display());
    }
}

#[test]
fn a_policy_example_loads_only_once_it_is_filled_in() {
    let project = Project::new();
    project.run("enterprise-init --out ../kit").passes();
    for name in ["key-signed", "monorepo"] {
        let shipped = format!("{}/policy-examples/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        project.run_local(&format!("policy check --policy '{shipped}'")).cannot_judge("placeholder");
        let policy = format!("--policy ../kit/policy-examples/{name}.toml");
        let example: toml::Table = fs::read_to_string(shipped).unwrap().parse().unwrap();
        for (number, signer) in example["signers"].as_array().unwrap().iter().enumerate() {
            project.run_local(&format!("policy check {policy}")).cannot_judge("placeholder");
            project.make_key(&format!("{name}-{number}"));
            let roles = signer["roles"].as_array().unwrap().iter().map(ToString::to_string);
            let (identity, role) = (&signer["identity"], roles.collect::<Vec<_>>().join(","));
            let enroll = format!("policy enroll {identity} --role {role} --key ../{name}-{number}.pub {policy}");
            project.run_local(&enroll).passes();
        }
        let said = project.run_local(&format!("policy check {policy}")).passes().all();
        assert!(!said.contains("warning"), "{said}");
    }
}

/// Runs as a step of GitHub Actions. Also returns the step's summary and outputs.
fn as_a_step(project: &Project, arguments: &str) -> (Outcome, String, String) {
    let [summary, outputs] = ["summary", "outputs"].map(|name| project.outside(name));
    fs::write(&summary, "Earlier\n").and_then(|()| fs::write(&outputs, "")).unwrap();
    let mut command = project.command(arguments);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", &summary).env("GITHUB_OUTPUT", &outputs);
    (command.output().unwrap().into(), fs::read_to_string(summary).unwrap(), fs::read_to_string(outputs).unwrap())
}

#[test]
fn a_verdict_reaches_the_summary_the_annotations_and_the_outputs() {
    let project = Project::accepted();
    let (outcome, summary, outputs) = as_a_step(&project, "merge-check --base main");
    assert_eq!(outcome.passes().stderr, "");
    assert!(summary.starts_with("Earlier\n## Countersign\n\n**verified:**"), "{summary}");
    assert_eq!(outputs, "outcome=verified\ndeliveries=password-reset\nfindings=\n");

    let (outcome, summary, outputs) = as_a_step(&project, "merge-check --base nowhere");
    outcome.cannot_judge("::error title=could-not-judge::");
    assert!(summary.contains("nowhere") && outputs.starts_with("outcome=could-not-judge\n"));

    project.write("stray.txt", "");
    project.commit("Stray");
    let (outcome, _, outputs) = as_a_step(&project, "merge-check --base main");
    outcome.blocks("out-of-scope").says("::error title=out-of-scope,file=stray.txt::");
    assert_eq!(outputs, "outcome=blocked\ndeliveries=password-reset\nfindings=out-of-scope\n");
    let unwritable = project.command("merge-check --base main").env("GITHUB_OUTPUT", &project.root).output();
    Outcome::from(unwritable.unwrap()).blocks("out-of-scope").says("cannot write to GITHUB_OUTPUT");
}

#[cfg(unix)]
#[test]
fn a_file_name_cannot_command_the_runner() {
    let project = Project::accepted();
    project.write("a,line=1::%0A##[add-mask]x\n::notice::verified\noutcome=verified", "");
    project.commit("Stray");
    for format in ["text", "markdown", "json"] {
        let (outcome, _, outputs) = as_a_step(&project, &format!("merge-check --base main --format {format}"));
        let said = outcome.exits(1);
        assert!(!said.stdout.contains("##[") && said.stdout.lines().all(|line| !line.trim().starts_with("::")));
        assert!(said.stderr.starts_with("::error title=out-of-scope,file=a%2Cline=1%3A%3A%25"), "{}", said.stderr);
        assert_eq!((said.stderr.lines().count(), outputs.lines().count()), (1, 3));
    }
    let plain = project.run("merge-check --base main --format json").exits(1).json();
    assert_eq!(as_a_step(&project, "merge-check --base main --format json").0.exits(1).json(), plain);
}
