use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::*;
use crate::say;

fn placeholders(catalogue: &Catalogue) -> BTreeMap<&str, BTreeSet<&str>> {
    fn names(text: &str) -> BTreeSet<&str> {
        text.split('{').skip(1).map(|piece| piece.split_once('}').unwrap().0).collect()
    }
    catalogue.iter().map(|(key, text)| (*key, names(text))).collect()
}

#[test]
fn both_catalogues_have_the_same_keys_and_placeholders() {
    let (english, spanish) = (placeholders(&ENGLISH), placeholders(&SPANISH));
    let keys = english.keys().chain(spanish.keys());
    let differing: Vec<_> = keys.filter(|key| english.get(**key) != spanish.get(**key)).collect();
    assert!(differing.is_empty(), "{differing:?}");
}

#[test]
fn the_code_uses_exactly_the_keys_of_the_catalogue() {
    let call = Regex::new(r#"(?:phrase|say!)\(\s*(?:in language\(\),\s*)?"([^"]+)""#).unwrap();
    let mut used = BTreeSet::new();
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/..")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            used.extend(call.captures_iter(&std::fs::read_to_string(path).unwrap()).map(|found| found[1].to_owned()));
        }
    }
    let known: BTreeSet<_> = ENGLISH.keys().filter(|key| !key.starts_with("term.")).map(ToString::to_string).collect();
    let differing: Vec<_> = used.symmetric_difference(&known).collect();
    assert!(differing.is_empty(), "{differing:?}");
}

#[test]
fn values_and_ids_are_never_translated_or_filled_in() {
    assert_eq!(term(&"decision:DEC-001"), "decision:DEC-001");
    Choice { messages: Language::Spanish, templates: Language::English }.adopt();
    assert_eq!(term(&"decision:DEC-001"), "decisión:DEC-001");
    let said = say!("inbox.could-not-be-judged", branch = "{cause}", cause = "spec");
    assert_eq!(said, "No se pudo evaluar {cause}: spec");
}
