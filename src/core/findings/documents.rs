//! What is wrong with a spec, a plan, a decision or the contract.

use super::{Code, Finding, Message, Remedy};
use crate::{
    documents::{ContractRule, MAX_DOCUMENT_BYTES, Mistake, Problem, paths},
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
    let (code, problem, remedy) = match why {
        Unfit::Executable => (Code::NotPlainFile, Problem::new(Mistake::Executable), Remedy::ClearExecutableBit),
        Unfit::NotAFile => (Code::NotPlainFile, Problem::new(Mistake::NotPlainFile), Remedy::UsePlainFile),
        Unfit::TooLarge => (
            Code::DocumentInvalid,
            Problem::new(Mistake::Oversized { limit: MAX_DOCUMENT_BYTES }),
            Remedy::SplitDocument,
        ),
        Unfit::Invalid(problem) => (Code::DocumentInvalid, problem, Remedy::CorrectDocument),
    };
    let message = match is_on_base {
        true => Message::InDocumentOnBase { path: path.clone(), problem },
        false => Message::InDocument { path: path.clone(), problem },
    };
    Finding::new(code, path, message, remedy)
}

pub fn document_missing(path: &RepoPath) -> Finding {
    Finding::new(Code::DocumentMissing, path, Message::DocumentMissing { path: path.clone() }, Remedy::WriteDocument)
}

impl DocumentFault {
    pub fn of(self, document: &RepoPath) -> Finding {
        let path = document.clone();
        let (code, message, remedy) = match self {
            Self::NoIntent => (Code::IntentMissing, Message::NoIntent { path }, Remedy::WriteIntent),
            Self::NoRequirement => {
                (Code::RequirementsMissing, Message::NoRequirement { path }, Remedy::ListRequirements)
            }
            Self::NoRegressionCriterion => {
                (Code::KindMismatch, Message::NoRegressionCriterion { path }, Remedy::AddRegressionCriterion)
            }
            Self::NotOneRequirement => {
                (Code::KindMismatch, Message::NotOneRequirement { path }, Remedy::NameOneRequirement)
            }
            Self::NothingReverted => (Code::KindMismatch, Message::NothingReverted { path }, Remedy::NameReverted),
            Self::NoScope => (Code::ScopeMissing, Message::NoScope { path }, Remedy::ListPaths),
            Self::ScopeTooBroad => (Code::ScopeTooBroad, Message::ScopeTooBroad { path }, Remedy::ListPaths),
            Self::NoCommand => (Code::CommandsMissing, Message::NoCommand { path }, Remedy::ListCommands),
            Self::NoReport => (Code::CommandsMissing, Message::NoReport { path }, Remedy::NameReport),
        };
        Finding::new(code, document, message, remedy)
    }
}

impl CoverageFault {
    pub fn of(self, plan: &RepoPath, about: &Id) -> Finding {
        let (plan, id) = (plan.clone(), about.clone());
        let (code, message, remedy) = match self {
            Self::NoTask => (Code::TaskMissing, Message::NoTask { plan, id }, Remedy::CoverInTask),
            Self::UnknownRequirement => {
                (Code::IdDangling, Message::UnknownRequirement { plan, id }, Remedy::CorrectOrListId)
            }
            Self::NoCheck => (Code::CriterionUnmapped, Message::NoCheck { plan, id }, Remedy::CheckInTask),
            Self::NotMarkedManual => {
                (Code::CriterionUnmapped, Message::NotMarkedManual { plan, id }, Remedy::TestOrMarkManual)
            }
            Self::UnknownCriterion => {
                (Code::IdDangling, Message::UnknownCriterion { plan, id }, Remedy::CorrectOrRemoveId)
            }
        };
        Finding::new(code, about, message, remedy)
    }
}

pub fn unfinished_spec(path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::Unfinished, path, problems, Remedy::AnswerOrReplace)
}

pub fn unfinished_plan(path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::Unfinished, path, problems, Remedy::ReplacePlaceholder)
}

pub fn unfinished_decision(path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::Unfinished, path, problems, Remedy::FinishDecision)
}

pub fn unmeasurable(path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::Unmeasurable, path, problems, Remedy::StateObservable)
}

pub fn contract_breach(rule: &ContractRule, path: &RepoPath, problems: &[Problem]) -> Vec<Finding> {
    each(Code::ContractBreach, path, problems, Remedy::KeepToRule { rule: rule.to_string() })
}

/// One finding for each problem.
fn each(code: Code, path: &RepoPath, problems: &[Problem], remedy: Remedy) -> Vec<Finding> {
    let message = |problem: &Problem| Message::InDocument { path: path.clone(), problem: problem.clone() };
    problems.iter().map(|problem| Finding::new(code, path, message(problem), remedy.clone())).collect()
}

pub fn requirement_undeclared(spec: &RepoPath, id: &Id) -> Finding {
    let message = Message::RequirementUndeclared { spec: spec.clone(), id: id.clone() };
    Finding::new(Code::IdDangling, id, message, Remedy::WriteRequirement)
}

pub fn requirement_without_criteria(path: &RepoPath, line: usize, id: &Id) -> Finding {
    let message = Message::RequirementWithoutCriteria { path: path.clone(), line, id: id.clone() };
    Finding::new(Code::CriteriaMissing, id, message, Remedy::AddCriterion)
}

pub fn source_without_criteria(path: &RepoPath) -> Finding {
    let message = Message::SourceWithoutCriteria { path: path.clone() };
    Finding::new(Code::CriteriaMissing, path, message, Remedy::WriteCriteria)
}

pub fn id_repeated(id: &Id, message: fn(Id) -> Message) -> Finding {
    Finding::new(Code::IdRepeated, id, message(id.clone()), Remedy::UseIdOnce)
}

pub fn decision_id_taken(id: &Id, path: &RepoPath, other: &RepoPath) -> Finding {
    let message = Message::DecisionIdTaken { path: path.clone(), other: other.clone() };
    Finding::new(Code::IdRepeated, id, message, Remedy::Renumber)
}

pub fn decision_missing() -> Finding {
    let remedy = Remedy::RecordDecision { folder: paths::DECISIONS };
    Finding::new(Code::DecisionMissing, paths::contract(), Message::DecisionMissing, remedy)
        .with_command("decision --title TITLE")
}

pub fn command_required(plan: &RepoPath, command: &str) -> Finding {
    let message = Message::CommandRequired { plan: plan.clone(), command: command.into() };
    Finding::new(Code::CommandRequired, plan, message, Remedy::ListRequiredCommand)
}
