//! What a developer is asked to agree to before anything is built.

use super::{
    Inspection, Result,
    accept::{Matter, Presented},
    approve::Offer,
};
use crate::{
    documents::paths,
    dossier::{
        diff::Room,
        proposal::{Proposal, Scenario},
    },
    gate::{Delivery, Side},
    language::Worded,
    names::Phase,
    say,
    subject::Change,
};

impl Inspection<'_> {
    pub fn proposal(&self, presented: &Presented) -> Result<Proposal> {
        let is_local = self.refuse_under_policy().is_ok();
        let sign = |it: &Offer| format!("countersign approve {} {} --subject {}", it.delivery, it.phase, it.subject);
        let mut proposal = Proposal {
            title: presented.matter.to_string(),
            code: is_local.then(|| presented.code.to_string()),
            commands: if is_local {
                vec![presented.accept_command()]
            } else {
                presented.offers.iter().map(sign).collect()
            },
            ..Proposal::default()
        };
        match &presented.matter {
            Matter::Proposal(slug) | Matter::Result(slug) => self.describe(self.delivery(slug)?, &mut proposal)?,
            Matter::Contract => {
                let (room, fork) = (&mut Room::default(), self.trees.root(Side::Fork));
                let mut contract = None;
                for offer in &presented.offers {
                    let delivery = self.delivery(&offer.delivery)?;
                    let decisions = delivery.decisions.iter();
                    for decision in decisions.filter(|it| offer.phase == Phase::Decision(it.content.id.clone())) {
                        proposal.content.files.extend(self.document(&decision.path, room)?);
                    }
                    contract = contract.or(delivery.change.get(&paths::contract()).map(|entry| (delivery, entry)));
                }
                if let Some((delivery, entry)) = contract {
                    proposal.content.files.push(self.entry_diff(delivery, entry, fork, room)?);
                }
            }
        }
        if is_local {
            self.remember(presented);
        }
        Ok(proposal)
    }

    fn describe(&self, delivery: &Delivery, proposal: &mut Proposal) -> Result<()> {
        let (plan, proofs) = (delivery.plan.clone()?, delivery.proofs());
        for (_, criterion) in delivery.criteria() {
            let (id, manual) = (criterion.id.clone(), criterion.manual);
            let tests: Vec<String> = proofs.get(&id).into_iter().flatten().map(ToString::to_string).collect();
            if manual {
                proposal.warnings.push(say!("proposal.rests-on-reviewer-observation", id));
            } else if tests.is_empty() {
                proposal.warnings.push(say!("proposal.names-no-test", id));
            }
            proposal.scenarios.push(Scenario { id, text: criterion.text.clone(), manual, tests });
        }
        for edit in &delivery.requirements {
            if edit.after.is_none() {
                proposal.warnings.push(say!("proposal.is-removed", id = edit.id));
            }
            let loose = edit.after.iter().flat_map(|requirement| requirement.unmeasurable());
            proposal.warnings.extend(
                loose.map(|problem| format!("{}: {}", paths::living_spec(&edit.capability), problem.localized())),
            );
        }
        proposal.content = self.content(delivery, &Change::default())?;
        proposal.spec = Some(delivery.spec.content.clone());
        proposal.plan = Some(plan.content);
        Ok(())
    }
}
