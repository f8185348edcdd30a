//! A stand-in for GitHub or GitLab over a real bare repository, and a desk that reports to it.

use std::{
    fs,
    process::Command,
    sync::{Arc, Mutex, MutexGuard},
};

use countersign::names::Timestamp;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::{
    harness::*,
    server::{Request, Response, Server},
    support::*,
};

pub const APP: u64 = 7;
pub const STATUS_TOKEN: &str = "token-for-statuses";
pub const WEBHOOK_SECRET: &str = "secret-for-webhooks";

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    GitHub,
    GitLab,
}

pub struct StandIn {
    pub kind: Kind,
    pub project: Project,
    pub server: Server,
    pub port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub requests: Vec<Listed>,
    /// Oldest first.
    pub checks: Vec<Check>,
    /// A call whose method and target start so is answered 500.
    pub broken: Option<&'static str>,
    /// How long each answer takes.
    pub delay: std::time::Duration,
    /// The installation's tokens. Only the last is valid.
    pub tokens: Vec<String>,
    pub token_seconds: i64,
}

#[derive(Default, Clone)]
pub struct Listed {
    /// The branch, or for a fork the full name of the forge's own ref.
    pub head: String,
    pub base: String,
    pub stack_base: Option<String>,
    pub state: &'static str,
    pub pipeline: Option<Value>,
}

#[derive(Default, Clone, Debug)]
pub struct Check {
    pub commit: String,
    /// GitLab's `failed` is given as `failure`.
    pub state: String,
    pub text: String,
    pub link: Option<String>,
    pub sent: Value,
}

impl StandIn {
    pub fn new(kind: Kind, team: Team) -> Self {
        let (Team { project, port }, state) = (team, State { token_seconds: 3600, ..State::default() });
        let state = Arc::new(Mutex::new(state));
        let (shared, origin) = (state.clone(), project.at("origin.git"));
        let server = Server::start(move |request| {
            let delay = shared.lock().unwrap().delay;
            std::thread::sleep(delay);
            shared.lock().unwrap().answer(kind, &origin, request)
        });
        let bare = project.outside("origin.git");
        project.git(&format!("config --global 'url.{}.insteadOf' {}/example/shop.git", bare.display(), server.url()));
        if kind == Kind::GitHub {
            Outcome::from(project.program("openssl", "genrsa -traditional -out ../app.pem").output().unwrap()).passes();
        }
        Self { kind, project, server, port, state }
    }

    /// The example delivery, accepted and on the remote, under a policy with an admin and no passkeys.
    pub fn accepted(kind: Kind, settings: &str) -> Self {
        Self::of(kind, Project::accepted(), settings)
    }

    pub fn of(kind: Kind, project: Project, settings: &str) -> Self {
        project.set_policy(settings);
        project.govern(1);
        project.publish();
        project.run("sync").passes();
        Self::new(kind, Team { project, port: free_port() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Returns its number.
    pub fn open(&self, head: &str, base: &str) -> usize {
        let mut state = self.state();
        state.requests.push(Listed { head: head.into(), base: base.into(), state: "open", ..Listed::default() });
        state.requests.len()
    }

    pub fn edit(&self, number: usize, edit: impl FnOnce(&mut Listed)) {
        edit(&mut self.state().requests[number - 1]);
    }

    pub fn remote(&self) -> String {
        format!("{}/example/shop.git", self.server.url())
    }

    pub fn command(&self, port: u16, options: &str) -> Command {
        let forge = match self.kind {
            Kind::GitHub => format!("github --api {} --app-id {APP} --app-key ../app.pem", self.server.url()),
            Kind::GitLab => "gitlab".into(),
        };
        let (remote, pin) = (self.remote(), self.project.pin());
        let usual = format!("--remote {remote} --listen 127.0.0.1:{port} --data ../data-{port} --policy-sha256 {pin}");
        let mut command = self.project.local_command(&format!("serve {usual} --forge {forge} {options}"));
        command.env("COUNTERSIGN_WEBHOOK_SECRET", WEBHOOK_SECRET);
        command.envs((self.kind == Kind::GitLab).then_some(("COUNTERSIGN_STATUS_TOKEN", STATUS_TOKEN)));
        command
    }

    pub fn serve(&self, options: &str) -> Desk {
        self.start(self.port, self.command(self.port, options))
    }

    pub fn start(&self, port: u16, command: Command) -> Desk {
        Team { project: self.project.clone(), port }.start(command)
    }

    pub fn commit(&self, revision: &str) -> String {
        self.project.git(&format!("rev-parse {revision}"))
    }

    pub fn checks(&self, revision: &str) -> Vec<Check> {
        let commit = self.commit(revision);
        self.state().checks.iter().filter(|check| check.commit == commit).cloned().collect()
    }

    /// Waits until the commit's check is in this state, and says this.
    #[track_caller]
    pub fn shows(&self, revision: &str, state: &str, text: &str) -> Check {
        let mut last = String::new();
        eventually(&format!("{revision} shows {state}: {text}"), || {
            let check = self.checks(revision).pop()?;
            if std::mem::replace(&mut last, check.text.clone()) != check.text {
                eprintln!("{revision}: {}: {}", check.state, check.text);
            }
            (check.state == state && check.text.contains(text)).then_some(check)
        })
    }

    /// As someone else would post it.
    pub fn overwrite(&self, revision: &str, state: &str) {
        let earlier = self.checks(revision).pop().unwrap();
        self.state().checks.push(Check { state: state.into(), text: "Another's".into(), ..earlier });
    }

    /// How many calls there have been whose target has this in it.
    pub fn calls(&self, text: &str) -> usize {
        self.server.requests().iter().filter(|request| request.target.contains(text)).count()
    }

    /// Returns once a desk has been through whole rounds that began after this call.
    pub fn await_polls(&self) {
        let listing = if self.kind == Kind::GitHub { "/pulls?" } else { "/merge_requests?" };
        let before = self.calls(listing);
        eventually("the desk polls", || (self.calls(listing) >= before + 3).then_some(()));
    }

    /// Sends a webhook as this forge would, and gives the answer.
    pub fn notify(&self, desk: &Desk, name: &str, secret: &str, event: &str) -> Reply {
        let tag = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(event).finalize();
        let hex: String = tag.into_bytes().iter().map(|byte| format!("{byte:02x}")).collect();
        let mut sender = desk.browser("forge");
        sender.headers.extend([("host", "10.0.0.1".into()), ("origin", String::new())]);
        match self.kind {
            Kind::GitHub => sender.headers.insert("x-hub-signature-256", format!("sha256={hex}")),
            Kind::GitLab => sender.headers.insert("x-gitlab-token", secret.into()),
        };
        sender.request("POST", &format!("/hooks/{name}"), event.into())
    }

    pub fn withdraw(&self) {
        self.project.withdraw("acceptance", "qa").passes();
        self.project.run("sync").passes();
    }

    /// Makes the remote unreadable, or readable again.
    pub fn move_remote(&self, from: &str, to: &str) {
        fs::rename(self.project.outside(from), self.project.outside(to)).unwrap();
    }

    /// A request turns green and is closed, which takes every call that the desk can make.
    pub fn exercised(kind: Kind) -> Self {
        let forge = Self::new(kind, Team::of(Project::accepted(), ""));
        let number = forge.open("feature", "main");
        forge.edit(number, |request| request.stack_base = Some("main".into()));
        let _desk = forge.serve("--poll 1");
        forge.shows("feature", "success", "verified");
        forge.await_polls();
        forge.edit(number, |request| request.state = "closed");
        forge.shows("feature", if kind == Kind::GitHub { "cancelled" } else { "canceled" }, "no longer");
        forge
    }
}

impl State {
    fn answer(&mut self, kind: Kind, origin: &Project, request: &Request) -> Response {
        if self.broken.is_some_and(|start| format!("{} {}", request.method, request.target).starts_with(start)) {
            return Response::new(500, "{}");
        }
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let (parts, body): (Vec<&str>, _) = (path.split('/').skip(1).collect(), serde_json::from_str(&request.body));
        let call = Call { origin, request, parts: &parts, query, body: body.unwrap_or_default() };
        let (status, body) = if kind == Kind::GitHub { self.github(call) } else { self.gitlab(call) };
        Response::new(status, body)
    }

    fn listed(&self) -> impl Iterator<Item = (usize, &Listed)> {
        (1..).zip(&self.requests).filter(|(_, request)| request.state == "open")
    }

    fn github(&mut self, Call { origin, request, parts, query, body }: Call<'_>) -> (u16, Value) {
        let token = request.headers["authorization"].strip_prefix("Bearer ").unwrap();
        let is_app = token.split('.').count() == 3;
        match (request.method.as_str(), parts) {
            ("GET", ["repos", "example", "shop", "installation"]) if is_app => (200, json!({ "id": 5 })),
            ("POST", ["app", "installations", "5", "access_tokens"]) if is_app => {
                self.tokens.push(format!("ghs_installation{}", self.tokens.len()));
                let end = Timestamp::from_unix(unix_now() + self.token_seconds);
                (201, json!({ "token": self.tokens.last(), "expires_at": end }))
            }
            _ if self.tokens.last().is_none_or(|valid| valid != token) => {
                (401, json!({ "message": "Bad credentials" }))
            }
            ("GET", ["repos", "example", "shop", "pulls"]) => {
                let pull = |(number, it): (usize, &Listed)| {
                    let head = json!({ "ref": it.head, "sha": it.commit(origin), "repo": { "id": it.project() } });
                    let stack = it.stack_base.as_ref().map(|base| json!({ "base": { "ref": base } }));
                    let base = json!({ "ref": it.base, "repo": { "id": 1 } });
                    json!({ "number": number, "head": head, "base": base, "stack": stack, "updated_at": UPDATED })
                };
                (200, self.listed().map(pull).collect())
            }
            ("GET", ["repos", "example", "shop", "pulls", number]) => {
                (200, json!({ "merged": self.requests[number.parse::<usize>().unwrap() - 1].state == "merged" }))
            }
            ("GET", ["repos", "example", "shop", "commits", commit, "check-runs"]) => {
                assert!(query.contains(&format!("check_name=countersign&app_id={APP}")));
                let run = |(id, it): (usize, &Check)| json!({ "id": id, "conclusion": it.state, "external_id": it.sent["external_id"] });
                let own = self.checks.iter().enumerate().filter(|(_, it)| it.commit == *commit);
                (200, json!({ "check_runs": Vec::from_iter(own.map(run)) }))
            }
            ("POST", ["repos", "example", "shop", "check-runs"]) if body["name"] == "countersign" => {
                let [commit, state, text] = ["/head_sha", "/conclusion", "/output/title"].map(|at| text(&body, at));
                let link = body["details_url"].as_str().map(Into::into);
                self.checks.push(Check { commit, state, text, link, sent: body });
                (201, json!({ "id": self.checks.len() }))
            }
            _ => (404, json!({ "message": "Not Found" })),
        }
    }

    fn gitlab(&mut self, Call { origin, request, parts, query, body }: Call<'_>) -> (u16, Value) {
        let ["api", "v4", "projects", "example%2Fshop", parts @ ..] = parts else { return (404, json!({})) };
        match (request.method.as_str(), parts) {
            _ if request.headers["private-token"] != STATUS_TOKEN => (401, json!({ "message": "401 Unauthorized" })),
            ("GET", ["merge_requests"]) => {
                let listed = self.listed().map(|(number, it)| {
                    json!({
                        "iid": number, "sha": it.commit(origin), "source_branch": it.head, "target_branch": it.base,
                        "source_project_id": it.project(), "target_project_id": 1, "updated_at": UPDATED,
                    })
                });
                (200, listed.collect())
            }
            ("GET", ["merge_requests", number]) => {
                let it = &self.requests[number.parse::<usize>().unwrap() - 1];
                (200, json!({ "state": it.state.replace("open", "opened"), "head_pipeline": it.pipeline }))
            }
            ("GET", ["pipelines"]) => (200, self.requests.iter().filter_map(|it| it.pipeline.clone()).collect()),
            ("GET", ["repository", "commits", commit, "statuses"]) => {
                assert!(query.contains("name=countersign"));
                let jobs = self.checks.iter().enumerate().filter(|(_, it)| it.commit == *commit).map(|(id, it)| {
                    json!({
                        "id": id, "name": "countersign", "status": it.state.replace("failure", "failed"),
                        "description": it.text, "target_url": it.link, "pipeline_id": it.sent["pipeline_id"],
                    })
                });
                (200, jobs.collect())
            }
            ("POST", ["statuses", commit]) if body["name"] == "countersign" => {
                let mut sent = body;
                // A status for no pipeline makes one, which becomes that of the branch's requests.
                if sent["pipeline_id"].is_null() {
                    sent["pipeline_id"] = (100 + self.checks.len()).into();
                    let made = json!({ "id": sent["pipeline_id"], "project_id": 1, "sha": commit, "ref": sent["ref"] });
                    let own = self.requests.iter_mut().filter(|it| sent["ref"] == it.head);
                    own.for_each(|it| it.pipeline = Some(made.clone()));
                }
                let (state, link) = (text(&sent, "/state"), sent["target_url"].as_str().map(Into::into));
                let (state, text) = (state.replace("failed", "failure"), text(&sent, "/description"));
                self.checks.push(Check { commit: commit.to_string(), state, text, link, sent });
                (201, json!({ "id": self.checks.len() }))
            }
            _ => (404, json!({ "message": "404 Not Found" })),
        }
    }
}

const UPDATED: &str = "2026-01-01T00:00:00Z";

struct Call<'a> {
    origin: &'a Project,
    request: &'a Request,
    parts: &'a [&'a str],
    query: &'a str,
    body: Value,
}

impl Listed {
    fn project(&self) -> u8 {
        if self.head.starts_with("refs/") { 2 } else { 1 }
    }

    /// The forge still knows it while git is down.
    fn commit(&self, origin: &Project) -> String {
        let found = ["origin.git", "away.git"].into_iter().find_map(|name| {
            let mut git =
                origin.at("shop").program("git", &format!("--git-dir ../{name} rev-parse --verify {}", self.head));
            git.output().ok().filter(|output| output.status.success())
        });
        found.map_or_else(|| "f".repeat(40), |output| String::from_utf8(output.stdout).unwrap().trim().into())
    }
}

fn text(value: &Value, place: &str) -> String {
    value.pointer(place).and_then(Value::as_str).unwrap().into()
}

pub fn unix_now() -> i64 {
    time::OffsetDateTime::now_utc().unix_timestamp()
}
