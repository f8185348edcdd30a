//! Turning names into commits.

use gix::refs::{FullName, TargetRef};

use super::{Context, GitError, Repo, Result, from_gix, ref_value::RefValue, reftable::Reftable};
use crate::names::GitId;

/// How many refs are read to follow a symbolic one. Git has the same limit.
const MAX_SYMBOLIC_DEPTH: usize = 5;

impl Repo {
    /// The commit that a revision names. Where git would pick one of several refs, this refuses: anyone who can push
    /// a tag could otherwise choose the base.
    pub fn resolve(&self, revision: &str) -> Result<GitId> {
        if revision.is_empty() || revision.starts_with('-') {
            return Err(GitError(format!("{revision:?} is not a revision")));
        }
        let id = match revision.parse() {
            Ok(id) => id,
            Err(_) => self.rev_parse(revision)?.ok_or_else(|| match revision {
                "HEAD" => GitError("HEAD is on a branch with no commit yet. Make one, or pass --head".into()),
                _ => GitError(format!("no commit is named {revision:?}. Is it fetched, and spelled right?")),
            })?,
        };
        self.objects.peel_to_commit(id)?.ok_or_else(|| GitError(format!("{revision:?} is not a commit")))
    }

    fn rev_parse(&self, revision: &str) -> Result<Option<GitId>> {
        let name = revision.split(['~', '^', ':']).next().and_then(|name| name.split("@{").next()).unwrap_or(revision);
        match (self.only_ref_called(name)?, self.reftable()) {
            (Some(full_name), _) if name == revision => self.ref_target(&full_name),
            (_, Some(reftable)) => reftable.rev_parse(revision),
            (_, None) => self.inner.rev_parse_single(revision).ok().map(|id| from_gix(id.detach())).transpose(),
        }
    }

    /// The full name of the ref that `name` stands for, if there is one. Several are an error.
    fn only_ref_called(&self, name: &str) -> Result<Option<String>> {
        // Git reads these two forms before any tag or branch, so nothing can shadow one that exists.
        if name == "HEAD" || self.has_ref(name)? {
            return Ok(Some(name.into()));
        }
        let mut found = Vec::new();
        for form in ["refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD"] {
            let full_name = form.replace("{}", name);
            found.extend(self.has_ref(&full_name)?.then_some(full_name));
        }
        match found.as_slice() {
            [] => Ok(None),
            [_] if !name.starts_with("refs/") => Ok(found.pop()),
            _ => {
                Err(GitError(format!("{name:?} is ambiguous: it could be {}. Give the full name", found.join(" or "))))
            }
        }
    }

    fn has_ref(&self, full_name: &str) -> Result<bool> {
        let is_full = full_name.starts_with("refs/") || !full_name.contains('/');
        match self.reftable() {
            _ if !is_full || FullName::try_from(full_name).is_err() => Ok(false),
            Some(reftable) => reftable.exists(full_name),
            None => Ok(self.read_ref(full_name)?.is_some()),
        }
    }

    /// `None` if the refs are in files.
    pub(super) fn reftable(&self) -> Option<Reftable<'_>> {
        (!self.has_ref_files).then_some(Reftable(self))
    }

    fn read_ref(&self, full_name: &str) -> Result<Option<RefValue>> {
        if let Some(value) = self.served_ref(full_name) {
            return Ok(value);
        }
        if let Some(reftable) = self.reftable() {
            return reftable.read(full_name);
        }
        let found = self.inner.try_find_reference(full_name).context(|| format!("cannot read {full_name}"))?;
        // gix would also try the name under `refs/tags/` and the like, so the answer's own name is checked.
        let Some(reference) = found.filter(|it| it.name().as_bstr() == full_name) else { return Ok(None) };
        Ok(Some(match reference.target() {
            TargetRef::Object(id) => RefValue::Direct(from_gix(id.to_owned())?),
            TargetRef::Symbolic(name) => RefValue::Symbolic(name.as_bstr().to_string()),
        }))
    }

    /// What the ref of exactly this name points at. `None` if it, or the ref that it stands for, does not exist.
    pub fn ref_target(&self, full_name: &str) -> Result<Option<GitId>> {
        Ok(self.follow(full_name)?.1)
    }

    /// The last ref on the way from `full_name`, and what it points at.
    pub(super) fn follow(&self, full_name: &str) -> Result<(String, Option<GitId>)> {
        let mut name = full_name.to_owned();
        for _ in 0..MAX_SYMBOLIC_DEPTH {
            match self.read_ref(&name)? {
                Some(RefValue::Symbolic(next)) => name = next,
                Some(RefValue::Direct(id)) => return Ok((name, Some(id))),
                None => return Ok((name, None)),
            }
        }
        Err(GitError(format!("cannot read {full_name}: it leads through too many symbolic refs")))
    }

    /// The full name of the ref that a symbolic ref, such as a remote's `HEAD`, stands for. It is for showing: a ref
    /// that cannot be read gives `None`.
    pub fn symbolic_target(&self, full_name: &str) -> Option<String> {
        match self.read_ref(full_name).ok()?? {
            RefValue::Symbolic(name) => Some(name),
            RefValue::Direct(_) => None,
        }
    }

    /// A full name as people write it, such as `origin/main` for the remote's `HEAD`. It stays full if the short one could
    /// be another ref's.
    pub fn readable_name(&self, name: &str) -> String {
        if !name.starts_with("refs/") {
            return name.into();
        }
        let full_name = self.symbolic_target(name).unwrap_or_else(|| name.into());
        let short = full_name.splitn(3, '/').nth(2);
        let is_clear = |short: &&str| self.only_ref_called(short).is_ok_and(|only| only.as_ref() == Some(&full_name));
        short.filter(is_clear).unwrap_or(&full_name).into()
    }

    /// The refs below `prefix`, such as `refs/remotes/`, less those that only point at another ref.
    pub fn refs_below(&self, prefix: &str) -> Result<Vec<(String, GitId)>> {
        if let Some(reftable) = self.reftable() {
            return reftable.list(prefix);
        }
        let listing = || format!("cannot list {prefix}");
        let mut found = Vec::new();
        for reference in self.inner.references().context(listing)?.prefixed(prefix).context(listing)? {
            let reference = reference.map_err(|error| GitError(format!("{}: {error}", listing())))?;
            if let Some(id) = reference.try_id() {
                found.push((reference.name().as_bstr().to_string(), from_gix(id.detach())?));
            }
        }
        Ok(found)
    }

    pub fn remotes(&self) -> Vec<String> {
        self.inner.remote_names().iter().filter(|_| !self.is_server()).map(ToString::to_string).collect()
    }

    /// `origin`, or else the only remote.
    pub fn default_remote(&self) -> Option<String> {
        let remotes = self.remotes();
        let only = remotes.first().filter(|_| remotes.len() == 1);
        remotes.iter().find(|name| *name == "origin").or(only).cloned()
    }

    /// The refs in which a plain `git fetch` stores one of the remote's.
    pub fn fetch_destinations(&self, remote: &str, full_name: &str) -> Result<Vec<String>> {
        use gix::refspec::{MatchGroup, match_group::Item, parse::Operation};
        let key = format!("remote.{remote}.fetch");
        let lines = self.inner.config_snapshot().strings(key.as_str()).unwrap_or_default();
        let refspecs = lines.iter().map(|line| gix::refspec::parse(line.as_ref(), Operation::Fetch));
        let refspecs = refspecs.collect::<std::result::Result<Vec<_>, _>>().context(|| format!("cannot read {key}"))?;
        let wanted = Item { full_ref_name: full_name.into(), target: None, object: None };
        let matched = MatchGroup::from_fetch_specs(refspecs).match_lhs([wanted].into_iter());
        Ok(matched
            .mappings
            .iter()
            .filter_map(|it| it.item_index.and(it.rhs.as_ref()))
            .map(|it| it.to_string())
            .collect())
    }

    /// `None` while `HEAD` is detached.
    pub fn current_branch(&self) -> Option<String> {
        Some(self.symbolic_target("HEAD")?.strip_prefix("refs/heads/")?.into())
    }

    /// The remote's default branch, else `main`, else `master`. One that cannot be read is not passed over, so that
    /// resolving it fails.
    pub fn default_base(&self) -> String {
        let tracking = |branch| self.default_remote().map(|remote| format!("refs/remotes/{remote}/{branch}"));
        let choices =
            [tracking("HEAD"), Some("refs/heads/main".into()), tracking("main"), Some("refs/heads/master".into())];
        let found = choices.into_iter().flatten().find(|name| !matches!(self.ref_target(name), Ok(None)));
        found.unwrap_or_else(|| "main".into())
    }
}

/// The full name of a branch, if git would take the name for one.
pub fn branch_ref(name: &str) -> Result<String> {
    let full_name = format!("refs/heads/{name}");
    let is_valid = name != "HEAD" && !name.starts_with('-') && FullName::try_from(full_name.as_str()).is_ok();
    is_valid
        .then_some(full_name)
        .ok_or_else(|| GitError(format!("{name:?} is not a name that git allows for a branch")))
}
