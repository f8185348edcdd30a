//! The settings of a repository on GitHub or GitLab, on loopback. `tests/schemas` holds it to the vendors' schemas.

use std::{
    collections::BTreeMap,
    process::Command,
    sync::{Arc, Mutex, MutexGuard},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::server::{Request, Response, Server};
use crate::support::*;

pub const TOKEN: &str = "an-administrators-token";
pub const SECRET: &str = "the-webhooks-secret";
pub const MADE_TOKEN: &str = "glpat-made-by-the-forge";
pub const SHOP: &str = "/repos/example/shop";
pub const TRUST: &str = "/repos/example/trust";
pub const LAB_SHOP: &str = "/projects/example%2Fshop";
pub const LAB_TRUST: &str = "/projects/example%2Ftrust";
pub const SIGNERS: &str = "--signer product@example.com product ../product.pub --signer ci ci ../ci.pub \
    --signer architect@example.com engineering,admin ../architect.pub --signer qa@example.com qa ../qa.pub";
pub const BINARY: &str = "--binary-url file:///opt/countersign \
    --binary-sha256 1111111111111111111111111111111111111111111111111111111111111111";

#[derive(Default)]
pub struct Settings {
    /// What a GET of each path answers.
    pub at: BTreeMap<String, Value>,
    /// Requests that hold this text are refused.
    pub forbidden: Option<&'static str>,
    /// GitLab's free plan takes a change to who may push, and ignores it.
    pub is_free: bool,
    /// GitHub shows bypass lists only to those who may edit them.
    pub hides_bypass: bool,
}

pub struct Forge {
    pub project: Project,
    pub server: Server,
    settings: Arc<Mutex<Settings>>,
    options: String,
}

impl Forge {
    pub fn github() -> Self {
        let mut at = BTreeMap::new();
        for (id, home, name) in [(1, SHOP, "shop"), (2, TRUST, "trust")] {
            let owner = json!({ "login": "example", "type": "Organization" });
            let repository = json!({
                "id": id, "name": name, "owner": owner, "default_branch": "main", "visibility": "private",
                "allow_rebase_merge": true,
            });
            at.insert(home.into(), repository);
        }
        at.insert(format!("{TRUST}/actions/permissions/access"), json!({ "access_level": "organization" }));
        for list in ["rulesets", "hooks", "actions/policies", "actions/secrets", "actions/organization-secrets"] {
            at.insert(format!("{SHOP}/{list}"), json!([]));
        }
        Self::start(at, "github", "", github)
    }

    pub fn gitlab() -> Self {
        let mut at = BTreeMap::from([("/version".into(), json!({ "version": "19.2.1-ee" }))]);
        for home in [LAB_SHOP, LAB_TRUST] {
            let project = json!({
                "only_allow_merge_if_pipeline_succeeds": false, "allow_merge_on_skipped_pipeline": null,
                "merge_method": "merge", "ci_config_path": "", "ci_push_repository_for_job_token_allowed": false,
                "ci_pipeline_variables_minimum_override_role": "developer",
            });
            at.insert(home.into(), project);
            at.extend(["hooks", "variables"].map(|list| (format!("{home}/{list}"), json!([]))));
        }
        at.insert(format!("{LAB_SHOP}/protected_branches"), json!([protected("main", 40, 40)]));
        Self::start(at, "gitlab", "/api/v4", gitlab)
    }

    fn start(at: BTreeMap<String, Value>, kind: &str, root: &'static str, answer: Answer) -> Self {
        let settings = Arc::new(Mutex::new(Settings { at, ..Settings::default() }));
        let shared = Arc::clone(&settings);
        let server = Server::start(move |request: &Request| {
            let (mut settings, target) = (shared.lock().unwrap(), &request.target[root.len()..]);
            let is_forbidden = settings.forbidden.is_some_and(|it| format!("{} {target}", request.method).contains(it));
            if is_forbidden || !request.headers.values().any(|value| value.ends_with(TOKEN)) {
                return Response::new(403, json!({ "message": format!("Forbidden: {}", request.body) }));
            }
            let (path, body) =
                (target.split('?').next().unwrap(), serde_json::from_str(&request.body).unwrap_or_default());
            let (status, body) = answer(&mut settings, &request.method, path, body).unwrap_or((404, json!({})));
            Response::new(status, body)
        });
        let (project, url) = (Project::new().after(Project::publish), format!("{}/example/shop.git", server.url()));
        project.git(&format!("remote set-url origin {url}"));
        project.git(&format!("config 'url.{}.insteadOf' {url}", project.outside("origin.git").display()));
        Self { project, options: format!("--forge {kind} --api {}{root}", server.url()), server, settings }
    }

    pub fn settings(&self) -> MutexGuard<'_, Settings> {
        self.settings.lock().unwrap()
    }

    pub fn get(&self, path: &str) -> Value {
        self.settings().at.get(path).cloned().unwrap_or_default()
    }

    pub fn set(&self, path: &str, value: Value) {
        self.settings().at.insert(path.into(), value);
    }

    /// Changes the part of a setting that a JSON pointer names.
    #[track_caller]
    pub fn edit(&self, path: &str, pointer: &str, value: Value) {
        *self.settings().at.get_mut(path).unwrap().pointer_mut(pointer).unwrap() = value;
    }

    /// The requests so far that were not reads.
    pub fn writes(&self) -> Vec<Request> {
        self.server.requests().into_iter().filter(|request| request.method != "GET").collect()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.project.local_command(arguments);
        command.env("COUNTERSIGN_ADMIN_TOKEN", TOKEN).env("COUNTERSIGN_WEBHOOK_SECRET", SECRET);
        command
    }

    pub fn adoption(&self, options: &str) -> Command {
        self.command(&format!("adopt {} {options}", self.options))
    }

    pub fn adopt(&self, options: &str) -> Outcome {
        self.adoption(options).output().unwrap().into()
    }

    /// The codes of what `doctor --forge` finds at the forge, as errors and as warnings.
    #[track_caller]
    pub fn faults(&self) -> [String; 2] {
        let outcome = Outcome::from(self.command("doctor --forge --format json").output().unwrap());
        let (code, found): (_, Value) = (outcome.code, serde_json::from_str(&outcome.stdout).unwrap());
        let faults = ["error", "warning"].map(|state| {
            let checks =
                found["checks"].as_array().expect(&outcome.stdout).iter().filter(|check| check["state"] == state);
            checks.filter_map(|check| check["code"].as_str()?.strip_prefix("forge-")).collect::<Vec<_>>().join(" ")
        });
        assert_eq!(code, Some((!faults[0].is_empty()).into()), "{found:#}");
        faults
    }
}

type Answer = fn(&mut Settings, &str, &str, Value) -> Option<(u16, Value)>;

pub fn protected(name: &str, push: u64, merge: u64) -> Value {
    let [push, merge] =
        [push, merge].map(|level| json!([{ "id": 100 + level, "access_level": level, "user_id": null }]));
    json!({ "name": name, "allow_force_push": false, "push_access_levels": push, "merge_access_levels": merge })
}

impl Settings {
    fn list(&mut self, path: &str) -> Option<&mut Vec<Value>> {
        self.at.get_mut(path)?.as_array_mut()
    }

    fn add(&mut self, path: &str, mut item: Value) -> Option<Value> {
        let list = self.list(path)?;
        item["id"] = (list.len() + 1).into();
        list.push(item.clone());
        Some(item)
    }
}

fn merge(into: &mut Value, fields: &Value) -> Value {
    into.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    into.clone()
}

fn github(settings: &mut Settings, method: &str, path: &str, mut body: Value) -> Option<(u16, Value)> {
    let (rulesets, (parent, last)) = (format!("{SHOP}/rulesets"), path.rsplit_once('/')?);
    Some(match (method, last) {
        ("GET", _) if parent.ends_with("/rules/branches") => {
            let branch = format!("refs/heads/{}", last.replace("%2F", "/"));
            let applies = |ruleset: &&Value| {
                let pattern = ruleset["conditions"]["ref_name"]["include"][0].as_str().unwrap();
                let glob = globset::GlobBuilder::new(pattern).literal_separator(true).build().unwrap();
                ruleset["enforcement"] == "active" && (pattern == "~ALL" || glob.compile_matcher().is_match(&branch))
            };
            let rules = settings.list(&rulesets)?.iter().filter(applies).flat_map(|ruleset| {
                let rules = ruleset["rules"].as_array().unwrap().iter();
                rules.map(|rule| merge(&mut rule.clone(), &json!({ "ruleset_id": ruleset["id"] })))
            });
            (200, rules.collect())
        }
        ("GET", id) if parent == rulesets || parent.ends_with("/actions/policies") => {
            let mut found = settings.list(parent)?.get(id.parse::<usize>().ok()? - 1)?.clone();
            found.as_object_mut()?.retain(|name, _| name != "bypass_actors" || !settings.hides_bypass);
            (200, found)
        }
        ("GET", "policies" | "secrets" | "organization-secrets" | "deployment-branch-policies") => {
            let field = last.trim_start_matches("organization-").trim_start_matches("deployment-").replace('-', "_");
            let list = settings.list(path)?;
            (200, json!({ "total_count": list.len(), field: list }))
        }
        ("GET", _) => (200, settings.at.get(path)?.clone()),
        ("POST", "rulesets") if settings.list(&rulesets)?.iter().any(|it| it["name"] == body["name"]) => {
            (422, json!({}))
        }
        ("POST", "rulesets") => {
            body["source_type"] = if path == rulesets { "Repository" } else { "Organization" }.into();
            (201, settings.add(&rulesets, body)?)
        }
        ("POST", "deployment-branch-policies") => (200, settings.add(path, body)?),
        ("POST", _) => (201, settings.add(path, body)?),
        ("PATCH", _) => (200, merge(settings.at.get_mut(path)?, &body)),
        ("PUT", _) if parent.ends_with("/environments") => {
            settings.at.insert(format!("{path}/deployment-branch-policies"), json!([]));
            settings.at.insert(path.into(), body.clone());
            (200, body)
        }
        ("PUT", _) if settings.at.contains_key(path) => (422, json!({})),
        ("PUT", _) if path.starts_with(SHOP) && settings.at[&rulesets].to_string().contains("\"pull_request\"") => {
            (409, json!({}))
        }
        ("PUT", _) => {
            settings.at.insert(path.into(), json!({ "type": "file", "content": body["content"] }));
            (201, json!({}))
        }
        _ => return None,
    })
}

fn gitlab(settings: &mut Settings, method: &str, path: &str, mut body: Value) -> Option<(u16, Value)> {
    let (parent, last) = path.rsplit_once('/')?;
    Some(match (method, last) {
        ("GET", _) => (200, settings.at.get(path)?.clone()),
        ("PUT", _) => (200, merge(settings.at.get_mut(path)?, &body)),
        ("POST", "protected_branches") => {
            let [push, merge] = ["push_access_level", "merge_access_level"].map(|it| body[it].as_u64().unwrap_or(40));
            (201, settings.add(path, protected(body["name"].as_str()?, push, merge))?)
        }
        ("PATCH", name) => {
            let ended =
                body.as_object_mut()?.remove("allowed_to_push").filter(|_| !settings.is_free).unwrap_or_default();
            let name = name.replace("%2F", "/").replace("%2A", "*");
            let rule = settings.list(parent)?.iter_mut().find(|rule| rule["name"] == name)?;
            let is_ended = |grant: &Value| ended.as_array().into_iter().flatten().any(|it| it["id"] == grant["id"]);
            rule["push_access_levels"].as_array_mut()?.retain(|grant| !is_ended(grant));
            (200, merge(rule, &body))
        }
        ("POST", "commits") => {
            for action in body["actions"].as_array()? {
                let file = format!("{parent}/files/{}", action["file_path"].as_str()?.replace('/', "%2F"));
                let content = json!({ "content": BASE64_STANDARD.encode(action["content"].as_str()?) });
                assert!(settings.at.insert(file, content).is_none());
            }
            (201, json!({}))
        }
        ("POST", "triggers" | "access_tokens") => (201, json!({ "token": format!("{MADE_TOKEN}-{last}") })),
        ("POST", "variables") => {
            settings.list(path)?.push(merge(&mut body, &json!({ "variable_type": "env_var" })));
            (201, body)
        }
        ("POST", "hooks") => {
            body.as_object_mut()?.remove("token");
            (201, settings.add(path, body)?)
        }
        _ => return None,
    })
}
