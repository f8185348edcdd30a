//! What the two forges have in common: a remote, the filled-in templates, and a fresh worker for each job.

use std::{
    collections::BTreeMap,
    fs,
    ops::Deref,
    sync::atomic::{AtomicUsize, Ordering},
};

use countersign::names::Digest;
use serde_json::Value;

use crate::{server, support::*};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_countersign");
/// A valid branch name that, if a shell ever read it, would leave a file in the home folder.
pub const HOSTILE: &str = "x\";touch$IFS$HOME/pwned;'$(touch$IFS$HOME/pwned)'`touch$IFS$HOME/pwned`";

/// What git 3 does by default. Every worker here has it, and the real runners have today's.
pub const GIT_3: [(&str, &str); 5] = [
    ("GIT_DEFAULT_HASH", "sha256"),
    ("GIT_DEFAULT_REF_FORMAT", "reftable"),
    ("GIT_CONFIG_COUNT", "1"),
    ("GIT_CONFIG_KEY_0", "safe.bareRepository"),
    ("GIT_CONFIG_VALUE_0", "explicit"),
];

pub type Variables = BTreeMap<String, String>;

pub fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Variables {
    pairs.map(|(name, value)| (name.into(), value.into())).into()
}

/// A developer's clone, on an unsigned branch `feature`, whose remote is the repository `example/shop`.
pub struct Forge {
    project: Project,
    pub server_url: String,
    /// Servers keep their copies until the process ends, so the first removes the files, which come to gigabytes.
    is_first: bool,
}

impl Clone for Forge {
    fn clone(&self) -> Self {
        Self { project: self.project.clone(), server_url: self.server_url.clone(), is_first: false }
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        if self.is_first {
            fs::remove_dir_all(self.outside("")).ok();
        }
    }
}

impl Deref for Forge {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Forge {
    pub fn new() -> Self {
        Self::around(Project::new())
    }

    pub fn around(project: Project) -> Self {
        let (listener, server_url) = server::listen();
        let forge = Self { project: project.clone(), server_url, is_first: true };
        server::serve(listener, move |request| server::git(&project, &request));
        forge.write(".countersign/config.toml", "exempt_paths = [\"docs/**\"]\n");
        // The tests fail if they can see a secret.
        let script =
            "! env | grep -e 'secret.token' -e 'PRIVATE.KEY' && mkdir -p build && cp tests/report.xml build/junit.xml";
        forge.write("tests/run.sh", script);
        forge.commit("Configure");
        forge.set_policy(&format!("exempt_paths = [\"docs/**\"]\nadopted_at = '{}'", forge.id("main")));
        forge.git("switch --quiet --orphan countersign-policy");
        forge.write("policy.toml", fs::read(forge.policy_path()).unwrap());
        forge.commit("Publish the policy");
        forge.git("switch --quiet main");
        forge.draft();
        let format = forge.git("rev-parse --show-object-format");
        forge.git(&format!(
            "init --quiet --bare --template= --initial-branch=main --object-format={format} ../origin.git"
        ));
        forge.publish();
        forge.fill_in_templates();
        forge
    }

    /// Unsigned records count only in a repository that has no policy.
    pub fn unpublish_policy(&self) {
        self.git("push --quiet --delete origin refs/heads/countersign-policy");
        self.git("branch --quiet -D countersign-policy");
    }

    pub fn fill_in_templates(&self) {
        fs::remove_dir_all(self.outside("kit")).ok();
        let digest = Digest::of(fs::read(PROGRAM).unwrap());
        let options = format!("--binary-url 'file://{PROGRAM}' --binary-sha256 {digest} --image ci");
        self.run(&format!("enterprise-init --out ../kit --trust-project example/trust {options}")).passes();
    }

    /// Has both `specs.yml` run the project's tests.
    pub fn name_test_command(&self) {
        for kind in ["github", "gitlab"] {
            self.edit(&format!("../kit/ci-templates/{kind}/specs.yml"), "REPLACE_WITH_TEST_COMMAND", "sh tests/run.sh");
        }
    }

    /// The last document of a template, as `enterprise-init` wrote it.
    pub fn template(&self, name: &str) -> Value {
        let text = fs::read_to_string(self.outside(&format!("kit/ci-templates/{name}"))).unwrap();
        serde_saphyr::from_str(text.rsplit("\n---\n").next().unwrap()).unwrap()
    }

    /// A worker that starts in a shallow clone of the candidate, with an empty folder of its own beside it.
    pub fn worker(&self) -> Worker {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("worker-{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let temp = self.outside(&format!("{name}-temp"));
        fs::create_dir(&temp).unwrap();
        Worker { clone: self.clone_as(&name, "--depth=1 --branch feature"), temp: temp.display().to_string() }
    }

    pub fn id(&self, revision: &str) -> String {
        self.git(&format!("rev-parse {revision}"))
    }

    /// Pushes `HEAD` to a ref that is no branch, as forges keep a fork's request or a queue's commit.
    pub fn offer(&self) -> String {
        self.git("push --quiet --force origin HEAD:refs/requests/head");
        self.id("HEAD")
    }

    pub fn agree_and_sync(&self) {
        self.agree(SLUG);
        self.run("sync").passes();
    }

    pub fn accept_and_sync(&self) {
        self.run("sync").passes();
        self.review(SLUG, REVIEW).passes();
        self.approve(SLUG, "acceptance --push", "qa").passes();
    }

    pub fn withdraw(&self) {
        self.run("withdraw password-reset acceptance --key ../qa --reason 'Links never lapse' --push").passes();
    }

    /// Queues `feature` behind a commit that could not pass itself. Returns that parent and the queue's commit.
    pub fn enqueue(&self) -> (String, String) {
        self.git("switch --quiet --detach main");
        self.write("ahead.txt", "The entry ahead\n");
        self.commit("Queue another change");
        self.git("merge --quiet --no-ff --no-edit feature");
        let commits = (self.id("HEAD^1"), self.offer());
        self.git("switch --quiet feature");
        commits
    }

    /// Takes `feature` through the chain, and fast-forwards the remote's `main` to it.
    pub fn land(&self) -> String {
        self.take_through(SLUG);
        self.run("sync").passes();
        self.git("push --quiet origin feature feature:main");
        self.id("feature")
    }

    /// Pushes a commit that nobody accepted to the remote's `main`.
    pub fn push_directly(&self) -> String {
        self.commit_file("src/pushed", "1");
        self.git("push --quiet origin HEAD:main");
        self.id("HEAD")
    }

    /// A commit on top of `main` that changes only an exempt path.
    pub fn exempt_change(&self) -> String {
        self.git("switch --quiet --detach main");
        self.write("docs/guide.md", "# Guide\n");
        self.commit("Add a guide");
        let head = self.offer();
        self.git("switch --quiet feature");
        head
    }

    /// Gives the plan a second command, for a second worker.
    pub fn split_plan(&self) {
        self.edit(PLAN_PATH, "- `sh tests/run.sh`", "- `sh tests/run.sh`\n- `sh tests/lint.sh`");
        self.write("tests/lint.sh", "sh -n tests/run.sh\n");
        self.commit("Check the syntax too");
    }

    /// Accepts the spec and the plan with no policy, and shares those records.
    pub fn agree_locally(&self) {
        let code = &self.run_local("proposal password-reset --format json").passes().json()["code"];
        self.run_local(&format!("accept {SLUG} proposal --code {code} --push")).passes();
    }

    /// Tests, reviews and accepts the result with no policy, and shares those records.
    pub fn accept_locally(&self) {
        self.test_and_review_locally();
        let code = &self.run_local("report password-reset --format json").passes().json()["code"];
        self.run_local(&format!("accept {SLUG} result --code {code} --push")).passes();
    }
}

pub struct Worker {
    pub clone: Project,
    pub temp: String,
}

impl Worker {
    /// Runs a script as both forges do: in bash, which stops at the first failure.
    pub fn bash(&self, script: &str, variables: &Variables) -> Outcome {
        let mut bash = self.clone.program("bash", "--noprofile --norc -eo pipefail -c");
        let outcome = bash.arg(script).env("TMPDIR", &self.temp).envs(GIT_3).envs(variables).output().unwrap().into();
        assert!(!self.clone.outside("pwned").exists(), "a shell read event text");
        outcome
    }

    /// Whether the job left this text in a file of its own, the verifier aside.
    pub fn left_on_disk(&self, text: &str) -> bool {
        let mut grep = self.clone.program("grep", "-rqF --exclude=countersign");
        grep.args([text, &self.temp, "."]).status().unwrap().success()
    }
}
