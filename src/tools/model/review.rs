//! Does a change meet a criterion that no test proves? The answers go into a review that a person must finish.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Answer, Excerpt, Opinion, Question, one_line};
use crate::{names::Id, say};

const TASK: &str = "You are shown one acceptance criterion and the diff of a change. Added lines start with a plus, \
    and removed lines with a minus. Does the change meet the criterion? Answer yes or no only if the lines that you \
    cite show it. Otherwise answer unsure, and cite the line that a reviewer should read first.";
const MAX_REMARK_CHARS: usize = 1000;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CriterionOpinion {
    pub criterion: Id,
    pub opinion: Option<Opinion>,
    /// Why there is no opinion.
    pub discarded: Option<String>,
}

impl CriterionOpinion {
    pub(super) fn new(criterion: &Id, answer: Result<Opinion, String>) -> Self {
        Self { criterion: criterion.clone(), discarded: answer.as_ref().err().cloned(), opinion: answer.ok() }
    }
}

pub fn question(id: &Id, text: &str, diffs: &[Excerpt]) -> Question {
    Question::closed(TASK, &format!("Criterion {id}:\n{text}"), diffs, "Does this change meet the criterion?")
}

/// Fills in the packet's template. A no becomes a FAIL. Anything else is a comment beside a TBD, which cannot be
/// recorded.
pub fn draft(template: &str, model: &str, assessed: &[CriterionOpinion]) -> String {
    let by_id: HashMap<&str, &CriterionOpinion> = assessed.iter().map(|it| (it.criterion.as_str(), it)).collect();
    let first_section = template.lines().find(|line| line.starts_with("## "));
    let fill = |line: &str| {
        let open = line.strip_prefix("- ").and_then(|rest| by_id.get(rest.split_once(": TBD")?.0));
        match open {
            Some(CriterionOpinion { criterion, opinion: Some(it), .. }) if it.answer == Answer::No => {
                format!("- {criterion}: FAIL. {}\n", say!("model.draft-opinion", grounds = inert(&it.grounds())))
            }
            Some(CriterionOpinion { opinion: Some(it), .. }) => {
                let grounds = inert(&it.grounds());
                let remark = match it.answer {
                    Answer::Yes => say!("model.draft-met", grounds),
                    _ => say!("model.draft-unsure", grounds),
                };
                format!("{line} <!-- {remark} -->\n")
            }
            Some(CriterionOpinion { discarded, .. }) => {
                let why = inert(discarded.as_deref().unwrap_or_default());
                format!("{line} <!-- {} -->\n", say!("model.draft-no-opinion", why))
            }
            // Outside a comment, so that it is recorded and whoever signs reads it.
            None if Some(line) == first_section => {
                format!("{}\n\n{line}\n", say!("model.draft-label", model = inert(model)))
            }
            None => format!("{line}\n"),
        }
    };
    template.lines().map(fill).collect()
}

/// Text that can neither open nor close a comment or a code span.
fn inert(text: &str) -> String {
    one_line(text, MAX_REMARK_CHARS).replace('<', "‹").replace('>', "›").replace('`', "'")
}
