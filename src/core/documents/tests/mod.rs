mod contract;
mod delta;
mod living_spec;
mod manifests;
mod plan;
mod review;
mod spec;

use std::fmt::Debug;

use proptest::{
    prelude::*,
    test_runner::{Config as Runs, RngSeed},
};

use super::*;
use crate::names::{Id, RepoPath};

fn id(text: &str) -> Id {
    text.parse().unwrap()
}

fn texts(values: &[impl ToString]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

/// The text as a Windows editor saves it.
fn from_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Replaces text that must be there.
#[track_caller]
fn edit(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from:?} is not in the sample");
    text.replacen(from, to, 1)
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T, Problem>, line: usize, cause: &str) {
    let problem = result.expect_err(cause);
    assert!(problem.message.to_string().contains(cause), "{problem} does not say {cause:?}");
    assert_eq!(problem.line, Some(line), "{problem}");
}

fn seeded() -> Runs {
    Runs { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Runs::default() }
}

#[test]
fn an_empty_config_has_the_defaults() {
    let config = Config::parse(b"").unwrap();
    assert_eq!(config, Config::default());
    assert_eq!((config.trust, config.require_proof, config.strict_criteria), (TrustSetting::Optional, false, true));
    assert_eq!((config.review_rounds, config.verify_timeout_minutes), (None, 60));
}

#[test]
fn a_config_reads_the_same_however_it_is_saved() {
    let text =
        "schema = 1\ntrust = \"Required\"\nexempt_paths = \"docs/**\"\nreview_rounds = 2\nstrict_criteria = false\n";
    let config = Config::parse(text.as_bytes()).unwrap();
    assert_eq!((config.trust, config.review_rounds, config.strict_criteria), (TrustSetting::Required, Some(2), false));
    assert_eq!(config.exempt_paths.patterns(), ["docs/**"]);
    assert_eq!(Config::parse(from_windows(text).as_bytes()).unwrap(), config);
    assert_eq!(Config::parse(&utf16(text)).unwrap(), config);
}

#[test]
fn a_config_refuses_what_it_does_not_know() {
    assert_refused(Config::parse(b"name = 'a'\ntrsut = 'required'"), 2, "trsut");
    assert_refused(Config::parse(b"trust = 'yes'"), 1, "optional or required");
    assert_refused(Config::parse(b"verify_timeout_minutes = 0"), 1, "nonzero");
    assert!(Config::parse(b"schema = 2").unwrap_err().message.to_string().contains("schema 2"));
}

#[test]
fn unreadable_bytes_are_refused_with_the_cause() {
    assert_refused(LivingSpec::parse(b"# a\n\ncaf\xe9\n"), 3, "UTF-8");
    assert_refused(LivingSpec::parse(&utf16("# a")), 1, "UTF-8");
    assert_refused(LivingSpec::parse(b"# a\nb\0"), 2, "NUL");
    assert_refused(LivingSpec::parse(b"# a\nb\r### REQ-1: c"), 2, "carriage return");
    assert!(Plan::parse(&vec![b'a'; MAX_DOCUMENT_BYTES + 1]).unwrap_err().message.to_string().contains("16 MiB"));
    assert!(Plan::parse(&vec![b'\n'; 600_000]).unwrap_err().message.to_string().contains("lines"));
}

#[test]
fn every_path_has_one_place() {
    let slug = || "a".parse().unwrap();
    for (path, place) in [
        ("src/main.rs", Place::Project),
        (".countersign-notes/x", Place::Project),
        ("lib/.countersign/config.toml", Place::Project),
        (".countersign/config.toml", Place::Config),
        (".countersign/config.toml/x", Place::Misplaced),
        (".countersign/contract.md", Place::Contract),
        (".countersign/decisions/dec-001-use-postgres.md", Place::Decision(id("DEC-001"))),
        (".countersign/decisions/DEC-001-a/b.md", Place::OtherOwn),
        (".countersign/decisions/DEC-.md", Place::OtherOwn),
        (".countersign/decisions/DEC-1x.md", Place::OtherOwn),
        (".countersign/specs/auth.md", Place::LivingSpec("auth".parse().unwrap())),
        (".countersign/deliveries/a/spec.md", Place::Spec(slug())),
        (".countersign/deliveries/a/plan.md", Place::Plan(slug())),
        (".countersign/deliveries/a/old/plan.md", Place::InDelivery(slug())),
        (".countersign/deliveries/a", Place::Misplaced),
        (".countersign/deliveries/a b/spec.md", Place::Misplaced),
        (".countersign/deliveries", Place::Misplaced),
        (".countersign/specs/old/auth.md", Place::Misplaced),
        (".countersign/specs", Place::Misplaced),
        (".countersign", Place::Misplaced),
        (".Countersign/config.toml", Place::Misplaced),
    ] {
        assert_eq!(Place::of(&RepoPath::new(path)), place, "{path}");
    }
}

#[test]
fn a_decision_is_named_by_its_file() {
    let path = paths::decision(&id("DEC-002"), "Usar ../Postgres, según él");
    assert_eq!(path.to_string(), ".countersign/decisions/DEC-002-usar-postgres-segun-el.md");
    let decision = Decision::parse(id("DEC-002"), b"# dec-002: Use Postgres\n\nIt has transactions.").unwrap();
    assert_eq!((decision.title.as_str(), decision.unfinished.len()), ("Use Postgres", 0));
    assert_eq!(Decision::parse(id("DEC-002"), b"# Use Postgres\n## Why").unwrap().unfinished.len(), 1);
    assert_refused(Decision::parse(id("DEC-002"), b"# DEC-001: Use Postgres\n\nText."), 1, "DEC-002");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damage_is_read_or_refused_at_a_line_of_the_file(
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[-`*_#>\\[\\]():é\\\\\" \n]{1,3}|<!--|-->|```"), 1..6),
    ) {
        for sample in [spec::SAMPLE, plan::SAMPLE, review::SAMPLE, living_spec::SAMPLE, contract::SAMPLE] {
            let mut text = sample.to_owned();
            for (place, inserted) in &edits {
                text.insert_str(text.floor_char_boundary(place.index(text.len())), inserted);
            }
            let bytes = text.as_bytes();
            let living = LivingSpec::parse(bytes);
            let requirements = living.iter().flat_map(|living| &living.requirements);
            let wording: Vec<_> = requirements.flat_map(|found| [found.unfinished(), found.unmeasurable()]).flatten().collect();
            let refusals = [Spec::parse(bytes).err(), Plan::parse(bytes).err(), Review::parse(bytes).err(), Contract::parse(bytes).err(), living.err()];
            for line in refusals.into_iter().flatten().chain(wording).filter_map(|problem| problem.line) {
                prop_assert!((1..=text.lines().count()).contains(&line));
            }
        }
    }
}
