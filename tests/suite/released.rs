//! What a release stored must be verified by every later build. These files are never made again.

use std::{fs, path::Path};

use countersign::{
    gate::{self, Code, release::Deployment},
    names::Timestamp,
    workflow::{PolicySource, Trust, Workspace, release},
};

use crate::support::*;

/// The repository, ledger and policy that `demo --out` left in version 0.1.0, with the branch then merged.
#[test]
fn a_repository_written_by_0_1_0_still_verifies() {
    let project = Project::new();
    project.write("../policy.toml", include_str!("../fixtures/0.1.0/policy.toml"));
    project.write("../shop.bundle", include_bytes!("../fixtures/0.1.0/shop.bundle"));
    project.git("clone --quiet --mirror ../shop.bundle ../released.git");
    let released = project.at("released.git");

    released.run("merge-check --base before --head free-shipping").passes().says("verified");
    released.run("merge-check --base before --head tampered").blocks("approval-stale");
    let history = released.run("history --from before --to main").passes().says("SHOP-7");
    assert!(!history.all().contains("record-damaged"));
}

/// Version 0.1.0 landed receipts, mutation grades, an exception, a decision, a withdrawal, a chore and its revert, and left
/// branches open at several steps.
#[test]
fn a_team_that_worked_with_0_1_0_keeps_its_past_and_its_open_work() {
    let project = Project::new();
    project.write("../policy.toml", include_str!("../fixtures/0.1.0/team.toml"));
    project.write("../team.bundle", include_bytes!("../fixtures/0.1.0/team.bundle"));
    project.git("clone --quiet --mirror ../team.bundle ../released.git");
    let released = project.at("released.git");

    released.git("symbolic-ref HEAD refs/heads/main");
    let history = released.run("history --from v1 --to v2").passes().says("5 steps").says("risk@example.com");
    assert!(!history.all().contains("damaged"));
    released.run("report beta").passes().says("weak").says("It is slow");
    let judge = |branch: &str| released.run(&format!("merge-check --base main --head {branch}"));
    judge("ready").passes().says("verified");
    for (branch, code) in [("half", "evidence-missing"), ("noted", "review-missing"), ("gone", "approval-withdrawn")] {
        judge(branch).blocks(code);
    }

    // The last two were graded under this gate, and have no receipt.
    project.edit("../policy.toml", "strength_gate = \"off\"", "strength_gate = \"all-kept\"");
    released.run("history --from v2 --to main").passes().says("1 step").says("sturdy");
    judge("strong").passes().says("verified");
    judge("ready").blocks("strength-missing");
}

/// A clone of what version 0.2.0 stored, which trusts the pin. The release's files lie beside it.
fn written_by_0_2_0() -> Project {
    let project = Project::new();
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.2.0")).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), project.outside(file.file_name().to_str().unwrap())).unwrap();
    }
    project.git("clone --quiet --template= --branch main ../shop.bundle ../released");
    let released = project.at("released");
    released.run_local(&format!("policy trust {}", fs::read_to_string(project.outside("pin")).unwrap())).passes();
    released
}

/// Its policy has three versions. The second enrols Pat's passkey and a new key for QA, and the third revokes QA's first
/// key, sparing what had landed.
#[test]
fn a_repository_written_by_0_2_0_still_verifies() {
    let released = written_by_0_2_0();
    for branch in ["origin/password-reset-lapse", "origin/open-bump"] {
        released.run_local(&format!("merge-check --base origin/main --head {branch}")).passes().says("verified");
    }
    released.run_local("merge-check --base origin/main --head origin/tampered").blocks("approval-stale");

    let history = released.run_local("history --from start --to origin/main --format json").passes();
    assert!(!history.all().contains("record-damaged"));
    let describe = |step: &serde_json::Value| ["shape", "outcome"].map(|it| step[it].as_str().unwrap()).join(" ");
    let steps: Vec<_> = history.json()["steps"].as_array().unwrap().iter().map(describe).collect();
    let (squash, merge) = ("commit verified", "merge verified");
    assert_eq!(steps, [squash, merge, squash, squash, squash, "archive verified", "direct-push ratified"]);
    let shown = released.run_local("history --from start --to origin/main").passes().stdout;
    for fact in ["overruled", "receipt", "Pat Ruiz", "carried", "(gate)", "The shop was down"] {
        assert!(shown.contains(fact), "{fact}: {shown}");
    }
}

#[test]
fn a_release_signed_by_0_2_0_still_verifies() {
    let released = written_by_0_2_0();
    let pin = released.run_local("policy pin").passes().stdout;
    let verify = |pin: &str| {
        let policy = format!("--policy ../release-policy.toml --policy-sha256 {pin}");
        released.run_local(&format!("verify-release ../release.json --artifact ../shop.txt {policy}"))
    };
    verify(&pin).passes().says("ratified").says("T2");
    verify(&fs::read_to_string(released.outside("pin")).unwrap()).cannot_judge("follows no later version");
    released.write("../shop.txt", "Another build");
    verify(&pin).blocks("artifact-unlisted");
}

#[test]
fn what_0_2_0_stored_verifies_on_any_date() {
    let released = written_by_0_2_0();
    let deployed = Trust::load(&released.outside("release-policy.toml"), None, None).unwrap();
    let artifacts = &release::artifacts_as_given(&[released.outside("shop.txt")]).unwrap();
    // In 2001 and in 2096.
    for now in [1_000_000_000, 4_000_000_000].map(Timestamp::from_unix) {
        let workspace = Workspace::open(&released.root, now).unwrap();
        let source = PolicySource::default().or_kept_pin(&workspace.repo).unwrap();
        let workspace = workspace.with_policy_from(&source).unwrap();
        let judge = |branch| workspace.merge_check("origin/main", branch).unwrap();
        assert_eq!(judge("origin/password-reset-lapse").outcome, gate::Outcome::Verified);
        assert_eq!(judge("origin/open-bump").outcome, gate::Outcome::Verified);
        assert_eq!(judge("origin/tampered").findings[0].code, Code::ApprovalStale);
        assert_eq!(workspace.history("start", "origin/main", &|_, _| ()).unwrap().outcome, gate::Outcome::Ratified);
        let deployment = Deployment { policy: &deployed.policy, artifacts, resource: None, now };
        release::verify_release(&deployment, &released.outside("release.json")).unwrap();
    }
}

/// It holds what the shop lacks: mutation grades with their baseline, an exception, a review that names its change, an id
/// that two specs share, a living spec with two titles, and a source that 0.1.0 read differently.
#[test]
fn the_grades_and_the_rarer_parts_that_0_2_0_stored_still_count() {
    let project = Project::new();
    project.write("../policy.toml", include_str!("../fixtures/0.2.0/graded.toml"));
    project.write("../graded.bundle", include_bytes!("../fixtures/0.2.0/graded.bundle"));
    project.git("clone --quiet --mirror ../graded.bundle ../released.git");
    let released = project.at("released.git");
    released.git("symbolic-ref HEAD refs/heads/main");

    let history = released.run("history --from start --to main").passes().says("2 steps").says("risk@example.com");
    assert!(!history.all().contains("damaged"));
    released.run("report beta").passes().says("weak").says("It is slow");
    released.run("merge-check --base main --head door").passes().says("verified");
}
