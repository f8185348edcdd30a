//! Setting up a coding agent's client: one short skill for each phase and, for Claude Code, permission rules.

use std::collections::BTreeSet;

use jsonc_parser::{ParseOptions, cst::CstRootNode};
use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, VariantNames};

use super::Activity;
use crate::{
    names::{Digest, RepoPath},
    text::same_lines,
    tools::scaffold::documents::work_tree_path,
    workflow::{Result, Workspace, files},
};

const MAX_FILE_BYTES: usize = 4 << 20;
const CLAUDE_SETTINGS: &str = ".claude/settings.json";
const ASK_BEFORE_ACCEPT: &str = "Bash(countersign accept *)";
/// Options may come before the command, and PowerShell has rules of its own. None of this is a security boundary: the
/// same program run by its path escapes these patterns.
const ASK_RULES: [&str; 12] = [
    ASK_BEFORE_ACCEPT,
    "Bash(countersign approve *)",
    "Bash(countersign * accept *)",
    "Bash(countersign * approve *)",
    "PowerShell(countersign accept *)",
    "PowerShell(countersign approve *)",
    "PowerShell(countersign * accept *)",
    "PowerShell(countersign * approve *)",
    "Edit(/.github/workflows/**)",
    "Edit(/.gitlab-ci.yml)",
    "Edit(/.claude/settings.json)",
    "Edit(/.claude/settings.local.json)",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumIter, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum AgentClient {
    Claude,
    Codex,
    Cursor,
    Copilot,
    Gemini,
    Antigravity,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Installed {
    pub files: Vec<RepoPath>,
    /// Skills that differ from this version's, and were left as they are.
    pub kept: Vec<RepoPath>,
    /// Copies of the skills that an update replaced.
    pub saved: Vec<RepoPath>,
}

impl AgentClient {
    fn skill_folder(self, activity: Activity) -> RepoPath {
        let skills = match self {
            Self::Claude => ".claude/skills",
            Self::Codex | Self::Antigravity => ".agents/skills",
            Self::Cursor => ".cursor/skills",
            Self::Copilot => ".github/skills",
            Self::Gemini => ".gemini/skills",
        };
        RepoPath::new(format!("{skills}/countersign-{activity}"))
    }
}

/// A skill that differs is replaced only on `update`, and even then a copy of it is kept.
pub fn install_clients(workspace: &Workspace, clients: &[AgentClient], update: bool) -> Result<Installed> {
    let mut installed = Installed::default();
    if clients.contains(&AgentClient::Claude) {
        installed.files.extend(merge_ask_rules(workspace)?);
    }
    for (client, activity) in clients.iter().flat_map(|client| Activity::iter().map(move |it| (client, it))) {
        let folder = client.skill_folder(activity);
        let (path, text) = (folder.join("SKILL.md"), skill(activity));
        let place = work_tree_path(workspace, &path)?;
        if !files::create(&place, text.as_bytes())? {
            let theirs = files::read(&place, MAX_FILE_BYTES)?;
            if same_lines(&String::from_utf8_lossy(&theirs), &text) {
                continue;
            }
            if !update {
                installed.kept.push(path);
                continue;
            }
            let copy = folder.join(format!("SKILL.md.{}.bak", Digest::of(&theirs).short()));
            files::create(&work_tree_path(workspace, &copy)?, &theirs)?;
            files::write(&place, text.as_bytes())?;
            installed.saved.push(copy);
        }
        installed.files.push(path);
    }
    Ok(installed)
}

/// The installed skills that do not say what this version's do. One that cannot be read is among them.
pub fn edited_skills(workspace: &Workspace) -> BTreeSet<RepoPath> {
    let Some(root) = workspace.repo.root() else { return BTreeSet::new() };
    let all = AgentClient::iter().flat_map(|client| Activity::iter().map(move |activity| (client, activity)));
    let edited = all.filter_map(|(client, activity)| {
        let path = client.skill_folder(activity).join("SKILL.md");
        let place = Some(root.join(path.to_string())).filter(|place| place.exists())?;
        let text = Some(&place).filter(|place| place.is_file()).and_then(|it| files::read(it, MAX_FILE_BYTES).ok());
        let is_same = text.is_some_and(|text| same_lines(&String::from_utf8_lossy(&text), &skill(activity)));
        (!is_same).then_some(path)
    });
    edited.collect()
}

/// Whether this project's settings make Claude Code ask before it runs `accept`.
pub fn claude_asks(workspace: &Workspace) -> bool {
    let settings = claude_settings(workspace).ok().and_then(|text| parse(&text).ok());
    settings.is_some_and(|settings| ask_rules(&settings).iter().any(|rule| rule == ASK_BEFORE_ACCEPT))
}

/// Adds the rules that are missing, and keeps every other byte. Returns the file if it changed.
fn merge_ask_rules(workspace: &Workspace) -> Result<Option<RepoPath>> {
    let path = RepoPath::new(CLAUDE_SETTINGS);
    let (place, before) = (work_tree_path(workspace, &path)?, claude_settings(workspace)?);
    let settings = parse(&before).map_err(|error| files::invalid(&place, error))?;
    let present = ask_rules(&settings);
    let permissions = settings.object_value_or_create().and_then(|top| top.object_value_or_create("permissions"));
    let ask = permissions.and_then(|permissions| permissions.array_value_or_create("ask"));
    let ask = ask.ok_or_else(|| files::invalid(&place, "`permissions.ask` cannot be a list in this file"))?;
    for rule in ASK_RULES.into_iter().filter(|rule| !present.iter().any(|there| there == rule)) {
        ask.ensure_multiline();
        ask.append(rule.into());
    }
    let after = settings.to_string();
    (after != before).then(|| files::write(&place, after.as_bytes()).map(|()| path)).transpose()
}

fn claude_settings(workspace: &Workspace) -> Result<String> {
    let place = work_tree_path(workspace, &RepoPath::new(CLAUDE_SETTINGS))?;
    let bytes = files::read_or(&place, MAX_FILE_BYTES, "{}\n")?;
    let text = String::from_utf8(bytes).map_err(|error| files::invalid(&place, error))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

fn parse(text: &str) -> std::result::Result<CstRootNode, jsonc_parser::errors::ParseError> {
    CstRootNode::parse(text, &ParseOptions::default())
}

fn ask_rules(settings: &CstRootNode) -> Vec<String> {
    let ask = settings.object_value().and_then(|top| top.object_value("permissions")?.array_value("ask"));
    let rules = ask.map(|ask| ask.elements()).unwrap_or_default();
    rules.iter().filter_map(|rule| rule.as_string_lit()?.decoded_value().ok()).collect()
}

fn skill(activity: Activity) -> String {
    let purpose = activity.texts().0;
    format!(
        "---\nname: countersign-{activity}\ndescription: {purpose}, in a project that uses Countersign.\n---\n\n\
         Run `countersign phase {activity}`, followed by the delivery's name if there is one, and do as it says.\n\n\
         If it refuses, an earlier step is missing: do what the refusal says, or tell the developer. Do not work around it.\n"
    )
}
