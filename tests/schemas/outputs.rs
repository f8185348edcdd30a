//! Runs every command that prints JSON, in each of its forms.

use std::process::Command;

use serde_json::{Value, json};

use crate::{
    Case,
    server::{Response, Server},
    settings::{BINARY, Forge, SIGNERS},
    stand_in::{Kind, READ_TOKEN, REPOSITORY_ID, StandIn, WRITE_TOKEN},
    support::*,
};

#[derive(Default)]
struct Printed(Vec<Case>);

impl Printed {
    /// `code` is the exit code that shows that the command got as far as it was meant to.
    #[track_caller]
    fn keep(&mut self, mut command: Command, code: i32) -> Value {
        let words: Vec<String> = command.get_args().map(|word| word.display().to_string()).collect();
        let depth = if ["policy", "pilot", "ledger"].contains(&words[0].as_str()) { 2 } else { 1 };
        let output = command.args(["--format", "json"]).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{words:?}: {:?}", Outcome::from(output));
        let document = Outcome::from(output).exits(code).json();
        self.0.push((words[..depth].join("-"), document.clone()));
        document
    }

    #[track_caller]
    fn run(&mut self, project: &Project, all: &[&str]) {
        for arguments in all {
            self.keep(project.command(arguments), 0);
        }
    }

    #[track_caller]
    fn run_local(&mut self, project: &Project, all: &[&str]) {
        for arguments in all {
            self.keep(project.local_command(arguments), 0);
        }
    }
}

pub fn of_every_command() -> Vec<Case> {
    let mut printed = Printed::default();
    [signing, administering, working_locally, tracing, consulting, on_a_forge].iter().for_each(|it| it(&mut printed));
    printed.0
}

fn signing(printed: &mut Printed) {
    let project = Project::drafted();
    project.publish();
    printed.keep(project.command("merge-check --base main"), 1);
    let mut beside_a_key = project.command("verify");
    beside_a_key.env("COUNTERSIGN_CI_KEY", "../ci");
    printed.keep(beside_a_key, 1);
    printed.keep(project.command("check nothing --base nowhere"), 2);
    let approve = format!("approve {SLUG} spec --key ../product --subject {}", project.subject_of("spec"));
    printed.run(&project, &["inbox --identity product@example.com", "approval-subject password-reset spec", &approve]);
    project.approve(SLUG, "plan", "architect").passes();
    let listing = "attest --run-url https://ci.example.com/runs/1 --checksums ../sums";
    printed.run(&project, &["verify", ATTEST, "review password-reset"]);
    project.review(SLUG, REVIEW).passes();
    project.approve(SLUG, "acceptance", "qa").passes();
    printed.run(&project, &["review password-reset --record ../review.md", "check password-reset", "status"]);
    printed.run(&project, &["report password-reset", "merge-check --base main", "sync", "explain", "audit"]);
    printed.run(&project, &["explain out-of-scope", "deliver password-reset --key ../release", "team"]);
    let records = printed.keep(project.command("ledger list"), 0);
    printed.run(&project, &[&format!("ledger show {}", records[0]["record"]), "ledger repair"]);
    printed.run(&project.copy(), &["withdraw password-reset spec --key ../product --reason 'Second thoughts'"]);
    let objected = project.copy();
    printed.run(&objected, &["reject password-reset spec --key ../product --reason Vague", "inbox --key ../product"]);
    printed.run(&objected, &["status", "report password-reset", "approval-subject password-reset spec"]);
    printed.run(&attested_by_a_workflow(&project), &[listing]);

    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --no-edit feature");
    printed.run(&project, &["history --from main~1 --to main", "export --from main~1 --to main --out ../export"]);
    printed.run(&project, &["merge-check --base main~1 --stepwise", "report password-reset"]);

    let pushed = project.copy().after(|it| it.set_policy("thresholds = { ratification = 1 }"));
    pushed.commit_file("src/hot", "1");
    pushed.git("push --quiet origin main");
    let subject = printed.keep(pushed.command("approval-subject main ratification"), 0)["subject"].clone();
    printed.run(&pushed, &[&format!("ratify main --key ../risk --reason Down --subject {subject}")]);
    printed.run(&pushed, &["history --from main~2", "withdraw main ratification --key ../risk --reason No"]);
    project.git("push --quiet origin main");
    project.set_policy(&format!("adopted_at = '{}'", project.git("rev-parse main~1")));
    printed.run(&project, &["release main --artifact README.md --key ../release --out ../release.json"]);
    printed.run(&project, &["verify-release ../release.json --artifact README.md"]);
    printed.keep(project.command("verify-release ../release.json --artifact .gitignore"), 1);
}

fn attested_by_a_workflow(project: &Project) -> Project {
    let workflow =
        format!("repository = 'example/trust'\npath = '.github/workflows/a.yml'\ncommit = '{}'", "1".repeat(40));
    let forge = format!(
        "[forge]\nkind = 'github'\napi = 'http://127.0.0.1:1'\nrepository_id = 1\n[forge.workflow]\n{workflow}"
    );
    project.copy().after(|it| it.set_policy(&forge))
}

fn administering(printed: &mut Printed) {
    let project = Project::new();
    project.make_key("next");
    project.make_key("other");
    std::fs::copy(project.policy_path(), project.outside("old.toml")).unwrap();
    printed.run(&project, &["policy pin", "policy enroll other@example.com --role qa --key ../other.pub"]);
    printed.run(&project, &["policy rotate qa@example.com --key ../next.pub", "policy revoke other@example.com"]);
    printed.run(&project, &["policy check", "policy diff ../old.toml ../policy.toml", "enterprise-init --out ../kit"]);
    let governed = Project::new().after(|it| it.govern(1));
    let with_desk = Project::new().after(|it| it.set_policy("[passkeys]\norigin = 'https://sign.example.com'"));
    printed.run(&with_desk.after(|it| it.govern(1)), &["policy invite pat@example.com --role qa --key ../ada"]);
    let subject = governed.propose_edit("test-1", "test-2");
    printed.run(&governed, &["policy publish", "policy propose ../next.toml", "inbox --key ../ada", "policy log"]);
    printed.run(&governed, &[&format!("policy approve {subject} --key ../ada"), &format!("policy trust {subject}")]);
    printed.run_local(&project, &["policy init --policy ../new.toml --repository example/shop", "init", "doctor"]);
    printed.run_local(&project, &["install --client claude", "decision --title 'Use email'", "pilot init q"]);
    printed.run_local(&project, &["pilot record q --delivery a --cohort baseline --lead-hours 2", "pilot report q"]);

    let platform = project.at("platform");
    platform.write(".countersign/contract.md", "# Platform\n\n```rules\nforbid-path \"**/*.pem\"\n```\n");
    platform.git("init --quiet --template=");
    platform.commit("Share a contract");
    printed.run_local(&project, &["contract-pin platform --from ../platform"]);

    let old = Project::new();
    old.write(".atipspec/config.yaml", "name: Shop\nmax_tasks: 8\n");
    old.commit("Use AtipSpec");
    printed.run_local(&old, &["migrate"]);
}

fn working_locally(printed: &mut Printed) {
    let project = Project::drafted();
    let code = printed.keep(project.local_command("proposal password-reset"), 0)["code"].clone();
    project.write("../adapter.sh", include_str!("../suite/support/adapter.sh"));
    printed.run_local(&project, &[&format!("accept {SLUG} proposal --code {code}"), "phase build", "context"]);
    printed.run_local(&project, &["task-done password-reset T1", "adapter --adapter 'sh ../adapter.sh'"]);
    printed.run_local(&project, &["run password-reset --adapter 'sh ../adapter.sh'"]);
    printed.run_local(&project, &["initiative login --add password-reset", "initiative"]);
    printed.run_local(&project, &["new mfa --title 'A second factor' --capability auth --owner dev@example.com"]);

    let project = Project::drafted();
    project.write("../select.sh", "python3 -B -c 'from src.reset import *; reset()' && cp tests/report.xml \"$1\"\n");
    let strength = "strength --select 'sh ~/select.sh {report} {tests}'";
    printed.run_local(&project, &[strength, "brief AC-AUTH-7KQ2M-001"]);
    printed.run_local(&project, &[&format!("{strength} --shard 1/2 --out ../shard.json")]);
}

fn tracing(printed: &mut Printed) {
    let project = Project::drafted();
    let spec = ".kiro/specs/mail/requirements.md";
    let criteria = "#### Acceptance Criteria\n\n1. WHEN a reset is asked for THEN the system SHALL send 1 link\n";
    project.write(spec, format!("# Requirements\n\n### Requirement 1: Reset\n\n{criteria}"));
    printed.run_local(&project, &["parse tests/report.xml", "trace --junit tests/report.xml", "bind", "lint"]);
    let hash = printed.keep(project.local_command(&format!("parse {spec}")), 0)["hash"].clone();
    let step = json!({ "description": "Mail", "requirements": ["REQ-1"], "tests": ["t"], "paths": ["src/a.py"] });
    project.write("../plan.json", json!({ "spec_hash": hash, "steps": [step] }).to_string());
    printed.run_local(&project, &[&format!("proposal-check --spec {spec} --proposal ../plan.json"), "drift"]);
    printed.run_local(&project, &["ids auth", &format!("spec-bind {SLUG} --file {spec}")]);
}

fn consulting(printed: &mut Printed) {
    let project = Project::drafted();
    project.write("tests/test_reset.py", "def test_link_is_sent():\n    reset()\n");
    project.write("src/secrets.py", "");
    let citations = json!([
        { "file": "src/reset.py", "line": 2, "quote": "return 410" },
        { "file": "tests/test_reset.py", "line": 2, "quote": "reset()" },
    ]);
    let spec = json!({ "name": "a", "title": "A", "criteria": [{ "text": "It answers 410", "citations": citations }] });
    let answer = json!({ "answer": "no", "citations": citations, "specs": [spec] }).to_string();
    let model =
        Server::start(move |_| Response::new(200, json!({ "choices": [{ "message": { "content": answer } }] })));
    for command in ["trace --junit tests/report.xml --judge", "review password-reset --draft", "reverse"] {
        printed.run_local(&project, &[&format!("{command} --model small --model-url {}", model.url())]);
    }
    printed.run_local(&project, &["reverse --prompt-only"]);
}

fn on_a_forge(printed: &mut Printed) {
    let adopted = Forge::github();
    printed.keep(adopted.adoption(&format!("{SIGNERS} --gate ci {BINARY} --yes")), 1);
    printed.keep(adopted.command("doctor --forge"), 1);

    let (project, forge) = (Project::drafted(), StandIn::start(Kind::GitHub));
    project.enroll("collector", "collector");
    project.set_policy(&format!("[forge]\nkind = 'github'\napi = '{}'\nrepository_id = {REPOSITORY_ID}", forge.api()));
    printed.run(&project, &["policy enroll pat@example.com --role product --account 101", "policy check"]);
    forge.state().head = project.git("rev-parse HEAD");
    for arguments in ["sync-approvals --number 7 --key ../collector", "comment --number 7"] {
        let mut command = project.command(arguments);
        command.env("COUNTERSIGN_FORGE_TOKEN", READ_TOKEN).env("COUNTERSIGN_COMMENT_TOKEN", WRITE_TOKEN);
        printed.keep(command, 0);
    }
}
