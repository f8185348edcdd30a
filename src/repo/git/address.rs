//! Where a repository is published.

use super::{Repo, Result};
use crate::policy::ForgePath;

/// The address of a remote on a server, in its parts, less any user and password.
pub struct RemoteUrl<'a> {
    scheme: &'static str,
    pub host: String,
    /// The host, and the port if one is named.
    authority: String,
    /// With no `.git`, and no slash at either end.
    pub path: &'a str,
}

impl Repo {
    /// The default remote's address as it is set, which may hold a password.
    pub fn remote_url(&self) -> Result<Option<String>> {
        self.default_remote().map_or(Ok(None), |remote| self.user_setting(&format!("remote.{remote}.url")))
    }

    /// The default remote as SPDX names a repository, such as `git+https://example.com/team/shop`, with no user name or
    /// password. `None` if it is not on a server.
    pub fn public_address(&self) -> Result<Option<String>> {
        let url = self.remote_url()?;
        let url = url.as_deref().and_then(RemoteUrl::parse).filter(|url| url.scheme != "git");
        Ok(url.and_then(|url| Some(format!("git+{}://{}/{}", url.scheme, url.authority, url.project()?))))
    }
}

impl<'a> RemoteUrl<'a> {
    pub fn parse(url: &'a str) -> Option<Self> {
        let url = url.trim_ascii();
        let (scheme, (authority, path)) = match url.split_once("://") {
            Some((scheme, rest)) => (scheme.to_ascii_lowercase(), rest.split_once('/')?),
            // Git reads `host:path` as SSH only if no slash comes first. One letter is a drive.
            None => ("ssh".into(), url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?),
        };
        let scheme = match scheme.as_str() {
            "git+ssh" | "ssh+git" => "ssh",
            other => ["https", "http", "ssh", "git"].into_iter().find(|known| *known == other)?,
        };
        let authority = authority.rsplit('@').next()?.to_ascii_lowercase();
        let with_port = authority.rsplit_once(':').filter(|_| !authority.ends_with(']'));
        if with_port.is_some_and(|(_, port)| port.parse::<u16>().is_err()) {
            return None;
        }
        let (host, path) = (with_port.map_or(authority.as_str(), |(host, _)| host).to_owned(), path.trim_matches('/'));
        Some(Self { scheme, host, authority, path: path.strip_suffix(".git").unwrap_or(path) })
    }

    /// Where its web server is. For SSH, that is taken to be the same host, over HTTPS.
    pub fn web_origin(&self) -> String {
        match self.scheme {
            "https" | "http" => format!("{}://{}", self.scheme, self.authority),
            _ => format!("https://{}", self.host),
        }
    }

    /// Such as `team/shop`. `None` for anything but plain names, since that could be a token.
    pub fn project(&self) -> Option<ForgePath> {
        self.path.parse().ok()
    }
}
