//! Reading one of the gate's own documents from a tree.

use super::{Files, Finding, Node, Side, Unreadable};
use crate::{
    documents::{MAX_DOCUMENT_BYTES, Place, Problem},
    findings::{self, Unfit},
    names::{Digest, RepoPath},
};

#[derive(Debug, Clone)]
pub struct Document<T> {
    pub path: RepoPath,
    /// Of the stored bytes.
    pub digest: Digest,
    pub content: T,
}

/// A document, its absence, or the reason it blocks.
pub(super) type Reading<T> = Result<Option<Document<T>>, Box<Finding>>;

pub(super) fn read<T>(
    files: &dyn Files,
    side: Side,
    path: RepoPath,
    parse: impl FnOnce(&[u8]) -> Result<T, Problem>,
) -> Result<Reading<T>, Unreadable> {
    let unfit = |why| Box::new(findings::unfit(&path, side != Side::Head, why));
    let bytes = match files.read(side, &path, MAX_DOCUMENT_BYTES)? {
        Node::Absent => return Ok(Ok(None)),
        Node::File(bytes) => bytes,
        // No subject binds a document's mode, so the branch may bring only one.
        Node::Executable(bytes) if side != Side::Head => bytes,
        Node::Executable(_) => return Ok(Err(unfit(Unfit::Executable))),
        Node::Folder | Node::LinkOrSubmodule => return Ok(Err(unfit(Unfit::NotAFile))),
        Node::TooLarge => return Ok(Err(unfit(Unfit::TooLarge))),
    };
    Ok(match parse(&bytes) {
        Ok(content) => Ok(Some(Document { path, digest: Digest::of(bytes), content })),
        Err(problem) => Err(unfit(Unfit::Invalid(problem))),
    })
}

/// Like [`read`], for a document that must exist.
pub(super) fn require<T>(
    files: &dyn Files,
    path: RepoPath,
    parse: impl FnOnce(&[u8]) -> Result<T, Problem>,
) -> Result<Result<Document<T>, Box<Finding>>, Unreadable> {
    let missing = findings::document_missing(&path);
    Ok(read(files, Side::Head, path, parse)?.and_then(|document| document.ok_or(Box::new(missing))))
}

/// Whether reading the branch has accounted for the path, by binding it or by blocking on it.
pub fn is_document(path: &RepoPath) -> bool {
    matches!(
        Place::of(path),
        Place::LivingSpec(_) | Place::Spec(_) | Place::Plan(_) | Place::InDelivery(_) | Place::Misplaced
    )
}
