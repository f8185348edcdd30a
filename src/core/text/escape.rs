//! Keeping untrusted text as text.

use std::borrow::Cow;

/// Whether a character can hide, reorder or restyle what is around it: the controls, the line separators, and
/// Unicode's default ignorable code points, which include the bidirectional controls.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}'..='\u{1160}' | '\u{17B4}'..='\u{17B5}' | '\u{180B}'..='\u{180F}'
            | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}'
            | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}' | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}'
            | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}

/// One line, with each invisible character but the tab spelled out, as in `<U+202E>`.
pub fn visible(text: &str) -> Cow<'_, str> {
    replace(text, is_spelled_out, spell_out)
}

/// Loses no byte, so two different lines never read alike.
pub fn decoded(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in <[u8]>::utf8_chunks(bytes) {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("<0x{byte:02X}>")));
    }
    text
}

pub fn is_spelled_out(c: char) -> bool {
    c != '\t' && is_invisible(c)
}

pub fn spell_out(c: char) -> String {
    format!("<U+{:04X}>", u32::from(c))
}

/// One finished line, which may be coloured, changed so that no CI runner obeys it. GitHub's reads a command in a line
/// that starts with `::` or holds `##[`, and Azure's in one that holds `##vso[`.
pub fn inert(mut line: String) -> String {
    if line.contains("::") && anstream::adapter::strip_str(&line).to_string().trim_start().starts_with("::") {
        line = line.replacen(':', &spell_out(':'), 1);
    }
    without_log_commands(Cow::Owned(line), &spell_out('[')).into_owned()
}

fn without_log_commands<'a>(text: Cow<'a, str>, bracket: &str) -> Cow<'a, str> {
    let defuse = |text: Cow<'a, str>, opening: &str| match text.contains(opening) {
        true => Cow::Owned(text.replace(opening, &opening.replace('[', bracket))),
        false => text,
    };
    ["##[", "##vso["].into_iter().fold(text, defuse)
}

/// The same JSON value, with no invisible character and no command for a CI runner left bare.
pub fn json(text: &str) -> Cow<'_, str> {
    let spell =
        |c: char| -> String { c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect() };
    without_log_commands(replace(text, |c| c != '\n' && is_invisible(c), spell), &spell('['))
}

/// One line of Markdown that reads as exactly `text`: no markup, link, mention or slash command.
pub fn markdown(text: &str) -> String {
    let is_markup = |c| "\\`*_[]<>|&~#!$@".contains(c);
    let escaped =
        replace(&visible(text), is_markup, |c| format!("\\{c}")).replace("://", "\\://").replace("www.", "www\\.");
    let escaped = escaped.trim_start();
    if escaped.starts_with(['/', '-', '+', '=', ':']) { format!("\\{escaped}") } else { escaped.into() }
}

fn replace(text: &str, needs: impl Fn(char) -> bool, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(&needs) {
        return Cow::Borrowed(text);
    }
    let mut replaced = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if needs(c) { replaced.push_str(&spell(c)) } else { replaced.push(c) }
    }
    Cow::Owned(replaced)
}

/// One word for a shell. A NUL, which no argument can hold, gives an empty one.
pub fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or("''".into())
}

/// An option for a command line, after a space and quoted for a shell.
pub fn option(name: &str, value: &str) -> String {
    format!(" --{name} {}", quoted(value))
}
