//! A repository, the policy that it is judged under, and the time.

use std::path::{Path, PathBuf};

use super::{Error, PolicySource, Result, Trust};
use crate::{
    findings::Remedy,
    forge::{Credentials, Surroundings},
    gate::{self, Finding},
    git::{GitEnvironment, Repo},
    ledger::{self, POLICY_BRANCH},
    load::{self, ForgeQuery, Loader},
    names::{Digest, GitId, Identity, Role, Timestamp},
    policy::{Key, Policy},
    record::Sealed,
    succession::PolicyChain,
    versions::PolicyBranch,
};

pub struct Workspace {
    pub repo: Repo,
    pub trust: Option<Trust>,
    /// Folders of records to read beside the ledger.
    pub record_folders: Vec<PathBuf>,
    pub forge: ForgeQuery,
    pub credentials: Credentials,
    pub now: Timestamp,
    /// In the folder of [`PolicySource::cache`] if that can be trusted, or in a server's memory.
    pub cache: Option<ledger::LedgerCache>,
}

impl Workspace {
    /// Opens the repository that holds `folder`, to be judged without a policy.
    pub fn open(folder: &Path, now: Timestamp) -> Result<Self> {
        Ok(Self::of(Repo::discover(folder)?, now))
    }

    /// Like [`Self::open`], but it obeys `GIT_DIR` and git's other ways to name a repository and its objects.
    pub fn open_with(folder: &Path, environment: GitEnvironment, now: Timestamp) -> Result<Self> {
        Ok(Self::of(Repo::open(folder, environment)?, now))
    }

    pub(crate) fn of(repo: Repo, now: Timestamp) -> Self {
        Self {
            repo,
            trust: None,
            record_folders: Vec::new(),
            forge: ForgeQuery::default(),
            credentials: Credentials::default(),
            now,
            cache: None,
        }
    }

    /// If the policy has an admin, its newest signed successor on the branch `countersign-policy` is the one in force.
    pub fn with_policy(self, path: &Path, pin: Option<Digest>) -> Result<Self> {
        self.with_policy_from(&PolicySource { file: Some(path.into()), pin, cache: None })
    }

    pub fn with_policy_from(self, source: &PolicySource) -> Result<Self> {
        let cache = source.cache_out_of_reach(&self.repo).and_then(|state| ledger::LedgerCache::of(&self.repo, state));
        Ok(Self { trust: Trust::follow(&self.repo, source)?, cache, ..self })
    }

    /// Every version of the policy that has been in force. `None` without a policy.
    pub fn policy_chain(&self) -> Result<Option<&PolicyChain>> {
        self.trust.as_ref().map(|trust| trust.anchor.chain(self.repo.objects())).transpose()
    }

    /// The digest of a published policy that the pin does not lead to, which suggests that the pin has moved.
    pub(crate) fn published_instead(&self) -> Result<Option<Digest>> {
        self.trust.as_ref().map_or(Ok(None), |trust| trust.anchor.published_instead(self.repo.objects()))
    }

    pub fn policy(&self) -> Option<&Policy> {
        self.trust.as_ref().map(|trust| &trust.policy)
    }

    /// What records call this repository. Empty without a policy.
    pub(crate) fn repository_name(&self) -> &str {
        self.policy().map_or("", |policy| &policy.repository)
    }

    pub(crate) fn require_trust(&self) -> Result<&Trust> {
        self.trust.as_ref().ok_or_else(|| {
            Error::cannot("there is no policy: run `countersign policy trust PIN`, or pass --policy or --policy-sha256")
        })
    }

    pub fn require_policy(&self) -> Result<&Policy> {
        self.policy().ok_or_else(|| Error::cannot("signing needs a policy: pass --policy or set COUNTERSIGN_POLICY, or run `countersign policy trust PIN`"))
    }

    /// For the commands whose answer others rely on.
    pub fn refuse_unpinned(&self) -> Result<()> {
        match &self.trust {
            Some(Trust { is_pinned: false, .. }) => Err(Error::cannot(
                "the policy has no pin: pass --policy-sha256 or set COUNTERSIGN_POLICY_SHA256. \
                 `countersign policy pin` prints it",
            )),
            None if self.lacks_published_policy()? => Err(Error::cannot(format!(
                "the repository has a policy, on the branch {POLICY_BRANCH}, so unsigned records do not count. Get the \
                 pin from an administrator. Then run `countersign policy trust PIN`, or set COUNTERSIGN_POLICY_SHA256"
            ))),
            _ => Ok(()),
        }
    }

    /// Whether the team has a policy that was not asked for. Anyone could have pushed it, so it is never trusted for that.
    pub(crate) fn lacks_published_policy(&self) -> Result<bool> {
        Ok(self.trust.is_none() && PolicyBranch::of(&self.repo)?.exists())
    }

    /// The identity that `key` holds one of `roles` as.
    pub fn authorize(&self, key: &Key, roles: &[Role]) -> Result<Identity> {
        let identity = gate::authorize(self.require_policy()?, key, roles, self.now)
            .map_err(|reason| Finding::new(reason.code(), key.fingerprint(), reason.into(), Remedy::UseEnrolledKey));
        Ok(identity?.clone())
    }

    pub fn store(&self, records: &[Sealed], message: &str) -> Result<()> {
        Ok(ledger::append(&self.repo, records, message, self.now)?)
    }

    /// It sees the ledger as it is at this moment.
    pub fn loader(&self) -> Result<Loader<'_>> {
        let outside = Surroundings::new(&self.credentials, self.repo.private_dir());
        let trust = self.trust.as_ref().map(|trust| (&trust.policy, &trust.anchor));
        let loader = Loader::new(&self.repo, trust, self.now, &self.record_folders, self.forge, outside)?;
        Ok(loader.with_cache(self.cache.clone()))
    }

    /// What an approval or a withdrawal notes of the branches on which a change counts as landed.
    pub(crate) fn integration_tips(&self) -> Result<Vec<GitId>> {
        load::integration_tips(&self.repo, self.policy())
    }
}
