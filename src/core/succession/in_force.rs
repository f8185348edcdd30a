//! The version that judges open work, found with as little reading as that takes.

use super::{
    ChainFault, PolicyStore, PolicyVersion,
    version::{follow, refuse_fork},
};
use crate::policy::Policy;

/// The last signed successor of the pin, with the revocations of every version before it.
pub fn in_force(mut pinned: PolicyVersion, store: &dyn PolicyStore) -> Result<PolicyVersion, ChainFault> {
    let unlisted = |policy: &Policy| policy.previous.filter(|_| !policy.lists_every_revocation());
    let mut earlier = unlisted(&pinned.policy);
    while let Some(digest) = earlier {
        let policy = PolicyVersion::find_outline(digest, store)?.policy;
        pinned.policy.accumulate_revocations(&policy);
        earlier = unlisted(&policy);
    }
    let mut versions = vec![pinned.clone()];
    refuse_fork(&follow(&mut versions, store, PolicyVersion::find_outline)?)?;
    let [_, .., outline] = versions.as_slice() else { return Ok(pinned) };
    let mut version = PolicyVersion::find(outline.policy.digest, store)?;
    version.policy.accumulate_revocations(&outline.policy);
    Ok(version)
}
