//! The folder in which OpenSpec, Spec Kit or Kiro keeps one change, and what each file in it is for.

use std::{fmt, str::FromStr};

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Place, Specification, paths};
use crate::names::{Expected, Invalid, PhaseKind, RepoPath};

/// The most files and folders that one may hold.
pub const MAX_FOLDER_ENTRIES: usize = 1000;

const PROPOSAL: &[u8] = b"proposal.md";
const SPECS: [&[u8]; 4] = [b"spec.md", b"requirements.md", b"bugfix.md", b"acceptance.md"];
const SETTINGS: [&[u8]; 2] = [b".openspec.yaml", b".config.kiro"];
/// Spec Kit writes it with the spec, before there is any plan.
const SPEC_CHECKLIST: &[u8] = b"checklists/requirements.md";

/// A folder as a delivery names it, even once OpenSpec has moved it to the archive.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct SpecFolder(RepoPath);

/// A file's path within such a folder, in lower case.
pub struct FolderMember(Vec<u8>);

impl SpecFolder {
    pub fn path(&self) -> &RepoPath {
        &self.0
    }

    /// The OpenSpec change that holds a file, unless that is in the archive.
    pub fn around(path: &RepoPath) -> Option<Self> {
        path.folders().map(Self).find(|folder| folder.root().is_some())
    }

    /// OpenSpec's own folder, if this is one of its changes.
    fn root(&self) -> Option<RepoPath> {
        let changes = self.0.folders().last()?;
        (changes.file_name() == b"changes" && self.0.file_name() != b"archive").then(|| changes.folders().last())?
    }

    /// Where `openspec archive` keeps such a change.
    pub fn archive(&self) -> Option<RepoPath> {
        Some(self.root()?.join("changes/archive"))
    }

    /// Where the specs that such a change edits are.
    pub fn main_specs(&self) -> Option<RepoPath> {
        Some(self.root()?.join("specs"))
    }

    /// The newest of the archive's folders that has its name.
    pub fn archived_among(&self, folders: impl IntoIterator<Item = RepoPath>) -> Option<RepoPath> {
        folders.into_iter().filter(|folder| self.is_archived_as(folder.file_name())).max()
    }

    fn is_archived_as(&self, name: &[u8]) -> bool {
        let own = self.0.file_name();
        undated(name).is_some_and(|rest| rest == own || name == own)
    }

    /// The spec that a delta of this change edits.
    pub fn main_spec_of(&self, delta: &RepoPath) -> Option<RepoPath> {
        let name = delta.below(self.0.join("specs").as_bytes()).filter(|name| name.ends_with(b"/spec.md"))?;
        Some(self.main_specs()?.join(name))
    }

    /// Whether a path is in it, in its place in the archive, or among the specs that it may edit.
    pub fn concerns(&self, path: &RepoPath) -> bool {
        let below = |folder: Option<RepoPath>| path.below(folder?.as_bytes());
        let archived = below(self.archive()).and_then(|rest| rest.split_str("/").next());
        path.below(self.0.as_bytes()).or(below(self.main_specs())).is_some()
            || archived.is_some_and(|name| self.is_archived_as(name))
    }
}

/// What follows the date that a name starts with.
fn undated(name: &[u8]) -> Option<&[u8]> {
    const DATE: &[u8] = b"0000-00-00-";
    let (date, rest) = name.split_at_checked(DATE.len())?;
    date.iter().map(|byte| if byte.is_ascii_digit() { b'0' } else { *byte }).eq(DATE.iter().copied()).then_some(rest)
}

impl FromStr for SpecFolder {
    type Err = Invalid;

    /// A folder in the archive stands for the change that it was.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let path = paths::in_project(text.trim().trim_end_matches(['/', '\\']))?;
        let archived = || {
            let archive = path.folders().last()?;
            let change = Self(archive.folders().last()?.join(undated(path.file_name())?));
            (change.archive() == Some(archive)).then_some(change)
        };
        let folder = archived().unwrap_or(Self(path));
        let is_plain =
            paths::in_project(&folder.to_string()).is_ok_and(|again| again == folder.0) && !text.contains('*');
        Some(folder)
            .filter(|it| is_plain && Place::of(&it.0) == Place::Project)
            .ok_or_else(|| Invalid::new(text, Expected::SpecFolder))
    }
}

impl fmt::Display for SpecFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_bytes().as_bstr().fmt(f)
    }
}

impl FolderMember {
    pub fn new(name: &[u8]) -> Self {
        Self(name.to_ascii_lowercase())
    }

    /// Product signs the proposal and the specs, and engineering whatever else is there.
    pub fn phase(&self) -> PhaseKind {
        let is_products = self.says_what() || SETTINGS.contains(&&*self.0) || self.0 == SPEC_CHECKLIST;
        if is_products { PhaseKind::Spec } else { PhaseKind::Plan }
    }

    /// Whether it says what is wanted. A folder with no such file describes no change.
    pub fn says_what(&self) -> bool {
        self.0 == PROPOSAL
            || SPECS.contains(&&*self.0)
            || self.0.starts_with(b"specs/")
            || self.0.ends_with(b".feature")
    }

    /// Whether it is only there to be read. Any other file may be run or built, so QA accepts it like code.
    pub fn is_prose(&self) -> bool {
        self.is_markdown() || SETTINGS.contains(&&*self.0)
    }

    pub fn is_markdown(&self) -> bool {
        self.0.ends_with(b".md") || self.0.ends_with(b".markdown")
    }

    /// Whether its criteria join the delivery. A spec's do. So do those of a proposal or of other Markdown among the
    /// specs, unless it is known to have none.
    pub fn is_source(&self, content: &[u8]) -> bool {
        let is_spec = SPECS.contains(&&*self.0)
            || ["spec.md", "spec.markdown", "spec.json", ".feature"].iter().any(|end| self.0.ends_with_str(end));
        let may_have_criteria = || !Specification::lines_like_criteria(content).is_ok_and(|lines| lines.is_empty());
        self.says_what() && (is_spec || (self.is_markdown() && may_have_criteria()))
    }

    /// What a signature binds of it. In a list of tasks or checks that leaves out the ticks. In a design they may
    /// mark a choice.
    pub fn as_signed(&self, mut content: Vec<u8>) -> Vec<u8> {
        if self.0 == b"tasks.md" || (self.0.starts_with(b"checklists/") && self.is_prose()) {
            content.split_mut(|byte| *byte == b'\n').for_each(untick);
        }
        content
    }
}

/// Kiro also marks a task as under way, with `-`, or as queued, with `~`.
fn untick(line: &mut [u8]) {
    let item = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start();
    let after_marker = match item.split_at(item.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
        ([], [b'-' | b'*' | b'+', rest @ ..]) | ([_, ..], [b'.' | b')', rest @ ..]) => rest.trim_ascii_start(),
        _ => return,
    };
    let at = line.len() - after_marker.len();
    if let Some([b'[', tick @ (b'x' | b'X' | b'-' | b'~'), b']', ..]) = line.get_mut(at..) {
        *tick = b' ';
    }
}
