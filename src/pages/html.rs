//! A page as one HTML file. It has no script, and its content security policy lets it load nothing.

use std::fmt;

use askama::{
    Template,
    filters::{Escaper, Html, HtmlSafe},
};
use base64::{Engine, engine::general_purpose::STANDARD};

use super::{Block, Page, Tone};
use crate::{
    language::{Choice, Language, phrase},
    names::Digest,
    text::escape::{inert, is_spelled_out, spell_out},
};

pub(crate) const STYLE: &str = include_str!("html/page.css");
/// With fewer sections than this, a list of them is only in the way.
const SECTIONS_FOR_NAVIGATION: usize = 4;

#[derive(Template)]
#[template(path = "page.html", config = "src/pages/html/askama.toml", whitespace = "suppress")]
struct HtmlDocument<'a> {
    language: Language,
    title: &'a str,
    style: &'a str,
    style_digest: String,
    body: String,
}

#[derive(Template)]
#[template(path = "body.html", config = "src/pages/html/askama.toml", whitespace = "suppress")]
struct HtmlBody<'a> {
    title: &'a str,
    byline: &'a str,
    files_at: &'a str,
    sections: Vec<HtmlSection<'a>>,
}

struct HtmlSection<'a> {
    heading: Option<&'a str>,
    blocks: &'a [Block],
}

/// Text as HTML, with each invisible character spelled out and marked.
pub(crate) struct Shown<'a>(&'a str);

impl Page {
    pub fn to_html(&self) -> Result<String, askama::Error> {
        // A browser takes the digest after it has made all line endings alike.
        let style = STYLE.replace('\r', "");
        let style_digest = STANDARD.encode(Digest::of(&style).as_bytes());
        let (language, title) = (Choice::current().messages, self.name());
        HtmlDocument { language, title, style: &style, style_digest, body: self.html_body()? }.render()
    }

    /// All that goes inside `<main>`. It has no style or script of its own.
    pub(crate) fn html_body(&self) -> Result<String, askama::Error> {
        let (byline, blocks) = match self.blocks.as_slice() {
            [Block::Title { byline, .. }, rest @ ..] => (byline.as_str(), rest),
            all => ("", all),
        };
        let sections = blocks.chunk_by(|_, next| !matches!(next, Block::Heading(_))).map(|blocks| match blocks {
            [Block::Heading(heading), blocks @ ..] => HtmlSection { heading: Some(heading), blocks },
            blocks => HtmlSection { heading: None, blocks },
        });
        let sections = sections.filter(|it| it.heading.is_some() || !matches!(it.blocks, [Block::Gap])).collect();
        let files_at = self.files_at.as_deref().unwrap_or_default();
        HtmlBody { title: self.name(), byline, files_at, sections }.render()
    }
}

pub(crate) fn shown(text: &str) -> Shown<'_> {
    Shown(text)
}

/// For places that can hold no markup.
pub(crate) fn bare(text: &str) -> String {
    inert(crate::text::escape::visible(text).into_owned())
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
