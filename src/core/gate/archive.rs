//! `openspec archive`, which moves a change's folder and writes its deltas into the main specs.
//!
//! Product signed each delta, and the requirements that it replaces. So a main spec may become just what the delta makes of
//! it, in the delivery's own branch or in a later one that has no delivery.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Archiving, AsLanded, Candidate, Chain, Delivery, Files, Finding, Folder, Gate, Side, SpecDelta, Stage, Step,
    Unreadable,
    folder::differing,
    progress::undone::{Reverts, folders, spec_of},
    quorum::Quorum,
};
use crate::{
    documents::SpecFolder,
    findings::{self, Detail},
    language::List,
    names::{GitId, Phase, PhaseKind, RepoPath, Slug},
    policy::Policy,
};

impl Candidate {
    /// The changes that the branch moves to the archive, and that no delivery of its own is made from.
    pub fn archived_changes(&self, files: &dyn Files) -> Result<Vec<SpecFolder>, Unreadable> {
        let removed = self.branch.change.entries().iter().filter(|entry| entry.new.is_none());
        let changes: BTreeSet<SpecFolder> = removed.filter_map(|entry| SpecFolder::around(&entry.path)).collect();
        let is_own =
            |change: &SpecFolder| self.deliveries.iter().any(|it| it.spec.content.from.as_ref() == Some(change));
        let mut archived = Vec::new();
        for change in changes.into_iter().filter(|change| !is_own(change)) {
            if Folder::find(&change, Side::Head, files)?.is_some_and(|place| place != *change.path()) {
                archived.push(change);
            }
        }
        Ok(archived)
    }

    /// What blocks its archives, if work that it lacks comes first. That work leads from the merge base of `files` to
    /// their head, and is what the base of `theirs` has gained since the commit `ours`.
    pub fn archives_overtaken_in(
        &self,
        files: &dyn Files,
        theirs: &dyn Files,
        ours: GitId,
    ) -> Result<Vec<Finding>, Unreadable> {
        let mut findings = Vec::new();
        for Archiving { slug, moved, deltas, .. } in self.archivings.iter().flatten() {
            let refuse = |paths: &[&RepoPath], why| findings::out_of_scope(paths, false).with_details([why]);
            if Reverts::since(files, Side::Head, files)?.undo(slug) {
                findings.push(refuse(&Vec::from_iter(moved), Detail::ArchiveOfReverted { slug: slug.clone() }));
            }
            for delta @ SpecDelta { main_spec, .. } in deltas {
                if self.branch.change.get(main_spec).is_some() && delta.has_been_overtaken(ours, theirs)? {
                    findings.push(refuse(&[main_spec], Detail::NotAsArchived { path: main_spec.clone() }));
                }
            }
        }
        Ok(findings)
    }
}

impl Delivery {
    /// The landed deliveries whose names start with `prefix`, each with the folder that it was made from.
    pub fn made_from_folders(prefix: &str, files: &dyn Files) -> Result<Vec<(Slug, SpecFolder)>, Unreadable> {
        let mut found = Vec::new();
        for slug in folders(prefix, Side::MergeBase, files)? {
            found.extend(spec_of(&slug, Side::MergeBase, files)?.and_then(|spec| Some((slug, spec.from?))));
        }
        Ok(found)
    }
}

impl Archiving {
    /// `None` if a lane has spared its delivery product's quorum.
    fn signed(slug: &Slug, steps: &[Step], policy: Option<&Policy>) -> Option<Self> {
        let signers = steps.iter().flat_map(|step| {
            let phase = if let Stage::Approval(phase) = &step.stage { Some(phase.kind()) } else { None };
            step.counted.iter().filter_map(move |signature| phase.zip(signature.identity.clone()))
        });
        let product = steps.iter().find(|step| step.stage == Stage::Approval(Phase::Spec))?;
        let threshold = policy.map_or(1, |policy| policy.threshold(PhaseKind::Spec));
        let (moved, deltas, overtaken) = Default::default();
        (product.needed >= threshold).then(|| Self {
            slug: slug.clone(),
            moved,
            deltas,
            overtaken,
            signers: signers.collect(),
        })
    }

    /// `steps` are those on which it passed, under the `policy` of its day. The folder must be as it was signed, both where
    /// it was and in the archive.
    pub fn compare(
        landed: &AsLanded<'_>,
        steps: &[Step],
        policy: Option<&Policy>,
        landed_on: GitId,
        files: &dyn Files,
    ) -> Result<Result<Self, Detail>, Unreadable> {
        let Delivery { slug, folder, deltas, .. } = landed.delivery;
        let is_undone_on = |side| Reverts::since(landed.files, side, files).map(|reverts| reverts.undo(slug));
        let is_reverted = is_undone_on(Side::Base)? || is_undone_on(Side::Head)?;
        let Some(signed) = folder.as_ref().filter(|_| !is_reverted) else {
            return Ok(Err(Detail::ArchiveOfReverted { slug: slug.clone() }));
        };
        let Some(mut archiving) = Self::signed(slug, steps, policy) else {
            return Ok(Err(Detail::ArchiveUnsigned { folder: signed.named.path().clone() }));
        };
        for side in [Side::MergeBase, Side::Head] {
            let now = Folder::skim(&signed.named, side, files)?;
            let changed = differing(&now.as_ref().map(Folder::signed_text).unwrap_or_default(), &signed.signed_text());
            let Some(now) = now.filter(|_| changed.is_empty()) else {
                return Ok(Err(Detail::ChangedSinceSigned { slug: slug.clone(), paths: List::of(&changed) }));
            };
            // Nothing that was in the archive already may be written over.
            if side == Side::MergeBase || !files.exists(Side::MergeBase, &now.lies_at)? {
                archiving.moved.extend(now.files.into_iter().map(|file| file.path));
            }
        }
        for delta in deltas {
            match delta.has_been_overtaken(landed_on, files)? {
                true => archiving.overtaken.push(delta.main_spec.clone()),
                false => archiving.deltas.push(delta.clone()),
            }
        }
        Ok(Ok(archiving))
    }
}

impl Gate<'_> {
    /// The paths that archiving accounts for, beyond those that one delivery of the branch answers for alone.
    pub(super) fn archived_paths(&self, chains: &[Chain]) -> Result<BTreeSet<RepoPath>, Unreadable> {
        let (change, landed) = (&self.candidate.branch.change, self.candidate.archivings.iter().flatten());
        let own: Vec<Archiving> = chains.iter().filter_map(|chain| self.own_archiving(chain)).collect();
        let (mut paths, mut by_spec) = (BTreeSet::new(), BTreeMap::<_, (Vec<_>, usize)>::new());
        for (archiving, has_landed) in landed.map(|it| (it, true)).chain(own.iter().map(|it| (it, false))) {
            paths.extend(archiving.moved.iter().filter(|path| self.has_met_rules(path, archiving)).cloned());
            for delta in SpecDelta::all_or_none(&archiving.deltas, change, self.files)? {
                if change.get(&delta.main_spec).is_some() && self.has_met_rules(&delta.main_spec, archiving) {
                    let (deltas, of_landed) = by_spec.entry(&delta.main_spec).or_default();
                    deltas.push(delta);
                    *of_landed += usize::from(has_landed);
                }
            }
        }
        // A delivery of the branch may leave its own deltas for later.
        for (path, (deltas, of_landed)) in by_spec {
            let are_applied = |deltas| SpecDelta::are_applied(deltas, self.files);
            paths.extend((are_applied(&deltas)? || are_applied(&deltas[..of_landed])?).then(|| path.clone()));
        }
        Ok(paths)
    }

    fn own_archiving(&self, chain: &Chain) -> Option<Archiving> {
        let deltas = Some(&self.candidate.delivery(&chain.slug)?.deltas).filter(|deltas| !deltas.is_empty())?;
        Some(Archiving { deltas: deltas.clone(), ..Archiving::signed(&chain.slug, &chain.steps, self.policy)? })
    }

    /// Nobody signs again, so whoever a rule of the policy asks for must have signed the delivery.
    fn has_met_rules(&self, path: &RepoPath, archiving: &Archiving) -> bool {
        let mut rules = self.policy.into_iter().flat_map(|policy| &policy.rules).filter(|it| it.paths.matches(path));
        rules.all(|rule| {
            let signed = archiving.signers.iter().filter(|(phase, _)| *phase == rule.phase).map(|(_, signer)| signer);
            Quorum { threshold: rule.threshold, signers: Some(&rule.signers) }.shortfall(&signed.collect()) == 0
        })
    }

    /// Why archiving does not account for these paths.
    pub(super) fn archive_misses(&self, paths: &[&RepoPath]) -> Result<Vec<Detail>, Unreadable> {
        let Candidate { archivings, deliveries, branch, .. } = self.candidate;
        let is_ruled = |path: &&RepoPath| {
            archivings.iter().flatten().any(|it| {
                let is_touched = it.moved.contains(path) || it.deltas.iter().any(|delta| delta.main_spec == **path);
                is_touched && !self.has_met_rules(path, it)
            })
        };
        let landed = archivings.iter().flatten();
        let mut edited: BTreeSet<&RepoPath> = landed.clone().flat_map(|it| &it.overtaken).collect();
        let mut left_out = Vec::new();
        for deltas in landed.map(|it| &it.deltas).chain(deliveries.iter().map(|it| &it.deltas)) {
            let lacking = SpecDelta::left_out(deltas, &branch.change, self.files)?;
            if lacking.is_empty() {
                edited.extend(deltas.iter().map(|it| &it.main_spec));
            } else if deltas.iter().any(|it| paths.contains(&&it.main_spec)) {
                left_out.extend(lacking);
            }
        }
        let (ruled, others): (Vec<_>, Vec<_>) = paths.iter().copied().partition(is_ruled);
        let unlike = others.into_iter().filter(|path| edited.contains(path));
        let mut details: Vec<Detail> = archivings.iter().filter_map(|it| it.as_ref().err()).cloned().collect();
        details.extend((!ruled.is_empty()).then(|| Detail::ArchiveHasRule { paths: List::of(ruled) }));
        details.extend((!left_out.is_empty()).then(|| Detail::ArchiveIncomplete { paths: List::of(left_out) }));
        details.extend(unlike.map(|path| Detail::NotAsArchived { path: path.clone() }));
        Ok(details)
    }
}
