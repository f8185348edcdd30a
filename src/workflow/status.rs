//! Where each delivery on a branch stands.

use super::{Inspection, Result};
use crate::{
    documents::paths,
    dossier::status::{Checked, Progress, Standing, Status, commit_commands},
    gate::{Files, Side, Verdict},
    names::{RepoPath, Slug},
    text::escape::quoted,
    tools::team::tasks::task_progress,
};

impl Inspection<'_> {
    /// The verdict on one delivery, with its lead time.
    pub fn checked(&mut self, slug: &Slug) -> Result<Checked> {
        let verdict = self.check(slug)?;
        let lead_time = verdict.chain(slug).map(|chain| self.lead_time(chain)).transpose()?;
        Ok(Checked { verdict, lead_time })
    }

    /// Unlike `check`, this does not search the ledger's whole history for a record that is lacking.
    pub fn status(&self) -> Result<Status> {
        let verdict = self.gate().judge()?;
        let mut deliveries = Vec::new();
        for chain in &verdict.deliveries {
            let (progress, tasks) = (Progress::of(&verdict, chain), task_progress(self, &chain.slug));
            deliveries.push(Standing { progress, tasks, lead_time: Some(self.lead_time(chain)?) });
        }
        let unreadable = self.candidate.unreadable.iter().map(|slug| Progress::unreadable(&verdict, slug));
        deliveries.extend(unreadable.map(|progress| Standing { progress, tasks: Vec::new(), lead_time: None }));
        let closed = self.trees.list(Side::Base, &RepoPath::new(paths::DELIVERIES))?;
        Ok(Status {
            to_merge: self.to_merge(&verdict)?,
            is_under_policy: self.workspace.policy().is_some(),
            findings: if deliveries.is_empty() { verdict.findings } else { Vec::new() },
            closed: closed.iter().filter_map(|folder| str::from_utf8(folder.file_name()).ok()?.parse().ok()).collect(),
            deliveries,
        })
    }

    /// `merge-check` judges a commit, so what is only in the work tree must be committed first.
    fn to_merge(&self, verdict: &Verdict) -> Result<Vec<String>> {
        let Some(first) = verdict.deliveries.first().filter(|_| verdict.may_merge()) else { return Ok(Vec::new()) };
        let is_committed = self.trees.objects().commit(self.tips.head)?.tree == self.candidate.branch.tree;
        let commit = commit_commands(&first.title).into_iter().filter(|_| !is_committed);
        let branch = self.is_on_base().then(|| format!("git switch --create {}", first.slug));
        let check = format!("countersign merge-check --base {}", quoted(&self.base_name));
        Ok(branch.into_iter().chain(commit).chain([check]).collect())
    }

    /// A commit here would move the base itself, and leave `merge-check` nothing to judge.
    fn is_on_base(&self) -> bool {
        let base = self.base_name.strip_prefix("refs/heads/").unwrap_or(&self.base_name);
        self.workspace.repo.current_branch().is_some_and(|branch| branch == base)
    }
}
