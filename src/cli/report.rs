//! The commands that show where things stand. They give no verdict: each exits 0 if it could say.

use std::path::PathBuf;

use clap::Args;
use countersign::{
    dossier::{report, status},
    names::Slug,
    workflow::Result,
};

use super::{Common, Exit};

#[derive(Args)]
pub struct Report {
    /// The delivery
    slug: Slug,
    /// Write it to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Status {}

impl Report {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let dossier = common.workspace()?.report(&self.slug, &common.target())?;
        common.emit_to(self.out.as_deref(), &dossier, report::page).map(|()| Exit::Passed)
    }
}

impl Status {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let found = common.workspace()?.inspect(&common.target())?.status()?;
        common.emit(&found, status::page).map(|()| Exit::Passed)
    }
}
