//! Reading one file that the user names.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    misfits::with_misfits,
    project::Project,
    proposal::{Proposal, Revision},
};
use crate::{
    criteria::{Keep, Repeats, Report},
    documents::{Config, MAX_DOCUMENT_BYTES, Specification, paths},
    names::Digest,
    workflow::{Result, files},
};

const READ_AHEAD_BYTES: usize = 64 * 1024;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Parsed {
    Report(Report),
    Spec(Box<HashedSpec>),
}

/// A spec, with the hash that a proposal quotes.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct HashedSpec {
    #[serde(flatten)]
    pub spec: Specification,
    pub hash: Digest,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ProposalCheck {
    pub consistent: bool,
    pub spec_hash: Digest,
    pub revisions: Vec<Revision>,
}

/// Reads a test report or a spec, whichever the file holds.
/// A report's cases pass by `keep`, and need not all be held. See [`Report::read_keeping`].
pub fn parse(path: &Path, keep: Keep<'_>) -> Result<Parsed> {
    let mut file = open(path)?;
    if is_report(file.fill_buf().map_err(files::at(path))?) {
        return Ok(Parsed::Report(Report::read_keeping(file, keep).map_err(|error| files::invalid(path, error))?));
    }
    let mut bytes = Vec::new();
    file.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(files::at(path))?;
    let spec = Specification::parse(&bytes).map_err(|problem| files::invalid(path, problem))?;
    let spec = with_misfits(spec, path, &bytes);
    Ok(Parsed::Spec(Box::new(HashedSpec { hash: spec.hash(), spec })))
}

/// Markdown may start with a comment or a tag too, and may quote a report further down.
fn is_report(start: &[u8]) -> bool {
    let text: String = start.iter().filter(|byte| (1..0x80).contains(*byte)).map(|&byte| char::from(byte)).collect();
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
        rest = after.trim_start();
    }
    rest.starts_with("<?xml")
        || rest.starts_with("<!DOCTYPE")
        || (rest.starts_with('<') && !rest.contains("\n#"))
        || rest.starts_with("<test")
}

pub fn read_spec(path: &Path) -> Result<Specification> {
    Specification::parse(&files::read(path, MAX_DOCUMENT_BYTES)?).map_err(|problem| files::invalid(path, problem))
}

/// The files of one run, as one report.
pub fn read_reports(paths: &[PathBuf]) -> Result<Report> {
    let repeats = paths.first().map(|path| repeats_around(path)).transpose()?.unwrap_or_default();
    let read = |path: &PathBuf| Report::read_with(open(path)?, repeats).map_err(|error| files::invalid(path, error));
    Ok(Report::merge(paths.iter().map(read).collect::<Result<Vec<_>>>()?))
}

/// What the project that a report lies in says of its runner.
fn repeats_around(report: &Path) -> Result<Repeats> {
    let report = std::path::absolute(report).map_err(files::at(report))?;
    let (project, config) = (Project::around(report.parent().unwrap_or(&report))?, paths::config());
    if !project.on_disk(&config).is_file() {
        return Ok(Repeats::default());
    }
    Ok(project.read(&config, Config::parse)?.repeated_cases)
}

fn open(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::with_capacity(READ_AHEAD_BYTES, File::open(path).map_err(files::at(path))?))
}

pub fn check_proposal(spec: &Path, proposal: &Path) -> Result<ProposalCheck> {
    let spec = read_spec(spec)?;
    let proposed = Proposal::parse(&files::read(proposal, MAX_DOCUMENT_BYTES)?);
    Ok(ProposalCheck::of(&spec, &proposed.map_err(|problem| files::invalid(proposal, problem))?))
}

impl ProposalCheck {
    pub fn of(spec: &Specification, proposal: &Proposal) -> Self {
        let revisions = proposal.revisions(spec);
        Self { consistent: revisions.is_empty(), spec_hash: spec.hash(), revisions }
    }
}
