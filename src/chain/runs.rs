//! What `verify` leaves for `attest`: unsigned, outside the ledger, and whole in one file. It holds its own logs and
//! reports, so the worker that signs needs nothing else from the one that ran the tests.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{
    Compression,
    read::{GzDecoder, GzEncoder},
};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::part::RunPart;
use crate::{
    criteria::{MAX_REPORT_BYTES, Repeats, Report},
    findings::{AttachmentFault, Message, Remedy},
    gate::{Code, Finding, Stage},
    git::Repo,
    names::{Diagnostic, Digest, GitId, Globs, Slug},
    record::{Evidence, ReportFile},
    tools::trace::source::found::Citation,
    workflow::{Error, Result, files},
};

const MAX_RUN_FILE_BYTES: usize = 1 << 30;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RunFile<R> {
    format: RunFileFormat,
    runs: R,
}

#[derive(Serialize, Deserialize)]
enum RunFileFormat {
    #[serde(rename = "countersign/runs/v1")]
    V1,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Run {
    pub passed: bool,
    #[serde(default)]
    pub part: RunPart,
    pub evidence: Evidence,
    pub attachments: Attachments,
    /// Where tests in the source cite the criteria. `attest` has no checkout to find them in.
    #[serde(default)]
    pub citations: Vec<Citation>,
}

/// Logs and reports by their digests, each gzipped and in base64.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Attachments(BTreeMap<Digest, String>);

impl Attachments {
    pub fn add(&mut self, content: impl Read) -> io::Result<Digest> {
        let mut content = HashingReader::new(content);
        let mut packed = Vec::new();
        GzEncoder::new(&mut content, Compression::fast()).read_to_end(&mut packed)?;
        let digest = content.digest()?;
        self.0.insert(digest, STANDARD.encode(packed));
        Ok(digest)
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Streams an attachment through `read`, and checks it against its digest.
    pub fn open<T>(
        &self,
        digest: Digest,
        read: impl FnOnce(&mut dyn Read) -> T,
    ) -> std::result::Result<T, AttachmentFault> {
        let packed = STANDARD.decode(self.0.get(&digest).ok_or(AttachmentFault::Missing)?);
        let packed = packed.map_err(|error| AttachmentFault::Undecodable { diagnostic: Diagnostic::new(error) })?;
        let mut content = HashingReader::new(GzDecoder::new(packed.as_slice()));
        let outcome = read(&mut content);
        match content.digest() {
            Ok(found) if found == digest => Ok(outcome),
            _ => Err(AttachmentFault::DigestDiffers),
        }
    }
}

impl Run {
    /// Reads the attached reports. `verify` and `attest` both take the outcome from here.
    pub fn report(&self, repeats: Repeats) -> std::result::Result<Report, Box<Message>> {
        let reports = self.evidence.reports.iter().map(|file| {
            let read =
                self.attachments.open(file.sha256, |content| Report::read_with(BufReader::new(content), repeats));
            read.and_then(|report| report.map_err(|error| AttachmentFault::NotReport { error }))
                .map_err(|cause| Box::new(Message::ReportDamaged { path: file.path.clone(), cause }))
        });
        let reports = reports.collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(if reports.is_empty() { Report::default() } else { Report::merge(reports) })
    }
}

/// Each of the plan's report patterns must match a file that the run wrote.
pub(super) fn check_reports(patterns: &Globs, reports: &[ReportFile]) -> std::result::Result<(), Box<Message>> {
    let is_written =
        |pattern: &&String| Globs::new([*pattern]).is_ok_and(|one| reports.iter().any(|file| one.matches(&file.path)));
    match patterns.patterns().iter().find(|pattern| !is_written(pattern)) {
        Some(pattern) => Err(Message::ReportNotWritten { pattern: pattern.clone() }.into()),
        None => Ok(()),
    }
}

pub(super) fn invalid_run(slug: &Slug, message: Message) -> Finding {
    Finding::new(Code::RunInvalid, Stage::Evidence, message, Remedy::MendAndRunTests)
        .of(slug)
        .with_command(format!("verify {slug}"))
}

pub(super) fn write(path: &Path, runs: &[Run]) -> Result<()> {
    files::write(path, &serde_json::to_vec(&RunFile { format: RunFileFormat::V1, runs }).map_err(Error::cannot)?)
}

pub(crate) fn read(path: &Path) -> Result<Vec<Run>> {
    let file: serde_json::Result<RunFile<Vec<Run>>> = serde_json::from_slice(&files::read(path, MAX_RUN_FILE_BYTES)?);
    Ok(file.map_err(|error| files::invalid(path, format!("it is not what `verify` writes: {error}")))?.runs)
}

pub(crate) fn latest_path(private_dir: &Path, slug: &Slug) -> PathBuf {
    private_dir.join(format!("runs/{slug}.json"))
}

/// Exists from the start of a run on this tree until that run passes, so that no older pass can stand in for it.
pub(super) fn unfinished_path(repo: &Repo, slug: &Slug, tree: GitId, part: RunPart) -> PathBuf {
    unfinished_folder(repo, slug, tree).join(format!("{}-of-{}", part.number, part.of))
}

fn unfinished_folder(repo: &Repo, slug: &Slug, tree: GitId) -> PathBuf {
    repo.private_dir().join(format!("runs/{slug}.{tree}.unfinished"))
}

pub(super) fn is_unfinished(repo: &Repo, slug: &Slug, tree: GitId) -> bool {
    let markers = fs::read_dir(unfinished_folder(repo, slug, tree));
    markers.map_or_else(|error| error.kind() != io::ErrorKind::NotFound, |mut markers| markers.next().is_some())
}

/// A whole run that passes makes up for every earlier failure, and a part only for its own.
pub(super) fn finish(repo: &Repo, slug: &Slug, tree: GitId, part: RunPart) -> Result<()> {
    if part != RunPart::WHOLE {
        return files::remove(&unfinished_path(repo, slug, tree, part));
    }
    let folder = unfinished_folder(repo, slug, tree);
    fs::remove_dir_all(&folder).map_err(files::at(&folder))
}

pub(crate) fn latest_passing(private_dir: &Path, slug: &Slug) -> Option<Evidence> {
    read(&latest_path(private_dir, slug))
        .ok()?
        .pop()
        .filter(|run| run.passed && run.part == RunPart::WHOLE)
        .map(|run| run.evidence)
}

/// Hashes what passes through, up to just past the limit on a report's size.
struct HashingReader<R> {
    source: io::Take<R>,
    hasher: Sha256,
}

impl<R: Read> HashingReader<R> {
    fn new(source: R) -> Self {
        Self { source: source.take(MAX_REPORT_BYTES + 1), hasher: Sha256::new() }
    }

    fn digest(mut self) -> io::Result<Digest> {
        io::copy(&mut self, &mut io::sink())?;
        Ok(self.hasher.into())
    }
}

impl<R: Read> Read for HashingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}
