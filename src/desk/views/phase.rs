//! What a signature on one phase would bind, with the forms that give it or refuse it.

use std::collections::BTreeSet;

use askama::Template;

use super::entrance;
use crate::{
    chain::{
        approve::{Offer, offer_for, ready_offer},
        reading::gather_reading_within,
    },
    desk::{
        layout,
        person::{Membership, Person},
        place::{Located, Place},
        visit::{Failure, Outcome, Visit},
    },
    gate::Stage,
    language::{listed, phrase, term},
    names::{Digest, Phase},
    pages::{
        diff::PageBudget,
        html::shown,
        reading::{SignerView, meaning},
    },
    say,
    workflow::{Error, Inspection, Result},
};

#[derive(Template)]
#[template(path = "phase.html", config = "src/desk/askama.toml")]
struct PhasePage<'a> {
    body: String,
    repository: &'a str,
    dossier: String,
    /// Where to read it whole, if only what changed is shown.
    whole: Option<String>,
    meaning: &'a str,
    subject: Digest,
    /// Why they cannot sign it now.
    obstacles: Vec<String>,
    has_signed: bool,
    approve: String,
    sign: String,
    /// What is cut short on this page, and other things to know just before signing.
    cautions: Vec<String>,
    /// The ids of the objections that were shown, and the words with which the person overrules them.
    overruling: Option<(String, String)>,
    /// The first day on which an exception could end, if this is one.
    first_expiry: Option<time::Date>,
    reject: Option<String>,
}

pub fn show(visit: &Visit, person: &Person<'_>) -> Outcome {
    let (member, phase) = (person.membership(visit)?, visit.required::<Phase>("phase")?);
    let (workspace, below) = (member.workspace()?, format!("/{phase}"));
    let (place, target) = match Place::locate(visit, member, &workspace)? {
        Located::One(place, target) => (place, target),
        Located::Several(places) => return entrance::choose_branch(visit, person, &places, &below),
    };
    let (mut inspection, slug) = workspace.inspect(&target)?.where_signed(&place.slug, &phase)?;
    inspection.read_whole_ledger()?;
    let (offer, obstacle) = match signable(&inspection, member, ready_offer(&inspection, &slug, &phase)) {
        Ok(offer) => (offer, None),
        Err(obstacle) => match offer_for(&inspection, &slug, &phase) {
            Ok(offer) => (offer, Some(Failure::from(obstacle))),
            Err(refusal @ Error::Refused(_)) => return entrance::not_ready(visit, person, &place, &refusal.into()),
            Err(error) => return Err(error.into()),
        },
    };
    let reviewed = offer.chain.step(&Stage::Review).and_then(|step| Some(step.manifest.as_ref()?.subject()));
    let seen = [("shown", Some(offer.subject)), ("reviewed", reviewed)];
    if let Some(page) = seen.into_iter().find_map(|seen| entrance::if_changed(visit, person, &place, seen)) {
        return page;
    }
    let (file, all) = (visit.optional::<Digest>("file")?, visit.text("all"));
    let room = file.map_or_else(PageBudget::desk, PageBudget::only);
    let view = gather_reading_within(&inspection, &offer, all.is_empty().then_some(&member.identity), room)?;
    if let Some(file) = file {
        let page = view.desk_page("").only_file(file).ok_or(Failure::NotFound)?;
        return layout::page(visit, Some(person), page.name(), &page.html_body()?);
    }
    let page =
        view.desk_page(&place.address_of(&below, &[("all", all), ("shown", &offer.subject.to_string()), ("file", "")]));
    let mut counted = offer.chain.step(&Stage::Approval(phase.clone())).into_iter().flat_map(|step| &step.counted);
    let tomorrow =
        time::OffsetDateTime::from_unix_timestamp(workspace.now.unix()).ok().and_then(|now| now.date().next_day());
    let main = PhasePage {
        body: page.html_body()?,
        repository: member.title(),
        dossier: place.address(),
        whole: view.since.as_ref().map(|_| place.address_of(&below, &[("all", "yes")])),
        meaning: meaning(&phase),
        subject: offer.subject,
        obstacles: obstacle.map(|it| it.sentences()).unwrap_or_default(),
        has_signed: counted.any(|signature| signature.identity.as_ref() == Some(&member.identity)),
        approve: place.address_of(&format!("{below}/approve"), &[]),
        sign: say!("desk.sign-the-phase", phase = term(&phase)),
        cautions: cautions(&view),
        overruling: overruling(&offer, member),
        first_expiry: tomorrow.filter(|_| matches!(phase, Phase::Exception(_))),
        reject: member.signs_as(phase.kind().role()).then(|| place.address_of(&format!("{below}/reject"), &[])),
    };
    layout::page(visit, Some(person), page.name(), &main.render()?)
}

fn signable(inspection: &Inspection<'_>, member: &Membership<'_>, offer: Result<Offer>) -> Result<Offer> {
    let offer = offer?;
    inspection.gate().signer(inspection.delivery(&offer.delivery)?, &offer.chain, &offer.phase, &member.key)?;
    Ok(offer)
}

fn overruling(offer: &Offer, member: &Membership<'_>) -> Option<(String, String)> {
    let ids: Vec<String> = offer.objections.iter().map(|objection| objection.record.to_string()).collect();
    let people: BTreeSet<_> = offer.objections.iter().map(|objection| &objection.identity).collect();
    let words = match people.iter().all(|identity| **identity == member.identity) {
        true => phrase("desk.take-back-objection").into(),
        false => say!("desk.overrule", people = listed(people)),
    };
    (!ids.is_empty()).then(|| (ids.join(" "), words))
}

fn cautions(view: &SignerView) -> Vec<String> {
    let unshown: Vec<_> = view.content.all().filter(|diff| diff.is_incomplete()).map(|diff| &diff.name).collect();
    let unshown = (!unshown.is_empty())
        .then(|| format!("{} {}", phrase("callout.signature-also-covers-content"), listed(unshown)));
    unshown.into_iter().chain(view.warning.clone()).collect()
}
