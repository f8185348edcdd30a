//! What blocks a branch, or a promotion, whatever is signed.

use std::fmt::Display;

use super::{Code, Finding};
use crate::{
    documents::paths,
    names::{Capability, GitId, Id, RepoPath, Slug},
    text::listed,
};

const UPDATE_BRANCH: &str = "Update the branch: rebase it, or merge the base into it.";

pub fn policy_required() -> Finding {
    let remedy = "Pass --policy and --policy-sha256, or set COUNTERSIGN_POLICY and COUNTERSIGN_POLICY_SHA256.";
    Finding::new(Code::PolicyRequired, paths::config(), "the base requires a trust policy", remedy)
}

pub fn several_merge_bases(bases: &[GitId]) -> Finding {
    let message = format!("the branch has several merge bases: {}", listed(bases.iter().map(GitId::short)));
    Finding::new(Code::SeveralMergeBases, "branch", message, UPDATE_BRANCH)
}

pub fn out_of_scope(paths: &[&RepoPath], has_delivery: bool) -> Finding {
    let remedy = if has_delivery {
        "Add the paths to the plan's scope, or take them out of the branch."
    } else {
        "Describe the change in a delivery, with `countersign new`."
    };
    Finding::new(Code::OutOfScope, first(paths), format!("no delivery's scope covers {}", listed(paths)), remedy)
}

pub fn delivery_closed(slug: &Slug, path: &RepoPath) -> Finding {
    let message = format!("{slug} is already on the base, so {path} can no longer change");
    Finding::new(Code::DeliveryClosed, path, message, "Undo the edit, and make a new delivery for further work.")
        .of(slug)
}

pub fn stray_file(path: &RepoPath) -> Finding {
    let message = format!("{path} is not a living spec, a spec.md or a plan.md in a plain folder");
    Finding::new(Code::StrayFile, path, message, "Remove it, or move it.")
}

pub fn changed_on_base(paths: &[&RepoPath]) -> Finding {
    let message = format!("the branch and the base have both changed {}", listed(paths));
    Finding::new(Code::ChangedOnBase, first(paths), message, UPDATE_BRANCH)
}

pub fn parts_changed_on_base(path: &RepoPath, parts: &[String]) -> Finding {
    let message = format!("{path}: the branch and the base have both changed {}", listed(parts));
    Finding::new(Code::ChangedOnBase, path, message, UPDATE_BRANCH)
}

pub fn rebase_differs(paths: &[&RepoPath]) -> Finding {
    let message = format!("a rebase-merge of the branch's commits may not land the judged change in {}", listed(paths));
    let remedy = "Squash or rebase the branch, which costs no signature. If the forge forbids rebase-merges, say so in \
        the policy's `merge_methods`.";
    Finding::new(Code::RebaseDiffers, first(paths), message, remedy)
}

pub fn path_collision(added: &RepoPath, other: &RepoPath) -> Finding {
    let message = format!("{added} and {other} are one path where letter case or Unicode form is ignored");
    Finding::new(Code::PathCollision, added, message, "Rename one of them.")
}

pub fn prerequisite_missing(needed: &Slug) -> Finding {
    let message = format!("it builds on {needed}, which has not landed in this branch's history");
    Finding::new(Code::PrerequisiteMissing, needed, message, format!("Land {needed} first, then update the branch."))
}

pub fn requirement_unlisted(capability: &Capability, id: &Id) -> Finding {
    let path = paths::living_spec(capability);
    let message = format!("{path}: the branch adds, edits or removes {id}, and no delivery lists it");
    let remedy = "List it under `requirements:` in the delivery's spec.md, or undo the edit.";
    Finding::new(Code::RequirementUnlisted, id, message, remedy)
}

pub fn spec_text_unclaimed(capability: &Capability) -> Finding {
    let path = paths::living_spec(capability);
    let message = format!("{path} changes outside any requirement, and no delivery is of that capability");
    let remedy = format!("Set `capability: {capability}` in a delivery's spec.md, or undo the edit.");
    Finding::new(Code::SpecTextUnclaimed, &path, message, remedy)
}

pub fn promotion_unchained(first: &RepoPath, units: &[impl Display]) -> Finding {
    let message = format!("no accepted steps lead from the base's content to {}", listed(units));
    let remedy = "Restore the base's content, or make the change a delivery on top of the base.";
    Finding::new(Code::PromotionUnchained, first, message, remedy)
}

pub fn promotion_partial(first: &RepoPath, units: &[impl Display]) -> Finding {
    let message =
        format!("a merge undoes or replaces what a step did to {}, so a delivery would land in part", listed(units));
    let remedy = "Promote the steps up to that merge first, or make the change again as a delivery on top of the base.";
    Finding::new(Code::PromotionUnchained, first, message, remedy)
}

pub fn merge_altered(first: &RepoPath, units: &[impl Display]) -> Finding {
    let message = format!("the merge commit does not land what was merged in {}", listed(units));
    let remedy = "Merge again without edits. Where both sides changed it, make the result a delivery.";
    Finding::new(Code::MergeAltered, first, message, remedy)
}

fn first(paths: &[&RepoPath]) -> String {
    paths.first().map(ToString::to_string).unwrap_or_default()
}

pub fn base_config_unreadable(fault: Finding) -> Finding {
    let remedy = "Have it mended on the base itself: no branch may choose the settings that it is judged under.";
    Finding { remedy: remedy.into(), ..fault }
}
