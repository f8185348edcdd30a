//! Reading objects, each checked against its id.

use std::{
    collections::HashMap,
    io::{self, BufRead},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use bstr::ByteSlice;
use gix::objs::{CommitRef, Exists, Find, FindHeader, Header, Kind, TagRefIter};
use tempfile::TempDir;

use super::{
    Commit, Context, GitError, Item, Result, Tree, from_gix, inflate,
    recent::{Parsed, Recent},
    store::{MAX_SMALL_BYTES, Store},
    stream::{self, MAX_TREE_OR_COMMIT_BYTES, forged, too_large},
    to_gix,
};
use crate::{
    names::{Digest, GitId, Identity, Timestamp},
    threads::Helper,
};

/// A tree of this size takes longer to read than a thread takes to start.
const HUGE_TREE_BYTES: u64 = 64 << 10;
/// An abridged object up to this size is kept, since making it again means hashing all of the original.
const MAX_KEPT_ABRIDGED_BYTES: usize = 64 << 10;

/// A handle on the object store. Clones share its caches and take turns; [`Objects::map`] works in parallel.
#[derive(Clone)]
pub struct Objects {
    shared: Arc<Mutex<Store>>,
    /// Shared with every thread, so that only one at a time reads a large object whole.
    unbounded: Arc<Mutex<gix::OdbHandle>>,
    pub(super) format: gix::hash::Kind,
    /// Shared with every thread.
    recent: Recent,
    /// Shared with every thread, so that no large blob is read twice.
    pub(super) large_digests: Arc<Mutex<HashMap<GitId, Digest>>>,
    abridged: Arc<Mutex<HashMap<GitId, Vec<u8>>>>,
    may_abridge: bool,
    /// What to suggest when an object is missing.
    fetch_command: Option<&'static str>,
    /// Lists the folders of objects that the environment names, and is removed with the last handle.
    _list_of_folders: Option<Arc<TempDir>>,
}

impl Objects {
    pub(super) fn of(
        repo: &gix::Repository,
        fetch_command: Option<&'static str>,
        list: Option<Arc<TempDir>>,
    ) -> Result<Self> {
        let mut unbounded = repo.objects.clone();
        unbounded.ignore_replacements = true;
        Ok(Self {
            shared: Arc::new(Store::of(repo)?.into()),
            unbounded: Arc::new(unbounded.into()),
            format: repo.object_hash(),
            recent: Recent::default(),
            large_digests: Arc::default(),
            abridged: Arc::default(),
            may_abridge: false,
            fetch_command,
            _list_of_folders: list,
        })
    }

    /// These objects, and those that `handle` holds in memory.
    pub(super) fn with_memory_of(&self, handle: &mut gix::OdbHandle) -> Self {
        let objects = Self { recent: Recent::default(), ..self.for_another_thread() };
        objects.store().handle.set_object_memory(handle.take_object_memory().unwrap_or_default());
        objects
    }

    /// The same objects, through a handle that need not wait for this one.
    pub(super) fn for_another_thread(&self) -> Self {
        Self { shared: Arc::new(self.store().fork().into()), ..self.clone() }
    }

    /// The same objects, but a commit or tree that is over the limit is abridged where it would be refused. This is for
    /// the ledger: it needs no commit message or long name, and an oversized commit there can never be removed.
    pub fn abridging(&self) -> Self {
        Self { may_abridge: true, ..self.clone() }
    }

    /// Every folder that objects are read from.
    pub(super) fn folders(&self) -> Result<Vec<PathBuf>> {
        let store = self.store().handle.store();
        let alternates = store.alternate_db_paths().context(|| "cannot list the folders of objects".into())?;
        Ok([vec![store.path().to_owned()], alternates].concat())
    }

    /// For gix to read the same objects itself, whatever their size.
    pub(super) fn handle(&self) -> gix::OdbHandle {
        let mut handle = self.unbounded.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(memory) = self.store().fork().handle.take_object_memory() {
            handle.set_object_memory(memory);
        }
        handle
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn exists(&self, id: GitId) -> bool {
        to_gix(id).kind() == self.format && self.store().handle.exists(&to_gix(id))
    }

    pub fn blob(&self, id: GitId) -> Result<Vec<u8>> {
        self.read(id, Kind::Blob)
    }

    /// `None` if it is larger than `max_bytes`.
    pub fn small_blob(&self, id: GitId, max_bytes: usize) -> Result<Option<Vec<u8>>> {
        match self.small(id, Kind::Blob) {
            Some(bytes) => Ok(Some(bytes).filter(|bytes| bytes.len() <= max_bytes)),
            None => (self.size(id)? <= max_bytes as u64).then(|| self.blob(id)).transpose(),
        }
    }

    pub fn size(&self, id: GitId) -> Result<u64> {
        Ok(self.header(id)?.size)
    }

    /// Whether a tree or a commit is over the limit.
    pub fn is_oversized(&self, id: GitId) -> Result<bool> {
        Ok(self.size(id)? > MAX_TREE_OR_COMMIT_BYTES)
    }

    /// What the store says of an object, which is not checked against its id.
    pub(super) fn header(&self, id: GitId) -> Result<Header> {
        let look_up = || self.store().handle.try_header(&to_gix(id)).context(|| format!("cannot read object {id}"));
        let header = (to_gix(id).kind() == self.format).then(look_up).transpose()?;
        header.flatten().ok_or_else(|| self.missing(id))
    }

    fn size_as(&self, id: GitId, kind: Kind) -> Result<u64> {
        let header = self.header(id)?;
        if header.kind == kind { Ok(header.size) } else { Err(wrong_kind(id, header.kind, kind)) }
    }

    /// The commit that `id` is, or that it is a tag of.
    pub(super) fn peel_to_commit(&self, mut id: GitId) -> Result<Option<GitId>> {
        loop {
            match self.header(id)?.kind {
                Kind::Commit => return Ok(Some(id)),
                Kind::Tag => {
                    let target = TagRefIter::from_bytes(&self.read(id, Kind::Tag)?, self.format).target_id();
                    id = from_gix(target.context(|| format!("tag {id} is malformed"))?)?;
                }
                _ => return Ok(None),
            }
        }
    }

    pub fn tree(&self, id: GitId) -> Result<Arc<Tree>> {
        if let Some(tree) = self.recall_tree(id) {
            return Ok(tree);
        }
        // Git never needs to store the empty tree.
        if to_gix(id).is_empty_tree() {
            return Ok(Arc::default());
        }
        if let Some(bytes) = self.small(id, Kind::Tree) {
            return self.parse_tree(id, bytes);
        }
        if self.is_oversized(id)? {
            // It is not kept with the others, where a handle that may not abridge would find it.
            return Ok(Arc::new(Tree::parse(self.read(id, Kind::Tree)?, self.format, None)?));
        }
        self.parse_tree(id, self.load(id, Kind::Tree)?)
    }

    fn parse_tree(&self, id: GitId, bytes: Vec<u8>) -> Result<Arc<Tree>> {
        let mut store = self.store();
        let tree = Arc::new(Tree::parse(bytes, self.format, store.wide_trees())?);
        store.keep(id, &tree);
        // A search of the ledger reads each tree once.
        if !self.may_abridge {
            self.recent.keep(id, Parsed::Tree(Arc::clone(&tree)));
        }
        Ok(tree)
    }

    fn recall_tree(&self, id: GitId) -> Option<Arc<Tree>> {
        self.store().recall(id).or_else(|| match self.recent.get(id)? {
            Parsed::Tree(tree) => Some(tree),
            Parsed::Commit(_) => None,
        })
    }

    /// Where several versions of a folder are huge and yet to be read, reads them side by side, for [`Self::tree`] to
    /// find. Any failure is left for that to report.
    pub(super) fn read_ahead(&self, versions: impl IntoIterator<Item = GitId>) {
        let mut unread: Vec<GitId> = versions.into_iter().filter(|id| self.recall_tree(*id).is_none()).collect();
        unread.dedup();
        let [first, others @ ..] = unread.as_slice() else { return };
        if others.is_empty() || !self.size(*first).is_ok_and(|bytes| bytes >= HUGE_TREE_BYTES) {
            return;
        }
        let uncached = || {
            let objects = Self { may_abridge: false, ..self.for_another_thread() };
            objects.store().handle.unset_pack_cache();
            objects
        };
        thread::scope(|scope| {
            let start = |&id| Helper::start(scope, move || Some((id, uncached().tree(id).ok()?)));
            let helpers: Vec<_> = others.iter().flat_map(start).collect();
            let bytes = uncached().read(*first, Kind::Tree);
            for (id, tree) in helpers.into_iter().filter_map(Helper::finish) {
                self.store().keep(id, &tree);
            }
            // Last, since it is quick to parse a tree beside one like it.
            drop(bytes.and_then(|bytes| self.parse_tree(*first, bytes)));
        });
    }

    /// What is in `item`, which is nothing unless it is a folder.
    pub fn folder(&self, item: Option<Item>) -> Result<Arc<Tree>> {
        item.filter(|item| item.is_folder()).map_or_else(|| Ok(Arc::default()), |item| self.tree(item.id))
    }

    pub fn empty_tree(&self) -> Result<GitId> {
        from_gix(gix::ObjectId::empty_tree(self.format))
    }

    /// Everyone whom a commit names as its author or committer, or anywhere in its message as an author. A squash lists
    /// the authors of its commits there. Either a name or an address may be what a policy calls them.
    pub fn contributors(&self, commit: GitId) -> Result<Vec<Identity>> {
        let text = self.read(commit, Kind::Commit)?.to_str_lossy().to_ascii_lowercase();
        let (header, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let people = [(header, ["author ", "committer "]), (message, ["author:", "co-authored-by:"])];
        let people = people.into_iter().flat_map(|(part, labels)| {
            part.lines().filter_map(move |line| labels.iter().find_map(|label| line.trim_start().strip_prefix(label)))
        });
        Ok(people.flat_map(|person| person.split(['<', '>'])).filter_map(|name| name.parse().ok()).collect())
    }

    pub fn commit(&self, id: GitId) -> Result<Commit> {
        if let Some(Parsed::Commit(commit)) = self.recent.get(id) {
            return Ok(Commit::clone(&commit));
        }
        // A large one may be abridged, and so is not kept for other handles to find.
        let Some(bytes) = self.small(id, Kind::Commit) else {
            return self.parse_commit(id, &self.read(id, Kind::Commit)?);
        };
        self.parse_commit(id, &bytes).inspect(|commit| self.recent.keep(id, Parsed::Commit(Arc::new(commit.clone()))))
    }

    fn parse_commit(&self, id: GitId, bytes: &[u8]) -> Result<Commit> {
        let Ok(commit) = CommitRef::from_bytes(bytes, self.format) else {
            return links_only(id, bytes).ok_or_else(|| GitError(format!("commit {id} is malformed")));
        };
        let author = commit.author.rfind(">").map_or(commit.author, |end| &commit.author[..=end]);
        let co_authors = commit.co_authored_by_trailers().map(|trailer| trailer.value.to_string());
        Ok(Commit {
            id,
            tree: from_gix(commit.tree())?,
            parents: commit.parents().map(from_gix).collect::<Result<_>>()?,
            time: Timestamp::from_unix(commit.time().map_or(0, |time| time.seconds)),
            authors: [author.to_str_lossy().into_owned()].into_iter().chain(co_authors).collect(),
            summary: commit.message_summary().to_string(),
        })
    }

    fn read(&self, id: GitId, kind: Kind) -> Result<Vec<u8>> {
        if kind == Kind::Blob || !self.is_oversized(id)? {
            return self.load(id, kind);
        }
        if !self.may_abridge {
            return Err(too_large(id, kind));
        }
        self.size_as(id, kind)?;
        let mut known = self.abridged.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes = known.remove(&id).map_or_else(|| self.abridge(id, kind), Ok)?;
        known.extend((bytes.len() <= MAX_KEPT_ABRIDGED_BYTES).then(|| (id, bytes.clone())));
        Ok(bytes)
    }

    fn abridge(&self, id: GitId, kind: Kind) -> Result<Vec<u8>> {
        self.stream(id, kind, |content| stream::abridge(content, id, kind))?.ok_or_else(|| {
            GitError(format!("{}, even when abridged. Run `countersign ledger repair`", too_large(id, kind)))
        })
    }

    /// Streams the object to `read`, and returns its result only if the whole content hashes to `id`.
    pub(super) fn stream<T>(
        &self,
        id: GitId,
        kind: Kind,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T> {
        let size = self.size_as(id, kind)?;
        let content =
            match inflate::open(&self.folders()?, to_gix(id)).context(|| format!("cannot read object {id}"))? {
                Some(content) => content,
                // A snapshot's objects are in memory already.
                None => Box::new(io::Cursor::new(self.load(id, kind)?)),
            };
        stream::read_checked(id, Header { kind, size }, content, read)
    }

    /// `None` if it is large, or if anything is wrong with it. Reading it with more care then says what.
    pub(super) fn small(&self, id: GitId, kind: Kind) -> Option<Vec<u8>> {
        let found = (to_gix(id).kind() == self.format).then(|| find(&self.store().handle, id, kind))?;
        found.ok().flatten().filter(|bytes| bytes.len() <= MAX_SMALL_BYTES)
    }

    /// The whole object, whatever its size.
    fn load(&self, id: GitId, kind: Kind) -> Result<Vec<u8>> {
        let if_small = find(&self.store().handle, id, kind);
        let found =
            if_small.or_else(|_| find(&self.unbounded.lock().unwrap_or_else(PoisonError::into_inner), id, kind));
        found?.ok_or_else(|| self.missing(id))
    }

    fn missing(&self, id: GitId) -> GitError {
        GitError(match self.fetch_command {
            Some(command) => format!(
                "object {id} is missing, as in a shallow or partial clone. Fetch the rest with `{command}`, \
                 or clone without --depth and --filter"
            ),
            None => format!("object {id} is missing. Fetch the branch that has it"),
        })
    }
}

fn find(handle: &gix::OdbHandle, id: GitId, kind: Kind) -> Result<Option<Vec<u8>>> {
    let mut buffer = Vec::new();
    let found = handle.try_find(&to_gix(id), &mut buffer).context(|| format!("cannot read object {id}"))?;
    let Some(object) = found else { return Ok(None) };
    if object.verify_checksum(&to_gix(id)).is_err() {
        return Err(forged(id));
    }
    if object.kind != kind {
        return Err(wrong_kind(id, object.kind, kind));
    }
    // The object is usually the whole buffer, and may be too large to copy.
    let length = object.data.len();
    let part = object.data.as_ptr().addr();
    buffer.drain(..part.saturating_sub(buffer.as_ptr().addr()).min(buffer.len()));
    buffer.truncate(length);
    Ok(Some(buffer))
}

/// Reads only the tree and parents of a malformed commit. Git accepts such a commit in a push, and it can never be
/// removed from the ledger, so refusing it would block for good.
fn links_only(id: GitId, bytes: &[u8]) -> Option<Commit> {
    let parse = |hex: &[u8]| from_gix(gix::ObjectId::from_hex(hex).ok()?).ok();
    let mut lines = bytes.split_str("\n");
    let tree = parse(lines.next()?.strip_prefix(b"tree ")?)?;
    let parents = lines.map_while(|line| line.strip_prefix(b"parent ")).map(parse).collect::<Option<_>>()?;
    Some(Commit { id, tree, parents, time: Timestamp::from_unix(0), authors: Vec::new(), summary: String::new() })
}

fn wrong_kind(id: GitId, found: Kind, wanted: Kind) -> GitError {
    GitError(format!("object {id} is a {found}, not a {wanted}"))
}
