//! Grading a delivery's criteria, and those of its baseline.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    sync::{Mutex, atomic::Ordering},
};

use super::{
    baseline::{self, Baseline, Held, landed_documents, read_file},
    brief::find::GradedTree,
    engine::{MutationTarget, Scheduler, Select, Ungraded},
    options::{Overrides, ResultSource, RunSettings, project_to_mutate},
    results::with_scheduler,
};
use crate::{
    chain::verify_options::VerifyOptions,
    documents::{Plan, StrengthGate, StrengthRule},
    findings::{Message, Remedy},
    gate::{Code, Delivery, Finding, Side, strength_faults, strength_rule},
    names::{Id, RepoPath, Slug},
    record::{Grade, Graded, Strength},
    tools::trace::citing_tests,
    workflow::{Inspection, Result},
};

/// By default, of every delivery that the branch claims.
pub fn grade_deliveries(
    inspection: &Inspection<'_>,
    slug: Option<&Slug>,
    overrides: &Overrides<'_>,
    settings: &RunSettings<'_>,
) -> Result<Vec<GradedTree>> {
    let deliveries = inspection.deliveries_to_test(slug)?;
    with_scheduler(
        inspection.workspace,
        inspection.workspace.repo.work_tree()?.root(),
        inspection.candidate.branch.tree,
        &inspection.candidate.config,
        settings,
        |scheduler| deliveries.iter().map(|delivery| assess(inspection, delivery, overrides, scheduler)).collect(),
    )
}

/// The grades for `verify` to put in evidence, if the plan or the gate calls for them. What CI will sign never
/// comes from the cache.
pub(crate) fn grade_run(
    inspection: &Inspection<'_>,
    slug: &Slug,
    plan: &Plan,
    options: &VerifyOptions<'_>,
    live: &mut (dyn Write + Send),
) -> Result<Option<Strength>> {
    let policy = inspection.workspace.policy();
    if plan.select.is_none() && strength_rule(policy, &inspection.candidate.config).gate == StrengthGate::Off {
        return Ok(None);
    }
    let live = Mutex::new(live);
    let progress = &|doing: &str, done, total| {
        if let (0, Ok(mut live)) = (done, live.lock()) {
            writeln!(live, "countersign: {doing} ({total} to run)").ok();
        }
    };
    let work = match options.shards {
        [] if policy.is_none() => ResultSource::Cached,
        [] => ResultSource::Afresh,
        shards => ResultSource::Merge(shards),
    };
    let VerifyOptions { environment, time_limit, interrupted, .. } = *options;
    let settings = RunSettings { environment, time_limit, interrupted, progress, jobs: None, work };
    Ok(grade_deliveries(inspection, Some(slug), &Overrides::default(), &settings)?
        .pop()
        .map(|assessed| assessed.strength))
}

fn assess(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    overrides: &Overrides<'_>,
    scheduler: &mut Scheduler<'_>,
) -> Result<GradedTree> {
    let (plan, tree) = (delivery.plan.clone()?.content, inspection.candidate.branch.tree);
    let rule = overrides.over(strength_rule(inspection.workspace.policy(), &inspection.candidate.config));
    let baseline = baseline::baseline(inspection, delivery, rule.gate)?;
    let (citations, cited_as) = citing_tests(inspection.workspace.repo.work_tree()?.root(), delivery)?;
    let mut criteria_to_grade = criteria_to_grade(delivery, &cited_as, baseline.as_ref().unwrap_or(&BTreeMap::new()));
    let select = overrides.select.or(plan.select.as_deref());
    let on_base = baseline.as_ref().map(|baseline| {
        scheduler.unsharded(|it| regrade_on_base(inspection, baseline, &criteria_to_grade, select, rule, it))
    });
    let on_base = on_base.transpose()?.unwrap_or_default();
    for ungraded in &mut criteria_to_grade {
        ungraded.tried.extend(on_base.get(&ungraded.id).map(|graded| graded.tried.clone()).unwrap_or_default());
    }

    let is_own =
        |path: &RepoPath| if overrides.all { plan.scope.matches(path) } else { delivery.change.get(path).is_some() };
    let remembered: BTreeSet<&RepoPath> = criteria_to_grade.iter().flat_map(|ungraded| ungraded.tried.keys()).collect();
    let before = |path: &RepoPath, text: &[u8]| match is_own(path) {
        true if overrides.all => Ok(Vec::new()),
        true => read_file(inspection, Side::MergeBase, path),
        false => Ok(text.to_vec()),
    };
    let is_wanted = |path: &RepoPath| is_own(path) || remembered.contains(path);
    let mut project =
        project_to_mutate(inspection.workspace, inspection.trees.objects(), tree, citations, &is_wanted, &before)?;
    let no_select =
        |_| Finding::new(Code::StrengthMissing, "plan", Message::NoSelect, Remedy::AddSelect).of(&delivery.slug);
    project.select = match select {
        Some(command) => Select::new(command)?,
        None if criteria_to_grade.is_empty() => Select::default(),
        None => Select::usual(&project).map_err(no_select)?,
    };
    project.reports = plan.reports.clone();

    let mut strength = scheduler.assess(&project, &criteria_to_grade, rule)?;
    if let Some(baseline) = &baseline {
        try_landed_runners(inspection, baseline, &criteria_to_grade, project, rule, scheduler, &mut strength)?;
    }
    for graded in &mut strength.criteria {
        graded.on_base = on_base.get(&graded.id).map(|earlier| earlier.strength);
    }
    strength.baseline = baseline.map(baseline::grades);
    let faults = strength_faults(rule, &delivery.to_grade(), Some(&strength));
    let findings = faults.into_iter().map(|finding| finding.of(&delivery.slug)).collect();
    let texts = delivery.criteria().map(|(_, criterion)| (criterion.id.clone(), criterion.text.clone())).collect();
    Ok(GradedTree { delivery: Some(delivery.slug.clone()), tree, strength, texts, findings })
}

/// The criteria whose landed grades were made by an older method, as today's grades them on the merge base.
///
/// The landed grade stands for any that is left out: one whose tests give no result there, as when they need another
/// runner. So a new method hides no regression that it can see, and makes none.
fn regrade_on_base(
    inspection: &Inspection<'_>,
    baseline: &Baseline,
    criteria_to_grade: &[Ungraded],
    select: Option<&str>,
    rule: StrengthRule,
    scheduler: &mut Scheduler<'_>,
) -> Result<BTreeMap<Id, Graded>> {
    let mut by_delivery = BTreeMap::<&Slug, Vec<Ungraded>>::new();
    for ungraded in criteria_to_grade {
        let Some(held) = baseline.get(&ungraded.id).filter(|held| held.is_of_an_older_method()) else { continue };
        // Only the files are kept, since that method's mutants are not the ones that count now.
        let tried = held.graded.tried.keys().map(|path| (path.clone(), Vec::new())).collect();
        let as_landed = Ungraded { named: held.graded.tests.clone(), tried, is_guarded: true, ..ungraded.clone() };
        by_delivery.entry(&held.landed.delivery).or_default().push(as_landed);
    }
    let (objects, tree) = (inspection.trees.objects(), inspection.trees.root(Side::MergeBase));
    let mut on_base = BTreeMap::new();
    for (slug, criteria) in by_delivery {
        let Some((_, plan)) = landed_documents(inspection, slug)? else { continue };
        let is_wanted = |path: &RepoPath| criteria.iter().any(|ungraded| ungraded.tried.contains_key(path));
        let unchanged = |_: &RepoPath, text: &[u8]| Ok(text.to_vec());
        let mut project = project_to_mutate(inspection.workspace, objects, tree, Vec::new(), &is_wanted, &unchanged)?;
        let runners = [runner_of(&plan, &project), select.and_then(|command| Select::new(command).ok())];
        project.reports = plan.reports;
        for runner in runners.into_iter().flatten() {
            project.select = runner;
            if let Some(strength) = unless_given_up(scheduler, &project, &criteria, rule)? {
                let graded =
                    strength.criteria.into_iter().filter(|it| it.strength > Grade::Broken && !it.tests.is_empty());
                on_base.extend(graded.map(|graded| (graded.id.clone(), graded)));
                break;
            }
        }
    }
    Ok(on_base)
}

fn runner_of(plan: &Plan, project: &MutationTarget<'_>) -> Option<Select> {
    plan.select.as_deref().map_or_else(|| Select::usual(project), Select::new).ok()
}

/// `None` if a landed plan's runner gives no grades, since the project may have given it up.
fn unless_given_up(
    scheduler: &mut Scheduler<'_>,
    project: &MutationTarget<'_>,
    criteria: &[Ungraded],
    rule: StrengthRule,
) -> Result<Option<Strength>> {
    match scheduler.assess(project, criteria, rule) {
        Err(error) if scheduler.interrupted.load(Ordering::SeqCst) => Err(error.into()),
        assessed => Ok(assessed.ok()),
    }
}

/// Another delivery's tests may need another runner. Where this plan's finds none of them, they are run as the
/// plans that graded them say.
fn try_landed_runners(
    inspection: &Inspection<'_>,
    baseline: &Baseline,
    criteria_to_grade: &[Ungraded],
    mut project: MutationTarget<'_>,
    rule: StrengthRule,
    scheduler: &mut Scheduler<'_>,
    strength: &mut Strength,
) -> Result<()> {
    let lost = |strength: &Strength| -> BTreeSet<Id> {
        let untested = strength.criteria.iter().filter(|graded| graded.tests.is_empty());
        let had_tests = |id: &Id| baseline.get(id).is_some_and(|it| it.is_guarded && !it.graded.tests.is_empty());
        untested.map(|graded| graded.id.clone()).filter(had_tests).collect()
    };
    let mut tried = BTreeSet::from([project.select.as_str().to_owned()]);
    for slug in lost(strength).iter().filter_map(|id| baseline.get(id)).flat_map(|held| &held.graded_by) {
        let Some((_, plan)) = landed_documents(inspection, slug)? else { continue };
        let Some(select) = runner_of(&plan, &project).filter(|select| tried.insert(select.as_str().to_owned())) else {
            continue;
        };
        (project.select, project.reports) = (select, plan.reports);
        let lost = lost(strength);
        let wanted: Vec<Ungraded> = criteria_to_grade.iter().filter(|it| lost.contains(&it.id)).cloned().collect();
        let Some(again) = unless_given_up(scheduler, &project, &wanted, rule)? else { continue };
        let mut found: BTreeMap<_, _> = again.criteria.into_iter().map(|graded| (graded.id.clone(), graded)).collect();
        for graded in &mut strength.criteria {
            if let Some(again) = found.remove(&graded.id) {
                *graded = again;
            }
        }
    }
    Ok(())
}

/// The delivery's own criteria, then the others that the baseline holds.
fn criteria_to_grade(delivery: &Delivery, cited_as: &BTreeMap<Id, Id>, baseline: &Baseline) -> Vec<Ungraded> {
    let proofs = delivery.proofs();
    let mut capabilities = BTreeMap::new();
    for edit in &delivery.agreement().requirements {
        capabilities.extend(edit.after.iter().flat_map(|it| &it.criteria).map(|it| (&it.id, &edit.capability)));
    }
    let mut sources = BTreeMap::new();
    for source in &delivery.agreement().sources {
        sources.extend(source.content.criteria.iter().map(|clause| (&clause.id, &source.path)));
    }
    let own = delivery.to_grade().into_iter().map(|id| Ungraded {
        cited_as: Some(cited_as.get(id).unwrap_or(id).clone()),
        capability: capabilities.get(id).map(|&capability| capability.clone()),
        source: sources.get(id).map(|&path| path.clone()),
        tried: baseline.get(id).map(|held| held.graded.tried.clone()).unwrap_or_default(),
        ..Ungraded::new(id.clone(), proofs.get(id).into_iter().flatten().map(ToString::to_string).collect())
    });
    let guarded = baseline.iter().filter(|(_, held)| held.is_guarded).map(|(id, Held { graded, .. })| Ungraded {
        // A test that cites a source's id may mean another source's.
        cited_as: graded.source.is_none().then(|| id.clone()),
        capability: graded.capability.clone(),
        source: graded.source.clone(),
        tried: graded.tried.clone(),
        is_guarded: true,
        ..Ungraded::new(id.clone(), graded.tests.clone())
    });
    own.chain(guarded).collect()
}
