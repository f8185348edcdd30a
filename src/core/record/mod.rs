//! Records: in-toto statements in DSSE envelopes, signed with SSHSIG.
//!
//! [`AnyRecord::open`] checks every signature of a stored record, so a [`Verified`] proves that its keys signed
//! those very claims. Whether those keys are entitled to anything is the policy's question.

mod claims;
mod defect;
mod draft;
mod envelope;
mod evidence;
mod forge;
mod objection;
mod passkey;
mod policy_approval;
mod ratification;
mod receipt;
mod signature;
mod statement;
mod strength;
pub(crate) mod summary;
mod terms;
#[cfg(test)]
pub(crate) mod tests;

pub use claims::{Approval, Channel, Reviewed, Withdrawal};
pub use defect::{Abridged, AttestationFault, Defect, Flaw, Malformed};
pub use draft::{Draft, Sealed, plain_envelope, plain_policy_approval};
pub use envelope::MAX_RECORD_BYTES;
pub use evidence::{CommandRun, Environment, Evidence, ReportFile};
pub use forge::{Attestation, Live, Marker, Provenance, PullRequest, PullRequestState, Remark, Source};
pub use objection::Objection;
pub use passkey::{Assertion, LOGIN_NAMESPACE, passkey_challenge};
pub use policy_approval::{PolicyApproval, SignedPolicyApproval};
pub use ratification::Ratification;
pub use receipt::{Delivered, Receipt};
pub use signature::{NAMESPACE, signer_in};
pub use statement::{Claims, Resource};
pub use strength::{Edit, Grade, Graded, GradingMethod, LandedGrade, Strength, Tally};
pub use terms::Terms;

use std::{collections::BTreeSet, sync::Arc};

use serde::Serialize;
use serde_json::value::RawValue;

use self::{envelope::Signatures, statement::Statement};
use crate::{
    names::{Digest, Slug},
    policy::{Fingerprint, Key, Policy, Unauthorized},
    subject::Part,
};

crate::language::terms!(Grade);

/// A well-formed record. Its claims are only claims until [`Record::verified`] and the policy say otherwise.
#[derive(Debug, Clone)]
pub struct Record<T> {
    id: Digest,
    file: String,
    signatures: Signatures,
    is_live: bool,
    claims: T,
}

/// Claims together with the keys that signed them.
#[derive(Debug, Clone, Copy)]
pub struct Verified<'a, T> {
    signatures: &'a Signatures,
    claims: &'a T,
}

/// A file among the records that is not one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Junk {
    pub file: String,
    pub defect: Abridged,
}

/// Everything found about one delivery.
#[derive(Debug, Clone, Default)]
pub struct Records {
    pub approvals: Vec<Record<Approval>>,
    pub withdrawals: Vec<Record<Withdrawal>>,
    pub objections: Vec<Record<Objection>>,
    pub ratifications: Vec<Record<Ratification>>,
    pub evidence: Vec<Record<Evidence>>,
    pub reviews: Vec<Record<Reviewed>>,
    pub receipts: Vec<Record<Receipt>>,
    pub attestations: Vec<Record<Attestation>>,
    pub junk: Vec<Junk>,
    pub live: Live,
    /// The records that a revoked key had signed, and the ledger held, at a revocation that spares them.
    pub spared: Arc<BTreeSet<(Fingerprint, Digest)>>,
}

/// A record of any kind.
#[derive(Debug, Clone)]
pub enum AnyRecord {
    Approval(Record<Approval>),
    Withdrawal(Record<Withdrawal>),
    Objection(Record<Objection>),
    Ratification(Record<Ratification>),
    Evidence(Record<Evidence>),
    Review(Record<Reviewed>),
    Receipt(Record<Receipt>),
    Attestation(Record<Attestation>),
}

impl<T> Record<T> {
    /// The SHA-256 of the payload. Signature bytes identify nothing: one signature has many encodings.
    pub fn id(&self) -> Digest {
        self.id
    }

    /// Where it was found.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// What it says, for showing it and for finding other records. Nobody is known to vouch for any of it.
    pub fn unverified(&self) -> &T {
        &self.claims
    }

    /// Whether it was made in memory from what a forge just said. Nothing that is read from a file is.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// `None` for an unsigned record.
    pub fn verified(&self) -> Option<Verified<'_, T>> {
        (!self.signatures.keys.is_empty()).then_some(Verified { signatures: &self.signatures, claims: &self.claims })
    }
}

impl Record<()> {
    fn with_claims_of<T: Claims>(self, statement: &Statement<&RawValue>) -> Result<Record<T>, Defect> {
        let Self { id, file, signatures, is_live, claims: () } = self;
        Ok(Record { id, file, signatures, is_live, claims: statement.parse_predicate()? })
    }
}

impl<T: Claims> Record<T> {
    /// Reads an envelope that must hold this kind of statement, and checks its signatures.
    pub fn open_as(bytes: &[u8]) -> Result<Self, Defect> {
        let (payload, signatures) = envelope::open(bytes)?;
        let statement = Statement::read(&payload)?;
        if statement.predicate_type() != T::TYPE {
            return Err(statement.unknown_type());
        }
        Ok(Self {
            id: Digest::of(&payload),
            file: String::new(),
            signatures,
            is_live: false,
            claims: statement.parse_predicate()?,
        })
    }
}

impl Record<Reviewed> {
    pub(crate) fn empty(delivery: &Slug, subject: Digest) -> Result<Self, Defect> {
        let claims = Reviewed::empty(delivery, subject);
        let id = Digest::of(statement::write(&claims)?);
        Ok(Self { id, file: "the empty review".into(), signatures: Signatures::default(), is_live: false, claims })
    }
}

impl Record<Approval> {
    /// The approval that a marker on the forge stands for. Sealed with no signature, it keeps its id.
    pub fn live(claims: Approval) -> Result<Self, Defect> {
        let id = Digest::of(statement::write(&claims)?);
        Ok(Self { id, file: "the forge".into(), signatures: Signatures::default(), is_live: true, claims })
    }
}

impl<'a, T> Verified<'a, T> {
    pub fn keys(&self) -> &'a [Key] {
        &self.signatures.keys
    }

    /// Checks that one of the signatures by `key` was made as `policy` demands. Whatever grants on a key's word asks this.
    pub(crate) fn check_ceremony(&self, policy: &Policy, key: &Key) -> Result<(), Unauthorized> {
        let own = self.keys().iter().zip(&self.signatures.ceremonies).filter(|(signer, _)| *signer == key);
        let checked = own.map(|(_, ceremony)| policy.check_ceremony(key, ceremony.as_ref()));
        checked.reduce(Result::or).unwrap_or_else(|| Err(Unauthorized::NotEnrolled { what: policy.name_key(key) }))
    }

    pub fn claims(&self) -> &'a T {
        self.claims
    }
}

/// Whether a file is named by another digest than that of its content.
pub fn is_misnamed(file: &str, content: Digest) -> bool {
    let named = file.rsplit('/').next().and_then(|name| name.strip_suffix(".json")?.parse::<Digest>().ok());
    named.is_some_and(|digest| digest != content)
}

impl AnyRecord {
    /// Reads an envelope and checks its signatures. `file` is where it was found.
    pub fn open(file: &str, bytes: &[u8]) -> Result<Self, Defect> {
        let (payload, signatures) = envelope::open(bytes)?;
        let record = Self::from_payload(&payload, file, signatures)?;
        if is_misnamed(file, Digest::of(bytes)) { Err(Defect::Misnamed) } else { Ok(record) }
    }

    /// `signatures` must have been checked against `payload`.
    fn from_payload(payload: &[u8], file: &str, signatures: Signatures) -> Result<Self, Defect> {
        let statement = Statement::read(payload)?;
        let bare = Record { id: Digest::of(payload), file: file.into(), signatures, is_live: false, claims: () };
        match statement.predicate_type() {
            Approval::TYPE => bare.with_claims_of(&statement).map(Self::Approval),
            Withdrawal::TYPE => bare.with_claims_of(&statement).map(Self::Withdrawal),
            Objection::TYPE => bare.with_claims_of(&statement).map(Self::Objection),
            Ratification::TYPE => bare.with_claims_of(&statement).map(Self::Ratification),
            Evidence::TYPE => bare.with_claims_of(&statement).map(Self::Evidence),
            Reviewed::TYPE => bare.with_claims_of(&statement).map(Self::Review),
            Receipt::TYPE => bare.with_claims_of(&statement).map(Self::Receipt),
            Attestation::TYPE => bare.with_claims_of(&statement).map(Self::Attestation),
            _ => Err(statement.unknown_type()),
        }
    }

    /// The ids of the records without which it would not count.
    pub fn rests_on(&self) -> Vec<Digest> {
        match self {
            Self::Approval(record) => {
                [Part::Review, Part::Evidence].into_iter().filter_map(|part| record.claims.manifest.get(part)).collect()
            }
            Self::Receipt(record) => record.claims.records().collect(),
            _ => Vec::new(),
        }
    }

    pub fn delivery(&self) -> &Slug {
        match self {
            Self::Approval(record) => &record.claims.delivery,
            Self::Withdrawal(record) => &record.claims.delivery,
            Self::Objection(record) => &record.claims.delivery,
            Self::Ratification(record) => &record.claims.delivery,
            Self::Evidence(record) => &record.claims.delivery,
            Self::Review(record) => &record.claims.delivery,
            Self::Receipt(record) => &record.claims.delivered.delivery,
            Self::Attestation(record) => &record.claims.delivery,
        }
    }
}

impl Records {
    /// Files the outcome of [`AnyRecord::open`].
    pub fn add(&mut self, file: &str, opened: Result<AnyRecord, Defect>) {
        match opened {
            Ok(AnyRecord::Approval(record)) => self.approvals.push(record),
            Ok(AnyRecord::Withdrawal(record)) => self.withdrawals.push(record),
            Ok(AnyRecord::Objection(record)) => self.objections.push(record),
            Ok(AnyRecord::Ratification(record)) => self.ratifications.push(record),
            Ok(AnyRecord::Evidence(record)) => self.evidence.push(record),
            Ok(AnyRecord::Review(record)) => self.reviews.push(record),
            Ok(AnyRecord::Receipt(record)) => self.receipts.push(record),
            Ok(AnyRecord::Attestation(record)) => self.attestations.push(record),

            Err(defect) => self.junk.push(Junk { file: file.into(), defect: Abridged(defect) }),
        }
    }
}
