//! Where one delivery stands, and what this person can do about it.

use std::{
    collections::{BTreeSet, HashMap},
    time::Instant,
};

use askama::Template;

use super::entrance;
use crate::{
    chain::report::gather_dossier_within,
    desk::{
        guard, layout,
        person::{Membership, Person},
        place::{Located, Place},
        visit::{Failure, Outcome, Visit},
    },
    documents::Kind,
    gate::{Code, Ledger, Stage, Step},
    language::{phrase, term},
    load::Reach,
    names::{Digest, Phase, Role, Slug},
    pages::{
        Tone,
        diff::PageBudget,
        report::{Dossier, desk_page},
    },
    policy::Key,
    record::{Approval, Verified},
    say,
    workflow::{Error, Workspace},
};

#[derive(Template)]
#[template(path = "dossier.html", config = "src/desk/askama.toml")]
struct DossierPage {
    /// What this person has just done.
    done: Option<(Tone, &'static str)>,
    actions: Vec<Action>,
    /// For each approval that they can take back, the form's address and title.
    withdrawals: Vec<(String, String)>,
    body: String,
}

struct Action {
    address: String,
    text: String,
    is_due: bool,
}

pub fn show(visit: &Visit, person: &Person<'_>) -> Outcome {
    let (member, done) = (person.membership(visit)?, visit.optional("done")?);
    // Another copy of the desk may have taken the record.
    if done.is_some() && guard::FORMS.admit(&person.identity).is_ok() {
        member.repository.refresh(Instant::now());
    }
    let workspace = member.workspace()?;
    let (place, target) = match Place::locate(visit, member, &workspace)? {
        Located::One(place, target) => (place, target),
        Located::Several(places) => return entrance::choose_branch(visit, person, &places, ""),
    };
    let file = visit.optional::<Digest>("file")?;
    let dossier = match gather_dossier_within(
        &workspace,
        &place.slug,
        &target,
        file.map_or_else(PageBudget::desk, PageBudget::only),
    ) {
        Err(Error::Refused(findings)) if findings.iter().all(|it| it.code == Code::DeliveryUnknown) => {
            return without_dossier(visit, person, &workspace, &place, Failure::NotFound);
        }
        Err(error) => return without_dossier(visit, person, &workspace, &place, error.into()),
        Ok(dossier) => dossier,
    };
    if let Some(file) = file {
        let page = desk_page(&dossier, "").only_file(file).ok_or(Failure::NotFound)?;
        return layout::page(visit, Some(person), page.name(), &page.html_body()?);
    }
    let page = desk_page(&dossier, &place.address_of("", &[("file", "")]));
    let done = match done {
        Some(record) => what_was_done(&ledger_of(&workspace, &dossier)?, member, Some(&dossier), record),
        None => None,
    };
    let (actions, withdrawals) =
        (actions(member, &place, &dossier), withdrawals(&workspace, member, &place, &dossier)?);
    layout::page(
        visit,
        Some(person),
        page.name(),
        &DossierPage { done, actions, withdrawals, body: page.html_body()? }.render()?,
    )
}

/// A branch that is broken or deleted can come back with its approvals, so those can still be withdrawn.
fn without_dossier(
    visit: &Visit,
    person: &Person<'_>,
    workspace: &Workspace,
    place: &Place,
    failure: Failure,
) -> Outcome {
    let member = person.membership(visit)?;
    let ledger = workspace.loader()?.records(workspace.repo.objects(), [&place.slug], Reach::SinceApprovals)?.ledger;
    let done = visit.optional("done")?.and_then(|record| what_was_done(&ledger, member, None, record));
    let phases: BTreeSet<Phase> = unwithdrawn(&ledger, member).into_values().collect();
    if done.is_none() && phases.is_empty() {
        return Err(failure);
    }
    let withdrawals = phases.into_iter().map(|phase| withdrawal(place, &Stage::Approval(phase))).collect();
    let main = DossierPage { done, actions: Vec::new(), withdrawals, body: entrance::problem_body(&failure)? };
    layout::page(visit, Some(person), phrase("desk.cannot-be-shown"), &main.render()?)
}

/// Anyone can write a link, so it says only what the remote's ledger holds, signed with this person's key.
fn what_was_done(
    ledger: &Ledger,
    member: &Membership<'_>,
    dossier: Option<&Dossier>,
    id: Digest,
) -> Option<(Tone, &'static str)> {
    macro_rules! holds {
        ($kind:ident) => {
            (ledger.values().flat_map(|records| &records.$kind))
                .any(|it| it.id() == id && it.verified().is_some_and(|it| it.keys().contains(&member.key)))
        };
    }
    let counts = dossier.iter().flat_map(|it| &it.steps).flat_map(|step| &step.counted).any(|it| it.record == id);
    let is_review = dossier.and_then(|it| it.assessment.review.as_ref()).is_some_and(|review| review.record == id);
    let said = [
        (holds!(approvals) && counts, phrase("desk.you-signed")),
        (holds!(objections), phrase("desk.you-objected")),
        (holds!(withdrawals), phrase("desk.you-withdrew")),
        (is_review, phrase("desk.review-recorded")),
    ];
    let cancelled = || holds!(approvals).then(|| (Tone::Warning, phrase("desk.signed-in-vain")));
    said.into_iter().find_map(|(is_so, text)| is_so.then_some((Tone::Good, text))).or_else(cancelled)
}

fn ledger_of(workspace: &Workspace, dossier: &Dossier) -> Outcome<Ledger> {
    let slugs: Vec<&Slug> = dossier.spec.implements.iter().chain([&dossier.progress.delivery]).collect();
    Ok(workspace.loader()?.records(workspace.repo.objects(), slugs, Reach::SinceApprovals)?.ledger)
}

/// The approvals that this person has signed, and not withdrawn since.
fn unwithdrawn(ledger: &Ledger, member: &Membership<'_>) -> HashMap<Digest, Phase> {
    let policy = &member.current.trust.policy;
    let is_theirs = |key: &Key| policy.enrolled(key).is_some_and(|signer| signer.identity == member.identity);
    let mut found = HashMap::new();
    for records in ledger.values() {
        let withdrawals = records.withdrawals.iter();
        let withdrawals: Vec<_> =
            withdrawals.filter(|it| it.verified().is_some_and(|it| it.keys().iter().any(is_theirs))).collect();
        let stands = |approval: Verified<'_, Approval>| {
            let Approval { phase, after_withdrawals, .. } = approval.claims();
            approval.keys().iter().any(|key| is_theirs(key) && !policy.is_revoked(key))
                && withdrawals.iter().all(|it| it.unverified().phase != *phase || after_withdrawals.contains(&it.id()))
        };
        let standing = records.approvals.iter().filter(|it| it.verified().is_some_and(stands));
        found.extend(standing.map(|it| (it.id(), it.unverified().phase.clone())));
    }
    found
}

/// A landed spec can still be approved again or stopped, since its parts rest on it.
fn is_open(dossier: &Dossier) -> bool {
    dossier.landed.is_none() || dossier.spec.kind == Kind::Spec
}

fn actions(member: &Membership<'_>, place: &Place, dossier: &Dossier) -> Vec<Action> {
    let mut actions = Vec::new();
    for step in dossier.steps.iter().filter(|step| is_open(dossier) && step.manifest.is_some()) {
        let is_next = dossier.progress.step.as_ref() == Some(&step.stage);
        let (text, is_due) = match &step.stage {
            Stage::Review if !member.signs_as(Role::Qa) || step.needed == 0 => continue,
            Stage::Review if step.counted.is_empty() => (phrase("desk.write-the-review").into(), is_next),
            Stage::Review => (phrase("desk.revise-the-review").into(), false),
            Stage::Approval(phase) if member.signs_as(phase.kind().role()) => {
                let is_ready = dossier.to_sign.iter().any(|it| it.phase == *phase);
                match is_ready && step.waiting_for.contains(&member.identity) {
                    true => (say!("desk.sign-the", phase = term(phase)), true),
                    false => (say!("desk.object-to-the", phase = term(phase)), false),
                }
            }
            _ => continue,
        };
        actions.push(Action { address: place.step_address(&step.stage), text, is_due });
    }
    actions.sort_by_key(|action| !action.is_due);
    actions
}

/// An approval that does not count now is offered too, since undoing an edit would bring it back.
fn withdrawals(
    workspace: &Workspace,
    member: &Membership<'_>,
    place: &Place,
    dossier: &Dossier,
) -> Outcome<Vec<(String, String)>> {
    let steps = || dossier.steps.iter().filter(|step| is_open(dossier) && matches!(step.stage, Stage::Approval(_)));
    let own = match steps().all(|step| step.rejected.is_empty()) {
        true => HashMap::new(),
        false => unwithdrawn(&ledger_of(workspace, dossier)?, member),
    };
    let signed = steps().filter(|step| {
        step.counted.iter().any(|signature| signature.identity.as_ref() == Some(&member.identity))
            || step.rejected.iter().any(|it| own.contains_key(&it.record))
    });
    let form = |step: &Step| {
        let holder = step
            .inherited_from
            .clone()
            .map_or_else(|| place.clone(), |slug| Place { slug, branch: None, ..place.clone() });
        withdrawal(&holder, &step.stage)
    };
    Ok(signed.map(form).collect())
}

fn withdrawal(place: &Place, stage: &Stage) -> (String, String) {
    (place.address_of(&format!("/{stage}/withdraw"), &[]), say!("desk.withdraw-from-the", phase = term(stage)))
}
