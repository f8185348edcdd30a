//! Exchanging records.

use std::path::PathBuf;

use clap::Args;
use countersign::{
    dossier::{Page, Tone},
    language::phrase,
    ledger::{BRANCH, Synced},
    say,
    workflow::Result,
};

use super::{Common, Exit, common::child_environment, results};

#[derive(Args)]
pub struct Sync {
    /// The remote [default: origin, or the only one]
    remote: Option<String>,
    /// First add a record that someone wrote with --out
    #[arg(long, value_name = "FILE")]
    import: Vec<PathBuf>,
    /// Fetch, and push nothing
    #[arg(long)]
    fetch_only: bool,
}

impl Sync {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        let imported = if self.import.is_empty() { Vec::new() } else { workspace.import(&self.import)? };
        let is_only_import = !imported.is_empty() && self.remote.is_none() && workspace.repo.remotes().is_empty();
        let exchange = || workspace.sync(self.remote.as_deref(), self.fetch_only, child_environment());
        let synced = (!is_only_import).then(exchange).transpose()?;
        let ids: Vec<_> = imported.iter().map(|record| record.id).collect();
        common.emit(&results::Exchanged { imported: ids, synced: synced.as_ref() }, |_| {
            let mut page = Page::default();
            for record in &imported {
                page.labelled(Tone::Good, "imported", format!("record {} of {}", record.id.short(), record.delivery));
            }
            synced.iter().for_each(|synced| describe(&mut page, synced));
            page
        })?;
        Ok(Exit::Passed)
    }
}

pub fn describe(page: &mut Page, synced: &Synced) {
    let Synced { remote, received, sent, was_rewound } = synced;
    page.labelled(Tone::Good, phrase("sync.synced"), say!("sync.with-received-sent", remote, received, sent));
    if *was_rewound {
        let warning = format!(
            "the ledger on {remote} was rewound or deleted. This clone kept what it had, and a sync that pushes \
             restores it. Have the forge refuse force-pushes to {BRANCH}, and its deletion"
        );
        page.labelled(Tone::Warning, "warning", warning);
    }
}
