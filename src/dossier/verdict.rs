//! The gate's verdict, and findings wherever they appear.

use super::{Page, Tone};
use crate::gate::{Chain, Finding, Outcome, Step, Verdict, listed};

pub fn page(verdict: &Verdict) -> Page {
    let mut page = Page::default();
    let (tone, meaning) = match verdict.outcome {
        Outcome::Verified if verdict.deliveries.is_empty() => (Tone::Good, "nothing here needs a signature"),
        Outcome::Verified => (Tone::Good, "everyone that the policy asks for signed exactly this change"),
        Outcome::Accepted => (Tone::Good, "on local records, which are unsigned and prove nobody's identity"),
        Outcome::Checked => (Tone::Warning, "tested and reviewed, but not yet accepted"),
        Outcome::Blocked => (Tone::Bad, "this may not merge"),
    };
    page.labelled(tone, verdict.outcome, meaning);
    findings(&mut page, if verdict.outcome == Outcome::Checked { Tone::Warning } else { Tone::Bad }, &verdict.findings);
    findings(&mut page, Tone::Warning, &verdict.warnings);
    verdict.deliveries.iter().for_each(|chain| steps(&mut page, chain));
    page
}

pub fn findings(page: &mut Page, tone: Tone, findings: &[Finding]) {
    for Finding { code, delivery, message, details, remedy, command, .. } in findings {
        let kind = if tone == Tone::Bad { "error" } else { "warning" };
        let message = delivery.as_ref().map_or_else(|| message.clone(), |slug| format!("{slug}: {message}"));
        page.gap().labelled(tone, format!("{kind}[{code}]"), message).list(details).line(format!("  {remedy}"));
        if let Some(command) = command {
            page.command(command);
        }
    }
}

pub fn steps(page: &mut Page, chain: &Chain) {
    let shown = chain.steps.iter().filter(|step| step.needed > 0 || !step.met || !step.counted.is_empty());
    let rows = shown.map(|step| [step.stage.to_string(), state(step).into(), people(step)]);
    page.heading(format!("{}: {}", chain.slug, chain.title)).table(["step", "state", "who"], rows);
}

fn state(step: &Step) -> &'static str {
    match (step.met, step.faults.is_empty()) {
        (true, _) => "done",
        (false, true) => "waiting",
        (false, false) => "blocked",
    }
}

fn people(step: &Step) -> String {
    let signed: std::collections::BTreeSet<_> = step.counted.iter().filter_map(|it| it.identity.as_ref()).collect();
    match (signed.is_empty(), step.waiting_for.is_empty()) {
        (_, true) => listed(signed),
        (true, false) => format!("needs {}", listed(&step.waiting_for)),
        (false, false) => format!("{}; needs {}", listed(signed), listed(&step.waiting_for)),
    }
}
