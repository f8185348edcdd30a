//! The gate as git's pre-receive hook.

use std::{
    env,
    io::{self, Read},
    path::PathBuf,
};

use clap::Args;

use super::{Common, Exit, common::open_here, output};
use crate::{
    gate::RefUpdate,
    ledger::HookProbe,
    pages::push,
    workflow::{Error, PolicySource, Result, Ruling},
};

/// Room for half a million refs.
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct HookArgs {
    /// Keep searches of the ledger in this folder, outside the repository. No pusher may be able to write to it
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl HookArgs {
    /// All goes to standard output, which is what every server passes on to the pusher.
    pub fn run(self, common: &Common) -> Result<Exit> {
        let (page, exit) = match judge(common, self.cache) {
            Ok(rulings) => (push::page(&rulings), Exit::passed_if(rulings.iter().all(Ruling::is_allowed))),
            Err(error) => (push::unjudged(&error.to_string()), Exit::CannotJudge),
        };
        // GitLab's pages show only the lines that start with this.
        let is_on_page = exit != Exit::Passed && env::var_os("GL_PROTOCOL").is_some_and(|protocol| protocol == "web");
        let prefix = if is_on_page { "GL-HOOK-ERR: " } else { "" };
        let text: String = page.to_plain_text().trim().lines().map(|line| format!("{prefix}{line}\n")).collect();
        output::print(&text).map(|()| exit)
    }
}

fn judge(common: &Common, cache: Option<PathBuf>) -> Result<Vec<Ruling>> {
    let updates = read_updates()?;
    if env::var_os("GIT_NAMESPACE").is_some_and(|name| !name.is_empty()) {
        return Err(Error::cannot("GIT_NAMESPACE is set, and the hook cannot judge a namespace's branches"));
    }
    let mut workspace = open_here()?;
    (workspace.forge, workspace.credentials) = common.request.access()?;
    let source = PolicySource { cache, ..common.policy_source()? }.or_kept_pin(&workspace.repo)?;
    // This is `doctor --forge`, asking. Only a refusal shows it that the server obeys the hook.
    if let Some(pin) = source.pin.filter(|_| updates.iter().any(|update| update.name == HookProbe::REF)) {
        return Err(Error::cannot(format!("{}{pin}", HookProbe::ANSWER)));
    }
    workspace.judge_push(&source, &updates)
}

fn read_updates() -> Result<Vec<RefUpdate>> {
    let (mut input, cannot) = (Vec::new(), |cause: String| Error::cannot(format!("standard input: {cause}")));
    io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut input).map_err(|error| cannot(error.to_string()))?;
    if input.len() as u64 > MAX_INPUT_BYTES {
        return Err(cannot(format!("the list of refs is over the limit of {} MiB", MAX_INPUT_BYTES >> 20)));
    }
    let text = String::from_utf8_lossy(&input);
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.is_empty());
    let updates = lines.map(|(line, number)| line.parse().map_err(|cause| cannot(format!("line {number}: {cause}"))));
    match updates.collect::<Result<Vec<_>>>()? {
        // Git never runs the hook with nothing to do, so to pass here would pass every push.
        none if none.is_empty() => Err(cannot("it names no ref. Has an earlier command in the hook read it?".into())),
        updates => Ok(updates),
    }
}
