//! JSON Schemas, made from the types. A value can be printed as JSON only if the table here gives it a schema.

use std::{collections::BTreeSet, path::PathBuf};

use clap::Args;
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings, json_schema};

use super::{
    Exit,
    output::{self, Printed},
    results,
    sync::Exchanged,
};
use crate::{
    admin, chain,
    documents::ConfigFile,
    gate, pages,
    policy::PolicyFile,
    record::Objection,
    tools,
    workflow::{self, Error, Result, files},
};

type Describe = fn(&mut SchemaGenerator) -> schemars::Schema;

macro_rules! outputs {
    ($($(#[$feature:meta])? $($command:literal)|+ => $output:ty,)*) => {
        $($(#[$feature])? impl Printed for $output {})*
        const OUTPUTS: &[(&[&str], Describe)] =
            &[$($(#[$feature])? (&[$($command),+], SchemaGenerator::subschema_for::<$output>)),*];
    };
}

/// It is part of every command's schema.
impl Printed for results::Failure<'_> {}

// A command below another is named as its man page is.
outputs! {
    "accept" => results::Accepted<'_>,
    "adapter" => tools::agent::drive::command::AdapterDescription<'_>,
    #[cfg(feature = "provider")]
    "adopt" => super::adoption::Adopted<'_>,
    "approval-subject" => chain::approve::Offer,
    "approval-subject" => chain::ratify::RatificationOffer<'_>,
    "approve" => results::Signed<'_>,
    "attest" => results::Attested<'_>,
    "attest" => results::ToAttest<'_>,
    "audit" => chain::audit::Audit,
    "bind" => tools::trace::Bindings,
    "brief" => tools::strength::brief::page::Brief,
    "check" => pages::status::Checked,
    #[cfg(feature = "provider")]
    "comment" => results::Comment,
    "context" => tools::agent::guide::context::AgentContext,
    "contract-pin" => tools::team::shared_contract::Pinned,
    "decision" | "initiative" => tools::scaffold::documents::Written,
    "deliver" => results::DeliverOutput<'_>,
    "doctor" => admin::doctor::Diagnosis,
    "drift" => tools::trace::Drift,
    "enterprise-init" => results::Kit<'_>,
    "explain" => pages::explain::Explanation,
    "explain" => Vec<pages::explain::Explanation>,
    "export" => crate::chain::export::Export,
    "history" | "merge-check" => workflow::history::History,
    "ids" => tools::trace::FreeIds,
    "inbox" => pages::inbox::Inbox,
    "init" => tools::scaffold::setup_command::Initialized,
    "install" => tools::agent::guide::clients::Installed,
    "initiative" => tools::team::command::Initiatives<'_>,
    "ledger-list" => Vec<pages::records::Listed>,
    "ledger-repair" => crate::ledger::Repaired,
    "ledger-show" => pages::records::Listed,
    "lint" => tools::trace::Lint,
    "merge-check" => gate::Verdict,
    "migrate" => tools::migrate::migration::Migration,
    "new" => tools::scaffold::new_command::Started,
    "parse" => tools::trace::Parsed,
    "phase" => tools::agent::guide::Guidance,
    "pilot-init" => tools::pilot::command::PilotStarted,
    "pilot-record" => tools::pilot::store::RecordedObservation,
    "pilot-report" => tools::pilot::page::PilotReport,
    "policy-check" => results::PolicySummary<'_>,
    "policy-diff" | "policy-enroll" | "policy-propose" | "policy-revoke" | "policy-rotate" => results::PolicyEdit<'_>,
    "policy-init" | "policy-pin" | "policy-publish" => results::PolicyPin,
    "policy-approve" => super::policy_versions::PolicySigned<'_>,
    "policy-invite" => admin::invitation::Invited,
    "policy-log" => admin::log::PolicyLog,
    "policy-trust" => super::policy_versions::PolicyTrusted,
    "proposal" => pages::proposal::ProposalView,
    "proposal-check" => tools::trace::ProposalCheck,
    "reject" => results::Objected<'_>,
    "release" | "verify-release" => workflow::release::ReleaseReport,
    "ratify" => super::ratify::RatifyOutput<'_>,
    "report" => pages::report::Dossier,
    #[cfg(feature = "model")]
    "reverse" => tools::model::draft_specs::Prompt,
    #[cfg(feature = "model")]
    "reverse" => tools::model::draft_specs::Reversed,
    "review" => chain::next_review::NextReview,
    "review" => results::ReviewOutput<'_>,
    #[cfg(feature = "model")]
    "review" => tools::model::consult::DraftReview,
    "run" => tools::agent::drive::state::Driven,
    "spec-bind" => tools::trace::Imported,
    "status" => pages::status::BranchStatus,
    #[cfg(feature = "strength")]
    "strength" => tools::strength::command::Grades<'_>,
    #[cfg(feature = "strength")]
    "strength" => tools::strength::command::Shard<'_>,
    "sync" => Exchanged<'_>,
    #[cfg(feature = "provider")]
    "sync-approvals" => results::Collected<'_>,
    "task-done" => tools::team::command::Tasks<'_>,
    "team" => tools::team::page::Team,
    "trace" => tools::trace::Trace,
    #[cfg(feature = "model")]
    "trace" => tools::model::judged_trace::JudgedTrace,
    "verify" => results::Runs<'_>,
    "withdraw" => results::WithdrawOutput<'_>,
}

#[derive(Args)]
pub struct SchemaArgs {
    /// policy, config, objection, release-predicate, or a command, such as merge-check or ledger-list [default: list the names]
    name: Option<String>,
    /// Write every schema to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "name")]
    out: Option<PathBuf>,
}

impl SchemaArgs {
    pub fn run(self) -> Result<Exit> {
        let commands: BTreeSet<&str> = OUTPUTS.iter().flat_map(|(commands, _)| commands.iter().copied()).collect();
        let mut names =
            ["policy", "policy-approval", "config", "objection", "release-predicate"].into_iter().chain(commands);
        match (self.name, self.out) {
            (Some(name), _) => output::print(&text_of(&name)?),
            (None, Some(folder)) => names.try_for_each(|name| {
                files::write(&folder.join(format!("{name}.schema.json")), text_of(name)?.as_bytes())
            }),
            (None, None) => output::print(&names.flat_map(|name| [name, "\n"]).collect::<String>()),
        }?;
        Ok(Exit::Passed)
    }
}

fn text_of(name: &str) -> Result<String> {
    let schema = match name {
        "policy" => of_file::<PolicyFile>("Countersign's trust policy"),
        "policy-approval" => of_file::<crate::record::PolicyApproval>("The predicate of an admin's approval"),
        "config" => of_file::<ConfigFile>(".countersign/config.toml"),
        "objection" => of_file::<Objection>("The predicate of an objection"),
        "release-predicate" => of_file::<gate::release::Release>("The predicate of a release"),
        command => of_output(command)
            .ok_or_else(|| Error::cannot(format!("no schema is named {name:?}; `countersign schema` lists them")))?,
    };
    Ok(format!("{:#}\n", schema.as_value()))
}

fn of_file<T: JsonSchema>(title: &str) -> schemars::Schema {
    let mut schema = SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    schema
}

fn of_output(command: &str) -> Option<schemars::Schema> {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let listed = OUTPUTS.iter().filter(|(commands, _)| commands.contains(&command));
    let mut forms: Vec<_> = listed.map(|(_, describe)| describe(&mut generator)).collect();
    if forms.is_empty() {
        return None;
    }
    forms.push(generator.subschema_for::<results::Failure>());
    Some(json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": format!("The output of countersign {command}"),
        "anyOf": forms,
        "unevaluatedProperties": false,
        "$defs": generator.take_definitions(true),
    }))
}
