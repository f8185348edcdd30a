//! Taking a branch step by step: before it is promoted, or afterwards, from the merge commit that promoted it. This
//! gathers the steps and their edits. The gate says whether they add up.

use std::collections::HashSet;

use super::{
    auditor::{Auditor, Span, tips},
    forward::{BackMerge, note_carried},
    line,
    order::{Destination, differing_rules},
    step::{AuditStep, Shape},
};
use crate::{
    Result,
    documents::paths,
    gate::{Candidate, CleanMerge, Edits, Files, Finding, Gate, InnerStep, Link, Promoted, Side, When, may_fit_a_lane},
    git::{Commit, Objects, Trees},
    load::sole_merge_base,
    names::{GitId, RepoPath},
};

/// How many promotions may lie one within another, as `develop` within `staging` within `main`.
const MAX_NESTING: usize = 8;

pub(super) struct Promotion {
    pub steps: Vec<AuditStep>,
    /// What blocks it, apart from any step.
    pub findings: Vec<Finding>,
    edits: Edits,
    contents: InnerSteps,
}

/// What a step holds, at any depth.
#[derive(Default)]
struct InnerSteps {
    /// The steps that hold no other, less any that the base of their promotion had used up.
    inner: Vec<Inner>,
    /// Whether a forward merge carried any of their edits.
    has_carried: bool,
}

struct Inner {
    span: Span,
    edits: Edits,
    /// Whether it is on an integration branch's own line, or a merge that is there brought it.
    has_landed: bool,
}

impl Auditor<'_> {
    /// `outer` are the promotions that this one lies within, and `when` is that of the promotion itself. `merge` is what
    /// its own merge commit carried, if it has one.
    pub(super) fn promotion(
        &mut self,
        base: &Commit,
        head: GitId,
        outer: &[Destination<'_>],
        when: When,
        merge: &CleanMerge,
    ) -> Result<Promotion> {
        let objects = self.objects();
        let (mut branch, trees) = sole_merge_base(objects, tips(base.id, head), &[])?;
        branch.changed_on_base.retain(|path| !merge.paths.contains(path));
        let (edits, mut whole) = (Edits::read(&branch.change, &*trees)?, Candidate::outline(branch, &*trees)?);
        whole.lands_as_is = self.judge.lands_as_is;
        let line = line::ahead_of(objects, base.id, head)?;
        let start = objects.commit(line.first().map_or(head, |start| start.id))?;
        let held = self.landed_on(base.id, start.id)?;
        let own = objects.divergence(&[head], &[base.id])?;
        let own: HashSet<GitId> = own.exactly_ours(objects, &[base.id])?.iter().map(|commit| commit.id).collect();
        let destinations = [outer, &[(base, &whole)]].concat();

        let mut spans = self.walk(line)?;
        // What a merge of the base brings is for `under_rules_of`.
        self.under_either_order(&mut spans, |merged| own.contains(merged))?;
        let made = objects.map(&spans, |objects, it| Edits::read(&it.candidate.branch.change, &it.trees(objects)))?;
        let mut touched: HashSet<RepoPath> = made.iter().flat_map(Edits::paths).cloned().collect();
        let spans =
            spans.into_iter().map(|span| self.under_rules_of(&destinations, span)).collect::<Result<Vec<_>>>()?;
        self.load_ratifications(&spans)?;

        let (mut steps, mut links, mut contents) = (Vec::new(), Vec::new(), InnerSteps::default());
        let mut carried = merge.paths.clone();
        for (span, made) in spans.into_iter().zip(made) {
            if let Some(merged) = span.merged().filter(|merged| !own.contains(merged)) {
                let faults = match self.back_merge(&span, &made, merged, &destinations)? {
                    BackMerge::Sound { links: brought, clean } => {
                        links.extend(brought);
                        carried.extend(clean.paths);
                        Some(Vec::from_iter(clean.untested))
                    }
                    // What it adds may be an accepted change, which makes it a step like any other.
                    BackMerge::Altered(faults) => (!span.verdict.may_merge()).then_some(faults),
                };
                if let Some(faults) = faults {
                    let step = self.describe(&span).recast(Shape::BackMerge, Vec::new(), faults, &self.judge);
                    steps.push(self.with_ratifications(step, &span.candidate)?);
                    continue;
                }
            }
            let (step, within) = self.as_change_or_promotion(&span, &destinations)?;
            steps.push(self.with_ratifications(step, &span.candidate)?);
            let has_landed = self.judge.has_landed_by_itself(objects, span.head.id);
            let alone =
                || InnerSteps { inner: vec![Inner { span, edits: made.clone(), has_landed }], has_carried: false };
            let (within, mut inner) = (within.unwrap_or_else(alone), Vec::new());
            contents.has_carried |= within.has_carried;
            for mut it in within.inner {
                it.has_landed |= has_landed;
                let spent = self.judge.judged(&it.span).spent_on(&*trees, start.id, &held)?.cloned();
                touched.extend(it.edits.paths().cloned());
                let step = InnerStep { base: it.span.base.id, head: it.span.head.id, edits: it.edits.clone() };
                contents.inner.extend(spent.is_none().then_some(it));
                inner.push((step, spent));
            }
            links.extend(Link::of_step(made, inner));
        }
        contents.has_carried |= !carried.is_empty();
        note_carried(objects, &mut steps, base, &carried)?;
        touched.retain(|path| !merge.paths.contains(path));
        links.push(Link::Foreign(edits_among(objects, &objects.commit(whole.branch.merge_base)?, base, &touched)?));

        let (new_rules, result) = (&differing_rules(objects, &start, base)?, merge.commit.unwrap_or(head));
        let version = self.judge.version_of_promotion(objects)?;
        let policy = version.as_deref().or(self.judge.loader.policy);
        let gate = Gate { policy, ..self.judge.gate(&whole, &trees, when) };
        let promoted = Promoted { whole: &edits, links: &links, carried: &carried, result, new_rules };
        let mut findings = gate.faults_of_promotion(&promoted)?;
        findings.extend(self.overtaken_on(base, contents.inner.iter().filter(|it| !it.has_landed).map(|it| &it.span))?);
        if findings.is_empty() && steps.iter().all(AuditStep::is_accepted) {
            let may_be_lane = policy.is_some_and(|policy| may_fit_a_lane(policy, whole.branch.change.paths()));
            findings =
                self.faults_as_one_branch([base, &objects.commit(head)?], &trees, when, &contents, may_be_lane)?;
            if findings.is_empty() && self.judge.lands_as_is && !when.has_landed() {
                findings = self.untested_on(base, &objects.commit(result)?, &contents)?;
            }
        }
        Ok(Promotion { steps, findings, edits, contents })
    }

    pub(super) fn step(&mut self, span: Span, outer: &[Destination<'_>]) -> Result<AuditStep> {
        let (step, _) = self.as_change_or_promotion(&span, outer)?;
        self.with_ratifications(step, &span.candidate)
    }

    /// A merge commit that is not one accepted change may still be a promotion. Then it comes with its contents.
    fn as_change_or_promotion(
        &mut self,
        span: &Span,
        outer: &[Destination<'_>],
    ) -> Result<(AuditStep, Option<InnerSteps>)> {
        let Some(merged) = span.merged().filter(|_| !span.verdict.may_merge() && outer.len() < MAX_NESTING) else {
            return Ok((self.describe(span), None));
        };
        let objects = self.objects();
        if objects.divergence(&[merged], &[span.base.id])?.merge_bases(objects)?.len() != 1 {
            return Ok((self.describe(span), None));
        }
        let (clean, _) = self.clean_merge(span, merged, |_| true, outer)?;
        let outer =
            if outer.is_empty() || self.judge.has_landed_by_itself(objects, span.head.id) { &[] } else { outer };
        let arrival = self.judge.arrival(objects, &span.head, span.claims());
        let enclosing = self.judge.standpoint.promoted_by.replace(arrival);
        let promotion = self.promotion(&span.base, merged, outer, span.when, &clean);
        self.judge.standpoint.promoted_by = enclosing;
        let Promotion { steps, mut findings, edits, contents } = promotion?;
        findings.extend(clean.altered(&edits, &Edits::read(&span.candidate.branch.change, &span.trees(objects))?));
        if findings.is_empty() {
            findings = self.judge.judged(span).open_objections();
        }
        let adds_up = findings.is_empty() && steps.iter().all(AuditStep::is_accepted);
        findings.extend(clean.untested);
        // One delivery's branch that was merged as it should not have been is best explained by the gate itself.
        let has_several = span.claims().nth(1).is_some();
        let is_merge = |step: &AuditStep| matches!(step.shape, Shape::Merge | Shape::Promotion);
        let gathers = steps.iter().any(|step| step.lands_a_delivery() && (has_several || is_merge(step)));
        let step = self.describe(span);
        Ok(match adds_up || gathers {
            true => (step.recast(Shape::Promotion, steps, findings, &self.judge), Some(contents)),
            false => (step, None),
        })
    }

    /// What the gate holds against the whole branch, and no reading in steps may lift.
    fn faults_as_one_branch(
        &mut self,
        ends: [&Commit; 2],
        trees: &Trees,
        when: When,
        contents: &InnerSteps,
        may_be_lane: bool,
    ) -> Result<Vec<Finding>> {
        let mut landings = contents.inner.iter().filter(|it| !it.span.verdict.deliveries.is_empty());
        let is_single = landings.next().is_some_and(|first| !first.has_landed) && landings.next().is_none();
        let whole = if is_single || may_be_lane { self.each_of(&[ends])?.pop() } else { None };
        let Some(whole) = whole else { return Ok(Vec::new()) };
        let mut findings = self.judge.judged(&whole).open_objections();
        if findings.is_empty() && is_single {
            let gate = Gate { when, ..self.judge.gate_of(&whole, trees) };
            findings = gate.faults_of_single_step(&whole.verdict, contents.has_carried);
        }
        Ok(findings)
    }

    /// What blocks the steps that have landed nowhere, unless each was tested on top of `base`.
    fn untested_on(&self, base: &Commit, result: &Commit, contents: &InnerSteps) -> Result<Vec<Finding>> {
        let (objects, mut findings) = (self.objects(), Vec::new());
        for Inner { span, .. } in contents.inner.iter().filter(|it| !it.has_landed) {
            let mut current = Vec::new();
            for commit in [&span.head, result] {
                current.extend(objects.is_ancestor(base.id, commit.id)?.then_some(commit.tree));
            }
            let trees = span.trees(objects);
            findings.extend(self.judge.gate_of(span, &trees).faults_of_arriving(&span.verdict, &current, result.tree));
        }
        Ok(findings)
    }

    /// The folder of each delivery that the base has held at any time since `start`.
    fn landed_on(&self, base: GitId, start: GitId) -> Result<HashSet<RepoPath>> {
        let (objects, folder) = (self.objects(), RepoPath::new(paths::DELIVERIES));
        let (mut versions, mut landed) = (HashSet::new(), HashSet::new());
        for commit in objects.divergence(&[base], &[start])?.ours {
            let trees = Trees::between(objects, &commit, &commit);
            if versions.insert(trees.find(commit.tree, &folder)?) {
                landed.extend(trees.list(Side::Head, &folder)?);
            }
        }
        Ok(landed)
    }
}

fn edits_among(objects: &Objects, before: &Commit, after: &Commit, paths: &HashSet<RepoPath>) -> Result<Edits> {
    let mut differences = objects.diff(before.tree, after.tree)?;
    differences.retain(|difference| paths.contains(&difference.path));
    Ok(Edits::read(&objects.change(&differences)?, &Trees::between(objects, before, after))?)
}
