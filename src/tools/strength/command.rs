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
    brief::find::GradedTree,
    delivery::grade_deliveries,
    options::{Overrides, ResultSource, RunSettings},
    specs::{Specs, grade_specs, without_git},
};
use crate::{
    chain::part::RunPart,
    cli::{
        Common, Exit,
        environment::{current_folder, now},
        results::Ending,
        testing::interruption,
    },
    documents::{Percent, StrengthGate},
    gate::Finding,
    names::{GitId, Globs, Id, Slug},
    pages::{Page, Tone, strength, verdict},
    record::{Edit, Graded, LandedGrade, Strength, Tally},
    runner,
    workflow::{Error, Result},
};

#[derive(Args)]
pub struct StrengthArgs {
    /// The delivery [default: every one that the branch claims]
    slug: Option<Slug>,
    /// Mutate the plan's whole scope, and not only the changed lines
    #[arg(long)]
    all: bool,
    /// Grade the criteria of this spec, in any dialect, with no delivery
    #[arg(long, value_name = "FILE", conflicts_with = "slug")]
    spec: Vec<PathBuf>,
    /// The command that runs chosen tests, such as 'pytest --junitxml={report} {tests}' [default: the plan's; with
    /// --spec, the language's usual one]
    #[arg(long, value_name = "COMMAND")]
    select: Option<String>,
    /// With --spec, what to mutate [default: all code but the tests]
    #[arg(long, value_name = "GLOB", requires = "spec")]
    source: Vec<String>,
    /// With --spec, where a command without {report} writes its JUnit reports
    #[arg(long, value_name = "GLOB", requires = "spec")]
    report: Vec<String>,
    /// Exit with 1 unless the grades meet this: off, no-broken, no-regression or all-kept [default: as in force]
    #[arg(long)]
    gate: Option<StrengthGate>,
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
}

impl StrengthArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let assessed = self.assess(common)?;
        if let (Some(shard), Some(out)) = (self.shard, &self.out) {
            common.emit(&Shard { shard, out }, |_| {
                let text = format!("shard {shard} in {}. Grades come from `--merge` with every shard.", out.display());
                Page::default().labelled(Tone::Good, "written", text).clone()
            })?;
            return Ok(Exit::Passed);
        }
        let findings: Vec<_> = assessed.iter().flat_map(|one| one.findings.clone()).collect();
        let criteria: Vec<_> = assessed.iter().flat_map(|one| &one.strength.criteria).collect();
        let runs = assessed.iter().map(Mutation::of).collect();
        let outcome = Ending::of(&findings);
        common.emit(&Grades { outcome, criteria, runs, findings: &findings }, |_| {
            let mut page = Page::default();
            for GradedTree { delivery, strength, .. } in &assessed {
                page.heading(delivery.as_ref().map_or("Strength".into(), |slug| format!("Strength of {slug}")));
                strength::section(&mut page, strength);
            }
            if assessed.is_empty() {
                page.line("The branch claims no delivery, so there is nothing to grade. See --spec.");
            }
            verdict::findings(&mut page, Tone::Bad, &findings);
            page
        })?;
        Ok(Exit::passed_if(findings.is_empty()))
    }

    fn assess(&self, common: &Common) -> Result<Vec<GradedTree>> {
        let (folder, aside) = (current_folder()?, tempfile::tempdir().map_err(Error::cannot)?);
        let is_without_git = !self.spec.is_empty() && folder.ancestors().all(|above| !above.join(".git").exists());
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
        let Self { all, gate, threshold, .. } = *self;
        let overrides =
            Overrides { all, select: self.select.as_deref(), gate, threshold, cap: self.cap.map(Into::into) };
        if self.spec.is_empty() {
            return grade_deliveries(&workspace.inspect(&common.target())?, self.slug.as_ref(), &overrides, &settings);
        }
        let globs = |patterns: &[String]| Globs::new(patterns).map_err(Error::cannot);
        let specs = Specs { files: &self.spec, sources: globs(&self.source)?, reports: globs(&self.report)? };
        grade_specs(&workspace, &specs, &overrides, &settings)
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
    pub findings: &'a [Finding],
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
