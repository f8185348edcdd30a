use std::io::BufReader;

use proptest::{prelude::*, test_runner::RngSeed};

use super::{MAX_DEPTH, Repeats, read_up_to, tally::Tally};
use crate::criteria::{Report, ReportDefect, Status, TestIndex, TestOutcome, Totals};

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
fn a_failure_s_account_stays_with_its_own_case() {
    let xml = "<testsuite><testcase name='a'/><testcase name='b'><failure message='1 &lt; 0&#10;so' type='E'>at &amp;\r\n\
               <![CDATA[</testcase>]]></failure><system-out>other</system-out></testcase>\
               <testcase name='b'><error message='again'/></testcase><testcase name='c'><skipped>slow</skipped></testcase></testsuite>";
    let (cases, accounts): (Vec<_>, Vec<_>) = Report::read_accounts(xml.as_bytes()).unwrap().into_iter().unzip();
    assert_eq!(cases, read(xml).tests);
    assert_eq!(accounts, ["", "1 < 0\nso\nE\nat &\n</testcase>", "again\n", ""]);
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
    assert_eq!(suite("tests='1' skipped='0' failures='0' errors='0'", "").defects, [""; 0]);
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
        ("<html/>".into(), "it starts with <html>; have the runner write JUnit XML"),
        (format!("<wrapper>{GREEN}</wrapper>"), "it starts with <wrapper>"),
        ("<gtester><testbinary><testcase path='/a' skipped='1'/></testbinary></gtester>".into(), "`meson test`"),
        ("<TestRun><FailedTests/></TestRun>".into(), "have the runner write JUnit XML"),
        ("ok 1 - link".into(), "have the runner write JUnit XML"),
        (String::new(), "not a test report"),
        ("<testsuite>".repeat(MAX_DEPTH + 1), "nested deeper"),
    ] {
        assert!(refusal(&xml).contains(expected), "{}", refusal(&xml));
    }
    assert!(refusal(b"<testcase name='caf\xe9'/>").contains("cannot decode input using UTF-8"));
}

#[test]
fn the_size_limit_is_exact() {
    let size = GREEN.len() as u64;
    assert!(read_up_to(GREEN.as_bytes(), size, Tally::new(Repeats::default(), &mut |_| true)).is_ok());
    for limit in [size - 1, 10] {
        assert!(
            read_up_to(GREEN.as_bytes(), limit, Tally::new(Repeats::default(), &mut |_| true))
                .unwrap_err()
                .to_string()
                .contains("larger than")
        );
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

/// Each case, as `name outcome`.
fn listed(report: &Report) -> Vec<String> {
    report.tests.iter().map(|case| format!("{case} {}", case.outcome)).collect()
}

fn status(report: &Report, name: &str) -> Status {
    TestIndex::new(&report.tests).standing(Some(&"AC-9".parse().unwrap()), &[name], false).status
}

#[test]
fn a_report_must_hold_what_it_declares() {
    let skipped = "<testcase name='b'><skipped/></testcase>";
    assert_eq!(suite("tests='2' skipped='1'", skipped).defects, [""; 0]);
    for (attributes, content, defect) in [
        ("tests='3'", skipped, ReportDefect::UnshownTests),
        ("tests='1,000'", skipped, ReportDefect::UnshownTests),
        ("skipped='2'", skipped, ReportDefect::UnshownSkips),
        ("disabled='1'", "", ReportDefect::UnshownSkips),
        ("tests='1'", "<testsuite tests='1'/>", ReportDefect::UnshownTests),
    ] {
        assert!(defect.voids_evidence());
        assert_eq!(suite(attributes, content).defects, [defect], "{attributes}");
    }
    let subtests = read(
        "<testsuite name='pytest' tests='4' skipped='2'><testcase name='a'><skipped/><skipped/></testcase></testsuite>",
    );
    assert_eq!(subtests.defects, [ReportDefect::Unlisted]);
}

#[test]
fn an_empty_case_before_its_namesake_is_a_hidden_attempt() {
    let report = |suite: &str, names: &str| {
        let cases: String = names.chars().map(|name| format!("<testcase classname='c' name='{name}'/>")).collect();
        read(format!("<testsuite {suite}>{cases}</testsuite>"))
    };
    for suite in ["name='pytest' tests='4'", "name='renamed' tests='2'"] {
        let retried = report(suite, "abbb");
        assert_eq!(listed(&retried), ["c::a passed", "c::b flaky"]);
        assert_eq!((retried.totals.tests, retried.totals.flaky, retried.defects.len()), (2, 1, 0));
        // Workers that run side by side put other cases between the attempts.
        let apart = report(suite, "abca");
        assert_eq!([status(&apart, "a"), status(&apart, "b")], [Status::Failing, Status::Passing]);
    }
    for suite in ["name='mocha' tests='2'", "name='mocha'"] {
        assert_eq!(listed(&report(suite, "aa")), ["c::a passed", "c::a passed"]);
    }
}

#[test]
fn totals_may_count_the_attempts_of_a_flaky_case() {
    let flaky = "<testcase name='a'><flakyFailure/></testcase>";
    let report = suite("tests='3' failures='1'", flaky);
    assert_eq!((report.totals.tests, report.totals.flaky, report.defects.len()), (2, 1, 0));
    assert_eq!(suite("tests='3' failures='2'", flaky).defects, [ReportDefect::UnshownFailures]);
}

#[test]
fn a_second_case_is_a_retry_only_where_the_project_says_so() {
    let xml = |first: &str, second: &str| {
        let cases = format!("<testcase name='a'>{first}</testcase><testcase name='a'>{second}</testcase>");
        format!("<testsuite tests='2' failures='1'>{cases}</testsuite>")
    };
    let as_retries = |xml: String| Report::read_with(xml.as_bytes(), Repeats::Retries).unwrap();
    assert_eq!(listed(&read(xml("<failure/>", ""))), ["a failed", "a passed"]);
    let retried = as_retries(xml("<failure/>", ""));
    assert_eq!(retried.totals, Totals { tests: 1, passed: 1, flaky: 1, ..Totals::default() });
    assert_eq!(retried.defects, [""; 0]);
    for (first, second) in [("", "<failure/>"), ("<failure/>", "<skipped/>")] {
        assert_eq!(as_retries(xml(first, second)).totals.failed, 1);
    }
}

#[test]
fn trx() {
    let run = |results: &str, summary: &str| {
        let define = |(id, method)| {
            format!(
                "<UnitTest id='{id}'><TestMethod className='Lockers.Door, Lockers, Version=1' name='{method}'/></UnitTest>"
            )
        };
        let definitions = [(1, "Opens"), (2, "Lockers.Door.Dims"), (3, "Counts")].map(define).concat();
        read(format!(
            "<TestRun xmlns='urn:t'><Results>{results}</Results><TestDefinitions>{definitions}</TestDefinitions>{summary}</TestRun>"
        ))
    };
    let results = "<UnitTestResult testId='1' testName='Opens' outcome='Passed'/>
        <UnitTestResult testId='2' testName='Lockers.Door.Dims' outcome='NotExecuted'/>
        <UnitTestResult testId='3' testName='Counts (1,2)' outcome='Passed'><InnerResults>
        <UnitTestResult testId='3' testName='counts to ten' outcome='Inconclusive'/></InnerResults></UnitTestResult>
        <UnitTestResult testName='Lockers.Lamp.Glows' outcome='Passed'/>";
    let report =
        run(results, "<ResultSummary outcome='Completed'><Counters total='5' notExecuted='0'/></ResultSummary>");
    assert_eq!((report.totals.passed, report.totals.skipped, report.defects.len()), (3, 2, 0));
    for name in ["Lockers.Door.Opens", "Opens", "Door.Counts (1,2)", "Lamp.Glows"] {
        assert_eq!(status(&report, name), Status::Passing, "{name}");
    }
    for name in ["Door.Dims", "Lockers.Door.Counts", "counts to ten"] {
        assert_eq!(status(&report, name), Status::Skipped, "{name}");
    }
    assert_eq!(run(results, "<ResultSummary outcome='Aborted'/>").defects, [ReportDefect::UnshownFailures]);
    assert_eq!(run(results, "<Counters total='6'/>").defects, [ReportDefect::UnshownTests]);
    for outcome in ["outcome='Timeout'", "outcome='PassedButRunAborted'", ""] {
        assert_eq!(run(&format!("<UnitTestResult testName='a' {outcome}/>"), "").totals.errored, 1);
    }
}

#[test]
fn nunit() {
    let run = |fixture: &str| {
        let case = |name: &str, result: &str| {
            format!("<test-case classname='Lockers.Door' methodname='{name:.5}' name='{name}' result='{result}'/>")
        };
        let cited = "<properties><property name='criterion' value='AC-1'/></properties>";
        let (rows, other) = (case("Opens(1)", "Passed") + &case("Opens(2)", "Passed"), case("Locks", "Inconclusive"));
        read(format!(
            "<test-run total='3'><test-suite {fixture}><test-suite>{cited}{rows}</test-suite>{other}</test-suite></test-run>"
        ))
    };
    let report = run("result='Passed'");
    assert_eq!(report.defects, [""; 0]);
    assert_eq!([status(&report, "Lockers.Door.Opens"), status(&report, "Locks")], [Status::Passing, Status::Skipped]);
    assert_eq!(TestIndex::new(&report.tests).citing(&"AC-1".parse().unwrap()).len(), 2);
    assert_eq!(run("result='Failed' site='TearDown'").defects, [ReportDefect::UnshownFailures]);

    let old = read(
        "<test-results total='2'><test-case name='L.A' executed='True' success='True'/>
        <test-case name='L.B' executed='False'/><test-case name='L.C' executed='True' success='False'/>
        <test-case name='L.D' executed='False' result='NotRunnable'/></test-results>",
    );
    assert_eq!(listed(&old), ["L.A passed", "L.B skipped", "L.C failed", "L.D errored"]);
}

#[test]
fn a_pass_counts_only_if_the_rest_of_the_report_agrees() {
    let nunit = |totals: &str, case: &str| {
        read(format!("<test-results total='1' {totals}><test-case name='A' result='Success' {case}/></test-results>"))
    };
    let sound = nunit("not-run='0' inconclusive='0' invalid='0'", "executed='True' success='True'");
    assert_eq!((status(&sound, "A"), sound.defects.len()), (Status::Passing, 0));
    let unrun = nunit("not-run='1' ignored='1'", "executed='False'");
    assert_eq!((status(&unrun, "A"), unrun.defects.len()), (Status::Skipped, 0));
    assert_eq!(status(&nunit("", "success='False'"), "A"), Status::Failing);
    for totals in ["not-run='1'", "inconclusive='1'", "warnings='1'"] {
        assert_eq!(nunit(totals, "").defects, [ReportDefect::UnshownSkips], "{totals}");
    }
    assert_eq!(nunit("invalid='1'", "").defects, [ReportDefect::UnshownFailures]);

    let xunit = read("<assembly total='1' not-run='1'><test name='A' result='Pass'/></assembly>");
    assert_eq!(xunit.defects, [ReportDefect::UnshownSkips]);
    let trx = |total| read(format!("<TestRun><UnitTestResult outcome='Passed'/><Counters {total}='1'/></TestRun>"));
    assert_eq!(trx("passed").defects, [""; 0]);
    assert_eq!(trx("inconclusive").defects, [ReportDefect::UnshownSkips]);
    assert_eq!(trx("notRunnable").defects, [ReportDefect::UnshownFailures]);
}

#[test]
fn xunit() {
    let run = |errors: &str| {
        read(format!(
            "<assemblies><assembly name='Lockers.dll' total='3' skipped='1'><errors>{errors}</errors><collection>
            <test name='Lockers.Door.Opens(code: 1.5)' type='Lockers.Door' method='Opens' result='Pass'>
            <traits><trait name='Requirement' value='AC-1'/></traits></test>
            <test name='The lamp dims' type='Lockers.Door' method='Dims' result='Skip'/>
            <test name='Lockers.Door.Locks' type='Lockers.Door' method='Locks' result='NotRun'/>
            </collection></assembly></assemblies>"
        ))
    };
    let report = run("");
    assert_eq!((report.defects.len(), report.tests[0].cites.len()), (0, 1));
    assert_eq!(status(&report, "Lockers.Door.Opens(code: 1.5)"), Status::Passing);
    for name in ["Door.Dims", "The lamp dims", "Locks"] {
        assert_eq!(status(&report, name), Status::Skipped, "{name}");
    }
    assert_eq!(run("<error type='fixture-cleanup'><failure/></error>").totals.suite_errors, 1);
}

#[test]
fn testng() {
    let run = |totals: &str, more: &str| {
        read(format!(
            "<testng-results {totals}><suite><test><class name='lockers.DoorTest'>
            <test-method name='setUp' is-config='true' status='PASS'/><test-method name='opens' status='PASS'/>
            <test-method name='opens' status='SKIP' retried='true'/><test-method name='dims' status='SKIP'/>
            <test-method name='locks' status='PASS'/>{more}</class></test></suite></testng-results>"
        ))
    };
    let report = run("total='4' passed='2' skipped='1' retried='1' ignored='0'", "");
    let cases = ["opens flaky", "dims skipped", "locks passed"].map(|case| format!("lockers.DoorTest::{case}"));
    assert_eq!((listed(&report), report.defects.len()), (cases.to_vec(), 0));
    assert_eq!(status(&report, "DoorTest#locks"), Status::Passing);
    assert_eq!(run("ignored='1'", "").defects, [ReportDefect::Unlisted]);
    assert_eq!(run("passed='9'", "").defects, [ReportDefect::UnshownTests]);
    assert_eq!(run("", "<test-method name='tearDown' is-config='true' status='FAIL'/>").totals.suite_errors, 1);
    assert_eq!(run("", "<test-method name='lost' status='SKIP' retried='true'/>").totals.failed, 1);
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
