//! Asking the gate about many spans of history, with the ledger read once.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashSet},
    sync::atomic::{AtomicU64, Ordering},
};

use super::line::first_parents;
use crate::{
    forge::ask::ask_forge,
    gate::{Candidate, Gate, Ledger, Verdict, When},
    git::{Commit, Objects, Tips, Trees},
    ledger::{self, Reader},
    names::{GitId, Identity, RepoPath, Slug, Timestamp},
    policy::Policy,
    workflow::{Error, Result, Workspace, forge::Hearing, inspection::sole_fork},
};

/// Told how much of the work is done, and how much is known so far. Several threads call it.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

#[derive(Debug, Clone, Copy)]
pub(super) enum Purpose {
    Audit,
    Promotion,
}

pub(super) struct Auditor<'a> {
    pub workspace: &'a Workspace,
    pub judge: Judge<'a>,
    /// The ledger's files about the deliveries met so far.
    pub files: Vec<ledger::File>,
    ledger_tips: ledger::Tips,
    integration_tips: Vec<GitId>,
    integration_lines: OnceCell<HashSet<GitId>>,
}

/// The part of an [`Auditor`] that threads share.
pub(super) struct Judge<'a> {
    pub policy: Option<&'a Policy>,
    pub ledger: Ledger,
    acceptors: Vec<&'a Identity>,
    purpose: Purpose,
    /// The commits that no integration branch has. `None` is all of them.
    unlanded: Option<HashSet<GitId>>,
    now: Timestamp,
    progress: Progress<'a>,
    done: AtomicU64,
    total: u64,
}

/// All that differs between a commit and one of its ancestors, judged as one branch.
#[derive(Debug, Clone)]
pub(super) struct Span {
    pub base: Commit,
    pub head: Commit,
    pub candidate: Candidate,
    pub verdict: Verdict,
    /// How many commits of the line it stands for.
    pub commits: usize,
    /// The paths that those commits changed, and changed back.
    pub undone: Vec<RepoPath>,
}

impl<'a> Auditor<'a> {
    /// It judges nothing newer than `head`.
    pub fn new(workspace: &'a Workspace, purpose: Purpose, head: GitId, progress: Progress<'a>) -> Result<Self> {
        let (policy, acceptors, now) = (workspace.policy(), workspace.acceptors(), workspace.now);
        let (objects, integration_tips) = (workspace.repo.objects(), workspace.integration_tips()?);
        let mut unlanded = None;
        if !integration_tips.is_empty() {
            let ahead = objects.divergence(&[head], &integration_tips)?;
            unlanded = Some(ahead.exactly_ours(objects, &integration_tips)?.iter().map(|commit| commit.id).collect());
        }
        let (ledger, done, total, files, integration_lines) = Default::default();
        let judge = Judge { policy, ledger, acceptors, purpose, unlanded, now, progress, done, total };
        let ledger_tips = ledger::Tips::of(&workspace.repo)?;
        Ok(Self { workspace, judge, files, ledger_tips, integration_tips, integration_lines })
    }

    /// Whether a commit is known to be on an integration branch's own line, and not only behind one of its merges.
    pub fn has_landed_by_itself(&self, commit: GitId) -> bool {
        let lines = self.integration_lines.get_or_init(|| {
            let mut lines = HashSet::new();
            for &tip in &self.integration_tips {
                first_parents(self.objects(), tip).flatten().find(|commit| !lines.insert(commit.id));
            }
            lines
        });
        lines.contains(&commit)
    }

    pub fn objects(&self) -> &'a Objects {
        self.workspace.repo.objects()
    }

    /// Judges each commit of a line, but the first, against the one before it.
    pub fn each_alone(&mut self, line: &[Commit]) -> Result<Vec<Span>> {
        let pairs: Vec<&[Commit; 2]> = line.array_windows().collect();
        self.judge.total += 2 * pairs.len() as u64;
        let judge = &self.judge;
        let candidates = self.objects().map(&pairs, |objects, [base, head]| {
            judge.advance();
            judge.read(objects, base, head)
        })?;
        let read: Vec<_> = pairs.into_iter().zip(candidates).collect();
        self.load(read.iter().flat_map(|([_, head], it)| claims(it).map(move |slug| (slug, head))).collect())?;
        let judge = &self.judge;
        let verdicts = self.objects().map(&read, |objects, ([base, head], candidate)| {
            judge.advance();
            judge.verdict(objects, base, head, candidate)
        })?;
        let span =
            |(([base, head], candidate), verdict): ((&[Commit; 2], _), _)| Span::new(base, head, candidate, verdict);
        Ok(read.into_iter().zip(verdicts).map(span).collect())
    }

    /// Reads all that the ledger has ever held about these deliveries, each given with the commit that claims it.
    fn load(&mut self, mut claimed: BTreeMap<&Slug, &Commit>) -> Result<()> {
        claimed.retain(|slug, _| !self.judge.ledger.contains_key(slug));
        // A step that has not landed needs the most of the forge.
        let whens = claimed.values().map(|commit| self.judge.when(commit));
        let Some(when) = whens.min_by_key(|when| when.has_landed()) else { return Ok(()) };
        let mut ledger: Ledger = claimed.keys().map(|&slug| (slug.clone(), Default::default())).collect();
        self.workspace.read_folders(&mut ledger)?;
        let found =
            Reader::new(self.objects(), &self.ledger_tips, claimed.keys().copied()).since(None).map_err(|cause| {
                Error::cannot(format!("an audit needs the ledger's whole history. Run `countersign sync`: {cause}"))
            })?;
        self.files.extend(found.iter().cloned());
        self.workspace.file_away(found, &mut ledger)?;
        ask_forge(self.workspace, &mut ledger, when, |slug| claimed.get(slug).map(|commit| commit.id))?;
        self.judge.ledger.extend(ledger);
        Ok(())
    }
}

impl Judge<'_> {
    /// The deliveries that it claims must have been met already, by [`Auditor::each_alone`].
    pub fn span(&self, objects: &Objects, base: &Commit, head: &Commit) -> Result<Span> {
        let candidate = self.read(objects, base, head)?;
        let verdict = self.verdict(objects, base, head, &candidate)?;
        Ok(Span::new(base, head, candidate, verdict))
    }

    pub fn gate<'a>(&'a self, candidate: &'a Candidate, files: &'a Trees, head: &Commit) -> Gate<'a> {
        Gate { candidate, files, ledger: &self.ledger, policy: self.policy, when: self.when(head) }
    }

    pub fn when(&self, head: &Commit) -> When {
        match self.purpose {
            _ if self.unlanded.as_ref().is_none_or(|commits| commits.contains(&head.id)) => When::Unlanded(self.now),
            Purpose::Audit => When::Audited(head.time),
            Purpose::Promotion => When::Promoted(self.now),
        }
    }

    pub fn verdict(&self, objects: &Objects, base: &Commit, head: &Commit, candidate: &Candidate) -> Result<Verdict> {
        let files = &Trees::between(objects, base, head);
        let gate = self.gate(candidate, files, head);
        let Some(policy) = self.policy.filter(|policy| policy.forge.is_some()) else { return Ok(gate.judge()?) };
        // What the forge's word amounts to depends on the span, so each has its own copy of the records.
        let own = claims(candidate).filter_map(|slug| Some((slug.clone(), self.ledger.get(slug)?.clone())));
        let (mut ledger, tips) = (own.collect(), tips(base.id, head.id));
        Hearing { policy, objects, candidate, files, tips, fork: base.id, when: gate.when, is_queued: false }
            .hear(&mut ledger)?;
        Ok(Gate { ledger: &ledger, ..gate }.judge()?)
    }

    fn read(&self, objects: &Objects, base: &Commit, head: &Commit) -> Result<Candidate> {
        let (_, branch, trees) = sole_fork(objects, tips(base.id, head.id), &self.acceptors)?;
        Ok(Candidate::read(branch, &*trees)?)
    }

    fn advance(&self) {
        (self.progress)(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
    }
}

impl Span {
    fn new(base: &Commit, head: &Commit, candidate: Candidate, verdict: Verdict) -> Self {
        Self { base: base.clone(), head: head.clone(), candidate, verdict, commits: 1, undone: Vec::new() }
    }

    pub fn claims(&self) -> impl Iterator<Item = &Slug> {
        claims(&self.candidate)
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

pub(super) fn tips(base: GitId, head: GitId) -> Tips {
    Tips { base, head, snapshot: None }
}

fn claims(candidate: &Candidate) -> impl Iterator<Item = &Slug> {
    candidate.deliveries.iter().map(|delivery| &delivery.slug).chain(&candidate.unreadable)
}
