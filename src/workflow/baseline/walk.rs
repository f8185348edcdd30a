//! The landed deliveries whose grades a baseline is taken from.
//!
//! The base's own history says which deliveries landed, so the ledger cannot hide one. The walk goes back only to the
//! last graded delivery that touched each thing at stake: that one graded again all the older criteria which rest on it.
//!
//! It follows first parents. A change that only adds files and requirements needs no walk, and one that puts every
//! criterion at stake walks to the first delivery. Each delivery's run is the latest of the tree that landed; failing
//! that, of the change that landed; failing that, of any. If the ledger's tips lack the run of a tree that landed, the
//! ledger's history is read once, so deleting a record erases nothing.

use std::collections::{BTreeSet, HashSet};

use super::stake::Stake;
use crate::{
    documents::{Place, Plan, Spec, paths},
    forge::ask::verify_attestations,
    gate::{self, Delivery, Files, Ledger, Side},
    ledger::Reader,
    names::{Digest, GitId, Id, RepoPath, Role, Slug},
    record::{Evidence, Record, Records},
    workflow::{Error, Inspection, Result},
};

/// A delivery that has landed.
pub(super) struct Arrival {
    pub slug: Slug,
    pub spec: Spec,
    pub plan: Plan,
    /// Its attested run, if that has grades.
    pub run: Option<Record<Evidence>>,
    span: Span,
}

/// Where a delivery lies in the base's history, as trees.
#[derive(Clone, Copy)]
struct Span {
    before: GitId,
    /// Of the commit that added its spec, and of the last before the next delivery's. They differ if it landed commit
    /// by commit.
    ends: [GitId; 2],
}

/// What is at stake, and whose last graded delivery is still to be found.
struct Sought<'a> {
    requirements: BTreeSet<&'a Id>,
    /// Code, tests, and specs that are signed where they lie.
    paths: BTreeSet<&'a RepoPath>,
}

impl Sought<'_> {
    /// Strikes off what `arrival` graded. Of the paths, it can have changed only those `touched`.
    fn settle(&mut self, Arrival { spec, plan, run, .. }: &Arrival, touched: &BTreeSet<&RepoPath>) {
        let Some(strength) = run.as_ref().and_then(|run| run.claims().strength.as_ref()) else { return };
        self.requirements.retain(|id| !spec.requirements.contains(id));
        // One that landed before grades were compared did not grade the older criteria of its files again.
        let answers = |path| strength.baseline.is_some() && touched.contains(path) && plan.scope.matches(path);
        self.paths.retain(|path| !answers(path) && !spec.sources.contains(path));
    }
}

impl Inspection<'_> {
    /// The newest comes first.
    pub(super) fn arrivals(&self, delivery: &Delivery, stake: &Stake) -> Result<Vec<Arrival>> {
        let objects = self.trees.objects();
        let listed = delivery.requirements.iter().filter(|edit| edit.before.is_some()).map(|edit| &edit.id);
        let mut sought = Sought { requirements: listed.collect(), paths: BTreeSet::new() };
        if let Stake::Files(files) = stake {
            sought.paths.extend(files.keys());
        }
        for source in &delivery.spec.content.sources {
            sought.paths.extend(self.trees.exists(Side::Fork, source)?.then_some(source));
        }
        let (mut arrivals, mut landed_trees) = (Vec::new(), HashSet::new());
        let (mut touched, mut created) = (BTreeSet::new(), BTreeSet::new());
        let mut commit = objects.commit(self.tips.base)?;
        let mut last = commit.tree;
        while matches!(stake, Stake::Everything) || !(sought.requirements.is_empty() && sought.paths.is_empty()) {
            let has_deliveries = self.trees.find(commit.tree, &RepoPath::new(paths::DELIVERIES))?.is_some();
            let Some(parent) = commit.parents.first().filter(|_| has_deliveries) else { break };
            let parent = objects.commit(*parent)?;
            landed_trees.insert(commit.tree);
            for merged in commit.parents.iter().skip(1) {
                landed_trees.insert(objects.commit(*merged)?.tree);
            }
            let (mut arrived, span) = (Vec::new(), Span { before: parent.tree, ends: [commit.tree, last] });
            for difference in objects.diff(parent.tree, commit.tree)? {
                if let (Place::Spec(slug), None) = (Place::of(&difference.path), difference.old) {
                    arrived.extend(self.arrival(slug, span, &landed_trees)?);
                } else if let Some(&path) = sought.paths.get(&difference.path) {
                    touched.insert(path);
                    created.extend(difference.old.is_none().then_some(path));
                }
            }
            // A branch that landed commit by commit added its folder first, so it answers for what changed since.
            if !arrived.is_empty() {
                arrived.iter().for_each(|arrival| sought.settle(arrival, &touched));
                sought.paths.retain(|path| !created.contains(path));
                touched.clear();
                last = parent.tree;
            }
            arrivals.extend(arrived);
            commit = parent;
        }
        self.recover_runs(&mut arrivals, &landed_trees)?;
        Ok(arrivals)
    }

    fn arrival(&self, slug: Slug, span: Span, landed_trees: &HashSet<GitId>) -> Result<Option<Arrival>> {
        let spec = Spec::parse(&self.text(Side::Base, &paths::spec(&slug))?);
        let (Ok(spec), Ok(plan)) = (spec, Plan::parse(&self.text(Side::Base, &paths::plan(&slug))?)) else {
            return Ok(None);
        };
        let mut arrival = Arrival { slug, spec, plan, run: None, span };
        if arrival.plan.select.is_some() {
            self.find_runs(vec![&mut arrival], landed_trees, |reader| Ok(reader.present()?))?;
        }
        Ok(Some(arrival))
    }

    /// Where the ledger's tips have no run of a tree that landed, its whole history is read.
    fn recover_runs(&self, arrivals: &mut [Arrival], landed_trees: &HashSet<GitId>) -> Result<()> {
        let lacks_one = |arrival: &&mut Arrival| {
            arrival.plan.select.is_some()
                && arrival.run.as_ref().is_none_or(|run| !landed_trees.contains(&run.claims().tree))
        };
        let hidden =
            |cause| Error::cannot(format!("the ledger's history may hide a baseline. Run `countersign sync`: {cause}"));
        let lacking = arrivals.iter_mut().filter(lacks_one).collect();
        self.find_runs(lacking, landed_trees, |reader| reader.since(None).map_err(hidden))
    }

    fn find_runs(
        &self,
        arrivals: Vec<&mut Arrival>,
        landed_trees: &HashSet<GitId>,
        read: impl Fn(&mut Reader) -> Result<Vec<crate::ledger::File>>,
    ) -> Result<()> {
        let mut ledger: Ledger = arrivals.iter().map(|it| (it.slug.clone(), Records::default())).collect();
        let mut reader = Reader::new(self.workspace.repo.objects(), &self.ledger_tips, ledger.keys());
        self.workspace.read_folders(&mut ledger)?;
        self.workspace.file_away(read(&mut reader)?, &mut ledger)?;
        for arrival in arrivals {
            let Some(records) = ledger.get_mut(&arrival.slug) else { continue };
            records.evidence.retain(|run| run.claims().delivery == arrival.slug && run.claims().strength.is_some());
            verify_attestations(self.workspace, records)?;
            let runs: Vec<_> = records.evidence.iter().filter(|run| self.is_attested(run, records)).collect();
            // On a base that had moved, no run is of the tree that landed, and the latest may be of a commit that did not.
            let is_in_doubt = runs.len() > 1 && runs.iter().all(|run| !landed_trees.contains(&run.claims().tree));
            let changes = if is_in_doubt { self.landed_changes(arrival)? } else { Vec::new() };
            let rank = |run: &&Record<Evidence>| {
                let Evidence { tree, change, commands, .. } = run.claims();
                let started = commands.first().map(|command| command.started_at);
                (landed_trees.contains(tree), changes.contains(change), started, run.id())
            };
            arrival.run = runs.into_iter().max_by_key(rank).cloned();
        }
        Ok(())
    }

    /// The digest of the delivery's change, for each end that it may have.
    fn landed_changes(&self, Arrival { plan, span, .. }: &Arrival) -> Result<Vec<Digest>> {
        let objects = self.trees.objects();
        let digest = |end| {
            let mut differences = objects.diff(span.before, end)?;
            differences.retain(|it| plan.scope.matches(&it.path) && !gate::is_document(&it.path));
            Ok(objects.change(&differences)?.digest())
        };
        BTreeSet::from(span.ends).into_iter().map(digest).collect()
    }

    /// As of the run, so that retiring a key or a workflow erases no baseline. Revoking one does.
    fn is_attested(&self, record: &Record<Evidence>, records: &Records) -> bool {
        let Some(policy) = self.workspace.policy() else { return record.verified().is_none() };
        let run = record.claims();
        let at = run.commands.first().map_or(self.workspace.now, |command| command.started_at);
        let is_ci = |key| gate::authorize(policy, key, &[Role::Ci], at).is_ok();
        run.repository == policy.repository
            && match record.verified() {
                Some(verified) => verified.keys().iter().any(is_ci),
                None => gate::workflow_attested(policy, record, records),
            }
    }
}
