//! Passkeys in the audit, and in its pack.

use super::{ratification::RATIFICATION, *};

const ORIGIN: &str = "https://sign.example.com";

fn with_passkey(name: &str, role: &str) -> (Project, Passkey) {
    let (project, passkey) = (started(), Passkey::new(1, ORIGIN));
    project.set_policy(&format!("{RATIFICATION}\npasskeys.origin = \"{ORIGIN}\""));
    project.enroll_key(name, role, &passkey.public_key());
    (project, passkey)
}

#[test]
fn a_passkey_never_ratifies() {
    let (project, passkey) = with_passkey("risk", "risk");
    project.push("src/hot", "fix\n");
    project.ratify("main", "risk").passes();
    project.has_outcomes(&["ratified"]);
    let (path, by_ssh) = project.record("ratification");
    project.file_instead(&path, &passkey.sign(by_ssh.payload));
    project.has_outcomes(&["blocked"]);
    project.history().exits(1).says("error[quorum-short]").says("a ratification needs an SSH key");
}

#[cfg(unix)]
#[test]
fn the_packs_own_script_checks_a_passkeys_record() {
    let (project, passkey) = with_passkey("qa", "qa");
    project.land("work", "main", &[("src/work", "1")]);
    let (path, by_ssh) = project.record("acceptance");
    project.file_instead(&path, &Passkey { high_s: true, ..passkey.clone() }.sign(by_ssh.payload));
    project.run("export --from start --out ../pack").passes();
    project.check_pack().passes().says("ok qa@example.com urn:countersign:approval:v1");

    assert!(project.packed("allowed_signers").contains(&passkey.public_key()));
    let (line, record) = project.packed_line("acceptance");
    let forged = Envelope { signature: passkey.sign("something else").signature, ..record };
    project.edit("../pack/records.intoto.jsonl", &line, &forged.text());
    project.check_resummed_pack().exits(1).says("BAD qa@example.com");
}

#[cfg(unix)]
#[test]
fn the_script_follows_an_admins_passkey_only_if_the_policy_lists_admin() {
    for (roles, exit) in [("[\"Admin\"]", 0), ("[\"qa\"]", 1)] {
        let (project, passkey) = (Project::drafted(), Passkey::new(1, ORIGIN));
        project.set_policy(&format!("passkeys = {{ origin = \"{ORIGIN}\", roles = {roles} }}"));
        for key in [passkey.public_key(), Token::Ecdsa.public_key(), Token::Ed25519.public_key()] {
            project.enroll_key("ada", "admin", &key);
        }
        project.govern(1);
        project.take_through(SLUG);
        project.switch("main");
        project.merge("feature");
        let name = format!("policies/{}.intoto.jsonl", project.amend_policy("exempt_paths = []", EXEMPT));
        project.run("export --from main~ --out ../pack").passes();
        let statement = Envelope::parse(&project.packed(&name)).payload;
        for token in [Token::Ecdsa, Token::Ed25519] {
            project.write(&format!("../pack/{name}"), token.sign(&statement, Token::TOUCHED).text());
            project.check_resummed_pack().passes();
        }
        project.write(&format!("../pack/{name}"), passkey.sign(&statement).text());
        project.check_resummed_pack().exits(exit);
    }
}

#[test]
fn moving_the_origin_leaves_what_has_landed_as_it_was() {
    let (project, passkey) = with_passkey("qa", "qa");
    project.enroll("ada", "admin");
    project.run("policy publish").passes();
    project.land("work", "main", &[("src/work", "1")]);
    let (path, by_ssh) = project.record("acceptance");
    project.file_instead(&path, &passkey.sign(by_ssh.payload));
    project.amend_policy(ORIGIN, "https://desk.example.com");
    project.history().passes();

    project.prepare("more", "main", &[("src/more", "1")]);
    project.run("merge-check --base main --head more").passes();
    let is_open = |it: &Envelope| it.kind() == "acceptance" && it.statement()["predicate"]["delivery"] == "more";
    let (path, by_ssh) = project.records().into_iter().find(|(_, record)| is_open(record)).unwrap();
    project.file_instead(&path, &passkey.sign(by_ssh.payload));
    project.run("merge-check --base main --head more").blocks("passkey-refused");
}

impl Project {
    /// Starts the ledger afresh, with `record` in place of the one at `path`.
    fn file_instead(&self, path: &str, record: &Envelope) {
        let files = self.records().into_iter().map(|(at, kept)| {
            let text = if at == path { record.text() } else { kept.text() };
            put(&format!("{}/{}.json", at.rsplit_once('/').unwrap().0, countersign::names::Digest::of(&text)), &text)
        });
        self.import_commit(LEDGER, &files.collect::<String>());
    }
}
