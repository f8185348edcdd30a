//! `openspec archive`, which moves a change's folder and writes its deltas into the main specs.
//!
//! Product signed each delta, and the requirements that it replaces. So a main spec may become just what the delta makes of
//! it, in the delivery's own branch or in a later one that has no delivery.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Archiving, AsLanded, Candidate, Chain, Delivery, Files, Finding, Folder, Gate, Side, SpecDelta, Stage, Unreadable,
    progress::undone::{Reverts, folders, spec_of},
    quorum::Quorum,
};
use crate::{
    documents::SpecFolder,
    findings::{self, Detail},
    language::List,
    names::{GitId, Identity, Phase, PhaseKind, RepoPath, Slug},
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

    /// What blocks its archives, if between the merge base and the head of `files` their deliveries were reverted.
    pub fn archives_overtaken_in(&self, files: &dyn Files) -> Result<Vec<Finding>, Unreadable> {
        let mut findings = Vec::new();
        for Archiving { slug, moved, .. } in self.archivings.iter().flatten() {
            if Reverts::brought(files)?.undo(slug) {
                let finding = findings::out_of_scope(&Vec::from_iter(moved), false);
                findings.push(finding.with_details([Detail::ArchiveOfReverted { slug: slug.clone() }]));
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
    /// No lane may have spared it product's quorum under the `policy` of its day. The folder must be as it was signed, both
    /// where it was and in the archive.
    pub fn compare(
        landed: &AsLanded<'_>,
        signers: Vec<(PhaseKind, Identity)>,
        policy: Option<&Policy>,
        landed_on: GitId,
        files: &dyn Files,
    ) -> Result<Result<Self, Detail>, Unreadable> {
        let Delivery { slug, folder, deltas, .. } = landed.delivery;
        let is_reverted = Reverts::since(landed.files, files)?.undo(slug);
        let Some(signed) = folder.as_ref().filter(|_| !is_reverted) else {
            return Ok(Err(Detail::ArchiveOfReverted { slug: slug.clone() }));
        };
        let product: BTreeSet<_> = signers.iter().filter(|(phase, _)| *phase == PhaseKind::Spec).collect();
        if product.len() < policy.map_or(1, |policy| policy.threshold(PhaseKind::Spec)) {
            return Ok(Err(Detail::ArchiveUnsigned { folder: signed.named.path().clone() }));
        }
        let contents = |folder: &Folder| {
            BTreeSet::from_iter(folder.files.iter().map(|file| (file.signed_as.clone(), file.content.clone())))
        };
        let (mut moved, mut changed) = (Vec::new(), BTreeSet::new());
        for side in [Side::MergeBase, Side::Head] {
            let now = Folder::read(&signed.named, side, files)?.ok();
            changed.extend(
                (&now.as_ref().map(contents).unwrap_or_default() ^ &contents(signed)).into_iter().map(|it| it.0),
            );
            // Nothing that was in the archive already may be written over.
            if let Some(now) =
                now.filter(|now| side == Side::MergeBase || files.exists(Side::MergeBase, &now.lies_at) == Ok(false))
            {
                moved.extend(now.files.into_iter().map(|file| file.path));
            }
        }
        if !changed.is_empty() {
            return Ok(Err(Detail::ChangedSinceSigned { slug: slug.clone(), paths: List::of(&changed) }));
        }
        let mut deltas = deltas.clone();
        for delta in &mut deltas {
            delta.is_spent = delta.has_been_overtaken(landed_on, files)?;
        }
        Ok(Ok(Self { slug: slug.clone(), moved, deltas, signers }))
    }
}

impl Gate<'_> {
    /// The paths that archiving accounts for, beyond those that one delivery of the branch answers for alone.
    pub(super) fn archived_paths(&self, chains: &[Chain]) -> Result<BTreeSet<RepoPath>, Unreadable> {
        let own: Vec<Archiving> = chains.iter().filter_map(|chain| self.own_archiving(chain)).collect();
        let landed: Vec<&Archiving> = self.candidate.archivings.iter().flatten().collect();
        let mut paths = BTreeSet::new();
        for archiving in &landed {
            paths.extend(archiving.moved.iter().filter(|path| self.has_met_rules(path, archiving)).cloned());
        }
        for together in [own.iter().chain(landed.clone()).collect(), landed] {
            let mut by_spec = BTreeMap::<_, Vec<_>>::new();
            for archiving in together {
                for delta in
                    archiving.deltas.iter().filter(|it| !it.is_spent && self.has_met_rules(&it.main_spec, archiving))
                {
                    by_spec.entry(&delta.main_spec).or_default().push(delta);
                }
            }
            for (path, deltas) in by_spec {
                let is_open = self.candidate.branch.change.get(path).is_some() && !paths.contains(path);
                paths.extend((is_open && SpecDelta::are_applied(&deltas, self.files)?).then(|| path.clone()));
            }
        }
        Ok(paths)
    }

    /// The deltas of a delivery of the branch, unless a lane spares it product's approval.
    fn own_archiving(&self, chain: &Chain) -> Option<Archiving> {
        chain.step(&Stage::Approval(Phase::Spec)).filter(|step| step.needed > 0)?;
        let delivery = self.candidate.delivery(&chain.slug)?;
        let deltas = delivery.deltas.iter().filter(|it| delivery.signed_change.get(&it.main_spec).is_none());
        let signers = chain.steps.iter().flat_map(|step| {
            let phase = if let Stage::Approval(phase) = &step.stage { Some(phase.kind()) } else { None };
            step.counted.iter().filter_map(move |signature| phase.zip(signature.identity.clone()))
        });
        let (slug, deltas, signers) = (chain.slug.clone(), deltas.cloned().collect(), signers.collect());
        Some(Archiving { slug, moved: Vec::new(), deltas, signers })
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
    pub(super) fn archive_misses(&self, paths: &[&RepoPath]) -> Vec<Detail> {
        let Candidate { archivings, deliveries, .. } = self.candidate;
        let is_ruled = |path: &&RepoPath| {
            archivings.iter().flatten().any(|it| {
                let is_touched = it.moved.contains(path) || it.deltas.iter().any(|delta| delta.main_spec == **path);
                is_touched && !self.has_met_rules(path, it)
            })
        };
        let deltas = archivings.iter().flatten().flat_map(|it| &it.deltas);
        let edited: BTreeSet<&RepoPath> =
            deltas.chain(deliveries.iter().flat_map(|it| &it.deltas)).map(|it| &it.main_spec).collect();
        let (ruled, others): (Vec<_>, Vec<_>) = paths.iter().copied().partition(is_ruled);
        let unlike = others.into_iter().filter(|path| edited.contains(path));
        let mut details: Vec<Detail> = archivings.iter().filter_map(|it| it.as_ref().err()).cloned().collect();
        details.extend((!ruled.is_empty()).then(|| Detail::ArchiveHasRule { paths: List::of(ruled) }));
        details.extend(unlike.map(|path| Detail::NotAsArchived { path: path.clone() }));
        details
    }
}
