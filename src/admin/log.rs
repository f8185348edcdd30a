//! Where each version of the policy stands: in force, proposed, superseded, or one side of a fork.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{PolicyDifference, clone::CloneFacts, diff, requests};
use crate::{
    findings::Message,
    names::{Digest, GitId, Timestamp},
    policy::Policy,
    succession::{AdminSignature, PolicyChain, PolicyVersion},
    versions::{BranchContents, PolicyBranch},
    workflow::{Result, Workspace},
};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PolicyLog {
    pub pin: Digest,
    /// Oldest first. The last is in force, unless there are rivals.
    pub versions: Vec<LoggedVersion>,
    /// The signed successors of the last, if there are several. There is no verdict until the pin moves to one.
    pub rivals: Vec<LoggedVersion>,
    /// The successors of the last which still lack signatures, and the requests about passkeys that outlast an earlier
    /// version. Oldest first.
    pub proposals: Vec<LoggedVersion>,
    /// The proposals that can no longer come into force, because another version took their place.
    pub superseded: Vec<LoggedVersion>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct LoggedVersion {
    pub sha256: Digest,
    pub version: String,
    pub previous: Option<Digest>,
    /// As its proposer claims.
    pub proposed_at: Option<Timestamp>,
    pub tips: Vec<GitId>,
    pub signatures: Vec<AdminSignature>,
    /// How many more admins would have to sign.
    pub missing: usize,
    pub differences: Vec<PolicyDifference>,
    /// Why this clone would refuse to sign an open proposal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfit: Option<Message>,
}

impl LoggedVersion {
    pub(super) fn of(
        policy: &Policy,
        signatures: &[AdminSignature],
        previous: Option<&PolicyVersion>,
        at: Timestamp,
    ) -> Self {
        Self {
            sha256: policy.digest,
            version: policy.version.clone(),
            previous: policy.previous,
            proposed_at: policy.proposed.as_ref().map(|proposed| proposed.at),
            tips: policy.proposed.as_ref().map(|proposed| proposed.tips.clone()).unwrap_or_default(),
            signatures: signatures.to_vec(),
            missing: previous.map_or(0, |previous| previous.shortfall(signatures)),
            differences: previous.map(|previous| diff(&previous.policy, policy, at)).unwrap_or_default(),
            unfit: None,
        }
    }

    /// Whether `other` makes all the changes that this one does, whatever its label.
    fn is_covered_by(&self, other: &Self) -> bool {
        let mut changes = self.differences.iter().filter(|it| it.setting != "version").peekable();
        changes.peek().is_some() && changes.all(|change| other.differences.contains(change))
    }
}

impl PolicyLog {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let (trust, objects, now) = (workspace.require_trust()?, workspace.repo.objects(), workspace.now);
        let contents = trust.anchor.branch.exists().then(|| trust.anchor.contents(objects)).transpose()?;
        let (chain, rivals) = trust.anchor.chain_up_to_fork(objects)?;
        let logged = |version: &PolicyVersion| {
            let previous = version.policy.previous.and_then(|digest| chain.version(digest));
            let at = version.signatures.last().map_or(now, |signature| signature.at);
            LoggedVersion::of(&version.policy, &version.signatures, previous, at)
        };
        let mut log = Self {
            pin: trust.pin(),
            versions: chain.versions().iter().map(logged).collect(),
            rivals: rivals.iter().map(logged).collect(),
            proposals: Vec::new(),
            superseded: Vec::new(),
        };
        if let Some(contents) = contents {
            log.add_proposals(workspace, chain, contents)?;
        }
        Ok(log)
    }

    fn add_proposals(&mut self, workspace: &Workspace, chain: &PolicyChain, contents: BranchContents) -> Result<()> {
        let clone = CloneFacts::of(workspace)?;
        let requests = requests::find(chain, &contents, workspace.now);
        let signed: BTreeSet<Digest> = self.versions.iter().chain(&self.rivals).map(|it| it.sha256).collect();
        let others = contents.digests().filter(|digest| !signed.contains(digest));
        for PolicyVersion { policy, .. } in others.flat_map(|digest| PolicyVersion::find(digest, &contents)) {
            let Some(previous) = policy.previous.and_then(|digest| chain.version(digest)) else { continue };
            let signatures = previous.signatures_on(&policy, &contents);
            let logged = LoggedVersion::of(&policy, &signatures, Some(previous), workspace.now);
            if previous.policy.digest == chain.newest().digest && self.rivals.is_empty() {
                let unfit = chain.predecessor_of(&policy, workspace.now, &clone).err().map(|finding| finding.message);
                self.proposals.push(LoggedVersion { unfit, ..logged });
            } else if self.rivals.is_empty() && requests.iter().any(|it| it.waits && it.digest == policy.digest) {
                // It will be made again on the version in force, and signed afresh.
                self.proposals.push(LoggedVersion {
                    signatures: Vec::new(),
                    missing: chain.newest().admin_threshold,
                    ..logged
                });
            } else {
                self.superseded.push(logged);
            }
        }
        for list in [&mut self.proposals, &mut self.superseded] {
            list.sort_by_key(|proposal| (proposal.proposed_at, proposal.sha256));
        }
        Ok(())
    }

    /// The superseded proposals to tell someone of, unless their changes were made or proposed again: this clone's own,
    /// and for an admin those that the version in force displaced.
    pub fn superseded_news(&self, workspace: &Workspace, is_admin: bool) -> Vec<&LoggedVersion> {
        let own = PolicyBranch::own_proposals(&workspace.repo);
        let displaced_from = self.versions.last().and_then(|newest| newest.previous).filter(|_| is_admin);
        let is_news = |lost: &&LoggedVersion| {
            let later = self.versions.iter().skip_while(|version| version.previous != lost.previous);
            (own.contains(&lost.sha256) || lost.previous == displaced_from)
                && !later.chain(&self.proposals).any(|other| lost.is_covered_by(other))
        };
        self.superseded.iter().filter(is_news).collect()
    }
}
