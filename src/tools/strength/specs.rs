//! Grading specs that no delivery names: the branch's, and for `no-regression` those of its merge base too.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs,
    path::{Component, Path, PathBuf},
};

use bstr::ByteSlice;

use super::{
    bound::{BoundCriterion, BoundSpecs},
    brief::find::GradedTree,
    engine::{Scheduler, Select, Ungraded, usually_ignored},
    options::{Overrides, ResultSource, RunSettings, project_to_mutate},
    regression::{BaseGrades, Comparison},
    results::with_scheduler,
};
use crate::{
    documents::{Config, MAX_DOCUMENT_BYTES, StrengthGate, StrengthRule, paths},
    gate::{strength_faults, strength_rule},
    git::{Item, ItemKind, Objects, Repo, Trees},
    names::{GitId, Globs, Id, RepoPath, Timestamp},
    platform,
    record::{Graded, Strength},
    tools::trace::{Project, read_spec},
    workflow::{Error, Result, Target, Workspace, files},
};

/// What to grade when there is no delivery.
pub struct Specs {
    /// By default, those that `trace` finds around `folder`.
    pub files: Vec<PathBuf>,
    pub folder: PathBuf,
    /// What is mutated. By default, all code but the tests.
    pub sources: Globs,
    pub reports: Globs,
    /// Whether a criterion may leave the specs without being struck out.
    pub allows_removal: bool,
    /// The gate where the settings ask for less, and no option overrides them.
    pub least_gate: StrengthGate,
}

pub struct GradedSpecs {
    pub graded: Vec<GradedTree>,
    pub base: Option<Comparison>,
}

/// One run, on a project that may be a folder of its repository.
struct Grading<'a> {
    workspace: &'a Workspace,
    objects: &'a Objects,
    project: &'a Project,
    specs: &'a Specs,
    select: Option<&'a str>,
}

pub fn is_in_repository(folder: &Path) -> bool {
    folder.ancestors().any(|above| above.join(".git").exists())
}

/// For the project around `folder`, which is in no repository. An empty one is made in `aside` to stand in.
pub fn without_git(folder: &Path, aside: &Path, now: Timestamp) -> Result<Workspace> {
    Ok(Workspace::of(Repo::aside(&Project::around(folder)?.root, aside, usually_ignored())?, now))
}

/// Whether the project has a policy, or has ever had a delivery.
pub fn works_by_deliveries(workspace: &Workspace, target: &Target) -> Result<bool> {
    if workspace.policy().is_some() {
        return Ok(true);
    }
    if let Some(head) = &target.head {
        let objects = workspace.repo.objects();
        let tree = objects.commit(workspace.repo.resolve(head)?)?.tree;
        return Ok(objects
            .folder(find(objects, tree, &RepoPath::new(paths::DELIVERIES))?)?
            .iter()
            .any(|it| it.1.is_folder()));
    }
    let entries = workspace.repo.root().and_then(|root| fs::read_dir(root.join(paths::DELIVERIES)).ok());
    Ok(entries.into_iter().flatten().flatten().any(|entry| entry.path().is_dir()))
}

/// Grades the criteria of specs in any dialect, on the work tree as it is unless `target` names a head.
pub fn grade_specs(
    workspace: &Workspace,
    target: &Target,
    specs: &Specs,
    overrides: &Overrides<'_>,
    settings: &RunSettings<'_>,
) -> Result<GradedSpecs> {
    let work_tree = workspace.repo.work_tree()?;
    let project = &specs.project(work_tree.root())?;
    let snapshot = target.head.is_none().then(|| work_tree.snapshot()).transpose()?;
    let objects = snapshot.as_ref().map_or(workspace.repo.objects(), |snapshot| &snapshot.objects);
    let grading = Grading { workspace, objects, project, specs, select: overrides.select };
    let head = || Ok::<_, Error>(workspace.repo.resolve(target.head.as_deref().unwrap_or("HEAD"))?);
    let (tree, bound) = match &snapshot {
        Some(snapshot) => (snapshot.tree, BoundSpecs::read(project, &specs.files)?),
        None => {
            let tree = objects.commit(head()?)?.tree;
            (tree, grading.read_head(tree)?)
        }
    };
    let (config, in_force) = grading.settings(target, tree)?;
    let rule = overrides.over(StrengthRule { gate: in_force.gate.max(specs.least_gate), ..in_force });
    let compares =
        rule.gate == StrengthGate::NoRegression || (rule.gate == StrengthGate::AllKept && target.base.is_some());
    let no_base = |cause| Error::cannot(format!("{} compares with a base in git, and found none: {cause}", rule.gate));
    let commit = compares.then(|| merge_base(workspace, target, head()?)).transpose().map_err(no_base)?;

    let mut base = None;
    let graded = with_scheduler(workspace, &project.root, tree, &config, settings, |scheduler| {
        // The base goes first, before any of the branch's code has run.
        let on_base = |commit: GitId| {
            let graded = grading.grade_base(scheduler, objects.commit(commit)?.tree, (tree, &bound), rule);
            graded.map_err(|cause| Error::cannot(format!("cannot grade the base, {}: {cause}", commit.short())))
        };
        let on_base = commit.map(on_base).transpose()?;
        let earlier = commit.zip(on_base.as_ref());
        let earlier = earlier.map(|(commit, (old, grades))| BaseGrades::new(commit, old, grades, &bound));
        let was = earlier.as_ref().map(BaseGrades::by_successor).unwrap_or_default();
        let mut strength = grading.grade(scheduler, tree, &bound, &was, rule)?;
        strength.baseline = Some(BTreeMap::new());
        let ids: Vec<&Id> = bound.to_grade().map(|it| &it.clause.id).collect();
        let mut findings = strength_faults(rule, &ids, Some(&strength));
        // A shard's grades are not whole.
        if let Some(earlier) = earlier.filter(|_| !matches!(settings.work, ResultSource::Shard(..))) {
            base = Some(earlier.compare(&strength, specs.allows_removal, &mut findings)?);
        }
        if ids.is_empty() && findings.is_empty() {
            return Err(Error::cannot("the specs have no criterion that rests on tests, so there is nothing to grade"));
        }
        let texts = bound.to_grade().map(|it| (it.clause.id.clone(), it.wording())).collect();
        Ok(vec![GradedTree { delivery: None, tree, strength, texts, findings }])
    })?;
    Ok(GradedSpecs { graded, base })
}

/// What landed on the base after the branch left it is not the branch's to answer for.
fn merge_base(workspace: &Workspace, target: &Target, head: GitId) -> Result<GitId> {
    let (objects, base) = (workspace.repo.objects(), workspace.base(target)?);
    match objects.divergence(&[head], &[base])?.merge_bases(objects)?[..] {
        [only] => Ok(only),
        [] => Err(Error::cannot(format!("{} and {} have no common ancestor", base.short(), head.short()))),
        _ => Err(Error::cannot("the branch has several merge bases. Merge the base into it")),
    }
}

impl Specs {
    /// The tests run in its root.
    pub fn project(&self, repository: &Path) -> Result<Project> {
        let [repository, folder] = [repository, &self.folder].map(|it| dunce::canonicalize(it).map_err(files::at(it)));
        let (repository, around) = (repository?, Project::around(&folder?)?);
        Ok(if self.files.is_empty() && around.root.starts_with(&repository) {
            around
        } else {
            Project { root: repository }
        })
    }
}

impl Grading<'_> {
    /// The base's, so that a branch cannot loosen them; or with no base, its own. Specs that are named have none.
    fn settings(&self, target: &Target, own: GitId) -> Result<(Config, StrengthRule)> {
        if !self.specs.files.is_empty() {
            return Ok((Config::default(), StrengthRule::new(StrengthGate::Off, None, None)));
        }
        let tree = match self.workspace.base(target) {
            Ok(base) => self.objects.commit(base)?.tree,
            Err(error) if target.base.is_some() => return Err(error),
            Err(_) => own,
        };
        let (path, mut config) = (paths::config(), Config::default());
        if let Some(file) = find(self.objects, tree, &path)? {
            let too_large = || Error::cannot(format!("{path} is larger than the limit of {MAX_DOCUMENT_BYTES} bytes"));
            let text = self.objects.small_blob(file.id, MAX_DOCUMENT_BYTES)?.ok_or_else(too_large)?;
            config = Config::parse(&text).map_err(|problem| Error::cannot(format!("{path}: {problem}")))?;
        }
        let rule = strength_rule(self.workspace.policy(), &config);
        Ok((config, rule))
    }

    /// A criterion meets the mutants that it met on the base, so that deleting a test does not take them away.
    fn grade(
        &self,
        scheduler: &mut Scheduler<'_>,
        tree: GitId,
        bound: &BoundSpecs,
        on_base: &HashMap<&Id, &Graded>,
        rule: StrengthRule,
    ) -> Result<Strength> {
        let ungraded = |BoundCriterion { clause, named, .. }: &BoundCriterion| Ungraded {
            tried: on_base.get(&clause.id).map(|graded| graded.tried.clone()).unwrap_or_default(),
            ..Ungraded::new(clause.id.clone(), named.clone())
        };
        let to_grade: Vec<_> = bound.to_grade().map(ungraded).collect();
        let Specs { sources, reports, .. } = self.specs;
        let is_wanted = |path: &RepoPath| sources.is_empty() || sources.matches(path);
        let (tree, citations) = (self.own_part(tree)?, bound.citations.clone());
        let mut project =
            project_to_mutate(self.workspace, self.objects, tree, citations, &is_wanted, &|_, _| Ok(Vec::new()))?;
        project.root = &self.project.root;
        let select = self.select.map_or_else(|| Select::usual(&project), Select::new)?;
        (project.select, project.reports) = (select, reports.clone());
        Ok(scheduler.assess(&project, &to_grade, rule)?)
    }

    fn grade_base(
        &self,
        scheduler: &mut Scheduler<'_>,
        tree: GitId,
        branch: (GitId, &BoundSpecs),
        rule: StrengthRule,
    ) -> Result<(BoundSpecs, Vec<Graded>)> {
        let bound = self.read_base(tree, branch)?;
        if bound.to_grade().next().is_none() {
            return Ok((bound, Vec::new()));
        }
        match scheduler.unsharded(|scheduler| self.grade(scheduler, tree, &bound, &HashMap::new(), rule)) {
            Ok(strength) => Ok((bound, strength.criteria)),
            // Specs may land before there is any code or test to run.
            Err(_) if !bound.criteria.iter().any(BoundCriterion::has_tests) => Ok((bound, Vec::new())),
            Err(error) => Err(error),
        }
    }

    fn read_head(&self, tree: GitId) -> Result<BoundSpecs> {
        let (_folder, copy) = self.copy(tree)?;
        BoundSpecs::read(&copy, &self.named_in(&copy)?)
    }

    /// A named spec that the base lacks is new, unless the branch deletes a file with some of the same criteria.
    fn read_base(&self, tree: GitId, (branch, bound): (GitId, &BoundSpecs)) -> Result<BoundSpecs> {
        let (_folder, copy) = self.copy(tree)?;
        let (mut files, new): (Vec<_>, Vec<_>) = self.named_in(&copy)?.into_iter().partition(|file| file.exists());
        if !new.is_empty() {
            let wordings: HashSet<_> = bound.criteria.iter().map(|it| it.clause.hash).collect();
            let was_moved = |file: &PathBuf| {
                read_spec(file).is_ok_and(|spec| spec.criteria.iter().any(|it| wordings.contains(&it.hash)))
            };
            let deleted = self.objects.diff(tree, branch)?.into_iter().filter(|file| file.new.is_none());
            files.extend(deleted.map(|file| copy.on_disk(&file.path)).filter(was_moved));
        }
        let has_specs = if self.specs.files.is_empty() { copy.has_specs()? } else { !files.is_empty() };
        if has_specs { BoundSpecs::read(&copy, &files) } else { Ok(BoundSpecs::default()) }
    }

    fn named_in(&self, copy: &Project) -> Result<Vec<PathBuf>> {
        let in_copy = |file: &PathBuf| {
            let whole = dunce::canonicalize(file).map_err(files::at(file))?;
            let outside = |_| files::invalid(file, "it is outside the repository, so no commit holds it");
            Ok(copy.root.join(whole.strip_prefix(&self.project.root).map_err(outside)?))
        };
        self.specs.files.iter().map(in_copy).collect()
    }

    /// The project's folder in a tree of the whole repository.
    fn own_part(&self, tree: GitId) -> Result<GitId> {
        let root = self.workspace.repo.work_tree()?.root().to_owned();
        let root = dunce::canonicalize(&root).map_err(files::at(&root))?;
        let inside = self.project.root.strip_prefix(&root).unwrap_or(Path::new(""));
        if inside.as_os_str().is_empty() {
            return Ok(tree);
        }
        let folder = find(self.objects, tree, &platform::repo_path(inside))?.filter(|item| item.is_folder());
        Ok(folder.map_or_else(|| self.objects.empty_tree(), |item| Ok(item.id))?)
    }

    /// The project as a commit has it, in a temporary folder, for `trace` to read.
    fn copy(&self, tree: GitId) -> Result<(tempfile::TempDir, Project)> {
        let folder = platform::private_folder().map_err(Error::cannot)?;
        let copy = Project { root: dunce::canonicalize(folder.path()).map_err(Error::cannot)? };
        let mut links = Vec::new();
        for file in self.objects.diff(self.objects.empty_tree()?, self.own_part(tree)?)? {
            let Some(item) = file.new.filter(|item| item.kind != ItemKind::Submodule) else { continue };
            let is_name =
                |part: Component<'_>| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
            if !file.path.as_bytes().to_path_lossy().components().all(is_name) {
                return Err(Error::cannot(format!("{} is no path that git would check out", file.path)));
            }
            let (place, content) = (copy.on_disk(&file.path), self.objects.blob(item.id)?);
            place.parent().map_or(Ok(()), fs::create_dir_all).map_err(files::at(&place))?;
            match item.kind {
                ItemKind::Link => links.push((place, content)),
                _ => fs::write(&place, content).map_err(files::at(&place))?,
            }
        }
        // They come last, so that nothing is written through one.
        for (place, target) in links {
            platform::symlink(&target.to_path_lossy(), &place).map_err(files::at(&place))?;
        }
        Ok((folder, copy))
    }
}

fn find(objects: &Objects, tree: GitId, path: &RepoPath) -> Result<Option<Item>> {
    Ok(Trees::single(objects.clone(), tree, tree).find(tree, path)?)
}
