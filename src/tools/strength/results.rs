//! Where the results of trials come from and go to: the cache, and the files of shards.
//!
//! The cache is in the git directory. Its key is the content of every file outside `.countersign/`, the command, the
//! environment, the time limit, the number of workers, and the times of generated files and of the folders of installed
//! packages. A run with a failing or flaky test is not kept.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    brief::find::{GradedTree, path},
    engine::{Generated, Scheduler, Trials, generated_files, package_folders},
    options::{ResultSource, RunSettings},
};
use crate::{
    chain::part::RunPart,
    documents::Config,
    findings::{Message, Remedy},
    gate::{Code, Finding},
    names::{Digest, GitId},
    workflow::{Error, Result, Workspace, files},
};

const MAX_TRIALS_BYTES: usize = 1 << 30;
/// Variables that differ from one shell to the next, and that no test depends on.
const SHELL_STATE: [&str; 7] = ["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "WINDOWID"];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ShardFile {
    shard: RunPart,
    tree: GitId,
    trials: Trials,
}

pub(super) fn with_scheduler(
    workspace: &Workspace,
    project: &Path,
    tree: GitId,
    config: &Config,
    settings: &RunSettings<'_>,
    work: impl FnOnce(&mut Scheduler<'_>) -> Result<Vec<GradedTree>>,
) -> Result<Vec<GradedTree>> {
    let RunSettings { environment, interrupted, progress, .. } = *settings;
    let time_limit = settings.time_limit.unwrap_or(Duration::from_secs(60 * u64::from(config.verify_timeout_minutes)));
    let cores = std::thread::available_parallelism().map_or(1, Into::into);
    let (mut jobs, mut known, mut shard) =
        (settings.jobs.or(config.strength_jobs.map(Into::into)).unwrap_or(cores), Trials::default(), RunPart::WHOLE);
    let generated = &generated_files(project);
    let (cache, conditions) = (
        workspace.repo.private_dir().join("mutants.json"),
        conditions(project, generated, environment, time_limit, jobs),
    );
    match settings.work {
        // A cache that cannot be read is only a slower run.
        ResultSource::Cached => {
            let cached = read::<(Digest, Trials)>(&cache).ok().filter(|(then, _)| *then == conditions);
            known = cached.map(|(_, trials)| trials).unwrap_or_default();
        }
        ResultSource::Afresh => {}
        ResultSource::Shard(part, out) => {
            read::<ShardFile>(out).and_then(|_| files::remove(out)).ok();
            shard = part;
        }
        ResultSource::Merge(paths) => (jobs, known) = (0, merge(paths, tree)?),
    }
    let takes = &|position| shard.takes(position);
    let mut scheduler = Scheduler {
        environment,
        generated,
        time_limit,
        interrupted,
        jobs,
        takes,
        progress,
        known,
        used: Trials::default(),
    };
    let assessed = work(&mut scheduler)?;
    match settings.work {
        ResultSource::Shard(_, out) => write(out, &ShardFile { shard, tree, trials: scheduler.used })?,
        // Tests may fail for want of something that is then installed, which no key would show.
        ResultSource::Cached if scheduler.used.were_healthy() => write(&cache, &(conditions, scheduler.used))?,
        _ => {}
    }
    if !matches!(settings.work, ResultSource::Shard(..)) {
        assessed.iter().try_for_each(|one| write(&path(&workspace.repo, one.delivery.as_ref()), one))?;
    }
    Ok(assessed)
}

/// All that a result may depend on, beside the files and the command.
fn conditions(
    project: &Path,
    generated: &[Generated],
    environment: &[(OsString, OsString)],
    time_limit: Duration,
    jobs: usize,
) -> Digest {
    let matters = |name: &OsString| SHELL_STATE.iter().all(|known| name != known);
    let variables: BTreeSet<_> = environment.iter().filter(|(name, _)| matters(name)).collect();
    let search_path = environment.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let packages = package_folders(project, search_path.map_or("".as_ref(), |(_, value)| value));
    let generated: Vec<_> =
        generated.iter().chain(&packages).map(|(path, about)| (path, about.len(), about.modified().ok())).collect();
    Digest::of(format!("{variables:?} {time_limit:?} {jobs} {generated:?}"))
}

fn merge(paths: &[PathBuf], tree: GitId) -> Result<Trials> {
    let refuse = |message| Err(Finding::new(Code::RunInvalid, "shards", message, Remedy::RunEachShard).into());
    let shards = paths.iter().map(|path| read::<ShardFile>(path)).collect::<Result<Vec<_>>>()?;
    let of = shards.first().map_or(1, |file| file.shard.of);
    if let Some(file) = shards.iter().find(|file| file.tree != tree || file.shard.of != of) {
        return refuse(Message::ShardForeign { shard: file.shard.to_string() });
    }
    let all = (1..=of).map(|number| RunPart { number, of });
    let missing: Vec<RunPart> = all.filter(|part| shards.iter().all(|file| file.shard != *part)).collect();
    if !missing.is_empty() {
        return refuse(Message::ShardsMissing { shards: missing.iter().map(RunPart::to_string).collect() });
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
