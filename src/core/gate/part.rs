//! A part: a delivery that builds some of a landed spec, its parent.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Branch, Code, Delivery, Document, Files, Finding, Side, Unreadable, document::require, plan_rules::named_by,
    progress::undone::is_undone,
};
use crate::{
    documents::{Kind, Plan, Requirement, Spec, Task, paths},
    findings::{self, PartFault},
    language::List,
    names::{Id, Phase, RepoPath, Slug},
    subject::Change,
};

/// The tasks and the criteria of its parent that one part answers for.
#[derive(Debug, Clone, Default)]
pub(super) struct Share {
    pub tasks: BTreeSet<Id>,
    pub criteria: BTreeSet<Id>,
}

impl Delivery {
    pub(super) fn read_part(
        slug: Slug,
        mut spec: Document<Spec>,
        parent: &Slug,
        branch: &Branch,
        files: &dyn Files,
    ) -> Result<Self, Unreadable> {
        // No approval of its own would bind a change to a living spec, so it claims none.
        spec.content.capability = None;
        let parent = match Self::parent_of(&slug, parent, files)? {
            Ok(parent) => parent,
            Err(fault) => {
                let spec_faults = vec![Finding::clone(&fault)];
                return Ok(Self { spec_faults, ..Self::new(slug, spec, Err(fault), Change::default()) });
            }
        };
        let own_plan = require(files, paths::plan(&slug), Plan::parse)?;
        let own = own_plan.as_ref().ok().map(|plan| &plan.content);
        let share = parent.share_of(&spec.content, own);
        let mut faults = parent.faults_of_part(&slug, &spec.content, own);
        if share.tasks.is_empty()
            && share.criteria.is_empty()
            && faults.is_empty()
            && (own.is_some() || parent.plan.is_ok())
        {
            faults.push(PartFault::TakesNothing);
        }
        let (edited, on_base) = (parent.changed_on(Side::Head, files)?, parent.changed_on(Side::Base, files)?);
        faults.extend((!edited.is_empty()).then_some(PartFault::EditsParent(edited)));
        faults.extend((!on_base.is_empty()).then_some(PartFault::BehindParent(on_base)));

        let plan = match (own_plan, &parent.plan) {
            (Err(fault), Ok(inherited)) if fault.code == Code::DocumentMissing => Ok(share.of_plan(inherited)),
            (own_plan, _) => own_plan,
        };
        spec.content.risk = spec.content.risk.max(parent.spec.content.risk);
        spec.content.requirements.clear();
        spec.content.sources.clear();
        spec.content.from = None;
        let change = Self::within_scope(&plan, branch);
        let mut part = Self {
            sourced: parent.agreed_requirements().map(|requirement| share.of_requirement(requirement)).collect(),
            spec_faults: faults.into_iter().map(|fault| fault.of(&slug, &parent.slug)).collect(),
            parent: Some(Box::new(Self { judged_for: Some(slug.clone()), ..parent })),
            ..Self::new(slug, spec, plan, change)
        };
        part.take_folder_entries(branch, files)?;
        part.check_assertions(files)?;
        part.read_decisions(files)?;
        Ok(part)
    }

    /// The landed spec that `part` names, or why it can have no part.
    pub fn parent_of(part: &Slug, parent: &Slug, files: &dyn Files) -> Result<Result<Self, Box<Finding>>, Unreadable> {
        let folder = paths::delivery(parent);
        if !files.exists(Side::Base, &folder)? || !files.exists(Side::MergeBase, &folder)? {
            return Ok(Err(findings::prerequisite_missing(parent).into()));
        }
        let found = Self::landed_spec(parent, files)?;
        Ok(found.and_then(|found| found.ok_or_else(|| PartFault::ParentNotSpec.of(part, parent).into())))
    }

    /// Why this part is out of date, if between the merge base and the head of `files` its parent was undone, or that
    /// parent's text changed.
    pub fn overtaken_in(&self, files: &dyn Files) -> Result<Option<Finding>, Unreadable> {
        let Some(parent) = &self.parent else { return Ok(None) };
        let is_undone_on = |side| is_undone(&parent.slug, side, &[], files);
        if is_undone_on(Side::Head)? && !is_undone_on(Side::MergeBase)? {
            return Ok(Some(PartFault::ParentReverted.of(&self.slug, &parent.slug)));
        }
        let changed = parent.changed_on(Side::Head, files)?;
        Ok((!changed.is_empty()).then(|| PartFault::BehindParent(changed).of(&self.slug, &parent.slug)))
    }

    /// The delivery that lists its requirements and sources: a part's parent, or else itself.
    pub fn agreement(&self) -> &Self {
        self.parent.as_deref().unwrap_or(self)
    }

    /// The parent whose approvals of `phase` stand for this delivery's.
    pub fn inherits(&self, phase: &Phase) -> Option<&Self> {
        self.parent.as_deref().filter(|parent| match phase {
            Phase::Spec => true,
            Phase::Plan => self.plan.as_ref().is_ok_and(|plan| plan.path == paths::plan(&parent.slug)),
            _ => false,
        })
    }

    /// Where the plan that it follows is, even if that cannot be read.
    pub fn plan_path(&self) -> RepoPath {
        paths::plan(&self.inherits(&Phase::Plan).unwrap_or(self).slug)
    }

    pub(super) fn tasks(&self) -> &[Task] {
        self.plan.as_ref().map_or(&[], |plan| &plan.content.tasks)
    }

    /// What a part of this spec takes on: the tasks that it names with their criteria, and those that its own plan checks.
    pub(super) fn share_of(&self, part: &Spec, own_plan: Option<&Plan>) -> Share {
        let named: BTreeSet<&Id> = part.tasks.iter().collect();
        let tasks = self.tasks().iter().map(|task| &task.id).filter(|id| named.contains(id)).cloned().collect();
        let of_tasks = self.criteria_by_task().into_iter().filter(|(task, _)| named.contains(task));
        let mut criteria: BTreeSet<Id> = of_tasks.flat_map(|(_, criteria)| criteria).cloned().collect();
        if let Some(plan) = own_plan {
            let (covered, mut checked) = (named_by(plan, |task| &task.covers), named_by(plan, |task| &task.tests));
            checked.extend(named_by(plan, |task| &task.manual));
            checked.extend(plan.proofs.iter().map(|proof| &proof.criterion));
            for requirement in self.agreed_requirements() {
                let ids = requirement.criteria.iter().map(|criterion| &criterion.id);
                // To cover a requirement and single out none of its criteria is to take on all of them.
                let takes_all = covered.contains(&requirement.id) && !ids.clone().any(|id| checked.contains(id));
                criteria.extend(ids.filter(|id| takes_all || checked.contains(id)).cloned());
            }
        }
        Share { tasks, criteria }
    }

    /// A criterion that no task names falls to the last one that covers its requirement, or else to the last of all.
    pub fn criteria_by_task(&self) -> BTreeMap<&Id, BTreeSet<&Id>> {
        let (mut naming, mut covering) = (BTreeMap::<&Id, Vec<&Id>>::new(), BTreeMap::new());
        for task in self.tasks() {
            task.tests.iter().chain(&task.manual).for_each(|id| naming.entry(id).or_default().push(&task.id));
            covering.extend(task.covers.iter().map(|requirement| (requirement, &task.id)));
        }
        let mut by_task = BTreeMap::<_, BTreeSet<_>>::new();
        for (requirement, criterion) in self.criteria() {
            let last = covering.get(&requirement.id).copied().or(self.tasks().last().map(|task| &task.id));
            for task in naming.get(&criterion.id).cloned().unwrap_or_else(|| Vec::from_iter(last)) {
                by_task.entry(task).or_default().insert(&criterion.id);
            }
        }
        by_task
    }

    /// A part may repeat its parent's requirements and sources, but add none, and no lane's kind is open to it.
    fn faults_of_part(&self, slug: &Slug, part: &Spec, own_plan: Option<&Plan>) -> Vec<PartFault> {
        let agreed = &self.spec.content;
        let overreaches = part.kind != Kind::Feature
            || part.reverts.is_some()
            || (part.from.is_some() && part.from != agreed.from)
            || !BTreeSet::from_iter(&part.requirements).is_subset(&BTreeSet::from_iter(&agreed.requirements))
            || !BTreeSet::from_iter(&part.sources).is_subset(&BTreeSet::from_iter(&agreed.sources));
        let mut faults = Vec::from_iter(overreaches.then_some(PartFault::Overreaches));
        faults.extend((!slug.as_str().starts_with(self.slug.as_str())).then_some(PartFault::Misnamed));
        let planned = self.tasks().iter().chain(own_plan.into_iter().flat_map(|plan| &plan.tasks));
        let planned: BTreeSet<&Id> = planned.map(|task| &task.id).collect();
        let known = List::of(planned.iter().copied());
        let unknown = part.tasks.iter().filter(|id| !planned.contains(id));
        faults.extend(unknown.map(|id| PartFault::UnknownTask { id: id.clone(), known: known.clone() }));
        faults
    }
}

impl Share {
    /// It keeps the path and the digest of the whole, which is what engineering signed.
    fn of_plan(&self, whole: &Document<Plan>) -> Document<Plan> {
        let mut plan = whole.clone();
        plan.content.tasks.retain(|task| self.tasks.contains(&task.id));
        plan.content.proofs.retain(|proof| self.criteria.contains(&proof.criterion));
        plan
    }

    fn of_requirement(&self, whole: &Requirement) -> Requirement {
        let mut requirement = whole.clone();
        requirement.criteria.retain(|criterion| self.criteria.contains(&criterion.id));
        requirement
    }
}
