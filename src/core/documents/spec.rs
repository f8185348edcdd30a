//! A delivery's `spec.md`.

use std::{collections::BTreeSet, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumIter, EnumString};

use super::{
    Mistake, Place, Problem, SpecFolder,
    front_matter::{self, Split},
    inline::{self, LabelledLine},
    markdown, paths, source, unfinished,
};
use crate::names::{Capability, Expected, Id, Identity, Invalid, RepoPath, Slug, Timestamp};

/// What sort of change a delivery is.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    SerializeDisplay,
    DeserializeFromStr,
    JsonSchema,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Invalid, parse_err_fn = not_a_kind)]
#[schemars(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Feature,
    Fix,
    Chore,
    Hotfix,
    Revert,
    Spec,
}

/// How much could go wrong, from least to most.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    SerializeDisplay,
    DeserializeFromStr,
    JsonSchema,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Invalid, parse_err_fn = not_a_risk)]
#[schemars(rename_all = "lowercase")]
pub enum Risk {
    Low,
    #[default]
    Normal,
    High,
}

fn not_a_kind(text: &str) -> Invalid {
    Invalid::new(text, Expected::Kind)
}

fn not_a_risk(text: &str) -> Invalid {
    Invalid::new(text, Expected::Risk)
}

/// Why a delivery exists, who owns it and which requirements it touches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Spec {
    pub title: String,
    pub capability: Option<Capability>,
    pub owner: Identity,
    pub kind: Kind,
    pub risk: Risk,
    pub ticket: Option<String>,
    /// As listed, repeats included.
    pub requirements: Vec<Id>,
    /// The requirements that are quality attributes, and so must be given in numbers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quality: Vec<Id>,
    /// Specs in any dialect, whose criteria join the delivery. Each is here once, in the order of the paths.
    pub sources: Vec<RepoPath>,
    /// Another tool's folder, which holds its proposal, specs, design and tasks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<SpecFolder>,
    pub reverts: Option<Slug>,
    /// The landed spec that it is a part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub implements: Option<Slug>,
    /// The tasks of that spec's plan that it delivers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Id>,
    pub depends_on: Vec<Slug>,
    pub created: Option<Timestamp>,
    /// Empty if the section is absent or holds only comments.
    pub intent: String,
    /// Open questions and placeholders.
    pub unfinished: Vec<Problem>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SpecFields {
    #[serde(deserialize_with = "title")]
    title: String,
    capability: Option<Capability>,
    owner: Identity,
    kind: Option<Kind>,
    risk: Option<Risk>,
    ticket: Option<String>,
    #[serde(default, deserialize_with = "front_matter::list")]
    requirements: Vec<Id>,
    #[serde(default, deserialize_with = "front_matter::list")]
    quality: Vec<Id>,
    #[serde(default, deserialize_with = "front_matter::list")]
    sources: Vec<SourcePath>,
    from: Option<SpecFolder>,
    reverts: Option<Slug>,
    implements: Option<Slug>,
    #[serde(default, deserialize_with = "front_matter::list")]
    tasks: Vec<Id>,
    #[serde(default, deserialize_with = "front_matter::list")]
    depends_on: Vec<Slug>,
    created: Option<Timestamp>,
}

/// The path of a spec in `sources`. It cannot be one of Countersign's own documents, which have their own rules.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SourcePath(RepoPath);

impl FromStr for SourcePath {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let path =
            Some(paths::in_project(text)?).filter(|path| Place::of(path) == Place::Project && !text.contains('*'));
        path.map(Self).ok_or_else(|| Invalid::new(text, Expected::SourcePath))
    }
}

fn title<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    front_matter::filled(from, "title")
}

impl Spec {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let parts = Split::of(source::utf8(bytes)?)?;
        let fields: SpecFields = parts.fields(&["`title`", "`owner`"])?;
        let declares_criterion = |line: &&markdown::Line| {
            let entry = line.heading().and_then(|(_, title)| LabelledLine::read(title));
            entry.is_some_and(|entry| inline::has_prefix(entry.head, "AC-") && inline::has_digit(entry.head))
        };
        if let Some(line) = parts.body.iter().filter(|line| line.text() != fields.title).find(declares_criterion) {
            return Err(line.problem(Mistake::CriterionInDelivery));
        }
        let mut unfinished = unfinished::in_document(&parts.body);
        if unfinished::is_placeholder(&fields.title) {
            unfinished.insert(0, Problem::new(Mistake::TitlePlaceholder));
        }
        Ok(Self {
            title: fields.title,
            capability: fields.capability,
            owner: fields.owner,
            kind: fields.kind.unwrap_or_default(),
            risk: fields.risk.unwrap_or_default(),
            ticket: fields.ticket.filter(|ticket| !ticket.trim().is_empty()),
            requirements: fields.requirements,
            quality: fields.quality,
            sources: BTreeSet::from_iter(fields.sources).into_iter().map(|source| source.0).collect(),
            from: fields.from,
            reverts: fields.reverts,
            implements: fields.implements,
            tasks: fields.tasks,
            depends_on: fields.depends_on,
            created: fields.created,
            intent: markdown::section_text(&parts.body, &["intent"]),
            unfinished,
        })
    }
}
