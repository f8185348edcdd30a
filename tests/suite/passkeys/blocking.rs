//! A withdrawal or an objection by passkey outlasts every later change of the policy.

use super::*;

const SYNCED: u8 = SOUND | Passkey::SYNCABLE | Passkey::SYNCED;
const KINDS: [(&str, &str, &str); 2] =
    [("withdraw", "withdrawal", "approval-withdrawn"), ("reject", "objection", "objection-open")];

/// What `command` would record against QA's acceptance.
fn statement(project: &Project, command: &str, kind: &str) -> String {
    let copy = project.copy();
    copy.run(&format!("{command} {SLUG} acceptance --key ../qa --reason No")).passes();
    copy.record(kind).1.payload
}

#[test]
fn whatever_becomes_of_the_table() {
    let start = enrolled("qa", "qa");
    let edit = |old: &str, new: &str| start.copy().after(|it| it.edit("../policy.toml", old, new));
    let hardware = start.copy().after(Project::require_hardware);
    hardware.file_record(&passkey().sign(hardware.record("acceptance").1.payload).text());
    let later = [
        edit("sign.example.com\"", "desk.example.com\""),
        edit("sign.example.com\"", "sign.example.com:444\""),
        edit(".com\" }", ".com\", roles = [\"reader\"] }"),
        edit(TABLE, ""),
        hardware,
    ];
    later.iter().for_each(|project| _ = project.merge_check().passes());
    for (command, kind, code) in KINDS {
        let record = flagged(SYNCED).sign(statement(&start, command, kind));
        later.iter().chain([&start]).for_each(|project| _ = project.check_with(&record).blocks(code));
    }
}

#[test]
fn even_if_a_later_version_deletes_the_passkey() {
    let start = enrolled("qa", "qa").after(|it| it.govern(1));
    for (command, kind, code) in KINDS {
        let (project, said) = (start.copy(), statement(&start, command, kind));
        project.amend_policy(&passkey().public_key(), &Passkey::new(2, ORIGIN).public_key());
        project.check_with(&Passkey::new(3, ORIGIN).sign(&said)).passes();
        project.check_with(&passkey().sign(&said)).blocks(code);
    }
}

/// Version 0.1.0 obeyed these, and an upgrade loosens nothing.
#[test]
fn a_plain_withdrawal_by_a_web_key_still_cancels() {
    let project = enrolled("qa", "qa").after(|it| it.edit("../policy.toml", TABLE, ""));
    project.merge_check().passes();
    let record = passkey().sign_plainly(statement(&project, "withdraw", "withdrawal"));
    project.check_with(&record).blocks("approval-withdrawn");
}
