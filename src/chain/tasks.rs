//! Which of a plan's tasks are done. The marks are kept in the git directory, so progress changes nothing that is signed.
//!
//! A mark lapses when its task's title or ids change.

use std::{ffi::OsString, io::Write, path::PathBuf, sync::atomic::AtomicBool, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    documents::{MAX_DOCUMENT_BYTES, Task, paths},
    findings::{Message, Remedy},
    gate::{Code, Finding, Stage},
    language::List,
    names::{Id, Phase, Slug, Timestamp},
    pages::status::TaskProgress,
    runner::{End, Job},
    workflow::{Error, Inspection, Result, files, refuse_if_any},
};

#[derive(Serialize, Deserialize)]
struct TaskMark {
    /// The task's title and ids. If the plan changes them, the task is open again.
    task: (String, Vec<Id>),
    done_at: Timestamp,
    note: Option<String>,
}

/// Runs the task's own `Verify:` in the work tree, and refuses at the first command that fails.
pub fn check_task(
    inspection: &Inspection<'_>,
    slug: &Slug,
    id: &Id,
    environment: &[(OsString, OsString)],
    interrupted: &AtomicBool,
    live: &mut (dyn Write + Send),
) -> Result<()> {
    let commands = find_task(inspection, slug, id)?.verify;
    if commands.is_empty() {
        return Ok(());
    }
    // Whoever works under a policy may hold a key, so only commands that engineering signed are run.
    if inspection.workspace.policy().is_some() {
        let verdict = inspection.gate().judge()?;
        let mut chain = verdict.chain(slug).cloned().ok_or_else(|| Error::Refused(verdict.findings.clone()))?;
        chain.steps.retain(|step| matches!(step.stage, Stage::Approval(Phase::Spec | Phase::Plan)));
        refuse_if_any(chain.findings())?;
    }
    let time_limit = Duration::from_secs(60 * u64::from(inspection.candidate.config.verify_timeout_minutes));
    let work_tree = inspection.workspace.repo.work_tree()?;
    let job = Job { dir: work_tree.root(), environment, time_limit, interrupted };
    for command in commands {
        let ran = job.run(&command, live).map_err(|error| Error::cannot(format!("cannot run `{command}`: {error}")))?;
        let message = match ran.end {
            End::Exited(0) => continue,
            End::Exited(_) => Message::CommandFailed { command },
            End::Signalled(signal) => Message::CommandKilled { command, signal },
            End::TimedOut => Message::CommandTimedOut { command, seconds: time_limit.as_secs() },
            End::Interrupted => return Err(Error::cannot("interrupted: the task is not marked")),
        };
        return Err(Finding::new(Code::EvidenceFailed, id, message, Remedy::MendAndRun).of(slug).into());
    }
    Ok(())
}

/// Marking it again keeps the note, unless a new one is given.
pub fn finish_task(inspection: &Inspection<'_>, slug: &Slug, id: &Id, note: Option<String>) -> Result<()> {
    let task = find_task(inspection, slug, id)?;
    let note = note.or_else(|| read_mark(inspection, slug, &task)?.note);
    let mark = TaskMark { task: essence(&task), done_at: inspection.workspace.now, note };
    files::write(&mark_path(inspection, slug, id), &serde_json::to_vec(&mark).map_err(Error::cannot)?)
}

pub fn reopen_task(inspection: &Inspection<'_>, slug: &Slug, id: &Id) -> Result<()> {
    find_task(inspection, slug, id)?;
    files::remove(&mark_path(inspection, slug, id))
}

/// In the plan's order. There are none while the plan cannot be read.
pub fn task_progress(inspection: &Inspection<'_>, slug: &Slug) -> Vec<TaskProgress> {
    let plan = inspection.candidate.delivery(slug).and_then(|delivery| delivery.plan.as_ref().ok());
    let progress = |task: &Task| {
        let (done_at, note) =
            read_mark(inspection, slug, task).map_or((None, None), |mark| (Some(mark.done_at), mark.note));
        TaskProgress { id: task.id.clone(), title: task.title.clone(), done_at, note }
    };
    plan.into_iter().flat_map(|plan| &plan.content.tasks).map(progress).collect()
}

fn find_task(inspection: &Inspection<'_>, slug: &Slug, id: &Id) -> Result<Task> {
    let tasks = inspection.delivery(slug)?.plan.clone()?.content.tasks;
    tasks.iter().find(|task| task.id == *id).cloned().ok_or_else(|| {
        let remedy = match tasks.as_slice() {
            [] => Remedy::WriteTask,
            tasks => Remedy::NameTask { tasks: List::of(tasks.iter().map(|task| &task.id)) },
        };
        Finding::new(Code::IdDangling, id, Message::UnknownTask { plan: paths::plan(slug), id: id.clone() }, remedy)
            .of(slug)
            .into()
    })
}

/// One that cannot be read is as good as none: the task shows as open, and can be marked again.
fn read_mark(inspection: &Inspection<'_>, slug: &Slug, task: &Task) -> Option<TaskMark> {
    let bytes = files::read(&mark_path(inspection, slug, &task.id), MAX_DOCUMENT_BYTES).ok()?;
    serde_json::from_slice::<TaskMark>(&bytes).ok().filter(|mark| mark.task == essence(task))
}

fn mark_path(inspection: &Inspection<'_>, slug: &Slug, id: &Id) -> PathBuf {
    inspection.workspace.repo.private_dir().join(format!("tasks/{slug}/{id}.json"))
}

fn essence(task: &Task) -> (String, Vec<Id>) {
    (task.title.clone(), task.covers.iter().chain(&task.tests).chain(&task.manual).cloned().collect())
}
