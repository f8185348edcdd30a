//! The commands that give a verdict.

use clap::Args;

use super::{
    Common, Exit, actions, history,
    keys::{KeyOption, PushOption},
    results,
};
use crate::{
    chain::{audit::audit_tree, deliver::deliver, status::check_with_lead_time},
    gate::{DELIVERERS, Outcome},
    language::phrase,
    names::Slug,
    pages::{Page, Tone, verdict},
    say,
    text::escape::quoted,
    workflow::{Error, RecordSigner, Result},
};

#[derive(Args)]
pub struct CheckArgs {
    /// The delivery
    slug: Slug,
}

#[derive(Args)]
pub struct MergeCheckArgs {
    /// Promote a branch that accepted deliveries have landed on: judge each step, and that they add up to the whole.
    /// Only this has a form in CSV
    #[arg(long)]
    stepwise: bool,
}

#[derive(Args)]
pub struct AuditArgs {}

#[derive(Args)]
pub struct DeliverArgs {
    /// The delivery
    slug: Slug,
    #[command(flatten)]
    key: KeyOption,
    #[command(flatten)]
    push: PushOption,
}

impl CheckArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let checked = common.workspace().and_then(|workspace| {
            check_with_lead_time(&mut workspace.inspect_own(&common.target(), &self.slug)?, &self.slug)
        });
        let checked = actions::publish(checked)?;
        common.emit(&checked, |checked| {
            let mut page = verdict::page(&checked.verdict);
            checked.lead_time.iter().for_each(|lead_time| lead_time.describe(page.gap()));
            page
        })?;
        Ok(Exit::passed_if(checked.verdict.outcome != Outcome::Blocked))
    }
}

impl MergeCheckArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let base =
            common.base.as_deref().ok_or_else(|| Error::cannot("merge-check needs --base, the target branch"))?;
        let head = common.head.as_deref().unwrap_or("HEAD");
        if self.stepwise {
            let judged = history::with_progress(|bar| common.pinned_workspace()?.merge_check_stepwise(base, head, bar));
            return history::emit(common, None, &actions::publish(judged)?);
        }
        let mut workspace = None;
        let checked = common.pinned_workspace_with_cache().and_then(|it| workspace.insert(it).merge_check(base, head));
        let verdict = actions::publish(checked)?;
        common.emit(&verdict, |verdict| {
            let mut page = verdict::page(verdict);
            // This is only advice, so a failure to work it out takes nothing from the verdict.
            if !verdict.may_merge() && workspace.is_some_and(|it| it.is_promotion(base, head).unwrap_or(false)) {
                let command =
                    format!("countersign merge-check --stepwise --base {} --head {}", quoted(base), quoted(head));
                page.gap().line(phrase("status.promote-step-by-step")).command(command);
            }
            page
        })?;
        Ok(Exit::passed_if(verdict.may_merge()))
    }
}

impl AuditArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let audit = audit_tree(&common.workspace()?, common.head.as_deref())?;
        common.emit(&audit, |audit| {
            let mut page = Page::default();
            let (tone, word) = if audit.findings.is_empty() { (Tone::Good, "passed") } else { (Tone::Bad, "blocked") };
            page.labelled(tone, word, format!("{} findings in {} files", audit.findings.len(), audit.files));
            verdict::findings(&mut page, Tone::Bad, &audit.findings);
            page
        })?;
        Ok(Exit::passed_if(audit.findings.is_empty()))
    }
}

impl DeliverArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = common.pinned_workspace()?;
        // A developer's own signing key is seldom a release key, and is then no reason to refuse an unsigned receipt.
        let needs_key = workspace.policy().is_some_and(|policy| policy.require_receipt);
        let may_sign = |record_signer: &RecordSigner| workspace.authorize(record_signer.public(), &DELIVERERS).is_ok();
        let record_signer = match &self.key.key {
            Some(_) => Some(self.key.record_signer(&workspace)?),
            None => {
                self.key.record_signer(&workspace).ok().filter(|record_signer| needs_key || may_sign(record_signer))
            }
        };
        let mut inspection = workspace.inspect(&common.target())?;
        let (verdict, receipt, grounds) = deliver(&mut inspection, &self.slug, record_signer.as_ref())?;
        let id = receipt.id;
        let records = [vec![receipt], grounds].concat();
        let stored = self.push.store(&workspace, &records, &format!("Deliver {}", self.slug))?;
        let delivered = results::DeliverOutput {
            outcome: verdict.outcome,
            receipt: id,
            signed: record_signer.is_some(),
            verdict: &verdict,
            stored: &stored,
        };
        common.emit(&delivered, |_| {
            let mut page = verdict::page(&verdict);
            let text = if record_signer.is_some() {
                say!("deliver.with-signed-receipt", slug = self.slug, receipt = id.short())
            } else {
                say!("deliver.with-unsigned-receipt", slug = self.slug, receipt = id.short())
            };
            page.gap().labelled(Tone::Good, phrase("deliver.delivered"), text);
            stored.describe(&mut page);
            page
        })?;
        Ok(Exit::Passed)
    }
}
