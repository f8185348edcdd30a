//! Making a passkey and trying it, and asking an enrolled one for a fresh signature.
//!
//! The form comes back after each step, with a ticket that holds the steps before it. The browser can change that
//! ticket, so every signature in it is checked again each time.

use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};

use crate::{
    chain::withdraw::nonce,
    desk::{
        person::Membership,
        script::{Answer, Attachment, Binary, Next, garbled, pack, unpack},
        session::is_within,
        visit::{Failure, Outcome, Visit},
    },
    language::{Worded, phrase},
    names::{Identity, Timestamp},
    policy::{Fingerprint, Key},
    record::passkey_challenge,
    say,
};

/// What is signed in it is no record and no login.
const NAMESPACE: &str = "countersign-passkeys";
/// Long enough to fetch a phone, and to scan a code with it.
const TICKET_LIFE: time::Duration = time::Duration::minutes(15);
/// Holds the fingerprint of the passkey that this browser last had proposed.
const COOKIE: &str = "proposed";
const COOKIE_LIFE: time::Duration = time::Duration::days(30);

#[derive(Serialize, Deserialize)]
struct Ticket {
    began: Timestamp,
    created: Option<Created>,
    signatures: Vec<Answer>,
}

/// What `navigator.credentials.create` gave.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Created {
    credential: Binary,
    public_key: Binary,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Returned {
    Created(Created),
    Signed(Answer),
}

pub struct Ceremony<'a> {
    visit: &'a Visit,
    ticket: Ticket,
    /// How many of the ticket's signatures have been checked.
    checked: usize,
}

/// A passkey that has just signed.
pub struct Proven {
    pub key: Key,
    pub may_be_synced: bool,
}

/// Why a form goes no further this time.
pub enum Pause {
    Ask(Box<Next>),
    Fail(Failure),
}

pub type Step<T = Response> = Result<T, Pause>;

impl<'a> Ceremony<'a> {
    /// Runs `steps` from the start, as far as the browser's answers reach.
    pub fn run(visit: &'a Visit, steps: impl FnOnce(&mut Self) -> Step) -> Outcome {
        let mut ticket = Ticket { began: visit.now(), created: None, signatures: Vec::new() };
        if !visit.text("answer").is_empty() {
            let given = unpack::<Ticket>(visit.text("ticket"));
            ticket = given.filter(|it| is_within(it.began, TICKET_LIFE, visit.now())).ok_or_else(garbled)?;
            match serde_json::from_str(visit.text("answer")).map_err(|_| garbled())? {
                Returned::Created(created) => ticket.created = Some(created),
                Returned::Signed(answer) => ticket.signatures.push(answer),
            }
        }
        match steps(&mut Self { visit, ticket, checked: 0 }) {
            Ok(response) => Ok(response),
            Err(Pause::Ask(next)) => Ok(next.into_response()),
            Err(Pause::Fail(failure)) => Err(failure),
        }
    }

    /// Some providers make passkeys whose signatures OpenSSH cannot check, so it is tried before anyone relies on it.
    pub fn new_passkey(&mut self, identity: &Identity, name: &str, beside: Option<&Binary>) -> Step<Proven> {
        let Some(Created { credential, public_key }) = self.ticket.created.clone() else {
            return Err(Pause::Ask(Box::new(Next::Create {
                // A provider silently replaces the passkey that it has for the same id.
                user: Binary(nonce()?.as_bytes().into()),
                name: identity.to_string(),
                display_name: name.into(),
                exclude: beside.cloned(),
                attachment: self.visit.optional::<Attachment>("attachment")?,
                ticket: pack(&self.ticket),
            })));
        };
        let key = Key::of_passkey(&public_key.0, &self.visit.origin).map_err(|cause| unfit(&cause.to_string()))?;
        let statement = format!("try {} for {identity}", key.fingerprint());
        self.signature(key, credential, &statement).map_err(|pause| match pause {
            Pause::Fail(Failure::Mistake(cause)) => unfit(&cause),
            other => other,
        })
    }

    /// Has the passkey that they logged in with sign `statement`. A login's cookie alone changes nothing.
    pub fn consent(&mut self, member: &Membership<'_>, statement: &str) -> Step<Proven> {
        self.signature(member.key.clone(), member.credential.clone(), statement)
    }

    fn signature(&mut self, key: Key, credential: Binary, statement: &str) -> Step<Proven> {
        let message = format!("countersign passkeys v1\n{}\n{statement}\n", self.ticket.began);
        let Some(answer) = self.ticket.signatures.get(self.checked) else {
            let challenge = Binary(passkey_challenge(NAMESPACE, message.as_bytes()));
            return Err(Pause::Ask(Box::new(Next::Get {
                challenge,
                credential: Some(credential),
                ticket: pack(&self.ticket),
            })));
        };
        let assertion = answer.assertion();
        self.checked += 1;
        match assertion.signers(&self.visit.origin, NAMESPACE, message.as_bytes()) {
            Ok(keys) if keys.contains(&key) => Ok(Proven { key, may_be_synced: assertion.may_be_synced() }),
            Ok(_) => Err(Failure::Mistake(phrase("desk.not-that-passkey").into()).into()),
            Err(cause) => Err(Failure::Mistake(cause.localized()).into()),
        }
    }
}

fn unfit(cause: &str) -> Pause {
    Failure::Mistake(say!("desk.passkey-unfit", cause)).into()
}

/// Only this fingerprint is ever shown as the one to confirm. Another that waits under their name may be anyone's.
pub fn remembered(visit: &Visit) -> Option<Fingerprint> {
    visit.cookie(COOKIE)?.parse().ok()
}

pub fn remember(visit: &Visit, key: &Key) -> Response {
    visit.with_cookie(Next::Go(None).into_response(), COOKIE, &key.fingerprint().to_string(), COOKIE_LIFE)
}

impl<T: Into<Failure>> From<T> for Pause {
    fn from(failure: T) -> Self {
        Self::Fail(failure.into())
    }
}
