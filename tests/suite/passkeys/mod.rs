//! The gate's cases on passkeys, made by an authenticator in software.

mod assertions;
mod blocking;
mod counting;

use crate::support::*;

const ORIGIN: &str = "https://sign.example.com";
const TABLE: &str = "passkeys = { origin = \"https://sign.example.com\" }";
const SOUND: u8 = Passkey::PRESENT | Passkey::VERIFIED;

fn passkey() -> Passkey {
    Passkey::new(1, ORIGIN)
}

fn flagged(flags: u8) -> Passkey {
    Passkey { flags, ..passkey() }
}

/// The accepted example, where `name` has [`passkey`] beside their SSH key.
fn enrolled(name: &str, role: &str) -> Project {
    let project = Project::accepted().after(|it| it.set_policy(TABLE));
    project.write("../passkey.pub", passkey().public_key());
    project.run(&format!("policy enroll {name}@example.com --role {role} --key ../passkey.pub")).passes();
    project
}

/// Everything but the acceptance, whose statement is first seen to pass when [`passkey`] signs it.
fn unaccepted() -> (Project, String) {
    let project = enrolled("qa", "qa");
    let statement = project.forget("acceptance").payload;
    project.check_with(&passkey().sign(&statement)).passes();
    (project, statement)
}

impl Project {
    /// The verdict on a copy that has this record too.
    fn check_with(&self, record: &Envelope) -> Outcome {
        self.copy().after(|it| _ = it.file_record(&record.text())).merge_check()
    }

    /// Product and engineering sign again with tokens, so that their approvals stand.
    fn require_hardware(&self) {
        for (phase, name, role, token) in
            [("spec", "product", "product", Token::Ed25519), ("plan", "architect", "engineering", Token::Ecdsa)]
        {
            self.enroll_key(name, role, &token.public_key());
            self.file_record(&token.sign(self.record(phase).1.payload, Token::TOUCHED).text());
        }
        self.set_policy("require_hardware_keys = true");
    }
}
