//! The frame around every page, and the files that it loads. All of them are inside the program.

use std::sync::LazyLock;

use askama::Template;
use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use strum::IntoEnumIterator;

use super::{
    person::{Membership, Person},
    repository::Fault,
    visit::{Outcome, Visit},
};
use crate::{
    language::{Language, phrase},
    names::Digest,
    pages::html::{STYLE, bare, shown},
    say,
};

const ASSETS: [(&str, &str, &str); 4] = [
    ("page.css", "text/css; charset=utf-8", STYLE),
    ("desk.css", "text/css; charset=utf-8", include_str!("assets/desk.css")),
    ("desk.js", "text/javascript; charset=utf-8", include_str!("assets/desk.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];
/// It is part of each asset's address, so that a browser can keep them for good.
static VERSION: LazyLock<String> = LazyLock::new(|| Digest::of(ASSETS.map(|(.., text)| text).concat()).short());

#[derive(Template)]
#[template(path = "layout.html", config = "src/desk/askama.toml")]
struct Layout<'a> {
    language: Language,
    /// This page in each other language: its code, its own name for itself, and the address.
    translations: Vec<(Language, &'static str, String)>,
    version: &'a str,
    title: &'a str,
    person: Option<&'a Person<'a>>,
    /// The repository that the page is in.
    member: Option<&'a Membership<'a>>,
    path: &'a str,
    faults: Vec<String>,
    main: &'a str,
}

/// `main` is HTML.
pub fn page(visit: &Visit, person: Option<&Person<'_>>, title: &str, main: &str) -> Outcome {
    let (language, member) = (visit.language(), person.and_then(|person| person.membership(visit).ok()));
    let concerned = person.iter().flat_map(|person| &person.memberships);
    let concerned = concerned.filter(|it| member.is_none_or(|member| member.repository.name == it.repository.name));
    let translations = Language::iter().filter(|other| *other != language);
    let layout = Layout {
        language,
        translations: translations.map(|other| (other, own_name(other), translated(visit, person, other))).collect(),
        version: &VERSION,
        title,
        person,
        member,
        path: visit.uri.path(),
        faults: concerned.filter_map(fault_of).collect(),
        main,
    };
    Ok(Html(layout.render()?).into_response())
}

pub async fn asset(Path(name): Path<String>) -> Response {
    match ASSETS.iter().find(|(known, ..)| *known == name) {
        Some((_, kind, text)) => {
            ([(header::CONTENT_TYPE, *kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")], *text)
                .into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

fn fault_of(member: &Membership<'_>) -> Option<String> {
    let repository = member.title();
    match member.repository.fault() {
        Some(Fault::Unreachable(cause)) => Some(say!("desk.unreachable", repository, cause)),
        Some(Fault::Unusable(cause)) => Some(say!("desk.unusable", repository, cause)),
        None => member.repository.board().fault.as_ref().map(|cause| say!("desk.unusable", repository, cause)),
    }
}

fn own_name(language: Language) -> &'static str {
    match language {
        Language::English => "English",
        Language::Spanish => "Español",
    }
}

/// A stranger's page repeats nothing of its address, so that it is the same for every one.
fn translated(visit: &Visit, person: Option<&Person<'_>>, language: Language) -> String {
    let query = person.and(visit.uri.query()).unwrap_or_default();
    let kept = url::form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| name != "lang");
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    format!("?{}", query.extend_pairs(kept).append_pair("lang", &language.to_string()).finish())
}
