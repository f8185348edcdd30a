//! The CI templates on GitLab: the trust project that holds them, and the tokens and the key that they use.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    guard::Guard,
    survey::{Reading, Request, Survey},
};
use crate::{
    admin::doctor::HealthCheck,
    forge::{
        api::{ApiClient, segment},
        http::Method,
    },
    language::phrase,
    names::Timestamp,
    say,
};

/// The first holds the pins.
const FILES: [&str; 4] = [
    "ci-templates/gitlab/common.yml",
    "ci-templates/gitlab/pipeline.yml",
    "ci-templates/gitlab/child.yml",
    "ci-templates/gitlab/collector.yml",
];
/// The pipeline triggers the collector on this branch.
const TRUST_BRANCH: &str = "main";
const COLLECTOR: &str = "countersign-collector";
const NO_ONE: &str = "no_one_allowed";
/// Within the year that GitLab allows by default.
const TOKEN_SECONDS: i64 = 360 * 24 * 60 * 60;

#[derive(Deserialize)]
struct Project {
    #[serde(deserialize_with = "Option::deserialize")]
    ci_config_path: Option<String>,
    ci_pipeline_variables_minimum_override_role: String,
    ci_push_repository_for_job_token_allowed: bool,
}

#[derive(Deserialize)]
struct Version {
    version: String,
}

#[derive(Deserialize)]
struct File {
    content: String,
}

#[derive(Deserialize)]
struct Variable {
    key: String,
    environment_scope: String,
    protected: bool,
    variable_type: String,
}

pub(super) fn survey(survey: &mut Survey, guard: &Guard<'_>, client: &ApiClient) -> Reading {
    let Some(trust_project) = &guard.trust_project else { return Ok(()) };
    let (home, trust) = (client.home(), format!("/projects/{}", segment(&trust_project.to_string())));
    survey_version(survey, &client.get::<Version>("/version")?.version);
    let has_files = survey_files(survey, guard, client, &trust)?;
    let ([_, pipeline, _, collector], own) = (FILES, client.repository.project.to_string());
    let trust_project = trust_project.to_string();
    for (home, name, file) in
        [(&trust, &trust_project, collector.into()), (&home, &own, format!("{pipeline}@{trust_project}"))]
    {
        survey_settings(survey, (home, name), &client.get(home)?, &file, has_files);
    }

    let (guarded, kept): (Vec<Variable>, Vec<Variable>) =
        (client.list(&format!("{home}/variables"))?, client.list(&format!("{trust}/variables"))?);
    guard.check_no_open_key(survey, guarded.iter().map(|variable| variable.key.as_str()));
    let is_kept = |key: &str, kind: &str| {
        let mut named = kept.iter().filter(|variable| variable.key == key).peekable();
        named.peek().is_some()
            && named.all(|it| it.protected && it.environment_scope == COLLECTOR && it.variable_type == kind)
    };
    let missing =
        HealthCheck::error("forge-key", say!("adopt.has-key", place = trust_project), phrase("adopt.add-key"));
    let command =
        "glab variable set COUNTERSIGN_CI_KEY --repo TRUST --type file --protected --scope countersign-collector < KEY";
    survey.check(is_kept("COUNTERSIGN_CI_KEY", "file"), missing.run(command));

    let lacking = |variable, project| {
        HealthCheck::error("forge-token", say!("adopt.has-token", variable, project), phrase("adopt.add-token"))
    };
    let store = |home: &str, key: &str, scope: &str, protected: bool| {
        let variable =
            json!({ "key": key, "value": "", "masked": true, "protected": protected, "environment_scope": scope });
        Request::new(Method::POST, format!("{home}/variables"), variable)
    };
    let key = "COLLECTOR_TRIGGER_TOKEN";
    let unmet = survey.check(guarded.iter().any(|variable| variable.key == key), lacking(key, &own));
    let trigger = Request::new(
        Method::POST,
        format!("{trust}/triggers"),
        json!({ "description": format!("Countersign, for {own}") }),
    );
    survey.mend([unmet], [trigger.making_token(), store(&home, key, "countersign-request", false)]);

    // Last, since GitLab.com refuses it on its free plan.
    let key = "LEDGER_TOKEN";
    let unmet = survey.check(is_kept(key, "env_var"), lacking(key, &trust_project));
    let end = Timestamp::from_unix(guard.workspace.now.unix() + TOKEN_SECONDS).to_string();
    let wanted = json!({ "name": COLLECTOR, "scopes": ["read_api", "write_repository"], "access_level": 30, "expires_at": end.get(..10) });
    let token = Request::new(Method::POST, format!("{home}/access_tokens"), wanted);
    let is_absent = kept.iter().all(|variable| variable.key != key);
    survey.mend([unmet.filter(|_| is_absent)], [token.making_token(), store(&trust, key, COLLECTOR, true)]);
    Ok(())
}

/// Until some release of 18, a project that took no pipeline variables refused every trigger.
fn survey_version(survey: &mut Survey, version: &str) {
    let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).take(2).collect();
    let fault = HealthCheck::error("forge-version", say!("adopt.is-recent", version), phrase("adopt.upgrade"));
    survey.check(numbers[..] >= [19][..], fault.only_warning_if(numbers[..] >= [18, 2][..]));
}

/// A file that is there is never replaced. Says whether all are there, or are about to be.
fn survey_files(survey: &mut Survey, guard: &Guard<'_>, client: &ApiClient, trust: &str) -> Reading<bool> {
    let (mut unmet, mut actions) = (Vec::new(), Vec::new());
    for path in FILES {
        let file = client.find::<File>(&format!("{trust}/repository/files/{}?ref={TRUST_BRANCH}", segment(path)))?;
        let text = file.map(|file| BASE64_STANDARD.decode(file.content).unwrap_or_default());
        let found = match path == FILES[0] {
            true => guard.check_pinned(survey, path, text.as_deref()),
            false => {
                let fault =
                    HealthCheck::error("forge-pipeline", say!("adopt.has-file", path), phrase("adopt.add-pipeline"));
                survey.check(text.is_some(), fault)
            }
        };
        if text.is_none() {
            unmet.push(found);
            actions.push(
                guard.template(path).map(|text| json!({ "action": "create", "file_path": path, "content": text })),
            );
        }
    }
    let actions: Option<Vec<Value>> = actions.into_iter().collect();
    let will_be_there = actions.is_some();
    let commit = actions
        .map(|actions| json!({ "branch": TRUST_BRANCH, "commit_message": "Run Countersign", "actions": actions }));
    survey.mend(unmet, commit.map(|commit| Request::new(Method::POST, format!("{trust}/repository/commits"), commit)));
    Ok(will_be_there)
}

fn survey_settings(survey: &mut Survey, (home, name): (&str, &str), project: &Project, file: &str, has_files: bool) {
    let set = |settings| [Request::new(Method::PUT, home.into(), settings)];
    // With a variable such as BASH_ENV, whoever starts a pipeline could run commands beside the key.
    let is_sealed = project.ci_pipeline_variables_minimum_override_role == NO_ONE
        && !project.ci_push_repository_for_job_token_allowed;
    let fault = HealthCheck::error(
        "forge-pipeline",
        say!("adopt.seals-pipeline", project = name),
        phrase("adopt.seal-pipeline"),
    );
    let unmet = survey.check(is_sealed, fault);
    let sealed = json!({ "ci_pipeline_variables_minimum_override_role": NO_ONE, "ci_push_repository_for_job_token_allowed": false });
    survey.mend([unmet], set(sealed));

    let current = project.ci_config_path.as_deref().unwrap_or_default();
    let fault =
        HealthCheck::error("forge-pipeline", say!("adopt.runs-file", project = name, file), phrase("adopt.name-file"));
    let unmet = survey.check(current == file || current == format!("{file}:{TRUST_BRANCH}"), fault);
    // The project's own file goes on as a child pipeline. Any other would stop.
    let is_usual = ["", ".gitlab-ci.yml"].contains(&current);
    survey.mend([unmet.filter(|_| is_usual && has_files)], set(json!({ "ci_config_path": file })));
}
