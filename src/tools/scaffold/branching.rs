//! A branch or a work tree of its own for a new delivery.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use crate::{
    names::{GitId, Slug},
    workflow::{Error, Result, Workspace},
};

/// Makes a branch at `HEAD` and switches to it, which changes no file. It may be the current one already.
pub fn start_branch(workspace: &Workspace, name: &str) -> Result<()> {
    if workspace.repo.current_branch().as_deref() == Some(name) {
        return Ok(());
    }
    refuse_existing_branch(workspace, name)?;
    Ok(workspace.repo.switch_to_new_branch(name, workspace.now)?)
}

/// Beside this work tree, and named after both.
pub fn default_work_tree(workspace: &Workspace, slug: &Slug) -> Result<PathBuf> {
    let mut folder = workspace.repo.work_tree()?.root().components().collect::<PathBuf>().into_os_string();
    folder.push(format!("-{slug}"));
    Ok(folder.into())
}

/// Runs `git worktree add`, since a checkout must follow the user's filters, hooks and sparse patterns as git does.
/// The answer is this workspace, moved there.
pub fn add_work_tree(
    workspace: Workspace,
    folder: &Path,
    branch: &str,
    start: GitId,
    environment: &[(OsString, OsString)],
) -> Result<Workspace> {
    refuse_existing_branch(&workspace, branch)?;
    // Git would make the branch before it finds the folder taken.
    if folder.symlink_metadata().is_ok() && !folder.read_dir().is_ok_and(|mut inside| inside.next().is_none()) {
        return Err(Error::cannot(format!("{} exists already", folder.display())));
    }
    let mut git = workspace.repo.git_as_user(environment)?;
    git.args(["worktree", "add", "--quiet", "-b", branch, "--"]).arg(folder).arg(start.to_string());
    let done = git.output().map_err(|error| Error::cannot(format!("cannot run git: {error}")))?;
    if !done.status.success() {
        return Err(Error::cannot(format!("git worktree add: {}", String::from_utf8_lossy(&done.stderr).trim())));
    }
    Ok(Workspace { repo: workspace.repo.open_other(folder)?, ..workspace })
}

fn refuse_existing_branch(workspace: &Workspace, name: &str) -> Result<()> {
    match workspace.repo.ref_target(&crate::git::branch_ref(name)?)? {
        Some(_) => Err(Error::cannot(format!("a branch named {name} exists already: give --branch another name"))),
        None => Ok(()),
    }
}
