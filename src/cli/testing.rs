//! Running a plan's commands, and attesting the run.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use clap::Args;

use super::{
    Common, Exit,
    keys::{KeyOption, PushOption},
    output, results,
};
use crate::{
    chain::{
        attest::{self, attest_runs},
        attest_keyless::{Attestable, attach_bundle, attestable_runs},
        part::RunPart,
        verify::{self, verify_deliveries},
        verify_options::VerifyOptions,
    },
    criteria::Totals,
    findings::Message,
    language::phrase,
    names::{Identity, Slug},
    pages::{Page, Tone, status::explain_base, strength, verdict},
    runner, say,
    signer::GitSettings,
    text::escape::option,
    text::listed,
    workflow::{Error, Result, Workspace, files},
};

#[derive(Args)]
pub struct VerifyArgs {
    /// The delivery [default: every one that the branch claims]
    slug: Option<Slug>,
    /// Also write the result here, for `attest --evidence` on another worker
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Run only this share of the plan's commands, such as 2/3. `attest` then needs every part's file
    #[arg(long, value_name = "I/N", requires = "out")]
    part: Option<RunPart>,
    /// The time limit for each command [default: the base's verify_timeout_minutes]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Pass on a variable whose name only looks like a secret's
    #[arg(long, value_name = "NAME")]
    keep_env: Vec<String>,
    /// Take the mutation results from what every `strength --shard` wrote
    #[arg(long, value_name = "FILE", num_args = 1..)]
    shards: Vec<PathBuf>,
}

#[derive(Args)]
pub struct AttestArgs {
    /// The delivery [default: every one that the branch claims]
    slug: Option<Slug>,
    #[command(flatten)]
    key: KeyOption,
    /// Refuse unless the key is enrolled under this identity
    #[arg(long, value_name = "ID")]
    identity: Option<Identity>,
    /// The address of the CI run
    #[arg(long, value_name = "URL")]
    run_url: String,
    /// What `verify --out` wrote; repeat it for each part [default: the latest run in this git directory]
    #[arg(long, value_name = "FILE")]
    evidence: Vec<PathBuf>,
    /// With no key, in the policy's workflow: list the runs here for `actions/attest`, and store nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "identity", "push", "bundle"])]
    checksums: Option<PathBuf>,
    /// With no key, in the policy's workflow: store the runs with this bundle from `actions/attest`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "identity"])]
    bundle: Option<PathBuf>,
    #[command(flatten)]
    push: PushOption,
}

impl VerifyArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let mut workspace = common.workspace()?;
        workspace.forge.trusts_collector = true;
        let environment = runner::scrub(std::env::vars_os(), &self.keep_env);
        let part = self.part.unwrap_or_default();
        let key = key_in_reach(&workspace);
        let options = VerifyOptions {
            needs_approval: key.is_some(),
            part,
            shards: &self.shards,
            slug: self.slug.as_ref(),
            out: self.out.as_deref(),
            time_limit: self.timeout.map(|seconds| Duration::from_secs(seconds.into())),
            environment: &environment.kept,
            interrupted: &*interruption()?,
        };
        let mut inspection = workspace.inspect_as_signed(&common.target())?;
        inspection.guessed_base.iter().for_each(|base| output::note(explain_base(base)));
        let runs = verify_deliveries(&mut inspection, &options, &mut std::io::stderr());
        let runs = runs.map_err(|error| blame_key(error, key))?;
        let findings: Vec<_> = runs.iter().flat_map(|run| run.findings.clone()).collect();
        let withheld: Vec<_> = environment.removed.iter().filter(|name| !name.starts_with("COUNTERSIGN_")).collect();
        if !findings.is_empty() && !withheld.is_empty() {
            output::note(say!("verify.ran-without", names = listed(withheld)));
        }
        let outcome = results::Ending::of(&findings);
        common.emit(&results::Runs { outcome, findings: &findings, part, runs: &runs }, |_| {
            let mut page = Page::default();
            for run in &runs {
                describe(&mut page, run);
                page.list(run.strength.iter().map(strength::headline));
            }
            if runs.is_empty() {
                page.line(phrase("verify.nothing-to-run"));
            }
            verdict::findings(&mut page, Tone::Bad, &findings);
            if part != RunPart::WHOLE {
                page.line(say!("verify.only-a-part", part));
            } else if findings.is_empty() && !runs.is_empty() && workspace.policy().is_some() {
                let evidence = self.out.as_ref().map(|out| option("evidence", &out.to_string_lossy()));
                page.line(phrase("verify.counts-once-signed"));
                page.command(format!("countersign attest{} --key FILE --run-url URL", evidence.unwrap_or_default()));
            } else if findings.is_empty() {
                page.then_status();
            }
            page
        })?;
        Ok(Exit::passed_if(findings.is_empty()))
    }
}

/// Why the commands might reach a signing key. To keep a variable from a command is not enough: it can read its parent's.
/// A person's machine has keys that nothing names, in the files that they give to `--key`.
fn key_in_reach(workspace: &Workspace) -> Option<Message> {
    let setting = || GitSettings::of(&workspace.repo).ok()?.that_names_a_key();
    workspace.policy()?;
    if std::env::var_os("CI").is_none_or(|value| ["", "0", "false"].iter().any(|no| value.eq_ignore_ascii_case(no))) {
        return Some(Message::OutsideCi);
    }
    let setting = runner::key_variable(std::env::vars_os()).or_else(|| setting().map(String::from))?;
    Some(Message::KeyInReach { setting })
}

/// Says why a missing signature stops this run, when it would not stop CI's.
fn blame_key(mut error: Error, key: Option<Message>) -> Error {
    if let (Error::Refused(findings), Some(reason)) = (&mut error, key)
        && let Some(finding) = findings.iter_mut().find(|it| it.code.is_absence())
    {
        finding.details.push(reason.into());
    }
    error
}

fn describe(page: &mut Page, run: &verify::TestedDelivery) {
    let (slug, tree, Totals { tests, passed, skipped, .. }) = (&run.delivery, run.tree.short(), run.totals);
    if run.commands.is_empty() && run.findings.is_empty() {
        page.labelled(Tone::Plain, phrase("verify.idle"), say!("verify.no-command", slug, tree));
        return;
    }
    let text = match tests {
        0 => say!("verify.no-results", slug, tree),
        _ => say!("verify.counts", slug, tree, passed, tests, skipped),
    };
    if run.findings.is_empty() {
        page.labelled(Tone::Good, phrase("verify.passed"), text);
    } else {
        page.labelled(Tone::Bad, phrase("verify.failed"), text);
    }
}

impl AttestArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.pinned_workspace()?;
        let options = attest::AttestOptions {
            slug: self.slug.as_ref(),
            evidence: &self.evidence,
            run_url: &self.run_url,
            identity: self.identity.as_ref(),
        };
        let mut inspection = workspace.inspect_as_signed(&common.target())?;
        let records = match (&self.checksums, &self.bundle) {
            (Some(path), _) => return list_for_attestation(&attestable_runs(&mut inspection, &options)?, path, common),
            (None, Some(path)) => {
                attestable_runs(&mut inspection, &options).and_then(|it| attach_bundle(&mut inspection, it, path))?
            }
            (None, None) => attest_runs(&mut inspection, &options, &self.key.record_signer(&workspace)?)?,
        };
        let slugs = listed(records.iter().map(|record| &record.delivery).collect::<BTreeSet<_>>());
        let stored = self.push.store(&workspace, &records, &format!("Attest {slugs}"))?;
        common.emit(&results::Attested { stored: &stored }, |_| {
            let mut page = Page::default();
            match records.as_slice() {
                [] => page.line("The branch claims no delivery with code, so there is nothing to attest."),
                _ => page.labelled(Tone::Good, "attested", format!("the run of {slugs}")),
            };
            stored.describe(&mut page);
            page.then_status();
            page
        })?;
        Ok(Exit::Passed)
    }
}

fn list_for_attestation(runs: &Attestable, path: &Path, common: &Common) -> Result<Exit> {
    files::write(path, runs.checksums().as_bytes())?;
    let ids: Vec<_> = runs.records().iter().map(|record| record.id).collect();
    common.emit(&results::ToAttest { evidence: &ids }, |_| {
        Page::default().labelled(Tone::Good, "listed", format!("{} to attest in {}", ids.len(), path.display())).clone()
    })?;
    Ok(Exit::Passed)
}

/// A flag that is set when the user or CI asks us to stop. Commands run apart from us, so that it is for us to
/// end them.
pub fn interruption() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in crate::platform::STOP_SIGNALS {
        signal_hook::flag::register(signal, Arc::clone(&flag)).map_err(Error::cannot)?;
    }
    Ok(flag)
}
