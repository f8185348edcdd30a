//! What a verdict needs to know of earlier deliveries.

use super::{archives::compare_archives, reverts::compare_reverts};
use crate::{Result, gate::Candidate, git::Trees, load::Loader};

/// Fills in what a candidate can learn only from an audit of an earlier delivery.
pub(crate) fn compare_with_landed(loader: &Loader<'_>, candidate: &mut Candidate, trees: &Trees) -> Result<()> {
    compare_reverts(loader, candidate, trees)?;
    compare_archives(loader, candidate, trees)
}
