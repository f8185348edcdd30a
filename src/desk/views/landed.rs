//! What has landed, and its audit pack.

use std::{
    collections::BTreeSet,
    io::{Cursor, Write},
};

use askama::Template;
use axum::{
    http::{StatusCode, header},
    response::IntoResponse,
};
use parking_lot::Mutex;
use zip::{ZipWriter, result::ZipResult, write::SimpleFileOptions};

use crate::{
    chain::export::{Pack, gather_pack},
    desk::{
        board::usual_target,
        guard, layout,
        person::{Membership, Person},
        place::Place,
        visit::{Failure, Outcome, Visit},
    },
    gate::Stage,
    language::{Worded, listed, phrase},
    names::{GitId, Slug},
    pages::{Cell, html::shown, step},
    say,
    workflow::{
        Error, Workspace,
        history::{AuditStep, step_holding},
    },
};

const COMMITS_IN_PAGE: usize = 50;
const MAX_COMMITS_IN_STEP: usize = 1_000;
const FINDINGS_IN_ROW: usize = 3;

/// A pack is made in memory, so only one is made at a time.
static PACKING: Mutex<()> = Mutex::new(());

#[derive(Template)]
#[template(path = "landed.html", config = "src/desk/askama.toml")]
struct Landed<'a> {
    repository: &'a str,
    address: String,
    /// Newest first.
    rows: Vec<Row>,
    from: GitId,
    to: GitId,
    has_older: bool,
    is_whole: bool,
}

struct Row {
    outcome: Cell,
    /// A step with no delivery has no address.
    titles: Vec<(String, Option<String>)>,
    details: String,
    findings: Vec<String>,
}

pub fn list(visit: &Visit, person: &Person<'_>) -> Outcome {
    let member = person.membership(visit)?;
    guard::AUDITS.admit(&person.identity)?;
    let workspace = member.workspace()?;
    let (tip, to) = (workspace.base(&usual_target(&workspace))?, landed_commit(visit, &workspace, "to")?);
    let (mut from, has_older) = go_back(&workspace, to, COMMITS_IN_PAGE)?;
    if has_older {
        // Half of a run of commits would be judged as direct pushes.
        let step = step_holding(&workspace.loader()?, &workspace.repo, from)?;
        let mut line = workspace.repo.objects().first_parents(from).take(MAX_COMMITS_IN_STEP);
        from = if step.head != from && line.any(|it| it.is_ok_and(|it| it.id == step.base)) { step.base } else { from };
    }
    let history = workspace.history(&from.to_string(), &to.to_string(), &|_, _| ())?;
    let rows = history.all_steps().into_iter().rev().map(|(step, _)| row(member, step)).collect();
    let (repository, address) = (member.title(), member.address());
    let main = Landed { repository, address, rows, from, to, has_older, is_whole: !has_older && to == tip };
    layout::page(visit, Some(person), phrase("desk.landed"), &main.render()?)
}

/// By default of everything since the policy was adopted.
pub fn pack(visit: &Visit, person: &Person<'_>) -> Outcome {
    let member = person.membership(visit)?;
    guard::AUDITS.admit(&person.identity)?;
    let _turn = PACKING.try_lock().ok_or(StatusCode::TOO_MANY_REQUESTS)?;
    let workspace = member.workspace()?;
    let to = landed_commit(visit, &workspace, "to")?;
    let from = match visit.text("from") {
        "" => go_back(&workspace, to, usize::MAX)?.0,
        _ => landed_commit(visit, &workspace, "from")?,
    };
    let name = format!("{}-{}-{}", member.repository.name, from.short(), to.short());
    let archive = zipped(&name, &gather_pack(&workspace, &from.to_string(), &to.to_string(), &|_, _| ())?)
        .map_err(Error::cannot)?;
    member.repository.log(&format!("{} took the audit pack of {from}..{to}", member.identity));
    let disposition = format!("attachment; filename=\"{name}.zip\"");
    Ok(([(header::CONTENT_TYPE, "application/zip"), (header::CONTENT_DISPOSITION, &disposition)], archive)
        .into_response())
}

/// The commit that a field names, or else the integration branch's tip. No other branch may pass for landed.
fn landed_commit(visit: &Visit, workspace: &Workspace, field: &str) -> Outcome<GitId> {
    let tip = workspace.base(&usual_target(workspace))?;
    let commit = visit.optional(field)?.unwrap_or(tip);
    let mut line = workspace.repo.objects().first_parents(tip).map_while(Result::ok);
    line.any(|it| it.id == commit).then_some(commit).ok_or(Failure::NotFound)
}

/// The commit `count` before `to`, and `true`; or the one at which the audit begins, if that comes sooner.
fn go_back(workspace: &Workspace, to: GitId, count: usize) -> Outcome<(GitId, bool)> {
    let adopted_at = workspace.policy().and_then(|policy| policy.adopted_at);
    for (passed, commit) in workspace.repo.objects().first_parents(to).enumerate() {
        let commit = commit?;
        let is_first = Some(commit.id) == adopted_at || commit.parents.is_empty();
        if is_first || passed == count {
            return Ok((commit.id, !is_first));
        }
    }
    Ok((to, false))
}

fn row(member: &Membership<'_>, step: &AuditStep) -> Row {
    let place = |slug: &Slug| Place { repository: member.repository.name.clone(), slug: slug.clone(), branch: None };
    let titles = step.deliveries.iter().map(|it| (it.title.clone(), Some(place(&it.slug).address())));
    let signers = step.deliveries.iter().flat_map(|it| &it.signers).filter(|it| matches!(it.stage, Stage::Approval(_)));
    let signers: BTreeSet<&str> =
        signers.filter_map(|it| it.name.as_deref().or(it.signature.identity.as_ref().map(|it| it.as_str()))).collect();
    let signed = (!signers.is_empty()).then(|| say!("desk.signed-by", people = listed(signers)));
    let details =
        [format!("{:.10}", step.committed_at), step::shape(step), step.head.short()].into_iter().chain(signed);
    Row {
        outcome: step::outcome(step),
        titles: titles.chain(step.deliveries.is_empty().then(|| (step.summary.clone(), None))).collect(),
        details: details.collect::<Vec<_>>().join(" · "),
        findings: step.findings.iter().take(FINDINGS_IN_ROW).map(|it| it.message.localized()).collect(),
    }
}

fn zipped(folder: &str, pack: &Pack) -> ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in pack.files() {
        archive.start_file(format!("{folder}/{name}"), SimpleFileOptions::default())?;
        archive.write_all(bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
