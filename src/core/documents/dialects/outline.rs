//! A Markdown file as sections that hold lists.

use super::{
    clause::spaced,
    leading_id::{is_struck, leading_id},
    vocabulary::{self, ScenarioStep},
};
use crate::{
    documents::{
        inline,
        markdown::{BlockKind, Line},
    },
    text::single_spaced,
};

/// The sections in the order of the file. The first is the text above any heading.
pub(super) struct Outline<'a> {
    pub sections: Vec<Section<'a>>,
}

pub(super) struct Section<'a> {
    pub level: usize,
    pub title: &'a str,
    pub line: usize,
    pub parent: Option<usize>,
    /// The lines down to the next heading.
    pub own: &'a [Line<'a>],
    /// The lines down to the next heading that is no deeper.
    pub whole: &'a [Line<'a>],
    pub lists: Vec<ItemList<'a>>,
}

pub(super) struct ItemList<'a> {
    /// The line that introduces it, such as `**Acceptance Scenarios**:`. Empty if there is none.
    pub label: &'a str,
    pub items: Vec<ListItem<'a>>,
}

/// A top-level item, with its sub-items and wrapped lines.
pub(super) struct ListItem<'a> {
    pub line: usize,
    /// The last part of its number, if it has one.
    pub number: Option<usize>,
    /// Its first line, without the bullet.
    pub first: &'a str,
    pub lines: &'a [Line<'a>],
}

impl<'a> Outline<'a> {
    pub fn of(lines: &'a [Line<'a>]) -> Self {
        let mut headings = vec![(0, 0, "", 1)];
        for (at, line) in lines.iter().enumerate() {
            headings.extend(line.heading().map(|(level, title)| (at + 1, level, title, line.number)));
        }
        let (mut sections, mut open) = (Vec::<Section>::new(), Vec::<usize>::new());
        for (index, &(start, level, title, line)) in headings.iter().enumerate() {
            let until = |deepest: usize| {
                let next = headings.iter().skip(index + 1).find(|next| next.1 <= deepest);
                without_dividers(lines.get(start..next.map_or(lines.len(), |next| next.0 - 1)).unwrap_or_default())
            };
            open.retain(|&outer| sections[outer].level < level);
            let own = until(usize::MAX);
            let parent = open.last().copied();
            sections.push(Section { level, title, line, parent, own, whole: until(level), lists: lists(own, title) });
            open.push(index);
        }
        Self { sections }
    }

    /// A section, then those around it from the inside out.
    pub fn outward(&self, index: usize) -> impl Iterator<Item = (usize, &Section<'a>)> {
        let indices = std::iter::successors(Some(index), |&inner| self.sections.get(inner)?.parent);
        indices.filter_map(|index| Some((index, self.sections.get(index)?)))
    }

    /// Every list, with the index of its section.
    pub fn lists(&self) -> impl Iterator<Item = (usize, &ItemList<'a>)> {
        self.sections.iter().enumerate().flat_map(|(index, it)| it.lists.iter().map(move |list| (index, list)))
    }

    /// What a list is called: its label, or else its section's title.
    pub fn caption(&self, section: usize, list: &ItemList<'a>) -> &'a str {
        if list.label.is_empty() { self.sections[section].title } else { list.label }
    }

    /// Whether its title, or that of a section around it, is struck out.
    pub fn is_struck(&self, section: usize) -> bool {
        self.outward(section).any(|(_, it)| is_struck(it.title))
    }

    /// The sections that hold a line, from the inside out.
    pub fn around(&self, line: usize) -> impl Iterator<Item = (usize, &Section<'a>)> {
        self.outward(self.sections.partition_point(|it| it.line <= line).saturating_sub(1))
    }

    pub fn title(&self) -> String {
        self.sections.iter().find(|it| it.level == 1).map(|it| inline::unescape(it.title)).unwrap_or_default()
    }

    pub fn non_goals(&self) -> Vec<String> {
        let lists = self.lists().filter(|(section, list)| vocabulary::names_non_goals(self.caption(*section, list)));
        let texts = lists.flat_map(|(_, list)| &list.items).map(ListItem::text);
        texts.map(|text| single_spaced(&text)).collect()
    }
}

impl ItemList<'_> {
    pub fn is_numbered(&self) -> bool {
        self.items.first().is_some_and(|item| item.number.is_some())
    }

    /// Whether most of its items state an obligation.
    pub fn obliges(&self) -> bool {
        self.items.iter().filter(|item| item.obliges()).count() * 2 > self.items.len()
    }
}

impl ListItem<'_> {
    fn obliges(&self) -> bool {
        vocabulary::obliges(self.first)
    }

    pub fn text(&self) -> String {
        spaced(self.first, self.lines)
    }
}

/// Drops a heading's underline and the rules between sections. Fences stay.
fn without_dividers<'a>(mut lines: &'a [Line<'a>]) -> &'a [Line<'a>] {
    let is_rule = |line: &Line| line.block == BlockKind::Divider && !line.text().contains(['`', '~']);
    while let Some((_, rest)) = lines.split_first().filter(|(line, _)| is_rule(line)) {
        lines = rest;
    }
    while let Some((_, rest)) = lines.split_last().filter(|(line, _)| is_rule(line)) {
        lines = rest;
    }
    lines
}

fn lists<'a>(lines: &'a [Line<'a>], title: &str) -> Vec<ItemList<'a>> {
    let mut lists: Vec<ItemList> = Vec::new();
    let (mut label, mut in_list, mut at) = ("", false, 0);
    let (has_title, mut has_label) = (vocabulary::names_criteria(title), false);
    while let Some(line) = lines.get(at) {
        let unlisted = || Some((None, unlisted_start(line, lines.get(at + 1), has_title || has_label)?));
        let Some((number, first)) = item_start(line).or_else(unlisted).filter(|(_, first)| !is_criteria_label(first))
        else {
            if line.declares() && !line.text().starts_with('|') {
                has_label = is_criteria_label(line.text());
                label = if is_label(line.text()) || is_criteria_label(line.text()) { line.text() } else { "" };
                in_list = false;
            }
            at += 1;
            continue;
        };
        let end = item_end(lines, at, number.is_some());
        let item = ListItem { line: line.number, number, first, lines: &lines[at..end] };
        match lists.last_mut().filter(|list| in_list && list.is_numbered() == number.is_some()) {
            Some(list) => list.items.push(item),
            None => lists.push(ItemList { label: std::mem::take(&mut label), items: vec![item] }),
        }
        (in_list, at) = (true, end);
    }
    lists
}

/// The index after the last line of the item that starts at `start`.
fn item_end(lines: &[Line], start: usize, is_numbered: bool) -> usize {
    let (indent, mut last_step) = (lines[start].indent(), vocabulary::step(lines[start].text()));
    let is_unlisted = item_start(&lines[start]).is_none();
    let mut belongs = |line: &Line| {
        let item = item_start(line).or_else(|| Some((None, unlisted_start(line, None, is_unlisted)?)));
        if line.indent() > indent + 1 || matches!(line.block, BlockKind::Code { .. }) || line.text().starts_with("```")
        {
            return true;
        }
        match item {
            Some((Some(_), _)) => false,
            Some((None, _)) if is_numbered => !line.after_gap,
            // One scenario may be spread over several bullets.
            Some((None, text)) => {
                let step = vocabulary::step(text);
                let steps = (std::mem::replace(&mut last_step, step), step);
                matches!(
                    steps,
                    (Some(ScenarioStep::Given), Some(ScenarioStep::When)) | (Some(_), Some(ScenarioStep::Then))
                )
            }
            None => {
                let step = vocabulary::step(line.text());
                let is_new = (is_label(line.text()) && step.is_none()) || line.text().starts_with('|');
                let is_next_step = is_unlisted && step.is_some_and(|step| step != ScenarioStep::Given);
                line.block == BlockKind::Prose && (!line.after_gap || is_next_step) && !is_new
            }
        }
    };
    start + 1 + lines.iter().skip(start + 1).take_while(|line| belongs(line)).count()
}

/// The number and the text of a list item. Besides Markdown's forms, people write `1.2 text` and `1、text`.
pub(super) fn item_start<'a>(line: &'a Line) -> Option<(Option<usize>, &'a str)> {
    let source = Some(line.source.trim()).filter(|_| line.block == BlockKind::Prose)?;
    let rest = source.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let digits = source.strip_suffix(rest)?.trim_end_matches('.');
    let number = digits.rsplit('.').next().and_then(|last| last.parse().ok());
    if line.is_item() {
        return Some((number, line.text()));
    }
    let text = rest.strip_prefix(['、', '．', '）']).or(rest.strip_prefix(' ').filter(|_| digits.contains('.')))?;
    // A wrapped line may start with a decimal number, but hardly with a capital after it.
    let starts_sentence = !text.trim_start().starts_with(char::is_lowercase);
    number.filter(|_| starts_sentence).map(|number| (Some(number), text.trim_start()))
}

/// The text of a criterion that has no bullet: a paragraph that starts a scenario, or where criteria are expected, one
/// that starts with an id or with a keyword in capitals, or a row of a table.
fn unlisted_start<'a>(line: &'a Line, next: Option<&Line>, expects_criteria: bool) -> Option<&'a str> {
    let text = Some(line.text()).filter(|text| line.block == BlockKind::Prose && !is_label(text))?;
    let is_rule = |row: &str| row.starts_with('|') && row.chars().all(|c| "|-: ".contains(c));
    if let Some(cells) = text.strip_prefix('|') {
        let is_head = is_rule(text) || next.is_some_and(|next| is_rule(next.text()));
        return Some(cells.trim_end_matches('|').trim()).filter(|_| expects_criteria && !is_head);
    }
    let word = text.trim_start_matches('*').split(|c: char| !c.is_alphabetic()).next()?;
    let is_keyword = text.starts_with("**") || !word.contains(char::is_lowercase);
    let starts = match vocabulary::step(text) {
        Some(ScenarioStep::Given) => is_keyword || expects_criteria,
        Some(ScenarioStep::When) => is_keyword && expects_criteria,
        _ => expects_criteria && (vocabulary::is_condition(word) || leading_id(text).is_some()),
    };
    starts.then_some(text)
}

pub(super) fn is_label(text: &str) -> bool {
    let is_bold = text.strip_prefix("**").and_then(|rest| rest.split_once("**")).is_some_and(|(_, it)| it.is_empty());
    is_bold || text.trim_end_matches(inline::MARKS).ends_with([':', '：'])
}

/// Such as `Acceptance criteria`, which may itself be a bullet above the list.
pub(super) fn is_criteria_label(text: &str) -> bool {
    let words = text.split_whitespace().count();
    let is_bare = words <= 2 && text.chars().count() <= 20 && text.is_ascii();
    (is_bare || (words <= 4 && is_label(text))) && vocabulary::names_criteria(text)
}
