use std::io::BufReader;

use proptest::{prelude::*, test_runner::RngSeed};

use super::{builder::MAX_DEPTH, read_up_to};
use crate::criteria::{Report, TestOutcome, Totals};

const GREEN: &str = r#"<testsuite name="s"><testcase classname="c" name="café"/></testsuite>"#;

fn read(xml: impl AsRef<[u8]>) -> Report {
    Report::read(xml.as_ref()).unwrap()
}

fn refusal(xml: impl AsRef<[u8]>) -> String {
    Report::read(xml.as_ref()).unwrap_err().to_string()
}

fn suite(attributes: &str, content: &str) -> Report {
    read(format!(r#"<testsuite name="s" {attributes}><testcase name="fine"/>{content}</testsuite>"#))
}

fn declared(encoding: &str) -> String {
    format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\r\n{GREEN}\r\n")
}

#[test]
fn each_case_has_the_first_outcome_that_applies() {
    for (attributes, children, outcome, is_green) in [
        ("", "", TestOutcome::Passed, true),
        ("status='run'", "<system-out>&lt;failure/></system-out>", TestOutcome::Passed, true),
        ("", "<flakyError/>", TestOutcome::Flaky, true),
        ("", "<skipped/>", TestOutcome::Skipped, true),
        ("status='notrun'", "", TestOutcome::Skipped, true),
        ("status='Disabled'", "", TestOutcome::Skipped, true),
        ("result='suppressed'", "", TestOutcome::Skipped, true),
        ("", "<skipped/><failure/>", TestOutcome::Failed, false),
        ("", "<flakyFailure/><failure/><rerunFailure/>", TestOutcome::Failed, false),
        ("status='failed'", "", TestOutcome::Failed, false),
        ("", "<failure/><error/>", TestOutcome::Errored, false),
        ("", "<rerunFailure/>", TestOutcome::RerunsFailed, false),
    ] {
        let report = suite("", &format!("<testcase name='probe' {attributes}>{children}</testcase>"));
        assert_eq!(report.tests[1].outcome, outcome, "{attributes} {children}");
        assert_eq!(report.defects.is_empty(), is_green, "{attributes} {children}");
        assert!(report.defects.iter().all(|defect| defect.to_string().contains("probe")));
    }
}

#[test]
fn totals_come_from_the_cases_at_any_depth() {
    let cases = ["", "<flakyFailure/>", "<rerunError/>", "<failure/>", "<error/>", "<skipped/>"]
        .map(|child| format!("<testsuite><testcase name='same'>{child}</testcase></testsuite>"));
    let report = suite("tests='99'", &format!("{}<error/>", cases.concat()));
    assert_eq!(
        report.totals,
        Totals { tests: 7, passed: 4, failed: 1, errored: 1, skipped: 1, flaky: 1, suite_errors: 1 }
    );
}

#[test]
fn a_failure_that_no_case_shows_is_a_defect() {
    assert_eq!(suite("tests='9' skipped='2' failures='0' errors='0'", "").defects, [""; 0]);
    for (attributes, content, defect) in [
        ("failures='1'", "", "totals declare"),
        ("errors='10'", "", "totals declare"),
        ("", "<error/>", "outside its test cases: s"),
        ("", "<failure/>", "outside its test cases: s"),
        ("", "<testcase name='a'><result><failure/></result></testcase>", "outside its test cases"),
    ] {
        let defects = suite(attributes, content).defects;
        assert!(matches!(&defects[..], [only] if only.to_string().contains(defect)), "{defects:?}");
    }
}

#[test]
fn a_namespace_hides_no_failure() {
    for xml in [
        "<testsuite xmlns='urn:x'><testcase name='a'><failure/></testcase></testsuite>",
        "<j:testsuite xmlns:j='urn:x'><j:testcase j:name='a'><j:failure/></j:testcase></j:testsuite>",
        "<testsuite><testcase name='a' xmlns:name='urn:x'><name:failure/></testcase></testsuite>",
    ] {
        let report = read(xml);
        assert_eq!((&*report.tests[0].name, report.totals.failed), ("a", 1), "{xml}");
    }
}

#[test]
fn only_a_run_with_no_cases_at_all_is_defective_for_it() {
    let empty = || read("<testsuites/>");
    assert_eq!(empty().defects.len(), 1);
    assert_eq!(Report::merge([empty(), read(GREEN), empty()]), read(GREEN));
    assert_eq!(Report::merge([empty(), empty()]), empty());
    assert_eq!(Report::merge([]), empty());
    let red = Report::merge([read(GREEN), suite("", "<error/>")]);
    assert_eq!((red.totals.tests, red.totals.suite_errors, red.defects.len()), (2, 1, 1));
}

#[test]
fn every_encoding_reads_alike() {
    let utf16 = |text: String, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
    };
    for bytes in [
        format!("\u{feff}{}", declared("utf-8")).into_bytes(),
        utf16(declared("UTF-16"), u16::to_le_bytes),
        utf16(declared("UTF-8"), u16::to_be_bytes),
        declared("utf-16").into_bytes(),
        declared("ISO-8859-1").chars().map(|c| u8::try_from(c).unwrap()).collect(),
    ] {
        assert_eq!(read(bytes), read(GREEN));
    }
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    for (xml, expected) in [
        (format!("\n<!DOCTYPE a [<!ENTITY b 'c'>]>{GREEN}"), "line 2: the report has a DTD"),
        (declared("EBCDIC-9"), "line 1: the report declares the unknown encoding \"EBCDIC-9\""),
        (format!("<!-- a -->{}", declared("latin1")), "must come first"),
        (format!("<?xml version='>' encoding='latin1'?>{GREEN}"), "holds a '>'"),
        ("<testsuite>\n\n<testcase name='a'/>".into(), "line 3: the report is cut off"),
        ("<testsuite><testcase name='a'></testsuite>".into(), "</testcase>"),
        ("<testcase name='a' status='notrun' status='run'/>".into(), "status is given twice"),
        (format!("{GREEN}\n{GREEN}"), "line 2: a second XML document"),
        ("<html/>".into(), "not a JUnit report"),
        ("ok 1 - link".into(), "not a JUnit report"),
        (String::new(), "not a JUnit report"),
        ("<testsuite>".repeat(MAX_DEPTH + 1), "nested deeper"),
    ] {
        assert!(refusal(&xml).contains(expected), "{}", refusal(&xml));
    }
    assert!(refusal(b"<testcase name='caf\xe9'/>").contains("cannot decode input using UTF-8"));
}

#[test]
fn the_size_limit_is_exact() {
    let size = GREEN.len() as u64;
    assert!(read_up_to(GREEN.as_bytes(), size, &mut |_| true).is_ok());
    for limit in [size - 1, 10] {
        assert!(read_up_to(GREEN.as_bytes(), limit, &mut |_| true).unwrap_err().to_string().contains("larger than"));
    }
}

#[test]
fn captured_output_is_skipped_wherever_the_reads_split_it() {
    let output = "<![CDATA[</testcase> ]> ]] > <testcase name='no'/>]]]> a &amp; b <!-- <error/> -->";
    let xml = format!("<testsuite>{0:200}<testcase name='a'>{output}<failure/></testcase>{output}</testsuite>", "");
    for capacity in 1..80 {
        let report = Report::read(BufReader::with_capacity(capacity, xml.as_bytes())).unwrap();
        assert_eq!(report.totals, Totals { tests: 1, failed: 1, ..Totals::default() });
    }
    for length in 0..xml.len() {
        assert!(Report::read(&xml.as_bytes()[..length]).is_err(), "cut at {length}");
    }
}

#[test]
fn properties_cite_criteria() {
    let properties = "<property name='Criteria' value='AC-1, ac-2'/><property name='owner' value='AC-3'/>";
    let report = suite("", &format!("<testcase name='a'><properties>{properties}</properties></testcase>"));
    assert_eq!(report.tests[1].cites, ["AC-1".parse().unwrap(), "AC-2".parse().unwrap()]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_report_is_refused_or_adds_up(damage in prop::collection::vec((0..110_usize, any::<u8>()), 1..4)) {
        let mut bytes = declared("ISO-8859-1").into_bytes();
        damage.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        if let Ok(Report { totals, tests, .. }) = Report::read(&bytes[..]) {
            prop_assert_eq!(totals.passed + totals.failed + totals.errored + totals.skipped, tests.len() as u64);
        }
    }
}
