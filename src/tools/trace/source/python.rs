//! Tests in Python: functions named `test...`, at the top of a file or in classes.

use super::{
    found::{MAX_GROUPS, SourceTest, TestSpan},
    lexer::LexedFile,
};

pub(super) fn tests(code: &LexedFile) -> Vec<TestSpan> {
    let (mut spans, mut classes) = (Vec::<TestSpan>::new(), Vec::<(usize, &str)>::new());
    // The indentation of the function being read, and whether it is a test.
    let mut function: Option<(usize, bool)> = None;
    let mut decorators: Option<usize> = None;
    for (start, end) in statements(&code.bare) {
        let first = code.skip_blanks(start).min(end);
        let (indent, is_blank) = (first - start, first == end);
        let written_indent = code.text[start..end].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        if let Some((outer, is_test)) = function.filter(|(outer, _)| is_blank || indent > *outer) {
            // A comment belongs to the function if it is indented like its body.
            if let Some(span) = spans.last_mut().filter(|_| is_test && written_indent > outer) {
                span.range.end = end;
            }
            continue;
        }
        if is_blank {
            continue;
        }
        function = None;
        classes.retain(|(outer, _)| *outer < indent);
        if code.bare[first] == b'@' {
            decorators.get_or_insert(first);
            continue;
        }
        let header = decorators.take().unwrap_or(first);
        let mut words = code.words(first..end).skip_while(|(_, word)| *word == "async");
        match (words.next(), words.next()) {
            (Some((_, "class")), Some((_, name))) if classes.len() < MAX_GROUPS => classes.push((indent, name)),
            (Some((_, "def")), Some((name_at, name))) => {
                let is_test = name.starts_with("test") && code.words(header..first).all(|(_, word)| word != "fixture");
                function = Some((indent, is_test));
                let groups = classes.iter().map(|(_, name)| (*name).to_owned()).collect();
                let test = SourceTest { groups, title: name.into(), aliases: Vec::new() };
                spans.extend(is_test.then_some(TestSpan { range: header..end, name_at, test }));
            }
            _ => {}
        }
    }
    spans
}

/// The start and end of each line, together with the lines that brackets or a backslash join to it.
fn statements(bare: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = bare.get(start..).filter(|rest| !rest.is_empty())?;
        let (mut depth, mut is_continued) = (0_usize, false);
        let line_end = rest.iter().position(|byte| {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                b'\\' => is_continued = true,
                b'\n' => return !std::mem::take(&mut is_continued) && depth == 0,
                _ => {}
            }
            false
        });
        let end = start + line_end.map_or(rest.len(), |at| at + 1);
        Some((std::mem::replace(&mut start, end), end))
    })
}
