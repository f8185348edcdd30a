//! What a coding agent runs, and setting its client up.

use clap::Args;

use super::{
    Activity,
    clients::{AgentClient, Installed, edited_skills, install_clients},
    context::{self, DEFAULT_BUDGET, context_for},
    guidance_for, sole_delivery,
};
use crate::{
    cli::{Common, Exit, choices::one_of, output},
    language::listed,
    names::Slug,
    pages::{Page, Tone, verdict},
    say,
    tools::scaffold::page::written_page,
    workflow::Result,
};

#[derive(Args)]
pub struct InstallArgs {
    /// The coding agent's client
    #[arg(long, required = true, value_delimiter = ',', ignore_case = true, value_parser = one_of::<AgentClient>())]
    client: Vec<AgentClient>,
    /// Replace skills that differ from this version's, keeping a copy of each
    #[arg(long)]
    update: bool,
}

#[derive(Args)]
pub struct PhaseArgs {
    /// The work to be guided through
    #[arg(ignore_case = true, value_parser = one_of::<Activity>())]
    name: Activity,
    #[command(flatten)]
    context: ContextArgs,
}

#[derive(Args)]
pub struct ContextArgs {
    /// The delivery [default: the branch's only one]
    slug: Option<Slug>,
    /// The most text of the project's to include
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
}

impl InstallArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let installed = install_clients(&common.workspace()?, &self.client, self.update)?;
        common.emit(&installed, installed_page).map(|()| Exit::Passed)
    }
}

impl PhaseArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let ContextArgs { slug, budget } = self.context;
        let workspace = common.workspace()?;
        let edited = edited_skills(&workspace);
        if !edited.is_empty() {
            output::note(say!("doctor.skills-differ", paths = listed(edited)));
        }
        let guidance =
            guidance_for(&mut workspace.inspect_as_signed(&common.target())?, self.name, slug.as_ref(), budget)?;
        common.emit(&guidance, |guidance| {
            let mut page = Page::default();
            page.heading(format!("Workflow: {}", guidance.phase)).verbatim("markdown", &guidance.workflow);
            page.heading("Rules").verbatim("markdown", guidance.rules);
            page.heading("Context").blocks.extend(context_page(&guidance.context).blocks);
            page
        })?;
        Ok(Exit::Passed)
    }
}

impl ContextArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        let mut inspection = workspace.inspect_as_signed(&common.target())?;
        let slug = self.slug.or_else(|| sole_delivery(&inspection));
        slug.iter().try_for_each(|slug| inspection.delivery(slug).map(drop))?;
        let verdict = inspection.verdict()?;
        common
            .emit(&context_for(&inspection, &verdict, slug.as_ref(), self.budget)?, context_page)
            .map(|()| Exit::Passed)
    }
}

pub fn installed_page(Installed { files, kept, saved }: &Installed) -> Page {
    let mut page = written_page(files);
    for path in saved {
        page.labelled(Tone::Warning, "saved the old one as", path.to_string());
    }
    for path in kept {
        page.labelled(Tone::Warning, "kept", format!("{path}, which differs; --update replaces it"));
    }
    page
}

fn context_page(context: &context::AgentContext) -> Page {
    let mut page = Page::default();
    verdict::findings(&mut page, Tone::Warning, context.next.as_slice());
    for section in &context.sections {
        page.heading(&section.title).verbatim("markdown", &section.text);
    }
    if !context.left_out.is_empty() {
        let more = (context.more_left_out > 0).then(|| format!("and {} more", context.more_left_out));
        page.heading("Left out, to keep within --budget").list(context.left_out.iter().cloned().chain(more));
    }
    page
}
