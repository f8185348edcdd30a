//! Local acceptance, with no keys and no policy.

use std::fs;

use crate::support::*;

/// The example delivery in the work tree, with nothing committed.
fn uncommitted() -> Project {
    let project = Project::drafted();
    project.git("reset --quiet main");
    project
}

fn code(project: &Project, command: &str) -> String {
    project.run_local(&format!("{command} --format json")).passes().json()["code"].as_str().unwrap().into()
}

fn agree(project: &Project) {
    project.run_local(&format!("accept {SLUG} proposal --code {}", code(project, "proposal password-reset"))).passes();
}

#[test]
fn a_proposal_shows_what_is_agreed_and_its_code_goes_stale_with_any_edit() {
    let project = uncommitted();
    let shown = project.run_local("proposal password-reset").passes();
    shown
        .says("GIVEN a link issued 31 minutes ago")
        .says("single-use token")
        .says("test_link_is_sent")
        .says("+### REQ-AUTH");
    let old = code(&project, "proposal password-reset");
    project.edit(LIVING_PATH, "31 minutes", "61 minutes");
    let accept = |code: &str| project.run_local(&format!("accept {SLUG} proposal --code {code}"));
    accept(&old).blocks("subject-changed").says("requirement auth/REQ-AUTH-7KQ2M-001");
    accept("AAAA-AAAA").blocks("subject-changed");
    accept("../no").blocks("subject-changed").says("is not an approval code");
    project.run_local("accept password-reset proposal").cannot_judge("--code");
    assert_eq!(project.git("branch --list countersign-ledger"), "");
    accept(&code(&project, "proposal password-reset").to_lowercase().replace('-', "")).passes();
}

#[test]
fn a_result_is_accepted_with_no_commit_and_passes_in_another_clone() {
    let project = uncommitted();
    let state = |word: &str| {
        let said = project.run_local("check password-reset").passes().stdout;
        let words = ["checked:", "accepted:", "verified:"].into_iter().filter(|it| said.contains(it));
        assert_eq!(Vec::from_iter(words), [format!("{word}:")], "{said}");
        assert_eq!(project.run_local("status --format json").passes().json()["deliveries"][0]["state"], word);
        assert_eq!(project.run_local("report password-reset --format json").passes().json()["state"], word);
    };
    agree(&project);
    assert!(project.run_local("report password-reset --format json").passes().json()["code"].is_null());
    project.test_and_review_locally();
    state("checked");
    let accept = format!("accept {SLUG} result --code {}", code(&project, "report password-reset"));
    assert!(project.run_local("report password-reset").passes().stdout.trim_end().ends_with(&accept));
    project.run_local(&accept).passes();
    state("accepted");
    assert_eq!(project.git("rev-parse HEAD"), project.git("rev-parse main"));

    project.commit("Reset passwords");
    state("accepted");
    assert!(accept.ends_with(&code(&project, "report password-reset")));
    project.publish();
    project.git("push --quiet origin --delete countersign-ledger");
    let gate = project.clone_as("gate", "--branch feature");
    gate.run_local("merge-check --base origin/main").blocks("approval-missing");
    project.run_local("sync").passes();
    gate.run_local("sync").passes();
    assert_eq!(gate.run_local("merge-check --base origin/main --format json").passes().json()["outcome"], "accepted");
    gate.run("merge-check --base origin/main").blocks("record-unsigned");
}

#[test]
fn a_stale_result_code_names_the_file_that_changed() {
    let project = uncommitted();
    agree(&project);
    project.test_and_review_locally();
    let accept = format!("accept {SLUG} result --code {}", code(&project, "report password-reset"));
    project.edit("src/reset.py", "410", "411");
    project.run_local(&accept).blocks("subject-changed").says("src/reset.py");
    project.test_and_review_locally();
    project.run_local(&accept).blocks("subject-changed").says("src/reset.py");
    project.commit("Reset passwords");
    project.run_local("merge-check --base main").blocks("approval-missing");
    project.run_local(&format!("accept {SLUG} result --code {}", code(&project, "report password-reset"))).passes();
    project.run_local("merge-check --base main").passes();
    assert!(project.run("report password-reset --format json").passes().json()["code"].is_null());
}

#[test]
fn the_proposals_code_is_not_taken_for_a_stale_result() {
    let project = uncommitted();
    agree(&project);
    project.test_and_review_locally();
    let accept =
        |shown_by: &str| project.run_local(&format!("accept {SLUG} result --code {}", code(&project, shown_by)));
    accept("proposal password-reset").blocks("subject-changed").says("nothing here shows that");
    accept("report password-reset").passes();
}

#[test]
fn work_that_was_done_on_the_base_is_given_a_branch_before_its_commit() {
    let project = uncommitted();
    project.git("switch --quiet main");
    project.run_local("merge-check --base main").passes().says("nothing that is committed here needs one");
    agree(&project);
    project.test_and_review_locally();
    project.run_local(&format!("accept {SLUG} result --code {}", code(&project, "report password-reset"))).passes();
    let first_step = || project.run_local("status --format json").passes().json()["to_merge"][0].clone();
    assert_eq!(first_step(), "git switch --create password-reset");
    project.git("switch --quiet --create password-reset");
    assert_eq!(first_step(), "git add --all");
    project.commit("Reset passwords");
    project.run_local("merge-check --base main").passes().says("password-reset");
}

#[test]
fn the_record_says_how_the_command_ran() {
    let project = uncommitted();
    let arguments =
        format!("accept {SLUG} proposal --format json --code {}", code(&project, "proposal password-reset"));
    let under_claude = || Outcome::from(project.local_command(&arguments).env("CLAUDECODE", "1").output().unwrap());
    assert_eq!(under_claude().passes().json()["channel"], "assistant");
    project.run_local("install --client claude").passes();
    assert_eq!(under_claude().passes().json()["channel"], "client-permission");
    assert_eq!(project.run_local(&arguments).passes().json()["channel"], "assistant");
}

#[test]
#[cfg(unix)]
fn at_a_terminal_the_person_types_the_code() {
    let project = uncommitted();
    let code = code(&project, "proposal password-reset");
    for (typed, said) in
        [("AAAA-AAAA", "subject-changed"), ("no", "subject-changed"), (code.as_str(), "by way of terminal")]
    {
        let mut command = project.local_command(&format!("accept {SLUG} proposal --code {code}"));
        command.stdin(std::process::Stdio::inherit());
        let mut session = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
        session.exp_string("type the code").unwrap();
        session.send_line(typed).unwrap();
        session.exp_string(said).unwrap();
    }
}

#[test]
fn local_records_never_count_under_a_policy_or_where_trust_is_required() {
    let project = Project::drafted();
    let code = code(&project, "proposal password-reset");
    agree(&project);
    project.run("check password-reset").blocks("record-unsigned");
    project.run(&format!("accept {SLUG} proposal --code {code}")).blocks("record-unsigned");
    project.run("proposal password-reset").passes().says("countersign approve password-reset spec --subject");

    project.git("switch --quiet main");
    project.write(".countersign/config.toml", "trust = \"required\"\n");
    project.commit("Require trust");
    project.git("switch --quiet feature");
    project.run_local(&format!("accept {SLUG} proposal --code {code}")).blocks("policy-required");
}

#[test]
fn straight_after_init_each_refusal_of_the_contract_gives_the_next_command() {
    let project = Project::new();
    project.run_local("init").passes();
    for step in ["new ", "decision "] {
        let refusal = project.run_local("proposal contract --format json").exits(1).json();
        assert_eq!(refusal["findings"][0]["code"], "decision-missing");
        let command = refusal["findings"][0]["command"].as_str().unwrap().strip_prefix("countersign ").unwrap();
        assert!(command.starts_with(step), "{command}");
        project.run_local(&command.replace("TITLE", "Layers")).passes();
    }
    let decision = ".countersign/decisions/DEC-001-layers.md";
    project.write(decision, fs::read_to_string(project.root.join(decision)).unwrap().replace("TBD: ", ""));
    project.run_local(&format!("accept contract --code {}", code(&project, "proposal contract"))).passes();
}

#[test]
fn a_new_contract_is_accepted_with_its_decision() {
    let project = uncommitted();
    project.run_local("proposal contract").blocks("decision-missing");
    project.edit(PLAN_PATH, "\"tests/**\"", "\".countersign/contract.md\", \".countersign/decisions/**\"");
    project.run_local("decision --title 'Keep keys out'").passes();
    project.run_local("proposal contract").blocks("unfinished");
    let decision = ".countersign/decisions/DEC-001-keep-keys-out.md";
    project.write(decision, fs::read_to_string(project.root.join(decision)).unwrap().replace("TBD: ", ""));
    agree(&project);
    project.test_and_review_locally();
    project.run_local("check password-reset").blocks("approval-missing").says("proposal contract");

    let old = code(&project, "proposal contract");
    project.edit(".countersign/contract.md", "# forbid-path", "forbid-path");
    project.run_local(&format!("accept contract --code {old}")).blocks("subject-changed").says("contract.md");
    project.run_local(&format!("accept contract --code {}", code(&project, "proposal contract"))).passes();
    project.test_and_review_locally();
    project.run_local("check password-reset").passes().says("checked:");
}

#[test]
fn each_phase_refuses_until_the_step_before_it_is_done() {
    let project = Project::new();
    for free in ["explore", "contract", "spec", "fix", "curate", "ship"] {
        project.run_local(&format!("phase {free}")).passes().says("Never run `countersign approve`");
    }
    project.run_local("phase plan").blocks("delivery-unknown");
    project.draft();
    project.run_local("phase plan").passes().says("countersign proposal password-reset").says("SHOP-12");
    project.edit(SPEC_PATH, "A user who", "TBD: a user who");
    project.run_local("phase plan").blocks("unfinished");
    project.git("restore .");
    project.run_local("phase build").blocks("approval-missing");
    agree(&project);
    project.run_local("phase build password-reset").passes();
    project.run_local("phase review").blocks("evidence-missing");
    project.run_local("verify").passes();
    project.run_local("phase review").passes();
    project.run_local("phase deliver").blocks("review-missing");
    project.test_and_review_locally();
    project.run_local("phase deliver").passes();
}

#[test]
fn the_context_keeps_within_its_budget_and_names_what_it_left_out() {
    let project = Project::drafted();
    let context =
        |budget: usize| project.run_local(&format!("context --budget {budget} --format json")).passes().json();
    assert_eq!(context(32_000)["left_out"], serde_json::json!([]));
    let small = context(500);
    let texts = small["sections"].as_array().unwrap().iter().map(|section| section["text"].as_str().unwrap().len());
    assert!((1..=500).contains(&texts.sum::<usize>()));
    assert_eq!(small["left_out"], serde_json::json!(["requirement REQ-AUTH-7KQ2M-001", PLAN_PATH]));
}

#[test]
fn every_client_gets_a_skill_for_each_phase_and_no_edit_is_lost() {
    let project = Project::new();
    project.run_local("init --client claude,codex,cursor,copilot,gemini,antigravity").passes();
    for folder in [".claude", ".agents", ".cursor", ".github", ".gemini"] {
        assert_eq!(fs::read_dir(project.root.join(folder).join("skills")).unwrap().count(), 12);
    }
    let skill = ".agents/skills/countersign-build/SKILL.md";
    let read = |path: &str| fs::read_to_string(project.root.join(path)).unwrap();
    let original = read(skill);
    assert!(original.starts_with("---\nname: countersign-build\n") && original.contains("`countersign phase build`"));

    project.write(skill, "Mine.\n");
    project.run_local("install --client codex").passes().says("kept");
    assert_eq!(read(skill), "Mine.\n");
    let updated = project.run_local("install --client codex --update --format json").passes().json();
    assert_eq!((read(skill), read(updated["saved"][0].as_str().unwrap())), (original, "Mine.\n".into()));
}

#[test]
fn claude_settings_gain_the_rules_and_keep_everything_else() {
    let project = Project::new();
    let path = ".claude/settings.json";
    let theirs = "{\n    \"model\": \"x\",\n    \"permissions\": {\n        \"deny\": [\"Read(.env)\"],\n        \"ask\": [\n            \"Bash(rm *)\"\n        ]\n    },\n    \"big\": 1.0e400\n}\n";
    project.write(path, theirs);
    project.run_local("install --client claude").passes();
    let merged = fs::read_to_string(project.root.join(path)).unwrap();
    let (before, after) = theirs.split_once("\"Bash(rm *)\"").unwrap();
    assert!(merged.starts_with(before) && merged.ends_with(after), "{merged}");
    assert!(
        ["rm *", "countersign accept *", "countersign approve *", "workflows"].iter().all(|rule| merged.contains(rule))
    );
    project.run_local("install --client claude").passes().says("nothing was changed");

    for broken in ["{\"permissions\": ", "{\"permissions\": {\"ask\": \"all\"}}", "[]"] {
        project.write(path, broken);
        project.run_local("install --client claude").cannot_judge("settings.json");
        assert_eq!(fs::read_to_string(project.root.join(path)).unwrap(), broken);
    }
}
