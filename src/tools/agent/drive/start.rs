//! Starting or resuming a drive, and stopping it when its time is spent.

use std::{
    io::Write,
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use super::{
    journal::{Journal, JournalFile},
    state::{Drive, DriveOptions, Driven},
    steps,
};
use crate::workflow::{Result, Workspace};

const POLL: Duration = Duration::from_millis(20);

/// What the adapter and the tests print goes to `live`.
pub fn drive_delivery(
    workspace: Workspace,
    options: &DriveOptions<'_>,
    live: &mut (dyn Write + Send),
) -> Result<Driven> {
    let journal_file = JournalFile::take(&workspace.repo, options.slug)?;
    let journal = resume(&workspace, &journal_file, options)?;
    let (stop, started, began) = (&AtomicBool::new(false), Instant::now(), workspace.now.unix());
    let spent_before = Duration::from_millis(journal.milliseconds);
    let (time_left, interrupted) = (options.budget.saturating_sub(spent_before), options.limits.interrupted);
    let (abilities, turns) = Default::default();
    let mut drive =
        Drive { workspace, options, stop, live, journal_file, journal, started, spent_before, abilities, turns, began };
    let ended = thread::scope(|scope| {
        let (_driving, end) = mpsc::channel::<()>();
        scope.spawn(move || {
            while !interrupted.load(Ordering::SeqCst) && started.elapsed() < time_left {
                if end.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected) {
                    return;
                }
            }
            stop.store(true, Ordering::SeqCst);
        });
        drive.go()
    });
    drive.conclude(ended)
}

/// Refuses unless the last adapter kept within bounds, and the spec and the plan are approved.
fn resume(workspace: &Workspace, journal_file: &JournalFile, options: &DriveOptions<'_>) -> Result<Journal> {
    let mut journal = match journal_file.read() {
        read if options.restart => Journal { builders: read.unwrap_or_default().builders, ..Journal::default() },
        read => read?,
    };
    let mut inspection = workspace.inspect_work_tree(options.target)?;
    let open_work = steps::OpenWork::of(&mut inspection, options.slug);
    journal.watch.take().map(|watch| watch.check(&inspection, options.slug)).transpose()?;
    let agreement = Some(open_work?.agreement);
    if journal.agreement == agreement {
        return Ok(journal);
    }
    Ok(Journal { agreement, to_build: Some(Default::default()), builders: journal.builders, ..Journal::default() })
}
