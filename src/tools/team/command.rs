//! Helpers for everyday work. They give no verdict: each exits 0 if it could do its job.

use std::path::PathBuf;

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    initiative::{list_initiatives, plan_delivery},
    overview::team_overview,
    page::{self, Initiative},
    roadmap::Planned,
    shared_contract::{Shared, list_pins, pin_contract},
};
use crate::{
    chain::tasks::{check_task, finish_task, reopen_task, task_progress},
    cli::{Common, Exit, testing::interruption},
    documents::paths,
    names::{Id, RepoPath, Slug},
    pages::{
        Page, Tone,
        status::{self, TaskProgress},
    },
    runner::scrub,
    tools::scaffold::page::{decision_page, written_page},
    workflow::Result,
};

#[derive(Args)]
pub struct TaskDoneArgs {
    /// The delivery
    slug: Slug,
    /// The task's id in the plan, such as T1
    task: Id,
    /// What whoever goes on should know
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Mark it as open again
    #[arg(long, conflicts_with = "note")]
    undo: bool,
}

#[derive(Args)]
pub struct TeamArgs {}

#[derive(Args)]
pub struct InitiativeArgs {
    /// The roadmap [default: all of them]
    name: Option<Slug>,
    /// Add this delivery to it, and start the roadmap if there is none
    #[arg(long, value_name = "SLUG", requires = "name")]
    add: Option<Slug>,
    /// The added delivery's title
    #[arg(long, requires = "add")]
    title: Option<String>,
    /// The deliveries of the roadmap that must land before it
    #[arg(long, value_name = "SLUG", value_delimiter = ',', requires = "add")]
    depends_on: Vec<Slug>,
}

#[derive(Args)]
pub struct ContractPinArgs {
    /// A name for the shared contract [default: list the pins]
    #[arg(requires = "from")]
    name: Option<Slug>,
    /// A clone of the repository that holds it
    #[arg(long, value_name = "DIR", requires = "name")]
    from: Option<PathBuf>,
    /// The commit to take it from
    #[arg(long, value_name = "REV", default_value = "HEAD", requires = "from")]
    rev: String,
    /// Its path there
    #[arg(long, value_parser = paths::in_project, default_value = ".countersign/contract.md", requires = "from")]
    path: RepoPath,
}

impl TaskDoneArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (workspace, slug) = (common.workspace()?, &self.slug);
        let inspection = workspace.inspect(&common.target())?;
        if self.undo {
            reopen_task(&inspection, slug, &self.task)
        } else {
            let environment = scrub(std::env::vars_os(), &[]).kept;
            check_task(&inspection, slug, &self.task, &environment, &*interruption()?, &mut std::io::stderr())?;
            finish_task(&inspection, slug, &self.task, self.note)
        }?;
        let tasks = task_progress(&inspection, slug);
        common.emit(&Tasks { delivery: slug, tasks: &tasks }, |_| {
            let mut page = Page::default();
            status::tasks(&mut page, &tasks);
            match tasks.iter().find(|task| task.done_at.is_none()) {
                Some(next) => page
                    .line(format!("Once {} is done:", next.id))
                    .command(format!("countersign task-done {slug} {}", next.id)),
                None => page.then_status(),
            };
            page
        })?;
        Ok(Exit::Passed)
    }
}

impl TeamArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        common.emit(&team_overview(&common.workspace()?, &common.target())?, page::page).map(|()| Exit::Passed)
    }
}

impl InitiativeArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        let (Some(name), Some(slug)) = (&self.name, self.add) else {
            let all = list_initiatives(&workspace, self.name.as_ref(), &common.target())?;
            return common.emit(&Initiatives { initiatives: &all }, |_| page::initiatives(&all)).map(|()| Exit::Passed);
        };
        let written =
            plan_delivery(&workspace, name, Planned { slug, title: self.title, depends_on: self.depends_on })?;
        common.emit(&written, |written| {
            let mut page = written_page(&written.files);
            page.line("Like any file, it lands in a delivery's scope. To see what can start:");
            page.command(format!("countersign initiative {name}"));
            page
        })?;
        Ok(Exit::Passed)
    }
}

impl ContractPinArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        let pinned = match self.name.as_ref().zip(self.from.as_deref()) {
            Some((name, clone)) => {
                pin_contract(&workspace, name, Shared { clone, revision: &self.rev, path: &self.path })?
            }
            None => list_pins(&workspace)?,
        };
        common.emit(&pinned, |pinned| {
            let mut page = Page::default();
            for pin in &pinned.pins {
                let (tone, label) =
                    if pin.is_edited { (Tone::Warning, "edited since") } else { (Tone::Good, "pinned") };
                page.labelled(tone, label, format!("{} at {}", pin.name, pin.commit));
            }
            if pinned.pins.is_empty() {
                page.line("No shared contract is pinned. To pin one:")
                    .command("countersign contract-pin NAME --from DIR");
            } else if !pinned.files.is_empty() {
                page.blocks.extend(decision_page(&pinned.files).blocks);
            }
            page
        })?;
        Ok(Exit::Passed)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Tasks<'a> {
    pub delivery: &'a Slug,
    pub tasks: &'a [TaskProgress],
}

#[derive(Serialize, JsonSchema)]
pub struct Initiatives<'a> {
    pub initiatives: &'a [Initiative],
}
