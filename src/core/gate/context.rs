//! All that a verdict is a function of.

use std::collections::BTreeMap;

use super::{Candidate, Files, Finding};
use crate::{
    documents::{Place, TrustSetting},
    findings,
    names::{Globs, RepoPath, Slug, Timestamp},
    policy::{Binds, Policy},
    record::Records,
};

/// The records found for each claimed delivery.
pub type Ledger = BTreeMap<Slug, Records>;

/// When a branch is judged.
#[derive(Debug, Clone, Copy)]
pub enum When {
    /// It is about to merge.
    Now(Timestamp),
    /// It is a step of a branch that has not landed, so no receipt helps it.
    Unlanded(Timestamp),
    /// It landed earlier and is being promoted: as of its signed receipt, or else now. Any withdrawal counts.
    Promoted(Timestamp),
    /// It landed earlier and is being audited: as of its signed receipt, or else of the date its commit claims.
    Audited(Timestamp),
}

impl When {
    pub fn time(self) -> Timestamp {
        let (Self::Now(time) | Self::Unlanded(time) | Self::Promoted(time) | Self::Audited(time)) = self;
        time
    }

    pub fn has_landed(self) -> bool {
        matches!(self, Self::Promoted(_) | Self::Audited(_))
    }
}

#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub candidate: &'a Candidate,
    pub files: &'a dyn Files,
    pub ledger: &'a Ledger,
    /// Without one, unsigned local records count and the best outcome is `accepted`.
    pub policy: Option<&'a Policy>,
    pub when: When,
}

impl Gate<'_> {
    pub fn missing_policy(&self) -> Option<Finding> {
        (self.policy.is_none() && self.candidate.config.trust == TrustSetting::Required).then(findings::policy_required)
    }

    pub fn is_exempt(&self, path: &RepoPath) -> bool {
        self.candidate.is_exempt(self.policy, path)
    }

    pub fn binds_edits(&self) -> bool {
        binds_edits(self.policy)
    }
}

impl Candidate {
    /// Under a policy, exemptions come from the policy alone.
    pub fn exempt_paths<'a>(&'a self, policy: Option<&'a Policy>) -> &'a Globs {
        policy.map_or(&self.config.exempt_paths, |policy| &policy.exempt_paths)
    }

    pub fn is_exempt(&self, policy: Option<&Policy>, path: &RepoPath) -> bool {
        is_exempt(self.exempt_paths(policy), path)
    }
}

pub(super) fn is_exempt(exempt_paths: &Globs, path: &RepoPath) -> bool {
    Place::of(path) == Place::Project && exempt_paths.matches(path)
}

/// Whether an acceptance carries across a clean merge.
pub fn binds_edits(policy: Option<&Policy>) -> bool {
    policy.is_none_or(|policy| policy.acceptance_binds == Binds::Edits)
}
