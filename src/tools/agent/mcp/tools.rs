//! What each tool does: the work of the command of the same name, with the same JSON.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::{Mutex, atomic::AtomicBool},
};

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    catalogue::Call,
    remediation::{Remediation, judged_criteria, remediation_of},
};
use crate::{
    chain::{
        part::RunPart,
        status::{check_with_lead_time, status_of},
        verify::verify_deliveries,
        verify_options::VerifyOptions,
    },
    documents::{Specification, paths},
    names::{Id, Slug},
    runner::Tail,
    tools::{
        strength::brief::find::find_brief,
        trace::{HashedSpec, Inputs, Project, ProposalCheck, proposal::Proposal, read_spec},
    },
    workflow::{Error, Result, Target, Workspace, files},
};

type OpenWorkspace<'a> = &'a (dyn Fn() -> Result<Workspace> + Sync);

/// All that is fixed when the server starts. No call can change it.
pub struct Tools<'a> {
    project: Project,
    open: OpenWorkspace<'a>,
    target: Target,
    environment: Vec<(OsString, OsString)>,
    verifying: Mutex<()>,
    #[cfg(feature = "strength")]
    specs: Option<super::SpecSettings>,
}

impl<'a> Tools<'a> {
    /// `open` is called anew each time, for the time and the policy of that moment. `environment` is all that the
    /// plans' commands get.
    pub fn new(
        folder: &Path,
        open: OpenWorkspace<'a>,
        target: Target,
        environment: Vec<(OsString, OsString)>,
    ) -> Result<Self> {
        let project = Project::around(&dunce::canonicalize(folder).map_err(files::at(folder))?)?;
        Ok(Self {
            project,
            open,
            target,
            environment,
            verifying: Mutex::new(()),
            #[cfg(feature = "strength")]
            specs: None,
        })
    }

    /// Lets the tools answer in a project that has specs and no deliveries.
    #[cfg(feature = "strength")]
    pub fn with_specs(self, specs: super::SpecSettings) -> Self {
        Self { specs: Some(specs), ..self }
    }

    /// `None` if the call is not about the project's specs.
    #[cfg(feature = "strength")]
    fn answer_from_specs(&self, call: &Call, cancelled: &AtomicBool) -> Result<Option<Value>> {
        let answer = |from: &dyn Fn(super::specs::SpecProject<'_>) -> Result<Value>| {
            let project = self.specs.as_ref().map(|specs| specs.project(self.open, &self.target)).transpose()?;
            let Some(project) = project.flatten() else { return Ok(None) };
            project.found_specs().iter().try_for_each(|path| self.file(path).map(drop))?;
            from(project).map(Some)
        };
        match call {
            Call::Status { delivery: None } => answer(&|project| project.status()),
            Call::Criteria { delivery: None, spec: None, spec_text: None } => answer(&|project| project.criteria()),
            Call::RemediationBrief { criterion, delivery: None } => answer(&|project| project.remediation(criterion)),
            Call::Verify { delivery: None } => {
                let _alone = self.verifying.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
                answer(&|project| project.verify(&self.environment, cancelled))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn answer(&self, call: Call, cancelled: &AtomicBool) -> Result<Value> {
        #[cfg(feature = "strength")]
        if let Some(answer) = self.answer_from_specs(&call, cancelled)? {
            return Ok(answer);
        }
        match call {
            Call::Status { delivery } => {
                value(status_of(&mut self.workspace()?.inspect_as_signed(&self.target)?, delivery.as_ref())?)
            }
            Call::Check { delivery } => {
                value(check_with_lead_time(&mut self.workspace()?.inspect_own(&self.target, &delivery)?, &delivery)?)
            }
            Call::Criteria { delivery, spec: None, spec_text: None } => {
                let workspace = self.workspace()?;
                let branch = workspace.inspect(&self.target)?;
                let landed = delivery.as_ref().map(|slug| branch.landed_spec(slug)).transpose()?.flatten();
                Ok(json!({ "criteria": judged_criteria(&mut landed.unwrap_or(branch), delivery.as_ref())? }))
            }
            Call::Criteria { delivery: None, spec, spec_text } => {
                let spec = self.spec(spec, spec_text)?;
                value(HashedSpec { hash: spec.hash(), spec })
            }
            Call::Criteria { .. } => Err(Error::cannot("give `delivery` or `spec`, not both")),
            Call::Trace { junit, specs, junit_texts, spec_texts } => {
                self.trace(&junit, &specs, Inputs { report_texts: junit_texts, spec_texts, ..Inputs::default() })
            }
            Call::ProposalCheck { spec, spec_text, proposal } => {
                // Some clients send an object as the text of its JSON.
                let text = proposal.as_str().map_or_else(|| proposal.to_string(), str::to_owned);
                let proposal = Proposal::parse(text.as_bytes());
                let proposal = proposal.map_err(|problem| Error::cannot(format!("`proposal`: {}", problem.message)))?;
                value(ProposalCheck::of(&self.spec(spec, spec_text)?, &proposal))
            }
            Call::RemediationBrief { criterion, delivery } => self.remediation(&criterion, delivery.as_ref()),
            Call::Verify { delivery } => self.verify(delivery.as_ref(), cancelled),
        }
    }

    /// Specs can be traced in a folder inside a larger repository, whose branch is none of this server's business.
    fn workspace(&self) -> Result<Workspace> {
        let workspace = (self.open)()?;
        match workspace.repo.root().and_then(|root| dunce::canonicalize(root).ok()) {
            Some(root) if root == self.project.root => Ok(workspace),
            _ => Err(files::invalid(&self.project.root, "the server's root is not the root of a work tree")),
        }
    }

    /// A plain file inside the root, wherever links lead, and outside git's own folder. One message serves for all that
    /// is not, so that it tells nothing of what exists elsewhere.
    fn file(&self, typed: &str) -> Result<PathBuf> {
        let root = &self.project.root;
        let is_ours = |inside: &Path| !inside.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        let relative = Path::new(typed).strip_prefix(root).map_or(typed.into(), Path::to_string_lossy);
        let found = paths::in_project(&relative).ok().and_then(|_| dunce::canonicalize(root.join(&*relative)).ok());
        found
            .filter(|place| place.is_file() && place.strip_prefix(root).is_ok_and(is_ours))
            .ok_or_else(|| Error::cannot(format!("{typed:?} is not a file inside the project")))
    }

    fn spec(&self, path: Option<String>, text: Option<String>) -> Result<Specification> {
        match (path, text) {
            (Some(path), None) => read_spec(&self.file(&path)?),
            (None, Some(text)) => Specification::parse(text.as_bytes())
                .map_err(|problem| Error::cannot(format!("`spec_text`: {problem}"))),
            _ => Err(Error::cannot("give one of `spec` and `spec_text`")),
        }
    }

    fn trace(&self, junit: &[String], specs: &[String], texts: Inputs) -> Result<Value> {
        let reads_specs = texts.spec_texts.is_empty();
        if !reads_specs && !specs.is_empty() {
            return Err(Error::cannot("give `specs` or `spec_texts`, not both"));
        }
        let files = |typed: &[String]| typed.iter().map(|path| self.file(path)).collect::<Result<Vec<_>>>();
        let trace = self.project.trace(&Inputs { reports: files(junit)?, specs: files(specs)?, ..texts })?;
        // A spec in one of the usual folders may be a link.
        let read = trace.specs.keys().filter(|_| reads_specs);
        files(&read.map(|path| String::from_utf8_lossy(path.as_bytes()).into()).collect::<Vec<_>>())?;
        value(trace)
    }

    fn remediation(&self, id: &Id, slug: Option<&Slug>) -> Result<Value> {
        let workspace = self.workspace()?;
        let remediation = remediation_of(&mut workspace.inspect(&self.target)?, id, slug)?;
        let mutation = match find_brief(&workspace, &self.target, id) {
            Err(Error::Refused(_)) => None,
            graded => Some(graded?),
        };
        let Remediation { criterion, next, last_run } = remediation;
        Ok(json!({ "criterion": criterion, "next": next, "last_run": last_run, "mutation": mutation }))
    }

    fn verify(&self, slug: Option<&Slug>, cancelled: &AtomicBool) -> Result<Value> {
        // Two runs in one work tree would delete each other's reports.
        let _alone = self.verifying.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if cancelled.load(std::sync::atomic::Ordering::SeqCst) {
            return Err(Error::cannot("cancelled"));
        }
        let mut workspace = self.workspace()?;
        workspace.forge.trusts_collector = true;
        let options = VerifyOptions {
            needs_approval: true,
            slug,
            part: RunPart::WHOLE,
            shards: &[],
            out: None,
            time_limit: None,
            environment: &self.environment,
            interrupted: cancelled,
        };
        let mut log = Tail::new(io::sink());
        let mut inspection = workspace.inspect_as_signed(&self.target)?;
        let runs = verify_deliveries(&mut inspection, &options, &mut log)?;
        // A spec needs no run, and so passes. With no delivery at all, an agent would take that for tests that passed.
        if inspection.candidate.deliveries.is_empty() {
            return Err(Error::cannot("the branch claims no delivery with code, so there is nothing to run"));
        }
        let findings: Vec<_> = runs.iter().flat_map(|run| &run.findings).collect();
        let outcome = if findings.is_empty() { "passed" } else { "blocked" };
        Ok(json!({ "outcome": outcome, "findings": findings, "runs": runs, "log": log.into_text() }))
    }
}

fn value(answer: impl Serialize) -> Result<Value> {
    serde_json::to_value(answer).map_err(Error::cannot)
}
