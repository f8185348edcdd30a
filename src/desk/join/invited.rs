//! Accepting an invitation. Without one that an admin has signed, every answer here is the same.

use std::{collections::BTreeSet, sync::Arc};

use askama::Template;
use axum::response::{IntoResponse, Redirect};

use super::{
    ceremony::{Ceremony, remember, remembered},
    proposal::{MAX_TRIES, check_usable, lists, propose, revocation},
};
use crate::{
    admin::{
        invitation::{Invitation, SignedInvitation},
        requests::Request,
        versions::Administration,
    },
    desk::{
        layout,
        person::{Membership, Person},
        repository::{Current, Repository},
        script::Next,
        visit::{Failure, Outcome, Visit},
    },
    language::{listed, phrase, term},
    names::Digest,
    pages::html::shown,
    policy::{Fingerprint, Key},
    say,
    workflow::Workspace,
};

const COOKIE: &str = "invitation";
const COOKIE_LIFE: time::Duration = time::Duration::days(30);

#[derive(Template)]
#[template(path = "join.html", config = "src/desk/askama.toml")]
struct JoinPage<'a> {
    title: &'a str,
    stage: Stage<'a>,
}

enum Stage<'a> {
    /// The token is in the address's fragment, which only the script can read.
    Unopened {
        at_once: bool,
    },
    Offered {
        token: &'a str,
        invites: String,
        cautions: Vec<String>,
        has_passkey: bool,
    },
    Proposed {
        fingerprint: Fingerprint,
        tell: String,
        cautions: Vec<String>,
    },
    Joined,
    Refused(Vec<String>),
}

/// An invitation that an admin of this repository has signed.
struct Genuine<'a> {
    signed: SignedInvitation,
    repository: &'a Repository,
    current: Arc<Current>,
    /// That admin's name.
    admin: String,
}

/// Where an invitation's link leads.
pub fn arrive(visit: &Visit) -> Outcome {
    render(visit, phrase("desk.your-invitation"), Stage::Unopened { at_once: true })
}

/// The address keeps the token, so that it still works when a chat app hands it to another browser.
pub fn open(visit: &Visit) -> Outcome {
    let token = visit.text("token");
    Genuine::of(visit, token)?;
    let next = Next::Go(Some(format!("/join?i={}#{token}", Digest::of(token).short())));
    Ok(visit.with_cookie(next.into_response(), COOKIE, token, COOKIE_LIFE))
}

pub fn show(visit: &Visit) -> Outcome {
    let is_meant = |token: &String| ["", &Digest::of(token).short()].contains(&visit.text("i"));
    let Some(token) = visit.cookie(COOKIE).filter(is_meant) else {
        return render(visit, phrase("desk.your-invitation"), Stage::Unopened { at_once: false });
    };
    Genuine::of(visit, &token)
        .and_then(|genuine| genuine.page(visit, &token))
        .or_else(|failure| render(visit, phrase("desk.your-invitation"), Stage::Refused(failure.sentences())))
}

pub fn accept(visit: &Visit) -> Outcome {
    let genuine = Genuine::of(visit, visit.text("token"))?;
    let (invitee, workspace) = (&genuine.signed.claims.invitee, genuine.workspace()?);
    Ceremony::run(visit, |ceremony| {
        let passkey = if visit.text("passkey") == "existing" {
            let person = Person::of(visit)?;
            let member = genuine.elsewhere(&person).ok_or(Failure::Stranger)?;
            ceremony.consent(member, &format!("accept {}", Digest::of(visit.text("token"))))?
        } else {
            if visit.text("answer").is_empty() {
                // Nobody should make a passkey that cannot be proposed.
                genuine.check(&workspace, &Administration::of(&workspace)?.requests()?, None)?;
            }
            let name = invitee.name.as_deref().unwrap_or(invitee.identity.as_str());
            ceremony.new_passkey(&invitee.identity, name, None)?
        };
        propose(genuine.repository, |workspace, requests| {
            if genuine.check(workspace, requests, Some(&passkey.key))? {
                return Ok(None);
            }
            if lists(workspace.require_policy()?, &passkey.key.fingerprint()) {
                return Err(Failure::Mistake(phrase("desk.enrolled-already").into()));
            }
            let mut change = revocation(workspace, invitee.replace.as_ref())?;
            change.added.push(invitee.with_key(passkey.key.clone()));
            check_usable(workspace, &change, &passkey).map(|()| Some(change))
        })?;
        Ok(remember(visit, &passkey.key))
    })
}

impl<'a> Genuine<'a> {
    fn of(visit: &'a Visit, token: &str) -> Outcome<Self> {
        let unknown = || Failure::Mistake(phrase("desk.invitation-unknown").into());
        let signed = SignedInvitation::open(token).ok_or_else(unknown)?;
        Repository::freshen(visit.site.at(&visit.origin));
        let found = visit.site.at(&visit.origin).find_map(|repository| {
            let current = repository.current()?;
            let admin = signed.admin_in(&current.trust.policy, visit.now())?;
            let admin = current.trust.policy.name_of(admin).unwrap_or(admin.as_str()).to_owned();
            // Two policies may give their repositories one name.
            let workspace = repository.workspace(&current).ok()?;
            current.trust.anchor.chain(workspace.repo.objects()).ok()?.version(signed.claims.policy)?;
            Some((repository, current, admin))
        });
        let (repository, current, admin) = found.ok_or_else(unknown)?;
        // An old link tells its finder no more than this.
        if signed.claims.has_expired(visit.now()) {
            return Err(Failure::Mistake(phrase("desk.invitation-expired").into()));
        }
        // What it proposes is counted from the time of its issue.
        if visit.now() < signed.claims.issued {
            return Err(Failure::Mistake(phrase("desk.invitation-early").into()));
        }
        Ok(Self { signed, repository, current, admin })
    }

    fn workspace(&self) -> Outcome<Workspace> {
        Ok(self.repository.workspace_to_sign(&self.current)?)
    }

    /// Refuses unless it can propose `key`, or else a new one, under this policy. Returns whether `key` waits already.
    fn check(&self, workspace: &Workspace, requests: &[Request], key: Option<&Key>) -> Outcome<bool> {
        let (trust, invitation) = (workspace.require_trust()?, &self.signed.claims);
        if self.signed.admin_in(&trust.policy, workspace.now).is_none() {
            return Err(Failure::Mistake(phrase("desk.invitation-unknown").into()));
        }
        if invitation.is_used(trust.anchor.chain(workspace.repo.objects())?) {
            return Err(Failure::Mistake(phrase("desk.invitation-used").into()));
        }
        if invitation.tries(requests).any(|(request, tried)| request.waits && Some(tried) == key) {
            return Ok(true);
        }
        // An admin who approves a request may make it again, which is not another try.
        let tried: BTreeSet<_> = invitation.tries(requests).map(|(_, key)| key.fingerprint()).collect();
        if tried.len() >= MAX_TRIES {
            return Err(Failure::Mistake(say!("desk.invitation-spent", count = MAX_TRIES)));
        }
        Ok(false)
    }

    /// The invitee's place in another repository, if their passkey is not in this one's policy.
    fn elsewhere<'p>(&self, person: &'p Person<'_>) -> Option<&'p Membership<'p>> {
        let own = person.memberships.iter().find(|it| it.identity == self.signed.claims.invitee.identity);
        own.filter(|member| !lists(&self.current.trust.policy, &member.key.fingerprint()))
    }

    fn page(&self, visit: &Visit, token: &str) -> Outcome {
        let (Invitation { repository, invitee, .. }, policy) = (&self.signed.claims, &self.current.trust.policy);
        let (workspace, admin, own) = (self.workspace()?, &self.admin, remembered(visit));
        let (requests, person) = (Administration::of(&workspace)?.requests()?, Person::of(visit).ok());
        let waiting = self.signed.claims.tries(&requests).filter(|(request, _)| request.waits);
        let mut others: BTreeSet<_> = waiting.map(|(_, key)| key.fingerprint()).collect();
        let own_waits = own.clone().filter(|own| others.remove(own));
        let mut cautions = Vec::from_iter((!others.is_empty()).then(|| say!("desk.another-waits", admin)));
        if let Some(fingerprint) = own_waits {
            let stage = Stage::Proposed { fingerprint, tell: say!("desk.tell-the-admin", admin), cautions };
            return render(visit, phrase("desk.one-step-left"), stage);
        }
        if let Err(refusal) = self.check(&workspace, &requests, None) {
            let enrolled = policy.keys().find(|(_, key, _)| Some(key.fingerprint()) == own && !policy.is_revoked(key));
            let (_, key, _) = enrolled.filter(|(signer, ..)| signer.identity == invitee.identity).ok_or(refusal)?;
            return match person.is_some_and(|person| person.memberships.iter().any(|it| it.key == *key)) {
                true => Ok(Redirect::to("/").into_response()),
                false => render(visit, phrase("desk.you-have-joined"), Stage::Joined),
            };
        }
        cautions.extend(invitee.replace.is_some().then(|| phrase("desk.replaces-passkey").into()));
        cautions.extend(policy.require_hardware_keys.then(|| phrase("desk.needs-hardware").into()));
        let (identity, roles) = (&invitee.identity, listed(invitee.roles.iter().map(term)));
        let invites = say!("desk.invites-you", admin, identity, roles);
        let has_passkey = person.is_some_and(|person| self.elsewhere(&person).is_some());
        render(visit, &say!("desk.join", repository), Stage::Offered { token, invites, cautions, has_passkey })
    }
}

fn render(visit: &Visit, title: &str, stage: Stage<'_>) -> Outcome {
    layout::page(visit, None, title, &JoinPage { title, stage }.render()?)
}
