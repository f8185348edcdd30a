//! How a live check is set up: by options for one repository, or by `[repositories.check]`. No secret is ever an
//! argument or a setting, and no error quotes one.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;
use serde::{Deserialize, de::IgnoredAny};
use zeroize::Zeroizing;

use super::check::LiveCheck;
use crate::{
    desk::repository::Services,
    forge::{
        api::{ApiClient, ForgeRepository, Vendor},
        checks::{ForgeChecks, GitHubApp, GitHubCheckRuns, GitLabStatuses, GiteaStatuses, WebhookSecret},
        http::{HttpLimits, Route, Token},
    },
    names::{
        Slug,
        secrets::{OWN_PREFIX, STATUS_TOKEN, WEBHOOK_SECRET},
    },
    signer::{KeySource, SigningKey},
    workflow::{Error, RecordSigner, Result, files},
};

const MAX_SECRET_BYTES: usize = 64 << 10;
const MAX_AUTHORITIES_BYTES: usize = 4 << 20;

/// Reads a variable of the environment.
type Variables = fn(&str) -> Result<Option<OsString>>;

#[derive(Args)]
#[group(conflicts_with = "config")]
#[command(next_help_heading = "The live check (secrets: COUNTERSIGN_STATUS_TOKEN, COUNTERSIGN_WEBHOOK_SECRET)")]
pub struct CheckOptions {
    /// github, gitlab, gitea or forgejo [default: from the remote's host]
    #[arg(long, value_name = "KIND")]
    forge: Option<Vendor>,
    /// The address of the forge's API [default: on the remote's host]
    #[arg(long, value_name = "URL")]
    api: Option<String>,
    /// PEM certificates to trust for it, in place of the public authorities
    #[arg(long, value_name = "FILE")]
    authorities: Option<PathBuf>,
    /// On GitHub, the App to report as
    #[arg(long, value_name = "ID", requires = "app_key")]
    app_id: Option<u64>,
    /// That App's private key
    #[arg(long, value_name = "FILE", requires = "app_id")]
    app_key: Option<PathBuf>,
    /// Record a receipt as a request passes, with this key of the role `gate`
    #[arg(long, value_name = "FILE")]
    gate_key: Option<PathBuf>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckSettings {
    forge: Option<Vendor>,
    api: Option<String>,
    authorities: Option<PathBuf>,
    app_id: Option<u64>,
    app_key: Option<PathBuf>,
    gate_key: Option<PathBuf>,
    token_file: Option<PathBuf>,
    token_variable: Option<String>,
    webhook_secret_file: Option<PathBuf>,
    webhook_secret_variable: Option<String>,
    /// These are known only so that refusing one does not quote its line.
    token: Option<IgnoredAny>,
    webhook_secret: Option<IgnoredAny>,
}

impl CheckOptions {
    /// `None` if neither an option nor a variable asks for a check.
    pub fn settings(&self, variables: Variables) -> Result<Option<CheckSettings>> {
        let if_set = |name: &str| variables(name).map(|value| value.map(|_| name.to_owned()));
        let settings = CheckSettings {
            forge: self.forge,
            api: self.api.clone(),
            authorities: self.authorities.clone(),
            app_id: self.app_id,
            app_key: self.app_key.clone(),
            gate_key: self.gate_key.clone(),
            token_variable: if_set(STATUS_TOKEN)?,
            webhook_secret_variable: if_set(WEBHOOK_SECRET)?,
            ..CheckSettings::default()
        };
        Ok((settings != CheckSettings::default()).then_some(settings))
    }
}

impl CheckSettings {
    /// Gitea's default queue holds a webhook back for up to 3 seconds.
    pub fn has_slow_webhooks(&self) -> bool {
        self.forge == Some(Vendor::Gitea)
    }

    pub fn paths(&mut self) -> [&mut Option<PathBuf>; 5] {
        let Self { authorities, app_key, gate_key, token_file, webhook_secret_file, .. } = self;
        [authorities, app_key, gate_key, token_file, webhook_secret_file]
    }

    /// Reads the secrets. It reaches no server. `environment` is what `ssh-keygen` may be given.
    pub fn open(
        &self,
        (name, remote): (&Slug, &str),
        services: &Services,
        variables: Variables,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<LiveCheck> {
        let opened = || {
            if self.token.or(self.webhook_secret).is_some() {
                let ways = "token_file, token_variable, webhook_secret_file or webhook_secret_variable";
                return Err(Error::cannot(format!("a secret does not belong in the configuration: use {ways}")));
            }
            let api = self.api.as_deref().map(str::parse).transpose().map_err(Error::cannot)?;
            let repository = ForgeRepository::from_remote(remote, self.forge, api).map_err(Error::cannot)?;
            let secret = secret("webhook_secret", &self.webhook_secret_file, &self.webhook_secret_variable, variables)?;
            let secret = secret.and_then(|secret| WebhookSecret::new(repository.vendor, secret.as_bytes()));
            let gate_key = self.gate_key.as_deref().map(|path| gate_key(path, environment)).transpose()?;
            Ok(LiveCheck::new(name.clone(), self.forge(repository, services, variables)?, secret, gate_key))
        };
        opened().map_err(|cause| Error::cannot(format!("the live check of {name}: {cause}")))
    }

    fn forge(&self, at: ForgeRepository, services: &Services, variables: Variables) -> Result<Box<dyn ForgeChecks>> {
        let authorities = self.authorities.as_deref().map(|path| files::read(path, MAX_AUTHORITIES_BYTES));
        let authorities = authorities.transpose()?.map(|pem| String::from_utf8_lossy(&pem).into_owned());
        let route = Route { proxy: services.credentials.proxy.clone(), authorities };
        // A round is tried again as a whole, and must not keep a withdrawal waiting.
        let (timeout, longest_pause) = (Duration::from_secs(15), Duration::from_secs(2));
        let limits = HttpLimits { timeout, attempts: 2, longest_pause, ..HttpLimits::default() };
        let token = secret("token", &self.token_file, &self.token_variable, variables)?;
        let token = token.map(|text| text.parse::<Token>()).transpose().map_err(Error::cannot)?;
        let (vendor, client) = (at.vendor, |token| ApiClient::new(at.clone(), &token, &route, limits));
        Ok(match (vendor, token, self.app_id, &self.app_key) {
            (Vendor::GitHub, _, Some(id), Some(path)) => {
                let (pem, way) = (read_secret(path)?, (at.clone(), route.clone(), limits));
                let app = GitHubApp::new(id, &pem, way, services.clock).map_err(|cause| files::invalid(path, cause))?;
                Box::new(GitHubCheckRuns(app))
            }
            (Vendor::GitHub, ..) => {
                let ways = "pass --app-id and --app-key, or set app_id and app_key";
                return Err(Error::cannot(format!(
                    "on GitHub it reports as an App, which no writer can pose as: {ways}"
                )));
            }
            (Vendor::GitLab, Some(token), None, None) => {
                Box::new(GitLabStatuses::new(client(token).map_err(Error::cannot)?))
            }
            (Vendor::Gitea, Some(token), None, None) => Box::new(GiteaStatuses(client(token).map_err(Error::cannot)?)),
            _ => {
                let ways = format!("set {STATUS_TOKEN}, or token_file or token_variable in a configuration");
                return Err(Error::cannot(format!("on {vendor} it needs a token, and takes no App: {ways}")));
            }
        })
    }
}

/// The space around it is dropped, as is a file's byte order mark.
fn secret(
    setting: &str,
    file: &Option<PathBuf>,
    variable: &Option<String>,
    variables: Variables,
) -> Result<Option<Zeroizing<String>>> {
    let text = Zeroizing::new(match (file, variable) {
        (None, None) => return Ok(None),
        (Some(_), Some(_)) => return Err(Error::cannot(format!("set {setting}_file or {setting}_variable, not both"))),
        (Some(path), None) => encoding_rs::UTF_8.decode(&read_secret(path)?).0.into_owned(),
        (None, Some(name)) if name.starts_with(OWN_PREFIX) => {
            variables(name)?.ok_or_else(|| Error::cannot(format!("{name} is not set")))?.to_string_lossy().into_owned()
        }
        (None, Some(_)) => {
            let why = "since git is given every other variable";
            return Err(Error::cannot(format!("{setting}_variable must start with {OWN_PREFIX}, {why}")));
        }
    });
    match text.trim() {
        "" => Err(Error::cannot(format!("the {} is empty", setting.replace('_', " ")))),
        trimmed => Ok(Some(Zeroizing::new(trimmed.into()))),
    }
}

fn read_secret(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(Vec::new());
    files::read_into(path, MAX_SECRET_BYTES, &mut bytes).map(|()| bytes)
}

fn gate_key(path: &Path, environment: impl IntoIterator<Item = (OsString, OsString)>) -> Result<RecordSigner> {
    let key = SigningKey::open(&KeySource::File(path.into()))?.with_environment(environment);
    let ask = |_: &str| Err(io::Error::other("the desk has nobody to ask: put the key in ssh-agent"));
    Ok(RecordSigner { key, ask, announce: |_| () })
}
