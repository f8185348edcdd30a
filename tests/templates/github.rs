//! The GitHub workflows, on a stand-in for the runner.

use std::{collections::BTreeMap, fs, path::Path, sync::mpsc};

use serde_json::{Value, json};

use crate::{
    forge::*,
    server::{self, READ_TOKEN, WRITE_TOKEN},
    support::*,
};

/// One run of a workflow. Its jobs can be run again, as on GitHub.
pub struct Run<'a> {
    forge: &'a Forge,
    pub workflow: Value,
    pub context: Variables,
    /// Makes the bundle that `actions/attest` would, from a list of checksums.
    pub attest: Box<dyn Fn(&str) -> String>,
    /// An artifact's id is its place here, from 1.
    pub artifacts: Vec<Artifact>,
    pub summary: String,
}

#[derive(Clone)]
pub struct Artifact {
    name: String,
    files: BTreeMap<String, Vec<u8>>,
}

impl<'a> Run<'a> {
    pub fn new(forge: &'a Forge, template: &str, mut context: Variables) -> Self {
        let key = fs::read_to_string(forge.outside("ci")).unwrap();
        context.extend(variables([("secrets.COUNTERSIGN_CI_KEY", key.trim())]));
        let workflow = forge.template(&format!("github/{template}.yml"));
        let attest = Box::new(|_: &str| panic!("this workflow has no id-token"));
        Self { forge, workflow, context, attest, artifacts: Vec::new(), summary: String::new() }
    }

    pub fn all_jobs(&mut self) -> Outcome {
        drop(self.job("produce"));
        drop(self.job("collect"));
        self.job("gate")
    }

    /// The outcome of the job's last worker. A skipped job passes, as it would for a required check.
    pub fn job(&mut self, name: &str) -> Outcome {
        let job = self.workflow["jobs"][name].clone();
        let needs = job["needs"].as_array().cloned().unwrap_or_else(|| job.get("needs").cloned().into_iter().collect());
        let is_met = |need: &Value| self.context[&format!("needs.{}.result", need.as_str().unwrap())] == "success";
        let mut outcome = Outcome { code: Some(0), stdout: String::new(), stderr: String::new() };
        let mut result = "skipped";
        if job["if"] == "always()" || needs.iter().all(is_met) {
            result = "success";
            let parts = job["strategy"]["matrix"]["part"].as_array().cloned().unwrap_or(vec![Value::Null]);
            self.context.insert("strategy.job-total".into(), parts.len().to_string());
            for part in parts {
                self.context.insert("matrix.part".into(), part.to_string());
                outcome = self.steps(name, &job);
                result = if outcome.code == Some(0) { result } else { "failure" };
                let outputs = self.expand_all(&job["outputs"]).into_iter().filter(|(_, value)| !value.is_empty());
                self.context.extend(outputs.map(|(key, value)| (format!("needs.{name}.outputs.{key}"), value)));
                self.context.retain(|key, _| !key.starts_with("steps."));
            }
        }
        self.context.insert(format!("needs.{name}.result"), result.into());
        outcome
    }

    fn steps(&mut self, name: &str, job: &Value) -> Outcome {
        let worker = self.forge.worker();
        self.context.insert("runner.temp".into(), worker.temp.clone());
        let token = if ["contents", "pull-requests"].iter().any(|it| job["permissions"][it] == "write") {
            WRITE_TOKEN
        } else {
            READ_TOKEN
        };
        self.context.insert("github.token".into(), token.into());
        let mut shared = self.expand_all(&self.workflow["env"]);
        shared.extend(variables([
            ("CI", "true"),
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_SERVER_URL", &self.forge.server_url),
            ("GITHUB_API_URL", &self.evaluate("github.api_url")),
            ("GITHUB_REPOSITORY", "example/shop"),
            ("GITHUB_HEAD_REF", HOSTILE),
            ("GITHUB_JOB", name),
            ("GITHUB_RUN_ID", "7"),
            ("GITHUB_RUN_ATTEMPT", "1"),
            ("GITHUB_WORKSPACE", &worker.clone.root.display().to_string()),
            ("RUNNER_TEMP", &worker.temp),
            ("PATH", &std::env::var("PATH").unwrap()),
        ]));
        let file = |name: &str| format!("{}/{name}", worker.temp);
        let files = ["GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"];
        shared.extend(files.map(|name| (name.into(), file(name))));
        let mut all = Outcome { code: Some(0), stdout: String::new(), stderr: String::new() };
        for step in job["steps"].as_array().unwrap() {
            if step["if"].as_str().is_some_and(|condition| self.evaluate(condition).is_empty()) {
                continue;
            }
            files.iter().for_each(|name| fs::write(file(name), "").unwrap());
            let read = |name| fs::read_to_string(file(name)).unwrap();
            let mut outputs = Variables::new();
            if let Some(script) = step["run"].as_str() {
                assert!(!script.contains("${{"), "an expression would be pasted into a script");
                let variables = shared.clone().into_iter().chain(self.expand_all(&step["env"])).collect();
                let ended = worker.bash(script, &variables);
                all = Outcome {
                    code: ended.code,
                    stdout: all.stdout + &ended.stdout,
                    stderr: all.stderr + &ended.stderr,
                };
                shared.extend(assignments(&read("GITHUB_ENV")));
                for folder in read("GITHUB_PATH").lines() {
                    shared.insert("PATH".into(), format!("{folder}:{}", shared["PATH"]));
                }
                self.summary =
                    Some(read("GITHUB_STEP_SUMMARY")).filter(|it| !it.is_empty()).unwrap_or(self.summary.clone());
                outputs.extend(assignments(&read("GITHUB_OUTPUT")));
            } else {
                outputs = self.action(step["uses"].as_str().unwrap(), &self.expand_all(&step["with"]));
            }
            let id = step["id"].as_str().unwrap_or_default();
            self.context.extend(outputs.into_iter().map(|(key, value)| (format!("steps.{id}.outputs.{key}"), value)));
            if all.code != Some(0) {
                break;
            }
        }
        assert!(!worker.left_on_disk("secret-token") && !worker.left_on_disk("PRIVATE KEY"));
        all
    }

    fn action(&mut self, uses: &str, with: &Variables) -> Variables {
        let (action, commit) = uses.split_once('@').unwrap();
        assert!(commit.len() == 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit()), "{uses} is not pinned");
        if action == "actions/attest" {
            let (checksums, bundle) = (&with["subject-checksums"], format!("{}/bundle", self.context["runner.temp"]));
            fs::write(&bundle, (self.attest)(&fs::read_to_string(checksums).unwrap())).unwrap();
            return variables([("bundle-path", &bundle)]);
        }
        let path = Path::new(&with["path"]);
        if action == "actions/upload-artifact" {
            let found = walkdir::WalkDir::new(path).into_iter().flatten().filter(|it| it.file_type().is_file());
            let files = found.map(|it| (it.file_name().display().to_string(), fs::read(it.path()).unwrap()));
            self.artifacts.push(Artifact { name: with["name"].clone(), files: files.collect() });
            return variables([("artifact-id", &self.artifacts.len().to_string())]);
        }
        assert_eq!(action, "actions/download-artifact");
        fs::create_dir(path).unwrap();
        let is_wanted = |&(id, artifact): &(usize, &Artifact)| match with.get("artifact-ids") {
            Some(ids) => ids.split(',').any(|wanted| wanted == id.to_string()),
            None => artifact.name == with["name"],
        };
        for (name, bytes) in (1..).zip(&self.artifacts).filter(is_wanted).flat_map(|(_, artifact)| &artifact.files) {
            fs::write(path.join(name), bytes).unwrap();
        }
        Variables::new()
    }

    fn expand_all(&self, table: &Value) -> Variables {
        let expand = |text: &str| {
            let mut pieces = text.split("${{ ");
            let start = pieces.next().unwrap().to_string();
            let pieces = pieces.map(|piece| piece.split_once(" }}").unwrap());
            pieces.fold(start, |text, (expression, rest)| text + &self.evaluate(expression) + rest)
        };
        let entries = table.as_object().into_iter().flatten();
        entries.map(|(name, value)| (name.clone(), value.as_str().map_or(value.to_string(), expand))).collect()
    }

    /// As much of GitHub's expression language as the templates use. False is the empty string.
    fn evaluate(&self, expression: &str) -> String {
        if let Some((form, value)) = expression.strip_prefix("format('").and_then(|it| it.split_once("', ")) {
            form.replace("{0}", &self.evaluate(value.trim_end_matches(')')))
        } else if let Some((left, right)) = expression.split_once(" || ") {
            Some(self.evaluate(left)).filter(|it| !it.is_empty()).unwrap_or_else(|| self.evaluate(right))
        } else if let Some((left, right)) = expression.split_once(" && ") {
            if self.evaluate(left).is_empty() { String::new() } else { self.evaluate(right) }
        } else if let Some((left, literal)) = expression.split_once(" == ") {
            if self.evaluate(left) == literal.trim_matches('\'') { "true".into() } else { String::new() }
        } else {
            self.context.get(expression).cloned().unwrap_or_default()
        }
    }
}

fn assignments(text: &str) -> impl Iterator<Item = (String, String)> {
    text.lines().map(|line| line.split_once('=').unwrap()).map(|(name, value)| (name.into(), value.into()))
}

pub fn pull_request(target: &str, head: &str) -> Variables {
    variables([
        ("github.event.pull_request.base.ref", target),
        ("github.event.pull_request.head.sha", head),
        ("github.event.pull_request.number", "7"),
        ("github.event.pull_request.head.ref", HOSTILE),
        ("github.event.pull_request.title", HOSTILE),
    ])
}

pub fn merge_group(parent: &str, head: &str) -> Variables {
    variables([
        ("github.event.merge_group.base_ref", "refs/heads/main"),
        ("github.event.merge_group.base_sha", parent),
        ("github.event.merge_group.head_sha", head),
    ])
}

#[test]
fn an_unsigned_branch_reaches_a_green_gate_then_a_queue_then_a_withdrawal() {
    let forge = Forge::new();
    let mut run = Run::new(&forge, "trusted", pull_request("main", &forge.offer()));
    run.all_jobs().blocks("approval-missing").says("::error title=approval-missing::");
    assert_eq!(run.context["needs.collect.result"], "success");

    forge.agree_and_sync();
    run.job("gate").blocks("review-missing");
    forge.accept_and_sync();
    run.job("gate").passes().says("verified");
    assert_eq!(run.context["needs.gate.outputs.outcome"], "verified");
    assert!(run.summary.contains("qa\\@example.com"), "{}", run.summary);

    run.context.insert("needs.collect.result".into(), "skipped".into());
    run.job("gate").exits(1).says("success skipped");

    let (parent, head) = forge.enqueue();
    let mut queued = Run::new(&forge, "trusted", merge_group(&parent, &head));
    queued.all_jobs().passes().says("verified");
    forge.withdraw();
    queued.job("gate").blocks("approval-withdrawn");
}

#[test]
fn a_stacked_request_is_judged_with_all_that_lands_with_it() {
    let forge = Forge::new();
    forge.take_through(SLUG);
    forge.git("switch --quiet --create upper");
    forge.write("tools/tidy.sh", "true\n");
    forge.draft_chore("tidy", r#"["tools/**"]"#);
    forge.approve("tidy", "spec", "product").passes();
    forge.approve("tidy", "plan", "architect").passes();
    forge.accept_chore("tidy");
    forge.run("sync").passes();
    let stacked_on = |trunk: &str| {
        let mut event = pull_request("feature", &forge.offer());
        event.insert("github.event.pull_request.stack.base.ref".into(), trunk.into());
        Run::new(&forge, "trusted", event)
    };
    let mut run = stacked_on("main");
    run.all_jobs().passes().says("verified").says("tidy").says(SLUG);
    stacked_on("release").job("produce").cannot_judge("into main only");
    forge.git("switch --quiet feature");
    forge.withdraw();
    run.job("gate").blocks("approval-withdrawn");
}

#[test]
fn a_long_branch_is_tested_in_parts_and_taken_by_id() {
    let forge = Forge::new();
    (0..55).for_each(|_| drop(forge.git("commit --quiet --allow-empty --message Think")));
    forge.split_plan();
    forge.agree_and_sync();
    let mut run = Run::new(&forge, "trusted", pull_request("main", &forge.offer()));
    run.workflow["jobs"]["produce"]["strategy"]["matrix"]["part"] = json!([1, 2]);
    run.job("produce").passes().says("part 2/2");
    let files = [("run-1.json".into(), b"another job's file of the same name".into())].into();
    run.artifacts.push(Artifact { name: "another".into(), files });
    run.job("collect").passes().says("attested");

    run.context.remove("needs.produce.outputs.part-2");
    run.job("collect").blocks("evidence-missing").says("part 2/2");
    for reported in ["", HOSTILE, "1\nids=3"] {
        run.context.insert("needs.produce.outputs.part-1".into(), reported.into());
        run.job("collect").cannot_judge("no artifact id");
    }
}

#[test]
fn no_tag_event_or_push_chooses_what_is_trusted() {
    let forge = Forge::new();
    let (exempt, head) = (forge.exempt_change(), forge.id("feature"));
    let mut run = Run::new(&forge, "trusted", pull_request("main", &exempt));
    run.all_jobs().passes().says("nothing here needs a signature");

    forge.git("push --quiet origin feature:refs/tags/main feature:refs/tags/countersign-policy");
    let holds_for = |template| {
        let gate = |event| {
            let mut run = Run::new(&forge, template, event);
            run.context.extend(variables([("needs.produce.result", "success"), ("needs.collect.result", "success")]));
            run.job("gate")
        };
        gate(pull_request("main", &exempt)).passes();
        gate(pull_request("main", &head)).exits(1).says("-missing]");
        gate(pull_request("feature", &head)).cannot_judge("into main only");
        gate(pull_request(HOSTILE, &head)).cannot_judge("into main only");
        gate(pull_request("main", HOSTILE)).cannot_judge("names no commit");
        gate(merge_group(HOSTILE, &head)).cannot_judge("names no commit");
    };
    holds_for("trusted");

    forge.git("switch --quiet countersign-policy");
    forge.edit("policy.toml", "docs/**", "**");
    forge.commit("Exempt everything");
    forge.git("push --quiet origin HEAD");
    run.job("gate").cannot_judge("pinned policy");
    run.workflow["env"]["BINARY_SHA256"] = "0".repeat(64).into();
    run.job("gate").cannot_judge("not the pinned one");
    run.workflow = serde_saphyr::from_str(include_str!("../../ci-templates/github/trusted.yml")).unwrap();
    run.job("gate").cannot_judge("Fill in");

    forge.git("switch --quiet feature");
    forge.unpublish_policy();
    holds_for("local");
}

#[test]
fn only_the_collector_is_given_the_key_or_may_write() {
    let workflow: Value = serde_saphyr::from_str(include_str!("../../ci-templates/github/trusted.yml")).unwrap();
    assert_eq!((&workflow["permissions"], &workflow["cache-mode"]), (&json!({}), &json!("none")));
    assert!(workflow["on"].get("pull_request").is_none());
    assert!(workflow["on"]["pull_request_target"]["types"].as_array().unwrap().contains(&"edited".into()));
    for (name, job) in workflow["jobs"].as_object().unwrap() {
        let text = job.to_string();
        assert_eq!(text.contains("secrets."), name == "collect");
        assert_eq!(job.get("environment").is_some(), name == "collect");
        assert_eq!(job["permissions"] == json!({ "contents": "read", "pull-requests": "read" }), name != "collect");
        assert_eq!(text.contains("git reset"), name == "produce");
    }
}

/// Runs `recheck.yml` where request 7 is at `head`. Also returns the jobs that it ran again, of which GitHub refuses 1.
pub fn recheck(forge: &Forge, head: &str, gate: (u64, &'static str)) -> (Outcome, Vec<String>) {
    let ((listener, api_url), (posted, reruns), head) = (server::listen(), mpsc::channel(), head.to_owned());
    server::serve(listener, move |request| {
        let check = |(id, name): (u64, &str), conclusion: &str| json!({ "id": id, "name": name, "conclusion": conclusion, "app": { "slug": "github-actions" } });
        let others = [check((8, gate.1), "failure"), check((9, "not-countersign-gate"), "success")];
        let main = json!({ "ref": "main" });
        let body = match request.path.split(['/', '?', '&']).skip(4).collect::<Vec<_>>()[..] {
            ["pulls", .., "page=1"] => json!([
                { "number": 5, "head": { "sha": head }, "base": { "ref": "release" }, "stack": null },
                { "number": 6, "head": { "sha": "aa", "ref": HOSTILE }, "base": main },
            ]),
            ["pulls", .., "page=2"] => {
                json!([{ "number": 7, "head": { "sha": head }, "base": { "ref": "lower" }, "stack": { "base": main } }])
            }
            ["commits", sha, .., "page=2"] if sha == head => json!({ "check_runs": [check(gate, "success")] }),
            ["commits", ..] => json!({ "check_runs": others }),
            ["actions", "jobs", id, "rerun"] => {
                posted.send(format!("{} {id}", request.method)).unwrap();
                return if id == "1" { "403 Forbidden\r\n\r\n" } else { "201 Created\r\n\r\n" }.into();
            }
            _ => panic!("no such call: {}", request.path),
        };
        let relation = if request.path.ends_with("page=1") { "next" } else { "first" };
        format!("200 OK\r\nLink: <elsewhere>; rel=\"{relation}\"\r\n\r\n{body}").into()
    });
    let outcome = Run::new(forge, "recheck", variables([("github.api_url", &api_url)])).job("recheck");
    (outcome, reruns.try_iter().collect())
}

#[test]
fn only_a_gate_whose_pass_no_longer_holds_is_run_again() {
    let forge = Forge::new();
    let head = forge.offer();
    forge.take_through(SLUG);
    forge.run("sync").passes();
    let reruns = |gate, code, said| {
        let (outcome, reruns) = recheck(&forge, &head, gate);
        outcome.exits(code).says(said);
        reruns
    };
    assert!(reruns((2, "countersign-gate"), 0, "verified").is_empty());
    forge.withdraw();
    assert_eq!(reruns((2, "countersign-gate"), 0, "approval-withdrawn"), ["POST 2"]);
    assert_eq!(reruns((1, "countersign-gate"), 1, "request 7 could not be run again"), ["POST 1"]);

    forge.git("push --quiet --delete origin countersign-policy");
    let (outcome, reruns) = recheck(&forge, &forge.exempt_change(), (2, "countersign-gate"));
    outcome.passes().says("on local records");
    assert!(reruns.is_empty());
}

#[test]
fn local_mode_reads_unsigned_records_from_the_ledger() {
    let forge = Forge::new();
    forge.unpublish_policy();
    let mut run = Run::new(&forge, "local", pull_request("main", &forge.offer()));
    run.job("gate").blocks("approval-missing");
    forge.agree_locally();
    run.job("gate").blocks("evidence-missing");
    forge.accept_locally();
    run.job("gate").passes().says("accepted:");
}

fn built<'a>(forge: &'a Forge, commit: &str) -> Run<'a> {
    let key = fs::read_to_string(forge.outside("release")).unwrap();
    let context = variables([("github.sha", commit), ("secrets.COUNTERSIGN_RELEASE_KEY", key.trim())]);
    let mut run = Run::new(forge, "release", context);
    run.job("build").passes();
    run
}

#[test]
fn only_the_files_of_a_signed_release_are_deployed() {
    let forge = Forge::new();
    built(&forge, &forge.id("feature")).job("sign").blocks("not-landed");
    let mut run = built(&forge, &forge.land());
    run.job("sign").passes().says("released").says(SLUG);
    let deploy = |change: Option<(&str, &str)>| {
        let mut deployment = Run::new(&forge, "deploy", Variables::new());
        deployment.artifacts.clone_from(&run.artifacts);
        if let Some((name, file)) = change {
            let artifact = deployment.artifacts.iter_mut().find(|it| it.name == name).unwrap();
            artifact.files.entry(file.into()).or_default().push(b'\n');
        }
        deployment.job("deploy")
    };
    deploy(None).passes().says("source.tar");
    deploy(Some(("dist", "source.tar"))).blocks("artifact-unlisted");
    deploy(Some(("dist", ".hidden"))).blocks("artifact-unlisted");
    deploy(Some(("countersign-release", "policy.toml"))).cannot_judge("pinned policy");

    let digests = run.artifacts.iter_mut().find(|it| it.name == "digests").unwrap();
    digests.files.get_mut("digests.txt").unwrap().extend(b"../built/digests.txt\n");
    run.job("sign").cannot_judge("not NAME@sha256:HEX");
    run.context.insert("needs.build.outputs.digests".into(), String::new());
    run.job("sign").cannot_judge("no artifact id");
    run.context.insert("inputs.commit".into(), HOSTILE.into());
    run.job("build").cannot_judge("full id");
    built(&forge, &forge.push_directly()).job("sign").blocks("step-unaccepted");
}

#[test]
fn the_job_that_builds_a_release_has_no_key_and_no_tag_starts_it() {
    let workflow: Value = serde_saphyr::from_str(include_str!("../../ci-templates/github/release.yml")).unwrap();
    assert_eq!(Vec::from_iter(workflow["on"].as_object().unwrap().keys()), ["workflow_dispatch"]);
    for (name, job) in workflow["jobs"].as_object().unwrap() {
        let text = job.to_string();
        assert_eq!([text.contains("secrets."), job.get("environment").is_some()], [name == "sign"; 2]);
        assert_eq!(text.contains("git switch"), name == "build");
        assert!(!job["permissions"].to_string().contains("write"));
    }
}
