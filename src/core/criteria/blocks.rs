//! Names that stand for cases without being their titles: a `describe` block, or what a .NET test is displayed as.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    TestCase,
    name::{DISPLAY_NAME, LEVELS, is_separator},
};

/// How many levels of blocks can each be named.
const MAX_LEVELS: usize = 8;

pub(super) struct Blocks {
    /// Each block as if it were a case, so that it is named by the rules for a test.
    pub heads: Vec<TestCase>,
    /// The positions of each one's cases.
    pub members: Vec<Vec<usize>>,
}

impl Blocks {
    pub fn of(cases: &[TestCase]) -> Self {
        let mut blocks: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        let titles: BTreeSet<&str> = cases.iter().filter_map(spaced_title).collect();
        for (position, case) in cases.iter().enumerate() {
            let (file, project) = (case.file.as_deref(), case.project.as_deref());
            // One case shows that a title is a block's. All that begin with it belong, or a skipped one could be left out.
            let starts = beginnings(&case.name).chain(beginnings(&case.class)).chain([&*case.class]);
            let within: BTreeSet<&str> = starts.filter(|start| titles.contains(start)).collect();
            for (class, name) in around(case).into_iter().chain(within.into_iter().map(|title| ("", title))) {
                blocks.entry((file, project, class, name)).or_default().push(position);
            }
        }
        let head = |(file, project, class, name): (Option<&str>, Option<&str>, &str, &str)| TestCase {
            class: class.into(),
            name: name.into(),
            file: file.map(Into::into),
            project: project.map(Into::into),
            ..TestCase::default()
        };
        let (heads, members) = blocks.into_iter().map(|(block, members)| (head(block), members)).unzip();
        Self { heads, members }
    }
}

/// The class and the name of each block that holds the case.
fn around(case: &TestCase) -> Vec<(&str, &str)> {
    let (class, name) = (&*case.class, &*case.name);
    if let Some(shown) = name.split_once(DISPLAY_NAME).and_then(|(_, rest)| rest.strip_suffix(']')) {
        return vec![(class, shown)];
    }
    // A Rust module is no block: it could take the name of a test that is gone.
    let marks = LEVELS.into_iter().filter(|mark| mark.starts_with(' '));
    let ends = marks.flat_map(|mark| name.match_indices(mark).take(MAX_LEVELS));
    ends.map(|(end, _)| (if class == name { "" } else { class }, &name[..end])).collect()
}

fn beginnings(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(' ').map(move |(end, _)| &text[..end])
}

/// Jest and Mocha join titles with spaces. Only the suite or the class tells where a block's title ends.
fn spaced_title(case: &TestCase) -> Option<&str> {
    let (class, name) = (&*case.class, &*case.name);
    let suite = case.suite.as_deref().filter(|suite| name.strip_prefix(suite).is_some_and(|it| it.starts_with(' ')));
    let is_path = class.contains(|c: char| is_separator(c) && c != ' ');
    let class = Some(class).filter(|class| name.contains(' ') && !name.contains(class) && !is_path);
    suite.or(class).filter(|_| !name.contains(DISPLAY_NAME))
}
