use std::{collections::BTreeMap, fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Change;
use crate::names::{Capability, Digest, Id, RepoPath, Slug};

/// The named parts that one signature binds. Its digest is the subject.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
    format: ManifestFormat,
    #[serde(with = "serde_with::rust::maps_duplicate_key_is_error")]
    #[schemars(with = "BTreeMap<String, String>")]
    parts: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
enum ManifestFormat {
    #[serde(rename = "countersign/manifest/v1")]
    V1,
}

/// The scope in which a signature is valid: one repository, in one epoch of its policy. With no policy, the default.
#[derive(Debug, Clone, Copy, Default)]
pub struct Realm<'a> {
    pub repository: &'a str,
    pub epoch: u64,
}

/// The name of a part. Refusals quote these names, so they are written for people.
#[derive(Debug, Clone, Copy)]
pub enum Part<'a> {
    For,
    Repository,
    Epoch,
    Delivery,
    /// A named lane, and what its evidence must run and read.
    Lane,
    Commands,
    Reports,
    File(&'a RepoPath),
    Before(&'a RepoPath),
    /// The ids of the criteria that were read from a source.
    Criteria(&'a RepoPath),
    RequirementBefore(&'a Capability, &'a Id),
    Requirement(&'a Capability, &'a Id),
    Section(&'a Capability, &'a Id),
    Headings(&'a Capability, &'a Id),
    OutsideBefore(&'a Capability),
    Outside(&'a Capability),
    SpecSubject,
    PlanSubject,
    Change,
    Review,
    Finding,
    /// An exception for a review's finding, with the digest of its terms: one finding may have several.
    Exception(&'a Id, Digest),
    Tree,
    Evidence,
}

impl Manifest {
    /// Manifests with different purposes have different digests, even if their parts are the same.
    pub fn new(purpose: impl fmt::Display) -> Self {
        Self { change: None, format: ManifestFormat::V1, parts: BTreeMap::new() }.with(Part::For, purpose)
    }

    pub fn within(self, realm: Realm<'_>, delivery: &Slug) -> Self {
        self.with(Part::Repository, realm.repository).with(Part::Epoch, realm.epoch).with(Part::Delivery, delivery)
    }

    pub fn with(mut self, part: Part<'_>, value: impl fmt::Display) -> Self {
        self.parts.insert(part.to_string(), value.to_string());
        self
    }

    /// Binds a thing that may not exist, such as a requirement before it was added.
    pub fn with_optional(self, part: Part<'_>, content: Option<Digest>) -> Self {
        match content {
            Some(digest) => self.with(part, digest),
            None => self.with(part, "absent"),
        }
    }

    pub fn with_change(self, change: Change) -> Self {
        Self { change: Some(change), ..self }
    }

    pub fn get<T: FromStr>(&self, part: Part<'_>) -> Option<T> {
        self.parts.get(&part.to_string())?.parse().ok()
    }

    pub fn parts(&self) -> &BTreeMap<String, String> {
        &self.parts
    }

    pub fn change(&self) -> Option<&Change> {
        self.change.as_ref()
    }

    pub fn subject(&self) -> Digest {
        super::canonical_digest(self)
    }

    /// What a spec's manifest leaves in the tree: its documents, and the requirements that exist afterwards with their
    /// headings. How they came about is left out, and so is the text outside them.
    pub fn outcome(&self) -> Self {
        let exists = |requirement: &str| self.parts.get(requirement).is_some_and(|text| text != "absent");
        let is_left = |name: &String, value: &String| match name
            .strip_prefix("section of ")
            .or(name.strip_prefix("headings above "))
        {
            Some(requirement) => exists(requirement) && !value.is_empty(),
            None if name.starts_with("requirement ") => exists(name),
            None => !name.starts_with("base of ") && !name.starts_with("outside text "),
        };
        let mut parts = self.parts.clone();
        parts.retain(|name, value| is_left(name, value));
        Self { change: None, format: self.format, parts }
    }

    /// Whether this binds everything that `needed` binds, and the very same change.
    pub fn binds_all_of(&self, needed: &Self) -> bool {
        self.change == needed.change && needed.parts.iter().all(|(name, value)| self.parts.get(name) == Some(value))
    }
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::For => f.write_str("for"),
            Self::Repository => f.write_str("repository"),
            Self::Epoch => f.write_str("epoch"),
            Self::Delivery => f.write_str("delivery"),
            Self::Lane => f.write_str("lane"),
            Self::Commands => f.write_str("commands"),
            Self::Reports => f.write_str("reports"),
            Self::File(path) => write!(f, "file {path}"),
            Self::Before(path) => write!(f, "base of {path}"),
            Self::Criteria(path) => write!(f, "criteria read from {path}"),
            Self::RequirementBefore(capability, id) => write!(f, "base of requirement {capability}/{id}"),
            Self::Requirement(capability, id) => write!(f, "requirement {capability}/{id}"),
            Self::Section(capability, id) => write!(f, "section of requirement {capability}/{id}"),
            Self::Headings(capability, id) => write!(f, "headings above requirement {capability}/{id}"),
            Self::OutsideBefore(capability) => write!(f, "base of outside text {capability}"),
            Self::Outside(capability) => write!(f, "outside text {capability}"),
            Self::SpecSubject => f.write_str("spec subject"),
            Self::PlanSubject => f.write_str("plan subject"),
            Self::Change => f.write_str("change"),
            Self::Review => f.write_str("review"),
            Self::Finding => f.write_str("finding"),
            Self::Exception(finding, terms) => write!(f, "exception {finding} {}", terms.short()),
            Self::Tree => f.write_str("tree"),
            Self::Evidence => f.write_str("evidence"),
        }
    }
}
