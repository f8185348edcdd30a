//! Where one delivery stands, and what this person can do about it.

use std::time::Instant;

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
    gate::{Code, Stage, Step},
    language::{phrase, term},
    load::Reach,
    names::{Digest, Role, Slug},
    pages::{
        diff::PageBudget,
        report::{Dossier, desk_page},
    },
    say,
    workflow::{Error, Workspace},
};

#[derive(Template)]
#[template(path = "dossier.html", config = "src/desk/askama.toml")]
struct DossierPage {
    /// What this person has just done.
    done: Option<&'static str>,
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
            return Err(Failure::NotFound);
        }
        dossier => dossier?,
    };
    if let Some(file) = file {
        let page = desk_page(&dossier, "").only_file(file).ok_or(Failure::NotFound)?;
        return layout::page(visit, Some(person), page.name(), &page.html_body()?);
    }
    let page = desk_page(&dossier, &place.address_of("", &[("file", "")]));
    let done = done.map(|record| what_was_done(&workspace, member, &dossier, record)).transpose()?.flatten();
    let (actions, withdrawals) = (actions(member, &place, &dossier), withdrawals(member, &place, &dossier));
    layout::page(
        visit,
        Some(person),
        page.name(),
        &DossierPage { done, actions, withdrawals, body: page.html_body()? }.render()?,
    )
}

/// Anyone can write a link, so it says only what the remote's ledger holds, signed with this person's key.
fn what_was_done(
    workspace: &Workspace,
    member: &Membership<'_>,
    dossier: &Dossier,
    id: Digest,
) -> Outcome<Option<&'static str>> {
    let slugs: Vec<&Slug> = dossier.spec.implements.iter().chain([&dossier.progress.delivery]).collect();
    let ledger = workspace.loader()?.records(workspace.repo.objects(), slugs, Reach::SinceApprovals)?.ledger;
    macro_rules! holds {
        ($kind:ident) => {
            (ledger.values().flat_map(|records| &records.$kind))
                .any(|it| it.id() == id && it.verified().is_some_and(|it| it.keys().contains(&member.key)))
        };
    }
    let counts = dossier.steps.iter().flat_map(|step| &step.counted).any(|it| it.record == id);
    let is_review = dossier.assessment.review.as_ref().is_some_and(|review| review.record == id);
    let said = [
        (holds!(approvals) && counts, phrase("desk.you-signed")),
        (holds!(objections), phrase("desk.you-objected")),
        (holds!(withdrawals), phrase("desk.you-withdrew")),
        (is_review, phrase("desk.review-recorded")),
    ];
    Ok(said.into_iter().find_map(|(is_so, text)| is_so.then_some(text)))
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

fn withdrawals(member: &Membership<'_>, place: &Place, dossier: &Dossier) -> Vec<(String, String)> {
    let signed = dossier.steps.iter().filter(|step| {
        is_open(dossier) && step.counted.iter().any(|signature| signature.identity.as_ref() == Some(&member.identity))
    });
    let form = |step: &Step| {
        let holder = step
            .inherited_from
            .clone()
            .map_or_else(|| place.clone(), |slug| Place { slug, branch: None, ..place.clone() });
        (
            holder.address_of(&format!("/{}/withdraw", step.stage), &[]),
            say!("desk.withdraw-from-the", phase = term(&step.stage)),
        )
    };
    signed.map(form).collect()
}
