//! Gathering a delivery's dossier. Every judgement in it is the gate's.

use super::{Error, Inspection, Result, Target, Workspace};
use crate::{
    documents::paths,
    dossier::{
        report::{PolicyUsed, Provenance, Report, Subject, ToSign},
        status::{LeadTime, Progress},
    },
    gate::{Chain, Delivery, Stage, Verdict},
    names::{GitId, RepoPath, Slug},
};

impl Workspace {
    pub fn report(&self, slug: &Slug, target: &Target) -> Result<Report> {
        let (mut inspection, landed) = self.inspect_delivery(slug, target)?;
        inspection.delivery(slug)?;
        let verdict = inspection.verdict()?;
        inspection.report(slug, &verdict, landed)
    }

    /// The branch; or, if the delivery is closed, the step that landed it, with that step's last commit.
    pub(super) fn inspect_delivery(&self, slug: &Slug, target: &Target) -> Result<(Inspection<'_>, Option<GitId>)> {
        let inspection = self.inspect(target)?;
        let landed = if inspection.candidate.delivery(slug).is_none() { self.landed(slug, target)? } else { None };
        Ok(landed.map_or((inspection, None), |landed| (landed.inspection, Some(landed.step.head))))
    }
}

impl Inspection<'_> {
    /// `whole` is the verdict on the branch. `landed` is the commit that landed it, if it is closed.
    pub fn report(&self, slug: &Slug, whole: &Verdict, landed: Option<GitId>) -> Result<Report> {
        let delivery = self.delivery(slug)?;
        let chain = whole.chain(slug).ok_or_else(|| Error::Refused(whole.findings.clone()))?;
        let (own, progress) = (whole.only(chain), Progress::of(whole, chain));
        let is_signable = landed.is_none() && self.workspace.policy().is_some();
        let result = if landed.is_none() { self.acceptable_result(slug)? } else { None };
        let lead_time = self.lead_time(chain)?;
        Ok(Report {
            code: result.as_ref().map(|result| result.code.to_string()),
            accept: result.filter(|_| !chain.is_accepted()).map(|result| result.accept_command()),
            outcome: own.outcome,
            landed,
            // The verdict on one delivery leaves out its receipt.
            findings: if own.findings.is_empty() { progress.next.iter().cloned().collect() } else { own.findings },
            warnings: own.warnings.into_iter().chain(lead_time.warning.clone()).collect(),
            progress,
            spec: delivery.spec.content.clone(),
            steps: chain.steps.clone(),
            assessment: self.assessment(delivery, chain)?,
            provenance: self.provenance(chain, &lead_time)?,
            content: self.content(delivery, &chain.change)?,
            other_paths: self.other_paths(delivery, chain),
            to_sign: if is_signable { self.to_sign(chain)? } else { Vec::new() },
        })
    }

    /// The phases that lack a signature and that `approve` would take. An acceptance that is not met is judged on the
    /// whole change and the newest review, so what is on offer is what `chain` shows.
    fn to_sign(&self, chain: &Chain) -> Result<Vec<ToSign>> {
        let mut to_sign = Vec::new();
        for step in chain.steps.iter().filter(|step| !step.waiting_for.is_empty()) {
            let Stage::Approval(phase) = &step.stage else { continue };
            match self.ready_offer(&chain.slug, phase) {
                Ok(offer) => to_sign.push(ToSign::new(&chain.slug, offer.phase, offer.subject)),
                Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(to_sign)
    }

    pub(super) fn other_paths(&self, delivery: &Delivery, chain: &Chain) -> Vec<RepoPath> {
        let capabilities = delivery.requirements.iter().map(|edit| &edit.capability);
        let mut own: Vec<RepoPath> =
            capabilities.chain(&delivery.spec.content.capability).map(paths::living_spec).collect();
        own.extend([paths::spec(&chain.slug), paths::plan(&chain.slug)]);
        own.sort();
        let is_other = |path: &&RepoPath| chain.change.get(path).is_none() && own.binary_search(path).is_err();
        self.candidate.branch.change.paths().filter(is_other).cloned().collect()
    }

    fn provenance(&self, chain: &Chain, lead_time: &LeadTime) -> Result<Provenance> {
        let now = self.workspace.now;
        let subjects = chain.steps.iter().filter_map(|step| {
            step.manifest.as_ref().map(|manifest| Subject { step: step.stage.clone(), subject: manifest.subject() })
        });
        Ok(Provenance {
            made_at: now,
            head: self.tips.snapshot.is_none().then_some(self.tips.head),
            merge_base: self.fork,
            tree: self.candidate.branch.tree,
            policy: self.workspace.trust.as_ref().map(|trust| PolicyUsed {
                repository: trust.policy.repository.clone(),
                version: trust.policy.version.clone(),
                sha256: trust.policy.digest,
                pinned: trust.is_pinned,
            }),
            subjects: subjects.collect(),
            lead_time_seconds: lead_time.seconds,
        })
    }
}
