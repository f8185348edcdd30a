//! The live check at a real forge. The desk polls once an hour, so all that it does here is done on a webhook.

use serde_json::{Value, json};

use crate::{
    harness::{Desk, Team},
    server::*,
    support::*,
};

const SECRET: &str = "secret-for-webhooks";

struct Shop {
    desk: Desk,
    repository: Repository,
    dev: User,
    gitea: Gitea,
}

impl Shop {
    /// `main` needs the check, and the example delivery on `feature` lacks only its acceptance.
    fn new() -> Self {
        let (gitea, project) = (Gitea::start(), Project::drafted());
        project.enroll("gate", "gate");
        project.agree(SLUG);
        project.run_ci();
        project.review(SLUG, REVIEW).passes();
        project.git("tag start main");
        let team = Team::of(project, "");
        let (repository, dev, bot) = (gitea.repository("shop"), gitea.user("dev"), gitea.user("bot"));
        [&dev, &bot].iter().for_each(|user| repository.add_writer(user));
        team.project.git("remote remove origin");
        repository.become_origin(&team.project, &dev);
        team.project.git("push --quiet --all origin");
        let rule =
            json!({ "rule_name": "main", "enable_status_check": true, "status_check_contexts": ["countersign"] });
        gitea.admin.call("POST", &format!("{}/branch_protections", repository.home), rule).ok();
        let config = json!({ "url": format!("http://127.0.0.1:{}/hooks/default", team.port), "content_type": "json", "secret": SECRET });
        let hook =
            json!({ "type": "gitea", "active": true, "events": ["push", "pull_request", "status"], "config": config });
        gitea.admin.call("POST", &format!("{}/hooks", repository.home), hook).ok();

        let (remote, pin) = (format!("{}/{}.git", gitea.url, repository.project), team.project.pin());
        team.project.write("../desk-home/.gitconfig", "[credential]\nhelper = store\n");
        team.project.write("../desk-home/.git-credentials", repository.remote(&bot) + "\n");
        let mut command = team.project.local_command(&format!(
            "serve --remote {remote} --forge gitea --listen 127.0.0.1:{} --poll 3600 --policy-sha256 {pin} --gate-key ../gate",
            team.port
        ));
        command.env("HOME", team.project.outside("desk-home"));
        command.env("COUNTERSIGN_STATUS_TOKEN", &bot.token).env("COUNTERSIGN_WEBHOOK_SECRET", SECRET);
        Self { desk: team.start(command), repository, dev, gitea }
    }

    #[track_caller]
    fn shows(&self, revision: &str, state: &str, text: &str) -> Value {
        let commit = self.desk.project.git(&format!("rev-parse {revision}"));
        eventually(&format!("{revision} shows {state}: {text}"), || {
            let status = self.repository.status(&commit, "countersign");
            (status["status"] == state && status["description"].as_str()?.contains(text)).then_some(status)
        })
    }

    fn accept(&self) {
        self.desk.project.approve(SLUG, "acceptance", "qa").passes();
        self.desk.project.run("sync").passes();
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.desk.log());
        }
    }
}

#[test]
fn a_signature_and_a_withdrawal_reach_the_merge_button_and_no_job_is_run() {
    let shop = Shop::new();
    let Shop { desk, repository, dev, .. } = &shop;
    let (number, project) = (repository.open(dev, "feature", "main"), &desk.project);
    let link = shop.shows("feature", "failure", "approval-missing")["target_url"].clone();
    assert_eq!(link, format!("{}/r/default/d/{SLUG}?branch=feature", desk.origin()));
    repository.merge(dev, number, "squash").refused(405, "status checks");

    shop.accept();
    shop.shows("feature", "success", "verified: password-reset");
    project.withdraw("acceptance", "qa").passes();
    project.run("sync").passes();
    shop.shows("feature", "failure", SLUG);
    repository.merge(dev, number, "squash").refused(405, "status checks");

    // Any writer can post the status, and the desk then posts over it.
    let path = format!("{}/statuses/{}", repository.home, project.git("rev-parse feature"));
    for state in ["success", "warning"] {
        dev.call("POST", &path, json!({ "context": "countersign", "state": state })).ok();
        shop.shows("feature", "failure", SLUG);
    }

    desk.log_in("quinn").sign("acceptance");
    shop.shows("feature", "success", "verified");
    eventually("both passes have a receipt", || {
        project.run("sync").passes();
        (project.records().iter().filter(|(_, record)| record.kind() == "receipt").count() == 2).then_some(())
    });
    repository.merge(dev, number, "squash").ok();
    project.git("fetch --quiet origin");
    project.run("history --from start --to origin/main").passes().says("receipt");
    shop.shows("feature", "success", "verified");
    desk.browser("probe").get("/health").has_status(200);
}

#[test]
fn it_follows_a_fork_a_push_a_new_target_a_closing_and_a_moved_base() {
    let shop = Shop::new();
    let Shop { desk, repository, dev, gitea } = &shop;
    let (project, pull) = (&desk.project, |number: u64| format!("{}/pulls/{number}", repository.home));
    shop.accept();
    dev.call("POST", &format!("{}/forks", repository.home), json!({})).ok();
    project.git(&format!("remote add fork {}", repository.remote(dev).replace("/example/", "/dev/")));
    project.git("push --quiet origin :feature");
    let number = repository.open(dev, "dev:feature", "main");
    shop.shows("feature", "success", "verified");

    project.commit_edit("src/reset.py", "410", "200");
    project.git("push --quiet fork feature");
    shop.shows("feature", "failure", SLUG);
    shop.shows("feature~", "pending", "no longer the head");
    project.commit_edit("src/reset.py", "200", "410");
    project.git("push --quiet fork feature");
    shop.shows("feature", "success", "verified");

    project.git("switch --quiet --create other main");
    project.commit_file("src/reset.py", "other\n");
    project.git("push --quiet origin other");
    dev.call("PATCH", &pull(number), json!({ "base": "other" })).ok();
    shop.shows("feature", "failure", "request 1 into other");
    dev.call("PATCH", &pull(number), json!({ "base": "main" })).ok();
    shop.shows("feature", "success", "verified");
    dev.call("PATCH", &pull(number), json!({ "state": "closed" })).ok();
    shop.shows("feature", "pending", "no longer the head");
    dev.call("PATCH", &pull(number), json!({ "state": "open" })).ok();
    shop.shows("feature", "success", "verified");

    gitea.admin.call("DELETE", &format!("{}/branch_protections/main", repository.home), Value::Null).ok();
    project.git("push --quiet origin other:main");
    shop.shows("feature", "failure", "src/reset.py");
}
