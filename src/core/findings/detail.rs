//! The lines below a finding's message.

use super::{Code, Message, Rejection};
use crate::{
    criteria::ReportDefect,
    documents::{Kind, Mistake},
    language::{List, messages},
    names::{Id, RepoPath, Slug},
    record::Abridged,
};

messages! {
    /// One particular of a finding.
    pub enum Detail in "details" {
        Rejected { record: String, reason: Rejection },
        Damaged { file: String, defect: Abridged },
        MoreDamaged { count: usize },
        MoreObjections { count: usize },
        Choice { options: String },
        OutsideLane { kind: Kind, paths: List<RepoPath> },
        NotInverse { slug: Slug, paths: List<RepoPath> },
        AlreadyReverted { slug: Slug },
        LandingUnknown { slug: Slug },
        ArchiveUnsigned { folder: RepoPath },
        ArchiveOfReverted { slug: Slug },
        ArchiveIncomplete { paths: List<RepoPath> },
        ArchiveHasRule { paths: List<RepoPath> },
        ChangedSinceSigned { slug: Slug, paths: List<RepoPath> },
        NotAsArchived { path: RepoPath },
        OutsideNamedLane { name: String, paths: List<RepoPath> },
        LaneExceeded { name: String, limit: usize, count: usize },
        LaneTakesOnlyText { name: String, paths: List<RepoPath> },
        LanePathHasRule { name: String, paths: List<RepoPath> },
        Fault { message: Message },
        StoredFault { english: String, meaning: Code },
        Remark { line: u64, mistake: Mistake },
        RemarkOn { line: u64, id: Id, mistake: Mistake },
        ReportDefect { defect: ReportDefect },
        StepFailed { commit: String, code: String, message: Message },
        Mutant { edit: String },
    }
}

impl From<Message> for Detail {
    fn from(message: Message) -> Self {
        Self::Fault { message }
    }
}

impl From<ReportDefect> for Detail {
    fn from(defect: ReportDefect) -> Self {
        Self::ReportDefect { defect }
    }
}
