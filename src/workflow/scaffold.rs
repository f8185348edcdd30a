//! Writing the first version of each document. Nothing that exists is overwritten, so any of it can be run again.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Error, Result, Workspace, files};
use crate::{
    documents::{Decision, Kind, MAX_DOCUMENT_BYTES, Spec, paths, templates},
    gate::{Code, Finding},
    names::{Capability, Globs, Id, RepoPath, Slug},
};

/// The files that a command wrote, in the order in which to fill them in.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Written {
    pub files: Vec<RepoPath>,
}

/// What a new delivery's documents start from.
#[derive(Debug, Clone)]
pub struct Outline {
    pub slug: Slug,
    pub spec: Spec,
    pub scope: Globs,
    pub commands: Vec<String>,
    pub reports: Globs,
}

impl Workspace {
    /// `name` is by default that of the repository's folder.
    pub fn init(&self, name: Option<&str>) -> Result<Written> {
        let folder = self.repo.root().and_then(|root| root.file_name()).unwrap_or_default().to_string_lossy();
        let mut written = Written::default();
        self.create(paths::config(), &templates::config(name.unwrap_or(&folder)), &mut written)?;
        Ok(written)
    }

    /// A feature that lists no requirement gets a new one in its capability's living spec.
    pub fn new_delivery(&self, outline: Outline) -> Result<Written> {
        let Outline { slug, mut spec, scope, commands, reports } = outline;
        self.refuse_taken(&slug)?;
        let mut written = Written::default();
        let drafted = match (spec.kind, &spec.capability, spec.requirements.as_slice()) {
            (Kind::Feature | Kind::Fix, None, _) => {
                return Err(Error::cannot("give --capability, the living spec to use"));
            }
            (Kind::Fix, _, [] | [_, _, ..]) => {
                return Err(Error::cannot("give --requirement, the one that the defect breaks"));
            }
            (Kind::Feature, Some(capability), []) => {
                Some(self.draft_requirement(capability, &spec.title, &mut written)?)
            }
            _ => None,
        };
        spec.requirements.extend(drafted.iter().map(|(requirement, _)| requirement.clone()));
        let criteria: Vec<Id> = drafted.into_iter().map(|(_, criterion)| criterion).collect();
        let plan = templates::plan(&spec.title, &scope, &spec.requirements, &criteria, &commands, &reports);
        // spec.md is what makes the name taken, so it comes last.
        self.create(paths::plan(&slug), &plan, &mut written)?;
        self.create(paths::spec(&slug), &templates::spec(&spec), &mut written)?;
        written.files.rotate_right(1);
        Ok(written)
    }

    /// Writes the next decision, and the contract if there is none yet.
    pub fn new_decision(&self, title: &str) -> Result<Written> {
        let folder = self.place(&RepoPath::new(paths::DECISIONS))?;
        let names = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let ids = names.filter_map(|name| Decision::id_of(name.as_encoded_bytes()));
        let highest = ids.filter_map(|id| id.as_str().strip_prefix("DEC-")?.parse::<u64>().ok()).max().unwrap_or(0);
        let id: Id = format!("DEC-{:03}", highest.saturating_add(1)).parse().map_err(Error::cannot)?;
        let mut written = Written::default();
        self.create(paths::decision(&id, title), &templates::decision(&id, title), &mut written)?;
        self.create(paths::contract(), &templates::contract(), &mut written)?;
        Ok(written)
    }

    pub(super) fn refuse_taken(&self, slug: &Slug) -> Result<()> {
        if !self.place(&paths::spec(slug))?.exists() {
            return Ok(());
        }
        let message = format!("{} exists already", paths::spec(slug));
        Err(Finding::new(Code::IdRepeated, slug, message, "Choose another name: each is used only once.").into())
    }

    /// Appends a requirement with one criterion, and returns their ids.
    fn draft_requirement(&self, capability: &Capability, title: &str, written: &mut Written) -> Result<(Id, Id)> {
        let prefix = format!("{:.60}-{}", capability.as_str(), random_prefix()?);
        let id = |kind| format!("{kind}-{prefix}-001").parse::<Id>().map_err(Error::cannot);
        let (requirement, criterion) = (id("REQ")?, id("AC")?);
        let addition = templates::requirement(&requirement, &criterion, title);
        self.edit_living_spec(capability, written, |text| Ok(appended(text, &addition)))?;
        Ok((requirement, criterion))
    }

    /// Rewrites a living spec, which starts as its bare title if there is none.
    pub(super) fn edit_living_spec(
        &self,
        capability: &Capability,
        written: &mut Written,
        edit: impl FnOnce(String) -> Result<String>,
    ) -> Result<()> {
        let path = paths::living_spec(capability);
        let place = self.place(&path)?;
        refuse_other_case(&place)?;
        let bytes =
            if place.exists() { files::read(&place, MAX_DOCUMENT_BYTES)? } else { format!("# {capability}\n").into() };
        let text = String::from_utf8(bytes).map_err(|error| files::invalid(&place, error))?;
        files::write(&place, edit(text)?.as_bytes())?;
        written.files.push(path);
        Ok(())
    }

    pub(super) fn create(&self, path: RepoPath, text: &str, written: &mut Written) -> Result<()> {
        if files::create(&self.place(&path)?, text.as_bytes())? {
            written.files.push(path);
        }
        Ok(())
    }

    /// Where a path is in the work tree. A checked-out link could lead anywhere, so none is written through.
    pub fn place(&self, path: &RepoPath) -> Result<PathBuf> {
        let root =
            self.repo.root().ok_or_else(|| Error::cannot("this needs a work tree, and the repository is bare"))?;
        let place = root.join(bstr::ByteSlice::to_path(path.as_bytes()).map_err(Error::cannot)?);
        match place.ancestors().take_while(|step| *step != root).find(|step| step.is_symlink()) {
            Some(link) => Err(files::invalid(link, "it is a link, and Countersign's documents must be plain files")),
            None => Ok(place),
        }
    }
}

/// The gate blocks two paths that differ only in letter case, and some file systems cannot hold both.
fn refuse_other_case(place: &Path) -> Result<()> {
    let name = place.file_name().unwrap_or_default();
    let siblings = place.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    match siblings.map(|entry| entry.file_name()).find(|other| other != name && other.eq_ignore_ascii_case(name)) {
        Some(other) => Err(files::invalid(place, format!("{} is there already. Use its letter case", other.display()))),
        None => Ok(()),
    }
}

/// `text` with `addition` after it, in the line endings that it already has.
pub(super) fn appended(text: String, addition: &str) -> String {
    let addition = if text.ends_with('\n') { addition.to_owned() } else { format!("\n{addition}") };
    let addition = if text.contains("\r\n") { addition.replace("\r\n", "\n").replace('\n', "\r\n") } else { addition };
    text + &addition
}

/// Five random characters, so that parallel branches do not pick the same ids.
fn random_prefix() -> Result<String> {
    let mut bytes = [0; 5];
    getrandom::fill(&mut bytes).map_err(Error::cannot)?;
    Ok(base32(&bytes))
}

/// One character of Crockford's base 32 for each byte.
pub(super) fn base32(bytes: &[u8]) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
}
