//! Finds the cases of a report that a test in the source stands for.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Citation, SourceTest, lexer::Syntax};
use crate::{
    criteria::{
        TestCase, TestOutcome,
        name::{CaseName, is_separator, is_source_file, plain},
    },
    names::{Id, RepoPath},
};

/// The name of any case that is reported only by its number, as Gradle's `[1] admin` is.
pub(super) const NUMBERED: &str = "[";

/// Adds each citation to the cases of the test that it stands in. A citing test that the report lacks becomes a case
/// that did not run, so that leaving it out of a run proves nothing.
pub fn cite(cases: &mut Vec<TestCase>, citations: &[Citation]) {
    let mut tests: BTreeMap<(&RepoPath, &SourceTest), BTreeSet<&Id>> = BTreeMap::new();
    for Citation { file, id, test, .. } in citations {
        if let Some(test) = test {
            tests.entry((file, test)).or_default().insert(id);
        }
    }
    if tests.is_empty() {
        return;
    }
    let finder = CaseFinder::new(cases);
    for ((file, test), ids) in tests {
        let found = finder.find(cases, file, test);
        for &at in &found {
            cases[at].cites.extend(ids.iter().copied().cloned());
        }
        if found.is_empty() {
            let name = test.groups.iter().chain([&test.title]).cloned().collect::<Vec<_>>().join("::").into();
            let path = String::from_utf8_lossy(file.as_bytes());
            let (file, cites) = (Some((*path).into()), ids.into_iter().cloned().collect());
            cases.push(TestCase { name, file, outcome: TestOutcome::NotRun, cites, ..TestCase::default() });
        }
    }
}

pub struct CaseFinder(CasesByTitle);

impl CaseFinder {
    pub fn new(cases: &[TestCase]) -> Self {
        Self(CasesByTitle::of(cases))
    }

    /// The positions of a test's cases. `cases` starts with those that the finder was made of.
    pub fn find(&self, cases: &[TestCase], file: &RepoPath, test: &SourceTest) -> Vec<usize> {
        let path = String::from_utf8_lossy(file.as_bytes());
        let language = Syntax::of(file.file_name());
        let candidates = self.0.find(test, language == Some(Syntax::Script), stem(&path)).into_iter();
        let fits: Vec<_> =
            candidates.filter_map(|at| Some((fit(language?, &path, test, cases.get(at)?)?, at))).collect();
        let best = fits.iter().map(|(fit, _)| *fit).max();
        fits.into_iter().filter(|(fit, _)| Some(*fit) == best).map(|(_, at)| at).collect()
    }
}

/// The cases by every text that could be their title in the source.
struct CasesByTitle(BTreeMap<String, Namesakes>);

#[derive(Default)]
struct Namesakes {
    all: Vec<usize>,
    /// Built where there are many, so that ten thousand `test_init`s are not each compared with all the others.
    by_place: HashMap<String, Vec<usize>>,
}

impl CasesByTitle {
    fn of(cases: &[TestCase]) -> Self {
        const MANY: usize = 16;
        let mut titles: BTreeMap<String, Namesakes> = BTreeMap::new();
        for (position, case) in cases.iter().enumerate() {
            let name = CaseName::of(case);
            // Go reports a suite's method as a subtest.
            let method = name.parameters(case.name.len()).split('/').nth(1).filter(|it| it.starts_with("Test"));
            let numbered = Some(NUMBERED).filter(|_| case.name.starts_with(NUMBERED));
            // Rust's `test_case` makes a module of the function.
            let module = case.name.rsplit("::").nth(1);
            let texts =
                [Some(name.title()), Some(name.tail(case.name.len())), Some(&case.name), method, numbered, module];
            for text in texts.into_iter().flatten().collect::<BTreeSet<_>>() {
                titles.entry(plain(text)).or_default().all.push(position);
            }
        }
        for Namesakes { all, by_place } in titles.values_mut().filter(|namesakes| namesakes.all.len() > MANY) {
            for &position in all.iter() {
                let case = &cases[position];
                let places = [Some(&*case.class), case.file.as_deref(), case.suite.as_deref(), Some(&case.name)];
                for word in places.into_iter().flatten().flat_map(words).collect::<BTreeSet<_>>() {
                    by_place.entry(word.to_owned()).or_default().push(position);
                }
            }
        }
        Self(titles)
    }

    fn find(&self, test: &SourceTest, is_script: bool, stem: &str) -> BTreeSet<usize> {
        let whole = test.groups.iter().chain([&test.title]).cloned().collect::<Vec<_>>().join(" ");
        let names = [&test.title].into_iter().chain(is_script.then_some(&whole)).chain(&test.aliases);
        let mut found = BTreeSet::new();
        for name in names.map(|name| plain(name)) {
            let pieces = if is_script { fixed_pieces(&name) } else { vec![name.as_str()] };
            let from_first = self.0.range(pieces[0].to_owned()..).take_while(|(title, _)| title.starts_with(pieces[0]));
            let fitting = from_first.take(if pieces.len() == 1 { 1 } else { usize::MAX });
            for (_, namesakes) in fitting.filter(|(title, _)| fills(&pieces, title)) {
                found.extend(namesakes.by_place.get(stem).unwrap_or(&namesakes.all));
            }
        }
        found
    }
}

/// What a title keeps, whatever fills its `%s`, `$name` and `${value}`. There is at least one piece.
fn fixed_pieces(title: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(rest) = title.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
        let length = match rest {
            [b'%', b's' | b'd' | b'i' | b'f' | b'j' | b'o' | b'p' | b'#' | b'$' | b'%', ..] => 2,
            [b'$', b'{', ..] => rest.iter().position(|&byte| byte == b'}').map_or(rest.len(), |end| end + 1),
            [b'$', name @ ..] => {
                match name.iter().take_while(|it| it.is_ascii_alphanumeric() || b"_.".contains(it)).count() {
                    0 => 0,
                    length => 1 + length,
                }
            }
            _ => 0,
        };
        if length > 0 {
            pieces.push(&title[start..at]);
            start = at + length;
        }
        at += length.max(1);
    }
    pieces.push(&title[start..]);
    pieces
}

/// Whether `text` is the pieces with anything between them.
fn fills(pieces: &[&str], text: &str) -> bool {
    let [first, middle @ .., last] = pieces else { return pieces == [text] };
    let inside = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inside.and_then(|inside| middle.iter().try_fold(inside, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(is_separator).filter(|word| !matches!(*word, "" | ">" | "›"))
}

fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path)
}

/// How many words two paths share at their ends, and whether that is all of the shorter.
fn shared_end(one: &[&str], other: &[&str]) -> (usize, bool) {
    let same = |(one, other): &(&&str, &&str)| one.split(['-', '_']).eq(other.split(['-', '_']));
    let count = one.iter().rev().zip(other.iter().rev()).take_while(same).count();
    (count, count == one.len().min(other.len()))
}

/// How well a case with the right title fits the test's place. `None` if the report contradicts it.
fn fit(language: Syntax, path: &str, test: &SourceTest, case: &TestCase) -> Option<usize> {
    let file: Vec<&str> = words(path).collect();
    let mut places = [case.file.as_deref(), case.suite.as_deref(), Some(&*case.class)].into_iter().flatten();
    let reported_file = places.find(|place| is_source_file(place) && !place.contains(' '));
    let in_file = reported_file.map_or((0, true), |reported| shared_end(&file, &words(reported).collect::<Vec<_>>()));
    let (module, groups) = (file.split_last()?.1, test.groups.iter().map(String::as_str));
    let class: Vec<&str> = words(&case.class).collect();
    let (count, fits) = match language {
        Syntax::Script => return script_fit(test, case).filter(|_| in_file.1).map(|fit| fit + in_file.0),
        Syntax::Python => shared_end(&module.iter().copied().chain(groups).collect::<Vec<_>>(), &class),
        Syntax::Java => {
            let package = module.split_last()?.1.iter().copied();
            let (count, _) = shared_end(&package.chain(groups).collect::<Vec<_>>(), &class);
            (count, count >= test.groups.len().min(class.len()))
        }
        Syntax::Go => {
            let folders: Vec<&str> = words(path.rsplit_once('/').map_or("", |(folders, _)| folders)).collect();
            let (count, whole) = shared_end(&folders, &class);
            let package = test.groups.first().map(|package| package.trim_end_matches("_test"));
            let is_named_so = package == class.last().copied();
            (count + usize::from(is_named_so), whole || count > 0 || is_named_so || package == Some("main"))
        }
        Syntax::Rust => rust_fit(module, test, case, &class)?,
    };
    fits.then_some(count)
}

/// The report must hold the groups, unless it gives the title alone.
fn script_fit(test: &SourceTest, case: &TestCase) -> Option<usize> {
    let whole = plain(&test.groups.iter().chain([&test.title]).cloned().collect::<Vec<_>>().join(" "));
    let (name, title) = (plain(&case.name), plain(&test.title));
    let in_class = || format!("{} {name}", plain(&case.class));
    let pieces = fixed_pieces(&whole);
    let is_whole = fills(&pieces, &name) || fills(&pieces, &in_class());
    let is_alone = !case.name.contains(" > ") && !case.name.contains(" › ") && fills(&fixed_pieces(&title), &name);
    (is_whole || is_alone).then_some(usize::from(is_whole))
}

/// nextest's class is the crate and the binary, and its name is the path from there.
fn rust_fit(module: &[&str], test: &SourceTest, case: &TestCase, class: &[&str]) -> Option<(usize, bool)> {
    let find = |roots: &[&str]| module.iter().position(|folder| roots.contains(folder));
    let root = find(&["src"]).or_else(|| find(&["tests", "benches", "examples"]));
    let inside = module.iter().skip(root.map_or(0, |root| root + 1)).copied();
    let inside = inside.filter(|name| !matches!(*name, "lib" | "main" | "mod"));
    let expected: Vec<&str> = inside.chain(test.groups.iter().map(String::as_str)).collect();
    let modules: Vec<&str> = case.name.split("::").take_while(|part| *part != test.title).collect();
    let reported: Vec<&str> = class.iter().chain(&modules).copied().collect();
    let (count, whole) = shared_end(&expected, &reported);
    let crate_folder = root.and_then(|root| module.get(root.checked_sub(1)?..root)).unwrap_or_default();
    let (in_crate, _) = shared_end(crate_folder, class.get(..1).unwrap_or_default());
    Some((count + in_crate, whole && modules.len() <= expected.len()))
}
