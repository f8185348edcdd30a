//! The paths at which the work tree may differ from the index.

use std::{collections::BTreeSet, sync::atomic::AtomicBool};

use bstr::{BStr, BString};
use gix::{
    dir::walk::EmissionMode,
    index::{
        Entry, State,
        entry::{Flags, Mode},
    },
    status::{
        index_worktree::Options,
        plumbing::{
            index_as_worktree::traits::{FastEq, SubmoduleStatus},
            index_as_worktree_with_renames::Recorder,
        },
    },
};

/// Keeps gix out of submodules. It would open each one, obey the settings that say to ignore it, and give its filters our secrets.
#[derive(Clone)]
struct SkipSubmodules;

impl SubmoduleStatus for SkipSubmodules {
    type Output = ();

    fn status(&mut self, _: &Entry, _: &BStr) -> gix::Result<Option<()>> {
        Ok(None)
    }
}

/// No setting or flag that quietens `git status` keeps a path out of these, and every submodule is among them.
pub(super) fn suspects(repo: &gix::Repository, index: &State) -> gix::Result<BTreeSet<BString>> {
    let (mut found, never) = (Recorder::default(), AtomicBool::new(false));
    let untracked = repo.dirwalk_options()?.emit_untracked(EmissionMode::Matching);
    let options = Options { dirwalk_options: Some(untracked), ..Options::default() };
    let (everywhere, progress) = (None::<&BStr>, &mut gix::progress::Discard);
    repo.index_worktree_status(index, everywhere, &mut found, FastEq, SkipSubmodules, progress, &never, options)?;
    let changed = found.records.iter().filter(|it| it.summary().is_some()).map(|it| it.destination_rela_path());

    let is_unwatched = |entry: &&Entry| {
        entry.mode == Mode::COMMIT || entry.flags.intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE)
    };
    let unwatched = index.entries().iter().filter(is_unwatched).filter(|entry| !entry.mode.is_sparse());
    Ok(changed.chain(unwatched.map(|entry| entry.path(index))).map(ToOwned::to_owned).collect())
}
