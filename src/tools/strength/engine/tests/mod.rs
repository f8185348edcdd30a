mod readers;

use std::{collections::BTreeSet, path::Path, process::Command};

use proptest::{prelude::*, test_runner::RngSeed};

use super::{
    failure::read_report,
    select::{Chosen, Places},
    switchable::Switchable,
    trace::{Likeness, Trace},
    *,
};
use crate::{criteria::TestCase, names::RepoPath};

fn source(path: &str, text: &str) -> SourceFile {
    SourceFile::read(RepoPath::new(path), text.into(), b"").unwrap()
}

fn switchable(source: &SourceFile) -> Vec<u8> {
    let place = Path::new("/a \"folder\"");
    let switchable = Switchable::of((0, source), true, &BTreeSet::new(), place, place);
    switchable.map_or_else(|| source.probed(0, place), |it| it.text)
}

/// Each edited line. Every mutant, and the switchable or probed text, must still parse.
fn mutants(path: &str, text: &str) -> Vec<String> {
    let source = source(path, text);
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&languages::Language::of(&source.path).unwrap().1).unwrap();
    let edits = source.mutants.iter().filter(|mutant| !mutant.is_result());
    for text in edits.clone().map(|mutant| source.mutated(mutant)).chain([switchable(&source)]) {
        assert!(!parser.parse(&text, None).unwrap().root_node().has_error(), "{}", String::from_utf8_lossy(&text));
    }
    edits.map(|mutant| source.edit(mutant).after).collect()
}

#[test]
fn python() {
    let text = "LIMIT = 1 + 2\ndef f(a=3):\n    \"a + b\"\n    if a not in b:  # a < b\n        log(a)\n    a += b\n    return a\n";
    let expected = ["if not (a not in b): # a < b", "if a in b: # a < b", "None", "a += -(b)"];
    assert_eq!(mutants("a.py", text), expected);
    assert_eq!(mutants("a.py", &format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
}

#[test]
fn javascript_and_typescript() {
    let text = "#!/usr/bin/env node\nconst f = (a) => {\n  if (a === 9) go()\n  return true\n}\n";
    let expected =
        ["if (!(a === 9)) go()", "if (a !== 9) go()", "if (a === 10) go()", "if (a === 9) undefined", "return false"];
    for path in ["a.js", "a.ts", "a.tsx"] {
        assert_eq!(mutants(path, text), expected);
    }
    assert_eq!(mutants("a.ts", "function f(a: 1 | 2): 3 {\n  let b: 4 = a * a\n}\n"), ["let b: 4 = a / a"]);
}

#[test]
fn no_mutant_is_a_slip_of_syntax_that_a_test_would_seem_to_notice() {
    assert_eq!(mutants("a.py", "def f(a):\n    if(a):\n        return(a)\n"), ["if not ((a)):"]);
    assert_eq!(mutants("a.js", "function f(a) {\n  return(a ?? b ?? c in d)\n}\n"), [""; 0]);
    assert!(String::from_utf8(switchable(&source("a.js", "f = (a) => a+-b"))).unwrap().contains("(a - -b)"));
}

#[test]
fn switchable_python_keeps_its_strings_and_its_blocks() {
    let text = "'''doc'''\nfrom __future__ import annotations\nclass A:\n\tdef f(self, a):\n\t\t'''doc\n  more'''\n\
                \t\tdef g(): return f'''{a}\n x\\\ny'''\n# aside\n\t\tif a: return g()\n\t\telse:\n\t\t\treturn (1 +\n2)\n\
                print(repr((__doc__, A.f.__doc__, A().f(1), A().f(0))))\n";
    let stand_in = "import sys, types, contextlib; sys.modules['countersign_switch'] = types.SimpleNamespace(\
                    Call=contextlib.nullcontext, on=lambda _: False, result=lambda _, it: it); exec(sys.argv[1])";
    for text in [text.to_owned(), text.replace('\t', "    ").replace('\n', "\r\n")] {
        let [before, after] = [text.clone(), String::from_utf8(switchable(&source("a.py", &text))).unwrap()]
            .map(|text| Command::new("python3").args(["-c", stand_in, &text]).output().unwrap());
        assert!(before.status.success());
        assert_eq!(after, before);
    }
}

#[test]
fn rust() {
    let text = "const fn c() -> u8 { 1 }\nfn f(a: (u8,)) -> bool {\n    let _ = [0; 2 + 2];\n    if let Some(_) = g() { h(); }\n    \
                a.0 < 7\n}\n#[cfg(test)]\n// Not the product.\nmod tests { fn t() -> u8 { 1 } }\n";
    assert_eq!(mutants("a.rs", text), ["if let Some(_) = g() { (); }", "a.0 <= 7", "a.0 < 8"]);
}

#[test]
fn go() {
    let text = "package a\n\nfunc F(a int) string {\n\tif a > b {\n\t\ta++\n\t\tg()\n\t}\n\treturn \"x\"\n}\n";
    assert_eq!(mutants("a.go", text), ["if !(a > b) {", "if a >= b {", "a--", "func() {}()", "return \"\""]);
}

#[test]
fn java() {
    let text = "class A {\n  A() {\n    super(1);\n  }\n  int f(int a) {\n    if (b) g();\n    return a % 2;\n  }\n}\n";
    assert_eq!(mutants("A.java", text), ["if (!(b)) g();", "if (b) new Object();", "return a * 2;", "return a % 3;"]);
}

#[test]
fn tests_and_other_files_are_not_mutated() {
    for path in ["src/contest.py", "src/main/java/com/spec/A.java", "lib/a.mjs"] {
        assert!(SourceFile::can_be(&RepoPath::new(path)), "{path}");
    }
    for path in ["tests/a.py", "test_a.py", "a_test.go", "a.spec.ts", "src/test/java/A.java", "src/tests.rs", "a.md"] {
        assert!(!SourceFile::can_be(&RepoPath::new(path)), "{path}");
    }
}

#[test]
fn a_mutant_is_the_delivery_s_own_on_a_changed_line_and_keeps_its_fingerprint_when_lines_move() {
    let before = "def f(a):\n    a -= b\n";
    let after =
        SourceFile::read(RepoPath::new("a.py"), b"def f(a):\r\n    a *= b\r\n    a -= b\r\n".into(), before.as_bytes());
    let (before, after) = (source("a.py", before).mutants, after.unwrap().mutants);
    assert_eq!(after.iter().map(|it| (it.line, it.is_own)).collect::<Vec<_>>(), [(1, true), (2, true), (3, false)]);
    assert_eq!([after[0].fingerprint, after[2].fingerprint], [before[0].fingerprint, before[1].fingerprint]);
}

#[test]
fn deep_nesting_needs_no_stack() {
    let text = format!("def f():\n    a = {}b + b{}\n", "(".repeat(50_000), ")".repeat(50_000));
    assert_eq!(source("a.py", &text).mutants.len(), 2);
}

/// The arguments that a program gets in the place of `placeholders`.
fn arguments(placeholders: &str, cases: &[(&str, &str)]) -> Vec<String> {
    let files = ["src/test/java/a/BTest.java", "tests/test_a.py"].map(RepoPath::new);
    let case =
        |&(class, name): &(&str, &str)| TestCase { class: class.into(), name: name.into(), ..TestCase::default() };
    let tests: BTreeSet<Chosen> = cases.iter().map(|it| Chosen::of(&case(it), &files)).collect();
    let select = Select::new(&format!("printf '%s\\n' {placeholders}; true")).unwrap();
    let (script, parameters) =
        select.invocation(&tests, &Places { root: "/".into(), report: "/a b/report".into(), coverage: "/lcov".into() });
    let output = Command::new("sh").args(["-c", &script, "sh"]).args(parameters).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

#[test]
fn names_are_arguments_and_never_script() {
    let name = "it's $(echo x) `echo y`; * \"{report}\"";
    assert_eq!(arguments("--out={report} '{tests}'", &[("", name)]), ["--out=/a b/report", name]);
    assert_eq!(arguments("--test={tests}", &[("", "a b"), ("", "c")]), ["--test=a b", "--test=c"]);
    assert_eq!(arguments("all --test={tests}", &[]), ["all"]);
}

#[test]
fn names_are_spelled_as_runners_take_them() {
    assert_eq!(arguments("{tests}", &[("tests.test_a.Group", "test_b[1.5]")]), ["tests/test_a.py::Group::test_b[1.5]"]);
    assert_eq!(arguments("{tests} {methods}", &[("a.BTest", "adds()")]), ["a.BTest.adds", "a.BTest#adds"]);
    assert_eq!(arguments("{methods}", &[("a.BTest", "adds{int, int}[1]")]), ["a.BTest#adds"]);
    assert_eq!(TestCase { name: "adds{int, int}[1]".into(), ..TestCase::default() }.test_name(), "adds");
    let cases = [("a", "TestAdd/small"), ("a.test.js", "cart > costs $1 (net)")];
    assert_eq!(arguments("{pattern}", &cases), [r"(?:^| )(?:TestAdd|cart costs \$1 \(net\))$"]);
}

#[test]
fn a_command_that_cannot_choose_tests_is_refused() {
    assert!(Select::new("pytest --junitxml={report}").unwrap_err().0.contains("chooses no tests"));
    assert!(Select::new("sh -c 'pytest {tests}'").unwrap_err().0.contains("inside quotes"));
}

#[test]
fn lcov_tells_which_lines_ran() {
    let files = lcov::read(b"TN:\r\nSF:./a.py\r\nDA:2,3,hash\r\nDA:5,0\r\nDA:x\r\nBRDA:5,0,0,1\r\nend_of_record\r\n");
    assert_eq!([1, 2, 3, 5].map(|line| lcov::ran(&files[&b"a.py"[..]], line)), [false, true, true, false]);
}

#[test]
fn a_result_may_change_its_type_only_where_it_was_a_refusal() {
    let before =
        Trace::read("hit 1 1\nhit 2 2\nshape 1 :int\ta\nshape 2 raised\ta\nlast 2 a\nlast 1 a\nlast 2 b\nlast 3 b")
            .reach;
    assert_eq!(Vec::from_iter(before.last.values().copied()), [(0, 1), (0, 2)]);
    let likeness = |line: &str| before.likeness(&Trace::read(&format!("shape {line}\ta\n")).reach.shapes);
    assert_eq!(["1 :int", "2 :str", "3 :str"].map(likeness), [Likeness::SameTypes; 3]);
    assert_eq!(["1 nothing", "1 raised"].map(likeness), [Likeness::OtherTypes, Likeness::Raised]);
}

#[test]
fn what_cargo_test_prints_is_a_report() {
    let printed = "  Running tests/a-b.rs (target/debug/deps/a_b-01ef)\ntest one ... ok\ntest two - should panic ... FAILED\n\
                   test three ... ignored, slow\n---- two stdout ----\ntest four ... ok\ndid not panic\n";
    let ran = read_report(printed.as_bytes());
    let cases: Vec<_> =
        ran.iter().map(|it| format!("{} {} {}", it.case.class, it.case.name, it.case.outcome)).collect();
    assert_eq!(cases, ["a_b one passed", "a_b two failed", "a_b three skipped"]);
    assert!(ran[1].account.ends_with(b"did not panic\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..ProptestConfig::default() })]

    #[test]
    fn any_source_is_kept_whole_in_its_switchable_text(
        path in prop::sample::select(vec!["a.py", "a.ts", "a.rs"]),
        pieces in prop::collection::vec(prop::sample::select(vec![
            "def f(a):", "function f(a) {", "fn f() -> u8 {", "a => ", "}", "\n", "\n ", "return ", "a + 1", "g(", ")", ";",
            "'é'", "if a: ", "#!", "yield ",
        ]), 0..24),
    ) {
        let text = pieces.concat();
        let mut rest = switchable(&source(path, &text)).into_iter();
        prop_assert!(text.bytes().all(|byte| rest.any(|it| it == byte)));
    }
}
