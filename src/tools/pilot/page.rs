//! A pilot's observations, and what they add up to. An unknown value is left out of every figure, never read as zero.

use std::{collections::BTreeSet, fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::{
    names::{Expected, Invalid, Slug},
    pages::{Page, Tone},
    text::listed,
};

/// With fewer observations than this, one odd delivery decides a median.
const SMALL_SAMPLE: usize = 5;
const UNKNOWN: &str = "unknown";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Cohort {
    Baseline,
    Countersign,
}

/// Hours or minutes: from zero to a billion.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Amount(f64);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    pub delivery: Slug,
    pub cohort: Cohort,
    pub lead_hours: Option<Amount>,
    #[serde(default)]
    pub lead_from_receipt: bool,
    pub human_review_minutes: Option<Amount>,
    pub rework_minutes: Option<Amount>,
    pub escaped_defects: Option<u32>,
    /// How long it was watched for those defects.
    pub observation_days: Option<u32>,
    pub criteria_total: Option<u32>,
    pub criteria_tested: Option<u32>,
    pub source: Option<String>,
    pub collector: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PilotReport {
    pub name: Slug,
    pub baseline: CohortSummary,
    pub countersign: CohortSummary,
    pub warnings: Vec<String>,
    pub observations: Vec<Observation>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CohortSummary {
    pub deliveries: usize,
    pub median_lead_hours: Figure,
    pub median_human_review_minutes: Figure,
    pub median_rework_minutes: Figure,
    pub escaped_defects: Figure,
    pub escaped_defects_per_delivery: Figure,
    pub criteria_tested_percent: Figure,
    /// Each window that defects were counted over.
    pub observation_days: BTreeSet<u32>,
}

/// A value, and how many deliveries it rests on.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct Figure {
    pub value: Option<f64>,
    pub known: usize,
}

impl Observation {
    pub fn check(&self) -> Result<(), &'static str> {
        match (self.criteria_tested, self.criteria_total, self.escaped_defects, self.observation_days) {
            (Some(tested), Some(total), ..) if tested > total => Err("more criteria are tested than there are"),
            (Some(_), None, ..) => Err("the tested criteria need --criteria-total"),
            (.., Some(_), None | Some(0)) => Err("a count of defects needs --observation-days, of at least 1"),
            _ => Ok(()),
        }
    }
}

impl PilotReport {
    pub fn of(name: Slug, observations: Vec<Observation>) -> Self {
        let members = |cohort| observations.iter().filter(|it| it.cohort == cohort).collect::<Vec<_>>();
        let [baseline, countersign] = [Cohort::Baseline, Cohort::Countersign].map(|it| CohortSummary::of(&members(it)));
        let mut warnings = Vec::new();
        for (cohort, summary) in [(Cohort::Baseline, &baseline), (Cohort::Countersign, &countersign)] {
            if summary.deliveries < SMALL_SAMPLE {
                warnings
                    .push(format!("the {cohort} cohort has a sample of {}, too small to compare", summary.deliveries));
            }
        }
        let windows = &baseline.observation_days | &countersign.observation_days;
        if windows.len() > 1 {
            warnings
                .push(format!("observation windows are unequal ({} days), so defects do not compare", listed(windows)));
        }
        let is_typed = |it: &&Observation| it.lead_hours.is_some() && !it.lead_from_receipt;
        let typed = listed(members(Cohort::Countersign).into_iter().filter(is_typed).map(|it| &it.delivery));
        if !typed.is_empty() {
            warnings.push(format!("the lead time of {typed} was typed in, and is not from a receipt"));
        }
        Self { name, baseline, countersign, warnings, observations }
    }
}

impl CohortSummary {
    fn of(members: &[&Observation]) -> Self {
        let median = |value: fn(&Observation) -> Option<Amount>| {
            let mut values: Vec<f64> = members.iter().filter_map(|it| Some(value(it)?.0)).collect();
            values.sort_by(f64::total_cmp);
            let middle = values.get(values.len().saturating_sub(1) / 2).zip(values.get(values.len() / 2));
            Figure { value: middle.map(|(low, high)| low.midpoint(*high)), known: values.len() }
        };
        let watched: Vec<(u32, u32)> =
            members.iter().filter_map(|it| it.escaped_defects.zip(it.observation_days)).collect();
        let defects = (!watched.is_empty()).then(|| watched.iter().map(|(count, _)| f64::from(*count)).sum::<f64>());
        let criteria: Vec<(u32, u32)> =
            members.iter().filter_map(|it| it.criteria_tested.zip(it.criteria_total)).collect();
        let (tested, total) =
            criteria.iter().fold((0.0, 0.0), |sum, it| (sum.0 + f64::from(it.0), sum.1 + f64::from(it.1)));
        Self {
            deliveries: members.len(),
            median_lead_hours: median(|it| it.lead_hours),
            median_human_review_minutes: median(|it| it.human_review_minutes),
            median_rework_minutes: median(|it| it.rework_minutes),
            escaped_defects: Figure { value: defects, known: watched.len() },
            escaped_defects_per_delivery: Figure {
                value: defects.map(|it| it / watched.len() as f64),
                known: watched.len(),
            },
            criteria_tested_percent: Figure {
                value: (total > 0.0).then(|| 100.0 * tested / total),
                known: criteria.len(),
            },
            observation_days: watched.iter().map(|(_, days)| *days).collect(),
        }
    }

    fn cells(&self) -> [String; 8] {
        let days = if self.observation_days.is_empty() { UNKNOWN.into() } else { listed(&self.observation_days) };
        [
            self.deliveries.to_string(),
            self.median_lead_hours.to_string(),
            self.median_human_review_minutes.to_string(),
            self.median_rework_minutes.to_string(),
            self.escaped_defects.to_string(),
            self.escaped_defects_per_delivery.to_string(),
            days,
            self.criteria_tested_percent.to_string(),
        ]
    }
}

pub fn page(report: &PilotReport) -> Page {
    const MEASURES: [&str; 8] = [
        "deliveries",
        "lead time, median hours",
        "human review, median minutes",
        "rework, median minutes",
        "escaped defects",
        "escaped defects per delivery",
        "days watched",
        "criteria tested, %",
    ];
    let mut page = Page::default();
    let rows = MEASURES.into_iter().zip(report.baseline.cells()).zip(report.countersign.cells());
    page.heading(format!("Pilot: {}", report.name));
    page.table(["measure", "baseline", "countersign"], rows.map(|((name, one), other)| [name.into(), one, other]))
        .gap();
    for warning in &report.warnings {
        page.labelled(Tone::Warning, "warning", warning);
    }
    page.line("n counts the deliveries for which the value is known. A difference here does not show its cause.");
    page
}

impl TryFrom<f64> for Amount {
    type Error = Invalid;

    fn try_from(value: f64) -> Result<Self, Invalid> {
        let is_amount = (0.0..=1e9).contains(&value);
        is_amount.then_some(Self(value.abs())).ok_or_else(|| Invalid::new(&value.to_string(), Expected::Amount))
    }
}

impl FromStr for Amount {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.trim().parse::<f64>().map_err(|_| Invalid::new(text, Expected::Number))?.try_into()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ((self.0 * 100.0).round() / 100.0).fmt(f)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            Some(value) => write!(f, "{} (n={})", Amount(value), self.known),
            None => f.write_str(UNKNOWN),
        }
    }
}
