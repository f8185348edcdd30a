//! GitHub and Enterprise Server. Rulesets add up, so whatever a branch lacks goes into a new one, and none is edited.

use std::collections::{BTreeMap, btree_map::Entry};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::{
    branch::{self, Branch, Purpose},
    github_ci::{self, Repository},
    guard::{Gate, Guard},
    survey::{Reading, Request, Survey},
};
use crate::{
    forge::{
        api::{ApiClient, CHECK_NAME, segment},
        http::Method,
    },
    language::phrase,
    say,
};

/// The name of the templates' last job.
const GATE_JOB: &str = "countersign-gate";
/// Only an App's webhook can have `merge_group`. A queue's branches come as pushes.
const EVENTS: [&str; 4] = ["push", "pull_request", "pull_request_review", "check_run"];
/// Each of these would refuse a signer's push.
const CLOSING: [&str; 7] = [
    "creation",
    "update",
    "pull_request",
    "required_status_checks",
    "required_signatures",
    "required_linear_history",
    "workflows",
];

#[derive(Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: String,
    ruleset_id: u64,
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    required_status_checks: Vec<RequiredCheck>,
    strict_required_status_checks_policy: bool,
    workflows: Vec<github_ci::RequiredWorkflow>,
}

#[derive(Deserialize)]
struct RequiredCheck {
    context: String,
    integration_id: Option<u64>,
}

#[derive(Deserialize)]
struct Ruleset {
    name: String,
    source_type: Option<String>,
    /// It is shown only to those who may edit the ruleset.
    bypass_actors: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct Webhook {
    active: bool,
    events: Vec<String>,
    config: WebhookConfig,
}

#[derive(Deserialize)]
struct WebhookConfig {
    url: Option<String>,
}

/// The rules that apply to one branch.
struct Applying {
    /// Those that nobody may bypass.
    firm: Vec<Rule>,
    others: Vec<Rule>,
    /// A ruleset that `adopt` could have made, and whose bypass list is hidden.
    hidden: Option<String>,
}

struct Rulesets<'a> {
    client: &'a ApiClient,
    read: BTreeMap<u64, Ruleset>,
    names: Vec<String>,
}

pub(super) fn survey(survey: &mut Survey, guard: &Guard<'_>, client: &ApiClient) -> Reading {
    let home = client.home();
    let repository: Repository = client.get(&home)?;
    let names = client.list::<Ruleset>(&format!("{home}/rulesets"))?.into_iter().map(|it| it.name).collect();
    let mut rulesets = Rulesets { client, read: BTreeMap::new(), names };
    let mut planned: Vec<&Branch> = Vec::new();
    for branch in &guard.branches {
        if planned
            .iter()
            .any(|pattern| branch.purpose == pattern.purpose && branch::matches(&pattern.name, &branch.name))
        {
            continue;
        }
        let applying = rulesets.applying_to(branch)?;
        if let Some(ruleset) = &applying.hidden {
            survey.unreadable(say!("adopt.bypass-hidden", ruleset));
            continue;
        }
        let (mut is_workflow_required, mut requirement) = (false, None);
        // A workflow that is kept in this repository must be committed before the branch refuses pushes.
        if branch.purpose == Purpose::Integration {
            let required: Vec<_> = applying.firm.iter().flat_map(|rule| &rule.parameters.workflows).collect();
            survey.reading(|survey| {
                (is_workflow_required, requirement) = github_ci::survey(survey, guard, client, &repository, &required)?;
                Ok(())
            });
        }
        let before = survey.changes.len();
        survey_branch(survey, guard, branch, &applying, &mut rulesets);
        planned.extend((branch.is_pattern() && survey.changes.len() > before).then_some(branch));
        if let Some((unmet, owner, mut ruleset)) = requirement {
            ruleset["name"] = rulesets.free_name(&format!("{} workflow", client.repository.project)).into();
            survey.mend([Some(unmet)], [Request::new(Method::POST, format!("/orgs/{owner}/rulesets"), ruleset)]);
        }
        match (guard.gate, branch.purpose) {
            (Gate::Ci, Purpose::Integration) if guard.trust_project.is_none() || guard.has_provider() => {
                survey.check(is_workflow_required, branch.unforgeable(phrase("adopt.github-forgeable")));
            }
            (Gate::Ci, Purpose::OtherIntegration) if guard.listed_as(branch) == branch.name => {
                drop(survey.check(false, branch.has_pipeline()))
            }
            _ => {}
        }
    }
    if guard.forbids_rebase() {
        let unmet = survey.check(repository.allow_rebase_merge == Some(false), branch::no_rebase());
        survey.mend([unmet], [Request::new(Method::PATCH, home.clone(), json!({ "allow_rebase_merge": false }))]);
    }
    if let Some(url) = &guard.webhook {
        let (path, config) =
            (format!("{home}/hooks"), json!({ "url": url, "content_type": "json", "secret": guard.webhook_secret }));
        let mut hooks: Vec<Webhook> = client.list(&path)?;
        hooks.retain(|hook| hook.config.url.as_ref() == Some(url));
        let works = |hook: &Webhook| {
            hook.active && EVENTS.iter().all(|event| hook.events.iter().any(|it| it == event || it == "*"))
        };
        let unmet = survey.check(hooks.iter().any(works), branch::has_webhook(url));
        let hook = json!({ "name": "web", "active": true, "events": EVENTS, "config": config });
        survey.mend([unmet], hooks.is_empty().then(|| Request::new(Method::POST, path, hook)));
    }
    Ok(())
}

fn survey_branch(
    survey: &mut Survey,
    guard: &Guard<'_>,
    branch: &Branch,
    applying: &Applying,
    rulesets: &mut Rulesets<'_>,
) {
    let has = |kind: &str| applying.firm.iter().any(|rule| rule.kind == kind);
    let kinds = ["deletion", "non_fast_forward"].into_iter().filter(|kind| !has(kind));
    let mut rules: Vec<Value> = kinds.map(|kind| json!({ "type": kind })).collect();
    let mut unmet = vec![survey.check(rules.is_empty(), branch.no_rewind(phrase("adopt.github-protect")))];
    if guard.needs_check(branch) {
        unmet.push(survey.check(has("pull_request"), branch.only_merges(phrase("adopt.github-pull-request"))));
        let asks_nothing_more = json!({
            "required_approving_review_count": 0,
            "dismiss_stale_reviews_on_push": false,
            "require_code_owner_review": false,
            "require_last_push_approval": false,
            "required_review_thread_resolution": false,
        });
        rules
            .extend((!has("pull_request")).then(|| json!({ "type": "pull_request", "parameters": asks_nothing_more })));

        let (context, app) = (check_name(guard, branch), guard.app_id.filter(|_| guard.gate == Gate::Desk));
        let all = || applying.firm.iter().map(|rule| &rule.parameters);
        let is_ours =
            |check: &RequiredCheck| check.context == context && (app.is_none() || check.integration_id == app);
        let is_required = all().flat_map(|it| &it.required_status_checks).any(is_ours);
        // GitHub ignores the setting unless the same rule requires some check.
        let is_strict =
            all().any(|it| it.strict_required_status_checks_policy && !it.required_status_checks.is_empty());
        let named = app.map_or(context.clone(), |app| say!("adopt.from-app", check = context, app));
        unmet.push(survey.check(is_required, branch.needs_check(&named, phrase("adopt.github-check"))));
        let (has_queue, outdated) = (has("merge_queue"), branch.up_to_date(phrase("adopt.github-outdated")));
        unmet.push(survey.check(is_strict || has_queue, outdated));
        if !is_required || !(is_strict || has_queue) {
            let check =
                app.map_or(json!({ "context": context }), |app| json!({ "context": context, "integration_id": app }));
            let parameters =
                json!({ "required_status_checks": [check], "strict_required_status_checks_policy": !has_queue });
            rules.push(json!({ "type": "required_status_checks", "parameters": parameters }));
        }
    }
    if !rules.is_empty() {
        // GitHub's `**` crosses folders only before a slash.
        let pattern = branch.name.strip_suffix("**").map_or(branch.name.clone(), |start| format!("{start}**/*"));
        let conditions = json!({ "ref_name": { "include": [format!("refs/heads/{pattern}")], "exclude": [] } });
        let ruleset = json!({
            "name": rulesets.free_name(&branch.name),
            "target": "branch",
            "enforcement": "active",
            "bypass_actors": [],
            "conditions": conditions,
            "rules": rules,
        });
        survey.mend(unmet, [Request::new(Method::POST, format!("{}/rulesets", rulesets.client.home()), ruleset)]);
    }
    let is_closed = applying.firm.iter().chain(&applying.others).any(|rule| CLOSING.contains(&rule.kind.as_str()));
    if branch.purpose == Purpose::Records && is_closed {
        survey.check(false, branch.takes_pushes());
    }
}

/// A check belongs to a commit, so a job that judges merges into another branch needs another name.
fn check_name(guard: &Guard<'_>, branch: &Branch) -> String {
    let job = match branch.purpose {
        _ if guard.gate == Gate::Desk => return CHECK_NAME.into(),
        Purpose::OtherIntegration => format!("{GATE_JOB} {}", guard.listed_as(branch)),
        Purpose::Integration | Purpose::Records => GATE_JOB.into(),
    };
    // A called workflow's job is named after its caller's.
    if guard.has_provider() { format!("countersign / {job}") } else { job }
}

impl Rulesets<'_> {
    fn applying_to(&mut self, branch: &Branch) -> Reading<Applying> {
        let home = self.client.home();
        let mut applying = Applying { firm: Vec::new(), others: Vec::new(), hidden: None };
        for rule in self.client.list::<Rule>(&format!("{home}/rules/branches/{}", segment(&branch.sample())))? {
            let ruleset = match self.read.entry(rule.ruleset_id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(self.client.get(&format!("{home}/rulesets/{}", rule.ruleset_id))?),
            };
            let may_be_ours =
                ruleset.source_type.as_deref() == Some("Repository") || ruleset.name.starts_with(CHECK_NAME);
            match &ruleset.bypass_actors {
                Some(actors) if actors.is_empty() => applying.firm.push(rule),
                None if may_be_ours => applying.hidden = Some(ruleset.name.clone()),
                _ => applying.others.push(rule),
            }
        }
        Ok(applying)
    }

    /// GitHub refuses a name that is taken, as by a ruleset that has since been turned off.
    fn free_name(&self, subject: &str) -> String {
        let first = format!("{CHECK_NAME}: {subject}");
        let mut names = std::iter::once(first.clone()).chain((2..).map(|number: u64| format!("{first} ({number})")));
        names.find(|name| !self.names.contains(name)).unwrap_or_default()
    }
}
