//! The server for coding agents.

use std::path::PathBuf;

use clap::Args;

use super::Tools;
use crate::{
    cli::{
        Common, Exit,
        environment::current_folder,
        output::{self, Format},
        testing::interruption,
    },
    pages::{Page, Tone},
    runner,
    tools::agent::mcp,
    workflow::{Error, Result, files},
};

#[derive(Args)]
pub struct McpArgs {
    /// Start as if in this folder
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Pass the tests a variable whose name only looks like a secret's
    #[arg(long, value_name = "NAME")]
    keep_env: Vec<String>,
    #[cfg(feature = "strength")]
    #[command(flatten)]
    specs: crate::tools::strength::command::SpecOptions,
}

impl McpArgs {
    pub fn run(self, common: &Common) -> Exit {
        // Standard output is the protocol's, so not even an error is printed there.
        let Err(error) = self.serve(common) else { return Exit::Passed };
        output::tell(Page::default().labelled(Tone::Bad, "error", error.to_string()));
        Exit::CannotJudge
    }

    fn serve(self, common: &Common) -> Result<()> {
        if common.format != Format::Text {
            return Err(Error::cannot("`mcp` prints only its protocol, so it takes no --format"));
        }
        self.root.iter().try_for_each(|root| std::env::set_current_dir(root).map_err(files::at(root)))?;
        // Without a policy, the tools that read plain files need no repository.
        if common.policy_path()?.is_some() || common.pin()?.is_some() {
            common.workspace()?;
        }
        let (open, environment) = (|| common.workspace(), runner::scrub(std::env::vars_os(), &self.keep_env).kept);
        let folder = current_folder()?;
        let tools = Tools::new(&folder, &open, common.target(), environment)?;
        #[cfg(feature = "strength")]
        let tools = tools.with_specs(mcp::SpecSettings::new(self.specs, &folder, crate::cli::environment::now())?);
        mcp::serve(&tools, &*interruption()?)
    }
}
