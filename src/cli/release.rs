//! Signing a release, and checking one before a deployment.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Common, Exit, environment::now, history::with_progress, keys::KeyOption, overwrite::refuse_precious};
use crate::{
    gate::release::{Deployment, ResourceUri},
    names::Digest,
    pages,
    workflow::release::{ReleaseRequest, artifacts_as_given, artifacts_to_list, release, verify_release},
    workflow::{Error, Result, Trust, files},
};

#[derive(Args)]
struct ArtifactOptions {
    /// A file, or a digest as sha256:HEX or NAME@sha256:HEX, such as a container image's
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    artifact: Vec<PathBuf>,
}

#[derive(Args)]
pub struct ReleaseArgs {
    /// The commit that the artifacts were built from. It must have landed
    #[arg(value_name = "REV")]
    revision: String,
    #[command(flatten)]
    artifacts: ArtifactOptions,
    #[command(flatten)]
    key: KeyOption,
    /// Where to write the signed release
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Also write the version of the policy that it was made under, which a deployment needs
    #[arg(long, value_name = "FILE")]
    policy_out: Option<PathBuf>,
    /// Where the artifacts are fetched from [default: the remote's address]
    #[arg(long, value_name = "URI")]
    resource_uri: Option<String>,
}

#[derive(Args)]
pub struct VerifyReleaseArgs {
    /// What `release` wrote
    file: PathBuf,
    #[command(flatten)]
    artifacts: ArtifactOptions,
    /// The resource that the release must name
    #[arg(long, value_name = "URI")]
    resource_uri: Option<String>,
}

impl ReleaseArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        if common.base.is_some() || common.head.is_some() {
            return Err(Error::cannot(
                "a release runs from the policy's adopted_at to REV, and takes no --base or --head",
            ));
        }
        let (workspace, resource) = (common.pinned_workspace()?, resource(self.resource_uri.as_deref())?);
        let signer = self.key.record_signer(&workspace)?;
        self.artifacts.refuse_overwriting(&self.out)?;
        let copy = self.policy_out.as_deref().zip(workspace.trust.as_ref());
        if let Some((path, trust)) = copy {
            self.check_policy_out(path, trust)?;
        }
        let artifacts = artifacts_to_list(&self.artifacts.artifact)?;
        let request = ReleaseRequest { revision: &self.revision, artifacts, resource, out: &self.out };
        let report = with_progress(|progress| release(&workspace, request, &signer, progress))?;
        copy.map_or(Ok(()), |(path, trust)| files::write(path, &trust.text))?;
        common.emit(&report, |report| pages::release::signed(report, &self.out))?;
        Ok(Exit::Passed)
    }

    fn check_policy_out(&self, path: &Path, trust: &Trust) -> Result<()> {
        if std::path::absolute(path).ok() == std::path::absolute(&self.out).ok() {
            return Err(files::invalid(path, "--out and --policy-out name the same file"));
        }
        self.artifacts.refuse_overwriting(path)?;
        let is_the_same = path.is_file() && Trust::read(path).is_ok_and(|text| text == trust.text);
        if is_the_same { Ok(()) } else { refuse_precious(path, None) }
    }
}

impl VerifyReleaseArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (Some(path), Some(pin)) = (common.policy_path()?, common.pin()?) else {
            return Err(Error::cannot(
                "a release is checked against a policy's file and its pin: pass --policy and --policy-sha256, \
                 or set COUNTERSIGN_POLICY and COUNTERSIGN_POLICY_SHA256",
            ));
        };
        let explain = |cause| match Trust::read(&path) {
            Ok(text) if Digest::of(&text) != pin => Error::cannot(format!(
                "{cause}\nA deployment follows no later version of the policy. If that has changed, ask an administrator \
                 for what `countersign policy pin` now prints, and pin that"
            )),
            _ => cause,
        };
        let trust = Trust::load(&path, Some(pin), None).map_err(explain)?;
        let resource = resource(self.resource_uri.as_deref())?;
        let artifacts = &artifacts_as_given(&self.artifacts.artifact)?;
        let deployment = Deployment { policy: &trust.policy, artifacts, resource: resource.as_ref(), now: now() };
        common.emit(&verify_release(&deployment, &self.file)?, pages::release::verified)?;
        Ok(Exit::Passed)
    }
}

impl ArtifactOptions {
    fn refuse_overwriting(&self, out: &Path) -> Result<()> {
        let Ok(real) = out.canonicalize() else { return Ok(()) };
        if self.artifact.iter().any(|given| given.canonicalize().is_ok_and(|given| given == real)) {
            return Err(files::invalid(out, "it is an artifact, and was left as it is. Name another file to write to"));
        }
        Ok(())
    }
}

/// Clap would print a value that it refuses, and this one may hold a password.
fn resource(given: Option<&str>) -> Result<Option<ResourceUri>> {
    given.map(str::parse).transpose().map_err(|error| Error::cannot(format!("--resource-uri: {error}")))
}
