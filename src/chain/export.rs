//! An audit pack: all that stands behind a range, as files that can be read and checked without Countersign.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt::Write,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    gate::Stage,
    names::Digest,
    pages::{
        history::csv,
        pack::{PolicyRow, report},
    },
    policy::Policy,
    record::{MAX_RECORD_BYTES, NAMESPACE, plain_policy_approval},
    succession::{PolicyChain, PolicyVersion},
    workflow::{
        Error, Result, Workspace, files,
        history::{ExportedRecords, History, IndexEntry, Progress, commits_between, signed_records},
    },
};

const BUNDLE: &str = "records.intoto.jsonl";
const SIGNERS: &str = "allowed_signers";
const SIGNERS_HEADER: &str = "# Exported by Countersign";
const REPORT: &str = "report.html";
const SCRIPT: &str = "verify.sh";
/// Lists every other file with its digest, as `sha256sum` does.
const SUMS: &str = "pack.sha256";

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Export {
    pub bundle: PathBuf,
    pub allowed_signers: PathBuf,
    pub report: PathBuf,
    pub script: PathBuf,
    /// The list of the pack's files and their digests.
    pub sums: PathBuf,
    /// The digest of that list, and so of the whole pack.
    pub sums_sha256: Digest,
    pub records: usize,
    #[serde(flatten)]
    pub history: History,
}

/// Files, by their paths in a pack.
type PackFiles = BTreeMap<String, Vec<u8>>;

pub struct Pack {
    files: PackFiles,
    sums: String,
    records: usize,
    history: History,
}

impl Pack {
    /// Every file with its path, the list of the others first.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let listed = self.files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
        [(SUMS, self.sums.as_bytes())].into_iter().chain(listed)
    }
}

/// Writes the pack whether or not every step is accepted.
pub fn export(workspace: &Workspace, from: &str, to: &str, folder: &Path, progress: Progress<'_>) -> Result<Export> {
    let pack = gather_pack(workspace, from, to, progress)?;
    write(folder, &pack)?;
    let [bundle, allowed_signers, report, script, sums] =
        [BUNDLE, SIGNERS, REPORT, SCRIPT, SUMS].map(|name| folder.join(name));
    let (sums_sha256, Pack { records, history, .. }) = (Digest::of(&pack.sums), pack);
    Ok(Export { bundle, allowed_signers, report, script, sums, sums_sha256, records, history })
}

pub fn gather_pack(workspace: &Workspace, from: &str, to: &str, progress: Progress<'_>) -> Result<Pack> {
    workspace.refuse_unpinned()?;
    let chain =
        workspace.policy_chain()?.ok_or_else(|| Error::cannot("an export needs the policy that names the signers"))?;
    let (from, to) = (workspace.repo.resolve(from)?, workspace.repo.resolve(to)?);
    let policy = chain.newest_with_other_versions();
    let ExportedRecords { history, envelopes, index } =
        signed_records(&workspace.loader()?, &workspace.repo, &policy, from, to, progress)?;

    let page = report(&history, &policy.repository, &policy_rows(chain), workspace.now);
    let mut files = policy_files(chain);
    files.extend(
        [
            (BUNDLE, envelopes.concat()),
            (SIGNERS, signers_file(chain).into()),
            ("index.tsv", index_file(&history, &index).into()),
            ("commits.tsv", commits_file(workspace, &history)?.into()),
            ("history.csv", csv(&history).map_err(Error::cannot)?),
            (REPORT, page.to_html().map_err(Error::cannot)?.into()),
            (SCRIPT, include_str!("export/verify.sh").replace('\r', "").into()),
        ]
        .map(|(name, bytes)| (name.to_owned(), bytes)),
    );
    let sums = files.iter().map(|(name, bytes)| format!("{}  {name}\n", Digest::of(bytes))).collect();
    Ok(Pack { files, sums, records: envelopes.len(), history })
}

/// Replaces only files that are as an earlier export left them.
fn write(folder: &Path, pack: &Pack) -> Result<()> {
    let earlier = EarlierExport::in_folder(folder)?;
    for name in pack.files.keys().map(String::as_str).chain([SUMS]) {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() && !earlier.wrote(name, &path)? {
            let cause = "no export wrote this file, or it was changed since. Name another folder with --out";
            return Err(files::invalid(&path, cause));
        }
    }
    // In this order, an export that is interrupted fails the script and can be run again.
    pack.files.keys().rev().try_for_each(|name| files::remove(&folder.join(name)))?;
    pack.files().try_for_each(|(name, bytes)| files::write(&folder.join(name), bytes))
}

/// What a folder shows of an export that was written there.
enum EarlierExport {
    None,
    /// Version 0.1.0 wrote the bundle and the signers, and no list.
    Unlisted,
    Pack(HashMap<String, Digest>),
}

impl EarlierExport {
    fn in_folder(folder: &Path) -> Result<Self> {
        let text_of = |name: &str| -> Result<Option<String>> {
            let path = folder.join(name);
            let bytes = path.is_file().then(|| files::read(&path, MAX_RECORD_BYTES)).transpose()?;
            Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
        };
        let Some(sums) = text_of(SUMS)? else {
            let has_signers = text_of(SIGNERS)?.is_some_and(|text| text.starts_with(SIGNERS_HEADER));
            return Ok(if has_signers { Self::Unlisted } else { Self::None });
        };
        let entries = sums.lines().filter_map(|line| line.split_once("  "));
        let listed: HashMap<String, Digest> =
            entries.filter_map(|(digest, name)| Some((name.into(), digest.parse().ok()?))).collect();
        let is_pack = [BUNDLE, SIGNERS, SCRIPT].iter().all(|name| listed.contains_key(*name));
        Ok(if is_pack { Self::Pack(listed) } else { Self::None })
    }

    fn wrote(&self, name: &str, path: &Path) -> Result<bool> {
        Ok(match self {
            Self::None => false,
            Self::Unlisted => [BUNDLE, SIGNERS].contains(&name),
            Self::Pack(_) if name == SUMS => true,
            Self::Pack(listed) => path.is_file() && listed.get(name) == Some(&files::digest(path)?),
        })
    }
}

/// The whole chain, since each version is vouched for through its neighbours.
fn policy_files(chain: &PolicyChain) -> PackFiles {
    let (versions, mut pack) = (chain.versions(), PackFiles::new());
    let digests: String = versions.iter().map(|version| format!("{}\n", version.policy.digest)).collect();
    pack.insert("policies/versions.txt".into(), digests.into());
    pack.extend(versions.iter().map(|it| (format!("policies/{}.toml", it.policy.digest), it.text.clone())));
    for PolicyVersion { policy, signatures, .. } in versions.iter().skip(1) {
        let lines = signatures.iter().filter_map(|it| plain_policy_approval(it.envelope(), it.record, &it.key));
        pack.insert(format!("policies/{}.intoto.jsonl", policy.digest), lines.flatten().collect());
    }
    pack
}

fn policy_rows(chain: &PolicyChain) -> Vec<PolicyRow> {
    let previous = [None].into_iter().chain(chain.versions().iter().map(|version| Some(&version.policy)));
    let row = |(version, previous): (&PolicyVersion, Option<&Policy>)| {
        let signed = version.signatures.iter().map(|it| {
            (it.identity.clone(), previous.and_then(|policy| policy.name_of(&it.identity)).map(String::from), it.at)
        });
        PolicyRow { version: version.policy.version.clone(), digest: version.policy.digest, signed: signed.collect() }
    };
    chain.versions().iter().zip(previous).map(row).collect()
}

/// Every key of any version, unless it is revoked and none of its records is spared. A key's end is only a comment:
/// `ssh-keygen` would compare it with today, and refuse what the key signed while it was good.
fn signers_file(chain: &PolicyChain) -> String {
    let (newest, mut seen) = (chain.newest(), HashSet::new());
    let mut text = format!("{SIGNERS_HEADER} from the policy with SHA-256 {}\n", newest.digest);
    for (signer, key, end) in chain.versions().iter().rev().flat_map(|version| version.policy.keys()) {
        let spared = newest.good_until.iter().find(|spared| spared.key == key.fingerprint());
        if (spared.is_none() && newest.is_revoked(key)) || !seen.insert((&signer.identity, key)) {
            continue;
        }
        let roles: Vec<String> = signer.roles.iter().map(ToString::to_string).collect();
        let until = end.map(|end| format!(", until {end}")).unwrap_or_default();
        let revoked = spared.map(|spared| format!(", revoked and good until {}", spared.commit)).unwrap_or_default();
        writeln!(text, "# {}{until}{revoked}", roles.join(" ")).ok();
        writeln!(text, "{} namespaces=\"{NAMESPACE}\" {key}", signer.identity).ok();
    }
    text
}

/// A row for each record of each step, and one for a step that has none. No field can hold a tab.
fn index_file(history: &History, index: &[IndexEntry]) -> String {
    let mut by_step: HashMap<_, Vec<&IndexEntry>> = HashMap::new();
    index.iter().for_each(|entry| by_step.entry(entry.commit).or_default().push(entry));
    let mut text = String::from("commit\tdelivery\tkind\trecord\tsigner\tlate\tstep_outcome\n");
    for (step, _) in history.all_steps() {
        let (commit, outcome) = (step.head, step.outcome);
        let entries = by_step.remove(&commit).unwrap_or_default();
        if entries.is_empty() {
            writeln!(text, "{commit}\t-\t-\t-\t-\t-\t{outcome}").ok();
        }
        for IndexEntry { delivery, kind, record, signer, is_late, .. } in entries {
            let unsigned = if *kind == Stage::Review.to_string() { "-" } else { "(forge)" };
            let signer = signer.as_ref().map_or(unsigned, |(_, identity)| identity.as_str());
            let late = if *is_late { "late" } else { "-" };
            writeln!(text, "{commit}\t{delivery}\t{kind}\t{record}\t{signer}\t{late}\t{outcome}").ok();
        }
    }
    text
}

/// Each commit of the range, with the last commit of the innermost step that holds it.
fn commits_file(workspace: &Workspace, history: &History) -> Result<String> {
    let steps = history.all_steps();
    let commits = workspace.repo.objects().map(&steps, |objects, (step, _)| {
        let commits = commits_between(objects, step.base, step.head)?;
        Ok::<Vec<_>, Error>(commits.iter().map(|commit| (commit.id, step.head)).collect())
    })?;
    let step_of: BTreeMap<_, _> = commits.into_iter().flatten().collect();
    let rows = step_of.iter().map(|(commit, step)| format!("{commit}\t{step}\n"));
    Ok(["commit\tstep\n".to_owned()].into_iter().chain(rows).collect())
}
