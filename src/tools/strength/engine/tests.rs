use std::{collections::BTreeSet, path::Path, process::Command};

use super::{select::Chosen, *};
use crate::{criteria::TestCase, names::RepoPath};

fn source(path: &str, text: &str) -> SourceFile {
    SourceFile::read(RepoPath::new(path), text.into(), b"").unwrap()
}

/// Each mutated line. Every mutant, and the probed text, must still parse.
fn mutants(path: &str, text: &str) -> Vec<String> {
    let source = source(path, text);
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&languages::MutableLanguage::of(&source.path).unwrap().unwrap().grammar).unwrap();
    let probed = source.probed(0, Path::new("/a \"folder\""));
    for text in source.mutants.iter().map(|mutant| source.mutated(mutant)).chain([probed]) {
        assert!(!parser.parse(&text, None).unwrap().root_node().has_error(), "{}", String::from_utf8_lossy(&text));
    }
    source.mutants.iter().map(|mutant| source.edit(mutant).after).collect()
}

#[test]
fn python() {
    let text = "LIMIT = 1 + 2\ndef f(a=3):\n    \"a + b\"\n    if a not in b:  # a < b\n        log(a)\n    a += b\n    return a\n";
    let expected = ["if not (a not in b): # a < b", "if a in b: # a < b", "None", "a -= b", "return None"];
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
    assert_eq!(mutants("a.py", "def f(a):\n    if(a):\n        return(a)\n"), ["if not ((a)):", "return None"]);
    let script = source("a.js", "function f(a) {\n  return(a ?? b ?? c in d)\n}\n");
    let all: Vec<_> = script.mutants.iter().map(|mutant| script.mutated(mutant)).collect();
    assert_eq!(all, [b"function f(a) {\n  return undefined\n}\n"]);
    assert!(String::from_utf8(script.probed(0, Path::new("/"))).unwrap().contains("return Array("));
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
    let after = after.unwrap().mutants;
    assert_eq!(after.iter().map(|it| (it.line, it.is_own)).collect::<Vec<_>>(), [(2, true), (3, false)]);
    assert_eq!(after[1].fingerprint, source("a.py", before).mutants[0].fingerprint);
}

#[test]
fn deep_nesting_needs_no_stack() {
    let text = format!("def f():\n    a = {}b + b{}\n", "(".repeat(50_000), ")".repeat(50_000));
    assert_eq!(source("a.py", &text).mutants.len(), 1);
}

/// The arguments that a program gets in the place of `placeholders`.
fn arguments(placeholders: &str, cases: &[(&str, &str)]) -> Vec<String> {
    let files = ["src/test/java/a/BTest.java", "tests/test_a.py"].map(RepoPath::new);
    let case =
        |&(class, name): &(&str, &str)| TestCase { class: class.into(), name: name.into(), ..TestCase::default() };
    let tests: BTreeSet<Chosen> = cases.iter().map(|it| Chosen::of(&case(it), &files)).collect();
    let select = Select::new(&format!("printf '%s\\n' {placeholders}; true")).unwrap();
    let (script, parameters) = select.invocation(&tests, Path::new("/a b/report"), Path::new("/lcov"));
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
