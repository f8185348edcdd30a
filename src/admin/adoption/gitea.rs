//! Gitea and Forgejo. One rule governs a branch: the first that matches it.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    branch::{self, Branch, Purpose},
    guard::{Gate, Guard},
    survey::{Reading, Request, Survey},
};
use crate::{
    admin::doctor::HealthCheck,
    forge::{
        api::{ApiClient, CHECK_NAME, segment},
        http::Method,
    },
    language::phrase,
    say,
};

const EVENTS: [&str; 3] = ["push", "pull_request", "status"];

#[derive(Deserialize)]
struct Repository {
    allow_rebase: bool,
    allow_rebase_explicit: bool,
}

/// A field with a default is one that some versions lack.
#[derive(Deserialize)]
struct Rule {
    rule_name: String,
    enable_push: bool,
    #[serde(default)]
    enable_force_push: bool,
    unprotected_file_patterns: String,
    enable_status_check: bool,
    status_check_contexts: Option<Vec<String>>,
    block_on_outdated_branch: bool,
    /// The second is Forgejo's name for it.
    #[serde(default, alias = "apply_to_admins")]
    block_admin_merge_override: bool,
    #[serde(default)]
    enable_bypass_allowlist: bool,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
struct Webhook {
    active: bool,
    events: Option<Vec<String>>,
    config: WebhookConfig,
}

#[derive(Deserialize)]
struct WebhookConfig {
    url: Option<String>,
}

pub(super) fn survey(survey: &mut Survey, guard: &Guard<'_>, client: &ApiClient) -> Reading {
    let home = client.home();
    let repository: Repository = client.get(&home)?;
    // They come in the order in which they are tried.
    let rules: Vec<Rule> = client.list(&format!("{home}/branch_protections"))?;
    let governing = |branch: &Branch| rules.iter().find(|rule| rule.matches(&branch.sample()));
    for branch in &guard.branches {
        let rule = governing(branch);
        // The pattern's own rule, made or mended just before, is this branch's too.
        let follows = |pattern: &Branch| {
            let shares_rule = governing(pattern).map(|it| &it.rule_name) == rule.map(|it| &it.rule_name);
            pattern.is_pattern() && branch::matches(&pattern.name, &branch.name) && shares_rule
        };
        if branch.purpose != Purpose::OtherIntegration || branch.is_pattern() || !guard.branches.iter().any(follows) {
            survey_branch(survey, guard, &home, branch, rule);
        }
    }
    for rule in &rules {
        let parts = guard.parts_under(&rule.rule_name, |name| rule.matches(name));
        if let Some(part) = parts.iter().find(|part| governing(part).is_some_and(|it| std::ptr::eq(it, rule))) {
            survey_branch(survey, guard, &home, part, Some(rule));
        }
    }
    if guard.forbids_rebase() {
        let unmet = survey.check(!repository.allow_rebase && !repository.allow_rebase_explicit, branch::no_rebase());
        let settings = json!({ "has_pull_requests": true, "allow_rebase": false, "allow_rebase_explicit": false });
        survey.mend([unmet], [Request::new(Method::PATCH, home.clone(), settings)]);
    }
    if let Some(url) = &guard.webhook {
        let (path, config) =
            (format!("{home}/hooks"), json!({ "url": url, "content_type": "json", "secret": guard.webhook_secret }));
        let mut hooks: Vec<Webhook> = client.list(&path)?;
        hooks.retain(|hook| hook.config.url.as_ref() == Some(url));
        let works = |hook: &Webhook| {
            hook.active && EVENTS.iter().all(|event| hook.events.iter().flatten().any(|it| it == event))
        };
        let unmet = survey.check(hooks.iter().any(works), branch::has_webhook(url));
        let hook = json!({ "type": "gitea", "active": true, "events": EVENTS, "config": config });
        survey.mend([unmet], hooks.is_empty().then(|| Request::new(Method::POST, path, hook)));
    }
    Ok(())
}

fn survey_branch(survey: &mut Survey, guard: &Guard<'_>, home: &str, branch: &Branch, rule: Option<&Rule>) {
    let has = |setting: fn(&Rule) -> bool| rule.is_some_and(setting);
    let mut needs = vec![(
        has(|rule| !(rule.enable_push && rule.enable_force_push)),
        branch.no_rewind(phrase("adopt.gitea-protect")),
        json!({ "enable_force_push": false }),
    )];
    if guard.needs_check(branch) {
        let mut contexts = rule.and_then(|rule| rule.status_check_contexts.clone()).unwrap_or_default();
        let is_listed = contexts.iter().any(|context| context == CHECK_NAME);
        // To name none is to require them all.
        contexts.extend((contexts.is_empty() && has(|rule| rule.enable_status_check)).then(|| "*".into()));
        contexts.extend((!is_listed).then(|| CHECK_NAME.into()));
        let what = say!("adopt.binds-admins", branch = branch.name);
        needs.extend([
            (
                has(|rule| !rule.enable_push),
                branch.only_merges(phrase("adopt.gitea-no-push")),
                json!({ "enable_push": false }),
            ),
            (
                is_listed && has(|rule| rule.enable_status_check),
                branch.needs_check(CHECK_NAME, phrase("adopt.gitea-check")),
                json!({ "enable_status_check": true, "status_check_contexts": contexts }),
            ),
            (
                has(|rule| rule.block_on_outdated_branch),
                branch.up_to_date(phrase("adopt.gitea-outdated")),
                json!({ "block_on_outdated_branch": true }),
            ),
            (
                has(|rule| rule.block_admin_merge_override),
                HealthCheck::error("forge-bypass", what, phrase("adopt.gitea-admins")),
                json!({ "block_admin_merge_override": true, "apply_to_admins": true }),
            ),
        ]);
    }
    let (mut unmet, mut settings) = (Vec::new(), Map::new());
    for (holds, fault, setting) in needs {
        settings.extend(fields(setting).into_iter().filter(|_| !holds));
        unmet.push(survey.check(holds, fault));
    }
    let path = format!("{home}/branch_protections");
    let create = |mut base: Map<String, Value>, settings| {
        base.extend(settings);
        base.insert("rule_name".into(), branch.name.as_str().into());
        Request::new(Method::POST, path.clone(), base.into())
    };
    let request = match rule {
        None => Some(create(fields(json!({ "enable_push": true })), settings)),
        Some(rule) if rule.rule_name.eq_ignore_ascii_case(&branch.name) => {
            Some(Request::new(Method::PATCH, format!("{path}/{}", segment(&rule.rule_name)), settings.into()))
        }
        // A wider rule serves other branches too. At its priority, a copy with a plain name comes first.
        Some(wider) => (!branch.is_pattern()).then(|| create(wider.copy(), settings)),
    };
    survey.mend(unmet, request);

    if branch.purpose == Purpose::Records && has(|rule| !rule.enable_push) {
        survey.check(false, branch.takes_pushes());
    }
    if guard.needs_check(branch)
        && has(|rule| !rule.unprotected_file_patterns.is_empty() || rule.enable_bypass_allowlist)
    {
        let what = say!("adopt.no-exception", branch = branch.name);
        survey.check(false, HealthCheck::error("forge-bypass", what, phrase("adopt.gitea-exceptions")));
    }
    if guard.gate == Gate::Desk && branch.purpose == Purpose::Integration {
        survey.check(false, branch.unforgeable(phrase("adopt.gitea-forgeable")));
    }
}

impl Rule {
    /// A plain name matches in any case. `**` crosses folders even within a name, as a policy's does not.
    fn matches(&self, name: &str) -> bool {
        let spellings = ["*", "*/**/*"].map(|any| self.rule_name.replace("**", any));
        self.rule_name.eq_ignore_ascii_case(name) || spellings.iter().any(|pattern| branch::matches(pattern, name))
    }

    /// Its settings, as a new rule takes them.
    fn copy(&self) -> Map<String, Value> {
        let mut copy = self.rest.clone();
        copy.retain(|name, _| !["branch_name", "created_at", "updated_at"].contains(&name.as_str()));
        copy.extend(fields(json!({
            "enable_push": self.enable_push,
            "enable_force_push": self.enable_force_push,
            "unprotected_file_patterns": self.unprotected_file_patterns,
            "enable_status_check": self.enable_status_check,
            "status_check_contexts": self.status_check_contexts,
            "block_on_outdated_branch": self.block_on_outdated_branch,
            "block_admin_merge_override": self.block_admin_merge_override,
            "apply_to_admins": self.block_admin_merge_override,
            "enable_bypass_allowlist": self.enable_bypass_allowlist,
        })));
        copy
    }
}

fn fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}
