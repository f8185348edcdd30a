//! Drafting specs for code that has none.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Excerpt, MAX_QUESTION_BYTES, Question, Withheld,
    consult::Consultation,
    reverse::{DraftSpec, Material},
    sendable::Sendable,
};
use crate::{
    documents::{MAX_DOCUMENT_BYTES, Specification},
    names::RepoPath,
    tools::trace::{
        Project,
        source::{Scanner, tests_in},
    },
    workflow::{Error, Result, files},
};

/// The source files that a draft is made from.
pub struct DraftSources<'a> {
    project: &'a Project,
    material: Material,
    withheld: BTreeSet<Withheld>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Prompt {
    pub prompt: String,
    pub files: Vec<RepoPath>,
    pub withheld: BTreeSet<Withheld>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Reversed {
    pub specs: Vec<WrittenDraft>,
    /// The criteria that no test is named for.
    pub gaps: Vec<Gap>,
    /// The criteria that cite no real line, and are left out.
    pub discarded: Vec<String>,
    pub withheld: BTreeSet<Withheld>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct WrittenDraft {
    pub path: RepoPath,
    pub title: String,
    pub criteria: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Gap {
    pub id: String,
    pub text: String,
    /// The name that was given, and that is not exactly one test's.
    pub removed_test: Option<String>,
}

impl Project {
    /// The source files at or below `places`. By default those of the whole project, less hidden ones.
    pub fn survey(&self, places: &[PathBuf]) -> Result<DraftSources<'_>> {
        let inside = |place: &PathBuf| match dunce::canonicalize(place).map_err(files::at(place))? {
            whole if whole.starts_with(&self.root) => Ok(whole),
            _ => Err(files::invalid(place, "it is outside the project")),
        };
        let places = places.iter().map(inside).collect::<Result<Vec<_>>>()?;
        let is_wanted = |path: &RepoPath| match places.as_slice() {
            [] => !path.components().any(|name| name.starts_with(b".")),
            places => places.iter().any(|place| self.on_disk(path).starts_with(place)),
        };
        let (mut sendable, mut material) = (Sendable::of(self)?, Material::default());
        let sources = sendable.paths.iter().filter(|path| Scanner::reads(&path.file_name().to_str_lossy()));
        let named = places.iter().filter(|place| place.is_file()).map(|place| self.path_of(place));
        for path in sources.filter(|path| is_wanted(path)).cloned().chain(named).collect::<BTreeSet<_>>() {
            let Some(content) = sendable.read(&path) else { continue };
            material.files.push(Excerpt::of_file(&path, &content, 1..=usize::MAX));
            material.tests.extend(tests_in(&path, &content).into_iter().map(|(test, _)| (path.clone(), test)));
        }
        if material.files.is_empty() {
            let reasons: String = sendable.withheld.iter().map(|it| format!("\n{}: {}", it.path, it.reason)).collect();
            return Err(Error::cannot(format!("there is no source file that may be sent{reasons}")));
        }
        Ok(DraftSources { project: self, material, withheld: sendable.withheld })
    }
}

impl DraftSources<'_> {
    fn question(&self) -> Result<Question> {
        let question = self.material.question();
        match question.material.len() {
            ..=MAX_QUESTION_BYTES => Ok(question),
            size => Err(Error::cannot(format!(
                "the source comes to {size} bytes, and the limit is {MAX_QUESTION_BYTES}; name fewer files or folders"
            ))),
        }
    }

    /// What [`Self::ask`] would send.
    pub fn prompt(self) -> Result<Prompt> {
        let Question { instructions, material, .. } = self.question()?;
        let files = self.material.files.into_iter().map(|file| file.path).collect();
        Ok(Prompt { prompt: format!("{instructions}\n\n{material}"), files, withheld: self.withheld })
    }

    pub fn ask(self, consultation: &mut Consultation, folder: Option<&Path>) -> Result<Reversed> {
        let (question, folder) = (self.question()?, self.folder(folder)?);
        consultation.begin(1)?;
        let answer = consultation.model.ask(&question).map_err(Error::cannot)?.map_err(Error::cannot)?;
        self.write(&answer, &folder)
    }

    /// Takes the answer from a file, and checks it like any other.
    pub fn import(self, answer: &Path, folder: Option<&Path>) -> Result<Reversed> {
        let (bytes, folder) = (files::read(answer, MAX_DOCUMENT_BYTES)?, self.folder(folder)?);
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => self.write(&text, &folder),
            (_, _, true) => Err(files::invalid(answer, "it is not UTF-8")),
        }
    }

    /// A checked-out link could lead anywhere, so one is written through only if it was named.
    fn folder(&self, named: Option<&Path>) -> Result<PathBuf> {
        let folder = named.map_or_else(|| self.project.root.join("specs"), Path::to_owned);
        if named.is_none() && folder.is_symlink() {
            return Err(files::invalid(&folder, "it is a link; name a folder with --out"));
        }
        if folder.exists() && !folder.is_dir() {
            return Err(files::invalid(&folder, "it is not a folder"));
        }
        Ok(folder)
    }

    fn write(self, answer: &str, folder: &Path) -> Result<Reversed> {
        let drafts = self.material.read(answer).map_err(Error::cannot)?;
        if drafts.specs.is_empty() {
            return Err(Error::cannot("no criterion of the answer cites a real line, so nothing was written"));
        }
        let (mut specs, mut gaps, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
        for mut spec in drafts.specs {
            let path = create(folder, &mut spec, &mut taken)?;
            let untested = (1..).zip(&spec.criteria).filter(|(_, it)| it.test.is_none());
            gaps.extend(untested.map(|(position, it)| Gap {
                id: spec.id(position),
                text: it.text.clone(),
                removed_test: it.removed_test.clone(),
            }));
            specs.push(WrittenDraft {
                path: self.project.path_of(&path),
                title: spec.title,
                criteria: spec.criteria.len(),
            });
        }
        Ok(Reversed { specs, gaps, discarded: drafts.discarded, withheld: self.withheld })
    }
}

/// Replaces no file: a name that is in use gets a number, unless its file holds this very draft.
fn create(folder: &Path, spec: &mut DraftSpec, taken: &mut HashSet<String>) -> Result<PathBuf> {
    let (wanted, mut number) = (spec.name.clone(), 1_usize);
    loop {
        if taken.insert(spec.name.clone()) {
            let (path, text) = (folder.join(format!("{}.spec.md", spec.name)), spec.to_markdown());
            Specification::parse(text.as_bytes()).map_err(|problem| files::invalid(&path, problem))?;
            if files::create(&path, text.as_bytes())? || fs::read(&path).is_ok_and(|held| held == text.as_bytes()) {
                return Ok(path);
            }
        }
        number += 1;
        spec.name = format!("{wanted}-{number}");
    }
}
