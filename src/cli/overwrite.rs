//! What a mistyped `--out` must not destroy.

use std::path::Path;

use crate::{
    documents::Place,
    git::Repo,
    platform,
    runner::is_private_key,
    signer::read_public_key,
    workflow::{Result, Trust, files},
};

/// Refuses if `out` is a key, a policy, one of Countersign's documents or a file that git tracks. `policy` is the one
/// in use, which may be a draft that does not load.
pub fn refuse_precious(out: &Path, policy: Option<&Path>) -> Result<()> {
    if !out.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
        return Ok(());
    }
    let real = out.canonicalize().map_err(files::at(out))?;
    let is_in_use = policy.and_then(|policy| policy.canonicalize().ok()).is_some_and(|policy| policy == real);
    let what = if is_private_key(&real) || read_public_key(&real).is_ok() {
        "a key"
    } else if is_in_use || is_policy(&real) {
        "a policy"
    } else if is_of_a_project(&real)? {
        "one of the project's own files"
    } else {
        return Ok(());
    };
    Err(files::invalid(out, format!("it is {what}, and was left as it is. Name another file to write to")))
}

/// An earlier report is long, and would be read to its end to be refused as TOML.
fn is_policy(real: &Path) -> bool {
    Trust::read(real).is_ok_and(|text| !text.starts_with(b"<")) && Trust::load(real, None, None).is_ok()
}

fn is_of_a_project(real: &Path) -> Result<bool> {
    let Some(repo) = real.parent().and_then(|folder| Repo::discover(folder).ok()) else { return Ok(false) };
    let root = repo.root().and_then(|root| root.canonicalize().ok());
    let Some(relative) = root.and_then(|root| real.strip_prefix(root).ok()) else { return Ok(false) };
    let path = platform::repo_path(relative);
    Ok(!matches!(Place::of(&path), Place::Project | Place::OtherOwn) || repo.work_tree()?.is_tracked(&path)?)
}
