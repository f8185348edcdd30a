//! What changes between two policies, for the admin who is about to sign one, or to move the pin.

mod lanes;
mod objections;
mod passkeys;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use schemars::JsonSchema;
use serde::Serialize;
use strum::IntoEnumIterator;

use crate::{
    language::{phrase, term},
    names::{AccountId, Digest, Identity, PhaseKind, Role, Timestamp},
    policy::{Binds, Credential, Fingerprint, ForgeApprovals, GoodUntil, PathRule, Policy},
    say,
};

/// Whether the new policy lets more through, or less.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    Looser,
    Stricter,
    Neutral,
}

impl Effect {
    fn stricter_if(stricter: bool) -> Self {
        if stricter { Self::Stricter } else { Self::Looser }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct PolicyDifference {
    pub effect: Effect,
    /// The key of the policy file that it is about.
    pub setting: &'static str,
    pub change: String,
    /// The signatures that stop counting.
    pub voids: Option<&'static str>,
}

impl fmt::Display for PolicyDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effect = match self.effect {
            Effect::Looser => phrase("difference.looser"),
            Effect::Stricter => phrase("difference.stricter"),
            Effect::Neutral => phrase("difference.neutral"),
        };
        write!(f, "{effect:8}  {}: {}", self.setting, self.change)?;
        self.voids.map_or(Ok(()), |what| write!(f, "; {}", say!("difference.voids", what)))
    }
}

/// Every difference in meaning, the looser ones first. Comments and layout make none, nor does order,
/// except that of named lanes and their commands.
pub fn diff(old: &Policy, new: &Policy, now: Timestamp) -> Vec<PolicyDifference> {
    let (mut found, is_successor) = (Differences::default(), new.previous.is_some() || old.has_admin());
    found.settings(old, new);
    found.lists(old, new);
    found.lanes_of_kinds(&old.lanes, &new.lanes);
    found.named_lanes(&old.named_lanes, &new.named_lanes, is_successor);
    found.forge(old, new);
    found.passkeys(old, new, is_successor);
    found.rules(&old.rules, &new.rules);
    found.signers(&rights_by_key(old, now), &rights_by_key(new, now), is_successor);
    found.dropped_objections(old, new);
    found.dropped_withdrawals(old, new);
    found.0.sort_by_key(|difference| difference.effect);
    found.0
}

#[derive(Default)]
struct Differences(Vec<PolicyDifference>);

impl Differences {
    fn add(&mut self, effect: Effect, setting: &'static str, change: String, voids: Option<&'static str>) {
        self.0.push(PolicyDifference { effect, setting, change, voids });
    }

    fn value<T>(&mut self, setting: &'static str, old: T, new: T, effect: Effect, voids: Option<&'static str>)
    where
        T: PartialEq + fmt::Display,
    {
        if old != new {
            self.add(effect, setting, say!("difference.from-to", old, new), voids);
        }
    }

    fn settings(&mut self, old: &Policy, new: &Policy) {
        let all = Some(phrase("voids.every-approval"));
        let quoted = |text: &str| format!("{text:?}");
        self.value("version", quoted(&old.version), quoted(&new.version), Effect::Neutral, None);
        self.value("repository", quoted(&old.repository), quoted(&new.repository), Effect::Neutral, all);
        // Going back to an earlier epoch revives the approvals that leaving it had voided.
        self.value("epoch", old.epoch, new.epoch, Effect::stricter_if(new.epoch > old.epoch), all);
        let integration =
            |policy: &Policy| policy.integration.as_deref().map_or(phrase("difference.none").into(), quoted);
        self.value("integration", integration(old), integration(new), Effect::Neutral, None);
        // Only a repository could tell whether a new commit leaves out more steps or fewer.
        let adoption =
            |policy: &Policy| policy.adopted_at.map_or(phrase("difference.none").into(), |commit| commit.to_string());
        self.value("adopted_at", adoption(old), adoption(new), Effect::stricter_if(new.adopted_at.is_none()), None);
        let (was, is) = (old.acceptance_binds, new.acceptance_binds);
        let voids = match (was, is) {
            (Binds::Tree, _) | (_, Binds::Tree) => Some(phrase("voids.every-acceptance")),
            (Binds::Edits, _) => Some(phrase("voids.carried")),
            (Binds::Change, _) => None,
        };
        self.value("acceptance_binds", was, is, Effect::stricter_if(is > was), voids);
        let second_role = new.distinct_approvers.then_some(phrase("voids.second-role"));
        for (setting, before, after, voids) in [
            ("distinct_approvers", old.distinct_approvers, new.distinct_approvers, second_role),
            ("require_proof", old.require_proof, new.require_proof, None),
            ("require_isolated_review", old.require_isolated_review, new.require_isolated_review, None),
            ("require_receipt", old.require_receipt, new.require_receipt, None),
            ("require_hardware_keys", old.require_hardware_keys, new.require_hardware_keys, None),
        ] {
            self.value(setting, before, after, Effect::stricter_if(after), voids);
        }
        self.value("allow_flaky", old.allow_flaky, new.allow_flaky, Effect::stricter_if(!new.allow_flaky), None);
        let (was, is) = (old.strength, new.strength);
        self.value("strength_gate", was.gate, is.gate, Effect::stricter_if(is.gate > was.gate), None);
        let effect = Effect::stricter_if(is.threshold > was.threshold);
        self.value("strength_threshold", was.threshold, is.threshold, effect, None);
        self.value("strength_cap", was.cap, is.cap, Effect::stricter_if(is.cap > was.cap), None);
        let (was, is) = (old.ratification_threshold(), new.ratification_threshold());
        // With no threshold nothing can be ratified, which is stricter than any.
        let effect = Effect::stricter_if(is.unwrap_or(usize::MAX) > was.unwrap_or(usize::MAX));
        let needs = |count: Option<usize>| {
            count.map_or(phrase("difference.no-ratification").into(), |it| {
                say!("difference.ratification-by", count = it)
            })
        };
        let voids = (effect == Effect::Stricter).then_some(phrase("voids.ratifications"));
        self.value("thresholds", needs(was), needs(is), effect, voids);
        let (was, is) = (old.admin_threshold, new.admin_threshold);
        if was != is {
            let change = say!("difference.admins-needed", old = was, new = is);
            self.add(Effect::stricter_if(is > was), "thresholds", change, None);
        }
        for phase in PhaseKind::iter().filter(|phase| *phase != PhaseKind::Ratification) {
            self.threshold("thresholds", &term(&phase), old.threshold(phase), new.threshold(phase));
        }
    }

    fn threshold(&mut self, setting: &'static str, what: &str, old: usize, new: usize) {
        if old != new {
            self.add(Effect::stricter_if(new > old), setting, say!("difference.needs", what, old, new), None);
        }
    }

    fn lists(&mut self, old: &Policy, new: &Policy) {
        let paths = |policy: &Policy| texts(policy.exempt_paths.patterns(), |pattern| format!("{pattern:?}"));
        self.members("exempt_paths", &paths(old), &paths(new), false, None);
        let branches = |policy: &Policy| texts(policy.branches.patterns(), |pattern| format!("{pattern:?}"));
        self.members("branches", &branches(old), &branches(new), false, None);
        // The gate checks each method that is listed.
        let methods = |policy: &Policy| texts(&policy.merge_methods, ToString::to_string);
        self.members("merge_methods", &methods(old), &methods(new), true, None);
        let rules = |policy: &Policy| texts(&policy.contract_rules, ToString::to_string);
        self.members("contract_rules", &rules(old), &rules(new), true, None);
        let holders: BTreeMap<_, _> =
            old.keys().chain(new.keys()).map(|(signer, key, _)| (key.fingerprint(), &signer.identity)).collect();
        let revoked = |policy: &Policy| {
            texts(&policy.revoked_keys, |key| {
                holders.get(key).map_or(key.to_string(), |name| say!("difference.held-by", credential = key, name))
            })
        };
        let spares_more = new.good_until.difference(&old.good_until).next().is_some();
        let voids = if spares_more { phrase("voids.unspared") } else { phrase("voids.all-signed") };
        self.members("revoked_keys", &revoked(old), &revoked(new), true, Some(voids));
        let spared =
            |it: &GoodUntil| say!("difference.spared", key = it.key, commit = it.commit, ledger = list(&it.ledger));
        for added in new.good_until.difference(&old.good_until) {
            // Only what all of a key's entries spare is spared, so one beside the earlier ones can only narrow that.
            let mut earlier = old.good_until.iter().filter(|it| it.key == added.key).peekable();
            let narrows = earlier.peek().is_some() && earlier.all(|it| new.good_until.contains(it));
            let (what, voids) = (spared(added), narrows.then(|| phrase("voids.unspared")));
            self.add(Effect::stricter_if(narrows), "good_until", say!("difference.adds", what), voids);
        }
        for removed in old.good_until.difference(&new.good_until) {
            let widens = new.good_until.iter().any(|it| it.key == removed.key && old.good_until.contains(it));
            self.add(
                Effect::stricter_if(!widens),
                "good_until",
                say!("difference.removes", what = spared(removed)),
                None,
            );
        }
        let names = |policy: &Policy| -> Texts {
            policy
                .signers
                .iter()
                .filter_map(|it| {
                    Some(say!(
                        "difference.printed-as",
                        identity = it.identity,
                        name = format!("{:?}", it.name.as_ref()?)
                    ))
                })
                .collect()
        };
        let (was, is) = (names(old), names(new));
        is.difference(&was).for_each(|name| self.add(Effect::Neutral, "signers", name.clone(), None));
        was.difference(&is)
            .for_each(|name| self.add(Effect::Neutral, "signers", say!("difference.no-longer", name), None));
        let accounts = |policy: &Policy| {
            texts(&policy.revoked_accounts, |&id| {
                new.holder_of(id)
                    .or(old.holder_of(id))
                    .map_or(id.to_string(), |name| say!("difference.held-by", credential = id, name))
            })
        };
        let voids = Some(phrase("voids.all-approved"));
        self.members("revoked_accounts", &accounts(old), &accounts(new), true, voids);
    }

    fn forge(&mut self, old: &Policy, new: &Policy) {
        self.members("forge", &trust_in_forge(old), &trust_in_forge(new), false, None);
    }

    fn members(
        &mut self,
        setting: &'static str,
        old: &Texts,
        new: &Texts,
        restricts: bool,
        voids: Option<&'static str>,
    ) {
        for added in new.difference(old) {
            self.add(Effect::stricter_if(restricts), setting, say!("difference.adds", what = added), voids);
        }
        for removed in old.difference(new) {
            self.add(Effect::stricter_if(!restricts), setting, say!("difference.removes", what = removed), None);
        }
    }

    /// A rule that is alone on its phase and paths, before and after, was edited. Others came or went.
    fn rules(&mut self, old: &[PathRule], new: &[PathRule]) {
        let mut by_reach: BTreeMap<String, [Vec<&PathRule>; 2]> = BTreeMap::new();
        old.iter().for_each(|rule| by_reach.entry(reach(rule)).or_default()[0].push(rule));
        new.iter().for_each(|rule| by_reach.entry(reach(rule)).or_default()[1].push(rule));
        for (reach, [old, new]) in by_reach {
            if let ([old], [new]) = (&old[..], &new[..]) {
                self.threshold("rules", &reach, old.threshold, new.threshold);
                let signers = |rule: &PathRule| texts(&rule.signers, |name| say!("difference.signer-for", name, reach));
                self.members("rules", &signers(old), &signers(new), false, None);
            } else {
                let whole = |rule: &&PathRule| {
                    say!("difference.rule", reach, count = rule.threshold, signers = list(&rule.signers))
                };
                self.members("rules", &texts(&old, whole), &texts(&new, whole), true, None);
            }
        }
    }

    fn signers(&mut self, old: &RightsByKey, new: &RightsByKey, is_successor: bool) {
        let unlisted = KeyRights::default();
        for holder in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            self.key(holder, old.get(holder).unwrap_or(&unlisted), new.get(holder).unwrap_or(&unlisted), is_successor);
        }
    }

    /// Under a successor, landed work is still judged by the version of its day.
    fn key(
        &mut self,
        (identity, key): &(&Identity, CredentialLabel),
        old: &KeyRights,
        new: &KeyRights,
        is_successor: bool,
    ) {
        let (mut gained, mut lost) = (&new.usable - &old.usable, &old.usable - &new.usable);
        let (listed, unlisted) = (&(&new.listed - &old.listed) - &gained, &old.listed - &new.listed);
        let long_gone = &unlisted - &lost;
        if gained.remove(&Role::Admin) {
            self.add(Effect::Looser, "signers", say!("difference.becomes-admin", identity, key), None);
        }
        if gained.remove(&Role::Gate) {
            self.add(Effect::Looser, "signers", say!("difference.can-date", identity, key), None);
        }
        if lost.remove(&Role::Gate) {
            self.add(Effect::Stricter, "signers", say!("difference.cannot-date", identity, key), None);
        }
        if lost.remove(&Role::Admin) {
            self.add(Effect::Stricter, "signers", say!("difference.ceases-as-admin", identity, key), None);
        }
        let mut add = |effect, roles: BTreeSet<Role>, change: &dyn Fn(String) -> String, voids| {
            if !roles.is_empty() {
                self.add(effect, "signers", change(list(roles.iter().map(term))), voids);
            }
        };
        // A key that cannot sign today still decides whether its past signatures count.
        add(Effect::Looser, listed, &|roles| say!("difference.listed", identity, roles, key), None);
        let voids = (!is_successor).then(|| phrase("voids.on-landed"));
        add(Effect::Stricter, long_gone, &|roles| say!("difference.unlisted", identity, roles, key), voids);
        add(Effect::Looser, gained, &|roles| say!("difference.can-sign", identity, roles, key), None);
        let cannot_sign = |roles: String| say!("difference.cannot-sign", identity, roles, key);
        let for_landed_too = if is_successor { BTreeSet::new() } else { &lost & &unlisted };
        add(Effect::Stricter, &lost - &for_landed_too, &cannot_sign, Some(phrase("voids.on-open")));
        add(Effect::Stricter, for_landed_too, &cannot_sign, Some(phrase("voids.on-all")));
        if let Some(at) = new.end.filter(|_| old.listed.is_empty() && !new.usable.is_empty()) {
            self.add(
                Effect::Neutral,
                "signers",
                say!("difference.ends", identity, credential = key.in_full(), at),
                None,
            );
        }
        if old.end != new.end && !old.listed.is_empty() && !new.listed.is_empty() {
            let sooner = new.end.is_some_and(|new| old.end.is_none_or(|old| new < old));
            let [before, after] =
                [old.end, new.end].map(|end| end.map_or(phrase("difference.never").into(), |end| end.to_string()));
            let change = say!("difference.end-moves", identity, credential = key.in_full(), before, after);
            self.add(Effect::stricter_if(sooner), "signers", change, sooner.then_some(phrase("voids.from-then")));
        }
    }
}

type Texts = BTreeSet<String>;

fn texts<T>(items: impl IntoIterator<Item = T>, describe: impl Fn(T) -> String) -> Texts {
    items.into_iter().map(describe).collect()
}

/// Each thing that a policy takes a forge's word for. Any new one lets more through.
fn trust_in_forge(policy: &Policy) -> Texts {
    let Some(forge) = &policy.forge else { return Texts::new() };
    let digest = |text: &String| Digest::of(text).short();
    let (repository, id) = (&forge.repository, forge.repository_id);
    let mut trusted = Texts::from([say!("difference.forge", repository, id, kind = forge.kind, api = forge.api)]);
    let authorities = forge.api_authorities.as_ref().map(digest);
    trusted.insert(
        authorities
            .map_or(phrase("difference.public-authorities").into(), |it| say!("difference.authorities", digest = it)),
    );
    trusted.extend((forge.approvals == ForgeApprovals::Live).then(|| phrase("difference.live-approvals").into()));
    if let Some(workflow) = &forge.workflow {
        let name = format!("{}/{}", workflow.repository, workflow.path);
        trusted.insert(say!("difference.workflow", name, commit = workflow.commit));
        trusted
            .extend(workflow.retired_commits.iter().map(|it| say!("difference.retired-workflow", name, commit = it)));
        trusted.extend(workflow.allow_self_hosted.then(|| phrase("difference.self-hosted").into()));
        trusted.insert(say!("difference.issuer", issuer = workflow.issuer));
        let roots = workflow.trusted_roots.as_ref().map(digest);
        trusted.insert(
            roots.map_or(phrase("difference.built-in-roots").into(), |it| say!("difference.roots", digest = it)),
        );
    }
    trusted
}

pub(super) fn reach(rule: &PathRule) -> String {
    say!("difference.reach", phase = term(&rule.phase), paths = patterns(rule.paths.patterns()))
}

fn patterns(patterns: &[String]) -> String {
    list(texts(patterns, |pattern| format!("{pattern:?}")))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CredentialLabel {
    Key(Fingerprint),
    Account(AccountId),
}

impl fmt::Display for CredentialLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(f),
            Self::Account(id) => f.write_str(&say!("advice.account", id)),
        }
    }
}

impl From<Credential<'_>> for CredentialLabel {
    fn from(credential: Credential<'_>) -> Self {
        match credential {
            Credential::Key(key) => Self::Key(key.fingerprint()),
            Credential::Account(account) => Self::Account(account),
        }
    }
}

impl CredentialLabel {
    fn in_full(&self) -> String {
        if matches!(self, Self::Key(_)) { say!("difference.key", key = self) } else { self.to_string() }
    }
}

/// What a policy says of one key or account.
#[derive(Default)]
struct KeyRights {
    listed: BTreeSet<Role>,
    usable: BTreeSet<Role>,
    end: Option<Timestamp>,
}

type RightsByKey<'a> = BTreeMap<(&'a Identity, CredentialLabel), KeyRights>;

fn rights_by_key(policy: &Policy, now: Timestamp) -> RightsByKey<'_> {
    let mut rights_by_key = RightsByKey::new();
    for (signer, credential, end) in policy.listings() {
        let rights = KeyRights { listed: signer.roles.iter().copied().collect(), usable: BTreeSet::new(), end };
        rights_by_key.insert((&signer.identity, credential.into()), rights);
    }
    for role in Role::iter() {
        for (identity, credential) in policy.usable(role, now) {
            rights_by_key.entry((identity, credential.into())).or_default().usable.insert(role);
        }
    }
    rights_by_key
}

pub(super) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
