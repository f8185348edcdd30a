//! An OpenSpec delta, and whether a branch makes just its edit to the main spec.

use bstr::ByteSlice;

use super::{Files, Node, Side, Unreadable, document};
use crate::{
    documents::{Delta, MAX_DOCUMENT_BYTES, MainSpec, Problem, SpecFolder},
    names::{GitId, Identity, PhaseKind, RepoPath, Slug},
    subject::Change,
};

/// A delta, read against the base's main spec.
#[derive(Debug, Clone)]
pub struct SpecDelta {
    pub main_spec: RepoPath,
    /// The requirements that it touches, before and after.
    pub edit: [String; 2],
    pub(super) misfits: Vec<Problem>,
    change: SpecFolder,
    delta: Delta,
}

/// A change, as the branch archives it.
#[derive(Debug, Clone)]
pub struct Archiving {
    pub(super) slug: Slug,
    pub(super) moved: Vec<RepoPath>,
    pub(super) deltas: Vec<SpecDelta>,
    /// The main specs in which the base has changed what a delta touches since it landed, if only by applying it.
    pub(super) overtaken: Vec<RepoPath>,
    /// Whose approvals its delivery has.
    pub(super) signers: Vec<(PhaseKind, Identity)>,
}

impl SpecDelta {
    /// `None` unless the source at `path` is a delta in an OpenSpec change.
    pub(super) fn read(path: &RepoPath, signed_as: &RepoPath, files: &dyn Files) -> Result<Option<Self>, Unreadable> {
        let place = SpecFolder::around(signed_as).and_then(|change| Some((change.main_spec_of(signed_as)?, change)));
        let Some((main_spec, change)) = place else { return Ok(None) };
        let Ok(Some(delta)) = document::read(files, Side::Head, path.clone(), Delta::parse)? else { return Ok(None) };
        let (delta, on_base) = (delta.content, read_main(&main_spec, Side::Base, files)?.flatten().unwrap_or_default());
        Ok(Some(Self { edit: delta.edit_of(&on_base), misfits: delta.misfits(&on_base), main_spec, change, delta }))
    }

    /// What it replaces. It is empty if the delta only adds.
    pub fn replaced(&self) -> &str {
        &self.edit[0]
    }

    /// The main specs to which one of `deltas` has something to do that `change` does not. It may edit the same file for
    /// another delta.
    pub(super) fn left_out<'a>(
        deltas: &'a [Self],
        change: &Change,
        files: &dyn Files,
    ) -> Result<Vec<&'a RepoPath>, Unreadable> {
        let mut paths = Vec::new();
        for Self { main_spec, edit, delta, .. } in deltas.iter().filter(|it| it.edit[0] != it.edit[1]) {
            let is_left_out = change.get(main_spec).is_none()
                || delta.edit_of(&read_main(main_spec, Side::Head, files)?.flatten().unwrap_or_default()) == *edit;
            paths.extend(is_left_out.then_some(main_spec));
        }
        Ok(paths)
    }

    /// A change's deltas are applied together. Half of them could drop a requirement that was only to move.
    pub(super) fn all_or_none<'a>(
        deltas: &'a [Self],
        change: &Change,
        files: &dyn Files,
    ) -> Result<&'a [Self], Unreadable> {
        Ok(if Self::left_out(deltas, change, files)?.is_empty() { deltas } else { &[] })
    }

    /// Whether any version of the main spec on the base since the commit `since` differs in what it touches. To apply
    /// it then could bring back a requirement that has been removed.
    pub(super) fn has_been_overtaken(&self, since: GitId, files: &dyn Files) -> Result<bool, Unreadable> {
        for commit in files.versions_since(&[since], &self.main_spec)? {
            let version = match files.read_at(commit, &self.main_spec, MAX_DOCUMENT_BYTES)? {
                Node::Absent => Some(MainSpec::default()),
                other => other.into_content().and_then(|bytes| MainSpec::parse(&bytes).ok()),
            };
            if version.is_none_or(|version| self.delta.edit_of(&version) != self.edit) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the branch makes just these edits to their one main spec, and it held what product saw there.
    pub(super) fn are_applied(deltas: &[&Self], files: &dyn Files) -> Result<bool, Unreadable> {
        let Some(Self { main_spec, change, .. }) = deltas.first() else { return Ok(false) };
        let (Some(before), Some(after)) =
            (read_main(main_spec, Side::MergeBase, files)?, read_main(main_spec, Side::Head, files)?)
        else {
            return Ok(false);
        };
        let (none, specs) = (MainSpec::default(), change.main_specs().unwrap_or_default());
        let is_as_seen = |it: &&Self| it.delta.edit_of(before.as_ref().unwrap_or(&none)) == it.edit;
        let capability = main_spec.below(specs.as_bytes()).and_then(|rest| rest.strip_suffix(b"/spec.md"));
        let named = deltas.iter().map(|it| (it.change.path().file_name().to_str().unwrap_or_default(), &it.delta));
        let (named, capability) = (Vec::from_iter(named), capability.unwrap_or_default().to_str_lossy());
        Ok(deltas.iter().all(is_as_seen) && MainSpec::follows(before.as_ref(), &named, &capability, after.as_ref()))
    }
}

/// `None` if it cannot be read, and `Some(None)` if it is not there.
fn read_main(path: &RepoPath, side: Side, files: &dyn Files) -> Result<Option<Option<MainSpec>>, Unreadable> {
    Ok(document::read(files, side, path.clone(), MainSpec::parse)?.ok().map(|found| found.map(|it| it.content)))
}
