//! What is on record about one criterion's strength. It runs nothing.

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::page::Brief;
use crate::{
    findings::{Message, Remedy},
    gate::{Code, Finding, Stage},
    git::Repo,
    names::{GitId, Id, Slug},
    record::Strength,
    workflow::{Inspection, Result, Target, Workspace, files},
};

const FOLDER: &str = "strength";
const MAX_BYTES: usize = 1 << 28;

/// The grades of one delivery, or of specs. The latest are kept in the git directory, unsigned, for `brief` alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GradedTree {
    pub delivery: Option<Slug>,
    pub tree: GitId,
    pub strength: Strength,
    /// What each criterion says.
    pub texts: BTreeMap<Id, String>,
    /// Why the grades do not meet the rule.
    #[serde(skip)]
    #[cfg_attr(not(feature = "strength"), expect(dead_code, reason = "only `strength` reads them"))]
    pub findings: Vec<Finding>,
}

#[cfg(feature = "strength")]
pub(crate) fn path(repo: &Repo, delivery: Option<&Slug>) -> PathBuf {
    // No delivery's name starts with an underscore.
    folder(repo).join(format!("{}.json", delivery.map_or("_specs", Slug::as_str)))
}

fn folder(repo: &Repo) -> PathBuf {
    repo.private_dir().join(FOLDER)
}

/// From the evidence that counts on this branch, or else from the latest `strength` in this checkout.
pub fn find_brief(workspace: &Workspace, target: &Target, id: &Id) -> Result<Brief> {
    let local = latest_assessed(workspace, id)?;
    let recorded = match workspace.inspect(target) {
        Ok(mut inspection) => counted_brief(&mut inspection, id)?,
        // Specs are graded with no base at all.
        Err(_) if local.is_some() => None,
        Err(error) => return Err(error),
    };
    if let Some(brief) = recorded {
        return Ok(brief);
    }
    let work_tree = workspace.repo.root().filter(|_| local.is_some()).map(|_| workspace.repo.work_tree()?.snapshot());
    let current = work_tree.transpose()?.map(|it| it.tree);
    let brief = local.and_then(|GradedTree { delivery, tree, strength, mut texts, .. }| {
        Brief::new(id, &strength, delivery, texts.remove(id), None, current != Some(tree))
    });
    brief.ok_or_else(|| {
        let finding =
            Finding::new(Code::StrengthMissing, id, Message::NoGradeOnRecord { id: id.clone() }, Remedy::GradeIt);
        finding.with_command("strength").into()
    })
}

fn latest_assessed(workspace: &Workspace, id: &Id) -> Result<Option<GradedTree>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder(&workspace.repo)).into_iter().flatten().flatten() {
        let assessed = serde_json::from_slice::<GradedTree>(&files::read(&entry.path(), MAX_BYTES)?).ok();
        let written = entry.metadata().and_then(|about| about.modified()).ok();
        found.extend(assessed.filter(|it| it.strength.of(id).is_some()).map(|it| (written, it)));
    }
    Ok(found.into_iter().max_by_key(|(written, _)| *written).map(|(_, assessed)| assessed))
}

fn counted_brief(inspection: &mut Inspection<'_>, id: &Id) -> Result<Option<Brief>> {
    Ok(inspection.verdict()?.deliveries.iter().find_map(|chain| {
        let counted = chain.step(&Stage::Evidence)?.counted.first()?.record;
        let run = inspection.records.ledger.get(&chain.slug)?.evidence.iter().find(|record| record.id() == counted)?;
        let mut criteria = inspection.candidate.delivery(&chain.slug)?.criteria().map(|(_, criterion)| criterion);
        let text = criteria.find(|criterion| criterion.id == *id).map(|criterion| criterion.text.clone());
        Brief::new(id, run.unverified().strength.as_ref()?, Some(chain.slug.clone()), text, Some(counted), false)
    }))
}
