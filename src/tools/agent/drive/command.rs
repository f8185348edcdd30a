//! Driving a delivery with an adapter.

use std::{ffi::OsString, io, time::Duration};

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Abilities, AdapterOrigin, ProcessLimits,
    adapter::configured_adapter,
    start::drive_delivery,
    state::{DriveOptions, DriveOutcome, Driven, Turn},
};
use crate::{
    cli::{Common, Exit, environment::current_folder, output, testing::interruption},
    language::Worded,
    names::Slug,
    pages::{Page, Tone, verdict},
    runner,
    tools::agent::drive,
    workflow::{Error, Result, Workspace},
};

#[derive(Args)]
pub struct AdapterArgs {
    /// The adapter's command, for `sh -c` [default: `adapter` in the base's config.toml]
    #[arg(long, value_name = "COMMAND")]
    adapter: Option<String>,
    /// A secret variable that the adapter needs, such as its model's key. The tests do not get it
    #[arg(long, value_name = "NAME")]
    adapter_env: Vec<String>,
    /// The time limit for each of the adapter's processes
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u32,
}

#[derive(Args)]
pub struct RunArgs {
    /// The delivery, whose spec and plan are approved
    slug: Slug,
    #[command(flatten)]
    adapter: AdapterArgs,
    /// The time for all runs of this plan together
    #[arg(long, value_name = "SECONDS", default_value_t = 7200)]
    budget: u32,
    /// The most attempts, for all runs of this plan together
    #[arg(long, value_name = "N", default_value_t = 3)]
    rounds: u32,
    /// Forget what earlier runs spent and why they stopped. No file changes
    #[arg(long)]
    restart: bool,
    /// Pass the tests a variable whose name only looks like a secret's
    #[arg(long, value_name = "NAME")]
    keep_env: Vec<String>,
}

impl AdapterArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let adapter = self.find(&common.workspace()?, common)?;
        let (environment, interrupted) = (self.environment()?, interruption()?);
        let limits =
            ProcessLimits { environment: &environment, time_limit: seconds(self.timeout), interrupted: &interrupted };
        let abilities = adapter.describe(&limits, &mut io::stderr())?;
        let said =
            AdapterDescription { command: &adapter.command, origin: adapter.origin.name(), abilities: &abilities };
        common.emit(&said, |_| {
            let word = |is_so| Some(if is_so { "yes" } else { "no" }.to_owned());
            let mut page = Page::default();
            page.facts([
                ("Adapter", Some(abilities.name.clone())),
                ("Command", Some(adapter.command.clone())),
                ("From", Some(adapter.origin.name().into())),
                ("Builds", word(abilities.build)),
                ("Reviews", word(abilities.review)),
                ("In isolation", word(abilities.review && abilities.isolated_review)),
            ]);
            page
        })?;
        Ok(Exit::Passed)
    }

    fn find(&self, workspace: &Workspace, common: &Common) -> Result<drive::Adapter> {
        match &self.adapter {
            Some(command) => {
                Ok(drive::Adapter { command: command.clone(), origin: AdapterOrigin::Flag(current_folder()?) })
            }
            None => configured_adapter(workspace, &common.target()),
        }
    }

    fn environment(&self) -> Result<Vec<(OsString, OsString)>> {
        let leads_to_key = |name: &String| std::env::var_os(name).is_some_and(|it| runner::is_private_key(it.as_ref()));
        let wanted: Vec<String> = self.adapter_env.iter().filter(|name| !leads_to_key(name)).cloned().collect();
        let scrubbed = runner::scrub(std::env::vars_os(), &wanted);
        let Some(lacking) =
            self.adapter_env.iter().find(|name| !scrubbed.kept.iter().any(|(kept, _)| kept == name.as_str()))
        else {
            return Ok(scrubbed.kept);
        };
        // What was typed may be the secret itself, so it is repeated only if it is a variable's name.
        Err(Error::cannot(if scrubbed.removed.contains(lacking) {
            format!("{lacking} is a signing key, an agent's socket or a CI token, which no adapter gets")
        } else {
            "--adapter-env takes the name of a variable that is set, and one of those given is not".into()
        }))
    }
}

impl RunArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        if common.head.is_some() {
            return Err(Error::cannot("`run` works on the work tree, so it takes no --head"));
        }
        let mut workspace = common.workspace()?;
        workspace.forge.trusts_collector = true;
        let is_for_adapter = |name: &OsString| {
            self.adapter.adapter_env.iter().any(|it| name == it.as_str() && !self.keep_env.contains(it))
        };
        let for_tests = runner::scrub(std::env::vars_os().filter(|(name, _)| !is_for_adapter(name)), &self.keep_env);
        let options = DriveOptions {
            slug: &self.slug,
            target: &common.target(),
            adapter: &self.adapter.find(&workspace, common)?,
            limits: ProcessLimits {
                environment: &self.adapter.environment()?,
                time_limit: seconds(self.adapter.timeout),
                interrupted: &*interruption()?,
            },
            test_environment: &for_tests.kept,
            budget: seconds(self.budget),
            rounds: self.rounds,
            restart: self.restart,
            announce: &|Turn { round, step }| {
                output::tell(Page::default().labelled(Tone::Plain, step, format!("round {round}")));
            },
        };
        let is_local = workspace.policy().is_none();
        let driven = drive_delivery(workspace, &options, &mut io::stderr())?;
        common.emit(&driven, |driven| page(driven, is_local))?;
        Ok(Exit::passed_if(driven.outcome == DriveOutcome::Reviewed))
    }
}

fn page(driven: &Driven, is_local: bool) -> Page {
    let Driven { outcome, delivery, findings, next, rounds, seconds, .. } = driven;
    let (mut page, spent) = (Page::default(), format!("{delivery}, in round {rounds}, after {seconds} s"));
    if *outcome == DriveOutcome::Blocked {
        verdict::findings(page.labelled(Tone::Bad, "stopped", spent), Tone::Bad, findings);
        return page;
    }
    page.labelled(Tone::Good, "reviewed", spent)
        .line("Its tests and its review pass. Nothing was committed or approved.");
    if !is_local {
        page.line("Read the change, commit and push it for CI, and share the review:").command("countersign sync");
    } else if let Some(next) = next {
        page.line(next.remedy.localized());
        next.command.iter().for_each(|command| _ = page.command(command));
    }
    page
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

#[derive(Serialize, JsonSchema)]
pub struct AdapterDescription<'a> {
    pub command: &'a str,
    pub origin: &'a str,
    pub abilities: &'a Abilities,
}
