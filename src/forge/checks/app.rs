//! Acting as a GitHub App. Its key signs a JSON Web Token, which buys a token for one repository for an hour.

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::Deserialize;
use serde_json::json;
use ureq::tls::PrivateKey;

use crate::{
    forge::{
        api::{ApiClient, ForgeRepository},
        http::{HttpError, HttpLimits, Method, Route, Token},
    },
    names::Timestamp,
};

/// GitHub refuses a JWT that was issued in its future, or lasts over ten minutes. This leaves a minute at each end.
const ISSUED_SECONDS_AGO: i64 = 60;
const EXPIRES_IN_SECONDS: i64 = 9 * 60;
const RENEW_SECONDS_EARLY: i64 = 5 * 60;

pub struct GitHubApp {
    pub id: u64,
    key: RsaKeyPair,
    repository: ForgeRepository,
    route: Route,
    limits: HttpLimits,
    clock: fn() -> Timestamp,
    /// A client with an installation's token, and when that expires.
    session: Option<(ApiClient, Timestamp)>,
}

#[derive(Deserialize)]
struct Installation {
    id: u64,
}

#[derive(Deserialize)]
struct InstallationToken {
    token: String,
    expires_at: Timestamp,
}

impl GitHubApp {
    /// `pem` is PKCS #1, as GitHub gives it, or PKCS #8. The error quotes none of it.
    pub fn new(
        id: u64,
        pem: &[u8],
        (repository, route, limits): (ForgeRepository, Route, HttpLimits),
        clock: fn() -> Timestamp,
    ) -> Result<Self, &'static str> {
        let pem = PrivateKey::from_pem(pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)).ok();
        let key = pem.and_then(|it| RsaKeyPair::from_der(it.der()).or_else(|_| RsaKeyPair::from_pkcs8(it.der())).ok());
        let key =
            key.ok_or("this is not an App's private key: an RSA key of 2,048 bits or more, as unencrypted PEM")?;
        Ok(Self { id, key, repository, route, limits, clock, session: None })
    }

    /// A token can be revoked before its time, so one that is refused is renewed once.
    pub(super) fn call<T>(&mut self, request: impl Fn(&ApiClient) -> Result<T, HttpError>) -> Result<T, HttpError> {
        let now = (self.clock)().unix();
        if let Some((api, _)) = self.session.as_ref().filter(|(_, end)| now + RENEW_SECONDS_EARLY < end.unix()) {
            match request(api) {
                Err(HttpError { status: Some(401), .. }) => self.session = None,
                answer => return answer,
            }
        }
        let session = self.log_in(now)?;
        request(&self.session.insert(session).0)
    }

    fn log_in(&self, now: i64) -> Result<(ApiClient, Timestamp), HttpError> {
        let client = |token: &Token| ApiClient::new(self.repository.clone(), token, &self.route, self.limits);
        let fault = |cause: &str| HttpError { request: format!("App {}", self.id), status: None, cause: cause.into() };
        let app = client(&self.jwt(now).ok_or_else(|| fault("its key does not sign"))?)?;
        let installation = app.find::<Installation>(&format!("{}/installation", app.home()))?;
        let installation = installation.ok_or_else(|| fault(&format!("it is not installed on {}", self.repository)))?;
        let project = self.repository.project.to_string();
        let scope = json!({
            "repositories": [project.rsplit('/').next()],
            "permissions": { "checks": "write", "pull_requests": "read" },
        });
        let reply =
            app.send(&Method::POST, &format!("/app/installations/{}/access_tokens", installation.id), &scope)?;
        // A parser's complaint could quote the token.
        let issued: InstallationToken = reply.json().map_err(|_| reply.error("the reply holds no token"))?;
        Ok((client(&issued.token.parse().map_err(|cause| reply.error(cause))?)?, issued.expires_at))
    }

    fn jwt(&self, now: i64) -> Option<Token> {
        let header = json!({ "alg": "RS256", "typ": "JWT" });
        let claims = json!({ "iat": now - ISSUED_SECONDS_AGO, "exp": now + EXPIRES_IN_SECONDS, "iss": self.id });
        let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        self.key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature).ok()?;
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)).parse().ok()
    }
}
