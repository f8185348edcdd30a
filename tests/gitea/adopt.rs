//! From an empty Gitea to a guarded repository.

use serde_json::{Value, json};

use crate::{
    server::{Gitea, Repository, User},
    support::*,
};

const SIGNERS: &str = "--signer product@example.com product ../product.pub --signer ci ci ../ci.pub \
    --signer architect@example.com engineering,admin ../architect.pub --signer qa@example.com qa ../qa.pub";
const DESK: &str = "--forge gitea --gate desk --desk http://127.0.0.1:PORT --yes";

struct Team {
    project: Project,
    shop: Repository,
    dev: User,
    gitea: Gitea,
}

impl Team {
    fn new() -> Self {
        let (gitea, project) = (Gitea::start(), Project::new());
        let (shop, dev) = (gitea.repository("shop"), gitea.user("dev"));
        shop.add_writer(&dev);
        shop.become_origin(&project, &dev);
        Self { project, shop, dev, gitea }
    }

    /// With no desk running, its webhooks go to Gitea itself.
    fn run_as(&self, user: &User, arguments: &str) -> Outcome {
        let mut command = self.project.local_command(&arguments.replace("http://127.0.0.1:PORT", &self.gitea.url));
        command.env("COUNTERSIGN_ADMIN_TOKEN", &user.token).env("COUNTERSIGN_WEBHOOK_SECRET", "for-this-test");
        command.output().unwrap().into()
    }

    fn administer(&self, arguments: &str) -> Outcome {
        self.run_as(&self.gitea.admin, arguments)
    }

    fn rules(&self, method: &str, name: &str, body: Value) -> Value {
        self.gitea.admin.call(method, &format!("{}/branch_protections{name}", self.shop.home), body).ok()
    }

    fn push(&self, arguments: &str) -> Outcome {
        self.project.program("git", &format!("push origin {arguments}")).output().unwrap().into()
    }

    fn approve(&self, phase: &str, signer: &str) {
        let offer = self.project.run_local(&format!("approval-subject {SLUG} {phase} --format json")).passes().json();
        let options = format!("--key ../{signer} --subject {} --push", offer["subject"]);
        self.project.run_local(&format!("approve {SLUG} {phase} {options}")).passes();
    }
}

#[test]
fn an_empty_gitea_comes_to_merge_and_audit_a_signed_change_and_refuses_a_tampered_one() {
    let team = Team::new();
    let Team { project, shop, dev, gitea } = &team;
    let start = project.git("rev-parse main");
    let adopted = team.administer(&format!("adopt --forge gitea --gate hook {SIGNERS} --yes")).blocks("forge-hook");
    team.administer("doctor --forge").blocks("forge-hook");
    let line = adopted.stdout.lines().map(str::trim).find(|line| line.starts_with("exec ")).unwrap();
    let line = line.replace("/usr/local/bin/countersign", gitea.countersign().to_str().unwrap());
    gitea.install(shop.folder.join("hooks/pre-receive.d/countersign"), format!("#!/bin/sh\n{line}\n"));
    team.administer("doctor --forge").passes().says("the server's hook refuses pushes");

    project.draft();
    team.push("feature").passes();
    let honest = shop.open(dev, "feature", "main");
    shop.merge(dev, honest, "squash").refused(409, "approval-missing");
    team.approve("spec", "product");
    team.approve("plan", "architect");
    project.test_and_review_locally();
    project.run_local(&format!("{ATTEST} --push")).passes();
    team.approve("acceptance", "qa");

    project.git("switch --quiet --create tampered");
    project.edit("src/reset.py", "410", "200");
    project.git("commit --quiet --all --amend --no-edit");
    team.push("tampered").passes();
    shop.merge(dev, shop.open(dev, "tampered", "main"), "squash").refused(409, "-stale");
    team.push("tampered:main").exits(1).says("-stale");
    // The API deletes a branch without running the hook.
    for branch in ["countersign-ledger", "countersign-policy"] {
        dev.call("DELETE", &format!("{}/branches/{branch}", shop.home), Value::Null).refused(403, "protected");
    }

    shop.merge(dev, honest, "squash").ok();
    project.git("fetch --quiet");
    assert_eq!(project.git("diff origin/main feature"), "");
    assert!(project.run_local("policy show").passes().stdout.contains(&format!("\nadopted_at = \"{start}\"")));
    project.run_local(&format!("history --from {start} --to origin/main")).passes().says(SLUG).says("qa@example.com");
}

#[test]
fn gitea_enforces_what_is_set_for_the_desk_and_doctor_notices_each_loosening() {
    let team = Team::new();
    let Team { project, shop, dev, gitea } = &team;
    team.run_as(dev, &format!("adopt {DESK} {SIGNERS}")).cannot_judge("403");
    team.administer(&format!("adopt {DESK} {SIGNERS}")).passes().says("warning[forge-forgeable]");
    let hooks = || gitea.admin.get(&format!("{}/hooks", shop.home)).as_array().unwrap().len();
    let settings = || (team.rules("GET", "", Value::Null), hooks());
    let first = settings();
    assert!(!team.administer(&format!("adopt {DESK} {SIGNERS}")).passes().all().contains("forge-webhook"));
    assert_eq!(settings(), first);
    team.run_as(dev, "doctor --forge").blocks("forge-unreadable");

    project.draft();
    team.approve("spec", "product");
    for refused in ["feature:main", "+main:countersign-ledger", ":countersign-policy"] {
        team.push(refused).exits(1).says("protected");
    }
    team.push("feature").passes();
    let number = shop.open(dev, "feature", "main");
    shop.merge(dev, number, "merge").refused(405, "status checks");
    let forced = json!({ "Do": "merge", "force_merge": true });
    gitea.admin.call("POST", &format!("{}/pulls/{number}/merge", shop.home), forced).refused(405, "status checks");
    // As the warning says.
    let status = json!({ "context": "countersign", "state": "success" });
    dev.call("POST", &format!("{}/statuses/{}", shop.home, project.git("rev-parse feature")), status).ok();
    shop.merge(dev, number, "merge").ok();

    for (rule, loosening, code) in [
        ("/countersign-ledger", json!({ "enable_force_push": true }), "forge-rewind"),
        ("/main", json!({ "enable_push": true }), "forge-direct-push"),
        ("/main", json!({ "enable_status_check": false }), "forge-check"),
        ("/main", json!({ "block_on_outdated_branch": false }), "forge-outdated"),
        ("/main", json!({ "block_admin_merge_override": false }), "forge-bypass"),
    ] {
        team.rules("PATCH", rule, loosening);
        team.administer("doctor --forge").blocks(code).says("countersign adopt");
        team.administer("adopt --yes").passes();
        team.administer("doctor --forge").passes();
    }
    team.rules("PATCH", "/main", json!({ "unprotected_file_patterns": "docs/**" }));
    team.administer("doctor --forge").blocks("forge-bypass");
}

#[test]
fn rules_that_exist_lose_nothing_and_a_wider_one_is_copied() {
    let team = Team::new();
    team.push("main:develop main:release/1").passes();
    let theirs = |name: &str, contexts: Value| {
        let rule = json!({
            "rule_name": name, "enable_push": true, "required_approvals": 2, "protected_file_patterns": "*.pem",
            "enable_merge_whitelist": true, "merge_whitelist_usernames": ["dev"],
            "enable_status_check": true, "status_check_contexts": contexts,
        });
        team.rules("POST", "", rule)
    };
    let (main, wide) = (theirs("main", json!([])), theirs("dev*", json!(["lint"])));
    team.project.set_policy("branches = ['develop', 'release/*']\nmerge_methods = ['squash']");
    team.administer(&format!("adopt {DESK} --policy ../policy.toml")).passes().says("each precondition was read back");

    assert_eq!(team.rules("GET", "/dev*", Value::Null), wide);
    for (name, before, contexts) in [("main", main, ["*", "countersign"]), ("develop", wide, ["lint", "countersign"])] {
        let after = team.rules("GET", &format!("/{name}"), Value::Null);
        let own = ["rule_name", "branch_name", "created_at", "updated_at"];
        let fields = before.as_object().unwrap().iter().filter(|(name, _)| !own.contains(&name.as_str()));
        let mut changed: Vec<_> = fields.filter(|(name, value)| after[name] != **value).map(|(name, _)| name).collect();
        changed.sort();
        assert_eq!(
            changed,
            ["block_admin_merge_override", "block_on_outdated_branch", "enable_push", "status_check_contexts"]
        );
        assert_eq!(after["status_check_contexts"], json!(contexts));
    }
    team.project.commit("Unsigned");
    for branch in ["develop", "release/1", "release/2"] {
        team.push(&format!("main:refs/heads/{branch}")).exits(1).says("protected");
    }
    team.push("main:refs/heads/devices").passes();
    assert_eq!(team.gitea.admin.get(&team.shop.home)["allow_rebase"], false);
}

#[test]
fn a_narrower_rule_leaves_no_way_to_make_an_integration_branch() {
    let team = Team::new();
    for name in ["release/1.*", "*/hotfix", "release/old"] {
        team.rules("POST", "", json!({ "rule_name": name, "enable_push": true }));
    }
    team.project.set_policy("branches = ['release/*']");
    team.administer(&format!("adopt {DESK} --policy ../policy.toml")).passes();
    team.administer("doctor --forge").passes();
    team.project.commit("Unsigned");
    for branch in ["release/1.9", "release/hotfix", "release/old"] {
        team.push(&format!("main:refs/heads/{branch}")).exits(1).says("protected");
    }
    team.push("main:refs/heads/dev/hotfix").passes();
    team.rules("PATCH", "/release%2F1.*", json!({ "enable_push": true }));
    team.administer("doctor --forge").blocks("forge-direct-push").says("release/1.*");
    team.push("main:refs/heads/release/1.9").passes();
}
