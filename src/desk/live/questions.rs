//! What a commit must be judged against before it may be green.
//!
//! A check belongs to a commit, and counts for any request that has that head, now or later. So it answers for every
//! open request that does, and it is never green on the word of a branch that anybody can write.

use std::collections::BTreeSet;

use super::fetcher::WantedCommits;
use crate::{
    desk::board::usual_target,
    forge::checks::OpenRequest,
    ledger::{Mirror, RemoteBranches},
    names::{GitId, RepoPath},
    workflow::{Result, Workspace},
};

/// How many commits of one queue entry are searched for the entry ahead. A longer one is judged with all that is ahead.
const MAX_ENTRY_COMMITS: usize = 1_000;

/// One run of `merge-check`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Question {
    pub base: GitId,
    pub head: GitId,
    pub number: u64,
    pub is_queued: bool,
    /// Whether its base is an integration branch, or an entry that is queued for one.
    pub is_landing: bool,
    /// Under a policy that takes approvals from the forge, when the request last changed there.
    pub reviewed_at: Option<String>,
}

/// One thing that a commit's check rests on.
pub struct Ground<'a> {
    pub request: &'a OpenRequest,
    pub base: String,
    pub question: std::result::Result<Question, Lack>,
}

pub enum Lack {
    Commit(GitId),
    Base,
}

pub struct Questions<'a> {
    pub workspace: &'a Workspace,
    pub branches: &'a RemoteBranches,
    pub requests: &'a [OpenRequest],
    pub integration: &'a str,
}

/// The integration branch, as the remote names it.
pub fn integration_branch(workspace: &Workspace) -> String {
    let named = usual_target(workspace).base.unwrap_or_default();
    let full = workspace.repo.symbolic_target(&named).unwrap_or(named);
    let prefixes = [workspace.shared_prefix(), "refs/heads/".into(), "origin/".into()];
    prefixes.iter().find_map(|prefix| full.strip_prefix(prefix)).unwrap_or(&full).to_owned()
}

impl<'a> Questions<'a> {
    /// A queue lands an entry with all those ahead of it, so theirs are its grounds too.
    pub fn grounds(&self, commit: GitId) -> Result<Vec<Ground<'a>>> {
        let (mut grounds, mut unread, mut seen) = (Vec::new(), vec![commit], BTreeSet::new());
        while let Some(commit) = unread.pop() {
            let is_new = seen.insert(commit);
            for request in self.requests.iter().filter(|it| is_new && it.slot.commit == commit) {
                let landing = self.landing_branch(request);
                for base in BTreeSet::from([request.base.as_str(), landing]) {
                    let question = match self.lack(request, base) {
                        Ok(tip) => {
                            let ahead = self.entry_ahead(request, tip)?;
                            unread.extend(ahead);
                            Ok(self.question(request, ahead.unwrap_or(tip), base == landing))
                        }
                        Err(lack) => Err(lack),
                    };
                    grounds.push(Ground { request, base: base.into(), question });
                }
            }
        }
        Ok(grounds)
    }

    /// The commits that fetching the branches does not bring.
    pub fn apart(&self) -> WantedCommits {
        let tips: BTreeSet<GitId> = self.branches.tips().map(|(_, tip)| tip).collect();
        // The ref of a trial merge moves on without its pipeline, so that commit is asked for by its id.
        let made = self.requests.iter().map(|it| (it.slot.commit, it.slot.commit.to_string()));
        let heads = self.requests.iter().map(|it| (it.head, it.head_ref.clone()));
        made.chain(heads).filter(|(commit, _)| !tips.contains(commit)).collect()
    }

    pub fn has_landed(&self, request: &OpenRequest) -> bool {
        let objects = self.workspace.repo.objects();
        let tip = self.branches.tip(&request.base).filter(|_| self.is_integration(&request.base));
        tip.is_some_and(|tip| objects.is_ancestor(request.slot.commit, tip).unwrap_or(false))
    }

    fn question(&self, request: &OpenRequest, base: GitId, is_landing: bool) -> Question {
        let reads_forge = self.workspace.policy().is_some_and(|policy| policy.forge.is_some());
        Question {
            base,
            head: request.slot.commit,
            number: request.number,
            is_queued: request.is_queued(),
            is_landing,
            reviewed_at: reads_forge.then(|| request.updated_at.clone()),
        }
    }

    /// The base's tip, if the mirror has all that the question needs.
    fn lack(&self, request: &OpenRequest, base: &str) -> std::result::Result<GitId, Lack> {
        let is_held = |commit: GitId| {
            self.branches.tips().any(|(_, tip)| tip == commit) || Mirror::keeps_apart(&self.workspace.repo, commit)
        };
        match [request.slot.commit, request.head].into_iter().find(|commit| !is_held(*commit)) {
            Some(commit) => Err(Lack::Commit(commit)),
            None => self.branches.tip(base).ok_or(Lack::Base),
        }
    }

    fn is_integration(&self, branch: &str) -> bool {
        let others = self.workspace.policy().map(|policy| &policy.branches);
        branch == self.integration || others.is_some_and(|others| others.matches(&RepoPath::new(branch)))
    }

    /// The integration branch at the foot of the request's stack, or else the usual one.
    fn landing_branch<'b>(&'b self, request: &'b OpenRequest) -> &'b str {
        let parent = |child: &&'b OpenRequest| self.requests.iter().find(|it| it.branch.as_ref() == Some(&child.base));
        // Requests can name each other in a circle.
        let stack = std::iter::successors(Some(request), parent).take(self.requests.len());
        stack.map(|it| it.base.as_str()).find(|base| self.is_integration(base)).unwrap_or(self.integration)
    }

    /// It is found in the commits. The name of a queue's branch gives a parent too, but that is only a claim.
    fn entry_ahead(&self, request: &OpenRequest, tip: GitId) -> Result<Option<GitId>> {
        if !request.is_queued() {
            return Ok(None);
        }
        let queue = self.requests.iter().filter(|it| it.is_queued() && it.base == request.base);
        let entries: BTreeSet<GitId> = queue.map(|it| it.slot.commit).collect();
        for commit in self.workspace.repo.objects().first_parents(request.slot.commit).skip(1).take(MAX_ENTRY_COMMITS) {
            match commit?.id {
                id if id == tip => break,
                id if entries.contains(&id) => return Ok(Some(id)),
                _ => {}
            }
        }
        Ok(None)
    }
}
