//! Putting questions to a model, and the draft review that comes of them.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Discarded, Excerpt, MAX_QUESTION_BYTES, Model, Opinion, Question, Reason, Withheld,
    review::{self, CriterionOpinion},
};
use crate::{
    chain::{content::contents_at, review::review_packet},
    criteria::Status,
    documents::Criterion,
    gate::{Chain, Delivery, Side},
    language::phrase,
    names::{Digest, Id, RepoPath, Slug},
    pages::{
        callout::Contents,
        diff::{Diff, LineMark, PageBudget},
    },
    say,
    subject::Change,
    workflow::{Error, Inspection, Result},
};

/// One command's use of a model.
pub struct Consultation {
    pub model: Model,
    /// Each question may cost money.
    pub max_questions: usize,
    /// Told how many questions are about to be sent.
    pub announce: fn(&Model, usize),
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DraftReview {
    pub subject: Digest,
    pub delivery: Slug,
    pub model: String,
    pub criteria: Vec<CriterionOpinion>,
    pub withheld: Vec<Withheld>,
    /// The review for a person to finish.
    pub draft: String,
}

impl Consultation {
    pub(super) fn begin(&self, questions: usize) -> Result<()> {
        if questions > self.max_questions {
            let limit = self.max_questions;
            let remedy = "nothing was sent; raise --max-questions";
            return Err(Error::cannot(format!("that takes {questions} questions, and the limit is {limit}: {remedy}")));
        }
        (self.announce)(&self.model, questions);
        Ok(())
    }

    pub(super) fn opinion(
        &mut self,
        question: &Question,
        shown: &[Excerpt],
    ) -> Result<std::result::Result<Opinion, Discarded>> {
        Ok(self.model.ask(question).map_err(Error::cannot)?.and_then(|text| Opinion::read(&text, shown)))
    }
}

/// Records nothing.
pub fn draft_review(inspection: &Inspection<'_>, slug: &Slug, consultation: &mut Consultation) -> Result<DraftReview> {
    let (packet, delivery) = (review_packet(inspection, slug)?, inspection.delivery(slug)?);
    let open = without_evidence(delivery, &packet.chain);
    let (diffs, withheld) =
        if open.is_empty() { Default::default() } else { sendable_diffs(inspection, &delivery.change)? };
    let objection = |criterion: &Criterion| match Reason::against(&RepoPath::default(), criterion.text.as_bytes()) {
        Some(reason) => Some(say!("model.criterion-withheld", reason)),
        None => diffs.is_empty().then(|| phrase("model.change-withheld").to_owned()),
    };
    consultation.begin(open.iter().filter(|criterion| objection(criterion).is_none()).count())?;
    let mut criteria = Vec::new();
    for criterion in open {
        let answer = match objection(criterion) {
            Some(why) => Err(why),
            None => consultation
                .opinion(&review::question(&criterion.id, &criterion.text, &diffs), &diffs)?
                .map_err(|it| it.to_string()),
        };
        criteria.push(CriterionOpinion::new(&criterion.id, answer));
    }
    let model = consultation.model.name().to_owned();
    let draft = review::draft(&packet.template, &model, &criteria);
    Ok(DraftReview { subject: packet.subject, delivery: slug.clone(), model, criteria, withheld, draft })
}

/// They are read from git's trees, which hold no ignored file.
pub(super) fn sendable_diffs(inspection: &Inspection<'_>, change: &Change) -> Result<(Vec<Excerpt>, Vec<Withheld>)> {
    let (mut diffs, mut withheld, mut room) = (Vec::new(), Vec::new(), MAX_QUESTION_BYTES);
    let [merge_base, head] = [Side::MergeBase, Side::Head].map(|side| inspection.trees.root(side));
    for entry in change.entries() {
        let path = &entry.path;
        let sides = [contents_at(inspection, merge_base, path)?, contents_at(inspection, head, path)?];
        let against = sides.iter().flatten().find_map(|side| match side {
            Contents::Bytes(bytes) => Reason::against(path, bytes),
            Contents::TooLarge(_) => Some(Reason::TooLarge),
        });
        let reason = match against {
            Some(reason) => reason,
            None => {
                let contents = sides.map(|side| side.unwrap_or(Contents::Bytes(Vec::new())));
                let excerpt = excerpt_of(path, &Diff::of_entry(entry, contents, &[], &mut PageBudget::default()));
                if let Some(left) = room.checked_sub(excerpt.shown().len()) {
                    room = left;
                    diffs.push(excerpt);
                    continue;
                }
                Reason::TooLarge
            }
        };
        withheld.push(Withheld { path: path.clone(), reason });
    }
    Ok((diffs, withheld))
}

/// Lines are numbered as they are after the change, so a removed one cannot be cited.
fn excerpt_of(path: &RepoPath, diff: &Diff) -> Excerpt {
    let mut excerpt = Excerpt::empty(path);
    for line in &diff.lines {
        match line.mark {
            LineMark::Same => excerpt.push(" ", line.new, &line.text),
            LineMark::Added => excerpt.push("+", line.new, &line.text),
            LineMark::Removed => excerpt.push("-", None, &line.text),
            LineMark::Hunk => excerpt.skip(),
            LineMark::NoNewline => {}
        }
    }
    excerpt
}

/// The criteria that no test or assertion is bound to.
fn without_evidence<'a>(delivery: &'a Delivery, chain: &Chain) -> Vec<&'a Criterion> {
    let proofs = delivery.plan.iter().flat_map(|plan| &plan.content.proofs);
    let planned: HashSet<&Id> = proofs.map(|proof| &proof.criterion).collect();
    let run: HashMap<&Id, Status> =
        chain.criteria.iter().filter_map(|it| Some((&it.id, it.tests.as_ref()?.status))).collect();
    let is_bound = |it: &Criterion| {
        planned.contains(&it.id) || !it.evidence.is_empty() || run.get(&it.id).is_some_and(|it| *it != Status::Unbound)
    };
    delivery.criteria().map(|(_, criterion)| criterion).filter(|criterion| !is_bound(criterion)).collect()
}
