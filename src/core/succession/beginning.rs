//! Where a version begins. The quorum that put it in force settles that, and no later signature moves it.

use std::collections::BTreeSet;

use super::{AdminSignature, ChainFault, PolicyStore, PolicyVersion};
use crate::{
    gate::Unreadable,
    names::{Digest, GitId},
};

/// Whether a commit has the step in its history. `None` if this clone lacks the commit.
pub(super) type Holds<'a> = &'a dyn Fn(GitId) -> Result<Option<bool>, Unreadable>;

/// The signatures that `next` says put `version` in force, or else those that the branch does not show to have come
/// after a quorum. A signer's time is not asked: a backdated signature would displace the true first one.
pub(super) fn first_quorum(
    previous: &PolicyVersion,
    version: &PolicyVersion,
    next: Option<&PolicyVersion>,
    store: &dyn PolicyStore,
) -> Result<BTreeSet<Digest>, Unreadable> {
    if let Some(named) = next.and_then(|next| next.policy.proposed.as_ref()?.quorum.clone()) {
        return Ok(named);
    }
    let has_spare = version.signatures.len() > previous.policy.admin_threshold;
    let mut first = BTreeSet::new();
    for signature in &version.signatures {
        let mut earlier = Vec::new();
        for other in version.signatures.iter().filter(|other| has_spare && other.record != signature.record) {
            earlier.extend(store.came_before(other.record, signature.record)?.then_some(other));
        }
        first.extend((previous.shortfall(earlier) > 0).then_some(signature.record));
    }
    Ok(first)
}

/// Whether `version` was proposed, and signed by a quorum, before the step landed.
pub(super) fn has_begun(
    previous: &PolicyVersion,
    version: &PolicyVersion,
    holds: Holds<'_>,
    speaks: &dyn Fn(GitId) -> bool,
) -> Result<bool, ChainFault> {
    // One branch may have in its history a draft that lands on another later. A lone tip may be all that its clone had.
    let any_holds =
        |tips: &[GitId]| any_holds(tips, &|tip| Ok(holds(tip)?.map(|it| it && (tips.len() == 1 || speaks(tip)))));
    let missing = |tips: &[GitId]| ChainFault::TipMissing {
        version: version.policy.digest.short(),
        tip: tips.first().map(GitId::short).unwrap_or_default(),
    };
    if any_holds(version.tips())?.ok_or_else(|| missing(version.tips()))? {
        return Ok(false);
    }
    // It lacks a quorum only if the pin was moved to it.
    if previous.shortfall(version.first_signatures()) > 0 {
        return Ok(true);
    }
    let (mut before, mut known, mut unknown) = (Vec::new(), Vec::new(), &[][..]);
    // A signature that notes a commit which was never pushed must not leave every audit without an answer for good.
    for of_first_quorum in [true, false] {
        for signature in
            version.signatures.iter().filter(|it| version.first_quorum.contains(&it.record) == of_first_quorum)
        {
            match any_holds(&signature.tips)? {
                Some(is_after) => {
                    known.push(signature);
                    before.extend((!is_after).then_some(signature));
                }
                None => unknown = &signature.tips,
            }
        }
        if previous.shortfall(known.iter().copied()) == 0 {
            return Ok(previous.shortfall(before) == 0);
        }
    }
    Err(missing(unknown))
}

/// `None` if only the main tip could tell, and it is missing. Nothing has landed on another branch that this clone lacks.
pub(super) fn any_holds(tips: &[GitId], holds: Holds<'_>) -> Result<Option<bool>, Unreadable> {
    let answers = tips.iter().map(|tip| holds(*tip)).collect::<Result<Vec<_>, _>>()?;
    Ok(if answers.contains(&Some(true)) { Some(true) } else { answers.first().copied().unwrap_or(Some(false)) })
}

impl PolicyVersion {
    /// The integration branches' tips when it was proposed.
    pub(super) fn tips(&self) -> &[GitId] {
        self.policy.proposed.as_ref().map_or(&[], |proposed| &proposed.tips)
    }

    pub(super) fn first_signatures(&self) -> impl Iterator<Item = &AdminSignature> {
        self.signatures.iter().filter(|signature| self.first_quorum.contains(&signature.record))
    }
}
