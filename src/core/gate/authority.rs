//! Whose records count.

use super::{Finding, Signature, Stage, Step, case::Case};
use crate::{
    findings::{self, Rejection},
    language::Quoted,
    names::{Identity, Phase, Role, Slug, Timestamp},
    policy::{Credential, Fingerprint, Key, Policy},
    record::{Approval, Record},
};

/// What every kind of signed record says of its own origin.
pub(super) struct Origin<'a> {
    pub repository: &'a str,
    pub delivery: &'a Slug,
    pub identity: Option<&'a Identity>,
    pub at: Timestamp,
}

impl<'a> Case<'a> {
    /// Checks that a record was made for this delivery by someone who holds one of `roles`.
    pub fn admit<T>(&self, record: &Record<T>, origin: Origin<'_>, roles: &[Role]) -> Result<Signature, Rejection> {
        let key = match (self.policy, record.verified()) {
            (None, None) => None,
            (None, Some(_)) => return Err(Rejection::SignedWithoutPolicy),
            (Some(_), None) => return Err(Rejection::NotSigned),
            (Some(policy), Some(verified)) => {
                let is_claimed = |key: &&Key| policy.enrolled(key).map(|signer| &signer.identity) == origin.identity;
                let key = verified.keys().iter().find(is_claimed).or(verified.keys().first());
                let key = key.ok_or(Rejection::NotSigned)?;
                // The record's own time is a claim, so it can only make the key look older.
                let identity = authorize(policy, key, roles, self.now.max(origin.at))?;
                if Some(identity) != origin.identity {
                    return Err(Rejection::KeyOfAnother { identity: identity.clone() });
                }
                Some(key.fingerprint())
            }
        };
        self.belongs(record, origin, key)
    }

    /// Checks that a record, whoever vouches for it, was made for this delivery.
    pub fn belongs<T>(
        &self,
        record: &Record<T>,
        origin: Origin<'_>,
        key: Option<Fingerprint>,
    ) -> Result<Signature, Rejection> {
        if origin.repository != self.realm().repository {
            return Err(Rejection::OtherRepository { quoted: Quoted(origin.repository.into()) });
        }
        if *origin.delivery != self.delivery.slug {
            return Err(Rejection::OtherDelivery { slug: origin.delivery.clone() });
        }
        Ok(Signature { record: record.id(), identity: origin.identity.cloned(), key, via: None, at: origin.at })
    }

    pub fn admit_approval(&self, record: &Record<Approval>) -> Result<Signature, Rejection> {
        let Approval { repository, delivery, identity, phase, signed_at, source, .. } = record.claims();
        if let Some(source) = source {
            return self.admit_from_forge(record, source);
        }
        let origin = Origin { repository, delivery, identity: Some(identity), at: *signed_at };
        self.admit(record, origin, &[phase.kind().role()])
    }

    /// Checks what can disqualify an authentic approval of the right content. `steps` are those already judged.
    pub fn uphold(&self, record: &'a Record<Approval>, steps: &[Step]) -> Result<(), Rejection> {
        let Approval { identity, phase, .. } = record.claims();
        if let Some(withdrawal) = self.withdrawals.of(record.claims()) {
            return Err(Rejection::Withdrawn { identity: identity.clone(), why: withdrawal.reason.clone() });
        }
        if self.receipt.is_some_and(|receipt| !receipt.lists(record.id())) {
            return Err(Rejection::NotInReceipt);
        }
        self.eligible(identity, phase, steps)
    }

    /// Separation of duties. Local records prove no identity, so it holds only under a policy.
    pub fn eligible(&self, identity: &Identity, phase: &Phase, steps: &[Step]) -> Result<(), Rejection> {
        let Some(policy) = self.policy else { return Ok(()) };
        if identity.may_be(&self.delivery.spec.content.owner) {
            return Err(Rejection::ByOwner { identity: identity.clone() });
        }
        let authored = self.gate.candidate.branch.authored.iter().filter(|commit| commit.author.may_be(identity));
        let mut wrote = authored.filter(|commit| commit.paths.iter().any(|path| self.change.get(path).is_some()));
        if let (Phase::Acceptance, Some(authored)) = (phase, wrote.next()) {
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

/// Asks the policy about a key.
pub fn authorize<'a>(policy: &'a Policy, key: &Key, roles: &[Role], at: Timestamp) -> Result<&'a Identity, Rejection> {
    policy.authorize(Credential::Key(key), roles, at).map_err(Rejection::from)
}
