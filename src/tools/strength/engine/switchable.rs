//! A source file rewritten to hold all its mutants at once, so that one build or one import serves them all.
//!
//! Each edit becomes a choice between the old code and the new, and each function's body reports what it hands back.
//! Both call the language's `switch` file, which reads from the scratch copy which mutant is on.

use std::{cmp::Reverse, collections::BTreeSet, fs, io, ops::Range, path::Path};

use bstr::ByteSlice;

use super::{
    MutationTarget, SourceFile,
    body::{Body, indentation},
    languages::{Language, Switch},
    scratch::Scratch,
    select::ends_with,
    source::{Change, Mutant, gap, quoted},
    trace::{MutantIndex, number},
};

pub(super) const JAVASCRIPT: &str = include_str!("languages/switch.js");
const RUST_FILE: &str = "countersign_switch.rs";

#[derive(Default)]
pub(super) struct Switchable {
    pub text: Vec<u8>,
    /// Where each mutant's site lies in that text, with all that was put around it. Outer ones come first.
    spans: Vec<(Range<usize>, usize)>,
}

/// Text to go around some code.
struct Wrapping {
    site: Range<usize>,
    before: Vec<u8>,
    after: Vec<u8>,
    mutant: Option<usize>,
}

/// Writes the files that switchable code loads.
pub(super) fn install(scratch: &Scratch) -> io::Result<()> {
    let folder = scratch.helpers();
    let home = format!("{:?}", folder.parent().unwrap_or(&folder).to_string_lossy());
    fs::create_dir_all(scratch.beside("programs"))?;
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("countersign_switch.py"), include_str!("languages/switch.py"))?;
    fs::write(folder.join(RUST_FILE), include_str!("languages/switch.rs.in").replace("{home}", &home))
}

impl Switchable {
    /// `unbuilt` are the mutants to leave out.
    pub fn of(
        (file, source): (usize, &SourceFile),
        is_crate: bool,
        unbuilt: &BTreeSet<MutantIndex>,
        helpers: &Path,
        output: &Path,
    ) -> Option<Self> {
        let (switch, text) = (source.rules.switch.as_ref()?, &source.text);
        let point = |at, text: String| Wrapping { site: at..at, before: text.into(), after: Vec::new(), mutant: None };
        let mut wrappings = Vec::new();
        if !source.mutants.is_empty() {
            let first_line =
                if text.starts_with(b"#!") { text.find_byte(b'\n').map_or(text.len(), |end| end + 1) } else { 0 };
            let bom = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
            let preamble = switch.preamble.replace("{folder}", &quoted(helpers)).replace("{output}", &quoted(output));
            wrappings.extend([
                point(first_line + bom, switch.heading.clone()),
                point(source.preamble_at.max(bom), preamble),
            ]);
        }
        let mut enclosing: Vec<usize> = Vec::new();
        for (at, mutant) in source.mutants.iter().enumerate() {
            let (site, id) = (mutant.site.clone(), number((file, at)).to_string());
            let around = |site: Range<usize>, template: &str| Wrapping::of(site, &template.replace("{id}", &id));
            let mut wrapping = match &mutant.change {
                _ if unbuilt.contains(&(file, at)) => around(site, "{old}"),
                Change::Edit { range, replacement, operator } => {
                    let mut wrapping = around(site.clone(), operator.switched.as_ref().unwrap_or(&switch.edit));
                    let edited = [&text[site.start..range.start], replacement, &text[range.end..site.end]].join(&b' ');
                    wrapping.before = wrapping.before.replacen("{mutant}", edited, 1);
                    wrapping
                }
                Change::Result(body) => {
                    let mut wrapping = around(site.clone(), &body_template(switch, body, text));
                    if switch.is_indented {
                        enclosing.retain(|end| *end > site.start);
                        wrapping.before = opened_block(text, mutant, body, &wrapping.before, enclosing.len());
                        enclosing.push(site.end);
                        let inside = source.line_starts.partition_point(|start| *start <= site.start);
                        let inside = source.line_starts[inside..].iter().take_while(|start| **start < site.end);
                        wrappings.extend(inside.map(|start| point(*start, " ".into())));
                    }
                    if body.returns {
                        let margin = wrapping.before.rsplit_str("\n").next().filter(|_| switch.is_indented);
                        let ending = switch.no_result.replace("{id}", &id);
                        wrapping.after =
                            [b"\n", margin.unwrap_or_default(), ending.as_bytes(), &wrapping.after].concat();
                    }
                    wrappings.push(Wrapping { mutant: Some(at), ..wrapping });
                    wrappings.extend(body.results.iter().map(|result| around(result.clone(), &switch.result)));
                    continue;
                }
            };
            wrapping.mutant = Some(at);
            wrappings.push(wrapping);
        }
        let mut switchable = Self::assemble(text, wrappings);
        switchable.text.extend(
            match source.language {
                Language::JavaScript if !source.mutants.is_empty() => format!("\n;{JAVASCRIPT}"),
                Language::Rust if is_crate => {
                    format!("\n#[path = {:?}]\nmod _countersign;\n", helpers.join(RUST_FILE).to_string_lossy())
                }
                _ => String::new(),
            }
            .bytes(),
        );
        Some(switchable)
    }

    /// Of two wrappings of one site, the earlier goes around the later. Text at a point comes before either.
    fn assemble(old: &[u8], mut wrappings: Vec<Wrapping>) -> Self {
        wrappings.sort_by_key(|Wrapping { site, .. }| (site.start, !site.is_empty(), Reverse(site.end)));
        let (mut new, mut copied) = (Self::default(), 0);
        let mut append = |text: &mut Vec<u8>, up_to: usize, insertion: &[u8]| {
            for piece in [old.get(copied..up_to).unwrap_or_default(), insertion] {
                text.extend(gap(text, piece));
                text.extend(piece);
            }
            copied = copied.max(up_to);
        };
        let end = Wrapping { site: old.len()..old.len(), before: Vec::new(), after: Vec::new(), mutant: None };
        let mut open: Vec<(&Wrapping, Option<usize>)> = Vec::new();
        for next in wrappings.iter().chain([&end]) {
            while let Some((inner, span)) = open.pop_if(|(inner, _)| inner.site.end <= next.site.start) {
                append(&mut new.text, inner.site.end, &inner.after);
                if let Some((span, _)) = span.and_then(|span| new.spans.get_mut(span)) {
                    span.end = new.text.len();
                }
            }
            append(&mut new.text, next.site.start, &next.before);
            let start = new.text.len() - next.before.len();
            open.push((next, next.mutant.map(|_| new.spans.len())));
            new.spans.extend(next.mutant.map(|mutant| (start..start, mutant)));
        }
        new
    }

    fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let start: usize = self.text.lines_with_terminator().take(line.checked_sub(1)?).map(<[u8]>::len).sum();
        Some(start + self.text[start..].char_indices().nth(column.checked_sub(1)?)?.0)
    }

    /// Whether a line lies in one of the product's functions, and so in no test.
    pub fn is_in_a_function(&self, line: usize) -> bool {
        let (Some(start), end) = (self.offset(line, 1), self.offset(line + 1, 1)) else { return false };
        self.spans.iter().any(|(span, _)| span.start < end.unwrap_or(usize::MAX) && start < span.end)
    }

    /// The mutants to leave out for an error at this place: the innermost around it. Where those are all left out
    /// already, it is every one inside them.
    fn blamed(&self, line: usize, column: usize, is_left_out: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let Some(at) = self.offset(line, column) else { return Vec::new() };
        let around: Vec<_> = self.spans.iter().filter(|(span, _)| span.start < at && at < span.end).collect();
        // An error in a function's header is about the body that follows.
        let outermost = around.first().copied().or_else(|| self.spans.iter().find(|(span, _)| span.start >= at));
        let is_inside = |span: &Range<usize>| outermost.is_some_and(|(outer, _)| outer.contains(&span.start));
        match around.iter().rfind(|(_, mutant)| !is_left_out(*mutant)) {
            Some((_, mutant)) => vec![*mutant],
            None => self.spans.iter().filter(|(span, _)| is_inside(span)).map(|(_, mutant)| *mutant).collect(),
        }
    }
}

/// The further mutants to leave out, for the errors in a compiler's `log`.
pub(super) fn refused(
    sources: &[SourceFile],
    switchables: &[Switchable],
    unbuilt: &BTreeSet<MutantIndex>,
    log: &[u8],
) -> BTreeSet<MutantIndex> {
    let mut blamed = BTreeSet::new();
    let Some(pattern) = sources.iter().find_map(|it| it.rules.switch.as_ref()?.build_error.as_ref()) else {
        return blamed;
    };
    for error in pattern.0.captures_iter(log) {
        let [line, column] = ["line", "column"].map(|name| error[name].to_str_lossy().parse().unwrap_or(0));
        if let Some((file, switchable)) = named(sources, &error["file"]).and_then(|at| Some((at, switchables.get(at)?)))
        {
            let is_left_out = |at| unbuilt.contains(&(file, at));
            blamed.extend(switchable.blamed(line, column, &is_left_out).into_iter().map(|at| (file, at)));
        }
    }
    &blamed - unbuilt
}

/// The source that a compiler or a runner means by `path`, which may be from a folder below the project's.
pub(super) fn named(sources: &[SourceFile], path: &[u8]) -> Option<usize> {
    let path = path.replace("\\", "/");
    let fitting = sources.iter().enumerate().filter(|(_, source)| ends_with(&source.path, &path));
    fitting.min_by_key(|(_, source)| source.path.as_bytes().len()).map(|(file, _)| file)
}

impl Wrapping {
    fn of(site: Range<usize>, template: &str) -> Self {
        let (before, after) = template.split_once("{old}").unwrap_or((template, ""));
        Self { site, before: before.into(), after: after.into(), mutant: None }
    }
}

fn body_template(switch: &Switch, body: &Body, text: &[u8]) -> String {
    let template = switch.async_body.as_ref().filter(|_| body.is_async).unwrap_or(&switch.body);
    // A type with `impl` in it can be written only in a signature.
    let stated = body.return_type.clone().map_or("()".into(), |range| text[range].to_str_lossy());
    let typed = |lead: &str| if stated.contains("impl ") { String::new() } else { format!("{lead} {stated}") };
    let template = template.replace("{-> type}", &typed("->")).replace("{: type}", &typed(":"));
    if body.is_expression { format!("{{ {} }}", template.replace("{old}", "return {old}")) } else { template }
}

/// `opening` on a line of its own, and the indentation of the statement after it. `depth` blocks have been opened
/// around the function already, each of which added a space.
fn opened_block(text: &[u8], mutant: &Mutant, body: &Body, opening: &[u8], depth: usize) -> Vec<u8> {
    let added = b" ".repeat(depth + 1);
    match indentation(text, mutant.site.start) {
        (own, true) => [opening, b"\n", own, &added].concat(),
        (_, false) => {
            let line = [b"\n", indentation(text, body.function_at).0, &added].concat();
            [&line, opening, &line, b" "].concat()
        }
    }
}

/// Whether a Rust file may be the root of a crate: by its name, or since a manifest names it.
pub(super) fn may_be_a_crate(project: &MutationTarget<'_>, source: &SourceFile) -> bool {
    let path = source.path.as_bytes();
    let manifests = project.paths.iter().zip(&project.items).filter(|(it, _)| it.file_name() == b"Cargo.toml");
    let mut named = manifests.filter_map(|(manifest, item)| {
        let inside = path.strip_prefix(manifest.as_bytes().strip_suffix(b"Cargo.toml")?)?;
        Some(project.objects.blob(item.id).ok()?.contains_str([inside, b"\""].concat()))
    });
    let is_usual =
        matches!(source.path.file_name(), b"lib.rs" | b"main.rs") || path.rsplit_str("/").nth(1) == Some(b"bin");
    source.language == Language::Rust && (is_usual || named.any(|is_named| is_named))
}
