//! Who makes a request, and which repositories they may see. The policies are asked each time, so a revocation ends a
//! login as soon as the desk has fetched it.

use std::sync::Arc;

use strum::IntoEnumIterator;

use super::{
    repository::{Current, Fault, Repository},
    script::{Binary, unpack},
    session::{self, Session},
    visit::{Failure, Outcome, Visit},
};
use crate::{
    names::{Identity, Role},
    policy::{Credential, Key},
    workflow::{Error, Workspace},
};

pub struct Person<'a> {
    /// Never empty.
    pub memberships: Vec<Membership<'a>>,
    pub identity: Identity,
    pub name: String,
}

/// A person in one repository's policy.
pub struct Membership<'a> {
    pub repository: &'a Repository,
    pub current: Arc<Current>,
    pub identity: Identity,
    pub key: Key,
    /// Names that key's passkey to the browser.
    pub credential: Binary,
}

impl<'a> Person<'a> {
    pub fn of(visit: &'a Visit) -> Outcome<Self> {
        let session = visit.cookie(session::COOKIE).and_then(|text| unpack(&text)).ok_or(Failure::Stranger)?;
        Self::with(visit, &session)
    }

    pub fn with(visit: &'a Visit, session: &Session) -> Outcome<Self> {
        let (now, may_be_synced) = (visit.now(), session.answer.assertion().may_be_synced());
        let keys =
            session.keys(&visit.origin).ok().filter(|_| session.challenge.is_live(now)).ok_or(Failure::Stranger)?;
        Repository::freshen(visit.site.at(&visit.origin));
        let membership = |repository: &'a Repository| {
            let current = repository.current()?;
            let signer = |key| Some((key, current.trust.policy.log_in(key, may_be_synced, now).ok()?));
            let (key, identity) = keys.iter().find_map(signer).map(|(key, it)| (key.clone(), it.identity.clone()))?;
            Some(Membership { repository, current, identity, key, credential: session.answer.credential.clone() })
        };
        let memberships: Vec<_> = visit.site.at(&visit.origin).filter_map(membership).collect();
        let Membership { current, identity, .. } = memberships.first().ok_or(Failure::Stranger)?;
        let name = current.trust.policy.name_of(identity).unwrap_or(identity.as_str()).into();
        Ok(Self { identity: identity.clone(), name, memberships })
    }

    /// In the repository that the address names.
    pub fn membership(&self, visit: &Visit) -> Outcome<&Membership<'a>> {
        let named = self.memberships.iter().find(|it| it.repository.name.as_str() == visit.text("repository"));
        named.ok_or(Failure::NotFound)
    }
}

impl Membership<'_> {
    /// The repository's name, as its policy gives it.
    pub fn title(&self) -> &str {
        &self.current.trust.policy.repository
    }

    pub fn address(&self) -> String {
        format!("/r/{}", self.repository.name)
    }

    pub fn is_readable(&self) -> bool {
        !matches!(self.repository.fault(), Some(Fault::Unusable(_)))
    }

    pub fn workspace(&self) -> Outcome<Workspace> {
        match self.repository.fault() {
            Some(Fault::Unusable(cause)) => Err(Error::cannot(cause).into()),
            _ => Ok(self.repository.workspace(&self.current)?),
        }
    }

    pub fn workspace_to_sign(&self) -> Outcome<Workspace> {
        Ok(self.repository.workspace_to_sign(&self.current)?)
    }

    pub fn roles(&self) -> Vec<Role> {
        Role::iter().filter(|role| self.signs_as(*role)).collect()
    }

    /// Whether the passkey that they logged in with signs in this role.
    pub fn signs_as(&self, role: Role) -> bool {
        let now = (self.repository.services.clock)();
        self.current.trust.policy.authorize(Credential::Key(&self.key), &[role], now).is_ok()
    }
}
