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
    let check =
        || Outcome::from(project.program("sh", &format!("../pack/verify.sh {}", project.pin())).output().unwrap());
    check().passes().says("ok qa@example.com urn:countersign:approval:v1");

    let read = |name: &str| std::fs::read_to_string(project.outside("pack").join(name)).unwrap();
    assert!(read("allowed_signers").contains(&passkey.public_key()));
    let bundle = read("records.intoto.jsonl");
    let line = bundle.lines().find(|line| Envelope::parse(line).kind() == "acceptance").unwrap();
    let forged = Envelope { signature: passkey.sign("something else").signature, ..Envelope::parse(line) };
    let forged = bundle.replace(line, forged.text().trim());
    let [old, new] = [&bundle, &forged].map(|text| countersign::names::Digest::of(text).to_string());
    project.write("../pack/records.intoto.jsonl", forged);
    project.edit("../pack/pack.sha256", &old, &new);
    check().exits(1).says("BAD qa@example.com");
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
