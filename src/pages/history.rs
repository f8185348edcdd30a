//! An audit of a range, step by step.

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    Page, Tone,
    step::{self, shape, tested},
    verdict,
};
use crate::{
    gate::{Outcome, Stage, StandingObjection},
    language::{listed, phrase, term},
    names::{Digest, PhaseKind},
    say,
    text::{counted, escape::visible},
    workflow::history::{AuditStep, CountedSigner, History, Landing, Shape},
};

pub fn page(history: &History) -> Page {
    let mut page = summary(history);
    let steps = history.all_steps();
    let rows = steps.iter().flat_map(|(step, within)| {
        landings(step).map(move |landing| {
            let commit = within.map_or_else(|| step.head.short(), |_| format!("> {}", step.head.short()));
            let outcome = step::outcome(step).text;
            let (time, is_claim) = landing.map_or((step.committed_at, true), |it| (it.time, it.time_is_claim));
            let time = match landing {
                _ if is_claim => say!("history.claimed", time),
                Some(it) if it.time_is_gates => say!("history.by-gate", time),
                _ => time.to_string(),
            };
            let delivery = landing.map_or_else(|| format!("({})", step.summary), |it| it.slug.to_string());
            let ticket = landing.and_then(|it| it.ticket.clone()).unwrap_or_default();
            let how_tested = landing.map(|it| tested(it.tested).to_owned()).unwrap_or_default();
            let signers = landing.map(|it| signers(it, |stage| matches!(stage, Stage::Approval(_))));
            [commit, outcome, shape(step), delivery, ticket, time, how_tested, signers.unwrap_or_default()]
        })
    });
    page.gap().table(
        [
            "commit",
            phrase("history.outcome"),
            phrase("history.step"),
            phrase("history.delivery"),
            phrase("history.ticket"),
            phrase("history.time"),
            phrase("history.tested"),
            phrase("history.signed-by"),
        ],
        rows,
    );
    if steps.iter().flat_map(|(step, _)| &step.deliveries).any(|landing| landing.time_is_claim) {
        page.gap().line(phrase("history.claimed-means"));
    }
    let signatures = steps.iter().flat_map(|(step, _)| {
        let row = |it: step::Manifestation<'_>| {
            [step.head.short(), it.signer(), it.meaning, it.signature.at.to_string(), it.order.text]
        };
        step::manifestations(step).into_iter().map(row)
    });
    let signatures: Vec<_> = signatures.collect();
    if !signatures.is_empty() {
        page.heading(phrase("history.approvals")).table(
            [
                "commit",
                phrase("history.signer"),
                phrase("history.meaning"),
                phrase("history.time"),
                phrase("history.before-merge"),
            ],
            signatures,
        );
    }
    steps.iter().for_each(|(step, _)| details(&mut page, step));
    page
}

/// What an export wrote. `sums` is the list of its files, with that list's digest.
pub fn export_page(history: &History, records: usize, files: &[&PathBuf], (sums, digest): (&PathBuf, Digest)) -> Page {
    let mut page = summary(history);
    let records = counted(records, phrase("history.record"), phrase("history.records"));
    page.gap().labelled(Tone::Plain, phrase("history.exported"), records).list(files.iter().map(|path| path.display()));
    page.labelled(Tone::Plain, phrase("pack.digest"), say!("pack.digest-is", file = sums.display(), digest));
    history.all_steps().iter().for_each(|(step, _)| details(&mut page, step));
    page
}

/// One row for each delivery of each step, and one for a step that has none.
pub fn csv(history: &History) -> csv::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    writer.write_record(CSV_COLUMNS)?;
    for row in history.all_steps().into_iter().flat_map(csv_rows) {
        writer.write_record(row.map(as_text))?;
    }
    writer.into_inner().map_err(|failure| failure.into_error().into())
}

#[rustfmt::skip]
const CSV_COLUMNS: [&str; 31] = [
    "commit", "base", "commits", "promoted_by", "step", "outcome", "delivery", "title", "ticket", "owner", "spec",
    "plan", "acceptance", "other_signers", "time", "time_source", "tested", "summary", "author", "findings", "undone",
    "carried_over", "overruled", "approvals", "late", "ratified_by", "ratification_reason", "reviewer", "ci_run",
    "lane", "policy_sha256",
];

fn csv_rows<'a>(
    (step, within): (&'a AuditStep, Option<&'a AuditStep>),
) -> impl Iterator<Item = [String; CSV_COLUMNS.len()]> {
    const OWN_COLUMN: [PhaseKind; 3] = [PhaseKind::Spec, PhaseKind::Plan, PhaseKind::Acceptance];
    let is = |stage: &Stage, kind| matches!(stage, Stage::Approval(phase) if phase.kind() == kind);
    landings(step).map(move |landing| {
        let of = |cell: &dyn Fn(&Landing) -> String| landing.map(cell).unwrap_or_default();
        let [spec, plan, acceptance] = OWN_COLUMN.map(|kind| of(&|it| signers(it, |stage| is(stage, kind))));
        let findings = step.findings.iter().chain(&step.warnings).map(|it| format!("{}: {}", it.code, it.message));
        let ratifiers = step.ratifications.iter().map(|it| {
            format!("{} at {}", step::named(it.signature.identity.as_ref(), it.name.as_deref()), it.signature.at)
        });
        [
            step.head.to_string(),
            step.base.to_string(),
            step.commits.to_string(),
            within.map(|promotion| promotion.head.to_string()).unwrap_or_default(),
            step.shape.to_string(),
            step.outcome.to_string(),
            of(&|it| it.slug.to_string()),
            of(&|it| it.title.clone()),
            of(&|it| it.ticket.clone().unwrap_or_default()),
            of(&|it| it.owner.to_string()),
            spec,
            plan,
            acceptance,
            of(&|it| signers(it, |stage| !OWN_COLUMN.iter().any(|kind| is(stage, *kind)))),
            landing.map_or(step.committed_at, |it| it.time).to_string(),
            match landing.filter(|it| !it.time_is_claim) {
                Some(it) if it.time_is_gates => "the gate's receipt".into(),
                Some(_) => "signed receipt".into(),
                None => "claimed by the commit".into(),
            },
            of(&|it| it.tested.to_string()),
            step.summary.clone(),
            step.author.clone(),
            findings.collect::<Vec<_>>().join("; "),
            step.undone.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
            of(&|it| it.carried.iter().flat_map(|it| &it.over).map(ToString::to_string).collect::<Vec<_>>().join(" ")),
            of(&overrulings),
            of(&|it| manifested(it.signers.iter().filter(|signer| matches!(signer.stage, Stage::Approval(_))))),
            of(&|it| manifested(it.late.iter())),
            ratifiers.collect::<Vec<_>>().join("; "),
            step.ratifications.iter().map(|it| it.reason.as_str()).collect::<Vec<_>>().join("; "),
            of(&|it| it.reviewer.clone().unwrap_or_default()),
            of(&|it| it.runs.join(" ")),
            of(&|it| it.lane.clone().unwrap_or_default()),
            step.policy_sha256.map(|digest| digest.to_string()).unwrap_or_default(),
        ]
    })
}

fn manifested<'a>(signers: impl Iterator<Item = &'a CountedSigner>) -> String {
    let sentences = signers.map(|CountedSigner { signature, name, meaning, before_merge, .. }| {
        let shown = before_merge.map(|it| format!(" (before the merge by: {it})")).unwrap_or_default();
        format!("{} {meaning} at {}{shown}", step::named(signature.identity.as_ref(), name.as_deref()), signature.at)
    });
    sentences.collect::<Vec<_>>().join("; ")
}

fn overrulings(landing: &Landing) -> String {
    let overruled = landing.objections.iter().filter(|it| !it.objection.overruled_by.is_empty());
    let sentences = overruled.map(|it| {
        let StandingObjection { identity, reason, overruled_by, .. } = &it.objection;
        let people: Vec<&str> = overruled_by.iter().map(|signer| signer.as_str()).collect();
        format!("{}: {} overruled {identity}: {reason}", it.stage, people.join(", "))
    });
    sentences.collect::<Vec<_>>().join("; ")
}

/// A spreadsheet runs a cell that starts like a formula, quoted or not, unless an apostrophe comes first. Where its
/// separator is the semicolon or the tab, a cell can also start after one of those.
fn as_text(cell: String) -> String {
    let mut text = String::with_capacity(cell.len());
    let mut at_start = true;
    for c in visible(&cell).chars() {
        if at_start && "=+-@＝＋－＠".contains(c) {
            text.push('\'');
        }
        at_start = matches!(c, ';' | '\t') || (at_start && (c.is_whitespace() || c == '"'));
        text.push(c);
    }
    text
}

/// What a range's outcome means.
pub(super) fn verdict_line(history: &History) -> (Tone, String) {
    let range = say!(
        "history.range",
        steps = counted(history.steps.len(), phrase("history.step"), phrase("history.steps")),
        from = history.from.short(),
        to = history.to.short()
    );
    match history.outcome {
        Outcome::Verified => (Tone::Good, say!("history.all-accepted", range)),
        Outcome::Accepted => (Tone::Good, say!("history.all-accepted-locally", range)),
        Outcome::Ratified => (Tone::Warning, say!("history.passes-as-ratified", range)),
        Outcome::Empty => (Tone::Warning, say!("history.nothing-audited", range)),
        Outcome::Blocked | Outcome::Checked | Outcome::Late => (Tone::Bad, range),
    }
}

fn summary(history: &History) -> Page {
    let (mut page, steps, (tone, meaning)) = (Page::default(), history.all_steps(), verdict_line(history));
    page.labelled(tone, term(&history.outcome), meaning);
    let pushes: Vec<_> =
        steps.iter().filter(|(step, _)| step.shape == Shape::DirectPush && !step.is_accepted()).collect();
    if !pushes.is_empty() {
        page.labelled(
            Tone::Bad,
            phrase("history.direct-pushes"),
            listed(pushes.iter().map(|(step, _)| step.head.short())),
        );
    }
    if let (Some(version), Some(digest)) = (&history.policy_version, history.policy_sha256) {
        page.labelled(Tone::Plain, phrase("history.policy"), format!("{version}, SHA-256 {digest}"));
    }
    verdict::findings(&mut page, Tone::Bad, &history.findings);
    page
}

/// Only why it is blocked.
pub(super) fn failures(page: &mut Page, history: &History) {
    verdict::findings(page, Tone::Bad, &history.findings);
    history.all_steps().iter().filter(|(step, _)| !step.is_accepted()).for_each(|(step, _)| details(page, step));
}

fn details(page: &mut Page, step: &AuditStep) {
    let mut remarks = Page::default();
    step::remarks(&mut remarks, step);
    if remarks.blocks.is_empty() {
        return;
    }
    page.heading(step::heading(step)).line(say!("history.author", author = step.author));
    page.blocks.append(&mut remarks.blocks);
    page.command(format!("git log --stat {}..{}", step.base.short(), step.head.short()));
}

fn landings(step: &AuditStep) -> impl Iterator<Item = Option<&Landing>> {
    step.deliveries.iter().map(Some).chain(step.deliveries.is_empty().then_some(None))
}

fn signers(landing: &Landing, wanted: impl Fn(&Stage) -> bool) -> String {
    let signed = landing.signers.iter().filter(|signer| wanted(&signer.stage));
    let mut seen = BTreeSet::new();
    let identities = signed.filter_map(|signer| signer.signature.identity.as_ref()).filter(|it| seen.insert(*it));
    identities.map(ToString::to_string).collect::<Vec<_>>().join(", ")
}
