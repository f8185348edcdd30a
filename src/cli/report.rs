//! The commands that show where things stand. They give no verdict: each exits 0 if it could say.

use std::path::PathBuf;

use clap::Args;
use countersign::{
    dossier::{
        explain::{self, Explanation},
        report, status,
    },
    names::Slug,
    workflow::{Error, Result},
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

#[derive(Args)]
pub struct Explain {
    /// A finding's code, such as approval-stale [default: list them all]
    code: Option<String>,
}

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

impl Explain {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let Some(typed) = &self.code else {
            return common.emit(&Explanation::all(), |all| explain::index(all)).map(|()| Exit::Passed);
        };
        let explanation = Explanation::find(typed).map_err(|nearest| {
            let hint = nearest.map(|code| format!(". The nearest is {code}")).unwrap_or_default();
            Error::cannot(format!("no finding has the code {typed:?}{hint}"))
        })?;
        common.emit(&explanation, Explanation::page).map(|()| Exit::Passed)
    }
}
