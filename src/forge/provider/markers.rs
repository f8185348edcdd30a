//! Finding markers in what people write.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::comment::TAG;
use crate::{
    names::{AccountId, Timestamp},
    record::{Flaw, Marker, Remark},
};

/// A remark for each marker that has a line of `body` to itself: plain, as code, or as a list item.
pub fn remarks(id: u64, account: AccountId, at: Timestamp, body: &str, flaw: Option<Flaw>) -> Vec<Remark> {
    // The gate's own comment quotes the branch, and may be posted with a person's token.
    if body.contains(TAG) || !body.to_ascii_lowercase().contains(Marker::PREFIX) {
        return Vec::new();
    }
    let words = own_words(body.trim_start_matches('\u{feff}'));
    let markers = words.lines().filter_map(|line| line.trim().trim_matches('`').parse().ok());
    markers.map(|marker| Remark { id, account, at, marker, flaw }).collect()
}

/// The text that shows on the page as the writer's own. It leaves out quotations, and ends where HTML starts, or
/// GitLab's fenced quotation, since either can hide or quote all that follows.
fn own_words(body: &str) -> String {
    let (mut words, mut quotations) = (String::new(), 0_usize);
    for (event, range) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Html(_) | Event::InlineHtml(_) if quotations == 0 => {
                // What came before it on its line does not have that line to itself.
                words.truncate(words.rfind('\n').unwrap_or(0));
                break;
            }
            Event::Start(Tag::BlockQuote(_)) if body.get(range).is_some_and(|it| it.starts_with(">>>")) => break,
            Event::Start(Tag::BlockQuote(_) | Tag::Image { .. }) => quotations += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::Image) => quotations = quotations.saturating_sub(1),
            Event::Text(text) | Event::Code(text) if quotations == 0 => words.push_str(&text),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => words.push('\n'),
        }
    }
    words
}
