//! What a server refuses in a push, apart from the gate's verdict on what would land.
//!
//! A push that is not atomic can move one ref and not another, and a hook cannot tell which kind it has. So what comes
//! with a change can disqualify it, and never qualify it: see [`states_after`].

use std::{collections::HashSet, hash::Hash, str::FromStr};

use super::{Finding, Verdict};
use crate::{
    findings,
    names::{GitId, RepoPath, Timestamp},
    policy::Policy,
    record::MAX_RECORD_BYTES,
};

/// The prefix of a branch's full name.
pub const HEADS: &str = "refs/heads/";

/// One line of a pre-receive hook's input.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RefUpdate {
    pub name: String,
    /// What the pusher says that the ref holds. `None` creates it.
    pub old: Option<GitId>,
    /// `None` deletes it.
    pub new: Option<GitId>,
}

/// The commit of an integration branch's line from which a new one is cut.
#[derive(Debug, Clone, Copy)]
pub enum Cut {
    /// It is a tip, the first commit, or no later than the policy's `adopted_at`.
    Settled(GitId),
    /// It lies in the step that ends at `end`. Only there did a signed state stand.
    InStep { commit: GitId, end: GitId, is_accepted: bool },
}

#[derive(Debug, thiserror::Error)]
#[error("expected `OLD NEW REF`, as git gives a pre-receive hook")]
pub struct NotAnUpdate;

impl FromStr for RefUpdate {
    type Err = NotAnUpdate;

    fn from_str(line: &str) -> Result<Self, NotAnUpdate> {
        let [old, new, name] = line.split(' ').collect::<Vec<_>>()[..] else { return Err(NotAnUpdate) };
        let id = |text: &str| {
            let id: GitId = text.parse().map_err(|_| NotAnUpdate)?;
            Ok(id.as_bytes().iter().any(|byte| *byte != 0).then_some(id))
        };
        if name.is_empty() { Err(NotAnUpdate) } else { Ok(Self { name: name.into(), old: id(old)?, new: id(new)? }) }
    }
}

impl RefUpdate {
    pub fn branch(&self) -> &str {
        self.name.strip_prefix(HEADS).unwrap_or(&self.name)
    }

    /// A guarded branch only moves forward, and from where it stands. Returns its new tip.
    pub fn advance<E: From<Finding>>(
        &self,
        current: Option<GitId>,
        is_ancestor: impl FnOnce(GitId, GitId) -> Result<bool, E>,
    ) -> Result<GitId, E> {
        let new = self.new.ok_or_else(|| findings::branch_deleted(self.branch()))?;
        match self.old {
            old if old != current => Err(findings::branch_moved(self.branch()).into()),
            Some(old) if !is_ancestor(old, new)? => Err(findings::branch_rewound(self.branch(), old).into()),
            _ => Ok(new),
        }
    }

    /// Where a new integration branch is judged from. `cut` is the newest commit of its line that another one has on its
    /// own. `adoption` is the policy's `adopted_at`, if the branch has that commit and is the first.
    pub fn start(&self, cut: Option<Cut>, adoption: Option<GitId>) -> Result<GitId, Box<Finding>> {
        match cut {
            Some(Cut::Settled(commit)) => Ok(commit),
            Some(Cut::InStep { commit, end, is_accepted: true }) if commit == end => Ok(commit),
            Some(Cut::InStep { commit, end, is_accepted: true }) => {
                Err(findings::cut_inside_step(self.branch(), commit, end).into())
            }
            Some(Cut::InStep { commit, .. }) => Err(findings::cut_from_failed_step(self.branch(), commit).into()),
            None => adoption.ok_or_else(|| findings::branch_unfounded(self.branch()).into()),
        }
    }

    /// A fast-forward to a branch that had merged the base gives the base a new first-parent line, which leaves the old
    /// history at `joint`. That must be on an integration branch's line, or old drafts would pass for steps that landed.
    /// Nor may the line lose the policy's `adopted_at`, from which every release is audited.
    pub fn redrawn(&self, joint: GitId, is_on_a_line: bool, lost_adoption: Option<GitId>) -> Option<Finding> {
        let lost = lost_adoption.map(|commit| findings::line_loses_adoption(self.branch(), commit));
        (!is_on_a_line).then(|| findings::line_redrawn(self.branch(), joint)).or(lost)
    }

    /// Nothing on the ledger or the policy's branch can be removed, so they take no object that is larger than a record.
    pub fn oversized(&self, object: GitId, bytes: u64) -> Option<Finding> {
        (bytes > MAX_RECORD_BYTES as u64).then(|| findings::oversized(self.branch(), object, MAX_RECORD_BYTES >> 20))
    }
}

/// What may come of some updates: each set of them that could be the one to succeed, from all to none. A change must pass
/// in every one.
pub fn states_after<T: Clone>(updates: &[T]) -> Vec<Vec<T>> {
    updates.iter().fold(vec![Vec::new()], |without, update| {
        let with = without.iter().map(|state| [state.as_slice(), std::slice::from_ref(update)].concat());
        with.collect::<Vec<_>>().into_iter().chain(without).collect()
    })
}

/// The branches of a server that the policy's `integration` may stand for, best first. `head` is the server's default
/// branch. There are none if it names something other than a branch.
pub fn integration_on_server(policy: Option<&Policy>, head: Option<&str>) -> Vec<String> {
    let named = policy.and_then(|policy| policy.integration.as_deref()).unwrap_or("HEAD");
    let remote = named.strip_prefix("refs/remotes/").and_then(|name| Some(name.split_once('/')?.1));
    let names = match remote.or(named.strip_prefix("origin/")) {
        Some("HEAD") => [head, Some("main"), Some("master")],
        None if named == "HEAD" => [head, Some("main"), Some("master")],
        Some(name) => [Some(name), None, None],
        None if named.starts_with("refs/") => [named.strip_prefix(HEADS), None, None],
        // A server does not know what its clones call it.
        None => [Some(named), named.split_once('/').map(|(_, name)| name), None],
    };
    names.into_iter().flatten().map(|name| format!("{HEADS}{name}")).collect()
}

impl Verdict {
    /// Whether an audit will repeat this verdict on one commit, although it goes by the commit's `date` and not by `now`.
    /// A key may have lapsed by a later date, and a merge commit that is older than a signature makes it late.
    pub fn holds_as_of(&self, date: Timestamp, is_merge: bool, now: Timestamp) -> bool {
        let mut counted = self.deliveries.iter().flat_map(|chain| &chain.steps).flat_map(|step| &step.counted);
        date <= now && !(is_merge && counted.any(|signature| signature.at > date))
    }
}

/// What one commit of a first-parent line does to one path.
pub struct LineEdit<C> {
    pub path: RepoPath,
    pub old: C,
    pub new: C,
    /// A merge of the base brought it.
    pub is_bases: bool,
}

/// Whether the net change of some commits, which `changes` some paths, may hide a step that an audit would see: they give
/// a path a content that it had before, or edit one that it leaves alone. `edits` are oldest first.
pub fn hides_a_step<C: Eq + Hash>(edits: Vec<LineEdit<C>>, changes: impl Fn(&RepoPath) -> bool) -> bool {
    let mut held = HashSet::new();
    edits.into_iter().any(|LineEdit { path, old, new, is_bases }| {
        held.insert((path.clone(), old));
        !(is_bases || changes(&path)) || held.contains(&(path, new))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_two_ids_and_a_name_in_either_object_format() {
        for length in [40, 64] {
            let (none, some) = ("0".repeat(length), "a".repeat(length));
            let update: RefUpdate = format!("{none} {some} refs/heads/a/b").parse().unwrap();
            assert_eq!((update.old, update.new, update.branch()), (None, Some(some.parse().unwrap()), "a/b"));
            for bad in [format!("{none} {some}"), format!("{none} {some} "), format!("0 {some} a"), "a b c d".into()] {
                assert!(bad.parse::<RefUpdate>().is_err(), "{bad}");
            }
        }
    }

    #[test]
    fn every_set_of_updates_may_be_the_one_that_succeeds() {
        assert_eq!(states_after::<u8>(&[]), [[0; 0]]);
        assert_eq!(states_after(&[1, 2]), [vec![1, 2], vec![2], vec![1], vec![]]);
    }

    #[test]
    fn a_clones_name_for_a_branch_means_the_servers_own() {
        let names = |setting: &str| {
            let policy = Policy::parse(format!("schema = 1\nrepository = \"a/b\"\n{setting}").as_bytes()).unwrap();
            integration_on_server(Some(&policy), Some("trunk")).join(" ").replace(HEADS, "")
        };
        assert_eq!(names(""), "trunk main master");
        for (named, meant) in [
            ("main", "main"),
            ("origin/main", "main"),
            ("refs/heads/origin/main", "origin/main"),
            ("refs/remotes/upstream/stable/1", "stable/1"),
            ("refs/remotes/origin/HEAD", "trunk main master"),
            ("upstream/main", "upstream/main main"),
            ("refs/tags/v1", ""),
        ] {
            assert_eq!(names(&format!("integration = \"{named}\"")), meant);
        }
    }

    #[test]
    fn a_step_hides_where_a_path_goes_back_or_is_not_in_the_net_change() {
        let check = |edits: &[(&str, u8, u8)]| {
            let edit = |&(it, old, new): &(&str, u8, u8)| LineEdit {
                path: RepoPath::new(it),
                old,
                new,
                is_bases: it == "base",
            };
            hides_a_step(edits.iter().map(edit).collect(), |path| path.as_bytes().len() == 1)
        };
        assert!(!check(&[("a", 0, 1), ("b", 1, 0), ("base", 0, 1), ("a", 1, 2)]));
        assert!(check(&[("a", 0, 1), ("a", 1, 2), ("b", 0, 1), ("a", 2, 1)]));
        assert!(check(&[("a", 0, 1), ("other", 0, 1)]));
    }
}
