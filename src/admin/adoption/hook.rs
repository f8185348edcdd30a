//! Whether the server runs the gate as its hook. No API says, so the hook itself is asked.

use super::{guard::Guard, survey::Survey};
use crate::{admin::doctor::HealthCheck, language::phrase, ledger::HookProbe, say};

pub(super) fn survey(survey: &mut Survey, guard: &Guard<'_>) {
    let what = say!("adopt.has-hook", pin = guard.pin.short());
    let fault = |remedy| HealthCheck::error("forge-hook", &what, remedy);
    match HookProbe::run(&guard.workspace.repo, &guard.remote, &guard.environment) {
        Ok(HookProbe::Answered(pin)) => drop(survey.check(pin == guard.pin, fault(phrase("adopt.move-hook-pin")))),
        Ok(HookProbe::Absent) => drop(survey.check(false, fault(phrase("adopt.install-hook")))),
        Err(cause) => {
            let message = say!("adopt.hook-unasked", cause);
            survey.checks.push(HealthCheck::error("forge-hook", message, phrase("adopt.install-hook")));
        }
    }
}
