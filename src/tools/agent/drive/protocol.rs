//! What `run` and an adapter say to each other: one JSON object each way, for each process. See docs/agents.md.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    chain::review::Packet,
    findings::AdapterFault,
    names::{Diagnostic, GitId, Slug},
    tools::agent::guide::context::AgentContext,
};

const VERSION: u32 = 1;

pub(super) const BUILD_INSTRUCTIONS: &str = "Implement the plan's tasks in the work tree at `root`, with their \
    tests, within the plan's scope and the contract. If `feedback` holds findings, mend them. Edit nothing under \
    .countersign/, make no commit, and record no review or approval: the tests and the review follow by themselves. \
    If the spec or the plan turns out wrong, answer `needs-decision` and say why.";
pub(super) const REVIEW_INSTRUCTIONS: &str = "Judge how the work tree at `root` differs from the commit `fork`, \
    untracked files included, against each criterion of `packet`. Fill in `packet.template` and answer with it as \
    `review`. PASS a criterion only with a pointer to something real, and only if its test would fail were the \
    behaviour wrong. Record whatever else is wrong as findings. Change no file, and record nothing yourself.";

#[derive(Serialize, strum::Display)]
#[serde(tag = "action", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum AdapterRequest<'a> {
    Describe,
    Build {
        #[serde(flatten)]
        task: AdapterTask<'a>,
        feedback: &'a Feedback,
    },
    /// It holds nothing that the builder said.
    Review {
        #[serde(flatten)]
        task: AdapterTask<'a>,
        packet: &'a Packet,
        feedback: &'a Feedback,
    },
}

#[derive(Serialize)]
pub(super) struct AdapterTask<'a> {
    pub delivery: &'a Slug,
    pub root: &'a Path,
    #[serde(rename = "fork")]
    pub merge_base: GitId,
    pub round: u32,
    /// How long the process has.
    pub seconds: u64,
    pub instructions: &'static str,
    pub rules: &'static str,
    pub context: &'a AgentContext,
}

/// What was wrong with the last attempt.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Feedback {
    pub findings: Vec<Value>,
    /// The end of the failed commands' output.
    pub log: String,
}

/// The answer to `describe`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Abilities {
    pub name: String,
    #[serde(default)]
    pub build: bool,
    #[serde(default)]
    pub review: bool,
    /// Its promise that a review starts with no memory of any build.
    #[serde(default)]
    pub isolated_review: bool,
}

/// The answer to `build` and to `review`.
#[derive(Deserialize)]
pub(super) struct AdapterAnswer {
    pub outcome: AdapterOutcome,
    #[serde(default)]
    pub message: String,
    /// The agent's conversation, if it has one.
    pub session: Option<String>,
    pub review: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum AdapterOutcome {
    Done,
    Failed,
    NeedsDecision,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    protocol: u32,
    #[serde(flatten)]
    message: T,
}

pub(super) fn encode(message: &AdapterRequest<'_>) -> serde_json::Result<String> {
    serde_json::to_string(&Versioned { protocol: VERSION, message }).map(|line| line + "\n")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, AdapterFault> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let unreadable = |error| AdapterFault::NotJson { diagnostic: Diagnostic::new(error) };
    match serde_json::from_str(&text).map_err(unreadable)? {
        Versioned { protocol: VERSION, message } => serde_json::from_value(message).map_err(unreadable),
        Versioned { protocol, .. } => Err(AdapterFault::OtherProtocol { theirs: protocol, ours: VERSION }),
    }
}
