//! A change in a named lane, and whether it has landed before.

use std::sync::Arc;

use super::{Files, Node, Side, Unreadable};
use crate::{
    names::{Digest, GitId, RepoPath},
    policy::NamedLane,
    record::Approval,
    subject::{
        NetEdit, Version, carry,
        lines::{self, MAX_TEXT_BYTES},
    },
};

/// What a lane's delivery has in place of documents.
#[derive(Debug, Clone)]
pub struct InLane {
    pub terms: NamedLane,
    pub(super) edits: Arc<[NetEdit]>,
    /// The merge base and the head. An audit holds many changes at once, so their files are read again when needed.
    pub(super) commits: [GitId; 2],
    /// The branches on which it could have been undone, apart from its base.
    pub integration_tips: Vec<GitId>,
}

impl InLane {
    /// Whether the base may have held this change, in the commits that it has and `checkpoints` have not. No folder
    /// records a lane's landing, so the files' own history must.
    pub fn may_have_landed_since(&self, checkpoints: &[GitId], files: &dyn Files) -> Result<bool, Unreadable> {
        for edit in self.edits.iter() {
            let path = &edit.entry.path;
            let commits = files.versions_since(checkpoints, path)?;
            if !edit.may_lie_among(texts(&commits, path, files))?
                || self.is_absent_from(edit, texts(&commits, path, files), files)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether none of `versions` holds the edit. One to which it still carries does not, even if the same lines changed
    /// at another place. A binary file is held whole or not at all.
    fn is_absent_from(
        &self,
        edit: &NetEdit,
        mut versions: impl Iterator<Item = Result<Vec<u8>, Unreadable>>,
        files: &dyn Files,
    ) -> Result<bool, Unreadable> {
        let ([merge_base, head], entry) = (self.commits, &edit.entry);
        // A snapshot of the work tree has no commit, so the head may hold something else.
        let side = |commit, version: Option<Version>| -> Result<_, Unreadable> {
            let Some(Version::File(digest) | Version::Executable(digest)) = version else { return Ok(None) };
            Ok(files.read_at(commit, &entry.path, MAX_TEXT_BYTES)?.into_content().filter(|it| Digest::of(it) == digest))
        };
        let (Some(old), Some(new)) = (side(merge_base, entry.old)?, side(head, entry.new)?) else { return Ok(false) };
        let is_binary = lines::split(&new).is_none();
        let lacks_it =
            |version: Vec<u8>| version != new && (is_binary || version == old || carry(&old, &new, &version).is_some());
        versions.try_fold(true, |all, version| Ok(all && lacks_it(version?)))
    }

    /// Whether this change was landed and undone on some integration branch since an acceptance was given.
    pub(super) fn was_undone_anywhere(&self, acceptance: &Approval, files: &dyn Files) -> Result<bool, Unreadable> {
        for tip in &self.integration_tips {
            if self.was_undone_on(&*files.at(*tip)?, acceptance)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `other`'s base may have gained this change since an acceptance was given, and no longer holds it. While it
    /// does hold it, the acceptance serves for a backport.
    fn was_undone_on(&self, other: &dyn Files, acceptance: &Approval) -> Result<bool, Unreadable> {
        let mut seen = [&[acceptance.merge_base], &acceptance.tips[..]].concat();
        if acceptance.source.is_some() {
            seen = other.base_as_of(acceptance.signed_at)?.into_iter().chain([acceptance.merge_base]).collect();
        }
        if !self.may_have_landed_since(&seen, other)? {
            return Ok(false);
        }
        for edit in self.edits.iter().filter(|edit| other.version(Side::Base, &edit.entry.path) != Ok(edit.entry.new)) {
            let path = &edit.entry.path;
            let last = other.read(Side::Base, path, MAX_TEXT_BYTES)?.into_content();
            let (Some(last), Some(_), Some(_)) = (last, edit.size, edit.entry.new) else { return Ok(true) };
            if !edit.may_remain_in(&last, texts(&other.versions_since(&seen, path)?, path, other))?
                || self.is_absent_from(edit, [Ok(last)].into_iter(), other)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the base may have held this change, or lost it, since an acceptance was given.
    pub fn has_spent(&self, acceptance: &Approval, files: &dyn Files) -> Result<bool, Unreadable> {
        let seen = [&[acceptance.merge_base], &acceptance.tips[..]].concat();
        // A marker on the forge notes no commit. Dates are only claims, but here they can only disqualify.
        let dated = acceptance.source.as_ref().map(|_| files.base_as_of(acceptance.signed_at)).transpose()?.flatten();
        Ok(self.may_have_landed_since(&seen, files)?
            || (dated.is_some() && dated.as_slice() != seen && self.may_have_landed_since(dated.as_slice(), files)?))
    }
}

/// The file in each commit. It is empty where there is none.
fn texts(commits: &[GitId], path: &RepoPath, files: &dyn Files) -> impl Iterator<Item = Result<Vec<u8>, Unreadable>> {
    let read = move |commit: &GitId| files.read_at(*commit, path, MAX_TEXT_BYTES).map(Node::into_content);
    commits.iter().map(read).map(|content| content.map(Option::unwrap_or_default))
}
