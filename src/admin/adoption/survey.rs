//! What was found at the forge, and the requests that would mend it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::{
    admin::doctor::{Health, HealthCheck},
    forge::{
        api::ApiClient,
        http::{HttpError, Method},
    },
    language::phrase,
    say,
    workflow::{Error, Result},
};

const UNREADABLE: &str = "forge-unreadable";
/// The fields of a request that are never shown: secrets, and whole files.
const HIDDEN: [&str; 4] = ["secret", "token", "value", "content"];

pub(super) type Reading<T = ()> = std::result::Result<T, HttpError>;

#[derive(Default)]
pub struct Survey {
    pub checks: Vec<HealthCheck>,
    /// In the order in which they must be made.
    pub changes: Vec<Change>,
}

/// A precondition that does not hold.
pub(super) struct Unmet {
    place: usize,
    what: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Change {
    /// What holds once it is made.
    pub ensures: Vec<String>,
    pub requests: Vec<Request>,
}

#[derive(Serialize, JsonSchema)]
pub struct Request {
    #[serde(serialize_with = "serde_with::As::<serde_with::DisplayFromStr>::serialize")]
    #[schemars(with = "String")]
    pub method: Method,
    pub path: String,
    /// Secrets and the text of files are left out.
    #[serde(serialize_with = "serialize_shown")]
    body: Value,
    /// It makes a token, which becomes the `value` of the next request.
    #[serde(skip)]
    makes_token: bool,
}

#[derive(Deserialize)]
struct MadeToken {
    token: String,
}

impl Survey {
    /// `fault` states the precondition, and how to make it hold by hand.
    pub(super) fn check(&mut self, holds: bool, fault: HealthCheck) -> Option<Unmet> {
        let (place, what) = (self.checks.len(), fault.message.clone());
        self.checks.push(match holds {
            true => HealthCheck::ok(fault.code, &what),
            false => HealthCheck { message: say!("adopt.does-not-hold", what), ..fault },
        });
        (!holds).then_some(Unmet { place, what })
    }

    /// Notes the requests that make preconditions hold, unless all of them do already.
    pub(super) fn mend(
        &mut self,
        unmet: impl IntoIterator<Item = Option<Unmet>>,
        requests: impl IntoIterator<Item = Request>,
    ) {
        let (mut ensures, requests) = (Vec::new(), Vec::from_iter(requests));
        for Unmet { place, what } in unmet.into_iter().flatten().filter(|_| !requests.is_empty()) {
            self.checks.get_mut(place).into_iter().for_each(|check| check.command = Some("countersign adopt"));
            ensures.push(what);
        }
        if !ensures.is_empty() {
            self.changes.push(Change { ensures, requests });
        }
    }

    /// What cannot be read does not hold, and is no reason to leave the rest unread.
    pub(super) fn reading(&mut self, read: impl FnOnce(&mut Self) -> Reading) {
        if let Err(cause) = read(self) {
            self.unreadable(cause);
        }
    }

    pub(super) fn unreadable(&mut self, cause: impl std::fmt::Display) {
        self.checks.push(HealthCheck::error(
            UNREADABLE,
            say!("adopt.unreadable", cause),
            phrase("adopt.use-admin-token"),
        ));
    }

    /// The first thing that could not be read.
    pub fn unread(&self) -> Option<&HealthCheck> {
        self.checks.iter().find(|check| check.code == UNREADABLE)
    }

    pub fn is_guarded(&self) -> bool {
        self.checks.iter().all(|check| check.state != Health::Error)
    }
}

impl Change {
    /// Whether it would add a webhook that nothing signs.
    pub fn lacks_secret(&self) -> bool {
        let is_blank =
            |body: &Value| ["/config/secret", "/token"].iter().any(|it| body.pointer(it) == Some(&Value::Null));
        self.requests.iter().any(|request| is_blank(&request.body))
    }

    pub fn make(&self, client: &ApiClient) -> Result<()> {
        let mut token = None;
        for Request { method, path, body, makes_token } in &self.requests {
            let mut body = body.clone();
            if let Some((fields, token)) = body.as_object_mut().zip(token.take()) {
                fields.insert("value".into(), Value::String(token));
            }
            let refused = |error: HttpError| {
                // A server may quote what it refuses.
                let secrets = ["/value", "/token", "/config/secret"].iter().filter_map(|it| body.pointer(it)?.as_str());
                Error::cannot(secrets.fold(error.to_string(), |text, secret| text.replace(secret, "...")))
            };
            let reply = client.send(method, path, &body).map_err(refused)?;
            token = makes_token.then(|| reply.json::<MadeToken>()).transpose().map_err(refused)?.map(|it| it.token);
        }
        Ok(())
    }
}

impl Request {
    pub(super) fn new(method: Method, path: String, body: Value) -> Self {
        Self { method, path, body, makes_token: false }
    }

    pub(super) fn making_token(self) -> Self {
        Self { makes_token: true, ..self }
    }

    pub fn shown_body(&self) -> Value {
        shown(&self.body)
    }
}

fn shown(body: &Value) -> Value {
    let field = |(name, value): (&String, &Value)| {
        (name.clone(), if HIDDEN.contains(&name.as_str()) { "...".into() } else { shown(value) })
    };
    match body {
        Value::Object(fields) => fields.iter().map(field).collect(),
        Value::Array(items) => items.iter().map(shown).collect(),
        other => other.clone(),
    }
}

fn serialize_shown<S: Serializer>(body: &Value, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    shown(body).serialize(serializer)
}
