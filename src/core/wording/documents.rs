//! What is wrong with a spec, a plan, a decision or the contract.

use super::{Code, Finding};
use crate::{
    documents::{ContractRule, MAX_DOCUMENT_BYTES, Problem, paths},
    names::{Id, RepoPath},
};

/// Why a file cannot be read as a document.
pub enum Unfit {
    Executable,
    NotAFile,
    TooLarge,
    Invalid(Problem),
}

/// A fault of a spec or a plan as a whole.
#[derive(Clone, Copy)]
pub enum DocumentFault {
    NoIntent,
    NoRequirement,
    NoRegressionCriterion,
    NotOneRequirement,
    NothingReverted,
    NoScope,
    ScopeTooBroad,
    NoCommand,
    NoReport,
}

/// A fault in what a plan says of one id.
#[derive(Clone, Copy)]
pub enum CoverageFault {
    NoTask,
    UnknownRequirement,
    NoCheck,
    NotMarkedManual,
    UnknownCriterion,
}

pub fn unfit(path: &RepoPath, is_on_base: bool, why: Unfit) -> Finding {
    let (code, cause, remedy) = match why {
        Unfit::Executable => {
            (Code::NotPlainFile, "it is marked executable".into(), "Clear the bit with `git add --chmod=-x`.")
        }
        Unfit::NotAFile => {
            (Code::NotPlainFile, "it is a link, a folder or a submodule".into(), "Replace it with a plain file.")
        }
        Unfit::TooLarge => {
            let cause = format!("it is larger than the limit of {MAX_DOCUMENT_BYTES} bytes");
            (Code::DocumentInvalid, cause, "Split the document.")
        }
        Unfit::Invalid(problem) => (Code::DocumentInvalid, problem.to_string(), "Correct the document."),
    };
    let side = if is_on_base { " on the base" } else { "" };
    Finding::new(code, path, format!("{path}{side}: {cause}"), remedy)
}

pub fn document_missing(path: &RepoPath) -> Finding {
    Finding::new(Code::DocumentMissing, path, format!("{path} is missing"), "Write it and commit it.")
}

impl DocumentFault {
    pub fn of(self, path: &RepoPath) -> Finding {
        let name_paths = "List the paths that the change may touch, as in `scope: [\"src/auth/**\", \"tests/**\"]`.";
        let (code, cause, remedy) = match self {
            Self::NoIntent => (
                Code::IntentMissing,
                "the intent is not filled in",
                "Under `## Intent`, say who can do what once this is delivered.",
            ),
            Self::NoRequirement => (
                Code::RequirementsMissing,
                "a feature lists no requirement",
                "List its ids under `requirements:` or its spec under `sources:`, or set `kind: chore`.",
            ),
            Self::NoRegressionCriterion => (
                Code::KindMismatch,
                "a fix adds no regression criterion",
                "Add an automated criterion that fails without the fix.",
            ),
            Self::NotOneRequirement => (
                Code::KindMismatch,
                "a fix must list exactly one requirement, which exists before and after it",
                "Name the one requirement that the defect breaks, or set `kind: feature`.",
            ),
            Self::NothingReverted => {
                (Code::KindMismatch, "a revert does not say what it undoes", "Name the delivery under `reverts:`.")
            }
            Self::NoScope => (Code::ScopeMissing, "it has no scope", name_paths),
            Self::ScopeTooBroad => (Code::ScopeTooBroad, "its scope matches everything", name_paths),
            Self::NoCommand => {
                (Code::CommandsMissing, "it has no command to run", "List them under `Verify:` in Final verification.")
            }
            Self::NoReport => {
                (Code::CommandsMissing, "it names tests but no report", "Give the JUnit file's path after `Report:`.")
            }
        };
        Finding::new(code, path, format!("{path}: {cause}"), remedy)
    }
}

impl CoverageFault {
    pub fn of(self, plan: &RepoPath, id: &Id) -> Finding {
        let (code, cause, remedy) = match self {
            Self::NoTask => (Code::TaskMissing, "is covered by no task", "Name it after `Covers:` in a task."),
            Self::UnknownRequirement => {
                (Code::IdDangling, "is not a requirement that spec.md lists", "Correct the id, or list it.")
            }
            Self::NoCheck => {
                (Code::CriterionUnmapped, "has no check", "Name it after `Tests:` or `Manual:` in a task.")
            }
            Self::NotMarkedManual => (
                Code::CriterionUnmapped,
                "is under `Manual:`, but its heading is not marked [manual]",
                "Move it to `Tests:`, or mark it [manual] in the living spec.",
            ),
            Self::UnknownCriterion => {
                (Code::IdDangling, "is not a criterion of a listed requirement", "Correct the id, or remove it.")
            }
        };
        Finding::new(code, id, format!("{plan}: {id} {cause}"), remedy)
    }
}

pub fn unfinished_spec(path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::Unfinished, path, problems, "Answer the question or replace the placeholder.")
}

pub fn unfinished_plan(path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::Unfinished, path, problems, "Replace the placeholder.")
}

pub fn unfinished_decision(path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::Unfinished, path, problems, "Finish the decision.")
}

pub fn unmeasurable(path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    let remedy = "State something that can be observed, with a number where there is a limit.";
    each(Code::Unmeasurable, path, problems, remedy)
}

pub fn contract_breach(rule: &ContractRule, path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::ContractBreach, path, problems, &format!("Keep to the rule `{rule}`."))
}

/// One finding for each problem.
fn each(code: Code, path: &RepoPath, problems: &[Problem], remedy: &str) -> Vec<Finding> {
    problems.iter().map(|problem| Finding::new(code, path, format!("{path}: {problem}"), remedy)).collect()
}

pub fn requirement_undeclared(spec: &RepoPath, id: &Id) -> Finding {
    let message = format!("{spec} lists {id}, which its living spec does not declare");
    let remedy = "Write the requirement in the capability's living spec, or correct the id.";
    Finding::new(Code::IdDangling, id, message, remedy)
}

pub fn requirement_without_criteria(path: &RepoPath, line: usize, id: &Id) -> Finding {
    let message = format!("{path}: line {line}: {id} has no acceptance criterion");
    Finding::new(Code::CriteriaMissing, id, message, "Add a `#### AC-...` heading below it.")
}

pub fn source_without_criteria(path: &RepoPath) -> Finding {
    Finding::new(Code::CriteriaMissing, path, format!("{path} has no acceptance criterion"), "Write its criteria.")
}

pub fn id_repeated(id: &Id, among: &str) -> Finding {
    Finding::new(Code::IdRepeated, id, format!("{id} is repeated among {among}"), "Use it once.")
}

pub fn decision_id_taken(id: &Id, path: &RepoPath, other: &RepoPath) -> Finding {
    Finding::new(Code::IdRepeated, id, format!("{path} reuses the id of {other}"), "Give it the next free number.")
}

pub fn decision_missing() -> Finding {
    let message = "the contract changes, and no new decision in the plan's scope says why";
    let remedy = format!("Record a decision, and put {}/** in the scope.", paths::DECISIONS);
    Finding::new(Code::DecisionMissing, paths::contract(), message, remedy).with_command("decision --title TITLE")
}

pub fn command_required(plan: &RepoPath, command: &str) -> Finding {
    let message = format!("{plan}: the contract requires the command `{command}`");
    Finding::new(Code::CommandRequired, plan, message, "List exactly that command under `Verify:`.")
}
