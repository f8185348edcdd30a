//! The first page of `--help`, grouped by who runs what, so that a signer sees their few commands first.

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("If you sign", &["inbox", "report", "approve", "withdraw", "approval-subject", "sync"]),
    (
        "If you build a change",
        &["new", "status", "proposal", "accept", "verify", "review", "check", "explain", "decision", "task-done"],
    ),
    (
        "If you are CI, or release",
        &["attest", "merge-check", "deliver", "sync-approvals", "comment", "history", "export"],
    ),
    (
        "If you set it up",
        &[
            "demo",
            "init",
            "install",
            "policy",
            "enterprise-init",
            "doctor",
            "migrate",
            "completions",
            "manual",
            "schema",
        ],
    ),
    (
        "To examine specs and tests",
        &["trace", "bind", "lint", "drift", "audit", "strength", "brief", "parse", "ids", "spec-bind", "reverse"],
    ),
    ("For a coding agent", &["phase", "context", "proposal-check", "run", "adapter", "mcp"]),
    ("For a team", &["team", "initiative", "contract-pin", "pilot", "ledger"]),
];

pub fn grouped(program: Command) -> Command {
    let (header, literal) = (*program.get_styles().get_header(), *program.get_styles().get_literal());
    let mut listing = String::new();
    for (group, commands) in groups(&program) {
        listing += &format!("\n{header}{group}:{header:#}\n");
        for command in commands {
            let about = command.get_about().unwrap_or_default();
            listing += &format!("  {literal}{:17}{literal:#} {about}\n", command.get_name());
        }
    }
    let options = format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    program.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n{listing}{options}"))
}

/// The commands of this build under their headings. One that no group lists comes last.
pub fn groups(program: &Command) -> Vec<(&'static str, Vec<&Command>)> {
    let listed =
        GROUPS.map(|(group, names)| (group, names.iter().filter_map(|it| program.find_subcommand(it)).collect()));
    let is_unlisted = |it: &&Command| GROUPS.iter().all(|(_, names)| !names.contains(&it.get_name()));
    let other = ("Other", program.get_subcommands().filter(is_unlisted).collect::<Vec<_>>());
    listed.into_iter().chain([other]).filter(|(_, commands)| !commands.is_empty()).collect()
}
