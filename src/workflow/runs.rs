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

use super::{Error, Inspection, Part, Result, files};
use crate::{
    criteria::{MAX_REPORT_BYTES, Report, TestCase, TestIndex, Totals},
    findings::{AttachmentFault, Message, Remedy},
    gate::{Chain, Code, Delivery, Finding, Stage, references},
    git::Repo,
    names::{Diagnostic, Digest, GitId, Globs, Phase, Slug},
    record::{Evidence, ReportFile},
    tools::trace::source::{cite, found::Citation},
};

const MAX_RUN_FILE_BYTES: usize = 1 << 30;
/// How many tests that nothing names yet are kept in evidence, for a later review to cite.
const SPARE_TESTS: usize = 200;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RunFile<R> {
    format: Format,
    runs: R,
}

#[derive(Serialize, Deserialize)]
enum Format {
    #[serde(rename = "countersign/runs/v1")]
    V1,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Run {
    pub passed: bool,
    #[serde(default)]
    pub part: Part,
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
        let mut content = Hashing::new(content);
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
        let mut content = Hashing::new(GzDecoder::new(packed.as_slice()));
        let outcome = read(&mut content);
        match content.digest() {
            Ok(found) if found == digest => Ok(outcome),
            _ => Err(AttachmentFault::DigestDiffers),
        }
    }
}

impl Run {
    /// Reads the attached reports. `verify` and `attest` both take the outcome from here.
    pub fn report(&self) -> std::result::Result<Report, Box<Message>> {
        let reports = self.evidence.reports.iter().map(|file| {
            let read = self.attachments.open(file.sha256, |content| Report::read(BufReader::new(content)));
            read.and_then(|report| report.map_err(|error| AttachmentFault::NotReport { error }))
                .map_err(|cause| Box::new(Message::ReportDamaged { path: file.path.clone(), cause }))
        });
        let reports = reports.collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(if reports.is_empty() { Report::default() } else { Report::merge(reports) })
    }
}

impl Inspection<'_> {
    /// Fills in a run's outcome from its reports, and returns every reason that it is not good evidence.
    pub(super) fn conclude(&self, delivery: &Delivery, run: &mut Run) -> Vec<Finding> {
        let mut report = match run.report() {
            Ok(report) => report,
            Err(message) => return vec![invalid_run(&delivery.slug, *message)],
        };
        cite(&mut report.tests, &run.citations);
        run.evidence.totals = report.totals;
        run.evidence.tests = self.tests_to_keep(delivery, &run.evidence, &report.tests);
        if run.part != Part::WHOLE {
            return faults_of_part(&delivery.slug, run, report);
        }
        let mut faults = self.gate().faults_of_run(delivery, &run.evidence);
        match faults.first_mut() {
            Some(fault) if fault.code == Code::EvidenceFailed => {
                fault.details = report.defects.into_iter().map(Into::into).collect()
            }
            _ => faults.extend(
                report.defects.into_iter().map(|defect| failed_run(&delivery.slug, Message::ReportNotGreen { defect })),
            ),
        }
        faults
    }

    fn tests_to_keep(&self, delivery: &Delivery, run: &Evidence, tests: &[TestCase]) -> Vec<TestCase> {
        let criteria: Vec<_> = delivery.criteria().map(|(_, criterion)| run.cited_as(&criterion.id)).collect();
        let reviews = self.ledger.get(&delivery.slug).into_iter().flat_map(|records| &records.reviews);
        let cited =
            reviews.flat_map(|it| &it.claims().review.verdicts).flat_map(|verdict| references(&verdict.pointer));
        let named: Vec<&str> = delivery.proofs().into_values().flatten().chain(cited).collect();
        TestIndex::new(tests).excerpt(&criteria, &named, &delivery.change.paths().collect::<Vec<_>>(), SPARE_TESTS)
    }

    /// The plan subject that a run must be for. Under a policy it refuses until the spec and the plan are approved;
    /// without one, only while the plan cannot be run.
    pub(crate) fn plan_subject(&self, chain: &Chain) -> Result<Digest> {
        let steps = [Phase::Spec, Phase::Plan].map(|phase| chain.step(&Stage::Approval(phase)));
        let subject = steps[1].and_then(|plan| plan.manifest.as_ref()).map(|manifest| manifest.subject());
        let stops_a_run = |finding: &&Finding| {
            self.workspace.policy().is_some() || subject.is_none() || finding.code == Code::CommandsMissing
        };
        let obstacles: Vec<Finding> =
            steps.iter().flatten().flat_map(|it| it.findings()).filter(stops_a_run).cloned().collect();
        subject.filter(|_| obstacles.is_empty()).ok_or(Error::Refused(obstacles))
    }
}

/// One part cannot tell whether the criteria are proven, and may have no tests at all: `attest` judges the whole.
fn faults_of_part(slug: &Slug, run: &Run, report: Report) -> Vec<Finding> {
    let failed = run.evidence.commands.iter().find(|command| command.exit_code != Some(0));
    let defects = if report.totals == Totals::default() { Vec::new() } else { report.defects };
    match failed {
        Some(failed) => {
            vec![failed_run(slug, Message::CommandFailed { command: failed.command.clone() }).with_details(defects)]
        }
        None => defects.into_iter().map(|defect| failed_run(slug, Message::ReportNotGreen { defect })).collect(),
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

fn failed_run(slug: &Slug, message: Message) -> Finding {
    Finding::new(Code::EvidenceFailed, Stage::Evidence, message, Remedy::MendAndRun).of(slug)
}

pub(super) fn invalid_run(slug: &Slug, message: Message) -> Finding {
    Finding::new(Code::RunInvalid, Stage::Evidence, message, Remedy::MendAndRunTests)
        .of(slug)
        .with_command(format!("verify {slug}"))
}

pub(super) fn write(path: &Path, runs: &[Run]) -> Result<()> {
    files::write(path, &serde_json::to_vec(&RunFile { format: Format::V1, runs }).map_err(Error::cannot)?)
}

pub(crate) fn read(path: &Path) -> Result<Vec<Run>> {
    let file: serde_json::Result<RunFile<Vec<Run>>> = serde_json::from_slice(&files::read(path, MAX_RUN_FILE_BYTES)?);
    Ok(file.map_err(|error| files::invalid(path, format!("it is not what `verify` writes: {error}")))?.runs)
}

pub(crate) fn latest_path(repo: &Repo, slug: &Slug) -> PathBuf {
    repo.private_dir().join(format!("runs/{slug}.json"))
}

/// Exists from the start of a run on this tree until that run passes, so that no older pass can stand in for it.
pub(super) fn unfinished_path(repo: &Repo, slug: &Slug, tree: GitId, part: Part) -> PathBuf {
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
pub(super) fn finish(repo: &Repo, slug: &Slug, tree: GitId, part: Part) -> Result<()> {
    if part != Part::WHOLE {
        return files::remove(&unfinished_path(repo, slug, tree, part));
    }
    let folder = unfinished_folder(repo, slug, tree);
    fs::remove_dir_all(&folder).map_err(files::at(&folder))
}

pub(crate) fn latest_passing(repo: &Repo, slug: &Slug) -> Option<Evidence> {
    read(&latest_path(repo, slug))
        .ok()?
        .pop()
        .filter(|run| run.passed && run.part == Part::WHOLE)
        .map(|run| run.evidence)
}

/// Hashes what passes through, up to just past the limit on a report's size.
struct Hashing<R> {
    source: io::Take<R>,
    hasher: Sha256,
}

impl<R: Read> Hashing<R> {
    fn new(source: R) -> Self {
        Self { source: source.take(MAX_REPORT_BYTES + 1), hasher: Sha256::new() }
    }

    fn digest(mut self) -> io::Result<Digest> {
        io::copy(&mut self, &mut io::sink())?;
        Ok(self.hasher.into())
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}
