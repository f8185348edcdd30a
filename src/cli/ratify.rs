//! Answering afterwards for a step that fails the audit.

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Common, Exit,
    keys::Stored,
    output::{self, confirm},
    pager,
    signer_options::SignerOptions,
};
use crate::{
    chain::ratify::{RatificationOffer, draft_ratification, find_step, sign_ratification, step_diffs},
    gate::Finding,
    language::phrase,
    names::{Digest, GitId, Identity},
    pages::{Page, Tone, ratification, verdict},
    say,
    workflow::{Error, Result},
};

#[derive(Args)]
pub struct RatifyArgs {
    /// A commit of the step, such as the one that `history` shows
    commit: String,
    #[command(flatten)]
    signer: SignerOptions,
    /// Why the step may stand
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// The digest that `approval-subject COMMIT ratification` prints. Needed where there is no terminal to show the step
    #[arg(long, value_name = "HEX")]
    subject: Option<Digest>,
}

#[derive(Serialize, JsonSchema)]
pub struct RatifyOutput<'a> {
    /// The step's last commit.
    commit: GitId,
    identity: &'a Identity,
    subject: Digest,
    record: Digest,
    /// Whether enough have now signed.
    ratified: bool,
    lacking: Option<&'a Finding>,
    stored: Option<&'a Stored>,
}

/// `approval-subject COMMIT ratification`.
pub fn print_subject(common: &Common, commit: &str) -> Result<Exit> {
    let workspace = common.workspace()?;
    let failed = find_step(&workspace, commit)?;
    let diffs = step_diffs(&workspace, &failed)?;
    common.emit(&RatificationOffer::of(&failed), |_| ratification::page(&failed, &diffs))?;
    Ok(Exit::Passed)
}

impl RatifyArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = self.signer.workspace(common)?;
        let record_signer = self.signer.key.record_signer(&workspace)?;
        let mut failed = find_step(&workspace, &self.commit)?;
        let expected = (self.subject, self.signer.identity.as_ref());
        let draft = draft_ratification(&failed, &record_signer, &self.reason, expected)?;
        let (commit, identity) = (draft.step.head.short(), &draft.identity);

        if output::has_terminal() {
            pager::show(&ratification::page(&failed, &step_diffs(&workspace, &failed)?));
            if !confirm(&say!("ratify.question", commit, identity))? {
                output::note(phrase("sign.nothing-was-signed"));
                return Ok(Exit::Blocked);
            }
        } else if self.subject.is_none() {
            return Err(Error::cannot(format!(
                "there is no terminal to show you the step. Read it with \
                 `countersign approval-subject {commit} ratification`, then pass its digest as --subject"
            )));
        }

        let (record, count) = sign_ratification(&mut failed, &draft, &record_signer)?;
        let stored = self.signer.keep(&workspace, &record, &format!("Ratify {commit}"))?;
        let said = RatifyOutput {
            commit: draft.step.head,
            identity,
            subject: draft.step.subject(),
            record: record.id,
            ratified: count.lacking.is_none(),
            lacking: count.lacking.as_ref(),
            stored: stored.as_ref(),
        };
        common.emit(&said, |_| {
            let mut page = Page::default();
            page.labelled(Tone::Good, phrase("sign.signed"), say!("ratify.what-was-signed", commit, identity));
            self.signer.describe(&mut page, stored.as_ref());
            verdict::findings(&mut page, Tone::Warning, count.lacking.as_slice());
            page
        })?;
        Ok(Exit::Passed)
    }
}
