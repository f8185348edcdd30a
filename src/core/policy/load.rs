//! From the file to a [`Policy`], refusing whatever is unsafe or impossible.
//!
//! No signer is checked against a date or `revoked_keys`: time passing, or an urgent revocation, must never leave a
//! policy that does not load.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use strum::IntoEnumIterator;
use toml::Value;

use super::{
    Fingerprint, GoodUntil, Key, MergeMethod, OtherVersions, PathRule, Policy, PolicyError, Proposed, RetiredKey,
    Signer,
    error::Fault,
    file::{PolicyFile, RuleEntry, SignerEntry, ThresholdName},
    gaps::{Gaps, is_placeholder},
    load_lanes,
    values::{distinct, positive, some_paths},
};
use crate::{
    documents::{Spanned, StrengthRule},
    names::{AccountId, Digest, Identity, PhaseKind, Role},
};

impl Policy {
    pub fn parse(bytes: &[u8]) -> Result<Self, PolicyError> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(PolicyError::new(format!("the file is larger than the limit of {} bytes", Self::MAX_BYTES)));
        }
        PolicyFile::read(bytes).and_then(|file| load(file, Digest::of(bytes))).map_err(|fault| fault.locate(bytes))
    }

    /// Enough of a version to tell what follows it: its admins and its revocations. It must never judge a change.
    pub(crate) fn parse_outline(bytes: &[u8]) -> Result<Self, PolicyError> {
        let file = (bytes.len() <= Self::MAX_BYTES).then(|| PolicyFile::read_outline(bytes)).flatten();
        file.and_then(|file| load(file, Digest::of(bytes)).ok()).map_or_else(|| Self::parse(bytes), Ok)
    }
}

fn load(file: PolicyFile, digest: Digest) -> Result<Policy, Fault> {
    let missing = |line: &str| Fault::new(0, format!("a line such as `{line}` is missing from the top of the file"));
    let schema = file.schema.ok_or_else(|| missing("schema = 1"))?;
    if *schema.get_ref() != 1 {
        return Err(Fault::at(&schema, format!("schema {schema} is unknown; this version reads schema 1")));
    }
    let repository = file.repository.ok_or_else(|| missing("repository = \"example/shop\""))?;
    let mut loader = PolicyLoader { has_forge: file.forge.is_some(), ..PolicyLoader::default() };
    let name = Spanned::new(repository.span(), repository.get_ref().as_str().into());
    let forge = file.forge.map(|table| table.load(&name, &mut loader.gaps)).transpose()?.flatten();
    let signers = file.signers.iter().map(|entry| loader.signer(entry)).collect::<Result<_, _>>()?;
    let (mut thresholds, mut admin_threshold) = (BTreeMap::new(), 1);
    for (&name, stated) in &file.thresholds {
        match name {
            ThresholdName::Phase(phase) => _ = thresholds.insert(phase, loader.threshold(name, phase.role(), stated)?),
            ThresholdName::Policy => admin_threshold = loader.threshold(name, Role::Admin, stated)?,
        }
    }
    let good_until = file.good_until.into_iter().map(|entry| of_revoked_key(entry, &file.revoked_keys));
    let good_until = good_until.collect::<Result<_, _>>()?;
    let (lanes, named_lanes) = load_lanes::load(file.lanes, &mut loader.gaps)?;
    let policy = Policy {
        digest,
        version: file.version.map(|text| loader.gaps.label("version", text)).transpose()?.unwrap_or_default(),
        previous: file.previous,
        proposed: file.proposed.map(|it| Proposed {
            at: it.at.0,
            tips: it.tips,
            ledger: it.ledger,
            checkpoint: it.checkpoint,
            quorum: it.quorum.map(BTreeSet::from_iter),
            revocations: it.revocations,
        }),
        repository: loader.gaps.label("repository", repository)?,
        epoch: file.epoch.map_or(Ok(1), |epoch| positive("epoch", &epoch))?,
        integration: file.integration.map(|text| loader.gaps.label("integration", text)).transpose()?,
        branches: file.branches,
        adopted_at: file.adopted_at,
        merge_methods: file.merge_methods.map_or_else(|| Ok(MergeMethod::iter().collect()), merge_methods)?,
        exempt_paths: file.exempt_paths,
        acceptance_binds: file.acceptance_binds,
        distinct_approvers: file.distinct_approvers,
        require_proof: file.require_proof.unwrap_or(true),
        require_isolated_review: file.require_isolated_review,
        require_receipt: file.require_receipt,
        require_hardware_keys: file.require_hardware_keys,
        allow_flaky: file.allow_flaky,
        strength: StrengthRule::new(file.strength_gate, file.strength_threshold, file.strength_cap),
        revoked_keys: file.revoked_keys.into_iter().collect(),
        revoked_accounts: file.revoked_accounts.into_iter().collect(),
        good_until,
        contract_rules: file.contract_rules,
        thresholds,
        admin_threshold,
        rules: file.rules.into_iter().map(|entry| loader.rule(entry)).collect::<Result<_, _>>()?,
        lanes,
        named_lanes,
        signers,
        forge,
        passkeys: file.passkeys.map(|table| table.load(&mut loader.gaps)).transpose()?.flatten(),
        other_versions: OtherVersions::default(),
    };
    loader.gaps.require_none().map(|()| policy)
}

/// What the entries read so far have established.
#[derive(Default)]
struct PolicyLoader {
    has_forge: bool,
    holder_of_account: HashMap<AccountId, Identity>,
    holder_of_material: HashMap<Vec<u8>, Identity>,
    first_role: HashMap<Identity, Role>,
    enrolled: BTreeMap<Role, BTreeSet<Identity>>,
    gaps: Gaps,
}

impl PolicyLoader {
    fn signer(&mut self, entry: &SignerEntry) -> Result<Signer, Fault> {
        let identity = entry.identity.get_ref();
        if is_placeholder(identity.as_str()) {
            self.gaps.note(&entry.identity, "the identity is still a placeholder".into());
        }
        let roles = self.roles(identity, &entry.roles)?;
        if roles.contains(&Role::Admin) && entry.public_key.is_none() {
            return Err(Fault::at(
                &entry.roles,
                format!("{identity} has no public_key, and an admin signs with a key"),
            ));
        }
        if entry.public_key.is_none() && entry.account.is_none() {
            return Err(Fault::at(&entry.identity, format!("{identity} has no public_key and no account")));
        }
        let public_key = entry.public_key.as_ref().map(|text| self.key(identity, text)).transpose()?.flatten();
        let account = entry.account.as_ref().map(|id| self.account(identity, &roles, id)).transpose()?.flatten();
        let mut retired_keys = Vec::new();
        for old in &entry.retired_keys {
            let key = self.key(identity, &old.public_key)?;
            retired_keys.extend(key.map(|public_key| RetiredKey { public_key, valid_until: old.valid_until.0 }));
        }
        let valid_until = entry.valid_until.map(|moment| moment.0);
        let name = entry.name.as_ref().map(|text| Spanned::new(text.span(), text.get_ref().clone()));
        let name = name.map(|text| self.gaps.label("name", text)).transpose()?;
        Ok(Signer { identity: identity.clone(), name, roles, public_key, account, valid_until, retired_keys })
    }

    fn account(
        &mut self,
        identity: &Identity,
        roles: &[Role],
        id: &Spanned<Value>,
    ) -> Result<Option<AccountId>, Fault> {
        let refuse = |cause: &str| Err(Fault::at(id, format!("the account of {identity}: {cause}")));
        if !self.has_forge {
            return refuse("the policy has no [forge] table to say where it is");
        }
        if roles.iter().any(|role| role.is_service()) {
            return refuse("only people approve on the forge; a service signs with a key");
        }
        let Some(account) = self.gaps.value(&format!("the account of {identity}"), id)? else { return Ok(None) };
        match self.holder_of_account.insert(account, identity.clone()) {
            Some(holder) => refuse(&format!("it is already listed for {holder}; an account is listed once")),
            None => Ok(Some(account)),
        }
    }

    fn roles(&mut self, identity: &Identity, roles: &Spanned<Vec<Role>>) -> Result<Vec<Role>, Fault> {
        if roles.get_ref().is_empty() {
            return Err(Fault::at(roles, format!("{identity} has no role")));
        }
        if roles.get_ref().contains(&Role::Gate) && roles.get_ref().iter().any(|role| *role != Role::Gate) {
            return Err(Fault::at(roles, format!("the gate key of {identity} may hold no other role")));
        }
        for &role in roles.get_ref() {
            let first = *self.first_role.entry(identity.clone()).or_insert(role);
            if first.is_service() != role.is_service() {
                let cause = format!("{identity} cannot hold both {first} and {role}: it is a service or a person");
                return Err(Fault::at(roles, cause));
            }
            self.enrolled.entry(role).or_default().insert(identity.clone());
        }
        Ok(distinct(roles.get_ref()))
    }

    fn key(&mut self, identity: &Identity, text: &Spanned<String>) -> Result<Option<Key>, Fault> {
        if is_placeholder(text.get_ref()) {
            let remedy = "give a key with `countersign policy enroll`, or delete the entry";
            self.gaps.note(text, format!("the key of {identity} is still a placeholder; {remedy}"));
            return Ok(None);
        }
        let refuse = |cause: String| Fault::at(text, format!("public_key of {identity}: {cause}"));
        let key = text.get_ref().parse::<Key>().map_err(|error| refuse(error.to_string()))?;
        match self.holder_of_material.insert(key.material().to_vec(), identity.clone()) {
            Some(holder) => Err(refuse(format!("the same key is already listed for {holder}; a key is listed once"))),
            None => Ok(Some(key)),
        }
    }

    fn threshold(&mut self, name: ThresholdName, role: Role, stated: &Spanned<i64>) -> Result<usize, Fault> {
        let threshold = positive("a threshold", stated)?;
        let enrolled = self.enrolled.get(&role).map_or(0, BTreeSet::len);
        if threshold > enrolled {
            let cause = format!("the {name} threshold of {threshold} cannot be reached: {enrolled} enrolled as {role}");
            self.gaps.note(stated, cause);
        }
        Ok(threshold)
    }

    fn rule(&mut self, entry: RuleEntry) -> Result<PathRule, Fault> {
        let phase = *entry.phase.get_ref();
        if phase == PhaseKind::Ratification {
            return Err(Fault::at(&entry.phase, "no rule applies to a ratification; set it under [thresholds]"));
        }
        let role = phase.role();
        let enrolled = self.enrolled.entry(role).or_default();
        let (signers, stranger) = match &entry.signers {
            Some(named) => (
                distinct(named.iter().map(Spanned::get_ref)),
                named.iter().find(|name| !enrolled.contains(name.get_ref())),
            ),
            None => (distinct(&*enrolled), None),
        };
        if let Some(name) = stranger {
            self.gaps.note(name, format!("the rule names {name}, who is not enrolled as {role}, the role for {phase}"));
        }
        let threshold = entry.threshold.as_ref().map_or(Ok(1), |stated| positive("a threshold", stated))?;
        if threshold > signers.len() {
            let cause = format!("the rule's threshold of {threshold} cannot be reached: {} could sign", signers.len());
            match &entry.threshold {
                Some(stated) => self.gaps.note(stated, cause),
                None => self.gaps.note(&entry.phase, cause),
            }
        }
        Ok(PathRule { paths: some_paths(entry.paths)?, phase, signers, threshold })
    }
}

fn of_revoked_key(entry: Spanned<GoodUntil>, revoked: &[Fingerprint]) -> Result<GoodUntil, Fault> {
    let key = &entry.get_ref().key;
    if !revoked.contains(key) {
        return Err(Fault::at(&entry, format!("good_until names {key}, which is not among the revoked_keys")));
    }
    Ok(entry.into_inner())
}

fn merge_methods(methods: Spanned<Vec<MergeMethod>>) -> Result<BTreeSet<MergeMethod>, Fault> {
    if methods.get_ref().is_empty() {
        return Err(Fault::at(&methods, "merge_methods is empty, so nothing could land"));
    }
    Ok(methods.into_inner().into_iter().collect())
}
