//! What is wrong with a policy that loads: deliveries that cannot pass, and trust wider than was probably meant.

use std::collections::{BTreeMap, BTreeSet};

use strum::IntoEnumIterator;

use super::diff::{list, reach};
use crate::{
    names::{Identity, PhaseKind, RepoPath, Role, Timestamp},
    policy::{ForgeApprovals, Policy},
};

const NOTICE_SECONDS: i64 = 30 * 24 * 60 * 60;
const EVERY_DELIVERY: [PhaseKind; 3] = [PhaseKind::Spec, PhaseKind::Plan, PhaseKind::Acceptance];

type Holders<'a> = BTreeMap<Role, BTreeSet<&'a Identity>>;

/// One sentence for each thing that the administrator should know, the most pressing first.
pub fn advice(policy: &Policy, now: Timestamp) -> Vec<String> {
    let holders: Holders<'_> = Role::iter().map(|role| (role, policy.holders(role, now))).collect();
    let mut notes = out_of_reach(policy, &holders);
    notes.extend(separation(policy, &holders, notes.is_empty()));
    notes.extend(keys(policy, now));
    notes.extend(accounts(policy, &holders, now));
    notes.extend(namesakes(&holders));
    if ["a", "a/b/c"].iter().all(|&path| policy.exempt_paths.matches(&RepoPath::new(path))) {
        notes.push("exempt_paths matches everything, so code merges with no approval".into());
    }
    notes
}

fn out_of_reach(policy: &Policy, holders: &Holders<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    let has_workflow = policy.forge.as_ref().is_some_and(|forge| forge.workflow.is_some());
    for role in [Role::Product, Role::Engineering, Role::Qa, Role::Ci] {
        if holders[&role].is_empty() && !(role == Role::Ci && has_workflow) {
            notes.push(format!("nobody can sign as {role}, which a delivery needs; enroll a key for that role"));
        }
    }
    for (phase, &threshold) in &policy.thresholds {
        let able = holders[&phase.role()].len();
        if able < threshold {
            notes.push(format!("the {phase} threshold of {threshold} is out of reach: {able} can sign now"));
        }
    }
    for rule in &policy.rules {
        let able = rule.signers.iter().filter(|name| holders[&rule.phase.role()].contains(name)).count();
        if able < rule.threshold {
            let (reach, threshold) = (reach(rule), rule.threshold);
            notes.push(format!("the rule on {reach} is out of reach: it needs {threshold}, and {able} can sign now"));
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
        let remedy = "set distinct_approvers = true to need different people";
        return enough.then(|| format!("one person can sign every phase of a delivery ({}); {remedy}", list(alone)));
    }
    // Different people can be found for all phases just when every group of phases has enough people between them.
    let groups: [&[PhaseKind]; 4] = [&[spec, plan], &[spec, acceptance], &[plan, acceptance], &EVERY_DELIVERY];
    groups.into_iter().filter(|_| each_reachable).find_map(|phases| {
        let needed: usize = phases.iter().map(|&phase| policy.threshold(phase)).sum();
        let people = phases.iter().flat_map(|&phase| able(phase)).collect::<BTreeSet<_>>().len();
        (people < needed).then(|| {
            format!("distinct_approvers needs {needed} people for {}, and {people} can sign now", list(phases))
        })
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
            notes.push(format!("the key {fingerprint} of {identity} cannot sign: it is not a hardware (sk-) key"));
        } else if let Some(end) = end.filter(|end| end.unix() - now.unix() <= NOTICE_SECONDS) {
            notes.push(format!("the key {fingerprint} of {identity} lapses at {end}, and its open approvals with it"));
        }
    }
    notes.extend(
        revoked.iter().map(|key| format!("the revoked key {key} is not enrolled; check that it is the one meant")),
    );
    notes
}

fn accounts(policy: &Policy, holders: &Holders<'_>, now: Timestamp) -> Vec<String> {
    let mut notes = Vec::new();
    let Some(forge) = policy.forge.as_ref().filter(|_| policy.accounts().next().is_some()) else { return notes };
    if policy.require_hardware_keys {
        notes.push("no account can approve, since require_hardware_keys is set".into());
    } else if forge.approvals == ForgeApprovals::Collected && holders[&Role::Collector].is_empty() {
        notes.push("no account can approve until a key is enrolled as collector, or approvals is \"live\"".into());
    }
    for (signer, account) in policy.accounts() {
        if let Some(end) = signer.valid_until.filter(|&end| now < end && end.unix() - now.unix() <= NOTICE_SECONDS) {
            notes.push(format!(
                "the account {account} of {} lapses at {end}, and its open approvals with it",
                signer.identity
            ));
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
            notes.push(format!("{first} and {identity} may be one person; give one person's keys one identity"));
        }
    }
    notes
}
