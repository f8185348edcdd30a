//! Starting a project or a decision.

use std::collections::BTreeSet;

use clap::Args;
use countersign::{
    documents::paths,
    dossier::{Page, Tone},
    language::phrase,
    names::RepoPath,
    say,
    text::escape::quoted,
    workflow::{Result, guide::clients::Client},
};

use super::{
    Common, Exit,
    guide::{installed_page, one_of},
};

#[derive(Args)]
pub struct Init {
    /// The project's name [default: its folder's]
    #[arg(long)]
    name: Option<String>,
    /// Also set up a coding agent's client
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<Client>())]
    client: Vec<Client>,
}

#[derive(Args)]
pub struct Decision {
    /// What is decided, in a few words
    #[arg(long)]
    title: String,
}

impl Init {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        let mut installed = workspace.install(&self.client, false)?;
        installed.files.splice(..0, workspace.init(self.name.as_deref())?.files);
        common.emit(&installed, |installed| {
            let mut page = installed_page(installed);
            if !installed.files.is_empty() {
                let paths = pathspecs(&installed.files);
                page.line(phrase("setup.commit-to-your-main"));
                page.command(format!("git add {paths}"))
                    .command(format!("git commit --message 'Adopt Countersign' {paths}"));
                if let Some(remote) = workspace.repo.default_remote() {
                    page.command(format!("git push {} HEAD", quoted(&remote)));
                }
            }
            page.line(phrase("setup.then-start-a-delivery"))
                .command("countersign new SLUG --title TITLE --capability NAME --branch");
            page
        })?;
        Ok(Exit::Passed)
    }
}

impl Decision {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let written = common.workspace()?.new_decision(&self.title)?;
        common.emit(&written, |written| decision_page(&written.files)).map(|()| Exit::Passed)
    }
}

/// Names exactly these files from any folder, with one pattern for all of a client's skills.
fn pathspecs(files: &[RepoPath]) -> String {
    let pattern = |path: String| match path.split_once("/countersign-") {
        Some((skills, _)) => format!("':/{skills}/countersign-*'"),
        None => format!(":/{path}"),
    };
    Vec::from_iter(files.iter().map(|path| pattern(path.to_string())).collect::<BTreeSet<_>>()).join(" ")
}

pub fn decision_page(files: &[RepoPath]) -> Page {
    let (mut page, contract, decisions) = (written_page(files), paths::contract(), paths::DECISIONS);
    page.line(say!("setup.fill-in-decision", contract, decisions));
    page.then_status();
    page
}

pub fn written_page(files: &[RepoPath]) -> Page {
    let mut page = Page::default();
    for path in files {
        page.labelled(Tone::Good, phrase("setup.wrote"), path.to_string());
    }
    if files.is_empty() {
        page.line(phrase("setup.nothing-changed"));
    }
    page
}
