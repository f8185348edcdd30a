//! Loading the policy: from outside the candidate's reach, and only if it is the pinned one.

use std::path::Path;

use super::{Result, files};
use crate::{names::Digest, policy::Policy};

#[derive(Debug, Clone)]
pub struct Trust {
    pub policy: Policy,
    pub is_pinned: bool,
}

impl Trust {
    /// `work_tree` is the checkout being judged, if there is one.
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
        let policy = Policy::parse(&bytes).map_err(|error| files::invalid(path, error))?;
        Ok(Self { policy, is_pinned: pin.is_some() })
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
