use super::{case, passed};
use crate::{
    criteria::{Status, TestCase, TestIndex, TestOutcome},
    names::Id,
};

fn id(text: &str) -> Id {
    text.parse().unwrap()
}

#[test]
fn every_case_of_a_test_must_pass() {
    for (outcome, status) in [
        (TestOutcome::Passed, Status::Passing),
        (TestOutcome::Flaky, Status::Failing),
        (TestOutcome::Skipped, Status::Skipped),
        (TestOutcome::Failed, Status::Failing),
        (TestOutcome::Errored, Status::Failing),
        (TestOutcome::RerunsFailed, Status::Failing),
    ] {
        let cases = [passed("c", "ages[1]"), case("c", "ages[2]", outcome)];
        let standing = TestIndex::new(&cases).standing(None, &["ages", "c.ages"], false);
        assert_eq!(standing.status, status);
        assert_eq!(standing.tests, ["c::ages[1]", "c::ages[2]"]);
        assert_eq!(
            standing.why.is_some_and(|why| why.to_string().starts_with("c::ages[2] ")),
            status != Status::Passing
        );
    }
}

#[test]
fn an_allowed_flaky_test_passes_and_is_labelled() {
    let cases = [case("c", "sends", TestOutcome::Flaky)];
    let standing = TestIndex::new(&cases).standing(None, &["sends"], true);
    assert_eq!((standing.status, standing.flaky), (Status::Passing, true));
}

#[test]
fn names_and_citations_both_bind() {
    let cases = [
        passed("a", "ac_1_sends"),
        passed("a", "works"),
        passed("b", "works"),
        case("a", "AC-2", TestOutcome::Skipped),
    ];
    let index = TestIndex::new(&cases);
    for (criterion, named, status, why) in [
        ("AC-1", &[][..], Status::Passing, ""),
        ("AC-3", &[], Status::Unbound, "no test"),
        ("AC-3", &["a.works"], Status::Passing, ""),
        ("AC-2", &["a.works"], Status::Skipped, "a::AC-2 was skipped"),
        ("AC-1", &["works"], Status::NotRun, "could be a::works, b::works"),
        ("AC-1", &["a.works", "a.work"], Status::NotRun, "the nearest is a::works"),
    ] {
        let standing = index.standing(Some(&id(criterion)), named, false);
        assert_eq!(standing.status, status, "{criterion} {named:?}");
        assert!(standing.why.unwrap_or_default().to_string().contains(why), "{criterion} {named:?}");
    }
}

#[test]
fn only_a_whole_id_is_cited() {
    let cites = |case: TestCase, criterion| !TestIndex::new(&[case]).citing(&id(criterion)).is_empty();
    let whole = [
        "AC-AUTH-001: sent",
        "test_ac_auth_001_a_link",
        "TestAC_AUTH_001Sent",
        "t[ac-auth-001]",
        "送信AC-AUTH-001です",
    ];
    for name in whole {
        assert!(cites(passed("", name), "AC-AUTH-001"), "{name}");
        assert!(cites(passed(name, "sent"), "AC-AUTH-001"), "{name}");
    }
    for name in [
        "AC-AUTH-0012",
        "AC-AUTH-001.2",
        "ac_auth_001_2",
        "AC-AUTH-001-B",
        "ac_auth_001b",
        "MAC-AUTH-001",
        "X-AC-AUTH-001",
    ] {
        assert!(!cites(passed("", name), "AC-AUTH-001"), "{name}");
    }
    assert!(cites(passed("", "test_ac_auth_7kq2m_001"), "AC-AUTH-7KQ2M-001"));
    assert!(!cites(passed("", "test_ac_auth_7kq2m_001"), "AC-AUTH-7KQ2M"));
    assert!(!cites(passed("", "rounds 1.2"), "1.2"));
    assert!(cites(TestCase { cites: vec![id("1.2")], ..passed("", "rounds") }, "1.2"));
}

#[test]
fn a_case_is_stored_without_its_empty_fields() {
    let json = r#"{"name":"sends","outcome":"reruns-failed"}"#;
    let stored = case("", "sends", TestOutcome::RerunsFailed);
    assert_eq!(serde_json::to_string(&stored).unwrap(), json);
    assert_eq!(serde_json::from_str::<TestCase>(json).unwrap(), stored);
    assert!(serde_json::from_str::<TestCase>(r#"{"name":"sends"}"#).is_err());
}
