//! Syntax colours for the lines that a diff shows.
//!
//! The whole file is parsed, since a hunk that starts inside a string would have its code and its text the wrong way
//! round. Only the lines shown are queried. Colour is an aid: past any limit, the same text is shown plain.

use std::{
    collections::BTreeMap,
    ops::{ControlFlow, Range},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sha2::{Digest as _, Sha256};
use tree_sitter::{Language, ParseOptions, Parser, Query, QueryCursor, QueryCursorOptions, StreamingIterator};

use super::lines::{Colours, Syntax};
use crate::names::Digest;

const TIME_PER_FILE: Duration = Duration::from_millis(200);
const TIME_PER_PAGE: Duration = Duration::from_millis(500);
const MAX_OPEN_MATCHES: u32 = 256;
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
    spent: Duration,
}

struct Grammar {
    language: Language,
    query: Query,
    /// For each of the query's captures.
    colours: Vec<Option<Syntax>>,
}

impl Highlighter {
    /// The colours of `lines`, which count from 1 and are in order.
    pub fn colours(&mut self, name: &str, source: &str, lines: &[usize]) -> Option<Arc<Colours>> {
        let extension = name.rsplit_once('.').filter(|_| !lines.is_empty())?.1;
        let grammar = Grammar::of(extension)?;
        let key = Sha256::new().chain_update(format!("{extension} {lines:?}")).chain_update(source).into();
        if let Some(colours) = REMEMBERED.lock().files.get(&key) {
            return Some(colours.clone());
        }
        if self.spent >= TIME_PER_PAGE {
            return None;
        }
        let start = Instant::now();
        let colours = Arc::new(grammar.colours(source, lines, &|| start.elapsed() > TIME_PER_FILE).unwrap_or_default());
        self.spent += start.elapsed();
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
    /// Each is compiled when a page first needs it.
    fn of(extension: &str) -> Option<&'static Self> {
        use tree_sitter_javascript::{HIGHLIGHT_QUERY as JAVASCRIPT, JSX_HIGHLIGHT_QUERY as JSX};
        use tree_sitter_typescript::HIGHLIGHTS_QUERY as TYPESCRIPT;

        static COMPILED: [OnceLock<Option<Grammar>>; 7] = [const { OnceLock::new() }; 7];
        let (slot, language, queries): (usize, _, &[&str]) = match extension {
            "py" | "pyi" => (0, tree_sitter_python::LANGUAGE, &[tree_sitter_python::HIGHLIGHTS_QUERY]),
            "rs" => (1, tree_sitter_rust::LANGUAGE, &[tree_sitter_rust::HIGHLIGHTS_QUERY]),
            "go" => (2, tree_sitter_go::LANGUAGE, &[tree_sitter_go::HIGHLIGHTS_QUERY]),
            "java" => (3, tree_sitter_java::LANGUAGE, &[tree_sitter_java::HIGHLIGHTS_QUERY]),
            "js" | "mjs" | "cjs" | "jsx" | "json" => (4, tree_sitter_javascript::LANGUAGE, &[JAVASCRIPT, JSX]),
            "ts" | "mts" | "cts" => (5, tree_sitter_typescript::LANGUAGE_TYPESCRIPT, &[JAVASCRIPT, TYPESCRIPT]),
            "tsx" => (6, tree_sitter_typescript::LANGUAGE_TSX, &[JAVASCRIPT, JSX, TYPESCRIPT]),
            _ => return None,
        };
        COMPILED[slot].get_or_init(|| Self::compile(language.into(), &queries.concat())).as_ref()
    }

    fn compile(language: Language, query: &str) -> Option<Self> {
        let mut query = Query::new(&language, query).ok()?;
        let names: Vec<String> = query.capture_names().iter().map(ToString::to_string).collect();
        names.iter().filter(|name| syntax(name).is_none()).for_each(|name| query.disable_capture(name));
        Some(Self { language, query, colours: names.iter().map(|name| syntax(name)).collect() })
    }

    /// `None` once it `is_late`.
    fn colours(&self, source: &str, lines: &[usize], is_late: &dyn Fn() -> bool) -> Option<Colours> {
        let progress = || if is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let (bytes, mut parser) = (source.as_bytes(), Parser::new());
        parser.set_language(&self.language).ok()?;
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
        let (mut painted, mut cursor) = (vec![Syntax::Plain; bytes.len()], QueryCursor::new());
        cursor.set_match_limit(MAX_OPEN_MATCHES);
        for run in lines.chunk_by(|line, next| line + 1 == *next) {
            let shown = span(*run.first()?)?.start..span(*run.last()?)?.end;
            cursor.set_byte_range(shown.clone());
            let mut callback = |_: &_| progress();
            let options = QueryCursorOptions::new().progress_callback(&mut callback);
            let mut captures = cursor.captures_with_options(&self.query, tree.root_node(), bytes, options);
            while let Some((found, index)) = captures.next().filter(|_| !is_late()) {
                let capture = found.captures().get(*index)?;
                let Range { start, end } = capture.node.byte_range();
                let colour = self.colours.get(capture.index as usize).copied().flatten();
                if let Some((part, colour)) = painted.get_mut(start.max(shown.start)..end.min(shown.end)).zip(colour) {
                    part.fill(colour);
                }
            }
            if is_late() {
                return None;
            }
        }
        lines.iter().map(|line| Some((*line, painted.get(span(*line)?)?.to_vec()))).collect()
    }
}

fn syntax(capture: &str) -> Option<Syntax> {
    Some(match capture.split('.').next()? {
        "keyword" => Syntax::Keyword,
        "string" => Syntax::String,
        "comment" => Syntax::Comment,
        "number" | "constant" | "escape" => Syntax::Constant,
        "function" => Syntax::Function,
        "type" | "constructor" | "tag" => Syntax::Type,
        // Code within a string.
        "embedded" => Syntax::Plain,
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
            for wanted in [(Syntax::Keyword, "return".into()), (Syntax::String, "\"é\"".into())] {
                assert!(found.contains(&wanted), "{extension}: {found:?}");
            }
        }
        assert!(Highlighter::default().colours("notes.txt", "return", &[1]).is_none());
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
        assert!(Highlighter { spent: TIME_PER_PAGE }.colours("a.py", "late = 1", &[1]).is_none());
        assert!(Highlighter::default().colours("a.py", "late = 1", &[1]).is_some());
    }
}
