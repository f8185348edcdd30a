//! The options and variables by which any command reaches a pull request on the policy's forge.

use clap::Args;

#[cfg(feature = "provider")]
use crate::forge::http::Proxy;
use crate::{forge::Credentials, load::ForgeQuery, workflow::Result};
#[cfg(any(feature = "provider", feature = "model"))]
use crate::{forge::http::Token, workflow::Error};

#[derive(Args)]
#[command(next_help_heading = "Under a policy that names a forge (token: COUNTERSIGN_FORGE_TOKEN)")]
pub struct PullRequestOptions {
    /// The pull or merge request whose approvals count
    #[arg(long, global = true, value_name = "N")]
    pub number: Option<u64>,
    /// The head is a merge queue's commit that holds the pull request's change, and not the pull request's own head
    #[arg(long, global = true)]
    pub queued: bool,
}

impl PullRequestOptions {
    pub fn access(&self) -> Result<(ForgeQuery, Credentials)> {
        Ok((ForgeQuery { number: self.number, is_queued: self.queued, trusts_collector: false }, credentials()?))
    }

    #[cfg(feature = "provider")]
    pub fn required_number(&self) -> Result<u64> {
        self.number.ok_or_else(|| Error::cannot("pass --number, the number of the pull or merge request"))
    }
}

/// No variable of a forge's own is read, so no token goes to the policy's address unless it was set for that.
#[cfg(feature = "provider")]
fn credentials() -> Result<Credentials> {
    Ok(Credentials { token: token(crate::names::secrets::FORGE_TOKEN)?, proxy: Proxy::try_from_env() })
}

#[cfg(not(feature = "provider"))]
fn credentials() -> Result<Credentials> {
    Ok(Credentials {})
}

#[cfg(any(feature = "provider", feature = "model"))]
pub fn token(name: &str) -> Result<Option<Token>> {
    let token = super::environment::variable(name)?.map(|text| text.to_string_lossy().parse());
    token.transpose().map_err(|cause| Error::cannot(format!("{name}: {cause}")))
}
