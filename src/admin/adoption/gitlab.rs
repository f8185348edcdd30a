//! GitLab. Of the rules that match a branch the most permissive wins, so a new rule may allow no more than its neighbours.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    branch::{self, Branch, Purpose},
    gitlab_ci,
    guard::{Gate, Guard},
    survey::{Reading, Request, Survey},
};
use crate::{
    admin::doctor::HealthCheck,
    forge::{
        api::{ApiClient, segment},
        http::Method,
    },
    language::phrase,
};

const NO_ONE: u32 = 0;
const DEVELOPER: u32 = 30;

/// GitLab leaves out what a token may not see, and writes some settings that are off as null.
#[derive(Deserialize)]
struct Project {
    #[serde(deserialize_with = "Option::deserialize")]
    only_allow_merge_if_pipeline_succeeds: Option<bool>,
    #[serde(deserialize_with = "Option::deserialize")]
    allow_merge_on_skipped_pipeline: Option<bool>,
    merge_method: String,
    merge_trains_enabled: Option<bool>,
    merge_trains_skip_train_allowed: Option<bool>,
}

#[derive(Deserialize)]
struct Rule {
    name: String,
    allow_force_push: bool,
    push_access_levels: Vec<Grant>,
    merge_access_levels: Vec<Grant>,
    inherited: Option<bool>,
}

/// To a role and those above it, or else to one user, group, key or custom role.
#[derive(Deserialize)]
struct Grant {
    id: u64,
    access_level: Option<u32>,
    user_id: Option<u64>,
    group_id: Option<u64>,
    deploy_key_id: Option<u64>,
    member_role_id: Option<u64>,
}

#[derive(Deserialize)]
struct Webhook {
    url: String,
    push_events: bool,
    merge_requests_events: bool,
}

pub(super) fn survey(survey: &mut Survey, guard: &Guard<'_>, client: &ApiClient) -> Reading {
    let home = client.home();
    let project: Project = client.get(&home)?;
    let rules: Vec<Rule> = client.list(&format!("{home}/protected_branches"))?;
    for branch in &guard.branches {
        let is_covered = |pattern: &Branch| pattern.is_pattern() && branch::matches(&pattern.name, &branch.name);
        let has_own_rule =
            rules.iter().any(|rule| rule.matches(&branch.name) && !rule.covers_pattern_of(guard, branch));
        if branch.purpose != Purpose::OtherIntegration
            || branch.is_pattern()
            || has_own_rule
            || !guard.branches.iter().any(is_covered)
        {
            survey_branch(survey, guard, &home, branch, &rules);
        }
    }
    for rule in &rules {
        if let Some(part) = guard.parts_under(&rule.name, |name| rule.matches(name)).first() {
            survey_branch(survey, guard, &home, part, &rules);
        }
    }
    if guard.gate != Gate::Hook {
        survey_merging(survey, guard, &home, &project);
    }
    if let Some(url) = &guard.webhook {
        let path = format!("{home}/hooks");
        let mut hooks: Vec<Webhook> = client.list(&path)?;
        hooks.retain(|hook| hook.url == *url);
        let unmet =
            survey.check(hooks.iter().any(|it| it.push_events && it.merge_requests_events), branch::has_webhook(url));
        let hook = json!({
            "url": url,
            "token": guard.webhook_secret,
            "push_events": true,
            "merge_requests_events": true,
            "note_events": true,
            "pipeline_events": true,
            "enable_ssl_verification": true,
        });
        survey.mend([unmet], hooks.is_empty().then(|| Request::new(Method::POST, path, hook)));
    }
    gitlab_ci::survey(survey, guard, client)
}

fn survey_branch(survey: &mut Survey, guard: &Guard<'_>, home: &str, branch: &Branch, rules: &[Rule]) {
    let (name, sample) = (wildcard(branch), branch.sample());
    let matching: Vec<&Rule> = rules.iter().filter(|rule| rule.matches(&sample)).collect();
    let all = |holds: fn(&Rule) -> bool| !matching.is_empty() && matching.iter().all(|rule| holds(rule));
    let is_closed = guard.needs_check(branch);
    let rewind = survey.check(all(|rule| !rule.allow_force_push), branch.no_rewind(phrase("adopt.gitlab-protect")));
    let direct = branch.only_merges(phrase("adopt.gitlab-no-push"));
    let push = is_closed.then(|| survey.check(all(|rule| rule.pushers().next().is_none()), direct)).flatten();

    let path = format!("{home}/protected_branches");
    // A wider rule serves other branches too, and a group's cannot be changed from here.
    let own = matching.iter().find(|rule| rule.name == name && rule.inherited != Some(true));
    if matching.is_empty() {
        let level = |grants: fn(&Rule) -> &[Grant]| {
            let levels = rules.iter().filter(|rule| overlap(&rule.name, &name)).map(|rule| lowest_role(grants(rule)));
            levels.collect::<Option<Vec<u32>>>().map_or(NO_ONE, |levels| levels.into_iter().fold(DEVELOPER, u32::max))
        };
        let rule = json!({
            "name": name,
            "allow_force_push": false,
            "push_access_level": if is_closed { NO_ONE } else { level(|rule| &rule.push_access_levels) },
            "merge_access_level": level(|rule| &rule.merge_access_levels),
        });
        survey.mend([rewind, push], [Request::new(Method::POST, path, rule)]);
    } else if let Some(own) = own {
        let others = || matching.iter().filter(|rule| !std::ptr::eq(**rule, *own));
        let patch = |body| [Request::new(Method::PATCH, format!("{path}/{}", segment(&name)), body)];
        let rewind = rewind.filter(|_| others().all(|rule| !rule.allow_force_push));
        survey.mend([rewind], patch(json!({ "allow_force_push": false })));
        let ended: Vec<Value> = own.pushers().map(|grant| json!({ "id": grant.id, "_destroy": true })).collect();
        let push = push.filter(|_| others().all(|rule| rule.pushers().next().is_none()));
        survey.mend([push], patch(json!({ "allowed_to_push": ended })));
    }
    let is_open = |rule: &&Rule| lowest_role(&rule.push_access_levels) == Some(DEVELOPER);
    if branch.name == crate::ledger::BRANCH && !matching.is_empty() && !matching.iter().any(is_open) {
        survey.check(false, branch.takes_pushes());
    }
}

/// These settings are the project's, and hold for every branch.
fn survey_merging(survey: &mut Survey, guard: &Guard<'_>, home: &str, project: &Project) {
    let Some(target) = guard.branches.iter().find(|branch| branch.purpose == Purpose::Integration) else { return };
    let set = |settings| [Request::new(Method::PUT, home.into(), settings)];
    let must_pass = project.only_allow_merge_if_pipeline_succeeds == Some(true)
        && project.allow_merge_on_skipped_pipeline != Some(true);
    let fault = HealthCheck::error("forge-check", phrase("adopt.needs-pipeline"), phrase("adopt.gitlab-check"));
    let unmet = survey.check(must_pass, fault);
    survey.mend(
        [unmet],
        set(json!({ "only_allow_merge_if_pipeline_succeeds": true, "allow_merge_on_skipped_pipeline": false })),
    );

    let has_train = project.merge_trains_enabled == Some(true) && project.merge_trains_skip_train_allowed != Some(true);
    let is_linear = ["ff", "rebase_merge"].contains(&project.merge_method.as_str());
    let unmet = survey.check(has_train || is_linear, target.up_to_date(phrase("adopt.gitlab-outdated")));
    survey.mend([unmet], set(json!({ "merge_method": "rebase_merge" })));

    survey.check(false, target.unforgeable(phrase("adopt.gitlab-forgeable")));
    if guard.trust_project.is_none() {
        let fault =
            HealthCheck::warning("forge-desk-down", phrase("adopt.waits-for-desk"), phrase("adopt.keep-gate-job"));
        survey.check(false, fault);
        return;
    }
    for other in
        guard.branches.iter().filter(|it| it.purpose == Purpose::OtherIntegration && guard.listed_as(it) == it.name)
    {
        survey.check(false, other.has_pipeline());
    }
}

impl Rule {
    fn matches(&self, name: &str) -> bool {
        overlap(&self.name, name)
    }

    /// Whether it was already judged, as a rule of the pattern that `branch` is listed under.
    fn covers_pattern_of(&self, guard: &Guard<'_>, branch: &Branch) -> bool {
        self.matches(&Branch { name: guard.listed_as(branch).into(), ..branch.clone() }.sample())
    }

    fn pushers(&self) -> impl Iterator<Item = &Grant> {
        self.push_access_levels.iter().filter(|grant| grant.role() != Some(NO_ONE))
    }
}

impl Grant {
    fn role(&self) -> Option<u32> {
        let is_personal =
            [self.user_id, self.group_id, self.deploy_key_id, self.member_role_id].iter().any(Option::is_some);
        self.access_level.filter(|_| !is_personal)
    }
}

fn lowest_role(grants: &[Grant]) -> Option<u32> {
    grants.iter().filter_map(Grant::role).filter(|level| *level != NO_ONE).min()
}

/// GitLab has one wildcard, which crosses folders.
fn wildcard(branch: &Branch) -> String {
    branch.name.replace("**/", "*").replace("**", "*")
}

/// Whether some branch matches both names, either of which may have wildcards.
fn overlap(one: &str, other: &str) -> bool {
    let ends = |name: &'_ str| Some((name.split_once('*')?.0.to_owned(), name.rsplit_once('*')?.1.to_owned()));
    match (ends(one), ends(other)) {
        (None, None) => one == other,
        (None, Some(_)) => overlap(other, one),
        (Some((start, end)), None) => {
            let inner = other.strip_prefix(&start).and_then(|rest| rest.strip_suffix(&end));
            let parts: Vec<&str> = one.split('*').collect();
            let mut middle = parts.get(1..parts.len() - 1).unwrap_or_default().iter();
            inner.is_some_and(|inner| middle.try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)).is_some())
        }
        (Some((start, end)), Some((other_start, other_end))) => {
            (start.starts_with(&other_start) || other_start.starts_with(&start))
                && (end.ends_with(&other_end) || other_end.ends_with(&end))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::overlap;

    proptest::proptest! {
        #[test]
        fn two_names_overlap_just_when_some_branch_matches_both(one in "[ab*]{1,4}", other in "[ab*]{1,4}") {
            let [first, second] = [&one, &other].map(|name| regex::Regex::new(&format!("^{}$", name.replace('*', ".*"))).unwrap());
            let mut names = (1..512_u32).map(|bits| format!("{bits:b}")[1..].replace('0', "a").replace('1', "b"));
            assert_eq!(overlap(&one, &other), names.any(|name| first.is_match(&name) && second.is_match(&name)));
        }
    }
}
