//! What administrators run. What works on a file needs no repository.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::{
    Common, Exit,
    common::{open_here, parse_pin},
    environment::now,
    keys::KeyOption,
    policy_versions::{self, ShareOption},
    results,
};
use crate::{
    admin,
    language::{phrase, term},
    names::{AccountId, Digest, Identity, Role, Timestamp},
    pages::{self, Page, Tone},
    policy::{Fingerprint, Policy, PolicyError},
    say,
    signer::read_public_key,
    text::listed,
    versions::PolicyBranch,
    workflow::{Error, Result, Trust, Workspace, files},
};

#[derive(Args)]
pub struct AdministerArgs {
    #[command(subcommand)]
    action: PolicyAction,
}

#[derive(Subcommand)]
enum PolicyAction {
    /// Write a policy with no signer yet
    Init {
        /// The name that records are made for, such as example/shop
        #[arg(long)]
        repository: String,
        /// The commit of this clone after which `release` audits every step, such as origin/main
        #[arg(long, value_name = "REV")]
        adopted_at: Option<String>,
    },
    /// Add a signer, or another key, account or role to one
    Enroll {
        /// Who it is: the email address that they commit under
        identity: Identity,
        /// product, engineering, qa, risk, release, admin, ci or collector
        #[arg(long, alias = "roles", required = true, value_delimiter = ',')]
        role: Vec<Role>,
        /// Their .pub file
        #[arg(long, value_name = "FILE", required_unless_present = "account")]
        key: Option<PathBuf>,
        /// The numeric id of their account on the policy's forge
        #[arg(long, value_name = "ID")]
        account: Option<AccountId>,
        /// The name to print beside their signatures
        #[arg(long, value_name = "TEXT")]
        name: Option<String>,
        /// When this key or account stops counting [default: never]
        #[arg(long, value_name = "TIME")]
        valid_until: Option<Timestamp>,
        #[command(flatten)]
        options: EditOptions,
    },
    /// Print a link with which someone makes a passkey at the desk
    Invite(policy_versions::InviteArgs),
    /// Give a signer a new key, and retire the old one
    Rotate {
        /// Whose key it is
        identity: Identity,
        /// The new .pub file
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// The key to retire, if they have several
        #[arg(long, value_name = "FINGERPRINT")]
        old: Option<Fingerprint>,
        /// When the old key's open approvals stop counting [default: now]
        #[arg(long, value_name = "TIME")]
        valid_until: Option<Timestamp>,
        #[command(flatten)]
        options: EditOptions,
    },
    /// Void all that a key ever signed, or an account ever approved
    Revoke {
        /// A fingerprint, a .pub file, an account's id, or an identity for all of its keys and accounts
        key: String,
        /// Spare the records that the ledger has now, on the steps up to this commit
        #[arg(long, value_name = "REV")]
        good_until: Option<String>,
        #[command(flatten)]
        options: EditOptions,
    },
    /// Load the policy, and say who may sign what
    Check,
    /// Print the policy's SHA-256
    Pin,
    /// Say who gains or loses what from one policy to another
    Diff {
        /// The policy in force
        old: PathBuf,
        /// The one to pin next
        new: PathBuf,
    },
    /// Put a first version on the branch countersign-policy
    Publish {
        #[command(flatten)]
        share: ShareOption,
    },
    /// Keep a pin for this clone, so that commands need no policy options
    Trust {
        /// The SHA-256 that an administrator gave you
        #[arg(value_parser = parse_pin)]
        pin: Digest,
    },
    /// Add a successor to the version in force, for the admins to approve
    Propose {
        /// The policy as it should be. The file is left as it is
        file: PathBuf,
        #[command(flatten)]
        share: ShareOption,
    },
    /// Read what a proposed version changes, and sign it as an admin
    Approve {
        /// Its SHA-256, or those of several requests about passkeys. At a terminal, the first 8 digits are enough
        #[arg(required = true)]
        subject: Vec<String>,
        #[command(flatten)]
        key: KeyOption,
        #[command(flatten)]
        share: ShareOption,
    },
    /// List the versions, who signed each, and the open proposals
    Log,
    /// Print a version's file
    Show {
        /// Its SHA-256 [default: the version in force]
        subject: Option<String>,
    },
}

#[derive(Args)]
struct EditOptions {
    /// Propose it as the next version, and edit no file [default: unless the file is a draft or has no admin]
    #[arg(long)]
    propose: bool,
    #[command(flatten)]
    share: ShareOption,
}

/// What an edit is made to.
enum Edited {
    File(PathBuf),
    InForce(Box<Workspace>),
}

impl AdministerArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let path = || common.policy_path()?.ok_or_else(no_policy);
        match self.action {
            PolicyAction::Init { repository, adopted_at } => init(common, &path()?, &repository, adopted_at.as_deref()),
            PolicyAction::Enroll { identity, role, key, account, name, valid_until, options } => {
                let key = key.map(|file| read_public_key(&file)).transpose()?;
                options.edit(common, &options.edited(common)?, |text| {
                    let text =
                        key.as_ref().map_or(Ok(text.into()), |key| admin::enroll(text, &identity, &role, key))?;
                    let text =
                        account.map_or(Ok(text.clone()), |id| admin::enroll_account(&text, &identity, &role, id))?;
                    admin::describe_signer(&text, &identity, (key.as_ref(), account), name.as_deref(), valid_until)
                })
            }
            PolicyAction::Rotate { identity, key, old, valid_until, options } => {
                let (key, until) = (read_public_key(&key)?, valid_until.unwrap_or_else(now));
                options.edit(common, &options.edited(common)?, |text| {
                    admin::rotate(text, &identity, &key, old.as_ref(), until)
                })
            }
            PolicyAction::Revoke { key, good_until, options } => {
                let edited = options.edited(common)?;
                let (keys, accounts) = credentials_named(&key, &edited)?;
                let spared = good_until.map(|revision| match &edited {
                    Edited::InForce(workspace) => admin::versions::good_until(workspace, &keys, &revision),
                    Edited::File(path) => {
                        let workspace = Workspace { trust: Some(load(path, None)?), ..open_here()? };
                        admin::versions::good_until(&workspace, &keys, &revision)
                    }
                });
                let spared = spared.transpose()?.unwrap_or_default();
                options.edit(common, &edited, |text| {
                    admin::spare(&admin::revoke_accounts(&admin::revoke(text, &keys)?, &accounts)?, &keys, &spared)
                })
            }
            PolicyAction::Check => check(common, &named_or_in_force(common, common.pin()?)?),
            PolicyAction::Pin => {
                let pin = named_or_in_force(common, None)?.policy.digest;
                common.emit(&results::PolicyPin { sha256: pin }, |_| Page::default().line(pin.to_string()).clone())
            }
            PolicyAction::Diff { old, new } => {
                let [old, new] = [old, new].map(|path| Trust::load(&path, None, None));
                describe_edit(common, Some(&old?.policy), Ok(new?.policy))
            }
            PolicyAction::Publish { share } => policy_versions::publish(common, &share),
            PolicyAction::Trust { pin } => policy_versions::trust(common, pin),
            PolicyAction::Propose { file, share } => policy_versions::propose_file(common, &file, &share),
            PolicyAction::Approve { subject, key, share } => {
                return policy_versions::approve(common, &subject, &key, &share);
            }
            PolicyAction::Invite(arguments) => policy_versions::invite(common, arguments),
            PolicyAction::Log => policy_versions::log(common),
            PolicyAction::Show { subject } => policy_versions::show(common, subject.as_deref()),
        }?;
        Ok(Exit::Passed)
    }
}

impl EditOptions {
    fn edited(&self, common: &Common) -> Result<Edited> {
        match common.policy_path()?.filter(|_| !self.propose && !self.share.push) {
            Some(path) if !anchors_a_chain(common, &path)? => Ok(Edited::File(path)),
            _ => Ok(Edited::InForce(Box::new(self.share.workspace(|| in_force(common))?))),
        }
    }

    fn edit(
        &self,
        common: &Common,
        edited: &Edited,
        change: impl FnOnce(&str) -> std::result::Result<String, PolicyError>,
    ) -> Result<()> {
        let workspace = match edited {
            Edited::File(path) => return edit_file(common, path, change),
            Edited::InForce(workspace) => workspace,
        };
        let trust = workspace.trust.as_ref().ok_or_else(no_policy)?;
        let before = String::from_utf8_lossy(&trust.text);
        match change(&before).map_err(Error::cannot)? {
            after if after == before => describe_edit(common, Some(&trust.policy), Ok(trust.policy.clone())),
            after => policy_versions::propose(common, workspace, &after, &self.share),
        }
    }
}

/// Whether the file has admins, and is pinned or published. To edit it would break the pin, which need not move.
fn anchors_a_chain(common: &Common, path: &Path) -> Result<bool> {
    let governed = Trust::load(path, None, None).ok().filter(|trust| trust.policy.has_admin());
    let Some(Trust { policy, text, .. }) = governed else { return Ok(false) };
    let (source, Ok(Workspace { repo, .. })) = (common.policy_source()?, open_here()) else {
        return Ok(common.pin()? == Some(policy.digest));
    };
    Ok(source.or_kept_pin(&repo)?.pin == Some(policy.digest)
        || PolicyBranch::of(&repo)?.published(repo.objects())? == Some(text))
}

fn no_policy() -> Error {
    Error::cannot("pass --policy or set COUNTERSIGN_POLICY. In a clone, `countersign policy trust PIN` will do")
}

/// Outside a repository, what is lacking is a file.
fn in_force(common: &Common) -> Result<Workspace> {
    let outside = |_| match common.policy_path() {
        Ok(Some(_)) => {
            Error::cannot("a change is proposed in a clone of the repository. To edit a draft, name a copy and no pin")
        }
        _ => no_policy(),
    };
    open_here().map_err(outside).and_then(|_| common.workspace())
}

/// A file is taken as it is, since it may be a draft.
fn named_or_in_force(common: &Common, pin: Option<Digest>) -> Result<Trust> {
    common.policy_path()?.map_or_else(|| in_force(common)?.trust.ok_or_else(no_policy), |path| load(&path, pin))
}

/// The work tree that the command is run in, if any, which the policy must stay out of.
fn work_tree() -> Result<Option<PathBuf>> {
    Ok(open_here().ok().and_then(|it| it.repo.root().map(Path::to_owned)))
}

fn load(path: &Path, pin: Option<Digest>) -> Result<Trust> {
    Trust::load(path, pin, work_tree()?.as_deref())
}

fn init(common: &Common, path: &Path, repository: &str, adopted_at: Option<&str>) -> Result<()> {
    let mut text = admin::init(repository);
    if let Some(revision) = adopted_at {
        let commit = super::common::open_here()?.repo.resolve(revision)?;
        text = admin::with_setting(&text, "adopted_at", &commit.to_string());
    }
    let pin =
        Policy::parse(text.as_bytes()).map_err(|error| Error::cannot(format!("--repository: {}", error.cause)))?.digest;
    if let Some(root) = work_tree()? {
        Trust::refuse_inside(path, &root)?;
    }
    if !files::create(path, text.as_bytes())? {
        return Err(files::invalid(path, "it exists already, and was left as it is"));
    }
    common.emit(&results::PolicyPin { sha256: pin }, |_| {
        let mut page = Page::default();
        page.labelled(Tone::Good, phrase("policy.wrote"), path.display().to_string());
        page.line(phrase("policy.enrol-each"));
        page.command("countersign policy enroll IDENTITY --role ROLE --key FILE.pub");
        page
    })
}

fn edit_file(
    common: &Common,
    path: &Path,
    change: impl FnOnce(&str) -> std::result::Result<String, PolicyError>,
) -> Result<()> {
    let _lock = files::lock_folder_of(path)?;
    let before = String::from_utf8(Trust::read(path)?).map_err(|error| files::invalid(path, error))?;
    let after = change(&before).map_err(|error| files::invalid(path, error))?;
    files::write(path, after.as_bytes())?;
    describe_edit(common, Policy::parse(before.as_bytes()).ok().as_ref(), Policy::parse(after.as_bytes()))
}

/// Either side may be a draft that does not load yet.
fn describe_edit(common: &Common, old: Option<&Policy>, new: std::result::Result<Policy, PolicyError>) -> Result<()> {
    let differences = old.zip(new.as_ref().ok()).map(|(old, new)| admin::diff(old, new, now()));
    let (pin, unfinished) = (new.as_ref().ok().map(|new| new.digest), new.as_ref().err().map(ToString::to_string));
    common.emit(
        &results::PolicyEdit { differences: differences.as_deref(), sha256: pin, subject: None, unfinished },
        |_| {
            let mut page = Page::default();
            differences.iter().for_each(|differences| pages::policy::describe_differences(&mut page, differences));
            match &new {
                Ok(new) => page.labelled(Tone::Plain, phrase("policy.pin"), new.digest.to_string()),
                Err(error) => page.labelled(Tone::Warning, phrase("policy.does-not-load-yet"), error.to_string()),
            };
            page
        },
    )
}

fn check(common: &Common, Trust { policy, is_pinned, .. }: &Trust) -> Result<()> {
    let advice = admin::advice(policy, now());
    let keys: Vec<_> = policy.keys().collect();
    let summary = results::PolicySummary::of(policy, *is_pinned, &advice);
    common.emit(&summary, |_| {
        let mut page = Page::default();
        page.labelled(
            Tone::Good,
            phrase("advice.valid"),
            say!("advice.policy-for", version = policy.version, repository = policy.repository),
        );
        page.labelled(
            Tone::Plain,
            if *is_pinned { phrase("advice.pinned") } else { phrase("advice.unpinned") },
            policy.digest.to_string(),
        );
        let keys =
            keys.iter().map(|&(signer, key, end)| (signer, key.fingerprint().to_string(), end, policy.is_revoked(key)));
        let accounts = policy.accounts().map(|(signer, id)| {
            (signer, say!("advice.account", id), signer.valid_until, policy.revoked_accounts.contains(&id))
        });
        let rows = keys.chain(accounts).map(|(signer, credential, until, is_revoked)| {
            let until =
                if is_revoked { Some(phrase("advice.revoked").into()) } else { until.map(|time| time.to_string()) };
            [signer.identity.to_string(), listed(signer.roles.iter().map(term)), credential, until.unwrap_or_default()]
        });
        page.gap().table(
            [phrase("advice.identity"), phrase("advice.roles"), phrase("advice.key"), phrase("advice.until")],
            rows,
        );
        for advice in &advice {
            page.labelled(Tone::Warning, phrase("advice.note"), advice);
        }
        page
    })
}

fn credentials_named(name: &str, edited: &Edited) -> Result<(Vec<Fingerprint>, Vec<AccountId>)> {
    if name.starts_with("SHA256:") {
        return Ok((vec![name.parse().map_err(Error::cannot)?], Vec::new()));
    }
    if name.ends_with(".pub") && Path::new(name).is_file() {
        return Ok((vec![read_public_key(Path::new(name))?.fingerprint()], Vec::new()));
    }
    let policy = match edited {
        Edited::File(path) => Trust::load(path, None, None)?.policy,
        Edited::InForce(workspace) => workspace.policy().ok_or_else(no_policy)?.clone(),
    };
    let identity = name.parse::<Identity>().ok();
    let theirs = policy.keys().filter(|(signer, ..)| Some(&signer.identity) == identity.as_ref());
    let keys: Vec<Fingerprint> = theirs.map(|(_, key, _)| key.fingerprint()).collect();
    let named = policy.accounts().filter(|(it, id)| Some(&it.identity) == identity.as_ref() || name.parse() == Ok(*id));
    let accounts: Vec<AccountId> = named.map(|(_, id)| id).collect();
    if keys.is_empty() && accounts.is_empty() {
        return Err(Error::cannot("that is not a fingerprint, a .pub file or an enrolled identity or account"));
    }
    Ok((keys, accounts))
}
