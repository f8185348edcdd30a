//! Spec Kit's `spec.md`: requirements with `FR-` and `NFR-` ids, and the scenarios of its user stories.

use std::collections::{BTreeMap, HashSet};

use super::{
    Clause, Dialect, Specification,
    clause::{Namer, spaced},
    declared,
    leading_id::{is_struck, leading_id},
    lists,
    outline::{ItemList, ListItem, Outline, Section},
    vocabulary::{self, ScenarioStep},
};
use crate::names::Id;

pub(super) fn read(outline: &Outline) -> Option<Specification> {
    let found = declared::find(outline, |id| id.as_str().starts_with("FR-") || id.as_str().starts_with("NFR-"));
    let headings: HashSet<usize> = outline.sections.iter().map(|section| section.line).collect();
    let functional = || found.current.iter().filter(|it| it.id.as_str().starts_with("FR-"));
    // Kiro's requirements may have such ids too, as headings that own their criteria.
    let is_spec_kit = functional().any(|it| !headings.contains(&it.line))
        || outline.sections.iter().any(|section| is_story(section.title))
        || (functional().next().is_some() && lists::kiro(outline).is_none());
    let (dialect, requirements, retired, notes) = (Dialect::SpecKit, found.current, found.retired, found.notes);
    let mut spec = Specification { dialect, requirements, retired, notes, ..Specification::default() };
    is_spec_kit.then(|| {
        add_scenarios(outline, &mut spec);
        spec
    })
}

/// A story's heading ends with its priority, as in `(Priority: P1)`.
pub(super) fn is_story(title: &str) -> bool {
    let priority = title.rsplit_once([':', '：']).map(|(_, end)| end.trim_start().as_bytes());
    let is_requirement = lists::numbering(title).is_some_and(|it| it.word.eq_ignore_ascii_case("requirement"));
    matches!(priority, Some([b'P', b'0'..=b'9', _, ..])) && title.contains(['(', '（']) && !is_requirement
}

fn add_scenarios(outline: &Outline, spec: &mut Specification) {
    let mut stories: BTreeMap<Option<usize>, Vec<&ListItem>> = BTreeMap::new();
    for (index, list) in outline.lists().filter(|(index, list)| is_scenarios(outline, *index, list)) {
        let around = outline.outward(index).filter(|(_, it)| it.level > 1);
        let is_numbered = |it: &Section| lists::numbering(it.title).is_some_and(|it| !it.word.is_empty());
        let story = around.filter(|(_, it)| is_numbered(it)).last();
        stories.entry(story.map(|(at, _)| at)).or_default().extend(&list.items);
    }
    let (mut namer, mut taken) = (Namer::default(), HashSet::new());
    for (story, items) in stories {
        let is_retired = story.is_some_and(|at| outline.is_struck(at));
        let story = story.and_then(|at| lists::numbering(outline.sections[at].title));
        let prefix = story.map_or_else(|| "AS-".to_owned(), |story| format!("US{}-AS", story.number));
        for ((item, number), stated) in items.iter().zip(lists::numbers(&items)).zip(declared::own_ids(&items)) {
            let (id, text, is_struck) = match stated.filter(|it| taken.insert(it.id.clone())) {
                Some(it) => (Some(it.id), spaced(it.rest, item.lines), it.is_struck),
                None => {
                    let text = item.text();
                    let by_number = number.and_then(|number| format!("{prefix}{number}").parse().ok());
                    let id = by_number.filter(|id: &Id| taken.insert(id.clone()));
                    let is_struck = is_struck(&text);
                    (id.or_else(|| namer.name("AC", &[&text])), text, is_struck)
                }
            };
            let clause = id.map(|id| Clause::new(id, item.line, "", &text));
            if is_struck || is_retired { &mut spec.retired } else { &mut spec.criteria }.extend(clause);
        }
    }
    spec.criteria.sort_by_key(|criterion| criterion.line);
}

fn is_scenarios(outline: &Outline, section: usize, list: &ItemList) -> bool {
    let caption = outline.caption(section, list);
    // A story may well be about edge cases.
    let names_edge_cases = |title: &str| vocabulary::names_edge_cases(title) && !is_story(title);
    if [caption, outline.sections[section].title].into_iter().any(names_edge_cases) {
        return false;
    }
    let has_ids = list.items.iter().any(|item| leading_id(item.first).is_some_and(|it| is_no_scenario(&it.id)));
    let with_steps = list.items.iter().filter(|item| has_steps(item, list.is_numbered())).count();
    let is_called_so = vocabulary::names_criteria(caption) && (list.is_numbered() || !list.label.is_empty());
    !has_ids && (is_called_so || with_steps * 2 > list.items.len())
}

fn is_no_scenario(id: &Id) -> bool {
    ["FR-", "NFR-", "SC-"].iter().any(|prefix| id.as_str().starts_with(prefix))
}

/// Whether an item says "given", or in any language starts with the first of three short bold words.
fn has_steps(item: &ListItem, is_numbered: bool) -> bool {
    let text = item.text();
    let bold: Vec<&str> = text.split("**").skip(1).step_by(2).collect();
    let says_given = std::iter::once(item.first)
        .chain(bold.iter().copied())
        .any(|it| vocabulary::step(it) == Some(ScenarioStep::Given));
    let is_keyword = |span: &&&str| span.split_whitespace().count() <= 2 && !span.contains([':', '：']);
    let starts_with_keyword = text.starts_with("**") && bold.first().is_some_and(|first| is_keyword(&first));
    says_given || (is_numbered && starts_with_keyword && bold.iter().filter(is_keyword).count() >= 3)
}
