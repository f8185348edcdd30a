//! Turning names into commits.

use super::{Context, Error, Repo, Result, from_gix, objects::missing, to_gix};
use crate::names::GitId;

impl Repo {
    /// The commit that a revision names. Where git would pick one of several refs, this refuses: anyone who can push
    /// a tag could otherwise choose the base.
    pub fn resolve(&self, revision: &str) -> Result<GitId> {
        if revision.is_empty() || revision.starts_with('-') {
            return Err(Error(format!("{revision:?} is not a revision")));
        }
        let id = match revision.parse() {
            Ok(id) if self.objects.exists(id) => to_gix(id),
            Ok(id) => return Err(missing(id)),
            Err(_) => {
                self.refuse_ambiguity(revision)?;
                let unknown = |_| match revision {
                    "HEAD" => Error("HEAD is on a branch with no commit yet. Make one, or pass --head".into()),
                    _ => Error(format!("no commit is named {revision:?}. Is it fetched, and spelled right?")),
                };
                self.inner.rev_parse_single(revision).map_err(unknown)?.detach()
            }
        };
        let commit = self.inner.find_object(id).and_then(|object| object.peel_to_commit());
        from_gix(commit.context(|| format!("{revision:?} is not a commit"))?.id)
    }

    fn refuse_ambiguity(&self, revision: &str) -> Result<()> {
        let name = revision.split(['~', '^', ':']).next().and_then(|name| name.split("@{").next()).unwrap_or(revision);
        // Git reads these two forms before any tag or branch, so nothing can shadow one that exists.
        if name == "HEAD" || self.has_ref(name) {
            return Ok(());
        }
        let spellings = ["refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD"];
        let found: Vec<String> =
            spellings.iter().map(|form| form.replace("{}", name)).filter(|it| self.has_ref(it)).collect();
        match found.as_slice() {
            [] => Ok(()),
            [_] if !name.starts_with("refs/") => Ok(()),
            _ => Err(Error(format!("{name:?} is ambiguous: it could be {}. Give the full name", found.join(" or ")))),
        }
    }

    fn has_ref(&self, full_name: &str) -> bool {
        matches!(self.find_ref(full_name), Ok(Some(_)))
    }

    /// gix would also try the name under `refs/tags/` and the like, so the answer's own name is checked.
    fn find_ref(&self, full_name: &str) -> Result<Option<gix::Reference<'_>>> {
        let found = self.inner.try_find_reference(full_name).context(|| format!("cannot read {full_name}"))?;
        Ok(found.filter(|reference| reference.name().as_bstr() == full_name))
    }

    /// What the ref of exactly this name points at.
    pub fn ref_target(&self, full_name: &str) -> Result<Option<GitId>> {
        let Some(mut reference) = self.find_ref(full_name)? else { return Ok(None) };
        from_gix(reference.follow_to_object().context(|| format!("cannot read {full_name}"))?.detach()).map(Some)
    }

    /// The full name of the ref that a symbolic ref, such as a remote's `HEAD`, stands for.
    pub fn symbolic_target(&self, full_name: &str) -> Option<String> {
        Some(self.find_ref(full_name).ok()??.target().try_name()?.as_bstr().to_string())
    }

    /// The refs below `prefix`, such as `refs/remotes/`, less those that only point at another ref.
    pub fn refs_below(&self, prefix: &str) -> Result<Vec<(String, GitId)>> {
        let listing = || format!("cannot list {prefix}");
        let mut found = Vec::new();
        for reference in self.inner.references().context(listing)?.prefixed(prefix).context(listing)? {
            let reference = reference.map_err(|error| Error(format!("{}: {error}", listing())))?;
            if let Some(id) = reference.try_id() {
                found.push((reference.name().as_bstr().to_string(), from_gix(id.detach())?));
            }
        }
        Ok(found)
    }

    pub fn remotes(&self) -> Vec<String> {
        self.inner.remote_names().iter().map(ToString::to_string).collect()
    }

    /// `origin`, or else the only remote.
    pub fn default_remote(&self) -> Option<String> {
        let remotes = self.remotes();
        let only = remotes.first().filter(|_| remotes.len() == 1);
        remotes.iter().find(|name| *name == "origin").or(only).cloned()
    }

    /// `None` while `HEAD` is detached.
    pub fn current_branch(&self) -> Option<String> {
        Some(self.symbolic_target("HEAD")?.strip_prefix("refs/heads/")?.into())
    }

    /// The remote's default branch, else `main`, else `master`.
    pub fn default_base(&self) -> String {
        let tracking = |branch| self.default_remote().map(|remote| format!("refs/remotes/{remote}/{branch}"));
        let choices =
            [tracking("HEAD"), Some("refs/heads/main".into()), tracking("main"), Some("refs/heads/master".into())];
        let found = choices.into_iter().flatten().find(|name| matches!(self.ref_target(name), Ok(Some(_))));
        found.unwrap_or_else(|| "main".into())
    }
}

/// The full name of a branch, if git would take the name for one.
pub fn branch_ref(name: &str) -> Result<String> {
    let full_name = format!("refs/heads/{name}");
    let is_valid =
        name != "HEAD" && !name.starts_with('-') && gix::refs::FullName::try_from(full_name.as_str()).is_ok();
    is_valid.then_some(full_name).ok_or_else(|| Error(format!("{name:?} is not a name that git allows for a branch")))
}
