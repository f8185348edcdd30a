//! Approving, objecting and withdrawing with a passkey.
//!
//! Each form comes twice. The first time the record is drafted, and the passkey is asked to sign it. The second time it
//! is drafted again from what the remote holds then, so the signature fits only if nothing that it binds has changed.

use std::time::Duration;

use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};

use super::{
    person::{Membership, Person},
    place::{Located, Place},
    script::{Answer, Binary, Next, garbled, pack, unpack},
    session::is_within,
    visit::{Failure, Outcome, Visit},
};
use crate::{
    chain::{
        approve::{Intent, Overruling, confirm_counts, draft_approval, ready_offer},
        reject::draft_objection,
        review::empty_review_for,
        withdraw::draft_withdrawal,
    },
    language::{Worded, phrase},
    names::{Digest, GitId, Phase, Timestamp},
    record::{Approval, Claims, Draft, NAMESPACE, Objection, Sealed, Terms, Withdrawal},
    say,
    workflow::{Error, Target, Workspace},
};

/// How long a person may take over their passkey.
const TICKET_LIFE: time::Duration = time::Duration::minutes(10);
/// How long success is held back, so that the next page's inbox already shows it.
const BOARD_PATIENCE: Duration = Duration::from_millis(200);
const MAX_REASON_CHARACTERS: usize = 4_000;

/// What would differ between two drafts of one record. These are the signer's own claims, as at the command line.
#[derive(Clone, Serialize, Deserialize)]
struct Ticket {
    signed_at: Timestamp,
    ledger: Option<GitId>,
    tips: Vec<GitId>,
    nonce: Option<Digest>,
}

/// One sending of a form that signs.
struct Signing<'a> {
    visit: &'a Visit,
    member: &'a Membership<'a>,
    workspace: Workspace,
    place: Place,
    target: Target,
    phase: Phase,
    /// `None` the first time.
    answered: Option<(Answer, Ticket)>,
}

enum Signature {
    Awaited(Next),
    Given(Sealed),
}

pub fn approve(visit: &Visit, person: &Person<'_>) -> Outcome {
    let signing = Signing::begin(visit, person)?;
    let Signing { member, workspace, place, target, phase, .. } = &signing;
    let (mut inspection, slug) = workspace.inspect(target)?.where_signed(&place.slug, phase)?;
    inspection.read_whole_ledger()?;
    let offer = ready_offer(&inspection, &slug, phase)?;
    let overruled = visit.text("overrule").split_whitespace().map(str::parse).collect::<Result<_, _>>();
    let terms = match phase {
        Phase::Exception(_) => Some(Terms { reason: reason(visit)?.into(), expires: visit.required("expires")? }),
        _ => None,
    };
    let overruling = Overruling::Only(overruled.map_err(|_| garbled())?);
    let intent = Intent { subject: Some(visit.required("subject")?), terms, overruling, ..Intent::default() };
    let drafted = draft_approval(&inspection, &offer, &member.key, intent)?;
    let ticket = signing.ticket(drafted.ledger, &drafted.tips, None);
    let approval =
        Approval { signed_at: ticket.signed_at, ledger: ticket.ledger, tips: ticket.tips.clone(), ..drafted };
    let record = match signing.sign(&approval, &ticket)? {
        Signature::Awaited(next) => return Ok(next.into_response()),
        Signature::Given(record) => record,
    };
    confirm_counts(&mut inspection, &approval, &record)?;
    let review = empty_review_for(&inspection, &offer.chain, &offer.manifest)?;
    drop((inspection, offer));
    // An objection may be pushed just before. The page that this leads to then says that the signature does not count.
    signing.publish("Approve", review, record)
}

pub fn reject(visit: &Visit, person: &Person<'_>) -> Outcome {
    let signing = Signing::begin(visit, person)?;
    let Signing { member, workspace, place, target, phase, .. } = &signing;
    let identity = workspace.authorize(&member.key, &[phase.kind().role()])?;
    let inspection = workspace.inspect(target).ok();
    let drafted = draft_objection(workspace, (&place.slug, phase), identity, reason(visit)?, inspection.as_ref())?;
    let ticket = signing.ticket(drafted.ledger, &drafted.tips, Some(drafted.nonce));
    let objection = Objection {
        signed_at: ticket.signed_at,
        ledger: ticket.ledger,
        tips: ticket.tips.clone(),
        nonce: ticket.nonce.ok_or_else(garbled)?,
        // It is a no to what the page showed, whatever has been pushed since.
        seen: visit.optional("subject")?.or(drafted.seen),
        ..drafted
    };
    drop(inspection);
    signing.conclude("Reject", &objection, &ticket)
}

pub fn withdraw(visit: &Visit, person: &Person<'_>) -> Outcome {
    let signing = Signing::begin(visit, person)?;
    let Signing { member, workspace, place, phase, .. } = &signing;
    let drafted = draft_withdrawal(workspace, &place.slug, phase, reason(visit)?, &member.key, None)?.withdrawal;
    let ticket = signing.ticket(None, &drafted.tips, Some(drafted.nonce));
    let nonce = ticket.nonce.ok_or_else(garbled)?;
    let withdrawal = Withdrawal { signed_at: ticket.signed_at, tips: ticket.tips.clone(), nonce, ..drafted };
    signing.conclude("Withdraw", &withdrawal, &ticket)
}

impl<'a> Signing<'a> {
    fn begin(visit: &'a Visit, person: &'a Person<'a>) -> Outcome<Self> {
        let (member, phase) = (person.membership(visit)?, visit.required::<Phase>("phase")?);
        if phase == Phase::Ratification {
            return Err(Failure::NotFound);
        }
        let ticket =
            unpack::<Ticket>(visit.text("ticket")).filter(|it| is_within(it.signed_at, TICKET_LIFE, visit.now()));
        let answered =
            Answer::of(visit)?.map(|answer| ticket.map(|ticket| (answer, ticket)).ok_or_else(garbled)).transpose()?;
        let workspace = member.workspace_to_sign()?;
        let Located::One(place, target) = Place::locate(visit, member, &workspace)? else { return Err(changed()) };
        Ok(Self { visit, member, workspace, place, target, phase, answered })
    }

    /// The first draft's, whichever draft this is.
    fn ticket(&self, ledger: Option<GitId>, tips: &[GitId], nonce: Option<Digest>) -> Ticket {
        let first = self.answered.as_ref().map(|(_, ticket)| ticket.clone());
        first.unwrap_or_else(|| Ticket { signed_at: self.workspace.now, ledger, tips: tips.into(), nonce })
    }

    fn sign(&self, claims: &impl Claims, ticket: &Ticket) -> Outcome<Signature> {
        let (draft, Membership { key, credential, current, .. }) = (Draft::new(claims)?, self.member);
        let Some((answer, _)) = &self.answered else {
            let (challenge, credential) = (Binary(draft.passkey_challenge()), Some(credential.clone()));
            return Ok(Signature::Awaited(Next::Get { challenge, credential, ticket: pack(ticket) }));
        };
        let (assertion, origin) = (answer.assertion(), &self.visit.origin);
        let refused = |cause: String| Failure::Mistake(say!("desk.not-signed", cause));
        let keys =
            assertion.signers(origin, NAMESPACE, &draft.message()).map_err(|cause| refused(cause.localized()))?;
        if !keys.contains(key) {
            return Err(Failure::Mistake(phrase("desk.another-passkey").into()));
        }
        let admitted = current.trust.policy.log_in(key, assertion.may_be_synced(), self.workspace.now);
        admitted.map_err(|cause| refused(cause.localized()))?;
        Ok(Signature::Given(draft.seal_with_passkey(&assertion, key, origin)?))
    }

    fn conclude(self, verb: &str, claims: &impl Claims, ticket: &Ticket) -> Outcome {
        match self.sign(claims, ticket)? {
            Signature::Awaited(next) => Ok(next.into_response()),
            Signature::Given(record) => self.publish(verb, None, record),
        }
    }

    fn publish(self, verb: &str, review: Option<Sealed>, record: Sealed) -> Outcome {
        let (Membership { repository, identity, .. }, id) = (self.member, record.id);
        let message = format!("{verb} {} {}", record.delivery, self.phase);
        // Many may wait for one push, and each would keep its caches meanwhile.
        drop(self.workspace);
        let pushed = repository.publish(review.into_iter().chain([record]).collect(), message.clone());
        pushed.map_err(|cause| Error::cannot(say!("desk.not-pushed", cause)))?;
        repository.log(&format!("{identity}: {message}, record {id}"));
        repository.await_board(BOARD_PATIENCE);
        Ok(Next::Go(Some(self.place.address_of("", &[("done", &id.to_string())]))).into_response())
    }
}

fn reason(visit: &Visit) -> Outcome<&str> {
    match visit.text("reason") {
        "" => Err(Failure::Mistake(phrase("desk.give-a-reason").into())),
        long if long.chars().count() > MAX_REASON_CHARACTERS => {
            Err(Failure::Mistake(say!("desk.reason-too-long", limit = MAX_REASON_CHARACTERS)))
        }
        reason => Ok(reason),
    }
}

pub fn changed() -> Failure {
    Failure::Mistake(phrase("desk.changed-meanwhile").into())
}
