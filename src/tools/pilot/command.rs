//! Measuring a trial against how the team worked before.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    page::{self, Amount, Cohort, Observation},
    store::{hours_to_receipt, open_pilot},
};
use crate::{
    cli::{Common, Exit, choices::one_of},
    names::Slug,
    pages::{Page, Tone},
    workflow::{Result, Workspace},
};

#[derive(Args)]
pub struct PilotArgs {
    #[command(subcommand)]
    action: PilotAction,
}

#[derive(Subcommand)]
enum PilotAction {
    /// Start a pilot, with a protocol to fill in
    Init(PilotName),
    /// Record what is known of one delivery. Leave out what is not
    Record(Box<RecordArgs>),
    /// Compare the two cohorts
    Report(PilotName),
}

#[derive(Args)]
struct PilotName {
    /// The pilot
    name: Slug,
    /// The folder that holds pilots [default: one in the git directory]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

#[derive(Args)]
struct RecordArgs {
    #[command(flatten)]
    which: PilotName,
    /// The delivery, or any name for a piece of baseline work
    #[arg(long, value_name = "SLUG")]
    delivery: Slug,
    /// Whether it was made with Countersign
    #[arg(long, ignore_case = true, value_parser = one_of::<Cohort>())]
    cohort: Cohort,
    /// From the start of the work to its delivery [default for countersign: from its receipt]
    #[arg(long, value_name = "HOURS")]
    lead_hours: Option<Amount>,
    /// The time that people spent reviewing it
    #[arg(long, value_name = "MINUTES")]
    human_review_minutes: Option<Amount>,
    /// The time spent redoing it
    #[arg(long, value_name = "MINUTES")]
    rework_minutes: Option<Amount>,
    /// The defects found after it landed
    #[arg(long, value_name = "COUNT")]
    escaped_defects: Option<u32>,
    /// How long it was watched for those
    #[arg(long, value_name = "DAYS")]
    observation_days: Option<u32>,
    /// Its acceptance criteria
    #[arg(long, value_name = "COUNT")]
    criteria_total: Option<u32>,
    /// Those of them that a test checks
    #[arg(long, value_name = "COUNT")]
    criteria_tested: Option<u32>,
    /// Where the values come from, such as a ticket
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
    /// Who gathered them
    #[arg(long, value_name = "TEXT")]
    collector: Option<String>,
    /// Change values that are already recorded
    #[arg(long)]
    replace: bool,
}

impl PilotArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.workspace()?;
        match self.action {
            PilotAction::Init(which) => which.init(&workspace, common),
            PilotAction::Record(record) => record.run(&workspace, common),
            PilotAction::Report(PilotName { name, dir }) => {
                common.emit(&open_pilot(&workspace, name, dir).report()?, page::page)
            }
        }
        .map(|()| Exit::Passed)
    }
}

impl PilotName {
    fn init(self, workspace: &Workspace, common: &Common) -> Result<()> {
        let record = self.command("record") + " --delivery SLUG --cohort baseline --lead-hours HOURS";
        let protocol = open_pilot(workspace, self.name, self.dir).start()?;
        common.emit(&PilotStarted { protocol: protocol.display().to_string() }, |_| {
            let mut page = Page::default();
            page.line(format!("Fill in {}. Then, for each delivery:", protocol.display())).command(record);
            page
        })
    }

    fn command(&self, action: &str) -> String {
        let dir = self.dir.iter().map(|dir| format!(" --dir {}", crate::text::escape::quoted(&dir.to_string_lossy())));
        format!("countersign pilot {action} {}{}", self.name, dir.collect::<String>())
    }
}

impl RecordArgs {
    fn run(self, workspace: &Workspace, common: &Common) -> Result<()> {
        let observation = Observation {
            delivery: self.delivery,
            cohort: self.cohort,
            lead_hours: self.lead_hours,
            lead_from_receipt: false,
            human_review_minutes: self.human_review_minutes,
            rework_minutes: self.rework_minutes,
            escaped_defects: self.escaped_defects,
            observation_days: self.observation_days,
            criteria_total: self.criteria_total,
            criteria_tested: self.criteria_tested,
            source: self.source,
            collector: self.collector,
        };
        let report = self.which.command("report");
        let from_receipt = |slug: &Slug| hours_to_receipt(workspace, slug, &common.target());
        let recorded =
            open_pilot(workspace, self.which.name, self.which.dir).record(observation, self.replace, from_receipt)?;
        common.emit(&recorded, |recorded| {
            let (mut page, Observation { delivery, cohort, lead_hours, .. }) = (Page::default(), &recorded.observation);
            page.labelled(Tone::Good, "recorded", format!("{delivery}, in {}", recorded.file.display()));
            if *cohort == Cohort::Countersign && lead_hours.is_none() {
                let text = "no receipt counts for it, so its lead time is unknown. Record it again after `deliver`";
                page.labelled(Tone::Warning, "note", text);
            }
            page.command(report);
            page
        })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct PilotStarted {
    pub protocol: String,
}
