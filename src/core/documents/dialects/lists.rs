//! Specs whose criteria are list items: Kiro's `requirements.md`, and a plain list.
//!
//! Only top-level items count: sub-items and wrapped lines belong to their item. Every list under a criteria heading
//! counts, unless its label marks it as notes, examples or the like. Beside a numbered list, bullets count only if they
//! say SHALL or MUST. The rest is left to the sweep.

use std::collections::{BTreeMap, HashSet};

use super::{
    Clause, Dialect, Specification,
    clause::{Namer, spaced},
    declared,
    leading_id::{is_struck, leading_id},
    outline::{ItemList, ListItem, Outline, Section},
    vocabulary,
};
use crate::{
    documents::{Mistake, Problem, inline},
    names::Id,
};

/// The lists of criteria, by the index of the section that owns them.
type Owned<'o, 'a> = BTreeMap<usize, Vec<&'o ItemList<'a>>>;

pub(super) fn kiro(outline: &Outline) -> Option<Specification> {
    let mut owned = captioned(outline, vocabulary::names_criteria);
    let is_kiro = owned.keys().any(|&owner| numbering(outline.sections[owner].title).is_some())
        || owned.values().filter(|lists| lists.iter().any(|list| list.is_numbered())).count() > 1;
    is_kiro.then(|| {
        owned.extend(uncaptioned(outline, &owned));
        read(outline, &owned, Dialect::Kiro)
    })
}

/// The obligations of those requirements whose caption is missing or misspelt.
fn uncaptioned<'o, 'a>(outline: &'o Outline<'a>, owned: &Owned) -> Owned<'o, 'a> {
    let word_of = |index: usize| Some(numbering(outline.sections[index].title)?.word).filter(|word| !word.is_empty());
    let mut found = Owned::new();
    let Some(usual_word) = owned.keys().find_map(|&owner| word_of(owner)) else { return found };
    for (index, list) in outline.lists().filter(|(_, list)| list.obliges()) {
        let around = || outline.outward(index).map(|(at, _)| at);
        let owner = around().take(2).find(|&at| word_of(at) == Some(usual_word));
        if let Some(owner) = owner.filter(|_| !around().any(|at| owned.contains_key(&at))) {
            found.entry(owner).or_default().push(list);
        }
    }
    found
}

/// In a language whose words are unknown, the criteria are the numbered lists that numbered headings most often hold
/// under one caption.
pub(super) fn kiro_by_shape(outline: &Outline) -> Option<Specification> {
    if !captioned(outline, vocabulary::names_criteria).is_empty() {
        return None;
    }
    let mut by_caption: BTreeMap<&str, Owned> = BTreeMap::new();
    for (index, list) in outline.lists().filter(|(_, list)| list.is_numbered()) {
        let mut around = outline.outward(index).take(2);
        let Some((owner, _)) = around.find(|(_, it)| numbering(it.title).is_some_and(|it| !it.word.is_empty())) else {
            continue;
        };
        let caption = if owner == index { list.label } else { outline.sections[index].title };
        by_caption.entry(caption).or_default().entry(owner).or_default().push(list);
    }
    let commonest = by_caption.values().max_by_key(|owned| (owned.len(), std::cmp::Reverse(first_line(owned))))?;
    Some(read(outline, commonest, Dialect::Kiro))
}

fn first_line(owned: &Owned) -> Option<usize> {
    owned.values().flatten().flat_map(|list| &list.items).map(|item| item.line).next()
}

/// The lists that are called criteria; else the items and rows that have ids; else a file that is mostly lists.
pub(super) fn plain(outline: &Outline) -> Option<Specification> {
    let owned = captioned(outline, vocabulary::names_criteria);
    if !owned.is_empty() {
        return Some(read(outline, &owned, Dialect::List));
    }
    let found = declared::find(outline, |id| id.as_str().starts_with(|c: char| c.is_ascii_alphabetic()));
    let is_requirement = |it: &Clause| it.id.as_str().starts_with("REQ") && !it.title.is_empty();
    let (requirements, criteria): (Vec<_>, Vec<_>) = found.current.into_iter().partition(is_requirement);
    let mut owned = Owned::new();
    for (index, list) in outline.lists() {
        if !vocabulary::names_non_goals(outline.caption(index, list)) {
            owned.entry(index).or_default().push(list);
        }
    }
    // Where one item of a list has an id, its neighbours are criteria too.
    let has_ids = |list: &&ItemList| list.items.iter().any(|item| leading_id(item.first).is_some());
    if owned.values().flatten().any(has_ids) {
        owned.values_mut().for_each(|lists| lists.retain(has_ids));
        owned.retain(|_, lists| !lists.is_empty());
    } else if !criteria.is_empty() || !requirements.is_empty() {
        let (dialect, retired, notes) = (Dialect::List, found.retired, found.notes);
        return Some(Specification { dialect, requirements, criteria, retired, notes, ..Specification::default() });
    } else {
        let listed: usize = owned.values().flatten().flat_map(|list| &list.items).map(|item| item.lines.len()).sum();
        let all: usize = outline.sections.iter().map(|section| section.own.len()).sum();
        let is_empty_requirement = |(index, it): (usize, &Section)| {
            numbering(it.title).is_some_and(|it| !it.word.is_empty()) && !owned.contains_key(&index)
        };
        if listed * 2 < all || outline.sections.iter().enumerate().any(is_empty_requirement) {
            return None;
        }
    }
    Some(read(outline, &owned, Dialect::List))
}

/// The lists whose label, or the title of a section around them, passes `is_criteria`.
fn captioned<'o, 'a>(outline: &'o Outline<'a>, is_criteria: fn(&str) -> bool) -> Owned<'o, 'a> {
    let mut owned = Owned::new();
    // "Requirement 4: Acceptance of terms" is no caption.
    let is_caption = |it: &Section| {
        is_criteria(it.title) && numbering(it.title).is_none_or(|it| it.word.is_empty() || is_criteria(it.word))
    };
    let captions: Vec<bool> = outline.sections.iter().map(is_caption).collect();
    for (index, section) in outline.sections.iter().enumerate() {
        let heading = outline.outward(index).find(|(at, it)| captions[*at] && (it.level > 1 || *at == index));
        let owner = heading.map_or(index, |(at, caption)| {
            let before = at.checked_sub(1).filter(|&before| {
                let sibling = &outline.sections[before];
                sibling.level == caption.level && numbering(sibling.title).is_some_and(|it| !it.word.is_empty())
            });
            before.or(caption.parent).unwrap_or(at)
        });
        let has_numbers = section.lists.iter().any(ItemList::is_numbered);
        let (mut previous, mut is_grouped) = (None::<&ItemList>, false);
        for list in &section.lists {
            let goes_on = previous
                .and_then(|it| it.items.last()?.number)
                .is_some_and(|last| list.items.first().is_some_and(|item| item.number == last.checked_add(1)));
            let is_main = (list.is_numbered() || !has_numbers)
                && (previous.is_none() || is_grouped || !vocabulary::names_asides(list.label));
            let is_under_heading = heading.is_some()
                && (is_main || (list.obliges() && !vocabulary::names_asides(list.label)))
                && !vocabulary::names_non_goals(outline.caption(index, list));
            if is_criteria(list.label) || goes_on || is_under_heading {
                is_grouped |= previous.is_none() && !list.label.is_empty();
                previous = Some(list);
                owned.entry(owner).or_default().push(list);
            }
        }
    }
    owned
}

fn read(outline: &Outline, owned: &Owned, dialect: Dialect) -> Specification {
    let mut spec = Specification { dialect, ..Specification::default() };
    let (mut namer, mut taken) = (Namer::default(), HashSet::new());
    let word_of = |index: usize| numbering(outline.sections[index].title).map(|it| it.word);
    let usual_word = owned.keys().find_map(|&owner| word_of(owner));
    for (&owner, lists) in owned {
        let section = &outline.sections[owner];
        let numbered = numbering(section.title);
        let stated = numbered.as_ref().and_then(|it| it.id(usual_word)).filter(|id| taken.insert(id.clone()));
        let is_requirement = dialect == Dialect::Kiro || section.level > 1;
        let id = stated.or_else(|| namer.name("REQ", &[section.title])).filter(|_| is_requirement);
        let is_retired = outline.is_struck(owner);
        if let Some(id) = &id {
            let first_item = lists.first().and_then(|list| list.items.first()).map_or(0, |item| item.line);
            let statement = &section.own[..section.own.partition_point(|line| line.number < first_item)];
            let title = numbered.map_or(section.title, |it| it.title);
            let clause = Clause::titled(id.clone(), section.line, title.trim_end_matches('~'), statement);
            if is_retired { &mut spec.retired } else { &mut spec.requirements }.push(clause);
        }
        let items: Vec<&ListItem> =
            lists.iter().flat_map(|list| &list.items).filter(|it| !it.text().is_empty()).collect();
        for ((item, number), stated) in items.iter().zip(numbers(&items)).zip(declared::own_ids(&items)) {
            let by_number =
                || format!("{}.{}", id.as_ref()?, number.filter(|_| dialect == Dialect::Kiro)?).parse().ok();
            // Ids such as AC1 may start again under each requirement.
            let stated =
                stated.filter(|it| taken.insert(it.id.clone()) || (dialect == Dialect::List && owned.len() == 1));
            let text = stated.as_ref().map_or_else(|| item.text(), |it| spaced(it.rest, item.lines));
            let is_struck = stated.as_ref().map_or_else(|| is_struck(&text), |it| it.is_struck);
            let own = stated
                .map(|it| it.id)
                .or_else(|| by_number().filter(|id: &Id| taken.insert(id.clone())))
                .or_else(|| namer.name("AC", &[text.trim_matches('~')]));
            let clause = own.map(|own| Clause::new(own, item.line, "", &text).under(id.as_ref()));
            if is_struck || is_retired { &mut spec.retired } else { &mut spec.criteria }.extend(clause);
        }
    }
    let parents: HashSet<usize> = owned.keys().flat_map(|&owner| outline.outward(owner)).map(|(at, _)| at).collect();
    for (index, section) in outline.sections.iter().enumerate() {
        if usual_word.is_some_and(|word| !word.is_empty()) && word_of(index) == usual_word && !parents.contains(&index)
        {
            spec.notes.push(Problem::at(section.line, Mistake::NoCriteriaList));
        }
    }
    spec
}

/// The items' numbers as written, or their positions where those do not ascend.
pub(super) fn numbers(items: &[&ListItem]) -> Vec<Option<usize>> {
    let ascend = items.iter().filter_map(|item| item.number).is_sorted_by(|one, next| one < next);
    (1..).zip(items).map(|(position, item)| item.number.map(|number| if ascend { number } else { position })).collect()
}

/// A heading such as `Requirement 2: Title`, `要件2` or `DR1 - Title`, taken apart.
pub(super) struct Numbering<'a> {
    pub word: &'a str,
    pub number: String,
    pub title: &'a str,
    /// The word and the number, as written.
    head: &'a str,
}

pub(super) fn numbering(heading: &str) -> Option<Numbering<'_>> {
    const MAX_WORDS: usize = 3;
    let digit = |c: char| c.to_digit(10).or_else(|| ('０'..='９').position(|wide| wide == c)?.try_into().ok());
    let heading = heading.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (before, from_number) = heading.split_at(heading.find(|c| digit(c).is_some())?);
    let is_part = |c: char| digit(c).is_some() || c == '.' || c.is_ascii_alphabetic();
    let after = from_number.trim_start_matches(is_part);
    let written = from_number.strip_suffix(after)?.trim_end_matches('.');
    let word = before.trim_end_matches([' ', '-', '_', '#', '\u{3000}', '\u{a0}']);
    let is_word = word.split_whitespace().count() <= MAX_WORDS && !word.contains([':', '：', '(', '（', '`']);
    let number = written.chars().map(|c| digit(c).and_then(|value| char::from_digit(value, 10)).unwrap_or(c)).collect();
    let title =
        after.trim_start_matches(|c: char| c.is_whitespace() || ":：.-–—、)]*_".contains(c)).trim_end_matches('*');
    is_word.then_some(Numbering { word, number, title, head: heading.get(..before.len() + written.len())? })
}

impl Numbering<'_> {
    /// `REQ-2` for the file's usual kind of requirement, and the heading's own id where it has one.
    pub fn id(&self, usual_word: Option<&str>) -> Option<Id> {
        let last = self.head.rsplit(' ').next().filter(|last| last.starts_with(|c: char| c.is_ascii_uppercase()));
        if let Some(id) = last.filter(|last| !last.chars().nth(1).is_some_and(char::is_lowercase)).and_then(inline::id)
        {
            return Some(id);
        }
        let initials: String = self.word.split([' ', '-']).filter_map(|word| word.chars().next()).collect();
        let is_usual = usual_word.is_some_and(|usual| usual.to_lowercase() == self.word.to_lowercase());
        let is_capitals = !self.word.is_empty() && self.word.bytes().all(|byte| byte.is_ascii_uppercase());
        let prefix = match () {
            () if is_usual => "REQ",
            () if is_capitals => self.word,
            () => &initials,
        };
        format!("{prefix}-{}", self.number).parse().ok()
    }
}
