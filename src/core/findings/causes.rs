//! What goes wrong with a run's files, and with adapters.

use crate::{criteria::ReportError, documents::Problem, language::messages, names::Diagnostic};

messages! {
    /// Why a run's log or report cannot be read.
    pub enum AttachmentFault in "attachments" {
        Missing,
        Undecodable { diagnostic: Diagnostic },
        DigestDiffers,
        NotReport { error: ReportError },
    }
}

messages! {
    /// How an adapter failed.
    pub enum AdapterFault in "adapters" {
        Exited { status: i32 },
        Killed { signal: i32 },
        TimedOut { seconds: u64 },
        OutputUnreadable { said: String },
        NotJson { diagnostic: Diagnostic },
        OtherProtocol { theirs: u32, ours: u32 },
        NoReview,
        BadReview { problem: Problem },
        Reported { text: String },
    }
}

messages! {
    /// What an adapter may not do.
    pub enum Overstep in "oversteps" {
        HeadMoved,
        AgreementChanged,
        ApprovalWritten,
        ReviewRecorded,
        FilesChanged,
    }
}
