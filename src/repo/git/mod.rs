//! Reading and writing a git repository, through gix.
//!
//! The environment can say where a repository is, but neither it nor the user's configuration changes what is read there.
//! Replace refs, grafts and commit-graph files are ignored, and every object is checked against its id as it is read.
//!
//! - `repo` and `open` find a repository, and `refs` turns names into commits. `served` limits those on a server.
//! - `objects`, `tree`, `large` and `stream` read objects from the `store`, if need be in `parallel`, and `recent` keeps
//!   some. `graph` walks history, and `diff` compares trees.
//! - `branch` gathers the facts about a branch, and `files` answers the gate's further questions from `trees`. `merge`
//!   and `rebase` predict what git would land.
//! - `deliveries` lists a commit's deliveries, and `mainline` finds where each arrived.
//! - `worktree`, `checkout` and `write` read the work tree and change the repository. `program` runs `git` itself.

mod address;
mod branch;
mod checkout;
mod commit;
mod deliveries;
mod diff;
mod environment;
mod error;
mod files;
mod graph;
mod histogram;
mod ids;
mod inflate;
mod large;
mod lineage;
mod mainline;
mod merge;
mod objects;
mod open;
pub(super) mod parallel;
mod past;
mod patch_id;
mod position;
pub(crate) mod program;
mod rebase;
mod recent;
mod ref_value;
mod refs;
mod reftable;
mod repo;
mod served;
mod staged;
mod status;
mod store;
mod stream;
mod tested;
mod tree;
mod trees;
mod worktree;
mod write;

pub use address::RemoteUrl;
pub use branch::{BranchFacts, Tips};
pub use checkout::Content;
pub use commit::Commit;
pub(crate) use deliveries::{added_deliveries, deliveries_at};
pub use diff::Difference;
pub use environment::GitEnvironment;
pub use error::{GitError, Result};
pub use graph::Divergence;
pub use large::UnfitObject;
pub use mainline::{Mainline, MainlineCommit};
pub use merge::merge_text;
pub use objects::Objects;
pub use program::git_shell;
pub use refs::branch_ref;
pub use repo::Repo;
pub use served::AssumedTips;
pub use tree::{Item, ItemKind, Tree};
pub use trees::Trees;
pub use worktree::{Snapshot, WorkTree};

use error::Context;
use ids::{from_gix, to_gix};
