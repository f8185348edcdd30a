//! A repository on a forge, and what each forge must be able to say about it.

use crate::{
    forge::api::{ApiClient, ForgeRepository},
    forge::http::{HttpClient, HttpLimits, Proxy, Route, Token, error::HttpError},
    names::{AccountId, ApiUrl, GitId},
    policy::{Forge, ForgeKind, ForgePath},
    record::{Flaw, PullRequest, Remark},
};

/// A repository on a forge, and the means to reach it.
#[derive(Debug, Clone)]
pub struct Site {
    pub kind: ForgeKind,
    pub api: ApiUrl,
    pub repository: ForgePath,
    pub route: Route,
    pub token: Token,
    pub limits: HttpLimits,
}

#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("pull request {0} changed while it was read")]
    Moved(u64),
    #[error("the forge has not yet settled the approvals of pull request {0}")]
    Unsettled(u64),
}

/// What differs between forges, for reading.
pub(super) trait ForgeApi: Send + Sync {
    /// A pull request without its remarks, and whether its approvals can be relied on yet.
    fn request(&self, number: u64) -> Result<(PullRequest, bool), HttpError>;

    /// Every marker on a pull request, oldest first. Looking further into one is spared unless `is_enrolled` wrote it.
    fn remarks(&self, number: u64, is_enrolled: &dyn Fn(AccountId) -> bool) -> Result<Vec<Remark>, HttpError>;

    fn flaw_of_account(&self, account: AccountId) -> Result<Option<Flaw>, HttpError>;

    /// The pull requests to one repository that hold a commit, or that landed as it.
    fn requests_of(&self, commit: GitId, repository_id: u64) -> Result<Vec<u64>, HttpError>;
}

impl Site {
    pub fn of(forge: &Forge, token: Token, proxy: Option<Proxy>) -> Self {
        let (api, repository) = (forge.api.clone(), forge.repository.clone());
        let route = Route { proxy, authorities: forge.api_authorities.clone() };
        Self { kind: forge.kind, api, repository, route, token, limits: HttpLimits::default() }
    }

    pub(super) fn client(&self) -> Result<HttpClient, HttpError> {
        ApiClient::new(self.address(), &self.token, &self.route, self.limits).map(ApiClient::into_http)
    }

    fn address(&self) -> ForgeRepository {
        ForgeRepository { vendor: self.kind.into(), api: self.api.clone(), project: self.repository.clone() }
    }

    /// An Enterprise Server has it beside `/api/v3`, and GitLab beside `/api/v4`.
    pub(super) fn graphql(&self) -> String {
        let api = self.api.to_string();
        format!("{}/graphql", api.strip_suffix("/v3").or(api.strip_suffix("/v4")).unwrap_or(&api))
    }

    /// The repository's path in the API.
    pub(super) fn home(&self) -> String {
        self.address().home()
    }
}
