//! Starting a delivery.

use std::path::PathBuf;

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    branching::{add_work_tree, default_work_tree, start_branch},
    documents::{DeliveryOutline, check_outline, new_delivery},
    folder::take_from,
    page::written_page,
    part::{check_revert_name, inherit},
    revert::{apply_inverse, check_room_for, invert},
    usual_tests,
};
use crate::{
    chain::{status::first_commit_commands, verify::unignored_reports},
    cli::{Common, Exit, environment::current_folder},
    documents::{Kind, Risk, Spec},
    findings::{Message, Remedy},
    language::{Worded, phrase},
    names::{Capability, Globs, Id, Identity, RepoPath, Slug},
    pages::{Page, Tone},
    runner, say,
    text::escape::quoted,
    tools::team::initiative::follow_roadmap,
    workflow::{Error, Result, Workspace},
};

#[derive(Args)]
pub struct NewArgs {
    /// A short name for the delivery, such as password-reset
    slug: Slug,
    /// What it is, in a few words [default: the name]
    #[arg(long)]
    title: Option<String>,
    /// An OpenSpec change, a Spec Kit feature or a Kiro spec, to be signed where it lies
    #[arg(long, value_name = "DIR", conflicts_with_all = ["of", "implements", "worktree"])]
    from: Option<PathBuf>,
    /// The living spec that holds its requirements
    #[arg(long)]
    capability: Option<Capability>,
    /// Who answers for it, and so may approve no phase of it [default: git's user.email]
    #[arg(long, value_name = "ID")]
    owner: Option<Identity>,
    /// feature, fix, chore, hotfix, revert, or spec to land it before its code [default: feature]
    #[arg(long)]
    kind: Option<Kind>,
    /// The landed delivery to revert. Its inverse is written to the work tree
    #[arg(long, value_name = "SLUG", conflicts_with = "requirement")]
    of: Option<Slug>,
    /// The landed spec that it is a part of. Its name must start with that one's
    #[arg(long, value_name = "SLUG", conflicts_with_all = ["of", "requirement"])]
    implements: Option<Slug>,
    /// The tasks of that spec's plan that it delivers
    #[arg(long, value_name = "ID", value_delimiter = ',', requires = "implements")]
    task: Vec<Id>,
    /// low, normal or high
    #[arg(long, default_value_t)]
    risk: Risk,
    /// Its id in your tracker
    #[arg(long)]
    ticket: Option<String>,
    /// Why it is needed
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,
    /// An existing requirement that it changes [default: a new one, for a feature or for a capability's first fix]
    #[arg(long, value_name = "ID")]
    requirement: Vec<Id>,
    /// The deliveries that must land before it
    #[arg(long, value_name = "SLUG", value_delimiter = ',')]
    depends_on: Vec<Slug>,
    /// The roadmap to take its title and prerequisites from
    #[arg(long, value_name = "NAME")]
    initiative: Option<Slug>,
    /// Paths that it may change, such as 'src/**'. A spec, or a part of a planned one, gets a plan only with this, --verify or --report
    #[arg(long, value_name = "GLOB")]
    scope: Vec<String>,
    /// A command that tests it [default: as in the last plan, or as `init` suggests]
    #[arg(long, value_name = "COMMAND")]
    verify: Vec<String>,
    /// A test report that those commands write
    #[arg(long, value_name = "GLOB")]
    report: Vec<String>,
    /// Switch to a new branch first [default name: the delivery's]
    #[arg(long, value_name = "NAME")]
    branch: Option<Option<String>>,
    /// Start it in a new work tree, on a new branch from the base. This runs git [default: beside this one]
    #[arg(long, value_name = "DIR")]
    worktree: Option<Option<PathBuf>>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Started {
    /// The documents, in the order in which to fill them in.
    files: Vec<RepoPath>,
    branch: Option<String>,
    worktree: Option<String>,
    reverted: Vec<RepoPath>,
    notes: Vec<String>,
}

impl NewArgs {
    /// Whatever can refuse comes before the first change.
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (mut workspace, target) = (common.workspace()?, common.target());
        let mut outline = self.outline(&workspace)?;
        let mut started = Started::default();
        if let Some(folder) = &self.from {
            started.notes = take_from(&workspace, folder, self.kind.is_some(), &mut outline, &target)?;
        }
        if let Some(name) = &self.initiative {
            follow_roadmap(&workspace, name, &mut outline, &target)?;
        }
        if let Some(parent) = &self.implements {
            inherit(&workspace, parent, &mut outline, &target)?;
        }
        if let Some(of) = &self.of {
            check_revert_name(&workspace, &self.slug, of, &target)?;
        }
        check_outline(&workspace, &outline, &target)?;
        let start =
            || if self.worktree.is_some() { workspace.base(&target) } else { Ok(workspace.repo.resolve("HEAD")?) };
        let inverse = self.of.as_ref().map(|of| invert(&workspace, of, start()?, &mut outline, &target)).transpose()?;

        let branch = self.branch.clone().flatten().unwrap_or_else(|| self.slug.to_string());
        if let Some(folder) = &self.worktree {
            let folder = match folder {
                Some(folder) => current_folder()?.join(folder),
                None => default_work_tree(&workspace, &self.slug)?,
            };
            let start = start()?;
            workspace =
                add_work_tree(workspace, &folder, &branch, start, &runner::scrub(std::env::vars_os(), &[]).kept)?;
            started.worktree = Some(folder.display().to_string());
        }
        inverse.iter().try_for_each(|inverse| check_room_for(&workspace, inverse))?;
        if self.branch.is_some() || self.worktree.is_some() {
            start_branch(&workspace, &branch)?;
            started.branch = Some(branch);
        }
        if let Some(inverse) = inverse {
            (started.reverted, started.notes) = (apply_inverse(&workspace, &inverse)?, inverse.notes);
        }
        let lacks_lane = workspace.policy().is_some_and(|it| it.lanes.iter().all(|lane| lane.kind != Kind::Spec));
        if lacks_lane && (outline.spec.kind == Kind::Spec || self.implements.is_some()) {
            started.notes.push(format!("{}. {}", Message::NoSpecLane.localized(), Remedy::AddSpecLane.localized()));
        }
        if outline.spec.kind == Kind::Spec && !outline.has_plan {
            started.notes.push(phrase("agreement.left-to-parts").into());
        }
        if self.of.is_none() && outline.has_plan {
            started.notes.extend(usual_tests::fill_in(&workspace, &mut outline)?);
            usual_tests::remember(&workspace, &self.verify, outline.reports.patterns())?;
        }
        let unignored = unignored_reports(&workspace, &outline.reports)?;
        started.notes.extend(unignored.iter().map(|path| say!("start.report-not-ignored", path)));
        let written = new_delivery(&workspace, outline)?;
        started.files = written.files;
        started.notes.extend(written.notes);
        let commit = workspace.policy().map(|_| first_commit_commands(&workspace, &self.slug, &target));
        common.emit(&started, |started| self.page(started, commit)).map(|()| Exit::Passed)
    }

    fn outline(&self, workspace: &Workspace) -> Result<DeliveryOutline> {
        let owner = match self.owner.clone() {
            Some(owner) => owner,
            None => {
                let email = workspace.repo.user_setting("user.email")?;
                email
                    .ok_or_else(|| Error::cannot("give --owner, or set git's user.email"))?
                    .parse()
                    .map_err(Error::cannot)?
            }
        };
        let kind = match (self.kind, &self.of) {
            (None | Some(Kind::Revert), Some(_)) => Kind::Revert,
            (Some(Kind::Revert), None) => return Err(Error::cannot("give --of, the delivery to revert")),
            (_, Some(_)) => return Err(Error::cannot("--of goes only with --kind revert")),
            (Some(kind), None) if self.implements.is_some() && kind != Kind::Feature => {
                return Err(Error::cannot("a part is a feature, so --implements takes no other --kind"));
            }
            (kind, None) => kind.unwrap_or_default(),
        };
        let spec = Spec {
            title: self.title.as_deref().unwrap_or_default().trim().into(),
            capability: self.capability.clone(),
            owner,
            kind,
            risk: self.risk,
            ticket: self.ticket.clone(),
            requirements: self.requirement.clone(),
            sources: Vec::new(),
            from: None,
            reverts: None,
            implements: self.implements.clone(),
            tasks: self.task.clone(),
            depends_on: self.depends_on.clone(),
            quality: Vec::new(),
            created: Some(workspace.now),
            intent: self.intent.clone().unwrap_or_default(),
            unfinished: Vec::new(),
        };
        let [scope, reports] = [&self.scope, &self.report].map(|patterns| Globs::new(patterns).map_err(Error::cannot));
        let (slug, commands) = (self.slug.clone(), self.verify.clone());
        let has_plan = (kind != Kind::Spec && self.implements.is_none())
            || [&self.scope, &self.verify, &self.report].iter().any(|given| !given.is_empty());
        Ok(DeliveryOutline {
            slug,
            spec,
            scope: scope?,
            commands,
            reports: reports?,
            has_plan,
            covers: Vec::new(),
            criteria: Vec::new(),
        })
    }

    fn page(&self, started: &Started, commit_commands: Option<Vec<String>>) -> Page {
        let mut page = Page::default();
        if let Some(branch) = &started.branch {
            page.labelled(Tone::Good, phrase("start.branch"), branch);
        }
        for path in &started.reverted {
            page.labelled(Tone::Good, phrase("start.reverted"), path.to_string());
        }
        page.blocks.extend(written_page(&started.files).blocks);
        for note in &started.notes {
            page.labelled(Tone::Warning, phrase("diff.note"), note);
        }
        if let Some(folder) = &started.worktree {
            page.line(phrase("start.new-work-tree")).command(format!("cd {}", quoted(folder)));
        }
        let cite = say!("folder.cite-criteria", slug = self.slug);
        page.line(match started.files.as_slice() {
            _ if self.from.is_some() => &cite,
            _ if self.of.is_some() => phrase("start.check-commands"),
            [_] if self.implements.is_some() => phrase("agreement.inherits-all"),
            _ => phrase("start.fill-in"),
        });
        if let Some(commands) = commit_commands {
            commands.into_iter().fold(page.line(phrase("start.commit-first")), Page::command);
        }
        page.then_status();
        page
    }
}
