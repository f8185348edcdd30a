//! The options that every command takes. The [catalogue](super::catalogue) says which of them each one uses.

use std::path::PathBuf;

use clap::{ArgMatches, Args};

use super::{
    catalogue::Uses,
    environment::{current_folder, now, state_folder, variable},
    output::{self, Format},
    overwrite::refuse_precious,
    pull_request::PullRequestOptions,
};
use crate::{
    documents::{Config, MAX_DOCUMENT_BYTES, paths},
    language::{Choice, Language, phrase},
    names::{Digest, Invalid, Slug},
    say,
    text::escape::option,
    workflow::{Error, PolicySource, Result, Target, Workspace, files},
};

const POLICY_VARIABLE: &str = "COUNTERSIGN_POLICY";
const PIN_VARIABLE: &str = "COUNTERSIGN_POLICY_SHA256";

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The trust policy, outside the work tree [env: COUNTERSIGN_POLICY]
    #[arg(long, global = true, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The pin: the SHA-256 of the policy that is trusted [env: COUNTERSIGN_POLICY_SHA256]
    #[arg(long, global = true, value_name = "HEX", value_parser = parse_pin)]
    policy_sha256: Option<Digest>,
    /// What the branch merges into [default: the policy's integration, the remote's default branch, or main]
    #[arg(long, global = true, value_name = "REV")]
    pub base: Option<String>,
    /// What is judged [default: HEAD under a policy, else the work tree]
    #[arg(long, global = true, value_name = "REV")]
    pub head: Option<String>,
    /// A folder of records to read beside the ledger
    #[arg(long, global = true, value_name = "DIR")]
    records: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// The language of templates, verdicts and pages: en or es [default: the project's `language`, or en]
    #[arg(long, global = true, value_name = "CODE")]
    language: Option<Language>,
    #[command(flatten)]
    pub request: PullRequestOptions,
    #[arg(skip)]
    pub(super) uses: Uses,
}

impl Common {
    /// JSON is for programs, and so is always in English.
    pub fn adopt_language(&self) {
        let templates = self.language.or_else(project_language).unwrap_or_default();
        let messages = if self.format == Format::Json { Language::English } else { templates };
        Choice { messages, templates }.adopt();
    }

    /// Refuses a format that the result has no form in, before the command signs or writes anything.
    pub fn check_format(&self) -> Result<()> {
        let lacks_csv = self.uses.contains(Uses::FORMAT) && !self.uses.contains(Uses::CSV);
        if self.format == Format::Csv && lacks_csv { Err(output::not_a_table()) } else { Ok(()) }
    }

    /// The repository here, under the policy if one is named. It says so if that has no pin.
    pub fn workspace(&self) -> Result<Workspace> {
        let workspace = self.open(state_folder())?;
        if workspace.refuse_unpinned().is_err() {
            output::note(if workspace.trust.is_some() {
                phrase("common.unpinned")
            } else {
                phrase("policy.not-trusted")
            });
        }
        Ok(workspace)
    }

    /// For the commands whose answer others rely on. They check the whole chain of versions each time.
    pub fn pinned_workspace(&self) -> Result<Workspace> {
        self.open_pinned(None)
    }

    /// For a verdict that leaves no record, and so binds nobody unless CI gives it.
    pub fn pinned_workspace_with_cache(&self) -> Result<Workspace> {
        self.open_pinned(state_folder())
    }

    fn open_pinned(&self, cache: Option<PathBuf>) -> Result<Workspace> {
        debug_assert!(self.uses.contains(Uses::POLICY | Uses::PIN), "the catalogue hides options that are read");
        let workspace = self.open(cache)?;
        workspace.refuse_unpinned().map(|()| workspace)
    }

    fn open(&self, cache: Option<PathBuf>) -> Result<Workspace> {
        let source = PolicySource { cache, ..self.policy_source()? };
        let mut workspace = open_here()?;
        workspace.record_folders.clone_from(&self.records);
        (workspace.forge, workspace.credentials) = self.request.access()?;
        let source = source.or_kept_pin(&workspace.repo)?;
        let workspace = workspace.with_policy_from(&source)?;
        if workspace.trust.as_ref().is_some_and(|trust| trust.policy.has_admin() && trust.anchor.branch.was_rewound()) {
            output::note(phrase("policy.rewound"));
        }
        Ok(workspace)
    }

    /// What the options and variables say of the policy.
    pub fn policy_source(&self) -> Result<PolicySource> {
        Ok(PolicySource { file: self.policy_path()?, pin: self.pin()?, cache: None })
    }

    pub fn policy_path(&self) -> Result<Option<PathBuf>> {
        let from_environment = variable(POLICY_VARIABLE)?.map(PathBuf::from);
        Ok(self.policy.clone().or(from_environment))
    }

    pub fn pin(&self) -> Result<Option<Digest>> {
        let from_environment = variable(PIN_VARIABLE)?.filter(|_| self.policy_sha256.is_none());
        let parsed = from_environment.map(|text| parse_pin(&text.to_string_lossy())).transpose();
        Ok(self.policy_sha256.or(parsed.map_err(|invalid| Error::cannot(format!("{PIN_VARIABLE}: {invalid}")))?))
    }

    /// Before any command does its work, checks the files that it was told to write.
    pub fn guard_outputs(&self, matches: &ArgMatches) -> Result<()> {
        let levels = std::iter::successors(Some(matches), |level| level.subcommand().map(|(_, below)| below));
        let named = levels.flat_map(|level| ["out", "checksums"].map(|name| level.try_get_one::<PathBuf>(name)));
        let policy = self.policy_path().unwrap_or_default();
        named.flatten().flatten().try_for_each(|out| refuse_precious(out, policy.as_deref()))
    }

    pub fn target(&self) -> Target {
        debug_assert!(self.uses.contains(Uses::BASE), "the catalogue hides options that are read");
        Target { base: self.base.clone(), head: self.head.clone() }
    }

    /// The branch that `slug` is on, and its base, where the options leave those open. It says what it found.
    pub fn target_of(&self, workspace: &Workspace, slug: &Slug) -> Result<Target> {
        let found = workspace.locate(&self.target(), slug)?;
        if (&found.head, &found.base) != (&self.head, &self.base) {
            let (branch, base) = (found.head.as_deref().unwrap_or("HEAD"), workspace.base_name(&found));
            let [branch, base] = [branch, &base].map(|name| workspace.repo.readable_name(name));
            output::note(say!("sign.found-on", slug, branch, base));
        }
        Ok(found)
    }

    /// The options that lead a later command to the branch that was `found`, if that is not the checkout.
    pub fn options_for(&self, found: &Target) -> String {
        let named = [("head", &found.head), ("base", &found.base)].into_iter().filter(|_| found.head != self.head);
        named.filter_map(|(name, value)| Some(option(name, value.as_ref()?))).collect()
    }

    /// The options that were typed and that a suggested command needs too, each after a space and quoted for a shell.
    pub fn typed_options(&self) -> String {
        let path = |path: &PathBuf| path.display().to_string();
        let typed = [
            ("policy", self.policy.as_ref().map(path)),
            ("policy-sha256", self.policy_sha256.map(|pin| pin.to_string())),
            ("base", self.base.clone()),
            ("head", self.head.clone()),
            ("number", self.request.number.map(|number| number.to_string())),
        ];
        let all = typed.into_iter().chain(self.records.iter().map(|folder| ("records", Some(path(folder)))));
        let spelled = all.filter_map(|(name, value)| Some(option(name, &value?)));
        spelled.chain(self.request.queued.then(|| " --queued".into())).collect()
    }
}

/// The work tree's setting. Settings that cannot be read are the gate's to report.
fn project_language() -> Option<Language> {
    let here = current_folder().ok()?;
    let root = here.ancestors().find(|folder| folder.join(".git").exists())?;
    let path = Some(root.join(paths::config().to_string())).filter(|path| path.is_file())?;
    Some(Config::parse(&files::read(&path, MAX_DOCUMENT_BYTES).ok()?).ok()?.language)
}

/// The repository that `git` would use here, with no policy.
pub fn open_here() -> Result<Workspace> {
    Workspace::open_with(&current_folder()?, std::env::vars_os().collect(), now())
}

pub(super) fn parse_pin(text: &str) -> std::result::Result<Digest, Invalid> {
    text.trim().parse()
}
