//! Pinning a contract that several repositories share.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::pin::Pin;
use crate::{
    documents::{Contract, MAX_DOCUMENT_BYTES, paths},
    gate::{Files, Side},
    git::Trees,
    names::{RepoPath, Slug},
    tools::scaffold::{
        documents::{new_decision, work_tree_path},
        templates,
    },
    workflow::{Error, Result, Workspace, files},
};

/// A file at a commit of another clone on this machine. Nothing is fetched.
pub struct Shared<'a> {
    pub clone: &'a Path,
    pub revision: &'a str,
    pub path: &'a RepoPath,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Pinned {
    pub pins: Vec<Pin>,
    /// What was written, the decision first.
    pub files: Vec<RepoPath>,
}

pub fn list_pins(workspace: &Workspace) -> Result<Pinned> {
    let pins = Pin::all_in(&contract_text(workspace)?).map_err(in_contract)?;
    Ok(Pinned { pins, files: Vec::new() })
}

/// Copies it into the contract, and starts the decision that the gate will ask for.
pub fn pin_contract(
    workspace: &Workspace,
    name: &Slug,
    Shared { clone, revision, path }: Shared<'_>,
) -> Result<Pinned> {
    let source = workspace.repo.open_other(clone)?;
    let commit = source.resolve(revision)?;
    let trees = Trees::of_commit(source.objects(), commit)?;
    let invalid =
        |cause: String| Error::cannot(format!("{path} at {} in {}: {cause}", commit.short(), clone.display()));
    let Some(shared) = trees.read(Side::Head, path, MAX_DOCUMENT_BYTES)?.into_content() else {
        return Err(invalid("it is missing, too large or not a plain file".into()));
    };
    if shared.trim_ascii().is_empty() {
        return Err(invalid("it is empty".into()));
    }
    Contract::parse(&shared).map_err(|problem| invalid(problem.to_string()))?;
    let before = contract_text(workspace)?;
    let after = Pin::put(&before, name, commit, &shared).map_err(in_contract)?;
    if after.as_bytes() == before {
        return list_pins(workspace);
    }
    let mut files = new_decision(workspace, &format!("Pin the {name} contract at {}", commit.short()))?.files;
    files::write(&work_tree_path(workspace, &paths::contract())?, after.as_bytes())?;
    files.push(paths::contract());
    files.dedup();
    Ok(Pinned { files, ..list_pins(workspace)? })
}

/// The template, if there is no contract yet.
fn contract_text(workspace: &Workspace) -> Result<Vec<u8>> {
    files::read_or(&work_tree_path(workspace, &paths::contract())?, MAX_DOCUMENT_BYTES, templates::contract())
}

fn in_contract(problem: crate::documents::Problem) -> Error {
    Error::cannot(format!("{}: {problem}", paths::contract()))
}
