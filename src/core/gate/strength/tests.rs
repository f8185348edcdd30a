use serde_json::{Value, json};

use super::*;
use crate::{documents::StrengthGate::*, gate::Code};

fn rule(gate: StrengthGate) -> StrengthRule {
    StrengthRule::new(gate, Some(80.0.try_into().unwrap()), None)
}

/// A run that grades `AC-1`, with `changes` laid over it.
fn run(grade: &str, changes: Value) -> Strength {
    let mutants = tally(4, 1, 0);
    let criteria = [json!({ "id": "AC-1", "strength": grade, "tests": [], "mutants": mutants })];
    let mut run =
        json!({ "threshold": 80, "cap": 12, "criteria": criteria, "mutants": mutants, "unkilled": [], "baseline": {} });
    run.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(run).unwrap()
}

fn tally(killed: u32, survived: u32, unreached: u32) -> Value {
    json!({ "killed": killed, "survived": survived, "unreached": unreached, "timeout": 9, "unviable": 9, "untried": 9 })
}

fn landed(id: &str, grade: &str) -> Value {
    json!({ "baseline": { id: { "strength": grade, "delivery": "earlier", "record": "0".repeat(64) } } })
}

fn codes(gate: StrengthGate, run: Option<&Strength>) -> Vec<Code> {
    strength_faults(rule(gate), &[&"AC-1".parse().unwrap()], run).iter().map(|finding| finding.code).collect()
}

#[test]
fn each_gate_admits_its_own_grades() {
    let grades = ["broken", "unproven", "weak", "kept"];
    for (gate, first_admitted) in [(Off, 0), (NoBroken, 1), (NoRegression, 1), (AllKept, 3)] {
        for (rank, grade) in grades.into_iter().enumerate() {
            let expected = if rank < first_admitted { vec![Code::StrengthShort] } else { vec![] };
            assert_eq!(codes(gate, Some(&run(grade, json!({})))), expected, "{grade} under {gate}");
        }
    }
}

#[test]
fn grades_that_are_absent_or_on_easier_terms_do_not_count() {
    assert_eq!(codes(Off, None), []);
    assert_eq!(codes(NoBroken, None), [Code::StrengthMissing]);
    assert_eq!(codes(NoBroken, Some(&run("kept", json!({ "threshold": 81, "cap": 13 })))), []);
    for easier in [json!({ "threshold": 79 }), json!({ "cap": 11 }), json!({ "criteria": [] })] {
        assert_eq!(codes(NoBroken, Some(&run("kept", easier))), [Code::StrengthMissing]);
    }
    let unsought = run("kept", json!({ "baseline": null }));
    assert_eq!(codes(NoBroken, Some(&unsought)), []);
    assert_eq!(codes(NoRegression, Some(&unsought)), [Code::StrengthMissing]);
}

#[test]
fn a_grade_may_not_fall_or_vanish() {
    assert_eq!(codes(NoRegression, Some(&run("weak", landed("AC-1", "weak")))), []);
    assert_eq!(codes(NoRegression, Some(&run("kept", landed("AC-1", "weak")))), []);
    let (fallen, vanished) = (run("weak", landed("AC-1", "kept")), run("kept", landed("AC-2", "unproven")));
    assert_eq!(codes(NoBroken, Some(&fallen)), []);
    assert_eq!(codes(NoRegression, Some(&fallen)), [Code::StrengthRegressed]);
    assert_eq!(codes(NoRegression, Some(&vanished)), [Code::StrengthRegressed]);
    assert_eq!(codes(AllKept, Some(&vanished)), [Code::StrengthRegressed]);
}

#[test]
fn mutants_that_nobody_kills_count_against_the_delivery() {
    assert_eq!(codes(AllKept, Some(&run("kept", json!({ "mutants": tally(8, 1, 1) })))), []);
    for mutants in [tally(8, 2, 1), tally(8, 1, 2)] {
        let run = run("kept", json!({ "mutants": mutants }));
        assert_eq!(codes(NoRegression, Some(&run)), []);
        assert_eq!(codes(AllKept, Some(&run)), [Code::MutantsUnkilled]);
    }
}

#[test]
fn the_config_can_only_raise_the_policy() {
    let settings = |gate: &str, threshold: u8, cap: u8| {
        format!("strength_gate = '{gate}'\nstrength_threshold = {threshold}\nstrength_cap = {cap}\n")
    };
    let policy = format!("schema = 1\nrepository = 'example/shop'\n{}", settings("no-regression", 80, 6));
    let policy = Policy::parse(policy.as_bytes()).unwrap();
    let in_force = |policy, config: &str| {
        let StrengthRule { gate, threshold, cap } = strength_rule(policy, &Config::parse(config.as_bytes()).unwrap());
        format!("{gate} {threshold} {cap}")
    };
    assert_eq!(in_force(None, ""), "off 100% 12");
    assert_eq!(in_force(None, &settings("No-Broken", 50, 3)), "no-broken 50% 3");
    assert_eq!(in_force(Some(&policy), ""), "no-regression 80% 6");
    assert_eq!(in_force(Some(&policy), &settings("off", 50, 3)), "no-regression 80% 6");
    assert_eq!(in_force(Some(&policy), &settings("all-kept", 90, 20)), "all-kept 90% 20");
}

#[test]
fn a_threshold_written_as_a_fraction_is_refused() {
    for threshold in ["0.8", "1.0", "1", "0", "101"] {
        let problem = Config::parse(format!("strength_threshold = {threshold}").as_bytes()).unwrap_err();
        assert!(problem.message.to_string().contains("a whole percentage"), "{problem}");
    }
}

#[test]
fn a_grade_is_found_by_its_criterion_and_an_edit_reads_as_a_line() {
    let edit = json!({ "path": "a.py", "line": 3, "before": "x < 1", "after": "x <= 1" });
    let run = run("weak", json!({ "unkilled": [edit] }));
    assert_eq!(run.of(&"AC-1".parse().unwrap()), run.criteria.first());
    assert_eq!(run.of(&"AC-2".parse().unwrap()), None);
    assert_eq!(run.unkilled[0].to_string(), "a.py:3: x < 1  =>  x <= 1");
}

#[test]
fn the_base_s_grade_stands_in_only_for_one_of_another_method() {
    let judged = |method: u32, on_base: Value| {
        let mut run = serde_json::to_value(run("weak", landed("AC-1", "kept"))).unwrap();
        (run["method"], run["criteria"][0]["on_base"]) = (method.into(), on_base);
        codes(NoRegression, Some(&serde_json::from_value(run).unwrap()))
    };
    assert_eq!(judged(2, json!("weak")), []);
    for (method, on_base) in [(2, json!("kept")), (2, json!(null)), (1, json!("weak"))] {
        assert_eq!(judged(method, on_base), [Code::StrengthRegressed]);
    }
}
