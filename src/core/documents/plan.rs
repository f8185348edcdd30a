//! A delivery's `plan.md`.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::{
    Mistake, Problem,
    front_matter::{self, Split},
    inline::{self, LabelledLine},
    markdown::{self, BlockKind, Line},
    source::{self, excerpt},
    unfinished,
};
use crate::names::{Globs, Id};

const TASKS: &str = "tasks";
const FINAL_VERIFICATION: &str = "final verification";

/// What a delivery may change, and how it is shown to work.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Plan {
    pub scope: Globs,
    pub approach: String,
    pub tasks: Vec<Task>,
    /// Exactly as they are run.
    pub commands: Vec<String>,
    /// The test reports that the commands write.
    pub reports: Globs,
    /// The command that runs chosen tests, for mutation.
    pub select: Option<String>,
    pub proofs: Vec<Proof>,
    /// Open questions and placeholders.
    pub unfinished: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Task {
    pub id: Id,
    pub title: String,
    pub line: usize,
    /// The requirements that it works towards.
    pub covers: Vec<Id>,
    /// Criteria that a test checks.
    pub tests: Vec<Id>,
    /// Criteria that a reviewer observes.
    pub manual: Vec<Id>,
    /// What `task-done` runs. It is no evidence, and the gate never reads it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verify: Vec<String>,
}

/// A test that proves a criterion. A criterion may have several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Proof {
    pub criterion: Id,
    pub test: String,
    pub line: usize,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct PlanFields {
    #[serde(default, deserialize_with = "front_matter::globs")]
    scope: Globs,
}

impl Plan {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let parts = Split::of(source::utf8(bytes)?)?;
        let fields: Option<PlanFields> = if parts.has_fields() { parts.fields(&["`scope`"])? } else { None };
        let mut reader = PlanReader::default();
        for (section, line) in markdown::in_sections(&parts.body, &[TASKS, FINAL_VERIFICATION]) {
            reader.read(section, line).map_err(|message| line.problem(message))?;
        }
        Ok(Self {
            scope: fields.unwrap_or_default().scope,
            approach: markdown::section_text(&parts.body, &["approach"]),
            reports: Globs::new(reader.reports).map_err(|invalid| Problem::new(Mistake::InReport { invalid }))?,
            unfinished: unfinished::in_document(&parts.body),
            ..reader.plan
        })
    }
}

#[derive(Clone, Copy, PartialEq, Display, EnumString)]
#[strum(ascii_case_insensitive)]
enum FieldLabel {
    Covers,
    #[strum(to_string = "Tests", serialize = "Test")]
    Tests,
    Manual,
    Verify,
    Select,
    #[strum(to_string = "Report", serialize = "Reports")]
    Report,
    #[strum(to_string = "Proof", serialize = "Proofs")]
    Proof,
}

impl FieldLabel {
    /// The label that starts `text`, and the value after it. As a heading or in bold it needs no colon.
    fn read(text: &str, is_heading: bool) -> Option<(Self, &str)> {
        let entry = LabelledLine::read(text)?;
        let stands_out = (is_heading || text.starts_with("**")) && entry.rest.is_empty();
        let is_label = entry.separator == Some(':') || stands_out;
        Some((entry.head.parse().ok().filter(|_| is_label)?, entry.rest))
    }

    fn belongs_to_task(self) -> bool {
        matches!(self, Self::Covers | Self::Tests | Self::Manual)
    }

    /// Whether `text` is plainly a value for this label, rather than a sentence.
    fn takes(self, text: &str) -> bool {
        match self {
            Self::Covers | Self::Tests | Self::Manual => starts_with_spec_id(text),
            Self::Verify | Self::Select => inline::code_spans(text).is_some(),
            Self::Report => inline::code_spans(text).is_some() || (text.contains('/') && !text.contains(' ')),
            Self::Proof => {
                starts_with_spec_id(text) && LabelledLine::read(text).is_some_and(|entry| entry.separator.is_some())
            }
        }
    }
}

/// A label whose values may go on over the next lines.
#[derive(Clone, Copy)]
struct Field {
    label: FieldLabel,
    has_value: bool,
    /// Whether its values are the items of a list below it.
    is_list: bool,
    /// Whether it is a task's own `Verify:`.
    checks_task: bool,
}

#[derive(Default)]
struct PlanReader {
    plan: Plan,
    reports: Vec<String>,
    task_lines: HashMap<Id, usize>,
    proven: HashSet<(Id, String)>,
    /// The heading level of the task being read.
    task_level: Option<usize>,
    field: Option<Field>,
}

impl PlanReader {
    fn read(&mut self, section: Option<&str>, line: &Line) -> Result<(), Mistake> {
        if !line.declares() {
            return match self.field {
                Some(Field { label, has_value: false, .. }) if matches!(line.block, BlockKind::Code { .. }) => {
                    Err(Mistake::FencedValues { label: label.to_string() })
                }
                _ => Ok(()),
            };
        }
        let is_final = section == Some(FINAL_VERIFICATION);
        let heading = line.heading();
        let text = match heading {
            Some((_, title)) if is_final && FieldLabel::read(title, true).is_some() => title,
            Some((level, title)) => return self.heading(section, level, title, line.number),
            None => line.text(),
        };
        match (FieldLabel::read(text, heading.is_some()), self.field) {
            (Some((label, value)), _) => self.label(label, value, is_final, line.number),
            (None, Some(field)) if continues(field, line) => {
                self.field = Some(Field { has_value: true, ..field });
                if !line.is_item() && !field.label.takes(text) {
                    return Err(Mistake::NotListItem { text: excerpt(text), label: field.label.to_string() });
                }
                self.value(field.label, text, line.number)
            }
            _ if is_final && (line.is_item() || FieldLabel::Proof.takes(text)) => Err(Mistake::NoLabel),
            _ => {
                self.field = None;
                Ok(())
            }
        }
    }

    fn heading(&mut self, section: Option<&str>, level: usize, title: &str, line: usize) -> Result<(), Mistake> {
        self.field = None;
        self.task_level = self.task_level.filter(|&task| level > task && section != Some(FINAL_VERIFICATION));
        let starts_task = |entry: &LabelledLine| {
            let is_listed = section == Some(TASKS) && self.task_level.is_none() && entry.separator.is_some();
            level > 1 && (is_listed || inline::is_numbered(entry.head, "T"))
        };
        let Some((id, entry)) =
            LabelledLine::read(title).filter(starts_task).and_then(|entry| Some((entry.id()?, entry)))
        else {
            return Ok(());
        };
        if let Some(first) = self.task_lines.insert(id.clone(), line) {
            return Err(Mistake::IdReused { id, first });
        }
        self.task_level = Some(level);
        let title = inline::unescape(entry.rest);
        self.plan.tasks.push(Task {
            id,
            title,
            line,
            covers: Vec::new(),
            tests: Vec::new(),
            manual: Vec::new(),
            verify: Vec::new(),
        });
        Ok(())
    }

    fn label(&mut self, label: FieldLabel, value: &str, is_final: bool, line: usize) -> Result<(), Mistake> {
        self.field = None;
        let in_task = self.task_level.is_some();
        if label.belongs_to_task() && !in_task {
            let message = Mistake::OutsideTask { label: label.to_string() };
            return if label.takes(value) || is_final { Err(message) } else { Ok(()) };
        }
        let checks_task = label == FieldLabel::Verify && in_task && !is_final;
        if !label.belongs_to_task() && !is_final && !checks_task {
            let is_meant = value.is_empty() || label.takes(value) || (in_task && label == FieldLabel::Proof);
            let message = match label {
                FieldLabel::Verify => Mistake::VerifyMisplaced,
                _ => Mistake::LabelMisplaced { label: label.to_string() },
            };
            return if is_meant { Err(message) } else { Ok(()) };
        }
        self.field =
            Some(Field { label, has_value: !value.is_empty(), is_list: value.is_empty() || is_final, checks_task });
        self.value(label, value, line)
    }

    fn value(&mut self, label: FieldLabel, text: &str, line: usize) -> Result<(), Mistake> {
        let is_absent =
            if label == FieldLabel::Verify { text.is_empty() } else { inline::says_none(text) && !text.contains('*') };
        if is_absent || unfinished::is_placeholder(text) {
            return Ok(());
        }
        match (label, self.plan.tasks.last_mut()) {
            (FieldLabel::Covers, Some(task)) => task.covers.extend(ids(text)?),
            (FieldLabel::Tests, Some(task)) => task.tests.extend(ids(text)?),
            (FieldLabel::Manual, Some(task)) => task.manual.extend(ids(text)?),
            (FieldLabel::Verify, Some(task)) if self.field.is_some_and(|field| field.checks_task) => {
                // Under a task there is prose too, and a sentence must not be run.
                let spans = inline::code_spans(text).ok_or_else(|| Mistake::NotCommand { text: excerpt(text) })?;
                task.verify.extend(spans.into_iter().map(str::to_owned));
            }
            (FieldLabel::Verify, _) => self.plan.commands.extend(commands(text)?.into_iter().map(str::to_owned)),
            (FieldLabel::Select, _) => match (commands(text)?.as_slice(), &self.plan.select) {
                ([command], None) => self.plan.select = Some((*command).to_owned()),
                _ => return Err(Mistake::SecondSelect),
            },
            (FieldLabel::Report, _) => self.reports.extend(reports(text)?.into_iter().map(str::to_owned)),
            _ => {
                let (criterion, tests) = proof(text)?;
                for test in tests.into_iter().filter(|test| !unfinished::is_placeholder(test)) {
                    if self.proven.insert((criterion.clone(), test.to_owned())) {
                        self.plan.proofs.push(Proof { criterion: criterion.clone(), test: test.to_owned(), line });
                    }
                }
            }
        }
        Ok(())
    }
}

/// Whether `line` is meant as one more value of `field`.
fn continues(field: Field, line: &Line) -> bool {
    let text = line.text();
    if field.checks_task && field.has_value {
        return field.is_list && line.is_item() && field.label.takes(text);
    }
    if line.is_item() {
        return (field.is_list && !(field.label.belongs_to_task() && field.has_value && !field.label.takes(text)))
            || is_only_ids(text);
    }
    if field.label.belongs_to_task() {
        return is_only_ids(text);
    }
    field.label.takes(text) || ((!line.after_gap || !field.has_value) && unfinished::in_line(line).is_none())
}

fn starts_with_spec_id(text: &str) -> bool {
    let first = text.trim_start_matches(inline::MARKS).split([' ', ',', ':', '*', '`']).next().unwrap_or_default();
    inline::is_spec_id(first.trim_end_matches(['.', ';', '_']))
}

fn is_only_ids(text: &str) -> bool {
    starts_with_spec_id(text) && !text.contains([':', '(']) && ids(text).is_ok()
}

/// Ids with commas or spaces between them. A remark in brackets may follow each, and one after a colon the last.
fn ids(text: &str) -> Result<Vec<Id>, Mistake> {
    let (listed, remark) = text.split_once(": ").unwrap_or((text, ""));
    let mut in_remark = false;
    let outside_remarks = listed.split(|c: char| {
        in_remark = c == '(' || (in_remark && c != ')');
        in_remark || c.is_whitespace() || ",;)".contains(c)
    });
    let words = outside_remarks.map(|word| word.trim_matches(['*', '_', '`', '.', '[', ']']));
    let words = words.chain(inline::words(remark).filter(|word| starts_with_spec_id(word)));
    words
        .filter(|word| !inline::is_any_of(word, &["", "and", "y", "&"]))
        .map(|word| inline::id(word).ok_or_else(|| Mistake::NotId { text: excerpt(word) }))
        .collect()
}

fn commands(text: &str) -> Result<Vec<&str>, Mistake> {
    if !text.contains('`') {
        return Ok(vec![text]);
    }
    inline::code_spans(text).ok_or_else(|| Mistake::NotCommand { text: excerpt(text) })
}

fn reports(text: &str) -> Result<Vec<&str>, Mistake> {
    let unclear = || Mistake::NotPaths { text: excerpt(text) };
    let paths = inline::code_spans(text).map_or_else(
        || {
            let bare: Vec<_> = inline::comma_separated(text).map(|path| path.trim_matches(['"', '\''])).collect();
            if bare.iter().any(|path| path.contains([' ', '\t', '`'])) { Err(unclear()) } else { Ok(bare) }
        },
        Ok,
    )?;
    for path in &paths {
        let is_absolute = path.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":");
        if is_absolute || path.split(['/', '\\', '{', ',', '}']).any(|part| part == "..") {
            return Err(Mistake::ReportOutside { text: excerpt(path) });
        }
    }
    Ok(paths)
}

fn proof(text: &str) -> Result<(Id, Vec<&str>), Mistake> {
    let read = || {
        let entry = LabelledLine::read(text).filter(|entry| entry.separator.is_some() && !entry.rest.is_empty())?;
        let tests = if entry.rest.starts_with('`') { inline::code_spans(entry.rest)? } else { vec![entry.rest] };
        Some((entry.id()?, tests))
    };
    read().ok_or_else(|| Mistake::NotProof { text: excerpt(text) })
}
