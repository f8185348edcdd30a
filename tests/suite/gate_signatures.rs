//! The gate's cases on signatures and identity.

use countersign::names::Digest;
use serde_json::json;

use crate::support::*;

const PHASES: [(&str, &str); 3] = [("spec", "product"), ("plan", "architect"), ("acceptance", "qa")];

/// Everything but one approval, which is first seen to pass when made by hand.
fn lacking(phase: &str, signer: &str) -> Project {
    let project = Project::accepted();
    project.forget(phase);
    project.copy().after(|it| it.approve_by_hand(phase, signer)).merge_check().passes();
    project
}

/// Both `approve` and the gate turn the signer down.
#[track_caller]
fn assert_barred(project: &Project, phase: &str, signer: &str, code: &str) {
    project.approve(SLUG, phase, signer).blocks(code);
    project.approve_by_hand(phase, signer);
    project.merge_check().blocks(code);
}

#[test]
fn sig_01_a_phase_has_no_approval() {
    for (phase, _) in PHASES {
        let project = Project::accepted();
        project.forget(phase);
        project.merge_check().blocks("approval-missing").says(&format!("the {phase} is not approved"));
    }
}

#[test]
fn sig_02_one_byte_differs_from_what_was_signed() {
    for (kind, code) in
        [("spec", "approval"), ("plan", "approval"), ("acceptance", "approval"), ("evidence", "evidence")]
    {
        let project = Project::accepted();
        let genuine = project.forget(kind);
        project.file_record(
            &Envelope { payload: genuine.payload.replacen("\":\"20", "\":\"21", 1), ..genuine.clone() }.text(),
        );
        project.merge_check().blocks(&format!("{code}-missing")).says("differs from what was signed");
        project.file_record(&genuine.text());
        project.merge_check().passes();
    }
}

#[test]
fn sig_03_the_signer_is_not_enrolled_or_no_longer_is() {
    let project = lacking("acceptance", "qa");
    project.make_key("stranger");
    assert_barred(&project, "acceptance", "stranger", "signer-unknown");

    let project = Project::accepted();
    project.edit("../policy.toml", &project.public_key("qa"), &project.make_key("successor"));
    project.merge_check().blocks("signer-unknown");
}

#[test]
fn sig_03_the_signers_key_is_revoked() {
    let project = Project::accepted();
    let listing = project.feed("ssh-keygen", "-l -f ../qa.pub", "").passes().stdout;
    project.set_policy(&format!("revoked_keys = [\"{}\"]", listing.split(' ').nth(1).unwrap()));
    project.merge_check().blocks("key-revoked");
    project.approve(SLUG, "acceptance", "qa").blocks("key-revoked");
}

#[test]
fn sig_04_the_signer_has_another_role() {
    for ((phase, signer), other) in PHASES.into_iter().zip(["qa", "product", "architect"]) {
        assert_barred(&lacking(phase, signer), phase, other, "role-mismatch");
    }
}

#[test]
fn sig_05_a_machine_vouches_for_a_persons_phase() {
    let project = lacking("acceptance", "qa");
    project.enroll("bot", "collector");
    for machine in ["ci", "bot"] {
        assert_barred(&project.copy(), "acceptance", machine, "role-mismatch");
    }
    project.file_record(&project.sign_by_hand(project.approval("acceptance", "qa"), "ci").text());
    project.merge_check().blocks("role-mismatch");
}

#[test]
fn sig_06_the_owner_signs_however_the_name_is_written() {
    for owner in ["product@example.com", "Product@EXAMPLE.com", "product+git@example.com"] {
        let project = Project::accepted();
        project.commit_edit(SPEC_PATH, "dev@example.com", owner);
        assert_barred(&project, "spec", "product", "owner-signed");
    }
}

#[test]
fn sig_07_the_owners_name_has_a_look_alike_or_invisible_character() {
    for (owner, character) in [("pr\u{43e}duct", "U+043E"), ("pro\u{200b}duct", "U+200B"), ("\u{ff50}roduct", "U+FF50")]
    {
        let project = Project::accepted();
        project.commit_edit(SPEC_PATH, "dev@", &format!("{owner}@"));
        project.approve(SLUG, "spec", "product").blocks("document-invalid");
        project.merge_check().blocks("document-invalid").says(character);
    }
}

#[test]
fn sig_08_the_owner_is_swapped_after_the_first_approval() {
    let project = Project::accepted();
    project.approve(SLUG, "spec --owner dev@example.com", "product").passes();
    project.commit_edit(SPEC_PATH, "dev@", "other@");
    project.merge_check().blocks("approval-stale").says("spec.md changed since product@example.com signed");
    project.approve(SLUG, "spec --owner dev@example.com", "product").blocks("subject-changed");
}

#[test]
fn sig_09_the_owners_key_signs_under_a_second_name() {
    let project = lacking("acceptance", "qa");
    project.enroll("dev", "qa");
    project.approve(SLUG, "acceptance --identity qa@example.com", "dev").blocks("owner-signed");
    project.file_record(&project.sign_by_hand(project.approval("acceptance", "qa"), "dev").text());
    project.merge_check().blocks("signer-unknown").says("names someone else");
    project.enroll_key("alias", "qa", &project.public_key("dev"));
    project.merge_check().cannot_judge("the same key is already listed");
}

#[test]
fn sig_10_the_acceptor_wrote_commits_of_the_change() {
    for claim in ["--no-edit --author 'Q <QA@example.com>'", "-m Reset -m 'Co-authored-by: Q <qa@example.com>'"] {
        let project = Project::accepted();
        project.git(&format!("commit --quiet --amend {claim}"));
        project.merge_check().blocks("author-signed");
        project.approve(SLUG, "acceptance", "qa").blocks("author-signed");
    }
}

#[test]
fn sig_11_one_person_signs_every_phase() {
    let project = Project::drafted();
    project.change_signer("qa", r#"roles = ["product", "engineering", "qa"]"#);
    project.approve(SLUG, "spec", "qa").passes();
    project.approve(SLUG, "plan", "qa").passes();
    project.accept(SLUG);
    project.merge_check().passes();
    project.set_policy("distinct_approvers = true");
    project.merge_check().blocks("approver-not-distinct");
    project.approve(SLUG, "plan", "qa").blocks("approver-not-distinct");
}

#[test]
fn sig_12_a_quorum_is_filled_by_one_person() {
    let project = Project::accepted();
    project.enroll("second", "qa");
    project.enroll_key("qa", "qa", &project.make_key("laptop"));
    project.set_policy("[thresholds]\nacceptance = 2");
    project.copy().after(|it| it.approve_by_hand("acceptance", "second")).merge_check().passes();

    project.approve_by_hand("acceptance", "qa");
    project.approve(SLUG, "acceptance", "laptop").passes();
    project.file_record(&project.sign_by_hand(project.approval("acceptance", "second"), "qa").text());
    project.merge_check().blocks("quorum-short").says("second@example.com");
}

#[test]
fn sig_13_the_key_has_lapsed_whatever_date_the_record_claims() {
    let project = lacking("acceptance", "qa");
    project.change_signer("qa", "roles = [\"qa\"]\nvalid_until = 2021-01-01");
    assert_barred(&project, "acceptance", "qa", "key-lapsed");
}

#[test]
fn sig_13_a_retired_key_counts_until_its_date() {
    let project = Project::accepted();
    let old = project.public_key("qa");
    project.edit("../policy.toml", &old, &project.make_key("new"));
    let retired = format!("retired_keys = [{{ public_key = \"{old}\", valid_until = 2999-01-01 }}]");
    project.change_signer("qa", &format!("roles = [\"qa\"]\n{retired}"));
    project.merge_check().passes();
    project.edit("../policy.toml", "2999-01-01", "2021-01-01");
    project.merge_check().blocks("key-lapsed");
}

#[test]
fn sig_14_a_genuine_record_is_copied_from_another_repository() {
    let project = Project::accepted();
    project.edit("../policy.toml", "example/shop", "example/other");
    project.merge_check().blocks("record-foreign").says("the repository \"example/shop\"");
}

#[test]
fn sig_14_a_genuine_record_is_copied_from_another_delivery() {
    let project = lacking("spec", "product");
    project.git("switch --quiet --create twin");
    project.git(&format!("mv .countersign/deliveries/{SLUG} .countersign/deliveries/twin"));
    project.commit("Rename");
    project.approve("twin", "spec --out ../twin.json", "product").passes();
    project.git("switch --quiet feature");
    project.file_record(&std::fs::read_to_string(project.outside("twin.json")).unwrap());
    project.merge_check().blocks("record-foreign").says("the delivery twin");
}

#[test]
fn sig_14_a_genuine_record_is_copied_from_another_phase() {
    let project = lacking("plan", "architect");
    project.change_signer("product", r#"roles = ["product", "engineering"]"#);
    let (_, spec) = project.record("spec");
    project.file_record(&spec.text());
    project.merge_check().blocks("approval-missing").says("the plan is not approved");
    let relabelled = spec.payload.replace("\"phase\":\"spec\"", "\"phase\":\"plan\"").replace("/spec\"", "/plan\"");
    project.file_record(&project.sign_by_hand(relabelled, "product").text());
    project.merge_check().blocks("approval-stale");
}

#[test]
fn sig_15_the_signature_was_made_for_another_purpose() {
    let project = lacking("acceptance", "qa");
    project.file_record(&project.sign_for("git", project.approval("acceptance", "qa"), "qa").text());
    project.merge_check().blocks("approval-missing").says("namespace \"git\"");
}

#[test]
fn sig_16_a_record_is_ambiguous_or_of_an_unknown_version() {
    let project = lacking("acceptance", "qa");
    let payload = project.approval("acceptance", "qa").to_string();
    let signed = |payload: &str| project.sign_by_hand(payload, "qa").text();
    let twice = |text: &str, field: &str| {
        text.replacen(&format!("\"{field}\":"), &format!("\"{field}\":\"a\",\"{field}\":"), 1)
    };
    for (text, cause) in [
        (signed(&twice(&payload, "identity")), "duplicate field `identity`"),
        (signed(&twice(&payload, "review")), "duplicate key"),
        (twice(&signed(&payload), "payload"), "duplicate field `payload`"),
        (signed(&format!("{payload}x")), "trailing characters"),
        (signed(&payload) + "{}", "trailing characters"),
        (signed(&payload.replace("approval:v1", "approval:v2")), "format version"),
        (signed(&payload.replace("Statement/v1", "Statement/v2")), "unknown statement type"),
        (signed(&payload.replace("manifest/v1", "manifest/v2")), "manifest/v2"),
    ] {
        let project = project.copy();
        project.file_record(&text);
        project.merge_check().blocks("approval-missing").says(cause);
    }
}

#[test]
fn sig_17_a_damaged_approval_is_named_with_its_defect() {
    let project = Project::accepted();
    let text = project.forget("acceptance").text();
    let path = project.file_record(&text[..text.len() / 2]);
    project.merge_check().blocks("approval-missing").says(&format!("{path} is damaged")).says("EOF while parsing");
}

#[test]
fn sig_18_a_hardware_key_signs() {
    for token in [Token::Ed25519, Token::Ecdsa] {
        let project = Project::accepted();
        project.forget("acceptance");
        project.enroll_key("token", "qa", &token.public_key());
        project.write("../token.pub", token.public_key());
        let record = token.sign(project.approval("acceptance", "token"), Token::TOUCHED);
        project.verify_by_hand(&record, "token").passes();
        project.file_record(&record.text());
        project.merge_check().passes().says("token@example.com");
    }
}

#[test]
fn sig_18_a_policy_can_ask_people_for_hardware_keys() {
    let project = Project::accepted();
    project.set_policy("require_hardware_keys = true");
    project.merge_check().blocks("key-not-hardware");
    project.approve(SLUG, "spec", "product").blocks("key-not-hardware");
    project.enroll_key("token", "product\", \"engineering\", \"qa", &Token::Ed25519.public_key());
    for (phase, _) in PHASES {
        project.file_record(&Token::Ed25519.sign(project.approval(phase, "token"), Token::TOUCHED).text());
    }
    project.merge_check().passes();
}

#[test]
fn sig_19_signing_unchanged_content_again_is_harmless() {
    let project = Project::accepted();
    project.agree(SLUG);
    project.approve_by_hand("spec", "product");
    project.approve_by_hand("plan", "architect");
    project.merge_check().passes();
}

#[test]
fn sig_20_a_weak_key_is_enrolled() {
    let project = Project::accepted();
    project.feed("ssh-keygen", "-q -t rsa -b 1024 -N '' -C '' -f ../short", "").passes();
    let neutral_point = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
    for (key, cause) in [(neutral_point, "small-order"), (&project.public_key("short"), "at least 2048 bits")] {
        project.copy().after(|it| it.enroll_key("weak", "qa", key)).merge_check().cannot_judge(cause);
    }
}

#[test]
fn sig_20_a_hardware_key_was_not_touched() {
    for token in [Token::Ed25519, Token::Ecdsa] {
        let project = Project::accepted();
        project.forget("acceptance");
        project.enroll_key("token", "qa", &token.public_key());
        let approval = project.approval("acceptance", "token");
        project
            .copy()
            .after(|it| drop(it.file_record(&token.sign(&approval, Token::TOUCHED).text())))
            .merge_check()
            .passes();
        project.file_record(&token.sign(&approval, 0).text());
        project.merge_check().blocks("approval-missing").says("not touched");
    }
}

#[test]
fn sig_21_an_approval_is_withdrawn() {
    for (phase, signer) in PHASES {
        let project = Project::accepted();
        project.withdraw(phase, "risk").passes();
        project.merge_check().passes();
        project.withdraw(phase, signer).passes();
        project.merge_check().blocks("approval-withdrawn").says("Second thoughts");
    }
}

#[test]
fn sig_21_the_withdrawal_is_deleted_overwritten_or_merged_away() {
    let project = Project::accepted();
    let before = project.git(&format!("rev-parse {LEDGER}"));
    project.withdraw("acceptance", "qa").passes();
    let (path, _) = project.record("withdrawal");
    let (acceptance_path, acceptance) = project.record("acceptance");
    let moved = format!("D {path}\nD {acceptance_path}\n{}", put(&record_path(&acceptance.text()), &acceptance.text()));
    for changes in [format!("D {path}\n"), put(&path, "junk"), moved, "deleteall\n".into(), put(&path[..2], "junk")] {
        project.copy().after(|it| it.change_ledger(&changes)).merge_check().blocks("approval-withdrawn");
    }
    for parents in [format!("-p {before} -p {LEDGER}"), format!("-p {LEDGER} -p {before}")] {
        let project = project.copy();
        let merge = project.git(&format!("commit-tree {parents} -m Ours {before}^{{tree}}"));
        project.git(&format!("branch --force {LEDGER} {merge}"));
        project.merge_check().blocks("approval-withdrawn");
    }
}

#[test]
fn sig_21_a_withdrawal_outlives_its_key() {
    let project = Project::accepted();
    project.enroll_key("qa", "qa", &project.make_key("laptop"));
    project.withdraw("acceptance", "laptop").passes();
    let listing = project.feed("ssh-keygen", "-l -f ../laptop.pub", "").passes().stdout;
    project.set_policy(&format!("revoked_keys = [\"{}\"]", listing.split(' ').nth(1).unwrap()));
    project.merge_check().blocks("approval-withdrawn");
}

#[test]
fn sig_22_the_signer_approves_again_after_withdrawing() {
    let project = Project::accepted();
    for _ in 0..2 {
        project.withdraw("acceptance", "qa").passes();
        project.merge_check().blocks("approval-withdrawn");
        project.approve(SLUG, "acceptance", "qa").passes();
        project.merge_check().passes();
    }
}

#[test]
fn sig_23_junk_and_unsigned_records_void_nothing() {
    let project = Project::accepted();
    let path = project.file_record("junk");
    project.review(SLUG, &REVIEW.replace("002: PASS", "002: FAIL")).passes();
    let name = format!("{SLUG}/acceptance");
    let withdrawal = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{ "name": name, "digest": { "sha256": Digest::of(&name) } }],
        "predicateType": "urn:countersign:withdrawal:v1",
        "predicate": {
            "repository": "example/shop", "delivery": SLUG, "phase": "acceptance", "identity": "qa@example.com",
            "signedAt": "2020-01-01T00:00:00Z", "reason": "Forged", "nonce": Digest::of("nonce"),
        },
    });
    project.make_key("stranger");
    project.file_record(&Envelope::unsigned(&withdrawal).text());
    project.file_record(&project.sign_by_hand(&withdrawal, "stranger").text());
    project.merge_check().passes().says("warning[record-damaged]").says(&path).says("warning[review-later]");
    project.file_record(&project.sign_by_hand(&withdrawal, "qa").text());
    project.merge_check().exits(1).says("error[approval-withdrawn]");
}
