//! `go.mod`.

use super::dependency::{Dependencies, Dependency, malformed};
use crate::documents::{Mistake, Problem, source};

pub(super) fn read(text: &str, found: &mut Dependencies) -> Result<(), Problem> {
    source::check_lines(text)?;
    let mut block: Option<String> = None;
    for (number, line) in (1..).zip(text.lines()) {
        let spaced = line.split("//").next().unwrap_or_default().replace('(', " ( ").replace(')', " ) ");
        let words: Vec<_> = spaced.split_whitespace().map(|word| word.trim_matches(['"', '`'])).collect();
        let understood = match (block.as_deref(), words.as_slice()) {
            (_, []) | (None, [_, "(", ")"]) => Some(()),
            (None, [verb, "("]) => {
                block = Some((*verb).to_owned());
                Some(())
            }
            (Some(_), [")"]) => block.take().map(drop),
            (Some(verb), arguments) => directive(verb, arguments, found),
            (None, [verb, arguments @ ..]) => directive(verb, arguments, found),
        };
        understood.ok_or_else(|| Problem { line: Some(number), ..malformed(line.trim()) })?;
    }
    block.map_or(Ok(()), |_| Err(Problem::new(Mistake::BlockUnclosed)))
}

fn directive(verb: &str, arguments: &[&str], found: &mut Dependencies) -> Option<()> {
    let module = match (verb, arguments) {
        ("require", [module, _]) | ("replace", [.., "=>", module, _]) => module,
        ("replace", [.., "=>", folder]) => return folder.starts_with(['.', '/']).then_some(()),
        // A tool comes from a module that `require` lists.
        ("module" | "go" | "toolchain" | "godebug" | "exclude" | "retract" | "tool" | "ignore", _) => return Some(()),
        _ => return None,
    };
    // An escape in a quoted path could spell any module.
    (!module.contains('\\')).then(|| found.extend([Dependency::Package((*module).to_owned())]))
}
