//! The commands that work only on a forge.

use std::path::PathBuf;

use clap::Args;

use super::{
    Common, Exit,
    keys::{KeyOption, PushOption},
    pull_request::token,
    results,
};
use crate::{
    documents::MAX_DOCUMENT_BYTES,
    forge::{
        collect::sync_approvals,
        http::{HttpLimits, Route},
        provider::{self, Site},
    },
    gate::Stage,
    names::{ApiUrl, secrets::COMMENT_TOKEN},
    pages::{Page, Tone, verdict},
    policy::{ForgeApprovals, ForgeKind, ForgePath},
    workflow::{Error, Result, files},
};

#[derive(Args)]
pub struct SyncApprovalsArgs {
    #[command(flatten)]
    key: KeyOption,
    #[command(flatten)]
    push: PushOption,
}

#[derive(Args)]
#[command(after_help = format!("It posts with the token in {COMMENT_TOKEN}, which no other command reads."))]
pub struct CommentArgs {
    /// Post this Markdown [default: the gate's verdict on the branch]
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,
    /// github or gitlab, where no policy names the forge
    #[arg(long, value_name = "KIND", requires = "repository")]
    forge: Option<ForgeKind>,
    /// The repository on that forge, such as example/shop
    #[arg(long, value_name = "PATH", requires = "forge")]
    repository: Option<ForgePath>,
    /// That forge's API [default: the vendor's own]
    #[arg(long, value_name = "URL", requires = "forge")]
    api: Option<String>,
}

impl SyncApprovalsArgs {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let number = common.request.required_number()?;
        let workspace = common.pinned_workspace()?;
        let forge = workspace.require_policy()?.forge.as_ref();
        let needs_key = self.key.key.is_some() || forge.is_some_and(|it| it.approvals == ForgeApprovals::Collected);
        let record_signer = needs_key.then(|| self.key.record_signer(&workspace)).transpose()?;
        let (records, verdict) = sync_approvals(&mut workspace.inspect(&common.target())?, record_signer.as_ref())?;
        let stored =
            self.push.store(&workspace, &records, &format!("Collect the approvals of pull request {number}"))?;
        common.emit(
            &results::Collected { request: number, stored: &stored, deliveries: &verdict.deliveries },
            |_| {
                let mut page = Page::default();
                page.labelled(Tone::Good, "collected", format!("{} new from pull request {number}", records.len()));
                stored.describe(&mut page);
                for chain in &verdict.deliveries {
                    verdict::steps(&mut page, chain);
                    for step in chain.steps.iter().filter(|step| matches!(step.stage, Stage::Approval(_)) && !step.met)
                    {
                        page.list(step.rejected.iter().map(|it| format!("{}: not counted: {}", step.stage, it.reason)));
                    }
                }
                page
            },
        )?;
        Ok(Exit::Passed)
    }
}

impl CommentArgs {
    /// Whatever the verdict, a comment that is posted is a success: `merge-check` is the gate.
    pub fn run(self, common: &Common) -> Result<Exit> {
        let number = common.request.required_number()?;
        let token = token(COMMENT_TOKEN)?;
        let token = token.ok_or_else(|| Error::cannot(format!("set {COMMENT_TOKEN} to a token that may comment")))?;
        let workspace = common.pinned_workspace()?;
        let proxy = workspace.credentials.proxy.clone();
        let site = match (workspace.policy().and_then(|policy| policy.forge.as_ref()), self.forge.zip(self.repository))
        {
            (Some(forge), None) => Site::of(forge, token, proxy),
            (Some(_), Some(_)) => return Err(Error::cannot("the policy names the forge, so --forge may not")),
            (None, None) => return Err(Error::cannot("no policy names the forge: pass --forge and --repository")),
            (None, Some((kind, repository))) => {
                // Parsed here, since clap would quote an address that holds a password.
                let api = self.api.map_or_else(|| kind.default_api(), |url| url.parse::<ApiUrl>());
                let route = Route { proxy, authorities: None };
                Site { kind, api: api.map_err(Error::cannot)?, repository, route, token, limits: HttpLimits::default() }
            }
        };
        let markdown = match &self.body {
            Some(path) => String::from_utf8_lossy(&files::read(path, MAX_DOCUMENT_BYTES)?).into_owned(),
            None => {
                let base = workspace.base(&common.target())?.to_string();
                match workspace.merge_check(&base, common.head.as_deref().unwrap_or("HEAD")) {
                    Ok(verdict) => verdict::page(&verdict).to_markdown(),
                    // An earlier "verified" must not be left standing.
                    Err(error) => Page::default().labelled(Tone::Bad, "no verdict", error.to_string()).to_markdown(),
                }
            }
        };
        let done = provider::keep_comment(&site, number, markdown.trim_start_matches('\u{feff}'))
            .map_err(|cause| Error::cannot(format!("the comment could not be posted: {cause}")))?;
        common.emit(&results::Comment { request: number, comment: done }, |_| {
            Page::default().labelled(Tone::Good, done, format!("the comment on pull request {number}")).clone()
        })?;
        Ok(Exit::Passed)
    }
}
