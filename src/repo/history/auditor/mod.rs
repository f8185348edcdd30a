//! Asking the gate about many spans of history, with the ledger read once.
//!
//! The [`Auditor`] reads the ledger, its [`Judge`] gives each verdict, and a [`Span`] holds one.

mod judge;
mod span;

use std::collections::BTreeMap;

pub(super) use crate::gate::Purpose;
use judge::CompareWithLanded;
pub(super) use judge::Judge;
pub use judge::Progress;
pub(super) use span::{Span, tips};

use crate::{
    Result,
    documents::paths,
    gate::{Ledger, Side, Standpoint},
    git::{Commit, Objects, Trees},
    ledger,
    load::{Loader, Reach},
    names::{GitId, Slug},
    versions::LandedPolicies,
};

pub(super) struct Auditor<'a> {
    objects: &'a Objects,
    pub judge: Judge<'a>,
    /// The ledger's files about the deliveries met so far.
    pub files: Vec<ledger::File>,
}

impl<'a> Auditor<'a> {
    /// It judges nothing newer than `head`.
    pub fn new(
        loader: &Loader<'a>,
        objects: &'a Objects,
        integration_tips: Vec<GitId>,
        purpose: Purpose,
        head: GitId,
        compare_with_landed: CompareWithLanded,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let mut unlanded = None;
        if !integration_tips.is_empty() {
            let ahead = objects.divergence(&[head], &integration_tips)?;
            unlanded = Some(ahead.exactly_ours(objects, &integration_tips)?.iter().map(|commit| commit.id).collect());
        }
        let loader = loader.with_all_versions(objects)?;
        let has_versions = loader.policy.is_some_and(|policy| !policy.other_versions.digests.is_empty());
        let chain = loader.anchor.filter(|_| has_versions).map(|anchor| anchor.chain(objects)).transpose()?;
        let versions = chain.map(|chain| LandedPolicies::new(objects, chain, &integration_tips, head)).transpose()?;
        let (ledger, done, total, files, main_lines, integration_lines, closed) = Default::default();
        let judge = Judge {
            standpoint: Standpoint { purpose, now: loader.now, promoted_by: None },
            loader,
            versions,
            ledger,
            unlanded,
            integration_tips,
            main_lines,
            integration_lines,
            closed,
            lands_as_is: false,
            compare_with_landed,
            progress,
            done,
            total,
        };
        Ok(Self { objects, judge, files })
    }

    pub fn objects(&self) -> &'a Objects {
        self.objects
    }

    /// Takes the records that a verdict has just read, of deliveries that have landed, so as not to search for them again.
    pub fn adopt(&mut self, ledger: Ledger) {
        self.judge.closed.extend(ledger.keys().cloned());
        self.judge.ledger.extend(ledger);
    }

    /// Judges each commit of a line, but the first, against the one before it.
    pub fn each_alone(&mut self, line: &[Commit]) -> Result<Vec<Span>> {
        self.each_of(&line.array_windows().map(<[Commit; 2]>::each_ref).collect::<Vec<_>>())
    }

    /// Judges the second commit of each pair as a branch on the first.
    pub fn each_of(&mut self, pairs: &[[&Commit; 2]]) -> Result<Vec<Span>> {
        self.judge.total += 2 * pairs.len() as u64;
        let judge = &self.judge;
        let candidates = self.objects().map(pairs, |objects, [base, head]| {
            judge.advance();
            judge.read(objects, base, head)
        })?;
        let read: Vec<_> = pairs.iter().copied().zip(candidates).collect();
        // A lane leaves no folder. Its change has landed once it is on an integration branch's own line.
        for ([_, head], candidate) in &read {
            let lane = candidate.lane_slug().filter(|_| self.judge.has_landed_by_itself(self.objects, head.id));
            self.judge.closed.extend(lane.cloned());
        }
        let claimed = read.iter().flat_map(|([_, head], it)| it.claims().map(move |slug| (slug, *head)));
        self.load(claimed.collect(), pairs.iter().map(|[_, head]| head.id))?;
        self.load_parents(read.iter().flat_map(|(_, candidate)| candidate.parents()).map(|parent| &parent.slug))?;
        let judge = &self.judge;
        let verdicts = self.objects().map(&read, |objects, ([base, head], candidate)| {
            judge.advance();
            judge.verdict(objects, base, head, candidate)
        })?;
        let span =
            |(([base, head], candidate), verdict): (([&Commit; 2], _), _)| Span::new(base, head, candidate, verdict);
        Ok(read.into_iter().zip(verdicts).map(span).collect())
    }

    /// The forge is asked about a parent for each part in turn.
    fn load_parents<'s>(&mut self, parents: impl Iterator<Item = &'s Slug>) -> Result<()> {
        let unread: Vec<&Slug> = parents.filter(|slug| !self.judge.ledger.contains_key(slug)).collect();
        if !unread.is_empty() {
            let records = self.judge.loader.records(self.objects, unread, Reach::Whole)?;
            self.files.extend(records.files);
            self.judge.ledger.extend(records.ledger);
        }
        Ok(())
    }

    /// Reads all that the ledger has ever held about these deliveries, each given with the commit that claims it. The
    /// same search finds the ratifications of the steps that end at `heads`.
    fn load(&mut self, mut claimed: BTreeMap<&Slug, &Commit>, heads: impl Iterator<Item = GitId>) -> Result<()> {
        claimed.retain(|slug, _| !self.judge.ledger.contains_key(slug));
        for &tip in &self.judge.integration_tips {
            let trees = Trees::of_commit(self.objects, tip)?;
            for &slug in claimed.keys() {
                self.judge
                    .closed
                    .extend(trees.find(trees.root(Side::Head), &paths::delivery(slug))?.map(|_| slug.clone()));
            }
        }
        // A step that has not landed needs the most of the forge.
        let whens = claimed.iter().map(|(slug, head)| self.judge.arrival(self.objects, head, [*slug]).when);
        let Some(when) = whens.min_by_key(|when| when.has_landed()) else { return Ok(()) };
        let steps = self.judge.ratifying_policy().map(|_| heads.map(Slug::of_step)).into_iter().flatten();
        let steps: Vec<Slug> =
            steps.filter(|slug| !self.judge.ledger.contains_key(slug) && !claimed.contains_key(slug)).collect();
        let mut records =
            self.judge.loader.records(self.objects, claimed.keys().copied().chain(&steps), Reach::Whole)?;
        self.judge.ledger.extend(steps.iter().filter_map(|slug| records.ledger.remove_entry(slug)));
        // Many a commit fits a lane by chance. The forge is not searched for one that nobody tested.
        let is_lanes = |slug: &Slug| self.judge.policies().any(|policy| policy.has_lane_for(slug));
        claimed.retain(|slug, _| !is_lanes(slug) || records.ledger.get(slug).is_some_and(|it| !it.evidence.is_empty()));
        // Each version names its own forge, accounts and workflow.
        let mut by_version: BTreeMap<_, (_, Ledger)> = BTreeMap::new();
        for (slug, own) in std::mem::take(&mut records.ledger) {
            let version =
                claimed.get(&slug).map(|head| self.judge.version_at(self.objects, head.id)).transpose()?.flatten();
            let digest = version.as_ref().map(|version| version.digest);
            by_version.entry(digest).or_insert((version, Ledger::new())).1.insert(slug, own);
        }
        for (version, mut ledger) in by_version.into_values() {
            let loader = self.judge.loader.under(version.as_deref());
            loader.ask_forge(&mut ledger, when, |slug| claimed.get(slug).map(|commit| commit.id))?;
            records.ledger.extend(ledger);
        }
        self.files.extend(records.files);
        self.judge.ledger.extend(records.ledger);
        Ok(())
    }
}
