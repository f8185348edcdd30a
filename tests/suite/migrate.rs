//! Moving from AtipSpec. The inputs are written here, in the shape that its release 0.3.1 gives them.

use std::fs;

use crate::support::*;

const CONFIG: &str = "name: Shop\nreview_rounds: 3\nmax_tasks: 8\nrequire_proof: true\nexempt_paths: [\"docs/**\"]\n";
const CONTRACT: &str = r#"---
title: Rules
status: accepted
---

# Rules

```rules
forbid-pattern "src/**" "os\\.system"
forbid-path "src/[id].py"
require-command "sh tests/run.sh"
```
"#;
const DECISION: &str = "---\nid: DEC-001\nstatus: rejected\naffects:\n  - auth\n---\n\n# DEC-001: Use SMS\n\nNo.\n";
const LOGIN: &str = "---\ncapability: auth\n---\n\n# auth\n\n## Requirements\n\n### REQ-AUTH-001: Log in\n\n\
    The system SHALL check the password.\n\n#### AC-AUTH-001 [invariant]: No password is logged\n\n\
    - THEN the log holds 0 passwords\n";
const TASK_PLAN: &str = "---\ntitle: Fix\nscope:\n  - \"src/**\"\n---\n\n## Tasks\n\n### T1: Mend it\n\n\
    Covers: REQ-AUTH-001\nVerify:\n- `sh tests/run.sh`\nReport: build/junit.xml\nProof:\n\
    - AC-AUTH-001: tests.test_reset.test_link_is_sent\n- AC-AUTH-002: tests.test_reset.test_link_is_sent\n\
    Tests: AC-AUTH-001, AC-AUTH-002\n";

fn spec(fields: &str, section: &str) -> String {
    format!(
        "---\ntitle: \"Reset: passwords\"\nstatus: ready\ncapability: auth\nimpact: []\nticket: \"#42\"\n\
         initiative: null\nschema: 2\n{fields}\n---\n\n## {section}\n\nA user gets back in.\n"
    )
}

/// On `main`: a contract, a decision, a living spec and an archived delivery.
fn old_project() -> Project {
    let project = Project::new();
    for (path, text) in [
        ("config.yaml", CONFIG),
        ("contract.md", CONTRACT),
        ("decisions/DEC-001-use-sms.md", DECISION),
        ("specs/auth.md", LOGIN),
        ("archive/login/spec.md", &spec("owner: ana\nrequirements: [REQ-AUTH-001]", "Intent")),
        ("archive/login/plan.md", "---\nscope: [\"src/**\"]\n---\n"),
        ("archive/login/approvals/result.json", "{}"),
        ("glossary.md", "# Words\n"),
        ("notes/odd.txt", "Ours.\n"),
    ] {
        project.write(&format!(".atipspec/{path}"), text);
    }
    project.commit("Use AtipSpec");
    project
}

fn add_open_delivery(project: &Project) {
    let fields = "owner: \"Ana María\"\nrequirements:\n  - REQ-AUTH-7KQ2M-001\ndepends_on:\n  - login";
    project.write(".atipspec/specs/auth.md", format!("{LOGIN}{}", LIVING.trim_start_matches("# auth\n")));
    project.write(".atipspec/deliveries/password-reset/spec.md", spec(fields, "Intent"));
    project.write(".atipspec/deliveries/password-reset/plan.md", PLAN);
    project.write(".atipspec/deliveries/password-reset/approvals/proposal.json", "{}");
    project.write("src/reset.py", "def reset():\n    return 410\n");
    project.commit("Reset passwords");
}

fn migrate_and_commit(project: &Project) {
    project.run_local("migrate --apply").passes();
    project.commit("Migrate");
}

fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.root.join(path)).unwrap()
}

#[test]
fn it_shows_first_then_adds_files_and_names_what_stays() {
    Project::new().run_local("migrate").cannot_judge("there is no .atipspec/config.yaml");
    let project = old_project();
    let shown = project.run_local("migrate").passes().says("countersign migrate --apply");
    shown.says("max_tasks (8)").says(".atipspec/archive/login\n").says("glossary.md").says(".atipspec/notes");
    assert_eq!(project.git("status --porcelain"), "");
    project.run_local("migrate --apply").passes();
    assert_eq!(project.git("status --porcelain"), "?? .countersign/");
    assert_eq!(project.git("branch --list countersign-ledger"), "");
    assert!(read(&project, ".countersign/config.toml").contains("require_proof = true\nreview_rounds = 3\n"));
    assert!(read(&project, ".countersign/decisions/DEC-001-use-sms.md").contains("status: rejected"));
    assert!(read(&project, LIVING_PATH).contains("#### AC-AUTH-001: No password is logged (invariant)\n"));
    project.commit("Migrate");
    assert_eq!(project.run_local("status --format json").passes().json()["closed"][0], "login");
    let again = project.run_local("migrate --apply --format json").passes().json();
    assert!(again["files"].as_array().unwrap().iter().all(|file| file["state"] == "same"));
}

#[test]
fn the_language_and_the_age_limit_come_along() {
    let project = old_project();
    project.write(".atipspec/config.yaml", "language: es\nmax_age_hours: 12\n");
    project.run_local("migrate --apply").passes();
    assert!(read(&project, ".countersign/config.toml").contains("language = \"es\"\nmax_age_hours = 12\n"));
}

#[test]
fn the_contracts_rules_mean_what_they_meant() {
    let project = old_project();
    project.write("src/i.py", "os_system()\n");
    migrate_and_commit(&project);
    project.run_local("audit").passes();
    project.write("src/[id].py", "");
    project.write("src/shell.py", "os.system('ls')\n");
    project.run_local("audit").blocks("contract-breach").says("src/[id].py:").says("src/shell.py:");
}

#[test]
fn an_open_delivery_starts_unapproved_and_goes_through_the_chain() {
    let project = old_project();
    project.git("switch --quiet --create feature");
    add_open_delivery(&project);
    project.run_local("migrate --apply").passes().says("becomes ana-maria").says("not trusted").says("-X ours");
    project.commit("Migrate the branch");
    project.git("switch --quiet main");
    migrate_and_commit(&project);
    project.git("switch --quiet feature");
    project.git("merge --quiet --no-edit -X ours main");
    project.run_local("check password-reset").blocks("approval-missing");
    project.set_policy("exempt_paths = [\".atipspec/**\"]");
    project.take_through(SLUG);
}

#[test]
fn a_fix_gets_its_intent_and_its_tasks_commands_and_nothing_is_overwritten() {
    let project = old_project();
    migrate_and_commit(&project);
    project.git("switch --quiet --create fix");
    project.write(".atipspec/specs/auth.md", format!("{LOGIN}\n#### AC-AUTH-002: Blank\n\n- THEN it answers 401\n"));
    let fields = "owner: ana\nkind: fix\nrequirements: [REQ-AUTH-001]";
    project.write(".atipspec/deliveries/blank/spec.md", spec(fields, "Defect"));
    project.write(".atipspec/deliveries/blank/plan.md", TASK_PLAN);
    project.run_local("migrate --apply").exits(1).says("delete it and migrate again");
    assert_eq!(project.git("diff --name-only -- .countersign"), "");
    fs::remove_file(project.root.join(LIVING_PATH)).unwrap();
    project.run_local("migrate --apply").passes();
    project.run_local("proposal blank").passes().says("A user gets back in.");
    project.run_local("verify blank").passes().says("2 of 2 tests passed");
}

#[test]
fn an_open_delivery_on_the_base_waits_so_that_it_is_not_closed() {
    let project = old_project();
    add_open_delivery(&project);
    project.run_local("migrate --apply").passes().says("migrate again on a branch");
    assert!(!project.root.join(SPEC_PATH).exists());
    project.commit("Migrate");
    project.git("switch --quiet --create feature");
    project.write(".atipspec/deliveries/other/spec.md", spec("owner: ana", "Intent"));
    assert_eq!(project.run_local("migrate --format json").passes().json()["open"], serde_json::json!(["other"]));
    project.git("clean --quiet --force -d");
    project.run_local("migrate --apply").passes();
    project.run_local("check password-reset").blocks("approval-missing");
}

#[test]
#[cfg(unix)]
fn what_cannot_be_read_is_named_and_a_bad_setting_stops_it_all() {
    let project = old_project();
    project.write(".atipspec/deliveries/legacy/spec.md", "---\ntitle: Old\n---\n### REQ-001: Old\n");
    project.write(".atipspec/specs/cart.md", "# cart\n\n#### AC-001: Astray\n");
    std::os::unix::fs::symlink(project.policy_path(), project.root.join(".atipspec/specs/linked.md")).unwrap();
    project.edit(".atipspec/config.yaml", "name: Shop", "trust: requierd");
    project.run_local("migrate --apply").cannot_judge("`trust`");
    assert!(!project.root.join(".countersign").exists());
    project.edit(".atipspec/config.yaml", "requierd", "required");
    project.run_local("migrate --apply").exits(1).says("atipspec migrate").says("cart.md: line 3").says("not followed");
    assert!(!project.root.join(".countersign/specs/linked.md").exists());
    assert!(read(&project, ".countersign/config.toml").contains("trust = \"required\""));
}

#[test]
fn files_saved_on_windows_give_the_same_result() {
    let project = old_project();
    let migrated = || project.run_local("migrate --format json").passes().json();
    let clean = migrated();
    for path in project.git("ls-files .atipspec").lines() {
        project.write(path, format!("\u{feff}{}", read(&project, path).replace('\n', "\r\n")));
    }
    assert_eq!(migrated(), clean);
}
