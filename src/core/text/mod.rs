//! Small things that many modules do with text.

pub mod escape;

use crate::language::List;

/// Names for a sentence that is only ever English: "a, b, c, d, e and 7 more".
pub fn listed(names: impl IntoIterator<Item = impl ToString>) -> String {
    List::from_iter(names).map(|name| name.to_string()).to_string()
}

/// A number with its noun: "1 step", "2 steps".
pub fn counted(count: impl ToString, one: &str, several: &str) -> String {
    let count = count.to_string();
    format!("{count} {}", if count == "1" { one } else { several })
}

/// Whether two texts are the same but for their line endings.
pub fn same_lines(one: &str, other: &str) -> bool {
    one.lines().eq(other.lines())
}

/// Its words on one line, with one space between them.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The number of the line that holds the byte at `offset`.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
