//! Asking a server whether it runs the gate as its hook, with a push that can change nothing.

use std::ffi::OsString;

use super::{SyncError, remote::Remote};
use crate::{git::Repo, names::Digest};

/// What a server says to the deletion of a ref that never exists. Git runs the hook for that too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookProbe {
    /// The hook refused it, and named its pin.
    Answered(Digest),
    /// Nothing refused it.
    Absent,
}

impl HookProbe {
    pub const REF: &str = "refs/countersign/probe";
    /// The pin follows it.
    pub const ANSWER: &str = "countersign-hook-pin=";

    pub fn run(repo: &Repo, remote: &str, environment: &[(OsString, OsString)]) -> Result<Self, SyncError> {
        let Err(refusal) = Remote::named(remote, repo, environment)?.delete(Self::REF) else { return Ok(Self::Absent) };
        let pin = refusal.to_string().split_once(Self::ANSWER).and_then(|(_, rest)| rest.get(..64)?.parse().ok());
        pin.map(Self::Answered).ok_or(refusal)
    }
}
