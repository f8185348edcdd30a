//! The brief on one criterion.

use clap::Args;
use countersign::{names::Id, workflow::Result};

use super::{Common, Exit};

#[derive(Args)]
pub struct Brief {
    /// The criterion's id
    criterion: Id,
}

impl Brief {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let brief = common.workspace()?.brief(&common.target(), &self.criterion)?;
        common.emit(&brief, |brief| brief.page())?;
        Ok(Exit::Passed)
    }
}
