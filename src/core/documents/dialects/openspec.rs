//! OpenSpec's specs and deltas: `### Requirement: name` headings, with `#### Scenario: name` headings below them.
//!
//! An id is made from those names, so it survives an edit of the steps, and is the same in a delta and in the spec that
//! it changes. A delta replaces or removes the requirements that it names.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    Clause, Dialect, Specification,
    clause::Namer,
    lists,
    outline::{Outline, Section},
    vocabulary,
};
use crate::documents::{Mistake, Problem, inline};

pub(super) fn by_keyword(outline: &Outline) -> Option<Specification> {
    let has = |word: &str| outline.sections.iter().any(|it| labelled(it).is_some_and(|(label, _)| label == word));
    let is_unnumbered = |it: &Section| inline::has_prefix(it.title, "requirement:");
    let is_delta =
        outline.sections.iter().any(|it| is_operation(it) && it.title.to_lowercase().ends_with("requirements"));
    let is_open_spec = (has("requirement") && has("scenario"))
        || (is_delta && (has("requirement") || labels(outline).is_empty()) && lists::kiro(outline).is_none())
        || (outline.sections.iter().any(is_unnumbered) && lists::kiro(outline).is_none());
    let scenario = labels(outline).into_iter().find(|(outer, _)| outer == "requirement").map(|(_, inner)| inner);
    let scenario = scenario.filter(|_| !has("scenario")).unwrap_or_else(|| "scenario".into());
    is_open_spec.then(|| read(outline, "requirement", &scenario))
}

/// In another language, the labels are the pair that most often stand one inside the other.
pub(super) fn by_shape(outline: &Outline) -> Option<Specification> {
    let (requirement, scenario) = labels(outline).into_iter().next().filter(|_| lists::kiro(outline).is_none())?;
    Some(read(outline, &requirement, &scenario))
}

/// The labels of nested headings, the commonest pair first.
fn labels(outline: &Outline) -> Vec<(String, String)> {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for inner in outline.sections.iter().filter(|it| it.level > 2 && !vocabulary::names_criteria(it.title)) {
        let outer = inner.parent.and_then(|parent| labelled(&outline.sections[parent]));
        if let (Some((outer, _)), Some((inner, _))) = (outer, labelled(inner)) {
            *counts.entry((outer, inner)).or_default() += 1;
        }
    }
    let mut pairs: Vec<_> = counts.into_iter().filter(|((outer, inner), _)| outer != inner).collect();
    pairs.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    pairs.into_iter().map(|(pair, _)| pair).collect()
}

/// The label before a heading's colon, in lower case and less any number, and the name after it.
fn labelled<'a>(section: &Section<'a>) -> Option<(String, &'a str)> {
    let (label, name) = section.title.split_once([':', '：'])?;
    let label = label.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    let name = name.trim_matches(|c: char| c.is_whitespace() || c == '*');
    (section.level > 1 && !label.is_empty() && !label.contains(' ') && !name.is_empty()).then_some((label, name))
}

fn is_operation(section: &Section) -> bool {
    section.level <= 2 && labelled(section).is_none() && vocabulary::names_changes(section.title)
}

fn read(outline: &Outline, requirement: &str, scenario: &str) -> Specification {
    let mut spec = Specification { dialect: Dialect::OpenSpec, ..Specification::default() };
    // A name that is removed and added again keeps its id.
    let (mut namer, mut removed_namer) = (Namer::default(), Namer::default());
    let mut owners = HashMap::new();
    for (index, section) in outline.sections.iter().enumerate() {
        if is_operation(section) {
            spec.delta = true;
            spec.retired.extend(listed(section, &mut removed_namer));
            spec.notes.extend(unpaired(section));
        }
        let is_removed = outline.outward(index).any(|(_, it)| is_operation(it) && vocabulary::names_removals(it.title));
        let namer = if is_removed { &mut removed_namer } else { &mut namer };
        // A heading below a requirement that has steps is a scenario, however it is labelled.
        let has_steps = || section.own.iter().any(|line| line.is_item() && vocabulary::step(line.text()).is_some());
        let is_scenario = section.parent.is_some_and(|parent| owners.contains_key(&parent)) && has_steps();
        let known = labelled(section).filter(|(label, _)| label == requirement || label == scenario);
        match known.or_else(|| is_scenario.then(|| (scenario.into(), section.title))) {
            Some((label, name)) if label == requirement => {
                let Some(id) = namer.name("REQ", &[name]) else { continue };
                owners.insert(index, (id.clone(), name));
                let clause = Clause::titled(id, section.line, name, section.own);
                if is_removed { &mut spec.retired } else { &mut spec.requirements }.push(clause);
            }
            Some((label, name)) if label == scenario => {
                let owner = outline.outward(index).find_map(|(at, _)| owners.get(&at));
                if owner.is_none() && !is_removed {
                    let above = section.parent.map(|it| &outline.sections[it]).filter(|it| it.level > 2);
                    spec.notes.push(Problem::at(above.unwrap_or(section).line, Mistake::NotRequirementHeading));
                }
                let id = namer.name("AC", &[owner.map_or("", |(_, name)| name), name]);
                let clause = id.map(|id| Clause::titled(id, section.line, name, section.whole));
                let clause = clause.map(|clause| clause.under(owner.map(|(id, _)| id)));
                if is_removed { &mut spec.retired } else { &mut spec.criteria }.extend(clause);
            }
            _ => {}
        }
        let mistyped = section.own.iter().filter(|line| line.declares()).filter(|line| {
            let text = line.text().trim_start_matches('*');
            inline::has_prefix(text, scenario) && text.get(scenario.len()..).is_some_and(|rest| rest.starts_with(':'))
        });
        spec.notes.extend(mistyped.map(|line| Problem::at(line.number, Mistake::ScenarioNotHeading)));
    }
    let current: HashSet<_> = spec.clauses().map(|clause| clause.id.clone()).collect();
    spec.retired.retain(|clause| !current.contains(&clause.id));
    spec
}

/// The requirements that a section removes or renames in a list, as in ``- FROM: `### Requirement: name` ``.
/// A renamed one stands under its new id.
fn listed(section: &Section, namer: &mut Namer) -> Vec<Clause> {
    let mut old_names: Vec<Clause> = Vec::new();
    for line in section.own.iter().filter(|line| line.declares()) {
        let text = line.text();
        let value = text.split_once("### ").map_or(text, |(_, heading)| heading);
        let Some((_, name)) = value.split_once([':', '：']) else { continue };
        let name = name.trim().trim_start_matches(|c| c == '`' && value == text);
        let name = name.strip_suffix('`').unwrap_or(name);
        if inline::has_prefix(text, "to:") {
            old_names.last_mut().into_iter().for_each(|old| old.requirement = Namer::default().name("REQ", &[name]));
        } else if inline::has_prefix(text, "from:") || (value != text && vocabulary::names_removals(section.title)) {
            old_names.extend(namer.name("REQ", &[name]).map(|id| Clause::new(id, line.number, name, "")));
        }
    }
    old_names
}

/// A note on each `FROM:` that no `TO:` follows, and each `TO:` that follows no `FROM:`.
fn unpaired(section: &Section) -> Vec<Problem> {
    let (mut open, mut lines) = (None, Vec::new());
    for line in section.own.iter().filter(|line| line.declares()) {
        if inline::has_prefix(line.text(), "from:") {
            lines.extend(open.replace(line));
        } else if inline::has_prefix(line.text(), "to:") && open.take().is_none() {
            lines.push(line);
        }
    }
    lines.into_iter().chain(open).map(|line| line.problem(Mistake::UnpairedRename)).collect()
}
