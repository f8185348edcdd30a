//! The branch that a delivery's address leads to.

use std::time::Duration;

use super::{
    board::{Board, BoardBranch, usual_target},
    person::Membership,
    place::{Located, Place},
    visit::{Outcome, Visit},
};
use crate::{names::Slug, workflow::Workspace};

/// How long to wait for a branch that has just been fetched to be judged.
const BOARD_PATIENCE: Duration = Duration::from_secs(5);

impl Place {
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
}
