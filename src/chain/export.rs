//! The records behind a range, as files that can be checked without Countersign.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use countersign_repo::history::{History, Progress, signed_records};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    policy::Policy,
    record::{MAX_RECORD_BYTES, NAMESPACE},
    workflow::{Error, Result, Workspace, files},
};

const BUNDLE: &str = "records.intoto.jsonl";
const SIGNERS: &str = "allowed_signers";
const SIGNERS_HEADER: &str = "# Exported by Countersign";

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Export {
    pub bundle: PathBuf,
    pub allowed_signers: PathBuf,
    pub records: usize,
    #[serde(flatten)]
    pub history: History,
}

/// Writes the records that count in each step, and any withdrawals, whether or not every step is accepted.
pub fn export(workspace: &Workspace, from: &str, to: &str, folder: &Path, progress: Progress<'_>) -> Result<Export> {
    workspace.refuse_unpinned()?;
    let policy =
        workspace.policy().ok_or_else(|| Error::cannot("an export needs the policy that names the signers"))?;
    let (bundle, allowed_signers) = (folder.join(BUNDLE), folder.join(SIGNERS));
    if allowed_signers.exists()
        && !files::read(&allowed_signers, MAX_RECORD_BYTES)?.starts_with(SIGNERS_HEADER.as_bytes())
    {
        return Err(files::invalid(&allowed_signers, "no export wrote this file. Name another folder with --out"));
    }
    let (from, to) = (workspace.repo.resolve(from)?, workspace.repo.resolve(to)?);
    let (history, lines) = signed_records(&workspace.loader()?, &workspace.repo, policy, from, to, progress)?;
    files::write(&bundle, &lines.concat())?;
    files::write(&allowed_signers, signers_file(policy).as_bytes())?;
    Ok(Export { bundle, allowed_signers, records: lines.len(), history })
}

/// Every key of the policy that is not revoked. A key's end is only a comment: `ssh-keygen` would compare it with
/// today, and refuse what the key signed while it was good.
fn signers_file(policy: &Policy) -> String {
    let mut text = format!("{SIGNERS_HEADER} from the policy with SHA-256 {}\n", policy.digest);
    for (signer, key, end) in policy.keys().filter(|(_, key, _)| !policy.is_revoked(key)) {
        let roles: Vec<String> = signer.roles.iter().map(ToString::to_string).collect();
        let until = end.map(|end| format!(", until {end}")).unwrap_or_default();
        let identity = &signer.identity;
        writeln!(text, "# {}{until}\n{identity} namespaces=\"{NAMESPACE}\" {key}", roles.join(" ")).ok();
    }
    text
}
