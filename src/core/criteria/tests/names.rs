use super::passed;
use crate::criteria::{Report, Resolution, TestIndex};

/// Checks which of a suite's cases, by position, each name finds. Finding none means that the name is missing.
#[track_caller]
fn check(suite: &str, cases: &[(&str, &str)], expected: &[(&str, &[usize])]) {
    let cases: Vec<_> =
        cases.iter().map(|(class, name)| format!("<testcase classname='{class}' name='{name}'/>")).collect();
    check_report(&format!("<testsuite {suite}>{}</testsuite>", cases.concat()), expected);
}

#[track_caller]
fn check_report(xml: &str, expected: &[(&str, &[usize])]) {
    let cases = Report::read(xml.as_bytes()).unwrap().tests;
    let index = TestIndex::new(&cases);
    for (name, positions) in expected {
        let found: Vec<_> = positions.iter().map(|&position| &cases[position]).collect();
        let resolution = if found.is_empty() { Resolution::Missing } else { Resolution::Found(found) };
        assert_eq!(index.resolve(name), resolution, "{name}");
    }
}

#[test]
fn pytest() {
    let (module, class) = ("tests.test_reset", "tests.test_reset.TestLink");
    check(
        "name='pytest'",
        &[(module, "test_sent"), (class, "test_sent"), (class, "test_age[1.5]"), (class, "test_age[1/5 > a::b]")],
        &[
            ("tests/test_reset.py::test_sent", &[0]),
            ("./tests/test_reset.py::TestLink::test_sent", &[1]),
            ("tests\\test_reset.py::test_sent", &[0]),
            ("tests.test_reset.test_sent", &[0]),
            ("TestLink::test_sent", &[1]),
            ("test_age", &[2, 3]),
            ("tests/test_reset.py::TestLink::test_age[1/5 > a::b]", &[3]),
            ("test_age[1.5]", &[2]),
            ("test_age[1/5]", &[]),
            ("test_age[1/5 a b]", &[]),
            ("tests/test_login.py::test_sent", &[]),
            ("legacy/tests/test_reset.py::test_sent", &[]),
            ("TestOther::test_age", &[]),
            ("TestLink", &[]),
            ("test_age.py:12", &[]),
            ("age", &[]),
            ("", &[]),
        ],
    );
}

#[test]
fn nextest() {
    check(
        "name='shop'",
        &[("shop", "tests::sent"), ("shop::cli", "reset::ages::case_1"), ("shop::cli", "reset::ages::case_2_old")],
        &[
            ("shop tests::sent", &[0]),
            ("tests::sent", &[0]),
            ("shop::cli reset::ages", &[1, 2]),
            ("tests/cli.rs::reset::ages::case_1", &[1]),
            ("shop::cli tests::sent", &[]),
            ("login::sent", &[]),
        ],
    );
}

#[test]
fn vitest() {
    let file = "test/link.reset.test.ts";
    check(
        "name='test/link.reset.test.ts'",
        &[(file, "Reset > old link > is not valid"), (file, "parse() > takes n >= 1 (or more)"), (file, "routes > /")],
        &[
            ("test/link.reset.test.ts > Reset > old link > is not valid", &[0]),
            ("link.reset.test.ts::is not valid", &[0]),
            ("old link  ›  is not valid", &[0]),
            ("takes n >= 1 (or more)", &[1]),
            ("routes > /", &[2]),
            ("valid", &[]),
            ("link > is not valid", &[]),
            ("reset.test.ts::is not valid", &[]),
            ("test/link.reset.test.js::is not valid", &[]),
            ("parse", &[]),
            ("routes", &[]),
        ],
    );
}

#[test]
fn jest_and_mocha() {
    let full = "Reset sends a link";
    let found: [(&str, &[usize]); 3] = [("Reset › sends a link", &[0]), (full, &[0]), ("a link", &[])];
    check("name='Reset'", &[(full, full)], &found);
    check("name='Mocha Tests'", &[("Reset", "sends a link")], &found);
    check("name='src/a.test.js'", &[(full, full)], &[("src/a.test.js > Reset > sends a link", &[0])]);
    check(
        "name='Reset' file='/ci/test/reset.js'",
        &[("sends a link", full)],
        &[("test/reset.js > Reset > sends a link", &[0]), ("sends a link", &[0]), ("test/b.js::sends a link", &[])],
    );
}

#[test]
fn playwright() {
    let suites = ["chromium", "webkit"].map(|project| {
        let case = "<testcase classname='reset.spec.ts' name='Reset › sends'/>";
        format!("<testsuite name='reset.spec.ts' hostname='{project}'>{case}</testsuite>")
    });
    check_report(
        &format!("<testsuites id=''>{}</testsuites>", suites.concat()),
        &[
            ("reset.spec.ts › Reset › sends", &[0, 1]),
            ("[webkit] › tests/reset.spec.ts:3:5 › Reset › sends", &[1]),
            ("[firefox] › reset.spec.ts:3:5 › Reset › sends", &[]),
            ("admin/reset.spec.ts › Reset › sends", &[]),
        ],
    );
}

#[test]
fn go_and_googletest() {
    let package = "example.com/shop/auth";
    check(
        "",
        &[(package, "TestReset"), (package, "TestReset/old"), (package, "TestReset/old/link"), (package, "TestResets")],
        &[
            ("auth.TestReset", &[0, 1, 2]),
            ("example.com/shop/auth.TestReset/old", &[1, 2]),
            ("shop.TestReset", &[]),
            ("old", &[]),
        ],
    );
    check(
        "",
        &[("All/Ages", "Lapse/0"), ("All/Ages", "Lapse/1"), ("Typed/0", "Holds"), ("Typed/1", "Holds")],
        &[("All/Ages.Lapse/1", &[1]), ("Ages.Lapse", &[0, 1]), ("Typed.Holds", &[2, 3]), ("Typed/1.Holds", &[3])],
    );
}

#[test]
fn java_and_dotnet() {
    let class = "com.shop.ResetTest";
    check(
        "",
        &[(class, "sends"), (class, "ages(int)[1]"), (class, "ages(int)[2]"), ("com.shop.ResetTest$Old", "fails()")],
        &[
            ("ResetTest#sends", &[0]),
            ("com.shop.ResetTest.sends()", &[0]),
            ("src/test/java/com/shop/ResetTest.java::sends", &[0]),
            ("ResetTest#ages", &[1, 2]),
            ("ResetTest.ages(int)", &[1, 2]),
            ("ResetTest > Old > fails()", &[3]),
            ("fails", &[3]),
            ("org.shop.ResetTest#sends", &[]),
        ],
    );
    check(
        "name='Collection'",
        &[("", "Shop.Reset.Ages(days: 1.5)"), ("Shop.Reset", "Shop.Reset.Sends")],
        &[("Shop.Reset.Ages", &[0]), ("Reset.Sends", &[1]), ("Login.Sends", &[])],
    );
}

#[test]
fn phpunit_rspec_and_cucumber() {
    check(
        "file='/app/tests/Unit/ResetTest.php'",
        &[
            ("Tests.Unit.ResetTest", "testAge with data set #0"),
            ("Tests.Unit.ResetTest", "testAge with data set \"old\""),
        ],
        &[("Tests\\Unit\\ResetTest::testAge", &[0, 1]), ("tests/Unit/ResetTest.php::testAge with data set #0", &[0])],
    );
    check(
        "file='./spec/link_spec.rb'",
        &[("spec.link_spec", "Shop::Link#send mails it")],
        &[("./spec/link_spec.rb:7 # Shop::Link#send mails it", &[0]), ("Shop::Link.send mails it", &[])],
    );
    check("", &[("Reset", "Old link - #1.1"), ("Reset", "Old link - #1.2")], &[("Reset: Old link", &[0, 1])]);
}

#[test]
fn a_proof_can_name_a_block() {
    let xml = "<testsuites><testsuite name='a.test.ts'>
        <testcase classname='a.test.ts' name='Reset > sends'/><testcase classname='a.test.ts' name='Reset > old > lapses'/>
        <testcase classname='a.test.ts' name='Reset twice > sends'/><testcase classname='a.test.ts' name='Login > old > fails'/>
        </testsuite><testsuite name='Loan'><testcase classname='Loan lasts long' name='Loan lasts long'/></testsuite>
        <testsuite name='Mocha Tests'><testcase classname='Late fines' name='add up'/></testsuite></testsuites>";
    let cases = Report::read(xml.as_bytes()).unwrap().tests;
    let index = TestIndex::new(&cases);
    for (name, positions) in [
        ("Reset", &[0, 1][..]),
        ("a.test.ts > Reset > old", &[1]),
        ("Reset twice", &[2]),
        ("Loan", &[4]),
        ("Late fines", &[5]),
    ] {
        let whole: Vec<_> = positions.iter().map(|&position| &cases[position]).collect();
        assert_eq!(index.resolve(name), Resolution::Missing, "{name}");
        let excerpt = index.excerpt(&[], &[], &[name], &[], 0);
        assert_eq!(TestIndex::new(&excerpt).resolve_proof(name), Resolution::Found(whole), "{name}");
    }
    assert!(matches!(index.resolve_proof("old"), Resolution::Ambiguous(_)));
    for name in ["Loan lasts", "b.test.ts > Reset", "Late", "Mocha Tests"] {
        assert_eq!(index.resolve_proof(name), Resolution::Missing, "{name}");
    }
}

#[test]
fn a_block_holds_every_case_that_begins_with_its_title() {
    let xml = "<testsuites><testsuite name='Mocha Tests'>
        <testcase classname='Cart' name='adds an item'/><testcase classname='Cart' name='empties'/>
        <testcase classname='Cart' name='empties the Cart'/><testcase classname='Cart when full' name='refuses'/></testsuite>
        <testsuite name='when full'><testcase classname='x' name='Cart when full warns'/></testsuite>
        <testsuite name='Other'><testcase classname='Carton' name='folds'/></testsuite></testsuites>";
    let cases = Report::read(xml.as_bytes()).unwrap().tests;
    let excerpt = TestIndex::new(&cases).excerpt(&[], &[], &["Cart"], &[], 0);
    assert_eq!(TestIndex::new(&excerpt).resolve_proof("Cart"), Resolution::Found(cases.iter().take(5).collect()));
}

#[test]
fn a_name_that_fits_two_tests_lists_both() {
    let cases = [passed("a.One", "works[1]"), passed("a.One", "works[2]"), passed("a.Two", "works")];
    let candidates = vec!["a.One::works".into(), "a.Two::works".into()];
    assert_eq!(TestIndex::new(&cases).resolve("works"), Resolution::Ambiguous(candidates));
}

#[test]
fn a_miss_suggests_the_nearest_test() {
    let mut cases: Vec<_> = (0..200).map(|number| passed("filler", &format!("test_filler_{number}"))).collect();
    cases.extend([passed("tests.reset", "test_link_is_sent[a]"), passed("", "Password reset by mail lapses soon")]);
    let index = TestIndex::new(&cases);
    for slip in ["test_link_is_snet", "tset_link_is_sent", "tests/login.py::test_link_is_sent"] {
        assert_eq!(index.nearest(slip).as_deref(), Some("tests.reset::test_link_is_sent"), "{slip}");
    }
    assert_eq!(index.nearest("lapses soon").as_deref(), Some("Password reset by mail lapses soon"));
    assert_eq!(index.nearest("something else entirely"), None);
}
