//! One request from a browser, read whole, and the ways in which it can fail.

use std::{collections::HashMap, fmt::Display, net::IpAddr, str::FromStr, sync::Arc, time::Duration};

use axum::{
    body::{self, Body, Bytes},
    extract::{FromRequestParts, RawPathParams, Request},
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    response::Response,
};
use cookie::{Cookie, SameSite};

use super::{guard, site::Site};
use crate::{
    gate::Finding,
    language::{Language, Worded, phrase},
    names::{Origin, Timestamp},
    workflow::Error,
};

/// Enough for a review of a thousand criteria.
const MAX_FORM_BYTES: usize = 1 << 20;
const BODY_PATIENCE: Duration = Duration::from_secs(20);
const LANGUAGE: &str = "lang";
const A_YEAR: time::Duration = time::Duration::days(365);

pub struct Visit {
    pub site: Arc<Site>,
    pub origin: Origin,
    pub client: IpAddr,
    pub uri: Uri,
    /// The script sent it, and awaits a [`Next`](super::script::Next).
    pub is_form: bool,
    headers: HeaderMap,
    /// What the path, the query and the form name. The path wins, then the query.
    fields: HashMap<String, String>,
}

pub type Outcome<T = Response> = Result<T, Failure>;

pub enum Failure {
    /// Nobody is logged in.
    Stranger,
    /// It does not exist, or this person may not see it.
    NotFound,
    /// What the person can mend, in their words.
    Mistake(String),
    Status(StatusCode),
    Workflow(Error),
}

impl Visit {
    pub async fn read(site: Arc<Site>, request: Request) -> Result<Self, StatusCode> {
        let (mut parts, body) = request.into_parts();
        let (client, is_form) = (guard::client_of(&parts), parts.method == Method::POST);
        guard::REQUESTS.admit(&client)?;
        let origin = guard::origin_of(&site, &parts)?;
        let body = read_body(body, MAX_FORM_BYTES).await?;
        let named = [&*body, parts.uri.query().unwrap_or_default().as_bytes()];
        let mut fields: HashMap<_, _> = named
            .into_iter()
            .flat_map(url::form_urlencoded::parse)
            .map(|(name, value)| (name.into_owned(), value.into_owned()))
            .collect();
        let path = RawPathParams::from_request_parts(&mut parts, &()).await.ok();
        fields.extend(path.iter().flatten().map(|(name, value)| (name.into(), value.into())));
        Ok(Self { site, origin, client, uri: parts.uri, is_form, headers: parts.headers, fields })
    }

    pub fn now(&self) -> Timestamp {
        (self.site.services.clock)()
    }

    /// A field as it was typed, less the space around it. One that is absent is empty.
    pub fn text(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", |value| value.trim())
    }

    /// `None` if it is empty.
    pub fn optional<T: FromStr<Err: Display>>(&self, name: &str) -> Outcome<Option<T>> {
        let value = Some(self.text(name)).filter(|text| !text.is_empty()).map(str::parse).transpose();
        value
            .map_err(|cause: T::Err| if self.is_form { Failure::Mistake(cause.to_string()) } else { Failure::NotFound })
    }

    pub fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Outcome<T> {
        self.optional(name)?.ok_or(Failure::Status(StatusCode::BAD_REQUEST))
    }

    /// The one that was chosen, or else the first that the browser asks for and the desk has.
    pub fn language(&self) -> Language {
        let accepted = self.headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok());
        let accepted =
            accepted.unwrap_or_default().split(',').filter_map(|range| range.trim().split(['-', ';']).next());
        let kept = self.cookie(LANGUAGE);
        let mut named = [self.text(LANGUAGE)].into_iter().chain(kept.as_deref()).chain(accepted);
        named.find_map(|name| name.parse().ok()).unwrap_or_default()
    }

    pub fn keep_language(&self, response: Response) -> Response {
        match self.text(LANGUAGE).parse::<Language>() {
            Ok(language) => self.with_cookie(response, LANGUAGE, &language.to_string(), A_YEAR),
            Err(_) => response,
        }
    }

    pub fn cookie(&self, name: &str) -> Option<String> {
        let (name, lines) = (self.cookie_name(name), self.headers.get_all(header::COOKIE));
        let mut cookies = lines.iter().filter_map(|line| line.to_str().ok()).flat_map(Cookie::split_parse).flatten();
        cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().into())
    }

    /// It is `Lax`, so that a link in a chat message finds its reader logged in.
    pub fn with_cookie(&self, mut response: Response, name: &str, value: &str, life: time::Duration) -> Response {
        let cookie = Cookie::build((self.cookie_name(name), value)).path("/").http_only(true).same_site(SameSite::Lax);
        if let Ok(line) = HeaderValue::try_from(cookie.secure(self.origin.is_https()).max_age(life).to_string()) {
            response.headers_mut().append(header::SET_COOKIE, line);
        }
        response
    }

    /// The prefix keeps a neighbouring host from setting it. Browsers allow that only over HTTPS.
    fn cookie_name(&self, name: &str) -> String {
        format!("{}countersign-{name}", if self.origin.is_https() { "__Host-" } else { "" })
    }
}

pub async fn read_body(body: Body, max_bytes: usize) -> Result<Bytes, StatusCode> {
    let read = tokio::time::timeout(BODY_PATIENCE, body::to_bytes(body, max_bytes)).await;
    read.map_err(|_| StatusCode::REQUEST_TIMEOUT)?.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)
}

impl Failure {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Stranger => StatusCode::UNAUTHORIZED,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::Mistake(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Status(status) => *status,
            Self::Workflow(Error::Refused(_)) => StatusCode::CONFLICT,
            Self::Workflow(Error::CannotJudge(_)) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    /// What to tell the person, a sentence at a time.
    pub fn sentences(&self) -> Vec<String> {
        match self {
            Self::Stranger => vec![phrase("desk.log-in-again").into()],
            Self::NotFound => vec![phrase("desk.not-found").into()],
            Self::Mistake(mistake) => vec![mistake.clone()],
            Self::Status(StatusCode::TOO_MANY_REQUESTS) => vec![phrase("desk.too-many-requests").into()],
            Self::Status(status) => vec![status.to_string()],
            Self::Workflow(Error::Refused(findings)) => {
                let sentence = |it: &Finding| format!("{} [{}]", it.message.localized(), it.code);
                findings.iter().map(sentence).collect()
            }
            Self::Workflow(Error::CannotJudge(cause)) => vec![phrase("desk.cannot-do-it").into(), cause.clone()],
        }
    }
}

impl From<StatusCode> for Failure {
    fn from(status: StatusCode) -> Self {
        Self::Status(status)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Workflow(error)
    }
}

macro_rules! cannot_judge_on {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Failure {
            fn from(cause: $cause) -> Self {
                Self::Workflow(Error::cannot(cause))
            }
        }
    )*};
}

cannot_judge_on!(askama::Error, crate::git::GitError, crate::record::Defect);
