//! Finding what waits for one signer on all of the remote's branches.
//!
//! It reads only the tips of the ledger, whose history would cost too much for each branch. `approve` reads that.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Error, Result, Target, Workspace};
use crate::{
    documents::paths,
    dossier::{
        inbox::{Inbox, Unread, Waiting},
        report::approve_command,
    },
    gate::{Candidate, Chain, Code, Gate, Ledger, Stage, Step, Verdict, When},
    git::{self, Fork, Objects, Tips, Trees},
    ledger::{self, Reader},
    names::{GitId, Identity, Phase, RepoPath, Slug, Timestamp},
    policy::{Key, Policy},
};

/// Whose inbox it is.
pub enum Addressee<'a> {
    Key(&'a Key),
    Identity(&'a Identity),
}

/// A branch with a delivery folder that the base lacks.
struct Open {
    name: String,
    head: GitId,
    slugs: Vec<Slug>,
}

/// What is the same for every branch.
struct Search<'a> {
    policy: &'a Policy,
    identity: &'a Identity,
    key: Option<&'a Key>,
    acceptors: Vec<&'a Identity>,
    base: GitId,
    ledger_tips: ledger::Tips,
    from_folders: Ledger,
    now: Timestamp,
}

impl Workspace {
    /// With no remote, it looks at the local branches. `options` go at the end of each command.
    pub fn inbox(&self, addressee: Addressee<'_>, base: Option<&str>, options: &str) -> Result<Inbox> {
        let policy = self.require_policy()?;
        let (signer, key) = match addressee {
            Addressee::Key(key) => (policy.enrolled(key), Some(key)),
            Addressee::Identity(identity) => (policy.signers.iter().find(|it| it.identity == *identity), None),
        };
        let signer = signer.ok_or_else(|| Error::cannot("the policy enrols no such key or identity"))?;
        key.map(|key| self.authorize(key, &signer.roles)).transpose()?;

        let remote = self.repo.default_remote();
        // A signer seldom pulls, so their own copy of the integration branch is likely to be behind.
        let tracking = remote.as_ref().zip(policy.integration.as_ref().filter(|_| base.is_none()));
        let tracking = tracking.map(|(remote, branch)| format!("refs/remotes/{remote}/{branch}"));
        let tracking = tracking.filter(|name| matches!(self.repo.ref_target(name), Ok(Some(_))));
        let base = self.base(&Target { base: tracking.clone().or(base.map(String::from)), head: None })?;
        let branches = self.open_branches(remote.as_deref(), base)?;

        let slugs = branches.iter().flat_map(|branch| &branch.slugs);
        let mut from_folders: Ledger = slugs.map(|slug| (slug.clone(), Default::default())).collect();
        self.read_folders(&mut from_folders)?;
        let (identity, ledger_tips) = (&signer.identity, ledger::Tips::of(&self.repo)?);
        let search = Search {
            policy,
            identity,
            key,
            acceptors: self.acceptors(),
            base,
            ledger_tips,
            from_folders,
            now: self.now,
        };
        let found =
            self.repo.objects().map(&branches, |objects, branch| Ok::<_, Error>(search.branch(objects, branch)))?;

        let (mut waiting, mut unreadable) = (Vec::new(), Vec::new());
        for (branch, found) in branches.iter().zip(found) {
            match found {
                Ok(found) => waiting.extend(found),
                Err(error) => unreadable.push(Unread { branch: branch.name.clone(), cause: error.to_string() }),
            }
        }
        // A branch stacked on another offers the same thing again.
        let mut seen = HashSet::new();
        waiting.retain(|item: &Waiting| seen.insert(item.subject));
        waiting.sort_by(|one, other| (one.since, &one.branch).cmp(&(other.since, &other.branch)));
        let base = tracking.map(|name| option("base", &name)).unwrap_or_default();
        let push = if remote.is_some() { " --push" } else { "" };
        waiting.iter_mut().for_each(|item| item.command.extend([base.as_str(), push, options]));
        Ok(Inbox { identity: identity.clone(), at: self.now, fetched: false, waiting, unreadable })
    }

    /// Those with the fewest deliveries come first. Nothing is diffed yet.
    fn open_branches(&self, remote: Option<&str>, base: GitId) -> Result<Vec<Open>> {
        let objects = self.repo.objects();
        let base_tree = objects.commit(base)?.tree;
        let trees = Trees::single(objects.clone(), base, base_tree);
        let folder_in = |root| -> git::Result<_> {
            Ok(trees.find(root, &RepoPath::new(paths::DELIVERIES))?.filter(|item| item.is_folder()).map(|item| item.id))
        };
        let closed = folder_in(base_tree)?.map(|folder| objects.tree(folder)).transpose()?.unwrap_or_default();
        let mut claims_by_folder: HashMap<GitId, Vec<Slug>> = HashMap::new();
        let mut claims = |head| -> git::Result<Vec<Slug>> {
            let Some(folder) = folder_in(objects.commit(head)?.tree)? else { return Ok(Vec::new()) };
            if let Some(known) = claims_by_folder.get(&folder) {
                return Ok(known.clone());
            }
            let tree = objects.tree(folder)?;
            let added = tree.iter().filter(|(name, _)| closed.get(name).is_none());
            let slugs: Vec<Slug> = added.filter_map(|(name, _)| str::from_utf8(name).ok()?.parse().ok()).collect();
            claims_by_folder.insert(folder, slugs.clone());
            Ok(slugs)
        };
        let prefix = remote.map_or_else(|| "refs/heads/".into(), |remote| format!("refs/remotes/{remote}/"));
        let mut open = Vec::new();
        for (name, head) in self.repo.refs_below(&prefix)? {
            let name = name.splitn(3, '/').last().unwrap_or(&name).to_owned();
            // One that cannot be read is kept, to be reported.
            match claims(head) {
                Ok(slugs) if slugs.is_empty() => {}
                slugs => open.push(Open { name, head, slugs: slugs.unwrap_or_default() }),
            }
        }
        open.sort_by_key(|branch| branch.slugs.len());
        Ok(open)
    }
}

impl Search<'_> {
    fn branch(&self, objects: &Objects, open: &Open) -> Result<Vec<Waiting>> {
        let tips = Tips { base: self.base, head: open.head, snapshot: None };
        let Fork::One { branch, trees, .. } = objects.fork(tips, &self.acceptors)? else {
            return Err(Error::cannot("it has several merge bases"));
        };
        let candidate = Candidate::read(branch, &*trees)?;
        let known = open.slugs.iter().filter_map(|slug| Some((slug.clone(), self.from_folders.get(slug)?.clone())));
        let mut ledger: Ledger = known.collect();
        for file in Reader::new(objects, &self.ledger_tips, &open.slugs).present()? {
            let record = file.open(objects)?;
            ledger.entry(file.delivery).or_default().add(&file.path.to_string(), record);
        }
        let (policy, when) = (Some(self.policy), When::Now(self.now));
        let gate = Gate { candidate: &candidate, files: &*trees, ledger: &ledger, policy, when };
        let (verdict, committed_at) = (gate.judge()?, objects.commit(open.head)?.time);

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
                        .any(|it| stale.contains(&it.id()) && it.claims().identity == *self.identity),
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

/// An option for a command line, after a space and quoted for a shell.
pub fn option(name: &str, value: &str) -> String {
    shlex::try_quote(value).map(|value| format!(" --{name} {value}")).unwrap_or_default()
}
