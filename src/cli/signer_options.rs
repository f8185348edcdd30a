//! The options of every command by which a person signs: with which key, and where the record goes.

use std::path::PathBuf;

use clap::Args;

use super::{
    Common,
    common::open_here,
    environment::child_environment,
    keys::{KeyOption, PushOption, Stored},
};
use crate::{
    chain::exchange::fetch_branches,
    names::Identity,
    pages::Page,
    record::Sealed,
    say,
    workflow::{Result, Workspace, files},
};

#[derive(Args)]
pub(super) struct SignerOptions {
    #[command(flatten)]
    pub key: KeyOption,
    /// Refuse unless the key is enrolled under this identity
    #[arg(long, value_name = "ID")]
    pub identity: Option<Identity>,
    #[command(flatten)]
    push: PushOption,
    /// Write the record to a file and not to the ledger, for someone else to `sync --import`
    #[arg(long, value_name = "FILE", conflicts_with = "push")]
    out: Option<PathBuf>,
}

impl SignerOptions {
    /// A record notes what had landed, and an old tip would date it before a merge that it followed. So `--push` fetches
    /// first. If the remote is down the record is still made, as a withdrawal must be, and the push says so.
    pub fn workspace(&self, common: &Common) -> Result<Workspace> {
        if self.push.push {
            drop(fetch_branches(&open_here()?, child_environment()));
        }
        common.workspace()
    }

    /// `None` if it went to a file.
    pub fn keep(&self, workspace: &Workspace, record: &Sealed, message: &str) -> Result<Option<Stored>> {
        self.keep_with(workspace, record, None, message)
    }

    /// A file holds one record, so it leaves out the empty `review`. The gate can make that again.
    pub fn keep_with(
        &self,
        workspace: &Workspace,
        record: &Sealed,
        review: Option<Sealed>,
        message: &str,
    ) -> Result<Option<Stored>> {
        match &self.out {
            Some(path) => files::write(path, &record.bytes).map(|()| None),
            None => self
                .push
                .store(workspace, &Vec::from_iter(review.into_iter().chain([record.clone()])), message)
                .map(Some),
        }
    }

    pub fn describe(&self, page: &mut Page, stored: Option<&Stored>) {
        if let Some(stored) = stored {
            stored.describe(page);
        }
        if let Some(path) = &self.out {
            page.line(say!("sign.counts-once-imported", path = path.display()));
        }
    }
}
