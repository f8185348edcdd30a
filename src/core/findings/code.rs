use schemars::JsonSchema;
use serde::Serialize;
use strum::{EnumIter, EnumString};

use crate::language::{Language, Worded, catalogue::EXPLANATIONS};

/// The stable name of a kind of finding. `countersign explain` describes each.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    EnumIter,
    EnumString,
    Serialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Code {
    // The branch
    PolicyRequired,
    SeveralMergeBases,
    ChangedOnBase,
    RebaseDiffers,
    PathCollision,
    DeliveryClosed,
    DeliveryUnknown,
    DeliveryAmbiguous,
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
    NotLanded,
    PromotionUnchained,
    NotRatifiable,
    // Pushes
    BranchRewound,
    BranchUnfounded,
    ObjectOversized,
    PushedTogether,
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
    // Specs that land first, and their parts
    SpecLaneMissing,
    PartInvalid,
    ParentEdited,
    TaskDelivered,
    InheritanceEnded,
    // The contract
    DecisionMissing,
    ContractBreach,
    CommandRequired,
    // Approvals, from the most telling reason to the least
    Late,
    QuorumShort,
    ObjectionOpen,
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
    PasskeyRefused,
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
    // Releases
    ReleaseInvalid,
    ReleaseForeign,
    ArtifactUnlisted,
    // Versions of the policy
    PolicyUnfit,
    // Adapters
    AdapterFailed,
    AdapterAsks,
    AdapterOverstepped,
    BudgetSpent,
}

/// What it means, as `explain` has it.
impl Worded for Code {
    fn in_language(&self, language: Language) -> String {
        EXPLANATIONS.text(language, &format!("{self}.meaning"), None).into_owned()
    }
}
