//! GitHub and GitLab. A [`Reader`] only reads, and reports facts for the gate to judge. The one thing that is ever
//! written is a comment, by [`keep_comment`], with a token of its own.

mod attestation;
mod comment;
mod github;
mod gitlab;
mod markers;
mod pages;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, thread};

pub use attestation::{RootsError, Verifier};
pub use comment::{Commented, keep_comment};

use self::{github::GitHub, gitlab::GitLab};
use crate::{
    http::{Client, HttpError, Limits, Proxy, Route, Token},
    names::{AccountId, ApiUrl, GitId},
    policy::{Forge, ForgeKind, ForgePath, Policy},
    record::{Flaw, Remark, Request},
};

/// Anyone may leave markers on a public request. This many of strangers' are kept, to say why they do not count.
const MOST_BY_STRANGERS: usize = 20;

/// A repository on a forge, and the means to reach it.
#[derive(Debug, Clone)]
pub struct Site {
    pub kind: ForgeKind,
    pub api: ApiUrl,
    pub repository: ForgePath,
    pub route: Route,
    pub token: Token,
    pub limits: Limits,
}

#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("request {0} changed while it was read")]
    Moved(u64),
    #[error("the forge has not yet settled the approvals of request {0}")]
    Unsettled(u64),
}

/// What differs between forges, for reading.
trait Adapter {
    /// A request without its remarks, and whether its approvals can be relied on yet.
    fn request(&self, number: u64) -> Result<(Request, bool), HttpError>;

    /// Every marker on a request, oldest first. Looking further into one is spared unless `is_enrolled` wrote it.
    fn remarks(&self, number: u64, is_enrolled: &dyn Fn(AccountId) -> bool) -> Result<Vec<Remark>, HttpError>;

    fn flaw_of_account(&self, account: AccountId) -> Result<Option<Flaw>, HttpError>;

    /// The requests to one repository that hold a commit, or that landed as it.
    fn requests_of(&self, commit: GitId, repository_id: u64) -> Result<Vec<u64>, HttpError>;
}

pub struct Reader {
    adapter: Box<dyn Adapter>,
    limits: Limits,
}

impl Site {
    pub fn of(forge: &Forge, token: Token, proxy: Option<Proxy>) -> Self {
        let (api, repository) = (forge.api.clone(), forge.repository.clone());
        let route = Route { proxy, authorities: forge.api_authorities.clone() };
        Self { kind: forge.kind, api, repository, route, token, limits: Limits::default() }
    }

    fn client(&self) -> Result<Client, HttpError> {
        let client = Client::new(self.api.clone(), self.limits, &self.route)?;
        Ok(match self.kind {
            ForgeKind::GitHub => client
                .with_bearer(&self.token)
                .with_header("accept", "application/vnd.github+json")
                .with_header("x-github-api-version", "2022-11-28"),
            ForgeKind::GitLab => client.with_token_in("private-token", &self.token),
        })
    }

    /// GitHub's. An Enterprise Server has it beside `/api/v3`.
    fn graphql(&self) -> String {
        let api = self.api.to_string();
        format!("{}/graphql", api.strip_suffix("/v3").unwrap_or(&api))
    }

    /// The repository's path in the API.
    fn home(&self) -> String {
        match self.kind {
            ForgeKind::GitHub => format!("/repos/{}", self.repository),
            ForgeKind::GitLab => format!("/projects/{}", self.repository.to_string().replace('/', "%2F")),
        }
    }
}

impl Reader {
    pub fn new(site: &Site) -> Result<Self, ProviderError> {
        let adapter: Box<dyn Adapter> = match site.kind {
            ForgeKind::GitHub => Box::new(GitHub::new(site)?),
            ForgeKind::GitLab => Box::new(GitLab::new(site)?),
        };
        Ok(Self { adapter, limits: site.limits })
    }

    pub(crate) fn requests_of(&self, commit: GitId, forge: &Forge) -> Result<Vec<u64>, ProviderError> {
        Ok(self.adapter.requests_of(commit, forge.repository_id)?)
    }

    /// Reads a request and its markers. Whether it is the one being judged is left for the caller to say.
    pub fn request(&self, number: u64, policy: &Policy) -> Result<Request, ProviderError> {
        let before = self.settled(number)?;
        let remarks = self.remarks(number, policy)?;
        if self.settled(number)? == before {
            Ok(Request { remarks, ..before })
        } else {
            Err(ProviderError::Moved(number))
        }
    }

    fn settled(&self, number: u64) -> Result<Request, ProviderError> {
        for attempt in 0..self.limits.attempts {
            thread::sleep(self.limits.backoff * attempt);
            if let (request, true) = self.adapter.request(number)? {
                return Ok(request);
            }
        }
        Err(ProviderError::Unsettled(number))
    }

    fn remarks(&self, number: u64, policy: &Policy) -> Result<Vec<Remark>, HttpError> {
        let enrolled: BTreeSet<AccountId> = policy.accounts().map(|(_, account)| account).collect();
        let all = self.adapter.remarks(number, &|account| enrolled.contains(&account))?;
        let (mut remarks, strangers): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| enrolled.contains(&it.account));
        markers::supersede(&mut remarks);
        for account in remarks.iter().map(|remark| remark.account).collect::<BTreeSet<_>>() {
            if let Some(flaw) = self.adapter.flaw_of_account(account)? {
                remarks.iter_mut().filter(|remark| remark.account == account).for_each(|it| markers::mar(it, flaw));
            }
        }
        remarks.extend(strangers.into_iter().take(MOST_BY_STRANGERS));
        Ok(remarks)
    }
}
