//! Why a review is lacking, or does not pass.

use super::{Code, Finding, Rejected, approvals::reasons};
use crate::{
    names::{Id, Slug},
    record::Records,
};

/// A fault in what a review says of one id.
pub enum VerdictFault<'a> {
    NotOne,
    /// With the reviewer's pointer.
    Failed(&'a str),
    /// With the reason that its pointer does not resolve.
    Unresolved(String),
    UnknownCriterion,
}

impl VerdictFault<'_> {
    pub fn of(self, slug: &Slug, id: &Id) -> Finding {
        let (code, message, remedy) = match self {
            Self::NotOne => {
                (Code::VerdictMissing, format!("{id} needs one verdict in the review"), "Give it PASS or FAIL.")
            }
            Self::Failed(pointer) => {
                let remedy = "Mend it and have it reviewed again. A criterion cannot be waived.";
                (Code::VerdictFailed, format!("{id} failed review: {pointer}"), remedy)
            }
            Self::Unresolved(cause) => {
                let remedy = "Cite a test that passed, path:line or path::test. If the run was large and its evidence \
                              left that test out, verify again.";
                (Code::PointerUnresolved, format!("{id} is passed on nothing real: {cause}"), remedy)
            }
            Self::UnknownCriterion => {
                let message = format!("the review judges {id}, which is not one of the delivery's criteria");
                (Code::IdDangling, message, "Correct the id.")
            }
        };
        to_review(slug, Finding::new(code, id, message, remedy))
    }
}

pub fn review_missing(slug: &Slug, rejected: &[Rejected], records: &Records) -> Finding {
    let (code, message) = match rejected {
        [] => (Code::ReviewMissing, "the change has not been reviewed"),
        _ => (Code::ReviewStale, "the change, the spec or the plan is not what was reviewed"),
    };
    to_review(slug, Finding::new(code, "review", message, "Have it reviewed.").with_details(reasons(rejected, records)))
}

pub fn review_not_isolated(slug: &Slug) -> Finding {
    let message = "the review must be isolated, and it was not";
    let remedy = "Have it reviewed by someone, or in a session, that took no part in writing it.";
    to_review(slug, Finding::new(Code::ReviewNotIsolated, "review", message, remedy))
}

fn to_review(slug: &Slug, finding: Finding) -> Finding {
    finding.with_command(format!("review {slug}"))
}
