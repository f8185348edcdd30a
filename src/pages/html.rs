//! A page as one HTML file. It has no script, and its content security policy lets it load nothing.

mod facts;
mod file;
#[cfg_attr(not(feature = "desk"), path = "html/no_highlight.rs")]
mod highlight;
mod hints;
mod lines;
mod node;
mod redline;
#[cfg(test)]
mod tests;
mod text;
mod typeset;

use std::cell::RefCell;

use askama::Template;
use base64::{Engine, engine::general_purpose::STANDARD};

use self::file::FileRenderer;
pub(crate) use self::text::{bare, shown};
use super::{Block, Page, Tone, diff::Diff};
use crate::{
    language::{Choice, Language, phrase},
    names::Digest,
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
    navigation: &'a str,
    files: RefCell<FileRenderer<'a>>,
    sections: Vec<HtmlSection<'a>>,
}

struct HtmlSection<'a> {
    heading: Option<&'a str>,
    blocks: &'a [Block],
}

impl HtmlBody<'_> {
    fn diffs(
        &self,
        section: &usize,
        block: &usize,
        diffs: &[Diff],
        is_indexed: &bool,
    ) -> Result<String, askama::Error> {
        self.files.borrow_mut().render(&format!("d{section}-{block}"), diffs, *is_indexed)
    }
}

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
        let files = RefCell::new(FileRenderer::new(self.files_at.as_deref().unwrap_or_default()));
        HtmlBody { title: self.name(), byline, navigation: phrase("html.sections"), files, sections }.render()
    }
}
