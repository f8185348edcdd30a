//! Looking into the ledger.

use clap::Subcommand;
use countersign::{dossier::records, names::Slug, workflow::Result};

use super::{Common, Exit};

#[derive(Subcommand)]
pub enum Ledger {
    /// List records, each with why it counts or does not
    List {
        /// Only this delivery's
        slug: Option<Slug>,
    },
    /// Show all that one record says
    Show {
        /// The start of the record's id
        record: String,
    },
}

impl Ledger {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (workspace, target) = (common.workspace()?, common.target());
        match self {
            Self::List { slug } => {
                common.emit(&workspace.records(slug.as_ref(), &target)?, |all| records::list(all))?
            }
            Self::Show { record } => common.emit(&workspace.record(&record, &target)?, records::show)?,
        }
        Ok(Exit::Passed)
    }
}
