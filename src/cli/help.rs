//! The first page of `--help`, grouped by who runs what, so that a signer sees their few commands first.

use clap::Command;

const GROUPS: [(&str, &[&str]); 8] = [
    ("If you sign", &["inbox", "report", "approve", "withdraw", "approval-subject", "sync"]),
    (
        "If you build a change",
        &["new", "status", "proposal", "accept", "verify", "review", "check", "explain", "decision", "task-done"],
    ),
    (
        "If you are CI, or release",
        &["attest", "merge-check", "deliver", "sync-approvals", "comment", "history", "export"],
    ),
    ("If you set it up", &["demo", "init", "install", "policy", "enterprise-init", "doctor", "migrate", "completions"]),
    (
        "To examine specs and tests",
        &["trace", "bind", "lint", "drift", "audit", "strength", "brief", "parse", "ids", "spec-bind", "reverse"],
    ),
    ("For a coding agent", &["phase", "context", "proposal-check", "run", "adapter", "mcp"]),
    ("For a team", &["team", "initiative", "contract-pin", "pilot", "ledger"]),
    ("Other", &[]),
];

pub fn grouped(command: Command) -> Command {
    let styles = command.get_styles();
    let (header, literal) = (*styles.get_header(), *styles.get_literal());
    let place = |name: &str| {
        let mut groups = GROUPS.iter().enumerate();
        let found = groups.find_map(|(group, (_, names))| Some((group, names.iter().position(|it| *it == name)?)));
        found.unwrap_or((GROUPS.len() - 1, 0))
    };
    let mut commands: Vec<_> = command.get_subcommands().map(|it| (place(it.get_name()), it)).collect();
    commands.sort_by_key(|(place, _)| *place);
    let mut listing = String::new();
    for group in commands.chunk_by(|((one, _), _), ((other, _), _)| one == other) {
        listing += &format!("\n{header}{}:{header:#}\n", GROUPS[group[0].0.0].0);
        for (_, command) in group {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            listing += &format!("  {literal}{:17}{literal:#} {about}\n", command.get_name());
        }
    }
    let options = format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n{listing}{options}"))
}
