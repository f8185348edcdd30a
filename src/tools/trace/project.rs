//! A folder of plain files: its specs, and what its deliveries say about them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt, fs,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde_with::SerializeDisplay;
use walkdir::WalkDir;

use super::{
    misfits::with_misfits,
    onspec_config::{self, OnSpecConfig},
};
use crate::{
    documents::{self, Clause, LivingSpec, MAX_DOCUMENT_BYTES, Plan, Problem, Spec, Specification, paths, reconcile},
    names::{Digest, Globs, Id, RepoPath, Slug},
    workflow::{Error, Result, files},
};

/// Where each tool keeps its specs. OpenSpec's archived changes lie one folder deeper, and so are left out.
const USUAL_PLACES: [&str; 17] = [
    ".countersign/specs/*.md",
    ".kiro/specs/**/requirements.md",
    ".specify/specs/*/spec.md",
    "kitty-specs/*/spec.md",
    "openspec/specs/**/spec.md",
    "openspec/changes/*/specs/**/spec.md",
    "specs/*/spec.md",
    "specs/**/*.spec.md",
    "specs/**/*.spec.json",
    "SPEC.md",
    "ACCEPTANCE.md",
    "spec.json",
    "features/**/*.feature",
    "specs/**/*.feature",
    "test/features/**/*.feature",
    "tests/features/**/*.feature",
    "src/test/resources/**/*.feature",
];

pub struct Project {
    pub root: PathBuf,
}

#[derive(Debug, Clone)]
pub struct SpecFile {
    pub path: RepoPath,
    pub spec: Specification,
}

/// A line of a file, written `file:line`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, JsonSchema)]
#[schemars(with = "String")]
pub struct FileLine {
    pub file: RepoPath,
    pub line: usize,
}

/// A delivery's documents.
pub(crate) struct DeliveryFolder {
    pub slug: Slug,
    pub spec: Spec,
    pub plan: Plan,
}

/// The tests that plans name for each criterion, and where.
pub(crate) type Proofs = HashMap<Id, Vec<(String, FileLine)>>;

pub(super) fn usual_places() -> Result<Globs> {
    Globs::new(USUAL_PLACES).map_err(Error::cannot)
}

/// The files and folders that hold the usual places.
pub(super) fn usual_tops() -> BTreeSet<&'static str> {
    USUAL_PLACES.iter().filter_map(|place| place.split("/*").next()).collect()
}

impl Project {
    /// The nearest folder, from `folder` up, that is a repository or has specs in a usual place. Else `folder` itself.
    pub fn around(folder: &Path) -> Result<Self> {
        // A `features` folder may lie anywhere.
        let tells_root = |spec: &RepoPath| !spec.as_bytes().ends_with(b".feature");
        for root in folder.ancestors() {
            let project = Self { root: root.into() };
            let is_inside_specs = root.ancestors().take(3).any(|it| it.ends_with("openspec") || it.ends_with(".kiro"));
            let is_marked = [".git", onspec_config::FILE].iter().any(|name| root.join(name).exists());
            if is_marked || (!is_inside_specs && project.usual_specs()?.iter().any(tells_root)) {
                return Ok(project);
            }
        }
        Ok(Self { root: folder.into() })
    }

    /// The specs named; or else those in the usual places and those that deliveries name. Ids are made distinct.
    pub fn specs(&self, named: &[PathBuf]) -> Result<Vec<SpecFile>> {
        let mut found = BTreeMap::new();
        for path in named {
            let whole = dunce::canonicalize(path).map_err(files::at(path)).or_else(|error| {
                // Such as the pipe that a shell's process substitution names.
                if path.exists() { Ok(path.clone()) } else { Err(error) }
            })?;
            found.insert(self.path_of(&whole), path.clone());
        }
        if named.is_empty() {
            found = self.all_specs(self.deliveries()?, self.configured_specs()?)?;
        }
        if found.is_empty() {
            let places = USUAL_PLACES.join(", ");
            return Err(Error::cannot(format!("no spec was found; name one with --spec\nlooked for {places}")));
        }
        if !named.is_empty() {
            return read_together(found);
        }
        let read = |(path, on_disk): (RepoPath, PathBuf)| {
            read_one((path.clone(), on_disk)).map_err(|error| self.discreetly(&path, error))
        };
        found.into_iter().map(read).collect::<Result<_>>().map(reconciled)
    }

    /// Whether [`Self::specs`] has any to find.
    #[cfg(feature = "strength")]
    pub fn has_specs(&self) -> Result<bool> {
        Ok(!self.all_specs(self.deliveries()?, self.configured_specs()?)?.is_empty())
    }

    /// An error may quote its file. A link in the project must not get a file from elsewhere quoted, to an agent or a log.
    fn discreetly(&self, path: &RepoPath, error: Error) -> Error {
        if self.leads_outside(path) {
            return Error::cannot(format!("{path}: it leads outside the project, to a file that does not read"));
        }
        error
    }

    fn leads_outside(&self, path: &RepoPath) -> bool {
        let is_hidden = |inside: &Path| inside.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        match (fs::canonicalize(self.on_disk(path)), fs::canonicalize(&self.root)) {
            (Ok(real), Ok(root)) => real.strip_prefix(&root).ok().is_none_or(is_hidden),
            _ => false,
        }
    }

    fn all_specs(
        &self,
        deliveries: Vec<DeliveryFolder>,
        configured: Vec<RepoPath>,
    ) -> Result<BTreeMap<RepoPath, PathBuf>> {
        let current =
            |spec: &Spec| Vec::from_iter(spec.sources.iter().filter(|it| !self.is_superseded(spec, it)).cloned());
        let sources = deliveries.iter().flat_map(|delivery| current(&delivery.spec));
        let all = sources.filter(|path| self.on_disk(path).is_file()).chain(self.usual_specs()?).chain(configured);
        Ok(all.map(|path| (path.clone(), self.on_disk(&path))).collect())
    }

    /// The ids that a delivery's criteria have among all of the project's specs, where those differ.
    pub(super) fn cited_as(&self, own: &[SpecFile]) -> Result<BTreeMap<Id, Id>> {
        if criteria(own).next().is_none() {
            return Ok(BTreeMap::new());
        }
        // Somebody else's unreadable draft declares nothing, and must not stop this delivery.
        let mut found =
            self.all_specs(self.deliveries().unwrap_or_default(), self.configured_specs().unwrap_or_default())?;
        found.extend(own.iter().map(|file| (file.path.clone(), self.on_disk(&file.path))));
        // Where another open change restates the same requirement, its ids mean the same scenarios.
        let capability =
            |file: &SpecFile| file.spec.delta.then(|| Some(file.path.folders().last()?.file_name().to_vec()))?;
        let restated: BTreeSet<_> = own.iter().filter_map(capability).collect();
        let is_rival = |file: &SpecFile| {
            own.iter().all(|it| it.path != file.path) && capability(file).is_some_and(|it| restated.contains(&it))
        };
        let all = reconciled(found.into_iter().flat_map(read_one).filter(|file| !is_rival(file)).collect());
        let by_place = by_place(&all);
        let pairs = criteria(own).filter_map(|(file, it)| Some((&it.id, *by_place.get(&(file, it.line, it.hash))?)));
        Ok(pairs.filter(|(own, whole)| own != whole).map(|(own, whole)| (own.clone(), whole.clone())).collect())
    }

    /// A delivery's listed requirements and its sources, with the ids that the gate gives them.
    pub(super) fn specs_of(&self, spec: &Spec) -> Result<Vec<SpecFile>> {
        let mut specs = self.sources_of(spec)?;
        let listed: BTreeSet<&Id> = spec.requirements.iter().collect();
        let own = spec.capability.as_ref().map(paths::living_spec);
        let mut living: Vec<RepoPath> = self.usual_specs()?.into_iter().filter(is_living).collect();
        living.sort_by_key(|path| Some(path) != own.as_ref());
        let mut seen = BTreeSet::new();
        for path in living {
            let whole = self.read(&path, LivingSpec::parse)?;
            let wanted = whole.requirements.iter().filter(|it| listed.contains(&it.id) && seen.insert(it.id.clone()));
            specs.push(SpecFile { path, spec: Specification::of_living(wanted) });
        }
        Ok(specs)
    }

    fn sources_of(&self, spec: &Spec) -> Result<Vec<SpecFile>> {
        read_together(spec.sources.iter().map(|path| (path.clone(), self.on_disk(path))).collect())
    }

    fn usual_specs(&self) -> Result<Vec<RepoPath>> {
        let tops = usual_tops().into_iter().map(|top| self.root.join(top)).filter(|top| top.exists());
        let (places, mut found) = (usual_places()?, Vec::new());
        for entry in tops.flat_map(WalkDir::new) {
            let entry = entry.map_err(Error::cannot)?;
            found
                .extend(Some(self.path_of(entry.path())).filter(|path| places.matches(path) && entry.path().is_file()));
        }
        Ok(found)
    }

    /// Those in the folder that onspec's settings name.
    fn configured_specs(&self) -> Result<Vec<RepoPath>> {
        let Some(bytes) = self.content(&RepoPath::new(onspec_config::FILE)) else { return Ok(Vec::new()) };
        let config = OnSpecConfig::parse(&bytes)?;
        let is_ours = |entry: &walkdir::DirEntry| entry.file_name() != ".git" && entry.file_name() != "node_modules";
        let top = config.spec_folder.iter().filter(|it| !self.leads_outside(it)).map(|it| self.on_disk(it));
        let mut found = Vec::new();
        for entry in top.filter(|top| top.exists()).flat_map(|top| WalkDir::new(top).into_iter().filter_entry(is_ours))
        {
            let entry = entry.map_err(Error::cannot)?;
            found.extend(Some(self.path_of(entry.path())).filter(|it| config.is_spec(it) && entry.path().is_file()));
        }
        Ok(found)
    }

    /// The deliveries, oldest first.
    pub(crate) fn deliveries(&self) -> Result<Vec<DeliveryFolder>> {
        let entries = fs::read_dir(self.root.join(paths::DELIVERIES)).into_iter().flatten().flatten();
        let slugs = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<Slug>().ok());
        let has_spec = |slug: &Slug| self.on_disk(&paths::spec(slug)).exists();
        let mut folders = slugs.filter(has_spec).map(|slug| self.delivery(&slug)).collect::<Result<Vec<_>>>()?;
        folders.sort_by(|one, other| (one.spec.created, &one.slug).cmp(&(other.spec.created, &other.slug)));
        Ok(folders)
    }

    pub(super) fn delivery(&self, slug: &Slug) -> Result<DeliveryFolder> {
        let has_plan = self.on_disk(&paths::plan(slug)).exists();
        let plan = has_plan.then(|| self.read(&paths::plan(slug), Plan::parse)).transpose()?.unwrap_or_default();
        let mut spec = self.read(&paths::spec(slug), Spec::parse)?;
        // A part's own plan names criteria of its parent's sources.
        if let Some(parent) = spec.implements.as_ref().and_then(|it| self.read(&paths::spec(it), Spec::parse).ok()) {
            (spec.capability, spec.requirements, spec.sources, spec.from) =
                (parent.capability, parent.requirements, parent.sources, parent.from);
        }
        spec.sources.extend(spec.from.iter().flat_map(|folder| self.sources_in(folder)));
        Ok(DeliveryFolder { slug: slug.clone(), spec, plan })
    }

    /// For each criterion of `specs`, the proofs of the newest delivery that has any. Landed plans cannot be edited, so
    /// that is how a test is renamed.
    pub(super) fn proofs(&self, deliveries: &[DeliveryFolder], specs: &[SpecFile]) -> Proofs {
        let by_place = by_place(specs);
        let living: BTreeSet<&Id> = criteria(specs).filter(|(file, _)| is_living(file)).map(|(_, it)| &it.id).collect();
        let mut proofs = Proofs::new();
        for DeliveryFolder { slug, spec, plan } in deliveries {
            // A source that has since moved or gone has nothing left to prove, unless it was archived into a main spec.
            let archived_as = self.archived_as(spec, specs);
            let sources = self.sources_of(spec).unwrap_or_default();
            let known_as =
                criteria(&sources).map(|(file, it)| (&it.id, by_place.get(&(file, it.line, it.hash)).copied()));
            let known_as: HashMap<&Id, Option<&Id>> = known_as.collect();
            let mut own = Proofs::new();
            for proof in &plan.proofs {
                let id =
                    known_as.get(&proof.criterion).copied().unwrap_or_else(|| living.get(&proof.criterion).copied());
                if let Some(id) = id.or_else(|| archived_as(&proof.criterion)) {
                    let place = FileLine { file: paths::plan(slug), line: proof.line };
                    own.entry(id.clone()).or_default().push((proof.test.clone(), place));
                }
            }
            proofs.extend(own);
        }
        proofs
    }

    pub(super) fn read<T>(&self, path: &RepoPath, parse: fn(&[u8]) -> std::result::Result<T, Problem>) -> Result<T> {
        if self.leads_outside(path) {
            return Err(Error::cannot(format!("{path}: it leads outside the project, and must be a plain file")));
        }
        let bytes = files::read(&self.on_disk(path), MAX_DOCUMENT_BYTES)?;
        parse(&bytes).map_err(|problem| Error::cannot(format!("{path}: {problem}")))
    }

    /// What a file that a spec names holds. As in the gate, it must be a plain file in the project.
    pub(crate) fn content(&self, path: &RepoPath) -> Option<Vec<u8>> {
        let on_disk = self.on_disk(path);
        let is_plain = fs::canonicalize(&on_disk).ok()? == fs::canonicalize(&self.root).ok()?.join(as_path(path));
        files::read(Some(&on_disk).filter(|it| is_plain && it.is_file())?, MAX_DOCUMENT_BYTES).ok()
    }

    pub(crate) fn on_disk(&self, path: &RepoPath) -> PathBuf {
        self.root.join(as_path(path))
    }

    pub(crate) fn path_of(&self, path: &Path) -> RepoPath {
        crate::platform::repo_path(path.strip_prefix(&self.root).unwrap_or(path))
    }
}

fn as_path(path: &RepoPath) -> std::borrow::Cow<'_, Path> {
    path.as_bytes().to_path_lossy()
}

pub(super) fn is_living(path: &RepoPath) -> bool {
    matches!(documents::Place::of(path), documents::Place::LivingSpec(_))
}

pub(super) fn criteria(specs: &[SpecFile]) -> impl Iterator<Item = (&RepoPath, &Clause)> {
    specs.iter().flat_map(|file| file.spec.criteria.iter().map(|criterion| (&file.path, criterion)))
}

/// Each criterion's id, by what stays the same whichever specs it is read with.
fn by_place(specs: &[SpecFile]) -> HashMap<(&RepoPath, usize, Digest), &Id> {
    criteria(specs).map(|(file, it)| ((file, it.line, it.hash), &it.id)).collect()
}

/// Specs that are given as text. They are named `spec-1`, `spec-2` and so on.
pub(super) fn specs_in(texts: &[String]) -> Result<Vec<SpecFile>> {
    let read = |(at, text): (usize, &String)| {
        let path = RepoPath::new(format!("spec-{}", at + 1));
        let spec = Specification::parse(text.as_bytes());
        Ok(SpecFile { spec: spec.map_err(|problem| Error::cannot(format!("{path}: {problem}")))?, path })
    };
    texts.iter().enumerate().map(read).collect::<Result<_>>().map(reconciled)
}

fn read_together(found: BTreeMap<RepoPath, PathBuf>) -> Result<Vec<SpecFile>> {
    found.into_iter().map(read_one).collect::<Result<_>>().map(reconciled)
}

fn read_one((path, on_disk): (RepoPath, PathBuf)) -> Result<SpecFile> {
    let bytes = files::read(&on_disk, MAX_DOCUMENT_BYTES)?;
    // A living spec is read as the gate reads it, and may have lost its last requirement.
    let spec = if is_living(&path) {
        LivingSpec::parse(&bytes).map(|living| Specification::of_living(&living.requirements))
    } else {
        Specification::parse(&bytes).map(|spec| with_misfits(spec, &on_disk, &bytes))
    };
    Ok(SpecFile { spec: spec.map_err(|problem| Error::cannot(format!("{path}: {problem}")))?, path })
}

fn reconciled(mut specs: Vec<SpecFile>) -> Vec<SpecFile> {
    reconcile(&mut specs.iter_mut().map(|file| (&file.path, &mut file.spec)).collect::<Vec<_>>());
    specs
}

impl fmt::Display for FileLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
