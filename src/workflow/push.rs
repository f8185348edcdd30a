//! Judging a push, on the server that receives it. The rules are in [`crate::gate`], and each verdict is the loader's.

use countersign_repo::history::{Pushed, pushed};

use super::{Error, PolicySource, Result, Workspace};
use crate::{
    findings,
    gate::{Finding, HEADS, RefUpdate, states_after},
    git::AssumedTips,
    ledger, load,
    names::GitId,
    versions,
};

/// What is to become of one guarded branch.
#[derive(Debug, Clone)]
pub struct Ruling {
    pub branch: String,
    /// What refuses it, apart from the gate.
    pub findings: Vec<Finding>,
    pub verdict: Option<Pushed>,
}

impl Ruling {
    pub fn is_allowed(&self) -> bool {
        self.findings.is_empty() && self.verdict.as_ref().is_none_or(Pushed::may_land)
    }

    fn of(update: &RefUpdate, judged: Result<Option<Pushed>>) -> Result<Self> {
        let (findings, verdict) = match judged {
            Err(Error::Refused(findings)) => (findings, None),
            other => (Vec::new(), other?),
        };
        Ok(Self { branch: update.branch().into(), findings, verdict })
    }
}

impl Workspace {
    /// Rules on each guarded branch that a push would move. The push may go ahead only if all are allowed. The policy is
    /// read from `source`, and only if a branch other than the ledger moves.
    pub fn judge_push(&self, source: &PolicySource, updates: &[RefUpdate]) -> Result<Vec<Ruling>> {
        if let Some(folder) = source.cache.as_ref().filter(|_| source.cache_out_of_reach(&self.repo).is_none()) {
            let folder = folder.display();
            return Err(Error::cannot(format!("the cache {folder} must be an absolute path outside the repository")));
        }
        let real_name = |branch| self.repo.real_name(&format!("{HEADS}{branch}"));
        let (ledger, policy) = (real_name(ledger::BRANCH)?, real_name(versions::BRANCH)?);
        let (mut rulings, mut grounds, mut others) = (Vec::new(), AssumedTips::new(), Vec::new());
        for update in updates {
            let real = RefUpdate { name: self.repo.real_name(&update.name)?, ..update.clone() };
            if real.name == ledger || real.name == policy {
                let judged = self.judge_grounds(source, &real, real.name == policy).and_then(|tip| {
                    // Under two names, either update might be the one that succeeds.
                    let other = grounds.insert(real.name.clone(), tip).filter(|other| *other != tip);
                    other.map_or(Ok(None), |_| Err(findings::branch_moved(real.branch()).into()))
                });
                rulings.push(Ruling::of(&real, judged)?);
            } else if real.name.starts_with(HEADS) {
                others.push((update.name.as_str(), real));
            }
        }
        if others.is_empty() || !rulings.iter().all(Ruling::is_allowed) {
            return Ok(rulings);
        }
        let states = states_after(&Vec::from_iter(grounds));
        let states = states.into_iter().map(|tips| self.as_server(source, tips.into_iter().collect()));
        let states = states.collect::<Result<Vec<_>>>()?;
        let guarded = states.iter().map(|it| load::Guarded::on(&it.repo, it.policy())).collect::<Result<Vec<_>>>()?;
        for (pushed_as, update) in &others {
            let mut ruling = None;
            for (at, state) in states.iter().enumerate() {
                if !(guarded[at].has(pushed_as) || guarded[at].has(&update.name)) {
                    continue;
                }
                let ruled = ruling.insert(Ruling::of(update, state.judge_landing(update).map(Some))?);
                if !ruled.is_allowed() {
                    // It has passed on all that the push brings.
                    ruled.findings.splice(..0, (at > 0).then(|| findings::pushed_together(update.branch())));
                    break;
                }
            }
            rulings.extend(ruling);
        }
        Ok(rulings)
    }

    /// Judges an update of the ledger or of the policy's branch, and returns its new tip.
    fn judge_grounds(&self, source: &PolicySource, update: &RefUpdate, is_policy: bool) -> Result<GitId> {
        let (objects, new) = (self.repo.objects(), self.advance(update)?);
        load::refuse_oversized(objects, update, new)?;
        if is_policy {
            if let Some(version) = versions::rivalled(objects, new, update.old)? {
                return Err(findings::policy_rival(version).into());
            }
            let lapsed = update.old.map(|old| versions::lapsed_signer(objects, new, old, self.now)).transpose()?;
            if let Some(admin) = lapsed.flatten() {
                return Err(findings::policy_signer_lapsed(admin).into());
            }
            // The branch cannot be rewound, so it takes nothing that would leave no version in force.
            self.as_server(source, [(update.name.clone(), new)].into())?;
        }
        Ok(new)
    }

    fn judge_landing(&self, update: &RefUpdate) -> Result<Pushed> {
        pushed(&self.loader()?, &self.repo, update, self.advance(update)?)
    }

    fn advance(&self, update: &RefUpdate) -> Result<GitId> {
        let is_ancestor = |old, new| Ok(self.repo.objects().abridging().is_ancestor(old, new)?);
        update.advance(self.repo.ref_target(&update.name)?, is_ancestor)
    }

    /// The server under its pinned policy, once some of its branches have moved.
    fn as_server(&self, source: &PolicySource, tips: AssumedTips) -> Result<Self> {
        let (forge, credentials) = (self.forge, self.credentials.clone());
        let server = Self { forge, credentials, ..Self::of(self.repo.as_server(tips), self.now) };
        let server = server.with_policy_from(source)?;
        server.require_trust()?;
        server.refuse_unpinned().map(|()| server)
    }
}
