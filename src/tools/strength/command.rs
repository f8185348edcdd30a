//! Grading criteria by mutation.

use std::{
    collections::BTreeMap,
    num::{NonZeroU32, NonZeroUsize},
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    badge,
    brief::find::GradedTree,
    delivery::grade_deliveries,
    options::{Overrides, ResultSource, RunSettings},
    regression::Comparison,
    specs::{GradedSpecs, Specs, grade_specs, is_in_repository, without_git, works_by_deliveries},
};
use crate::{
    chain::part::RunPart,
    cli::{
        Common, Exit,
        common::open_here,
        environment::{current_folder, now},
        results::Ending,
        testing::interruption,
    },
    documents::{Percent, StrengthGate},
    gate::Finding,
    names::{GitId, Globs, Id, Slug},
    pages::{Page, Tone, strength, verdict},
    platform,
    record::{Edit, Graded, LandedGrade, Strength, Tally},
    runner,
    workflow::{Error, Result, files},
};

#[derive(Args)]
pub struct StrengthArgs {
    /// The delivery [default: every one that the branch claims; in a project with none, its specs]
    #[arg(conflicts_with_all = ["spec", "all_specs", "source", "report", "allow_removal"])]
    slug: Option<Slug>,
    /// Mutate the plan's whole scope, and not only the changed lines
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    options: SpecOptions,
    /// The share of its mutants that a criterion's tests must kill, for this run only
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    threshold: Option<Percent>,
    /// The most mutants for one criterion, for this run only
    #[arg(long, value_name = "N")]
    cap: Option<NonZeroU32>,
    /// How many test commands run at once [default: the base's strength_jobs, or one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time limit for each command [default: the base's verify_timeout_minutes]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Pass on a variable whose name only looks like a secret's
    #[arg(long, value_name = "NAME")]
    keep_env: Vec<String>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Try only this share of the mutants, such as 2/4
    #[arg(long, value_name = "I/N", requires = "out", conflicts_with = "merge")]
    shard: Option<RunPart>,
    /// Where the shard's results go
    #[arg(long, value_name = "FILE", requires = "shard")]
    out: Option<PathBuf>,
    /// Run nothing, and grade from the files of every shard
    #[arg(long, value_name = "FILE", num_args = 1..)]
    merge: Vec<PathBuf>,
    /// Also write an SVG image that says how many criteria are kept
    #[arg(long, value_name = "FILE", conflicts_with = "shard")]
    badge: Option<PathBuf>,
}

// The MCP server takes these too.
#[derive(Args)]
pub struct SpecOptions {
    /// Grade the criteria of this spec, in any dialect, with no delivery
    #[arg(long, value_name = "FILE")]
    spec: Vec<PathBuf>,
    /// Grade every spec that `trace` finds, even if the project has deliveries
    #[arg(long, conflicts_with = "spec")]
    all_specs: bool,
    /// The command that runs chosen tests, such as 'pytest --junitxml={report} {tests}' [default: the plan's; for
    /// specs, the project's usual one]
    #[arg(long, value_name = "COMMAND")]
    select: Option<String>,
    /// Grade specs, and mutate only these files [default: all code but the tests]
    #[arg(long, value_name = "GLOB")]
    source: Vec<String>,
    /// Grade specs, with a command that has no {report} and writes its test reports here
    #[arg(long, value_name = "GLOB")]
    report: Vec<String>,
    /// What the grades must meet: off, no-broken, no-regression or all-kept [default: as in force]
    #[arg(long)]
    gate: Option<StrengthGate>,
    /// Grade specs, and take it for no regression if a criterion is deleted from them
    #[arg(long)]
    allow_removal: bool,
}

impl SpecOptions {
    pub fn asks_for_specs(&self) -> bool {
        let Self { spec, all_specs, source, report, allow_removal, .. } = self;
        *all_specs || *allow_removal || !spec.is_empty() || !source.is_empty() || !report.is_empty()
    }

    pub fn specs(&self, folder: &Path) -> Result<Specs> {
        let globs = |patterns: &[String]| Globs::new(patterns).map_err(Error::cannot);
        Ok(Specs {
            files: self.spec.clone(),
            folder: folder.into(),
            sources: globs(&self.source)?,
            reports: globs(&self.report)?,
            allows_removal: self.allow_removal,
            least_gate: StrengthGate::Off,
        })
    }

    pub fn overrides(&self) -> Overrides<'_> {
        Overrides { select: self.select.as_deref(), gate: self.gate, ..Overrides::default() }
    }
}

impl StrengthArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        self.badge.as_deref().map_or(Ok(()), badge::refuse_other_file)?;
        let (assessed, base) = self.assess(common)?;
        if let (Some(shard), Some(out)) = (self.shard, &self.out) {
            common.emit(&Shard { shard, out }, |_| {
                let text = format!("shard {shard} in {}. Grades come from `--merge` with every shard.", out.display());
                Page::default().labelled(Tone::Good, "written", text).clone()
            })?;
            return Ok(Exit::Passed);
        }
        let grades = Grades::of(&assessed, base.as_ref());
        self.badge.iter().try_for_each(|path| files::write(path, badge::svg(&grades.criteria).as_bytes()))?;
        common.emit(&grades, |_| {
            let mut page = Page::default();
            for GradedTree { delivery, strength, .. } in &assessed {
                page.heading(delivery.as_ref().map_or("Strength".into(), |slug| format!("Strength of {slug}")));
                strength::section(&mut page, strength);
            }
            if assessed.is_empty() {
                page.line("The branch claims no delivery, so there is nothing to grade. See --all-specs.");
            }
            base.iter().for_each(|base| base.section(&mut page));
            verdict::findings(&mut page, Tone::Bad, &grades.findings);
            page
        })?;
        Ok(Exit::passed_if(grades.findings.is_empty()))
    }

    fn assess(&self, common: &Common) -> Result<(Vec<GradedTree>, Option<Comparison>)> {
        let (folder, aside) = (current_folder()?, platform::private_folder().map_err(Error::cannot)?);
        let is_without_git = self.slug.is_none() && !is_in_repository(&folder) && open_here().is_err();
        let workspace = if is_without_git { without_git(&folder, aside.path(), now())? } else { common.workspace()? };
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {elapsed}").map_err(Error::cannot)?;
        let bar = ProgressBar::new(0).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
        let settings = RunSettings {
            environment: &runner::scrub(std::env::vars_os(), &self.keep_env).kept,
            time_limit: self.timeout.map(|seconds| Duration::from_secs(seconds.into())),
            interrupted: &*interruption()?,
            progress: &|doing, done, total| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
                bar.set_message(doing.to_owned());
            },
            jobs: self.jobs.map(Into::into),
            work: match (self.shard, &self.out) {
                (Some(shard), Some(out)) => ResultSource::Shard(shard, out),
                _ if !self.merge.is_empty() => ResultSource::Merge(&self.merge),
                _ if self.no_cache => ResultSource::Afresh,
                _ => ResultSource::Cached,
            },
        };
        let (Self { all, threshold, .. }, target) = (self, common.target());
        let overrides =
            Overrides { all: *all, threshold: *threshold, cap: self.cap.map(Into::into), ..self.options.overrides() };
        if self.slug.is_some() || (!self.options.asks_for_specs() && works_by_deliveries(&workspace, &target)?) {
            if is_without_git {
                return Err(Error::cannot("deliveries are graded only in a git repository. See --all-specs"));
            }
            let graded = grade_deliveries(&workspace.inspect(&target)?, self.slug.as_ref(), &overrides, &settings)?;
            return Ok((graded, None));
        }
        let GradedSpecs { graded, base } =
            grade_specs(&workspace, &target, &self.options.specs(&folder)?, &overrides, &settings)?;
        Ok((graded, base))
    }
}

fn percent(text: &str) -> std::result::Result<Percent, Box<dyn std::error::Error + Send + Sync>> {
    Ok(text.trim_end_matches('%').parse::<f64>()?.try_into()?)
}

#[derive(Serialize, JsonSchema)]
pub struct Shard<'a> {
    pub shard: RunPart,
    pub out: &'a Path,
}

#[derive(Serialize, JsonSchema)]
pub struct Grades<'a> {
    pub outcome: Ending,
    pub criteria: Vec<&'a Graded>,
    pub runs: Vec<Mutation<'a>>,
    /// For specs, if the gate compares them with the base.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<&'a Comparison>,
    pub findings: Vec<Finding>,
}

impl<'a> Grades<'a> {
    pub fn of(assessed: &'a [GradedTree], base: Option<&'a Comparison>) -> Self {
        let findings: Vec<_> = assessed.iter().flat_map(|one| one.findings.clone()).collect();
        let criteria = assessed.iter().flat_map(|one| &one.strength.criteria).collect();
        Self {
            outcome: Ending::of(&findings),
            criteria,
            runs: assessed.iter().map(Mutation::of).collect(),
            base,
            findings,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Mutation<'a> {
    delivery: Option<&'a Slug>,
    tree: GitId,
    threshold: Percent,
    cap: u32,
    mutants: &'a Tally,
    unkilled: &'a [Edit],
    baseline: Option<&'a BTreeMap<Id, LandedGrade>>,
}

impl<'a> Mutation<'a> {
    pub fn of(GradedTree { delivery, tree, strength, .. }: &'a GradedTree) -> Self {
        let Strength { threshold, cap, mutants, unkilled, baseline, .. } = strength;
        let (delivery, baseline) = (delivery.as_ref(), baseline.as_ref());
        Self { delivery, tree: *tree, threshold: *threshold, cap: *cap, mutants, unkilled, baseline }
    }
}
