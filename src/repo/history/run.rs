//! Finding the commits that one fast-forward or rebase-merge landed. Git keeps no trace of where such a run began or
//! ended, but an acceptance says what each of its paths held before and after, and evidence names a tree.
//!
//! The shortest run that is accepted wins, so a direct push beside a run stays a step of its own. A run is extended
//! only to a tree that CI tested, to a later acceptance of the same delivery, or to the approved plan of a spec. It
//! never takes in a commit that landed a delivery which the run then removes: that is a rollback, and a step of
//! its own.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
};

use super::auditor::{Judge, Span};
use crate::{
    Result,
    documents::{Place, SpecFolder, paths},
    gate::{LineEdit, binds_edits, could_count, hides_a_step},
    git::Objects,
    names::{Digest, GitId, Phase, RepoPath},
    record::{Approval, Record, Records},
    subject::{Change, Entry, Version},
};

/// How far a run may reach to either side of the commit that adds its delivery.
pub(super) const MAX_RUN: usize = 2_000;
/// How many possible runs the gate is asked about, for one delivery.
const MAX_TRIES: usize = 256;

/// Commits of a line, each judged alone. Position `n` is the point just before commit `n`.
struct Stretch<'a> {
    judge: &'a Judge<'a>,
    commits: &'a [Span],
    /// The commits that change each path, in order.
    touches: HashMap<&'a RepoPath, Vec<(usize, &'a Entry)>>,
    trees: HashMap<GitId, Vec<usize>>,
}

/// The positions at which a run could begin and end.
#[derive(Default)]
struct Bounds {
    starts: BTreeSet<usize>,
    ends: BTreeSet<usize>,
    /// The ends whose tree CI tested.
    tested: BTreeSet<usize>,
}

/// Replaces the commits of each run by one span.
pub(super) fn join(judge: &Judge<'_>, objects: &Objects, commits: Vec<Span>) -> Result<Vec<Span>> {
    // A delivery that a merge commit brings has landed there, whole or not.
    let claims: Vec<usize> =
        commits.iter().enumerate().filter(|(_, it)| it.has_claims() && !it.is_merge()).map(|(at, _)| at).collect();
    let stretch = Stretch::new(judge, &commits);
    let mut runs: Vec<_> =
        objects.map(&claims, |objects, at| stretch.run(objects, *at))?.into_iter().flatten().collect();
    for at in (0..commits.len()).filter(|at| !commits[*at].candidate.archivings.is_empty()) {
        let is_taken = |at: &usize| runs.iter().any(|(range, _)| range.contains(at));
        runs.extend(stretch.archive_run(objects, at, is_taken)?);
    }
    runs.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));

    let (mut runs, mut steps, mut next) = (runs.into_iter().peekable(), Vec::new(), 0);
    for (at, commit) in commits.into_iter().enumerate() {
        while runs.next_if(|(range, _)| range.start < at).is_some() {}
        if at >= next {
            let (range, span) = runs.next_if(|(range, _)| range.start == at).unwrap_or((at..at + 1, commit));
            next = range.end;
            steps.push(span);
        }
    }
    Ok(steps)
}

impl<'a> Stretch<'a> {
    fn new(judge: &'a Judge<'a>, commits: &'a [Span]) -> Self {
        let mut stretch = Self { judge, commits, touches: HashMap::new(), trees: HashMap::new() };
        for (at, commit) in commits.iter().enumerate() {
            stretch.trees.entry(commit.head.tree).or_default().push(at);
            for entry in commit.candidate.branch.change.entries() {
                stretch.touches.entry(&entry.path).or_default().push((at, entry));
            }
        }
        stretch
    }

    /// The run around the commit that claims a delivery, unless that commit stands alone.
    ///
    /// The shortest run that is accepted wins, so that it takes in no neighbour. A longer one replaces it only if it
    /// rests on another acceptance: the branch was then accepted, amended and accepted again.
    fn run(&self, objects: &Objects, claim: usize) -> Result<Option<(Range<usize>, Span)>> {
        let (possible, mut unseen) = self.possible_runs(claim);
        let alone = claim..claim + 1;
        let mut best: Option<(Range<usize>, Option<Span>)> = None;
        for range in &possible {
            let joined = (*range != alone).then(|| self.judge_run(objects, range)).transpose()?;
            let verdict = &joined.as_ref().unwrap_or(&self.commits[claim]).verdict;
            let end = &self.commits[range.end - 1].head;
            let parts = &self.commits[range.clone()];
            if !verdict.may_merge()
                || self.judge.any_rolled_back(objects, parts, &[end.id])?
                || joined.as_ref().is_some_and(|whole| self.judge.absorbs_a_lane(objects, parts, whole))
            {
                continue;
            }
            let counted: HashSet<Digest> = verdict.deliveries.iter().flat_map(|chain| chain.records()).collect();
            let before = unseen.len();
            unseen.retain(|id| !counted.contains(id));
            if best.as_ref().is_none_or(|(shorter, _)| unseen.len() < before && range.len() > shorter.len()) {
                best = Some((range.clone(), joined));
            }
            if unseen.is_empty() {
                break;
            }
        }
        if let Some((range, joined)) = best {
            return Ok(joined.map(|span| (range, span)));
        }
        // The gate's reasons are most telling on the whole run, as long as it drags no other delivery down with it.
        let is_own = |range: &Range<usize>| range.clone().all(|at| at == claim || !self.commits[at].has_claims());
        let whole =
            possible.into_iter().find(is_own).filter(|it| *it != alone && !self.commits[claim].verdict.may_merge());
        whole.map(|range| Ok((range.clone(), self.judge_run(objects, &range)?))).transpose()
    }

    /// The run around a commit that archives a landed change, if its failing neighbours only prepare or finish that.
    fn archive_run(
        &self,
        objects: &Objects,
        at: usize,
        is_taken: impl Fn(&usize) -> bool,
    ) -> Result<Option<(Range<usize>, Span)>> {
        let paths = |at: usize| self.commits[at].candidate.branch.change.paths();
        let changes: BTreeSet<SpecFolder> = paths(at).filter_map(SpecFolder::around).collect();
        let is_exempt =
            |at: usize, path| self.commits[at].candidate.is_exempt(self.judge.policy_of(&self.commits[at]), path);
        // Nobody signs this run, so it may take in no commit that pushed anything else, or that a later one undoes.
        let is_loose = |at: &usize| {
            let is_only_that =
                paths(*at).all(|path| is_exempt(*at, path) || changes.iter().any(|it| it.concerns(path)));
            is_only_that && !self.commits[*at].is_merge() && !is_taken(at)
        };
        let fails = |at: &usize| !self.commits[*at].verdict.may_merge();
        let is_of_it = |at: &usize| is_loose(at) && (fails(at) || paths(*at).all(|path| is_exempt(*at, path)));
        let start = (0..at).rev().take(MAX_TRIES).take_while(is_of_it).filter(fails).last().unwrap_or(at);
        let end =
            (at + 1..self.commits.len()).take(MAX_TRIES).take_while(is_of_it).filter(fails).last().unwrap_or(at) + 1;
        for range in [start..end, start..at + 1, at..end].into_iter().filter(|range| range.len() > 1 && is_loose(&at)) {
            let span = self.judge_run(objects, &range)?;
            let entries = range.clone().flat_map(|at| {
                self.commits[at].candidate.branch.change.entries().iter().filter(move |it| !is_exempt(at, &it.path))
            });
            let edits = entries.map(|it| LineEdit { path: it.path.clone(), old: it.old, new: it.new, is_bases: false });
            if span.verdict.may_merge()
                && span.candidate.archivings.iter().any(|it| it.is_ok())
                && !hides_a_step(edits.collect(), |path| span.candidate.branch.change.get(path).is_some())
            {
                return Ok(Some((range, span)));
            }
        }
        Ok(None)
    }

    fn judge_run(&self, objects: &Objects, range: &Range<usize>) -> Result<Span> {
        let span = self.judge.span(objects, &self.commits[range.start].base, &self.commits[range.end - 1].head)?;
        Ok(span.standing_for(&self.commits[range.clone()], |_| true))
    }

    /// The runs worth judging, likeliest first, and the acceptances that could count on one of them.
    fn possible_runs(&self, claim: usize) -> (Vec<Range<usize>>, Vec<Digest>) {
        let mut bounds = Bounds::default();
        let acceptances = self.add_bounds(claim, &mut bounds);
        // A run that holds another delivery's documents must hold all of that delivery.
        let mut inner = claim + 1;
        while bounds.ends.last().is_some_and(|end| inner < *end) && inner - claim < MAX_RUN {
            self.add_bounds(inner, &mut bounds);
            inner += 1;
        }
        let Bounds { starts, ends, tested } = bounds;
        let starts = starts.range(..=claim).rev().take(MAX_TRIES);
        let mut runs: Vec<_> = starts.flat_map(|&start| ends.iter().map(move |&end| start..end)).collect();
        // No acceptance lists a folder's documents, so a run may pass without the commits that wrote them.
        let of_folder =
            self.neighbours(claim).filter(|at| self.edits_folder(*at, claim) && !self.commits[*at].verdict.may_merge());
        let of_folder: Vec<usize> = of_folder.collect();
        let left_out = |run: &Range<usize>| of_folder.iter().filter(|at| !run.contains(at)).count();
        runs.sort_by_cached_key(|run| (Reverse(tested.get(&run.end)), left_out(run), run.len()));
        (runs.into_iter().take(MAX_TRIES).filter(|run| self.claims_each_once(run)).collect(), acceptances)
    }

    /// A delivery that landed, was removed and came back is three steps, whatever they add up to.
    fn claims_each_once(&self, run: &Range<usize>) -> bool {
        let mut seen = HashSet::new();
        self.commits[run.clone()].iter().flat_map(Span::claims).all(|slug| seen.insert(slug))
    }

    /// Adds the bounds of each acceptance that the commits around `claim` add up to, and returns the records that a
    /// run could rest on.
    fn add_bounds(&self, claim: usize, bounds: &mut Bounds) -> Vec<Digest> {
        let (mut fitting, mut others, mut latest) = (Vec::new(), Vec::new(), None);
        let commit = &self.commits[claim];
        let policy = self.judge.policy_of(commit);
        let is_free = |path: &RepoPath| binds_edits(policy) && commit.candidate.is_exempt(policy, path);
        for acceptance in self.judge.acceptances(&self.commits[claim]) {
            let Some(change) = acceptance.unverified().manifest.change() else { continue };
            let change = &change.filtered(|path| !is_free(path));
            let (starts, ends) = (self.starts(claim, change), self.ends(claim, change));
            if starts.is_empty() || ends.is_empty() {
                others.push((acceptance, change.clone()));
                continue;
            }
            let tested: Vec<usize> =
                self.tested_ends(claim).filter(|end| self.holds(change, *end, |it| it.new)).collect();
            bounds.starts.extend(starts);
            bounds.ends.extend(ends.iter().chain(&tested));
            bounds.tested.extend(tested);
            fitting.push(acceptance.id());
            latest = latest.max(Some(acceptance.unverified().signed_at));
        }
        let earlier = self.neighbours(claim).filter(|at| *at < claim);
        let later = self.neighbours(claim).filter(|at| *at > claim);
        // One that is only on the forge lists no paths, so the neighbours are tried in turn.
        if fitting.is_empty() && self.judge.records(commit).any(|records| !records.live.requests.is_empty()) {
            bounds.starts.extend(earlier.clone().chain([claim]));
            bounds.ends.extend(later.clone().chain([claim]).map(|at| at + 1));
        }
        // One that was carried names content that never landed, so the neighbours that touch its paths are tried.
        for (acceptance, change) in others.into_iter().filter(|(it, _)| Some(it.unverified().signed_at) >= latest) {
            let is_relevant = |at: &usize| self.is_relevant(*at, claim, &change);
            bounds.starts.extend(earlier.clone().filter(is_relevant).chain([claim]));
            bounds.ends.extend(later.clone().filter(is_relevant).chain([claim]).map(|at| at + 1));
            bounds.tested.extend(self.tested_ends(claim));
            bounds.ends.extend(self.tested_ends(claim));
            fitting.push(acceptance.id());
        }
        // A spec passes with no plan, so only the approval of its plan shows that the run went on.
        fitting.extend(self.judge.plan_approvals_of_specs(commit));
        fitting
    }

    /// The last position at which the accepted paths held their old content, and earlier edits of documents.
    fn starts(&self, claim: usize, change: &Change) -> Vec<usize> {
        let holds = |at: &usize| self.holds(change, *at, |entry| entry.old);
        let reach = (claim.saturating_sub(MAX_RUN)..=claim).rev().take_while(|at| !self.is_landing(*at));
        let Some(nearest) = reach.clone().find(holds) else { return Vec::new() };
        // A delivery that the branch renamed began under its old name.
        let changed = self.commits[claim].candidate.branch.change.paths();
        let renamed = self.touching(changed.filter(|path| matches!(Place::of(path), Place::Spec(_))));
        let first = renamed.filter(|at| *at < nearest).min().unwrap_or(nearest);
        let reach =
            reach.skip_while(|at| *at >= nearest).take_while(|at| *at >= first || !self.commits[*at].has_claims());
        [nearest].into_iter().chain(reach.filter(|at| self.is_relevant(*at, claim, change)).filter(holds)).collect()
    }

    /// The first position at which the accepted paths hold their new content, and later edits of documents.
    fn ends(&self, claim: usize, change: &Change) -> Vec<usize> {
        let holds = |at: &usize| self.holds(change, at + 1, |entry| entry.new);
        let reach = (claim..self.commits.len()).take(MAX_RUN).take_while(|at| !self.is_landing(*at));
        let Some(nearest) = reach.clone().find(holds) else { return Vec::new() };
        let documents: Vec<_> =
            self.commits[claim].claims().flat_map(|it| [paths::spec(it), paths::plan(it)]).collect();
        let last = self.touching(documents.iter()).max().unwrap_or(nearest);
        let reach =
            reach.skip_while(|at| *at <= nearest).take_while(|at| *at <= last || !self.commits[*at].has_claims());
        let later = reach.filter(|at| self.is_relevant(*at, claim, change)).filter(holds);
        [nearest].into_iter().chain(later).map(|at| at + 1).collect()
    }

    /// The positions within reach whose tree CI tested.
    fn tested_ends(&self, claim: usize) -> impl Iterator<Item = usize> {
        let trees = self.judge.tested_trees(&self.commits[claim]);
        let last = trees.filter_map(move |tree| self.trees.get(&tree)?.iter().find(|at| **at >= claim));
        last.map(|at| at + 1).filter(move |end| end - claim <= MAX_RUN && !(claim..*end).any(|at| self.is_landing(at)))
    }

    /// A merge commit that brings a delivery is a step of its own, and no run crosses it.
    fn is_landing(&self, at: usize) -> bool {
        self.commits[at].is_merge() && self.commits[at].has_claims()
    }

    /// The commits to either side, as far as the next that claims a delivery.
    fn neighbours(&self, claim: usize) -> impl Iterator<Item = usize> + Clone {
        let is_unclaimed = |at: &usize| !self.commits[*at].has_claims();
        let earlier = (0..claim).rev().take_while(is_unclaimed).take(MAX_TRIES);
        earlier.chain((claim + 1..self.commits.len()).take_while(is_unclaimed).take(MAX_TRIES))
    }

    /// Whether a commit edits a folder that a delivery of the commit `claim` is made from.
    fn edits_folder(&self, at: usize, claim: usize) -> bool {
        let deliveries = self.commits[claim].candidate.deliveries.iter();
        let mut folders = deliveries.filter_map(|delivery| delivery.agreement().spec.content.from.as_ref());
        folders.any(|folder| self.commits[at].candidate.branch.change.paths().any(|path| folder.concerns(path)))
    }

    /// Whether a commit could be the first or the last of a run that makes `change`.
    fn is_relevant(&self, at: usize, claim: usize, change: &Change) -> bool {
        let is_document = |path| matches!(Place::of(path), Place::LivingSpec(_) | Place::Spec(_) | Place::Plan(_));
        self.commits[at].candidate.branch.change.paths().any(|path| is_document(path) || change.get(path).is_some())
            || self.edits_folder(at, claim)
    }

    fn touching<'b>(&self, paths: impl Iterator<Item = &'b RepoPath>) -> impl Iterator<Item = usize> {
        paths.filter_map(|path| self.touches.get(path)).flatten().map(|(at, _)| *at)
    }

    /// Whether, at a position, each path of `change` holds what `side` picks.
    fn holds(&self, change: &Change, position: usize, side: fn(&Entry) -> Option<Version>) -> bool {
        let content = |path| {
            let touches = self.touches.get(path)?;
            let next = touches.get(touches.partition_point(|(at, _)| *at < position));
            next.map(|(_, entry)| entry.old).or(touches.last().map(|(_, entry)| entry.new))
        };
        change.entries().iter().all(|entry| content(&entry.path) == Some(side(entry)))
    }
}

/// Only an enrolled key's records are hints, so that a stranger cannot move a step's ends.
impl Judge<'_> {
    fn records(&self, commit: &Span) -> impl Iterator<Item = &Records> {
        commit.claims().filter_map(|slug| self.ledger.get(slug))
    }

    /// Those that bind a change, as the approval of a spec with no code does too.
    fn acceptances(&self, commit: &Span) -> impl Iterator<Item = &Record<Approval>> {
        let approvals = self.records(commit).flat_map(|records| &records.approvals);
        approvals.filter(|record| {
            record.unverified().manifest.change().is_some() && could_count(self.policy_of(commit), record)
        })
    }

    fn plan_approvals_of_specs(&self, commit: &Span) -> impl Iterator<Item = Digest> {
        let specs = commit.candidate.deliveries.iter().filter(|delivery| delivery.is_spec());
        let approvals = specs.filter_map(|spec| self.ledger.get(&spec.slug)).flat_map(|records| &records.approvals);
        let of_plans = approvals.filter(|record| record.unverified().phase == Phase::Plan);
        of_plans.filter(|record| could_count(self.policy_of(commit), record)).map(Record::id)
    }

    /// The trees on which the deliveries that a commit claims were tested.
    pub fn tested_trees(&self, commit: &Span) -> impl Iterator<Item = GitId> {
        self.records(commit).flat_map(move |records| {
            let is_attested = |id| records.live.attested.iter().any(|(run, proof)| *run == id && proof.is_ok());
            let runs = records
                .evidence
                .iter()
                .filter(move |it| could_count(self.policy_of(commit), it) || is_attested(it.id()));
            runs.map(|record| record.unverified().tree)
        })
    }
}

impl Span {
    /// Notes the commits that it stands for, and what the `own` ones changed that its two ends do not show.
    pub fn standing_for<'a>(self, commits: impl IntoIterator<Item = &'a Self>, own: fn(&Self) -> bool) -> Self {
        let commits: Vec<&Self> = commits.into_iter().collect();
        let touched = commits.iter().filter(|it| own(it)).flat_map(|it| it.candidate.branch.change.paths());
        let undone: BTreeSet<_> = touched.filter(|path| self.candidate.branch.change.get(path).is_none()).collect();
        Self { commits: commits.len(), undone: undone.into_iter().cloned().collect(), ..self }
    }
}
