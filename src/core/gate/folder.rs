//! Another tool's folder, as one tree has it.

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

impl Folder {
    pub fn read(named: &SpecFolder, side: Side, files: &dyn Files) -> Result<Result<Self, Box<Finding>>, Unreadable> {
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
                    (member.is_source(&bytes), member.is_prose(), Digest::of(member.as_signed(bytes)).to_string())
                }
                // A spec that is no plain file must block, and does so as a source.
                other => {
                    let version = files.version(side, &path)?.map(|version| version.to_string());
                    (member.is_source(&other.into_content().unwrap_or_default()), false, version.unwrap_or_default())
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

    pub fn holds(&self, path: &RepoPath) -> bool {
        [self.named.path(), &self.lies_at].iter().any(|folder| path.below(folder.as_bytes()).is_some())
    }
}
