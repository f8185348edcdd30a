//! What is to be guarded, and how.

use std::{ffi::OsString, str::FromStr};

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{
    branch::{Branch, Purpose, matches},
    survey::{Survey, Unmet},
};
use crate::{
    admin::{
        doctor::HealthCheck,
        enterprise::{self, EnterpriseOptions},
    },
    forge::api::{AddressError, ForgeRepository, Vendor, segment},
    language::phrase,
    ledger,
    names::{ApiUrl, Digest},
    policy::{ForgePath, MergeMethod, Policy},
    say, versions,
    workflow::{Error, Result, Workspace, files},
};

/// In the clone's own folder.
const KEPT: &str = "adoption.json";

/// What gives the verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Gate {
    Ci,
    Desk,
    Hook,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Server {
    /// Whichever the remote's host shows.
    Auto,
    /// One with no API and no settings.
    Git,
    #[strum(transparent)]
    Forge(Vendor),
}

/// The choices that `adopt` was given. They are kept for the clone, so that later commands need none.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Wiring {
    pub server: Option<Server>,
    pub api: Option<ApiUrl>,
    /// PEM.
    pub authorities: Option<String>,
    pub gate: Option<Gate>,
    pub desk: Option<ApiUrl>,
    pub desk_name: Option<String>,
    pub app_id: Option<u64>,
    pub trust_project: Option<String>,
    pub binary_url: Option<String>,
    pub binary_sha256: Option<Digest>,
    pub image: Option<String>,
}

/// Choices hold for one remote address, so that a token for its successor never goes to the old API.
#[derive(Serialize, Deserialize)]
struct Kept {
    remote: Digest,
    wiring: Wiring,
}

pub struct Guard<'a> {
    pub workspace: &'a Workspace,
    pub policy: &'a Policy,
    pub pin: Digest,
    pub gate: Gate,
    pub remote: String,
    /// The ledger and the policy's branch come first, and a pattern comes before the branches that match it now.
    pub(super) branches: Vec<Branch>,
    pub(super) target: String,
    pub(super) unusable_patterns: Vec<String>,
    pub(super) trust_project: Option<ForgePath>,
    pub(super) app_id: Option<u64>,
    pub(super) webhook: Option<String>,
    /// The templates as they would be installed, by their path among the project's files.
    pub(super) templates: Option<Vec<(&'static str, String)>>,
    pub webhook_secret: Option<String>,
    /// For `git`.
    pub environment: Vec<(OsString, OsString)>,
}

impl FromStr for Server {
    type Err = AddressError;

    fn from_str(text: &str) -> std::result::Result<Self, AddressError> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "git" => Ok(Self::Git),
            _ => text.parse().map(Self::Forge),
        }
    }
}

impl Wiring {
    pub fn or_kept(self, workspace: &Workspace) -> Result<Self> {
        let path = workspace.repo.shared_dir().join(KEPT);
        if !path.exists() {
            return Ok(self);
        }
        let Kept { remote, wiring: kept } = serde_json::from_slice(&files::read(&path, 1 << 20)?)
            .map_err(|error| files::invalid(&path, format!("{error}. Delete it, and give the options again")))?;
        if remote != Digest::of(remote_of(workspace)?.1) {
            return Ok(self);
        }
        Ok(Self {
            server: self.server.filter(|server| *server != Server::Auto).or(kept.server),
            api: self.api.or(kept.api),
            authorities: self.authorities.or(kept.authorities),
            gate: self.gate.or(kept.gate),
            desk: self.desk.or(kept.desk),
            desk_name: self.desk_name.or(kept.desk_name),
            app_id: self.app_id.or(kept.app_id),
            trust_project: self.trust_project.or(kept.trust_project),
            binary_url: self.binary_url.or(kept.binary_url),
            binary_sha256: self.binary_sha256.or(kept.binary_sha256),
            image: self.image.or(kept.image),
        })
    }

    pub fn keep(&self, workspace: &Workspace) -> Result<()> {
        let kept = Kept { remote: Digest::of(remote_of(workspace)?.1), wiring: self.clone() };
        files::write(&workspace.repo.shared_dir().join(KEPT), &serde_json::to_vec_pretty(&kept).map_err(Error::cannot)?)
    }

    /// The repository that the clone's remote is. `None` on a plain git server.
    pub fn repository(&self, workspace: &Workspace) -> Result<Option<ForgeRepository>> {
        let vendor = match self.server.unwrap_or(Server::Auto) {
            Server::Git => return Ok(None),
            Server::Auto => None,
            Server::Forge(vendor) => Some(vendor),
        };
        let found = ForgeRepository::from_remote(&remote_of(workspace)?.1, vendor, self.api.clone());
        found.map(Some).map_err(|cause| match cause {
            AddressError::NoApi(_) => Error::cannot(format!("{cause}, with --api")),
            _ => Error::cannot(format!("{cause}. Pass --forge KIND, or `--forge git` for a plain git server")),
        })
    }

    /// The gate, if the server can run it with what is given.
    fn gate(&self, repository: Option<&ForgeRepository>) -> Result<Gate> {
        let gate = self.gate.ok_or_else(|| Error::cannot("say what gives the verdict: --gate ci, desk or hook"))?;
        let vendor = repository.map(|repository| repository.vendor);
        Err(Error::cannot(match (gate, vendor) {
            (Gate::Hook, _) if repository.is_some_and(ForgeRepository::is_public_service) => {
                "a hook needs a server of your own. Use --gate ci or --gate desk"
            }
            (Gate::Ci | Gate::Desk, None) => "a plain git server can require no check. Use --gate hook",
            (Gate::Ci, Some(Vendor::Gitea)) => "there is no CI template for Gitea. Use --gate hook or --gate desk",
            (Gate::Desk, _) if self.desk.is_none() => "pass --desk, the address of the desk",
            (Gate::Desk, Some(Vendor::GitHub)) if self.app_id.is_none() => "pass --app-id, the id of the desk's App",
            (Gate::Ci, Some(Vendor::GitLab)) if self.trust_project.is_none() => {
                "pass --trust-project, the project that is to hold the pipeline and the pins"
            }
            _ => return Ok(gate),
        }))
    }
}

impl<'a> Guard<'a> {
    pub fn new(workspace: &'a Workspace, wiring: &Wiring, repository: Option<&ForgeRepository>) -> Result<Self> {
        let (trust, remote) = (workspace.require_trust()?, remote_of(workspace)?.0);
        let (gate, target) = (wiring.gate(repository)?, enterprise::default_target(workspace, Some(&remote)));
        let prefix = format!("refs/remotes/{remote}/");
        let tracked = workspace.repo.refs_below(&prefix)?;
        let existing: Vec<&str> = tracked.iter().filter_map(|(name, _)| name.strip_prefix(&prefix)).collect();
        if !existing.contains(&target.as_str()) {
            return Err(Error::cannot(format!("{remote} has no branch {target} to guard. Push it, or fetch it")));
        }
        let branch = |purpose| move |name: &str| Branch { name: name.into(), purpose };
        let mut branches = Vec::from([ledger::BRANCH, versions::BRANCH].map(branch(Purpose::Records)));
        branches.push(branch(Purpose::Integration)(&target));
        let mut unusable_patterns = Vec::new();
        for pattern in trust.policy.branches.patterns() {
            let is_usable =
                !pattern.contains(['?', '[', '{', '\\']) && pattern.split('/').all(|it| !matches!(it, "" | "."));
            unusable_patterns.extend((!is_usable).then(|| pattern.clone()));
            let present = existing.iter().copied().filter(|name| *name != "HEAD" && matches(pattern, name));
            for name in is_usable.then_some(pattern.as_str()).into_iter().chain(present) {
                if branches.iter().all(|known| known.name != name) {
                    branches.push(branch(Purpose::OtherIntegration)(name));
                }
            }
        }
        let trust_project = wiring.trust_project.as_deref().map(str::parse).transpose();
        let trust_project = trust_project.map_err(|cause| Error::cannot(format!("--trust-project: {cause}")))?;
        let options = EnterpriseOptions {
            repository: repository.map(|repository| repository.project.to_string()),
            target_branch: Some(target.clone()),
            trust_project: wiring.trust_project.clone(),
            image: wiring.image.clone(),
            binary_url: wiring.binary_url.clone(),
            binary_sha256: wiring.binary_sha256,
        };
        let name = segment(wiring.desk_name.as_deref().unwrap_or("default"));
        Ok(Self {
            workspace,
            policy: &trust.policy,
            pin: trust.pin(),
            gate,
            remote,
            branches,
            target,
            unusable_patterns,
            trust_project,
            app_id: wiring.app_id,
            webhook: wiring.desk.as_ref().map(|desk| format!("{desk}/hooks/{name}")),
            templates: wiring.binary_url.as_ref().map(|_| enterprise::filled(workspace, options)).transpose()?,
            webhook_secret: None,
            environment: Vec::new(),
        })
    }

    /// A hook judges what really lands, however it was merged.
    pub(super) fn forbids_rebase(&self) -> bool {
        self.gate != Gate::Hook && !self.policy.merge_methods.contains(&MergeMethod::Rebase)
    }

    /// Whether the forge itself must refuse what has not passed a check.
    pub(super) fn needs_check(&self, branch: &Branch) -> bool {
        self.gate != Gate::Hook && branch.purpose != Purpose::Records
    }

    /// Whether GitHub attests the runs, so that CI has no key.
    pub(super) fn has_provider(&self) -> bool {
        self.policy.forge.as_ref().is_some_and(|forge| forge.workflow.is_some())
    }

    /// Otherwise the tests are run and attested by a pipeline of the team's own.
    pub(super) fn uses_templates(&self) -> bool {
        self.gate == Gate::Ci || self.trust_project.is_some() || self.templates.is_some()
    }

    /// The parts of the policy's patterns that fall to one of the forge's rules, where a branch could yet be made.
    pub(super) fn parts_under(&self, rule: &str, takes: impl Fn(&str) -> bool) -> Vec<Branch> {
        let parts = self.branches.iter().filter_map(|pattern| pattern.part_under(rule, &takes));
        parts.filter(|part| self.branches.iter().all(|known| known.name != part.name)).collect()
    }

    /// The pattern that brought a branch here, or else its own name.
    pub(super) fn listed_as<'b>(&'b self, branch: &'b Branch) -> &'b str {
        let mut patterns = self.branches.iter().filter(|it| it.is_pattern() && !branch.is_pattern());
        &patterns.find(|pattern| matches(&pattern.name, &branch.name)).unwrap_or(branch).name
    }

    /// That a file of the pipeline is there, filled in, and has this clone's pin.
    pub(super) fn check_pinned(&self, survey: &mut Survey, path: &str, text: Option<&[u8]>) -> Option<Unmet> {
        let is_pinned = |text: &str| text.contains(&self.pin.to_string()) && enterprise::placeholders(text).is_empty();
        let remedy = if text.is_some() { phrase("adopt.move-pin") } else { phrase("adopt.add-pipeline") };
        let fault = HealthCheck::error("forge-pipeline", say!("adopt.has-pin", path, pin = self.pin.short()), remedy);
        survey.check(text.is_some_and(|text| is_pinned(&String::from_utf8_lossy(text))), fault)
    }

    /// That none of the secrets which any branch's job can read is a key.
    pub(super) fn check_no_open_key<'b>(&self, survey: &mut Survey, mut names: impl Iterator<Item = &'b str>) {
        let is_open = names.any(|name| ["COUNTERSIGN_CI_KEY", "COUNTERSIGN_COLLECTOR_KEY"].contains(&name));
        survey.check(
            !is_open,
            HealthCheck::error("forge-key-exposed", phrase("adopt.no-open-key"), phrase("adopt.replace-key")),
        );
    }

    /// A template, if every value that it needs was given.
    pub(super) fn template(&self, path: &str) -> Option<&str> {
        let (_, text) = self.templates.iter().flatten().find(|(name, _)| *name == path)?;
        enterprise::placeholders(text).is_empty().then_some(text)
    }
}

/// The default remote's name and address.
pub(super) fn remote_of(workspace: &Workspace) -> Result<(String, String)> {
    let missing = || Error::cannot("there is no `origin`: add the repository that is to be guarded as that remote");
    let name = workspace.repo.default_remote().ok_or_else(missing)?;
    let url = workspace.repo.remote_url()?.ok_or_else(missing)?;
    Ok((name, url))
}
