//! Small things that many modules do with text.

pub mod escape;

/// How many names a message spells out before it counts the rest.
const NAMES_SHOWN: usize = 5;

/// Names for a sentence: "a, b, c, d, e and 7 more".
pub fn listed(names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(NAMES_SHOWN).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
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

/// The number of the line that holds the byte at `offset`.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
