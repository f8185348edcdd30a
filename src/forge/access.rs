//! How a command may reach the forge.

use super::Credentials;

/// What the caller brings to a policy that names a forge.
#[derive(Debug, Clone, Default)]
pub struct ForgeAccess {
    /// The pull request being judged. By default, those that collected approvals cite, or that the forge finds for the head.
    pub number: Option<u64>,
    /// The head is a merge queue's commit, or a trial merge, and so not the pull request's own.
    pub is_queued: bool,
    /// Take a collector's word without asking the forge again, or, given a `number`, the forge's before any collector
    /// has signed. It is for running the tests, and never for a verdict.
    pub trusts_collector: bool,
    pub credentials: Credentials,
}
