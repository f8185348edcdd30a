//! Loading the policy: from outside the candidate's reach, and only if it is the pinned one or follows from it.

use std::path::{Path, PathBuf};

use super::{Result, files};
use crate::{
    git::Repo,
    names::Digest,
    policy::Policy,
    succession::PolicyVersion,
    versions::{Anchor, PolicyBranch},
};

#[derive(Debug, Clone)]
pub struct Trust {
    /// The version in force.
    pub policy: Policy,
    pub is_pinned: bool,
    /// The bytes of that version.
    pub text: Vec<u8>,
    pub(crate) anchor: Anchor,
}

/// Where a policy is to come from: a file, a pin, or both.
#[derive(Debug, Clone, Default)]
pub struct PolicySource {
    pub file: Option<PathBuf>,
    pub pin: Option<Digest>,
    /// A folder outside the clone, in which to keep where a pin led and what the ledger has lost. Whoever can write there
    /// can put any policy in force, and hide a deleted record.
    pub cache: Option<PathBuf>,
}

impl PolicySource {
    /// Falls back on the pin that `policy trust` has kept for the clone. A file wins over that, unless the two agree.
    pub fn or_kept_pin(self, repo: &Repo) -> Result<Self> {
        let path = kept_pin_file(repo);
        if self.pin.is_some() || !path.exists() {
            return Ok(self);
        }
        let kept = String::from_utf8_lossy(&files::read(&path, 1 << 10)?).trim().parse::<Digest>();
        let kept =
            kept.map_err(|invalid| files::invalid(&path, format!("{invalid}. Run `countersign policy trust`")))?;
        // A pipe can be read only once.
        let agrees = |file: &PathBuf| file.is_file() && Trust::read(file).is_ok_and(|text| Digest::of(text) == kept);
        Ok(Self { pin: self.file.as_ref().is_none_or(agrees).then_some(kept), ..self })
    }

    pub(super) fn cache_out_of_reach(&self, repo: &Repo) -> Option<&Path> {
        let mut clone = repo.root().into_iter().chain([repo.git_dir()]);
        let folder = self.cache.as_deref().filter(|folder| folder.is_absolute())?;
        clone.all(|root| Trust::refuse_inside(folder, root).is_ok()).then_some(folder)
    }

    fn anchor(&self, repo: &Repo) -> Result<Option<Anchor>> {
        Ok(Some(match (&self.file, self.pin) {
            (Some(path), pin) => {
                Anchor::new(Trust::load(path, pin, repo.root())?.anchor.pinned, PolicyBranch::of(repo)?)
            }
            (None, Some(pin)) => Anchor::find(repo.objects(), pin, PolicyBranch::of(repo)?)?,
            (None, None) => return Ok(None),
        }))
    }

    pub fn keep_pin(repo: &Repo, pin: Digest) -> Result<()> {
        files::write(&kept_pin_file(repo), format!("{pin}\n").as_bytes())
    }
}

fn kept_pin_file(repo: &Repo) -> PathBuf {
    repo.shared_dir().join("pin")
}

impl Trust {
    /// The version in force, reached from the one that `source` names. `None` if it names none.
    pub fn follow(repo: &Repo, source: &PolicySource) -> Result<Option<Self>> {
        let Some(anchor) = source.anchor(repo)? else { return Ok(None) };
        let needs_branch = anchor.pinned.policy.has_admin() || !anchor.pinned.policy.lists_every_revocation();
        // A file with no pin may be a draft, which needs no branch yet.
        let newest = match needs_branch && (source.pin.is_some() || anchor.branch.exists()) {
            true => anchor.newest(repo.objects(), source.cache_out_of_reach(repo))?,
            false => anchor.pinned.clone(),
        };
        Ok(Some(Self { policy: newest.policy, is_pinned: source.pin.is_some(), text: newest.text, anchor }))
    }

    /// The last version before any fork, where [`Self::follow`] would fail. It is for showing and mending the chain, and
    /// judges no change.
    pub(crate) fn for_repair(repo: &Repo, source: &PolicySource) -> Result<Option<Self>> {
        let Some(anchor) = source.anchor(repo)? else { return Ok(None) };
        let (chain, _) = anchor.chain_up_to_fork(repo.objects())?;
        let PolicyVersion { policy, text, .. } = chain.versions().last().unwrap_or(&anchor.pinned).clone();
        Ok(Some(Self { policy, is_pinned: source.pin.is_some(), text, anchor }))
    }

    /// The digest of the version that was named, from which the others follow.
    pub fn pin(&self) -> Digest {
        self.anchor.pinned.policy.digest
    }

    /// Loads one file, and follows no successor. `work_tree` is the checkout being judged, if there is one.
    pub fn load(path: &Path, pin: Option<Digest>, work_tree: Option<&Path>) -> Result<Self> {
        let bytes = Self::read(path)?;
        if let Some(root) = work_tree {
            Self::refuse_inside(path, root)?;
        }
        let digest = Digest::of(&bytes);
        if let Some(pin) = pin.filter(|pin| *pin != digest) {
            return Err(files::invalid(
                path,
                format!("this is not the pinned policy: its SHA-256 is {digest}, not {pin}"),
            ));
        }
        let version = PolicyVersion::parse(bytes).map_err(|error| files::invalid(path, error))?;
        let (policy, text) = (version.policy.clone(), version.text.clone());
        Ok(Self { policy, is_pinned: pin.is_some(), text, anchor: Anchor::new(version, PolicyBranch::default()) })
    }

    pub fn read(path: &Path) -> Result<Vec<u8>> {
        if path.is_symlink() {
            return Err(files::invalid(path, "the policy is a link. Name the file itself"));
        }
        files::read(path, Policy::MAX_BYTES)
    }

    /// The branch controls the files in its checkout, and where any link among them leads.
    pub fn refuse_inside(path: &Path, root: &Path) -> Result<()> {
        let root = root.canonicalize().map_err(files::at(root))?;
        let is_inside = |place: &Path| place.canonicalize().is_ok_and(|real| real.starts_with(&root));
        let absolute = std::path::absolute(path).map_err(files::at(path))?;
        let mut links = absolute.ancestors().filter(|step| step.is_symlink());
        let nearest_existing = absolute.ancestors().find(|step| step.exists());
        if nearest_existing.is_some_and(is_inside) || links.any(|link| link.parent().is_some_and(is_inside)) {
            return Err(files::invalid(
                path,
                "the policy is inside the work tree, where a branch could rewrite it. Move it",
            ));
        }
        Ok(())
    }
}
