//! Which landed deliveries a revert has undone. The tree alone says so, since a revert's folder stays.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    documents::{Kind, Place, Spec, paths},
    findings::PartFault,
    gate::{Delivery, Files, Finding, Side, Unreadable, document},
    names::{RepoPath, Slug},
};

/// The reverts of each delivery.
pub(in crate::gate) struct Reverts(BTreeMap<Slug, Vec<Slug>>);

impl Reverts {
    /// Those on `side`, and those among `claims`.
    pub fn read(side: Side, claims: &[&Slug], files: &dyn Files) -> Result<Self, Unreadable> {
        Self::named("", side, claims, files)
    }

    /// Those that `side` has gained since the merge base of `earlier`. No older delivery is opened.
    pub fn since(earlier: &dyn Files, side: Side, files: &dyn Files) -> Result<Self, Unreadable> {
        let older: BTreeSet<Slug> = folders("", Side::MergeBase, earlier)?.into_iter().collect();
        let newer = folders("", side, files)?.into_iter().filter(|slug| !older.contains(slug));
        Self::among(newer.map(|slug| (slug, side)), files)
    }

    fn named(prefix: &str, side: Side, claims: &[&Slug], files: &dyn Files) -> Result<Self, Unreadable> {
        let landed = folders(prefix, side, files)?.into_iter().map(|slug| (slug, side));
        Self::among(landed.chain(claims.iter().map(|&slug| (slug.clone(), Side::Head))), files)
    }

    fn among(deliveries: impl Iterator<Item = (Slug, Side)>, files: &dyn Files) -> Result<Self, Unreadable> {
        let mut reverts = BTreeMap::<_, Vec<_>>::new();
        for (slug, side) in deliveries {
            if let Some(Spec { kind: Kind::Revert, reverts: Some(of), .. }) = spec_of(&slug, side, files)? {
                reverts.entry(of).or_default().push(slug);
            }
        }
        Ok(Self(reverts))
    }

    /// Whether a delivery has a revert that has not been reverted in turn.
    pub fn undo(&self, slug: &Slug) -> bool {
        let reverts_of = |slug: &Slug| self.0.get(slug).into_iter().flatten();
        // Each reverts one delivery, so below one that is no revert they form a tree.
        let (mut line, mut next) = (vec![slug], 0);
        while let Some(&reached) = line.get(next) {
            line.extend(reverts_of(reached).filter(|revert| *revert != slug));
            next += 1;
        }
        let mut undone = BTreeSet::new();
        for delivery in line.into_iter().rev() {
            if reverts_of(delivery).any(|revert| !undone.contains(revert)) {
                undone.insert(delivery);
            }
        }
        undone.contains(slug)
    }
}

/// Whether a landed spec is undone. Its revert is named after it, so until it has one, no unrelated delivery is opened.
pub fn is_undone(spec: &Slug, side: Side, claims: &[&Slug], files: &dyn Files) -> Result<bool, Unreadable> {
    let has_revert = Reverts::named(spec.as_str(), side, claims, files)?.0.contains_key(spec);
    Ok(has_revert && Reverts::read(side, claims, files)?.undo(spec))
}

impl Delivery {
    /// Refuses a revert of a landed spec under a name by which its parts would not find it.
    pub fn misnamed_revert(slug: &Slug, of: &Slug, files: &dyn Files) -> Result<Option<Finding>, Unreadable> {
        let is_misnamed = !slug.as_str().starts_with(of.as_str())
            && spec_of(of, Side::Head, files)?.is_some_and(|spec| spec.kind == Kind::Spec);
        Ok(is_misnamed.then(|| PartFault::RevertMisnamed.of(slug, of)))
    }
}

/// The deliveries whose names start with `prefix`.
pub(in crate::gate) fn folders(prefix: &str, side: Side, files: &dyn Files) -> Result<Vec<Slug>, Unreadable> {
    let folders = files.list_starting(side, &RepoPath::new(paths::DELIVERIES), prefix.as_bytes())?;
    let slug_of = |folder: RepoPath| match Place::of(&folder.join("spec.md")) {
        Place::Spec(slug) => Some(slug),
        _ => None,
    };
    Ok(folders.into_iter().filter_map(slug_of).collect())
}

pub(in crate::gate) fn spec_of(slug: &Slug, side: Side, files: &dyn Files) -> Result<Option<Spec>, Unreadable> {
    Ok(document::read(files, side, paths::spec(slug), Spec::parse)?.ok().flatten().map(|spec| spec.content))
}
