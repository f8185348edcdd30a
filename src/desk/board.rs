//! Where every open delivery of one repository stands. After a push, only the branches that it bears on are judged.
//!
//! A move of the base bears on all of them, as time does. Those verdicts are replaced a few at a time, so that no form
//! waits for them all. They are only listed: a delivery's own pages and forms judge it afresh.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{
    chain::turns::{OpenDelivery, open_deliveries},
    ledger::RemoteBranches,
    load::{FoldersRead, LoadedBranch, OpenBranch, Targets},
    names::{Digest, GitId, Slug},
    workflow::{Error, Result, Target, Workspace},
};

/// A verdict can change with the time alone, as when a key or an exception lapses.
pub const MAX_AGE: Duration = Duration::from_secs(60);
/// How many outdated verdicts each board replaces. So few are judged on one thread, which leaves the others to requests.
const RENEWED_AT_ONCE: usize = 24;

#[derive(Default)]
pub struct Board {
    /// Those with the fewest deliveries come first.
    pub branches: Vec<BoardBranch>,
    /// Which of the repository's states it shows.
    pub generation: u64,
    /// Why it is empty, if the branches could not be listed.
    pub fault: Option<String>,
    /// Some of its verdicts are outdated, so the next board is due at once.
    pub is_catching_up: bool,
    basis: Option<Basis>,
}

/// What a board was made from.
struct Basis {
    remote: RemoteBranches,
    policy: Digest,
    folders: Arc<FoldersRead>,
    landing_tips: Vec<GitId>,
    /// When those were first seen.
    landed_at: Instant,
}

#[derive(Clone)]
pub struct BoardBranch {
    pub open: Arc<OpenBranch>,
    pub judged: Arc<std::result::Result<Judged, String>>,
    judged_at: Instant,
}

pub struct Judged {
    pub deliveries: Vec<OpenDelivery>,
    /// The deliveries whose records the verdict rests on.
    recorded: BTreeSet<Slug>,
}

impl Board {
    /// The board for `remote`, which the workspace's mirror holds.
    pub fn next(&self, workspace: &Workspace, remote: &RemoteBranches, generation: u64) -> Self {
        self.survey(workspace, remote, generation).unwrap_or_else(|cause| Self::failed(&cause, generation))
    }

    pub fn failed(cause: &Error, generation: u64) -> Self {
        Self { generation, fault: Some(cause.to_string()), ..Self::default() }
    }

    /// Each delivery with its branch. A copy of a branch, or a batch that merges it, gives a delivery again.
    pub fn deliveries(&self) -> impl Iterator<Item = (&BoardBranch, &OpenDelivery)> {
        self.branches.iter().flat_map(|branch| {
            branch.judged.iter().flat_map(|judged| &judged.deliveries).map(move |delivery| (branch, delivery))
        })
    }

    fn survey(&self, workspace: &Workspace, remote: &RemoteBranches, generation: u64) -> Result<Self> {
        let (repo, policy, landing_tips) =
            (&workspace.repo, workspace.require_policy()?, workspace.integration_tips()?);
        let base = workspace.base(&usual_target(workspace))?;
        let earlier = self.basis.as_ref().filter(|it| it.policy == policy.digest);
        let (open, folders): (Vec<Arc<OpenBranch>>, _) = match earlier {
            Some(earlier) if earlier.remote.has_same_work(remote) => {
                (self.branches.iter().map(|it| it.open.clone()).collect(), earlier.folders.clone())
            }
            _ => {
                let mut targets = Targets::new(repo, Some(policy), base)?.after(earlier.map(|it| &*it.folders));
                let found = targets.open_branches(&[&workspace.shared_prefix()])?;
                (found.into_iter().map(Arc::new).collect(), Arc::new(targets.into_folders_read()))
            }
        };
        let now = Instant::now();
        let landed_at = earlier.filter(|it| it.landing_tips == landing_tips).map_or(now, |it| it.landed_at);
        let is_outdated = |it: &BoardBranch| it.judged_at < landed_at || now - it.judged_at >= MAX_AGE;
        let mut known = HashMap::new();
        if let Some(earlier) = earlier {
            let recorded = remote.recorded_since(repo, &earlier.remote)?;
            let is_untouched = |judged: &Judged| judged.recorded.is_disjoint(&recorded);
            // One that could not be judged is tried again at each push.
            let is_same = earlier.remote == *remote;
            let stands = |it: &&BoardBranch| it.judged.as_ref().as_ref().map_or(is_same, is_untouched);
            known.extend(self.branches.iter().filter(stands).map(|it| (tips(&it.open), it.clone())));
            let mut outdated = Vec::from_iter(self.branches.iter().filter(|it| is_outdated(it)));
            outdated.sort_by_key(|it| it.judged_at);
            outdated.iter().take(RENEWED_AT_ONCE).for_each(|it| drop(known.remove(&tips(&it.open))));
        }
        let unknown = Vec::from_iter(open.iter().filter(|it| !known.contains_key(&tips(it))).cloned());
        let found = Arc::new(workspace.loader()?).survey_of(repo, &unknown, base, |_, loaded| judge(loaded))?;
        for (open, judged) in unknown.into_iter().zip(found) {
            let judged = Arc::new(judged.map_err(|cause| cause.to_string()));
            known.insert(tips(&open), BoardBranch { open, judged, judged_at: now });
        }
        let listed = |open: Arc<OpenBranch>| known.get(&tips(&open)).map(|it| BoardBranch { open, ..it.clone() });
        let branches = Vec::from_iter(open.into_iter().filter_map(listed));
        let basis = Some(Basis { remote: remote.clone(), policy: policy.digest, folders, landing_tips, landed_at });
        Ok(Self { is_catching_up: branches.iter().any(is_outdated), branches, generation, fault: None, basis })
    }
}

impl BoardBranch {
    /// As the remote names it.
    pub fn name(&self) -> &str {
        self.open.name.split_once('/').map_or(&self.open.name, |(_, name)| name)
    }

    pub fn target(&self, workspace: &Workspace) -> Target {
        let base = self.open.base.as_ref().map(|base| base.full_name.clone());
        Target { base: base.or_else(|| workspace.shared_base()), head: Some(self.open.full_name.clone()) }
    }
}

/// The integration branch, against itself.
pub fn usual_target(workspace: &Workspace) -> Target {
    let base = workspace.shared_base().unwrap_or_else(|| workspace.base_name(&Target::default()));
    Target { head: Some(base.clone()), base: Some(base) }
}

fn tips(open: &OpenBranch) -> (GitId, Option<GitId>) {
    (open.head, open.base.as_ref().map(|base| base.tip))
}

fn judge(mut loaded: LoadedBranch<'_>) -> Result<Judged> {
    let verdict = loaded.verdict()?;
    Ok(Judged {
        deliveries: open_deliveries(&loaded, &verdict)?,
        recorded: loaded.candidate.recorded().cloned().collect(),
    })
}
