//! Putting requirements of a living spec back as they were, while the rest of it stays as it is.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::edit;
use crate::{
    documents::{LivingSpec, Mistake, Problem, Requirement, markdown, source},
    names::Id,
    text::same_lines,
};

/// `earlier` gives each requirement's text and heading to return to, or `None` to remove it. The result is read back.
pub fn restore(bytes: &[u8], earlier: &BTreeMap<&Id, Option<&Requirement>>) -> Result<String, Problem> {
    let (text, now) = (edit::whole(bytes)?, LivingSpec::parse(bytes)?);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    // The line after which a section takes another requirement.
    let mut ends: HashMap<Option<String>, usize> = HashMap::new();
    let parsed = markdown::lines(source::utf8(bytes)?, 1)?;
    let headings = parsed.iter().filter(|line| matches!(line.block, markdown::BlockKind::Heading { level: 2, .. }));
    let headings: Vec<_> = headings.map(|line| (Some(line.text().to_owned()), line.number)).collect();
    let sections = [None].into_iter().chain(headings.iter().map(|(title, _)| title.clone()));
    ends.extend(sections.zip(headings.iter().map(|(_, number)| number - 1).chain([lines.len()])));

    let (mut dropped, mut added) = (HashSet::new(), BTreeMap::<usize, String>::new());
    let mut homeless: BTreeMap<_, _> = earlier.iter().filter_map(|(id, old)| Some((*id, (*old)?))).collect();
    for current in now.requirements.iter().filter(|it| earlier.contains_key(&it.id)) {
        let after = current.line + current.text.lines().count();
        dropped.extend(current.line..after);
        match homeless.get(&current.id).filter(|old| old.section == current.section) {
            Some(old) => {
                added.entry(current.line).or_default().insert_str(0, &format!("{}\n", old.text));
                homeless.remove(&current.id);
            }
            None => dropped.extend(lines.get(after - 1).filter(|line| line.trim().is_empty()).map(|_| after)),
        }
    }
    for old in homeless.into_values() {
        let end = ends.get(&old.section).copied().unwrap_or(lines.len());
        let end = lines.iter().take(end).rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
        added.entry(end).or_default().push_str(&format!("\n{}\n", old.text));
    }
    let mut edited = String::new();
    for (number, line) in [""].iter().chain(&lines).enumerate() {
        edited.extend((!dropped.contains(&number)).then_some(*line));
        if let Some(addition) = added.get(&number) {
            let break_line = if edited.is_empty() || edited.ends_with('\n') { "" } else { "\n" };
            edited += &edit::in_endings_of(text, &format!("{break_line}{addition}"));
        }
    }
    let after = LivingSpec::parse(edited.as_bytes())?;
    let texts: HashMap<&Id, &str> = after.requirements.iter().map(|it| (&it.id, it.text.as_str())).collect();
    let is_back = |(id, old): (&&Id, &Option<&Requirement>)| match (texts.get(id), old) {
        (Some(text), Some(old)) => same_lines(text, &old.text),
        (text, old) => text.is_none() && old.is_none(),
    };
    earlier.iter().all(is_back).then_some(edited).ok_or_else(|| Problem::new(Mistake::RequirementsNotRestored))
}
