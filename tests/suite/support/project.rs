use std::{
    ffi::OsStr,
    fs,
    path::PathBuf,
    process::{Command, Stdio},
    sync::atomic::{AtomicUsize, Ordering},
    sync::{Arc, LazyLock},
};

use countersign::{names::Digest, platform::seal_environment};
use tempfile::TempDir;

use super::{image::Image, *};

/// Each is enrolled as `<name>@example.com`.
const SIGNERS: [(&str, &str); 6] = [
    ("product", "product"),
    ("architect", "engineering"),
    ("qa", "qa"),
    ("risk", "risk"),
    ("release", "release"),
    ("ci", "ci"),
];

/// A repository, with keys and a policy beside it. Commands get no environment but what is set here.
#[derive(Clone)]
pub struct Project {
    home: Arc<TempDir>,
    pub root: PathBuf,
}

impl Project {
    /// A project with one commit on `main`, and no delivery.
    pub fn new() -> Self {
        static NEW: LazyLock<Image> = LazyLock::new(|| Project::with_git_options("").image());
        Self::restore(&NEW)
    }

    pub fn with_git_options(options: &str) -> Self {
        let home = Arc::new(TempDir::new().unwrap());
        let project = Self { root: home.path().join("shop"), home };
        fs::create_dir(&project.root).unwrap();
        fs::write(project.outside(".gitconfig"), "[user]\nname = Dev\nemail = dev@example.com\n[gc]\nauto = 0\n")
            .unwrap();
        fs::write(project.policy_path(), "schema = 1\nversion = \"test-1\"\nrepository = \"example/shop\"\n").unwrap();
        SIGNERS.iter().for_each(|(name, role)| project.enroll(name, role));
        project.git(&format!("init --quiet --template= --initial-branch=main {options}"));
        project.write(".gitignore", "/build/\n");
        project.write("README.md", "# Shop\n");
        project.write("tests/run.sh", "mkdir -p build && cp tests/report.xml build/junit.xml\n");
        project.write("tests/report.xml", REPORT);
        project.commit("Start");
        project
    }

    /// The example delivery, committed on `feature`, with nothing signed.
    pub fn drafted() -> Self {
        static DRAFTED: LazyLock<Image> = LazyLock::new(|| Project::new().after(Project::draft).image());
        Self::restore(&DRAFTED)
    }

    /// The example delivery, taken through the chain and seen to pass.
    pub fn accepted() -> Self {
        static ACCEPTED: LazyLock<Image> =
            LazyLock::new(|| Project::drafted().after(|it| it.take_through(SLUG)).image());
        Self::restore(&ACCEPTED)
    }

    pub fn after(self, step: impl FnOnce(&Self)) -> Self {
        step(&self);
        self
    }

    /// A separate project in the same state, for trying one of several alternatives.
    pub fn copy(&self) -> Self {
        Self::restore(&self.image())
    }

    pub(super) fn image(&self) -> Image {
        Image::of(self.home.path())
    }

    pub(super) fn restore(image: &Image) -> Self {
        let home = Arc::new(TempDir::new().unwrap());
        image.write_to(home.path());
        Self { root: home.path().join("shop"), home }
    }

    pub fn draft(&self) {
        self.git("switch --quiet --create feature");
        self.write(SPEC_PATH, SPEC);
        self.write(PLAN_PATH, PLAN);
        self.write(LIVING_PATH, LIVING);
        self.write("src/reset.py", "def reset():\n    return 410\n");
        self.commit("Reset passwords");
    }

    pub fn take_through(&self, slug: &str) {
        self.agree(slug);
        self.accept(slug);
        self.merge_check().passes().says("verified");
    }

    /// Signs the spec and the plan.
    pub fn agree(&self, slug: &str) {
        self.approve(slug, "spec", "product").passes();
        self.approve(slug, "plan", "architect").passes();
    }

    /// Tests, reviews and accepts what is committed.
    pub fn accept(&self, slug: &str) {
        self.run_ci();
        self.review(slug, REVIEW).passes();
        self.approve(slug, "acceptance", "qa").passes();
    }

    pub fn test_and_review_locally(&self) {
        self.run_local("verify").passes();
        let subject = self.run_local("review password-reset --format json").passes().json()["subject"].clone();
        self.write("../review.md", REVIEW.replace("SUBJECT_FROM_THE_PACKET", subject.as_str().unwrap()));
        self.run_local("review password-reset --record ../review.md").passes();
    }

    pub fn run_ci(&self) {
        Outcome::from(self.command("verify").env("CI", "true").output().unwrap()).passes();
        self.run("attest --key ../ci --run-url https://ci.example.com/runs/1").passes();
    }

    /// `phase` may be followed by more options.
    pub fn approve(&self, slug: &str, phase: &str, signer: &str) -> Outcome {
        let name = phase.split(' ').next().unwrap();
        let offer = self.run(&format!("approval-subject {slug} {name} --format json"));
        // Where there is no subject, `approve` should be the one to say why.
        let subject =
            serde_json::from_str::<serde_json::Value>(&offer.stdout).unwrap()["subject"].as_str().map(String::from);
        let subject = subject.unwrap_or_else(|| "0".repeat(64));
        self.run(&format!("approve {slug} {phase} --key ../{signer} --subject {subject}"))
    }

    /// Records `text`, with the current subject put in.
    pub fn review(&self, slug: &str, text: &str) -> Outcome {
        let packet = self.run(&format!("review {slug} --format json")).passes().json();
        let text = text.replace("SUBJECT_FROM_THE_PACKET", packet["subject"].as_str().unwrap());
        fs::write(self.outside("review.md"), text).unwrap();
        self.run(&format!("review {slug} --record ../review.md"))
    }

    pub fn merge_check(&self) -> Outcome {
        self.run("merge-check --base main")
    }

    /// Runs Countersign under the policy, pinned as it is now. `arguments` are split as a shell would.
    pub fn run(&self, arguments: &str) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.local_command(arguments);
        let pin = Digest::of(fs::read(self.policy_path()).unwrap()).to_string();
        command.env("COUNTERSIGN_POLICY", self.policy_path()).env("COUNTERSIGN_POLICY_SHA256", pin);
        command
    }

    /// Runs Countersign with no policy.
    pub fn run_local(&self, arguments: &str) -> Outcome {
        self.local_command(arguments).output().unwrap().into()
    }

    pub fn local_command(&self, arguments: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_countersign"), arguments)
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        Outcome::from(self.program("git", arguments).output().unwrap()).passes().stdout.trim_end().into()
    }

    pub fn program(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.root).stdin(Stdio::null());
        seal_environment(&mut command).env("HOME", self.home.path());
        #[cfg(windows)]
        command.env("USERPROFILE", self.home.path());
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Replaces text that must be there. The path may lead outside, as in `../policy.toml`.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(old), "{old:?} is not in {path}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Each is numbered. Otherwise the same edit on two branches would be one commit, if made within a second.
    pub fn commit(&self, message: &str) {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        self.git("add --all");
        self.git(&format!("commit --quiet --allow-empty --message '{message}' --message {number}"));
    }

    /// A path beside the repository, which commands can reach as `../name`.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn policy_path(&self) -> PathBuf {
        self.outside("policy.toml")
    }

    /// Adds top-level settings to the policy. They may end in tables.
    pub fn set_policy(&self, settings: &str) {
        let policy = fs::read_to_string(self.policy_path()).unwrap();
        let (top, tables) = policy.split_at(policy.find("\n[").unwrap());
        fs::write(self.policy_path(), format!("{top}\n{settings}\n{tables}")).unwrap();
    }

    /// Makes the key `../name` and enrols it. `roles` are separated by spaces.
    pub fn enroll(&self, name: &str, roles: &str) {
        let roles: Vec<&str> = roles.split(' ').collect();
        let key = self.make_key(name);
        let entry =
            format!("\n[[signers]]\nidentity = \"{name}@example.com\"\nroles = {roles:?}\npublic_key = \"{key}\"\n");
        fs::write(self.policy_path(), fs::read_to_string(self.policy_path()).unwrap() + &entry).unwrap();
    }

    /// Makes the key `../name`, and returns its public half.
    pub fn make_key(&self, name: &str) -> String {
        Outcome::from(self.program("ssh-keygen", &format!("-q -t ed25519 -N '' -C '' -f ../{name}")).output().unwrap())
            .passes();
        fs::read_to_string(self.outside(&format!("{name}.pub"))).unwrap().trim().into()
    }

    /// Makes the bare remote `origin` at `../origin.git`, and pushes every branch to it.
    pub fn publish(&self) {
        self.git("init --quiet --bare --template= --initial-branch=main ../origin.git");
        self.git("remote add origin ../origin.git");
        self.git("push --quiet --all origin");
    }

    /// Another clone of `origin` at `../name`, with the same keys and policy.
    pub fn clone_as(&self, name: &str, options: &str) -> Self {
        self.git(&format!(
            "clone --quiet --template= {options} 'file://{}' ../{name}",
            self.outside("origin.git").display()
        ));
        Self { home: Arc::clone(&self.home), root: self.outside(name) }
    }
}
