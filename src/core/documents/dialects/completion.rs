//! Adds what the `sweep` finds to what a dialect's reader found, under ids that take none of that reader's.

use std::collections::{HashMap, HashSet};

use super::{
    Clause, Dialect, Specification,
    clause::{Namer, spaced},
    leading_id::{is_struck, leading_id, read_id},
    lists::numbering,
    outline::Outline,
    speckit::is_story,
    sweep::{Found, sweep},
    vocabulary,
};
use crate::{
    documents::{Mistake, Problem, markdown::Line},
    names::Id,
};

struct Completion<'o, 'a> {
    outline: &'o Outline<'a>,
    spec: &'o mut Specification,
    taken: HashSet<Id>,
    namer: Namer,
    /// The requirements, by the line on which they start.
    owners: HashMap<usize, Id>,
    /// The levels of the headings that are requirements.
    levels: HashSet<usize>,
}

impl Specification {
    /// Whether its criteria differ from those of [`Self::parse_without_sweep`].
    pub fn is_revised(&self) -> bool {
        self.criteria.iter().chain(&self.retired).any(|it| it.is_swept)
    }

    pub(super) fn complete<'a>(&mut self, outline: &Outline<'a>, lines: &'a [Line<'a>]) {
        let swept = sweep(lines, self);
        self.notes.extend(swept.notes);
        // These have one way to declare a criterion, and the gate reads a living spec by that alone.
        if matches!(self.dialect, Dialect::Countersign | Dialect::OnSpec) && !self.criteria.is_empty() {
            let lines = swept.found.iter().filter_map(|found| found.lines.first());
            self.notes.extend(lines.map(|line| line.problem(Mistake::UncountedScenario)));
        } else {
            let owners: HashMap<usize, Id> = self.requirements.iter().map(|it| (it.line, it.id.clone())).collect();
            let levels =
                outline.sections.iter().filter(|it| owners.contains_key(&it.line)).map(|it| it.level).collect();
            let taken = self.clauses().chain(&self.retired).map(|it| it.id.clone()).collect();
            let mut completion = Completion { outline, spec: self, taken, namer: Namer::default(), owners, levels };
            swept.found.iter().for_each(|found| completion.add(found));
            self.drop_defects(outline);
            self.requirements.sort_by_key(|it| it.line);
            self.criteria.sort_by_key(|it| it.line);
        }
        self.settle_notes(outline);
    }

    /// A bugfix says what happens now, and then what should. Only the second is to be proved.
    fn drop_defects(&mut self, outline: &Outline) {
        let is_under = |it: &Clause, names: fn(&str) -> bool| outline.around(it.line).any(|(_, it)| names(it.title));
        let is_defect = |it: &Clause| is_under(it, vocabulary::names_defect);
        if self.criteria.iter().any(|it| is_under(it, vocabulary::names_wanted_behaviour) && !is_defect(it)) {
            let defects = self.criteria.extract_if(.., |it| is_defect(it));
            self.retired.extend(defects.map(|it| Clause { is_swept: true, ..it }));
            self.requirements.retain(|it| !is_defect(it));
        }
    }

    /// Drops the notes on what now counts, and notes each story that has nothing to prove.
    fn settle_notes(&mut self, outline: &Outline) {
        let added: HashSet<usize> = self.criteria.iter().filter(|it| it.is_swept).flat_map(Clause::lines).collect();
        let around = self.criteria.iter().chain(&self.retired).flat_map(|it| outline.around(it.line));
        let filled: HashSet<usize> = around.map(|(_, section)| section.line).collect();
        let stories = outline.sections.iter().filter(|it| self.dialect == Dialect::SpecKit && is_story(it.title));
        self.notes.extend(stories.map(|story| Problem::at(story.line, Mistake::NoCriteriaList)));
        self.notes.retain(|note| {
            let settled = if note.message == Mistake::NoCriteriaList { &filled } else { &added };
            note.line.is_none_or(|line| !settled.contains(&line))
        });
        self.notes.sort_by_key(|note| note.line);
        self.notes.dedup_by_key(|note| note.line);
    }
}

impl Completion<'_, '_> {
    fn add(&mut self, found: &Found) {
        let Some((head, body)) = found.lines.split_first() else { return };
        let owner = self.owner(head.number);
        let lead = if found.is_titled { read_id(found.first) } else { leading_id(found.first) };
        let lead = lead.filter(|lead| self.taken.insert(lead.id.clone()));
        let first = lead.as_ref().map_or(found.first, |lead| lead.rest);
        let text = spaced(first, found.lines);
        let is_retired = found.is_struck || lead.as_ref().map_or_else(|| is_struck(&text), |lead| lead.is_struck);
        let number = found.number.filter(|_| self.spec.dialect == Dialect::Kiro);
        let by_number = owner.as_ref().zip(number).and_then(|(id, number)| format!("{id}.{number}").parse::<Id>().ok());
        let id = lead.map(|lead| lead.id).or_else(|| by_number.filter(|id| self.taken.insert(id.clone())));
        let Some(id) = id.or_else(|| self.name("AC", text.trim_matches('~'))) else { return };
        let clause = match found.is_titled && !body.is_empty() {
            true => Clause::titled(id, head.number, first.trim_matches(['*', ':', ' ']), body),
            false => Clause::new(id, head.number, "", &text),
        };
        let clause = Clause { is_swept: !is_retired, ..clause.under(owner.as_ref()) };
        if is_retired { &mut self.spec.retired } else { &mut self.spec.criteria }.push(clause);
    }

    /// The requirement whose heading is above `line`. A numbered heading beside Kiro's requirements is one more.
    fn owner(&mut self, line: usize) -> Option<Id> {
        let outline = self.outline;
        if let Some(id) = outline.around(line).find_map(|(_, it)| self.owners.get(&it.line).filter(|_| it.level > 0)) {
            return Some(id.clone());
        }
        let peers = outline.around(line).filter(|(_, it)| self.levels.contains(&it.level));
        let (section, numbered) = peers
            .filter(|(_, it)| self.spec.dialect == Dialect::Kiro && !is_struck(it.title))
            .find_map(|(_, it)| Some((it, numbering(it.title)?)))?;
        let stated = numbered.id(Some(numbered.word)).filter(|id| self.taken.insert(id.clone()));
        let id = stated.or_else(|| self.name("REQ", section.title))?;
        let statement = &section.own[..section.own.partition_point(|it| it.number < line)];
        let clause = Clause::titled(id.clone(), section.line, numbered.title, statement);
        self.spec.requirements.push(Clause { is_swept: true, ..clause });
        self.owners.insert(section.line, id.clone());
        Some(id)
    }

    fn name(&mut self, prefix: &str, text: &str) -> Option<Id> {
        std::iter::from_fn(|| self.namer.name(prefix, &[text])).find(|id| self.taken.insert(id.clone()))
    }
}
