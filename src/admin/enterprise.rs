//! The files that adopt Countersign in CI, filled in for one repository.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    git::RemoteUrl,
    names::Digest,
    workflow::{Error, Result, Workspace, files},
};

macro_rules! shipped {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../../", $path)))),*] };
}

const FILES: &[(&str, &str)] = shipped![
    "enterprise/README.md",
    "enterprise/acceptance.sh",
    "ci-templates/github/deploy.yml",
    "ci-templates/github/local.yml",
    "ci-templates/github/provider-caller.yml",
    "ci-templates/github/provider.yml",
    "ci-templates/github/recheck.yml",
    "ci-templates/github/release.yml",
    "ci-templates/github/specs-comment.yml",
    "ci-templates/github/specs.yml",
    "ci-templates/github/strength.yml",
    "ci-templates/github/trusted.yml",
    "ci-templates/gitlab/child.yml",
    "ci-templates/gitlab/collector.yml",
    "ci-templates/gitlab/common.yml",
    "ci-templates/gitlab/deploy.yml",
    "ci-templates/gitlab/local.yml",
    "ci-templates/gitlab/pipeline.yml",
    "ci-templates/gitlab/release.yml",
    "ci-templates/gitlab/specs.yml",
    "ci-templates/gitlab/strength.yml",
    "policy-examples/key-signed.toml",
    "policy-examples/monorepo.toml",
    "policy-examples/provider.toml",
];
const PLACEHOLDER: &str = "REPLACE_WITH_";
/// The target branch has a default and no placeholder: a trigger with a placeholder in it would never fire, or fail.
const USUAL_TARGET: &str = "\"main\"";

/// Whatever is `None` and cannot be told from the repository stays a placeholder.
#[derive(Debug, Clone, Default)]
pub struct EnterpriseOptions {
    pub repository: Option<String>,
    pub target_branch: Option<String>,
    pub trust_project: Option<String>,
    pub image: Option<String>,
    pub binary_url: Option<String>,
    pub binary_sha256: Option<Digest>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct KitFile {
    pub path: PathBuf,
    /// Otherwise a file was there, and was left as it is.
    pub written: bool,
    /// What is still to be filled in, in a file that was written.
    pub placeholders: BTreeSet<String>,
}

/// Each file's path and text.
pub(super) fn filled(workspace: &Workspace, options: EnterpriseOptions) -> Result<Vec<(&'static str, String)>> {
    let fillings = placeholder_values(workspace, options)?;
    let fill = |text: String, (blank, value): &(String, String)| text.replace(blank, value);
    let text = |name: &str, template: &str| match name.ends_with(".md") {
        true => template.into(),
        false => fillings.iter().fold(template.into(), fill),
    };
    Ok(FILES.iter().map(|&(name, template)| (name, text(name, template))).collect())
}

/// Overwrites nothing, so it can be run again after an interruption.
pub fn enterprise_init(workspace: &Workspace, folder: &Path, options: EnterpriseOptions) -> Result<Vec<KitFile>> {
    let write = |(name, text): (&str, String)| {
        let (path, is_guide) = (folder.join(name), name.ends_with(".md"));
        let written = files::create(&path, text.as_bytes())?;
        if written && name.ends_with(".sh") {
            crate::platform::make_executable(&path).map_err(files::at(&path))?;
        }
        let placeholders = if written && !is_guide { placeholders(&text) } else { BTreeSet::new() };
        Ok(KitFile { path, written, placeholders })
    };
    filled(workspace, options)?.into_iter().map(write).collect()
}

fn placeholder_values(workspace: &Workspace, options: EnterpriseOptions) -> Result<Vec<(String, String)>> {
    let (remote, url) = (workspace.repo.default_remote(), workspace.repo.remote_url()?);
    let of_remote = || Some(RemoteUrl::parse(url.as_deref()?)?.project()?.to_string());
    let of_policy = || workspace.policy().map(|policy| policy.repository.clone());
    let repository = options.repository.or_else(of_remote).or_else(of_policy);
    if options.binary_url.as_ref().is_some_and(|url| !is_download(url)) {
        return Err(Error::cannot("--binary-url must be an https or file address with no user name or password"));
    }
    let values = [
        ("REPOSITORY", repository),
        ("TRUST_PROJECT", options.trust_project),
        ("IMAGE", options.image),
        ("BINARY_URL", options.binary_url),
        ("BINARY_SHA256", options.binary_sha256.map(|digest| digest.to_string())),
        ("POLICY_SHA256", workspace.trust.as_ref().map(|trust| trust.pin().to_string())),
    ];
    let target = options.target_branch.unwrap_or_else(|| default_target(workspace, remote.as_deref()));
    let mut fillings = vec![(USUAL_TARGET.into(), format!("\"{}\"", inert(target, "._/-")?))];
    for (name, value) in values {
        if let Some(value) = value {
            fillings.push((format!("{PLACEHOLDER}{name}"), inert(value, "._/-:@+%~=?&")?));
        }
    }
    Ok(fillings)
}

pub(super) fn default_target(workspace: &Workspace, remote: Option<&str>) -> String {
    let named = workspace.policy().and_then(|policy| policy.integration.clone());
    let base = named.unwrap_or_else(|| workspace.repo.default_base());
    let base = workspace.repo.symbolic_target(&base).unwrap_or(base);
    let remote = format!("{}/", remote.unwrap_or("origin"));
    let prefixes = ["refs/heads/", "refs/remotes/", &remote];
    prefixes.iter().fold(base.as_str(), |name, prefix| name.strip_prefix(prefix).unwrap_or(name)).into()
}

/// Values land between double quotes in YAML, TOML and shell, so they may hold only what is plain in all three.
fn inert(value: String, punctuation: &str) -> Result<String> {
    if value.is_empty() || !value.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c)) {
        let cause = format!("{value:?} cannot go into a template: use only letters, digits and {punctuation}");
        return Err(Error::cannot(cause));
    }
    Ok(value)
}

fn is_download(url: &str) -> bool {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("file://"));
    rest.and_then(|rest| rest.split('/').next()).is_some_and(|host| !host.contains('@'))
}

pub(super) fn placeholders(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(PLACEHOLDER)).map(String::from).collect()
}
