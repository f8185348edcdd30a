//! The addresses of a delivery, and the branch that one leads to.

use std::time::Duration;

use super::{
    board::{Board, BoardBranch, usual_target},
    person::Membership,
    visit::{Outcome, Visit},
};
use crate::{
    gate::Stage,
    names::Slug,
    workflow::{Target, Workspace},
};

/// How long to wait for a branch that has just been fetched to be judged.
const BOARD_PATIENCE: Duration = Duration::from_secs(5);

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

    /// If the branch that is named no longer has the delivery, it is sought on the others, and then as landed.
    pub fn locate(visit: &Visit, member: &Membership<'_>, workspace: &Workspace) -> Outcome<Located> {
        let (repository, slug): (_, Slug) = (&member.repository.name, visit.required("slug")?);
        let is_named = |branch: &BoardBranch| branch.name() == visit.text("branch");
        let holders = |board: &Board| -> Vec<BoardBranch> {
            board.branches.iter().filter(|branch| branch.open.slugs.contains(&slug)).cloned().collect()
        };
        let mut found = holders(&member.repository.board());
        if !found.iter().any(is_named) {
            found = holders(&member.repository.await_board(BOARD_PATIENCE));
        }
        let is_only = |one: &&BoardBranch| found.iter().all(|other| other.open.head == one.open.head);
        Ok(match found.iter().find(|branch| is_named(branch)).or(found.first().filter(is_only)) {
            Some(branch) => Located::One(Self::on(repository, &slug, branch), branch.target(workspace)),
            None if found.is_empty() => {
                Located::One(Self { repository: repository.clone(), slug, branch: None }, usual_target(workspace))
            }
            None => Located::Several(found.iter().map(|branch| Self::on(repository, &slug, branch)).collect()),
        })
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
