//! Advice, which never blocks.

use super::{Code, Finding};
use crate::{
    documents::{Remark, Requirement, Specification, paths},
    names::{Capability, RepoPath, Slug},
    record::{Records, Reviewed, Withdrawal},
};

const MOST_JUNK_NAMED: usize = 20;

pub fn records_damaged(records: &Records) -> Option<Finding> {
    let (first, message) = (&records.junk.first()?.file, "some files among its records are not records");
    let remedy = "Nothing in them counts. If one was a real record, make it again.";
    Some(Finding::new(Code::RecordDamaged, first, message, remedy).with_details(junk(records)))
}

pub(super) fn junk(Records { junk, .. }: &Records) -> impl Iterator<Item = String> {
    let rest =
        (junk.len() > MOST_JUNK_NAMED).then(|| format!("and {} more damaged files", junk.len() - MOST_JUNK_NAMED));
    junk.iter().take(MOST_JUNK_NAMED).map(|junk| format!("{} is damaged: {}", junk.file, junk.defect)).chain(rest)
}

/// Under `strict_criteria`, what is certainly a fault blocks, and so is no warning.
pub fn loose_requirement(capability: &Capability, requirement: &Requirement, is_strict: bool) -> Option<Finding> {
    let mut remarks = Specification::of_living([requirement]).remarks();
    remarks.retain(|it| it.rule.is_about_wording() && !(it.definite && is_strict));
    hard_to_verify(&paths::living_spec(capability), &remarks)
}

pub fn hard_to_verify(path: &RepoPath, remarks: &[Remark]) -> Option<Finding> {
    let finding =
        Finding::new(Code::Unmeasurable, path, format!("{path} may be hard to verify"), "Consider rewording it.");
    (!remarks.is_empty()).then(|| finding.with_details(remarks).with_command("lint"))
}

pub fn later_review<'a>(later: &Reviewed, faults: impl Iterator<Item = &'a Finding>) -> Finding {
    let message = format!("{} reviewed it again; the acceptance rests on an earlier review", later.review.reviewer);
    Finding::new(Code::ReviewLater, "review", message, "If that changes the signer's mind, they can withdraw.")
        .with_details(faults.map(|finding| &finding.message))
}

pub fn later_withdrawal(Withdrawal { identity, phase, reason, delivery, .. }: &Withdrawal) -> Finding {
    let message = format!("{identity} withdrew the {phase} after it had landed: {reason}");
    Finding::new(Code::ApprovalWithdrawn, phase, message, "Consider reverting it.").of(delivery)
}

pub fn not_landed(slug: &Slug) -> Finding {
    let message = "it has not landed on an integration branch, so its receipt does not help it";
    let remedy = "If it has, fetch that branch, and name it in the policy's `integration` or `branches`.";
    Finding::new(Code::NotLanded, "receipt", message, remedy).of(slug)
}
