//! Finding the adapter, and asking it one thing in one process.
//!
//! A command from `--adapter` starts in the current folder. One from the base's settings starts in a temporary folder,
//! which holds only the base's copy of each file that the command names.
//!
//! Killing `run` kills the adapter's process group, even with SIGKILL. After SIGKILL the step in progress is not
//! charged, and a test command in progress is left to finish.

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
    time::Duration,
};

use serde::de::DeserializeOwned;

use super::protocol::{self, Abilities, AdapterRequest};
use crate::{
    documents::{Config, MAX_DOCUMENT_BYTES, paths},
    findings::{AdapterFault, Message, Remedy},
    gate::{Code, Files, Finding, Node, Side},
    names::RepoPath,
    platform,
    runner::{End, Job},
    workflow::{Error, Result, Target, Workspace, files},
};

const MAX_PROGRAM_BYTES: usize = 256 << 20;

#[derive(Debug, Clone)]
pub struct Adapter {
    /// For `sh -c`.
    pub command: String,
    pub origin: AdapterOrigin,
}

#[derive(Debug, Clone)]
pub enum AdapterOrigin {
    /// It starts in the folder where it was typed.
    Flag(PathBuf),
    /// It starts in an empty folder, with the base's copy of each file that the command names. In the work tree, the
    /// branch could put its own script or module in their place.
    Base(Vec<(RepoPath, Vec<u8>)>),
}

impl AdapterOrigin {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Flag(_) => "flag",
            Self::Base(_) => "base",
        }
    }
}

/// What an adapter's process gets.
pub struct ProcessLimits<'a> {
    /// All of it; see [`crate::runner::scrub`].
    pub environment: &'a [(OsString, OsString)],
    pub time_limit: Duration,
    pub interrupted: &'a AtomicBool,
}

/// The adapter that the base configures. The branch is not read.
pub fn configured_adapter(workspace: &Workspace, target: &Target) -> Result<Adapter> {
    let trees = workspace.trees_of(workspace.base(target)?)?;
    let content = |path: &RepoPath, max_bytes| trees.read(Side::Base, path, max_bytes).map(Node::into_content);
    let config = Config::parse(&content(&paths::config(), MAX_DOCUMENT_BYTES)?.unwrap_or_default())
        .map_err(|problem| Error::cannot(format!("the base's {}: {problem}", paths::config())))?;
    let command = config.adapter.filter(|command| !command.trim().is_empty()).ok_or_else(|| {
        Error::cannot(format!(
            "there is no adapter: pass --adapter, or set `adapter` in the base's {}",
            paths::config()
        ))
    })?;
    let mut copies = Vec::new();
    for path in shlex::Shlex::new(&command).filter_map(|word| paths::in_project(&word).ok()) {
        copies.extend(content(&path, MAX_PROGRAM_BYTES)?.map(|bytes| (path, bytes)));
    }
    Ok(Adapter { command, origin: AdapterOrigin::Base(copies) })
}

impl Adapter {
    pub fn describe(&self, limits: &ProcessLimits<'_>, live: &mut (dyn Write + Send)) -> Result<Abilities> {
        self.ask(&AdapterRequest::Describe, limits, live)
    }

    pub(super) fn ask<T: DeserializeOwned>(
        &self,
        request: &AdapterRequest<'_>,
        limits: &ProcessLimits<'_>,
        live: &mut (dyn Write + Send),
    ) -> Result<T> {
        let scratch = platform::private_folder().map_err(cannot_start)?;
        let (input, output) = (scratch.path().join("request.json"), scratch.path().join("answer.json"));
        fs::write(&input, protocol::encode(request).map_err(Error::cannot)?).map_err(files::at(&input))?;
        let ProcessLimits { environment, time_limit, interrupted } = *limits;
        let job = Job { dir: &self.folder(scratch.path())?, environment, time_limit, interrupted };
        let cause = match self.run_tethered(&job, &input, &output, live).map_err(cannot_start)? {
            End::Exited(0) => match files::read(&output, MAX_DOCUMENT_BYTES) {
                Ok(bytes) => return protocol::decode(&bytes).map_err(|cause| failed(request, cause)),
                Err(error) => AdapterFault::OutputUnreadable { said: error.to_string() },
            },
            End::Exited(code @ 129..) => AdapterFault::Killed { signal: code - 128 },
            End::Exited(status) => AdapterFault::Exited { status },
            End::Signalled(signal) => AdapterFault::Killed { signal },
            End::TimedOut => AdapterFault::TimedOut { seconds: time_limit.as_secs() },
            End::Interrupted => return Err(Error::cannot("interrupted")),
        };
        Err(failed(request, cause))
    }

    fn folder(&self, scratch: &Path) -> Result<PathBuf> {
        let copies = match &self.origin {
            AdapterOrigin::Flag(folder) => return Ok(folder.clone()),
            AdapterOrigin::Base(copies) => copies,
        };
        let folder = scratch.join("base");
        fs::create_dir(&folder).map_err(files::at(&folder))?;
        for (path, bytes) in copies {
            let place = folder.join(String::from_utf8_lossy(path.as_bytes()).as_ref());
            files::write(&place, bytes)?;
            platform::make_executable(&place).map_err(files::at(&place))?;
        }
        Ok(folder)
    }

    /// No agent may go on editing once `run` is gone, even if that was killed.
    fn run_tethered(
        &self,
        job: &Job<'_>,
        input: &Path,
        output: &Path,
        live: &mut (dyn Write + Send),
    ) -> io::Result<End> {
        let quote = |text: &str| shlex::try_quote(text).map(String::from).map_err(io::Error::other);
        let script = format!(
            "/bin/sh -c {command} <{input} >{output}",
            command = quote(&self.command)?,
            input = quote(&input.to_string_lossy())?,
            output = quote(&output.to_string_lossy())?,
        );
        Ok(platform::tethered(&script, |script| job.run(script, live))?.end)
    }
}

pub(super) fn failed(request: &AdapterRequest<'_>, cause: AdapterFault) -> Error {
    let message = Message::AdapterFailed { action: request.to_string(), cause };
    Finding::new(Code::AdapterFailed, request, message, Remedy::MendAndResume).into()
}

fn cannot_start(cause: io::Error) -> Error {
    Error::cannot(format!("cannot start the adapter: {cause}"))
}
