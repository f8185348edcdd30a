//! in-toto Statement v1. Unknown fields are refused, not ignored: a field that a later format adds may narrow what
//! its signer meant.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use ssh_key::SshSig;

use super::{Defect, Malformed, defect::start_of, envelope};
use crate::{
    language::Quoted,
    names::{Digest, GitId, Phase, Slug},
};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";

/// The predicate of one kind of record.
pub trait Claims: Serialize + DeserializeOwned {
    /// The predicate type. It carries the format's version.
    const TYPE: &str;

    /// The statement's subject, which must agree with the claims.
    fn subject(&self) -> Resource;

    /// All of its subjects, where it has several.
    fn subjects(&self) -> Vec<Resource> {
        vec![self.subject()]
    }

    /// The file of a statement that the ledger does not hold. `signature` is over its [`Draft`](super::Draft).
    fn envelope(&self, signature: &SshSig) -> Result<Vec<u8>, Defect> {
        envelope::write(&write(self)?, Some(&signature.into()))
    }
}

/// An in-toto resource descriptor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    name: String,
    digest: ResourceDigest,
}

/// One algorithm only: in-toto matches a set by any of its members, so a second could only weaken it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum ResourceDigest {
    Sha256(Digest),
    GitTree(GitId),
    GitCommit(GitId),
}

impl Resource {
    pub(super) fn new(name: impl ToString, digest: ResourceDigest) -> Self {
        Self { name: name.to_string(), digest }
    }

    pub(crate) fn of_commit(name: &str, commit: GitId) -> Self {
        Self::new(name, ResourceDigest::GitCommit(commit))
    }

    pub(crate) fn of_content(name: &str, digest: Digest) -> Self {
        Self::new(name, ResourceDigest::Sha256(digest))
    }

    /// A phase of a delivery, whatever its content.
    pub(super) fn of_phase(delivery: &Slug, phase: &Phase) -> Self {
        let name = format!("{delivery}/{phase}");
        Self::new(&name, ResourceDigest::Sha256(Digest::of(&name)))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Statement<P> {
    #[serde(rename = "_type")]
    statement_type: String,
    subject: Vec<Resource>,
    predicate_type: String,
    predicate: P,
}

pub(super) fn write<T: Claims>(predicate: &T) -> Result<Vec<u8>, Defect> {
    let (statement_type, predicate_type) = (STATEMENT_TYPE.into(), T::TYPE.into());
    serde_json::to_vec(&Statement { statement_type, subject: predicate.subjects(), predicate_type, predicate })
        .map_err(unreadable)
}

impl<'a> Statement<&'a RawValue> {
    /// Leaves the predicate unparsed, since its type says how to parse it.
    pub fn read(payload: &'a [u8]) -> Result<Self, Defect> {
        let statement: Self = serde_json::from_slice(payload).map_err(unreadable)?;
        if statement.statement_type != STATEMENT_TYPE {
            return Err(malformed(Malformed::StatementType { quoted: Quoted(start_of(&statement.statement_type)) }));
        }
        Ok(statement)
    }

    pub fn predicate_type(&self) -> &str {
        &self.predicate_type
    }

    pub fn parse_predicate<T: Claims>(&self) -> Result<T, Defect> {
        let claims: T = serde_json::from_str(self.predicate.get()).map_err(unreadable)?;
        if self.subject != claims.subjects() {
            return Err(malformed(Malformed::SubjectDiffers));
        }
        Ok(claims)
    }

    pub fn unknown_type(&self) -> Defect {
        malformed(Malformed::RecordType { quoted: Quoted(start_of(&self.predicate_type)) })
    }
}

fn unreadable(error: serde_json::Error) -> Defect {
    malformed(Malformed::unparsed(error))
}

fn malformed(cause: Malformed) -> Defect {
    Defect::Statement { cause }
}
