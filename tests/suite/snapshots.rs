//! What people read, word for word, so that a change of wording is reviewed like code.
//!
//! To take a change: `INSTA_UPDATE=always cargo test --test suite snapshots::`, then read `git diff`.

use std::sync::LazyLock;

use regex::Regex;

use crate::support::*;

/// What differs from one run or machine to the next, and what stands for it.
static VARYING: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rules = [
        (r"SHA256:[0-9A-Za-z+/]{43}", "[fingerprint]"),
        (r"\b[0-9a-f]{64}\b", "[sha256]"),
        (r"\b[0-9a-f]{40}\b", "[git id]"),
        (r"\b[0-9a-f]{12}\b", "[short id]"),
        (r"\b20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ", "[time]"),
        (r"\b20\d\d-\d\d-\d\d\b", "[date]"),
        (r"\b\d+(\.\d+)? (ms|s|min)\b", "[duration]"),
        (r#"("\w*seconds": )\d+"#, r#"$1"[number]""#),
        (&format!(r"\b{}\b", std::env::consts::OS), "[os]"),
        (&format!(r"\b{}\b", std::env::consts::ARCH), "[arch]"),
        (&regex::escape(env!("CARGO_PKG_VERSION")), "[version]"),
        (r"countersign\.exe", "countersign"),
    ];
    rules.map(|(pattern, stand_in)| (Regex::new(pattern).unwrap(), stand_in)).into()
});

/// All that a command prints, with its exit code checked.
#[track_caller]
fn transcript(project: &Project, arguments: &str, exit_code: i32) -> String {
    let printed = project.run(arguments).exits(exit_code);
    let errors = if printed.stderr.is_empty() { String::new() } else { format!("[stderr]\n{}", printed.stderr) };
    let text = printed.stdout + &errors;
    VARYING.iter().fold(text, |text, (pattern, stand_in)| pattern.replace_all(&text, *stand_in).into_owned())
}

#[track_caller]
fn pin(name: &str, project: &Project, arguments: &str, exit_code: i32) {
    let text = transcript(project, arguments, exit_code);
    insta::with_settings!({ prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text, &format!("countersign {arguments}"));
    });
}

/// Pins the text in each language, and the JSON, which no language may change.
#[track_caller]
fn pin_every_form(name: &str, project: &Project, arguments: &str, exit_code: i32) {
    let json = format!("{arguments} --format json");
    pin(&format!("{name}.en"), project, arguments, exit_code);
    pin(&format!("{name}.es"), project, &format!("{arguments} --language es"), exit_code);
    pin(&format!("{name}.json"), project, &json, exit_code);
    assert_eq!(transcript(project, &format!("{json} --language es"), exit_code), transcript(project, &json, exit_code));
}

#[test]
fn status() {
    let project = Project::drafted();
    project.approve(SLUG, "spec", "product").passes();
    pin_every_form("status", &project, "status", 0);
}

#[test]
fn merge_check_that_passes() {
    pin_every_form("merge-check-passes", &Project::accepted(), "merge-check --base main", 0);
}

#[test]
fn merge_check_that_blocks_for_several_reasons() {
    let project = Project::accepted();
    project.write("deploy/prod.yml", "replicas: 0\n");
    project.edit(LIVING_PATH, "### REQ-", &format!("{SIGN_IN}\n### REQ-"));
    project.edit(PLAN_PATH, "## Final verification", "Retry each send.\n\n## Final verification");
    project.commit("Do more than was agreed");
    pin_every_form("merge-check-blocks", &project, "merge-check --base main", 1);
}

#[test]
fn merge_check_in_a_lane_that_needs_nobody_until_someone_objects() {
    let project = Project::with_lane().after(Project::let_evidence_suffice);
    let slug = project.open_bump("bump", 1);
    project.run_ci();
    pin_every_form("merge-check-lane", &project, "merge-check --base main", 0);
    project.run(&format!("reject {slug} acceptance --key ../qa --reason 'It is yanked'")).passes();
    pin_every_form("merge-check-objection", &project, "merge-check --base main", 1);
}

#[test]
fn report() {
    let project = Project::accepted();
    pin_every_form("report", &project, "report password-reset", 0);
    pin("report.md", &project, "report password-reset --format markdown", 0);
}

#[test]
fn inbox() {
    let project = Project::drafted().after(Project::publish);
    pin_every_form("inbox", &project, "inbox --key ../product", 0);
}

#[test]
fn policy_versions() {
    let project = Project::new();
    project.govern(2);
    project.make_key("nia");
    let enroll = "policy enroll nia@example.com --role qa,admin --key ../nia.pub --name Nia --valid-until 2999-01-01";
    pin_every_form("policy-propose", &project, enroll, 0);

    let subject = project.amend_policy("acceptance = 1", "acceptance = 1\n[[rules]]\npaths = ['a/**']\nphase = 'plan'");
    // Signatures are listed by their time, which is in whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    project.approve_policy(&subject, "bob").passes();
    project.approve_policy(&project.propose("revoke qa@example.com"), "ada").passes();
    pin_every_form("policy-log", &project, "policy log", 0);
    pin_every_form("inbox-of-an-admin", &project, "inbox --key ../bob", 0);
}

#[test]
fn history_with_an_accepted_step_and_one_that_is_not() {
    let project = Project::accepted();
    project.git("tag start main");
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --message 'Merge the reset' feature");
    project.commit_file("src/reset.py", "def reset():\n    return 200\n");
    pin_every_form("history", &project, "history --from start", 1);
}

#[test]
fn a_carried_acceptance() {
    let project = Project::new();
    let lines: String = (0..20).map(|line| format!("line {line}\n")).collect();
    project.set_policy("acceptance_binds = 'edits'");
    project.commit_file("src/long", &lines);
    project.git("switch --quiet --create tidy");
    project.edit("src/long", "line 15\n", "tidied\n");
    project.draft_chore("tidy", "['src/**']");
    project.agree("tidy");
    project.run_ci();
    project.review("tidy", CHORE_REVIEW).passes();
    project.approve("tidy", "acceptance", "qa").passes();
    project.git("switch --quiet main");
    project.commit_edit("src/long", "line 2\n", "theirs\n");
    project.git("rebase --quiet main tidy");
    project.run_ci();
    pin_every_form("carried-status", &project, "status", 0);
    pin_every_form("carried-report", &project, "report tidy", 0);
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --message 'Merge the tidying' tidy");
    pin_every_form("carried-history", &project, "history --from main~1", 0);
}

#[test]
fn a_late_step_from_its_audit_to_its_deployment() {
    let project = Project::drafted().after(|it| it.agree(SLUG)).after(Project::run_ci);
    project.review(SLUG, REVIEW).passes();
    project
        .set_policy(&format!("adopted_at = '{}'\nthresholds = {{ ratification = 1 }}", project.git("rev-parse main")));
    project.git("tag start main");
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --message 'Merge the reset' feature");
    let sign = |command: &str, what: &str, options: &str| {
        let offer = project.run(&format!("approval-subject {what} --format json")).passes().json();
        project.run(&format!("{command} {options} --subject {}", offer["subject"])).passes();
    };
    let acceptance = format!("{SLUG} acceptance --base start --head feature");
    sign(&format!("approve {acceptance}"), &acceptance, "--key ../qa");
    pin_every_form("history-late", &project, "history --from start", 1);

    project.write("../shop.tar", "built");
    let release = "release main --artifact ../shop.tar --key ../release --out ../release.json";
    pin_every_form("release-refused", &project, release, 1);
    sign("ratify main", "main ratification", "--key ../risk --reason 'The shop was down'");
    pin_every_form("history-ratified", &project, "history --from start", 0);
    pin_every_form("release", &project, release, 0);

    let verify = "verify-release ../release.json --artifact ../shop.tar";
    pin_every_form("verify-release", &project, verify, 0);
    project.write("../shop.tar", "altered");
    pin_every_form("verify-release-refused", &project, verify, 1);
}

#[test]
fn verify() {
    let project = Project::drafted().after(|it| it.agree(SLUG));
    pin_every_form("verify", &project, "verify", 0);
}

#[test]
fn doctor() {
    let project = Project::drafted().after(Project::publish);
    project.write("src/reset.py", "not committed\n");
    pin_every_form("doctor", &project, "doctor --key ../qa.pub", 1);
}

#[cfg(all(feature = "desk", feature = "mcp", feature = "model", feature = "provider", feature = "strength"))]
mod generated {
    use super::*;

    #[test]
    fn help() {
        let project = Project::new();
        pin("help", &project, "--help", 0);
        pin("help-all", &project, "help --all", 0);
        for command in ["approve", "explain", "history", "merge-check", "policy enroll"] {
            pin(&format!("help-{}", command.replace(' ', "-")), &project, &format!("{command} --help"), 0);
        }
    }

    #[test]
    fn the_command_reference_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
        let generated = Project::new().run_local("manual").passes().stdout;
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(path, &generated).unwrap();
        }
        let is_current = std::fs::read_to_string(path).unwrap() == generated;
        assert!(is_current, "run `INSTA_UPDATE=always cargo test --test suite snapshots::`");
    }
}
