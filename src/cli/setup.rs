//! Starting a project, a delivery or a decision.

use clap::Args;
use countersign::{
    documents::{Kind, Risk, Spec, paths},
    dossier::{Page, Tone},
    names::{Capability, Globs, Id, Identity, RepoPath, Slug},
    workflow::{Error, Result, Workspace, guide::clients::Client, scaffold::Outline},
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
pub struct New {
    /// A short name for the delivery, such as password-reset
    slug: Slug,
    /// What it is, in a few words [default: the name]
    #[arg(long)]
    title: Option<String>,
    /// The living spec that holds its requirements
    #[arg(long)]
    capability: Option<Capability>,
    /// Who answers for it, and so may approve no phase of it [default: git's user.email]
    #[arg(long, value_name = "ID")]
    owner: Option<Identity>,
    /// feature, fix, chore, hotfix or revert
    #[arg(long, default_value_t)]
    kind: Kind,
    /// low, normal or high
    #[arg(long, default_value_t)]
    risk: Risk,
    /// Its id in your tracker
    #[arg(long)]
    ticket: Option<String>,
    /// Why it is needed
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,
    /// An existing requirement that it changes [default for a feature: a new one]
    #[arg(long, value_name = "ID")]
    requirement: Vec<Id>,
    /// Paths that it may change, such as 'src/**'
    #[arg(long, value_name = "GLOB")]
    scope: Vec<String>,
    /// A command that tests it
    #[arg(long, value_name = "COMMAND")]
    verify: Vec<String>,
    /// A JUnit file that those commands write
    #[arg(long, value_name = "GLOB")]
    report: Vec<String>,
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
            page.line("Commit that to your main branch, whose copy the gate obeys. Then, on a new branch:");
            page.command("countersign new SLUG --title TITLE --capability NAME");
            page
        })?;
        Ok(Exit::Passed)
    }
}

impl New {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        let written = workspace.new_delivery(self.outline(&workspace)?)?;
        common.emit(&written, |written| {
            let mut page = written_page(&written.files);
            let commit = if workspace.policy().is_some() { " and commit" } else { "" };
            page.line(format!("Fill them in{commit}. This says what is still missing:")).command("countersign status");
            page
        })?;
        Ok(Exit::Passed)
    }

    fn outline(self, workspace: &Workspace) -> Result<Outline> {
        let owner = match self.owner {
            Some(owner) => owner,
            None => {
                let email = workspace.repo.user_setting("user.email")?;
                email
                    .ok_or_else(|| Error::cannot("give --owner, or set git's user.email"))?
                    .parse()
                    .map_err(Error::cannot)?
            }
        };
        let spec = Spec {
            title: self.title.filter(|title| !title.trim().is_empty()).unwrap_or_else(|| self.slug.to_string()),
            capability: self.capability,
            owner,
            kind: self.kind,
            risk: self.risk,
            ticket: self.ticket,
            requirements: self.requirement,
            sources: Vec::new(),
            reverts: None,
            depends_on: Vec::new(),
            created: Some(workspace.now),
            intent: self.intent.unwrap_or_default(),
            unfinished: Vec::new(),
        };
        let [scope, reports] = [self.scope, self.report].map(|patterns| Globs::new(patterns).map_err(Error::cannot));
        Ok(Outline { slug: self.slug, spec, scope: scope?, commands: self.verify, reports: reports? })
    }
}

impl Decision {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let written = common.workspace()?.new_decision(&self.title)?;
        common.emit(&written, |written| {
            let mut page = written_page(&written.files);
            let (contract, decisions) = (paths::contract(), paths::DECISIONS);
            page.line(format!("Fill it in, edit {contract}, and add that and {decisions}/** to your plan's scope."));
            page
        })?;
        Ok(Exit::Passed)
    }
}

pub fn written_page(files: &[RepoPath]) -> Page {
    let mut page = Page::default();
    for path in files {
        page.labelled(Tone::Good, "wrote", path.to_string());
    }
    if files.is_empty() {
        page.line("It is all there already, and nothing was changed.");
    }
    page
}
