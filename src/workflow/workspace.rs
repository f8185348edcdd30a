//! A repository, the policy that it is judged under, and the time.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
};

use zeroize::Zeroizing;

use super::{Error, Result, Trust, files};
use crate::{
    findings::{Message, Remedy},
    forge::access::ForgeAccess,
    gate::{self, Code, Finding, Ledger},
    git::{GitEnvironment, Repo},
    ledger::{self, File, Reader},
    names::{Digest, GitId, Identity, Role, Slug, Timestamp},
    policy::{Key, Policy},
    record::{AnyRecord, Claims, Defect, Draft, MAX_RECORD_BYTES, NAMESPACE, Record, Sealed},
    signer::SigningKey,
};

pub struct Workspace {
    pub repo: Repo,
    pub trust: Option<Trust>,
    /// Folders of records to read beside the ledger.
    pub record_folders: Vec<PathBuf>,
    pub forge: ForgeAccess,
    pub now: Timestamp,
}

/// A key, with the means to ask for its passphrase.
pub struct Pen {
    pub key: SigningKey,
    pub ask: fn(&str) -> io::Result<Zeroizing<String>>,
    /// Called just before the key signs, since a hardware key then waits for a touch.
    pub announce: fn(&Key),
}

impl Workspace {
    /// Opens the repository that holds `folder`, to be judged without a policy.
    pub fn open(folder: &Path, now: Timestamp) -> Result<Self> {
        Ok(Self::of(Repo::discover(folder)?, now))
    }

    /// Like [`Self::open`], but it obeys `GIT_DIR` and git's other ways to name a repository and its objects.
    pub fn open_with(folder: &Path, environment: GitEnvironment, now: Timestamp) -> Result<Self> {
        Ok(Self::of(Repo::open(folder, environment)?, now))
    }

    pub(crate) fn of(repo: Repo, now: Timestamp) -> Self {
        Self { repo, trust: None, record_folders: Vec::new(), forge: ForgeAccess::default(), now }
    }

    pub fn with_policy(self, path: &Path, pin: Option<Digest>) -> Result<Self> {
        Ok(Self { trust: Some(Trust::load(path, pin, self.repo.root())?), ..self })
    }

    pub fn policy(&self) -> Option<&Policy> {
        self.trust.as_ref().map(|trust| &trust.policy)
    }

    pub fn require_policy(&self) -> Result<&Policy> {
        self.policy().ok_or_else(|| Error::cannot("signing needs a policy: pass --policy or set COUNTERSIGN_POLICY"))
    }

    /// For the commands whose answer others rely on.
    pub fn refuse_unpinned(&self) -> Result<()> {
        match &self.trust {
            Some(Trust { is_pinned: false, .. }) => Err(Error::cannot(
                "the policy has no pin: pass --policy-sha256 or set COUNTERSIGN_POLICY_SHA256. \
                 `countersign policy pin` prints it",
            )),
            _ => Ok(()),
        }
    }

    /// The identity that `key` holds one of `roles` as.
    pub fn authorize(&self, key: &Key, roles: &[Role]) -> Result<Identity> {
        let identity = gate::authorize(self.require_policy()?, key, roles, self.now)
            .map_err(|reason| Finding::new(reason.code(), key.fingerprint(), reason.into(), Remedy::UseEnrolledKey));
        Ok(identity?.clone())
    }

    pub fn store(&self, records: &[Sealed], message: &str) -> Result<()> {
        Ok(ledger::append(&self.repo, records, message, self.now)?)
    }

    /// Reads the records of some deliveries: those at the ledger's tips and in the record folders, and any deleted
    /// since an approval among them was signed.
    pub fn read_records(&self, tips: &ledger::Tips, slugs: &[&Slug]) -> Result<(Reader, Ledger)> {
        let mut reader = Reader::new(self.repo.objects(), tips, slugs.iter().copied());
        let mut ledger: Ledger = slugs.iter().map(|&slug| (slug.clone(), Default::default())).collect();
        self.read_folders(&mut ledger)?;
        self.file_with_withdrawals(reader.present()?, &mut reader, &mut ledger)?;
        Ok((reader, ledger))
    }

    /// Files what was found, and whatever the ledger gained and lost again since an approval among it was signed.
    pub(super) fn file_with_withdrawals(
        &self,
        mut found: Vec<File>,
        reader: &mut Reader,
        ledger: &mut Ledger,
    ) -> Result<()> {
        loop {
            self.file_away(found, ledger)?;
            let approvals = ledger.values().flat_map(|records| &records.approvals);
            let horizons: BTreeSet<Option<GitId>> = approvals
                .filter(|record| could_count(self.policy(), record))
                .map(|record| record.claims().ledger)
                .collect();
            found = reader.since_each(horizons).map_err(may_hide_withdrawal)?;
            if found.is_empty() {
                return Ok(());
            }
        }
    }

    /// Opens files of the ledger, and adds each to its delivery's records.
    pub fn file_away(&self, found: Vec<File>, ledger: &mut Ledger) -> Result<()> {
        for (file, record) in ledger::open_all(self.repo.objects(), found)? {
            ledger.entry(file.delivery).or_default().add(&file.path.to_string(), record);
        }
        Ok(())
    }

    /// A file that is not a record names no delivery, so it is reported with every one.
    pub(super) fn read_folders(&self, ledger: &mut Ledger) -> Result<()> {
        for entry in self.record_folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name()) {
            let entry = entry.map_err(Error::cannot)?;
            let path = entry.path();
            if !path.is_file() || path.extension().is_none_or(|extension| extension != "json") {
                continue;
            }
            let name = path.display().to_string();
            let is_too_large = path.metadata().map_err(files::at(path))?.len() > MAX_RECORD_BYTES as u64;
            let opened = if is_too_large {
                Err(Defect::TooLarge { limit: MAX_RECORD_BYTES })
            } else {
                AnyRecord::open(&name, &files::read(path, MAX_RECORD_BYTES)?)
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
}

impl Pen {
    pub fn public(&self) -> &Key {
        self.key.public()
    }

    pub fn sign(&self, claims: &impl Claims) -> Result<Sealed> {
        let draft = Draft::new(claims)?;
        (self.announce)(self.public());
        let signature = self.key.sign(NAMESPACE, &draft.message(), &mut { self.ask })?;
        Ok(draft.seal(Some(&signature))?)
    }
}

pub(super) fn may_hide_withdrawal(cause: crate::git::Error) -> Error {
    Error::cannot(format!("the ledger's history may hide a withdrawal. Run `countersign sync`: {cause}"))
}

/// A stranger's record must not be able to demand a long walk, or one that a shallow clone cannot make.
pub(crate) fn could_count<T>(policy: Option<&Policy>, record: &Record<T>) -> bool {
    match (policy, record.verified()) {
        (Some(policy), Some(verified)) => verified.keys().iter().any(|key| policy.enrolled(key).is_some()),
        (policy, verified) => policy.is_none() && verified.is_none(),
    }
}

/// Refuses a key that is enrolled under another name than the user expects.
pub(crate) fn confirm_identity(enrolled: &Identity, expected: Option<&Identity>) -> Result<()> {
    let Some(expected) = expected.filter(|expected| *expected != enrolled) else { return Ok(()) };
    let message = Message::EnrolledAsAnother { identity: enrolled.clone(), expected: expected.clone() };
    Err(Finding::new(Code::SignerUnknown, expected, message, Remedy::UseOwnKey).into())
}
