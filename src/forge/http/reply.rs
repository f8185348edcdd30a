use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::HeaderMap;

use super::{Token, error::HttpError};

pub struct Reply {
    pub(super) request: String,
    pub(super) status: u16,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
    pub(super) token: Option<Token>,
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, HttpError> {
        serde_json::from_slice(&self.body).map_err(|error| self.error(&format!("unexpected reply: {error}")))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    /// The target of `Link: <...>; rel="next"` (RFC 8288). A header that cannot be read is an error, not a last page.
    pub(crate) fn next_link(&self) -> Result<Option<&str>, HttpError> {
        let malformed = || self.error("its Link header cannot be read");
        for header in self.headers.get_all("link") {
            let mut links = header.to_str().map_err(|_| malformed())?.split('<');
            if links.next().is_some_and(|before| !before.trim().is_empty()) {
                return Err(malformed());
            }
            for link in links {
                let (target, parameters) = link.split_once('>').ok_or_else(malformed)?;
                let parameters = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
                let relations = parameters.filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
                if relations.flat_map(|(_, value)| value.split(['"', ' '])).any(|it| it.eq_ignore_ascii_case("next")) {
                    return Ok(Some(target));
                }
            }
        }
        Ok(None)
    }

    /// An error about this reply.
    pub fn error(&self, cause: &str) -> HttpError {
        HttpError::new(&self.request, Some(self.status), cause, self.token.as_ref())
    }

    pub(super) fn refusal(&self) -> HttpError {
        let status = self.status;
        self.error(&match self.message() {
            _ if (300..400).contains(&status) => format!("it answered {status}, a redirect, which is never followed"),
            Some(message) => format!("it answered {status}: {message}"),
            None => format!("it answered {status}"),
        })
    }

    /// What the server says went wrong, in the places where JSON APIs put it.
    pub(super) fn message(&self) -> Option<String> {
        let body: Value = serde_json::from_slice(&self.body).ok()?;
        ["/message", "/error/message", "/error"].iter().find_map(|place| body.pointer(place)?.as_str()).map(Into::into)
    }
}
