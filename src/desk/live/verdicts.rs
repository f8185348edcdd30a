//! The gate's answer to each question, kept until something happens that bears on it.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    mem,
};

use super::{questions::Question, report::Wording};
use crate::{
    chain::deliver::gate_receipts,
    ledger::RemoteBranches,
    load::ForgeQuery,
    names::{Digest, GitId, Slug, Timestamp},
    record::Sealed,
    workflow::{RecordSigner, Result, Target, Workspace},
};

/// No answer is kept longer, whatever seems to have changed.
const MAX_SECONDS: i64 = 10 * 60;
/// For an answer whose grounds are not all known: a promotion's, a failure, or one that rests on the forge's reviews.
const MAX_SECONDS_IF_UNSURE: i64 = 60;
/// After a longer run of commits on the ledger, it is cheaper to judge everything again.
const MAX_LEDGER_COMMITS: usize = 200;

#[derive(Default)]
pub struct Verdicts {
    answers: HashMap<Question, Answer>,
    asked: HashSet<Question>,
    /// The deliveries that each head was last judged on. This outlives the answers.
    deliveries: HashMap<GitId, BTreeSet<Slug>>,
    /// The heads of which one has gained a record since.
    recorded: BTreeSet<GitId>,
    basis: Option<VerdictBasis>,
}

pub struct Answer {
    pub wording: Wording,
    /// The deliveries whose records it rests on. `None` stands for any.
    recorded: Option<BTreeSet<Slug>>,
    /// The first moment at which the time alone may change it.
    until: Timestamp,
    /// What the gate's key has signed for it, or why it could not, until that is taken.
    receipts: Result<Vec<Sealed>>,
}

struct VerdictBasis {
    policy: Digest,
    landing_tips: Vec<GitId>,
    ledger: Option<GitId>,
}

impl Verdicts {
    /// Forgets the answers that the remote's news, or the time, bears on.
    pub fn advance(&mut self, workspace: &Workspace, branches: &RemoteBranches) -> Result<()> {
        let earlier = self.basis.take();
        let (policy, landing_tips) = (workspace.require_policy()?.digest, workspace.integration_tips()?);
        let news = match &earlier {
            Some(earlier) if earlier.ledger == branches.ledger() => Some(BTreeSet::new()),
            earlier => earlier.as_ref().and_then(|it| recorded_between(workspace, it.ledger, branches.ledger())),
        };
        let is_named = |slugs: &BTreeSet<Slug>| news.as_ref().is_some_and(|news| !news.is_disjoint(slugs));
        self.recorded.extend(self.deliveries.iter().filter(|(_, slugs)| is_named(slugs)).map(|(head, _)| *head));
        match earlier.filter(|it| it.policy == policy && it.landing_tips == landing_tips && news.is_some()) {
            None => self.answers.clear(),
            Some(earlier) if earlier.ledger == branches.ledger() => {}
            Some(_) => self.answers.retain(|_, answer| answer.recorded.as_ref().is_some_and(|it| !is_named(it))),
        }
        self.answers.retain(|_, answer| workspace.now < answer.until);
        self.basis = Some(VerdictBasis { policy, landing_tips, ledger: branches.ledger() });
        Ok(())
    }

    /// The heads that the ledger has had news of since the last call.
    pub fn take_recorded(&mut self) -> BTreeSet<GitId> {
        mem::take(&mut self.recorded)
    }

    /// Forgets the answers that rest on what the forge says of these requests.
    pub fn doubt(&mut self, requests: &BTreeSet<u64>) {
        self.answers.retain(|question, _| question.reviewed_at.is_none() || !requests.contains(&question.number));
    }

    /// Forgets all that has not been asked for since the last time.
    pub fn prune(&mut self) {
        let asked = mem::take(&mut self.asked);
        self.answers.retain(|question, _| asked.contains(question));
        let heads: HashSet<GitId> = asked.iter().map(|question| question.head).collect();
        self.deliveries.retain(|head, _| heads.contains(head));
    }

    pub fn next_lapse(&self) -> Option<Timestamp> {
        self.answers.values().map(|answer| answer.until).min()
    }

    /// `open` gives a workspace, which is needed only if the answer is not known.
    pub fn answer(
        &mut self,
        question: &Question,
        open: impl FnOnce() -> Result<Workspace>,
        gate_key: Option<&RecordSigner>,
    ) -> Result<&Answer> {
        self.asked.insert(question.clone());
        let answer = match self.answers.remove(question) {
            Some(known) => known,
            None => {
                let mut workspace = open()?;
                let answer = judge(&mut workspace, question, gate_key)
                    .unwrap_or_else(|cause| Answer::unsure(&workspace, Wording::of_error(&cause)));
                self.deliveries.entry(question.head).or_default().extend(answer.recorded.iter().flatten().cloned());
                answer
            }
        };
        Ok(self.answers.entry(question.clone()).or_insert(answer))
    }

    /// The receipts for a commit that is shown as passed. Each is given once.
    pub fn take_receipts(&mut self, commit: GitId) -> Vec<Result<Vec<Sealed>>> {
        let own = self.answers.iter_mut().filter(|(it, _)| it.head == commit && self.asked.contains(it));
        own.map(|(_, answer)| mem::replace(&mut answer.receipts, Ok(Vec::new()))).collect()
    }
}

impl Answer {
    fn unsure(workspace: &Workspace, wording: Wording) -> Self {
        Self { wording, recorded: None, until: until(workspace, MAX_SECONDS_IF_UNSURE, []), receipts: Ok(Vec::new()) }
    }
}

/// `merge-check`, and then `--stepwise` wherever that command would advise it.
fn judge(workspace: &mut Workspace, question: &Question, gate_key: Option<&RecordSigner>) -> Result<Answer> {
    let (base, head) = (question.base.to_string(), question.head.to_string());
    workspace.refuse_unpinned()?;
    workspace.forge =
        ForgeQuery { number: Some(question.number), is_queued: question.is_queued, trusts_collector: false };
    let mut inspection = workspace.inspect(&Target { base: Some(base.clone()), head: Some(head.clone()) })?;
    let verdict = inspection.verdict()?;
    if !verdict.may_merge() && workspace.is_promotion(&base, &head)? {
        drop(inspection);
        // Each step was approved on a request of its own.
        workspace.forge = ForgeQuery::default();
        let history = workspace.merge_check_stepwise(&base, &head, &|_, _| ())?;
        return Ok(Answer::unsure(workspace, Wording::of_promotion(&history)));
    }
    let ledger = &inspection.records.ledger;
    let approvals = ledger.values().flat_map(|records| &records.approvals);
    let exceptions = approvals.filter_map(|approval| Some(approval.unverified().terms.as_ref()?.expires));
    let seconds = if question.reviewed_at.is_some() { MAX_SECONDS_IF_UNSURE } else { MAX_SECONDS };
    let signer = gate_key.filter(|_| question.is_landing && verdict.may_merge());
    Ok(Answer {
        wording: Wording::of_verdict(&verdict),
        recorded: Some(inspection.candidate.recorded().chain(ledger.keys()).cloned().collect()),
        until: until(workspace, seconds, exceptions),
        receipts: signer.map_or(Ok(Vec::new()), |signer| gate_receipts(&inspection, &verdict, signer)),
    })
}

/// The next moment at which a key, an account or one of `exceptions` lapses, if that is within `seconds`.
fn until(workspace: &Workspace, seconds: i64, exceptions: impl IntoIterator<Item = Timestamp>) -> Timestamp {
    let credentials = workspace.policy().into_iter().flat_map(|policy| policy.listings()).filter_map(|(.., end)| end);
    let coming = credentials.chain(exceptions).filter(|end| *end > workspace.now);
    coming.fold(Timestamp::from_unix(workspace.now.unix() + seconds), Timestamp::min)
}

/// The deliveries that any commit between the two gave a record. Comparing the ends would miss a withdrawal that was
/// added and then deleted, which the gate still obeys. `None` if it cannot be told.
fn recorded_between(workspace: &Workspace, old: Option<GitId>, new: Option<GitId>) -> Option<BTreeSet<Slug>> {
    let parted = workspace.repo.objects().abridging().divergence(&[new?], &[old?]).ok()?;
    if !parted.theirs.is_empty() || parted.ours.len() > MAX_LEDGER_COMMITS {
        return None;
    }
    let at = |commit| RemoteBranches::default().with_ledger(commit);
    let mut slugs = BTreeSet::new();
    for commit in &parted.ours {
        let before = commit.parents.first().copied().map(at).unwrap_or_default();
        slugs.extend(at(commit.id).recorded_since(&workspace.repo, &before).ok()?);
    }
    Some(slugs)
}
