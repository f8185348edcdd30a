//! The inverse of a landed delivery. All of it is worked out, and checked, before the first file is touched.

use std::collections::{BTreeMap, BTreeSet};

use super::{documents::DeliveryOutline, undo};
use crate::{
    documents::{LivingSpec, MAX_DOCUMENT_BYTES, Place, Requirement, paths},
    findings::{Message, Remedy},
    gate::{Code, Delivery, Files, Finding, Node, RequirementEdit, Side},
    git::{Content, ItemKind, Trees},
    language::List,
    names::{Capability, GitId, Globs, RepoPath, Slug},
    say,
    subject::{carry, lines::MAX_TEXT_BYTES},
    workflow::{Error, Inspection, Landed, Result, Target, Workspace},
};

pub struct Inverse {
    of: Slug,
    /// What each path is to hold. `None` removes it.
    files: BTreeMap<RepoPath, Option<Content>>,
    /// What is left as it is, and why.
    pub notes: Vec<String>,
}

/// What has been found so far, against the commit that the revert starts from.
struct RevertDraft<'a> {
    then: &'a Inspection<'a>,
    now: Trees,
    inverse: Inverse,
    changed_since: Vec<String>,
}

/// The inverse of `of` on the commit `onto`. It fills in what `outline` leaves open.
pub fn invert(
    workspace: &Workspace,
    of: &Slug,
    onto: GitId,
    outline: &mut DeliveryOutline,
    target: &Target,
) -> Result<Inverse> {
    let now = workspace.trees_of(onto)?;
    let landed =
        workspace.landed(of, target)?.filter(|_| now.exists(Side::Head, &paths::delivery(of)).unwrap_or(false));
    let Some(Landed { mut inspection, step }) = landed else {
        let message = Message::NothingToRevert { slug: of.clone() };
        return Err(Finding::new(Code::PrerequisiteMissing, of, message, Remedy::CheckNameAndUpdate).into());
    };
    let verdict = inspection.verdict()?;
    // Without the acceptance there is no telling which commits and paths were the delivery's.
    let Some(chain) = verdict.chain(of).filter(|chain| chain.is_accepted()) else {
        let message = Message::RevertUnaccepted { slug: of.clone() };
        let finding = Finding::new(Code::StepUnaccepted, of, message, Remedy::FetchLedger);
        return Err(finding
            .with_details(step.findings.iter().map(|it| it.message.clone()))
            .with_command("sync")
            .into());
    };
    let delivery = inspection.delivery(of)?;
    let inverse = Inverse { of: of.clone(), files: BTreeMap::new(), notes: Vec::new() };
    let mut draft = RevertDraft { then: &inspection, now, inverse, changed_since: Vec::new() };
    for entry in chain.change.entries() {
        match Place::of(&entry.path) {
            Place::Decision(_) => draft.inverse.notes.push(say!("start.decision-stays", path = entry.path)),
            _ => draft.file(&entry.path, entry.old.is_some())?,
        }
    }
    // A folder that was archived meanwhile must not stop the code from being undone.
    for entry in delivery.signed_change.entries() {
        match draft.is_as_landed(&entry.path)? {
            true => draft.file(&entry.path, entry.old.is_some())?,
            false => draft.inverse.notes.push(say!("folder.stays", path = entry.path)),
        }
    }
    let edited = delivery.requirements.iter().filter(|edit| edit.is_change()).map(|edit| &edit.capability);
    let reworded = delivery.spec.content.capability.iter().filter(|_| delivery.outside.is_some());
    for capability in edited.chain(reworded).collect::<BTreeSet<_>>() {
        draft.living_spec(delivery, capability)?;
    }
    if !draft.changed_since.is_empty() {
        let message = Message::ChangedSinceLanding {
            changed: List::from_iter(&draft.changed_since).map(ToString::to_string),
            slug: of.clone(),
        };
        return Err(conflict(of, message, Remedy::RevertLaterFirst));
    }
    describe(delivery, &draft.inverse, outline)?;
    Ok(draft.inverse)
}

/// Refuses if applying it would lose anything that is not committed.
pub fn check_room_for(workspace: &Workspace, inverse: &Inverse) -> Result<()> {
    let (work_tree, objects) = (workspace.repo.work_tree()?, workspace.repo.objects());
    let dirty = work_tree.differences_from(objects.commit(workspace.repo.resolve("HEAD")?)?.tree, objects)?;
    let mut in_the_way: BTreeSet<_> = dirty.into_iter().filter(|path| inverse.files.contains_key(path)).collect();
    in_the_way.extend(work_tree.obstacles(&inverse.files)?);
    if in_the_way.is_empty() {
        return Ok(());
    }
    let message = Message::WorkTreeInTheWay { paths: List::from_iter(in_the_way) };
    Err(conflict(&inverse.of, message, Remedy::ClearTheWay))
}

/// Returns the paths that it changed.
pub fn apply_inverse(workspace: &Workspace, inverse: &Inverse) -> Result<Vec<RepoPath>> {
    workspace.repo.work_tree()?.check_out(&inverse.files, crate::platform::create_checked_out)?;
    Ok(inverse.files.keys().cloned().collect())
}

impl RevertDraft<'_> {
    fn is_as_landed(&self, path: &RepoPath) -> Result<bool> {
        let then = &self.then.trees;
        Ok(then.find(then.root(Side::Head), path)? == self.now.find(self.now.root(Side::Head), path)?)
    }

    fn file(&mut self, path: &RepoPath, existed: bool) -> Result<()> {
        if !self.is_as_landed(path)? {
            match self.undone_in_place(path)? {
                Some(content) => drop(self.inverse.files.insert(path.clone(), Some(content))),
                None if self.then.gate().is_exempt(path) => {
                    self.inverse.notes.push(say!("start.exempt-file-stays", path));
                }
                None => self.changed_since.push(path.to_string()),
            }
            return Ok(());
        }
        let then = &self.then.trees;
        let [old, new] = [then.find(then.root(Side::MergeBase), path)?, then.find(then.root(Side::Head), path)?];
        if [old, new].iter().flatten().any(|item| item.kind == ItemKind::Submodule) {
            return Err(conflict(&self.inverse.of, Message::Submodule { path: path.clone() }, Remedy::RevertWithGit));
        }
        let content =
            old.filter(|_| existed).map(|it| then.objects().blob(it.id).map(|bytes| Content { kind: it.kind, bytes }));
        self.inverse.files.insert(path.clone(), content.transpose()?);
        Ok(())
    }

    /// A file that has since changed elsewhere, less the delivery's edit.
    fn undone_in_place(&self, path: &RepoPath) -> Result<Option<Content>> {
        let read = |trees: &Trees, side| trees.read(side, path, MAX_TEXT_BYTES);
        let then = &self.then.trees;
        let (kind, old, new, now) =
            match (read(then, Side::MergeBase)?, read(then, Side::Head)?, read(&self.now, Side::Head)?) {
                (Node::File(old), Node::File(new), Node::File(now)) => (ItemKind::File, old, new, now),
                (Node::Executable(old), Node::Executable(new), Node::Executable(now)) => {
                    (ItemKind::Executable, old, new, now)
                }
                _ => return Ok(None),
            };
        Ok(carry(&new, &old, &now).filter(|_| Place::of(path) == Place::Project).map(|bytes| Content { kind, bytes }))
    }

    /// The whole file goes back if nobody else has had a hand in it, and otherwise only this delivery's requirements.
    fn living_spec(&mut self, delivery: &Delivery, capability: &Capability) -> Result<()> {
        let path = paths::living_spec(capability);
        let shares_it = |other: &Delivery| {
            other.spec.content.capability.as_ref() == Some(capability)
                || other.requirements.iter().any(|edit| edit.capability == *capability)
        };
        let mut others = self.then.candidate.deliveries.iter().filter(|other| other.slug != delivery.slug);
        if self.is_as_landed(&path)? && !others.any(shares_it) {
            return self.file(&path, self.then.trees.exists(Side::MergeBase, &path)?);
        }
        let Node::File(bytes) = self.now.read(Side::Head, &path, MAX_DOCUMENT_BYTES)? else {
            self.changed_since.push(path.to_string());
            return Ok(());
        };
        let invalid = |problem| Error::cannot(format!("{path}: {problem}"));
        let current = LivingSpec::parse(&bytes).map_err(invalid)?;
        let current: BTreeMap<_, _> = current.requirements.iter().map(|it| (&it.id, it)).collect();
        let mut earlier = BTreeMap::new();
        for edit in delivery.requirements.iter().filter(|edit| edit.is_change() && edit.capability == *capability) {
            let since = RequirementEdit { before: current.get(&edit.id).copied().cloned(), ..edit.clone() };
            self.changed_since.extend(since.is_change().then(|| format!("{capability}/{}", edit.id)));
            earlier.insert(&edit.id, edit.before.as_ref());
        }
        if delivery.outside.is_some() && delivery.spec.content.capability.as_ref() == Some(capability) {
            self.inverse.notes.push(say!("start.outside-text-stays", path));
        }
        if self.changed_since.is_empty() {
            let bytes = undo::restore(&bytes, &earlier).map_err(invalid)?.into_bytes();
            self.inverse.files.insert(path, Some(Content { kind: ItemKind::File, bytes }));
        }
        Ok(())
    }
}

/// The revert is tested as the delivery was, and answers for the requirements that it puts back.
fn describe(old: &Delivery, inverse: &Inverse, outline: &mut DeliveryOutline) -> Result<()> {
    let plan = if old.is_unplanned() { Default::default() } else { old.plan.clone()?.content };
    let (spec, title) = (&mut outline.spec, &old.spec.content.title);
    if spec.title.is_empty() {
        spec.title = format!("Revert: {title}");
    }
    if spec.intent.is_empty() {
        spec.intent = format!("Undo {}: {title}.", old.slug);
    }
    spec.reverts = Some(old.slug.clone());
    spec.capability = old.spec.content.capability.clone().or(spec.capability.take());
    let edits = || old.requirements.iter().filter(|edit| edit.is_change());
    // One that moved to another living spec is two edits.
    spec.requirements.extend(edits().map(|edit| edit.id.clone()).collect::<BTreeSet<_>>());
    outline.criteria = edits().flat_map(|edit| &edit.before).flat_map(|it: &Requirement| it.criteria.clone()).collect();
    let decisions = inverse.files.contains_key(&paths::contract()).then(|| format!("{}/**", paths::DECISIONS));
    // A spec's plan is for its parts, and does not name the spec's own files. No plan need name its folder's.
    let is_unnamed =
        |path: &&RepoPath| old.is_spec() || (old.agreement().folder.is_some() && !plan.scope.matches(path));
    let of_spec = inverse.files.keys().filter(is_unnamed).map(RepoPath::to_string);
    let scope = plan.scope.patterns().iter().chain(outline.scope.patterns()).cloned().chain(decisions).chain(of_spec);
    outline.scope = Globs::new(scope.collect::<BTreeSet<_>>()).map_err(Error::cannot)?;
    if outline.commands.is_empty() {
        (outline.commands, outline.reports) = (plan.commands, plan.reports);
    }
    Ok(())
}

fn conflict(of: &Slug, message: Message, remedy: Remedy) -> Error {
    Finding::new(Code::RevertConflict, of, message, remedy).into()
}
