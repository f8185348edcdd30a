//! What `doctor` and `adopt` found: first what is well, then each problem with its remedy.

use crate::{
    admin::doctor::{Health, HealthCheck},
    language::term,
    pages::{Page, Tone},
};

pub fn page(checks: &[HealthCheck]) -> Page {
    let mut page = Page::default();
    let (well, unwell): (Vec<_>, Vec<_>) = checks.iter().partition(|check| check.state == Health::Ok);
    for check in well {
        page.labelled(Tone::Good, term(&check.state), &check.message);
    }
    for HealthCheck { code, state, message, remedy, command } in unwell {
        let tone = if *state == Health::Error { Tone::Bad } else { Tone::Warning };
        page.gap().labelled(tone, format!("{}[{code}]", term(state)), message);
        if let Some(remedy) = remedy {
            page.line(format!("  {remedy}"));
        }
        if let Some(command) = command {
            page.command(*command);
        }
    }
    page
}
