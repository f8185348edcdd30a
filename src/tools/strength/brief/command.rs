//! The brief on one criterion.

use clap::Args;

use super::find::find_brief;
use crate::{
    cli::{Common, Exit},
    names::Id,
    workflow::Result,
};

#[derive(Args)]
pub struct BriefArgs {
    /// The criterion's id
    criterion: Id,
}

impl BriefArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let brief = find_brief(&common.workspace()?, &common.target(), &self.criterion)?;
        common.emit(&brief, |brief| brief.page())?;
        Ok(Exit::Passed)
    }
}
