//! The policy that a repository is adopted under: the one that it has, or else a first one.

use std::ffi::OsString;

use super::guard::{Wiring, remote_of};
use crate::{
    admin::{self, enterprise::default_target},
    chain::exchange::sync_ledger,
    forge::api::Vendor,
    names::{Digest, Identity, Role},
    policy::{Key, Signer},
    succession::PolicyVersion,
    versions::{self, Anchor, PolicyBranch},
    workflow::{Error, PolicySource, Result, Trust, Workspace},
};

pub struct FirstSigner {
    pub identity: Identity,
    pub roles: Vec<Role>,
    pub key: Key,
}

/// Puts the workspace under its policy, and writes nothing. It also says whether that is yet to be published.
pub fn establish(
    workspace: Workspace,
    source: PolicySource,
    signers: &[FirstSigner],
    wiring: &Wiring,
) -> Result<(Workspace, bool)> {
    let (source, branch) = (source.or_kept_pin(&workspace.repo)?, PolicyBranch::of(&workspace.repo)?);
    let file = source.file.as_ref().map(|path| Trust::load(path, source.pin, workspace.repo.root())).transpose()?;
    let (workspace, is_new) = match (source.pin.or(file.as_ref().map(Trust::pin)), file, branch.exists()) {
        (_, Some(trust), false) => (Workspace { trust: Some(trust), ..workspace }, true),
        (None, _, false) => (Workspace { trust: Some(first(&workspace, signers, wiring)?), ..workspace }, true),
        // Any writer could have put it there, so it is neither trusted nor replaced.
        (None, _, true) => {
            return Err(Error::cannot(format!(
                "the branch {} exists already. Get its pin from whoever made it, and run `countersign policy trust PIN`",
                versions::BRANCH
            )));
        }
        (pin, ..) => (workspace.with_policy_from(&PolicySource { pin, ..source })?, false),
    };
    let trust = workspace.require_trust()?;
    if !is_new && let Some(other) = published_apart(&workspace, trust)? {
        let cause = format!("another policy is published, {other}. To replace it, run `countersign policy publish`");
        return Err(Error::cannot(cause));
    }
    for FirstSigner { identity, roles, key } in signers {
        let is_theirs = |signer: &&Signer| signer.identity == *identity;
        if !trust
            .policy
            .enrolled(key)
            .filter(is_theirs)
            .is_some_and(|it| roles.iter().all(|role| it.roles.contains(role)))
        {
            let remedy = "Leave --signer out, and run `countersign policy enroll`";
            return Err(Error::cannot(format!(
                "there is a policy already, which does not list {identity} so. {remedy}"
            )));
        }
    }
    Ok((workspace, is_new))
}

fn published_apart(workspace: &Workspace, trust: &Trust) -> Result<Option<Digest>> {
    let Some(published) = trust.anchor.branch.published(workspace.repo.objects())?.map(Digest::of) else {
        return Ok(None);
    };
    Ok(workspace.policy_chain()?.is_none_or(|chain| chain.version(published).is_none()).then_some(published))
}

fn first(workspace: &Workspace, signers: &[FirstSigner], wiring: &Wiring) -> Result<Trust> {
    if signers.is_empty() {
        return Err(Error::cannot("there is no policy yet: name each signer with --signer, or pass --policy FILE"));
    }
    let (remote, url) = remote_of(workspace)?;
    let last_name =
        || url.trim_end_matches('/').rsplit(['/', ':', '\\']).next().map(|it| it.trim_end_matches(".git").into());
    let target = default_target(workspace, Some(&remote));
    let repository = wiring.repository(workspace)?;
    // The workflow holds the pin, so a policy cannot name the commit that adds it.
    let is_github = repository.as_ref().is_some_and(|it| it.vendor == Vendor::GitHub);
    let adds_commit = is_github && wiring.binary_url.is_some() && wiring.trust_project.is_none();
    let tip = workspace.repo.ref_target(&format!("refs/remotes/{remote}/{target}"))?.filter(|_| !adds_commit);
    let draft = admin::init(&repository.map(|it| it.project.to_string()).or_else(last_name).unwrap_or_default());
    let settings =
        [("integration", Some(format!("refs/remotes/origin/{target}"))), ("adopted_at", tip.map(|it| it.to_string()))];
    let mut text = settings.iter().fold(draft, |text, (name, value)| match value {
        Some(value) => admin::with_setting(&text, name, value),
        None => text,
    });
    for FirstSigner { identity, roles, key } in signers {
        text = admin::enroll(&text, identity, roles, key)
            .map_err(|error| Error::cannot(format!("--signer: {}", error.cause)))?;
    }
    let version =
        PolicyVersion::parse(text.into()).map_err(|error| Error::cannot(format!("--signer: {}", error.cause)))?;
    let (policy, text) = (version.policy.clone(), version.text.clone());
    Ok(Trust { policy, is_pinned: true, text, anchor: Anchor::new(version, PolicyBranch::default()) })
}

/// Keeps the pin for this clone, and sends the policy's branch to the remote.
pub fn publish(workspace: &Workspace, is_new: bool, environment: &[(OsString, OsString)]) -> Result<()> {
    let (trust, repo) = (workspace.require_trust()?, &workspace.repo);
    if is_new {
        PolicyBranch::publish(repo, &trust.text, workspace.now)?;
    }
    PolicySource::keep_pin(repo, trust.pin())?;
    if PolicyBranch::is_ahead(repo)? {
        sync_ledger(workspace, None, false, environment.to_vec())?;
    }
    Ok(())
}
