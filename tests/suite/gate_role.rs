//! The role `gate`, whose receipts give a time and nothing else.

use countersign::{
    chain::deliver::gate_receipts,
    names::Timestamp,
    signer::{KeySource, SigningKey},
    workflow::{Error, RecordSigner, Result, Target, Workspace},
};

use crate::support::*;

const AUDIT: &str = "history --from start --to main";

fn with_gate() -> Project {
    Project::accepted().after(|it| it.enroll("gate", "gate")).after(|it| _ = it.git("tag start main"))
}

/// Does as a live check does, and returns how many receipts it recorded.
fn record(project: &Project, key: &str) -> Result<usize> {
    let now = Timestamp::from_unix(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().try_into().unwrap());
    let workspace =
        Workspace::open(&project.root, now)?.with_policy(&project.policy_path(), project.pin().parse().ok())?;
    let key = SigningKey::open(&KeySource::File(project.outside(key))).unwrap();
    let signer = RecordSigner { key, ask: |_| panic!("it has no passphrase"), announce: |_| () };
    let mut inspection = workspace.inspect(&Target { base: Some("main".into()), head: Some("feature".into()) })?;
    let verdict = inspection.verdict()?;
    let receipts = gate_receipts(&inspection, &verdict, &signer)?;
    workspace.store(&receipts, "Record that the gate passed").map(|()| receipts.len())
}

fn merge(project: &Project) {
    project.on_main(|it| _ = it.git("merge --quiet --no-ff --no-edit feature"));
}

#[test]
fn a_passing_tree_gets_one_receipt_and_the_audit_takes_its_time() {
    let project = with_gate();
    assert!(matches!(record(&project, "ci"), Err(Error::Refused(_))));
    assert_eq!([record(&project, "gate").unwrap(), record(&project, "gate").unwrap()], [1, 0]);
    project.commit("Reword");
    assert_eq!(record(&project, "gate").unwrap(), 0);

    let blocked = project.copy();
    blocked.commit_edit("src/reset.py", "410", "200");
    assert_eq!(record(&blocked, "gate").unwrap(), 0);

    merge(&project);
    project.run(AUDIT).passes().says("Z (gate)");
    project.run(&format!("{AUDIT} --format csv")).passes().says("the gate's receipt").says("by: receipt");
    let landing = &project.run(&format!("{AUDIT} --format json")).passes().json()["steps"][0]["deliveries"][0];
    assert_eq!((landing["time_is_claim"].as_bool(), landing["time_is_gates"].as_bool()), (Some(false), Some(true)));
}

#[test]
fn its_time_and_not_the_commits_date_says_whether_a_key_had_lapsed() {
    let project = with_gate();
    project.change_signer("qa", "roles = [\"qa\"]\nvalid_until = 2090-01-01");
    project.git("switch --quiet main");
    let mut merge = project.program("git", "merge --quiet --no-ff --no-edit feature");
    let undated = project.copy();
    assert_eq!(record(&project, "gate").unwrap(), 1);
    Outcome::from(merge.env("GIT_COMMITTER_DATE", "2095-01-01T00:00:00Z").output().unwrap()).passes();
    project.run(AUDIT).passes();
    Outcome::from(merge.current_dir(&undated.root).output().unwrap()).passes();
    undated.run(AUDIT).exits(1).says("key-lapsed");
}

#[test]
fn it_stands_in_for_no_quorum_and_no_required_receipt() {
    for (key, code) in [("ci", 0), ("gate", 1)] {
        let project = with_gate();
        project.run(&format!("deliver {SLUG} --key ../{key}")).passes();
        let required = project.copy();
        required.set_policy("require_receipt = true");
        required.merge_check().exits(code).says(["verified", "gives only a time"][code as usize]);

        merge(&project);
        project.run(AUDIT).passes();
        project.enroll("tester", "qa");
        project.set_policy("[thresholds]\nacceptance = 2");
        project.run(AUDIT).exits(code).says(["verified", "quorum-short"][code as usize]);
    }
}

#[test]
fn its_key_signs_nothing_else() {
    let project = with_gate();
    project.set_policy(&format!("adopted_at = \"{}\"", project.git("rev-parse main")));
    project.run("verify").passes();
    project.run(&ATTEST.replace("../ci", "../gate")).blocks("role-mismatch");
    project.approve(SLUG, "acceptance", "gate").blocks("role-mismatch");
    project.run(&format!("reject {SLUG} acceptance --key ../gate --reason No")).blocks("role-mismatch");
    merge(&project);
    let release = |key| project.run(&format!("release main --artifact README.md --key ../{key} --out ../release.json"));
    release("gate").blocks("role-mismatch");
    release("ci").passes();
    project.change_signer("gate", "roles = [\"gate\", \"ci\"]");
    project.merge_check().cannot_judge("may hold no other role");
}

#[test]
fn a_diff_of_the_policy_says_what_the_role_can_do() {
    let project = Project::new();
    std::fs::copy(project.policy_path(), project.outside("before.toml")).unwrap();
    project.enroll("gate", "gate");
    project.run("policy diff ../before.toml ../policy.toml").passes().says("give a time, and nothing else");
    project.run("policy diff ../policy.toml ../before.toml").passes().says("can no longer date");
}
