//! Starting a project or a decision.

use std::collections::BTreeSet;

use clap::Args;

use super::{
    documents::{init_project, new_decision},
    page::decision_page,
};
use crate::{
    cli::{Common, Exit, choices::one_of},
    language::phrase,
    names::RepoPath,
    text::escape::quoted,
    tools::agent::guide::{
        clients::{AgentClient, install_clients},
        command::installed_page,
    },
    workflow::Result,
};

#[derive(Args)]
pub struct InitArgs {
    /// The project's name [default: its folder's]
    #[arg(long)]
    name: Option<String>,
    /// Also set up a coding agent's client
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<AgentClient>())]
    client: Vec<AgentClient>,
}

#[derive(Args)]
pub struct DecisionArgs {
    /// What is decided, in a few words
    #[arg(long)]
    title: String,
}

impl InitArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        let mut installed = install_clients(&workspace, &self.client, false)?;
        installed.files.splice(..0, init_project(&workspace, self.name.as_deref())?.files);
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

impl DecisionArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let written = new_decision(&common.workspace()?, &self.title)?;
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
