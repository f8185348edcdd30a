//! Why a run is lacking, or does not prove enough.

use super::{Code, Finding, Objection, Rejected, approvals::reasons};
use crate::{
    criteria::{Standing, Status},
    names::{GitId, Id, Slug},
    record::Records,
};

pub fn evidence_missing(
    slug: &Slug,
    tree: GitId,
    has_policy: bool,
    rejected: &[Rejected],
    records: &Records,
) -> Finding {
    let code = rejected.iter().map(|rejected| rejected.code).min().unwrap_or(Code::EvidenceMissing);
    let remedy = if has_policy { "Have CI verify and attest this commit." } else { "Run the tests." };
    Finding::new(code, "evidence", format!("no passing run counts for tree {}", tree.short()), remedy)
        .with_details(reasons(rejected, records))
        .with_command(format!("verify {slug}"))
}

pub fn run_failed((code, reason): Objection) -> Finding {
    Finding::new(code, "evidence", reason, "Mend it, and run it again.")
}

pub fn criterion_unproven(id: &Id, Standing { status, why, tests, .. }: &Standing) -> Finding {
    let remedy = match status {
        Status::Unbound => "Name its test under `Proof:` in the plan, or cite the id in the test's name.",
        Status::Failing if tests.is_empty() => "Make the file hold the snippet.",
        _ => "Make that test run and pass, or correct its name under `Proof:`.",
    };
    let message = format!("{id} is not proven ({status}): {}", why.as_deref().unwrap_or_default());
    Finding::new(Code::CriterionUnproven, id, message, remedy)
}
