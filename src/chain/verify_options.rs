//! What `verify` is given.

use std::{ffi::OsString, path::Path, sync::atomic::AtomicBool, time::Duration};

use super::part::RunPart;
use crate::names::Slug;

pub struct VerifyOptions<'a> {
    /// By default, every delivery that the branch claims.
    pub slug: Option<&'a Slug>,
    /// Under a policy, run only an approved plan. Set it wherever the commands could reach a key.
    pub needs_approval: bool,
    /// The share of each plan's commands to run.
    pub part: RunPart,
    /// Where to write the result, beside the copy in the git directory.
    pub out: Option<&'a Path>,
    /// For each command. By default, the base's setting.
    pub time_limit: Option<Duration>,
    /// All that the commands get. See [`crate::runner::scrub`].
    pub environment: &'a [(OsString, OsString)],
    pub interrupted: &'a AtomicBool,
    /// What `strength --shard` wrote, to take the grades from instead of trying the mutants here.
    pub shards: &'a [std::path::PathBuf],
}
