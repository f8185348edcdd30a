//! The trust policy: who may sign what, and how many must.
//!
//! `file` is the TOML as written, `load` refuses what is unsafe or impossible, and `gaps` notes what a draft has yet to
//! fill in. `authority` decides what a key may sign at a given time.

mod authority;
mod error;
mod file;
mod forge;
mod gaps;
mod key;
mod lanes;
mod load;
mod load_lanes;
mod passkey_authority;
mod passkeys;
mod revocations;
mod superseded;
#[cfg(test)]
pub(crate) mod tests;
mod values;
mod version;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub use authority::{Credential, CredentialName, Unauthorized};
pub use error::PolicyError;
pub use file::PolicyFile;
pub use forge::{Forge, ForgeApprovals, ForgeKind, ForgePath, Workflow};
#[doc(hidden)]
pub use gaps::is_placeholder;
pub use key::{Fingerprint, Key, KeyError};
pub use lanes::{Lane, NamedLane};
pub use passkeys::{Ceremony, Passkeys};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use superseded::Superseded;
pub use version::{GoodUntil, Proposed};

use crate::{
    documents::{ContractRule, StrengthRule},
    names::{AccountId, Digest, GitId, Globs, Identity, PhaseKind, Role, Slug, Timestamp},
};

/// A policy that has passed every check. `docs/policy.md` describes each setting.
#[derive(Debug, Clone)]
pub struct Policy {
    /// The SHA-256 of the file's bytes, by which the policy is pinned.
    pub digest: Digest,
    pub version: String,
    /// The digest of the version that it follows.
    pub previous: Option<Digest>,
    pub proposed: Option<Proposed>,
    pub repository: String,
    pub epoch: u64,
    pub integration: Option<String>,
    /// More branches on which a step counts as landed.
    pub branches: Globs,
    /// The last commit that no release has to answer for. Without it, nothing is released.
    pub adopted_at: Option<GitId>,
    /// The ways to merge that the forge allows.
    pub merge_methods: BTreeSet<MergeMethod>,
    pub exempt_paths: Globs,
    pub acceptance_binds: Binds,
    pub distinct_approvers: bool,
    pub require_proof: bool,
    pub require_isolated_review: bool,
    pub require_receipt: bool,
    pub require_hardware_keys: bool,
    pub allow_flaky: bool,
    pub strength: StrengthRule,
    pub revoked_keys: BTreeSet<Fingerprint>,
    pub revoked_accounts: BTreeSet<AccountId>,
    /// Where a key has several, each of them limits what is spared.
    pub good_until: BTreeSet<GoodUntil>,
    pub contract_rules: Vec<ContractRule>,
    /// Only those that the file states; see [`Policy::threshold`].
    pub thresholds: BTreeMap<PhaseKind, usize>,
    /// How many admins must sign the next version.
    pub admin_threshold: usize,
    pub rules: Vec<PathRule>,
    pub lanes: Vec<Lane>,
    /// A change takes the first that it fits.
    pub named_lanes: Vec<NamedLane>,
    pub signers: Vec<Signer>,
    pub forge: Option<Forge>,
    /// Without it, no passkey counts.
    pub passkeys: Option<Passkeys>,
    pub other_versions: OtherVersions,
}

/// What the other versions add to one that judges a landed step. No file can set it.
#[derive(Debug, Clone, Default)]
pub struct OtherVersions {
    /// The entries of every version. A key that only they list approves nothing, but can still withdraw and object.
    pub signers: Arc<[Signer]>,
    pub digests: Arc<BTreeSet<Digest>>,
    /// The revoked keys whose every [`GoodUntil`] reaches the step.
    pub spared_keys: BTreeSet<Fingerprint>,
}

impl Policy {
    /// The size of the largest policy file.
    pub const MAX_BYTES: usize = 4 << 20;

    /// How many must ratify a step that fails. `None` if no step can be ratified.
    pub fn ratification_threshold(&self) -> Option<usize> {
        self.thresholds.get(&PhaseKind::Ratification).copied()
    }

    /// The name to print beside an identity's signatures.
    pub fn name_of(&self, identity: &Identity) -> Option<&str> {
        let entries = self.signers.iter().chain(self.other_versions.signers.iter());
        entries.filter(|signer| signer.identity == *identity).find_map(|signer| signer.name.as_deref())
    }

    /// Whether a slug has the form of a named lane's.
    pub fn has_lane_for(&self, slug: &Slug) -> bool {
        let is_digest = |text: &str| text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let name = slug.as_str().rsplit_once('-').filter(|(_, digest)| is_digest(digest)).map(|(name, _)| name);
        self.named_lanes.iter().any(|lane| Some(lane.name.as_str()) == name)
    }

    /// How many distinct identities must approve the phase.
    pub fn threshold(&self, phase: PhaseKind) -> usize {
        self.thresholds.get(&phase).copied().unwrap_or(1)
    }

    /// Whether it lists an admin, even a lapsed or revoked one, and so may have a successor.
    pub fn has_admin(&self) -> bool {
        self.signers.iter().any(|signer| signer.roles.contains(&Role::Admin))
    }

    /// Whether a receipt made under the policy of this digest may be from before any version that is known.
    pub fn may_have_replaced(&self, digest: Option<Digest>) -> bool {
        self.previous.is_none()
            && digest.is_none_or(|it| it != self.digest && !self.other_versions.digests.contains(&it))
    }
}

/// A way for a forge to land a branch.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display, strum::EnumIter, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum MergeMethod {
    Merge,
    Squash,
    Rebase,
    FastForward,
}

/// What an acceptance is signed over, from the loosest to the strictest.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Binds {
    /// The delivery's edits, so that it survives a clean merge with other edits of the same files.
    Edits,
    /// The delivery's change, so that it survives a rebase.
    #[default]
    Change,
    /// The whole tree and its evidence as well.
    Tree,
}

/// Signatures needed, on top of the phase's threshold, when a change touches `paths`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathRule {
    pub paths: Globs,
    pub phase: PhaseKind,
    /// Distinct and never empty. If the file names nobody, this is everybody enrolled for the phase's role.
    pub signers: Vec<Identity>,
    pub threshold: usize,
}

/// One `[[signers]]` entry. An identity may have several, and a key or an account has the roles of its own entry only.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signer {
    pub identity: Identity,
    /// The name to print beside their signatures.
    pub name: Option<String>,
    pub roles: Vec<Role>,
    /// An entry has a key, an account on the forge, or both.
    pub public_key: Option<Key>,
    pub account: Option<AccountId>,
    /// The first moment at which nothing of this entry counts.
    pub valid_until: Option<Timestamp>,
    pub retired_keys: Vec<RetiredKey>,
}

/// A key that `public_key` has replaced.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RetiredKey {
    pub public_key: Key,
    pub valid_until: Timestamp,
}

impl Signer {
    /// Every key of this entry, with the moment at which it lapses. No retired key outlasts its entry.
    pub fn keys(&self) -> impl Iterator<Item = (&Key, Option<Timestamp>)> {
        let retired = self.retired_keys.iter().map(|old| {
            (&old.public_key, Some(self.valid_until.map_or(old.valid_until, |end| end.min(old.valid_until))))
        });
        self.public_key.iter().map(|key| (key, self.valid_until)).chain(retired)
    }
}
