//! The ways in which a case can be named.
//!
//! Runners agree on the order of a name's parts (file, class, groups, title, parameters) and disagree on the
//! punctuation between them. So a name is a sequence of words, and a case matches each sequence that ends with
//! its title and starts where one of its parts does.

use std::fmt;

use super::{TestCase, key::WordsKey};

const SOURCE_EXTENSIONS: [&str; 29] = [
    "c", "cc", "cjs", "cpp", "cs", "cts", "dart", "exs", "feature", "fs", "go", "groovy", "java", "js", "jsx", "kt",
    "mjs", "mts", "php", "py", "rb", "rs", "scala", "sh", "swift", "t", "ts", "tsx", "vue",
];
/// What runners put between the levels of a name whose titles may hold any other punctuation.
pub(super) const LEVELS: [&str; 3] = ["::", " > ", " › "];
/// Between a .NET method and the name that it is displayed by, which a `]` ends.
pub(super) const DISPLAY_NAME: &str = "[shown as ";
/// How many levels of subtests can each be named as a whole.
const MAX_SUBTEST_LEVELS: usize = 8;

pub fn is_source_file(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(_, extension)| SOURCE_EXTENSIONS.contains(&extension))
}

pub fn is_separator(c: char) -> bool {
    matches!(c, '.' | '/' | '\\' | ':' | '#' | '$' | '+') || c.is_whitespace()
}

/// The words of `text`, last first, each with the offset at which it starts.
pub(super) fn words_backwards(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.rsplit(is_separator).filter(|word| !matches!(*word, "" | ">" | "›"));
    words.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// `text` with its punctuation intact, but one space for any spacing or mark between levels.
pub fn plain(text: &str) -> String {
    let chunks = text.split_whitespace().flat_map(|chunk| chunk.split("::"));
    chunks.filter(|chunk| !matches!(*chunk, "" | ">" | "›")).collect::<Vec<_>>().join(" ")
}

/// One way to name a case.
pub struct Spelling {
    pub key: u64,
    /// Which of [`CaseName::endings`] it stops at.
    pub ending: u8,
    /// Whether it has every part of the case's full name.
    pub complete: bool,
}

/// A case's name, taken apart.
pub struct CaseName<'a> {
    case: &'a TestCase,
    /// The file or suite, unless the class or the name already tells it.
    place: Option<&'a str>,
    /// The class, unless the name repeats it.
    class: Option<&'a str>,
    /// Where the title starts in the case's name, after any modules or groups.
    title: usize,
    /// Where the title ends, before any parameters.
    parameters: usize,
}

impl TestCase {
    /// The name of its test, which stands for that test's other parameter sets too.
    pub fn test_name(&self) -> String {
        CaseName::of(self).test()
    }
}

impl fmt::Display for TestCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&CaseName::of(self).written(self.name.len()))
    }
}

impl<'a> CaseName<'a> {
    pub fn of(case: &'a TestCase) -> Self {
        let (name, class, suite) = (&*case.name, &*case.class, case.suite.as_deref());
        let parameters = parameters_start(name, !class.is_empty() && class != name).unwrap_or(name.len());
        let base = &name[..parameters];
        // Jest and Mocha join groups and title with spaces, so only another attribute can tell where they meet.
        let after = |group: &str| base.strip_prefix(group)?.strip_prefix([' ', '.']);
        let class_is_title = suite
            .is_some_and(|suite| name.strip_suffix(class).is_some_and(|groups| groups.trim_end().ends_with(suite)));
        let titles = [
            Some(last_level(base)),
            suite.and_then(after),
            base.strip_suffix(class).filter(|groups| class_is_title && groups.ends_with(' ')).map(|_| class),
        ];
        let title = titles.into_iter().flatten().filter(|title| words_backwards(title).next().is_some());
        let title = base.len() - title.map(str::len).min().unwrap_or(base.len());

        let repeated = class.is_empty() || class == name || class_is_title || after(class).is_some();
        let class = Some(class).filter(|_| !repeated);
        let place = match case.file.as_deref() {
            Some(file) => Some(file).filter(|file| !class.is_some_and(|class| tells_file(class, file))),
            None => suite.filter(|suite| *suite != name && after(suite).is_none()),
        };
        Self { case, place, class, title, parameters }
    }

    /// The full name, up to `end` in the case's own name.
    pub fn written(&self, end: usize) -> String {
        self.join(self.class, end)
    }

    /// The full name without parameters, which all cases of one test share.
    pub fn test(&self) -> String {
        self.join(self.class.map(without_type_index), self.parameters)
    }

    fn join(&self, class: Option<&str>, end: usize) -> String {
        [self.place, class, Some(&self.case.name[..end])].into_iter().flatten().collect::<Vec<_>>().join("::")
    }

    pub fn title(&self) -> &'a str {
        self.tail(self.parameters)
    }

    /// The title and the parameters up to `end`: what every spelling with that ending has to quote exactly.
    pub fn tail(&self, end: usize) -> &'a str {
        &self.case.name[self.title..end]
    }

    pub fn parameters(&self, end: usize) -> &'a str {
        &self.case.name[self.parameters..end]
    }

    /// Where a spelling may stop: before the parameters, after a signature or a level of subtests, or at the end.
    pub fn endings(&self) -> impl Iterator<Item = usize> {
        let (start, parameters) = (self.parameters, &self.case.name[self.parameters..]);
        let mark = if parameters.starts_with('/') { '/' } else { '[' };
        let inner = parameters.match_indices(mark).map(|(at, _)| at).filter(|&at| at > 0).take(MAX_SUBTEST_LEVELS);
        let whole = Some(parameters.len()).filter(|&length| length > 0);
        [0].into_iter().chain(inner).chain(whole).map(move |at| start + at)
    }

    pub fn spell(&self, mut emit: impl FnMut(Spelling)) {
        let case = self.case;
        let class = Some(&*case.class).filter(|class| !class.is_empty());
        let untyped = class.map(without_type_index).filter(|untyped| Some(*untyped) != class);
        let places = [case.file.as_deref(), case.suite.as_deref()];
        for (ending, end) in (0..).zip(self.endings()) {
            let mut emit = |key: &WordsKey, complete| emit(Spelling { key: key.value(), ending, complete });
            let mut title = WordsKey::default();
            words_backwards(self.tail(end)).for_each(|(_, word)| title.push(word));
            emit(&title, false);
            let name = prepend(&title, &case.name[..self.title], self.class.or(self.place).is_none(), &mut emit);
            for class in [class, untyped].into_iter().flatten() {
                let shown = self.class.is_some();
                let in_class = prepend(&name, class, shown && self.place.is_none(), &mut emit);
                for place in places.into_iter().flatten().filter(|_| shown) {
                    prepend(&in_class, place, self.place == Some(place), &mut emit);
                }
            }
            for place in places.into_iter().flatten() {
                prepend(&name, place, self.class.is_none() && self.place == Some(place), &mut emit);
            }
            // `file::title` may leave out the groups in between.
            for file in
                places.into_iter().chain([class]).flatten().filter(|part| self.title > 0 && is_source_file(part))
            {
                prepend(&title, file, false, &mut emit);
            }
        }
    }
}

/// Puts `part` before the words of `key`, emitting a spelling wherever a name may start: never inside a file's name
/// or a sentence.
fn prepend(key: &WordsKey, part: &str, completes: bool, emit: &mut impl FnMut(&WordsKey, bool)) -> WordsKey {
    let is_path = is_source_file(part) || part.contains('/');
    let is_dotted = !is_path && !part.contains(' ');
    let mut key = key.clone();
    for (at, word) in words_backwards(part) {
        key.push(word);
        let before = &part[..at];
        let starts_level = LEVELS.iter().any(|mark| before.ends_with(mark));
        if at > 0 && (is_dotted || starts_level || (is_path && before.ends_with(['/', '\\']))) {
            emit(&key, false);
        }
    }
    if completes || !part.is_empty() {
        emit(&key, completes);
    }
    key
}

/// What follows the last mark between levels. A dot is such a mark only in a name that is no sentence.
pub(super) fn last_level(name: &str) -> &str {
    let dot = Some(".").filter(|_| !name.contains(' ') && !is_source_file(name));
    let ends = LEVELS.into_iter().chain(dot).filter_map(|mark| Some(name.rfind(mark)? + mark.len()));
    &name[ends.max().unwrap_or(0)..]
}

/// Where the parameters start in `test[a-1]`, `test(int)[1]`, `Test/sub`, `test::case_1` or `test with data set #0`.
pub(super) fn parameters_start(name: &str, has_subtests: bool) -> Option<usize> {
    let identifier = name.split(' ').next().unwrap_or(name);
    let is_call = name.ends_with([')', ']']) && !name.contains(") > ") && !name.contains(") › ");
    let is_numbered = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    let starts = [
        identifier.find('[').filter(|_| name.ends_with(']')),
        identifier.find('(').filter(|_| is_call),
        // Surefire 2 writes a signature in braces.
        identifier.find('{').filter(|_| name.ends_with('}') || (name.ends_with(']') && name.contains("}["))),
        identifier.find('/').filter(|_| has_subtests && identifier == name),
        identifier.split_once("::case_").filter(|(_, rest)| is_numbered(rest)).map(|(test, _)| test.len()),
        Some(identifier.len()).filter(|&end| name[end..].starts_with(" with data set ")),
        // Cucumber numbers the examples of an outline.
        [" - #", " - Example #"]
            .iter()
            .find_map(|mark| name.rfind(mark).filter(|at| is_numbered(&name[at + mark.len()..]))),
    ];
    starts.into_iter().flatten().min().filter(|&at| words_backwards(&name[..at]).next().is_some())
}

/// GoogleTest runs a typed test in the classes `Suite/0`, `Suite/1` and so on.
fn without_type_index(class: &str) -> &str {
    let numbered = |index: &str| !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
    class.rsplit_once('/').filter(|(_, index)| numbered(index)).map_or(class, |(suite, _)| suite)
}

/// Whether `class` is made from the path of `file`, as `tests.test_reset.TestLink` is from `tests/test_reset.py`.
fn tells_file(class: &str, file: &str) -> bool {
    let stem = words_backwards(file).nth(1).map(|(_, word)| word);
    class == file || (class.contains(['.', '\\']) && words_backwards(class).any(|(_, word)| Some(word) == stem))
}
