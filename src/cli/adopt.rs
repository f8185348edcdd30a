//! Setting CI up, and finding what is wrong with a clone or a job.

use std::{env, path::PathBuf};

use clap::Args;

#[cfg(feature = "provider")]
use super::adoption::{WiringOptions, forge_checks};
use super::{Common, Exit, common::open_here, health, keys::signing_key, results};
#[cfg(feature = "provider")]
use crate::admin::adoption::Server;
use crate::{
    admin::{
        doctor::{self, diagnose},
        enterprise::{self, enterprise_init},
    },
    names::{Digest, secrets},
    pages::Page,
    text::listed,
    workflow::Result,
};

#[derive(Args)]
#[cfg_attr(feature = "provider", command(mut_group("WiringOptions", |group| group.requires("forge"))))]
pub struct DoctorArgs {
    /// A key to look up in the policy; its .pub file is enough [default: git's user.signingkey]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Read the forge's settings too, with COUNTERSIGN_ADMIN_TOKEN. It takes `adopt`'s options, and recalls them
    #[cfg(feature = "provider")]
    #[arg(long, value_name = "KIND", num_args = 0..=1, default_missing_value = "auto")]
    forge: Option<Server>,
    #[cfg(feature = "provider")]
    #[command(flatten)]
    wiring: WiringOptions,
}

#[derive(Args)]
pub struct EnterpriseInitArgs {
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "countersign-enterprise")]
    out: PathBuf,
    /// The repository's path on the forge, such as example/shop [default: from the remote, or the policy]
    #[arg(long, value_name = "PATH")]
    repository: Option<String>,
    /// The branch to guard [default: the policy's integration, the remote's default branch, or main]
    #[arg(long, value_name = "NAME")]
    target_branch: Option<String>,
    /// Where CI downloads Countersign from
    #[arg(long, value_name = "URL")]
    binary_url: Option<String>,
    /// The SHA-256 of that download
    #[arg(long, value_name = "HEX")]
    binary_sha256: Option<Digest>,
    /// The path of the trust repository, which holds the pipeline and the pins
    #[arg(long, value_name = "PATH")]
    trust_project: Option<String>,
    /// On GitLab, an image with bash, git, curl and jq
    #[arg(long, value_name = "IMAGE")]
    image: Option<String>,
}

impl DoctorArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = open_here()?;
        let is_set_to = |name, value: &str| env::var_os(name).is_some_and(|found| found == value);
        let options = doctor::DoctorOptions {
            target: common.target(),
            policy: common.policy_source(),
            key: signing_key(&workspace, self.key.as_deref()).map(|key| key.map(|key| key.public().clone())),
            key_is_named: self.key.is_some(),
            job_is_editable: is_set_to("GITHUB_EVENT_NAME", "pull_request")
                || is_set_to("CI_PIPELINE_SOURCE", "merge_request_event"),
            has_forge_token: env::var_os(secrets::FORGE_TOKEN).is_some_and(|token| !token.is_empty()),
        };
        let diagnosis = diagnose(workspace, options)?;
        #[cfg(feature = "provider")]
        let diagnosis = match self.forge {
            Some(server) => diagnosis.and(forge_checks(common, self.wiring.wiring(Some(server))?)?),
            None => diagnosis,
        };
        common.emit(&diagnosis, |diagnosis| health::page(&diagnosis.checks))?;
        Ok(Exit::passed_if(diagnosis.healthy))
    }
}

impl EnterpriseInitArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let Self { out, repository, target_branch, binary_url, binary_sha256, trust_project, image } = self;
        let options = enterprise::EnterpriseOptions {
            repository,
            target_branch,
            trust_project,
            image,
            binary_url,
            binary_sha256,
        };
        let files = enterprise_init(&common.workspace()?, &out, options)?;
        common.emit(&results::Kit { files: &files }, |_| {
            let mut page = Page::default();
            let rows = files.iter().map(|file| {
                let state = if file.written { "written" } else { "kept as it was" };
                let name = file.path.strip_prefix(&out).unwrap_or(&file.path);
                [name.display().to_string(), state.into(), listed(&file.placeholders)]
            });
            page.table(["file", "state", "still to fill in"], rows).gap();
            page.line(format!("Start with {}.", out.join("enterprise/README.md").display()));
            page
        })?;
        Ok(Exit::Passed)
    }
}
