use proptest::prelude::*;

use super::*;
use crate::criteria::{Status, TestCase, TestIndex, TestOutcome};

fn scan_for(ids: &[&str], file: &str, text: &str) -> Vec<Citation> {
    let ids: Vec<Id> = ids.iter().map(|id| id.parse().unwrap()).collect();
    Scanner::new(&ids).unwrap().scan(|| RepoPath::new(file), text.as_bytes())
}

/// Each citation as "id test", with `-` for no test.
fn cited(file: &str, text: &str) -> Vec<String> {
    let name = |test: SourceTest| [test.groups, vec![test.title]].concat().join("/");
    let found = scan_for(&["AC-1"], file, text).into_iter();
    found.map(|it| format!("{} {}", it.id, it.test.map_or("-".into(), name))).collect()
}

const PYTHON: &str = r#""""About AC-1."""
@pytest.fixture
def test_data():
    return "AC-2"

class TestLoan:
    # AC-3
    @pytest.mark.parametrize(
"a", ["AC-4"])
    async def test_opens(self):
        text = """
def test_fake(): AC-5
"""
        def test_inner(): pass  # AC-6

    def helper(self):  # AC-7
        pass
# AC-8

def test_ac_9_closes(): ac_1 = 0
"#;

const RUST: &str = r##"/// AC-1
fn open<'a>(x: &'a str) -> char { '{' }
#[cfg(test)]
mod tests {
    #[cfg(test)]
    fn helper() { /* AC-2 /* } */ */ }
    /// AC-3
    #[tokio::test]
    async fn opens() { let _ = r#"} " AC-4"#; } // AC-5
    // #[test] fn gone() {} AC-6

    #[test]
    fn ac_7_closes() {}
}
"##;

const SCRIPT: &str = r#"// AC-1
import x from 'x';

describe('Loan', () => {
  beforeEach(() => { /* AC-2 */ });
  // AC-3
  it('isn\'t late', () => { expect(/[)']/.test(`${`)`}`)); <p>it's</p>; /* AC-4 */ });
  test.each([[1]])('lasts %i days', () => { /* AC-5 */ });
});
test.describe("Desk", () => { test("AC-6 opens", async () => { await test.step("x", () => {}); /* AC-7 */ }); });
"#;

const GO: &str = "package loan\n\nimport \"testing\"\n\ntype row struct{ a int } // AC-1\n\n// AC-2\n\
    func TestOpens(t *testing.T) {\n\t_ = `}`\n\tt.Run(\"AC-3\", func(t *testing.T) {})\n}\n\n\
    func Testify() { /* AC-4 */ }\n\nfunc (s *Suite) TestAC_5Closes() {}\n";

const JAVA: &str = r#"package shop;
/** AC-1 */
class LoanTest {
    int[] days = {1};
    @BeforeEach void setUp() { /* AC-2 */ }
    @Nested class Late {
        /** AC-3 */
        @ParameterizedTest @ValueSource(ints = {1, 2}) @DisplayName("is fined")
        void fined(int days) throws Exception { char c = '}'; /* AC-4 */ }
    }
    @Test void opens() { /* AC-5 */ }
}
"#;

#[test]
fn a_citation_belongs_to_the_test_around_it_or_below_it() {
    let opens = |number| format!("AC-{number} TestLoan/test_opens");
    let expected =
        ["AC-1 -", "AC-2 -", &opens(3), &opens(4), &opens(5), &opens(6), "AC-7 -", "AC-8 -", "AC-9 test_ac_9_closes"];
    assert_eq!(cited("t.py", PYTHON), expected);
    assert_eq!(cited("t.py", &PYTHON.replace('\n', "\r\n")), expected);
    assert_eq!(
        cited("t.rs", RUST),
        [
            "AC-1 -",
            "AC-2 -",
            "AC-3 tests/opens",
            "AC-4 tests/opens",
            "AC-5 tests/opens",
            "AC-6 -",
            "AC-7 tests/ac_7_closes"
        ]
    );
    let (late, desk) = ("Loan/isn't late", "Desk/AC-6 opens");
    let tests = ["-", "-", late, late, "Loan/lasts %i days", desk, desk];
    assert_eq!(cited("t.tsx", SCRIPT), (1..).zip(tests).map(|(n, test)| format!("AC-{n} {test}")).collect::<Vec<_>>());
    assert_eq!(
        cited("t.go", GO),
        ["AC-1 -", "AC-2 loan/TestOpens", "AC-3 loan/TestOpens", "AC-4 -", "AC-5 loan/TestAC_5Closes"]
    );
    assert_eq!(
        cited("T.java", JAVA),
        ["AC-1 -", "AC-2 -", "AC-3 LoanTest/Late/fined", "AC-4 LoanTest/Late/fined", "AC-5 LoanTest/opens"]
    );
}

#[test]
fn only_a_whole_id_in_prose_is_a_citation() {
    let found = |text: &str| -> Vec<String> {
        let found = scan_for(&["T-01", "FR-001", "A.REQ-1.1", "AC-LOGIN"], "a.py", text);
        found.iter().map(|it| format!("{}:{}", it.id, it.line)).collect()
    };
    assert!(found("x[T-01]  # K-1, T-1, NFR-001, UTF-8, t-01, fr_001").is_empty());
    assert_eq!(found("# T-01.\n# fr-001, (FR-0010) 见AC-LOGIN"), ["T-01:1", "FR-001:2", "FR-0010:2", "AC-LOGIN:2"]);
    assert_eq!(found("# A.REQ-1.1 REQ-1.1"), ["A.REQ-1.1:1", "REQ-1.1:1"]);
}

#[test]
fn a_citation_on_a_block_stands_in_each_of_its_tests() {
    let text = "// AC-1

// AC-2
describe('Loan', () => {
  const note = 'AC-3';
  it('opens', () => {});
  describe('late, AC-4', () => { it('is fined', () => {}); });
});
describe('AC-5', () => {});
it('closes', () => {});
";
    let fined = "Loan/late, AC-4/is fined";
    let expected =
        ["AC-1 -", "AC-2 Loan/opens", &format!("AC-2 {fined}"), "AC-3 -", &format!("AC-4 {fined}"), "AC-5 -"];
    assert_eq!(cited("a.test.ts", text), expected);
}

/// The status of `id`, given one case as "class|name" that passed.
fn status(file: &str, text: &str, id: &str, reported: &str) -> Status {
    let (class, name) = reported.split_once('|').unwrap();
    let mut cases =
        vec![TestCase { class: class.into(), name: name.into(), outcome: TestOutcome::Passed, ..Default::default() }];
    cite(&mut cases, &scan_for(&[id], file, text));
    TestIndex::new(&cases).standing(Some(&id.parse().unwrap()), &[], false).status
}

#[test]
fn a_citing_test_is_found_in_the_report_and_a_namesake_does_not_stand_in() {
    for (file, text, id, own, namesake) in [
        ("t/test_a.py", PYTHON, "AC-3", "t.test_a.TestLoan|test_opens[x]", "t.test_b.TestLoan|test_opens[x]"),
        ("t/test_a.py", PYTHON, "AC-3", "test_a.TestLoan|test_opens", "t.test_a.TestDesk|test_opens"),
        ("src/loan/mod.rs", RUST, "AC-3", "shop|loan::tests::opens", "shop|desk::tests::opens"),
        ("src/lib.rs", RUST, "AC-3", "shop|tests::opens::case_1", "shop|loan::tests::opens"),
        ("tests/cli.rs", RUST, "AC-3", "shop::cli|tests::opens", "shop::api|tests::opens"),
        ("w/a.test.ts", SCRIPT, "AC-3", "a.test.ts|Loan > isn't late", "b.test.ts|Loan > isn't late"),
        ("a.test.ts", SCRIPT, "AC-5", "a.test.ts|Loan > lasts 7 days", "a.test.ts|Desk > lasts 7 days"),
        ("a.test.ts", SCRIPT, "AC-5", "Loan lasts 7 days|Loan lasts 7 days", "Desk lasts 7 days|Desk lasts 7 days"),
        ("loan/a_test.go", GO, "AC-2", "example.com/s/loan|TestOpens/x", "example.com/s/desk|TestOpens"),
        ("j/LoanTest.java", JAVA, "AC-3", "shop.LoanTest$Late|fined(int)[1]", "shop.LoanTest|fined(int)[1]"),
        ("j/LoanTest.java", JAVA, "AC-3", "shop.LoanTest$Late|[1] 1", "shop.DeskTest$Late|[1] 1"),
        ("j/LoanTest.java", JAVA, "AC-5", "shop.LoanTest|opens()", "shop.DeskTest|opens()"),
    ] {
        assert_eq!(status(file, text, id, own), Status::Passing, "{own}");
        assert_eq!(status(file, text, id, namesake), Status::NotRun, "{namesake}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn damaged_source_is_still_scanned(cuts in prop::collection::vec((0_usize..600, 0_usize..60), 1..12)) {
        for (file, text) in [("a.py", PYTHON), ("a.rs", RUST), ("a.ts", SCRIPT), ("a.go", GO), ("A.java", JAVA)] {
            let pieces = cuts.iter().map(|(start, length)| text.get(*start..start + length).unwrap_or("é\\"));
            let damaged: String = std::iter::once("\"AC-1\"\n").chain(pieces).collect();
            let found = scan_for(&["AC-1"], file, &damaged);
            prop_assert_eq!(found[0].line, 1);
            let mut cases = Vec::new();
            cite(&mut cases, &found);
            prop_assert!(cases.iter().all(|case| case.outcome == TestOutcome::NotRun));
        }
    }
}

#[test]
fn a_test_that_is_commented_out_does_not_lend_its_citation_to_the_next() {
    assert_eq!(cited("a.test.js", "// It covers AC-1\nit('b', () => {});\n"), ["AC-1 b"]);
    assert_eq!(cited("a.test.js", "// it('a AC-1', () => {});\nit('b', () => {});\n"), ["AC-1 -"]);
    assert_eq!(cited("test_a.py", "# def test_a():\n#     'AC-1'\ndef test_b():\n    pass\n"), ["AC-1 -"]);
    assert_eq!(cited("a.rs", "// #[test]\n// fn a() {} // AC-1\n#[test]\nfn b() {}\n"), ["AC-1 -"]);
}

#[test]
fn a_byte_order_mark_hides_nothing_on_the_first_line() {
    let scanner = super::Scanner::new([&"AC-1".parse().unwrap()]).unwrap();
    for (file, text) in [
        ("test_a.py", "def test_ac_1(): pass\n"),
        ("a.test.js", "describe('a', () => { it('AC-1', () => {}) })\n"),
        ("a_test.go", "package a\nfunc TestAC_1(t *testing.T) {}\n"),
    ] {
        let (file, marked) = (crate::names::RepoPath::new(file), format!("\u{feff}{text}"));
        let read =
            |text: &str| (scanner.scan(|| file.clone(), text.as_bytes()), super::tests_in(&file, text.as_bytes()));
        assert!(read(text).0[0].test.is_some());
        assert_eq!(read(&marked), read(text));
    }
}
