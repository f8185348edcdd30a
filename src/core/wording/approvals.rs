//! Why approvals and receipts are lacking, and whom to ask.

use std::collections::BTreeSet;

use super::{Code, Finding, Objection, Rejected, warnings::junk};
use crate::{
    documents::{Kind, ReviewFinding},
    names::{Identity, Phase, RepoPath, Slug, Timestamp},
    policy::{Credential, Policy, Unauthorized},
    record::{Approval, Records},
    subject::{Change, Manifest},
    text::listed,
};

/// A phase that has too few approvals.
pub struct Shortfall<'a> {
    pub slug: &'a Slug,
    pub phase: &'a Phase,
    pub counted: usize,
    pub missing: usize,
    pub rejected: &'a [Rejected],
    pub waiting_for: &'a [Identity],
    /// For each lane of the delivery's kind, the paths that lie outside it.
    pub lanes: Vec<(Kind, Vec<&'a RepoPath>)>,
}

impl Shortfall<'_> {
    pub fn explain(&self, records: &Records, policy: Option<&Policy>, now: Timestamp) -> Finding {
        let (phase, role) = (self.phase, self.phase.kind().role());
        let (code, message) = match self.rejected.iter().min_by_key(|rejected| rejected.code) {
            _ if self.counted > 0 => {
                (Code::QuorumShort, format!("the {phase} needs {} more from {role}", self.missing))
            }
            Some(rejected) if rejected.code == Code::ApprovalStale => (rejected.code, rejected.reason.clone()),
            Some(rejected) => (rejected.code, format!("no approval of the {phase} counts: {}", rejected.reason)),
            None => (Code::ApprovalMissing, format!("the {phase} is not approved")),
        };
        let (remedy, command) = policy.map_or_else(|| self.local_remedy(), |policy| self.remedy(policy, now));
        let missed =
            self.lanes.iter().filter(|(_, paths)| matches!(phase, Phase::Spec | Phase::Plan) && !paths.is_empty());
        let lanes = missed.map(|(kind, paths)| format!("the {kind} lane does not cover {}", listed(paths)));
        let finding =
            Finding::new(code, phase, message, remedy).with_details(lanes.chain(reasons(self.rejected, records)));
        command.into_iter().fold(finding, Finding::with_command)
    }

    fn remedy(&self, policy: &Policy, now: Timestamp) -> (String, Option<String>) {
        let Self { slug, phase, waiting_for, .. } = *self;
        let (role, names) = (phase.kind().role(), listed(waiting_for));
        let has_key = |(holder, credential)| matches!(credential, Credential::Key(_)) && waiting_for.contains(holder);
        if waiting_for.is_empty() {
            (format!("Nobody who may sign it is enrolled for {role}: enrol someone."), None)
        } else if policy.usable(role, now).any(has_key) {
            let terms = if matches!(phase, Phase::Exception(_)) { " --expires DATE --reason TEXT" } else { "" };
            (format!("Ask {names} ({role}) to sign."), Some(format!("approve {slug} {phase}{terms}")))
        } else {
            let remedy = format!("Ask {names} ({role}) to approve on the forge, with its marker.");
            (remedy, Some(format!("approval-subject {slug} {phase}")))
        }
    }

    fn local_remedy(&self) -> (String, Option<String>) {
        let shown_by = match self.phase {
            Phase::Spec | Phase::Plan => format!("proposal {}", self.slug),
            Phase::Decision(_) => "proposal contract".into(),
            Phase::Acceptance => format!("report {}", self.slug),
            Phase::Exception(_) => return ("Deferring a finding needs a policy.".into(), None),
        };
        ("Read it and accept it.".into(), Some(shown_by))
    }
}

/// Why each record did not count. A damaged file may be the very record that is missing, so it is named too.
pub(super) fn reasons(rejected: &[Rejected], records: &Records) -> Vec<String> {
    let rejected = rejected.iter().map(|it| format!("record {} does not count: {}", it.record.short(), it.reason));
    rejected.chain(junk(records)).collect()
}

pub fn unauthorized(refusal: Unauthorized) -> Objection {
    let code = match refusal {
        Unauthorized::Revoked { .. } => Code::KeyRevoked,
        Unauthorized::NotEnrolled { .. } => Code::SignerUnknown,
        Unauthorized::Lapsed { .. } => Code::KeyLapsed,
        Unauthorized::WrongRole { .. } => Code::RoleMismatch,
        Unauthorized::NotHardware { .. } => Code::KeyNotHardware,
    };
    (code, refusal.to_string())
}

pub fn may_not_sign(slug: &Slug, phase: &Phase, (code, reason): Objection) -> Finding {
    let remedy = format!("Sign with the key of someone else who is enrolled for {}.", phase.kind().role());
    Finding::new(code, phase, reason, remedy).of(slug)
}

/// The objection to an approval of other content than `wanted`.
pub fn stale(wanted: &Manifest, approval: &Approval) -> Objection {
    let changed = listed(differences(wanted, &approval.manifest));
    (Code::ApprovalStale, format!("{changed} changed since {} signed the {}", approval.identity, approval.phase))
}

/// The names of what differs between two manifests. Paths come first, since they are what people changed.
pub fn differences(now: &Manifest, signed: &Manifest) -> Vec<String> {
    let none = Change::default();
    let paths = now.change().unwrap_or(&none).differing(signed.change().unwrap_or(&none));
    let names: BTreeSet<&String> = now.parts().keys().chain(signed.parts().keys()).collect();
    let parts = names.into_iter().filter(|name| now.parts().get(*name) != signed.parts().get(*name));
    paths.into_iter().map(RepoPath::to_string).chain(parts.cloned()).collect()
}

/// When code changes after acceptance, the run and the review go stale with it. The changed code is the cause, so it
/// takes the place of the first such echo, whose remedy is still the next thing to do.
pub fn name_what_changed<'a>(
    echo: &mut Finding,
    cause: &Finding,
    change: &Change,
    acceptances: impl Iterator<Item = &'a Approval>,
) {
    if cause.code != Code::ApprovalStale || !matches!(echo.code, Code::EvidenceStale | Code::ReviewStale) {
        return;
    }
    let signed: Vec<&Approval> = acceptances.collect();
    let was_accepted = signed.iter().any(|approval| approval.manifest.change() == Some(change));
    if let Some(latest) = signed.iter().max_by_key(|approval| approval.signed_at).filter(|_| !was_accepted) {
        let paths = latest.manifest.change().map(|then| change.differing(then)).unwrap_or_default();
        echo.message = format!("{} changed since {} signed the acceptance", listed(paths), latest.identity);
        echo.remedy = format!("Undo that, or take it through again. {}", echo.remedy);
        echo.details.clone_from(&cause.details);
        (echo.code, echo.about) = (cause.code, cause.about.clone());
    }
}

/// Rewords the lack of an exception as the review's finding that is open.
pub fn name_open_finding(lacking: &mut Finding, ReviewFinding { id, severity, text, .. }: &ReviewFinding) {
    let open = format!("finding {id} [{severity}] is open: {text}");
    if lacking.code.is_absence() {
        (lacking.code, lacking.message) = (Code::FindingOpen, open);
    } else {
        lacking.details.insert(0, open);
    }
    lacking.remedy = format!("Mend it and have it reviewed again, or defer it. {}", lacking.remedy);
}

pub fn receipt_missing(slug: &Slug, rejected: &[Rejected], records: &Records) -> Finding {
    Finding::new(Code::ReceiptMissing, "receipt", "the policy needs a signed receipt", "Have release or CI deliver it.")
        .with_details(reasons(rejected, records))
        .with_command(format!("deliver {slug} --key FILE"))
}
