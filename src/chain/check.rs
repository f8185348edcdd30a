//! The gate's verdict on one delivery.

use super::lead_time::lead_time_of;
use crate::{
    gate::Verdict,
    names::Slug,
    workflow::{Inspection, Result, inspection::unknown},
};

/// It also warns if the delivery is overdue.
pub fn check_delivery(inspection: &mut Inspection<'_>, slug: &Slug) -> Result<Verdict> {
    inspection.delivery(slug)?;
    let verdict = inspection.verdict()?;
    let chain = verdict.chain(slug).ok_or_else(|| unknown(slug))?;
    let mut own = verdict.only(chain);
    if inspection.candidate.config.max_age_hours.is_some() {
        own.warnings.extend(lead_time_of(inspection, chain)?.warning);
    }
    Ok(own)
}
