//! What this clone shows of the integration branches and the ledger, for the rules on proposals.

use crate::{
    git::Objects,
    ledger::LedgerTips,
    load::tips_to_note,
    names::GitId,
    succession::CloneHistory,
    workflow::{Result, Workspace},
};

pub(super) struct CloneFacts {
    objects: Objects,
    /// The integration branches' tips, the main one first.
    pub tips: Vec<GitId>,
    pub ledger: Vec<GitId>,
}

impl CloneFacts {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let (objects, ledger) = (workspace.repo.objects().abridging(), LedgerTips::of(&workspace.repo)?);
        Ok(Self { objects, tips: tips_to_note(&workspace.repo, workspace.policy())?, ledger: ledger.all() })
    }

    fn reaches(&self, tips: &[GitId], commit: GitId) -> bool {
        self.objects.exists(commit) && tips.iter().any(|tip| self.objects.is_ancestor(commit, *tip).unwrap_or(false))
    }
}

impl CloneHistory for CloneFacts {
    fn has_landed(&self, commit: GitId) -> bool {
        self.reaches(&self.tips, commit)
    }

    fn is_in_ledger(&self, commit: GitId) -> bool {
        self.reaches(&self.ledger, commit)
    }
}
