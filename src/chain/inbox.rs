//! Finding what waits for one signer on all of the remote's branches.

use std::{collections::HashSet, sync::Arc};

use strum::IntoEnumIterator;

use super::turns::{OpenDelivery, Turn, open_deliveries};
use crate::{
    admin::log::PolicyLog,
    findings::overrule_option,
    gate::Stage,
    language::Worded,
    load::{LoadedBranch, OpenBranch},
    names::{Identity, Phase, Role},
    pages::{
        inbox::{Inbox, SupersededPolicy, Unread, Waiting, WaitingPolicy},
        report::approve_command,
    },
    policy::Key,
    say,
    text::escape::option,
    versions::PolicyBranch,
    workflow::{Error, Result, Target, Workspace},
};

/// Whose inbox it is.
pub enum Addressee<'a> {
    Key(&'a Key),
    Identity(&'a Identity),
}

/// What is the same for every branch.
struct InboxSearch<'a> {
    identity: &'a Identity,
    /// The roles in which the key that was given cannot sign.
    barred_roles: Vec<Role>,
    /// The base to name in a command, for a branch that aims at no other.
    usual_base: Option<&'a str>,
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
    let published_policy = workspace.published_instead()?;
    let signer = signer.ok_or_else(|| {
        let hint = published_policy.map(|digest| format!(". {}", say!("policy.stale", published = digest.short())));
        Error::cannot(format!("the policy enrols no such key or identity{}", hint.unwrap_or_default()))
    })?;
    key.map(|key| workspace.authorize(key, &signer.roles)).transpose()?;

    let usual = Target { base: base.map(String::from).or_else(|| workspace.shared_base()), head: None };
    let (base, prefix) = (workspace.base(&usual)?, workspace.shared_prefix());
    let identity = &signer.identity;
    let barred_roles = Role::iter().filter(|role| key.is_some_and(|key| workspace.authorize(key, &[*role]).is_err()));
    let search = InboxSearch { identity, barred_roles: barred_roles.collect(), usual_base: usual.base.as_deref() };
    let found = Arc::new(workspace.loader()?)
        .survey(&workspace.repo, &[&prefix], base, |open, loaded| search.branch(open, loaded))?;

    let (mut waiting, mut unreadable) = (Vec::new(), Vec::new());
    for (branch, found) in found {
        match found {
            Ok(found) => waiting.extend(found),
            Err(error) => unreadable.push(Unread { branch: branch.name, cause: error.to_string() }),
        }
    }
    // A copy of a branch, or a batch that merges it, offers the same thing again.
    let mut seen = HashSet::new();
    waiting.retain(|(_, item): &(Stage, Waiting)| seen.insert(item.subject));
    waiting.sort_by(|(_, one), (_, other)| (one.since, &one.branch).cmp(&(other.since, &other.branch)));
    let reviews = waiting.extract_if(.., |(stage, _)| *stage == Stage::Review).map(|(_, item)| item).collect();
    let mut waiting = Vec::from_iter(waiting.into_iter().map(|(_, item)| item));
    let push = if workspace.repo.default_remote().is_some() { " --push" } else { "" };
    waiting.iter_mut().for_each(|item| item.command.extend([push, options]));
    let is_unanswered = |item: &Waiting| {
        let mut own = item.objections.iter().filter(|it| it.identity == *identity);
        own.any(|objection| objection.awaits_owner(Some(item.subject)))
    };
    let (objected, waiting) = waiting.into_iter().partition(is_unanswered);
    let is_admin =
        policy.holders(Role::Admin, workspace.now).contains(identity) && !search.barred_roles.contains(&Role::Admin);
    let is_concerned = is_admin || !PolicyBranch::own_proposals(&workspace.repo).is_empty();
    let log = is_concerned.then(|| PolicyLog::of(workspace)).transpose()?;
    let superseded = log.iter().flat_map(|log| log.superseded_news(workspace, is_admin)).map(|lost| SupersededPolicy {
        subject: lost.sha256,
        changes: lost.differences.iter().map(ToString::to_string).collect(),
    });
    let superseded = superseded.collect();
    let mut proposals = log.filter(|_| is_admin).map(|log| log.proposals).unwrap_or_default();
    proposals.retain(|proposal| proposal.signatures.iter().all(|signature| signature.identity != *identity));
    let proposals = proposals.into_iter().map(|proposal| WaitingPolicy {
        subject: proposal.sha256,
        missing: proposal.missing,
        changes: proposal.differences.iter().map(ToString::to_string).collect(),
        unfit: proposal.unfit.as_ref().map(Worded::localized),
        command: format!("countersign policy approve {}{push}{options}", proposal.sha256),
    });
    Ok(Inbox {
        identity: identity.clone(),
        at: workspace.now,
        fetched: false,
        waiting,
        reviews,
        proposals: proposals.collect(),
        superseded,
        objected,
        unreadable,
        published_policy,
    })
}

impl InboxSearch<'_> {
    fn branch(&self, open: &OpenBranch, mut loaded: LoadedBranch<'_>) -> Result<Vec<(Stage, Waiting)>> {
        let verdict = loaded.verdict()?;
        let base = open.base.as_ref().map(|base| base.full_name.as_str()).or(self.usual_base);
        let options = option("head", &open.name) + &base.map(|base| option("base", base)).unwrap_or_default();
        let mut waiting = Vec::new();
        for OpenDelivery { progress, owner, since, turns, .. } in open_deliveries(&loaded, &verdict)? {
            for Turn { stage, subject, people, signed_before, objections, .. } in turns {
                let phase = if let Stage::Approval(phase) = &stage { phase.clone() } else { Phase::Acceptance };
                if !people.contains(self.identity) || self.barred_roles.contains(&phase.kind().role()) {
                    continue;
                }
                let overrule = overrule_option(objections.iter().map(|objection| objection.record));
                let command = match stage {
                    Stage::Review => format!("countersign review {}", progress.delivery),
                    _ => approve_command(&progress.delivery, &phase) + &overrule,
                };
                let item = Waiting {
                    branch: open.name.clone(),
                    base: open.base.as_ref().map(|base| base.name().into()),
                    delivery: progress.delivery.clone(),
                    title: progress.title.clone(),
                    owner: owner.clone(),
                    lane: progress.lane.clone(),
                    command: command + &options,
                    signed_before: signed_before.contains(self.identity),
                    phase,
                    subject,
                    since,
                    objections,
                };
                waiting.push((stage, item));
            }
        }
        Ok(waiting)
    }
}
