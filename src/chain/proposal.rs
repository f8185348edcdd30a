//! What a developer is asked to agree to before anything is built.

use super::{
    accept::{Matter, Presented, refuse_under_policy, remember_shown},
    approve::{Offer, objection_message},
    content::{bound_content, document_diff, entry_diff},
};
use crate::{
    documents::{Config, paths},
    gate::{Delivery, Finding, Side},
    language::Worded,
    names::Phase,
    pages::{
        diff::PageBudget,
        proposal::{ProposalView, Scenario},
        report::ToSign,
    },
    say,
    tools::trace::lint::wording_for_signer,
    workflow::{Inspection, Result},
};

pub fn gather_proposal(inspection: &Inspection<'_>, presented: &Presented) -> Result<ProposalView> {
    let is_local = refuse_under_policy(inspection).is_ok();
    let sign = |it: &Offer| ToSign::new(&it.delivery, it.phase.clone(), it.subject, &it.objections).command;
    let mut proposal = ProposalView {
        title: presented.matter.to_string(),
        code: is_local.then(|| presented.code.to_string()),
        commands: if is_local { vec![presented.accept_command()] } else { presented.offers.iter().map(sign).collect() },
        ..ProposalView::default()
    };
    for Offer { phase, objections, .. } in &presented.offers {
        proposal
            .warnings
            .extend(objections.iter().map(|it| objection_message(phase, &it.identity, &it.reason).localized()));
    }
    match &presented.matter {
        Matter::Proposal(slug) | Matter::Result(slug) => {
            describe(inspection, inspection.delivery(slug)?, &mut proposal)?
        }
        Matter::Contract => {
            let (room, merge_base) = (&mut PageBudget::default(), inspection.trees.root(Side::MergeBase));
            let mut contract = None;
            for offer in &presented.offers {
                let delivery = inspection.delivery(&offer.delivery)?;
                let decisions = delivery.decisions.iter();
                for decision in decisions.filter(|it| offer.phase == Phase::Decision(it.content.id.clone())) {
                    proposal.content.files.extend(document_diff(inspection, &decision.path, room)?);
                }
                contract = contract.or(delivery.change.get(&paths::contract()).map(|entry| (delivery, entry)));
            }
            if let Some((delivery, entry)) = contract {
                proposal.content.files.push(entry_diff(inspection, delivery, entry, merge_base, room)?);
            }
        }
    }
    if is_local {
        remember_shown(inspection, presented);
    }
    Ok(proposal)
}

fn describe(inspection: &Inspection<'_>, delivery: &Delivery, proposal: &mut ProposalView) -> Result<()> {
    let (plan, proofs) = ((!delivery.is_unplanned()).then(|| delivery.plan.clone()).transpose()?, delivery.proofs());
    for (_, criterion) in delivery.criteria() {
        let (id, manual) = (criterion.id.clone(), criterion.manual);
        let tests: Vec<String> = proofs.get(&id).into_iter().flatten().map(ToString::to_string).collect();
        if manual {
            proposal.warnings.push(say!("proposal.rests-on-reviewer-observation", id));
        } else if tests.is_empty() && plan.is_some() {
            proposal.warnings.push(say!("proposal.names-no-test", id));
        }
        proposal.scenarios.push(Scenario { id, text: criterion.text.clone(), manual, tests });
    }
    for edit in &delivery.requirements {
        if edit.after.is_none() {
            proposal.warnings.push(say!("proposal.is-removed", id = edit.id));
        }
    }
    let all_wording = Config { strict_criteria: false, ..Config::default() };
    for Finding { about, details, .. } in wording_for_signer(delivery, &all_wording) {
        proposal.warnings.extend(details.iter().map(|detail| format!("{about}: {}", detail.localized())));
    }
    proposal.warnings.extend(super::scope::missed_by_scope(inspection)?);
    proposal.content =
        bound_content(inspection, delivery, &delivery.change.filtered(|_| delivery.is_spec()), PageBudget::default())?;
    proposal.spec = Some(delivery.spec.content.clone());
    proposal.plan = plan.map(|plan| plan.content);
    Ok(())
}
