//! The report in an audit pack, for a person to read and print.

use super::{Cell, Page, history, step};
use crate::{
    gate::{Outcome, Stage},
    language::{listed, phrase, term},
    names::{Digest, Identity, Timestamp},
    say,
    workflow::history::{AuditStep, History, Landing, Shape},
};

/// A version of the policy, as the report lists it.
pub struct PolicyRow {
    /// The file's own `version`, which several may share. The report numbers them as `policy log` does.
    pub version: String,
    pub digest: Digest,
    /// Each admin who signed it, with their printed name and the time that they claim.
    pub signed: Vec<(Identity, Option<String>, Timestamp)>,
}

pub fn report(history: &History, repository: &str, policies: &[PolicyRow], now: Timestamp) -> Page {
    let (mut page, steps) = (Page::default(), history.all_steps());
    page.title(say!("pack.title", repository), say!("pack.byline", now, version = env!("CARGO_PKG_VERSION")));
    let (tone, verdict) = history::verdict_line(history);
    let count =
        |test: &dyn Fn(&AuditStep) -> bool| Some(steps.iter().filter(|(step, _)| test(step)).count().to_string());
    page.banner(tone, term(&history.outcome), verdict).facts([
        (phrase("pack.from"), Some(history.from.to_string())),
        (phrase("pack.to"), Some(history.to.to_string())),
        (phrase("pack.accepted-beforehand"), count(&|it| it.outcome == Outcome::Verified && !needed_nothing(it))),
        (phrase("pack.needed-nothing"), count(&|it| it.outcome == Outcome::Verified && needed_nothing(it))),
        (phrase("pack.ratified"), count(&|it| it.outcome == Outcome::Ratified)),
        (phrase("pack.late"), count(&|it| it.outcome == Outcome::Late)),
        (phrase("pack.failed"), count(&|it| it.outcome == Outcome::Blocked)),
    ]);

    let rows = steps.iter().map(|(step, within)| {
        let promoted = within.map(|promotion| say!("pack.promoted-by", commit = promotion.head.short()));
        let titles: Vec<&str> = step.deliveries.iter().map(|it| it.title.as_str()).collect();
        let title = if titles.is_empty() { step.summary.clone() } else { titles.join("; ") };
        let askers = step.deliveries.iter().filter(|it| it.is_owned).map(|it| &it.owner);
        [
            Cell::plain(step.head.short()).with([step::shape(step)]).with(promoted),
            Cell::plain(step.committed_at),
            Cell::plain(title).with(askers),
            step::outcome(step).with(marks(step)),
        ]
    });
    page.heading(phrase("pack.steps"))
        .matrix(["commit", phrase("pack.commit-date"), phrase("pack.change"), phrase("history.outcome")], rows);

    let rows = (1..).zip(policies).map(|(number, row): (usize, _)| {
        let judged = steps.iter().filter(|(step, _)| step.policy_sha256 == Some(row.digest)).count();
        let signers: Vec<String> = row
            .signed
            .iter()
            .map(|(identity, name, at)| format!("{}, {at}", step::named(Some(identity), name.as_deref())))
            .collect();
        let signed = match signers.split_first() {
            Some((first, others)) => Cell::plain(first).with(others),
            None => Cell::plain(phrase("pack.rests-on-pin")),
        };
        let label = (!row.version.is_empty()).then(|| format!("version = {:?}", row.version));
        [Cell::plain(say!("policy.version", number)).with(label).with([row.digest]), signed, Cell::plain(judged)]
    });
    page.heading(phrase("pack.policies"))
        .matrix([phrase("pack.version"), phrase("history.signed-by"), phrase("pack.steps-judged")], rows);

    page.heading(phrase("pack.how-to-read")).facts([
        (phrase("history.by-receipt"), Some(phrase("pack.receipt-means").into())),
        (phrase("history.by-tip"), Some(phrase("pack.tip-means").into())),
        (phrase("history.by-commit-date"), Some(phrase("pack.commit-date-means").into())),
        (phrase("history.by-nothing"), Some(phrase("pack.nothing-means").into())),
        (phrase("pack.late"), Some(phrase("pack.late-means").into())),
        (phrase("pack.ratified"), Some(phrase("pack.ratified-means").into())),
    ]);
    page.line(phrase("pack.does-not-show")).line(phrase("pack.to-check")).command("sh verify.sh PIN");

    // Each step has a title and no section of its own, since a list of thousands would bury the navigation.
    page.heading(phrase("pack.each-step"));
    steps.iter().for_each(|(step, _)| details(&mut page, step, policies));
    page
}

fn needed_nothing(step: &AuditStep) -> bool {
    matches!(step.shape, Shape::Exempt | Shape::Archive | Shape::Empty | Shape::BackMerge)
}

/// What sets a step apart from one that went the ordinary way.
fn marks(step: &AuditStep) -> Vec<String> {
    let any = |test: fn(&Landing) -> bool| step.deliveries.iter().any(test);
    let marks = [
        (any(|it| !it.carried.is_empty()), phrase("assessment.carried")),
        (any(|it| it.objections.iter().any(|it| !it.objection.overruled_by.is_empty())), phrase("objection.overruled")),
        (step.outcome != Outcome::Late && any(|it| !it.late.is_empty()), phrase("pack.has-late-signature")),
    ];
    let lanes = step.deliveries.iter().filter_map(|it| it.lane.as_ref()).map(|lane| say!("pack.in-lane", lane));
    lanes.chain(marks.into_iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| mark.into())).collect()
}

fn details(page: &mut Page, step: &AuditStep, policies: &[PolicyRow]) {
    let Cell { tone, text, .. } = step::outcome(step);
    page.title(step::heading(step), say!("ratify.between", base = step.base.short(), head = step.head));
    page.labelled(tone, text, say!("history.author", author = step.author));
    let policy = (1_usize..).zip(policies).find(|(_, row)| Some(row.digest) == step.policy_sha256);
    let policy = policy.map(|(number, row)| format!("{}, {}", say!("policy.version", number), row.digest.short()));
    for landing in &step.deliveries {
        let signed = |stage: Stage| landing.signers.iter().filter(move |it| it.stage == stage).map(|it| &it.signature);
        let receipts =
            signed(Stage::Receipt).map(|it| format!("{}, {}", step::named(it.identity.as_ref(), None), it.at));
        let some = |text: String| Some(text).filter(|text| !text.is_empty());
        let none = || Some(phrase("pack.none").to_owned());
        let tested = step::tested(landing.tested);
        page.facts([
            (phrase("history.delivery"), Some(format!("{}: {}", landing.slug, landing.title))),
            (phrase("pack.asked-by"), landing.is_owned.then(|| landing.owner.to_string())),
            (phrase("history.ticket"), landing.ticket.clone()),
            (phrase("pack.lane"), landing.lane.clone()),
            (phrase("pack.reviewer"), landing.reviewer.clone().or_else(none)),
            (phrase("pack.ci-run"), some(landing.runs.join(" ")).or_else(none)),
            (phrase("history.tested"), Some(tested.into())),
            (phrase("pack.receipt"), some(listed(receipts))),
            (phrase("history.policy"), policy.clone()),
        ]);
    }
    page.facts([(phrase("history.policy"), policy.filter(|_| step.deliveries.is_empty()))]);
    let rows = step::manifestations(step).into_iter().map(|it| {
        let identity = it.signature.identity.as_ref().filter(|_| it.name.is_some());
        let signer =
            Cell::plain(it.name.map_or_else(|| it.signer(), String::from)).with(identity).with(&it.signature.via);
        let record = say!("pack.record", record = it.signature.record.short());
        [signer, Cell::plain(it.meaning).with([record]), Cell::plain(it.signature.at), it.order]
    });
    page.matrix(
        [phrase("history.signer"), phrase("history.meaning"), phrase("history.time"), phrase("history.before-merge")],
        rows,
    );
    step::remarks(page, step);
}
