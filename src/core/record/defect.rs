//! Why a file is not a record, and why a marker or an attestation from a forge does not count.

use std::fmt;

use serde_with::SerializeDisplay;

use crate::{
    language::{Language, Quoted, Worded, messages},
    names::{Diagnostic, Invalid, Origin},
};

/// A parser's message can quote the junk, which may be huge.
const MOST_CHARACTERS: usize = 300;

messages! {
    /// Why a file is not a record.
    pub enum Defect in "defects" {
        TooLarge { limit: usize },
        Envelope { cause: Malformed },
        Statement { cause: Malformed },
        Signature { cause: Malformed },
        Misnamed,
        NotPlainFile,
        Misplaced,
        Copy,
    }
}

impl std::error::Error for Defect {}

messages! {
    /// What is wrong with an envelope, a statement or a signature.
    pub enum Malformed in "malformed" {
        Unparsed { diagnostic: Diagnostic },
        PayloadType { quoted: Quoted },
        TooManySignatures { limit: usize },
        BadEncoding { diagnostic: Diagnostic },
        StatementType { quoted: Quoted },
        RecordType { quoted: Quoted },
        SubjectDiffers,
        NotSshSignature { diagnostic: Diagnostic },
        Namespace { quoted: Quoted, wanted: Quoted },
        ReservedField,
        UnfitKey { invalid: Invalid },
        Algorithm { algorithm: String },
        NotTouched,
        UserNotVerified,
        Flags { hex: String },
        NotAssertion,
        ClientData,
        OtherHost { origin: Origin },
        OriginDiffers { quoted: Quoted },
        Framed,
        ContentDiffers,
    }
}

impl Malformed {
    pub(super) fn unparsed(error: impl ToString) -> Self {
        Self::Unparsed { diagnostic: Diagnostic::new(start_of(&error.to_string())) }
    }
}

pub(super) fn start_of(text: &str) -> String {
    format!("{text:.MOST_CHARACTERS$}")
}

/// A defect whose words are cut short.
#[derive(Debug, Clone, PartialEq, Eq, Hash, SerializeDisplay)]
pub struct Abridged(pub Defect);

impl Worded for Abridged {
    fn in_language(&self, language: Language) -> String {
        start_of(&self.0.in_language(language))
    }
}

impl fmt::Display for Abridged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_language(Language::English))
    }
}

messages! {
    /// Why a marker is not its writer's standing approval.
    #[derive(Copy, PartialOrd, Ord)]
    pub enum Flaw in "flaws" {
        Edited,
        Bot,
        NotApproving,
        Withdrawn,
        Inactive,
    }
}

messages! {
    /// What completes the sentence "its attestation ...".
    pub enum AttestationFault in "attestations" {
        TooLarge { limit: usize },
        NotBundle { diagnostic: Diagnostic },
        BareSignature,
        NoRun,
        Unverified { causes: String },
        OtherWorkflow { workflow: String },
        OtherCommit { commit: String },
        OtherRepository { repository: u64 },
        OtherRequest { request: u64 },
        SelfHosted,
    }
}
