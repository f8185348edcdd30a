//! What waits for a signer.

use clap::Args;
use countersign::{
    dossier::inbox,
    names::Identity,
    text::escape::option,
    workflow::{Error, Result, inbox::Addressee},
};

use super::{Common, Exit, keys::KeyOption, sync};

#[derive(Args)]
pub struct Inbox {
    #[command(flatten)]
    key: KeyOption,
    /// Show this identity's inbox, with no key
    #[arg(long, value_name = "ID", conflicts_with = "key")]
    identity: Option<Identity>,
    /// First fetch the remote's branches and its ledger
    #[arg(long)]
    fetch: bool,
}

impl Inbox {
    pub fn run(self, common: &Common) -> Result<Exit> {
        if common.head.is_some() {
            return Err(Error::cannot("inbox looks at every branch. For one, run `countersign status --head`"));
        }
        let workspace = common.workspace()?;
        let pen;
        let addressee = match &self.identity {
            Some(identity) => Addressee::Identity(identity),
            None => {
                pen = self.key.pen(&workspace)?;
                Addressee::Key(pen.public())
            }
        };
        let synced = self.fetch.then(|| workspace.fetch(super::common::child_environment())).transpose()?;
        let key = self.key.key.map(|path| option("key", &path.to_string_lossy())).unwrap_or_default();
        let found = inbox::Inbox { fetched: self.fetch, ..workspace.inbox(addressee, common.base.as_deref(), &key)? };
        common.emit(&found, |found| {
            let mut page = inbox::page(found);
            synced.iter().filter(|synced| synced.was_rewound).for_each(|synced| sync::describe(page.gap(), synced));
            page
        })?;
        Ok(Exit::Passed)
    }
}
