//! Reading specs and reports, and following criteria to their tests.

use std::path::PathBuf;

use clap::Args;

use super::{
    Inputs, Parsed, Project, check_proposal,
    drift::find_drift,
    import::{free_ids, import_spec},
    json_cases::JsonCases,
    page as view, parse,
};
use crate::{
    cli::{
        Common, Exit,
        common::open_here,
        environment::current_folder,
        output::{self, Format},
    },
    criteria::TestOutcome,
    language::{Joined, Language, Worded},
    names::{Capability, Globs, Slug},
    workflow::{Error, Inspection, Result, Target, Workspace},
};

#[derive(Args)]
pub struct ParseArgs {
    /// A spec in any dialect, or a test report
    file: PathBuf,
}

#[derive(Args)]
struct InputOptions {
    /// A spec [default: those in the usual folders]
    #[arg(long = "spec", value_name = "FILE", num_args = 1..)]
    specs: Vec<PathBuf>,
    /// A test report: JUnit XML, TRX, or the XML of NUnit, xUnit.net or TestNG. Several count as one run
    #[arg(long = "junit", value_name = "FILE", num_args = 1..)]
    reports: Vec<PathBuf>,
    /// A folder to search for citations [default: the whole project]
    #[arg(long = "src", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

#[derive(Args)]
pub struct TraceArgs {
    #[command(flatten)]
    inputs: InputOptions,
    /// Exit with 1 unless every id is passing or manual, nothing dangles, and the run is green
    #[arg(long)]
    strict: bool,
    /// Count a test that passed only on a retry
    #[arg(long)]
    allow_flaky: bool,
    /// Write the result to a file, and print only the summary line
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Send each passing test and its criterion to a model, which may lower the status to doubted. With --strict,
    /// exit with 2 if it leaves an id unjudged
    #[cfg(feature = "model")]
    #[arg(long)]
    judge: bool,
    /// With --base, ask a model whether the diff meets each criterion that has no test. No status changes
    #[cfg(feature = "model")]
    #[arg(long)]
    assess: bool,
    #[cfg(feature = "model")]
    #[command(flatten)]
    model: crate::tools::model::command::ModelOptions,
}

#[derive(Args)]
pub struct BindArgs {
    /// The delivery [default: every spec; with --write, the one that the branch adds]
    #[arg(conflicts_with = "specs")]
    slug: Option<Slug>,
    #[command(flatten)]
    inputs: InputOptions,
    /// Name each citing test under the plan's Proof
    #[arg(long, conflicts_with = "specs")]
    write: bool,
}

#[derive(Args)]
pub struct DriftArgs {
    /// Look only at the files that match [default: `code` in the base's onspec.config.json, else all]
    #[arg(long, value_name = "GLOB")]
    code: Vec<String>,
    /// Exit with 1 if there is drift
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
pub struct LintArgs {
    /// The specs [default: those in the usual folders]
    files: Vec<PathBuf>,
    /// The same as a FILE
    #[arg(long, value_name = "FILE")]
    spec: Vec<PathBuf>,
    /// Exit with 1 if there is an error
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
pub struct ProposalCheckArgs {
    /// A spec in any dialect
    #[arg(long, value_name = "FILE")]
    spec: PathBuf,
    /// The plan, as JSON
    #[arg(long, value_name = "FILE")]
    proposal: PathBuf,
}

#[derive(Args)]
pub struct SpecBindArgs {
    /// The delivery
    slug: Slug,
    /// A spec in any dialect
    #[arg(long)]
    file: PathBuf,
    /// What goes between REQ- or AC- and the number, such as `ids` gives [default: the capability]
    #[arg(long)]
    prefix: Option<String>,
}

#[derive(Args)]
pub struct IdsArgs {
    /// The living spec
    capability: Capability,
}

impl ParseArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (mut listed, mut shown) = (JsonCases::new(), [0; 2]);
        let parsed = parse::parse(&self.file, &mut |case| {
            if common.format == Format::Json {
                listed.push(case);
                return false;
            }
            let count = &mut shown[usize::from(case.outcome == TestOutcome::Passed)];
            *count += 1;
            *count <= view::CASES_SHOWN
        })?;
        match parsed {
            Parsed::Report(report) if report.totals.tests == 0 && report.totals.suite_errors == 0 => {
                let defects = Joined::Clauses(report.defects).in_language(Language::English);
                return Err(Error::cannot(format!("{}: {defects}", self.file.display())));
            }
            Parsed::Report(report) if common.format == Format::Json => output::printed(listed.print(&report))?,
            parsed => common.emit(&parsed, view::parsed)?,
        }
        Ok(Exit::Passed)
    }
}

impl InputOptions {
    fn with(self, allow_flaky: bool) -> Inputs {
        Inputs { specs: self.specs, reports: self.reports, folders: self.folders, allow_flaky, ..Inputs::default() }
    }
}

fn project() -> Result<Project> {
    Project::around(&current_folder()?)
}

impl TraceArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (project, mut inputs) = (project()?, self.inputs.with(self.allow_flaky));
        let workspace = common.base.as_ref().map(|_| open_here()).transpose()?;
        let inspection = workspace.as_ref().map(|workspace| change_since_base(workspace, common)).transpose()?;
        inputs.changed = inspection.as_ref().map(|inspection| project.changed_files(inspection)).transpose()?;
        #[cfg(feature = "model")]
        if self.judge || self.assess {
            let needs_base = || Error::cannot("--assess reads a diff: pass --base");
            let change = self.assess.then(|| inspection.as_ref().ok_or_else(needs_base)).transpose()?;
            let asked = crate::tools::model::judged_trace::Asked { of_tests: self.judge, change };
            let exit = self.model.judge(&project, &inputs, asked, self.out.as_deref(), common)?;
            return Ok(if self.strict { exit } else { Exit::Passed });
        }
        let trace = project.trace(&inputs)?;
        common.emit_to(self.out.as_deref(), &trace, view::trace)?;
        if self.out.is_some() {
            output::print(&view::trace_summary(&trace).to_terminal())?;
        }
        Ok(Exit::passed_if(trace.summary.conforming || !self.strict))
    }
}

/// Specs and tests are read from the work tree, so the diff of any other commit would pick the wrong ones.
fn change_since_base<'a>(workspace: &'a Workspace, common: &Common) -> Result<Inspection<'a>> {
    if let Some(head) = &common.head
        && workspace.repo.resolve(head)? != workspace.repo.resolve("HEAD")?
    {
        return Err(Error::cannot(format!("trace reads the work tree, and {head} is not checked out")));
    }
    workspace.inspect(&Target { base: common.base.clone(), head: None })
}

impl BindArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (project, inputs) = (project()?, self.inputs.with(true));
        let bindings = match (self.write, self.slug) {
            (true, Some(slug)) => project.write_bindings(&slug, &inputs)?,
            (true, None) => project.write_bindings(&only_delivery(common)?, &inputs)?,
            (false, slug) => project.bindings(slug.as_ref(), &inputs)?,
        };
        common.emit(&bindings, view::bindings)?;
        Ok(Exit::passed_if(bindings.all_resolve()))
    }
}

fn only_delivery(common: &Common) -> Result<Slug> {
    match common.workspace()?.inspect(&common.target())?.deliveries(None)?.as_slice() {
        [delivery] => Ok(delivery.slug.clone()),
        all => Err(Error::cannot(format!("the branch adds {} deliveries; name the one to write to", all.len()))),
    }
}

impl DriftArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let code = Globs::new(self.code).map_err(Error::cannot)?;
        let drift = find_drift(&mut common.workspace()?.inspect(&common.target())?, &code)?;
        common.emit(&drift, view::drift)?;
        Ok(Exit::passed_if(drift.drifted.is_empty() || !self.strict))
    }
}

impl LintArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let lint = project()?.lint(&[self.files, self.spec].concat())?;
        common.emit(&lint, view::lint)?;
        Ok(Exit::passed_if(lint.errors == 0 || !self.strict))
    }
}

impl ProposalCheckArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let check = check_proposal(&self.spec, &self.proposal)?;
        common.emit(&check, view::proposal)?;
        Ok(Exit::passed_if(check.consistent))
    }
}

impl SpecBindArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let imported = import_spec(&common.workspace()?, &self.slug, &self.file, self.prefix.as_deref())?;
        common.emit(&imported, view::imported).map(|()| Exit::Passed)
    }
}

impl IdsArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        common.emit(&free_ids(&common.workspace()?, &self.capability)?, view::free_ids).map(|()| Exit::Passed)
    }
}
