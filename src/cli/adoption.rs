//! `adopt`, and the part of `doctor` that reads its work back.

use std::path::PathBuf;

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Common, Exit,
    common::open_here,
    environment::{child_environment, variable},
    health,
    output::{self, confirm},
    pull_request::token,
};
use crate::{
    admin::{
        self,
        adoption::{self, Change, FirstSigner, Gate, Guard, Server, Survey, Wiring},
        doctor::{Health, HealthCheck},
    },
    chain::exchange::fetch_branches,
    forge::{
        api::{ApiClient, ForgeRepository, Vendor},
        http::{HttpLimits, Proxy, Route},
    },
    language::{listed, phrase, term},
    names::{
        Digest,
        secrets::{ADMIN_TOKEN, WEBHOOK_SECRET},
    },
    pages::{Page, Tone},
    say,
    signer::read_public_key,
    versions::PolicyBranch,
    workflow::{Error, Result, Workspace, files},
};

// What `adopt` is given is kept for the clone, so `doctor` needs these only in another.
#[derive(Args)]
pub struct WiringOptions {
    /// What gives the verdict: a CI job, the live check of `serve`, or a pre-receive hook
    #[arg(long, value_enum, value_name = "KIND", ignore_case = true)]
    gate: Option<Gate>,
    /// The address of the forge's API [default: on the remote's host]
    #[arg(long, value_name = "URL")]
    api: Option<String>,
    /// PEM certificates to trust for it, in place of the public authorities
    #[arg(long, value_name = "FILE")]
    authorities: Option<PathBuf>,
    /// The desk's address, to which webhooks are sent
    #[arg(long, value_name = "URL")]
    desk: Option<String>,
    /// The repository's name at the desk [default: default]
    #[arg(long, value_name = "NAME")]
    desk_name: Option<String>,
    /// On GitHub, the App that the desk reports as
    #[arg(long, value_name = "ID")]
    app_id: Option<u64>,
    /// The path of the trust repository, which holds the pipeline and the pins
    #[arg(long, value_name = "PATH")]
    trust_project: Option<String>,
}

#[derive(Args)]
#[command(after_help = format!("It uses the token in {ADMIN_TOKEN}, and signs webhooks with {WEBHOOK_SECRET}."))]
pub struct AdoptArgs {
    /// For a first policy: someone's email address, their roles between commas, and their .pub file
    #[arg(long, num_args = 3, value_names = ["IDENTITY", "ROLES", "FILE"])]
    signer: Vec<String>,
    /// github, gitlab, gitea, forgejo, or git for a plain server [default: from the remote's host]
    #[arg(long, value_name = "KIND")]
    forge: Option<Server>,
    #[command(flatten)]
    wiring: WiringOptions,
    /// Where CI downloads Countersign from
    #[arg(long, value_name = "URL", requires = "binary_sha256")]
    binary_url: Option<String>,
    /// The SHA-256 of that download
    #[arg(long, value_name = "HEX", requires = "binary_url")]
    binary_sha256: Option<Digest>,
    /// On GitLab, an image with bash, git, curl and jq
    #[arg(long, value_name = "IMAGE")]
    image: Option<String>,
    /// Make the changes without asking
    #[arg(long)]
    yes: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Adopted<'a> {
    pub pin: Digest,
    /// Whether the policy was still to be published.
    pub publishes: bool,
    pub changes: &'a [Change],
    /// Otherwise they were only shown.
    pub made: bool,
    /// Whether no check is an error.
    pub guarded: bool,
    pub checks: &'a [HealthCheck],
}

impl WiringOptions {
    pub fn wiring(&self, server: Option<Server>) -> Result<Wiring> {
        // Parsed here, since clap would quote an address that holds a password.
        let address = |option: &str, url: &Option<String>| {
            url.as_deref().map(str::parse).transpose().map_err(|cause| Error::cannot(format!("{option}: {cause}")))
        };
        let authorities = self.authorities.as_deref().map(|path| files::read(path, 512 << 10)).transpose()?;
        Ok(Wiring {
            server,
            api: address("--api", &self.api)?,
            authorities: authorities.map(|pem| String::from_utf8_lossy(&pem).trim_start_matches('\u{feff}').into()),
            gate: self.gate,
            desk: address("--desk", &self.desk)?,
            desk_name: self.desk_name.clone(),
            app_id: self.app_id,
            trust_project: self.trust_project.clone(),
            ..Wiring::default()
        })
    }
}

impl AdoptArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (here, signers) = (open_here()?, self.signer.chunks(3).map(first_signer).collect::<Result<Vec<_>>>()?);
        let Self { binary_url, binary_sha256, image, .. } = self;
        let wiring = Wiring { binary_url, binary_sha256, image, ..self.wiring.wiring(self.forge)? }.or_kept(&here)?;
        let repository = wiring.repository(&here)?;
        let client = repository.clone().map(|repository| client(repository, &wiring)).transpose()?;
        fetch_branches(&here, child_environment())?;
        let (workspace, is_new) = adoption::establish(open_here()?, common.policy_source()?, &signers, &wiring)?;
        let mut guard = guard(&workspace, &wiring, repository.as_ref())?;
        guard.webhook_secret = variable(WEBHOOK_SECRET)?.map(|secret| secret.to_string_lossy().trim().into());

        let before = adoption::survey(&guard, client.as_ref());
        if let Some(unread) = before.unread() {
            return Err(Error::cannot(format!("{}\n{}", unread.message, unread.remedy.unwrap_or_default())));
        }
        if before.changes.iter().any(Change::lacks_secret) {
            return Err(Error::cannot(format!(
                "set {WEBHOOK_SECRET} to the secret that the desk checks webhooks with"
            )));
        }
        let publishes = is_new || PolicyBranch::is_ahead(&workspace.repo)?;
        let (pin, changes, checks) = (guard.pin, &before.changes[..], &before.checks[..]);
        let planned = Adopted { pin, publishes, changes, made: false, guarded: false, checks };
        let plan = || plan_page(&guard, repository.as_ref(), &planned);
        let needs_consent = !self.yes && (publishes || !changes.is_empty());
        if needs_consent && !output::has_terminal() {
            common.emit(&planned, |_| plan())?;
            output::note(phrase("adopt.unchanged"));
            return Ok(Exit::Blocked);
        }
        if publishes || !changes.is_empty() {
            output::tell(&plan());
        }
        if needs_consent && !confirm(phrase("adopt.confirm"))? {
            output::note(phrase("adopt.unchanged"));
            return Ok(Exit::Blocked);
        }

        wiring.keep(&workspace)?;
        adoption::publish(&workspace, is_new, &guard.environment)?;
        for ((change, client), made) in changes.iter().zip(client.iter().cycle()).zip(0..) {
            let progress =
                format!("{made} of {} changes were made. `countersign adopt` goes on from there", changes.len());
            change.make(client).map_err(|cause| Error::cannot(format!("{cause}\n{progress}")))?;
        }
        let after = adoption::survey(&guard, client.as_ref());
        let adopted = Adopted { made: true, guarded: after.is_guarded(), checks: &after.checks, ..planned };
        common.emit(&adopted, |_| result_page(&guard, repository.as_ref(), &after))?;
        Ok(Exit::passed_if(after.changes.is_empty() && adopted.guarded))
    }
}

/// The forge's preconditions, for `doctor`.
pub fn forge_checks(common: &Common, wiring: Wiring) -> Result<Vec<HealthCheck>> {
    let workspace = common.workspace()?;
    let wiring = wiring.or_kept(&workspace)?;
    let repository = wiring.repository(&workspace)?;
    let guard = guard(&workspace, &wiring, repository.as_ref())?;
    let client = repository.map(|repository| client(repository, &wiring)).transpose()?;
    Ok(adoption::survey(&guard, client.as_ref()).checks)
}

fn guard<'a>(workspace: &'a Workspace, wiring: &Wiring, repository: Option<&ForgeRepository>) -> Result<Guard<'a>> {
    let mut guard = Guard::new(workspace, wiring, repository)?;
    guard.environment = child_environment().collect();
    Ok(guard)
}

/// The token has a variable of its own, so that the gate's is never one that can change the settings.
fn client(repository: ForgeRepository, wiring: &Wiring) -> Result<ApiClient> {
    let missing = || Error::cannot(format!("set {ADMIN_TOKEN} to a token that administers {repository}"));
    let route = Route { proxy: Proxy::try_from_env(), authorities: wiring.authorities.clone() };
    let token = token(ADMIN_TOKEN)?.ok_or_else(missing)?;
    ApiClient::new(repository, &token, &route, HttpLimits::default()).map_err(Error::cannot)
}

fn first_signer(words: &[String]) -> Result<FirstSigner> {
    let invalid = |cause: &dyn std::fmt::Display| Error::cannot(format!("--signer {}: {cause}", words.join(" ")));
    let [identity, roles, file] = words else { return Err(invalid(&"it takes an identity, roles and a file")) };
    Ok(FirstSigner {
        identity: identity.parse().map_err(|cause| invalid(&cause))?,
        roles: roles
            .split(',')
            .map(|role| role.trim().parse().map_err(|cause| invalid(&cause)))
            .collect::<Result<_>>()?,
        key: read_public_key(file.as_ref())?,
    })
}

fn plan_page(guard: &Guard<'_>, repository: Option<&ForgeRepository>, planned: &Adopted<'_>) -> Page {
    let mut page = Page::default();
    page.heading(say!("adopt.plan", repository = repository.map_or(guard.remote.clone(), ToString::to_string)));
    if planned.publishes {
        page.labelled(Tone::Plain, phrase("adopt.to-set"), phrase("adopt.publish"));
        let rows = guard.policy.keys().map(|(signer, key, _)| {
            [signer.identity.to_string(), listed(signer.roles.iter().map(term)), key.fingerprint().to_string()]
        });
        page.table([phrase("advice.identity"), phrase("advice.roles"), phrase("advice.key")], rows);
        let lacks_admin = (!guard.policy.has_admin()).then(|| phrase("policy.no-admin").into());
        for advice in admin::advice(guard.policy, guard.workspace.now).into_iter().chain(lacks_admin) {
            page.labelled(Tone::Warning, phrase("advice.note"), advice);
        }
    }
    for Change { ensures, requests } in planned.changes {
        page.gap();
        for what in ensures {
            page.labelled(Tone::Plain, phrase("adopt.to-set"), what);
        }
        page.list(requests.iter().map(|it| format!("{} {} {}", it.method, it.path, it.shown_body())));
    }
    page.gap().clone()
}

fn result_page(guard: &Guard<'_>, repository: Option<&ForgeRepository>, survey: &Survey) -> Page {
    let mut page = health::page(&survey.checks);
    page.gap().labelled(Tone::Plain, phrase("policy.pin"), guard.pin.to_string());
    if !survey.changes.is_empty() {
        page.labelled(Tone::Warning, phrase("advice.note"), phrase("adopt.no-effect"));
    }
    if survey.checks.iter().any(|check| check.code == "forge-hook" && check.state == Health::Error) {
        let script = format!("#!/bin/sh\nexec /usr/local/bin/countersign hook --policy-sha256 {}\n", guard.pin);
        let file = match repository.map(|repository| repository.vendor) {
            Some(Vendor::Gitea) => Some("hooks/pre-receive.d/countersign"),
            Some(Vendor::GitHub | Vendor::GitLab) => None,
            None => Some("hooks/pre-receive"),
        };
        page.line(file.map_or(phrase("adopt.hook-script").into(), |file| say!("adopt.hook-file", file)));
        page.verbatim("sh", script);
    }
    if guard.gate == Gate::Desk {
        let forge = match repository.map(|repository| repository.vendor) {
            Some(Vendor::GitHub) => "github --app-id ID --app-key FILE",
            Some(Vendor::GitLab) => "gitlab",
            Some(Vendor::Gitea) | None => "gitea",
        };
        let serve =
            format!("countersign serve --remote URL --listen ADDRESS --policy-sha256 {} --forge {forge}", guard.pin);
        page.line(phrase("adopt.run-desk")).command(serve);
    }
    match survey.is_guarded() {
        true => page.labelled(Tone::Good, phrase("adopt.guarded"), phrase("adopt.all-hold")),
        false => page
            .labelled(Tone::Warning, phrase("adopt.not-guarded"), phrase("adopt.do-the-rest"))
            .command("countersign doctor --forge"),
    };
    page
}
