//! The templates under `act` and `gitlab-ci-local`, against a private repository on a real Gitea. Jobs run on this
//! machine, with no container. Neither tool knows of permissions, environments or rulesets.

use std::{
    fs,
    ops::Deref,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    forge::*,
    gitea::{Gitea, User},
    server,
    support::*,
};

/// Stand-ins for the two actions that need GitHub's artifact store. Each run has one artifact.
const ACTIONS: [(&str, &str); 2] = [
    ("upload-artifact", r#"rm -rf "$STORE"; mkdir "$STORE"; cp "$PLACE" "$STORE""#),
    ("download-artifact", r#"cp -R "$STORE" "$PLACE""#),
];

/// The project, with its branch `feature` as request 1.
struct Hosted {
    forge: Forge,
    gitea: Gitea,
    reader: User,
    writer: User,
}

impl Deref for Hosted {
    type Target = Forge;

    fn deref(&self) -> &Forge {
        &self.forge
    }
}

impl Hosted {
    fn new() -> Self {
        let (forge, gitea) = (Forge::new(), Gitea::start());
        let (shop, reader, writer) = (gitea.repository("shop"), gitea.user("reader"), gitea.user("writer"));
        shop.add_writer(&writer);
        gitea.admin.call("PUT", &format!("{}/collaborators/reader", shop.home), json!({ "permission": "read" })).ok();
        forge.git("remote remove origin");
        shop.become_origin(&forge, &writer);
        forge.git("push --quiet origin feature countersign-policy");
        shop.open(&writer, "feature", "main");
        forge.name_test_command();
        Self { forge, gitea, reader, writer }
    }

    /// Commits a file to `feature`, and pushes it.
    fn push(&self, path: &str, content: &str) {
        self.commit_file(path, content);
        self.git("push --quiet origin feature");
    }

    fn path(&self, name: &str) -> String {
        self.outside(name).display().to_string()
    }

    /// Runs a GitHub template for one event. `toolchain` is a command to put at the marked place.
    fn act(&self, template: &str, (name, event): (&str, Value), token: &User, toolchain: &str) -> Outcome {
        let text = fs::read_to_string(self.outside(&format!("kit/ci-templates/github/{template}.yml"))).unwrap();
        // act refuses the first, and leaves the second empty.
        let text = text.replace("cache-mode: none", "").replace("${{ strategy.job-total }}", "1");
        let text = text.replace("# Install the project's toolchain", &format!("- run: {toolchain}\n#"));
        self.write("../act/workflow.yml", &text);
        self.write("../act/event.json", event.to_string());
        self.write("../.config/act/actrc", "");
        // Outside a repository, act warns at every step.
        self.at("act").after(|it| drop(it.git("init --quiet"))).commit("Run");
        let mut act = self.at("act").program("act", name);
        act.args([
            "--workflows",
            "workflow.yml",
            "--eventpath",
            "event.json",
            "--platform",
            "ubuntu-24.04=-self-hosted",
        ]);
        act.args(["--container-daemon-socket", "-", "--action-offline-mode", "--no-cache-server"]);
        act.args(["--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"]);
        for (action, script) in ACTIONS {
            let step = json!({ "shell": "bash", "run": script, "env": { "PLACE": "${{ inputs.path }}", "STORE": self.path("store") } });
            let runs = json!({ "using": "composite", "steps": [step] });
            let definition =
                json!({ "inputs": { "path": {} }, "outputs": { "artifact-id": { "value": "1" } }, "runs": runs });
            self.write(&format!("../{action}/action.yml"), definition.to_string());
            let used = text.split_whitespace().find(|word| word.starts_with(&format!("actions/{action}@")));
            act.args(used.map(|used| format!("--local-repository={used}={}", self.path(action))));
        }
        act.arg(format!("--env=GITHUB_SERVER_URL={}", self.gitea.url)).arg("--env=GITHUB_REPOSITORY=example/shop");
        // An API with nothing in it, in place of act's default, which is GitHub's own.
        let (listener, api_url) = server::listen();
        server::serve(listener, |_| "200 OK\r\n\r\n[]".into());
        act.args(["API", "GRAPHQL"].map(|name| format!("--env=GITHUB_{name}_URL={api_url}")));
        act.arg(format!("--secret=GITHUB_TOKEN={}", token.token));
        act.arg(format!("--secret=COUNTERSIGN_CI_KEY={}", fs::read_to_string(self.outside("ci")).unwrap()));
        act.env("ACT_DISABLE_VERSION_CHECK", "1").output().expect("act should be on PATH").into()
    }

    fn request_event(&self, name: &'static str) -> (&'static str, Value) {
        let [base, head] = ["main", "feature"].map(|name| json!({ "ref": name, "sha": self.id(name) }));
        (name, json!({ "action": "synchronize", "pull_request": { "number": 1, "base": base, "head": head } }))
    }

    /// What GitLab tells a merge request's pipeline.
    fn request_variables(&self, api_url: &str) -> Variables {
        variables([
            ("CI_SERVER_URL", &self.gitea.url),
            ("CI_API_V4_URL", api_url),
            ("CI_JOB_TOKEN", &self.reader.token),
            ("CI_PIPELINE_SOURCE", "merge_request_event"),
            ("CI_PIPELINE_ID", "7"),
            ("CI_PROJECT_PATH", "example/shop"),
            ("CI_COMMIT_SHA", &self.id("feature")),
            ("CI_MERGE_REQUEST_IID", "1"),
            ("CI_MERGE_REQUEST_EVENT_TYPE", "detached"),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &self.id("main")),
            ("CI_MERGE_REQUEST_PROJECT_ID", "1"),
            ("CI_MERGE_REQUEST_PROJECT_PATH", "example/shop"),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ])
    }

    /// A clone of `feature` for `gitlab-ci-local` to work in, with the templates beside the project's files.
    fn gitlab_folder(&self, name: &str) -> Project {
        let remote = self.git("remote get-url origin").replace(&self.writer.token, &self.reader.token);
        self.git(&format!("clone --quiet --template= --branch feature {remote} ../{name}"));
        let folder = self.at(name);
        Outcome::from(folder.program("cp", "-R ../kit/ci-templates .").output().unwrap()).passes();
        // Given an image, it puts the project under /builds, even with no container.
        folder.edit("ci-templates/gitlab/common.yml", "image: \"ci\"", "");
        folder.edit("ci-templates/gitlab/local.yml", "image: \"ci\"", "");
        // It reads a pattern as JavaScript does, and GitLab as RE2 does.
        folder.edit("ci-templates/gitlab/collector.yml", r"\A[0-9]*\z", "^[0-9]*$");
        folder.git("add ci-templates");
        folder
    }

    /// GitLab's API, as far as the collector needs it. A trigger runs `collector.yml` on what `guarded` produced.
    fn serve_collector(&self, guarded: &Project) -> String {
        let ((listener, api_url), trust) = (server::listen(), self.gitlab_folder("trust"));
        let secrets = variables([
            ("CI_SERVER_URL", &self.gitea.url),
            ("CI_API_V4_URL", &api_url),
            ("CI_PIPELINE_SOURCE", "trigger"),
            ("CI_COMMIT_BRANCH", "main"),
            ("CI_DEFAULT_BRANCH", "main"),
            ("LEDGER_TOKEN", &self.writer.token),
            ("COUNTERSIGN_CI_KEY", &self.path("ci")),
        ]);
        let (forge, guarded) = (self.forge.clone(), guarded.root.clone());
        server::serve(listener, move |request| {
            let body = match request.path.split(['/', '?']).skip(3).collect::<Vec<_>>()[..] {
                ["trigger", "pipeline"] => {
                    gitlab_ci_local(&trust, "collector", r#"--input 'pipeline="7"'"#, &secrets)
                        .passes()
                        .says("attested");
                    json!({ "web_url": "the collector's pipeline" }).to_string()
                }
                ["pipelines", "7"] => {
                    let (name, sha) = ("refs/merge-requests/1/head", forge.id("feature"));
                    json!({ "source": "merge_request_event", "ref": name, "sha": sha }).to_string()
                }
                ["pipelines", "7", "jobs", _] => json!([{ "id": 1, "name": "countersign-produce" }]).to_string(),
                ["jobs", "1", "artifacts", name] => fs::read_to_string(artifact(&guarded, name)).unwrap(),
                _ => panic!("no such call: {}", request.path),
            };
            format!("200 OK\r\n\r\n{body}").into()
        });
        api_url
    }
}

fn gitlab_ci_local(folder: &Project, template: &str, options: &str, variables: &Variables) -> Outcome {
    let options =
        format!("--file ci-templates/gitlab/{template}.yml --force-shell-executor --shell-isolation {options}");
    let mut runner = folder.program("gitlab-ci-local", &options);
    runner.args(variables.iter().map(|(name, value)| format!("--variable={name}={value}")));
    runner.output().expect("gitlab-ci-local should be on PATH").into()
}

fn artifact(folder: &Path, name: &str) -> PathBuf {
    let mut stored = walkdir::WalkDir::new(folder.join(".gitlab-ci-local/artifacts")).into_iter().flatten();
    stored.find(|entry| entry.file_name() == name).unwrap().into_path()
}

#[test]
fn under_act_a_signed_branch_with_lfs_files_passes_and_a_tampered_one_is_blocked() {
    let hosted = Hosted::new();
    hosted.git("lfs install");
    hosted.write("src/.gitattributes", "*.bin filter=lfs -text\n");
    hosted.push("src/logo.bin", "the real content\n");
    let toolchain = "grep -q 'real content' src/logo.bin";
    let run = || hosted.act("trusted", hosted.request_event("pull_request_target"), &hosted.writer, toolchain);
    run().exits(1).says("attested").says("error[approval-missing]");
    hosted.agree_and_sync();
    hosted.accept_and_sync();
    run().passes().says("verified");
    hosted.push("src/reset.py", "def reset():\n    return 200\n");
    run().exits(1).says("error[approval-stale]");
}

#[test]
fn under_gitlab_ci_local_a_signed_branch_passes_and_a_tampered_one_is_blocked() {
    let hosted = Hosted::new();
    let guarded = hosted.gitlab_folder("guarded");
    let api_url = hosted.serve_collector(&guarded);
    let run = |options| {
        let options = format!("--variable COLLECTOR_TRIGGER_TOKEN=trigger-token {options}");
        gitlab_ci_local(&guarded, "pipeline", &options, &hosted.request_variables(&api_url))
    };
    run("").exits(1).says("the collector's pipeline").says("error[approval-missing]");
    hosted.agree_and_sync();
    hosted.accept_and_sync();
    run("countersign-gate").passes().says("verified");
    hosted.push("src/reset.py", "def reset():\n    return 200\n");
    run("").exits(1).says("error[approval-stale]");
}

#[test]
fn with_no_policy_both_runners_report_on_a_forks_specs_and_judge_local_records() {
    let hosted = Hosted::new();
    hosted.act("specs", hosted.request_event("pull_request"), &hosted.reader, "test -f README.md").passes();
    let (folder, mut variables) = (hosted.gitlab_folder("guarded"), hosted.request_variables(&hosted.gitea.url));
    variables.insert("CI_MERGE_REQUEST_SOURCE_PROJECT_ID".into(), "2".into());
    let said = gitlab_ci_local(&folder, "specs", "", &variables).passes().all();
    assert!(!said.contains("countersign-specs-comment"), "{said}");
    for report in [hosted.outside("store/specs.md"), artifact(&folder.root, "countersign-specs.md")] {
        let report = fs::read_to_string(report).unwrap();
        assert!(report.contains("2/4 passing") && report.contains("| unapproved | src/reset.py"), "{report}");
    }

    hosted.unpublish_policy();
    hosted.agree_locally();
    hosted.accept_locally();
    hosted.act("local", hosted.request_event("pull_request_target"), &hosted.reader, "").passes().says("accepted:");
    gitlab_ci_local(&folder, "local", "", &variables).passes().says("accepted:");

    let recheck = |minutes: &str, visibility: &str| {
        let event = json!({ "schedule": format!("{minutes} * * * *"), "repository": { "visibility": visibility } });
        hosted.act("recheck", ("schedule", event), &hosted.reader, "").passes().all().contains("Run again")
    };
    assert_eq!(
        [recheck("22,37,52", "public"), recheck("22,37,52", "private"), recheck("7", "private")],
        [true, false, true]
    );
}

#[cfg(feature = "strength")]
#[test]
fn with_no_policy_both_runners_fail_a_request_that_hollows_out_a_test() {
    let hosted = Hosted::new();
    let outcomes = |folder: &str| {
        let (folder, variables) = (hosted.gitlab_folder(folder), hosted.request_variables(&hosted.gitea.url));
        let on_github =
            hosted.act("strength", hosted.request_event("pull_request"), &hosted.reader, "test -f README.md");
        [on_github, gitlab_ci_local(&folder, "strength", "", &variables)]
    };
    crate::strength::keep_a_criterion(&hosted);
    outcomes("kept").into_iter().for_each(|outcome| drop(outcome.passes().says("1 kept")));
    crate::strength::hollow_out(&hosted);
    outcomes("hollow").into_iter().for_each(|outcome| drop(outcome.exits(1).says("strength-regressed")));
}
