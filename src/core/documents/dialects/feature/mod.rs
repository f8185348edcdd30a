//! Gherkin's `.feature` files. A feature or a rule is a requirement, and a scenario is a criterion that its own runs prove.

mod syntax;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use gherkin::{Background, Scenario as ParsedScenario};

pub(super) use self::syntax::FeatureFile;
use super::{Clause, Dialect, Specification, StatedEvidence, clause::Namer, vocabulary};
use crate::{
    criteria::{ExampleRow, Scenario, WrittenScenario},
    documents::{MAX_DOCUMENT_BYTES, Mistake, Problem},
    names::Id,
};

/// The feature, or one of its rules.
struct Group<'a> {
    rule: Option<&'a str>,
    line: usize,
    is_manual: bool,
    background: Option<&'a Background>,
    scenarios: &'a [ParsedScenario],
}

/// How many more bytes of names may be made. Each row of an outline repeats its names, with values in them.
struct Budget(usize);

impl FeatureFile<'_> {
    pub fn has_scenarios(&self) -> bool {
        self.groups().iter().any(|group| !group.scenarios.is_empty())
    }

    /// `earlier` is what version 0.1.0 found by reading the file as Markdown. All of that stays, under the same ids.
    pub fn read(&self, earlier: Specification) -> Result<Specification, Problem> {
        let (groups, feature) = (self.groups(), &self.feature.name);
        let mut budget = Budget(MAX_DOCUMENT_BYTES);
        let starts = groups.iter().flat_map(|it| it.scenarios.iter().map(|it| self.line(it.position)).chain([it.line]));
        let starts: BTreeSet<usize> = starts.collect();
        let taken: HashSet<&Id> = earlier.clauses().chain(&earlier.retired).map(|it| &it.id).collect();
        let mut namer = Namer::default();
        let mut clause = |prefix, name: &str, line| {
            let id = std::iter::from_fn(|| namer.name(prefix, &[feature, name])).find(|id| !taken.contains(id));
            let id = id.ok_or_else(|| Problem::at(line, Mistake::NotGherkin))?;
            let (text_line, text) = self.text(line, starts.range(line + 1..).next().copied());
            Ok::<_, Problem>(Clause { text_line, is_swept: true, ..Clause::new(id, line, name, &text) })
        };
        let (mut requirements, mut criteria, mut written) = (Vec::new(), Vec::new(), Vec::new());
        for group in &groups {
            budget.spend(feature.len() * (1 + group.scenarios.len()))?;
            let requirement = clause("REQ", group.rule.unwrap_or(feature), group.line)?;
            for parsed in group.scenarios {
                let criterion = clause("AC", &parsed.name, self.line(parsed.position))?.under(Some(&requirement.id));
                let (id, rule) = (criterion.id.clone(), group.rule.unwrap_or_default());
                written.push(WrittenScenario { id, rule, name: &parsed.name, rows: rows(rule, parsed, &mut budget)? });
                let manual = criterion.manual || group.is_manual || is_manual(&parsed.tags);
                // A runner passes a scenario that has no steps.
                criteria.push((criterion, manual, !manual && !parsed.steps.is_empty()));
            }
            requirements.push(requirement);
        }
        // A requirement with no criterion would need a test of its own.
        if self.feature.scenarios.is_empty() && requirements.len() > 1 {
            requirements.remove(0);
        }
        let criteria = criteria.into_iter().zip(Scenario::all_of(feature, &written));
        let criteria = criteria.map(|((criterion, manual, is_run), scenario)| {
            criterion.proved_by(StatedEvidence { scenario: is_run.then_some(scenario), ..Default::default() }, manual)
        });
        let (dialect, title, criteria) = (Dialect::Gherkin, feature.clone(), criteria.collect());
        let mut spec = Specification { dialect, title, requirements, criteria, ..Default::default() };
        self.keep(earlier, &mut spec, &mut budget)?;
        spec.notes = self.notes(&spec);
        Ok(spec)
    }

    fn groups(&self) -> Vec<Group<'_>> {
        let feature = &self.feature;
        let rules = feature.rules.iter().map(|rule| Group {
            rule: Some(&rule.name),
            line: self.line(rule.position),
            is_manual: is_manual(&feature.tags) || is_manual(&rule.tags),
            background: rule.background.as_ref(),
            scenarios: &rule.scenarios,
        });
        let own = Group {
            rule: None,
            line: self.line(feature.position),
            is_manual: is_manual(&feature.tags),
            background: feature.background.as_ref(),
            scenarios: &feature.scenarios,
        };
        [own].into_iter().chain(rules).collect()
    }

    /// What stands between two lines, less the tags of the second and the common indent, and the line where that starts.
    fn text(&self, after: usize, before: Option<usize>) -> (usize, String) {
        let lines = &self.lines[self.lines.partition_point(|it| it.0 <= after)..];
        let lines = &lines[..lines.partition_point(|it| before.is_none_or(|before| it.0 < before))];
        let lines = &lines[..lines.iter().rposition(|it| !it.1.trim_start().starts_with('@')).map_or(0, |at| at + 1)];
        let indent = lines.iter().map(|it| it.1.len() - it.1.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
        let first = lines.first().map_or(after, |it| it.0);
        let (mut text, mut above) = (String::new(), first);
        for &(number, line) in lines {
            text.extend(std::iter::repeat_n('\n', number - std::mem::replace(&mut above, number)));
            text.push_str(line[indent..].trim_end());
        }
        (first, text)
    }

    /// To Markdown, a step that starts with `*` is a list's item. It shares the proof of the scenario that runs it.
    fn keep(&self, earlier: Specification, spec: &mut Specification, budget: &mut Budget) -> Result<(), Problem> {
        let Specification { requirements, mut criteria, retired, .. } = earlier;
        let backgrounds = self.groups().into_iter().filter_map(|group| group.background);
        let shared: HashSet<usize> = backgrounds.flat_map(|it| &it.steps).map(|it| self.line(it.position)).collect();
        for kept in criteria.iter_mut().filter(|it| !it.manual) {
            let next = spec.criteria.partition_point(|it| it.line <= kept.line);
            let around = spec.criteria[..next].last().filter(|it| it.lines().contains(&kept.line));
            if let Some(owner) = around.or(spec.criteria.get(next).filter(|_| shared.contains(&kept.line))) {
                budget.spend(owner.evidence.scenario.as_ref().map_or(0, Scenario::bytes))?;
                (kept.evidence.scenario, kept.manual) = (owner.evidence.scenario.clone(), owner.manual);
            }
        }
        for (all, kept) in [(&mut spec.requirements, requirements), (&mut spec.criteria, criteria)] {
            all.extend(kept);
            all.sort_by_key(|it| it.line);
        }
        spec.retired = retired;
        Ok(())
    }

    /// To a runner, a mistyped scenario and its steps are part of the description above them.
    fn notes(&self, spec: &Specification) -> Vec<Problem> {
        // The line of each heading and step, and whether a description can follow it.
        let mut parts = BTreeMap::new();
        let mut keywords =
            HashSet::from(["scenario:", "scenario outline", "rule:", "given ", "then "].map(String::from));
        for group in self.groups() {
            let examples = group.scenarios.iter().flat_map(|it| &it.examples).map(|it| it.position);
            let headings = group.scenarios.iter().map(|it| it.position).chain(group.background.map(|it| it.position));
            parts.extend(headings.chain(examples).map(|it| self.line(it)).chain([group.line]).map(|it| (it, true)));
            let steps = group.scenarios.iter().map(|it| &it.steps).chain(group.background.map(|it| &it.steps));
            parts.extend(steps.flatten().map(|step| (self.line(step.position), false)));
            let openings = group.scenarios.iter().filter_map(|it| it.steps.first()).filter(|it| it.keyword != "* ");
            keywords.extend(openings.map(|step| step.keyword.to_lowercase()));
            keywords.extend(group.scenarios.iter().map(|it| it.keyword.to_lowercase() + ":"));
        }
        let counted: BTreeSet<usize> = spec.criteria.iter().map(|it| it.line).collect();
        let is_lost = |&&(number, line): &&(usize, &str)| {
            let is_description = parts.range(..=number).next_back().is_some_and(|(at, has)| *has && *at < number);
            let leads_to_none = || counted.range(number..).next().is_none_or(|next| parts.contains_key(next));
            let is_caption = || line.split_once(':').is_some_and(|(caption, _)| vocabulary::names_criteria(caption));
            let lower = line.trim_start().to_lowercase();
            let is_keyword = || keywords.iter().any(|it| lower.starts_with(it)) && !counted.contains(&number);
            is_description && (is_keyword() || (is_caption() && leads_to_none()))
        };
        self.lines.iter().filter(is_lost).map(|(number, _)| Problem::at(*number, Mistake::UncountedScenario)).collect()
    }
}

fn is_manual(tags: &[String]) -> bool {
    tags.iter().any(|tag| tag.eq_ignore_ascii_case("manual"))
}

fn rows<'a>(rule: &str, outline: &'a ParsedScenario, budget: &mut Budget) -> Result<Vec<ExampleRow<'a>>, Problem> {
    budget.spend(rule.len())?;
    let mut rows = Vec::new();
    for (table, examples) in (1..).zip(&outline.examples) {
        let Some((columns, body)) = examples.table.as_ref().and_then(|it| it.rows.split_first()) else { continue };
        let name = examples.name.as_deref().unwrap_or_default();
        for (row, values) in (1..).zip(body) {
            budget.spend(rule.len() + outline.name.len() + name.len())?;
            let mut filled = [outline.name.clone(), name.into()];
            for text in filled.iter_mut().filter(|text| text.contains('<')) {
                for (column, value) in columns.iter().zip(values) {
                    budget.spend(column.len())?;
                    let mark = format!("<{column}>");
                    budget.spend(text.matches(&mark).count().saturating_mul(value.len()).saturating_add(text.len()))?;
                    *text = text.replace(&mark, value);
                }
            }
            rows.push(ExampleRow { number: format!("{table}.{row}"), examples: name, filled });
        }
    }
    Ok(rows)
}

impl Budget {
    fn spend(&mut self, bytes: usize) -> Result<(), Problem> {
        let too_large = || Problem::new(Mistake::LongNames { mebibytes: MAX_DOCUMENT_BYTES >> 20 });
        self.0 = self.0.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }
}
