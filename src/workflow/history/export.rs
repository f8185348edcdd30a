//! The records behind a range, as files that can be checked without Countersign.

use std::{
    collections::{BTreeMap, HashSet},
    fmt::Write,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    History, Progress,
    auditor::{Auditor, Purpose},
};
use crate::{
    names::Digest,
    policy::{Fingerprint, Policy},
    record::{MAX_RECORD_BYTES, NAMESPACE, Record, plain_envelope},
    workflow::{Error, Result, Workspace, files, workspace::could_count},
};

const BUNDLE: &str = "records.intoto.jsonl";
const SIGNERS: &str = "allowed_signers";
const SIGNERS_HEADER: &str = "# Exported by Countersign";

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Export {
    pub bundle: PathBuf,
    pub allowed_signers: PathBuf,
    pub records: usize,
    #[serde(flatten)]
    pub history: History,
}

/// A record to export, the key whose signature counted, and where it was found.
type Wanted<'a> = (Digest, Option<Fingerprint>, &'a str);

impl Workspace {
    /// Writes the records that count in each step, and any withdrawals, whether or not every step is accepted.
    pub fn export(&self, from: &str, to: &str, folder: &Path, progress: Progress<'_>) -> Result<Export> {
        self.refuse_unpinned()?;
        let policy = self.policy().ok_or_else(|| Error::cannot("an export needs the policy that names the signers"))?;
        let (bundle, allowed_signers) = (folder.join(BUNDLE), folder.join(SIGNERS));
        if allowed_signers.exists()
            && !files::read(&allowed_signers, MAX_RECORD_BYTES)?.starts_with(SIGNERS_HEADER.as_bytes())
        {
            return Err(files::invalid(&allowed_signers, "no export wrote this file. Name another folder with --out"));
        }
        let (from, to) = (self.repo.resolve(from)?, self.repo.resolve(to)?);
        let mut auditor = Auditor::new(self, Purpose::Audit, to, progress)?;
        let history = auditor.history(from, to)?;
        let lines = auditor.envelopes(&auditor.wanted(&history, policy))?;
        files::write(&bundle, &lines.concat())?;
        files::write(&allowed_signers, signers_file(policy).as_bytes())?;
        Ok(Export { bundle, allowed_signers, records: lines.len(), history })
    }
}

impl Auditor<'_> {
    fn wanted(&self, history: &History, policy: &Policy) -> Vec<Wanted<'_>> {
        fn found<T>(records: &[Record<T>]) -> impl Iterator<Item = (Digest, &str)> {
            records.iter().map(|record| (record.id(), record.file()))
        }
        let mut wanted = Vec::new();
        for landing in history.all_steps().into_iter().flat_map(|(step, _)| &step.deliveries) {
            let Some(records) = self.judge.ledger.get(&landing.slug) else { continue };
            let all = found(&records.approvals).chain(found(&records.evidence)).chain(found(&records.reviews));
            let all: Vec<_> = all.chain(found(&records.receipts)).collect();
            for signature in landing.signers.iter().map(|signer| &signer.signature) {
                let copies = all.iter().filter(|(id, _)| *id == signature.record);
                wanted.extend(copies.map(|(id, file)| (*id, signature.key.clone(), *file)));
            }
            for record in records.withdrawals.iter().filter(|record| could_count(Some(policy), record)) {
                let keys = record.verified().into_iter().flat_map(|verified| verified.keys());
                let listed = keys.filter(|key| policy.enrolled(key).is_some() && !policy.is_revoked(key));
                wanted.extend(listed.map(|key| (record.id(), Some(key.fingerprint()), record.file())));
            }
        }
        wanted
    }

    /// One line for each record, however many copies of it there are.
    fn envelopes(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Vec<u8>>> {
        let mut in_ledger: BTreeMap<String, Vec<_>> = BTreeMap::new();
        self.files.iter().for_each(|file| in_ledger.entry(file.path.to_string()).or_default().push(file));
        let lines = self.objects().map(wanted, |objects, (id, key, name)| {
            let copies = match in_ledger.get(*name) {
                Some(versions) => versions.iter().map(|file| Ok(file.read(objects)?.ok())).collect::<Result<_>>()?,
                None => vec![Some(files::read(Path::new(name), MAX_RECORD_BYTES)?)],
            };
            Ok::<_, Error>(copies.into_iter().flatten().find_map(|bytes| plain_envelope(&bytes, *id, key.as_ref())))
        })?;
        let mut seen = HashSet::new();
        let found = wanted.iter().zip(lines).filter_map(|((id, ..), line)| Some((id, line?)));
        Ok(found.filter(|(id, _)| seen.insert(*id)).map(|(_, line)| line).collect())
    }
}

/// Every key of the policy that is not revoked. A key's end is only a comment: `ssh-keygen` would compare it with
/// today, and refuse what the key signed while it was good.
fn signers_file(policy: &Policy) -> String {
    let mut text = format!("{SIGNERS_HEADER} from the policy with SHA-256 {}\n", policy.digest);
    for (signer, key, end) in policy.keys().filter(|(_, key, _)| !policy.is_revoked(key)) {
        let roles: Vec<String> = signer.roles.iter().map(ToString::to_string).collect();
        let until = end.map(|end| format!(", until {end}")).unwrap_or_default();
        let identity = &signer.identity;
        writeln!(text, "# {}{until}\n{identity} namespaces=\"{NAMESPACE}\" {key}", roles.join(" ")).ok();
    }
    text
}
