//! Finding markers in what people write.

use std::collections::HashMap;

use pulldown_cmark::{Event, Parser, Tag};

use super::comment::TAG;
use crate::{
    names::{AccountId, Timestamp},
    record::{Flaw, Marker, Remark},
};

/// A remark for each marker that has a line of `body` to itself, plain, as code or as a list item. One that is quoted,
/// or that HTML may hide, is not its writer's own word. Nor is anything in the gate's own comment.
pub fn remarks(id: u64, account: AccountId, at: Timestamp, body: &str, flaw: Option<Flaw>) -> Vec<Remark> {
    if body.contains(TAG) || !body.to_ascii_lowercase().contains(Marker::PREFIX) {
        return Vec::new();
    }
    let (mut visible, mut shown_from) = (String::new(), 0);
    for (event, range) in Parser::new(body).into_offset_iter() {
        let is_hidden = matches!(
            event,
            Event::Start(Tag::BlockQuote(_) | Tag::HtmlBlock | Tag::Link { .. } | Tag::Image { .. })
                | Event::InlineHtml(_)
        );
        if let Some(shown) = body.get(shown_from..range.start).filter(|_| is_hidden) {
            // Something stands in its place, so that what shared a line with it still does.
            let end = if body.get(range.clone()).is_some_and(|it| it.ends_with('\n')) { "…\n" } else { "…" };
            visible.extend([shown, end]);
            shown_from = range.end;
        }
    }
    visible.push_str(body.get(shown_from..).unwrap_or_default());
    let lines = visible.lines().map(|line| line.trim_start_matches([' ', '\t', '-', '*', '+', '\u{feff}']));
    let markers = lines.filter_map(|line| line.trim().trim_matches('`').parse().ok());
    markers.map(|marker| Remark { id, account, at, marker, flaw }).collect()
}

/// Notes a flaw. The gravest is kept, since an audit forgives those that can arise after the event.
pub fn mar(remark: &mut Remark, flaw: Flaw) {
    remark.flaw = Some(remark.flaw.map_or(flaw, |known| known.min(flaw)));
}

/// An account's latest approval of a phase replaces its earlier ones, unless they say the same.
pub fn supersede(remarks: &mut [Remark]) {
    let mut latest = HashMap::new();
    for remark in remarks.iter_mut().rev().filter(|remark| remark.flaw != Some(Flaw::NotApproving)) {
        let about = (remark.account, remark.marker.delivery.clone(), remark.marker.phase.clone());
        if *latest.entry(about).or_insert_with(|| remark.marker.clone()) != remark.marker {
            mar(remark, Flaw::Withdrawn);
        }
    }
}
