//! Two commits, and the gate's verdict on what differs between them.

use std::sync::Arc;

use crate::{
    gate::{Candidate, Verdict, When},
    git::{Commit, Objects, Tips, Trees},
    names::{GitId, RepoPath, Slug},
    policy::Policy,
};

/// A verdict, as of when it was given, and under which version of the policy.
pub(in crate::history) type SpanVerdict = (Verdict, When, Option<Arc<Policy>>);

/// All that differs between a commit and one of its ancestors, judged as one branch.
#[derive(Debug, Clone)]
pub(in crate::history) struct Span {
    pub base: Commit,
    pub head: Commit,
    pub candidate: Candidate,
    pub verdict: Verdict,
    pub when: When,
    /// The version that judged it, if there are several.
    pub policy: Option<Arc<Policy>>,
    /// How many commits of the line it stands for.
    pub commits: usize,
    /// The paths that those commits changed, and changed back.
    pub undone: Vec<RepoPath>,
}

impl Span {
    pub(super) fn new(
        base: &Commit,
        head: &Commit,
        candidate: Candidate,
        (verdict, when, policy): SpanVerdict,
    ) -> Self {
        Self {
            base: base.clone(),
            head: head.clone(),
            candidate,
            verdict,
            when,
            policy,
            commits: 1,
            undone: Vec::new(),
        }
    }

    pub fn claims(&self) -> impl Iterator<Item = &Slug> {
        self.candidate.added_folders()
    }

    pub fn has_claims(&self) -> bool {
        self.claims().next().is_some()
    }

    pub fn is_merge(&self) -> bool {
        self.commits == 1 && self.head.parents.len() > 1
    }

    /// The branch that it merges, if it is a merge of exactly one.
    pub fn merged(&self) -> Option<GitId> {
        match self.head.parents.as_slice() {
            [_, other] if self.is_merge() => Some(*other),
            _ => None,
        }
    }

    pub fn trees(&self, objects: &Objects) -> Trees {
        Trees::between(objects, &self.base, &self.head)
    }
}

pub(in crate::history) fn tips(base: GitId, head: GitId) -> Tips {
    Tips { base, head, snapshot: None }
}
