//! A login is a passkey's signature over a secret that only one browser has. Both stay in that browser's cookie, so the
//! desk stores nothing, and any copy of it can check them. It is signed in a namespace of its own, so it is no record.

use serde::{Deserialize, Serialize};

use super::script::Answer;
use crate::{
    chain::withdraw::nonce,
    names::{Digest, Origin, Timestamp},
    policy::Key,
    record::{LOGIN_NAMESPACE, Malformed, passkey_challenge},
    workflow::Result,
};

pub const COOKIE: &str = "session";
pub const LIFE: time::Duration = time::Duration::hours(12);
/// By how many seconds the clocks of two copies of the desk may differ.
const CLOCK_ALLOWANCE: i64 = 60;

#[derive(Serialize, Deserialize)]
pub struct Challenge {
    secret: Digest,
    issued_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct Session {
    pub challenge: Challenge,
    pub answer: Answer,
}

impl Challenge {
    pub fn new(now: Timestamp) -> Result<Self> {
        Ok(Self { secret: nonce()?, issued_at: now })
    }

    /// It holds only a digest of the secret, so whoever sees it and its signature still cannot log in.
    pub fn for_passkey(&self) -> Vec<u8> {
        passkey_challenge(LOGIN_NAMESPACE, &self.message())
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        is_within(self.issued_at, LIFE, now)
    }

    fn message(&self) -> Vec<u8> {
        format!("countersign login v1\n{}\n{}\n", self.issued_at, self.secret).into()
    }
}

impl Session {
    /// The keys that could have signed it. That proves something only of one that a policy enrols.
    pub fn keys(&self, origin: &Origin) -> std::result::Result<Vec<Key>, Malformed> {
        self.answer.assertion().signers(origin, LOGIN_NAMESPACE, &self.challenge.message())
    }
}

/// Whether what began at `start`, and lasts for `life`, is under way.
pub fn is_within(start: Timestamp, life: time::Duration, now: Timestamp) -> bool {
    (-CLOCK_ALLOWANCE..life.whole_seconds()).contains(&(now.unix() - start.unix()))
}
