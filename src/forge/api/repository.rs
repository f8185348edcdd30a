//! Where a repository is: which forge, at which address, under which path.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::DeserializeFromStr;

use crate::{
    git::RemoteUrl,
    names::ApiUrl,
    policy::{Forge, ForgeKind, ForgePath},
};

/// Whose API a forge speaks. Enterprise Server speaks GitHub's, and Forgejo speaks Gitea's.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeFromStr, JsonSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive, parse_err_ty = AddressError, parse_err_fn = unknown_vendor)]
pub enum Vendor {
    GitHub,
    GitLab,
    #[strum(to_string = "Gitea", serialize = "forgejo")]
    Gitea,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForgeRepository {
    pub vendor: Vendor,
    pub api: ApiUrl,
    pub project: ForgePath,
}

/// It never quotes a remote's address, which may hold a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("{0:?} is not a forge: use github, gitlab, gitea or forgejo")]
    UnknownVendor(String),
    #[error("the remote's address names no repository on a server")]
    NoProject,
    #[error("cannot tell which forge {0} is: name it as github, gitlab, gitea or forgejo")]
    UnknownHost(String),
    #[error("a token is sent only over HTTPS, which the remote at {0} does not use: name the address of its API")]
    NoApi(String),
}

impl ForgeRepository {
    /// Reads a git remote's address. Only the public services are known by their host: no other is ever probed.
    /// The API is on the remote's own host unless `api` says otherwise, so a token goes where git's credentials do.
    pub fn from_remote(url: &str, vendor: Option<Vendor>, api: Option<ApiUrl>) -> Result<Self, AddressError> {
        let url = RemoteUrl::parse(url).ok_or(AddressError::NoProject)?;
        let (origin, RemoteUrl { host, path, .. }) = (url.web_origin(), url);
        let service = public_service(&host);
        let vendor = vendor.or(service.as_ref().map(|(vendor, _)| *vendor));
        let vendor = vendor.ok_or_else(|| AddressError::UnknownHost(host.clone()))?;
        let (folder, project) = path.split_at(folder_length(path, vendor, api.as_ref()));
        let project = project.trim_start_matches('/').parse().map_err(|_| AddressError::NoProject)?;
        let usual = match service {
            Some((known, api)) if known == vendor => api,
            _ => format!("{}{}", format!("{origin}/{folder}").trim_end_matches('/'), vendor.api_path()),
        };
        let api = api.map_or_else(|| usual.parse(), Ok).map_err(|_| AddressError::NoApi(host))?;
        Ok(Self { vendor, api, project })
    }

    pub fn is_enterprise_server(&self) -> bool {
        self.vendor == Vendor::GitHub && self.api.to_string().ends_with(self.vendor.api_path())
    }

    /// Whether its vendor runs it, so that nobody else can install anything there.
    pub fn is_public_service(&self) -> bool {
        let host = self.api.origin().trim_start_matches("https://");
        public_service(host.strip_prefix("api.").unwrap_or(host)).is_some()
    }

    /// The repository's path in the API, to which the rest of a path is added.
    pub fn home(&self) -> String {
        match self.vendor {
            Vendor::GitHub | Vendor::Gitea => format!("/repos/{}", self.project),
            Vendor::GitLab => format!("/projects/{}", segment(&self.project.to_string())),
        }
    }
}

impl fmt::Display for ForgeRepository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} ({})", self.project, self.vendor, self.api)
    }
}

impl From<&Forge> for ForgeRepository {
    fn from(forge: &Forge) -> Self {
        Self { vendor: forge.kind.into(), api: forge.api.clone(), project: forge.repository.clone() }
    }
}

impl From<ForgeKind> for Vendor {
    fn from(kind: ForgeKind) -> Self {
        match kind {
            ForgeKind::GitHub => Self::GitHub,
            ForgeKind::GitLab => Self::GitLab,
        }
    }
}

impl Vendor {
    /// Where a server that one runs oneself has its API.
    fn api_path(self) -> &'static str {
        match self {
            Self::GitHub => "/api/v3",
            Self::GitLab => "/api/v4",
            Self::Gitea => "/api/v1",
        }
    }
}

fn public_service(host: &str) -> Option<(Vendor, String)> {
    Some(match host {
        "github.com" | "www.github.com" | "ssh.github.com" => (Vendor::GitHub, "https://api.github.com".into()),
        "gitlab.com" | "altssh.gitlab.com" => (Vendor::GitLab, "https://gitlab.com/api/v4".into()),
        "gitea.com" | "codeberg.org" => (Vendor::Gitea, format!("https://{host}/api/v1")),
        _ if host.ends_with(".ghe.com") => (Vendor::GitHub, format!("https://api.{host}")),
        _ => return None,
    })
}

/// How much of a remote's path is the folder that the forge is served under. GitLab's groups nest, so there only
/// the address of the API can tell.
fn folder_length(path: &str, vendor: Vendor, api: Option<&ApiUrl>) -> usize {
    if vendor != Vendor::GitLab {
        return path.rmatch_indices('/').nth(1).map_or(0, |(place, _)| place);
    }
    let below_origin = api.map(|api| api.to_string().split_off(api.origin().len())).unwrap_or_default();
    let folder = below_origin.strip_suffix(vendor.api_path()).unwrap_or_default().trim_start_matches('/');
    if path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')) { folder.len() } else { 0 }
}

/// A name, such as a branch's, as one part of a path or as a value in a query.
pub fn segment(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    name.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

fn unknown_vendor(text: &str) -> AddressError {
    AddressError::UnknownVendor(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str, vendor: &str, api: &str) -> Result<String, AddressError> {
        let found = ForgeRepository::from_remote(url, vendor.parse().ok(), api.parse().ok())?;
        Ok(format!("{}{}", found.api, found.home()))
    }

    #[test]
    fn a_remote_names_its_forge_and_its_project() {
        for (url, vendor, api, home) in [
            ("git@github.com:a/b.git", "", "", "https://api.github.com/repos/a/b"),
            ("ssh://git@ssh.github.com:443/a/b", "", "", "https://api.github.com/repos/a/b"),
            ("https://x:p@ss@GitHub.com/a/b.git/", "", "", "https://api.github.com/repos/a/b"),
            ("https://acme.ghe.com/a/b", "", "", "https://api.acme.ghe.com/repos/a/b"),
            ("ssh://git@git.example:2222/a/b", "GitHub", "", "https://git.example/api/v3/repos/a/b"),
            ("git@gitlab.com:a/b/c.git", "", "", "https://gitlab.com/api/v4/projects/a%2Fb%2Fc"),
            (
                "https://h.example/l/a/b",
                "gitlab",
                "https://h.example/l/api/v4",
                "https://h.example/l/api/v4/projects/a%2Fb",
            ),
            ("http://127.0.0.1:3000/git/a/b.git", "forgejo", "", "http://127.0.0.1:3000/git/api/v1/repos/a/b"),
        ] {
            assert_eq!(read(url, vendor, api).as_deref(), Ok(home));
        }
    }

    #[test]
    fn nothing_is_guessed_and_no_password_is_quoted() {
        let unknown = AddressError::UnknownHost("github.com.example".into());
        assert_eq!(read("https://github.com:hunter2@github.com.example/a/b", "", ""), Err(unknown));
        assert_eq!(
            read("http://x:hunter2@git.example/a/b", "gitea", ""),
            Err(AddressError::NoApi("git.example".into()))
        );
        for local in
            ["../a/b.git", "/srv/a:b/c", "C:/a/b", "file:///a/b", "https://h.example/a", "https://x:hunter/2@h/a/b"]
        {
            assert_eq!(read(local, "gitea", ""), Err(AddressError::NoProject), "{local}");
        }
    }

    proptest::proptest! {
        #[test]
        fn the_api_is_on_the_remotes_own_host(user in "[a-z.:@]{0,12}", path in "[a-zé/.@:%?#]{0,16}") {
            if let Ok(found) = ForgeRepository::from_remote(&format!("https://{user}@h.example/{path}"), Some(Vendor::Gitea), None) {
                assert_eq!(found.api.origin(), "https://h.example");
            }
        }
    }
}
