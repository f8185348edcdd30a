//! The rows of `docs/limits.md`, and the checks that keep that page true.

mod documents;
mod keeping;
mod others;

use std::fs;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn every_row_of_the_page_has_a_test() {
    let files = walkdir::WalkDir::new(format!("{ROOT}/tests")).into_iter().map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let tests: String = sources.map(|path| fs::read_to_string(path).unwrap()).collect();
    let untested: Vec<_> = stated_limits().filter(|(name, _)| !tests.contains(&format!("\"{name}\""))).collect();
    assert_eq!(untested, []);
}

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}
