//! What a server tells the pusher.

use super::{Page, Tone, history, verdict};
use crate::{
    language::{listed, phrase},
    say,
    workflow::{Ruling, history::Pushed},
};

/// The reasons for a refusal, or else a line for each branch on which something lands.
pub fn page(rulings: &[Ruling]) -> Page {
    let (mut page, is_allowed) = (Page::default(), rulings.iter().all(Ruling::is_allowed));
    for Ruling { branch, findings, verdict } in rulings.iter().filter(|it| it.is_allowed() == is_allowed) {
        if is_allowed {
            verdict.iter().for_each(|verdict| _ = page.labelled(Tone::Good, "countersign", landing(branch, verdict)));
            continue;
        }
        page.gap().labelled(Tone::Bad, "countersign", say!("verdict.push-refused", branch));
        verdict::findings(&mut page, Tone::Bad, findings);
        match verdict {
            Some(Pushed::Change(it)) => verdict::findings(&mut page, Tone::Bad, &it.findings),
            Some(Pushed::Steps(it)) => history::failures(&mut page, it),
            None => {}
        }
    }
    page
}

pub fn unjudged(cause: &str) -> Page {
    let mut page = Page::default();
    page.labelled(Tone::Bad, "countersign", phrase("verdict.push-unjudged"))
        .list(cause.lines().filter(|it| !it.is_empty()));
    page
}

fn landing(branch: &str, verdict: &Pushed) -> String {
    let slugs: Vec<_> = match verdict {
        Pushed::Change(it) => it.deliveries.iter().map(|chain| &chain.slug).collect(),
        Pushed::Steps(it) => it.all_steps().iter().flat_map(|(step, _)| &step.deliveries).map(|it| &it.slug).collect(),
    };
    if slugs.is_empty() {
        say!("verdict.push-needs-nothing", branch)
    } else {
        say!("verdict.push-verified", branch, slugs = listed(slugs))
    }
}
