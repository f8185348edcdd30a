//! Reading the records of some deliveries, from the ledger and from folders.

use std::{collections::BTreeSet, fs};

use super::Loader;
use crate::{
    Error, Result,
    gate::{Ledger, could_count},
    git::{self, Objects, Repo},
    ledger::{self, File, Reader},
    names::{GitId, Slug},
    record::{AnyRecord, Approval, Defect, Draft, MAX_RECORD_BYTES, Record, Records, Sealed},
};

/// How far back the ledger is read. Each reach takes in the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Only its tips. A withdrawal may have been deleted from those, so that is too little for a verdict.
    Tips,
    /// Its tips, and every commit since the checkpoint of each approval. That finds any withdrawal, so it is enough for
    /// a verdict that passes.
    SinceApprovals,
    /// Also the records that were deleted lately.
    Recent,
    /// Also the records that were ever deleted, as far as this clone can tell. That is for a verdict that lacks one.
    Deleted,
    /// Every commit. It fails if this clone lacks one.
    Whole,
}

/// What has been read about some deliveries.
pub struct RecordSet {
    pub ledger: Ledger,
    /// The ledger's files that those records came from.
    pub(crate) files: Vec<File>,
    pub(super) reach: Reach,
    /// Whether it was read for many branches at once, to be shown and not to be relied on.
    pub(super) is_surveyed: bool,
    /// The deliveries with a record that only the history holds, other than an objection.
    pub(super) with_losses: BTreeSet<Slug>,
    reader: Reader,
    objects: Objects,
}

impl Loader<'_> {
    pub fn records<'s>(
        &self,
        objects: &Objects,
        deliveries: impl IntoIterator<Item = &'s Slug>,
        reach: Reach,
    ) -> Result<RecordSet> {
        let mut set = self.resume(objects, deliveries.into_iter().map(|it| (it.clone(), Default::default())).collect());
        (set.reach, set.is_surveyed) = (Reach::Tips, false);
        self.read_folders(&mut set.ledger)?;
        let present = set.reader.present()?;
        set.add(present)?;
        self.read_back(&mut set, reach)?;
        self.note_spared(&mut set).map(|()| set)
    }

    /// An approval is spared only on a step that has landed, whose loader knows the other versions. Open work pays for
    /// the search only if such a key has objected to it.
    fn note_spared(&self, set: &mut RecordSet) -> Result<()> {
        let Some((anchor, policy)) = self.anchor.zip(self.policy.filter(|it| !it.good_until.is_empty())) else {
            return Ok(());
        };
        let objections = set.ledger.values().flat_map(|records| &records.objections).filter_map(Record::verified);
        let has_objected = objections.flat_map(|it| it.keys()).any(|key| policy.was_once_good(key));
        if has_objected || !policy.other_versions.digests.is_empty() {
            anchor.note_spared(&set.objects, &mut set.ledger)?;
        }
        Ok(())
    }

    /// A set of records that have been read already, as far as [`Reach::Deleted`].
    pub(super) fn resume(&self, objects: &Objects, ledger: Ledger) -> RecordSet {
        let reader = Reader::new(objects, &self.ledger_tips, ledger.keys()).with_cache(self.cache.clone());
        RecordSet {
            ledger,
            files: Vec::new(),
            reach: Reach::Deleted,
            is_surveyed: true,
            with_losses: BTreeSet::new(),
            reader,
            objects: objects.clone(),
        }
    }

    /// The records about a delivery, other than `own`, that the ledger has gained since this loader was made.
    pub fn gained(&self, repo: &Repo, own: &Sealed) -> Result<Records> {
        let reader = Reader::new(repo.objects(), &self.ledger_tips, [&own.delivery]);
        let mut files = reader.gained_by(&ledger::LedgerTips::of(repo)?).map_err(may_hide_withdrawal)?;
        let own = ledger::path_of(own);
        files.retain(|file| file.path != own);
        let mut records = Records::default();
        for (file, record) in ledger::open_all(repo.objects(), files)? {
            records.add(&file.path.to_string(), record);
        }
        Ok(records)
    }

    /// Reads further back. Returns whether that found anything.
    pub fn extend(&self, set: &mut RecordSet, reach: Reach) -> Result<bool> {
        let has_found = self.read_back(set, reach)?;
        if has_found { self.note_spared(set).map(|()| true) } else { Ok(false) }
    }

    fn read_back(&self, set: &mut RecordSet, reach: Reach) -> Result<bool> {
        let found = match reach {
            _ if reach <= set.reach => return Ok(false),
            Reach::Tips | Reach::SinceApprovals => Vec::new(),
            // If the history is not here, the record stays lacking and the verdict stays blocked.
            Reach::Recent => set.reader.recent().unwrap_or_default(),
            Reach::Deleted => (self.searched_to(&set.ledger).and_then(|checkpoints| set.reader.held_at(&checkpoints)))
                .unwrap_or_else(|| set.reader.since(None).unwrap_or_default()),
            Reach::Whole => set.reader.since(None).map_err(|cause| {
                Error::cannot(format!("this needs the ledger's whole history. Run `countersign sync`: {cause}"))
            })?,
        };
        set.reach = reach;
        let has_found = !found.is_empty();
        self.add_with_withdrawals(set, found).map(|()| has_found)
    }

    /// For each delivery, a checkpoint by which a signer found none of its records lost. `None` if one has no such
    /// signer. A false checkpoint could only keep a verdict blocked.
    fn searched_to(&self, ledger: &Ledger) -> Option<Vec<GitId>> {
        let checkpoint = |records: &Records| {
            let signed = records.approvals.iter().filter(|it| could_count(self.policy, it)).map(Record::unverified);
            let searched = signed.filter(|it: &&Approval| !it.tips.is_empty() && it.ledger.is_some());
            searched.max_by_key(|it| it.signed_at)?.ledger
        };
        ledger.values().map(checkpoint).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

    /// Adds files, and whatever the ledger gained and lost again since an approval among them was signed.
    fn add_with_withdrawals(&self, set: &mut RecordSet, mut found: Vec<File>) -> Result<()> {
        loop {
            set.add(found)?;
            let approvals = set.ledger.values().flat_map(|records| &records.approvals);
            let checkpoints: BTreeSet<Option<GitId>> =
                approvals.filter(|it| could_count(self.policy, it)).map(|it| it.unverified().ledger).collect();
            found = set.reader.since_each(checkpoints).map_err(may_hide_withdrawal)?;
            if found.is_empty() {
                return Ok(());
            }
        }
    }

    /// A file that is not a record names no delivery, so it is reported with every one.
    fn read_folders(&self, ledger: &mut Ledger) -> Result<()> {
        for entry in self.record_folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name()) {
            let entry = entry.map_err(Error::cannot)?;
            let (path, name) = (entry.path(), entry.path().display().to_string());
            if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("json")) {
                continue;
            }
            let unreadable = |cause| Error::cannot(format!("{name}: {cause}"));
            let opened = match path.metadata().map_err(unreadable)? {
                found if !found.is_file() => continue,
                found if found.len() > MAX_RECORD_BYTES as u64 => Err(Defect::TooLarge { limit: MAX_RECORD_BYTES }),
                _ => AnyRecord::open(&name, &fs::read(path).map_err(unreadable)?),
            };
            match opened {
                Ok(record) => {
                    ledger.get_mut(record.delivery()).into_iter().for_each(|it| it.add(&name, Ok(record.clone())))
                }
                Err(defect) => ledger.values_mut().for_each(|records| records.add(&name, Err(defect.clone()))),
            }
        }
        Ok(())
    }

    /// Without a policy, the latest `verify` in this checkout is evidence.
    pub(super) fn add_local_runs(&self, set: &mut RecordSet) -> Result<()> {
        let slugs = set.ledger.keys().filter(|_| self.policy.is_none());
        for run in slugs.filter_map(|slug| self.outside.local_run(slug)).collect::<Vec<_>>() {
            set.assume(&Draft::new(&run)?.seal(None)?);
        }
        Ok(())
    }
}

impl RecordSet {
    fn add(&mut self, found: Vec<File>) -> Result<()> {
        for (file, record) in ledger::open_all(&self.objects, found)? {
            if self.reach > Reach::Tips && !matches!(record, Err(_) | Ok(AnyRecord::Objection(_))) {
                self.with_losses.insert(file.delivery.clone());
            }
            self.ledger.entry(file.delivery.clone()).or_default().add(&file.path.to_string(), record);
            self.files.push(file);
        }
        Ok(())
    }

    /// Counts a record as if it were in the ledger.
    pub fn assume(&mut self, record: &Sealed) {
        let file = ledger::path_of(record).to_string();
        self.ledger.entry(record.delivery.clone()).or_default().add(&file, AnyRecord::open(&file, &record.bytes));
    }
}

fn may_hide_withdrawal(cause: git::GitError) -> Error {
    Error::cannot(format!("the ledger's history may hide a withdrawal. Run `countersign sync`: {cause}"))
}
