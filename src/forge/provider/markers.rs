//! Finding markers in what people write.

use std::collections::HashMap;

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

/// Notes a flaw. The gravest is kept, since an audit forgives those that can arise after the event.
pub fn add_flaw(remark: &mut Remark, flaw: Flaw) {
    remark.flaw = Some(remark.flaw.map_or(flaw, |known| known.min(flaw)));
}

/// An account's latest approval of a phase replaces its earlier ones, unless they say the same.
pub fn supersede(remarks: &mut [Remark]) {
    let mut latest = HashMap::new();
    for remark in remarks.iter_mut().rev().filter(|remark| remark.flaw != Some(Flaw::NotApproving)) {
        let about = (remark.account, remark.marker.delivery.clone(), remark.marker.phase.clone());
        if *latest.entry(about).or_insert_with(|| remark.marker.clone()) != remark.marker {
            add_flaw(remark, Flaw::Withdrawn);
        }
    }
}
