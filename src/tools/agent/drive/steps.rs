//! Choosing the next step from the gate's verdict, and taking it.
//!
//! | The work tree | Next step |
//! |---|---|
//! | Has not been built under this plan | Build |
//! | Is out of scope, breaks the contract, or fails its tests or its review | Build, with the findings |
//! | Has no passing `verify` | Verify |
//! | Has no review, or an unsound one, such as a PASS that points at nothing | Review |
//! | Passes its tests and its review | Stop, with the outcome `reviewed` |
//!
//! A review that fails the work is never tried again on the same content. Each build, finished or not, is a round, and
//! so is each repeat of an unsound review. A review's request holds nothing that the builder said.

use serde::de::DeserializeOwned;

use super::{
    Abilities, ProcessLimits, adapter,
    protocol::{
        AdapterAnswer, AdapterOutcome, AdapterRequest, AdapterTask, BUILD_INSTRUCTIONS, Feedback, REVIEW_INSTRUCTIONS,
    },
    state::{Drive, DriveStep, Turn},
    watch::Watch,
};
use crate::{
    chain::{
        check::check_delivery,
        part::RunPart,
        review::{record_review, review_packet},
        run_outcome::plan_subject,
        runs,
        verify::verify_deliveries,
        verify_options::VerifyOptions,
    },
    documents::Review,
    findings::{AdapterFault, Detail, Message, Remedy},
    gate::{Code, Finding, Stage},
    names::{Digest, GitId, Phase, Slug, Timestamp},
    runner::Tail,
    tools::agent::guide::{Activity, Guidance, context::DEFAULT_BUDGET, guidance_for},
    workflow::{Error, Inspection, Result, refuse_if_any},
};

/// What the gate says of the work tree, sorted by who can mend it.
pub(super) struct OpenWork {
    pub agreement: Digest,
    guidance: Guidance,
    merge_base: GitId,
    is_tested: bool,
    for_builder: Vec<Finding>,
    for_reviewer: Vec<Finding>,
    next: Option<Finding>,
}

impl OpenWork {
    /// Refuses if it needs a person: an approval is lacking, or the branch is blocked in a way that no edit mends.
    pub fn of(inspection: &mut Inspection<'_>, slug: &Slug) -> Result<Self> {
        let guidance = guidance_for(inspection, Activity::Build, Some(slug), DEFAULT_BUDGET)?;
        let verdict = check_delivery(inspection, slug)?;
        let chain = inspection.gate().offer(inspection.delivery(slug)?)?;
        let agreement = plan_subject(inspection, &chain, true)?;
        let findings_of = |is_wanted: fn(&Stage) -> bool| {
            chain.steps.iter().filter(move |step| is_wanted(&step.stage)).flat_map(|step| step.findings()).cloned()
        };
        let of_tree = verdict.of_branch.iter().cloned().chain(findings_of(|stage| *stage == Stage::Contract));
        let (mut for_builder, for_people): (Vec<_>, Vec<_>) =
            of_tree.partition(|it| matches!(it.code, Code::OutOfScope | Code::ContractBreach | Code::PathCollision));
        refuse_if_any(for_people)?;
        let (failed, for_reviewer): (Vec<_>, Vec<_>) =
            findings_of(|stage| *stage == Stage::Review).partition(|it| it.code == Code::VerdictFailed);
        for_builder.extend(failed);
        for_builder.extend(findings_of(|stage| matches!(stage, Stage::Approval(Phase::Exception(_)))));
        // Under a policy this run is no evidence, yet it shows that the work is fit to review.
        let is_tested = runs::latest_passing(&inspection.workspace.repo.private_dir(), slug)
            .is_some_and(|run| run.tree == inspection.candidate.branch.tree && run.plan_subject == agreement);
        let next = verdict.findings.into_iter().next();
        Ok(Self {
            agreement,
            guidance,
            merge_base: inspection.candidate.branch.merge_base,
            is_tested,
            for_builder,
            for_reviewer,
            next,
        })
    }
}

impl Feedback {
    fn new(findings: &[Finding], log: String) -> Self {
        Self { findings: findings.iter().map(|finding| serde_json::json!(finding)).collect(), log }
    }
}

impl Drive<'_> {
    /// Goes on until the work tree is tested and reviewed, and returns what the gate asks for then.
    pub(super) fn go(&mut self) -> Result<Option<Finding>> {
        let slug = self.options.slug;
        loop {
            let open_work = OpenWork::of(&mut self.inspect()?, slug)?;
            let last = self.turns.last().map(|turn| turn.step);
            // A run that the builder made itself is not taken on trust.
            let is_tested = open_work.is_tested && last != Some(DriveStep::Build);
            if is_tested && open_work.for_builder.is_empty() && open_work.for_reviewer.is_empty() {
                self.journal.to_build = None;
                return Ok(open_work.next);
            }
            if self.spent() >= self.options.budget {
                return Err(self.out_of_time().into());
            }
            if self.journal.to_build.is_none() && !open_work.for_builder.is_empty() {
                self.journal.to_build = Some(Feedback::new(&open_work.for_builder, String::new()));
            }
            match self.journal.to_build.clone() {
                Some(feedback) => self.build(&open_work, &feedback)?,
                None if !is_tested => self.verify()?,
                None => self.review(&open_work)?,
            }
        }
    }

    fn build(&mut self, open_work: &OpenWork, feedback: &Feedback) -> Result<()> {
        let abilities = self.abilities()?;
        if !abilities.build {
            return Err(self.unable(&abilities, "build"));
        }
        self.open_round(feedback)?;
        self.begin(DriveStep::Build);
        let root = self.workspace.repo.work_tree()?.root().to_owned();
        let task = self.task(open_work, &root, BUILD_INSTRUCTIONS);
        self.assign(&AdapterRequest::Build { task, feedback })?;
        self.journal.to_build = None;
        self.save()
    }

    fn verify(&mut self) -> Result<()> {
        self.begin(DriveStep::Verify);
        let options = VerifyOptions {
            needs_approval: true,
            slug: Some(self.options.slug),
            part: RunPart::WHOLE,
            shards: &[],
            out: None,
            time_limit: None,
            environment: self.options.test_environment,
            interrupted: self.stop,
        };
        let mut log = Tail::new(&mut *self.live);
        let runs = verify_deliveries(&mut self.workspace.inspect_work_tree(self.options.target)?, &options, &mut log)?;
        let findings: Vec<Finding> = runs.into_iter().flat_map(|run| run.findings).collect();
        if !findings.is_empty() {
            self.journal.to_build = Some(Feedback::new(&findings, log.into_text()));
        }
        self.save()
    }

    fn review(&mut self, open_work: &OpenWork) -> Result<()> {
        let (slug, abilities) = (self.options.slug, self.abilities()?);
        if !abilities.review {
            return Err(self.unable(&abilities, "review"));
        }
        // Only a review that is unsound is done again. One that fails the work goes to the builder.
        let unsound: Vec<Finding> = open_work.for_reviewer.iter().filter(|it| !it.code.is_absence()).cloned().collect();
        if !abilities.isolated_review {
            refuse_if_any(unsound.iter().filter(|it| it.code == Code::ReviewNotIsolated).cloned().collect())?;
        }
        let (packet, feedback) = (review_packet(&self.inspect()?, slug)?, Feedback::new(&unsound, String::new()));
        if !unsound.is_empty() {
            self.open_round(&feedback)?;
        }
        self.begin(DriveStep::Review);
        let root = self.workspace.repo.work_tree()?.root().to_owned();
        let task = self.task(open_work, &root, REVIEW_INSTRUCTIONS);
        let request = AdapterRequest::Review { task, packet: &packet, feedback: &feedback };
        let AdapterAnswer { review, session, .. } = self.assign(&request)?;
        let text = review.ok_or_else(|| adapter::failed(&request, AdapterFault::NoReview))?;
        let mut review = Review::parse(text.as_bytes())
            .map_err(|problem| adapter::failed(&request, AdapterFault::BadReview { problem }))?;
        let also_built = session.is_some_and(|session| self.journal.builders.contains(&session));
        review.isolated &= abilities.isolated_review && !also_built;
        let recorded = record_review(&mut self.inspect()?, slug, review)?;
        self.workspace.store(recorded.record.as_slice(), &format!("Review {slug}"))?;
        self.save()
    }

    fn open_round(&mut self, feedback: &Feedback) -> Result<()> {
        let (slug, limit) = (self.options.slug, self.options.rounds);
        if self.journal.rounds >= limit {
            let message = Message::RoundsSpent { slug: slug.clone(), limit: limit as usize };
            let finding = Finding::new(Code::BudgetSpent, slug, message, Remedy::RaiseRounds);
            let open = feedback.findings.iter().filter_map(|finding| {
                let [english, code] = ["message", "code"].map(|field| finding.get(field)?.as_str());
                Some(Detail::StoredFault { english: english?.into(), meaning: code?.parse().ok()? })
            });
            return Err(finding.of(slug).with_details(open).into());
        }
        self.journal.rounds += 1;
        Ok(())
    }

    fn begin(&mut self, step: DriveStep) {
        let turn = Turn { round: self.journal.rounds, step };
        (self.options.announce)(&turn);
        self.turns.push(turn);
    }

    fn abilities(&mut self) -> Result<Abilities> {
        let abilities = match self.abilities.take() {
            Some(known) => known,
            None => self.ask(&AdapterRequest::Describe)?,
        };
        Ok(self.abilities.insert(abilities).clone())
    }

    fn unable(&self, abilities: &Abilities, action: &str) -> Error {
        let slug = self.options.slug;
        let message = Message::AdapterUnable { name: abilities.name.clone(), action: action.into() };
        let finding = Finding::new(Code::AdapterFailed, action, message, Remedy::UseAnotherAdapter);
        finding.of(slug).with_command(format!("phase {action} {slug}")).into()
    }

    /// Has the adapter do a piece of work, which it must report as done.
    fn assign(&mut self, request: &AdapterRequest<'_>) -> Result<AdapterAnswer> {
        let answer: AdapterAnswer = self.ask(request)?;
        if matches!(request, AdapterRequest::Build { .. }) {
            self.journal.builders.extend(answer.session.clone());
        }
        match answer.outcome {
            AdapterOutcome::Done => Ok(answer),
            AdapterOutcome::Failed => Err(adapter::failed(request, AdapterFault::Reported { text: answer.message })),
            AdapterOutcome::NeedsDecision => {
                let message = Message::AdapterAsks { question: answer.message };
                Err(Finding::new(Code::AdapterAsks, request, message, Remedy::SettleAndRun)
                    .of(self.options.slug)
                    .into())
            }
        }
    }

    /// However the process ends, what it had to leave alone is checked first.
    fn ask<T: DeserializeOwned>(&mut self, request: &AdapterRequest<'_>) -> Result<T> {
        let watch = Watch::of(&self.inspect()?, matches!(request, AdapterRequest::Build { .. }));
        self.journal.watch = Some(watch.clone());
        self.save()?;
        let limits = ProcessLimits { interrupted: self.stop, ..self.options.limits };
        let answer = self.options.adapter.ask(request, &limits, self.live);
        let slug = self.options.slug;
        watch.check(&self.inspect()?, slug)?;
        self.journal.watch = None;
        answer
    }

    /// Reads the work tree as it is now, with every record that the ledger ever held.
    fn inspect(&mut self) -> Result<Inspection<'_>> {
        self.workspace.now = Timestamp::from_unix(self.began.saturating_add_unsigned(self.started.elapsed().as_secs()));
        let mut inspection = self.workspace.inspect_work_tree(self.options.target)?;
        inspection.verdict()?;
        Ok(inspection)
    }
}

impl<'a> Drive<'a> {
    fn task<'t>(
        &self,
        open_work: &'t OpenWork,
        root: &'t std::path::Path,
        instructions: &'static str,
    ) -> AdapterTask<'t>
    where
        'a: 't,
    {
        let time_left = self.options.budget.saturating_sub(self.spent());
        AdapterTask {
            delivery: self.options.slug,
            root,
            merge_base: open_work.merge_base,
            round: self.journal.rounds,
            seconds: time_left.min(self.options.limits.time_limit).as_secs(),
            instructions,
            rules: open_work.guidance.rules,
            context: &open_work.guidance.context,
        }
    }
}
