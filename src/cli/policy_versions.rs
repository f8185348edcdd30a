//! The `policy` commands that work on the branch of versions.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Common, Exit,
    common::open_here,
    environment::child_environment,
    keys::KeyOption,
    output::{self, confirm},
    results, sync,
};
use crate::{
    admin::{
        self,
        invitation::{self, Invitee},
        log::PolicyLog,
        requests::MAX_DAYS,
        versions::{Administration, text_of},
    },
    chain::exchange::{fetch_branches, sync_ledger},
    language::{listed, phrase},
    ledger::Synced,
    names::{Digest, Identity, Role},
    pages::{self, Page, Tone, policy::describe_differences},
    policy::{Fingerprint, Policy},
    say,
    versions::PolicyBranch,
    workflow::{Error, PolicySource, Result, Trust, Workspace, files},
};

#[derive(clap::Args)]
pub struct ShareOption {
    /// Fetch first, and send the policy's branch to the remote afterwards
    #[arg(long)]
    pub push: bool,
}

#[derive(clap::Args)]
pub struct InviteArgs {
    /// Who it is: their email address
    identity: Identity,
    /// product, qa, risk or reader, unless the policy's [passkeys] lists others
    #[arg(long, alias = "roles", required = true, value_delimiter = ',')]
    role: Vec<Role>,
    /// The name to print beside their signatures
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// A passkey that they have lost, to revoke as the new one is enrolled
    #[arg(long, value_name = "FINGERPRINT")]
    replace: Option<Fingerprint>,
    /// How long the link works, up to 14
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_DAYS)))]
    days: u8,
    #[command(flatten)]
    key: KeyOption,
}

#[derive(Serialize, JsonSchema)]
pub struct PolicyTrusted {
    pub pin: Digest,
    /// The version in force.
    pub sha256: Digest,
}

#[derive(Serialize, JsonSchema)]
pub struct PolicySigned<'a> {
    pub subject: Digest,
    pub identity: &'a Identity,
    /// How many more admins must sign before it is in force.
    pub missing: usize,
    pub synced: Option<&'a Synced>,
}

impl ShareOption {
    /// A tip that is out of date would make a version begin too early.
    pub fn workspace(&self, open: impl FnOnce() -> Result<Workspace>) -> Result<Workspace> {
        if self.push {
            fetch_branches(&open_here()?, child_environment())?;
        }
        open()
    }

    fn share(&self, workspace: &Workspace) -> Result<Option<Synced>> {
        self.push.then(|| sync_ledger(workspace, None, false, child_environment())).transpose()
    }
}

fn describe_sharing(page: &mut Page, workspace: &Workspace, synced: Option<&Synced>) {
    match synced {
        Some(synced) => sync::describe(page, synced),
        None if workspace.repo.default_remote().is_some() => {
            page.line(phrase("keys.not-shared-yet")).command("countersign sync");
        }
        None => {}
    }
}

fn note(page: &mut Page, text: impl Into<String>) {
    page.labelled(Tone::Warning, phrase("advice.note"), text);
}

fn note_competing(page: &mut Page, others: &[Digest]) {
    if !others.is_empty() {
        note(page, say!("policy.competing", versions = listed(others.iter().map(Digest::short))));
    }
}

/// It opens even if the chain gives no verdict, since these commands are how an admin mends that.
fn workspace_for_repair(common: &Common) -> Result<Workspace> {
    let workspace = open_here()?;
    let trust = Trust::for_repair(&workspace.repo, &common.policy_source()?.or_kept_pin(&workspace.repo)?)?;
    if trust.as_ref().is_some_and(|trust| !trust.is_pinned) {
        output::note(phrase("common.unpinned"));
    }
    Ok(Workspace { trust, ..workspace })
}

pub fn trust(common: &Common, pin: Digest) -> Result<()> {
    let source = common.policy_source()?;
    let file = source.file.clone().filter(|path| Trust::load(path, Some(pin), None).is_ok());
    let workspace = open_here()?.with_policy_from(&PolicySource { file, pin: Some(pin), ..source.clone() })?;
    let policy = workspace.require_policy()?;
    PolicySource::keep_pin(&workspace.repo, pin)?;
    common.emit(&PolicyTrusted { pin, sha256: policy.digest }, |_| {
        let mut page = Page::default();
        page.labelled(
            Tone::Good,
            phrase("policy.trusted"),
            say!("policy.in-this-clone", repository = policy.repository),
        );
        page.labelled(Tone::Plain, phrase("policy.in-force"), policy.digest.to_string());
        if source.pin.is_some_and(|other| other != pin) || source.file.is_some() {
            note(&mut page, phrase("policy.other-wins"));
        }
        page
    })
}

pub fn publish(common: &Common, share: &ShareOption) -> Result<()> {
    let workspace = share.workspace(open_here)?;
    let version = match common.policy_path()? {
        Some(path) => Trust::load(&path, None, workspace.repo.root())?.anchor.pinned,
        None => common.workspace()?.trust.ok_or_else(|| Error::cannot("pass --policy FILE"))?.anchor.pinned,
    };
    PolicyBranch::publish(&workspace.repo, &version.text, workspace.now)?;
    let (pin, synced) = (version.policy.digest, share.share(&workspace)?);
    common.emit(&results::PolicyPin { sha256: pin }, |_| {
        let mut page = Page::default();
        page.labelled(Tone::Good, phrase("policy.published"), phrase("policy.protect"));
        page.labelled(Tone::Plain, phrase("policy.pin"), pin.to_string());
        if !version.policy.has_admin() {
            note(&mut page, phrase("policy.no-admin"));
        }
        describe_sharing(&mut page, &workspace, synced.as_ref());
        page
    })
}

pub fn propose_file(common: &Common, path: &Path, share: &ShareOption) -> Result<()> {
    let bytes = Trust::read(path)?;
    Policy::parse(&bytes).map_err(|error| files::invalid(path, error))?;
    let text = String::from_utf8(bytes).map_err(|error| files::invalid(path, error))?;
    // The pinned file itself may have been edited, and then only the pin says what is in force.
    let source = common.policy_source()?;
    let is_edited = |file: &Path| source.pin.is_some() && file.canonicalize().ok() == path.canonicalize().ok();
    let workspace = share.workspace(|| match &source.file {
        Some(file) if is_edited(file) => open_here()?.with_policy_from(&PolicySource { file: None, ..source.clone() }),
        _ => common.workspace(),
    })?;
    propose(common, &workspace, &text, share)
}

pub fn propose(common: &Common, workspace: &Workspace, text: &str, share: &ShareOption) -> Result<()> {
    let administration = Administration::of(workspace)?;
    let proposal = administration.propose(text)?;
    let competing = administration.competing_with(proposal.digest)?;
    let (current, subject) = (workspace.require_policy()?, proposal.digest);
    let (differences, synced) = (admin::diff(current, &proposal, workspace.now), share.share(workspace)?);
    let proposed = results::PolicyEdit {
        differences: Some(&differences),
        sha256: Some(subject),
        subject: Some(subject),
        unfinished: None,
    };
    common.emit(&proposed, |_| {
        let mut page = Page::default();
        describe_differences(&mut page, &differences);
        page.labelled(Tone::Good, phrase("policy.proposed"), subject.to_string());
        note_competing(&mut page, &competing);
        if current.holders(Role::Admin, workspace.now).len() >= current.admin_threshold {
            page.line(say!("policy.admins-needed", count = current.admin_threshold));
            page.command(format!("countersign policy approve {subject}{}", if share.push { " --push" } else { "" }));
        } else {
            page.line(phrase("policy.nobody-approves"));
            page.command(format!("countersign policy show {subject} > FILE"));
            page.command("countersign policy publish --policy FILE --push");
        }
        describe_sharing(&mut page, workspace, synced.as_ref());
        page
    })
}

/// Only the link goes to standard output.
pub fn invite(common: &Common, arguments: InviteArgs) -> Result<()> {
    let (workspace, InviteArgs { identity, role, name, replace, days, key }) = (common.workspace()?, arguments);
    let (invitee, signer) = (Invitee { identity, roles: role, name, replace }, key.record_signer(&workspace)?);
    let invited = invitation::invite(&workspace, invitee, days, &signer)?;
    common.emit(&invited, |_| {
        output::note(say!("policy.send-the-link", identity = invited.identity, at = invited.expires));
        Page::default().line(&invited.link).clone()
    })
}

pub fn approve(common: &Common, subjects: &[String], key: &KeyOption, share: &ShareOption) -> Result<Exit> {
    let workspace = share.workspace(|| workspace_for_repair(common))?;
    let (administration, signer) = (Administration::of(&workspace)?, key.record_signer(&workspace)?);
    let (named, is_asked) = (administration.named(subjects)?, output::has_terminal());
    let subject = administration.gather(subjects, signer.public())?;
    // A workspace knows the branch as it was when it was opened.
    let reopened = (named != [subject]).then(|| workspace_for_repair(common)).transpose()?;
    let administration = reopened.as_ref().map_or(Ok(administration), Administration::of)?;
    let offer = administration.offer(&subject.to_string(), signer.public())?;
    let (digest, identity) = (offer.version.sha256, offer.approval.identity.clone());
    let mut reading = Page::default();
    describe_differences(reading.heading(say!("policy.version", number = digest)), &offer.version.differences);
    offer.advice.iter().for_each(|advice| note(&mut reading, advice));
    if reopened.is_some() {
        note(&mut reading, say!("policy.made-again", requests = listed(named.iter().map(Digest::short))));
    }
    for new in &offer.passkeys {
        note(
            &mut reading,
            say!("policy.confirm-fingerprint", identity = new.identity, fingerprint = new.key.fingerprint()),
        );
    }
    note_competing(&mut reading, &administration.competing_with(digest)?);
    if let Some(at) = offer.valid_until {
        note(&mut reading, say!("policy.key-ends", at));
    }
    let must_move_pin = offer.removes_admin && offer.version.missing > 0;
    if is_asked {
        output::tell(&reading);
        if !confirm(&say!("policy.confirm", identity))? {
            output::note(phrase("sign.nothing-was-signed"));
            return Ok(Exit::Blocked);
        }
    } else if subjects.iter().any(|subject| subject.trim().parse::<Digest>().is_err()) {
        return Err(Error::cannot(
            "there is no terminal to show you what changes. Read it with `countersign policy log`, then give the full digest",
        ));
    }
    let missing = administration.approve(offer, &signer)?.missing;
    let synced = share.share(&workspace)?;
    common.emit(&PolicySigned { subject: digest, identity: &identity, missing, synced: synced.as_ref() }, |_| {
        let mut page = if is_asked { Page::default() } else { reading };
        page.labelled(
            Tone::Good,
            phrase("policy.signed"),
            say!("policy.signed-as", version = digest.short(), identity),
        );
        page.line(match missing {
            0 => phrase("policy.has-quorum").into(),
            _ => say!("policy.more-needed", missing),
        });
        if must_move_pin && missing == 0 {
            note(&mut page, say!("policy.removes-admin", version = digest));
        }
        describe_sharing(&mut page, &workspace, synced.as_ref());
        page
    })?;
    Ok(Exit::Passed)
}

pub fn log(common: &Common) -> Result<()> {
    let workspace = workspace_for_repair(common)?;
    let is_ahead = PolicyBranch::is_ahead(&workspace.repo)?;
    common.emit(&PolicyLog::of(&workspace)?, |log| pages::policy::log(log, is_ahead))
}

/// A file or a pipe gets the very bytes, so that they still have their digest.
pub fn show(common: &Common, subject: Option<&str>) -> Result<()> {
    let text = match subject {
        Some(subject) => text_of(&workspace_for_repair(common)?, subject)?,
        None => common.workspace()?.require_trust()?.text.clone(),
    };
    if io::stdout().is_terminal() {
        return output::print(&String::from_utf8_lossy(&text));
    }
    output::printed(io::stdout().write_all(&text))
}
