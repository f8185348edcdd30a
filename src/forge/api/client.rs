//! A forge's JSON API, with one token. The token reaches no origin but the API's.

use serde::{Serialize, de::DeserializeOwned};

use super::{ForgeRepository, Vendor};
use crate::forge::http::{HttpClient, HttpError, HttpLimits, Method, Repeat, Reply, Route, Token, pages};

/// Paths are below the API's root. Those of the repository start with [`ApiClient::home`].
pub struct ApiClient {
    pub repository: ForgeRepository,
    http: HttpClient,
}

impl ApiClient {
    pub fn new(
        repository: ForgeRepository,
        token: &Token,
        route: &Route,
        limits: HttpLimits,
    ) -> Result<Self, HttpError> {
        let http = HttpClient::new(repository.api.clone(), limits, route)?;
        let http = match repository.vendor {
            Vendor::GitHub => http
                .with_bearer(token)
                .with_header("accept", "application/vnd.github+json")
                .with_header("x-github-api-version", "2022-11-28"),
            Vendor::GitLab => http.with_token_in("private-token", token),
            Vendor::Gitea => http.with_bearer(token),
        };
        Ok(Self { repository, http })
    }

    pub fn into_http(self) -> HttpClient {
        self.http
    }

    pub fn home(&self) -> String {
        self.repository.home()
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, HttpError> {
        self.http.get(path)?.json()
    }

    /// `None` for a 404, which forges also answer for what a token may not see.
    pub fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, HttpError> {
        match self.get(path) {
            Err(HttpError { status: Some(404), .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Every page of a list. `path` may have a query.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, HttpError> {
        match self.repository.vendor {
            Vendor::Gitea => {
                pages::all(&self.http, &format!("{path}{}limit=50", if path.contains('?') { '&' } else { '?' }))
            }
            Vendor::GitHub | Vendor::GitLab => pages::all(&self.http, path),
        }
    }

    /// A POST makes something new, so it is not sent again unless it is known to have been refused.
    pub fn send(&self, method: &Method, path: &str, body: &impl Serialize) -> Result<Reply, HttpError> {
        self.http.send(method, path, body, if method == Method::POST { Repeat::Harmful } else { Repeat::Harmless })
    }
}
