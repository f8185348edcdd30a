//! Whose records count.
//!
//! Only this module can make an [`Admitted`] record, and only from one that is [`Verified`] or that the forge or the
//! lack of a policy speaks for. Only an admitted approval can be [`Upheld`], and a quorum counts nothing else. So a
//! check that is left out does not compile.

mod forge;
mod ratification;

pub use forge::landed_runs;
pub use ratification::{Ratifiable, RatificationCount, Ratifier};

use super::{Finding, Signature, Stage, Step, case::Case};
use crate::{
    findings::{self, Rejection},
    language::Quoted,
    names::{Digest, Identity, Phase, Role, Slug, Timestamp},
    policy::{Credential, Fingerprint, Key, Policy, Unauthorized},
    record::{Approval, Record, Verified},
};

/// What every kind of signed record says of its own origin.
pub(super) struct Origin<'a> {
    pub repository: &'a str,
    pub delivery: &'a Slug,
    pub identity: Option<&'a Identity>,
    pub at: Timestamp,
}

/// A record that was made for this delivery, and that someone entitled vouches for.
pub(super) struct Admitted<'a, T> {
    claims: &'a T,
    signature: Signature,
}

/// An admitted approval of the right content, which nothing disqualifies.
pub(super) struct Upheld<'a>(Admitted<'a, Approval>);

impl<'a, T> Admitted<'a, T> {
    pub fn claims(&self) -> &'a T {
        self.claims
    }

    pub fn id(&self) -> Digest {
        self.signature.record
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }
}

impl<'a> Upheld<'a> {
    pub fn approval(&self) -> &Admitted<'a, Approval> {
        &self.0
    }
}

impl AsRef<Signature> for Upheld<'_> {
    fn as_ref(&self) -> &Signature {
        &self.0.signature
    }
}

impl<'a> Case<'a> {
    /// Checks that a record was made for this delivery by someone who holds one of `roles`.
    pub fn admit<T>(
        &self,
        record: &'a Record<T>,
        origin: Origin<'_>,
        roles: &[Role],
    ) -> Result<Admitted<'a, T>, Rejection> {
        let key = match (self.policy, record.verified()) {
            (None, None) => None,
            (None, Some(_)) => return Err(Rejection::SignedWithoutPolicy),
            (Some(_), None) => return Err(Rejection::NotSigned),
            // The record's own time is a claim, so it can only make the key look older.
            (Some(policy), Some(verified)) => {
                let at = self.now.max(origin.at);
                let is_spared = |key: &&Key| {
                    policy.spares(key, record.id(), &self.records.spared)
                        && policy.authorize_spared(key, roles, at).is_ok_and(|it| Some(it) == origin.identity)
                        && verified.check_ceremony(policy, key).is_ok()
                };
                let spared = verified.keys().iter().find(is_spared).map(Key::fingerprint);
                Some(spared.map_or_else(|| key_of(policy, verified, origin.identity, roles, at), Ok)?)
            }
        };
        self.belongs(record, origin, key)
    }

    /// Checks that a record, whoever vouches for it, was made for this delivery.
    fn belongs<T>(
        &self,
        record: &'a Record<T>,
        origin: Origin<'_>,
        key: Option<Fingerprint>,
    ) -> Result<Admitted<'a, T>, Rejection> {
        if origin.repository != self.realm().repository {
            return Err(Rejection::OtherRepository { quoted: Quoted(origin.repository.into()) });
        }
        if *origin.delivery != self.delivery.slug {
            return Err(Rejection::OtherDelivery { slug: origin.delivery.clone() });
        }
        let signature =
            Signature { record: record.id(), identity: origin.identity.cloned(), key, via: None, at: origin.at };
        Ok(Admitted { claims: record.unverified(), signature })
    }

    pub fn admit_approval(&self, record: &'a Record<Approval>) -> Result<Admitted<'a, Approval>, Rejection> {
        let Approval { repository, delivery, identity, phase, signed_at, source, .. } = record.unverified();
        if let Some(source) = source {
            return self.admit_from_forge(record, source);
        }
        let origin = Origin { repository, delivery, identity: Some(identity), at: *signed_at };
        self.admit(record, origin, &[phase.kind().role()])
    }

    /// The approvals of `phase` that are authentic, whatever they are of.
    pub fn admitted(&self, phase: &Phase) -> impl Iterator<Item = Admitted<'a, Approval>> {
        self.approvals(phase).flat_map(|record| self.admit_approval(record))
    }

    /// Checks an approval's content with `is_current`, then all that can disqualify it. `steps` are those already judged.
    pub fn uphold(
        &self,
        approval: Admitted<'a, Approval>,
        is_current: impl Fn(&'a Approval) -> Result<(), Rejection>,
        steps: &[Step],
    ) -> Result<Upheld<'a>, Rejection> {
        let Approval { identity, phase, .. } = approval.claims;
        is_current(approval.claims)?;
        if let Some(withdrawal) = self.withdrawals.of(approval.claims) {
            return Err(Rejection::Withdrawn { identity: identity.clone(), why: withdrawal.reason.clone() });
        }
        if let Some(objection) = self.objections.against(approval.claims) {
            return Err(Rejection::Objected { identity: objection.identity.clone(), why: objection.reason.clone() });
        }
        self.check_timely(approval.claims)?;
        if self.receipt.is_some_and(|receipt| !receipt.lists(approval.id())) {
            return Err(Rejection::NotInReceipt);
        }
        self.eligible(identity, phase, steps).map(|()| Upheld(approval))
    }

    /// Separation of duties. Local records prove no identity, so it holds only under a policy.
    pub fn eligible(&self, identity: &Identity, phase: &Phase, steps: &[Step]) -> Result<(), Rejection> {
        let Some(policy) = self.policy else { return Ok(()) };
        if self.owners().any(|owner| identity.may_be(owner)) {
            return Err(Rejection::ByOwner { identity: identity.clone() });
        }
        let authored = self.gate.candidate.branch.authored.iter().filter(|commit| commit.author.may_be(identity));
        let mut wrote = authored.filter(|commit| commit.paths.iter().any(|path| self.change.get(path).is_some()));
        let has_no_owner = self.delivery.lane.is_some();
        let lands_a_spec = *phase == Phase::Spec && self.delivery.is_spec() && !self.delivery.is_closed;
        if let Some(authored) = wrote.next().filter(|_| *phase == Phase::Acceptance || lands_a_spec || has_no_owner) {
            return Err(Rejection::ByAuthor { identity: identity.clone(), commit: authored.commit.short() });
        }
        let in_another_role = |step: &&Step| {
            matches!(&step.stage, Stage::Approval(other) if other.kind().role() != phase.kind().role())
                && step.counted.iter().any(|signature| signature.identity.as_ref() == Some(identity))
        };
        match steps.iter().find(in_another_role).filter(|_| policy.distinct_approvers) {
            Some(Step { stage: Stage::Approval(phase), .. }) => {
                Err(Rejection::SignedOtherPhase { identity: identity.clone(), phase: phase.clone() })
            }
            _ => Ok(()),
        }
    }

    pub fn signer(&self, phase: &Phase, key: &Key, steps: &[Step]) -> Result<Identity, Box<Finding>> {
        let judge = || {
            let policy = self.policy.ok_or(Rejection::SigningWithoutPolicy)?;
            let identity = authorize(policy, key, &[phase.kind().role()], self.now)?;
            self.eligible(identity, phase, steps).map(|()| identity.clone())
        };
        judge().map_err(|rejection| Box::new(findings::may_not_sign(&self.delivery.slug, phase, rejection)))
    }
}

/// The key with which the identity that a record names has signed it.
pub(super) fn key_of<T>(
    policy: &Policy,
    record: Verified<'_, T>,
    named: Option<&Identity>,
    roles: &[Role],
    at: Timestamp,
) -> Result<Fingerprint, Rejection> {
    entitled_key_of(policy, record, named, |key| policy.authorize(Credential::Key(key), roles, at))
}

/// Like [`key_of`], where `entitled` says as whom a key may sign.
fn entitled_key_of<'p, T>(
    policy: &Policy,
    record: Verified<'_, T>,
    named: Option<&Identity>,
    entitled: impl Fn(&Key) -> Result<&'p Identity, Unauthorized>,
) -> Result<Fingerprint, Rejection> {
    let is_claimed = |key: &&Key| policy.enrolled(key).map(|signer| &signer.identity) == named;
    let key = record.keys().iter().find(is_claimed).or(record.keys().first()).ok_or(Rejection::NotSigned)?;
    let identity = entitled(key)?;
    record.check_ceremony(policy, key)?;
    if Some(identity) == named {
        Ok(key.fingerprint())
    } else {
        Err(Rejection::KeyOfAnother { identity: identity.clone() })
    }
}

/// Whether a record is worth a search on its behalf. A stranger's must not be able to demand a long one, or one that a
/// shallow clone cannot make.
pub fn could_count<T>(policy: Option<&Policy>, record: &Record<T>) -> bool {
    match (policy, record.verified()) {
        (Some(policy), Some(verified)) => verified.keys().iter().any(|key| policy.enrolled(key).is_some()),
        (policy, verified) => policy.is_none() && verified.is_none(),
    }
}

/// Asks the policy about a key.
pub fn authorize<'a>(policy: &'a Policy, key: &Key, roles: &[Role], at: Timestamp) -> Result<&'a Identity, Rejection> {
    policy.authorize(Credential::Key(key), roles, at).map_err(Rejection::from)
}
