//! The way to the forge, in a build that has one.

use super::{
    http::{Proxy, Token},
    provider::{AttestationVerifier, ForgeReader, site::Site},
};
use crate::{
    names::GitId,
    policy::{Forge, Policy, Workflow},
    record::{Attestation, AttestationFault, Provenance, PullRequest},
    workflow::{Error, Result},
};

#[derive(Debug, Clone, Default)]
pub struct Credentials {
    /// One that can only read.
    pub token: Option<Token>,
    pub proxy: Option<Proxy>,
}

impl Credentials {
    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }
}

pub struct ForgeClient(ForgeReader);

impl ForgeClient {
    pub fn new(forge: &Forge, credentials: &Credentials) -> Result<Self> {
        let missing = || Error::cannot(format!("approvals are read from {}: set COUNTERSIGN_FORGE_TOKEN", forge.kind));
        let site = Site::of(forge, credentials.token.clone().ok_or_else(missing)?, credentials.proxy.clone());
        ForgeReader::new(&site).map(Self).map_err(unreachable)
    }

    pub(crate) fn requests_of(&self, commit: GitId, forge: &Forge) -> Result<Vec<u64>> {
        self.0.requests_of(commit, forge).map_err(unreachable)
    }

    pub fn request(&self, number: u64, policy: &Policy) -> Result<PullRequest> {
        self.0.request(number, policy).map_err(unreachable)
    }
}

pub fn verify(
    workflow: &Workflow,
    all: &[&Attestation],
) -> Result<Vec<std::result::Result<Provenance, AttestationFault>>> {
    let verifier = AttestationVerifier::new(workflow).map_err(Error::cannot)?;
    Ok(all.iter().map(|attestation| verifier.verify(attestation)).collect())
}

fn unreachable(cause: impl std::fmt::Display) -> Error {
    Error::cannot(format!("the forge could not be read: {cause}"))
}
