//! What makes a test good or hollow, in each language whose results can be changed.

use std::{env, fs, os::unix::fs::symlink};

use serde_json::Value;

use crate::{
    shop::*,
    support::{Outcome, Project},
};

/// Each test's body, after the grade that it should get.
type Labelled<'a> = [(&'a str, &'a str)];

/// A project with one criterion for each test. `declare` makes a test of an id and a body.
fn project(
    files: &[(&str, &str)],
    (path, head): (&str, &str),
    tests: &Labelled<'_>,
    declare: fn(usize, &str) -> String,
) -> Project {
    let project = Project::new();
    let criteria: String = (1..=tests.len()).map(|id| format!("- AC-{id}: Rule {id} holds.\n")).collect();
    project.write("ACCEPTANCE.md", format!("## Acceptance criteria\n\n{criteria}"));
    files.iter().for_each(|(path, text)| project.write(path, text));
    let declared: String = (1..).zip(tests).map(|(id, (_, body))| declare(id, body)).collect();
    project.write(path, format!("{head}\n{declared}"));
    project
}

fn assert_graded(result: &Value, tests: &Labelled<'_>) {
    let graded: Vec<_> = grades(result).into_iter().zip(tests.iter().map(|(_, body)| *body)).collect();
    assert_eq!(graded, tests, "{result}");
}

const CART: &str = r#""""A cart."""
from __future__ import annotations

def rounded(amount):
    return amount // 1 + 0

def rates():
    return {"std": 2 + 3}

RATES = rates()

def encode(number): return "n%d" % number

def decode(text):
    """Gives None for
what it cannot read."""
    if text.startswith("n") and text[1:].isdigit():
        return int(text[1:])

def checked(text):
    assert text.startswith("n")
    return len(text)

def price(count):
    if count < 0:
        raise ValueError("""too
few""")
    def inner():
        return rounded(count * RATES["std"])
    return inner()

def each(count):
    for at in range(count):
        yield at

async def later(count):
    return price(count)

def greet(name):
    print("hello", name)
    return 0

def save(path, text):
    if text:
        path.write_text(text)

def above(numbers):
    return filter(lambda it: it > 1, numbers)

def enrol(names, name):
    if name:
        names.setdefault(name, 5)

class Cart:
    def __init__(self):
        self.items = []

    def add(self, item):
        self.items.append(item)
"#;

fn python_cart(tests: &Labelled<'_>) -> Project {
    let head = "import asyncio, pytest, unittest\nfrom cart import *\n";
    project(&[("src/cart/__init__.py", CART)], ("tests/test_cart.py", head), tests, |id, body| {
        format!("def test_{id}(capsys, tmp_path):  # AC-{id}\n    {body}\n")
    })
}

#[test]
fn python_tests_are_kept_for_checking_values_and_for_nothing_else() {
    let tests = [
        ("kept", "assert price(2) == 10"),
        ("kept", "assert decode(encode(7)) == 7"),
        ("kept", "assert decode('x') is None"),
        ("kept", "with pytest.raises(ValueError): price(-1)"),
        ("kept", "assert list(each(2)) == [0, 1]"),
        ("kept", "assert asyncio.run(later(1)) == 5"),
        ("kept", "cart = Cart(); cart.add('a'); assert cart.items == ['a']"),
        ("kept", "greet('you'); assert capsys.readouterr().out == 'hello you\\n'"),
        ("kept", "assert RATES['std'] == 5"),
        ("weak", "hex(decode(encode(192)))"),
        ("weak", "assert decode(encode(7)) is not None"),
        ("weak", "assert isinstance(price(2), int)"),
        ("weak", "assert price(2)"),
        ("weak", "checked(encode(7))"),
        ("weak", "cart = Cart(); cart.add('a'); assert cart.items is not None"),
        ("weak", "assert encode(7) == 'n7'; price(2)"),
    ];
    let project = python_cart(&tests);
    for cap in [1, 12] {
        assert_graded(&strength(&project, &format!("--cap {cap}")), &tests);
    }
    assert_eq!(grades(&strength(&project, "--threshold 50"))[15], "kept");
}

#[test]
fn to_ask_that_a_file_an_item_or_some_output_is_there_kills_no_edit() {
    let tests = [
        ("kept", "save(tmp_path / 'a', 'x'); assert [it.read_text() for it in tmp_path.iterdir()] == ['x']"),
        ("weak", "save(tmp_path / 'a', 'x'); assert (tmp_path / 'a').exists(), 'no file'"),
        ("weak", "save(tmp_path / 'a', 'x'); assert len(list(tmp_path.iterdir())) >= 1"),
        ("kept", "assert list(above([1, 2])) == [2]"),
        ("weak", "assert list(above([2]))"),
        ("weak", "assert next(above([2]), None) is not None"),
        ("weak", "assert type(next(above([2]), None)) is int"),
        ("kept", "names = {}; enrol(names, 'a'); assert names == {'a': 5}"),
        ("weak", "names = {}; enrol(names, 'a'); assert names is not None and len(names) > 0"),
        ("weak", "names = {}; enrol(names, 'a'); unittest.TestCase().assertTrue(names)"),
        ("weak", "names = {}; enrol(names, 'a'); assert 0 < len(names)"),
        ("weak", "names = {}; enrol(names, 'a'); assert 1 <= len(names)"),
        ("weak", "names = {}; enrol(names, 'a'); assert set(names) != set()"),
        ("weak", "names = {}; enrol(names, 'a'); assert names.get('a') not in (None, '')"),
        ("weak", "names = {}; enrol(names, 'a'); assert type(names.get('a')).__name__ == 'int'"),
        ("kept", "names = {}; enrol(names, 'a'); unittest.TestCase().assertEqual(names, {'a': 5})"),
        ("weak", "names = {}; enrol(names, 'a'); unittest.TestCase().assertNotEqual(len(names), 0)"),
        ("weak", "names = {}; enrol(names, 'a'); unittest.TestCase().assertIsNot(names.get('a'), None)"),
        ("kept", "greet('you'); assert capsys.readouterr().out.startswith('hello')"),
        ("weak", "greet('you'); assert capsys.readouterr().out != ''"),
    ];
    assert_graded(&strength(&python_cart(&tests), ""), &tests);
    // Without the forks, the messages come from the report.
    let unforked = "--cap 1 --select 'env pytest --junitxml={report} {tests}'";
    assert_graded(&strength(&python_cart(&tests[..2]), unforked), &tests[..2]);
}

#[test]
fn node_s_own_assertions_must_name_a_value_too() {
    let code = "exports.enrol = (names, name) => { if (name) names.push(name) }\n";
    let tests = [
        ("kept", "assert.deepStrictEqual(names, ['a'])"),
        ("kept", "assert.ok(names[0] === 'a')"),
        ("weak", "assert.ok(names.length > 0)"),
        ("weak", "assert.notStrictEqual(names[0], undefined)"),
        ("weak", "assert.strictEqual(typeof names[0], 'string')"),
    ];
    let head = "const test = require('node:test'), assert = require('node:assert'), { enrol } = require('../src/cart')";
    let project = project(&[("src/cart.js", code)], ("tests/cart.test.js", head), &tests, |id, body| {
        format!("test('AC-{id}', () => {{\n  const names = []; enrol(names, 'a')\n  {body}\n}})\n")
    });
    assert_graded(&strength(&project, ""), &tests);
}

#[test]
fn what_no_test_notices_is_a_gap_of_the_suite_and_lowers_no_grade() {
    let result = strength(&python_cart(&[("kept", "assert price(2) == 10")]), "--cap 99");
    assert_eq!(grades(&result), ["kept"]);
    let gaps = edited_lines(&result["runs"][0]["unkilled"]);
    assert!(gaps.contains(&"return amount // 1 - 0") && gaps.contains(&"if count <= 0:"), "{gaps:?}");
    assert!(!gaps.iter().any(|gap| gap.contains("\"std\": ")), "what runs on import is no gap: {gaps:?}");
}

#[test]
fn a_generated_file_that_git_ignores_is_there_and_a_missing_one_is_named() {
    let project = python_cart(&[("kept", "assert price(2) == 10")]);
    project.write(".gitignore", "_version.py\n.env\n");
    project.edit("src/cart/__init__.py", "RATES = ", "from ._version import VERSION\nRATES = ");
    project.run_local("strength --gate no-broken").cannot_judge("No module named 'cart._version'");
    project.write(".env", "");
    project.write("src/cart/_version.py", "import os\nVERSION = 1\nassert not os.path.exists('.env')\n");
    assert_eq!(grades(&strength(&project, "--gate no-broken")), ["kept"]);
    project.write("src/cart/_version.py", "");
    project.run_local("strength --gate no-broken").cannot_judge("cannot import name 'VERSION'");
}

#[test]
fn a_run_in_which_every_test_is_skipped_has_no_result() {
    let project = python_cart(&[("kept", "assert price(2) == 10")]);
    project.run_local("strength --gate no-broken").passes();
    project.edit("tests/test_cart.py", "assert", "pytest.importorskip('absent'); assert");
    project.run_local("strength --gate no-broken").cannot_judge("no criterion could be graded");
}

#[test]
fn a_vitest_project_is_recognised_and_started_a_few_times() {
    let code = "'use strict'\nexport const encode = (number: number) => `n${number}`\n\
        export function decode(text: string): number | undefined {\n  if (/^n\\d+$/.test(text)) return Number(text.slice(1))\n}\n\
        export async function price(count: number) {\n  if (count < 0) throw new RangeError('too few')\n  \
        let sum = 0\n  for (let at = 0; at < count; at++) sum += 5\n  return { sum }\n}\n\
        export function enrol(names: string[], name: string) {\n  if (name) names.push(name)\n}\n\
        class Bag { items: string[] = [] }\n\
        export class Cart extends Bag {\n  constructor(public owner: string) {\n    super()\n  }\n  \
        add(item: string) {\n    this.items.push(item)\n  }\n}\n";
    let tests = [
        ("kept", "expect(decode(encode(7))).toBe(7)"),
        ("kept", "expect(await price(2)).toEqual({ sum: 10 })"),
        ("kept", "await expect(price(-1)).rejects.toThrow('too few')"),
        ("kept", "const cart = new Cart('me'); cart.add('a'); expect(cart.items).toEqual(['a'])"),
        ("kept", "expect(early).toMatchInlineSnapshot(`\"n1\"`)"),
        ("weak", "decode(encode(7))!.toFixed()"),
        ("weak", "expect(decode(encode(7))).toBeDefined()"),
        ("weak", "expect((await price(2)).sum).toBeTypeOf('number')"),
        ("weak", "expect(() => decode('n1')).not.toThrow()"),
        ("kept", "const names = []; enrol(names, 'a'); expect(names).toEqual(['a'])"),
        ("weak", "const names = []; enrol(names, 'a'); expect(names.length).toBeGreaterThan(0)"),
        ("weak", "const names = []; enrol(names, 'a'); expect(names).not.toHaveLength(0)"),
        ("weak", "const names = []; enrol(names, 'a'); expect(names[0]).toBeDefined()"),
        ("weak", "const names = []; enrol(names, 'a'); expect(names.values().next().done).toBe(false)"),
        ("weak", "expect(encode(7)).toBe('n7') }); test('AC-15 too', () => { encode(8)"),
    ];
    let head = "import { expect, test } from 'vitest'\nimport { Cart, decode, encode, enrol, price } from '../src/cart'\nconst early = encode(1)";
    let files = [("package.json", r#"{ "devDependencies": { "vitest": "*" } }"#), ("src/cart.ts", code)];
    let project = project(&files, ("tests/cart.test.ts", head), &tests, |id, body| {
        format!("test('AC-{id}', async () => {{ {body} }})\n")
    });
    let starts = project.outside("starts");
    project.write(
        "vitest.config.mjs",
        format!("import fs from 'node:fs'\nfs.appendFileSync({starts:?}, '.')\nexport default {{}}\n"),
    );
    assert_graded(&strength(&project, ""), &tests);
    assert!(fs::read(starts).unwrap().len() < 30);
}

#[test]
fn rust_is_graded_alike_by_nextest_and_by_cargo_alone() {
    let code = "#![deny(warnings)]\n#[derive(Debug)]\npub struct Price { pub sum: u32, pub note: Option<String> }\n\
        pub fn encode(number: u32) -> String { \"n\".to_owned() + &number.to_string() }\n\
        pub fn decode(text: &str) -> Option<u32> { text.strip_prefix('n')?.parse().ok() }\n\
        pub fn checked(text: &str) -> usize { assert!(text.starts_with('n')); text.len() }\n\
        pub fn price(count: u32) -> Result<Price, &'static str> {\n    if count > 9 { return Err(\"too many\"); }\n    \
        Ok(Price { sum: count * 5, note: if count == 2 { Some(encode(count)) } else { None } })\n}\n\
        impl Price { pub fn sum_mut(&mut self) -> &mut u32 { &mut self.sum } }\n\
        pub fn enrol(names: &mut Vec<u32>, name: u32) { names.push(name); }\n\
        pub fn each(count: u32) -> impl Iterator<Item = u32> { (0..count).map(|at| at + 1) }\n";
    let tests = [
        ("kept", "assert_eq!(decode(&encode(7)), Some(7));"),
        ("kept", "assert!(*price(3).unwrap().sum_mut() == 15, \"wrong\");"),
        ("kept", "assert_eq!(price(3).unwrap().sum, 15);"),
        ("kept", "assert!(price(10).is_err());"),
        ("kept", "assert_eq!(each(2).collect::<Vec<_>>(), [1, 2]);"),
        ("weak", "decode(&encode(7)).unwrap();"),
        ("weak", "assert!(decode(&encode(7)).is_some());"),
        ("weak", "assert!(price(2).is_ok());"),
        ("weak", "assert!(price(2).expect(\"a price\").note.is_some());"),
        ("weak", "let _: usize = checked(&encode(7));"),
        ("kept", "let mut names = vec![]; enrol(&mut names, 7); assert!(names == [7], \"wrong\");"),
        ("weak", "let mut names = vec![]; enrol(&mut names, 7); assert!(\n!names.is_empty(),\n\"none\"\n);"),
        ("weak", "let mut names = vec![]; enrol(&mut names, 7); names.first().expect(\"a name\");"),
        ("weak", "assert!(each(1).next().is_some());"),
        ("weak", "assert_eq!(encode(7), \"n7\"); }\n#[test]\nfn too() { // AC-15\nencode(8);"),
        ("weak", "let mut names = vec![]; enrol(&mut names, 7); assert_ne!(0, names.len());"),
        ("weak", "let mut names = vec![]; enrol(&mut names, 7); assert_ne!(names, vec![]);"),
        ("weak", "let mut names = vec![]; enrol(&mut names, 7); assert_eq!(false, names.is_empty());"),
        ("weak", "let mut names = vec![]; enrol(&mut names, 7); assert!(matches!(names.first(), Some(_)));"),
    ];
    let files = [("Cargo.toml", "[package]\nname = \"cart\"\nedition = \"2021\"\n"), ("src/lib.rs", code)];
    let project = project(&files, ("tests/cart.rs", "use cart::*;"), &tests, |id, body| {
        format!("#[test]\nfn rule_{id}() {{ // AC-{id}\n{body} }}\n")
    });
    // Cargo looks for its subcommands along PATH, so one that fails hides the real one.
    let hiding = project.outside("bin");
    fs::create_dir(&hiding).unwrap();
    symlink("/bin/false", hiding.join("cargo-nextest")).unwrap();
    let path = env::var("PATH").unwrap();
    for path in [format!("{}:{path}", hiding.display()), path] {
        let mut command = project.local_command("strength --format json");
        command.envs(env::vars().filter(|(name, _)| name.starts_with("RUSTUP_") || name == "CARGO_HOME"));
        let result = Outcome::from(command.env("PATH", path).output().unwrap()).passes().json();
        assert_graded(&result, &tests);
        assert_eq!(
            result["runs"][0]["mutants"]["unviable"].as_u64().map(|count| count > 0),
            Some(true),
            "subtracting text"
        );
    }
}
