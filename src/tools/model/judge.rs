//! Does a passing test assert its criterion?

use super::{Excerpt, Question};
use crate::documents::Clause;

const TASK: &str = "You are shown one requirement and one test that passes. Does the test assert the behaviour that \
    the requirement describes? Answer yes if it would fail were that behaviour broken, and cite the assertion. Answer \
    no if it only runs the code or asserts something else, and cite the line that falls short. Answer unsure if it \
    depends on code that you cannot see.";

pub fn question(clause: &Clause, test: &Excerpt) -> Question {
    let Clause { id, title, text, .. } = clause;
    let asked = "Does this test assert the requirement?";
    Question::closed(TASK, &format!("Requirement {id}: {title}\n{text}"), std::slice::from_ref(test), asked)
}
