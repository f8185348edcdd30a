//! What commonly keeps a clone or a CI job from being judged. It only reads, and reaches no remote.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    admin::{self, log::PolicyLog, versions::Administration},
    documents::TrustSetting,
    git::Repo,
    language::{Worded, listed, phrase, term},
    ledger::{self, BRANCH},
    names::{GitId, Role},
    policy::{Credential, Key},
    say,
    tools::agent::guide::clients::edited_skills,
    versions::PolicyBranch,
    workflow::{Error, PolicySource, Result, Target, Trust, Workspace},
};

const LEDGER_SHALLOW: &str = "ledger-shallow";

/// What the user supplied. Where even reading it failed, that is a thing to report, and no reason to stop.
pub struct DoctorOptions {
    pub target: Target,
    pub policy: Result<PolicySource>,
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

impl Diagnosis {
    fn of(checks: Vec<HealthCheck>) -> Self {
        Self { healthy: checks.iter().all(|check| check.state != Health::Error), checks }
    }

    pub fn and(self, more: Vec<HealthCheck>) -> Self {
        Self::of([self.checks, more].concat())
    }
}

impl HealthCheck {
    pub(super) fn ok(code: &'static str, message: impl ToString) -> Self {
        Self { code, state: Health::Ok, message: message.to_string(), remedy: None, command: None }
    }

    pub(super) fn error(code: &'static str, message: impl ToString, remedy: &'static str) -> Self {
        Self { state: Health::Error, remedy: Some(remedy), ..Self::ok(code, message) }
    }

    pub(super) fn warning(code: &'static str, message: impl ToString, remedy: &'static str) -> Self {
        Self { state: Health::Warning, ..Self::error(code, message, remedy) }
    }

    pub(super) fn only_warning_if(self, is_harmless: bool) -> Self {
        if is_harmless { Self { state: Health::Warning, ..self } } else { self }
    }

    pub(super) fn run(self, command: &'static str) -> Self {
        Self { command: Some(command), ..self }
    }

    /// Suggests the fetch that completes a shallow or partial clone.
    fn with_fetch(self, repo: &Repo) -> Self {
        Self { command: repo.fetch_command(), ..self }
    }
}

/// It is called without a policy, and loads the one in `options` itself.
pub fn diagnose(mut workspace: Workspace, options: DoctorOptions) -> Result<Diagnosis> {
    let mut checks = vec![load_policy(&mut workspace, options.policy)];
    if let Some(policy) = workspace.policy() {
        checks.extend(check_versions(&workspace).unwrap_or_else(|cause| vec![unusable(&cause)]));
        let advised = |note| HealthCheck::warning("policy-advice", note, phrase("doctor.tell-keeper"));
        checks.extend(admin::advice(policy, workspace.now).into_iter().map(advised));
        checks.push(check_key(&workspace, options.key, options.key_is_named, options.job_is_editable));
    }
    // With the forge taken out of the policy, reading the branch below reaches no network.
    let forge = workspace.trust.as_mut().and_then(|trust| trust.policy.forge.take());
    if let Some(forge) = forge.filter(|_| !options.has_forge_token) {
        let message = say!("doctor.no-token", forge = forge.kind);
        checks.push(HealthCheck::warning("forge-token-missing", message, phrase("doctor.set-token")));
    }
    let (history, ledger) = (check_history(&workspace, &options.target), check_ledger(&workspace)?);
    // Reading the branch would only fail again, for a cause that is already named.
    let is_readable = history.state == Health::Ok && ledger.code != LEDGER_SHALLOW;
    let claims_nothing = is_readable && check_branch(&workspace, &options.target, &mut checks)?;
    let needs_no_ledger = claims_nothing && ledger.state == Health::Error;
    let edited = edited_skills(&workspace);
    if !edited.is_empty() {
        let message = say!("doctor.skills-differ", paths = listed(edited));
        checks.push(HealthCheck::warning("skill-edited", message, phrase("doctor.reinstall-skills")));
    }
    checks.extend([history, ledger.only_warning_if(needs_no_ledger)]);
    Ok(Diagnosis::of(checks))
}

fn unusable(cause: &Error) -> HealthCheck {
    HealthCheck::error("policy-unusable", say!("doctor.policy-unusable", cause), phrase("doctor.set-current-policy"))
}

fn check_versions(workspace: &Workspace) -> Result<Vec<HealthCheck>> {
    let (log, mut checks) = (PolicyLog::of(workspace)?, Vec::new());
    if let Some(published) = workspace.published_instead()? {
        let message = say!("policy.stale", published = published.short());
        checks.push(HealthCheck::error("policy-stale", message, phrase("policy.ask-for-pin")));
    }
    if workspace.require_trust()?.anchor.branch.was_rewound() {
        let rewound = HealthCheck::error("policy-rewound", phrase("policy.rewound"), phrase("policy.restore"));
        checks.push(rewound.run("countersign sync"));
    }
    for lost in log.superseded_news(workspace, false) {
        let message = say!("policy.superseded", version = lost.sha256.short());
        checks.push(HealthCheck::warning("policy-superseded", message, phrase("policy.propose-again")));
    }
    let administration = Administration::of(workspace)?;
    let (lapsed, former) = (administration.lapsed_admins(), administration.former_admins());
    if !lapsed.is_empty() {
        let message = say!("policy.lapsed-admins", admins = listed(lapsed));
        checks.push(HealthCheck::error("policy-admin-lapsed", message, phrase("policy.revoke-lapsed")));
    }
    if !former.is_empty() {
        let message = say!("policy.former-admins", admins = listed(former));
        checks.push(HealthCheck::warning("policy-pin-outdated", message, phrase("policy.move-pin")));
    }
    if PolicyBranch::is_ahead(&workspace.repo)? {
        let unshared = HealthCheck::warning("policy-not-pushed", phrase("policy.not-pushed"), phrase("policy.share"));
        checks.push(unshared.run("countersign sync"));
    }
    Ok(checks)
}

fn load_policy(workspace: &mut Workspace, source: Result<PolicySource>) -> HealthCheck {
    // If the file is not at fault then the branch is, and the error says how to mend that.
    let blames_file = source.as_ref().map_or(true, |source| {
        source
            .file
            .as_ref()
            .is_some_and(|file| !file.is_file() || Trust::load(file, source.pin, workspace.repo.root()).is_err())
    });
    let loaded = source.and_then(|source| Trust::follow(&workspace.repo, &source.or_kept_pin(&workspace.repo)?));
    let check = match &loaded {
        Ok(None) if workspace.lacks_published_policy().unwrap_or(true) => {
            HealthCheck::error("policy-required", phrase("policy.no-pin"), phrase("policy.get-pin"))
                .run("countersign policy trust PIN")
        }
        Ok(None) => HealthCheck::ok("policy", phrase("doctor.no-policy")),
        Ok(Some(trust @ Trust { policy, is_pinned: true, .. }))
            if trust.pin() != policy.digest || policy.has_admin() =>
        {
            let (repository, version) = (&policy.repository, policy.digest.short());
            HealthCheck::ok("policy", say!("policy.follows-pin", repository, version))
        }
        Ok(Some(Trust { policy, is_pinned: true, .. })) => {
            HealthCheck::ok("policy", say!("doctor.matches-pin", repository = policy.repository))
        }
        Ok(Some(_)) => {
            let remedy = phrase("doctor.set-pin");
            HealthCheck::error("policy-unpinned", phrase("doctor.unpinned"), remedy).run("countersign policy pin")
        }
        Err(cause) if blames_file => unusable(cause),
        Err(cause) => HealthCheck { remedy: None, ..unusable(cause) },
    };
    workspace.trust = loaded.ok().flatten();
    check
}

fn check_key(workspace: &Workspace, key: Result<Option<Key>>, is_named: bool, job_is_editable: bool) -> HealthCheck {
    let (policy, key) = match (workspace.policy(), key) {
        (Some(policy), Ok(Some(key))) => (policy, key),
        (_, Err(cause)) => {
            let remedy = phrase("doctor.name-key");
            return HealthCheck::error("key-unreadable", say!("doctor.key-unreadable", cause), remedy)
                .only_warning_if(!is_named);
        }
        _ => return HealthCheck::ok("key", phrase("doctor.no-key")),
    };
    let roles = policy.enrolled(&key).map(|signer| signer.roles.as_slice()).unwrap_or_default();
    match policy.authorize(Credential::Key(&key), roles, workspace.now) {
        Ok(identity) if job_is_editable => {
            let message = say!("doctor.key-exposed", identity);
            HealthCheck::error("key-exposed", message, phrase("doctor.revoke"))
        }
        Ok(identity) => {
            let counts = |role: &&Role| policy.authorize(Credential::Key(&key), &[**role], workspace.now).is_ok();
            HealthCheck::ok(
                "key",
                say!("doctor.signs-as", identity, roles = listed(roles.iter().filter(counts).map(term))),
            )
        }
        Err(cause) => {
            let code = if roles.is_empty() { "key-not-enrolled" } else { "key-unusable" };
            let remedy = phrase("doctor.use-enrolled-key");
            HealthCheck::error(code, cause.localized(), remedy).only_warning_if(!is_named)
        }
    }
}

fn check_history(workspace: &Workspace, target: &Target) -> HealthCheck {
    let head = workspace.repo.resolve(target.head.as_deref().unwrap_or("HEAD")).map_err(Error::from);
    let (head, base) = match head.and_then(|head| Ok((head, workspace.base(target)?))) {
        Ok(tips) => tips,
        Err(cause) => {
            let remedy = phrase("doctor.fetch-branches");
            return HealthCheck::error("revision-unknown", say!("doctor.revision-unknown", cause), remedy)
                .run("git fetch origin '+refs/heads/*:refs/remotes/origin/*'");
        }
    };
    let objects = workspace.repo.objects();
    let bases = objects.divergence(&[head], &[base]).and_then(|divergence| divergence.merge_bases(objects));
    match bases.as_deref() {
        Ok([base]) => HealthCheck::ok("history", say!("doctor.leaves-base", commit = base.short())),
        Ok([_, ..]) => {
            HealthCheck::error("several-merge-bases", phrase("doctor.several-merge-bases"), phrase("doctor.rebase"))
        }
        _ if workspace.repo.is_shallow() => {
            let message = phrase("doctor.shallow");
            HealthCheck::error("history-shallow", message, phrase("doctor.fetch-rest")).with_fetch(&workspace.repo)
        }
        Ok([]) => HealthCheck::error("history-unrelated", phrase("doctor.unrelated"), phrase("doctor.check-base")),
        Err(cause) => HealthCheck::error(
            "objects-missing",
            say!("doctor.objects-missing", cause),
            phrase("doctor.fetch-or-clone"),
        )
        .with_fetch(&workspace.repo),
    }
}

/// Returns whether the branch is known to claim no delivery.
fn check_branch(workspace: &Workspace, target: &Target, checks: &mut Vec<HealthCheck>) -> Result<bool> {
    let inspection = match workspace.inspect(target) {
        Ok(inspection) => inspection,
        Err(cause) => {
            let remedy = phrase("doctor.fetch-or-mend");
            checks.push(
                HealthCheck::error("branch-unreadable", say!("doctor.branch-unreadable", cause), remedy)
                    .with_fetch(&workspace.repo),
            );
            return Ok(false);
        }
    };
    let candidate = &inspection.candidate;
    if workspace.policy().is_none() && candidate.config.trust == TrustSetting::Required {
        let remedy = phrase("doctor.set-policy");
        checks.push(HealthCheck::error("policy-required", phrase("doctor.policy-required"), remedy));
    }
    if workspace.policy().is_some() && target.head.is_none() && workspace.repo.root().is_some() {
        let paths = workspace.repo.work_tree()?.differences_from(candidate.branch.tree, inspection.trees.objects())?;
        if !paths.is_empty() {
            let message = say!("doctor.work-tree-differs", paths = listed(paths));
            checks.push(HealthCheck::warning("work-tree-differs", message, phrase("doctor.commit-or-ignore")));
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
        let message = phrase("doctor.ledger-shallow");
        return Ok(HealthCheck::error(LEDGER_SHALLOW, message, phrase("doctor.fetch-all")).run(FETCH));
    }
    let Some(remote) = repo.default_remote() else {
        return Ok(HealthCheck::ok("ledger", phrase("doctor.no-remote")));
    };
    let shared: Option<GitId> = repo.ref_target(&format!("refs/remotes/{remote}/{BRANCH}"))?;
    let local = repo.ref_target(&format!("refs/heads/{BRANCH}"))?;
    Ok(match (local, shared) {
        (None, None) if ledger::LedgerTips::of(repo)?.unseen_remote.is_none() => {
            HealthCheck::ok("ledger", say!("policy.no-ledger-yet", remote))
        }
        (None, None) => {
            let message = say!("doctor.not-fetched", branch = BRANCH, remote);
            HealthCheck::error("ledger-not-fetched", message, phrase("doctor.fetch-ledger")).run(FETCH)
        }
        _ if !ledger::is_fetched_by_git(repo, &remote)? => {
            let message = say!("doctor.not-tracked", branch = BRANCH);
            HealthCheck::warning("ledger-not-tracked", message, phrase("doctor.fetch-with-sync")).run(FETCH)
        }
        (Some(local), shared) if !shared.map_or(Ok(false), |tip| objects.is_ancestor(local, tip))? => {
            let message = say!("doctor.not-pushed", remote);
            HealthCheck::warning("ledger-not-pushed", message, phrase("doctor.share")).run(SYNC)
        }
        _ => HealthCheck::ok("ledger", say!("doctor.ledger-is-here", remote)),
    })
}
