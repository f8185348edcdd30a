//! in-toto Statement v1. Unknown fields are refused, not ignored: a field that a later format adds may narrow what
//! its signer meant.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::{AnyRecord, Approval, Attestation, Defect, Evidence, Receipt, Record, Reviewed, Withdrawal};
use super::{Malformed, defect::start_of};
use crate::language::Quoted;
use crate::{
    names::{Digest, GitId},
    policy::Key,
};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";

/// The predicate of one kind of record.
pub trait Claims: Serialize + DeserializeOwned {
    /// The predicate type. It carries the format's version.
    const TYPE: &str;

    /// The statement's subject, which must agree with the claims.
    fn subject(&self) -> Resource;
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
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Statement<P> {
    #[serde(rename = "_type")]
    statement_type: String,
    subject: [Resource; 1],
    predicate_type: String,
    predicate: P,
}

pub(super) fn write<T: Claims>(predicate: &T) -> Result<Vec<u8>, Defect> {
    let (statement_type, predicate_type) = (STATEMENT_TYPE.into(), T::TYPE.into());
    serde_json::to_vec(&Statement { statement_type, subject: [predicate.subject()], predicate_type, predicate })
        .map_err(unreadable)
}

pub(super) fn read(payload: &[u8], file: &str, keys: Vec<Key>) -> Result<AnyRecord, Defect> {
    let statement: Statement<&RawValue> = serde_json::from_slice(payload).map_err(unreadable)?;
    if statement.statement_type != STATEMENT_TYPE {
        return Err(malformed(Malformed::StatementType { quoted: Quoted(start_of(&statement.statement_type)) }));
    }
    let bare = Record { id: Digest::of(payload), file: file.into(), keys, is_live: false, claims: () };
    match statement.predicate_type.as_str() {
        Approval::TYPE => with_claims(bare, &statement).map(AnyRecord::Approval),
        Withdrawal::TYPE => with_claims(bare, &statement).map(AnyRecord::Withdrawal),
        Evidence::TYPE => with_claims(bare, &statement).map(AnyRecord::Evidence),
        Reviewed::TYPE => with_claims(bare, &statement).map(AnyRecord::Review),
        Receipt::TYPE => with_claims(bare, &statement).map(AnyRecord::Receipt),
        Attestation::TYPE => with_claims(bare, &statement).map(AnyRecord::Attestation),
        unknown => Err(malformed(Malformed::RecordType { quoted: Quoted(start_of(unknown)) })),
    }
}

fn with_claims<T: Claims>(bare: Record<()>, statement: &Statement<&RawValue>) -> Result<Record<T>, Defect> {
    let claims: T = serde_json::from_str(statement.predicate.get()).map_err(unreadable)?;
    if statement.subject != [claims.subject()] {
        return Err(malformed(Malformed::SubjectDiffers));
    }
    Ok(Record { id: bare.id, file: bare.file, keys: bare.keys, is_live: bare.is_live, claims })
}

fn unreadable(error: serde_json::Error) -> Defect {
    malformed(Malformed::unparsed(error))
}

fn malformed(cause: Malformed) -> Defect {
    Defect::Statement { cause }
}
