//! Reading one of the gate's own documents from a tree.

use super::{Code, Files, Finding, Node, Side, Unreadable};
use crate::{
    documents::{MAX_DOCUMENT_BYTES, Problem},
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
    let place = if side == Side::Head { path.to_string() } else { format!("{path} on the base") };
    let fault = |code, cause: String, remedy| Box::new(Finding::new(code, &path, format!("{place}: {cause}"), remedy));
    let bytes = match files.read(side, &path, MAX_DOCUMENT_BYTES)? {
        Node::Absent => return Ok(Ok(None)),
        Node::File(bytes) => bytes,
        // No subject binds a document's mode, so the branch may bring only one.
        Node::Executable(bytes) if side != Side::Head => bytes,
        Node::Executable(_) => {
            let remedy = "Clear the bit with `git add --chmod=-x`.";
            return Ok(Err(fault(Code::NotPlainFile, "it is marked executable".into(), remedy)));
        }
        Node::Folder | Node::LinkOrSubmodule => {
            let cause = "it is a link, a folder or a submodule".into();
            return Ok(Err(fault(Code::NotPlainFile, cause, "Replace it with a plain file.")));
        }
        Node::TooLarge => {
            let cause = format!("it is larger than the limit of {MAX_DOCUMENT_BYTES} bytes");
            return Ok(Err(fault(Code::DocumentInvalid, cause, "Split the document.")));
        }
    };
    Ok(match parse(&bytes) {
        Ok(content) => Ok(Some(Document { path, digest: Digest::of(bytes), content })),
        Err(problem) => Err(fault(Code::DocumentInvalid, problem.to_string(), "Correct the document.")),
    })
}

/// Like [`read`], for a document that must exist.
pub(super) fn require<T>(
    files: &dyn Files,
    path: RepoPath,
    parse: impl FnOnce(&[u8]) -> Result<T, Problem>,
) -> Result<Result<Document<T>, Box<Finding>>, Unreadable> {
    let missing = Finding::new(Code::DocumentMissing, &path, format!("{path} is missing"), "Write it and commit it.");
    Ok(read(files, Side::Head, path, parse)?.and_then(|document| document.ok_or(Box::new(missing))))
}

/// One finding for each problem in a document.
pub(super) fn faults(code: Code, path: &RepoPath, problems: &[Problem], remedy: &str) -> Vec<Finding> {
    problems.iter().map(|problem| Finding::new(code, path, format!("{path}: {problem}"), remedy)).collect()
}
