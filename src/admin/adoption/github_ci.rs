//! The CI template on GitHub: its file, what lets it run, and the environment that holds its key.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, json};

use super::{
    branch,
    guard::{Gate, Guard},
    survey::{Reading, Request, Survey, Unmet},
};
use crate::{
    admin::doctor::HealthCheck,
    forge::{
        api::{ApiClient, segment},
        http::{HttpError, Method},
    },
    language::phrase,
    say,
};

const TEMPLATE: &str = "ci-templates/github/trusted.yml";
const OWN_PATH: &str = ".github/workflows/countersign.yml";
const ENVIRONMENT: &str = "countersign-collector";
const KEY: &str = "COUNTERSIGN_CI_KEY";
const EVENT: &str = "pull_request_target";
const MOST_PAGES: usize = 100;

#[derive(Deserialize)]
pub(super) struct Repository {
    id: u64,
    name: String,
    owner: Owner,
    default_branch: String,
    visibility: Visibility,
    pub allow_rebase_merge: Option<bool>,
}

#[derive(Deserialize)]
struct Owner {
    login: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Visibility {
    Private,
    Internal,
    Public,
}

#[derive(Deserialize)]
pub(super) struct RequiredWorkflow {
    repository_id: u64,
    path: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    sha: Option<String>,
}

#[derive(Deserialize)]
struct File {
    content: String,
}

#[derive(Deserialize)]
struct Access {
    access_level: String,
}

#[derive(Deserialize)]
struct Environment {
    #[serde(default)]
    protection_rules: Vec<IgnoredAny>,
    deployment_branch_policy: Option<BranchPolicy>,
}

#[derive(Deserialize)]
struct BranchPolicy {
    custom_branch_policies: bool,
}

#[derive(Deserialize)]
struct Named {
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    id: u64,
    enforcement: String,
}

/// A ruleset that the organisation lacks: the precondition, the organisation, and the ruleset less its name.
pub(super) type Requirement = (Unmet, String, Value);

/// Says whether a ruleset requires the workflow, and what would make it.
pub(super) fn survey(
    survey: &mut Survey,
    guard: &Guard<'_>,
    client: &ApiClient,
    repository: &Repository,
    required: &[&RequiredWorkflow],
) -> Reading<(bool, Option<Requirement>)> {
    let mut required = required.iter().filter(|workflow| workflow.path.contains("countersign"));
    if guard.has_provider() {
        let what = phrase("adopt.has-attestations");
        let fault = HealthCheck::error("forge-pipeline", what, phrase("adopt.use-keys"));
        survey.check(!client.repository.is_enterprise_server(), fault);
        let caller = required.next().map(|workflow| workflow.path.as_str());
        return survey_event(survey, client, repository, caller.unwrap_or(OWN_PATH)).map(|()| (caller.is_some(), None));
    }
    let own_file = format!("{}/contents/{OWN_PATH}", client.home());
    if !guard.uses_templates() && client.find::<IgnoredAny>(&own_file)?.is_none() {
        return Ok((false, None));
    }
    let Some(trust_project) = &guard.trust_project else {
        survey_file(survey, guard, client, &client.home(), OWN_PATH, &repository.default_branch)?;
        survey_event(survey, client, repository, OWN_PATH)?;
        return survey_environment(survey, guard, client, repository).map(|()| (false, None));
    };
    let home = format!("/repos/{trust_project}");
    let trust: Repository = client.get(&home)?;
    let found = required.find(|workflow| workflow.repository_id == trust.id);
    let path = found.map_or(format!(".github/workflows/countersign-{}.yml", repository.name), |it| it.path.clone());
    let revision = found.and_then(|it| it.sha.as_ref().or(it.reference.as_ref())).unwrap_or(&trust.default_branch);
    let will_be_there = survey_file(survey, guard, client, &home, &path, revision)?;

    let is_shared = trust.visibility == Visibility::Public
        || client.get::<Access>(&format!("{home}/actions/permissions/access"))?.access_level != "none";
    let what = say!("adopt.shares-workflow", project = trust_project);
    let is_usable = is_shared && trust.visibility >= repository.visibility;
    survey.check(is_usable, HealthCheck::error("forge-pipeline", what, phrase("adopt.share-workflow")));
    survey_event(survey, client, repository, &path)?;
    survey_environment(survey, guard, client, repository)?;

    let what = say!("adopt.needs-workflow", branch = guard.target, path);
    let unmet =
        survey.check(found.is_some(), HealthCheck::error("forge-check", what, phrase("adopt.require-workflow")));
    let workflow =
        json!({ "repository_id": trust.id, "path": path, "ref": format!("refs/heads/{}", trust.default_branch) });
    let ruleset = json!({
        "target": "branch",
        "enforcement": "active",
        "bypass_actors": [],
        "conditions": {
            "ref_name": { "include": [format!("refs/heads/{}", guard.target)], "exclude": [] },
            "repository_id": { "repository_ids": [repository.id] },
        },
        "rules": [{ "type": "workflows", "parameters": { "workflows": [workflow] } }],
    });
    let unmet = unmet.filter(|_| will_be_there && is_usable && repository.owner.kind == "Organization");
    Ok((found.is_some(), unmet.map(|unmet| (unmet, segment(&repository.owner.login), ruleset))))
}

/// A file that is there is never replaced. Says whether one is there, or is about to be.
fn survey_file(
    survey: &mut Survey,
    guard: &Guard<'_>,
    client: &ApiClient,
    home: &str,
    path: &str,
    revision: &str,
) -> Reading<bool> {
    let address = format!("{home}/contents/{}", path.split('/').map(segment).collect::<Vec<_>>().join("/"));
    let file = client.find::<File>(&format!("{address}?ref={}", segment(revision)))?;
    let text = file.map(|file| BASE64_STANDARD.decode(file.content.replace('\n', "")).unwrap_or_default());
    let unmet = guard.check_pinned(survey, path, text.as_deref());
    let template = guard.template(TEMPLATE).filter(|_| text.is_none());
    let request = template.map(|template| {
        // The desk or the hook gives the verdict, and this job would stay red until it was run again.
        let text = if guard.gate == Gate::Ci { template.into() } else { without_job(template, "gate") };
        Request::new(
            Method::PUT,
            address,
            json!({ "message": "Run Countersign", "content": BASE64_STANDARD.encode(text) }),
        )
    });
    let will_be_there = text.is_some() || request.is_some();
    survey.mend([unmet], request);
    Ok(will_be_there)
}

/// A public repository runs no `pull_request_target` workflow unless a policy allows it.
fn survey_event(survey: &mut Survey, client: &ApiClient, repository: &Repository, workflow: &str) -> Reading {
    if repository.visibility != Visibility::Public || client.repository.is_enterprise_server() {
        return Ok(());
    }
    let (path, mut verdicts) = (format!("{}/actions/policies", client.home()), Vec::new());
    for listed in counted::<Listed>(client, &path, "policies")?.iter().filter(|it| it.enforcement == "active") {
        let policy: Value = client.get(&format!("{path}/{}", listed.id))?;
        let names = |list: &Value| {
            let mut patterns = list.as_array().into_iter().flatten().filter_map(Value::as_str);
            patterns.any(|pattern| pattern == "~ALL" || branch::matches(pattern, workflow))
        };
        let paths = policy.pointer("/conditions/workflow_path");
        if paths.is_none_or(|paths| {
            (paths["include"] == json!([]) || names(&paths["include"])) && !names(&paths["exclude"])
        }) {
            let rules = policy["rules"].as_array().into_iter().flatten();
            let lists = rules.filter_map(|rule| rule.pointer("/parameters/allowed_events")?.as_array());
            verdicts.extend(lists.map(|events| events.iter().any(|event| event == EVENT)));
        }
    }
    let fault =
        HealthCheck::error("forge-pipeline", say!("adopt.allows-event", path = workflow), phrase("adopt.allow-event"));
    let unmet = survey.check(!verdicts.is_empty() && !verdicts.contains(&false), fault);
    // The events are an allow list, so without the path it would stop every other workflow.
    let policy = json!({
        "name": "countersign",
        "enforcement": "active",
        "conditions": { "workflow_path": { "include": [workflow], "exclude": [] } },
        "rules": [{ "type": "restrict_action_events", "parameters": { "allowed_events": [EVENT, "merge_group"] } }],
    });
    survey.mend([unmet], verdicts.is_empty().then(|| Request::new(Method::POST, path, policy)));
    Ok(())
}

fn survey_environment(survey: &mut Survey, guard: &Guard<'_>, client: &ApiClient, repository: &Repository) -> Reading {
    let (home, default) = (client.home(), &repository.default_branch);
    let path = format!("{home}/environments/{ENVIRONMENT}");
    let policies = format!("{path}/deployment-branch-policies");
    let environment = client.find::<Environment>(&path)?;
    let limit = environment.as_ref().and_then(|it| it.deployment_branch_policy.as_ref());
    // "Protected branches only" would admit the ledger, to which every writer can push.
    let is_listed = limit.is_some_and(|limit| limit.custom_branch_policies);
    let admitted: Vec<Named> = if is_listed { counted(client, &policies, "branch_policies")? } else { Vec::new() };
    let queue = format!("gh-readonly-queue/{}/*", guard.target);
    let is_safe = |it: &Named| it.kind.as_deref() != Some("tag") && [default, &queue].contains(&&it.name);
    let what = say!("adopt.limits-environment", environment = ENVIRONMENT, branch = default);
    let holds = admitted.iter().all(is_safe) && admitted.iter().any(|it| it.name == *default);
    let unmet = survey.check(holds, HealthCheck::error("forge-key-exposed", what, phrase("adopt.limit-environment")));
    let admit = Request::new(Method::POST, policies, json!({ "name": default, "type": "branch" }));
    let only_listed =
        json!({ "deployment_branch_policy": { "protected_branches": false, "custom_branch_policies": true } });
    // To write an environment is to replace its reviewers and its timer.
    let requests = match limit {
        None if environment.as_ref().is_none_or(|it| it.protection_rules.is_empty()) => {
            vec![Request::new(Method::PUT, path.clone(), only_listed), admit]
        }
        Some(_) if is_listed && admitted.is_empty() => vec![admit],
        _ => Vec::new(),
    };
    survey.mend([unmet], requests);

    let has_key = client.find::<IgnoredAny>(&format!("{path}/secrets/{KEY}"))?.is_some();
    let missing = HealthCheck::error("forge-key", say!("adopt.has-key", place = ENVIRONMENT), phrase("adopt.add-key"));
    survey.check(has_key, missing.run("gh secret set COUNTERSIGN_CI_KEY --env countersign-collector < KEY"));
    let mut open: Vec<Named> = counted(client, &format!("{home}/actions/secrets"), "secrets")?;
    if repository.owner.kind == "Organization" {
        open.extend(counted(client, &format!("{home}/actions/organization-secrets"), "secrets")?);
    }
    guard.check_no_open_key(survey, open.iter().map(|secret| secret.name.as_str()));
    Ok(())
}

/// Every page of a list that comes in an object, beside its `total_count`.
fn counted<T: DeserializeOwned>(client: &ApiClient, path: &str, field: &str) -> Reading<Vec<T>> {
    let mut items = Vec::new();
    let unexpected = |cause: String| HttpError { request: format!("GET {path}"), status: None, cause };
    for page in 1..=MOST_PAGES {
        let reply: Value = client.get(&format!("{path}?per_page=100&page={page}"))?;
        let total = usize::deserialize(&reply["total_count"]);
        let (total, more) = total
            .and_then(|total| Ok((total, Vec::<T>::deserialize(&reply[field])?)))
            .map_err(|_| unexpected(format!("unexpected reply: it is not a counted list of {field}")))?;
        items.extend(more);
        if items.len() >= total {
            return Ok(items);
        }
    }
    Err(unexpected(format!("the list goes on past the limit of {MOST_PAGES} pages")))
}

/// A workflow without one of its jobs, and the comment above that.
fn without_job(workflow: &str, job: &str) -> String {
    let (mut kept, mut is_inside) = (Vec::<&str>::new(), false);
    for line in workflow.lines() {
        is_inside &= line.is_empty() || line.starts_with("   ");
        if line == format!("  {job}:") {
            while kept.pop_if(|above| above.starts_with("  #")).is_some() {}
            is_inside = true;
        }
        kept.extend((!is_inside).then_some(line));
    }
    format!("{}\n", kept.join("\n").trim_end())
}
