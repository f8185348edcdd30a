//! When a passkey's approval counts.

use countersign::record::LOGIN_NAMESPACE;

use super::*;

#[test]
fn it_counts_only_at_that_very_origin() {
    let (project, statement) = unaccepted();
    for origin in ["https://sign.example.com:8443", "http://sign.example.com", "https://pages.sign.example.com"] {
        let record = Passkey { origin: origin.into(), ..passkey() }.sign(&statement);
        project.verify_by_hand(&record, "passkey").passes();
        project.check_with(&record).blocks("passkey-refused").says(origin).says("count only at");
    }
}

#[test]
fn a_copy_from_another_origin_does_not_hide_the_good_one() {
    let (project, statement) = unaccepted();
    let elsewhere = Passkey { origin: format!("{ORIGIN}:1"), ..passkey() }.sign(&statement);
    project.file_record(&elsewhere.text());
    project.check_with(&passkey().sign(&statement)).passes();

    let parse = |record: &Envelope| serde_json::from_str::<serde_json::Value>(&record.text()).unwrap();
    let mut both = parse(&elsewhere);
    both["signatures"].as_array_mut().unwrap().push(parse(&passkey().sign(&statement))["signatures"][0].clone());
    project.file_record(&format!("{both}\n"));
    project.merge_check().passes();
}

#[test]
fn flags_and_framing_that_are_unsound_make_it_no_record() {
    let (project, statement) = unaccepted();
    let extensions = b"\xa1\x61x\xf5".to_vec();
    let ending = |tail: &str| Passkey { client_data_tail: tail.into(), ..passkey() };
    for sound in [
        flagged(SOUND | Passkey::SYNCABLE | Passkey::SYNCED),
        Passkey { extensions: extensions.clone(), ..flagged(SOUND | Passkey::EXTENDED) },
        ending("}"),
        ending(r#","crossOrigin":false,"other_keys_can_be_added_here":"\"crossOrigin\":true"}"#),
    ] {
        project.verify_by_hand(&sound.sign(&statement), "passkey").passes();
        project.check_with(&sound.sign(&statement)).passes();
    }
    for (unsound, cause) in [
        (flagged(Passkey::VERIFIED), "not touched"),
        (flagged(Passkey::PRESENT), "did not check its user"),
        (flagged(SOUND | Passkey::ATTESTED), "flags, 0x45,"),
        (flagged(SOUND | Passkey::EXTENDED), "flags, 0x85,"),
        (Passkey { extensions, ..passkey() }, "flags, 0x05,"),
        (flagged(SOUND | Passkey::SYNCED), "flags, 0x15,"),
        (ending(r#","crossOrigin":true}"#), "inside a frame"),
        (ending(r#", "cross\u004frigin" : true}"#), "inside a frame"),
        (ending(r#","topOrigin":"https://example.org"}"#), "inside a frame"),
        (ending(r#","crossOrigin":true,"crossOrigin":false}"#), "client data"),
        (ending(""), "client data"),
    ] {
        project.check_with(&unsound.sign(&statement)).blocks("approval-missing").says("record-damaged").says(cause);
    }
}

#[test]
fn one_that_can_be_synced_is_not_hardware() {
    let (project, statement) = unaccepted();
    project.require_hardware();
    project.check_with(&passkey().sign(&statement)).passes();
    for flags in [Passkey::SYNCABLE, Passkey::SYNCABLE | Passkey::SYNCED] {
        let record = flagged(SOUND | flags).sign(&statement);
        project.check_with(&record).blocks("key-not-hardware").says("copied to other devices");
    }
}

#[test]
fn its_plain_signature_never_counts() {
    let (project, statement) = unaccepted();
    let record = passkey().sign_plainly(&statement);
    project.verify_by_hand(&record, "passkey").passes();
    project.check_with(&record).blocks("passkey-refused").says("not made in a browser");
    project.edit("../policy.toml", TABLE, "");
    project.check_with(&record).blocks("passkey-refused").says("no [passkeys] table");
}

#[test]
fn it_counts_only_under_the_table_and_for_the_tables_host() {
    let (project, statement) = unaccepted();
    let parents = Passkey { rp_id: "example.com".into(), ..Passkey::new(2, ORIGIN) };
    let terminals = Passkey { rp_id: "ssh:".into(), ..Passkey::new(3, ORIGIN) };
    [&parents, &terminals].iter().for_each(|other| project.enroll_key("qa", "qa", &other.public_key()));
    project.check_with(&parents.sign(&statement)).blocks("passkey-refused").says("is not a passkey of");
    project.check_with(&terminals.sign_plainly(&statement)).passes();
    project.check_with(&terminals.sign(&statement)).blocks("approval-missing").says("not an accepted algorithm");

    project.edit("../policy.toml", TABLE, "");
    project.run("policy check").passes().says("no [passkeys] table");
    project.check_with(&passkey().sign(&statement)).blocks("passkey-refused").says("no [passkeys] table");
}

#[test]
fn it_signs_a_plan_only_if_engineering_is_listed() {
    let project = enrolled("architect", "engineering");
    project.file_record(&passkey().sign(project.forget("plan").payload).text());
    let listed =
        project.copy().after(|it| it.edit("../policy.toml", ".com\" }", ".com\", roles = [\"engineering\"] }"));
    listed.merge_check().passes();
    project.merge_check().blocks("passkey-refused").says("needs the role engineering");
}

#[test]
fn it_signs_a_policy_only_if_admin_is_listed_and_then_only_at_the_origin() {
    let is_moved_by = |roles: &str, signer: Passkey| {
        let project = Project::new();
        project.set_policy(&TABLE.replace(" }", &format!("{roles} }}")));
        project.enroll_key("ada", "admin", &passkey().public_key());
        project.govern(1);
        let next = project.propose_edit("test-1", "test-2");
        let unsigned = project.git("rev-parse countersign-policy");
        project.approve_policy(&next, "ada").passes();
        let path = project.git("diff-tree -r --name-only countersign-policy~ countersign-policy");
        let text =
            signer.sign(Envelope::parse(&project.git(&format!("show countersign-policy:{path}"))).payload).text();
        let path = format!("{}/{}.json", path.rsplit_once('/').unwrap().0, countersign::names::Digest::of(&text));
        project.import_commit("countersign-policy", &format!("from {unsigned}\n{}", put(&path, &text)));
        project.version_in_force() == next
    };
    let admin = ", roles = [\"admin\"]";
    assert!(is_moved_by(admin, passkey()));
    assert!(!is_moved_by("", passkey()));
    assert!(!is_moved_by(admin, Passkey { origin: format!("{ORIGIN}:1"), ..passkey() }));
}

#[test]
fn a_reader_and_the_gate_approve_nothing() {
    let (project, statement) = unaccepted();
    let reader = Passkey::new(2, ORIGIN);
    project.enroll_key("qa", "reader", &reader.public_key());
    project.check_with(&reader.sign(&statement)).blocks("role-mismatch");
    project.enroll("gate", "gate");
    project.approve(SLUG, "acceptance", "gate").blocks("role-mismatch");
    project.run("attest --key ../gate --run-url https://ci.example.com/runs/2").blocks("role-mismatch");
}

#[test]
fn a_login_is_no_record_however_it_is_labelled() {
    let (project, statement) = unaccepted();
    for (label, cause) in [(LOGIN_NAMESPACE, "namespace"), ("countersign", "differs from what was signed")] {
        let login = passkey().sign_in(LOGIN_NAMESPACE, label, &statement);
        project.check_with(&login).blocks("approval-missing").says(cause);
    }
}

#[test]
fn the_other_form_of_a_signature_neither_counts_twice_nor_escapes_a_withdrawal() {
    let (project, statement) = unaccepted();
    let [low, high] = [false, true].map(|high_s| Passkey { high_s, ..passkey() }.sign(&statement));
    assert_ne!(low.signature, high.signature);
    project.check_with(&high).passes();
    project.file_record(&low.text());

    let of_two = project.copy().after(|it| it.enroll("quinn", "qa"));
    of_two.set_policy("thresholds.acceptance = 2");
    of_two.check_with(&high).blocks("quorum-short");
    of_two.approve(SLUG, "acceptance", "quinn").passes();
    of_two.merge_check().passes();

    project.withdraw("acceptance", "qa").passes();
    project.check_with(&high).blocks("approval-withdrawn");
}

#[test]
fn a_table_that_is_unsound_is_refused_with_its_line() {
    let project = Project::new();
    let with = |table: &str| project.copy().after(|it| it.set_policy(table)).run("policy check");
    with("[passkeys]\r\norigin = 'HTTPS://Sign.example.com/'\r\nroles = ['QA']").passes();
    for (table, cause) in [
        ("origin = 'http://sign.example.com'", "line 6: the origin of [passkeys]"),
        ("origin = 'https://REPLACE_WITH_HOST'", "still a placeholder"),
        ("roles = ['qa']", "missing field `origin`"),
        ("origin = 'https://a.example'\nroles = []", "line 7: roles is empty"),
        ("origin = 'https://a.example'\nroles = ['qa', 'gate']", "gate is a service's role"),
        ("origin = 'https://a.example'\nroles = ['q']", "line 7: unknown role `q`, expected one of product"),
        ("origin = 'https://a.example'\nrole = ['qa']", "unknown field `role`"),
    ] {
        with(&format!("[passkeys]\n{table}")).cannot_judge(cause);
    }
    with("origin = 'https://a.example'").cannot_judge("it belongs under [passkeys]");
}

#[test]
fn doctor_names_only_the_roles_for_which_it_counts() {
    let checked = enrolled("qa", "engineering,qa").run("doctor --key ../passkey.pub").passes();
    checked.says("signs as qa@example.com, for qa\n").says("cannot sign as engineering");
}
