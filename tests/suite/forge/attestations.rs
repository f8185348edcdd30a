use serde_json::{Value, json};

use super::{
    sigstore::{Authority, Job},
    *,
};

const PINNED: &str = "1111111111111111111111111111111111111111";
const OTHER: &str = "2222222222222222222222222222222222222222";
const ATTEST: &str = "attest --number 7 --run-url https://ci.example.com/runs/1";

impl Hosted {
    /// Provider mode, with the spec and the plan approved. Nothing that follows uses a key.
    fn keyless() -> Self {
        let hosted = Self::drafted((Kind::GitHub, "live"));
        hosted.append_to_policy(&format!(
            "[forge.workflow]\nrepository = 'example/trust'\npath = '.github/workflows/evidence.yml'\n\
             commit = '{PINNED}'\ntrusted_roots = '''\n{}\n{}\n'''",
            Authority::new(10).trusted_root(),
            Authority::new(20).trusted_root(),
        ));
        hosted.agree();
        hosted
    }

    fn job(&self) -> Job {
        let server = self.forge.server.url();
        Job {
            issuer: format!("{server}/_services/token"),
            workflow: format!("{server}/Example/Trust/.github/workflows/evidence.yml"),
            commit: PINNED.into(),
            runner: "github-hosted",
            source_ref: "refs/pull/7/merge".into(),
            repository_id: REPOSITORY_ID,
            signed_at: "20260301100500Z",
        }
    }

    /// Runs the tests, and gives the list that the workflow would attest.
    fn checksums(&self) -> String {
        self.run("verify").passes();
        self.run(&format!("{ATTEST} --checksums ../checksums")).passes();
        fs::read_to_string(self.outside("checksums")).unwrap()
    }

    fn attach(&self, bundle: &Value) -> Outcome {
        self.write("../bundle.json", format!("{bundle}\n"));
        self.run(&format!("{ATTEST} --bundle ../bundle.json"))
    }

    fn attested() -> Self {
        let hosted = Self::keyless();
        hosted.attach(&Authority::new(20).bundle(&hosted.job(), &hosted.checksums())).passes();
        hosted.review(REVIEW);
        hosted.approve(QUINN, "acceptance");
        hosted.merge_check().passes().says("verified");
        hosted
    }
}

#[test]
fn prv_06_provenance_must_name_this_file_request_revision_and_a_hosted_runner() {
    let hosted = Hosted::keyless();
    let (job, checksums, authority) = (hosted.job(), hosted.checksums(), Authority::new(20));
    let another_file = format!("{}  {SLUG}.evidence.json\n", "0".repeat(64));
    hosted.attach(&authority.bundle(&job, &another_file)).blocks("provenance-invalid").says("subject");
    for (other, cause) in [
        (Job { source_ref: "refs/pull/8/merge".into(), ..job.clone() }, "another pull request, 8"),
        (Job { repository_id: 1, ..job.clone() }, "another repository"),
        (Job { commit: OTHER.into(), ..job.clone() }, "not at its pinned commit"),
        (Job { runner: "self-hosted", ..job.clone() }, "self-hosted"),
    ] {
        hosted.attach(&authority.bundle(&other, &checksums)).blocks("provenance-invalid").says(cause);
    }
    hosted.merge_check().blocks("evidence-missing");
    hosted.attach(&authority.bundle(&job, &checksums)).passes();
}

#[test]
fn prv_06_the_gate_judges_a_stored_attestation_under_todays_policy() {
    let hosted = Hosted::attested();
    hosted.edit(
        "../policy.toml",
        &format!("commit = '{PINNED}'"),
        &format!("commit = '{OTHER}'\nretired_commits = ['{PINNED}']"),
    );
    hosted.merge_check().blocks("provenance-invalid").says("not at its pinned commit");

    // With the first attestation beside it, the refusal could give the reason of either.
    let hosted = Hosted::keyless();
    hosted.edit("../policy.toml", "trusted_roots", "allow_self_hosted = true\ntrusted_roots");
    let own_runner = Job { runner: "self-hosted", ..hosted.job() };
    hosted.attach(&Authority::new(10).bundle(&own_runner, &hosted.checksums())).passes();
    hosted.review(REVIEW);
    hosted.approve(QUINN, "acceptance");
    hosted.merge_check().passes();
    hosted.edit("../policy.toml", "allow_self_hosted = true", "");
    hosted.merge_check().blocks("provenance-invalid").says("self-hosted");
}

#[test]
fn prv_06_a_bundle_must_verify_under_a_trusted_root() {
    let hosted = Hosted::keyless();
    let (job, checksums, authority) = (hosted.job(), hosted.checksums(), Authority::new(20));
    let good = authority.bundle(&job, &checksums);
    let with = |mut bundle: Value, place: &str, value: &Value| {
        *bundle.pointer_mut(place).unwrap() = value.clone();
        bundle
    };
    let of_another_file = authority.bundle(&job, &format!("{}  other\n", "0".repeat(64)));
    for bad in [
        Authority::new(30).bundle(&job, &checksums),
        authority.bundle(&Job { issuer: "https://issuer.example.com".into(), ..job.clone() }, &checksums),
        authority.bundle(&Job { signed_at: "20260301110000Z", ..job.clone() }, &checksums),
        with(of_another_file, "/dsseEnvelope/payload", &good["dsseEnvelope"]["payload"]),
        with(good.clone(), "/verificationMaterial/timestampVerificationData/rfc3161Timestamps", &json!([])),
        json!({"mediaType": "none"}),
    ] {
        hosted.attach(&bad).blocks("provenance-invalid");
    }
    hosted.attach(&good).passes();
}

#[test]
fn a_bundle_is_limited_in_size() {
    crate::support::holds("A Sigstore bundle", (0, "attested"), (1, "larger than the limit"), |size| {
        let hosted = Hosted::keyless();
        let bundle = Authority::new(20).bundle(&hosted.job(), &hosted.checksums()).to_string();
        hosted.write("../bundle.json", crate::support::padded(bundle.strip_suffix('}').unwrap(), size - 1) + "}");
        hosted.run_capped(&format!("{ATTEST} --bundle ../bundle.json"))
    });
}

#[test]
fn prv_06_an_enterprises_own_issuer_counts_only_where_the_policy_names_it() {
    let hosted = Hosted::keyless();
    let (checksums, issuer) = (hosted.checksums(), format!("{}/acme", hosted.job().issuer));
    let from = |issuer: &str| {
        hosted.attach(&Authority::new(20).bundle(&Job { issuer: issuer.into(), ..hosted.job() }, &checksums))
    };
    from(&issuer).blocks("provenance-invalid").says("set issuer");
    hosted.edit("../policy.toml", "trusted_roots", &format!("issuer = '{issuer}'\ntrusted_roots"));
    from(&hosted.job().issuer).blocks("provenance-invalid");
    from(&format!("{issuer}-rival")).blocks("provenance-invalid");
    from(&issuer).passes().says("attested");
}

#[test]
fn prv_06_the_built_in_roots_trust_no_other_authority() {
    let hosted = Hosted::attested();
    let policy = fs::read_to_string(hosted.policy_path()).unwrap();
    let (without_roots, _) = policy.split_once("trusted_roots").unwrap();
    hosted.write("../policy.toml", without_roots);
    hosted.merge_check().blocks("provenance-invalid").says("any trusted root").says("gh attestation trusted-root");
    hosted.write("../policy.toml", format!("{without_roots}trusted_roots = '{{'"));
    hosted.merge_check().cannot_judge("Sigstore roots");
}

#[test]
fn prv_07_the_workflow_is_out_of_the_candidates_reach_and_pinned_to_a_commit() {
    let hosted = Hosted::keyless();
    let (checksums, authority) = (hosted.checksums(), Authority::new(20));
    let own = Job { workflow: hosted.job().workflow.replace("Trust", "shop"), ..hosted.job() };
    hosted.attach(&authority.bundle(&own, &checksums)).blocks("provenance-invalid").says("another workflow");
    hosted.attach(&authority.bundle(&hosted.job(), &checksums)).passes();

    hosted.edit("../policy.toml", PINNED, "main");
    hosted.merge_check().cannot_judge("commit: \"main\" is not a git object id");
    hosted.edit("../policy.toml", "'main'", &format!("'{PINNED}'"));
    hosted.edit("../policy.toml", "example/trust", "Example/Shop");
    hosted.merge_check().cannot_judge("must be in another repository");
}

#[test]
fn the_dossier_says_who_vouched_where_no_key_did() {
    Hosted::attested()
        .run(&format!("report {SLUG}"))
        .passes()
        .says("account 103 on pull request 7")
        .says("attested by");
}

#[test]
fn attested_evidence_is_for_one_tree() {
    let hosted = Hosted::attested();
    hosted.set_policy("exempt_paths = ['NOTES.md']");
    hosted.write("NOTES.md", "More.\n");
    hosted.commit("Add notes");
    hosted.push();
    hosted.merge_check().blocks("evidence-stale");
}

#[test]
fn keyless_attestation_needs_a_workflow_in_the_policy() {
    let hosted = Hosted::reviewed((Kind::GitHub, "live"));
    hosted.run(&format!("{ATTEST} --checksums ../checksums")).cannot_judge("[forge.workflow]");
}

#[cfg(feature = "strength")]
#[test]
fn attested_grades_are_a_baseline_while_their_workflow_is_pinned_or_retired() {
    use crate::support::PLAN_PATH;

    // A stand-in for a runner, whose tests fail unless the comment in `tests/test_reset.py` holds.
    const RUNNER: &str = r#"printf 'SF:src/reset.py\nDA:1,1\n' > "$2"
        python3 -B -c "from src.reset import *; assert $(sed -n 's/^# //p' tests/test_reset.py)" ||
            failure='<failure message="AssertionError"/>'
        sed "s,\"/>,\">$failure</testcase>," tests/report.xml > "$1""#;
    const SELECT: &str = "Select: `sh tests/select.sh {report} {coverage} {tests}`\n\nProof:";
    let hosted = Hosted::keyless();
    hosted.set_policy("strength_gate = 'no-regression'");
    hosted.write("tests/select.sh", RUNNER);
    hosted.write("tests/test_reset.py", "# reset() == 410\ndef test_link_is_sent():\n    pass\n");
    hosted.commit_edit(PLAN_PATH, "Proof:", SELECT);
    hosted.push();
    hosted.agree();
    hosted.attach(&Authority::new(20).bundle(&hosted.job(), &hosted.checksums())).passes();
    hosted.git("branch --force main");

    hosted.draft_chore("tidy", "['tests/**']");
    let select = SELECT.trim_end_matches("Proof:");
    hosted.commit_edit(".countersign/deliveries/tidy/plan.md", "Verify:", &format!("{select}Verify:"));
    hosted.commit_edit("tests/test_reset.py", "pass", "return");
    let strength = || hosted.run("strength --format json");
    assert_eq!(strength().passes().json()["runs"][0]["baseline"]["AC-AUTH-7KQ2M-001"]["strength"], "kept");
    hosted.commit_edit("tests/test_reset.py", "== 410", "is not None");
    hosted.run("strength").blocks("strength-regressed");
    hosted.edit("../policy.toml", &format!("'{PINNED}'"), &format!("'{OTHER}'\nretired_commits = ['{PINNED}']"));
    hosted.run("strength").blocks("strength-regressed");
    hosted.edit("../policy.toml", &format!("'{PINNED}'"), "");
    assert_eq!(strength().passes().json()["runs"][0]["baseline"], json!({}));
}
