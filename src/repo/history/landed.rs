//! Finding the step in which a closed delivery landed.

use super::{
    auditor::{Auditor, Purpose},
    step::AuditStep,
};
use crate::{
    Result,
    documents::paths,
    git::{self, Commit, Objects, Repo, Trees},
    load::Loader,
    names::{GitId, Slug},
};

/// How many commits to either side of a delivery's first are audited with it. Most runs are short.
const REACHES: [usize; 2] = [32, super::run::MAX_RUN];

/// The step that landed a delivery on `base`. `None` if the base does not hold the delivery,
/// or has held it since its first commit.
pub fn landing_of(loader: &Loader<'_>, repo: &Repo, slug: &Slug, base: GitId) -> Result<Option<AuditStep>> {
    let Some((line, first)) = line_since_landing(repo.objects(), slug, base)? else { return Ok(None) };
    let mut auditor = Auditor::new(loader, repo, Purpose::Audit, base, &|_, _| ())?;
    let mut found = None;
    for reach in REACHES {
        let around = &line[first.saturating_sub(reach)..line.len().min(first + reach + 1)];
        let (Some(to), Some(from)) = (around.first(), around.last()) else { break };
        let history = auditor.history(from.id, to.id)?;
        let steps = history.all_steps().into_iter().map(|(step, _)| step);
        found = steps.rev().find(|step| step.deliveries.iter().any(|it| it.slug == *slug)).cloned();
        if found.as_ref().is_some_and(AuditStep::is_accepted) {
            break;
        }
    }
    Ok(found)
}

/// The base's line, newest first, to well before the delivery's first commit; and that commit's place in it.
fn line_since_landing(objects: &Objects, slug: &Slug, base: GitId) -> Result<Option<(Vec<Commit>, usize)>> {
    let folder = paths::delivery(slug);
    let has = |it: &Commit| Trees::between(objects, it, it).find(it.tree, &folder).map(|found| found.is_some());
    let (mut commits, mut line) = (objects.first_parents(base), Vec::new());
    // The folder of deliveries is large, so it is looked into as seldom as can be: by doubling, then by halving.
    let (mut with, mut without) = (0, 0);
    loop {
        let wanted = without + 1 - line.len();
        line.extend(commits.by_ref().take(wanted).collect::<git::Result<Vec<_>>>()?);
        let Some(oldest) = line.last() else { return Ok(None) };
        match (has(oldest)?, line.len() > without) {
            (false, _) => break,
            (true, true) => (with, without) = (without, 2 * without + 1),
            (true, false) => return Ok(None),
        }
    }
    without = line.len() - 1;
    if without == 0 {
        return Ok(None);
    }
    while without - with > 1 {
        let middle = with.midpoint(without);
        *(if has(&line[middle])? { &mut with } else { &mut without }) = middle;
    }
    // A shallow clone ends early, which matters only if the run began before its end.
    line.extend(commits.take(super::run::MAX_RUN).map_while(std::result::Result::ok));
    Ok(Some((line, with)))
}
