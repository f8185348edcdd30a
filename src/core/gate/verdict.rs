//! What the gate answers. Text, JSON and Markdown are all made from these values.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::SerializeDisplay;

use super::{Code, Finding, Rejected};
use crate::{
    criteria::Standing,
    language::List,
    names::{Digest, GitId, Id, Identity, Phase, RepoPath, Slug, Timestamp},
    policy::Fingerprint,
    subject::{Change, Manifest},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Blocked,
    /// With no policy, one delivery lacks only its acceptance. It may not merge yet.
    Checked,
    /// It passed on unsigned local records, which prove nothing about who made them.
    Accepted,
    /// It passed on signed records, under a policy.
    Verified,
    /// A range holds no step, so nothing was audited.
    Empty,
    /// A step of history needs an approval that was given after it had landed. It fails.
    Late,
    /// A step of history failed, and was answered for afterwards. It passes, and so does a range that holds it.
    Ratified,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Verdict {
    pub outcome: Outcome,
    /// Why it blocks, root cause first.
    pub findings: Vec<Finding>,
    pub warnings: Vec<Finding>,
    pub deliveries: Vec<Chain>,
    /// The findings that belong to no step.
    #[serde(skip)]
    pub of_branch: Vec<Finding>,
    #[serde(skip)]
    under_policy: bool,
}

/// One delivery, step by step.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Chain {
    pub slug: Slug,
    pub title: String,
    pub steps: Vec<Step>,
    pub criteria: Vec<CriterionResult>,
    /// The signed receipt that a landed delivery was judged as of.
    pub as_of: Option<Signature>,
    /// A `gate` key signed that receipt, so it gave only the time.
    #[serde(skip)]
    pub is_only_dated: bool,
    /// The named lane that it took, if it has no documents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<Slug>,
    /// In a step of history, what shows that each approval came before the merge.
    #[serde(skip)]
    pub before_merge: BTreeMap<Digest, BeforeMerge>,
    /// It is a spec with no code, so it has no evidence or review.
    #[serde(skip)]
    pub is_spec: bool,
    /// What its evidence, review and acceptance are chained to. Unless it inherits its plan, that is the plan's manifest.
    #[serde(skip)]
    pub planned: Option<Manifest>,
    /// The entries that it answers for.
    #[serde(skip)]
    pub change: Change,
    #[serde(skip)]
    pub warnings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Eq, strum::Display, SerializeDisplay, JsonSchema)]
#[schemars(with = "String")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    #[strum(transparent)]
    Approval(Phase),
    Contract,
    Evidence,
    Review,
    Receipt,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Step {
    pub stage: Stage,
    pub met: bool,
    /// How many must vouch for it. A lane can make it none.
    pub needed: usize,
    /// The landed spec whose records these are, if the delivery is a part of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited_from: Option<Slug>,
    /// The records that count.
    pub counted: Vec<Signature>,
    pub rejected: Vec<Rejected>,
    /// The objections that count. Each approval in `counted` overrules them all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objections: Vec<StandingObjection>,
    /// Who could sign it next.
    pub waiting_for: Vec<Identity>,
    /// Whether any one of those would complete it.
    #[serde(skip)]
    pub one_suffices: bool,
    /// The acceptances that count although the base has changed their files since.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<Carried>,
    /// The acceptances of these same edits on another branch's content. They do not count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub same_edits: Vec<Signature>,
    /// What a new record would be about.
    #[serde(skip)]
    pub manifest: Option<Manifest>,
    /// What no signature can mend.
    #[serde(skip)]
    pub faults: Vec<Finding>,
    /// The record that is lacking.
    #[serde(skip)]
    pub lacking: Option<Finding>,
}

/// What shows that an approval came before the merge, from the best evidence to none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum BeforeMerge {
    /// A signed receipt lists it.
    Receipt,
    /// The integration branch's tip, as its signer had it, lacked the step.
    Tip,
    /// Its own time is no later than the date of the commit that landed it.
    CommitDate,
    Nothing,
}

/// An acceptance that counts for other content than it was signed over.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Carried {
    pub record: Digest,
    /// The files that the base has changed since it was signed.
    pub paths: Vec<RepoPath>,
    /// The base's commits that changed them.
    pub over: Vec<GitId>,
}

/// A record that counts. An unsigned one has no key, and may name nobody.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Signature {
    pub record: Digest,
    pub identity: Option<Identity>,
    pub key: Option<Fingerprint>,
    /// Where on the forge it was given or attested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// As its writer claims.
    pub at: Timestamp,
}

/// An objection that counts. A local one has no key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct StandingObjection {
    pub record: Digest,
    pub identity: Identity,
    pub key: Option<Fingerprint>,
    /// As its writer claims.
    pub at: Timestamp,
    pub reason: String,
    /// The phase's subject at the time, if it had one.
    pub seen: Option<Digest>,
    /// The signers of the approvals that count in spite of it.
    pub overruled_by: Vec<Identity>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CriterionResult {
    pub id: Id,
    pub requirement: Id,
    /// What the evidence shows. `None` for a manual criterion, and until there is evidence.
    pub tests: Option<Standing>,
    /// What the review's passing verdict rests on.
    pub pointer: Option<Pointed>,
}

/// What a passing verdict's pointer resolved to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Pointed {
    Test { name: String },
    Line { path: RepoPath, line: usize },
    TestInFile { path: RepoPath, name: String },
    Observation { text: String },
}

impl Verdict {
    pub(super) fn new(of_branch: Vec<Finding>, deliveries: Vec<Chain>, under_policy: bool) -> Self {
        let mut findings = of_branch.clone();
        let said: HashSet<_> = of_branch.iter().map(|finding| &finding.message).collect();
        for finding in deliveries.iter().flat_map(Chain::findings) {
            // What blocks the branch must be mended first, and will most likely void any record made before.
            let is_echo = !of_branch.is_empty() && finding.code.is_absence();
            if !is_echo && !said.contains(&finding.message) {
                findings.push(finding);
            }
        }
        let passes = of_branch.is_empty() && deliveries.iter().flat_map(|chain| &chain.steps).all(|step| step.met);
        let outcome = match (passes, under_policy) {
            (false, _) => Outcome::Blocked,
            (true, false) => Outcome::Accepted,
            (true, true) => Outcome::Verified,
        };
        let warnings = deliveries.iter().flat_map(|chain| chain.warnings.iter().cloned()).collect();
        Self { outcome, findings, warnings, deliveries, of_branch, under_policy }
    }

    /// The verdict on one delivery: its own steps short of the receipt, and what blocks the whole branch.
    pub fn only(&self, chain: &Chain) -> Self {
        let mut chain = chain.clone();
        chain.steps.retain(|step| step.stage != Stage::Receipt);
        // The branch's own contract was applied, so it must be approved, whichever delivery brings it.
        let others = self.deliveries.iter().filter(|other| other.slug != chain.slug);
        let is_decision = |step: &&Step| matches!(step.stage, Stage::Contract | Stage::Approval(Phase::Decision(_)));
        let undecided = others.flat_map(|other| &other.steps).filter(is_decision).filter_map(|it| it.lacking.clone());
        let of_branch: Vec<Finding> = self.of_branch.iter().cloned().chain(undecided).collect();

        let is_unaccepted = |step: &Step| step.stage == Stage::Approval(Phase::Acceptance) && !step.awaits_owner();
        let only_unaccepted = chain.next().is_some_and(is_unaccepted);
        let is_checked = !self.under_policy && of_branch.is_empty() && only_unaccepted;
        let verdict = Self::new(of_branch, vec![chain], self.under_policy);
        if is_checked { Self { outcome: Outcome::Checked, ..verdict } } else { verdict }
    }

    /// What blocks the merge, apart from receipts that are yet to be signed.
    pub fn short_of_receipts(&self) -> Self {
        let mut chains = self.deliveries.clone();
        chains.iter_mut().for_each(|chain| chain.steps.retain(|step| step.stage != Stage::Receipt));
        Self::new(self.of_branch.clone(), chains, self.under_policy)
    }

    pub fn chain(&self, slug: &Slug) -> Option<&Chain> {
        self.deliveries.iter().find(|chain| chain.slug == *slug)
    }

    /// Whether it lacks an approval that was given, but too late.
    pub fn is_late(&self) -> bool {
        let lacking = self.deliveries.iter().flat_map(|chain| &chain.steps).filter(|step| step.lacking.is_some());
        lacking.flat_map(|step| &step.rejected).any(|rejected| rejected.code == Code::Late)
    }

    pub fn may_merge(&self) -> bool {
        matches!(self.outcome, Outcome::Accepted | Outcome::Verified)
    }
}

impl Chain {
    pub fn step(&self, stage: &Stage) -> Option<&Step> {
        self.steps.iter().find(|step| step.stage == *stage)
    }

    /// The first step that is not met.
    pub fn next(&self) -> Option<&Step> {
        self.steps.iter().find(|step| !step.met)
    }

    /// The step that binds its change. For a spec with no code, product's approval does that job.
    pub fn acceptance(&self) -> Option<&Step> {
        let of_spec = || self.step(&Stage::Approval(Phase::Spec)).filter(|_| self.is_spec);
        self.step(&Stage::Approval(Phase::Acceptance)).or_else(of_spec)
    }

    pub fn is_accepted(&self) -> bool {
        self.acceptance().is_some_and(|step| step.met)
    }

    /// Whether any person's approval counts for it. In a lane, none may be needed.
    pub fn is_approved(&self) -> bool {
        self.steps.iter().any(Step::is_approved)
    }

    /// The ids of the records that count.
    pub fn records(&self) -> impl Iterator<Item = Digest> {
        self.steps.iter().flat_map(|step| &step.counted).map(|signature| signature.record)
    }

    /// Why it blocks. After the first unmet step, a record that is merely absent or stale is an echo.
    pub fn findings(&self) -> Vec<Finding> {
        let mut unmet = self.steps.iter().filter(|step| !step.met).map(Step::findings);
        let first = unmet.next().into_iter().flatten();
        let (later, mut said) = (unmet.flatten().filter(|finding| !finding.code.is_absence()), HashSet::new());
        first.chain(later).filter(|finding| said.insert(&finding.message)).cloned().collect()
    }
}

impl StandingObjection {
    /// Whether nobody has overruled it, and the phase's `subject` is still the one that was objected to.
    pub fn awaits_owner(&self, subject: Option<Digest>) -> bool {
        self.overruled_by.is_empty() && self.seen == subject
    }
}

impl Step {
    pub(super) fn new(stage: Stage) -> Self {
        let (counted, rejected, objections, waiting_for, faults, carried, same_edits) = Default::default();
        Self {
            stage,
            met: true,
            needed: 1,
            inherited_from: None,
            counted,
            rejected,
            objections,
            waiting_for,
            one_suffices: false,
            carried,
            same_edits,
            manifest: None,
            faults,
            lacking: None,
        }
    }

    /// Who could sign it next, for a sentence.
    pub fn awaited(&self) -> List<Identity> {
        List::of(&self.waiting_for).choice_if(self.one_suffices)
    }

    pub(super) fn with_faults(mut self, faults: impl IntoIterator<Item = Finding>) -> Self {
        self.faults.extend(faults);
        self.met &= self.faults.is_empty();
        self
    }

    pub(super) fn lacking(self, finding: Finding) -> Self {
        Self { met: false, lacking: Some(finding), ..self }
    }

    /// Whether a person's approval counts for it.
    pub fn is_approved(&self) -> bool {
        matches!(self.stage, Stage::Approval(_)) && !self.counted.is_empty()
    }

    /// Whether an objection makes it the turn of the delivery's owner, and not of a signer.
    pub fn awaits_owner(&self) -> bool {
        let subject = self.manifest.as_ref().filter(|_| !self.objections.is_empty()).map(|it| it.subject());
        self.objections.iter().any(|objection| objection.awaits_owner(subject))
    }

    /// Its faults, or if it has none, the record that it lacks.
    pub fn findings(&self) -> &[Finding] {
        if self.faults.is_empty() { self.lacking.as_slice() } else { &self.faults }
    }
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
