//! As of when a step of history is judged, and as of which commit its policy is chosen.
//!
//! It takes a walk of whole branches to tell whether a commit `is_on_own_line`: on an integration branch's first-parent
//! line, and not only behind one of its merges. So that is asked only where it matters.

use super::When;
use crate::names::{GitId, Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Audit,
    Promotion,
}

/// From where the steps of a range are looked at.
#[derive(Debug, Clone, Copy)]
pub struct Standpoint {
    pub purpose: Purpose,
    pub now: Timestamp,
    /// The merge whose branch is being taken step by step.
    pub promoted_by: Option<Arrival>,
}

/// What git shows of a step's last commit.
pub struct StepEnd {
    pub commit: GitId,
    pub time: Timestamp,
    pub is_merge: bool,
    /// An integration branch has it somewhere in its history.
    pub is_in_history: bool,
    /// Every delivery that the step claims is still on an integration branch.
    pub is_closed: bool,
}

/// The commit that brought a step in, and as of when the step is judged.
#[derive(Debug, Clone, Copy)]
pub struct Arrival {
    pub commit: GitId,
    pub when: When,
    /// The date of the earliest merge commit that landed it.
    merged_at: Option<Timestamp>,
}

impl Standpoint {
    /// To be in an integration branch's history is not yet to have landed: a branch that undid it may have brought it.
    pub fn arrival(self, end: &StepEnd, is_on_own_line: impl Fn() -> bool) -> Arrival {
        if let Some(merge) = self.promoted_by.filter(|_| !is_on_own_line()) {
            return merge;
        }
        // Even its own line may have come by one fast-forward, so a promotion takes only what is still there.
        let has_landed = end.is_in_history && (end.is_closed || self.purpose == Purpose::Audit && is_on_own_line());
        let when = match self.purpose {
            _ if !has_landed => When::Unlanded(self.now),
            Purpose::Audit => When::Audited(end.time),
            Purpose::Promotion => When::Promoted(self.now),
        };
        let own = (has_landed && end.is_merge).then_some(end.time);
        Arrival { commit: end.commit, when, merged_at: own.into_iter().chain(self.promotion_merged_at()).min() }
    }

    /// A merge commit whose first parent is not the step's base was made on the branch, and landed nothing.
    pub fn merged_at(self, arrival: Arrival, head: GitId, follows_base: bool) -> Option<Timestamp> {
        if arrival.commit == head && !follows_base { self.promotion_merged_at() } else { arrival.merged_at }
    }

    fn promotion_merged_at(self) -> Option<Timestamp> {
        self.promoted_by.and_then(|merge| merge.merged_at)
    }

    /// The commit whose version of the policy judges the promotion in hand. `None` stands for the newest version.
    pub fn promotion_governed_at(self) -> Option<GitId> {
        let is_past = |merge: &Arrival| self.purpose == Purpose::Audit || merge.when.has_landed();
        self.promoted_by.filter(is_past).map(|merge| merge.commit)
    }

    /// The same, for the step that ends at `head`.
    pub fn governed_at(self, head: GitId, is_on_own_line: impl Fn() -> bool) -> Option<GitId> {
        // The versions' own tips say what had landed, so an audit needs no branch for this.
        let is_audited = self.purpose == Purpose::Audit && self.promoted_by.is_none();
        if is_audited || is_on_own_line() { Some(head) } else { self.promotion_governed_at() }
    }

    /// A promotion takes a delivery that was rolled back as one that has not landed, and so under the newest version.
    pub fn is_under_newest(self, arrival: Arrival) -> bool {
        self.purpose == Purpose::Promotion && !arrival.when.has_landed()
    }
}
