//! What is wrong with a policy that loads: deliveries that cannot pass, and trust wider than was probably meant.

use std::collections::{BTreeMap, BTreeSet};

use strum::IntoEnumIterator;

use super::diff::list;
use crate::{
    documents::ContractRule,
    language::{Worded, phrase, term},
    names::{Globs, Identity, PhaseKind, RepoPath, Role, Timestamp},
    policy::{Credential, ForgeApprovals, NamedLane, Passkeys, Policy, Unauthorized},
    say,
};

const NOTICE_SECONDS: i64 = 30 * 24 * 60 * 60;
const EVERY_DELIVERY: [PhaseKind; 3] = [PhaseKind::Spec, PhaseKind::Plan, PhaseKind::Acceptance];

type Holders<'a> = BTreeMap<Role, BTreeSet<&'a Identity>>;

/// One sentence for each thing that the administrator should know, the most pressing first.
pub fn advice(policy: &Policy, now: Timestamp) -> Vec<String> {
    let holders: Holders<'_> = Role::iter().map(|role| (role, policy.holders(role, now))).collect();
    let mut notes = out_of_reach(policy, &holders, now);
    notes.extend(separation(policy, &holders, notes.is_empty()));
    notes.extend(keys(policy, now));
    notes.extend(passkeys(policy, now));
    notes.extend(accounts(policy, &holders, now));
    if policy.forge.as_ref().is_some_and(|it| it.workflow.is_some() && it.api.to_string().ends_with("/api/v3")) {
        notes.push(phrase("advice.no-attestations").into());
    }
    notes.extend(namesakes(&holders));
    notes.extend(lanes(policy));
    if matches_everything(&policy.exempt_paths) {
        notes.push(phrase("advice.all-exempt").into());
    }
    notes
}

fn matches_everything(paths: &Globs) -> bool {
    ["a", "a/b/c"].iter().all(|&path| paths.matches(&RepoPath::new(path)))
}

fn lanes(policy: &Policy) -> Vec<String> {
    let mut notes = Vec::new();
    for lane @ NamedLane { name, .. } in &policy.named_lanes {
        for rule in &policy.contract_rules {
            if let ContractRule::RequireCommand(command) = rule
                && !lane.verify.contains(command)
            {
                notes.push(say!("policy.lane-lacks-command", name, command));
            }
        }
        if !lane.needs_acceptance && matches_everything(&lane.paths) {
            notes.push(say!("policy.lane-takes-all", name));
        }
    }
    notes
}

fn out_of_reach(policy: &Policy, holders: &Holders<'_>, now: Timestamp) -> Vec<String> {
    let mut notes = Vec::new();
    let has_workflow = policy.forge.as_ref().is_some_and(|forge| forge.workflow.is_some());
    for role in [Role::Product, Role::Engineering, Role::Qa, Role::Ci] {
        if holders[&role].is_empty() && !(role == Role::Ci && has_workflow) {
            notes.push(say!("advice.nobody-can-sign", role = term(&role)));
        }
    }
    for (phase, &threshold) in &policy.thresholds {
        let ratifiers = || policy.keys().filter_map(|(_, key, _)| policy.authorize_ratifier(key, now).ok());
        let able = match phase {
            PhaseKind::Ratification => ratifiers().collect::<BTreeSet<_>>().len(),
            _ => holders[&phase.role()].len(),
        };
        if able < threshold {
            notes.push(say!("advice.threshold-out-of-reach", phase = term(phase), threshold, able));
        }
    }
    let able = holders[&Role::Admin].len();
    if policy.has_admin() && able < policy.admin_threshold {
        notes.push(say!("advice.threshold-out-of-reach", phase = "policy", threshold = policy.admin_threshold, able));
    }
    for rule in &policy.rules {
        let able = rule.signers.iter().filter(|name| holders[&rule.phase.role()].contains(name)).count();
        if able < rule.threshold {
            let (paths, threshold) = (list(rule.paths.patterns().iter().map(|it| format!("{it:?}"))), rule.threshold);
            notes.push(say!("advice.rule-out-of-reach", phase = term(&rule.phase), paths, threshold, able));
        }
    }
    notes
}

fn separation(policy: &Policy, holders: &Holders<'_>, each_reachable: bool) -> Option<String> {
    let able = |phase: PhaseKind| &holders[&phase.role()];
    let [spec, plan, acceptance] = EVERY_DELIVERY;
    if !policy.distinct_approvers {
        let alone = &(able(spec) & able(plan)) & able(acceptance);
        let enough = !alone.is_empty() && EVERY_DELIVERY.iter().all(|&phase| policy.threshold(phase) == 1);
        return enough.then(|| say!("advice.one-person", people = list(&alone)));
    }
    // Different people can be found for all phases just when every group of phases has enough people between them.
    let groups: [&[PhaseKind]; 4] = [&[spec, plan], &[spec, acceptance], &[plan, acceptance], &EVERY_DELIVERY];
    groups.into_iter().filter(|_| each_reachable).find_map(|phases| {
        let needed: usize = phases.iter().map(|&phase| policy.threshold(phase)).sum();
        let people = phases.iter().flat_map(|&phase| able(phase)).collect::<BTreeSet<_>>().len();
        (people < needed).then(|| say!("advice.too-few-people", needed, phases = list(phases.iter().map(term)), people))
    })
}

fn keys(policy: &Policy, now: Timestamp) -> Vec<String> {
    let mut notes = Vec::new();
    let mut revoked: BTreeSet<_> = policy.revoked_keys.iter().collect();
    for (signer, key, end) in policy.keys() {
        let (identity, fingerprint) = (&signer.identity, key.fingerprint());
        if revoked.remove(&fingerprint) || end.is_some_and(|end| end <= now) {
            continue;
        }
        if policy.require_hardware_keys && !key.is_hardware() && !signer.roles.iter().any(|role| role.is_service()) {
            notes.push(say!("advice.not-hardware", fingerprint, identity));
        } else if let Some(end) = end.filter(|end| end.unix() - now.unix() <= NOTICE_SECONDS) {
            notes.push(say!("advice.key-lapses", fingerprint, identity, end));
        }
    }
    notes.extend(revoked.iter().map(|key| say!("advice.revoked-not-enrolled", key)));
    notes
}

fn passkeys(policy: &Policy, now: Timestamp) -> Vec<String> {
    let mut notes = Vec::new();
    for (signer, key, _) in policy.keys().filter(|(_, key, _)| key.is_passkey()) {
        let judge = |role: &Role| policy.authorize(Credential::Key(key), &[*role], now).err();
        let is_unlisted = |role: &&Role| matches!(judge(role), Some(Unauthorized::PasskeyRole { .. }));
        let unlisted = list(signer.roles.iter().filter(is_unlisted).map(term));
        match signer.roles.first().and_then(judge) {
            Some(cause @ (Unauthorized::NoPasskeys { .. } | Unauthorized::OtherHost { .. })) => {
                notes.push(say!("advice.passkey-unusable", cause = cause.localized()));
            }
            _ if unlisted.is_empty() => {}
            _ => notes.push(say!("advice.passkey-roles", identity = signer.identity, roles = unlisted)),
        }
    }
    let Some(passkeys) = &policy.passkeys else { return notes };
    let beyond = list(passkeys.roles.iter().filter(|role| !Passkeys::DEFAULT_ROLES.contains(role)).map(term));
    notes.extend((!beyond.is_empty()).then(|| say!("advice.passkeys-trusted", roles = beyond)));
    let is_local = passkeys.origin.host().rsplit('.').next() == Some("localhost");
    notes.extend(is_local.then(|| say!("advice.passkeys-local", origin = passkeys.origin)));
    notes
}

fn accounts(policy: &Policy, holders: &Holders<'_>, now: Timestamp) -> Vec<String> {
    let mut notes = Vec::new();
    let Some(forge) = policy.forge.as_ref().filter(|_| policy.accounts().next().is_some()) else { return notes };
    if policy.require_hardware_keys {
        notes.push(phrase("advice.accounts-not-hardware").into());
    } else if forge.approvals == ForgeApprovals::Collected && holders[&Role::Collector].is_empty() {
        notes.push(phrase("advice.no-collector").into());
    }
    for (signer, account) in policy.accounts() {
        if let Some(end) = signer.valid_until.filter(|&end| now < end && end.unix() - now.unix() <= NOTICE_SECONDS) {
            notes.push(say!("advice.account-lapses", account, identity = signer.identity, end));
        }
    }
    notes
}

fn namesakes(holders: &Holders<'_>) -> Vec<String> {
    let mut first_of_name = BTreeMap::new();
    let mut notes = Vec::new();
    for &identity in holders.values().flatten().collect::<BTreeSet<_>>() {
        let first = *first_of_name.entry(identity.as_str().split(['+', '@']).next()).or_insert(identity);
        if first != identity && first.may_be(identity) {
            notes.push(say!("advice.one-person-twice", first, identity));
        }
    }
    notes
}
