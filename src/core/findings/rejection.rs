//! Records that do not count.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Code, Message, Rejection};
use crate::{
    names::Digest,
    policy::Unauthorized,
    record::{Flaw, Record},
};

/// A record that does not count, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Rejected {
    pub record: Digest,
    pub file: String,
    pub code: Code,
    pub reason: Rejection,
}

impl Rejected {
    pub(crate) fn new<T>(record: &Record<T>, reason: Rejection) -> Self {
        Self { record: record.id(), file: record.file().into(), code: reason.code(), reason }
    }
}

impl Rejection {
    pub fn code(&self) -> Code {
        match self {
            Self::NotSigned | Self::NotCollected { .. } | Self::NotAttested => Code::RecordUnsigned,
            Self::SignedWithoutPolicy
            | Self::OtherRepository { .. }
            | Self::OtherDelivery { .. }
            | Self::NotInReceipt
            | Self::NoForge => Code::RecordForeign,
            Self::SigningWithoutPolicy => Code::PolicyRequired,
            Self::KeyOfAnother { .. } | Self::AccountOfAnother { .. } => Code::SignerUnknown,
            Self::Stale { .. }
            | Self::StaleUnsigned { .. }
            | Self::NoRunToBind
            | Self::ReviewFails { .. }
            | Self::MarkerStale { .. } => Code::ApprovalStale,
            Self::Withdrawn { .. } | Self::MarkerGone { .. } => Code::ApprovalWithdrawn,
            Self::LateByTip { .. }
            | Self::LateByTime { .. }
            | Self::LateRunByTip { .. }
            | Self::LateRunByTime { .. } => Code::Late,
            Self::TipUnknown { .. } | Self::OrderUnknown { .. } | Self::NoReason => Code::ApprovalMissing,
            Self::OtherStep { .. } | Self::OfLongerStep { .. } => Code::RecordForeign,
            Self::Objected { .. } => Code::ObjectionOpen,
            Self::ByOwner { .. } => Code::OwnerSigned,
            Self::ByAuthor { .. } | Self::ByContributor { .. } | Self::OpenedRequest { .. } => Code::AuthorSigned,
            Self::SignedOtherPhase { .. } => Code::ApproverNotDistinct,
            Self::Replayed => Code::DeliveryReplayed,
            Self::ExceptionExpired { .. } | Self::ExceptionWithoutTerms => Code::ExceptionExpired,
            Self::OtherRequest { .. }
            | Self::RequestAimsElsewhere { .. }
            | Self::RequestClosed { .. }
            | Self::RequestMoved { .. } => Code::RequestMismatch,
            Self::Attestation { .. } => Code::ProvenanceInvalid,
            Self::RunOfOtherPlan | Self::RunOnOtherTree { .. } => Code::EvidenceStale,
            Self::NoPlan
            | Self::CommandExited { .. }
            | Self::CommandUnfinished { .. }
            | Self::OtherCommands
            | Self::TestsFailed
            | Self::NoTestResults => Code::EvidenceFailed,
            Self::ReviewReplaced | Self::ReviewOfOtherContent => Code::ReviewStale,
            Self::AcceptanceVoid | Self::ReceiptOfOtherChange | Self::ReceiptGivesOnlyTime => Code::ReceiptMissing,
            Self::Unauthorized { cause } => match cause {
                Unauthorized::Revoked { .. } => Code::KeyRevoked,
                Unauthorized::NotEnrolled { .. } => Code::SignerUnknown,
                Unauthorized::Lapsed { .. } | Unauthorized::Retired { .. } => Code::KeyLapsed,
                Unauthorized::WrongRole { .. } => Code::RoleMismatch,
                Unauthorized::NotHardware { .. } | Unauthorized::Synced { .. } => Code::KeyNotHardware,
                Unauthorized::NoPasskeys { .. }
                | Unauthorized::OtherHost { .. }
                | Unauthorized::OtherOrigin { .. }
                | Unauthorized::NotFromBrowser { .. }
                | Unauthorized::PasskeyRole { .. }
                | Unauthorized::PasskeyRatifies { .. } => Code::PasskeyRefused,
            },
            Self::MarkerFlawed { flaw, .. } => match flaw {
                Flaw::Withdrawn | Flaw::NotApproving => Code::ApprovalWithdrawn,
                Flaw::Bot | Flaw::Inactive => Code::AccountUnfit,
                Flaw::Edited => Code::MarkerEdited,
            },
        }
    }
}

impl From<Unauthorized> for Rejection {
    fn from(cause: Unauthorized) -> Self {
        Self::Unauthorized { cause }
    }
}

impl From<Rejection> for Message {
    fn from(reason: Rejection) -> Self {
        Self::Rejected { reason }
    }
}
