//! What a run is told, whether it grades a delivery or specs, and the files that it mutates.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
    time::Duration,
};

use super::engine::{self, MAX_SOURCE_BYTES, MutationTarget, OnProgress, Select, SourceFile};
use crate::{
    chain::part::RunPart,
    documents::{Percent, Place, StrengthGate, StrengthRule},
    git::{ItemKind, Objects},
    names::{GitId, Globs, RepoPath},
    tools::trace::source::Citation,
    workflow::{Error, Result, Workspace},
};

/// How tests are run.
pub struct RunSettings<'a> {
    /// All that the commands get. See [`crate::runner::scrub`].
    pub environment: &'a [(OsString, OsString)],
    /// For each command. By default, the base's setting.
    pub time_limit: Option<Duration>,
    pub interrupted: &'a AtomicBool,
    pub progress: OnProgress<'a>,
    /// By default, the base's setting, or one for each core.
    pub jobs: Option<usize>,
    pub work: ResultSource<'a>,
}

#[derive(Clone, Copy)]
pub enum ResultSource<'a> {
    Cached,
    Afresh,
    /// Try only this share of the mutants, and write the results to the file.
    Shard(RunPart, &'a Path),
    /// Run nothing, and take the results from every shard's file.
    Merge(&'a [PathBuf]),
}

/// What the user asks for in place of the settings in force. `verify` asks for nothing.
#[derive(Default)]
pub struct Overrides<'a> {
    /// Mutate the whole scope, and not only the changed lines.
    pub all: bool,
    pub select: Option<&'a str>,
    pub gate: Option<StrengthGate>,
    pub threshold: Option<Percent>,
    pub cap: Option<u32>,
}

type Earlier<'a> = dyn Fn(&RepoPath, &[u8]) -> Result<Vec<u8>> + 'a;

impl Overrides<'_> {
    pub fn over(&self, rule: StrengthRule) -> StrengthRule {
        StrengthRule {
            gate: self.gate.unwrap_or(rule.gate),
            threshold: self.threshold.unwrap_or(rule.threshold),
            cap: self.cap.unwrap_or(rule.cap),
        }
    }
}

/// `before` gives the text that a file's own lines are new against.
pub(super) fn project_to_mutate<'a>(
    workspace: &'a Workspace,
    objects: &'a Objects,
    tree: GitId,
    citations: Vec<Citation>,
    is_wanted: &dyn Fn(&RepoPath) -> bool,
    before: &Earlier<'_>,
) -> Result<MutationTarget<'a>> {
    let root =
        workspace.repo.root().ok_or_else(|| Error::cannot("this needs a work tree, and the repository is bare"))?;
    let all = objects.diff(objects.empty_tree()?, tree)?.into_iter();
    let (paths, items): (Vec<_>, Vec<_>) = all.filter_map(|file| Some((file.path, file.new?))).unzip();
    let mut sources = Vec::new();
    let files = paths.iter().zip(&items).filter(|(_, item)| matches!(item.kind, ItemKind::File | ItemKind::Executable));
    let code = files.filter(|(path, _)| Place::of(path) == Place::Project && SourceFile::can_be(path));
    let (wanted, others): (Vec<_>, Vec<_>) = code.partition(|(path, _)| is_wanted(path));
    for (path, item) in wanted {
        let too_large = || Error::cannot(format!("{path} is larger than the limit of {MAX_SOURCE_BYTES} bytes"));
        let text = objects.small_blob(item.id, MAX_SOURCE_BYTES)?.ok_or_else(too_large)?;
        let before = before(path, &text)?;
        sources.push(SourceFile::read(path.clone(), text, &before)?);
    }
    let mutated = sources.len();
    for (path, item) in others {
        if sources.iter().take(mutated).any(|source| source.may_lie_behind(path))
            && let Some(text) = objects.small_blob(item.id, MAX_SOURCE_BYTES)?
        {
            sources.push(SourceFile::watched(path.clone(), text)?);
        }
    }
    Ok(MutationTarget {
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

impl From<engine::MutationError> for Error {
    fn from(cause: engine::MutationError) -> Self {
        Self::cannot(cause)
    }
}
