//! A person's own passkeys: listing them, adding one, and reporting one as lost.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use axum::response::IntoResponse;

use super::{
    ceremony::{Ceremony, Proven, remember, remembered},
    proposal::{MAX_TRIES, check_usable, lists, propose, revocation},
};
use crate::{
    admin::{
        requests::{Enrolment, PasskeyChange, Request},
        versions::Administration,
    },
    desk::{
        layout,
        person::{Membership, Person},
        script::Next,
        visit::{Failure, Outcome, Visit},
    },
    language::{listed, phrase, term},
    names::Timestamp,
    pages::html::shown,
    policy::{Fingerprint, Key, Policy, Signer},
    say,
    workflow::Workspace,
};

#[derive(Template)]
#[template(path = "me.html", config = "src/desk/askama.toml")]
struct OwnPage<'a> {
    person: &'a Person<'a>,
    /// The passkey that this browser had proposed, while it waits.
    to_confirm: Option<Fingerprint>,
    passkeys: BTreeMap<Fingerprint, Listing>,
}

/// One passkey, in all of the person's repositories.
#[derive(Default)]
struct Listing {
    is_in_use: bool,
    /// The policy has no name for a device, so this is what tells two apart.
    added: Option<Timestamp>,
    /// What it is in each repository.
    standings: Vec<String>,
    can_be_reported: bool,
}

pub fn show(visit: &Visit, person: &Person<'_>) -> Outcome {
    let (mut page, own) = (OwnPage { person, to_confirm: None, passkeys: BTreeMap::new() }, remembered(visit));
    for member in person.memberships.iter().filter(|member| member.is_readable()) {
        let (workspace, policy, repository) = (member.workspace()?, &member.current.trust.policy, member.title());
        let requests = Administration::of(&workspace)?.requests()?;
        let chain = member.current.trust.anchor.chain(workspace.repo.objects())?;
        for (signer, key, end) in policy.keys().filter(|(signer, key, _)| is_theirs(member, signer, key)) {
            let listing = page.passkeys.entry(key.fingerprint()).or_default();
            listing.is_in_use |= *key == member.key;
            let first = chain.versions().iter().find(|it| it.policy.keys().any(|(_, listed, _)| listed == key));
            listing.added =
                listing.added.into_iter().chain(first.and_then(|it| Some(it.policy.proposed.as_ref()?.at))).min();
            listing.standings.push(if policy.is_revoked(key) {
                say!("desk.passkey-revoked", repository)
            } else if is_reported(&requests, &key.fingerprint()) {
                say!("desk.passkey-reported", repository)
            } else if end.is_some_and(|end| end <= workspace.now) {
                say!("desk.passkey-ended", repository)
            } else {
                listing.can_be_reported = true;
                say!("desk.passkey-counts", repository, roles = listed(signer.roles.iter().map(term)))
            });
        }
        for fingerprint in waiting_for(member, &requests) {
            let is_own = own.as_ref() == Some(&fingerprint);
            let standing = if is_own {
                say!("desk.passkey-waits", repository)
            } else {
                say!("desk.other-passkey-waits", repository)
            };
            page.passkeys.entry(fingerprint).or_default().standings.push(standing);
            page.to_confirm = page.to_confirm.or(own.clone().filter(|_| is_own));
        }
    }
    layout::page(visit, Some(person), phrase("desk.your-passkeys"), &page.render()?)
}

/// The new passkey gets, in each repository, what the one that asks for it has there.
pub fn add(visit: &Visit, person: &Person<'_>) -> Outcome {
    let first = person.memberships.first().ok_or(Failure::Stranger)?;
    // Nobody should make a passkey that cannot be proposed.
    for member in person.memberships.iter().filter(|_| visit.text("answer").is_empty()) {
        check_room(member, &Administration::of(&member.workspace_to_sign()?)?.requests()?)?;
    }
    Ceremony::run(visit, |ceremony| {
        let new = ceremony.new_passkey(&person.identity, &person.name, Some(&first.credential))?;
        for member in &person.memberships {
            addition(member, &member.workspace_to_sign()?, &new)?;
        }
        ceremony.consent(first, &format!("add {}", new.key.fingerprint()))?;
        for member in &person.memberships {
            propose(member.repository, |workspace, requests| {
                if waiting_for(member, requests).contains(&new.key.fingerprint()) {
                    return Ok(None);
                }
                check_room(member, requests)?;
                addition(member, workspace, &new).map(Some)
            })?;
        }
        Ok(remember(visit, &new.key))
    })
}

/// Every repository is told, even if one cannot be.
pub fn report_lost(visit: &Visit, person: &Person<'_>) -> Outcome {
    let lost: Fingerprint = visit.required("key")?;
    let holds_it = |member: &&Membership<'_>| {
        let mut keys = member.current.trust.policy.keys();
        keys.any(|(signer, key, _)| is_theirs(member, signer, key) && key.fingerprint() == lost)
    };
    let concerned: Vec<_> = person.memberships.iter().filter(holds_it).collect();
    let first = concerned.first().ok_or(Failure::NotFound)?;
    Ceremony::run(visit, |ceremony| {
        ceremony.consent(first, &format!("revoke {lost}"))?;
        let report = |member: &&Membership<'_>| {
            propose(member.repository, |workspace, requests| {
                let is_done = workspace.require_policy()?.revoked_keys.contains(&lost) || is_reported(requests, &lost);
                (!is_done).then(|| revocation(workspace, Some(&lost))).transpose()
            })
        };
        concerned.iter().map(report).fold(Ok(()), Outcome::and)?;
        Ok(Next::Go(None).into_response())
    })
}

fn addition(member: &Membership<'_>, workspace: &Workspace, new: &Proven) -> Outcome<PasskeyChange> {
    let policy: &Policy = workspace.require_policy()?;
    let asker = policy.keys().find(|(_, key, _)| **key == member.key && !policy.is_revoked(key));
    let (Signer { identity, name, roles, .. }, _, valid_until) = asker.ok_or(Failure::Stranger)?;
    if lists(policy, &new.key.fingerprint()) {
        return Err(Failure::Mistake(phrase("desk.enrolled-already").into()));
    }
    let (identity, name, roles, key) = (identity.clone(), name.clone(), roles.clone(), new.key.clone());
    let change =
        PasskeyChange { added: vec![Enrolment { identity, name, roles, key, valid_until }], ..Default::default() };
    check_usable(workspace, &change, new).map(|()| change)
}

fn check_room(member: &Membership<'_>, requests: &[Request]) -> Outcome<()> {
    match waiting_for(member, requests).len() {
        count @ MAX_TRIES.. => Err(Failure::Mistake(say!("desk.too-many-wait", count))),
        _ => Ok(()),
    }
}

fn is_theirs(member: &Membership<'_>, signer: &Signer, key: &Key) -> bool {
    signer.identity == member.identity && key.is_passkey()
}

fn waiting_for(member: &Membership<'_>, requests: &[Request]) -> BTreeSet<Fingerprint> {
    let added = requests.iter().filter(|request| request.waits).flat_map(|request| &request.change.added);
    added.filter(|it| it.identity == member.identity).map(|it| it.key.fingerprint()).collect()
}

/// A request that also enrols a passkey does not count, since an admin may have reason to leave that one unsigned.
fn is_reported(requests: &[Request], key: &Fingerprint) -> bool {
    requests.iter().any(|it| it.waits && it.change.added.is_empty() && it.change.revoked.contains(key))
}
