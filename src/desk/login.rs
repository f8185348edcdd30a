//! Logging in and out.

use std::time::Instant;

use axum::response::IntoResponse;

use super::{
    person::Person,
    repository::Repository,
    script::{Answer, Binary, Next, garbled, pack, unpack},
    session::{self, Challenge, Session},
    visit::{Failure, Outcome, Visit},
};
use crate::{
    language::{Worded, phrase},
    say,
};

/// Holds the challenge while the passkey is asked.
const PENDING: &str = "challenge";
const PENDING_LIFE: time::Duration = time::Duration::minutes(10);

pub fn log_in(visit: &Visit) -> Outcome {
    let Some(answer) = Answer::of(visit)? else {
        // The remote can answer while the person reaches for their passkey.
        visit.site.at(&visit.origin).for_each(Repository::expect_visit);
        let challenge = Challenge::new(visit.now())?;
        let next = Next::Get { challenge: Binary(challenge.for_passkey()), credential: None, ticket: String::new() };
        return Ok(visit.with_cookie(next.into_response(), PENDING, &pack(&challenge), PENDING_LIFE));
    };
    let session =
        Session { challenge: visit.cookie(PENDING).and_then(|text| unpack(&text)).ok_or_else(garbled)?, answer };
    session
        .keys(&visit.origin)
        .map_err(|cause| Failure::Mistake(say!("desk.passkey-refused", cause = cause.localized())))?;
    // An admin may have confirmed the passkey a moment ago.
    let once_refreshed = |_| {
        let arrived = Instant::now();
        visit.site.at(&visit.origin).for_each(|repository| repository.refresh(arrived));
        Person::with(visit, &session)
    };
    let person = Person::with(visit, &session).or_else(once_refreshed);
    let person = person.map_err(|_| Failure::Mistake(phrase("desk.not-enrolled").into()))?;
    (visit.site.services.log)(&format!("{} logged in", person.identity));
    let response = visit.with_cookie(Next::Go(None).into_response(), PENDING, "", time::Duration::ZERO);
    Ok(visit.with_cookie(response, session::COOKIE, &pack(&session), session::LIFE))
}

pub fn log_out(visit: &Visit) -> Outcome {
    Ok(visit.with_cookie(Next::Go(Some("/".into())).into_response(), session::COOKIE, "", time::Duration::ZERO))
}
