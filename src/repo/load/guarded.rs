//! Which branches of a server are integration branches, or would be once they were made.

use crate::{
    Error, Result,
    gate::{HEADS, integration_on_server},
    git::Repo,
    names::RepoPath,
    policy::Policy,
};

pub struct Guarded<'a> {
    /// The integration branch, and any that would take its place.
    names: Vec<String>,
    policy: Option<&'a Policy>,
}

impl<'a> Guarded<'a> {
    pub fn on(server: &Repo, policy: Option<&'a Policy>) -> Result<Self> {
        let mut names = Vec::new();
        for name in integration_on_server(policy, server.current_branch().as_deref()) {
            names.push(server.real_name(&name)?);
            if server.ref_target(&name)?.is_some() {
                break;
            }
        }
        if names.is_empty() {
            return Err(Error::cannot("the policy's `integration` is not a branch, so a server cannot guard it"));
        }
        Ok(Self { names, policy })
    }

    pub fn has(&self, full_name: &str) -> bool {
        let is_listed = |(policy, name): (&Policy, &str)| policy.branches.matches(&RepoPath::new(name));
        self.names.iter().any(|name| name == full_name)
            || self.policy.zip(full_name.strip_prefix(HEADS)).is_some_and(is_listed)
    }
}
