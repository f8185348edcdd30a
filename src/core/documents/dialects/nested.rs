//! Any spec in the shape of a living spec: requirements that hold their criteria.

use std::collections::HashMap;

use super::{Clause, Specification};
use crate::{
    documents::{Criterion, Requirement},
    names::Id,
};

impl Specification {
    /// Each criterion once, below its requirement. One that stands under none is its own requirement.
    pub fn nested(&self) -> Vec<Requirement> {
        let requirement = |(clause, criteria): (&Clause, Vec<&Clause>)| {
            let Clause { id, text, line, .. } = clause.clone();
            let criteria = criteria.into_iter().map(|it| {
                let Clause { id, text, line, manual, evidence, .. } = it.clone();
                Criterion { id, title: it.summary(), line, manual, evidence, text }
            });
            Requirement {
                id,
                title: clause.summary(),
                line,
                text,
                section: None,
                headings: [None, None],
                criteria: criteria.collect(),
            }
        };
        self.groups().into_iter().map(requirement).collect()
    }

    /// Each requirement with its criteria.
    pub fn groups(&self) -> Vec<(&Clause, Vec<&Clause>)> {
        let mut groups: Vec<_> = self.requirements.iter().map(|requirement| (requirement, Vec::new())).collect();
        let positions: HashMap<&Id, usize> = self.requirements.iter().map(|it| &it.id).zip(0..).collect();
        for criterion in &self.criteria {
            match criterion.requirement.as_ref().and_then(|id| positions.get(id)) {
                Some(&position) => groups[position].1.push(criterion),
                None => groups.push((criterion, vec![criterion])),
            }
        }
        groups
    }
}
