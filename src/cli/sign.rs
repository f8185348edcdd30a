//! What signers run.

use std::collections::BTreeSet;

use clap::{Arg, Args};

use super::{
    Common, Exit,
    catalogue::Uses,
    output::{self, confirm},
    pager, ratify, results,
    signer_options::SignerOptions,
};
use crate::{
    chain::{
        accept::local_identity,
        approve::{
            Intent, Offer, Overruling, arrived_since, confirm_counts, draft_approval, offer_for, offer_of_spec_alone,
            ready_offer,
        },
        ratify::ratified_slug,
        reading::gather_reading,
        reject::draft_objection,
        review::empty_review_for,
        withdraw::{DraftWithdrawal, draft_withdrawal},
    },
    language::{listed, phrase, term},
    names::{Digest, Identity, Phase, Slug, Timestamp},
    pages::{Page, Tone, objections, report::approve_command, verdict},
    record::{Draft, Terms},
    say,
    workflow::{Error, Result, record_signer::confirm_identity, refuse_if_any},
};

#[derive(Args)]
#[command(mut_args(with_ratification))]
pub struct ApprovalSubjectArgs {
    #[command(flatten)]
    what: PhaseOptions,
    /// Print a marker that overrules the objections to the phase
    #[arg(long)]
    overrule: bool,
}

#[derive(Args)]
pub struct ApproveArgs {
    #[command(flatten)]
    what: PhaseOptions,
    #[command(flatten)]
    signer: SignerOptions,
    /// The full digest of what you have read. Needed where there is no terminal to show it
    #[arg(long, value_name = "HEX")]
    subject: Option<Digest>,
    /// Refuse unless this is the delivery's owner
    #[arg(long, value_name = "ID")]
    owner: Option<Identity>,
    /// When an exception ends, such as 2030-01-31
    #[arg(long, value_name = "TIME", requires = "reason")]
    expires: Option<Timestamp>,
    /// Why an exception's finding may wait
    #[arg(long, value_name = "TEXT", requires = "expires")]
    reason: Option<String>,
    /// Show all of it, and not only what changed since you last signed
    #[arg(long)]
    full: bool,
    /// Sign although someone has objected. Name the objections that you have read, or none to overrule them all. At a
    /// terminal you are asked instead
    #[arg(long, value_name = "ID", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    overrule: Option<Vec<Digest>>,
}

#[derive(Args)]
pub struct RejectArgs {
    #[command(flatten)]
    what: PhaseOptions,
    #[command(flatten)]
    signer: SignerOptions,
    /// What is wrong. Whoever signs next is shown it first
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

#[derive(Args)]
#[command(mut_args(with_ratification))]
pub struct WithdrawArgs {
    #[command(flatten)]
    what: PhaseOptions,
    #[command(flatten)]
    signer: SignerOptions,
    /// Why you take it back
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

#[derive(Args)]
struct PhaseOptions {
    /// The delivery, as `status` or `inbox` names it
    slug: String,
    /// spec, plan, acceptance, decision:DEC-001 or exception:F1
    phase: Phase,
}

/// The help of [`PhaseOptions`] in a command that also takes a ratification.
fn with_ratification(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        "slug" => argument.help("The delivery or, for a ratification, a commit of the step"),
        "phase" => argument.help("spec, plan, acceptance, decision:DEC-001, exception:F1 or ratification"),
        _ => argument,
    }
}

impl PhaseOptions {
    fn of_delivery(&self) -> Result<(Slug, Phase)> {
        if self.phase == Phase::Ratification {
            return Err(Error::cannot("a ratification is signed with `countersign ratify`, and only withdrawn"));
        }
        Ok((self.slug.parse().map_err(Error::cannot)?, self.phase.clone()))
    }
}

impl ApprovalSubjectArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        if self.what.phase == Phase::Ratification {
            return ratify::print_subject(common, &self.what.slug);
        }
        let workspace = common.workspace()?;
        let (asked, phase) = &self.what.of_delivery()?;
        let target = common.target_of(&workspace, asked)?;
        let of_whole_branch = || {
            let (mut inspection, slug) = workspace.inspect(&target)?.where_signed(asked, phase)?;
            // A marker is made from this, and must be able to overrule an objection that was deleted.
            if workspace.policy().is_some_and(|policy| policy.forge.is_some()) {
                inspection.recover_deleted()?;
            }
            inspection.attempt(|inspection| offer_for(inspection, &slug, phase))
        };
        let of_spec = (*phase == Phase::Spec).then(|| offer_of_spec_alone(&workspace, &target, asked)).flatten();
        let offer = of_spec.map_or_else(of_whole_branch, Ok)?;
        let offer = if self.overrule { offer.overruling() } else { offer };
        common.emit(&offer, |offer| {
            let mut page = manifest_page(offer);
            if offer.delivery != *asked {
                page.line(say!("agreement.is-the-parents", part = asked, parent = offer.delivery));
            }
            crate::pages::reading::warn(&mut page, offer.warning.as_deref());
            if let Some(marker) = &offer.marker {
                page.gap().line("To approve on the forge, put this line in your approving review, or in a note:");
                page.verbatim("text", marker);
                if !offer.objections.is_empty() && !self.overrule {
                    page.line(phrase("objection.marker-does-not-overrule"));
                }
            }
            page
        })?;
        Ok(Exit::Passed)
    }
}

impl ApproveArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = self.signer.workspace(common)?;
        let (slug, phase) = &self.what.of_delivery()?;
        let record_signer = self.signer.key.record_signer(&workspace)?;
        let target = common.target_of(&workspace, slug)?;
        let (mut inspection, ref slug) = workspace.inspect(&target)?.where_signed(slug, phase)?;
        inspection.read_whole_ledger()?;
        let offer = ready_offer(&inspection, slug, phase)?;
        let terms = self.expires.zip(self.reason).map(|(expires, reason)| Terms { reason, expires });
        let has_terminal = output::has_terminal();
        let overruling = match self.overrule {
            Some(ids) if !ids.is_empty() => Overruling::Only(ids),
            None if !has_terminal => Overruling::None,
            _ => Overruling::All,
        };
        let (subject, identity) = (self.subject, self.signer.identity.clone());
        let intent = Intent { subject, identity, owner: self.owner, terms, overruling };
        let approval = draft_approval(&inspection, &offer, record_signer.public(), intent)?;

        if has_terminal {
            let reading = gather_reading(&inspection, &offer, (!self.full).then_some(&approval.identity))?;
            pager::show(&reading.page());
            output::tell(&reading.last_word(approval.terms.as_ref()));
            let (phase, identity) = (term(&phase), &approval.identity);
            let objectors: BTreeSet<_> = offer.objections.iter().map(|objection| &objection.identity).collect();
            let question = match Vec::from_iter(&objectors)[..] {
                [] => say!("sign.question", phase, slug, identity),
                [only] if *only == identity => say!("objection.question-of-own", phase, slug, identity),
                _ => say!("objection.question", people = listed(objectors), phase, slug, identity),
            };
            if !confirm(&question)? {
                output::note(phrase("sign.nothing-was-signed"));
                return Ok(Exit::Blocked);
            }
        } else if self.subject.is_none() {
            // The dossier of a landed spec describes it as it landed.
            let show = if inspection.delivery(slug)?.is_closed { "proposal" } else { "report" };
            return Err(Error::cannot(format!(
                "there is no terminal to show you the {phase}. Read it with `countersign {show} {slug}`, \
                 then pass its digest as --subject"
            )));
        } else if let Some(warning) = &offer.warning {
            output::note(warning);
        }

        let record = record_signer.sign(&approval)?;
        let step = confirm_counts(&mut inspection, &approval, &record)?;
        let review = empty_review_for(&inspection, &offer.chain, &offer.manifest)?;
        let stored = self.signer.keep_with(&workspace, &record, review, &format!("Approve {slug} {phase}"))?;
        // An objection may have been pushed while the signer read, and the push has just brought it.
        refuse_if_any(arrived_since(&inspection, &offer, &record)?)?;
        let signed = results::Signed {
            delivery: slug,
            phase,
            identity: &approval.identity,
            subject: offer.subject,
            record: record.id,
            step: &step,
            stored: stored.as_ref(),
        };
        common.emit(&signed, |_| {
            let mut page = Page::default();
            page.labelled(
                Tone::Good,
                phrase("sign.signed"),
                say!("sign.what-was-signed", phase = term(&phase), slug, identity = approval.identity),
            );
            objections::describe(&mut page, phase, &step.objections);
            self.signer.describe(&mut page, stored.as_ref());
            verdict::findings(&mut page, Tone::Warning, step.findings());
            if stored.is_some() {
                page.then_status().repeat_options(&common.options_for(&target), Uses::option_serves);
            }
            page
        })?;
        Ok(Exit::Passed)
    }
}

impl RejectArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = self.signer.workspace(common)?;
        let (slug, phase) = &self.what.of_delivery()?;
        let is_local = workspace.policy().is_none() && self.signer.key.key.is_none();
        let record_signer = (!is_local).then(|| self.signer.key.record_signer(&workspace)).transpose()?;
        let identity = match &record_signer {
            Some(signer) => workspace.authorize(signer.public(), &[phase.kind().role()])?,
            None => {
                local_identity(&workspace)?.ok_or_else(|| Error::cannot("set git's user.email, to say who objects"))?
            }
        };
        confirm_identity(&identity, self.signer.identity.as_ref())?;
        let inspection = common.target_of(&workspace, slug).and_then(|target| workspace.inspect(&target)).ok();
        if is_local && let Some(inspection) = &inspection {
            refuse_if_any(inspection.gate().missing_policy().into_iter().collect())?;
        }
        let objection = draft_objection(&workspace, (slug, phase), identity, &self.reason, inspection.as_ref())?;
        let record = match &record_signer {
            Some(signer) => signer.sign(&objection)?,
            None => Draft::new(&objection)?.seal(None)?,
        };
        let stored = self.signer.keep(&workspace, &record, &format!("Reject {slug} {phase}"))?;
        let (identity, reason) = (&objection.identity, &objection.reason);
        let said =
            results::Objected { delivery: slug, phase, identity, reason, record: record.id, stored: stored.as_ref() };
        common.emit(&said, |_| {
            let mut page = Page::default();
            let text = say!("objection.what-was-rejected", phase = term(&phase), slug, identity);
            self.signer.describe(page.labelled(Tone::Good, phrase("objection.rejected"), text), stored.as_ref());
            page
        })?;
        Ok(Exit::Passed)
    }
}

impl WithdrawArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let workspace = self.signer.workspace(common)?;
        let (slug, phase) = &match self.what.phase {
            Phase::Ratification => (ratified_slug(&workspace, &self.what.slug)?, Phase::Ratification),
            _ => self.what.of_delivery()?,
        };
        let record_signer = self.signer.key.record_signer(&workspace)?;
        let DraftWithdrawal { withdrawal, approvals, has_open_objection } = draft_withdrawal(
            &workspace,
            slug,
            phase,
            &self.reason,
            record_signer.public(),
            self.signer.identity.as_ref(),
        )?;
        let (record, identity) = (record_signer.sign(&withdrawal)?, &withdrawal.identity);
        let stored = self.signer.keep(&workspace, &record, &format!("Withdraw {slug} {phase}"))?;
        let said = results::WithdrawOutput {
            delivery: slug,
            phase,
            identity,
            record: record.id,
            approvals,
            stored: stored.as_ref(),
        };
        common.emit(&said, |_| {
            let mut page = Page::default();
            page.labelled(
                Tone::Good,
                phrase("sign.withdrawn"),
                say!("sign.what-was-withdrawn", phase = term(&phase), slug, identity),
            );
            if approvals == 0 {
                page.labelled(Tone::Warning, phrase("diff.note"), phrase("sign.clone-knows-of-none"));
            }
            self.signer.describe(&mut page, stored.as_ref());
            if has_open_objection {
                page.labelled(Tone::Warning, phrase("diff.note"), phrase("objection.is-not-withdrawn"));
                page.command(approve_command(slug, phase) + " --overrule");
            }
            page
        })?;
        Ok(Exit::Passed)
    }
}

fn manifest_page(offer: &Offer) -> Page {
    let mut page = Page::default();
    objections::describe(&mut page, &offer.phase, &offer.objections);
    page.labelled(Tone::Plain, "subject", offer.subject.to_string());
    page.gap()
        .table(["part", "value"], offer.manifest.parts().iter().map(|(name, value)| [name.clone(), value.clone()]));
    let version = |side: Option<_>| side.as_ref().map_or_else(|| "absent".into(), ToString::to_string);
    let entries = offer.manifest.change().into_iter().flat_map(|change| change.entries());
    page.gap().table(["path", "old", "new"], entries.map(|it| [it.path.to_string(), version(it.old), version(it.new)]));
    page
}
