//! What is kept of a commit.

use crate::names::{GitId, Timestamp};

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: GitId,
    pub tree: GitId,
    pub parents: Vec<GitId>,
    /// The committer's date, which is only a claim.
    pub time: Timestamp,
    /// The author, then each co-author, as `Name <email>`.
    pub authors: Vec<String>,
    pub summary: String,
}
