//! The landed deliveries whose grades a baseline is taken from.
//!
//! The base's own history says which deliveries landed, so the ledger cannot hide one. The walk goes back only to the
//! last graded delivery that touched each thing at stake: that one graded again all the older criteria which rest on it.
//!
//! It follows the [`Mainline`]. A change that only adds files and requirements needs no walk, and one that puts every
//! criterion at stake walks to the first delivery. The gate picks each delivery's run, and the loader searches the
//! ledger's history for it, so deleting a record erases nothing.

use std::collections::{BTreeSet, HashSet};

use countersign_repo::{
    git::{Mainline, MainlineCommit},
    history::landing_of,
};

use super::affected::{AffectedFiles, read_file};
use crate::{
    documents::{Kind, Plan, Spec, paths},
    gate::{self, Delivery, Files, Side},
    load::Reach,
    names::{Digest, GitId, Id, RepoPath, Slug},
    record::{Evidence, Record},
    workflow::{Inspection, Result},
};

/// A delivery that has landed.
pub(super) struct LandedDelivery {
    pub slug: Slug,
    pub spec: Spec,
    pub plan: Plan,
    /// Its attested run, if that has grades.
    pub run: Option<Record<Evidence>>,
}

impl LandedDelivery {
    /// A plan needs no `Select:` where the project's runner is recognised.
    fn may_have_grades(&self) -> bool {
        self.spec.kind != Kind::Spec
    }
}

/// What is at stake, and whose last graded delivery is still to be found.
struct Sought<'a> {
    requirements: BTreeSet<&'a Id>,
    /// Code, tests, and specs that are signed where they lie.
    paths: BTreeSet<&'a RepoPath>,
}

impl Sought<'_> {
    /// Strikes off what `arrival` graded. Of the paths, it can have changed only those `touched`.
    fn settle(&mut self, LandedDelivery { spec, plan, run, .. }: &LandedDelivery, touched: &BTreeSet<&RepoPath>) {
        let Some(strength) = run.as_ref().and_then(|run| run.unverified().strength.as_ref()) else { return };
        self.requirements.retain(|id| !spec.requirements.contains(id));
        // One that landed before grades were compared did not grade the older criteria of its files again.
        let answers = |path| strength.baseline.is_some() && touched.contains(path) && plan.scope.matches(path);
        self.paths.retain(|path| !answers(path) && !spec.sources.contains(path));
    }
}

/// The newest comes first.
pub(super) fn arrivals(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    affected: &AffectedFiles,
) -> Result<Vec<LandedDelivery>> {
    let objects = inspection.trees.objects();
    let listed = delivery.agreement().requirements.iter().filter(|edit| edit.before.is_some()).map(|edit| &edit.id);
    let mut sought = Sought { requirements: listed.collect(), paths: BTreeSet::new() };
    if let AffectedFiles::Files(files) = affected {
        sought.paths.extend(files.keys());
    }
    for source in &delivery.agreement().spec.content.sources {
        sought.paths.extend(inspection.trees.exists(Side::MergeBase, source)?.then_some(source));
    }
    let (mut arrivals, mut landed_trees) = (Vec::new(), HashSet::new());
    let (mut touched, mut created) = (BTreeSet::new(), BTreeSet::new());
    let mut mainline = Mainline::of(objects, inspection.tips.base);
    for depth in 0.. {
        if !matches!(affected, AffectedFiles::Everything) && sought.requirements.is_empty() && sought.paths.is_empty() {
            break;
        }
        let Some(MainlineCommit { commit, parent, arrived: slugs }) = mainline.at(depth)? else { break };
        landed_trees.insert(commit.tree);
        for merged in commit.parents.iter().skip(1) {
            landed_trees.insert(objects.commit(*merged)?.tree);
        }
        let mut arrived = Vec::new();
        for slug in slugs {
            arrived.extend(read_arrival(inspection, slug, &landed_trees)?);
        }
        for difference in objects.diff(parent.tree, commit.tree)? {
            if let Some(&path) = sought.paths.get(&difference.path) {
                touched.insert(path);
                created.extend(difference.old.is_none().then_some(path));
            }
        }
        // A branch that landed commit by commit added its folder first, so it answers for what changed since.
        if !arrived.is_empty() {
            arrived.iter().for_each(|arrival| sought.settle(arrival, &touched));
            sought.paths.retain(|path| !created.contains(path));
            touched.clear();
        }
        arrivals.extend(arrived);
    }
    recover_runs(inspection, &mut arrivals, &landed_trees)?;
    Ok(arrivals)
}

/// A landed delivery's spec and the plan that it followed, which for a part may be its parent's. A spec with no code
/// followed none.
pub(crate) fn landed_documents(inspection: &Inspection<'_>, slug: &Slug) -> Result<Option<(Spec, Plan)>> {
    let Ok(spec) = Spec::parse(&read_file(inspection, Side::Base, &paths::spec(slug))?) else { return Ok(None) };
    if spec.kind == Kind::Spec {
        return Ok(Some((spec, Plan::default())));
    }
    let has_own = inspection.trees.exists(Side::Base, &paths::plan(slug))?;
    let planner = spec.implements.as_ref().filter(|_| !has_own).unwrap_or(slug);
    let plan = Plan::parse(&read_file(inspection, Side::Base, &paths::plan(planner))?);
    Ok(plan.ok().map(|plan| (spec, plan)))
}

fn read_arrival(
    inspection: &Inspection<'_>,
    slug: Slug,
    landed_trees: &HashSet<GitId>,
) -> Result<Option<LandedDelivery>> {
    let Some((spec, plan)) = landed_documents(inspection, &slug)? else { return Ok(None) };
    let mut arrival = LandedDelivery { slug, spec, plan, run: None };
    if arrival.may_have_grades() {
        find_runs(inspection, vec![&mut arrival], landed_trees, Reach::Tips)?;
    }
    Ok(Some(arrival))
}

/// Where the ledger's tips have no run of a tree that landed, its whole history is read.
fn recover_runs(
    inspection: &Inspection<'_>,
    arrivals: &mut [LandedDelivery],
    landed_trees: &HashSet<GitId>,
) -> Result<()> {
    let lacks_one = |arrival: &&mut LandedDelivery| {
        arrival.may_have_grades()
            && arrival.run.as_ref().is_none_or(|run| !landed_trees.contains(&run.unverified().tree))
    };
    find_runs(inspection, arrivals.iter_mut().filter(lacks_one).collect(), landed_trees, Reach::Whole)
}

fn find_runs(
    inspection: &Inspection<'_>,
    arrivals: Vec<&mut LandedDelivery>,
    landed_trees: &HashSet<GitId>,
    reach: Reach,
) -> Result<()> {
    let loader = &inspection.loader;
    let mut ledger = loader.records(inspection.trees.objects(), arrivals.iter().map(|it| &it.slug), reach)?.ledger;
    for arrival in arrivals {
        let Some(records) = ledger.get_mut(&arrival.slug) else { continue };
        records.evidence.retain(|run| run.unverified().strength.is_some());
        loader.verify_attestations(records)?;
        let runs = gate::landed_runs(loader.policy, &arrival.slug, records, loader.now);
        // On a base that had moved, no run is of the tree that landed, and the latest may be of a commit that did not.
        let is_in_doubt = runs.len() > 1 && runs.iter().all(|run| !landed_trees.contains(&run.unverified().tree));
        let landed = if is_in_doubt { landed_change(inspection, arrival)? } else { None };
        let rank = |run: &&Record<Evidence>| {
            let Evidence { tree, change, commands, .. } = run.unverified();
            let started = commands.first().map(|command| command.started_at);
            (landed_trees.contains(tree), landed == Some(*change), started, run.id())
        };
        arrival.run = runs.into_iter().max_by_key(rank).cloned();
    }
    Ok(())
}

/// The digest of the delivery's change, in the step that landed it.
fn landed_change(
    inspection: &Inspection<'_>,
    LandedDelivery { slug, plan, .. }: &LandedDelivery,
) -> Result<Option<Digest>> {
    let Some(step) = landing_of(&inspection.loader, &inspection.workspace.repo, slug, inspection.tips.base)? else {
        return Ok(None);
    };
    let objects = inspection.trees.objects();
    let mut differences = objects.diff(objects.commit(step.base)?.tree, objects.commit(step.head)?.tree)?;
    differences.retain(|it| plan.scope.matches(&it.path) && !gate::is_document(&it.path));
    Ok(Some(objects.change(&differences)?.digest()))
}
