//! Every address of the desk, and who may use it.

use std::{sync::Arc, time::Instant};

use axum::{
    Router,
    extract::{Request, State},
    http::StatusCode,
    middleware::map_response,
    response::{IntoResponse, Response},
    routing::{MethodFilter, MethodRouter, get, on, post},
};

use super::{
    cores, guard, join, layout, live, login,
    person::Person,
    review,
    script::Next,
    signing,
    site::Site,
    views,
    visit::{Failure, Outcome, Visit},
};
use crate::language::Choice;

#[derive(Clone, Copy)]
enum Handler {
    /// It must tell a stranger nothing.
    Public(fn(&Visit) -> Outcome),
    Private(fn(&Visit, &Person<'_>) -> Outcome),
}

pub fn router(site: Arc<Site>) -> Router {
    use Handler::{Private, Public};
    let (page, form) = (|handler| route(MethodFilter::GET, handler), |handler| route(MethodFilter::POST, handler));
    Router::new()
        .route("/health", get(health))
        .route("/hooks/{name}", post(live::receive))
        .route("/assets/{name}", get(layout::asset))
        .route("/login", form(Public(login::log_in)))
        .route("/logout", form(Public(login::log_out)))
        .route("/invitation", page(Public(join::invited::arrive)).merge(form(Public(join::invited::open))))
        .route("/join", page(Public(join::invited::show)).merge(form(Public(join::invited::accept))))
        .route("/me", page(Private(join::own::show)))
        .route("/me/add", form(Private(join::own::add)))
        .route("/me/lost", form(Private(join::own::report_lost)))
        .route("/", page(Private(views::inbox::inbox)))
        .route("/r/{repository}", page(Private(views::inbox::open)))
        .route("/r/{repository}/landed", page(Private(views::landed::list)))
        .route("/r/{repository}/pack", page(Private(views::landed::pack)))
        .route("/r/{repository}/d/{slug}", page(Private(views::dossier::show)))
        .route("/r/{repository}/d/{slug}/review", page(Private(review::show)).merge(form(Private(review::record))))
        .route("/r/{repository}/d/{slug}/{phase}", page(Private(views::phase::show)))
        .route("/r/{repository}/d/{slug}/{phase}/approve", form(Private(signing::approve)))
        .route("/r/{repository}/d/{slug}/{phase}/reject", form(Private(signing::reject)))
        .route("/r/{repository}/d/{slug}/{phase}/withdraw", form(Private(signing::withdraw)))
        .fallback_service(page(Private(|_, _| Err(Failure::NotFound))).with_state(site.clone()))
        .layer(map_response(guard::protect))
        .with_state(site)
}

/// It names nothing, and the log says what is wrong.
async fn health(State(site): State<Arc<Site>>) -> (StatusCode, &'static str) {
    match site.repositories.iter().all(|it| it.fault().is_none() && it.board().fault.is_none()) {
        true if site.checked().all(|(repository, check)| check.is_reporting(repository)) => (StatusCode::OK, "ok\n"),
        true => (StatusCode::SERVICE_UNAVAILABLE, "a live check cannot report: see the log\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "a repository cannot be read: see the log\n"),
    }
}

fn route(method: MethodFilter, handler: Handler) -> MethodRouter<Arc<Site>> {
    on(method, move |State(site): State<Arc<Site>>, request: Request| async move {
        let visit = Visit::read(site, request).await.map_err(refusal)?;
        let answered = tokio::task::spawn_blocking(move || answer(&visit, handler)).await;
        answered.map_err(|_| refusal(StatusCode::INTERNAL_SERVER_ERROR))
    })
}

fn refusal(status: StatusCode) -> (StatusCode, String) {
    let hint = ": the desk answers only at the origin that a policy names under [passkeys]";
    (status, format!("{status}{}\n", if status == StatusCode::MISDIRECTED_REQUEST { hint } else { "" }))
}

fn answer(visit: &Visit, handler: Handler) -> Response {
    Choice { messages: visit.language(), ..Choice::default() }.adopt();
    let response = match handler {
        Handler::Public(handler) => {
            let admitted = if visit.is_form { guard::PUBLIC_FORMS.admit(&visit.client) } else { Ok(()) };
            admitted.map_err(Failure::from).and_then(|()| handler(visit)).unwrap_or_else(|it| failed(visit, None, &it))
        }
        Handler::Private(handler) => match admitted_person(visit) {
            Ok(person) => {
                let _turn = cores::computing();
                handler(visit, &person).unwrap_or_else(|failure| failed(visit, Some(&person), &failure))
            }
            Err(failure) => failed(visit, None, &failure),
        },
    };
    visit.keep_language(response)
}

/// A form that may write is judged on what the remote holds at this moment, the person's own key included.
fn admitted_person(visit: &Visit) -> Outcome<Person<'_>> {
    let (arrived, person) = (Instant::now(), Person::of(visit)?);
    if !visit.is_form {
        return Ok(person);
    }
    guard::FORMS.admit(&person.identity)?;
    person.membership(visit).iter().for_each(|member| member.repository.refresh_to_write(arrived));
    Person::of(visit)
}

fn failed(visit: &Visit, person: Option<&Person<'_>>, failure: &Failure) -> Response {
    let body = match failure {
        _ if visit.is_form => Ok(Next::Problems(failure.sentences()).into_response()),
        Failure::Stranger => views::entrance::login(visit),
        _ => views::entrance::problem(visit, person, failure),
    };
    (failure.status(), body.unwrap_or_default()).into_response()
}
