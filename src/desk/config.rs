//! What `serve --config` reads. `docs/desk.md` describes each setting.

use std::{
    collections::BTreeSet,
    net::SocketAddr,
    num::NonZeroU16,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, de};

use super::live::CheckSettings;
use super::notify::channel::ChannelConfig;
use crate::{
    names::{Digest, Expected, Invalid, Slug},
    workflow::{Result, files},
};

const MAX_BYTES: usize = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeskConfig {
    pub listen: Option<SocketAddr>,
    pub data: Option<PathBuf>,
    pub poll_seconds: Option<NonZeroU16>,
    pub repositories: Vec<RepositoryConfig>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RepositoryConfig {
    /// What the desk's addresses call it.
    #[serde(deserialize_with = "repository_name")]
    pub name: Slug,
    pub remote: String,
    pub policy_sha256: Digest,
    /// Needed only if the policy is not on its branch.
    pub policy: Option<PathBuf>,
    pub check: Option<CheckSettings>,
    #[serde(default)]
    pub notify: Vec<ChannelConfig>,
}

impl DeskConfig {
    /// Its relative paths start at its own folder.
    pub fn read(path: &Path) -> Result<Self> {
        let config = toml::from_slice(&files::read(path, MAX_BYTES)?);
        let mut config: Self = config.map_err(|cause| files::invalid(path, cause.to_string().trim_end()))?;
        let mut names = BTreeSet::new();
        if let Some(repeated) = config.repositories.iter().find(|it| !names.insert(&it.name)) {
            return Err(files::invalid(path, format!("two repositories are named {}", repeated.name)));
        }
        if names.is_empty() {
            return Err(files::invalid(path, "it names no repository: add a [[repositories]] table"));
        }
        let (folder, policies) = (path.with_file_name(""), config.repositories.iter_mut().map(|it| &mut it.policy));
        policies.chain([&mut config.data]).flatten().for_each(|named| *named = folder.join(&named));
        let checks = config.repositories.iter_mut().flat_map(|it| &mut it.check);
        checks.flat_map(CheckSettings::paths).flatten().for_each(|named| *named = folder.join(&named));
        Ok(config)
    }
}

/// It has the form of a delivery's name.
fn repository_name<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Slug, D::Error> {
    let name = String::deserialize(input)?.parse();
    name.map_err(|invalid: Invalid| de::Error::custom(invalid.instead_of(Expected::RepositoryName)))
}
