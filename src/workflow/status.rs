//! Where each delivery on a branch stands.

use super::{Inspection, Result};
use crate::{
    documents::paths,
    dossier::status::{Progress, Status},
    gate::{Files, Side},
    names::RepoPath,
};

impl Inspection<'_> {
    /// Unlike `check`, this does not search the ledger's whole history for a record that is lacking.
    pub fn status(&self) -> Result<Status> {
        let verdict = self.gate().judge()?;
        let readable = verdict.deliveries.iter().map(|chain| Progress::of(&verdict, chain));
        let unreadable = self.candidate.unreadable.iter().map(|slug| Progress::unreadable(&verdict, slug));
        let deliveries: Vec<Progress> = readable.chain(unreadable).collect();
        let closed = self.trees.list(Side::Base, &RepoPath::new(paths::DELIVERIES))?;
        Ok(Status {
            findings: if deliveries.is_empty() { verdict.findings } else { Vec::new() },
            closed: closed.iter().filter_map(|folder| str::from_utf8(folder.file_name()).ok()?.parse().ok()).collect(),
            deliveries,
        })
    }
}
