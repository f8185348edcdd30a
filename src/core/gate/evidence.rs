//! Evidence: an attested, passing run of the plan's commands on the tree being judged. `tested` says when a
//! step of history may rely on a run on another.

use std::cmp::Reverse;

use super::{
    Chain, Finding, Rejected, Stage, Step,
    authority::{Admitted, Origin},
    case::{Agreed, Case},
    plan_rules::named_by,
    spec_rules::regressions,
    strength_faults, strength_rule,
};
use crate::{
    criteria::{Standing, Status, TestIndex, TestOutcome},
    documents::Risk,
    findings::{self, Rejection},
    names::{Id, Timestamp},
    record::{Evidence, Record},
};

impl<'a> Case<'a> {
    /// Returns the runs that count, best first.
    pub fn add_evidence_step(&self, agreed: Agreed, chain: &mut Chain) -> Vec<Admitted<'a, Evidence>> {
        let mut step = Step::new(Stage::Evidence);
        let mut runs = Vec::new();
        for record in &self.records.evidence {
            match self.admit_evidence(record, agreed) {
                Ok(run) => runs.push((self.standings(run.claims()), run)),
                Err(rejection) => step.rejected.push(Rejected::new(record, rejection)),
            }
        }
        runs.sort_by_cached_key(|(standings, record)| {
            let (run, is_unproven) = (record.claims(), !self.shortfalls(record.claims(), standings).is_empty());
            let is_of_another_tree = run.tree != self.gate.candidate.branch.tree;
            (is_unproven, is_of_another_tree, Reverse((run.tests.len(), record.signature().at)), record.id())
        });
        runs.dedup_by_key(|(_, record)| record.id());
        step.counted = runs.iter().map(|(_, record)| record.signature().clone()).collect();
        chain.steps.push(match runs.first() {
            Some((standings, record)) => {
                for (result, (_, standing)) in chain.criteria.iter_mut().zip(standings) {
                    result.tests = standing.clone();
                }
                step.with_faults(self.shortfalls(record.claims(), standings))
            }
            None => {
                let (slug, tree) = (&self.delivery.slug, self.gate.candidate.branch.tree);
                let finding =
                    findings::evidence_missing(slug, tree, self.policy.is_some(), &step.rejected, self.records);
                step.lacking(finding)
            }
        });
        runs.into_iter().map(|(_, record)| record).collect()
    }

    pub fn faults_of_run(&self, run: &Evidence) -> Vec<Finding> {
        let faults = match self.passed(run) {
            Ok(()) => self.unproven(&self.standings(run)),
            Err(rejection) => vec![findings::run_failed(rejection)],
        };
        faults.into_iter().map(|finding| finding.of(&self.delivery.slug)).collect()
    }

    fn admit_evidence(
        &self,
        record: &'a Record<Evidence>,
        agreed: Agreed,
    ) -> Result<Admitted<'a, Evidence>, Rejection> {
        let run = record.unverified();
        let at = run.commands.first().map_or(Timestamp::from_unix(0), |command| command.started_at);
        let origin =
            Origin { repository: &run.repository, delivery: &run.delivery, identity: run.identity.as_ref(), at };
        let admitted = self.admit_run(record, origin)?;
        if run.plan_subject != agreed.plan_subject {
            return Err(Rejection::RunOfOtherPlan);
        }
        if run.tree != self.gate.candidate.branch.tree && !self.was_tested_on_earlier_base(run, agreed) {
            return Err(Rejection::RunOnOtherTree { tree: run.tree.short() });
        }
        self.passed(run)?;
        self.check_run_timely(run).map(|()| admitted)
    }

    fn passed(&self, run: &Evidence) -> Result<(), Rejection> {
        let Ok(plan) = &self.delivery.plan else { return Err(Rejection::NoPlan) };
        if let Some(failed) = run.commands.iter().find(|command| command.exit_code != Some(0)) {
            let command = failed.command.clone();
            return Err(match failed.exit_code {
                Some(status) => Rejection::CommandExited { command, status },
                None => Rejection::CommandUnfinished { command },
            });
        }
        if !run.commands.iter().map(|run| &run.command).eq(&plan.content.commands) {
            return Err(Rejection::OtherCommands);
        }
        let has_failed_case =
            run.tests.iter().any(|case| matches!(case.outcome, TestOutcome::Failed | TestOutcome::Errored));
        if has_failed_case || [run.totals.failed, run.totals.errored, run.totals.suite_errors] != [0; 3] {
            return Err(Rejection::TestsFailed);
        }
        if !plan.content.reports.is_empty() && run.totals.tests == 0 {
            return Err(Rejection::NoTestResults);
        }
        Ok(())
    }

    pub fn allows_flaky(&self) -> bool {
        self.policy.is_some_and(|policy| policy.allow_flaky)
    }

    /// Where each criterion stands on the ladder. One that only a person checks has no standing.
    fn standings(&self, run: &Evidence) -> Vec<(&'a Id, Option<Standing>)> {
        let (index, proofs) = (TestIndex::new(&run.tests), self.delivery.proofs());
        let tested = self.delivery.plan.as_ref().map(|plan| named_by(&plan.content, |task| &task.tests));
        let standings = self.delivery.criteria().map(|(_, criterion)| {
            let (id, named) = (&criterion.id, proofs.get(&criterion.id).map_or(&[][..], Vec::as_slice));
            let is_automated = !criterion.manual
                || !named.is_empty()
                || !criterion.evidence.is_empty()
                || tested.as_ref().is_ok_and(|it| it.contains(id));
            let asserted = criterion.evidence.assertions.iter().filter_map(|it| self.delivery.assertions.get(it));
            let (scenario, cited_as) = (criterion.evidence.scenario.as_ref(), Some(run.cited_as(id)));
            let standing =
                || index.standing_with(scenario, cited_as, named, self.allows_flaky()).with_assertions(asserted);
            (id, is_automated.then(standing))
        });
        standings.collect()
    }

    /// A run whose tests are weak is still attested, so that its grades are on record. It blocks here.
    fn shortfalls(&self, run: &Evidence, standings: &[(&Id, Option<Standing>)]) -> Vec<Finding> {
        let rule = strength_rule(self.policy, &self.gate.candidate.config);
        [self.unproven(standings), strength_faults(rule, &self.delivery.to_grade(), run.strength.as_ref())].concat()
    }

    fn unproven(&self, standings: &[(&Id, Option<Standing>)]) -> Vec<Finding> {
        let all_need_a_test = self.policy.is_some_and(|policy| policy.require_proof)
            || self.gate.candidate.config.require_proof
            || self.delivery.spec.content.risk == Risk::High;
        let regressions = regressions(self.delivery);
        let fault = |(id, standing): &(&Id, Option<Standing>)| {
            let standing = standing.as_ref()?;
            match standing.status {
                Status::Passing => None,
                Status::Unbound if !all_need_a_test && !regressions.contains(id) => None,
                _ => Some(findings::criterion_unproven(id, standing)),
            }
        };
        standings.iter().filter_map(fault).collect()
    }
}
