//! The landed grades that a delivery could lower. `attest` finds them and signs them into the run, so the gate never
//! has to search.
//!
//! The base's own history says which deliveries landed, so the ledger cannot hide one. The walk goes back only to the
//! last graded delivery that touched each thing which this one touches: that one graded again all that was at stake.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;

use super::{Error, Inspection, Result};
use crate::{
    documents::{LivingSpec, MAX_DOCUMENT_BYTES, Place, Plan, Spec, Specification, StrengthGate, paths},
    gate::{self, Delivery, Files, Ledger, Node, Side},
    ledger::Reader,
    names::{Capability, GitId, Id, RepoPath, Role, Slug},
    record::{Evidence, Graded, Landed, Record},
};

/// Each criterion's landed grade, with the tests and mutants that it rests on.
pub(super) type Baseline = BTreeMap<Id, (Landed, Graded)>;

/// What a delivery touches that was there before, and whose last graded delivery is still to be found.
struct Sought<'a> {
    requirements: BTreeSet<&'a Id>,
    /// Code, tests, and specs that are signed where they lie.
    paths: BTreeSet<&'a RepoPath>,
}

impl Inspection<'_> {
    /// `None` unless `gate` compares grades.
    pub(super) fn baseline(&self, delivery: &Delivery, gate: StrengthGate) -> Result<Option<Baseline>> {
        if gate < StrengthGate::NoRegression {
            return Ok(None);
        }
        let landed = self.last_graded(delivery)?;
        let own: HashSet<&Id> = delivery.criteria().map(|(_, criterion)| &criterion.id).collect();
        let claimed: HashSet<&Id> =
            self.candidate.deliveries.iter().flat_map(Delivery::criteria).map(|it| &it.1.id).collect();
        let mut changed = Vec::new();
        for path in delivery.change.paths().filter(|_| !landed.is_empty()) {
            changed.push((path, self.text(Side::Fork, path)?));
        }
        let (mut living, mut baseline) = (HashMap::new(), Baseline::new());
        for (id, (landed, graded)) in landed {
            let is_at_stake =
                changed.iter().any(|(path, text)| graded.tried.contains_key(path) || holds_test(text, &graded));
            // One that has left the living spec was removed by a delivery, since nothing else can remove it.
            if own.contains(&id)
                || (is_at_stake && !claimed.contains(&id) && self.still_declares(&graded, &mut living)?)
            {
                baseline.insert(id, (landed, graded));
            }
        }
        Ok(Some(baseline))
    }

    fn last_graded(&self, delivery: &Delivery) -> Result<Baseline> {
        let objects = self.trees.objects();
        let existing = delivery.change.entries().iter().filter(|entry| entry.old.is_some()).map(|entry| &entry.path);
        let listed = delivery.requirements.iter().filter(|edit| edit.before.is_some()).map(|edit| &edit.id);
        let mut sought = Sought { requirements: listed.collect(), paths: existing.collect() };
        for source in &delivery.spec.content.sources {
            sought.paths.extend(self.trees.exists(Side::Fork, source)?.then_some(source));
        }
        let (mut found, mut landed_trees) = (Baseline::new(), HashSet::new());
        let (mut touched, mut created) = (BTreeSet::new(), BTreeSet::new());
        let mut commit = objects.commit(self.tips.base)?;
        while !(sought.requirements.is_empty() && sought.paths.is_empty()) {
            let has_deliveries = self.trees.find(commit.tree, &RepoPath::new(paths::DELIVERIES))?.is_some();
            let Some(parent) = commit.parents.first().filter(|_| has_deliveries) else { break };
            let parent = objects.commit(*parent)?;
            landed_trees.insert(commit.tree);
            for merged in commit.parents.iter().skip(1) {
                landed_trees.insert(objects.commit(*merged)?.tree);
            }
            let mut arrived = Vec::new();
            for difference in objects.diff(parent.tree, commit.tree)? {
                if let (Place::Spec(slug), None) = (Place::of(&difference.path), difference.old) {
                    arrived.push(slug);
                } else if let Some(&path) = sought.paths.get(&difference.path) {
                    touched.insert(path);
                    created.extend(difference.old.is_none().then_some(path));
                }
            }
            // A branch that landed commit by commit added its folder first, so it answers for what changed since.
            for slug in &arrived {
                self.consult(slug, &landed_trees, &mut sought, &touched, &mut found)?;
            }
            if !arrived.is_empty() {
                sought.paths.retain(|path| !created.contains(path));
                touched.clear();
            }
            commit = parent;
        }
        Ok(found)
    }

    /// Takes a landed delivery's grades if it touched anything that is sought.
    fn consult(
        &self,
        slug: &Slug,
        landed_trees: &HashSet<GitId>,
        sought: &mut Sought<'_>,
        touched: &BTreeSet<&RepoPath>,
        found: &mut Baseline,
    ) -> Result<()> {
        let spec = Spec::parse(&self.text(Side::Base, &paths::spec(slug))?);
        let (Ok(spec), Ok(plan)) = (spec, Plan::parse(&self.text(Side::Base, &paths::plan(slug))?)) else {
            return Ok(());
        };
        let answers =
            |path: &RepoPath| (touched.contains(path) && plan.scope.matches(path)) || spec.sources.contains(path);
        let is_relevant = spec.requirements.iter().any(|id| sought.requirements.contains(id))
            || sought.paths.iter().any(|path| answers(path));
        if plan.select.is_none() || !is_relevant {
            return Ok(());
        }
        let Some(record) = self.landed_run(slug, landed_trees)? else { return Ok(()) };
        let Some(strength) = &record.claims().strength else { return Ok(()) };
        for graded in &strength.criteria {
            let landed = Landed { strength: graded.strength, delivery: slug.clone(), record: record.id() };
            found.entry(graded.id.clone()).or_insert_with(|| (landed, graded.clone()));
        }
        sought.requirements.retain(|id| !spec.requirements.contains(id));
        // One that landed before grades were compared did not grade the older criteria of its files again.
        sought.paths.retain(|path| !answers(path) || (strength.baseline.is_none() && !spec.sources.contains(path)));
        Ok(())
    }

    /// The attested, graded run of a tree that landed. If the ledger's tips have none, its whole history is read, and
    /// the latest run will do.
    fn landed_run(&self, slug: &Slug, landed_trees: &HashSet<GitId>) -> Result<Option<Record<Evidence>>> {
        let mut reader = Reader::new(self.workspace.repo.objects(), &self.ledger_tips, [slug]);
        let mut ledger = Ledger::from([(slug.clone(), Default::default())]);
        self.workspace.read_folders(&mut ledger)?;
        self.workspace.file_away(reader.present()?, &mut ledger)?;
        let has_landed = |record: &Record<Evidence>| landed_trees.contains(&record.claims().tree);
        let graded = |ledger: &Ledger| -> Vec<Record<Evidence>> {
            let runs = ledger.values().flat_map(|records| &records.evidence);
            runs.filter(|run| run.claims().delivery == *slug && run.claims().strength.is_some()).cloned().collect()
        };
        if !graded(&ledger).iter().any(|run| has_landed(run) && self.is_attested(run)) {
            let hidden = |cause| {
                Error::cannot(format!("the ledger's history may hide a baseline. Run `countersign sync`: {cause}"))
            };
            self.workspace.file_away(reader.since(None).map_err(hidden)?, &mut ledger)?;
        }
        let (attested, others): (Vec<_>, Vec<_>) = graded(&ledger).into_iter().partition(|run| self.is_attested(run));
        let is_keyless = self.workspace.policy().and_then(|policy| policy.forge.as_ref()?.workflow.as_ref()).is_some();
        if attested.is_empty() && is_keyless && others.iter().any(|run| run.verified().is_none()) {
            return Err(Error::cannot(format!("the grades of {slug} are signed by no ci key, which a baseline needs")));
        }
        let started = |run: &Record<Evidence>| run.claims().commands.first().map(|command| command.started_at);
        Ok(attested.into_iter().max_by_key(|run| (has_landed(run), started(run), run.id())))
    }

    /// As of the run, so that retiring a key erases no baseline. Revoking one does.
    fn is_attested(&self, record: &Record<Evidence>) -> bool {
        let run = record.claims();
        let at = run.commands.first().map_or(self.workspace.now, |command| command.started_at);
        match (self.workspace.policy(), record.verified()) {
            (Some(policy), Some(verified)) => {
                let is_ci = |key| gate::authorize(policy, key, &[Role::Ci], at).is_ok();
                run.repository == policy.repository && verified.keys().iter().any(is_ci)
            }
            (policy, verified) => policy.is_none() && verified.is_none(),
        }
    }

    fn still_declares(&self, graded: &Graded, living: &mut HashMap<Capability, HashSet<Id>>) -> Result<bool> {
        if let Some(source) = &graded.source {
            // An id that two sources share was graded with its spec's name before it.
            let is_it = |id: &Id| format!(".{}", graded.id).ends_with(&format!(".{id}"));
            let spec = Specification::parse(&self.text(Side::Head, source)?);
            return Ok(spec.is_ok_and(|spec| spec.criteria.iter().any(|clause| is_it(&clause.id))));
        }
        let Some(capability) = &graded.capability else { return Ok(false) };
        if !living.contains_key(capability) {
            let spec = LivingSpec::parse(&self.text(Side::Head, &paths::living_spec(capability))?).unwrap_or_default();
            let criteria = spec.requirements.into_iter().flat_map(|requirement| requirement.criteria);
            living.insert(capability.clone(), criteria.map(|criterion| criterion.id).collect());
        }
        Ok(living.get(capability).is_some_and(|ids| ids.contains(&graded.id)))
    }

    /// Nothing, for anything but a plain file of readable size.
    pub(super) fn text(&self, side: Side, path: &RepoPath) -> Result<Vec<u8>> {
        Ok(match self.trees.read(side, path, MAX_DOCUMENT_BYTES)? {
            Node::File(bytes) | Node::Executable(bytes) => bytes,
            _ => Vec::new(),
        })
    }
}

/// What is signed of a baseline.
pub(super) fn grades(baseline: Baseline) -> BTreeMap<Id, Landed> {
    baseline.into_iter().map(|(id, (landed, _))| (id, landed)).collect()
}

/// A file that defines a test holds at least the last word of its name. Taking too many costs only time.
fn holds_test(text: &[u8], graded: &Graded) -> bool {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let mut last_words = graded.tests.iter().filter_map(|test| test.rsplit(is_separator).find(|word| !word.is_empty()));
    last_words.any(|word| text.contains_str(word))
}
