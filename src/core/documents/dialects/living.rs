//! Countersign's own living specs.

use super::{Clause, Specification, outline::Outline};
use crate::{
    documents::{
        LivingSpec, Problem,
        inline::{self, LabelledLine},
        markdown,
    },
    names::Id,
};

fn has_heading(outline: &Outline, prefix: &str) -> bool {
    let mut heads = outline.sections.iter().filter_map(|section| LabelledLine::read(section.title));
    heads.any(|entry| inline::has_prefix(entry.head, prefix))
}

pub(super) fn has_requirements(outline: &Outline) -> bool {
    has_heading(outline, "REQ-")
}

pub(super) fn has_criteria(outline: &Outline) -> bool {
    has_requirements(outline) && has_heading(outline, "AC-")
}

pub(super) fn read(text: &str) -> Result<Specification, Problem> {
    Ok(Specification::of_living(&LivingSpec::parse(text.as_bytes())?.requirements))
}

impl Specification {
    /// Some or all of a living spec's requirements.
    pub fn of_living<'a>(requirements: impl IntoIterator<Item = &'a crate::documents::Requirement>) -> Self {
        let mut spec = Self::default();
        for requirement in requirements {
            let end = requirement.criteria.first().map_or(usize::MAX, |first| first.line);
            spec.requirements.push(clause(
                &requirement.id,
                requirement.line,
                &requirement.title,
                &requirement.text,
                end,
            ));
            for it in &requirement.criteria {
                let criterion = clause(&it.id, it.line, &it.title, &it.text, usize::MAX);
                spec.criteria.push(criterion.proved_by(it.evidence.clone(), it.manual).under(Some(&requirement.id)));
            }
        }
        spec
    }
}

/// `text` starts with the heading. Its lines from number `end` on are left out.
fn clause(id: &Id, line: usize, title: &str, text: &str, end: usize) -> Clause {
    let lines = markdown::reread(text, line);
    let body = lines.get(1..lines.partition_point(|it| it.number < end)).unwrap_or_default();
    Clause::titled(id.clone(), line, title, body)
}
