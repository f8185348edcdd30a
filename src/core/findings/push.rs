//! Why a server refuses a push.

use super::{Code, Finding, Message, Remedy};
use crate::names::{Digest, GitId, Identity};

pub fn branch_deleted(branch: &str) -> Finding {
    Finding::new(Code::BranchRewound, branch, Message::BranchDeleted { branch: branch.into() }, Remedy::LeaveBranch)
}

pub fn branch_rewound(branch: &str, lost: GitId) -> Finding {
    let message = Message::BranchRewound { branch: branch.into(), commit: lost.short() };
    Finding::new(Code::BranchRewound, branch, message, Remedy::BuildOnTip)
}

pub fn branch_moved(branch: &str) -> Finding {
    Finding::new(Code::BranchRewound, branch, Message::BranchMoved { branch: branch.into() }, Remedy::BuildOnTip)
}

pub fn branch_unfounded(branch: &str) -> Finding {
    let message = Message::BranchUnfounded { branch: branch.into() };
    Finding::new(Code::BranchUnfounded, branch, message, Remedy::CutFromLanded)
}

pub fn cut_inside_step(branch: &str, commit: GitId, end: GitId) -> Finding {
    let message = Message::CutInsideStep { branch: branch.into(), commit: commit.short() };
    Finding::new(Code::BranchUnfounded, branch, message, Remedy::CutAtEnd { commit: end.short() })
}

pub fn cut_from_failed_step(branch: &str, commit: GitId) -> Finding {
    let message = Message::CutFromFailedStep { branch: branch.into(), commit: commit.short() };
    Finding::new(Code::BranchUnfounded, branch, message, Remedy::CutFromAccepted)
}

pub fn line_redrawn(branch: &str, joint: GitId) -> Finding {
    let message = Message::LineRedrawn { branch: branch.into(), commit: joint.short() };
    Finding::new(Code::BranchRewound, branch, message, Remedy::BuildOnTip)
}

pub fn line_loses_adoption(branch: &str, adoption: GitId) -> Finding {
    let message = Message::LineLosesAdoption { branch: branch.into(), commit: adoption.short() };
    Finding::new(Code::BranchRewound, branch, message, Remedy::BuildOnTip)
}

pub fn oversized(branch: &str, object: GitId, mebibytes: usize) -> Finding {
    let message = Message::ObjectOversized { branch: branch.into(), object, mebibytes };
    Finding::new(Code::ObjectOversized, branch, message, Remedy::DropOversized)
}

pub fn policy_rival(version: Digest) -> Finding {
    let message = Message::PolicyRival { version: version.short() };
    Finding::new(Code::PolicyUnfit, version.short(), message, Remedy::DropRival)
}

pub fn policy_signer_lapsed(admin: Identity) -> Finding {
    Finding::new(Code::KeyLapsed, &admin, Message::PolicySignerLapsed { admin: admin.clone() }, Remedy::DropRival)
}

pub fn pushed_together(branch: &str) -> Finding {
    let message = Message::PushedTogether { branch: branch.into() };
    Finding::new(Code::PushedTogether, branch, message, Remedy::PushRecordsFirst).with_command("sync")
}
