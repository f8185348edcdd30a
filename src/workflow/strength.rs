//! Grading a delivery's criteria, or a spec's, by mutation.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    io::Write,
    path::{Path, PathBuf},
    sync::{Mutex, atomic::AtomicBool},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    Error, Inspection, Part, Result, Workspace, baseline,
    brief::{self, Assessed},
    files, tracing, verify,
};
use crate::{
    criteria::Citation,
    documents::{Config, Percent, Place, Plan, StrengthGate, StrengthRule},
    gate::{Code, Delivery, Finding, Side, strength_faults, strength_rule},
    git::{Kind, Objects},
    names::{Digest, GitId, Globs, Id, RepoPath, Slug},
    record::Strength,
    strength::{Lab, Progress, Project, Promise, Select, Source, Trials},
    text::listed,
};

const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_TRIALS_BYTES: usize = 1 << 30;
/// Variables that differ from one shell to the next, and that no test depends on.
const SHELL_STATE: [&str; 7] = ["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "WINDOWID"];

/// How tests are run.
pub struct Means<'a> {
    /// All that the commands get. See [`crate::runner::scrub`].
    pub environment: &'a [(OsString, OsString)],
    /// For each command. By default, the base's setting.
    pub time_limit: Option<Duration>,
    pub interrupted: &'a AtomicBool,
    pub progress: Progress<'a>,
    /// By default, the base's setting, or one for each core.
    pub jobs: Option<usize>,
    pub work: Work<'a>,
}

#[derive(Clone, Copy)]
pub enum Work<'a> {
    Cached,
    Afresh,
    /// Try only this share of the mutants, and write the results to the file.
    Shard(Part, &'a Path),
    /// Run nothing, and take the results from every shard's file.
    Merge(&'a [PathBuf]),
}

/// What the user asks for in place of the settings in force. `verify` asks for nothing.
#[derive(Default)]
pub struct Wishes<'a> {
    /// Mutate the whole scope, and not only the changed lines.
    pub all: bool,
    pub select: Option<&'a str>,
    pub gate: Option<StrengthGate>,
    pub threshold: Option<Percent>,
    pub cap: Option<u32>,
}

/// What to grade when there is no delivery.
pub struct Specs<'a> {
    pub files: &'a [PathBuf],
    /// What is mutated. By default, all code but the tests.
    pub sources: Globs,
    pub reports: Globs,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ShardFile {
    shard: Part,
    tree: GitId,
    trials: Trials,
}

impl Wishes<'_> {
    fn over(&self, rule: StrengthRule) -> StrengthRule {
        StrengthRule {
            gate: self.gate.unwrap_or(rule.gate),
            threshold: self.threshold.unwrap_or(rule.threshold),
            cap: self.cap.unwrap_or(rule.cap),
        }
    }
}

impl Inspection<'_> {
    /// By default, of every delivery that the branch claims.
    pub fn strength(&self, slug: Option<&Slug>, wishes: &Wishes<'_>, means: &Means<'_>) -> Result<Vec<Assessed>> {
        let deliveries = self.deliveries(slug)?;
        self.workspace.in_lab(self.candidate.branch.tree, &self.candidate.config, means, |lab| {
            deliveries.iter().map(|delivery| self.assess(delivery, wishes, lab)).collect()
        })
    }

    /// The grades for `verify` to put in evidence, if the plan or the gate calls for them. What CI will sign never
    /// comes from the cache.
    pub(super) fn grade_run(
        &self,
        slug: &Slug,
        plan: &Plan,
        options: &verify::Options<'_>,
        live: &mut (dyn Write + Send),
    ) -> Result<Option<Strength>> {
        let policy = self.workspace.policy();
        if plan.select.is_none() && strength_rule(policy, &self.candidate.config).gate == StrengthGate::Off {
            return Ok(None);
        }
        let live = Mutex::new(live);
        let progress = &|doing: &str, done, total| {
            if let (0, Ok(mut live)) = (done, live.lock()) {
                writeln!(live, "countersign: {doing} ({total} to run)").ok();
            }
        };
        let work = match options.shards {
            [] if policy.is_none() => Work::Cached,
            [] => Work::Afresh,
            shards => Work::Merge(shards),
        };
        let verify::Options { environment, time_limit, interrupted, .. } = *options;
        let means = Means { environment, time_limit, interrupted, progress, jobs: None, work };
        Ok(self.strength(Some(slug), &Wishes::default(), &means)?.pop().map(|assessed| assessed.strength))
    }

    fn assess(&self, delivery: &Delivery, wishes: &Wishes<'_>, lab: &mut Lab<'_>) -> Result<Assessed> {
        let (plan, tree) = (delivery.plan.clone()?.content, self.candidate.branch.tree);
        let rule = wishes.over(strength_rule(self.workspace.policy(), &self.candidate.config));
        let baseline = self.baseline(delivery, rule.gate)?;
        let (citations, cited_as) = tracing::citing_tests(self.workspace.repo.work_tree()?.root(), delivery)?;
        let promises = promises(delivery, &cited_as, baseline.as_ref().unwrap_or(&BTreeMap::new()));
        let select = wishes.select.or(plan.select.as_deref());
        if select.is_none() && !promises.is_empty() {
            let message = "the plan has no `Select:` line, so there is no way to run chosen tests";
            let remedy = "Add one under `## Final verification`, such as: Select: `pytest --junitxml={report} {tests}`";
            return Err(Finding::new(Code::StrengthMissing, "plan", message, remedy).of(&delivery.slug).into());
        }

        let is_own =
            |path: &RepoPath| if wishes.all { plan.scope.matches(path) } else { delivery.change.get(path).is_some() };
        let remembered: BTreeSet<&RepoPath> = promises.iter().flat_map(|promise| promise.tried.keys()).collect();
        let before = |path: &RepoPath, text: &[u8]| match is_own(path) {
            true if wishes.all => Ok(Vec::new()),
            true => self.text(Side::Fork, path),
            false => Ok(text.to_vec()),
        };
        let is_wanted = |path: &RepoPath| is_own(path) || remembered.contains(path);
        let mut project = self.workspace.project(self.trees.objects(), tree, citations, &is_wanted, &before)?;
        (project.select, project.reports) =
            (select.map(Select::new).transpose()?.unwrap_or_default(), plan.reports.clone());

        let mut strength = lab.assess(&project, &promises, rule)?;
        strength.baseline = baseline.map(baseline::grades);
        let faults = strength_faults(rule, &delivery.to_grade(), Some(&strength));
        let findings = faults.into_iter().map(|finding| finding.of(&delivery.slug)).collect();
        let texts = delivery.criteria().map(|(_, criterion)| (criterion.id.clone(), criterion.text.clone())).collect();
        Ok(Assessed { delivery: Some(delivery.slug.clone()), tree, strength, texts, findings })
    }
}

impl Workspace {
    /// Grades the criteria of specs in any dialect, on the work tree as it is.
    pub fn strength_of(&self, specs: &Specs<'_>, wishes: &Wishes<'_>, means: &Means<'_>) -> Result<Vec<Assessed>> {
        let rule = wishes.over(StrengthRule::new(StrengthGate::Off, None, None));
        if rule.gate == StrengthGate::NoRegression {
            return Err(Error::cannot("no-regression needs a delivery, since only deliveries leave a baseline"));
        }
        let work_tree = self.repo.work_tree()?;
        let on_disk = tracing::Project { root: work_tree.root().into() };
        let specs_read = on_disk.specs(specs.files)?;
        let criteria = specs_read.iter().flat_map(|file| &file.spec.criteria);
        let criteria: Vec<_> =
            criteria.filter(|it| !it.evidence.tests.is_empty() || (!it.manual && it.evidence.is_empty())).collect();
        let promises: Vec<_> =
            criteria.iter().map(|it| Promise::new(it.id.clone(), it.evidence.tests.clone())).collect();

        let ids: Vec<&Id> = promises.iter().map(|promise| &promise.id).collect();
        let citations = on_disk.tests_citing(ids.clone())?;
        let snapshot = work_tree.snapshot()?;
        let is_wanted = |path: &RepoPath| specs.sources.is_empty() || specs.sources.matches(path);
        let mut project =
            self.project(&snapshot.objects, snapshot.tree, citations, &is_wanted, &|_, _| Ok(Vec::new()))?;
        let select = wishes.select.map_or_else(|| Select::usual(&project.sources), Select::new)?;
        (project.select, project.reports) = (select, specs.reports.clone());
        self.in_lab(snapshot.tree, &Config::default(), means, |lab| {
            let mut strength = lab.assess(&project, &promises, rule)?;
            strength.baseline = Some(BTreeMap::new());
            let findings = strength_faults(rule, &ids, Some(&strength));
            let texts = criteria.iter().map(|it| (it.id.clone(), format!("{}\n{}", it.title, it.text))).collect();
            Ok(vec![Assessed { delivery: None, tree: snapshot.tree, strength, texts, findings }])
        })
    }

    /// `before` gives the text that a file's own lines are new against.
    fn project<'a>(
        &'a self,
        objects: &'a Objects,
        tree: GitId,
        citations: Vec<Citation>,
        is_wanted: &dyn Fn(&RepoPath) -> bool,
        before: &Earlier<'_>,
    ) -> Result<Project<'a>> {
        let root =
            self.repo.root().ok_or_else(|| Error::cannot("this needs a work tree, and the repository is bare"))?;
        let all = objects.diff(objects.empty_tree()?, tree)?.into_iter();
        let (paths, items): (Vec<_>, Vec<_>) = all.filter_map(|file| Some((file.path, file.new?))).unzip();
        let mut sources = Vec::new();
        for (path, item) in
            paths.iter().zip(&items).filter(|(_, item)| matches!(item.kind, Kind::File | Kind::Executable))
        {
            if Place::of(path) == Place::Project && is_wanted(path) && Source::can_be(path) {
                let too_large =
                    || Error::cannot(format!("{path} is larger than the limit of {MAX_SOURCE_BYTES} bytes"));
                let text = objects.small_blob(item.id, MAX_SOURCE_BYTES)?.ok_or_else(too_large)?;
                let before = before(path, &text)?;
                sources.push(Source::read(path.clone(), text, &before)?);
            }
        }
        Ok(Project {
            root,
            objects,
            paths,
            items,
            sources,
            citations,
            select: Select::default(),
            reports: Globs::default(),
        })
    }

    fn in_lab(
        &self,
        tree: GitId,
        config: &Config,
        means: &Means<'_>,
        work: impl FnOnce(&mut Lab<'_>) -> Result<Vec<Assessed>>,
    ) -> Result<Vec<Assessed>> {
        let Means { environment, interrupted, progress, .. } = *means;
        let time_limit = means.time_limit.unwrap_or(Duration::from_secs(60 * u64::from(config.verify_timeout_minutes)));
        let cores = std::thread::available_parallelism().map_or(1, Into::into);
        let (mut jobs, mut known, mut shard) =
            (means.jobs.or(config.strength_jobs.map(Into::into)).unwrap_or(cores), Trials::default(), Part::WHOLE);
        let (cache, conditions) =
            (self.repo.private_dir().join("mutants.json"), conditions(environment, time_limit, jobs));
        match means.work {
            // A cache that cannot be read is only a slower run.
            Work::Cached => {
                let cached = read::<(Digest, Trials)>(&cache).ok().filter(|(then, _)| *then == conditions);
                known = cached.map(|(_, trials)| trials).unwrap_or_default();
            }
            Work::Afresh => {}
            Work::Shard(part, out) => {
                read::<ShardFile>(out).and_then(|_| files::remove(out)).ok();
                shard = part;
            }
            Work::Merge(paths) => (jobs, known) = (0, merge(paths, tree)?),
        }
        let takes = &|position| shard.takes(position);
        let is_sharded = matches!(means.work, Work::Shard(..) | Work::Merge(_));
        let mut lab = Lab {
            environment,
            time_limit,
            interrupted,
            jobs,
            takes,
            is_sharded,
            progress,
            known,
            used: Trials::default(),
        };
        let assessed = work(&mut lab)?;
        match means.work {
            Work::Shard(_, out) => write(out, &ShardFile { shard, tree, trials: lab.used })?,
            // Tests may fail for want of something that is then installed, which no key would show.
            Work::Cached if lab.used.were_healthy() => write(&cache, &(conditions, lab.used))?,
            _ => {}
        }
        if !matches!(means.work, Work::Shard(..)) {
            assessed.iter().try_for_each(|one| write(&brief::path(&self.repo, one.delivery.as_ref()), one))?;
        }
        Ok(assessed)
    }
}

/// All that a result may depend on, beside the files and the command.
fn conditions(environment: &[(OsString, OsString)], time_limit: Duration, jobs: usize) -> Digest {
    let matters = |name: &OsString| SHELL_STATE.iter().all(|known| name != known);
    let variables: BTreeSet<_> = environment.iter().filter(|(name, _)| matters(name)).collect();
    Digest::of(format!("{variables:?} {time_limit:?} {jobs}"))
}

type Earlier<'a> = dyn Fn(&RepoPath, &[u8]) -> Result<Vec<u8>> + 'a;

/// The delivery's own criteria, then the others that the baseline holds.
fn promises(delivery: &Delivery, cited_as: &BTreeMap<Id, Id>, baseline: &baseline::Baseline) -> Vec<Promise> {
    let proofs = delivery.proofs();
    let mut capabilities = BTreeMap::new();
    for edit in &delivery.requirements {
        capabilities.extend(edit.after.iter().flat_map(|it| &it.criteria).map(|it| (&it.id, &edit.capability)));
    }
    let mut sources = BTreeMap::new();
    for source in &delivery.sources {
        sources.extend(source.content.criteria.iter().map(|clause| (&clause.id, &source.path)));
    }
    let own = delivery.to_grade().into_iter().map(|id| Promise {
        cited_as: cited_as.get(id).unwrap_or(id).clone(),
        capability: capabilities.get(id).map(|&capability| capability.clone()),
        source: sources.get(id).map(|&path| path.clone()),
        tried: baseline.get(id).map(|(_, graded)| graded.tried.clone()).unwrap_or_default(),
        ..Promise::new(id.clone(), proofs.get(id).into_iter().flatten().map(ToString::to_string).collect())
    });
    let listed: BTreeSet<&Id> = delivery.criteria().map(|(_, criterion)| &criterion.id).collect();
    let guarded = baseline.iter().filter(|(id, _)| !listed.contains(id)).map(|(id, (_, graded))| Promise {
        capability: graded.capability.clone(),
        source: graded.source.clone(),
        tried: graded.tried.clone(),
        is_guarded: true,
        ..Promise::new(id.clone(), graded.tests.clone())
    });
    own.chain(guarded).collect()
}

fn merge(paths: &[PathBuf], tree: GitId) -> Result<Trials> {
    let refuse =
        |message| Err(Finding::new(Code::RunInvalid, "shards", message, "Run each shard on this commit.").into());
    let shards = paths.iter().map(|path| read::<ShardFile>(path)).collect::<Result<Vec<_>>>()?;
    let of = shards.first().map_or(1, |file| file.shard.of);
    if let Some(file) = shards.iter().find(|file| file.tree != tree || file.shard.of != of) {
        return refuse(format!("shard {} is of another tree, or of another split", file.shard));
    }
    let all = (1..=of).map(|number| Part { number, of });
    let missing: Vec<Part> = all.filter(|part| shards.iter().all(|file| file.shard != *part)).collect();
    if !missing.is_empty() {
        return refuse(format!("shard {} is missing", listed(missing)));
    }
    let mut trials = Trials::default();
    shards.into_iter().for_each(|file| trials.absorb(file.trials));
    Ok(trials)
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&files::read(path, MAX_TRIALS_BYTES)?)
        .map_err(|error| files::invalid(path, format!("it is not what `strength` writes: {error}")))
}

fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    files::write(path, &serde_json::to_vec(value).map_err(Error::cannot)?)
}

impl From<crate::strength::Error> for Error {
    fn from(cause: crate::strength::Error) -> Self {
        Self::cannot(cause)
    }
}
