//! A build with no way to the forge. It gives no verdict that would need one.

use crate::{
    names::GitId,
    policy::{Forge, Policy, Workflow},
    record::{Attestation, AttestationFault, Provenance, PullRequest},
    workflow::{Error, Result},
};

#[derive(Debug, Clone, Default)]
pub struct Credentials {}

impl Credentials {
    pub fn has_token(&self) -> bool {
        false
    }
}

pub enum ForgeClient {}

impl ForgeClient {
    pub fn new(forge: &Forge, _: &Credentials) -> Result<Self> {
        Err(lacking(&format!("read approvals from {}", forge.kind)))
    }

    pub(crate) fn requests_of(&self, _: GitId, _: &Forge) -> Result<Vec<u64>> {
        match *self {}
    }

    pub fn request(&self, _: u64, _: &Policy) -> Result<PullRequest> {
        match *self {}
    }
}

pub fn verify(_: &Workflow, _: &[&Attestation]) -> Result<Vec<std::result::Result<Provenance, AttestationFault>>> {
    Err(lacking("verify an attestation"))
}

fn lacking(task: &str) -> Error {
    Error::cannot(format!("this build cannot {task}, so it cannot judge. Use one with the `provider` feature"))
}
