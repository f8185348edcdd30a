//! Guidance for a coding agent. It lives in the program, so that no branch can rewrite it, and it adds no rules: a
//! phase is refused on the gate's own findings.

pub mod clients;
pub mod command;
pub mod context;

use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, EnumIter, EnumString, VariantNames};

use self::context::{AgentContext, context_for};
use crate::{
    findings::{Message, Remedy},
    gate::{Chain, Code, Finding, Stage, Step},
    names::{Phase, Slug},
    workflow::{Error, Inspection, Result, refuse_if_any},
};

/// A stretch of work that an agent is guided through. It is not a [`Phase`], which is what a person signs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumIter, EnumString, VariantNames, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Activity {
    Explore,
    Contract,
    Spec,
    Fix,
    Plan,
    Build,
    Review,
    Deliver,
    Curate,
    Ship,
    SpecWrite,
    SpecReview,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Guidance {
    pub phase: Activity,
    pub workflow: String,
    pub rules: &'static str,
    pub context: AgentContext,
}

impl Activity {
    /// When to use it, and how it goes.
    fn texts(self) -> (&'static str, &'static str) {
        match self {
            Self::Explore => {
                ("Explore an idea or a problem before anything is specified", include_str!("phases/explore.md"))
            }
            Self::Contract => ("Write or change the architecture contract", include_str!("phases/contract.md")),
            Self::Spec => ("Specify new or changed behaviour", include_str!("phases/spec.md")),
            Self::Fix => ("Specify the fix for a defect", include_str!("phases/fix.md")),
            Self::Plan => ("Plan a specified delivery, and propose it", include_str!("phases/plan.md")),
            Self::Build => ("Implement an approved delivery", include_str!("phases/build.md")),
            Self::Review => ("Review a delivery whose tests pass", include_str!("phases/review.md")),
            Self::Deliver => ("Present a reviewed delivery for acceptance", include_str!("phases/deliver.md")),
            Self::Curate => ("Tidy the living specs and the contract", include_str!("phases/curate.md")),
            Self::Ship => ("Take an idea through every phase", include_str!("phases/ship.md")),
            Self::SpecWrite => ("Write a spec file that stands alone", include_str!("phases/spec-write.md")),
            Self::SpecReview => ("Review a spec before anything is built", include_str!("phases/spec-review.md")),
        }
    }

    fn needs_a_delivery(self) -> bool {
        matches!(self, Self::Plan | Self::Build | Self::Review | Self::Deliver)
    }

    /// What must be mended before it starts.
    fn obstacles(self, chain: &Chain, is_local: bool) -> Vec<Finding> {
        let is_needed = |step: &Step| match (self, &step.stage) {
            (Self::Build | Self::Review, Stage::Approval(Phase::Spec | Phase::Plan | Phase::Decision(_))) => true,
            // Under a policy a review can run alongside CI.
            (Self::Review, Stage::Evidence) => is_local,
            (Self::Deliver, stage) => !matches!(stage, Stage::Approval(Phase::Acceptance) | Stage::Receipt),
            _ => false,
        };
        let mut needed = chain.clone();
        needed.steps.retain(is_needed);
        match self {
            Self::Plan => chain.steps.first().map(|spec| spec.faults.clone()).unwrap_or_default(),
            _ => needed.findings(),
        }
    }
}

/// With no `slug`, it is about the branch's only delivery, if it has just one.
pub fn guidance_for(
    inspection: &mut Inspection<'_>,
    activity: Activity,
    slug: Option<&Slug>,
    budget: usize,
) -> Result<Guidance> {
    let verdict = inspection.verdict()?;
    let slug = slug.cloned().or_else(|| sole_delivery(inspection));
    if activity.needs_a_delivery() {
        let slug = slug.as_ref().ok_or_else(no_delivery)?;
        inspection.delivery(slug)?;
        let is_local = inspection.workspace.policy().is_none();
        refuse_if_any(verdict.chain(slug).map(|chain| activity.obstacles(chain, is_local)).unwrap_or_default())?;
    }
    let workflow = activity.texts().1;
    Ok(Guidance {
        phase: activity,
        workflow: slug.as_ref().map_or_else(|| workflow.into(), |slug| workflow.replace("SLUG", slug.as_str())),
        rules: include_str!("phases/rules.md"),
        context: context_for(inspection, &verdict, slug.as_ref(), budget)?,
    })
}

pub fn sole_delivery(inspection: &Inspection<'_>) -> Option<Slug> {
    match (inspection.candidate.deliveries.as_slice(), inspection.candidate.unreadable.as_slice()) {
        ([only], []) => Some(only.slug.clone()),
        ([], [only]) => Some(only.clone()),
        _ => None,
    }
}

fn no_delivery() -> Error {
    Finding::new(Code::DeliveryUnknown, "branch", Message::DeliveryUnnamed, Remedy::NameOrStartDelivery)
        .with_command("phase spec")
        .into()
}
