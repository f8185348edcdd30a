//! Whose records count.

use super::{Code, Finding, Signature, Stage, Step, case::Case};
use crate::{
    names::{Identity, Phase, Role, Slug, Timestamp},
    policy::{Credential, Fingerprint, Key, Policy},
    record::{Approval, Record},
    wording::{self, Objection},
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
    pub fn admit<T>(&self, record: &Record<T>, origin: Origin<'_>, roles: &[Role]) -> Result<Signature, Objection> {
        let key = match (self.policy, record.verified()) {
            (None, None) => None,
            (None, Some(_)) => return Err((Code::RecordForeign, "it is signed, and no policy was given".into())),
            (Some(_), None) => return Err((Code::RecordUnsigned, "it is not signed".into())),
            (Some(policy), Some(verified)) => {
                let is_claimed = |key: &&Key| policy.enrolled(key).map(|signer| &signer.identity) == origin.identity;
                let key = verified.keys().iter().find(is_claimed).or(verified.keys().first());
                let key = key.ok_or((Code::RecordUnsigned, "it is not signed".into()))?;
                // The record's own time is a claim, so it can only make the key look older.
                let identity = authorize(policy, key, roles, self.now.max(origin.at))?;
                if Some(identity) != origin.identity {
                    return Err((Code::SignerUnknown, format!("its key is {identity}'s, and it names someone else")));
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
    ) -> Result<Signature, Objection> {
        if origin.repository != self.realm().repository {
            return Err((Code::RecordForeign, format!("it was made for the repository {:?}", origin.repository)));
        }
        if *origin.delivery != self.delivery.slug {
            return Err((Code::RecordForeign, format!("it was made for the delivery {}", origin.delivery)));
        }
        Ok(Signature { record: record.id(), identity: origin.identity.cloned(), key, via: None, at: origin.at })
    }

    pub fn admit_approval(&self, record: &Record<Approval>) -> Result<Signature, Objection> {
        let Approval { repository, delivery, identity, phase, signed_at, source, .. } = record.claims();
        if let Some(source) = source {
            return self.admit_from_forge(record, source);
        }
        let origin = Origin { repository, delivery, identity: Some(identity), at: *signed_at };
        self.admit(record, origin, &[phase.kind().role()])
    }

    /// Checks what can disqualify an authentic approval of the right content. `steps` are those already judged.
    pub fn uphold(&self, record: &'a Record<Approval>, steps: &[Step]) -> Result<(), Objection> {
        let Approval { identity, phase, .. } = record.claims();
        if let Some(withdrawal) = self.withdrawals.of(record.claims()) {
            return Err((Code::ApprovalWithdrawn, format!("{identity} withdrew it: {}", withdrawal.reason)));
        }
        if self.receipt.is_some_and(|receipt| !receipt.lists(record.id())) {
            return Err((Code::RecordForeign, "the receipt does not list it".into()));
        }
        self.eligible(identity, phase, steps)
    }

    /// Separation of duties. Local records prove no identity, so it holds only under a policy.
    pub fn eligible(&self, identity: &Identity, phase: &Phase, steps: &[Step]) -> Result<(), Objection> {
        let Some(policy) = self.policy else { return Ok(()) };
        if identity.may_be(&self.delivery.spec.content.owner) {
            return Err((Code::OwnerSigned, format!("{identity} owns the delivery, and an owner approves no phase")));
        }
        let authored = self.gate.candidate.branch.authored.iter().filter(|commit| commit.author.may_be(identity));
        let mut wrote = authored.filter(|commit| commit.paths.iter().any(|path| self.change.get(path).is_some()));
        if let (Phase::Acceptance, Some(authored)) = (phase, wrote.next()) {
            let commit = authored.commit.short();
            return Err((Code::AuthorSigned, format!("{identity} wrote commit {commit} of the change")));
        }
        let in_another_role = |step: &&Step| {
            matches!(&step.stage, Stage::Approval(other) if other.kind().role() != phase.kind().role())
                && step.counted.iter().any(|signature| signature.identity.as_ref() == Some(identity))
        };
        match steps.iter().find(in_another_role).filter(|_| policy.distinct_approvers) {
            Some(Step { stage, .. }) => {
                let reason = format!("{identity} signed the {stage}, and the policy wants different people");
                Err((Code::ApproverNotDistinct, reason))
            }
            None => Ok(()),
        }
    }

    pub fn signer(&self, phase: &Phase, key: &Key, steps: &[Step]) -> Result<Identity, Box<Finding>> {
        let judge = || {
            let policy = self.policy.ok_or((Code::PolicyRequired, "signing needs a policy".to_owned()))?;
            let identity = authorize(policy, key, &[phase.kind().role()], self.now)?;
            self.eligible(identity, phase, steps).map(|()| identity.clone())
        };
        judge().map_err(|objection| Box::new(wording::may_not_sign(&self.delivery.slug, phase, objection)))
    }
}

/// Asks the policy, and gives its refusal a code.
pub fn authorize<'a>(policy: &'a Policy, key: &Key, roles: &[Role], at: Timestamp) -> Result<&'a Identity, Objection> {
    policy.authorize(Credential::Key(key), roles, at).map_err(wording::unauthorized)
}
