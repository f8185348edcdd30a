//! The gate's verdict, and findings wherever they appear.

use super::{Page, Tone};
use crate::{
    gate::{Chain, Finding, Outcome, Step, Verdict},
    language::{Worded, listed, phrase, term},
    say,
};

pub fn page(verdict: &Verdict) -> Page {
    let mut page = Page::default();
    let (tone, meaning) = match verdict.outcome {
        Outcome::Verified if verdict.deliveries.is_empty() => {
            (Tone::Good, phrase("verdict.nothing-here-needs-signature"))
        }
        Outcome::Empty => (Tone::Good, phrase("verdict.nothing-here-needs-signature")),
        Outcome::Verified if !verdict.deliveries.iter().any(Chain::is_approved) => {
            (Tone::Good, phrase("verdict.only-tested"))
        }
        Outcome::Verified => (Tone::Good, phrase("verdict.verified")),
        Outcome::Accepted if verdict.deliveries.is_empty() => {
            (Tone::Good, phrase("verdict.nothing-here-needs-accepting"))
        }
        Outcome::Accepted => (Tone::Good, phrase("verdict.accepted")),
        Outcome::Checked => (Tone::Warning, phrase("verdict.checked")),
        // Only a step of history is late or ratified, and neither lets a branch merge.
        Outcome::Blocked | Outcome::Late | Outcome::Ratified => (Tone::Bad, phrase("verdict.this-may-not-merge")),
    };
    page.labelled(tone, term(&verdict.outcome), meaning);
    findings(&mut page, if verdict.outcome == Outcome::Checked { Tone::Warning } else { Tone::Bad }, &verdict.findings);
    findings(&mut page, Tone::Warning, &verdict.warnings);
    verdict.deliveries.iter().for_each(|chain| steps(&mut page, chain));
    page
}

pub fn findings(page: &mut Page, tone: Tone, findings: &[Finding]) {
    for finding in findings {
        let Finding { code, delivery, details, command, .. } = finding;
        let (message, remedy) = (finding.message.localized(), finding.remedy.localized());
        let kind = if tone == Tone::Bad { "error" } else { phrase("verdict.warning") };
        let message = delivery.as_ref().map_or_else(|| message.clone(), |slug| format!("{slug}: {message}"));
        page.gap()
            .labelled(tone, format!("{kind}[{code}]"), message)
            .list(details.iter().map(Worded::localized))
            .line(format!("  {remedy}"));
        if let Some(command) = command {
            page.command(command);
        }
    }
}

pub fn steps(page: &mut Page, chain: &Chain) {
    let shown = chain.steps.iter().filter(|step| step.needed > 0 || !step.met || !step.counted.is_empty());
    let rows = shown.map(|step| {
        let inherited =
            step.inherited_from.as_ref().map(|slug| format!(" ({})", say!("agreement.inherited-from", slug)));
        [term(&step.stage), state(step).into(), people(step) + &inherited.unwrap_or_default()]
    });
    page.heading(format!("{}: {}", chain.slug, chain.title))
        .table([phrase("report.step"), phrase("verdict.state"), phrase("verdict.who")], rows);
}

fn state(step: &Step) -> &'static str {
    match (step.met, step.faults.is_empty()) {
        (true, _) => phrase("report.done"),
        (false, true) => phrase("report.waiting"),
        (false, false) => phrase("report.blocked"),
    }
}

fn people(step: &Step) -> String {
    let signed: std::collections::BTreeSet<_> = step.counted.iter().filter_map(|it| it.identity.as_ref()).collect();
    match (signed.is_empty(), step.waiting_for.is_empty()) {
        (_, true) => listed(signed),
        (true, false) => say!("report.needs", people = step.awaited().localized()),
        (false, false) => say!("verdict.needs", signed = listed(signed), people = step.awaited().localized()),
    }
}
