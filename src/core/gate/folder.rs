//! Another tool's folder, as one tree has it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Files, Finding, Node, Side, Unreadable};
use crate::{
    documents::{FolderMember, MAX_DOCUMENT_BYTES, MAX_FOLDER_ENTRIES, Mistake, Problem, SpecFolder},
    findings::{self, Unfit},
    names::{Digest, PhaseKind, RepoPath},
};

#[derive(Debug, Clone)]
pub struct Folder {
    pub named: SpecFolder,
    /// There, or in OpenSpec's archive.
    pub lies_at: RepoPath,
    pub files: Vec<FolderFile>,
}

#[derive(Debug, Clone)]
pub struct FolderFile {
    pub path: RepoPath,
    pub signed_as: RepoPath,
    pub phase: PhaseKind,
    pub is_source: bool,
    /// Whether it is a plain file that is only there to be read.
    pub is_prose: bool,
    /// What the subject holds for it.
    pub(super) content: String,
}

/// What subjects hold for some files, by the names under which they are signed.
pub(super) type SignedText = BTreeMap<RepoPath, String>;

/// The files in which two texts differ.
pub(super) fn differing(one: &SignedText, other: &SignedText) -> BTreeSet<RepoPath> {
    one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path)).cloned().collect()
}

impl Folder {
    pub fn read(named: &SpecFolder, side: Side, files: &dyn Files) -> Result<Result<Self, Box<Finding>>, Unreadable> {
        Self::walk(named, side, files, FolderMember::is_source)
    }

    /// Only to compare it with another version: no file is searched for criteria. `None` if it cannot be read.
    pub(super) fn skim(named: &SpecFolder, side: Side, files: &dyn Files) -> Result<Option<Self>, Unreadable> {
        Ok(Self::walk(named, side, files, |_, _| false)?.ok())
    }

    /// It is empty if the folder cannot be read.
    pub(super) fn text_on(named: &SpecFolder, side: Side, files: &dyn Files) -> Result<SignedText, Unreadable> {
        Ok(Self::skim(named, side, files)?.map(|folder| folder.signed_text()).unwrap_or_default())
    }

    fn walk(
        named: &SpecFolder,
        side: Side,
        files: &dyn Files,
        is_source: fn(&FolderMember, &[u8]) -> bool,
    ) -> Result<Result<Self, Box<Finding>>, Unreadable> {
        let Some(lies_at) = Self::find(named, side, files)? else {
            return Ok(Err(findings::document_missing(named.path()).into()));
        };
        let unfit = |mistake| Ok(Err(findings::unfit(&lies_at, false, Unfit::Invalid(Problem::new(mistake))).into()));
        let (mut pending, mut found, mut count, mut says_what) = (files.list(side, &lies_at)?, Vec::new(), 0, false);
        while let Some(path) = pending.pop() {
            count += 1;
            if count + pending.len() > MAX_FOLDER_ENTRIES {
                return unfit(Mistake::CrowdedFolder { limit: MAX_FOLDER_ENTRIES });
            }
            let name = path.below(lies_at.as_bytes()).unwrap_or_default();
            let (member, signed_as) = (FolderMember::new(name), named.path().join(name));
            let (is_source, is_prose, content) = match files.read(side, &path, MAX_DOCUMENT_BYTES)? {
                Node::Folder => {
                    pending.extend(files.list(side, &path)?);
                    continue;
                }
                Node::File(bytes) => {
                    (is_source(&member, &bytes), member.is_prose(), Digest::of(member.as_signed(bytes)).to_string())
                }
                // A spec that is no plain file must block, and does so as a source.
                other => {
                    let version = files.version(side, &path)?.map(|version| version.to_string());
                    (is_source(&member, &other.into_content().unwrap_or_default()), false, version.unwrap_or_default())
                }
            };
            says_what |= member.says_what();
            found.push(FolderFile { path, signed_as, phase: member.phase(), is_source, is_prose, content });
        }
        if !says_what {
            return unfit(Mistake::NotSpecFolder);
        }
        found.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(Ok(Self { named: named.clone(), lies_at, files: found }))
    }

    pub(super) fn find(named: &SpecFolder, side: Side, files: &dyn Files) -> Result<Option<RepoPath>, Unreadable> {
        if files.exists(side, named.path())? {
            return Ok(Some(named.path().clone()));
        }
        let archived = named.archive().map(|archive| files.list(side, &archive)).transpose()?;
        Ok(named.archived_among(archived.unwrap_or_default()))
    }

    pub(super) fn signed_text(&self) -> SignedText {
        self.files.iter().map(|file| (file.signed_as.clone(), file.content.clone())).collect()
    }

    pub fn holds(&self, path: &RepoPath) -> bool {
        [self.named.path(), &self.lies_at].iter().any(|folder| path.below(folder.as_bytes()).is_some())
    }
}
