//! The addresses of a delivery.

use super::board::BoardBranch;
use crate::{gate::Stage, names::Slug, workflow::Target};

/// A delivery on one branch, or as it landed.
#[derive(Clone)]
pub struct Place {
    pub repository: Slug,
    pub slug: Slug,
    pub branch: Option<String>,
}

pub enum Located {
    One(Place, Target),
    /// The address names no branch, and these differ.
    Several(Vec<Place>),
}

impl Place {
    pub fn on(repository: &Slug, slug: &Slug, branch: &BoardBranch) -> Self {
        Self { repository: repository.clone(), slug: slug.clone(), branch: Some(branch.name().into()) }
    }

    /// The address of its dossier.
    pub fn address(&self) -> String {
        self.address_of("", &[])
    }

    /// Where this step is read and given.
    pub fn step_address(&self, stage: &Stage) -> String {
        self.address_of(&format!("/{stage}"), &[])
    }

    /// `below` is empty, or starts with a slash. The query ends with the last of `fields`.
    pub fn address_of(&self, below: &str, fields: &[(&str, &str)]) -> String {
        let branch = self.branch.as_deref().map(|branch| ("branch", branch));
        let query =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(branch).extend_pairs(fields).finish();
        format!("/r/{}/d/{}{below}{}{query}", self.repository, self.slug, if query.is_empty() { "" } else { "?" })
    }
}
