//! What an audit answers. Every format is made from these values.

mod describe;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::auditor::Judge;
use crate::{
    findings::Meaning,
    gate::{
        BeforeMerge, Carried, Finding, Outcome, Ratifier, Signature, Stage, StandingObjection, Step, When,
        faults_of_steps,
    },
    names::{Digest, GitId, Identity, RepoPath, Slug, Timestamp},
    policy::Policy,
    subject::Change,
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct History {
    pub outcome: Outcome,
    pub from: GitId,
    pub to: GitId,
    pub policy_version: Option<String>,
    pub policy_sha256: Option<Digest>,
    /// Why it blocks.
    pub findings: Vec<Finding>,
    /// Oldest first.
    pub steps: Vec<AuditStep>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AuditStep {
    pub outcome: Outcome,
    pub shape: Shape,
    /// It was judged on all that differs between these two commits.
    pub base: GitId,
    pub head: GitId,
    pub commits: usize,
    /// What the last commit says of itself.
    pub summary: String,
    pub author: String,
    pub committed_at: Timestamp,
    pub deliveries: Vec<Landing>,
    pub findings: Vec<Finding>,
    pub warnings: Vec<Finding>,
    /// The ratifications that count. If they are enough the step is `ratified`, and `findings` is what they answer for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ratifications: Vec<Ratifier>,
    /// The policy that judged it.
    pub policy_sha256: Option<Digest>,
    /// That policy, if there are several versions.
    #[serde(skip)]
    pub policy: Option<Arc<Policy>>,
    /// The paths that a run changed, and changed back. Nobody signed what they held in between.
    pub undone: Vec<RepoPath>,
    /// The steps of a promotion.
    pub steps: Vec<AuditStep>,
    /// As of when it was judged.
    #[serde(skip)]
    pub when: When,
    /// The date of the merge commit that landed it, if one did.
    #[serde(skip)]
    pub merged_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Shape {
    Merge,
    /// One commit that holds a delivery, such as a squash.
    Commit,
    /// The commits of a fast-forward or a rebase-merge.
    Run,
    /// A merge of a branch that was itself accepted step by step.
    Promotion,
    /// A merge of the base into the branch being promoted.
    BackMerge,
    /// It changes only exempt paths.
    Exempt,
    /// It archives OpenSpec changes that had landed.
    Archive,
    Empty,
    /// A commit that belongs to no delivery, and needed one.
    DirectPush,
}

/// One delivery, as a step landed it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Landing {
    pub slug: Slug,
    pub title: String,
    pub ticket: Option<String>,
    pub owner: Identity,
    /// Someone asked for it. A named lane's delivery has only the lane for an owner.
    #[serde(skip)]
    pub is_owned: bool,
    /// The records that count.
    pub signers: Vec<CountedSigner>,
    /// The approvals that were given after it had landed. They do not count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub late: Vec<CountedSigner>,
    /// As the review names them.
    pub reviewer: Option<String>,
    /// Where the test runs that count say they ran.
    pub runs: Vec<String>,
    /// The named lane that it took, or the kind whose lane spared it a phase.
    pub lane: Option<String>,
    /// The objections that do not show that they came after the landing, each with who overruled it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objections: Vec<CountedObjection>,
    /// When its signed receipt says it passed, or else the date of the commit.
    pub time: Timestamp,
    /// No signed receipt vouches for `time`.
    pub time_is_claim: bool,
    /// That receipt is a `gate` key's, and vouches for nothing else.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub time_is_gates: bool,
    pub tested: Tested,
    /// The acceptances that were signed before the base changed the same files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<Carried>,
    /// The entries that it answered for.
    #[serde(skip)]
    pub change: Change,
    /// Its chain's steps, if it is made from a folder, which may be archived on the strength of them.
    #[serde(skip)]
    pub(super) steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CountedSigner {
    pub stage: Stage,
    #[serde(flatten)]
    pub signature: Signature,
    /// The signer's printed name, if the policy gives one.
    pub name: Option<String>,
    pub meaning: Meaning,
    /// For an approval that counts, what shows that it came before the merge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_merge: Option<BeforeMerge>,
    /// The landed spec whose approval it is, if the delivery is a part of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited_from: Option<Slug>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CountedObjection {
    pub stage: Stage,
    #[serde(flatten)]
    pub objection: StandingObjection,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Tested {
    #[strum(to_string = "as it landed")]
    AsLanded,
    /// The same change was tested, in a tree that differed elsewhere.
    #[strum(to_string = "on an earlier base")]
    OnEarlierBase,
    #[strum(to_string = "no")]
    No,
}

impl History {
    pub(super) fn new(
        policy: Option<&Policy>,
        from: GitId,
        to: GitId,
        steps: Vec<AuditStep>,
        others: Vec<Finding>,
    ) -> Self {
        let (outcome, findings) = sum_up(&steps, others, policy);
        Self {
            outcome: if steps.is_empty() && findings.is_empty() { Outcome::Empty } else { outcome },
            from,
            to,
            policy_version: policy.map(|policy| policy.version.clone()),
            policy_sha256: policy.map(|policy| policy.digest),
            findings,
            steps,
        }
    }

    pub fn is_accepted(&self) -> bool {
        self.outcome != Outcome::Blocked
    }

    /// Every step, a promotion before its own, with the promotion that it lies in.
    pub fn all_steps(&self) -> Vec<(&AuditStep, Option<&AuditStep>)> {
        let mut pending: Vec<_> = self.steps.iter().rev().map(|step| (step, None)).collect();
        let mut all = Vec::new();
        while let Some((step, within)) = pending.pop() {
            pending.extend(step.steps.iter().rev().map(|inner| (inner, Some(step))));
            all.push((step, within));
        }
        all
    }
}

impl AuditStep {
    /// Whether it passes, as it does once it is ratified.
    pub fn is_accepted(&self) -> bool {
        !self.outcome.is_failure()
    }

    pub(super) fn lands_a_delivery(&self) -> bool {
        (self.is_accepted() && !self.deliveries.is_empty()) || self.steps.iter().any(Self::lands_a_delivery)
    }

    /// The same merge commit, judged by what it merges and not as one change.
    pub(super) fn recast(self, shape: Shape, steps: Vec<Self>, others: Vec<Finding>, judge: &Judge<'_>) -> Self {
        let (outcome, findings) = sum_up(&steps, others, judge.loader.policy);
        Self { outcome, shape, deliveries: Vec::new(), findings, warnings: Vec::new(), steps, ..self }
    }
}

fn sum_up(steps: &[AuditStep], others: Vec<Finding>, policy: Option<&Policy>) -> (Outcome, Vec<Finding>) {
    let steps: Vec<_> = steps.iter().map(|step| (step.head, step.outcome)).collect();
    let findings = faults_of_steps(&steps, others);
    (Outcome::of_steps(&steps, &findings, policy), findings)
}
