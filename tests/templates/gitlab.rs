//! The GitLab pipelines, on a stand-in for the runner and for the API calls that they make.

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::{
    forge::*,
    server::{self, READ_TOKEN, Request, WRITE_TOKEN},
    support::*,
};

/// A merge request pipeline, whose id is 7.
#[derive(Clone)]
pub struct Pipeline {
    forge: Forge,
    variables: Variables,
    /// The name and the artifact of each job that passed. Its id is its place here.
    passed: Arc<Mutex<Vec<(String, String)>>>,
}

impl Pipeline {
    pub fn new(forge: &Forge, kind: &str, head: &str) -> Self {
        let (listener, api_url) = server::listen();
        let source = if kind == "detached" { String::new() } else { forge.id("feature") };
        let variables = variables([
            ("CI_SERVER_URL", &forge.server_url),
            ("CI_API_V4_URL", &api_url),
            ("CI_JOB_TOKEN", READ_TOKEN),
            ("CI_PROJECT_PATH", "example/shop"),
            ("CI_PIPELINE_ID", "7"),
            ("CI_COMMIT_SHA", head),
            ("CI_COMMIT_REF_NAME", HOSTILE),
            ("CI_MERGE_REQUEST_IID", "7"),
            ("CI_MERGE_REQUEST_TITLE", HOSTILE),
            ("CI_MERGE_REQUEST_EVENT_TYPE", kind),
            ("CI_MERGE_REQUEST_PROJECT_PATH", "example/shop"),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", HOSTILE),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &source),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ]);
        let pipeline = Self { forge: forge.clone(), variables, passed: Arc::default() };
        let api = pipeline.clone();
        server::serve(listener, move |request| format!("200 OK\r\n\r\n{}", api.answer(&request)).into());
        pipeline
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut changed = self.clone();
        changed.variables.insert(name.into(), value.into());
        changed
    }

    fn job(&self, file: &str, name: &str) -> Outcome {
        let worker = self.forge.worker();
        let root = &worker.clone.root;
        let script = script(&self.forge, file, name);
        let outcome = worker.bash(&script, &self.with("CI_PROJECT_DIR", &root.display().to_string()).variables);
        assert!(!worker.left_on_disk("secret-token") && !worker.left_on_disk("PRIVATE KEY"));
        let job = &self.forge.template(&format!("gitlab/{file}.yml"))[name];
        if let (Some(0), Some(path)) = (outcome.code, job["artifacts"]["paths"][0].as_str()) {
            let name = format!("{name} {}/{}", self.variables["CI_NODE_INDEX"], self.variables["CI_NODE_TOTAL"]);
            self.passed.lock().unwrap().push((name, fs::read_to_string(root.join(path)).unwrap()));
        }
        outcome
    }

    pub fn produce(&self, index: &str, total: &str) -> Outcome {
        self.with("CI_NODE_INDEX", index).with("CI_NODE_TOTAL", total).job("pipeline", "countersign-produce")
    }

    pub fn request(&self) -> Outcome {
        self.with("COLLECTOR_TRIGGER_TOKEN", "trigger-token").job("pipeline", "countersign-request")
    }

    pub fn gate(&self) -> Outcome {
        self.job("pipeline", "countersign-gate")
    }

    /// The trust project's pipeline, which knows nothing of the merge request but its input.
    fn collect(&self, pipeline: &str) -> Outcome {
        let mut collector = self.with("LEDGER_TOKEN", WRITE_TOKEN).with("PIPELINE_ID", pipeline);
        collector.variables.retain(|name, _| !name.starts_with("CI_") || name.ends_with("_URL"));
        for (name, file) in [("COUNTERSIGN_CI_KEY", "ci"), ("COUNTERSIGN_COLLECTOR_KEY", "collector")] {
            let key = Some(self.forge.outside(file)).filter(|key| key.exists());
            collector.variables.extend(key.map(|key| (name.into(), key.display().to_string())));
        }
        collector.job("collector", "countersign-collect")
    }

    fn answer(&self, request: &Request) -> String {
        if let Some(path) = request.path.strip_prefix("/projects/example%2Fshop/") {
            assert_eq!(request.header("Authorization"), format!("Bearer {WRITE_TOKEN}"));
            return self.read(path);
        }
        assert_eq!((&*request.method, &*request.path), ("POST", "/projects/example%2Ftrust/trigger/pipeline"));
        let form = String::from_utf8_lossy(&request.body);
        let field = |name| form.split(&format!("name=\"{name}\"")).nth(1).unwrap().split("\r\n\r\n").nth(1).unwrap();
        let field = |name| field(name).lines().next().unwrap();
        assert_eq!((field("token"), field("ref")), ("trigger-token", "main"));
        self.collect(field("inputs[pipeline]")).passes();
        json!({ "id": 1, "web_url": "https://gitlab.example.com/example/trust/-/pipelines/1" }).to_string()
    }

    fn read(&self, path: &str) -> String {
        let (passed, sha) = (self.passed.lock().unwrap(), &self.variables["CI_COMMIT_SHA"]);
        let own_head = &self.variables["CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"];
        let name = format!("refs/merge-requests/7/{}", if own_head.is_empty() { "head" } else { "train" });
        match path.split(['/', '?']).collect::<Vec<_>>()[..] {
            ["pipelines", "7"] => json!({ "source": "merge_request_event", "ref": name, "sha": sha }).to_string(),
            ["pipelines", _] => json!({ "source": "parent_pipeline", "ref": name, "sha": sha }).to_string(),
            ["merge_requests", "7"] => json!({ "sha": own_head }).to_string(),
            ["pipelines", "7", "jobs", _] => {
                Value::from_iter(passed.iter().enumerate().map(|(id, (name, _))| json!({ "id": id, "name": name })))
                    .to_string()
            }
            ["jobs", id, "artifacts", "countersign-run.json"] => passed[id.parse::<usize>().unwrap()].1.clone(),
            _ => panic!("no such call: {path}"),
        }
    }
}

/// All that a job's shell runs.
pub fn script(forge: &Forge, file: &str, name: &str) -> String {
    let (job, common) = (&forge.template(&format!("gitlab/{file}.yml"))[name], forge.template("gitlab/common.yml"));
    let inherited = &common[job["extends"].as_str().unwrap_or_default()];
    let blocks = [&inherited["before_script"], &job["before_script"], &job["script"]]
        .into_iter()
        .filter_map(Value::as_array)
        .flatten();
    let script: String = blocks.map(|block| block.as_str().unwrap()).collect();
    assert!(!script.is_empty() && !script.contains("$[["), "an input would be pasted into {name}");
    script
}

#[test]
fn an_unsigned_branch_reaches_a_green_gate_then_a_train_then_a_withdrawal() {
    let forge = Forge::new();
    let pipeline = Pipeline::new(&forge, "detached", &forge.offer());
    pipeline.produce("1", "1").passes();
    pipeline.request().passes().says("example/trust/-/pipelines/1");
    pipeline.gate().blocks("approval-missing");

    forge.agree_and_sync();
    pipeline.gate().blocks("review-missing");
    forge.accept_and_sync();
    pipeline.gate().passes().says("verified");

    let train = Pipeline::new(&forge, "merge_train", &forge.enqueue().1);
    train.gate().blocks("evidence-stale");
    train.produce("1", "1").passes();
    train.request().passes();
    train.gate().passes().says("verified");
    // Were this merge commit the candidate's own, its first parent would hide whatever the candidate chose.
    let own_merge = train.with("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &train.variables["CI_COMMIT_SHA"]);
    own_merge.gate().blocks("out-of-scope").says("ahead.txt");

    forge.withdraw();
    train.gate().blocks("approval-withdrawn");
}

#[test]
fn a_repository_of_sha256_objects_passes_too() {
    let forge = Forge::around(Project::with_git_options("--object-format=sha256"));
    forge.agree_and_sync();
    let pipeline = Pipeline::new(&forge, "detached", &forge.offer()).with("GIT_DEFAULT_HASH", "sha1");
    pipeline.produce("1", "1").passes();
    pipeline.request().passes();
    forge.accept_and_sync();
    pipeline.gate().passes().says("verified");
}

#[test]
fn a_refused_trigger_says_why_at_once() {
    let forge = Forge::new();
    forge.agree_and_sync();
    let pipeline = Pipeline::new(&forge, "detached", &forge.offer());
    for (message, said) in [
        (json!({ "base": ["Insufficient permissions to set pipeline variables"] }), "keep them forbidden"),
        (json!("404 Not Found"), "did not start the collector: {\"message\":\"404 Not Found"),
    ] {
        let (listener, api_url) = server::listen();
        server::serve(listener, move |_| format!("400 Bad Request\r\n\r\n{}", json!({ "message": message })).into());
        pipeline.with("CI_API_V4_URL", &api_url).request().cannot_judge(said);
    }
}

/// GitLab drops a job's default of "branches and tags only" if the pipeline has `workflow:rules`. The last include wins.
#[test]
fn the_projects_own_jobs_run_under_workflow_rules_that_it_can_replace() {
    let forge = Forge::new();
    let includes = &forge.template("gitlab/pipeline.yml")["project"]["trigger"]["include"];
    assert_eq!(
        (&includes[0]["project"], &includes[1]),
        (&json!("example/trust"), &json!({ "local": ".gitlab-ci.yml" }))
    );
    let first = forge.template(includes[0]["file"].as_str().unwrap().strip_prefix("ci-templates/").unwrap());
    assert_eq!(first, json!({ "workflow": { "rules": [{ "when": "always" }] } }));
}

#[test]
fn the_collector_takes_only_every_part_of_a_merge_request_pipeline() {
    let forge = Forge::new();
    forge.split_plan();
    forge.agree_and_sync();
    let pipeline = Pipeline::new(&forge, "detached", &forge.offer());
    pipeline.passed.lock().unwrap().push(("countersign-produce-too".into(), "another job's file".into()));
    pipeline.collect("7").cannot_judge("No producer");
    pipeline.produce("1", "2").passes();
    pipeline.collect("7").blocks("evidence-missing").says("part 2/2");
    pipeline.produce("2", "2").passes();
    pipeline.collect("7").passes().says("attested");
    pipeline.collect("8").cannot_judge("not a merge request's");
    pipeline.collect(HOSTILE).cannot_judge("input is not");
}

#[test]
fn no_tag_fork_target_or_variable_chooses_what_is_trusted() {
    let forge = Forge::new();
    let exempt = Pipeline::new(&forge, "detached", &forge.exempt_change());
    exempt.produce("1", "1").passes();
    exempt.request().passes();
    exempt.with("COUNTERSIGN_POLICY_SHA256", "0").with("target_branch", "feature").gate().passes();
    exempt.with("CI_PROJECT_PATH", "fork/shop").gate().cannot_judge("A fork's pipeline");

    forge.git("push --quiet origin feature:refs/tags/main");
    for file in ["pipeline", "local"] {
        if file == "local" {
            exempt.job(file, "countersign-gate").cannot_judge("unsigned records do not count");
            forge.unpublish_policy();
        }
        let gate = |name, value| exempt.with(name, value).job(file, "countersign-gate");
        gate("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main").passes();
        gate("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", HOSTILE).cannot_judge("into main only");
        exempt.with("CI_COMMIT_SHA", &forge.id("feature")).job(file, "countersign-gate").exits(1).says("-missing]");
    }
}

#[test]
fn local_mode_reads_unsigned_records_from_the_ledger() {
    let forge = Forge::new();
    forge.unpublish_policy();
    let pipeline = Pipeline::new(&forge, "detached", &forge.offer());
    pipeline.job("local", "countersign-gate").blocks("approval-missing");
    forge.agree_locally();
    pipeline.job("local", "countersign-gate").blocks("evidence-missing");
    forge.accept_locally();
    pipeline.job("local", "countersign-gate").passes().says("accepted:");
}

#[test]
fn every_script_passes_shellcheck() {
    let forge = Forge::new();
    let mut checked = 0;
    for file in ["collector", "deploy", "local", "pipeline", "release", "specs", "strength"] {
        let template = forge.template(&format!("gitlab/{file}.yml"));
        let has_script = |job: &Value| job.get("script").or(job.get("before_script")).is_some();
        for (name, _) in template.as_object().unwrap().iter().filter(|(_, job)| has_script(job)) {
            let mut shellcheck = Command::new("shellcheck");
            shellcheck.args(["--shell=bash", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut child = shellcheck.spawn().unwrap();
            child.stdin.take().unwrap().write_all(script(&forge, file, name).as_bytes()).unwrap();
            Outcome::from(child.wait_with_output().unwrap()).passes();
            checked += 1;
        }
    }
    assert_eq!(checked, 10);
}

/// Runs `release.yml` on the guarded project's job 9. The worker is left with the job's artifacts.
fn release(forge: &Forge, job: &Value, digests: &str) -> (Outcome, Worker) {
    let ((listener, api_url), job, digests) = (server::listen(), job.to_string(), digests.to_owned());
    server::serve(listener, move |request| {
        assert_eq!(request.header("Authorization"), format!("Bearer {READ_TOKEN}"));
        let body = match request.path.strip_prefix("/projects/example%2Fshop/jobs/9") {
            Some("") => &job,
            Some("/artifacts/digests.txt") => &digests,
            _ => panic!("no such call: {}", request.path),
        };
        format!("200 OK\r\n\r\n{body}").into()
    });
    let worker = forge.worker();
    let variables = variables([
        ("CI_SERVER_URL", &forge.server_url),
        ("CI_API_V4_URL", &api_url),
        ("CI_PROJECT_DIR", &worker.clone.root.display().to_string()),
        ("LEDGER_TOKEN", READ_TOKEN),
        ("COUNTERSIGN_RELEASE_KEY", &forge.outside("release").display().to_string()),
        ("JOB_ID", "9"),
    ]);
    let outcome = worker.bash(&script(forge, "release", "countersign-release"), &variables);
    assert!(!worker.left_on_disk("secret-token") && !worker.left_on_disk("PRIVATE KEY"));
    (outcome, worker)
}

#[test]
fn only_the_files_of_a_signed_release_are_deployed() {
    let forge = Forge::new();
    let job = |commit: String| json!({ "name": "release-build", "status": "success", "tag": true, "commit": { "id": commit } });
    let builder = forge.worker();
    builder.clone.write("dist/shop.tar", "built");
    let mut comments = include_str!("../../ci-templates/gitlab/release.yml").lines();
    builder.bash(comments.find_map(|line| line.strip_prefix("#   ")).unwrap(), &Variables::new()).passes();
    let digests = &fs::read_to_string(builder.clone.root.join("digests.txt")).unwrap();
    release(&forge, &job(forge.id("feature")), digests).0.blocks("not-landed");

    let landed = job(forge.land());
    let (signed, worker) = release(&forge, &landed, digests);
    signed.passes().says("released");
    fs::remove_dir_all(worker.clone.root.join(".git")).unwrap();
    let deploy_on =
        |server| worker.bash(&script(&forge, "deploy", ".countersign-deploy"), &variables([("CI_SERVER_URL", server)]));
    let deploy = || deploy_on(&forge.server_url);
    deploy().exits(1).says("dist");
    worker.clone.write("dist/shop.tar", "built");
    deploy().passes().says("verified");
    deploy_on("https://staging.example.com").blocks("release-foreign");
    worker.clone.write("dist/deeper/.hidden", "");
    deploy().blocks("artifact-unlisted");
    worker.clone.edit("signed/policy.toml", "docs/**", "**");
    deploy().cannot_judge("pinned policy");

    for (field, value) in [("name", json!("test")), ("status", json!("failed")), ("tag", json!(false))] {
        let mut other = landed.clone();
        other[field] = value;
        release(&forge, &other, digests).0.cannot_judge("not a release-build");
    }
    release(&forge, &landed, ".git/config\n").0.cannot_judge("not NAME@sha256:HEX");
    release(&forge, &job(forge.push_directly()), digests).0.blocks("step-unaccepted");
}
