//! Work across branches: who has what open, and how a roadmap stands.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    names::{Identity, Slug, Timestamp},
    pages::{Page, Tone, status::DeliveryProgress},
    text::listed,
};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Team {
    pub owners: BTreeMap<Identity, Vec<Slug>>,
    pub deliveries: Vec<OpenDelivery>,
    pub overlaps: Vec<Overlap>,
    /// The branches that could not be judged, each with the cause.
    pub unreadable: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct OpenDelivery {
    #[serde(flatten)]
    pub progress: DeliveryProgress,
    pub owner: Identity,
    pub created: Option<Timestamp>,
    pub depends_on: Vec<Slug>,
    pub branches: BTreeSet<String>,
    /// The requirements that it adds, edits or removes, as `capability/id`.
    pub changes: BTreeSet<String>,
}

/// Something that several open deliveries want, and that only the first to land gets as it is.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Overlap {
    pub about: String,
    pub deliveries: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Initiative {
    pub name: Slug,
    pub title: String,
    pub deliveries: Vec<Milestone>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Milestone {
    pub slug: Slug,
    pub title: String,
    pub depends_on: Vec<Slug>,
    pub state: MilestoneState,
    /// The prerequisites that have not landed.
    pub waits_for: Vec<Slug>,
    pub open: Option<OpenDelivery>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MilestoneState {
    /// Not started, and a prerequisite has not landed.
    Planned,
    Ready,
    Open,
    Landed,
}

impl OpenDelivery {
    fn standing(&self) -> String {
        let DeliveryProgress { state, step, .. } = &self.progress;
        step.as_ref().map_or_else(|| state.word().into(), |step| format!("{} ({step})", state.word()))
    }
}

pub fn page(team: &Team) -> Page {
    let mut page = Page::default();
    let mut by_owner = Vec::from_iter(&team.deliveries);
    by_owner.sort_by_key(|open| &open.owner);
    let row = |open: &OpenDelivery| {
        [open.owner.to_string(), open.progress.delivery.to_string(), open.standing(), listed(&open.branches)]
    };
    page.table(["owner", "delivery", "state", "branches"], by_owner.into_iter().map(row));
    if team.deliveries.is_empty() {
        page.line("No branch in this clone has an open delivery.");
    }
    page.gap();
    for Overlap { about, deliveries } in &team.overlaps {
        let text = format!("{about} is wanted by {}. Whichever lands later must be redone.", listed(deliveries));
        page.labelled(Tone::Warning, "overlap", text);
    }
    for (branch, cause) in &team.unreadable {
        page.labelled(Tone::Warning, "not judged", format!("{branch}: {cause}"));
    }
    page.line("Remote branches are as this clone last fetched them.");
    page
}

pub fn initiatives(initiatives: &[Initiative]) -> Page {
    let mut page = Page::default();
    for Initiative { name, title, deliveries } in initiatives {
        let landed = deliveries.iter().filter(|it| it.state == MilestoneState::Landed).count();
        page.heading(format!("{name}: {title} ({landed} of {} landed)", deliveries.len()));
        page.table(["delivery", "title", "state", "waits for"], deliveries.iter().map(Milestone::row));
        for Milestone { slug, waits_for, open, .. } in deliveries {
            let unstated = open.iter().flat_map(|open| waits_for.iter().filter(|it| !open.depends_on.contains(it)));
            for needed in unstated {
                let text = format!("{slug} lacks `depends_on: [{needed}]` in its spec.md, so the gate will not wait");
                page.labelled(Tone::Warning, "warning", text);
            }
        }
        for ready in deliveries.iter().filter(|it| it.state == MilestoneState::Ready) {
            page.command(format!("countersign new {} --initiative {name} --capability NAME --branch", ready.slug));
        }
    }
    if initiatives.is_empty() {
        page.line("There is no roadmap. To start one:").command("countersign initiative NAME --add SLUG");
    }
    page
}

impl Milestone {
    fn row(&self) -> [String; 4] {
        let state = match &self.open {
            Some(open) => format!("open, {}, with {}", open.standing(), open.owner),
            None => self.state.to_string(),
        };
        [self.slug.to_string(), self.title.clone(), state, listed(&self.waits_for)]
    }
}
