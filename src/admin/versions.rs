//! Changing a policy that is in force: proposing a version, and signing it.

use std::collections::BTreeSet;

use super::{
    clone::CloneFacts,
    edit,
    log::LoggedVersion,
    requests::{self, Enrolment, PasskeyChange, Request, passkeys_added},
};
use crate::{
    findings::Remedy,
    gate::Finding,
    names::{Digest, GitId, Identity, Role, Timestamp},
    policy::{Fingerprint, GoodUntil, Key, Policy, PolicyError, Proposed, Signer},
    record::{Draft, PolicyApproval, SignedPolicyApproval},
    succession::{ChainFault, PolicyChain, PolicyStore, PolicyVersion},
    versions::{BranchContents, PolicyBranch},
    workflow::{Error, RecordSigner, Result, Trust, Workspace},
};

/// Fewer digits than this are too easily met by chance.
const SHORTEST_PREFIX: usize = 8;

/// A version that is ready for one admin's signature.
pub struct PolicyOffer<'a> {
    pub version: LoggedVersion,
    pub approval: PolicyApproval,
    /// What is wrong with it that does not stop it from loading.
    pub advice: Vec<String>,
    /// When the signer's key ends. The signature stays good, but the key could backdate others until it is revoked.
    pub valid_until: Option<Timestamp>,
    /// Whether it takes the role from an admin's key, which could still sign a rival until the pin moves.
    pub removes_admin: bool,
    /// The passkeys that it enrols. Only their holders can say that they are theirs.
    pub passkeys: Vec<Enrolment>,
    policy: Policy,
    previous: &'a PolicyVersion,
    contents: BranchContents,
}

/// A workspace whose policy has its branch.
pub struct Administration<'a> {
    workspace: &'a Workspace,
    trust: &'a Trust,
    chain: &'a PolicyChain,
}

impl<'a> Administration<'a> {
    pub fn of(workspace: &'a Workspace) -> Result<Self> {
        let trust = workspace.require_trust()?;
        Ok(Self { workspace, trust, chain: trust.anchor.chain(workspace.repo.objects())? })
    }

    /// The successors of the version in force that this clone would sign.
    fn open_proposals(&self, clone: &CloneFacts) -> Result<Vec<PolicyVersion>> {
        let newest = self.chain.newest();
        let contents = self.trust.anchor.contents_after(self.workspace.repo.objects(), newest)?;
        let found = contents.digests().flat_map(|digest| PolicyVersion::find(digest, &contents));
        let successors = found.filter(|it| it.policy.previous == Some(newest.digest));
        Ok(successors.filter(|it| self.chain.predecessor_of(&it.policy, self.workspace.now, clone).is_ok()).collect())
    }

    /// The open proposals other than `version`, less the requests, which outlast it. Only one may come into force.
    pub fn competing_with(&self, version: Digest) -> Result<Vec<Digest>> {
        let open = self.open_proposals(&CloneFacts::of(self.workspace)?)?;
        let mut others: Vec<Digest> = open.iter().map(|it| it.policy.digest).collect();
        others.retain(|other| *other != version && self.chain.version(version).is_none());
        let requests = self.requests()?;
        others.retain(|other| requests.iter().all(|request| request.digest != *other));
        others.sort();
        Ok(others)
    }

    /// Adds `text` to the branch as a successor of the version in force, with every revocation so far. If the same is
    /// already proposed, that is returned.
    pub fn propose(&self, text: &str) -> Result<Policy> {
        let Workspace { repo, now, .. } = self.workspace;
        let (current, clone) = (self.current(), self.clone_facts()?);
        let text = edit::with_revocations_of(text, self.chain.newest()).map_err(Error::cannot)?;
        let stamp = |at, checkpoint| self.stamp(&text, &clone, at, checkpoint);
        for open in self.open_proposals(&clone)? {
            let same = open.policy.proposed.as_ref().map(|it| stamp(it.at, it.checkpoint)).transpose()?;
            if same.is_some_and(|same| same.as_bytes() == open.text) {
                return Ok(open.policy);
            }
        }
        let text = PolicyBranch::propose(repo, &current.text, *now, |checkpoint| {
            stamp(*now, Some(checkpoint)).map(String::into_bytes)
        })?;
        Policy::parse(&text).map_err(Error::cannot)
    }

    fn current(&self) -> &'a PolicyVersion {
        self.chain.versions().last().unwrap_or(&self.trust.anchor.pinned)
    }

    fn stamp(&self, text: &str, clone: &CloneFacts, at: Timestamp, checkpoint: Option<GitId>) -> Result<String> {
        let (current, draft) = (self.current(), Policy::parse(text.as_bytes()).map_err(Error::cannot)?);
        let (tips, ledger, quorum) = (clone.tips.clone(), clone.ledger.clone(), Some(current.first_quorum.clone()));
        let revocations = Some(draft.revocations_digest(current.policy.digest));
        edit::stamp(text, current.policy.digest, &Proposed { at, tips, ledger, checkpoint, quorum, revocations })
            .map_err(Error::cannot)
    }

    /// The proposals that only enrol or revoke passkeys, whether or not they still wait.
    pub fn requests(&self) -> Result<Vec<Request>> {
        if !self.trust.anchor.branch.exists() {
            return Ok(Vec::new());
        }
        Ok(requests::find(self.chain, &self.trust.anchor.contents(self.workspace.repo.objects())?, self.workspace.now))
    }

    pub fn waiting_requests(&self) -> Result<Vec<Request>> {
        Ok(self.requests()?.into_iter().filter(|request| request.waits).collect())
    }

    /// The policy as it would be.
    pub fn with_change(&self, change: &PasskeyChange) -> std::result::Result<Policy, PolicyError> {
        Policy::parse(change.applied_to(self.current())?.as_bytes())
    }

    /// The version in force, and a successor that makes the change, to be added to the branch right after `tip`.
    pub fn request_after(&self, change: &PasskeyChange, tip: GitId) -> Result<(&'a PolicyVersion, PolicyVersion)> {
        let text = change.applied_to(self.current()).map_err(Error::cannot)?;
        let text = self.stamp(&text, &self.clone_facts()?, self.workspace.now, Some(tip))?;
        Ok((self.current(), PolicyVersion::parse(text.into_bytes()).map_err(Error::cannot)?))
    }

    /// The digests of the versions that these are, or start.
    pub fn named(&self, subjects: &[String]) -> Result<Vec<Digest>> {
        let contents = self.trust.anchor.contents(self.workspace.repo.objects())?;
        subjects.iter().map(|subject| complete(subject, &contents)).collect()
    }

    /// The one version for the admin with `key` to sign, so as to approve all of `subjects`. If they are several
    /// requests, or one that another version has overtaken, a version that makes just their changes is found or proposed.
    pub fn gather(&self, subjects: &[String], key: &Key) -> Result<Digest> {
        let (named, requests) = (self.named(subjects)?, self.requests()?);
        let request = |digest: &Digest| {
            let change = &requests.iter().find(|it| it.digest == *digest)?.change;
            requests.iter().find(|it| it.waits && it.change == *change)
        };
        if let [only] = &named[..]
            && (request(only).is_none() || requests.iter().any(|it| it.digest == *only && it.is_open))
        {
            return Ok(*only);
        }
        let mut change = PasskeyChange::default();
        for digest in &named {
            let alone = || format!("{} is not a waiting request about passkeys, so approve it alone", digest.short());
            change.include(&request(digest).ok_or_else(|| Error::cannot(alone()))?.change);
        }
        self.workspace.authorize(key, &[Role::Admin])?;
        let open = self.open_proposals(&self.clone_facts()?)?;
        let made = open.iter().filter(|open| change.makes(self.current(), open));
        // Every admin must come to the same one.
        match made.map(|open| (open.policy.proposed.as_ref().map(|it| it.at), open.policy.digest)).min() {
            Some((_, digest)) => Ok(digest),
            None => Ok(self.propose(&change.applied_to(self.current()).map_err(Error::cannot)?)?.digest),
        }
    }

    /// `subject` is a version's digest, or the start of one.
    pub fn offer(&self, subject: &str, key: &Key) -> Result<PolicyOffer<'a>> {
        let (now, contents) = (self.workspace.now, self.trust.anchor.contents(self.workspace.repo.objects())?);
        let policy = PolicyVersion::find(complete(subject, &contents)?, &contents)?.policy;
        let clone = self.clone_facts()?;
        let previous = self.chain.predecessor_of(&policy, now, &clone)?;
        let identity = previous
            .admin(key, now)
            .map_err(|reason| Finding::new(reason.code(), key.fingerprint(), reason.into(), Remedy::UseEnrolledKey))?;
        let signatures = previous.signatures_on(&policy, &contents);
        let approval = PolicyApproval {
            version: policy.digest,
            previous: previous.policy.digest,
            identity: identity.clone(),
            signed_at: now,
            tips: self.chain.tips_to_note(&policy, clone.tips.clone(), &clone),
        };
        let removes_admin = admins_lost(previous, &policy, now).next().is_some();
        Ok(PolicyOffer {
            version: LoggedVersion::of(&policy, &signatures, Some(previous), now),
            approval,
            advice: super::advice(&policy, now),
            valid_until: previous.policy.keys().find(|(_, listed, _)| *listed == key).and_then(|(.., end)| end),
            removes_admin,
            passkeys: passkeys_added(&previous.policy, &policy).collect(),
            policy,
            previous,
            contents,
        })
    }

    /// Signs, and returns the version as it then stands.
    pub fn approve(&self, mut offer: PolicyOffer<'_>, signer: &RecordSigner) -> Result<LoggedVersion> {
        let draft = Draft::new(&offer.approval)?;
        let signature = signer.signature(&draft)?;
        let signed = SignedPolicyApproval::open(draft.into_envelope(&signature)?)?;
        PolicyBranch::add_approval(&self.workspace.repo, signed.envelope(), self.workspace.now)?;
        offer.contents.assume(signed);
        let signatures = offer.previous.signatures_on(&offer.policy, &offer.contents);
        Ok(LoggedVersion { missing: offer.previous.shortfall(&signatures), signatures, ..offer.version })
    }

    /// Those who were admins at some time since the pinned version, and can sign as such no longer. A quorum of any
    /// version's admins can still sign a rival to its successor.
    pub fn former_admins(&self) -> Vec<&'a Identity> {
        let (newest, now) = (self.chain.newest(), self.workspace.now);
        let since_pin = self.chain.versions().iter().skip_while(|it| it.policy.digest != self.trust.pin());
        let earlier = since_pin.filter(|version| version.policy.digest != newest.digest);
        let mut former: Vec<_> = earlier.flat_map(|version| admins_lost(version, newest, now)).collect();
        former.sort();
        former.dedup();
        former
    }

    /// The admins whose keys have ended and are still listed. Such a key can sign a version by backdating it.
    pub fn lapsed_admins(&self) -> BTreeSet<&'a Identity> {
        let newest = self.chain.newest();
        let has_lapsed =
            |key, end: Option<Timestamp>| end.is_some_and(|end| end <= self.workspace.now) && !newest.is_revoked(key);
        let is_current = |signer: &Signer, key: &Key| signer.public_key.as_ref() == Some(key);
        let admins = newest.keys().filter(|(it, key, _)| it.roles.contains(&Role::Admin) && is_current(it, key));
        admins.filter(|&(_, key, end)| has_lapsed(key, end)).map(|(signer, ..)| &signer.identity).collect()
    }

    fn clone_facts(&self) -> Result<CloneFacts> {
        let clone = CloneFacts::of(self.workspace)?;
        if clone.tips.is_empty() {
            let name = self.workspace.base_name(&Default::default());
            return Err(Error::cannot(format!("a version notes the tip of {name}, which this clone lacks. Fetch it")));
        }
        Ok(clone)
    }
}

/// Whose keys can sign a successor of `version`, and not one of `later`.
fn admins_lost<'a>(version: &'a PolicyVersion, later: &Policy, now: Timestamp) -> impl Iterator<Item = &'a Identity> {
    let admins = version.policy.keys().filter(|(_, key, _)| version.admin(key, Timestamp::from_unix(0)).is_ok());
    let lost = admins.filter(move |(_, key, _)| crate::gate::authorize(later, key, &[Role::Admin], now).is_err());
    lost.map(|(signer, ..)| &signer.identity)
}

/// The bytes of a version or a proposal.
pub fn text_of(workspace: &Workspace, subject: &str) -> Result<Vec<u8>> {
    let contents = workspace.require_trust()?.anchor.contents(workspace.repo.objects())?;
    let version = complete(subject, &contents)?;
    Ok(contents.text(version)?.ok_or(ChainFault::VersionMissing { version: version.to_string() })?)
}

/// What a revocation of `keys` spares, if they are taken to have been good until `revision`.
pub fn good_until(workspace: &Workspace, keys: &[Fingerprint], revision: &str) -> Result<Vec<GoodUntil>> {
    let clone = CloneFacts::of(workspace)?;
    GoodUntil::of_keys(keys, workspace.repo.resolve(revision)?, &clone.ledger, &clone)
        .map_err(|cause| Error::cannot(format!("--good-until {revision}: {cause}")))
}

/// What it spares if they were good until now. Before there is a ledger, they have signed nothing to spare.
pub fn good_until_now(workspace: &Workspace, keys: &[Fingerprint]) -> Result<Vec<GoodUntil>> {
    let clone = CloneFacts::of(workspace)?;
    match clone.tips.first().filter(|_| !keys.is_empty() && !clone.ledger.is_empty()) {
        Some(&tip) => GoodUntil::of_keys(keys, tip, &clone.ledger, &clone).map_err(Error::cannot),
        None => Ok(Vec::new()),
    }
}

fn complete(subject: &str, contents: &BranchContents) -> Result<Digest> {
    let subject = subject.trim().to_ascii_lowercase();
    if let Ok(digest) = subject.parse() {
        return Ok(digest);
    }
    let found: Vec<Digest> = contents.digests().filter(|digest| digest.to_string().starts_with(&subject)).collect();
    match found[..] {
        [only] if subject.len() >= SHORTEST_PREFIX => Ok(only),
        _ => Err(Error::cannot(PolicyError::new(format!(
            "{subject:?} is not the first {SHORTEST_PREFIX} or more digits of one version. `countersign policy log` lists them"
        )))),
    }
}
