//! Exchanging the policy's branch with a remote, by union. It never force-pushes, and pushes no rival.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    BranchContents,
    branch::{BRANCH, LOCAL_REF, VERSIONS, combine, is_own, item_at, move_local, tracking_ref},
    rewind::{how_to_forget, lost_tips, note_seen},
};
use crate::{
    Error, Result,
    git::{Objects, Repo},
    ledger::Remote,
    names::{Digest, GitId, Identity, RepoPath, Timestamp},
    succession::{PolicyStore, PolicyVersion},
};

/// Few people push here, so a race is seldom lost twice.
const MAX_ATTEMPTS: usize = 8;

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct PolicySynced {
    pub received: bool,
    pub sent: bool,
    /// The remote no longer had a commit that it had before, so it does not protect the branch.
    pub was_rewound: bool,
}

impl PolicySynced {
    /// The remote's tip as it was last fetched.
    pub(crate) fn tracked(repo: &Repo, remote: &str) -> Result<Option<GitId>> {
        Ok(repo.ref_target(&tracking_ref(remote))?)
    }

    /// Call it after a fetch, while holding [`Repo::lock`]. `before` is the remote's tip from before that fetch.
    /// `None` if there is no branch.
    pub(crate) fn run(
        repo: &Repo,
        remote: &Remote<'_>,
        before: Option<GitId>,
        fetch_only: bool,
        now: Timestamp,
    ) -> Result<Option<Self>> {
        let objects = &repo.objects().abridging();
        let mut theirs = Self::tracked(repo, remote.name)?;
        let mut synced = Self { received: theirs.is_some() && theirs != before, ..Self::default() };
        let mut lost = Vec::from_iter(lost_tips(repo, remote.name, theirs)?);
        let is_kept = |old| theirs.is_some_and(|tip| objects.is_ancestor(old, tip).unwrap_or(false));
        lost.extend(before.filter(|&old| !is_kept(old) && !lost.contains(&old)));
        // Until the remote has it back, the last tip seen is one that it lacks.
        lost.last().or(theirs.as_ref()).map_or(Ok(()), |&tip| note_seen(repo, remote.name, tip))?;
        // Once the remote is rewound to before a shallow clone's tip, the rest of that tip's history is nowhere.
        if lost.iter().any(|&tip| objects.divergence(&[tip], theirs.as_slice()).is_err()) {
            return Err(Error::cannot(format!(
                "{BRANCH} on {} was rewound or deleted, and this clone has only part of what it held. \
                 Run `countersign sync` in a full clone that has it. If it was meant, run {}",
                remote.name,
                how_to_forget(remote.name)
            )));
        }
        synced.was_rewound = !lost.is_empty();
        let mut attempt = 1;
        loop {
            let local = repo.ref_target(LOCAL_REF)?;
            let ours = local.filter(|_| is_own(repo));
            // A branch that is kept by hand, or that is a pull request's, is left as it is.
            if local != ours || !has_versions(objects, ours.iter().chain(&lost).chain(&theirs))? {
                return Ok(theirs.map(|_| synced));
            }
            let merged = combine(repo, ours, theirs, &lost, now)?;
            let Some(merged) = merged else { return Ok(None) };
            let is_to_send = !fetch_only && Some(merged) != theirs;
            if let Some(theirs) = theirs.filter(|_| is_to_send) {
                refuse_rival(objects, merged, theirs, remote.name, synced.was_rewound)?;
            }
            move_local(repo, local, merged)?;
            if !is_to_send {
                return Ok(Some(synced));
            }
            let Err(failure) = remote.push_branch(BRANCH, merged, &[]) else {
                repo.set_ref(&tracking_ref(remote.name), merged)?;
                note_seen(repo, remote.name, merged)?;
                return Ok(Some(Self { sent: true, ..synced }));
            };
            remote.fetch()?;
            let earlier = std::mem::replace(&mut theirs, Self::tracked(repo, remote.name)?);
            if earlier == theirs || attempt == MAX_ATTEMPTS {
                return Err(Error::cannot(format!("{BRANCH} was not pushed: {failure}")));
            }
            attempt += 1;
        }
    }
}

fn has_versions<'a>(objects: &Objects, tips: impl Iterator<Item = &'a GitId>) -> Result<bool> {
    for &tip in tips {
        if item_at(objects, tip, &RepoPath::new(VERSIONS))?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What is asked of each version to which the tip `ours` gives more approvals than `theirs` does, until there is an answer.
fn find_among_followed<T>(
    objects: &Objects,
    [theirs, ours]: [Option<GitId>; 2],
    ask: impl Fn(&PolicyVersion, [&BranchContents; 2]) -> Option<T>,
) -> Result<Option<T>> {
    let [theirs, ours] = [theirs, ours].map(|tip| BranchContents::read(objects, tip.as_slice(), None));
    let (theirs, ours) = (theirs?, ours?);
    let is_added_to = |&it: &_| ours.approvals_after(it).len() > theirs.approvals_after(it).len();
    let mut versions = ours.followed().filter(is_added_to).flat_map(|digest| PolicyVersion::find(digest, &ours));
    Ok(versions.find_map(|version| ask(&version, [&theirs, &ours])))
}

/// A version to which `ours` gives one more signed successor than `theirs` does, and that is not its only one.
pub fn rivalled(objects: &Objects, ours: GitId, theirs: Option<GitId>) -> Result<Option<Digest>> {
    find_among_followed(objects, [theirs, Some(ours)], |version, both| {
        let [theirs, ours] = both.map(|contents| version.successors(contents).map_or(0, |found| found.len()));
        (ours > theirs.max(1)).then_some(version.policy.digest)
    })
}

/// An admin whose key has ended by `now`, and by whom `ours` adds a signature to `theirs`.
pub fn lapsed_signer(objects: &Objects, ours: GitId, theirs: GitId, now: Timestamp) -> Result<Option<Identity>> {
    find_among_followed(objects, [Some(theirs), Some(ours)], |it, [theirs, ours]| it.lapsed_signer([theirs, ours], now))
}

fn refuse_rival(objects: &Objects, ours: GitId, theirs: GitId, remote: &str, was_rewound: bool) -> Result<()> {
    let Some(version) = rivalled(objects, ours, Some(theirs))? else { return Ok(()) };
    let rewind = format!(". The branch there was rewound, and to accept that, run {}", how_to_forget(remote));
    Err(Error::cannot(format!(
        "{BRANCH} was not pushed: this clone has a rival to the version that follows {} on {remote}. \
         Drop it with `git update-ref -d {LOCAL_REF}`, and propose it again{}",
        version.short(),
        if was_rewound { &rewind } else { "" }
    )))
}
