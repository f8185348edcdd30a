//! The paths in onspec's `onspec.config.json`.

use serde::Deserialize;

use crate::{
    documents::{paths, source},
    names::{Globs, RepoPath},
    workflow::{Error, Result},
};

pub(super) const FILE: &str = "onspec.config.json";

#[derive(Default)]
pub(super) struct OnSpecConfig {
    /// Where its specs are. The empty path is the root.
    pub spec_folder: Option<RepoPath>,
    /// The files that must have a spec.
    pub code: Globs,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    spec_dir: Option<String>,
    code: Option<Vec<String>>,
}

impl OnSpecConfig {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let invalid = |cause: &dyn std::fmt::Display| Error::cannot(format!("{FILE}: {cause}"));
        let text = source::decode(bytes).map_err(|problem| invalid(&problem))?;
        let Written { spec_dir, code } = source::json(&text, 1).map_err(|problem| invalid(&problem))?;
        let folder = |text: String| match text.trim().trim_end_matches(['/', '\\']) {
            "." => Ok(RepoPath::default()),
            text => paths::in_project(text).map_err(|cause| invalid(&format!("specDir: {cause}"))),
        };
        Ok(Self {
            spec_folder: spec_dir.map(folder).transpose()?,
            code: Globs::new(code.unwrap_or_default()).map_err(|cause| invalid(&format!("code: {cause}")))?,
        })
    }

    pub fn is_spec(&self, path: &RepoPath) -> bool {
        let holds = |folder: &RepoPath| folder.as_bytes().is_empty() || path.folders().any(|it| it == *folder);
        path.as_bytes().ends_with(b".spec.md") && self.spec_folder.as_ref().is_some_and(holds)
    }
}
