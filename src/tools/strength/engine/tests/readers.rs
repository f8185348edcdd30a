//! Property tests of what reads a run's output. The project's tests write all of it, and may be ended at any byte.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

use super::super::{
    Trials,
    failure::{has_failed, read_libtest, read_report},
    lcov,
    quick::{Rehearsed, read_answers},
    select::Chosen,
    trace::{Likeness, Trace, number},
    trial::{CodeState, Trial, TrialTask},
};
use crate::{
    criteria::{Report, TestCase, TestOutcome},
    names::Digest,
};

const TRACE: &str = "((hit|last|shape|case|ticks|on|spun|raised|-1|[0-3]|9{1,25}|é|\\PC)[ \t\n]){0,40}";
const OUTPUT: &str = r"((test t[0-3] \.{3} (ok|FAILED)|---- t9 stdout ----|Running|\(a-1\)|\PC)[ \n]){0,20}";
const REPORT: &str = "(<testcase name='[ab]'>(<failure>(a|&lt;|&odd;|<b/>|<!\\[CDATA\\[<]]>){0,3}</failure>|<error message='&odd;'/>|\
                      <skipped>a</skipped>|<testcase name='c'/>|a){0,3}</testcase>|<failure>a</failure>){0,5}";
const LCOV: &str = "((SF:|DA:|\\./|a|,|-|[0-9]{1,22}|e[0-9]{1,3}|inf|NaN|é|\\PC)\n?){0,30}";

/// Three tasks of two cases each.
fn tasks() -> [TrialTask; 3] {
    let case = |name: &str| Chosen::of(&TestCase { name: name.into(), ..TestCase::default() }, &[]);
    let tests = BTreeSet::from(["a", "b"].map(case));
    [(); 3].map(|()| TrialTask {
        code: CodeState::Restored,
        tests: tests.clone(),
        is_afresh: false,
        ticks: 0,
        needs_one_kill: false,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_trace_that_is_cut_short_says_only_what_the_whole_does(text in TRACE, cut: Index) {
        let cut = String::from_iter(text.chars().take(cut.index(text.len() + 1)));
        let [whole, part] = [&text, &cut].map(|text| Trace::read(text));
        prop_assert!(part.reach.under.is_subset(&whole.reach.under) && part.reach.reached.is_subset(&whole.reach.reached));
        prop_assert!(whole.has_spun >= part.has_spun && whole.was_switched_on >= part.was_switched_on);
        prop_assert_eq!(whole.reach.likeness(&part.reach.shapes), Likeness::SameTypes);
        prop_assert!(whole.reach.under.iter().all(|(_, mutant)| whole.reach.reached.contains(mutant)));
    }

    #[test]
    fn no_case_that_meets_a_mutant_is_said_to_miss_it(
        hits in vec(("(a|a b|a\\[é 1\\]|)", (0..3_usize, 0..3_usize)), 0..12),
        ending in "\r?\n",
    ) {
        let line = |(case, mutant): &(String, _)| format!("case {case}{ending}hit {} -1{ending}", number(*mutant));
        let reach = Trace::read(&String::from_iter(hits.iter().map(line))).reach;
        for (case, _) in &hits {
            for mutant in &reach.reached {
                let meets = hits.iter().any(|(other, hit)| hit == mutant && (other == case || other.is_empty()));
                prop_assert_eq!(reach.may_meet(case, *mutant), meets);
            }
        }
        prop_assert!(hits.iter().all(|(_, mutant)| reach.may_meet("unseen", *mutant)));
    }

    #[test]
    fn the_cache_gives_back_what_any_trace_showed(text in TRACE) {
        let trial = Trial { reach: Trace::read(&text).reach, ..Trial::default() };
        let written = serde_json::to_string(&BTreeMap::from([(Digest::of("key"), trial)])).unwrap();
        let read: Trials = serde_json::from_str(&written).unwrap();
        prop_assert_eq!(serde_json::to_string(&read).unwrap(), written);
    }

    #[test]
    fn a_task_is_answered_only_by_a_whole_line_of_its_own(
        runs in vec((0..5_usize, vec((0..3_usize, any::<bool>()), 0..3)), 0..6),
        cut: Index,
    ) {
        let lines = |(task, endings): &(usize, Vec<(usize, bool)>)| {
            let ending = |&(at, passed): &(usize, bool)| if passed { (at, "passed", "") } else { (at, "failed", "why") };
            let endings = Vec::from_iter(endings.iter().map(ending));
            format!("[{task}, null]\n{}\n", serde_json::json!([task, [endings, "on\n"]]))
        };
        let text = String::from_iter(runs.iter().map(lines));
        let text = &text[..cut.index(text.len() + 1)];
        let tasks = tasks();
        for (task, rehearsed) in read_answers(text, &Vec::from_iter(&tasks)).into_iter().enumerate() {
            let own = |line: &&str| line.starts_with(&format!("[{task},"));
            let begun = text.lines().filter(own).filter(|line| line.ends_with("null]")).count();
            let ended = text.lines().filter(own).filter(|line| line.ends_with("n\"]]")).count();
            prop_assert_eq!(matches!(rehearsed, Rehearsed::Suspect), begun != ended);
            if let Rehearsed::Answered(answer) = rehearsed {
                prop_assert_eq!(answer.trace, "on\n".repeat(ended));
                prop_assert!(answer.ran.len() >= 2 || answer.ran.iter().any(|it| has_failed(&it.case)));
            }
        }
    }

    #[test]
    fn what_a_rust_test_prints_is_no_other_test_s_outcome(passed in vec(any::<bool>(), 1..5), printed in OUTPUT) {
        let verdict = |(at, passed): (usize, &bool)| format!("test t{at} ... {}\n", if *passed { "ok" } else { "FAILED" });
        let verdicts = String::from_iter(passed.iter().enumerate().map(verdict));
        let ran = read_libtest(format!("{verdicts}---- t0 stdout ----\n{printed}").as_bytes(), "");
        let outcomes = ran.iter().take(passed.len()).map(|it| it.case.outcome == TestOutcome::Passed);
        prop_assert_eq!(Vec::from_iter(outcomes), passed);
    }

    #[test]
    fn reading_accounts_changes_no_case_and_gives_none_to_one_that_passed(pieces in REPORT) {
        let report = format!("<testsuite>{pieces}</testsuite>");
        let (ran, plain) = (read_report(report.as_bytes()), Report::read(report.as_bytes()).unwrap());
        prop_assert!(ran.iter().all(|it| it.account.is_empty() || has_failed(&it.case)));
        prop_assert_eq!(Vec::from_iter(ran.into_iter().map(|it| it.case)), plain.tests);
    }

    #[test]
    fn lcov_gives_each_file_its_own_lines_whatever_came_before(
        junk in LCOV,
        records in vec(("x[12]\\.py", vec((1..9_usize, 0..3_u8), 1..5)), 0..4),
        ending in "\r?\n",
    ) {
        let (mut text, mut expected) = (junk + "\n", BTreeMap::<_, lcov::RunLines>::new());
        for (file, lines) in &records {
            text += &format!("SF:{file}{ending}");
            for (line, hits) in lines {
                text += &format!("DA:{line},{hits}{ending}");
                *expected.entry(file.as_bytes()).or_default().entry(*line).or_default() |= *hits > 0;
            }
        }
        let mut read = lcov::read(text.as_bytes());
        read.retain(|file, _| file.starts_with(b"x") && file.ends_with(b".py"));
        prop_assert_eq!(read, expected);
    }
}
