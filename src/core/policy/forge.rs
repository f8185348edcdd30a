//! The `[forge]` table: where people may approve without a key, and which workflow may attest without one.

use std::{fmt, num::NonZeroU64, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::DeserializeFromStr;
use toml::Value;

use super::{error::Fault, gaps::Gaps};
use crate::{
    documents::Spanned,
    names::{ApiUrl, Expected, GitId, Invalid},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Forge {
    pub kind: ForgeKind,
    pub api: ApiUrl,
    /// PEM certificates that the API's must chain to, in place of the public authorities.
    pub api_authorities: Option<String>,
    pub repository: ForgePath,
    /// The forge's number for the repository. Unlike its name, it can never pass to another.
    pub repository_id: u64,
    pub approvals: ForgeApprovals,
    pub workflow: Option<Workflow>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, DeserializeFromStr, strum::Display, strum::EnumString, JsonSchema)]
#[strum(ascii_case_insensitive, parse_err_ty = Invalid, parse_err_fn = unknown_forge)]
#[schemars(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
}

/// What an approval that is given on the forge needs in order to count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ForgeApprovals {
    /// A collector must have signed that they saw it there.
    #[default]
    Collected,
    /// It is enough that the forge reports it when the gate asks.
    Live,
}

/// The GitHub Actions workflow whose attestation stands in for a `ci` signature.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Workflow {
    pub repository: ForgePath,
    pub path: ForgePath,
    pub commit: GitId,
    /// Earlier pins. They count for landed deliveries only.
    pub retired_commits: Vec<GitId>,
    pub allow_self_hosted: bool,
    /// The address of the forge's web pages, by which certificates name a workflow.
    pub server: String,
    /// Who must have vouched for the workflow's identity.
    pub issuer: String,
    /// Sigstore trusted roots, as JSON, in place of the built-in ones.
    pub trusted_roots: Option<String>,
}

/// Two or more names between slashes, such as `example/shop`. It is safe within an address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForgePath(String);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [forge] table")]
pub(super) struct ForgeTable {
    kind: ForgeKind,
    api: Option<ApiUrl>,
    api_authorities: Option<String>,
    #[schemars(with = "Option<String>")]
    repository: Option<Spanned<Value>>,
    #[schemars(with = "NonZeroU64", extend("type" = ["integer", "string"]))]
    repository_id: Spanned<Value>,
    #[serde(default)]
    approvals: ForgeApprovals,
    workflow: Option<WorkflowTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [forge.workflow] table")]
struct WorkflowTable {
    #[schemars(with = "String")]
    repository: Spanned<Value>,
    #[schemars(with = "String")]
    path: Spanned<Value>,
    #[schemars(with = "String")]
    commit: Spanned<Value>,
    #[serde(default)]
    retired_commits: Vec<GitId>,
    #[serde(default)]
    allow_self_hosted: bool,
    #[schemars(with = "Option<String>")]
    issuer: Option<Spanned<Value>>,
    trusted_roots: Option<String>,
}

impl ForgeKind {
    /// The API of the vendor's own service.
    pub fn default_api(self) -> Result<ApiUrl, Invalid> {
        match self {
            Self::GitHub => "https://api.github.com".parse(),
            Self::GitLab => "https://gitlab.com/api/v4".parse(),
        }
    }
}

fn unknown_forge(text: &str) -> Invalid {
    Invalid::new(text, Expected::Forge)
}

impl ForgeTable {
    /// Gives nothing while a value is a placeholder. `name` is the policy's own `repository`.
    pub(super) fn load(&self, name: &Spanned<Value>, gaps: &mut Gaps) -> Result<Option<Forge>, Fault> {
        let ForgeTable { kind, approvals, .. } = *self;
        let api = self.api.clone().map_or_else(|| kind.default_api(), Ok).map_err(|error| Fault::new(0, error))?;
        let repository = gaps.value::<ForgePath>("repository", self.repository.as_ref().unwrap_or(name))?;
        let id = gaps.value::<NonZeroU64>("repository_id", &self.repository_id)?;
        let workflow = match &self.workflow {
            Some(workflow) if kind != ForgeKind::GitHub => {
                return Err(Fault::at(&workflow.repository, "only GitHub attests a workflow; use a ci key"));
            }
            Some(workflow) => workflow.load(&api, repository.as_ref(), gaps)?,
            None => None,
        };
        Ok(repository.zip(id).map(|(repository, id)| {
            let api_authorities = self.api_authorities.clone();
            Forge { kind, api, api_authorities, repository, repository_id: id.get(), approvals, workflow }
        }))
    }
}

impl WorkflowTable {
    /// `guarded` is the repository that the policy is for.
    fn load(&self, api: &ApiUrl, guarded: Option<&ForgePath>, gaps: &mut Gaps) -> Result<Option<Workflow>, Fault> {
        let repository = gaps.value::<ForgePath>("repository", &self.repository)?;
        if repository.as_ref().zip(guarded).is_some_and(|(it, guarded)| it.0.eq_ignore_ascii_case(&guarded.0)) {
            let cause = "the workflow must be in another repository, where no branch of this one can edit it";
            return Err(Fault::at(&self.repository, cause));
        }
        let path = gaps.value::<ForgePath>("path", &self.path)?;
        if path.as_ref().is_some_and(|path| !path.0.starts_with(".github/workflows/")) {
            return Err(Fault::at(&self.path, "a workflow's path starts with .github/workflows/"));
        }
        let commit = gaps.value::<GitId>("commit", &self.commit)?;
        let (server, usual_issuer) = web_and_issuer(api);
        let issuer = match &self.issuer {
            None => usual_issuer,
            Some(named) => match gaps.value::<String>("issuer", named)? {
                None => return Ok(None),
                Some(issuer) if is_issuer_below(&issuer, &usual_issuer) => issuer,
                Some(_) => {
                    let cause = format!("issuer must be {usual_issuer}, with or without /ENTERPRISE after it");
                    return Err(Fault::at(named, cause));
                }
            },
        };
        Ok(repository.zip(path).zip(commit).map(|((repository, path), commit)| Workflow {
            repository,
            path,
            commit,
            retired_commits: self.retired_commits.clone(),
            allow_self_hosted: self.allow_self_hosted,
            server,
            issuer,
            trusted_roots: self.trusted_roots.clone(),
        }))
    }
}

/// GitHub's own services have their API at `api.` and their name. An Enterprise Server has it below a path.
fn web_and_issuer(api: &ApiUrl) -> (String, String) {
    match api.origin().strip_prefix("https://api.").filter(|_| api.to_string() == api.origin()) {
        Some("github.com") => ("https://github.com".into(), "https://token.actions.githubusercontent.com".into()),
        Some(host) => (format!("https://{host}"), format!("https://token.actions.{host}")),
        None => (api.origin().into(), format!("{}/_services/token", api.origin())),
    }
}

/// An enterprise may have GitHub add its slug to the issuer. Any other issuer could claim to be any workflow.
fn is_issuer_below(issuer: &str, usual: &str) -> bool {
    let is_slug =
        |slug: &str| !slug.is_empty() && slug.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    issuer.strip_prefix(usual).is_some_and(|rest| rest.is_empty() || rest.strip_prefix('/').is_some_and(is_slug))
}

impl FromStr for ForgePath {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let is_name = |name: &str| {
            name.bytes().any(|byte| byte != b'.')
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        if text.contains('/') && text.split('/').all(is_name) {
            return Ok(Self(text.into()));
        }
        Err(Invalid::new(text, Expected::ForgePath))
    }
}

impl fmt::Display for ForgePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Workflow {
    /// Whether `url` names this workflow's file. Letter case matters in its path, but not in its repository.
    pub fn is_at(&self, url: &str) -> bool {
        let repository = url.strip_suffix(&format!("/{}", self.path));
        repository.is_some_and(|it| it.eq_ignore_ascii_case(&format!("{}/{}", self.server, self.repository)))
    }
}
