//! An admin's leave for one person to propose a passkey at the desk. It is signed in a namespace of its own, so it is no
//! record and no approval. Nothing stores it: whether it has been used is read from the policy's versions.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ssh_key::{
    SshSig,
    encoding::{Decode, Decoder, Encode},
};

use super::requests::{Enrolment, MAX_DAYS, Request, SECONDS_A_DAY, passkeys_added};
use crate::{
    gate::authorize,
    names::{Digest, Identity, Origin, Role, Timestamp},
    policy::{Fingerprint, Key, Policy, is_placeholder},
    record::signer_in,
    succession::PolicyChain,
    text::listed,
    workflow::{Error, RecordSigner, Result, Workspace},
};

pub const NAMESPACE: &str = "countersign-invitation";
/// The desk keeps it in a cookie, of which a browser need take only 4,096 bytes.
const MAX_TOKEN_BYTES: usize = 3_900;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invitee {
    pub identity: Identity,
    pub roles: Vec<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A passkey of theirs, to be revoked as the new one is enrolled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replace: Option<Fingerprint>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invitation {
    pub repository: String,
    pub origin: Origin,
    /// The version that was in force for its signer.
    pub policy: Digest,
    pub invitee: Invitee,
    pub issued: Timestamp,
    pub expires: Timestamp,
}

/// An invitation, and the key that signed it. Whether that is an admin's is the policy's question.
pub struct SignedInvitation {
    pub claims: Invitation,
    signer: Key,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Invited {
    /// Whoever has it can propose a passkey for the identity.
    pub link: String,
    pub identity: Identity,
    pub expires: Timestamp,
}

/// Signs an invitation that lasts for `days`. It writes nothing.
pub fn invite(workspace: &Workspace, invitee: Invitee, days: u8, signer: &RecordSigner) -> Result<Invited> {
    let (trust, issued) = (workspace.require_trust()?, workspace.now);
    let origin = invitee.check(&trust.policy)?.clone();
    workspace.authorize(signer.public(), &[Role::Admin])?;
    let expires = Timestamp::from_unix(issued.unix() + i64::from(days) * SECONDS_A_DAY);
    let (repository, policy) = (trust.policy.repository.clone(), trust.policy.digest);
    let invitation = Invitation { repository, origin, policy, invitee, issued, expires };
    let claims = serde_json::to_vec(&invitation).map_err(Error::cannot)?;
    let signature = signer.signature_in(NAMESPACE, &claims)?.encode_vec().map_err(Error::cannot)?;
    let token = [claims, signature].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    if token.len() > MAX_TOKEN_BYTES {
        return Err(Error::cannot("the link would be too long for a browser; use a shorter name, or a smaller key"));
    }
    // A browser sends no fragment, so the token reaches no log of addresses.
    let link = format!("{}/invitation#{token}", invitation.origin);
    Ok(Invited { link, identity: invitation.invitee.identity, expires })
}

impl Invitee {
    /// The admin should hear of a mistake, and not the person who is invited. Returns where the desk is.
    fn check<'a>(&self, policy: &'a Policy) -> Result<&'a Origin> {
        let no_desk = || Error::cannot("the policy has no [passkeys] table, so there is no desk to join at");
        let (passkeys, identity) = (policy.passkeys.as_ref().ok_or_else(no_desk)?, &self.identity);
        if let Some(role) = self.roles.iter().find(|role| !passkeys.roles.contains(role)) {
            let allowed = listed(&passkeys.roles);
            return Err(Error::cannot(format!("a passkey does not count for {role}. Under [passkeys]: {allowed}")));
        }
        let theirs = policy.keys().filter(|(signer, key, _)| signer.identity == *identity && key.is_passkey());
        let theirs: Vec<Fingerprint> = theirs.map(|(_, key, _)| key.fingerprint()).collect();
        if let Some(other) = self.replace.as_ref().filter(|named| !theirs.contains(named)) {
            let known = if theirs.is_empty() { "none".into() } else { listed(&theirs) };
            return Err(Error::cannot(format!("{other} is not a passkey of {identity}, who has {known}")));
        }
        let is_unfit = |name: &str| name.trim().is_empty() || name.contains(char::is_control) || is_placeholder(name);
        if self.name.as_deref().is_some_and(is_unfit) {
            return Err(Error::cannot("--name must be one line of text, and not empty"));
        }
        Ok(&passkeys.origin)
    }

    pub fn with_key(&self, key: Key) -> Enrolment {
        let Self { identity, roles, name, .. } = self.clone();
        Enrolment { identity, name: name.map(|name| name.trim().into()), roles, key, valid_until: None }
    }
}

impl SignedInvitation {
    /// `None` unless the token is whole, and some key has signed it as an invitation.
    pub fn open(token: &str) -> Option<Self> {
        let (claims, signature) = token.split_once('.').filter(|_| token.len() <= MAX_TOKEN_BYTES)?;
        let [claims, signature] = [claims, signature].map(|part| URL_SAFE_NO_PAD.decode(part).ok());
        let (claims, signature) = (claims?, SshSig::decode(&mut Decoder::from_bytes(&signature?).ok()?).ok()?);
        // Outside a browser, a passkey's signature would escape the checks that are made of it.
        let signer = signer_in(NAMESPACE, &signature, &claims).ok().filter(|key| !key.is_passkey())?;
        Some(Self { claims: serde_json::from_slice(&claims).ok()?, signer })
    }

    /// Its signer, if it is for this policy and they are one of its admins now.
    pub fn admin_in<'a>(&self, policy: &'a Policy, now: Timestamp) -> Option<&'a Identity> {
        let Invitation { repository, origin, .. } = &self.claims;
        let is_for_it = policy.repository == *repository && policy.passkeys.as_ref()?.origin == *origin;
        authorize(policy, &self.signer, &[Role::Admin], now).ok().filter(|_| is_for_it)
    }
}

impl Invitation {
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires <= now || self.issued.unix() + i64::from(MAX_DAYS) * SECONDS_A_DAY <= now.unix()
    }

    /// Whether any version since has given its invitee a passkey, even one that a later version took away.
    pub fn is_used(&self, chain: &PolicyChain) -> bool {
        let since = chain.versions().windows(2).skip_while(|pair| pair[0].policy.digest != self.policy);
        // The admin's clone may have been behind, and what was enrolled before the invitation did not use it.
        let mut since = since.filter(|pair| pair[1].policy.proposed.as_ref().is_none_or(|it| self.issued <= it.at));
        since.any(|pair| passkeys_added(&pair[0].policy, &pair[1].policy).any(|it| self.is_for(&it)))
    }

    /// The passkeys that have been proposed for its invitee since it was made.
    pub fn tries<'a>(&'a self, requests: &'a [Request]) -> impl Iterator<Item = (&'a Request, &'a Key)> {
        let since = requests.iter().filter(|request| self.issued <= request.at);
        since.flat_map(|request| {
            request.change.added.iter().filter(|it| self.is_for(it)).map(move |it| (request, &it.key))
        })
    }

    fn is_for(&self, enrolment: &Enrolment) -> bool {
        enrolment.identity == self.invitee.identity
    }
}
