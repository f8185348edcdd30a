//! `.countersign/initiatives/<name>.toml`: deliveries in an order in which they can be made. It holds no state.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{
    documents::{Mistake, Problem, source},
    names::Slug,
    tools::scaffold::edit,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Roadmap {
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deliveries: Vec<Planned>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Planned {
    pub slug: Slug,
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Slug>,
}

impl Roadmap {
    /// A prerequisite comes before what needs it, so there can be no cycle.
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let roadmap: Self = source::toml(&source::decode(bytes)?)?;
        let mut above = HashSet::new();
        for Planned { slug, depends_on, .. } in &roadmap.deliveries {
            if let Some(needed) = depends_on.iter().find(|needed| !above.contains(needed)) {
                return Err(Problem::new(Mistake::PrerequisiteBelow { slug: slug.clone(), needed: needed.clone() }));
            }
            if !above.insert(slug) {
                return Err(Problem::new(Mistake::ListedTwice { slug: slug.clone() }));
            }
        }
        Ok(roadmap)
    }

    /// The text of a roadmap with one more delivery. Every other line stays as it is.
    pub fn with(bytes: &[u8], planned: Planned) -> Result<String, Problem> {
        let text = source::decode(bytes)?;
        if Self::parse(bytes)?.deliveries.contains(&planned) {
            return Ok(text.into_owned());
        }
        let addition = toml::to_string(&Self { title: None, deliveries: vec![planned] });
        let edited =
            edit::appended(&text, &format!("\n{}", addition.map_err(|it| Problem::new(Mistake::unparsed(it)))?));
        Self::parse(edited.as_bytes()).map(|_| edited)
    }
}
