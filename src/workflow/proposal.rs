//! What a developer is asked to agree to before anything is built.

use serde::Serialize;

use super::{
    Inspection, Result,
    accept::{ApprovalCode, Matter, Presented},
    approve::Offer,
};
use crate::{
    documents::{MAX_DOCUMENT_BYTES, Plan, Spec, paths},
    gate::{Delivery, Files, Node, Side},
    names::{Id, Phase, RepoPath},
};

#[derive(Debug, Clone, Serialize)]
pub struct Proposal {
    pub title: String,
    /// `None` under a policy, where it is signed and not accepted.
    pub code: Option<ApprovalCode>,
    /// `None` for the contract.
    pub spec: Option<Spec>,
    pub plan: Option<Plan>,
    pub scenarios: Vec<Scenario>,
    /// The requirements, or the contract and its decisions, against the base.
    pub edits: Vec<Edit>,
    pub warnings: Vec<String>,
    /// What records the approval.
    pub commands: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Scenario {
    pub id: Id,
    pub text: String,
    pub manual: bool,
    /// The tests that the plan names for it.
    pub tests: Vec<String>,
}

/// A text on both sides. It is empty where it does not exist.
#[derive(Debug, Clone, Serialize)]
pub struct Edit {
    pub name: String,
    pub before: String,
    pub after: String,
}

impl Inspection<'_> {
    pub fn proposal(&self, presented: &Presented) -> Result<Proposal> {
        let is_local = self.refuse_under_policy().is_ok();
        let sign = |it: &Offer| format!("countersign approve {} {} --subject {}", it.delivery, it.phase, it.subject);
        let mut proposal = Proposal {
            title: presented.matter.to_string(),
            code: is_local.then(|| presented.code.clone()),
            commands: if is_local {
                vec![presented.accept_command()]
            } else {
                presented.offers.iter().map(sign).collect()
            },
            spec: None,
            plan: None,
            scenarios: Vec::new(),
            edits: Vec::new(),
            warnings: Vec::new(),
        };
        match &presented.matter {
            Matter::Proposal(slug) | Matter::Result(slug) => self.describe(self.delivery(slug)?, &mut proposal)?,
            Matter::Contract => {
                for offer in &presented.offers {
                    let decisions = self.delivery(&offer.delivery)?.decisions.iter();
                    for decision in decisions.filter(|it| offer.phase == Phase::Decision(it.content.id.clone())) {
                        proposal.edits.push(self.edit_of(&decision.path)?);
                    }
                }
                proposal.edits.push(self.edit_of(&paths::contract())?);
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
                proposal.warnings.push(format!("{id} rests on a reviewer's observation, not on a test"));
            } else if tests.is_empty() {
                proposal
                    .warnings
                    .push(format!("{id} names no test, so unless a test cites it only the review checks it"));
            }
            proposal.scenarios.push(Scenario { id, text: criterion.text.clone(), manual, tests });
        }
        for edit in &delivery.requirements {
            let [before, after] = [&edit.before, &edit.after].map(|it| it.as_ref().map(|it| it.text.clone() + "\n"));
            if after.is_none() {
                proposal.warnings.push(format!("{} is removed", edit.id));
            }
            let loose = edit.after.iter().flat_map(|requirement| requirement.unmeasurable());
            proposal
                .warnings
                .extend(loose.map(|problem| format!("{}: {problem}", paths::living_spec(&edit.capability))));
            let name = format!("{}/{}", edit.capability, edit.id);
            proposal.edits.push(Edit { name, before: before.unwrap_or_default(), after: after.unwrap_or_default() });
        }
        if let Some((before, after)) = delivery.outside.clone() {
            proposal.edits.push(Edit { name: "text outside any requirement".into(), before, after });
        }
        for path in delivery.sources.iter().map(|source| &source.path).chain([&delivery.spec.path]) {
            proposal.edits.push(self.edit_of(path)?);
        }
        proposal.spec = Some(delivery.spec.content.clone());
        proposal.plan = Some(plan.content);
        Ok(())
    }

    fn edit_of(&self, path: &RepoPath) -> Result<Edit> {
        let text = |side| -> Result<String> {
            Ok(match self.trees.read(side, path, MAX_DOCUMENT_BYTES)? {
                Node::File(bytes) | Node::Executable(bytes) => encoding_rs::UTF_8.decode(&bytes).0.into_owned(),
                _ => String::new(),
            })
        };
        Ok(Edit { name: path.to_string(), before: text(Side::Fork)?, after: text(Side::Head)? })
    }
}
