//! Syntax colours for the lines that a diff shows.
//!
//! The whole file is parsed, since a hunk that starts inside a string would have its code and its text the wrong way
//! round. Only the lines shown are coloured, by the kinds of their nodes: to compile a grammar's own query takes longer than
//! all the rest of a page. Colour is an aid: past any limit, the same text is shown plain.

use std::{
    collections::BTreeMap,
    ops::{ControlFlow, Range},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};
use tree_sitter::{Language, Node, ParseOptions, Parser};

use super::lines::{Colours, Syntax};
use crate::names::Digest;

const TIME_PER_FILE: Duration = Duration::from_millis(200);
const TIME_PER_PAGE: Duration = Duration::from_millis(500);
const MAX_REMEMBERED_BYTES: usize = 8 << 20;

/// A team reads the same change many times. A file that took too long is remembered too, so it costs that only once.
static REMEMBERED: Mutex<Remembered> = Mutex::new(Remembered { files: BTreeMap::new(), bytes: 0 });

struct Remembered {
    files: BTreeMap<Digest, Arc<Colours>>,
    bytes: usize,
}

/// Colours the files of one page.
#[derive(Default)]
pub(super) struct Highlighter {
    /// By all threads together.
    spent: Mutex<Duration>,
}

struct Grammar(Language);

impl Highlighter {
    /// The colours of `lines`, which count from 1 and are in order.
    pub fn colours(&self, name: &str, source: &str, lines: &[usize]) -> Option<Arc<Colours>> {
        let extension = name.rsplit_once('.').filter(|_| !lines.is_empty())?.1;
        let grammar = Grammar::of(extension)?;
        let key = Sha256::new().chain_update(format!("{extension} {lines:?}")).chain_update(source).into();
        if let Some(colours) = REMEMBERED.lock().files.get(&key) {
            return Some(colours.clone());
        }
        if *self.spent.lock() >= TIME_PER_PAGE {
            return None;
        }
        let start = Instant::now();
        let colours = Arc::new(grammar.colours(source, lines, &|| start.elapsed() > TIME_PER_FILE).unwrap_or_default());
        *self.spent.lock() += start.elapsed();
        REMEMBERED.lock().insert(key, colours.clone());
        Some(colours)
    }
}

impl Remembered {
    fn insert(&mut self, key: Digest, colours: Arc<Colours>) {
        let bytes = 128 + colours.values().map(|line| 64 + line.len()).sum::<usize>();
        if self.bytes + bytes > MAX_REMEMBERED_BYTES {
            *self = Self { files: BTreeMap::new(), bytes: 0 };
        }
        self.bytes += bytes;
        self.files.insert(key, colours);
    }
}

impl Grammar {
    fn of(extension: &str) -> Option<Self> {
        let language = match extension {
            "py" | "pyi" => tree_sitter_python::LANGUAGE,
            "rs" => tree_sitter_rust::LANGUAGE,
            "go" => tree_sitter_go::LANGUAGE,
            "java" => tree_sitter_java::LANGUAGE,
            "js" | "mjs" | "cjs" | "jsx" | "json" => tree_sitter_javascript::LANGUAGE,
            "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
            _ => return None,
        };
        Some(Self(language.into()))
    }

    /// `None` once it `is_late`.
    fn colours(&self, source: &str, lines: &[usize], is_late: &dyn Fn() -> bool) -> Option<Colours> {
        let progress = || if is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let (bytes, mut parser) = (source.as_bytes(), Parser::new());
        parser.set_language(&self.0).ok()?;
        // In small pieces, so that a scanner that reads the same text again and again is stopped too.
        let mut read = |at: usize, _| {
            let rest = bytes.get(at..).filter(|_| !is_late()).unwrap_or_default();
            rest.get(..4096).unwrap_or(rest)
        };
        let tree = parser.parse_with_options(
            &mut read,
            None,
            Some(ParseOptions::new().progress_callback(&mut |_| progress())),
        )?;
        // The parser may have been given only the start of the text.
        if is_late() {
            return None;
        }

        let starts: Vec<usize> = source.match_indices('\n').map(|(at, _)| at + 1).collect();
        let starts = [&[0], starts.as_slice(), &[bytes.len()]].concat();
        let span = |line: usize| Some(*starts.get(line.checked_sub(1)?)?..*starts.get(line)?);
        let mut painted = vec![Syntax::Plain; bytes.len()];
        for run in lines.chunk_by(|line, next| line + 1 == *next) {
            paint(tree.root_node(), span(*run.first()?)?.start..span(*run.last()?)?.end, &mut painted, is_late)?;
        }
        lines.iter().map(|line| Some((*line, painted.get(span(*line)?)?.to_vec()))).collect()
    }
}

/// Paints each node that lies in `shown`, and then those within it. `None` once it `is_late`.
fn paint(root: Node<'_>, shown: Range<usize>, painted: &mut [Syntax], is_late: &dyn Fn() -> bool) -> Option<()> {
    // The kind of each node on the way down, and the field that it fills.
    let (mut cursor, mut path) = (root.walk(), Vec::new());
    while !is_late() {
        let node = cursor.node();
        if node.start_byte() >= shown.end {
            return Some(());
        }
        path.push((node.kind(), cursor.field_name().unwrap_or_default()));
        let part = painted.get_mut(node.start_byte().max(shown.start)..node.end_byte().min(shown.end));
        if let Some((part, colour)) = part.zip(syntax(&path, node.is_named())) {
            part.fill(colour);
        }
        if cursor.goto_first_child_for_byte(shown.start).is_some() {
            continue;
        }
        while path.pop().is_some() && !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(());
            }
        }
    }
    None
}

/// The colour of the last node of `path`. The grammars name their nodes much alike.
fn syntax(path: &[(&str, &str)], is_named: bool) -> Option<Syntax> {
    let is_function = |kind: &str| kind.contains("function") || kind.contains("method");
    Some(match path {
        [.., ("predefined_type" | "integral_type" | "floating_point_type", _), _] => Syntax::Type,
        [.., ("boolean_literal", _), _] => Syntax::Constant,
        [.., (word, _)] if !is_named => return word.starts_with(char::is_alphabetic).then_some(Syntax::Keyword),
        [.., (kind, _)] if kind.ends_with("comment") => Syntax::Comment,
        // Code within a string.
        [.., ("interpolation" | "string_interpolation" | "template_substitution", _)] => Syntax::Plain,
        [.., (kind, _)] if kind.ends_with("string_literal") => Syntax::String,
        [.., ("string" | "template_string" | "template_literal_type" | "regex", _)] => Syntax::String,
        [.., ("char_literal" | "character_literal" | "rune_literal", _)] => Syntax::String,
        [.., (kind, _)] if kind.ends_with("integer_literal") || kind.ends_with("point_literal") => Syntax::Constant,
        [.., ("number" | "integer" | "float" | "int_literal" | "float_literal" | "escape_sequence", _)]
        | [.., ("true" | "false" | "none" | "nil" | "null" | "null_literal" | "undefined", _)] => Syntax::Constant,
        [.., ("self" | "this" | "super" | "crate" | "mutable_specifier", _)] => Syntax::Keyword,
        [.., ("type_identifier" | "primitive_type" | "boolean_type" | "void_type", _)]
        | [.., ("type", _), ("identifier", _)] => Syntax::Type,
        [.., (kind, _)] if !kind.ends_with("identifier") => return None,
        [.., (parent, _), (_, "name")] if parent.starts_with("class_") || parent.starts_with("jsx_") => Syntax::Type,
        [.., (parent, _), (_, "name")] if is_function(parent) => Syntax::Function,
        [.., (_, "function" | "macro")] | [.., (_, "function"), (_, "attribute" | "field" | "property" | "name")] => {
            Syntax::Function
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of each coloured stretch of one line.
    fn coloured(extension: &str, source: &str, line: usize) -> Vec<(Syntax, String)> {
        let colours = Grammar::of(extension).unwrap().colours(source, &[line], &|| false).unwrap();
        let bytes: Vec<_> = colours[&line].iter().copied().zip(source.lines().nth(line - 1).unwrap().bytes()).collect();
        let runs = bytes.chunk_by(|one, next| one.0 == next.0).filter(|run| run[0].0 != Syntax::Plain);
        runs.map(|run| (run[0].0, String::from_utf8(run.iter().map(|it| it.1).collect()).unwrap())).collect()
    }

    #[test]
    fn each_language_has_its_keywords_and_strings() {
        let script = r#"function f() { return "é"; }"#;
        for (extension, source) in [
            ("py", r#"def f(): return "é""#),
            ("rs", r#"fn f() { return "é"; }"#),
            ("go", r#"func f() string { return "é" }"#),
            ("java", r#"class A { String f() { return "é"; } }"#),
            ("js", script),
            ("ts", script),
            ("tsx", script),
        ] {
            let found = coloured(extension, source, 1);
            for (syntax, text) in [(Syntax::Keyword, "return"), (Syntax::String, "\"é\""), (Syntax::Function, "f")] {
                assert!(found.contains(&(syntax, text.into())), "{extension}: {found:?}");
            }
        }
        assert!(Highlighter::default().colours("notes.txt", "return", &[1]).is_none());
    }

    #[test]
    fn code_within_a_string_is_not_shown_as_text() {
        use Syntax::{Comment, Constant, Function, String};
        let expected = |parts: [(Syntax, &str); 5]| parts.map(|(syntax, text)| (syntax, text.to_owned()));
        let python = [(String, "f'a"), (Function, "run"), (Constant, "1"), (String, "'"), (Comment, "# if")];
        assert_eq!(coloured("py", "x = f'a{os.run(1)}' # if", 1), expected(python));
        let script = [(String, "`a"), (Function, "run"), (Constant, "1"), (String, "`"), (Comment, "// if")];
        assert_eq!(coloured("ts", "x = `a${os.run(1)}` // if", 1), expected(script));
    }

    #[test]
    fn a_line_is_coloured_as_its_whole_file_has_it() {
        let source = "text = '''\n# return\n'''; return\n";
        assert_eq!(coloured("py", source, 2), [(Syntax::String, "# return".into())]);
        assert_eq!(coloured("py", source, 3), [(Syntax::String, "'''".into()), (Syntax::Keyword, "return".into())]);
    }

    #[test]
    fn it_stops_wherever_its_time_runs_out() {
        let (source, asked) = (format!("{}1{}", "f(".repeat(300), ")".repeat(300)), std::cell::Cell::new(0));
        let within = |limit: usize| {
            asked.set(0);
            Grammar::of("py").unwrap().colours(&source, &[1], &|| asked.replace(asked.get() + 1) >= limit)
        };
        assert!(within(usize::MAX).is_some());
        for limit in [0, 3, asked.get() / 2, asked.get() - 1] {
            assert!(within(limit).is_none() && asked.get() < limit + 20, "{limit}");
        }
        assert!(Highlighter { spent: TIME_PER_PAGE.into() }.colours("a.py", "late = 1", &[1]).is_none());
        assert!(Highlighter::default().colours("a.py", "late = 1", &[1]).is_some());
    }
}
