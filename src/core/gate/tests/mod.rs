//! The gate, tested in memory. A test takes a [`World`] that passes, changes one thing and names the finding.

mod acceptance;
mod approvals;
mod branch;
mod contract;
mod documents;
mod evidence;
mod forge;
mod history;
mod living;
mod objections;
mod promotion;
mod properties;
mod receipts;
mod review;
mod signing;
mod sources;
mod trees;
mod verdict;
mod world;

use std::collections::BTreeMap;

use self::{signing::*, trees::*, world::*};
use super::{Code::*, *};
use crate::{
    names::Digest,
    names::{Identity, Phase, RepoPath, Slug, Timestamp},
    policy::tests::time,
    policy::{Key, Policy},
    record::{Evidence, Records},
    subject::Change,
    text::listed,
};

/// Asserts that the accepted delivery is blocked by exactly `codes` once `change` is made, and gives the first finding.
#[track_caller]
fn blocked_after(codes: &[Code], change: impl FnOnce(&mut World)) -> Finding {
    let mut world = World::accepted();
    change(&mut world);
    world.blocks(codes)
}

/// The same, where everybody signs again after the change, so that no record is merely stale.
#[track_caller]
fn blocked_though_signed(codes: &[Code], change: impl FnOnce(&mut World)) -> Finding {
    blocked_after(codes, |world| {
        change(world);
        world.complete();
    })
}

fn path(text: &str) -> RepoPath {
    RepoPath::new(text)
}

fn stage(phase: &str) -> Stage {
    Stage::Approval(phase.parse().unwrap())
}

fn names(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
