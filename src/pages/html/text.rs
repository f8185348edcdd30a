//! Anybody's text, as HTML that stays text.

use std::fmt;

use askama::filters::{Escaper, Html, HtmlSafe};

use crate::text::escape::{inert, is_spelled_out, spell_out, visible};

/// Text as HTML, with each invisible character spelled out and marked.
pub(crate) struct Shown<'a>(&'a str);

pub(crate) fn shown(text: &str) -> Shown<'_> {
    Shown(text)
}

/// For places that can hold no markup. The template still escapes it.
pub(crate) fn bare(text: &str) -> String {
    inert(visible(text).into_owned())
}

impl HtmlSafe for Shown<'_> {}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The page may be printed to a CI log, where `##[` would start a command.
        for piece in self.0.split_inclusive(|c| c == '#' || is_spelled_out(c)) {
            let mut rest = piece.chars();
            match rest.next_back() {
                Some('#') => Html.write_escaped_str(&mut *f, rest.as_str()).and_then(|()| f.write_str("&#35;"))?,
                Some(last) if is_spelled_out(last) => {
                    Html.write_escaped_str(&mut *f, rest.as_str())?;
                    f.write_str("<mark>")?;
                    Html.write_escaped_str(&mut *f, &spell_out(last))?;
                    f.write_str("</mark>")?;
                }
                _ => Html.write_escaped_str(&mut *f, piece)?,
            }
        }
        Ok(())
    }
}
