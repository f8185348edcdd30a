//! One branch, read and judged. Every command that has a verdict gets it here.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use countersign_repo::history::{AuditStep, landing_of};

use super::{Error, Result, Workspace};
use crate::{
    documents::paths,
    findings::{Message, Remedy},
    gate::{Code, Delivery, Files, Finding, Side, Verdict, When},
    git::{Snapshot, Tips, Trees},
    load::{GuessedBase, LoadedBranch, Loader, integration_name},
    names::{GitId, Slug},
};

/// Which branch to judge, as the user names it.
#[derive(Debug, Clone, Default)]
pub struct Target {
    /// By default the one of the policy's `branches` that the head was cut from, else its `integration`,
    /// else the remote's default branch, else `main`.
    pub base: Option<String>,
    /// By default `HEAD` under a policy, and the work tree without one.
    pub head: Option<String>,
}

/// A branch that the user named, loaded.
pub struct Inspection<'a> {
    pub workspace: &'a Workspace,
    /// The base, as a command would name it.
    pub base_name: String,
    /// What the branch seems to aim at. A stack may still be judged whole, against the usual base.
    pub guessed_base: Option<GuessedBase>,
    pub(super) loaded: LoadedBranch<'a>,
}

pub struct Landed<'a> {
    /// The step as a branch on the commit before it, judged as `history` judges it.
    pub inspection: Inspection<'a>,
    pub step: AuditStep,
}

impl<'a> Deref for Inspection<'a> {
    type Target = LoadedBranch<'a>;

    fn deref(&self) -> &Self::Target {
        &self.loaded
    }
}

impl DerefMut for Inspection<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.loaded
    }
}

impl Workspace {
    /// The gate, for a branch. It always judges a commit.
    pub fn merge_check(&self, base: &str, head: &str) -> Result<Verdict> {
        self.refuse_unpinned()?;
        self.inspect(&Target { base: Some(base.into()), head: Some(head.into()) })?.verdict()
    }

    pub fn inspect(&self, target: &Target) -> Result<Inspection<'_>> {
        let (found, snapshot) = (&self.on_landing_branch(target)?, self.snapshot_unless(target.head.as_deref())?);
        let inspection = self.inspect_with(self.loader()?, found, When::Now(self.now), snapshot)?;
        Ok(Inspection { guessed_base: self.guessed_base(target, found), ..inspection })
    }

    /// `None` if the base does not hold the delivery, or has held it since its first commit.
    pub fn landed(&self, slug: &Slug, target: &Target) -> Result<Option<Landed<'_>>> {
        let Some(step) = landing_of(&self.loader()?, &self.repo, slug, self.base(target)?)? else {
            return Ok(None);
        };
        let target = Target { base: Some(step.base.to_string()), head: Some(step.head.to_string()) };
        let loader = self.loader()?.as_of_step(step.policy.as_ref());
        let mut inspection = self.inspect_with(loader, &target, step.when, None)?;
        inspection.trees.merged_at = step.merged_at;
        Ok(Some(Landed { inspection, step }))
    }

    /// The work tree even under a policy, for work that is not committed yet. It is no ground for a signature.
    pub(crate) fn inspect_work_tree(&self, target: &Target) -> Result<Inspection<'_>> {
        self.as_signed(target, true, |target| {
            let target = &self.on_landing_branch(target)?;
            self.inspect_with(self.loader()?, target, When::Now(self.now), Some(self.repo.work_tree()?.snapshot()?))
        })
    }

    /// See [`LoadedBranch::of_documents`].
    pub(crate) fn inspect_documents(&self, target: &Target) -> Result<Option<Inspection<'_>>> {
        let target = &self.on_landing_branch(target)?;
        let (head, base) = (self.repo.resolve(target.head.as_deref().unwrap_or("HEAD"))?, self.base(target)?);
        let tips = Tips { base, head, snapshot: None };
        let loaded = LoadedBranch::of_documents(Arc::new(self.loader()?), self.repo.objects(), tips)?;
        Ok(loaded.map(|loaded| Inspection {
            workspace: self,
            base_name: self.base_name(target),
            guessed_base: None,
            loaded,
        }))
    }

    fn inspect_with<'a>(
        &'a self,
        loader: Loader<'a>,
        target: &Target,
        when: When,
        snapshot: Option<Snapshot>,
    ) -> Result<Inspection<'a>> {
        let head = self.repo.resolve(target.head.as_deref().unwrap_or("HEAD"))?;
        let base = self.base(target)?;
        let objects = snapshot.as_ref().map_or(self.repo.objects(), |snapshot| &snapshot.objects);
        let tips = Tips { base, head, snapshot: snapshot.as_ref().map(|snapshot| snapshot.tree) };
        let loaded = LoadedBranch::load(Arc::new(loader), objects, tips, when)?;
        let base_name = self.repo.readable_name(&self.base_name(target));
        Ok(Inspection { workspace: self, base_name, guessed_base: None, loaded })
    }

    /// Without a policy the candidate is the work tree, unless a head is named.
    pub(super) fn judges_work_tree(&self, head: Option<&str>) -> bool {
        self.trust.is_none() && head.is_none() && self.repo.root().is_some()
    }

    pub(crate) fn snapshot_unless(&self, head: Option<&str>) -> Result<Option<Snapshot>> {
        Ok(self.judges_work_tree(head).then(|| self.repo.work_tree()?.snapshot()).transpose()?)
    }

    pub fn base(&self, target: &Target) -> Result<GitId> {
        let hint = if target.base.is_none() { " If the base is another branch, pass --base" } else { "" };
        self.repo.resolve(&self.base_name(target)).map_err(|cause| Error::cannot(format!("{cause}{hint}")))
    }

    pub(crate) fn base_name(&self, target: &Target) -> String {
        target.base.clone().unwrap_or_else(|| integration_name(&self.repo, self.policy()))
    }

    /// One commit's files.
    pub(crate) fn trees_of(&self, commit: GitId) -> Result<Trees> {
        Ok(Trees::of_commit(self.repo.objects(), commit)?)
    }
}

impl Inspection<'_> {
    /// Runs `attempt`, and runs it again if it is refused and the ledger turns out to have lost records.
    pub fn attempt<T>(&mut self, attempt: impl Fn(&Self) -> Result<T>) -> Result<T> {
        match attempt(self) {
            Err(Error::Refused(_)) if self.recover_deleted()? => attempt(self),
            outcome => outcome,
        }
    }

    /// A delivery that the branch claims, or the reason that it has none of this name.
    pub fn delivery(&self, slug: &Slug) -> Result<&Delivery> {
        if let Some(delivery) = self.candidate.delivery(slug) {
            return Ok(delivery);
        }
        let mut reasons = self.gate().judge()?.of_branch;
        reasons.retain(|finding| finding.delivery.as_ref() == Some(slug));
        if reasons.is_empty() && self.trees.exists(Side::Base, &paths::delivery(slug))? {
            let message = Message::DeliveryClosed { slug: slug.clone() };
            reasons.push(Finding::new(Code::DeliveryClosed, slug, message, Remedy::StartAnother));
        }
        Err(if reasons.is_empty() { unknown(slug).into() } else { Error::Refused(reasons) })
    }

    /// The one named, or else every delivery that the branch claims.
    pub fn deliveries(&self, slug: Option<&Slug>) -> Result<Vec<&Delivery>> {
        let wanted: Vec<&Slug> = slug.map_or_else(|| self.candidate.claims().collect(), |slug| vec![slug]);
        wanted.into_iter().map(|slug| self.delivery(slug)).collect()
    }

    /// The same, less the specs that have no code.
    pub fn deliveries_to_test(&self, slug: Option<&Slug>) -> Result<Vec<&Delivery>> {
        Ok(self.deliveries(slug)?.into_iter().filter(|delivery| !delivery.is_spec()).collect())
    }
}

pub(crate) fn unknown(slug: &Slug) -> Finding {
    let message = Message::DeliveryNotAdded { slug: slug.clone() };
    Finding::new(Code::DeliveryUnknown, slug, message, Remedy::CheckNameAndRange).with_command("status")
}
