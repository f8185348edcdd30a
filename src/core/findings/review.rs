//! Why a review is lacking, or does not pass.

use super::{Code, Finding, Message, Rejected, Remedy, approvals::reasons};
use crate::{
    criteria::Obstacle,
    language::{List, Quoted},
    names::{Id, Slug},
    record::Records,
};

/// A fault in what a review says of one id.
pub enum VerdictFault<'a> {
    NotOne,
    /// With the reviewer's pointer.
    Failed(&'a str),
    /// Its pointer names a test that did not pass.
    Unproven(List<Obstacle>),
    /// The pointer of a manual criterion, which describes no observation.
    Unobserved(&'a str),
    /// A pointer that names nothing.
    Unresolved(&'a str),
    UnknownCriterion,
}

impl VerdictFault<'_> {
    pub fn of(self, slug: &Slug, criterion: &Id) -> Finding {
        let id = criterion.clone();
        let unreal = |message| (Code::PointerUnresolved, message, Remedy::CiteSomethingReal);
        let (code, message, remedy) = match self {
            Self::NotOne => (Code::VerdictMissing, Message::NotOneVerdict { id }, Remedy::GiveVerdict),
            Self::Failed(pointer) => {
                (Code::VerdictFailed, Message::VerdictFailed { id, pointer: pointer.into() }, Remedy::MendAndReview)
            }
            Self::Unproven(why) => unreal(Message::PointerUnproven { id, why }),
            Self::Unobserved(pointer) => unreal(Message::PointerUnobserved { id, quoted: Quoted(pointer.into()) }),
            Self::Unresolved(pointer) => unreal(Message::PointerUnresolved { id, quoted: Quoted(pointer.into()) }),
            Self::UnknownCriterion => (Code::IdDangling, Message::VerdictOnUnknown { id }, Remedy::CorrectId),
        };
        to_review(slug, Finding::new(code, criterion, message, remedy))
    }
}

pub fn review_missing(slug: &Slug, rejected: &[Rejected], records: &Records) -> Finding {
    let (code, message) = match rejected {
        [] => (Code::ReviewMissing, Message::NotReviewed),
        _ => (Code::ReviewStale, Message::OtherContentReviewed),
    };
    to_review(
        slug,
        Finding::new(code, "review", message, Remedy::HaveItReviewed).with_details(reasons(rejected, records)),
    )
}

pub fn review_not_isolated(slug: &Slug) -> Finding {
    to_review(slug, Finding::new(Code::ReviewNotIsolated, "review", Message::ReviewNotIsolated, Remedy::ReviewApart))
}

fn to_review(slug: &Slug, finding: Finding) -> Finding {
    finding.with_command(format!("review {slug}"))
}
