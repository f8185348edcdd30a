use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;
use strum::{EnumIter, EnumString};

use crate::names::Slug;

/// One reason to block or to warn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub code: Code,
    pub delivery: Option<Slug>,
    /// The path, id or phase that it is about.
    pub about: String,
    pub message: String,
    /// Such as why each record did not count.
    pub details: Vec<String>,
    pub remedy: String,
    /// The command that mends it, where one does.
    pub command: Option<String>,
}

/// The stable name of a kind of finding. `countersign explain` describes each.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, EnumIter, EnumString, Serialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Code {
    // The branch
    PolicyRequired,
    SeveralMergeBases,
    ChangedOnBase,
    PathCollision,
    DeliveryClosed,
    DeliveryUnknown,
    StrayFile,
    NotPlainFile,
    RequirementUnlisted,
    SpecTextUnclaimed,
    OutOfScope,
    RevertConflict,
    DeliveryOverdue,
    // Steps of history
    StepUnaccepted,
    MergeAltered,
    PromotionUnchained,
    // Documents
    DocumentMissing,
    DocumentInvalid,
    IntentMissing,
    Unfinished,
    Unmeasurable,
    RequirementsMissing,
    CriteriaMissing,
    TaskMissing,
    CriterionUnmapped,
    IdRepeated,
    IdDangling,
    ScopeMissing,
    ScopeTooBroad,
    CommandsMissing,
    KindMismatch,
    PrerequisiteMissing,
    // The contract
    DecisionMissing,
    ContractBreach,
    CommandRequired,
    // Approvals, from the most telling reason to the least
    QuorumShort,
    ApprovalWithdrawn,
    DeliveryReplayed,
    OwnerSigned,
    AuthorSigned,
    ApproverNotDistinct,
    MarkerEdited,
    AccountUnfit,
    ExceptionExpired,
    KeyRevoked,
    KeyLapsed,
    KeyNotHardware,
    RoleMismatch,
    ApprovalStale,
    EvidenceFailed,
    RequestMismatch,
    ProvenanceInvalid,
    EvidenceStale,
    SignerUnknown,
    RecordForeign,
    RecordUnsigned,
    ApprovalMissing,
    // Evidence
    EvidenceMissing,
    CriterionUnproven,
    RunInvalid,
    StrengthMissing,
    StrengthShort,
    StrengthRegressed,
    MutantsUnkilled,
    // Reviews
    ReviewMissing,
    ReviewStale,
    ReviewNotIsolated,
    ReviewRoundsSpent,
    ReviewLater,
    VerdictMissing,
    VerdictFailed,
    PointerUnresolved,
    FindingOpen,
    NotWaivable,
    // Receipts and the ledger
    ReceiptMissing,
    SubjectChanged,
    RecordDamaged,
    // Adapters
    AdapterFailed,
    AdapterAsks,
    AdapterOverstepped,
    BudgetSpent,
}

impl Code {
    /// Whether it says only that a record is yet to be made for today's content, which any earlier fault explains.
    pub fn is_absence(self) -> bool {
        use Code::*;
        matches!(
            self,
            ApprovalMissing
                | ApprovalStale
                | EvidenceMissing
                | EvidenceStale
                | ReviewMissing
                | ReviewStale
                | ReceiptMissing
        )
    }
}

impl Finding {
    pub fn new(code: Code, about: impl ToString, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        let (about, message, remedy) = (about.to_string(), message.into(), remedy.into());
        Self { code, delivery: None, about, message, details: Vec::new(), remedy, command: None }
    }

    pub fn of(self, delivery: &Slug) -> Self {
        Self { delivery: Some(delivery.clone()), ..self }
    }

    pub fn with_details(self, details: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { details: details.into_iter().map(|detail| detail.to_string()).collect(), ..self }
    }

    /// `arguments` follow the program's name.
    pub fn with_command(self, arguments: impl Display) -> Self {
        Self { command: Some(format!("countersign {arguments}")), ..self }
    }
}
