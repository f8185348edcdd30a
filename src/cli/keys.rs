//! The options of the commands that sign, and of those that write a record.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;
use zeroize::Zeroizing;

use super::{environment::child_environment, output, sync};
use crate::{
    chain::exchange::sync_ledger,
    language::phrase,
    ledger::{self, Synced},
    names::{Digest, Slug},
    pages::Page,
    policy::Key,
    record::Sealed,
    signer::{GitSettings, SigningKey},
    workflow::{Error, RecordSigner, Result, Workspace},
};

#[derive(Args)]
pub struct KeyOption {
    /// Your SSH private key, or the .pub file of one in ssh-agent [default: git's user.signingkey]
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
}

#[derive(Args)]
pub struct PushOption {
    /// Send the ledger to the remote afterwards
    #[arg(long)]
    pub push: bool,
}

/// What a command added to the ledger.
#[derive(Serialize, JsonSchema)]
pub struct Stored {
    records: Vec<AddedRecord>,
    synced: Option<Synced>,
    #[serde(skip)]
    has_remote: bool,
}

#[derive(Serialize, JsonSchema)]
struct AddedRecord {
    id: Digest,
    delivery: Slug,
    path: String,
}

impl KeyOption {
    pub fn record_signer(&self, workspace: &Workspace) -> Result<RecordSigner> {
        workspace.require_policy()?;
        let key = signing_key(workspace, self.key.as_deref())?;
        let key = key.ok_or_else(|| Error::cannot("pass --key, or set git's user.signingkey"))?;
        Ok(RecordSigner { key, ask: ask_passphrase, announce })
    }
}

/// The one that was named, or else the one that `git commit -S` would use.
pub(super) fn signing_key(workspace: &Workspace, named: Option<&Path>) -> Result<Option<SigningKey>> {
    Ok(GitSettings::of(&workspace.repo)?.open(named, std::env::home_dir().as_deref(), child_environment())?)
}

fn announce(key: &Key) {
    if key.is_hardware() {
        output::note(phrase("keys.touch-your-key"));
    }
}

fn ask_passphrase(prompt: &str) -> io::Result<Zeroizing<String>> {
    if !io::stdin().is_terminal() && !io::stderr().is_terminal() {
        return Err(io::Error::other("there is no terminal to ask for the passphrase"));
    }
    rpassword::prompt_password(prompt).map(Zeroizing::new)
}

impl PushOption {
    pub fn store(&self, workspace: &Workspace, records: &[Sealed], message: &str) -> Result<Stored> {
        let has_remote = workspace.repo.default_remote().is_some();
        workspace.store(records, message)?;
        if self.push && !has_remote {
            return Err(Error::cannot(
                "it is in the local ledger, but there is no `origin` to push to: run `countersign sync REMOTE`",
            ));
        }
        let stored = |record: &Sealed| AddedRecord {
            id: record.id,
            delivery: record.delivery.clone(),
            path: ledger::path_of(record).to_string(),
        };
        Ok(Stored {
            records: records.iter().map(stored).collect(),
            synced: self.push.then(|| sync_ledger(workspace, None, false, child_environment())).transpose()?,
            has_remote,
        })
    }
}

impl Stored {
    pub fn describe(&self, page: &mut Page) {
        match &self.synced {
            Some(synced) => sync::describe(page, synced),
            None if self.has_remote && !self.records.is_empty() => {
                page.line(phrase("keys.not-shared-yet")).command("countersign sync");
            }
            None => {}
        }
    }
}
