//! One start of pytest that is forked for each run, since starting it costs many times what a few tests do.
//!
//! `forking.py` is the other end. The command must be only `pytest` or `python -m pytest`, with `{tests}`, options and
//! leading `NAME=value` settings. The fork comes once the tests are collected, so the project is imported once. There is
//! none if a thread has been started by then, nor on Windows.

use std::{
    collections::BTreeSet,
    fs,
    io::{BufRead, BufReader, ErrorKind, Write},
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use super::answer::{Answer, Rehearsed, read_answers};
use crate::{
    platform::{ForkChannel, ProcessTree, end_fork, fork_channel},
    runner::{End, Job},
    tools::strength::engine::{Select, scratch::Scratch, trial::TrialTask},
};

/// How often the time limit and the interruption are looked at.
const GLANCE: Duration = Duration::from_millis(50);
/// How long a fork may take.
const FORK_LIMIT: Duration = Duration::from_secs(10);

pub(in super::super) struct Forking {
    pytest: ProcessTree,
    channel: BufReader<ForkChannel>,
}

impl Forking {
    pub fn start(select: &Select, scratch: &Scratch, job: &Job<'_>) -> Option<Self> {
        let (script, parameters) = select.forking()?.invocation(&BTreeSet::new(), &scratch.places());
        let (ours, theirs) = fork_channel(GLANCE).ok()?;
        fs::write(scratch.helpers().join("countersign_forking.py"), include_str!("forking.py")).ok()?;
        let mut command = job.shell(&script, &parameters);
        command.env("COUNTERSIGN_FORKING", scratch.helpers()).stdin(theirs).stdout(Stdio::null()).stderr(Stdio::null());
        let pytest = ProcessTree::spawn(command).ok()?;
        let mut forking = Self { pytest, channel: BufReader::new(ours) };
        forking.listen(job, Instant::now())?.is_ok().then_some(forking)
    }

    /// The task in a process of its own.
    pub fn run(&mut self, scratch: &Scratch, job: &Job<'_>, task: &TrialTask) -> Option<Answer> {
        let timed_out = self.fork(job, false, &[task])? == End::TimedOut;
        match read_answers(&scratch.read("answers"), &[task]).pop()? {
            Rehearsed::Answered(answer) => Some(answer),
            Rehearsed::Suspect => Some(Answer { timed_out, trace: scratch.read("trace"), ran: Vec::new() }),
            Rehearsed::Unanswered => None,
        }
    }

    pub fn rehearse(&mut self, scratch: &Scratch, job: &Job<'_>, tasks: &[&TrialTask]) -> Vec<Rehearsed> {
        self.fork(job, true, tasks).map(|_| read_answers(&scratch.read("answers"), tasks)).unwrap_or_default()
    }

    fn fork(&mut self, job: &Job<'_>, confirms: bool, tasks: &[&TrialTask]) -> Option<End> {
        let tasks = tasks.iter().map(|task| {
            let cases = task.tests.iter().map(|it| (it.argument(), if task.needs_one_kill { "" } else { &it.test }));
            (task.switch(), Vec::from_iter(cases))
        });
        let request = serde_json::json!([confirms, Vec::from_iter(tasks)]);
        let started = Instant::now();
        self.channel.get_mut().write_all(format!("{request}\n").as_bytes()).ok()?;
        // The run is under way, and cannot be ended until its id is known.
        let patiently = Job { interrupted: &AtomicBool::new(false), time_limit: FORK_LIMIT, ..*job };
        let heard = self.listen(&patiently, started).and_then(Result::ok).filter(|id| *id > 1).and_then(|fork| {
            let heard = self.listen(job, started);
            end_fork(fork);
            match heard? {
                Ok(code) => Some(End::Exited(code)),
                // The forking process still reports on a run that was cut short.
                Err(end) => self.listen(&patiently, Instant::now())?.ok().map(|_| end),
            }
        });
        if heard.is_none() {
            // A late answer would be taken for the next run's.
            self.pytest.end().ok();
        }
        heard
    }

    /// The next number that the forking process writes, or why the wait was given up.
    fn listen(&mut self, job: &Job<'_>, started: Instant) -> Option<Result<i32, End>> {
        let mut line = String::new();
        loop {
            if job.interrupted.load(Ordering::SeqCst) {
                return Some(Err(End::Interrupted));
            }
            match self.channel.read_line(&mut line).map_err(|error| error.kind()) {
                Ok(_) => return line.trim().parse().ok().map(Ok),
                Err(ErrorKind::WouldBlock) if started.elapsed() >= job.time_limit => return Some(Err(End::TimedOut)),
                Err(ErrorKind::WouldBlock) => {}
                Err(_) => return None,
            }
        }
    }
}

impl Drop for Forking {
    fn drop(&mut self) {
        self.pytest.end().ok();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::{
        os::unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
        process::Command,
        thread,
    };

    use super::*;

    #[test]
    fn a_run_that_is_asked_for_after_an_interruption_is_ended() {
        let folder = tempfile::tempdir().unwrap();
        let pytest = ProcessTree::spawn(crate::platform::shell("sleep 30", &[])).unwrap();
        let mut run = Command::new("sleep").arg("30").process_group(0).spawn().unwrap();
        let (ours, mut theirs) = UnixStream::pair().unwrap();
        writeln!(theirs, "{}", run.id()).unwrap();
        let ended = thread::spawn(move || {
            let status = run.wait().unwrap();
            writeln!(theirs, "-15").unwrap();
            status
        });
        let mut forking = Forking { pytest, channel: BufReader::new(ours) };
        let interrupted = &AtomicBool::new(true);
        let job = Job { dir: folder.path(), environment: &[], time_limit: Duration::MAX, interrupted };
        assert_eq!(forking.fork(&job, false, &[]), Some(End::Interrupted));
        assert!(ended.join().unwrap().signal().is_some());
    }
}
