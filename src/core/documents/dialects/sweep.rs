//! The rule that loses nothing: whatever stands under an acceptance caption, or reads as a scenario, is a criterion
//! unless something marks it as not one. What is left in doubt gets a note.
//!
//! It looks only at lines that the dialect's reader has not made a criterion of, and so changes none of those.

use std::{collections::HashSet, ops::Range};

use super::{
    Clause, Specification,
    blocks::{Block, Form, blocks, field},
    leading_id::{is_struck, leading_id, read_id},
    lists::numbering,
    vocabulary::{self, ScenarioStep, Steps},
};
use crate::documents::{
    Mistake, Problem, inline,
    markdown::{self, Line},
    source,
};

/// A criterion that has no id yet.
pub(super) struct Found<'a> {
    pub first: &'a str,
    pub number: Option<usize>,
    pub lines: &'a [Line<'a>],
    /// Its first line is a heading or a label.
    pub is_titled: bool,
    /// A caption above it is struck out.
    pub is_struck: bool,
}

#[derive(Default)]
pub(super) struct Swept<'a> {
    pub found: Vec<Found<'a>>,
    pub notes: Vec<Problem>,
}

/// What a caption says of the blocks below it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mark {
    #[default]
    None,
    Criteria,
    /// Remarks among criteria, such as notes and examples.
    Aside,
    NonGoals,
    /// The defect that a bugfix describes, or a checklist about the spec itself.
    NotAboutProduct,
}

/// The reach of a heading or a label.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// A heading's level. Labels come after those.
    rank: usize,
    /// For a label that is a list item with sub-items, its indentation.
    indent: Option<usize>,
    mark: Mark,
    is_about_scenarios: bool,
    is_struck: bool,
}

const CRITERIA_LABEL: usize = 100;
const OTHER_LABEL: usize = 101;

struct Sweep<'a> {
    lines: &'a [Line<'a>],
    blocks: Vec<Block<'a>>,
    /// The lines of the criteria that are read already, and of what is retired.
    read: HashSet<usize>,
    /// The lines on which requirements start, and all of their lines.
    declarations: HashSet<usize>,
    statements: HashSet<usize>,
    ids: HashSet<String>,
    scopes: Vec<Scope>,
    swept: Swept<'a>,
}

impl Specification {
    /// The lines of a Markdown file that the sweep takes for criteria, whatever else the file is.
    pub fn lines_like_criteria(bytes: &[u8]) -> Result<Vec<usize>, Problem> {
        let text = source::decode(bytes)?;
        let lines = markdown::lines(&text, 1)?;
        Ok(sweep(&lines, &Self::default()).found.iter().filter_map(|found| Some(found.lines.first()?.number)).collect())
    }
}

/// The lines of a criterion, less a bullet with a When that follows a whole scenario. That one is a scenario too.
fn own_lines(criterion: &Clause, lines: &[Line]) -> Range<usize> {
    let (first, last) = criterion.lines().into_inner();
    let own = &lines[lines.partition_point(|it| it.number < first)..lines.partition_point(|it| it.number <= last)];
    let mut steps = Steps::of("");
    let starts_another = |line: &&Line| {
        let is_sibling =
            line.is_item() && own.first().is_some_and(|head| head.is_item() && head.indent() >= line.indent());
        let is_another = steps.then && is_sibling && vocabulary::step(line.text()) == Some(ScenarioStep::When);
        steps.add(line.text());
        is_another
    };
    first..own.iter().find(starts_another).map_or(last + 1, |line| line.number)
}

pub(super) fn sweep<'a>(lines: &'a [Line<'a>], spec: &Specification) -> Swept<'a> {
    let read: HashSet<usize> = spec
        .criteria
        .iter()
        .flat_map(|it| own_lines(it, lines))
        .chain(spec.retired.iter().flat_map(Clause::lines))
        .collect();
    let mut sweep = Sweep {
        lines,
        blocks: blocks(lines, |line| read.contains(&line)),
        read,
        declarations: spec.requirements.iter().map(|it| it.line).collect(),
        statements: spec.requirements.iter().flat_map(Clause::lines).collect(),
        ids: spec.clauses().chain(&spec.retired).map(|it| it.id.to_string()).collect(),
        scopes: Vec::new(),
        swept: Swept::default(),
    };
    let mut at = 0;
    while at < sweep.blocks.len() {
        at = sweep.place(at);
    }
    sweep.swept
}

impl Sweep<'_> {
    /// Decides on the block `at` and those that go with it. Returns the index of the next.
    fn place(&mut self, at: usize) -> usize {
        let block = &self.blocks[at];
        let is_declaration = self.declarations.contains(&block.line) && block.form != Form::Row;
        let rank = self.rank(at);
        let closes = rank.or(is_declaration.then_some(CRITERIA_LABEL)).unwrap_or(usize::MAX);
        self.scopes.retain(|it| it.rank < closes && it.indent.is_none_or(|indent| block.indent > indent + 1));
        match rank {
            Some(rank) => self.place_caption(at, rank),
            None if self.read.contains(&block.line) => at + 1,
            None => self.place_content(at),
        }
    }

    fn scope(&self) -> Scope {
        self.scopes.last().copied().unwrap_or_default()
    }

    /// `None` unless the block is a caption.
    fn rank(&self, at: usize) -> Option<usize> {
        let block = &self.blocks[at];
        let is_label =
            || block.is_label() && vocabulary::step(block.first).is_none() && !self.read.contains(&block.line);
        match block.form {
            Form::Heading(level) => Some(level),
            Form::Item | Form::Paragraph if is_label() && names_criteria(&block.text) => Some(CRITERIA_LABEL),
            Form::Paragraph if is_label() => Some(OTHER_LABEL),
            _ => None,
        }
    }

    fn place_caption(&mut self, at: usize, rank: usize) -> usize {
        let (block, outer) = (&self.blocks[at], self.scope());
        let title = block.text.as_str();
        let is_free = !self.read.contains(&block.line) && !self.declarations.contains(&block.line);
        // A file's title may be about the acceptance of something.
        let is_caption = names_criteria(title) && (rank > 1 || title.split_whitespace().count() <= 3);
        let mark = match outer.mark {
            _ if vocabulary::names_defect(title) || vocabulary::names_review_checklist(title) => Mark::NotAboutProduct,
            _ if is_caption || (rank < CRITERIA_LABEL && vocabulary::names_wanted_behaviour(title)) => Mark::Criteria,
            _ if vocabulary::names_non_goals(title) && numbering(title).is_none_or(|it| it.word.is_empty()) => {
                Mark::NonGoals
            }
            Mark::Criteria if vocabulary::names_remarks(title) && !self.names_one(title) => Mark::Aside,
            Mark::NotAboutProduct if self.names_one(title) => Mark::None,
            inherited => inherited,
        };
        let has_sub_items = self.blocks.get(at + 1).is_some_and(|next| next.is_inside(block));
        let scope = Scope {
            rank,
            indent: (block.form == Form::Item && has_sub_items).then_some(block.indent),
            mark,
            is_about_scenarios: outer.is_about_scenarios || (rank > 1 && vocabulary::mentions_scenarios(title)),
            is_struck: outer.is_struck || is_struck(title),
        };
        let is_one = is_free && matches!(mark, Mark::None | Mark::Criteria | Mark::Aside) && self.names_one(title);
        let is_plain = is_free && mark == Mark::Criteria && outer.mark == Mark::Criteria && !is_caption;
        let says_more = rank == OTHER_LABEL && (vocabulary::obliges(title) || title.contains(". "));
        let is_scenario = is_free && mark != Mark::NotAboutProduct && Steps::of(title).is_scenario();
        let obliges = is_free && mark == Mark::None && rank == OTHER_LABEL && vocabulary::obliges(title);
        self.scopes.push(scope);

        let ends = |next: &usize| self.rank(*next).is_some_and(|other| other <= rank || rank >= CRITERIA_LABEL);
        let end = (at + 1..self.blocks.len()).find(ends).unwrap_or(self.blocks.len());
        let is_last = self.blocks.get(end).is_none() || self.rank(end).is_some_and(|next| next <= rank);
        if is_one && (end > at + 1 || is_last) && self.holds_one(at + 1..end) {
            return self.take(at..end, true);
        }
        let leads_on = title.trim_end_matches(inline::MARKS).ends_with([':', '：'])
            || self.blocks.get(end).is_some_and(|next| self.names_one(&next.text));
        let is_of_scenario = !self.read.contains(&block.line) && self.names_one(title);
        // What lies around the criteria of one scenario may be more of them.
        if let Some(scope) = self.scopes.last_mut().filter(|_| is_of_scenario && mark == Mark::None) {
            scope.mark = Mark::Aside;
        }
        if is_scenario || (is_plain && ((end == at + 1 && is_last && !leads_on) || says_more)) {
            self.take(at..at + 1, false);
        } else if obliges {
            self.note_obligation(at);
        }
        at + 1
    }

    /// Whether it is the title of one criterion, as `Scenario 2` and `AC-7` are.
    fn names_one(&self, title: &str) -> bool {
        let is_new_id = |id: &str| {
            let is_of_criterion =
                ["AC", "AS"].contains(&id.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(id));
            is_of_criterion && !self.ids.contains(id)
        };
        vocabulary::names_scenario(title) || read_id(title).is_some_and(|lead| is_new_id(lead.id.as_str()))
    }

    /// Whether these blocks hold no criterion that is read, no caption of others, and one scenario at most.
    fn holds_one(&self, range: Range<usize>) -> bool {
        let inner = &self.blocks[range];
        let is_apart = |it: &Block| {
            let name =
                if it.is_label() || matches!(it.form, Form::Heading(_)) { Some(it.first) } else { field(it.first) };
            self.read.contains(&it.line)
                || self.declarations.contains(&it.line)
                || name.is_some_and(|name| names_criteria(name) || (it.form != Form::Code && self.names_one(name)))
        };
        !inner.iter().any(is_apart) && inner.iter().filter(|it| Steps::of(&it.text).given).count() <= 1
    }

    fn place_content(&mut self, at: usize) -> usize {
        let (block, scope) = (&self.blocks[at], self.scope());
        if scope.mark == Mark::NotAboutProduct || inline::says_none(&block.text) {
            return at + 1;
        }
        if block.form == Form::TableHead {
            return self.place_table(at);
        }
        let is_prose = matches!(block.form, Form::Item | Form::Paragraph | Form::Row);
        let name = field(block.first).filter(|_| is_prose);
        let has_id = is_prose && leading_id(block.first).is_some() && self.names_one(block.first);
        let is_named = has_id || name.is_some_and(|name| names_criteria(name) || vocabulary::names_scenario(name));
        let is_remark = !is_named && block.form != Form::Item && name.is_some_and(vocabulary::names_remarks);
        let is_listed = scope.mark == Mark::Criteria && !is_remark && (is_prose || vocabulary::obliges(&block.text));
        if self.declarations.contains(&block.line) && !is_listed {
            return at + 1;
        }
        let (end, steps) = self.extent(at, is_listed || is_named);
        let is_example = block.form == Form::Code && scope.mark != Mark::Criteria && !scope.is_about_scenarios;
        // A requirement's own statement may speak of steps without being one.
        let is_statement = self.statements.contains(&block.line)
            && block.form == Form::Paragraph
            && vocabulary::step(block.first).is_none()
            && !steps.given;
        let is_criterion = is_listed || is_named || (steps.is_scenario() && !is_statement);
        let is_question = !is_listed && !is_named && end == at + 1 && block.text.ends_with(['?', '？']);
        let is_step =
            vocabulary::step(block.first).is_some() && (steps.given || steps.then) && block.form == Form::Item;
        // A fenced block is named once, by its first line.
        let goes_on = block.form == Form::Code && at > 0 && self.blocks[at - 1].form == Form::Code;
        let is_frame = block.form == Form::Code && vocabulary::is_gherkin_frame(block.first);
        if is_criterion && !is_example && !is_question && scope.mark != Mark::NonGoals {
            return self.take(at..end, false);
        } else if is_criterion || is_step {
            self.swept.notes.push(Problem::at(block.line, Mistake::UncountedScenario));
        } else if matches!(scope.mark, Mark::Criteria | Mark::Aside) && !goes_on && !is_frame {
            self.swept.notes.push(Problem::at(block.line, Mistake::SetAside));
        } else if scope.mark == Mark::None {
            (at..end).for_each(|at| self.note_obligation(at));
        }
        end
    }

    /// A table's head is the caption of its rows.
    fn place_table(&mut self, at: usize) -> usize {
        let head = &self.blocks[at].text;
        let is_caption = head.split('|').any(names_criteria) || Steps::of(head).is_scenario();
        let is_row = |it: &&Block| it.form == Form::Row;
        let end = at + 1 + self.blocks[at + 1..].iter().take_while(is_row).count();
        if !is_caption || self.scope().mark == Mark::NonGoals {
            return at + 1;
        }
        for row in at + 1..end {
            if !self.read.contains(&self.blocks[row].line) {
                self.take(row..row + 1, false);
            }
        }
        end
    }

    /// Where the block `at` ends, with its further steps and what is nested in those. Any block `takes_nested` if asked.
    fn extent(&self, at: usize, takes_nested: bool) -> (usize, Steps) {
        let head = &self.blocks[at];
        let mut steps = Steps::of(&head.text);
        let takes_nested = takes_nested || (vocabulary::step(head.first).is_some() && (steps.given || steps.when));
        let (mut end, mut is_open) = (at + 1, head.is_label() && (steps.given || steps.when));
        while let Some(next) = self.blocks.get(end).filter(|_| head.form != Form::Row) {
            let step = vocabulary::step(next.first);
            let is_code = next.form == Form::Code;
            let belongs = match step {
                _ if matches!(next.form, Form::Heading(_)) || self.read.contains(&next.line) => false,
                _ if self.declarations.contains(&next.line) => false,
                _ if takes_nested && next.is_inside(head) && !is_code => true,
                Some(ScenarioStep::Given) => false,
                Some(ScenarioStep::When) => steps.given && !steps.when && !steps.then,
                Some(ScenarioStep::Then) => steps.given || steps.when,
                None if is_code => takes_nested && !vocabulary::is_gherkin_frame(next.first),
                // A step such as `Then:` is followed by its list.
                None => is_open && next.form == Form::Item,
            };
            if !belongs {
                break;
            }
            is_open = if step.is_some() { next.form == Form::Paragraph && next.is_label() } else { is_open };
            steps.add(&next.text);
            end += 1;
        }
        (end, steps)
    }

    fn take(&mut self, range: Range<usize>, is_titled: bool) -> usize {
        let (head, last) = (&self.blocks[range.start], &self.blocks[range.end - 1]);
        let mut end = last.span.end;
        // A fence that it opens must close within it.
        let is_fenced = |line: &Line| !line.declares() && !line.text().starts_with('>');
        if last.form == Form::Code && head.form != Form::Code {
            let until = self.blocks.get(range.end).map_or(self.lines.len(), |next| next.span.start);
            end += self.lines[end..until].iter().take_while(|line| is_fenced(line)).count().min(1);
        }
        let (lines, is_struck) = (&self.lines[head.span.start..end], self.scope().is_struck);
        self.swept.found.push(Found { first: head.first, number: head.number, lines, is_titled, is_struck });
        range.end
    }

    fn note_obligation(&mut self, at: usize) {
        let block = &self.blocks[at];
        if block.form != Form::Code && !self.statements.contains(&block.line) && vocabulary::obliges(&block.text) {
            self.swept.notes.push(Problem::at(block.line, Mistake::UncountedObligation));
        }
    }
}

/// "User Story 4: Acceptance of terms" is no caption.
fn names_criteria(title: &str) -> bool {
    let is_named = |text| vocabulary::names_criteria(text) || vocabulary::names_checklist_of_criteria(text);
    let is_titled_so = |title: &str| inline::has_prefix(title, "acceptance criteria");
    is_named(title)
        && numbering(title).is_none_or(|it| it.word.is_empty() || is_named(it.word) || is_titled_so(it.title))
}
