//! Why approvals and receipts are lacking, and whom to ask.

use super::{
    Changed, Code, Detail, Finding, Message, Rejected, Rejection, Remedy, differences,
    objections::{MOST_NAMED, overrule_option},
    warnings::junk,
};
use crate::{
    documents::ReviewFinding,
    language::List,
    names::{Digest, Identity, Phase, Slug, Timestamp},
    policy::{Credential, Policy},
    record::{Approval, Records},
    subject::{Change, Manifest},
};

/// A phase that has too few approvals.
pub struct Shortfall<'a> {
    pub slug: &'a Slug,
    pub phase: &'a Phase,
    pub counted: usize,
    pub missing: usize,
    pub rejected: &'a [Rejected],
    pub waiting_for: &'a [Identity],
    /// The same, for a sentence.
    pub people: List<Identity>,
    /// The objections that another approval must overrule.
    pub objections: Vec<Digest>,
    /// Why the delivery misses the lanes of its kind.
    pub lanes: Vec<Detail>,
}

impl Shortfall<'_> {
    pub fn explain(&self, records: &Records, policy: Option<&Policy>, now: Timestamp) -> Finding {
        let (phase, role) = (self.phase, self.phase.kind().role());
        let message = |reason: Rejection| match reason.code() {
            Code::Late => Message::Late { phase: phase.clone(), reason },
            _ => Message::NoApprovalCounts { phase: phase.clone(), reason },
        };
        if let Some(finding) = lateness(phase, self.rejected, records, message) {
            return finding;
        }
        let (code, message) = match self.rejected.iter().min_by_key(|rejected| rejected.code) {
            _ if self.counted > 0 => {
                (Code::QuorumShort, Message::QuorumShort { phase: phase.clone(), count: self.missing, role })
            }
            Some(rejected) if rejected.code == Code::ApprovalStale => (rejected.code, rejected.reason.clone().into()),
            Some(Rejected { code, reason, .. }) => {
                (*code, Message::NoApprovalCounts { phase: phase.clone(), reason: reason.clone() })
            }
            None => (Code::ApprovalMissing, Message::NotApproved { phase: phase.clone() }),
        };
        let (remedy, command) = policy.map_or_else(|| self.local_remedy(), |policy| self.remedy(policy, now));
        let lanes = self.lanes.iter().filter(|_| matches!(phase, Phase::Spec | Phase::Plan)).cloned();
        let finding =
            Finding::new(code, phase, message, remedy).with_details(lanes.chain(reasons(self.rejected, records)));
        command.into_iter().fold(finding, Finding::with_command)
    }

    fn remedy(&self, policy: &Policy, now: Timestamp) -> (Remedy, Option<String>) {
        let Self { slug, phase, waiting_for, .. } = *self;
        let (role, people) = (phase.kind().role(), self.people.clone());
        let has_key = |(holder, credential)| matches!(credential, Credential::Key(_)) && waiting_for.contains(holder);
        if waiting_for.is_empty() {
            (Remedy::EnrolSomeone { role }, None)
        } else if policy.usable(role, now).any(has_key) {
            let terms = if matches!(phase, Phase::Exception(_)) { " --expires DATE --reason TEXT" } else { "" };
            let overrule = overrule_option(self.objections.iter().copied().take(MOST_NAMED));
            (Remedy::AskToSign { people, role }, Some(format!("approve {slug} {phase}{terms}{overrule}")))
        } else {
            let overrule = if self.objections.is_empty() { "" } else { " --overrule" };
            (Remedy::AskOnForge { people, role }, Some(format!("approval-subject {slug} {phase}{overrule}")))
        }
    }

    fn local_remedy(&self) -> (Remedy, Option<String>) {
        let shown_by = match self.phase {
            Phase::Spec | Phase::Plan => format!("proposal {}", self.slug),
            Phase::Decision(_) => "proposal contract".into(),
            Phase::Acceptance => format!("report {}", self.slug),
            Phase::Exception(_) | Phase::Ratification => return (Remedy::DeferringNeedsPolicy, None),
        };
        (Remedy::ReadAndAccept, Some(shown_by))
    }
}

/// The finding about a record that came after the merge, or may have. No new record can mend either.
pub(super) fn lateness(
    about: impl ToString,
    rejected: &[Rejected],
    records: &Records,
    message: impl FnOnce(Rejection) -> Message,
) -> Option<Finding> {
    let late = rejected.iter().find(|it| it.code == Code::Late).map(|it| (it, Remedy::RatifyOrRevert));
    let doubtful = || rejected.iter().find(|it| matches!(it.reason, Rejection::TipUnknown { .. }));
    let (first, remedy) = late.or_else(|| Some((doubtful()?, Remedy::FetchOrRatify)))?;
    let details = reasons(rejected, records).into_iter().filter(|_| rejected.len() > 1);
    Some(Finding::new(Code::Late, about, message(first.reason.clone()), remedy).with_details(details))
}

/// Why each record did not count. A damaged file may be the very record that is missing, so it is named too.
pub(super) fn reasons(rejected: &[Rejected], records: &Records) -> Vec<Detail> {
    let rejected = rejected.iter().map(|it| Detail::Rejected { record: it.record.short(), reason: it.reason.clone() });
    rejected.chain(junk(records)).collect()
}

pub fn may_not_sign(slug: &Slug, phase: &Phase, reason: Rejection) -> Finding {
    Finding::new(reason.code(), phase, reason.into(), Remedy::SignAsSomeoneElse { role: phase.kind().role() }).of(slug)
}

/// The rejection of an approval of other content than `wanted`.
pub fn stale(wanted: &Manifest, approval: &Approval) -> Rejection {
    changed_since(differences(wanted, &approval.manifest).into_iter().collect(), approval)
}

fn changed_since(changed: List<Changed>, approval: &Approval) -> Rejection {
    let (identity, phase) = (approval.identity.clone(), approval.phase.clone());
    // Only an approval made with no policy, and so with no key, names its channel.
    match approval.channel {
        Some(_) => Rejection::StaleUnsigned { changed, identity, phase },
        None => Rejection::Stale { changed, identity, phase },
    }
}

/// When code changes after acceptance, the run and the review go stale too. This rewords `echo`, the finding about one
/// of those, to name the changed paths, which are the root cause. Its remedy is still the next thing to do. Each
/// acceptance comes with the change as it is now, less what carries.
pub fn name_what_changed<'a>(
    echo: &mut Finding,
    cause: &Finding,
    acceptances: impl Iterator<Item = (&'a Approval, &'a Change)>,
) {
    if cause.code != Code::ApprovalStale || !matches!(echo.code, Code::EvidenceStale | Code::ReviewStale) {
        return;
    }
    let signed: Vec<_> = acceptances.collect();
    let was_accepted = signed.iter().any(|(approval, change)| approval.manifest.change() == Some(change));
    if let Some((latest, change)) = signed.iter().max_by_key(|(it, _)| it.signed_at).filter(|_| !was_accepted) {
        let paths = latest.manifest.change().map(|then| change.differing(then)).unwrap_or_default();
        echo.message = changed_since(List::from_iter(paths).map(Changed::from), latest).into();
        echo.remedy = Remedy::UndoOr { next: echo.remedy.clone().into() };
        echo.details.clone_from(&cause.details);
        (echo.code, echo.about) = (cause.code, cause.about.clone());
    }
}

/// Rewords a finding that an exception is missing, so that it names the review's open finding.
pub fn name_open_finding(lacking: &mut Finding, ReviewFinding { id, severity, text, .. }: &ReviewFinding) {
    let open = Message::FindingOpen { id: id.clone(), severity: *severity, text: text.clone() };
    if lacking.code.is_absence() {
        (lacking.code, lacking.message) = (Code::FindingOpen, open);
    } else {
        lacking.details.insert(0, open.into());
    }
    lacking.remedy = Remedy::MendOrDefer { next: lacking.remedy.clone().into() };
}

pub fn receipt_missing(slug: &Slug, rejected: &[Rejected], records: &Records) -> Finding {
    Finding::new(Code::ReceiptMissing, "receipt", Message::ReceiptMissing, Remedy::HaveItDelivered)
        .with_details(reasons(rejected, records))
        .with_command(format!("deliver {slug} --key FILE"))
}
