//! One branch, read and judged. Every command that has a verdict gets it here.

use super::{Error, Result, Workspace, workspace::may_hide_withdrawal};
use crate::{
    chain::runs,
    documents::paths,
    findings::{self, Message, Remedy},
    gate::{Branch, Candidate, Code, Delivery, Files, Finding, Gate, Ledger, Side, Verdict, When},
    git::{Fork, Objects, Snapshot, Tips, Trees},
    ledger::{self, Reader},
    names::{GitId, Identity, Role, Slug},
    record::{AnyRecord, Draft, Sealed},
};

/// Which branch to judge, as the user names it.
#[derive(Debug, Clone, Default)]
pub struct Target {
    /// By default the policy's `integration`, else the remote's default branch, else `main`.
    pub base: Option<String>,
    /// By default `HEAD` under a policy, and the work tree without one.
    pub head: Option<String>,
}

pub struct Inspection<'a> {
    pub workspace: &'a Workspace,
    pub tips: Tips,
    /// The base, as a command would name it.
    pub base_name: String,
    /// The merge base.
    pub fork: GitId,
    pub candidate: Candidate,
    pub trees: Box<Trees>,
    pub ledger_tips: ledger::Tips,
    pub ledger: Ledger,
    /// Now, unless it has landed.
    pub when: When,
    reader: Reader,
}

impl Workspace {
    /// The gate, for a branch. It always judges a commit.
    pub fn merge_check(&self, base: &str, head: &str) -> Result<Verdict> {
        self.refuse_unpinned()?;
        self.inspect(&Target { base: Some(base.into()), head: Some(head.into()) })?.verdict()
    }

    pub fn inspect(&self, target: &Target) -> Result<Inspection<'_>> {
        self.inspect_as_of(target, When::Now(self.now))
    }

    pub(super) fn inspect_as_of(&self, target: &Target, when: When) -> Result<Inspection<'_>> {
        self.inspect_snapshot(target, when, self.snapshot_unless(target.head.as_deref())?)
    }

    /// The work tree even under a policy, for work that is not committed yet. It is no ground for a signature.
    pub(crate) fn inspect_work_tree(&self, target: &Target) -> Result<Inspection<'_>> {
        self.inspect_snapshot(target, When::Now(self.now), Some(self.repo.work_tree()?.snapshot()?))
    }

    fn inspect_snapshot(&self, target: &Target, when: When, snapshot: Option<Snapshot>) -> Result<Inspection<'_>> {
        let head = self.repo.resolve(target.head.as_deref().unwrap_or("HEAD"))?;
        let base = self.base(target)?;
        let objects = snapshot.as_ref().map_or(self.repo.objects(), |snapshot| &snapshot.objects);
        let tips = Tips { base, head, snapshot: snapshot.as_ref().map(|snapshot| snapshot.tree) };

        let (fork, branch, trees) = sole_fork(objects, tips, &self.acceptors())?;
        let candidate = Candidate::read(branch, &*trees)?;
        let ledger_tips = ledger::Tips::of(&self.repo)?;
        let slugs: Vec<&Slug> = candidate.deliveries.iter().map(|delivery| &delivery.slug).collect();
        let (reader, ledger) = self.read_records(&ledger_tips, &slugs)?;
        let mut inspection = Inspection {
            workspace: self,
            tips,
            base_name: self.base_name(target),
            fork,
            candidate,
            trees,
            ledger_tips,
            ledger,
            when,
            reader,
        };
        if self.trust.is_none() {
            inspection.add_local_runs()?;
        }
        inspection.consult_forge(when)?;
        Ok(inspection)
    }

    /// Without a policy the candidate is the work tree, unless a head is named.
    pub(crate) fn snapshot_unless(&self, head: Option<&str>) -> Result<Option<Snapshot>> {
        let judges_work_tree = self.trust.is_none() && head.is_none() && self.repo.root().is_some();
        Ok(judges_work_tree.then(|| self.repo.work_tree()?.snapshot()).transpose()?)
    }

    pub fn base(&self, target: &Target) -> Result<GitId> {
        let hint = if target.base.is_none() { " If the base is another branch, pass --base" } else { "" };
        self.repo.resolve(&self.base_name(target)).map_err(|cause| Error::cannot(format!("{cause}{hint}")))
    }

    pub(crate) fn base_name(&self, target: &Target) -> String {
        target.base.clone().unwrap_or_else(|| self.integration_name())
    }

    /// One commit's files.
    pub(crate) fn trees_of(&self, commit: GitId) -> Result<Trees> {
        Ok(Trees::of_commit(self.repo.objects(), commit)?)
    }

    /// Those whose commits would bar them from signing an acceptance.
    pub(crate) fn acceptors(&self) -> Vec<&Identity> {
        let signers = self.policy().into_iter().flat_map(|policy| &policy.signers);
        signers.filter(|signer| signer.roles.contains(&Role::Qa)).map(|signer| &signer.identity).collect()
    }
}

impl Inspection<'_> {
    pub fn gate(&self) -> Gate<'_> {
        let Self { workspace, candidate, trees, ledger, .. } = self;
        Gate { candidate, files: &**trees, ledger, policy: workspace.policy(), when: self.when }
    }

    /// The gate's verdict on the whole branch.
    pub fn verdict(&mut self) -> Result<Verdict> {
        let verdict = self.gate().judge()?;
        let lacks_a_record =
            verdict.deliveries.iter().flat_map(|chain| &chain.steps).any(|step| step.lacking.is_some());
        if lacks_a_record && self.recover_deleted()? { Ok(self.gate().judge()?) } else { Ok(verdict) }
    }

    /// Runs `attempt`, and runs it again if it is refused and the ledger turns out to have lost records.
    pub fn attempt<T>(&mut self, attempt: impl Fn(&Self) -> Result<T>) -> Result<T> {
        match attempt(self) {
            Err(Error::Refused(_)) if self.recover_deleted()? => attempt(self),
            outcome => outcome,
        }
    }

    /// Searches the ledger's history, which only a verdict that would otherwise block has to pay for. It blocks all
    /// the same if that history is not here.
    fn recover_deleted(&mut self) -> Result<bool> {
        let found = self.reader.lost(&self.workspace.repo.shared_dir().join("searched")).unwrap_or_default();
        let any = !found.is_empty();
        if any {
            self.workspace.file_with_withdrawals(found, &mut self.reader, &mut self.ledger)?;
            self.consult_forge(self.gate().when)?;
        }
        Ok(any)
    }

    pub(super) fn read_whole_ledger(&mut self) -> Result<()> {
        let found = self.reader.since(None).map_err(may_hide_withdrawal)?;
        self.workspace.file_away(found, &mut self.ledger)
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
        let claimed = self.candidate.deliveries.iter().map(|delivery| &delivery.slug).chain(&self.candidate.unreadable);
        let wanted: Vec<&Slug> = slug.map_or_else(|| claimed.collect(), |slug| vec![slug]);
        wanted.into_iter().map(|slug| self.delivery(slug)).collect()
    }

    /// Counts a record as if it were in the ledger.
    pub fn assume(&mut self, record: &Sealed) {
        let file = ledger::path_of(record).to_string();
        self.ledger.entry(record.delivery.clone()).or_default().add(&file, AnyRecord::open(&file, &record.bytes));
    }

    /// Without a policy, the latest `verify` in this checkout is evidence.
    fn add_local_runs(&mut self) -> Result<()> {
        let slugs: Vec<Slug> = self.ledger.keys().cloned().collect();
        for slug in slugs {
            if let Some(evidence) = runs::latest_passing(&self.workspace.repo, &slug) {
                self.assume(&Draft::new(&evidence)?.seal(None)?);
            }
        }
        Ok(())
    }
}

/// The merge base, the branch and its trees. A branch with several merge bases is refused.
pub(super) fn sole_fork(objects: &Objects, tips: Tips, signers: &[&Identity]) -> Result<(GitId, Branch, Box<Trees>)> {
    match objects.fork(tips, signers)? {
        Fork::One { commit, branch, trees } => Ok((commit, branch, trees)),
        Fork::Several(bases) => Err(findings::several_merge_bases(&bases).into()),
    }
}

pub(crate) fn unknown(slug: &Slug) -> Finding {
    let message = Message::DeliveryNotAdded { slug: slug.clone() };
    Finding::new(Code::DeliveryUnknown, slug, message, Remedy::CheckNameAndRange).with_command("status")
}
