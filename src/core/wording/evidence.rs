//! Why a run is lacking, or does not prove enough.

use super::{Code, Finding, Objection, Rejected, approvals::reasons};
use crate::{
    criteria::{Standing, Status},
    documents::{Percent, StrengthGate},
    names::{GitId, Id, Slug},
    record::{Grade, Landed, Records, Strength},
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

pub fn strength_missing(gate: StrengthGate, cause: &str) -> Finding {
    let remedy = "Give the plan a `Select:` line if it has none, and verify and attest again.";
    Finding::new(Code::StrengthMissing, "evidence", format!("the gate is {gate}, and {cause}"), remedy)
}

pub fn strength_short(id: &Id, grade: Grade) -> Finding {
    let gate = if grade == Grade::Broken { "" } else { ", and the gate is all-kept" };
    to_brief(Code::StrengthShort, id, format!("{id} is {grade}{gate}"))
}

pub fn strength_regressed(id: &Id, landed: &Landed, now: Option<Grade>) -> Finding {
    let was = format!("{id} was {} when {} landed", landed.strength, landed.delivery);
    let Some(now) = now else {
        let remedy = "Restore it. To remove it, list its spec under `sources:`, or name a deleted spec in spec.md.";
        return Finding::new(Code::StrengthRegressed, id, format!("{was}, and is no longer graded"), remedy);
    };
    to_brief(Code::StrengthRegressed, id, format!("{was}, and is now {now}"))
}

fn to_brief(code: Code, id: &Id, message: String) -> Finding {
    Finding::new(code, id, message, "Make its tests notice.").with_command(format!("brief {id}"))
}

pub fn mutants_unkilled(strength: &Strength, threshold: Percent) -> Finding {
    let (killed, decided) = (strength.mutants.killed, strength.mutants.decided());
    let message = format!("the tests kill {killed} of the change's {decided} mutants, short of {threshold}");
    let remedy = "Test those lines under a criterion, or take them out.";
    Finding::new(Code::MutantsUnkilled, "evidence", message, remedy).with_details(&strength.unkilled)
}
