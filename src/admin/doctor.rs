//! What commonly keeps a clone or a CI job from being judged. It only reads, and reaches no remote.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    admin,
    documents::TrustSetting,
    git::Repo,
    ledger::{self, BRANCH},
    names::{Digest, GitId},
    policy::{Credential, Key},
    text::listed,
    workflow::{Error, Result, Target, Trust, Workspace},
};

const LEDGER_SHALLOW: &str = "ledger-shallow";

/// What the user supplied. Where even reading it failed, that is a thing to report, and no reason to stop.
pub struct DoctorOptions {
    pub target: Target,
    pub policy: Result<Option<PathBuf>>,
    pub pin: Result<Option<Digest>>,
    pub key: Result<Option<Key>>,
    /// The key was named outright, and is not merely git's default.
    pub key_is_named: bool,
    /// This is a CI job whose definition the candidate can edit.
    pub job_is_editable: bool,
    pub has_forge_token: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Diagnosis {
    pub healthy: bool,
    pub checks: Vec<HealthCheck>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct HealthCheck {
    pub code: &'static str,
    pub state: Health,
    pub message: String,
    pub remedy: Option<&'static str>,
    pub command: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

impl HealthCheck {
    fn ok(code: &'static str, message: impl ToString) -> Self {
        Self { code, state: Health::Ok, message: message.to_string(), remedy: None, command: None }
    }

    fn error(code: &'static str, message: impl ToString, remedy: &'static str) -> Self {
        Self { state: Health::Error, remedy: Some(remedy), ..Self::ok(code, message) }
    }

    fn warning(code: &'static str, message: impl ToString, remedy: &'static str) -> Self {
        Self { state: Health::Warning, ..Self::error(code, message, remedy) }
    }

    fn only_warning_if(self, is_harmless: bool) -> Self {
        if is_harmless { Self { state: Health::Warning, ..self } } else { self }
    }

    fn run(self, command: &'static str) -> Self {
        Self { command: Some(command), ..self }
    }

    /// Suggests the fetch that completes a shallow or partial clone.
    fn with_fetch(self, repo: &Repo) -> Self {
        Self { command: repo.fetch_command(), ..self }
    }
}

/// It is called without a policy, and loads the one in `options` itself.
pub fn diagnose(mut workspace: Workspace, options: DoctorOptions) -> Result<Diagnosis> {
    let mut checks = vec![load_policy(&mut workspace, options.policy, options.pin)];
    if let Some(policy) = workspace.policy() {
        let advised = |note| HealthCheck::warning("policy-advice", note, "Tell whoever keeps the policy.");
        checks.extend(admin::advice(policy, workspace.now).into_iter().map(advised));
        checks.push(check_key(&workspace, options.key, options.key_is_named, options.job_is_editable));
    }
    // With the forge taken out of the policy, reading the branch below reaches no network.
    let forge = workspace.trust.as_mut().and_then(|trust| trust.policy.forge.take());
    if let Some(forge) = forge.filter(|_| !options.has_forge_token) {
        let message = format!("approvals on {} cannot be read without a token", forge.kind);
        checks.push(HealthCheck::warning(
            "forge-token-missing",
            message,
            "Set COUNTERSIGN_FORGE_TOKEN to one that reads.",
        ));
    }
    let (history, ledger) = (check_history(&workspace, &options.target), check_ledger(&workspace)?);
    // Reading the branch would only fail again, for a cause that is already named.
    let is_readable = history.state == Health::Ok && ledger.code != LEDGER_SHALLOW;
    let claims_nothing = is_readable && check_branch(&workspace, &options.target, &mut checks)?;
    let needs_no_ledger = claims_nothing && ledger.state == Health::Error;
    checks.extend([history, ledger.only_warning_if(needs_no_ledger)]);
    Ok(Diagnosis { healthy: checks.iter().all(|check| check.state != Health::Error), checks })
}

fn load_policy(workspace: &mut Workspace, path: Result<Option<PathBuf>>, pin: Result<Option<Digest>>) -> HealthCheck {
    let loaded = path.and_then(|path| match (path, pin?) {
        (Some(path), pin) => Trust::load(&path, pin, workspace.repo.root()).map(Some),
        (None, Some(_)) => Err(Error::cannot("there is a pin but no policy")),
        (None, None) => Ok(None),
    });
    let check = match &loaded {
        Ok(None) => HealthCheck::ok("policy", "there is no policy, so records are local and unsigned"),
        Ok(Some(Trust { policy, is_pinned: true, .. })) => {
            HealthCheck::ok("policy", format!("the policy of {} matches its pin", policy.repository))
        }
        Ok(Some(_)) => {
            let remedy = "Set COUNTERSIGN_POLICY_SHA256 to the pin that the policy's keeper gives you.";
            HealthCheck::error("policy-unpinned", "the policy has no pin, so merge-check and attest refuse it", remedy)
                .run("countersign policy pin")
        }
        Err(cause) => {
            let remedy = "Set COUNTERSIGN_POLICY to the current policy, and COUNTERSIGN_POLICY_SHA256 to its pin.";
            HealthCheck::error("policy-unusable", cause, remedy)
        }
    };
    workspace.trust = loaded.ok().flatten();
    check
}

fn check_key(workspace: &Workspace, key: Result<Option<Key>>, is_named: bool, job_is_editable: bool) -> HealthCheck {
    let (policy, key) = match (workspace.policy(), key) {
        (Some(policy), Ok(Some(key))) => (policy, key),
        (_, Err(cause)) => {
            let remedy = "Name an SSH key with --key, or with git's user.signingkey.";
            return HealthCheck::error("key-unreadable", cause, remedy).only_warning_if(!is_named);
        }
        _ => return HealthCheck::ok("key", "no key was given; pass --key to check one"),
    };
    let roles = policy.enrolled(&key).map(|signer| signer.roles.as_slice()).unwrap_or_default();
    match policy.authorize(Credential::Key(&key), roles, workspace.now) {
        Ok(identity) if job_is_editable => {
            let message = format!("the key of {identity} is in a job that the candidate can edit");
            HealthCheck::error(
                "key-exposed",
                message,
                "Revoke it, and keep its successor where only the collector runs.",
            )
        }
        Ok(identity) => HealthCheck::ok("key", format!("the key signs as {identity}, for {}", listed(roles))),
        Err(cause) => {
            let code = if roles.is_empty() { "key-not-enrolled" } else { "key-unusable" };
            let remedy = "Use your enrolled key, or have the policy's keeper run `countersign policy enroll`.";
            HealthCheck::error(code, cause, remedy).only_warning_if(!is_named)
        }
    }
}

fn check_history(workspace: &Workspace, target: &Target) -> HealthCheck {
    let head = workspace.repo.resolve(target.head.as_deref().unwrap_or("HEAD")).map_err(Error::from);
    let (head, base) = match head.and_then(|head| Ok((head, workspace.base(target)?))) {
        Ok(tips) => tips,
        Err(cause) => {
            let remedy = "Fetch the branch and its target, and give full names: --base refs/remotes/origin/main.";
            return HealthCheck::error("revision-unknown", cause, remedy)
                .run("git fetch origin '+refs/heads/*:refs/remotes/origin/*'");
        }
    };
    let objects = workspace.repo.objects();
    let bases = objects.divergence(&[head], &[base]).and_then(|divergence| divergence.merge_bases(objects));
    match bases.as_deref() {
        Ok([base]) => HealthCheck::ok("history", format!("the branch leaves its base at {}", base.short())),
        Ok([_, ..]) => HealthCheck::error("several-merge-bases", "the branch has several merge bases", "Rebase it."),
        _ if workspace.repo.is_shallow() => {
            let message = "the clone is too shallow to show where the branch leaves its base";
            HealthCheck::error("history-shallow", message, "Fetch the rest. In CI, set fetch-depth or GIT_DEPTH to 0.")
                .with_fetch(&workspace.repo)
        }
        Ok([]) => HealthCheck::error("history-unrelated", "the branch and its base share no commit", "Check --base."),
        Err(cause) => HealthCheck::error("objects-missing", cause, "Fetch what is missing, or clone again.")
            .with_fetch(&workspace.repo),
    }
}

/// Returns whether the branch is known to claim no delivery.
fn check_branch(workspace: &Workspace, target: &Target, checks: &mut Vec<HealthCheck>) -> Result<bool> {
    let inspection = match workspace.inspect(target) {
        Ok(inspection) => inspection,
        Err(cause) => {
            let remedy = "Fetch what is missing, or mend what is named.";
            checks.push(HealthCheck::error("branch-unreadable", cause, remedy).with_fetch(&workspace.repo));
            return Ok(false);
        }
    };
    let candidate = &inspection.candidate;
    if workspace.policy().is_none() && candidate.config.trust == TrustSetting::Required {
        let remedy = "Set COUNTERSIGN_POLICY and COUNTERSIGN_POLICY_SHA256.";
        checks.push(HealthCheck::error("policy-required", "the base's config.toml requires a policy", remedy));
    }
    if workspace.policy().is_some() && target.head.is_none() && workspace.repo.root().is_some() {
        let paths = workspace.repo.work_tree()?.differences_from(candidate.branch.tree, inspection.trees.objects())?;
        if !paths.is_empty() {
            let message = format!("only the commit is judged, and the work tree differs: {}", listed(paths));
            checks.push(HealthCheck::warning(
                "work-tree-differs",
                message,
                "Commit those or ignore them, for `verify`.",
            ));
        }
    }
    Ok(candidate.deliveries.is_empty())
}

fn check_ledger(workspace: &Workspace) -> Result<HealthCheck> {
    const SYNC: &str = "countersign sync";
    const FETCH: &str = "countersign sync --fetch-only";
    let (repo, tips) = (&workspace.repo, ledger::LedgerTips::of(&workspace.repo)?.all());
    let objects = repo.objects().abridging();
    if repo.is_shallow() && objects.divergence(&tips, &[]).is_err() {
        let message = "the ledger is shallow, so it could hide a withdrawal";
        return Ok(HealthCheck::error(LEDGER_SHALLOW, message, "Fetch all of it.").run(FETCH));
    }
    let Some(remote) = repo.default_remote() else {
        return Ok(HealthCheck::ok("ledger", "there is no remote, so records stay in this repository"));
    };
    let shared: Option<GitId> = repo.ref_target(&format!("refs/remotes/{remote}/{BRANCH}"))?;
    let local = repo.ref_target(&format!("refs/heads/{BRANCH}"))?;
    Ok(match (local, shared) {
        (None, None) => {
            let message = format!("the branch {BRANCH} has not been fetched from {remote}");
            HealthCheck::error(
                "ledger-not-fetched",
                message,
                "Fetch it. If the remote has none, nothing is signed yet.",
            )
            .run(FETCH)
        }
        _ if !ledger::is_fetched_by_git(repo, &remote)? => {
            let message = format!("`git fetch` leaves {BRANCH} out in this clone, so it may lack a withdrawal");
            HealthCheck::warning(
                "ledger-not-tracked",
                message,
                "Fetch it with `sync`, which also adds it to what git fetches.",
            )
            .run(FETCH)
        }
        (Some(local), shared) if !shared.map_or(Ok(false), |tip| objects.is_ancestor(local, tip))? => {
            let message = format!("this clone has records that {remote} may lack");
            HealthCheck::warning("ledger-not-pushed", message, "Share them, or CI will not see them.").run(SYNC)
        }
        _ => HealthCheck::ok("ledger", format!("the ledger is here, as of the last fetch from {remote}")),
    })
}
