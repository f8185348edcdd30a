//! One step of an audit, for each page that shows steps.

use super::{Cell, Page, Tone, assessment::describe_carried, objections};
use crate::{
    findings::Meaning,
    gate::{BeforeMerge, Outcome, Signature, Stage},
    language::{Worded, phrase, term},
    names::Identity,
    say,
    workflow::history::{AuditStep, CountedSigner, Shape, Tested},
};

pub(super) fn heading(step: &AuditStep) -> String {
    format!("{} {}: {}", shape(step), step.head.short(), step.summary)
}

pub(crate) fn shape(step: &AuditStep) -> String {
    match step.shape {
        Shape::DirectPush => phrase("history.direct-push").into(),
        Shape::Run => say!("history.run-of", commits = step.commits),
        shape => term(&shape),
    }
}

pub(crate) fn outcome(step: &AuditStep) -> Cell {
    match step.outcome {
        Outcome::Late => Cell::new(Tone::Bad, term(&step.outcome)),
        Outcome::Ratified => Cell::new(Tone::Warning, term(&step.outcome)),
        _ if step.is_accepted() => Cell::new(Tone::Good, term(&step.outcome)),
        _ => Cell::new(Tone::Bad, phrase("history.not-accepted")),
    }
}

pub(super) fn tested(tested: Tested) -> &'static str {
    match tested {
        Tested::AsLanded => phrase("history.as-it-landed"),
        Tested::OnEarlierBase => phrase("history.on-earlier-base"),
        Tested::No => phrase("history.not-tested"),
    }
}

/// A person's signature on a step, with all that must be shown beside it.
pub(super) struct Manifestation<'a> {
    pub signature: &'a Signature,
    pub name: Option<&'a str>,
    pub meaning: String,
    /// What shows that it came before the merge, or that it did not.
    pub order: Cell,
}

impl Manifestation<'_> {
    pub fn signer(&self) -> String {
        named(self.signature.identity.as_ref(), self.name)
    }
}

/// The approvals that count, those that came too late, and the ratifications.
pub(super) fn manifestations(step: &AuditStep) -> Vec<Manifestation<'_>> {
    fn approval(it: &CountedSigner, order: Cell) -> Manifestation<'_> {
        let meaning = it.meaning.localized();
        let meaning = match &it.inherited_from {
            Some(parent) => say!("history.inherited", meaning, parent),
            None => meaning,
        };
        Manifestation { signature: &it.signature, name: it.name.as_deref(), meaning, order }
    }
    let mut all = Vec::new();
    for landing in &step.deliveries {
        let approvals = landing.signers.iter().filter(|signer| matches!(signer.stage, Stage::Approval(_)));
        all.extend(approvals.map(|it| approval(it, before_merge(it.before_merge.unwrap_or(BeforeMerge::Nothing)))));
        all.extend(landing.late.iter().map(|it| approval(it, Cell::new(Tone::Bad, phrase("history.came-late")))));
    }
    all.extend(step.ratifications.iter().map(|it| Manifestation {
        signature: &it.signature,
        name: it.name.as_deref(),
        meaning: Meaning::Ratification.localized(),
        order: Cell::new(Tone::Warning, phrase("history.came-afterwards")),
    }));
    all
}

/// `Ana Ruiz <ana@example.com>`, or as much of that as is known.
pub(super) fn named(identity: Option<&Identity>, name: Option<&str>) -> String {
    let identity = identity.map(ToString::to_string).unwrap_or_default();
    name.map_or_else(|| identity.clone(), |name| format!("{name} <{identity}>"))
}

fn before_merge(evidence: BeforeMerge) -> Cell {
    match evidence {
        BeforeMerge::Receipt => Cell::plain(phrase("history.by-receipt")),
        BeforeMerge::Tip => Cell::plain(phrase("history.by-tip")),
        BeforeMerge::CommitDate => Cell::plain(phrase("history.by-commit-date")),
        BeforeMerge::Nothing => Cell::new(Tone::Warning, phrase("history.by-nothing")),
    }
}

/// What is wrong or notable in a step. The gate's commands are for an open branch, so they are left out.
pub(super) fn remarks(page: &mut Page, step: &AuditStep) {
    for it in &step.ratifications {
        let (signer, at) = (named(it.signature.identity.as_ref(), it.name.as_deref()), it.signature.at);
        page.labelled(
            Tone::Warning,
            phrase("ratify.ratification"),
            say!("history.ratified-by", signer, at, reason = it.reason),
        );
    }
    let fault = match step.outcome {
        Outcome::Ratified => (Tone::Warning, phrase("history.answered-for")),
        _ => (Tone::Bad, "error"),
    };
    for ((tone, kind), findings) in
        [(fault, &step.findings), ((Tone::Warning, phrase("verdict.warning")), &step.warnings)]
    {
        for finding in findings {
            let delivery = finding.delivery.as_ref().map(|slug| format!("{slug}: ")).unwrap_or_default();
            page.labelled(tone, format!("{kind}[{}]", finding.code), delivery + &finding.message.localized())
                .list(finding.details.iter().map(Worded::localized));
        }
    }
    for landing in &step.deliveries {
        landing.carried.iter().for_each(|carried| describe_carried(page, carried));
        let overruled = landing.objections.iter().filter(|it| !it.objection.overruled_by.is_empty());
        overruled.for_each(|it| objections::describe(page, &it.stage, [&it.objection]));
    }
    if !step.undone.is_empty() {
        page.labelled(Tone::Warning, phrase("history.undone"), phrase("history.undone-means")).list(&step.undone);
    }
}
