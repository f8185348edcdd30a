//! Finding what waits for one signer on all of the remote's branches.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use crate::{
    gate::{Chain, Code, Gate, Stage, Step, Verdict},
    load::{LoadedBranch, OpenBranch},
    names::{Identity, Phase, Timestamp},
    pages::{
        inbox::{Inbox, Unread, Waiting},
        report::approve_command,
    },
    policy::Key,
    text::escape::option,
    workflow::{Error, Result, Target, Workspace},
};

/// Whose inbox it is.
pub enum Addressee<'a> {
    Key(&'a Key),
    Identity(&'a Identity),
}

/// What is the same for every branch.
struct Search<'a> {
    identity: &'a Identity,
    key: Option<&'a Key>,
    now: Timestamp,
}

/// With no remote, it looks at the local branches. `options` go at the end of each command.
pub fn gather_inbox(
    workspace: &Workspace,
    addressee: Addressee<'_>,
    base: Option<&str>,
    options: &str,
) -> Result<Inbox> {
    let policy = workspace.require_policy()?;
    let (signer, key) = match addressee {
        Addressee::Key(key) => (policy.enrolled(key), Some(key)),
        Addressee::Identity(identity) => (policy.signers.iter().find(|it| it.identity == *identity), None),
    };
    let signer = signer.ok_or_else(|| Error::cannot("the policy enrols no such key or identity"))?;
    key.map(|key| workspace.authorize(key, &signer.roles)).transpose()?;

    let remote = workspace.repo.default_remote();
    // A signer seldom pulls, so their own copy of the integration branch is likely to be behind.
    let tracking = remote.as_ref().zip(policy.integration.as_ref().filter(|_| base.is_none()));
    let tracking = tracking.map(|(remote, branch)| format!("refs/remotes/{remote}/{branch}"));
    let tracking = tracking.filter(|name| matches!(workspace.repo.ref_target(name), Ok(Some(_))));
    let base = workspace.base(&Target { base: tracking.clone().or(base.map(String::from)), head: None })?;
    let prefix = remote.as_ref().map_or_else(|| "refs/heads/".into(), |remote| format!("refs/remotes/{remote}/"));
    let identity = &signer.identity;
    let search = Search { identity, key, now: workspace.now };
    let found = Arc::new(workspace.loader()?)
        .survey(&workspace.repo, &[&prefix], base, |open, loaded| search.branch(open, loaded))?;

    let (mut waiting, mut unreadable) = (Vec::new(), Vec::new());
    for (branch, found) in found {
        match found {
            Ok(found) => waiting.extend(found),
            Err(error) => unreadable.push(Unread { branch: branch.name, cause: error.to_string() }),
        }
    }
    // A branch stacked on another offers the same thing again.
    let mut seen = HashSet::new();
    waiting.retain(|item: &Waiting| seen.insert(item.subject));
    waiting.sort_by(|one, other| (one.since, &one.branch).cmp(&(other.since, &other.branch)));
    let base = tracking.map(|name| option("base", &name)).unwrap_or_default();
    let push = if remote.is_some() { " --push" } else { "" };
    waiting.iter_mut().for_each(|item| item.command.extend([base.as_str(), push, options]));
    Ok(Inbox { identity: identity.clone(), at: workspace.now, fetched: false, waiting, unreadable })
}

impl Search<'_> {
    fn branch(&self, open: &OpenBranch, mut loaded: LoadedBranch<'_>) -> Result<Vec<Waiting>> {
        let (verdict, committed_at) = (loaded.verdict()?, loaded.trees.objects().commit(open.head)?.time);
        let gate @ Gate { candidate, ledger, .. } = loaded.gate();

        let mut waiting = Vec::new();
        for (delivery, chain) in candidate.deliveries.iter().zip(&verdict.deliveries) {
            let met = chain.steps.iter().take_while(|step| step.met).flat_map(|step| &step.counted);
            let since = met.map(|signature| signature.at).max().unwrap_or(committed_at).min(self.now);
            for (phase, step) in due(&verdict, chain).filter(|(_, step)| step.waiting_for.contains(self.identity)) {
                let may_sign = self.key.is_none_or(|key| gate.signer(delivery, chain, phase, key).is_ok());
                let Some(manifest) = step.manifest.as_ref().filter(|_| may_sign) else { continue };
                let stale: BTreeSet<_> =
                    step.rejected.iter().filter(|it| it.code == Code::ApprovalStale).map(|it| it.record).collect();
                let mut approvals = ledger.get(&chain.slug).into_iter().flat_map(|records| &records.approvals);
                waiting.push(Waiting {
                    branch: open.name.clone(),
                    delivery: chain.slug.clone(),
                    title: chain.title.clone(),
                    owner: delivery.spec.content.owner.clone(),
                    phase: phase.clone(),
                    subject: manifest.subject(),
                    since,
                    signed_before: approvals
                        .any(|it| stale.contains(&it.id()) && it.unverified().identity == *self.identity),
                    command: approve_command(&chain.slug, phase) + &option("head", &open.name),
                });
            }
        }
        Ok(waiting)
    }
}

/// The phases whose turn it is: the first unmet step, and any more decisions or exceptions right after it.
fn due<'a>(verdict: &Verdict, chain: &'a Chain) -> impl Iterator<Item = (&'a Phase, &'a Step)> {
    let as_phase = |step: &'a Step| match &step.stage {
        Stage::Approval(phase) if step.faults.is_empty() => Some((phase, step)),
        _ => None,
    };
    let kind = chain.next().and_then(as_phase).map(|(phase, _)| phase.kind());
    let is_branch_sound = verdict.only(chain).of_branch.is_empty();
    let unmet = chain.steps.iter().filter(|step| !step.met).map_while(as_phase);
    unmet.take_while(move |(phase, _)| Some(phase.kind()) == kind && (is_branch_sound || **phase != Phase::Acceptance))
}
