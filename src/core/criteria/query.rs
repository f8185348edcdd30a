//! A test's name as somebody wrote it, which can say more than the report does.
//!
//! A name may be shortened from the left, a whole part at a time, as long as it fits one test. A full name always means
//! that test. The title and its parameters must be exact. A file or class that the report contradicts, or does not
//! mention, never matches. A path may have extra leading folders only if runners usually leave them out, such as `src`
//! and `tests`. Line numbers are ignored, and so is a file's extension where the report has only a module.

use std::{iter, mem};

use super::name::{is_source_file, last_level, parameters_start};

/// Folders that runners leave out of a report because they count paths from inside them.
const TEST_ROOTS: [&str; 8] = ["src/", "test/", "tests/", "e2e/", "spec/", "java/", "kotlin/", "scala/"];
const MAX_ROOTS: usize = 3;

/// One way to understand a written name.
pub(super) struct Interpretation<'a> {
    pub project: Option<&'a str>,
    /// Equally good forms of the name.
    pub forms: Vec<Form<'a>>,
}

/// A name whose file may have been rewritten. The title must lie in the part that is as written.
pub(super) struct Form<'a> {
    pub file: &'a str,
    pub as_written: &'a str,
}

/// The readings of `name`, from the most literal on. The first that matches anything is the one meant.
pub(super) fn readings(name: &str) -> Vec<Interpretation<'_>> {
    let in_project = name.strip_prefix('[').and_then(|rest| rest.split_once("] › ").or(rest.split_once("] > ")));
    let texts = [
        Some((None, name)),
        in_project.map(|(project, rest)| (Some(project), rest)),
        name.strip_suffix("()").map(|method| (None, method)),
    ];
    let mut readings = Vec::new();
    for (project, text) in texts.into_iter().flatten() {
        let mut forms = vec![Form { file: "", as_written: text }];
        let Some((file, as_written)) = split_file(text) else {
            readings.push(Interpretation { project, forms });
            continue;
        };
        let whole = file.strip_prefix("./").unwrap_or(file);
        let paths = iter::successors(Some(whole), |path| TEST_ROOTS.iter().find_map(|root| path.strip_prefix(root)));
        for path in paths.take(1 + MAX_ROOTS) {
            let module = path.rsplit_once('.').map_or(path, |(module, _extension)| module);
            forms.extend([path, module].map(|file| Form { file, as_written }));
            readings.push(Interpretation { project, forms: mem::take(&mut forms) });
        }
    }
    readings
}

/// The title in a written name, as far as it can be told without a report.
pub(super) fn title(name: &str) -> &str {
    let base = parameters_start(name, false).map_or(name, |end| &name[..end]);
    let last = last_level(base);
    last.rsplit_once('#').filter(|_| !last.contains(' ')).map_or(last, |(_class, method)| method)
}

/// Splits `tests/a.spec.ts:3:5 › title` into the file and what follows its line and column.
fn split_file(name: &str) -> Option<(&str, &str)> {
    let (file, mut rest) = name.split_at(name.find([':', ' ', '#'])?);
    let is_digit = |c: char| c.is_ascii_digit();
    while let Some(number) = rest.strip_prefix(':').filter(|number| number.starts_with(is_digit)) {
        rest = number.trim_start_matches(is_digit);
    }
    is_source_file(file).then_some((file, rest))
}
