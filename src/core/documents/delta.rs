//! What `openspec archive` makes of a delta and the main spec that it edits.
//!
//! Both are cut up by lines, as OpenSpec does it, and not as Markdown. Blank lines and the place of an edited
//! requirement are left out, since its versions differ in those. Every other line is kept, comments too.

use std::collections::{BTreeMap, BTreeSet};

use super::{Mistake, Problem, inline, markdown, source};
use crate::language::Quoted;

const PURPOSE: &str = "## Purpose";
const REQUIREMENTS: &str = "## Requirements";

/// A capability's spec, as it stands between changes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MainSpec {
    /// The lines that belong to no requirement.
    outside: Vec<String>,
    /// The text of each, by its name.
    requirements: BTreeMap<String, String>,
    order: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Delta {
    purpose: Vec<String>,
    /// In the order in which they are applied.
    operations: Vec<Operation>,
    /// Why it cannot be applied at all.
    fault: Option<Problem>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Operation {
    action: Action,
    line: usize,
    name: String,
    /// The new name, or the new text.
    value: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    Rename,
    Remove,
    Modify,
    Add,
}

/// The lines down to the next section or requirement.
#[derive(Default)]
struct Block<'a> {
    /// The title of the level-2 heading that it starts with or is under, in lower case.
    section: String,
    /// `None` unless it is a requirement.
    name: Option<&'a str>,
    lines: Vec<RawLine<'a>>,
}

struct RawLine<'a> {
    number: usize,
    text: &'a str,
    is_fenced: bool,
}

impl MainSpec {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let (mut spec, mut sections) = (Self::default(), 0);
        for block in blocks(source::utf8(bytes)?)? {
            let reused =
                |name: &str| Err(Problem::at(block.line(), Mistake::NameReused { quoted: Quoted(name.into()) }));
            match block.name {
                Some(name) if block.section == "requirements" => {
                    spec.order.push(name.into());
                    if spec.requirements.insert(name.into(), block.body().join("\n")).is_some() {
                        return reused(name);
                    }
                }
                None if block.section == "requirements" => {
                    sections += 1;
                    if sections > 1 {
                        return reused(REQUIREMENTS);
                    }
                    spec.outside.extend([REQUIREMENTS.into()].into_iter().chain(block.body()));
                }
                _ => spec.outside.extend(block.lines.iter().map(|line| line.text.into())),
            }
        }
        // OpenSpec adds this heading where it is missing.
        spec.outside.extend((sections == 0).then(|| REQUIREMENTS.into()));
        Ok(spec)
    }

    /// The lines of its Purpose, if nothing else but its title stands outside its requirements.
    fn only_purpose(&self) -> Option<&[String]> {
        let [title, heading, purpose @ .., last] = &self.outside[..] else { return None };
        (title.starts_with("# ") && heading == PURPOSE && last == REQUIREMENTS).then_some(purpose)
    }

    /// Whether `after` is what `deltas` make of `before`. `None` is a file that is not there. Each delta comes with the
    /// name of its change, and no two may touch one requirement, since nothing says which came first.
    pub fn follows(before: Option<&Self>, deltas: &[(&str, &Delta)], capability: &str, after: Option<&Self>) -> bool {
        let (mut expected, mut touched) = (before.cloned().unwrap_or_default(), BTreeSet::new());
        for (_, delta) in deltas {
            if !delta.names().into_iter().all(|name| touched.insert(name)) || !delta.apply(&mut expected).is_empty() {
                return false;
            }
        }
        let Some(after) = after else {
            let is_bare =
                expected.only_purpose().is_some_and(|it| it.iter().all(|line| !line.starts_with(['#', '<', '-', '='])));
            return is_bare && expected.requirements.is_empty() && !expected.order.is_empty();
        };
        let starts_it = |(change, delta): &(&str, &Delta)| {
            let placeholder = [format!("TBD - created by archiving change {change}. Update Purpose after archive.")];
            after.outside.first() == Some(&format!("# {capability} Specification"))
                && after.only_purpose().is_some_and(|purpose| purpose == placeholder || purpose == delta.purpose)
        };
        let untouched =
            |spec: &Self| Vec::from_iter(spec.order.iter().filter(|it| !touched.contains(it.as_str())).cloned());
        after.requirements == expected.requirements
            && untouched(after) == untouched(&expected)
            && before.map_or_else(|| deltas.iter().any(starts_it), |before| before.outside == after.outside)
    }
}

impl Delta {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let (text, mut delta) = (source::decode(bytes)?, Self::default());
        let blocks = blocks(&text);
        delta.fault = blocks.as_ref().err().cloned();
        for block in blocks.unwrap_or_default() {
            let mut add = |action, line, name: &str, value: String| {
                delta.operations.push(Operation { action, line, name: name.into(), value });
            };
            let items = block.lines.iter().filter(|line| !line.is_fenced);
            let items = items.map(|line| (line.number, line.text.trim_start_matches([' ', '\t', '-', '*', '+'])));
            match (block.section.as_str(), block.name) {
                ("purpose", None) => delta.purpose = block.body(),
                ("added requirements", Some(name)) => add(Action::Add, block.line(), name, block.body().join("\n")),
                ("modified requirements", Some(name)) => {
                    add(Action::Modify, block.line(), name, block.body().join("\n"))
                }
                ("removed requirements", _) => items
                    .filter_map(|(line, text)| Some((line, quoted_name(text)?)))
                    .for_each(|(line, name)| add(Action::Remove, line, name, String::new())),
                ("renamed requirements", _) => {
                    let mut old = None;
                    for (line, text) in items {
                        let after = |label| text.strip_prefix(label).and_then(quoted_name);
                        old = after("FROM:").map(|name| (line, name)).or(old);
                        if let Some((new, (line, name))) = after("TO:").and_then(|new| Some((new, old.take()?))) {
                            add(Action::Rename, line, name, new.into());
                        }
                    }
                }
                _ => {}
            }
        }
        delta.operations.sort();
        Ok(delta)
    }

    /// The requirements of `spec` that it touches, as they are and as it leaves them.
    pub fn edit_of(&self, spec: &MainSpec) -> [String; 2] {
        let (names, mut edited) = (self.names(), spec.clone());
        self.apply(&mut edited);
        [spec, &edited].map(|spec| {
            let touched = names.iter().filter_map(|name| spec.requirements.get_key_value(*name));
            touched.map(|(name, text)| format!("### Requirement: {name}\n{text}\n\n")).collect()
        })
    }

    /// A note on each operation that does not fit `spec`.
    pub fn misfits(&self, spec: &MainSpec) -> Vec<Problem> {
        self.apply(&mut spec.clone())
    }

    fn names(&self) -> BTreeSet<&str> {
        let new_names = self.operations.iter().filter(|it| it.action == Action::Rename).map(|it| &it.value);
        self.operations.iter().map(|it| &it.name).chain(new_names).map(String::as_str).collect()
    }

    /// What is so already needs no doing, as after `openspec sync`. Returns what cannot be done.
    fn apply(&self, MainSpec { requirements, .. }: &mut MainSpec) -> Vec<Problem> {
        let mut misfits = Vec::from_iter(self.fault.clone());
        for Operation { action, line, name, value } in &self.operations {
            let unmatched = || Mistake::UnmatchedRequirement { quoted: Quoted(name.clone()) };
            let taken = |name: &String| Mistake::NameTaken { quoted: Quoted(name.clone()) };
            let misfit = match (action, requirements.remove(name)) {
                (Action::Remove, _) => None,
                (Action::Rename, None) => (!requirements.contains_key(value)).then(unmatched),
                (Action::Rename, Some(text)) => requirements.insert(value.clone(), text).map(|_| taken(value)),
                (Action::Modify | Action::Add, old) => {
                    requirements.insert(name.clone(), value.clone());
                    match old {
                        None => (*action == Action::Modify).then(unmatched),
                        Some(old) => (*action == Action::Add && old != *value).then(|| taken(name)),
                    }
                }
            };
            misfits.extend(misfit.map(|mistake| Problem::at(*line, mistake)));
        }
        misfits
    }
}

impl Block<'_> {
    fn line(&self) -> usize {
        self.lines.first().map_or(1, |line| line.number)
    }

    fn body(&self) -> Vec<String> {
        self.lines.iter().skip(1).map(|line| line.text.into()).collect()
    }
}

/// It fails where OpenSpec takes for a heading what Markdown hides, since to move a block could then hide another.
fn blocks(text: &str) -> Result<Vec<Block<'_>>, Problem> {
    let shown = markdown::lines(text, 1)?;
    let headings: BTreeSet<usize> =
        shown.iter().filter(|line| line.heading().is_some()).map(|line| line.number).collect();
    let (mut blocks, mut block, mut fence) = (Vec::new(), Block::default(), None::<&str>);
    for (text, number) in text.lines().map(str::trim_end).zip(1..).filter(|(text, _)| !text.is_empty()) {
        let (bare, was_fenced) = (text.trim_start(), fence.is_some());
        let run = ['`', '~'].into_iter().map(|mark| &bare[..bare.len() - bare.trim_start_matches(mark).len()]).max();
        let marker = run.filter(|run| run.len() >= 3);
        fence = match fence {
            None => marker,
            Some(open) => (marker != Some(bare) || !bare.starts_with(open)).then_some(open),
        };
        let is_fenced = was_fenced || fence.is_some();
        let title = text.strip_prefix("##").filter(|title| title.starts_with([' ', '\t']));
        let name = requirement_name(text);
        if !is_fenced && title.or(name).is_some() {
            if !headings.contains(&number) {
                return Err(Problem::at(number, Mistake::HiddenHeading));
            }
            let section = title.map_or_else(|| block.section.clone(), |title| title.trim().to_lowercase());
            blocks.push(std::mem::replace(&mut block, Block { section, name, lines: Vec::new() }));
        }
        block.lines.push(RawLine { number, text, is_fenced });
    }
    blocks.push(block);
    Ok(blocks)
}

fn requirement_name(heading: &str) -> Option<&str> {
    const LABEL: &str = "requirement:";
    let title = heading.strip_prefix("###")?.trim_start();
    let name = title.get(LABEL.len()..).filter(|_| inline::has_prefix(title, LABEL))?;
    let unclosed = Some(name.trim_end_matches('#')).filter(|rest| rest.ends_with([' ', '\t']));
    Some(unclosed.unwrap_or(name).trim()).filter(|name| !name.is_empty())
}

/// The name in a heading that may stand in backticks.
fn quoted_name(text: &str) -> Option<&str> {
    let text = text.trim();
    requirement_name(text.strip_prefix('`').map_or(text, |inside| inside.strip_suffix('`').unwrap_or(inside)))
}
