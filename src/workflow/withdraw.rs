//! Taking an approval back. It needs no branch, so that nothing on one can stand in the way.

use super::{Error, Pen, Result, Workspace, workspace::confirm_identity};
use crate::{
    documents::paths,
    findings::{Message, Remedy},
    gate::{Code, Files, Finding, Side},
    git::Trees,
    ledger::Tips,
    names::{Digest, Identity, Phase, Slug},
    record::{Sealed, Withdrawal},
};

pub struct Withdrawn {
    pub record: Sealed,
    pub identity: Identity,
    /// How many of the signer's approvals this clone knows of. Those that arrive later are cancelled too.
    pub approvals: usize,
}

impl Workspace {
    /// A retired or revoked key can still withdraw.
    pub fn withdraw(
        &self,
        slug: &Slug,
        phase: &Phase,
        reason: &str,
        pen: &Pen,
        expected: Option<&Identity>,
    ) -> Result<Withdrawn> {
        let policy = self.require_policy()?;
        let identity = match policy.enrolled(pen.public()) {
            Some(signer) => signer.identity.clone(),
            None => self.authorize(pen.public(), &[phase.kind().role()])?,
        };
        confirm_identity(&identity, expected)?;
        if reason.trim().is_empty() {
            return Err(Error::cannot("a withdrawal needs a --reason"));
        }
        let (_, ledger) = self.read_records(&Tips::of(&self.repo)?, &[slug])?;
        let approvals: Vec<_> = ledger.values().flat_map(|records| &records.approvals).map(|it| it.claims()).collect();
        // A mistyped name would otherwise look like success while the real approval stands.
        if approvals.is_empty() && !self.has_folder(slug) {
            let message = Message::DeliveryUnknown { slug: slug.clone() };
            let finding = Finding::new(Code::DeliveryUnknown, slug, message, Remedy::CheckNameOrFetch);
            return Err(finding.with_command("sync").into());
        }
        let mut nonce = [0; 32];
        getrandom::fill(&mut nonce).map_err(Error::cannot)?;
        let record = pen.sign(&Withdrawal {
            repository: policy.repository.clone(),
            delivery: slug.clone(),
            phase: phase.clone(),
            identity: identity.clone(),
            signed_at: self.now,
            reason: reason.into(),
            tips: self.integration_tips()?,
            nonce: Digest::of(nonce),
        })?;
        let approvals = approvals.iter().filter(|it| it.phase == *phase && it.identity == identity).count();
        Ok(Withdrawn { record, identity, approvals })
    }

    fn has_folder(&self, slug: &Slug) -> bool {
        let objects = self.repo.objects();
        let Ok(head) = self.repo.resolve("HEAD").and_then(|head| objects.commit(head)) else { return false };
        Trees::single(objects.clone(), head.id, head.tree).exists(Side::Head, &paths::delivery(slug)) == Ok(true)
    }
}
