//! What blocks a branch, or a promotion, whatever is signed.

use super::{Changed, Code, Finding, Message, Remedy};
use crate::{
    documents::paths,
    language::List,
    names::{Capability, GitId, Id, RepoPath, Slug},
};

pub fn policy_required() -> Finding {
    Finding::new(Code::PolicyRequired, paths::config(), Message::PolicyRequired, Remedy::GivePolicy)
}

pub fn several_merge_bases(bases: &[GitId]) -> Finding {
    let message = Message::SeveralMergeBases { bases: bases.iter().map(GitId::short).collect() };
    Finding::new(Code::SeveralMergeBases, "branch", message, Remedy::UpdateBranch)
}

pub fn out_of_scope(paths: &[&RepoPath], has_delivery: bool) -> Finding {
    let remedy = if has_delivery { Remedy::WidenScope } else { Remedy::StartDelivery };
    Finding::new(Code::OutOfScope, first(paths), Message::OutOfScope { paths: listed(paths) }, remedy)
}

pub fn delivery_closed(slug: &Slug, path: &RepoPath) -> Finding {
    let message = Message::ClosedDeliveryEdited { slug: slug.clone(), path: path.clone() };
    Finding::new(Code::DeliveryClosed, path, message, Remedy::UndoAndStartAnother).of(slug)
}

pub fn landed_in_other_commits(slug: &Slug) -> Finding {
    let message = Message::DeliveryClosed { slug: slug.clone() };
    Finding::new(Code::DeliveryClosed, paths::spec(slug), message, Remedy::DropLandedCommits).of(slug)
}

pub fn stray_file(path: &RepoPath) -> Finding {
    Finding::new(Code::StrayFile, path, Message::StrayFile { path: path.clone() }, Remedy::RemoveOrMove)
}

pub fn changed_on_base(paths: &[&RepoPath]) -> Finding {
    Finding::new(
        Code::ChangedOnBase,
        first(paths),
        Message::ChangedOnBase { paths: listed(paths) },
        Remedy::UpdateBranch,
    )
}

pub fn signed_changed_on_base(paths: &[&RepoPath]) -> Finding {
    Finding { message: Message::SignedChangedOnBase { paths: listed(paths) }, ..changed_on_base(paths) }
}

pub fn parts_changed_on_base(path: &RepoPath, parts: &[Changed]) -> Finding {
    let message = Message::PartsChangedOnBase { path: path.clone(), changed: List::of(parts) };
    Finding::new(Code::ChangedOnBase, path, message, Remedy::UpdateBranch)
}

pub fn rebase_differs(paths: &[&RepoPath]) -> Finding {
    Finding::new(
        Code::RebaseDiffers,
        first(paths),
        Message::RebaseDiffers { paths: listed(paths) },
        Remedy::SquashOrRebase,
    )
}

pub fn path_collision(added: &RepoPath, other: &RepoPath) -> Finding {
    let message = Message::PathCollision { path: added.clone(), other: other.clone() };
    Finding::new(Code::PathCollision, added, message, Remedy::RenameOne)
}

pub fn prerequisite_missing(needed: &Slug) -> Finding {
    let message = Message::PrerequisiteMissing { slug: needed.clone() };
    Finding::new(Code::PrerequisiteMissing, needed, message, Remedy::LandFirst { slug: needed.clone() })
}

pub fn requirement_unlisted(capability: &Capability, id: &Id) -> Finding {
    let message = Message::RequirementUnlisted { path: paths::living_spec(capability), id: id.clone() };
    Finding::new(Code::RequirementUnlisted, id, message, Remedy::ListRequirement)
}

pub fn spec_text_unclaimed(capability: &Capability) -> Finding {
    let (path, remedy) = (paths::living_spec(capability), Remedy::SetCapability { capability: capability.clone() });
    Finding::new(Code::SpecTextUnclaimed, &path, Message::SpecTextUnclaimed { path: path.clone() }, remedy)
}

pub fn promotion_unchained(first: &RepoPath, changed: List<Changed>) -> Finding {
    Finding::new(Code::PromotionUnchained, first, Message::PromotionUnchained { changed }, Remedy::RestoreBase)
}

pub fn promotion_partial(first: &RepoPath, changed: List<Changed>) -> Finding {
    Finding::new(Code::PromotionUnchained, first, Message::PromotionPartial { changed }, Remedy::PromoteEarlierSteps)
}

pub fn merge_altered(first: &RepoPath, changed: List<Changed>) -> Finding {
    Finding::new(Code::MergeAltered, first, Message::MergeAltered { changed }, Remedy::MergeAgain)
}

pub fn merge_untested(paths: &[&RepoPath], tree: GitId) -> Finding {
    let message = Message::MergeUntested { paths: listed(paths), tree: tree.short() };
    Finding::new(Code::EvidenceMissing, "evidence", message, Remedy::HaveCiAttest)
}

pub fn step_replayed(slug: &Slug) -> Finding {
    Finding::new(Code::DeliveryReplayed, slug, Message::StepReplayed { slug: slug.clone() }, Remedy::AcceptAnew)
}

pub fn step_spans_policies(boundary: GitId) -> Finding {
    let message = Message::StepSpansPolicies { commit: boundary.short() };
    Finding::new(Code::StepUnaccepted, boundary, message, Remedy::RatifyOrRevert)
}

pub fn base_config_unreadable(fault: Finding) -> Finding {
    Finding { remedy: Remedy::MendOnBase, ..fault }
}

fn first(paths: &[&RepoPath]) -> String {
    paths.first().map(ToString::to_string).unwrap_or_default()
}

fn listed(paths: &[&RepoPath]) -> List<RepoPath> {
    List::of(paths.iter().copied())
}
