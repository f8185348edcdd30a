//! What the desk and its script say to each other. The script sends a form, does what the answer says, and sends the
//! form again with the result, until it is told where to go. It decides nothing.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use super::visit::{Failure, Outcome, Visit};
use crate::{language::phrase, record::Assertion};

#[derive(Serialize)]
#[serde(rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Next {
    /// Have a passkey sign `challenge`: the one named, or any of this host's.
    Get {
        challenge: Binary,
        credential: Option<Binary>,
        ticket: String,
    },
    /// Make a passkey for this user, on an authenticator that does not hold `exclude`.
    Create {
        user: Binary,
        name: String,
        display_name: String,
        exclude: Option<Binary>,
        attachment: Option<Attachment>,
        ticket: String,
    },
    /// Go to this address of the desk, or load the page again.
    Go(Option<String>),
    Problems(Vec<String>),
}

/// Whether a passkey is to be on the browser's own device, or on a phone or a security key.
#[derive(Serialize, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Attachment {
    Platform,
    CrossPlatform,
}

/// What `navigator.credentials.get` gave.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// It only helps the browser to choose a passkey. Nothing vouches for it.
    pub credential: Binary,
    authenticator_data: Binary,
    client_data: Binary,
    signature: Binary,
}

/// Bytes, written as unpadded base64url.
#[derive(Clone)]
pub struct Binary(pub Vec<u8>);

impl Answer {
    /// `None` if the passkey has yet to be asked.
    pub fn of(visit: &Visit) -> Outcome<Option<Self>> {
        let answer = Some(visit.text("answer")).filter(|text| !text.is_empty()).map(serde_json::from_str);
        answer.transpose().map_err(|_| garbled())
    }

    pub fn assertion(&self) -> Assertion {
        let Self { authenticator_data, client_data, signature, .. } = self.clone();
        Assertion { authenticator_data: authenticator_data.0, client_data: client_data.0, signature: signature.0 }
    }
}

/// A value that the browser keeps for the desk. It can change it, too.
pub fn pack(value: &impl Serialize) -> String {
    URL_SAFE_NO_PAD.encode(serde_json::to_vec(value).unwrap_or_default())
}

pub fn unpack<T: DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(text).ok()?).ok()
}

pub fn garbled() -> Failure {
    Failure::Mistake(phrase("desk.start-again").into())
}

impl IntoResponse for Next {
    fn into_response(self) -> Response {
        Json(self).into_response()
    }
}

impl Serialize for Binary {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        URL_SAFE_NO_PAD.encode(&self.0).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Binary {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        URL_SAFE_NO_PAD.decode(String::deserialize(from)?).map(Self).map_err(serde::de::Error::custom)
    }
}
