//! What is the same for all that one command loads.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use super::integration_tips;
use crate::{
    Error, Result,
    documents::Config,
    documents::Kind,
    gate::{Candidate, Code, Delivery, Finding, Gate, Verdict},
    git::{Objects, Repo},
    ledger,
    names::{GitId, Identity, Role, Slug, Timestamp},
    policy::{Forge, Policy, Workflow},
    record::{Attestation, AttestationFault, Evidence, Provenance, PullRequest},
    threads,
    versions::Anchor,
};

const MANY_CRITERIA: usize = 24;

/// What a verdict needs from outside git.
pub trait Outside: Send + Sync {
    /// Whether the forge can be asked at all.
    fn has_forge_token(&self) -> bool;

    /// The pull requests that have this commit.
    fn pull_requests_of(&self, commit: GitId, forge: &Forge) -> Result<Vec<u64>>;

    fn pull_request(&self, number: u64, policy: &Policy, forge: &Forge) -> Result<PullRequest>;

    /// What each bundle proves, or why it proves nothing. It needs no network.
    fn verify(
        &self,
        workflow: &Workflow,
        all: &[&Attestation],
    ) -> Result<Vec<std::result::Result<Provenance, AttestationFault>>>;

    /// The latest run in this checkout, if it passed. Without a policy, that is evidence.
    fn local_run(&self, delivery: &Slug) -> Option<Evidence>;

    /// Warnings about a delivery's documents. They are shown with the verdict, and have no say in it.
    fn advice(&self, delivery: &Delivery, config: &Config) -> Vec<Finding>;
}

/// What the caller says of the branch, under a policy that names a forge.
#[derive(Debug, Clone, Copy, Default)]
pub struct ForgeQuery {
    /// The pull request being judged. By default, those that collected approvals cite, or that the forge finds for the
    /// head.
    pub number: Option<u64>,
    /// The head is a merge queue's commit, or a trial merge, and so not the pull request's own.
    pub is_queued: bool,
    /// Take a collector's word without asking the forge again, or, given a `number`, the forge's before any collector
    /// has signed. It is for running the tests, and never for a verdict.
    pub trusts_collector: bool,
}

#[derive(Clone)]
pub struct Loader<'a> {
    pub policy: Option<&'a Policy>,
    /// Leads to the policy's other versions.
    pub(crate) anchor: Option<&'a Anchor>,
    pub now: Timestamp,
    /// As they were when it was made.
    pub ledger_tips: ledger::LedgerTips,
    /// Read only if the policy has a named lane, whose acceptance can be spent on any of them.
    pub(super) integration_tips: Vec<GitId>,
    /// Folders of records to read beside the ledger.
    pub(super) record_folders: &'a [PathBuf],
    pub(super) cache: Option<ledger::LedgerCache>,
    pub(super) query: ForgeQuery,
    pub(super) outside: Arc<dyn Outside + 'a>,
}

impl<'a> Loader<'a> {
    pub fn new(
        repo: &Repo,
        trust: Option<(&'a Policy, &'a Anchor)>,
        now: Timestamp,
        record_folders: &'a [PathBuf],
        query: ForgeQuery,
        outside: impl Outside + 'a,
    ) -> Result<Self> {
        let ledger_tips = ledger::LedgerTips::of(repo)?;
        let (policy, anchor) = trust.unzip();
        let has_named_lane = policy.is_some_and(|policy| !policy.named_lanes.is_empty());
        let integration_tips = if has_named_lane { integration_tips(repo, policy)? } else { Vec::new() };
        Ok(Self {
            policy,
            anchor,
            now,
            ledger_tips,
            integration_tips,
            record_folders,
            cache: None,
            query,
            outside: Arc::new(outside),
        })
    }

    pub fn with_cache(self, cache: Option<ledger::LedgerCache>) -> Self {
        Self { cache, ..self }
    }

    pub(crate) fn has_record_folders(&self) -> bool {
        !self.record_folders.is_empty()
    }

    /// The same loader, under another version of the policy if one is given.
    pub fn under<'p>(&self, version: Option<&'p Policy>) -> Loader<'p>
    where
        'a: 'p,
    {
        Loader { policy: version.or(self.policy), ..self.clone() }
    }

    /// Under the newest version, made to know the keys of all the others. That reads the policy's whole branch.
    pub(crate) fn with_all_versions(&self, objects: &Objects) -> Result<Self> {
        let newest = self.anchor.map(|anchor| anchor.newest_with_others(objects)).transpose()?;
        Ok(self.under(newest.flatten()))
    }

    /// Keeps the version that judged a landed step for as long as the policy itself.
    pub fn as_of_step(self, version: Option<&Arc<Policy>>) -> Self {
        self.under(self.anchor.zip(version).map(|(anchor, version)| anchor.lend(version)))
    }

    /// The gate's verdict, with the program's advice among its warnings.
    pub(crate) fn judge(&self, gate: Gate<'_>) -> Result<Verdict> {
        let candidate = gate.candidate;
        let advise = || {
            let advice =
                |delivery: &Delivery| (delivery.slug.clone(), self.outside.advice(delivery, &candidate.config));
            candidate.deliveries.iter().map(advice).collect::<BTreeMap<_, _>>()
        };
        let (verdict, mut advice) = threads::both(is_large(candidate), || gate.judge(), advise);
        let mut verdict = verdict?;
        for chain in &mut verdict.deliveries {
            if let Some(remote) = self.ledger_tips.unseen_remote.as_ref().filter(|_| gate.needs_shared_ledger(chain)) {
                return Err(never_fetched(&chain.slug, remote));
            }
            let advice = advice.remove(&chain.slug).unwrap_or_default();
            let at = chain.warnings.iter().take_while(|warning| warning.code == Code::RecordDamaged).count();
            chain.warnings.splice(at..at, advice.into_iter().map(|warning| warning.of(&chain.slug)));
        }
        verdict.warnings = verdict.deliveries.iter().flat_map(|chain| chain.warnings.iter().cloned()).collect();
        Ok(verdict)
    }

    /// Those whose commits would bar them from signing an acceptance, or a spec that lands with no code.
    pub(crate) fn acceptors(&self) -> Vec<&'a Identity> {
        let signers = self.policy.into_iter().flat_map(|policy| &policy.signers);
        // A step that is read under one version may be judged under the newest.
        if let Some(others) =
            self.policy.map(|policy| &policy.other_versions.signers).filter(|others| !others.is_empty())
        {
            return signers.chain(others.iter()).map(|signer| &signer.identity).collect();
        }
        let has_spec_lane = self.policy.is_some_and(|policy| policy.lanes.iter().any(|lane| lane.kind == Kind::Spec));
        // A lane's delivery has no owner to bar, so its authors are barred from every phase.
        let has_named_lane = self.policy.is_some_and(|policy| !policy.named_lanes.is_empty());
        let accepts = |role: &Role| has_named_lane || *role == Role::Qa || (*role == Role::Product && has_spec_lane);
        signers.filter(|signer| signer.roles.iter().any(accepts)).map(|signer| &signer.identity).collect()
    }
}

pub(super) fn is_large(candidate: &Candidate) -> bool {
    candidate.deliveries.iter().flat_map(Delivery::criteria).nth(MANY_CRITERIA).is_some()
}

fn never_fetched(slug: &Slug, remote: &str) -> Error {
    Error::cannot(format!(
        "{slug} needs no approval, but this clone has never fetched the ledger of {remote}, which may hold an objection. \
         Run `countersign sync --fetch-only`"
    ))
}
