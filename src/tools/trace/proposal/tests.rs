use super::{
    Mismatch::{self, *},
    Proposal,
};
use crate::documents::Specification;

const SPEC: &str = r#"{"requirements": [{"id": "R1", "text": "Borrow", "criteria": [
    {"id": "A1", "text": "A scan opens a loan", "tests": ["test_scan"]}]}],
    "allowed_paths": ["src/**"], "non_goals": ["Charge fines"]}"#;
const PROPOSAL: &str = r#"{"spec_hash": "HASH", "non_goals": ["charge fines."], "steps": [
    {"description": "Open loans", "requirements": ["R1"], "tests": ["test_scan"], "paths": ["src/loan.py"]}]}"#;

fn codes(spec: &str, from: &str, to: &str) -> Vec<Mismatch> {
    let spec = Specification::parse(spec.as_bytes()).unwrap();
    let proposal = PROPOSAL.replace(from, to).replace("HASH", &spec.hash().to_string());
    Proposal::parse(proposal.as_bytes()).unwrap().revisions(&spec).iter().map(|it| it.code).collect()
}

#[test]
fn each_departure_from_the_spec_is_named() {
    assert_eq!(codes(SPEC, "R1", "a1"), []);
    for (from, to, expected) in [
        ("HASH", "0", &[StaleSpec][..]),
        ("R1", "R2", &[RequirementUnknown, RequirementUncovered]),
        ("test_scan", "test_other", &[TestUnknown, TestMissing]),
        ("src/loan.py", "docs/a.md", &[PathNotAllowed]),
        ("src/loan.py", "src/../.env", &[PathUnsafe]),
        ("src/loan.py", "/src/loan.py", &[PathUnsafe]),
        ("charge fines.", "Renewals", &[NonGoalMissing, NonGoalUnknown]),
        ("Open loans", "Open loans and charge fines", &[NonGoalPursued]),
        ("Open loans", " ", &[StepIncomplete]),
    ] {
        assert_eq!(codes(SPEC, from, to), expected, "{to}");
    }
}

#[test]
fn where_the_spec_names_no_test_any_will_do_and_one_is_needed() {
    let open = SPEC.replace(r#", "tests": ["test_scan"]"#, "");
    assert_eq!(codes(&open, "test_scan", "test_other"), []);
    assert_eq!(codes(&open, "\"test_scan\"", ""), [TestMissing]);
}

#[test]
fn a_repeated_key_is_refused() {
    let twice = PROPOSAL.replace("\"paths\"", "\"paths\": [], \"paths\"");
    assert_eq!(Proposal::parse(twice.as_bytes()).unwrap_err().to_string(), "line 2: duplicate field `paths`");
}
