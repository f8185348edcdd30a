//! Running a plan's commands, and keeping what they printed and reported.

use std::{
    fs::{self, File},
    io::Write,
    time::{Duration, Instant, SystemTime},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    part::RunPart,
    run_outcome::{conclude, plan_subject},
    runs::{self, Run, invalid_run},
    verify_options::VerifyOptions,
};
use crate::{
    criteria::Totals,
    documents::{Plan, paths},
    findings::{Message, Remedy},
    gate::{Code, Delivery, Finding, Stage},
    git::WorkTree,
    language::List,
    names::{Digest, GitId, Globs, RepoPath, Slug, Timestamp},
    record::{CommandRun, Environment, Evidence, ReportFile, Strength},
    runner::{End, Job, find_reports},
    tools::trace::citing_tests,
    workflow::{Error, Inspection, Result, Workspace, files, refuse_if_any},
};

/// How one delivery's run went. It passed if there are no findings.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TestedDelivery {
    pub delivery: Slug,
    pub tree: GitId,
    pub commands: Vec<CommandRun>,
    pub totals: Totals,
    pub strength: Option<Strength>,
    pub findings: Vec<Finding>,
}

/// What a run is evidence of.
struct Assignment {
    slug: Slug,
    plan: Plan,
    plan_subject: Digest,
    change: Digest,
}

/// The commands' output goes to `live` as it comes.
pub fn verify_deliveries(
    inspection: &mut Inspection<'_>,
    options: &VerifyOptions<'_>,
    live: &mut (dyn Write + Send),
) -> Result<Vec<TestedDelivery>> {
    // Whatever happens next, an earlier pass must not be left where this run's result is expected.
    if let Some(out) = options.out.filter(|out| out.is_file()) {
        runs::read(out).and_then(|_| files::remove(out)).ok();
    }
    let assignments = inspection.attempt(|inspection| assignments_of(inspection, options))?;
    let work_tree = inspection.workspace.repo.work_tree()?;
    let (mut runs, mut tested) = (Vec::new(), Vec::new());
    for assignment in &assignments {
        let (run, findings) = run_plan(inspection, assignment, &work_tree, options, live)?;
        let Evidence { delivery, tree, commands, totals, strength, .. } = run.evidence.clone();
        tested.push(TestedDelivery { delivery, tree, commands, totals, strength, findings });
        runs.push(run);
    }
    if let Some(out) = options.out {
        runs::write(out, &runs)?;
    }
    Ok(tested)
}

fn assignments_of(inspection: &Inspection<'_>, options: &VerifyOptions<'_>) -> Result<Vec<Assignment>> {
    let verdict = inspection.gate().judge()?;
    refuse_if_any(verdict.of_branch.iter().filter(|it| it.code == Code::PolicyRequired).cloned().collect())?;
    let assign = |delivery: &Delivery| {
        let chain = verdict.chain(&delivery.slug).ok_or_else(|| Error::Refused(verdict.findings.clone()))?;
        let plan_subject = plan_subject(inspection, chain, options.needs_approval)?;
        let plan = delivery.plan.clone()?.content;
        Ok(Assignment { slug: delivery.slug.clone(), plan, plan_subject, change: chain.change.digest() })
    };
    inspection.deliveries_to_test(options.slug)?.into_iter().map(assign).collect()
}

fn run_plan(
    inspection: &Inspection<'_>,
    assignment: &Assignment,
    work_tree: &WorkTree,
    options: &VerifyOptions<'_>,
    live: &mut (dyn Write + Send),
) -> Result<(Run, Vec<Finding>)> {
    let Assignment { slug, plan, .. } = assignment;
    let (repo, tree) = (&inspection.workspace.repo, inspection.candidate.branch.tree);
    let differences = unlike_candidate(inspection, work_tree)?;
    if !differences.is_empty() {
        // An earlier run may have left its report here, and nobody should be told to commit that.
        if let Some(finding) = committable_report(slug, work_tree, &plan.reports)? {
            return Err(finding.into());
        }
        let message = Message::WorkTreeDiffers { paths: List::from_iter(differences) };
        return Err(Finding::new(Code::RunInvalid, Stage::Evidence, message, Remedy::CleanWorkTree).of(slug).into());
    }
    let (latest, unfinished) =
        (runs::latest_path(&repo.private_dir(), slug), runs::unfinished_path(repo, slug, tree, options.part));
    files::remove(&latest)?;
    files::write(&unfinished, b"")?;
    // The file system's own clock, which stamps the reports too.
    let started = fs::metadata(&unfinished).and_then(|marker| marker.modified()).map_err(files::at(&unfinished))?;
    if let Some(finding) = committable_report(slug, work_tree, &plan.reports)? {
        return Err(finding.into());
    }
    clear_reports(work_tree, &plan.reports).map_err(|cause| invalid_run(slug, *cause))?;

    let reads_reports = !plan.reports.is_empty();
    let cited = reads_reports.then(|| citing_tests(work_tree.root(), inspection.delivery(slug)?)).transpose()?;
    let (citations, cited_as) = cited.unwrap_or_default();
    let mut run = Run {
        passed: false,
        part: options.part,
        evidence: Evidence { cited_as, ..blank_evidence(inspection, assignment) },
        attachments: Default::default(),
        citations,
    };
    let unfinished_command = run_commands(inspection, plan, work_tree, options, live, &mut run)?;
    let reports = attach_reports(work_tree, &plan.reports, started, &mut run);
    let mut findings = conclude(inspection, inspection.delivery(slug)?, &mut run);
    let all_exited_well = run.evidence.commands.iter().all(|command| command.exit_code == Some(0));
    if let Some(cause) = unfinished_command {
        findings =
            vec![Finding::new(Code::EvidenceFailed, Stage::Evidence, cause, Remedy::MendOrRaiseTimeout).of(slug)];
    } else if let (Err(cause), true) = (reports, all_exited_well) {
        findings = vec![invalid_run(slug, *cause)];
    }
    let mut changed = unlike_candidate(inspection, work_tree)?;
    if let Some(finding) = committable_report(slug, work_tree, &plan.reports)? {
        findings.push(finding);
        changed.retain(|path| !plan.reports.matches(path));
    }
    if !changed.is_empty() {
        let paths = List::from_iter(changed);
        findings.push(invalid_run(slug, Message::RunChangedFiles { paths }));
    }
    run.passed = findings.is_empty();
    #[cfg(feature = "strength")]
    if run.passed && options.part.number == 1 {
        run.evidence.strength = crate::tools::strength::delivery::grade_run(inspection, slug, plan, options, live)?;
    }
    runs::write(&latest, std::slice::from_ref(&run))?;
    if run.passed {
        runs::finish(repo, slug, tree, options.part)?;
    }
    Ok((run, findings))
}

/// Stops at the first command that fails. If it did not exit by itself, returns why.
fn run_commands(
    inspection: &Inspection<'_>,
    plan: &Plan,
    work_tree: &WorkTree,
    options: &VerifyOptions<'_>,
    live: &mut (dyn Write + Send),
    run: &mut Run,
) -> Result<Option<Message>> {
    let usual_limit = Duration::from_secs(60 * u64::from(inspection.candidate.config.verify_timeout_minutes));
    let time_limit = options.time_limit.unwrap_or(usual_limit);
    let job =
        Job { dir: work_tree.root(), environment: options.environment, time_limit, interrupted: options.interrupted };
    let clock = Instant::now();
    for command in options.part.share(&plan.commands) {
        let started_at =
            Timestamp::from_unix(inspection.workspace.now.unix().saturating_add_unsigned(clock.elapsed().as_secs()));
        let finished =
            job.run(command, live).map_err(|error| Error::cannot(format!("cannot run `{command}`: {error}")))?;
        run.evidence.commands.push(CommandRun {
            command: command.clone(),
            exit_code: if let End::Exited(code) = finished.end { Some(code) } else { None },
            started_at,
            milliseconds: finished.duration.as_millis().try_into().unwrap_or(u64::MAX),
            log: run.attachments.add(finished.log.as_slice()).map_err(Error::cannot)?,
        });
        let command = command.clone();
        return Ok(Some(match finished.end {
            End::Exited(0) => continue,
            End::Exited(_) => return Ok(None),
            End::Signalled(signal) => Message::CommandKilled { command, signal },
            End::TimedOut => Message::CommandTimedOut { command, seconds: time_limit.as_secs() },
            End::Interrupted => return Err(Error::cannot("interrupted: this run counts for nothing")),
        }));
    }
    Ok(None)
}

fn blank_evidence(inspection: &Inspection<'_>, assignment: &Assignment) -> Evidence {
    use std::env::consts::{ARCH, OS};
    Evidence {
        repository: inspection.workspace.repository_name().into(),
        delivery: assignment.slug.clone(),
        identity: None,
        run_url: None,
        tree: inspection.candidate.branch.tree,
        plan_subject: assignment.plan_subject,
        change: assignment.change,
        tips: Vec::new(),
        environment: Environment { os: OS.into(), arch: ARCH.into(), countersign: env!("CARGO_PKG_VERSION").into() },
        commands: Vec::new(),
        reports: Vec::new(),
        totals: Totals::default(),
        tests: Vec::new(),
        cited_as: Default::default(),
        strength: None,
    }
}

/// The paths at which the work tree is not the tree being judged.
fn unlike_candidate(inspection: &Inspection<'_>, work_tree: &WorkTree) -> Result<Vec<RepoPath>> {
    Ok(work_tree.differences_from(inspection.candidate.branch.tree, inspection.trees.objects())?)
}

/// The reports that `patterns` name in full and that git does not ignore, whether or not they are written yet.
pub fn unignored_reports(workspace: &Workspace, patterns: &Globs) -> Result<Vec<RepoPath>> {
    let named = patterns.patterns().iter().filter(|it| !it.contains(['*', '?', '[', '{']) && !it.ends_with('/'));
    let mut unignored = Vec::new();
    for path in named.filter_map(|pattern| paths::in_project(pattern).ok()) {
        if !workspace.repo.work_tree()?.is_ignored(&path)? {
            unignored.push(path);
        }
    }
    Ok(unignored)
}

/// Git must ignore each report: one that can be committed could be written by hand.
fn committable_report(slug: &Slug, work_tree: &WorkTree, patterns: &Globs) -> Result<Option<Finding>> {
    // Reports that cannot be found are refused where they are cleared or read.
    for (path, _) in find_reports(work_tree.root(), patterns).unwrap_or_default() {
        if work_tree.is_ignored(&path)? {
            continue;
        }
        let (message, remedy) = if work_tree.is_tracked(&path)? {
            (Message::ReportCommitted { path }, Remedy::UntrackReport)
        } else {
            (Message::ReportNotIgnored { path }, Remedy::IgnoreReport)
        };
        let finding = Finding::new(Code::RunInvalid, Stage::Evidence, message, remedy);
        return Ok(Some(finding.of(slug).with_command(format!("verify {slug}"))));
    }
    Ok(None)
}

fn reports_unreachable(error: impl ToString) -> Box<Message> {
    Box::new(Message::ReportsUnreachable { said: error.to_string() })
}

fn clear_reports(work_tree: &WorkTree, patterns: &Globs) -> std::result::Result<(), Box<Message>> {
    let leftovers = find_reports(work_tree.root(), patterns).map_err(reports_unreachable)?;
    leftovers.iter().try_for_each(|(_, place)| files::remove(place).map_err(reports_unreachable))
}

fn attach_reports(
    work_tree: &WorkTree,
    patterns: &Globs,
    started: SystemTime,
    run: &mut Run,
) -> std::result::Result<(), Box<Message>> {
    let found = find_reports(work_tree.root(), patterns).map_err(reports_unreachable)?;
    for (path, place) in &found {
        let unreadable =
            |error: std::io::Error| Message::ReportUnreadable { path: path.clone(), diagnostic: error.into() };
        let file = File::open(place).map_err(unreadable)?;
        if file.metadata().and_then(|about| about.modified()).map_err(unreadable)? < started {
            return Err(Message::ReportOlder { path: path.clone() }.into());
        }
        let sha256 = run.attachments.add(file).map_err(unreadable)?;
        run.evidence.reports.push(ReportFile { path: path.clone(), sha256 });
    }
    // Another part may write the rest, so `attest` checks them together.
    if run.part == RunPart::WHOLE { runs::check_reports(patterns, &run.evidence.reports) } else { Ok(()) }
}
