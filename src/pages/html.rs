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

const STYLE: &str = include_str!("html/page.css");
/// With fewer sections than this, a list of them is only in the way.
const SECTIONS_FOR_NAVIGATION: usize = 4;

#[derive(Template)]
#[template(path = "page.html", config = "src/pages/html/askama.toml", whitespace = "suppress")]
struct HtmlDocument<'a> {
    language: Language,
    navigation: &'a str,
    title: &'a str,
    byline: &'a str,
    style: &'a str,
    style_digest: String,
    sections: Vec<HtmlSection<'a>>,
}

struct HtmlSection<'a> {
    heading: Option<&'a str>,
    blocks: &'a [Block],
}

/// Text as HTML, with each invisible character spelled out and marked.
struct Shown<'a>(&'a str);

impl Page {
    pub fn to_html(&self) -> Result<String, askama::Error> {
        let (title, byline, blocks) = match self.blocks.as_slice() {
            [Block::Title { text, byline }, rest @ ..] => (text.as_str(), byline.as_str(), rest),
            all => ("Countersign", "", all),
        };
        let sections = blocks.chunk_by(|_, next| !matches!(next, Block::Heading(_))).map(|blocks| match blocks {
            [Block::Heading(heading), blocks @ ..] => HtmlSection { heading: Some(heading), blocks },
            blocks => HtmlSection { heading: None, blocks },
        });
        let sections = sections.filter(|it| it.heading.is_some() || !matches!(it.blocks, [Block::Gap])).collect();
        // A browser takes the digest after it has made all line endings alike.
        let style = STYLE.replace('\r', "");
        let style_digest = STANDARD.encode(Digest::of(&style).as_bytes());
        let (language, navigation) = (Choice::current().messages, phrase("html.sections"));
        HtmlDocument { language, navigation, title, byline, style: &style, style_digest, sections }.render()
    }
}

fn shown(text: &str) -> Shown<'_> {
    Shown(text)
}

/// For places that can hold no markup.
fn bare(text: &str) -> String {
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
