use std::{
    ffi::OsString,
    io::{self, ErrorKind, PipeReader, Read, Write},
    path::Path,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use super::log::Log;
use crate::platform::{self, ProcessTree};

const MAX_LOG_BYTES: usize = 16_000_000;
/// The most that a pipe can hold. More output than this, after the process tree has ended, comes from outside it.
const PIPE_CAPACITY: usize = 1 << 20;

/// Where and under which limits commands run.
pub struct Job<'a> {
    pub dir: &'a Path,
    /// All that the command gets; see [`scrub`](super::scrub).
    pub environment: &'a [(OsString, OsString)],
    pub time_limit: Duration,
    /// Set from outside to end the command.
    pub interrupted: &'a AtomicBool,
}

/// What a command did.
#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub duration: Duration,
    /// Its output. Past 16 MB, the middle is replaced by a line that says how much was left out.
    pub log: Vec<u8>,
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Interrupted,
}

impl Job<'_> {
    /// Runs `command` with `sh -c`, copying its output and errors to `live`.
    /// However the command ends, all that it started is ended with it.
    pub fn run(&self, command: &str, live: &mut (dyn Write + Send)) -> io::Result<Finished> {
        self.run_with(command, &[], live)
    }

    /// Like [`Self::run`]. The shell gets `parameters` as `$1` and so on, and never reads them as script.
    pub fn run_with(
        &self,
        command: &str,
        parameters: &[OsString],
        live: &mut (dyn Write + Send),
    ) -> io::Result<Finished> {
        if self.interrupted.load(Ordering::SeqCst) {
            return Ok(Finished { end: End::Interrupted, duration: Duration::ZERO, log: Vec::new() });
        }
        let (output, input) = platform::output_pipe()?;
        let tree_ended = AtomicBool::new(false);
        thread::scope(|scope| {
            let copier = thread::Builder::new().spawn_scoped(scope, || copy(output, live, &tree_ended))?;
            let supervised = self.supervise(command, parameters, input);
            tree_ended.store(true, Ordering::SeqCst);
            copier.thread().unpark();
            let log = copier.join().map_err(|_| io::Error::other("copying the command's output failed"))?;
            let (end, duration) = supervised?;
            Ok(Finished { end, duration, log: log? })
        })
    }

    fn supervise(&self, command: &str, parameters: &[OsString], output: io::PipeWriter) -> io::Result<(End, Duration)> {
        let started = Instant::now();
        let mut command = self.shell(command, parameters);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let mut shell = ProcessTree::spawn(command)?;
        let end = self.wait(&mut shell, started);
        let duration = started.elapsed();
        shell.end()?;
        Ok((end?, duration))
    }

    /// `sh -c`, in this job's folder and environment.
    pub(crate) fn shell(&self, script: &str, parameters: &[OsString]) -> Command {
        let mut shell = platform::shell(script, parameters);
        shell.current_dir(self.dir).env_clear().envs(self.environment.iter().cloned());
        shell
    }

    fn wait(&self, shell: &mut ProcessTree, started: Instant) -> io::Result<End> {
        let mut pause = Pause::default();
        loop {
            if self.interrupted.load(Ordering::SeqCst) {
                return Ok(End::Interrupted);
            }
            if let Some(status) = shell.try_wait()? {
                return Ok(status
                    .code()
                    .map_or_else(|| End::Signalled(platform::signal_of(status).unwrap_or(0)), End::Exited));
            }
            if started.elapsed() >= self.time_limit {
                return Ok(End::TimedOut);
            }
            pause.take();
        }
    }
}

fn copy(mut output: PipeReader, live: &mut (dyn Write + Send), tree_ended: &AtomicBool) -> io::Result<Vec<u8>> {
    let mut log = Log::new(MAX_LOG_BYTES);
    let mut buffer = vec![0; 64 << 10];
    let (mut pause, mut read_after_end) = (Pause::default(), 0);
    while read_after_end < PIPE_CAPACITY {
        // Looked at before the read, so that an empty pipe then means that nothing was missed.
        let ended = tree_ended.load(Ordering::SeqCst);
        match output.read(&mut buffer) {
            Ok(0) => break,
            Ok(length) => {
                log.push(&buffer[..length]);
                // Whether anybody is still watching has no bearing on the result.
                live.write_all(&buffer[..length]).and_then(|()| live.flush()).ok();
                read_after_end += if ended { length } else { 0 };
                pause = Pause::default();
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock && ended => break,
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => pause.take(),
            Err(error) => return Err(error),
        }
    }
    Ok(log.into_bytes())
}

/// Waits a little longer each time, so that a quick command is not held up and a slow one costs nothing.
#[derive(Default)]
struct Pause(Duration);

impl Pause {
    fn take(&mut self) {
        self.0 = (self.0 * 3 / 2).clamp(Duration::from_micros(50), Duration::from_millis(20));
        thread::park_timeout(self.0);
    }
}
