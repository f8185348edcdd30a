//! The one HTTP client. It speaks to a single origin and follows no redirect, so its token can reach no other.
//! Every request has a deadline, every reply a size limit, and retries are counted.

pub(crate) mod error;
#[cfg(feature = "provider")]
pub(crate) mod pages;
mod reply;
mod retry;
#[cfg(test)]
pub(crate) mod server;
#[cfg(test)]
mod tests;
mod token;

use std::{thread, time::Duration};

pub use error::HttpError;
pub use reply::Reply;
use serde::Serialize;
pub use token::Token;
use ureq::{
    Agent,
    http::{HeaderMap, HeaderName, HeaderValue, Request},
    tls::{PemItem, RootCerts, TlsConfig, parse_pem},
};
pub use ureq::{Proxy, http::Method};

use crate::names::ApiUrl;

#[derive(Debug, Clone, Copy)]
pub struct HttpLimits {
    /// For one attempt, from looking up the host to the reply's last byte.
    pub timeout: Duration,
    pub reply_bytes: u64,
    pub attempts: u32,
    /// The pause after a first failure, where the server names none. It doubles each time.
    pub backoff: Duration,
    /// A server that asks for a longer pause is given up on.
    pub longest_pause: Duration,
}

impl Default for HttpLimits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            reply_bytes: 32 << 20,
            attempts: 3,
            backoff: Duration::from_millis(500),
            longest_pause: Duration::from_secs(60),
        }
    }
}

/// How to reach a server.
#[derive(Debug, Clone, Default)]
pub struct Route {
    /// It only ever carries TLS: loopback is reached directly.
    pub proxy: Option<Proxy>,
    /// PEM certificates to trust in place of the built-in public authorities.
    pub authorities: Option<String>,
}

/// Whether a request may be sent again when it is not known to have been refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Harmless,
    Harmful,
}

pub struct HttpClient {
    agent: Agent,
    base: ApiUrl,
    limits: HttpLimits,
    headers: HeaderMap,
    token: Option<Token>,
}

impl HttpClient {
    pub fn new(base: ApiUrl, limits: HttpLimits, route: &Route) -> Result<Self, HttpError> {
        let roots = route.authorities.as_deref().map_or(Ok(RootCerts::WebPki), authorities);
        let roots = roots.map_err(|cause| HttpError::new(&base.to_string(), None, &cause, None))?;
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(route.proxy.clone().filter(|_| !base.is_loopback()))
            .tls_config(TlsConfig::builder().root_certs(roots).build())
            .timeout_global(Some(limits.timeout))
            .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")));
        Ok(Self { agent: config.build().into(), base, limits, headers: HeaderMap::new(), token: None })
    }

    /// Sends a header with every request. `name` is in lower case.
    pub(crate) fn with_header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.insert(HeaderName::from_static(name), HeaderValue::from_static(value));
        self
    }

    /// Sends `Authorization: Bearer`.
    pub(crate) fn with_bearer(self, token: &Token) -> Self {
        self.with_secret("authorization", "Bearer ", token)
    }

    /// Sends the token as the whole of a header. `name` is in lower case.
    pub(crate) fn with_token_in(self, name: &'static str, token: &Token) -> Self {
        self.with_secret(name, "", token)
    }

    fn with_secret(mut self, name: &'static str, prefix: &str, token: &Token) -> Self {
        self.headers.extend(token.header(prefix).map(|value| (HeaderName::from_static(name), value)));
        Self { token: Some(token.clone()), ..self }
    }

    /// `target` is a path below the base, with its leading slash, or an absolute address of the same origin.
    /// Any status but 2xx is an error.
    pub fn get(&self, target: &str) -> Result<Reply, HttpError> {
        self.request(&Method::GET, target, None, Repeat::Harmless)
    }

    /// Like [`Self::get`], with a JSON body.
    pub fn send(
        &self,
        method: &Method,
        target: &str,
        body: &impl Serialize,
        repeat: Repeat,
    ) -> Result<Reply, HttpError> {
        let body = serde_json::to_vec(body).map_err(|error| self.error(target, None, &error.to_string()))?;
        self.request(method, target, Some(&body), repeat)
    }

    fn request(&self, method: &Method, target: &str, body: Option<&[u8]>, repeat: Repeat) -> Result<Reply, HttpError> {
        let url = if target.starts_with('/') { format!("{}{target}", self.base) } else { target.to_owned() };
        let label = format!("{method} {}", url.split('?').next().unwrap_or_default());
        if !self.base.is_origin_of(&url) {
            return Err(self.error(&label, None, &format!("not sent, since it is not at {}", self.base.origin())));
        }
        let mut attempt = 1;
        loop {
            let backoff = self.limits.backoff.saturating_mul(2_u32.saturating_pow(attempt - 1));
            let if_harmless = (repeat == Repeat::Harmless).then_some(backoff);
            let (error, pause) = match self.attempt(method, &url, &label, body) {
                Ok(reply) if (200..300).contains(&reply.status) => return Ok(reply),
                Ok(reply) => {
                    let pause =
                        retry::after_rate_limit(&reply).or(if_harmless.and_then(|it| retry::after_fault(&reply, it)));
                    (reply.refusal(), pause)
                }
                Err(error) => {
                    (self.error(&label, None, &self.describe(&error)), if_harmless.filter(|_| retry::may_pass(&error)))
                }
            };
            let gave_up = |why: String| HttpError { cause: format!("{} ({why})", error.cause), ..error.clone() };
            match pause {
                None => return Err(error),
                Some(pause) if pause > self.limits.longest_pause => {
                    return Err(gave_up(format!("try again in {} seconds", pause.as_secs())));
                }
                Some(_) if attempt >= self.limits.attempts => return Err(gave_up(format!("tried {attempt} times"))),
                Some(pause) => thread::sleep(pause),
            }
            attempt += 1;
        }
    }

    fn attempt(&self, method: &Method, url: &str, label: &str, body: Option<&[u8]>) -> Result<Reply, ureq::Error> {
        let start = Request::builder().method(method).uri(url);
        let request = self.headers.iter().fold(start, |request, (name, value)| request.header(name, value));
        let response = match body {
            Some(body) => self.agent.run(request.header("content-type", "application/json").body(body)?),
            None => self.agent.run(request.body(())?),
        };
        let (head, mut body) = response?.into_parts();
        let body = body.with_config().limit(self.limits.reply_bytes).read_to_vec()?;
        let (status, token) = (head.status.as_u16(), self.token.clone());
        Ok(Reply { request: label.into(), status, headers: head.headers, body, token })
    }

    fn describe(&self, error: &ureq::Error) -> String {
        match error {
            ureq::Error::Timeout(_) => format!("no complete reply within {:?}", self.limits.timeout),
            ureq::Error::BodyExceedsLimit(limit) => format!("the reply is larger than the limit of {limit} bytes"),
            other => other.to_string(),
        }
    }

    fn error(&self, request: &str, status: Option<u16>, cause: &str) -> HttpError {
        HttpError::new(request, status, cause, self.token.as_ref())
    }
}

fn authorities(pem: &str) -> Result<RootCerts, String> {
    let mut certificates = Vec::new();
    for item in parse_pem(pem.as_bytes()) {
        match item.map_err(|error| format!("its certificate authorities cannot be read: {error}"))? {
            PemItem::Certificate(certificate) => certificates.push(certificate),
            _ => return Err("its certificate authorities hold something that is not a certificate".into()),
        }
    }
    if certificates.is_empty() {
        return Err("its certificate authorities hold no PEM certificate".into());
    }
    Ok(certificates.into())
}
