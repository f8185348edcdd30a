//! The pages that stand in for the one that was asked for.

use askama::Template;

use crate::{
    desk::{
        layout,
        person::Person,
        place::Place,
        signing::changed,
        visit::{Failure, Outcome, Visit},
    },
    language::phrase,
    names::Digest,
    pages::html::shown,
};

#[derive(Template)]
#[template(path = "login.html", config = "src/desk/askama.toml")]
struct Login;

#[derive(Template)]
#[template(path = "problem.html", config = "src/desk/askama.toml")]
struct Problem<'a> {
    title: &'a str,
    sentences: Vec<String>,
    /// Each with its text.
    links: Vec<(String, String)>,
}

pub fn login(visit: &Visit) -> Outcome {
    layout::page(visit, None, phrase("desk.log-in"), &Login.render()?)
}

pub fn problem(visit: &Visit, person: Option<&Person<'_>>, failure: &Failure) -> Outcome {
    layout::page(visit, person, phrase("desk.cannot-be-shown"), &problem_body(failure)?)
}

pub fn problem_body(failure: &Failure) -> Outcome<String> {
    let (title, links) = (phrase("desk.cannot-be-shown"), vec![("/".into(), phrase("desk.back-to-inbox").into())]);
    Ok(Problem { title, sentences: failure.sentences(), links }.render()?)
}

/// Why a step of a delivery cannot be given now.
pub fn not_ready(visit: &Visit, person: &Person<'_>, place: &Place, failure: &Failure) -> Outcome {
    let (title, links) = (phrase("desk.not-ready"), vec![(place.address(), phrase("desk.see-where-it-stands").into())]);
    layout::page(visit, Some(person), title, &Problem { title, sentences: failure.sentences(), links }.render()?)
}

/// Stands in for a page whose address has, in `field`, another subject than today's. The page that gave that address
/// showed something else.
pub fn if_changed(
    visit: &Visit,
    person: &Person<'_>,
    place: &Place,
    (field, subject): (&str, Option<Digest>),
) -> Option<Outcome> {
    let is_same = visit.optional::<Digest>(field).is_ok_and(|seen| seen.is_none() || seen == subject);
    (!is_same).then(|| not_ready(visit, person, place, &changed()))
}

/// `below` is the part of the address after the delivery's.
pub fn choose_branch(visit: &Visit, person: &Person<'_>, places: &[Place], below: &str) -> Outcome {
    let links = places.iter().map(|place| (place.address_of(below, &[]), place.branch.clone().unwrap_or_default()));
    let (title, sentences) = (phrase("desk.choose-a-branch"), vec![phrase("desk.on-several-branches").into()]);
    layout::page(visit, Some(person), title, &Problem { title, sentences, links: links.collect() }.render()?)
}
