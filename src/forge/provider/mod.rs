//! GitHub and GitLab. A [`ForgeReader`] only reads, and reports facts for the gate to judge. The one thing that is ever
//! written is a comment, by [`keep_comment`], with a token of its own.

mod attestation;
mod comment;
mod github;
mod gitlab;
mod graphql;
mod markers;
pub(crate) mod site;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, thread, time::Duration};

pub use attestation::AttestationVerifier;
pub use comment::{Commented, keep_comment};
pub use site::{ProviderError, Site};

use self::{github::GitHub, gitlab::GitLab, site::ForgeApi};
use super::http::{HttpError, HttpLimits, pages};
use crate::{
    names::{AccountId, GitId},
    policy::{Forge, ForgeKind, Policy},
    record::{PullRequest, Remark},
};

/// Anyone may leave markers on a public pull request. This many of strangers' are kept, to say why they do not count.
const MOST_BY_STRANGERS: usize = 20;

pub struct ForgeReader {
    adapter: Box<dyn ForgeApi>,
    limits: HttpLimits,
}

impl ForgeReader {
    pub fn new(site: &Site) -> Result<Self, ProviderError> {
        let adapter: Box<dyn ForgeApi> = match site.kind {
            ForgeKind::GitHub => Box::new(GitHub::new(site)?),
            ForgeKind::GitLab => Box::new(GitLab::new(site)?),
        };
        Ok(Self { adapter, limits: site.limits })
    }

    pub(crate) fn requests_of(&self, commit: GitId, forge: &Forge) -> Result<Vec<u64>, ProviderError> {
        Ok(self.adapter.requests_of(commit, forge.repository_id)?)
    }

    /// Reads a pull request and its markers. Whether it is the one being judged is left for the caller to say.
    pub fn request(&self, number: u64, policy: &Policy) -> Result<PullRequest, ProviderError> {
        let before = self.settled(number)?;
        let remarks = self.remarks(number, policy)?;
        if self.settled(number)? == before {
            Ok(PullRequest { remarks, ..before })
        } else {
            Err(ProviderError::Moved(number))
        }
    }

    /// GitLab checks a request in the background after a push to either branch. It gets as long as a reply does.
    fn settled(&self, number: u64) -> Result<PullRequest, ProviderError> {
        let (mut pause, mut left) = (Duration::ZERO, self.limits.timeout);
        loop {
            if let (request, true) = self.adapter.request(number)? {
                return Ok(request);
            }
            pause = left.min(pause + self.limits.backoff);
            if pause.is_zero() {
                return Err(ProviderError::Unsettled(number));
            }
            thread::sleep(pause);
            left -= pause;
        }
    }

    fn remarks(&self, number: u64, policy: &Policy) -> Result<Vec<Remark>, HttpError> {
        let enrolled: BTreeSet<AccountId> = policy.accounts().map(|(_, account)| account).collect();
        let all = self.adapter.remarks(number, &|account| enrolled.contains(&account))?;
        let (mut remarks, strangers): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| enrolled.contains(&it.account));
        Remark::supersede(&mut remarks);
        for account in remarks.iter().map(|remark| remark.account).collect::<BTreeSet<_>>() {
            if let Some(flaw) = self.adapter.flaw_of_account(account)? {
                remarks.iter_mut().filter(|remark| remark.account == account).for_each(|it| it.add_flaw(flaw));
            }
        }
        remarks.extend(strangers.into_iter().take(MOST_BY_STRANGERS));
        Ok(remarks)
    }
}
