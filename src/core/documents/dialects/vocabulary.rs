//! Words that settle what a heading is. Where a file uses none of them, its structure decides.

const ACCEPTANCE: &[&str] = &[
    "acceptance",
    "aceptación",
    "aceptacion",
    "aceitação",
    "aceite",
    "acceptation",
    "accettazione",
    "akzeptanz",
    "abnahme",
    "приемки",
    "приёмки",
    "受け入れ",
    "受入",
    "验收",
    "驗收",
    "接受标准",
    "수락",
    "수용",
    "인수",
    "승인 기준",
];
const NOT_CRITERIA: &[&str] = &["checklist", "チェックリスト", "检查清单", "lista de verificación"];
const EDGE_CASES: &[&str] = &["edge case", "casos límite", "casos limite", "エッジケース", "边界", "边缘"];
const NON_GOALS: &[&str] = &[
    "non-goal",
    "non goal",
    "out of scope",
    "out-of-scope",
    "fuera de alcance",
    "fuera del alcance",
    "no objetivos",
    "非目標",
    "非目标",
    "スコープ外",
    "対象外",
];
const ASIDES: &[&str] = &[
    "note",
    "nota",
    "example",
    "ejemplo",
    "reference",
    "referencia",
    "depend",
    "question",
    "pregunta",
    "rationale",
    "assumption",
    "see also",
    "related",
    "implementation",
    "technical",
    "備考",
    "注",
    "補足",
    "参考",
    "备注",
    "说明",
];
const OBLIGATIONS: &[&str] = &["SHALL", "MUST", "DEBE", "DEBERÁ"];
const REMOVED: &[&str] = &["removed", "eliminad", "削除", "移除", "删除"];
const CHANGED: &[&str] = &["added", "modified", "renamed", "añadid", "modificad", "追加", "変更", "新增", "修改"];
const GIVEN: &[&str] = &["given", "dado", "dada", "前提", "假设", "给定"];
const WHEN: &[&str] = &["when", "cuando", "実行", "もし", "当"];
const THEN: &[&str] = &["then", "and", "but", "entonces", "y", "結果", "ならば", "かつ", "那么", "则", "并且"];

// The lists above fix the ids of criteria that have landed. Those below are the sweep's alone.
const OUTCOME: &[&str] = &["then", "entonces", "結果", "ならば", "那么", "则"];
const SCENARIO: &[&str] =
    &["scenario", "escenario", "cenário", "scénario", "szenario", "сценарий", "シナリオ", "场景", "場景", "시나리오"];
const REVIEW: &[&str] = &["review", "revis", "レビュー", "审查", "審查", "评审", "审核", "審核", "검토", "리뷰"];
const STORY_FIELDS: &[&str] = &["user story", "priority", "status", "historia de usuario", "prioridad"];

/// A caption is short; a longer text only mentions the word.
const MAX_CAPTION_CHARS: usize = 60;

fn mentions(text: &str, words: &[&str]) -> bool {
    let start: String = text.chars().take(MAX_CAPTION_CHARS).flat_map(char::to_lowercase).collect();
    words.iter().any(|word| start.contains(word))
}

pub(super) fn names_criteria(caption: &str) -> bool {
    let bare = caption.trim_matches(|c: char| !c.is_alphabetic());
    let is_short_form = ["criteria", "criterios", "ac", "acs"].iter().any(|word| bare.eq_ignore_ascii_case(word));
    is_short_form || (mentions(caption, ACCEPTANCE) && !mentions(caption, NOT_CRITERIA))
}

pub(super) fn names_edge_cases(caption: &str) -> bool {
    mentions(caption, EDGE_CASES)
}

pub(super) fn names_non_goals(caption: &str) -> bool {
    mentions(caption, NON_GOALS)
}

/// Whether a label introduces remarks on the criteria, rather than more of them.
pub(super) fn names_asides(label: &str) -> bool {
    mentions(label, ASIDES)
}

pub(super) fn obliges(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| OBLIGATIONS.contains(&word))
}

/// OpenSpec's section titles start or end with the operation, and have one more word at most, and perhaps a remark.
fn names_operation(title: &str, words: &[&str]) -> bool {
    let title = title.split(['(', '（']).next().unwrap_or(title);
    title.split_whitespace().count() <= 2 && mentions(title, words)
}

pub(super) fn names_removals(title: &str) -> bool {
    names_operation(title, REMOVED)
}

pub(super) fn names_changes(title: &str) -> bool {
    names_operation(title, CHANGED) || names_removals(title)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScenarioStep {
    Given,
    When,
    /// Also "and" and the like, which continue the step before.
    Then,
}

/// Whether a word is one with which EARS starts a conditional requirement.
pub(super) fn is_condition(word: &str) -> bool {
    matches!(word, "IF" | "WHILE" | "WHERE" | "SI" | "MIENTRAS" | "DONDE")
}

/// The step of a scenario that `text` starts with.
pub(super) fn step(text: &str) -> Option<ScenarioStep> {
    let first = text.trim_start_matches(['*', '_']).split(|c: char| !c.is_alphabetic()).next()?.to_lowercase();
    let steps = [(GIVEN, ScenarioStep::Given), (WHEN, ScenarioStep::When), (THEN, ScenarioStep::Then)];
    steps.into_iter().find(|(words, _)| words.contains(&first.as_str())).map(|(_, step)| step)
}

/// Spec Kit's "Review & Acceptance Checklist" is about the spec, and not the product.
pub(super) fn names_review_checklist(caption: &str) -> bool {
    mentions(caption, ACCEPTANCE) && mentions(caption, REVIEW) && mentions(caption, NOT_CRITERIA)
}

pub(super) fn names_checklist_of_criteria(caption: &str) -> bool {
    mentions(caption, ACCEPTANCE) && !names_review_checklist(caption)
}

pub(super) fn names_remarks(caption: &str) -> bool {
    let is_remark = names_asides(caption) || mentions(caption, STORY_FIELDS);
    is_remark && caption.split_whitespace().count() <= 3 && !mentions(caption, &["criteri", "requirement"])
}

/// The first of the three sections of Kiro's `bugfix.md`.
pub(super) fn names_defect(caption: &str) -> bool {
    mentions(caption, &["current behavio"]) && mentions(caption, &["(defect)"])
}

/// The other two.
pub(super) fn names_wanted_behaviour(caption: &str) -> bool {
    mentions(caption, &["expected behavio", "unchanged behavio"])
}

pub(super) fn mentions_scenarios(caption: &str) -> bool {
    mentions(caption, SCENARIO) || mentions(caption, &["user stor"])
}

/// Such as `Scenario: Lend` or `Test scenario 2`, and not `Scenarios` or `Scenario coverage`.
pub(super) fn names_scenario(caption: &str) -> bool {
    let start: String = caption.chars().take(MAX_CAPTION_CHARS).flat_map(char::to_lowercase).collect();
    SCENARIO.iter().filter_map(|word| start.split_once(word)).any(|(before, after)| {
        let is_first = !before.contains(char::is_alphabetic);
        let word = after.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        let is_numbered = word.contains(char::is_numeric) || (word.len() == 1 && after.starts_with(' '));
        let is_bare = word.is_empty() || word == "outline";
        // Chinese and Japanese have no plural to tell one scenario from a section of them.
        let is_singular = start.get(before.len()..).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii()));
        (is_numbered && before.split_whitespace().count() <= 2) || (is_first && is_bare && is_singular)
    })
}

/// A line of Gherkin that is no step.
pub(super) fn is_gherkin_frame(text: &str) -> bool {
    names_scenario(text) || ["Feature:", "Background:", "Rule:", "@"].iter().any(|start| text.starts_with(start))
}

/// The steps that a text has, in their order. "Given" and a leading "when" count only with a capital or in bold.
#[derive(Clone, Copy, Default)]
pub(super) struct Steps {
    pub given: bool,
    pub when: bool,
    pub then: bool,
}

impl Steps {
    pub fn of(text: &str) -> Self {
        let mut steps = Self::default();
        steps.add(text);
        steps
    }

    pub fn add(&mut self, text: &str) {
        for token in text.split(|c: char| !c.is_alphabetic() && c != '*').filter(|it| (1..24).contains(&it.len())) {
            let (is_marked, word) = (!token.starts_with(char::is_lowercase), token.trim_matches('*').to_lowercase());
            let word = word.as_str();
            self.given |= is_marked && GIVEN.contains(&word) && !self.then;
            self.when |= (is_marked || self.given) && WHEN.contains(&word);
            self.then |= (is_marked || self.given) && OUTCOME.contains(&word);
        }
    }

    /// Any two of the three.
    pub fn is_scenario(self) -> bool {
        u8::from(self.given) + u8::from(self.when) + u8::from(self.then) >= 2
    }
}
