//! Names that stand for cases without being their titles: a `describe` block, or what a .NET test is displayed as.

use std::collections::BTreeMap;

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
        for (position, case) in cases.iter().enumerate() {
            let (file, project) = (case.file.as_deref(), case.project.as_deref());
            for (class, name) in around(case) {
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
    let mut blocks: Vec<_> = ends.map(|(end, _)| (if class == name { "" } else { class }, &name[..end])).collect();
    // Jest and Mocha join titles with spaces. Only the suite or the class tells where a block's title ends.
    let suite = case.suite.as_deref().filter(|suite| name.strip_prefix(suite).is_some_and(|it| it.starts_with(' ')));
    let is_path = class.contains(|c: char| is_separator(c) && c != ' ');
    let class = Some(class).filter(|class| name.contains(' ') && !name.contains(class) && !is_path);
    blocks.extend(suite.or(class).map(|title| ("", title)));
    blocks
}
