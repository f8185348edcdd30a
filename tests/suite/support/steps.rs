//! Steps that many of the gate's cases share.

use std::{fs, process::Command};

use super::*;

pub const ATTEST: &str = "attest --key ../ci --run-url https://ci.example.com/runs/1";
pub const CONFIG_PATH: &str = ".countersign/config.toml";
/// A requirement that the example delivery does not list.
pub const SIGN_IN: &str = "### REQ-AUTH-002: Sign in\n\nThe system SHALL admit a user.\n\n\
    #### AC-AUTH-002: A user signs in\n\n- THEN the system answers 200\n";
/// The review of a delivery that lists no requirement.
pub const CHORE_REVIEW: &str =
    "---\nsubject: SUBJECT_FROM_THE_PACKET\nreviewer: reviewer@example.com\n---\n\n## Criteria\n\n## Findings\n";

impl Project {
    /// The example delivery, drafted on a base that has these files.
    pub fn drafted_on(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        files.iter().for_each(|(path, content)| project.write(path, content));
        project.commit("Prepare");
        project.after(Self::draft)
    }

    /// Commits a delivery that lists no requirement, with whatever else is in the work tree.
    pub fn draft_chore(&self, slug: &str, scope: &str) {
        let folder = format!(".countersign/deliveries/{slug}");
        let spec = "---\ntitle: Chore\nkind: chore\nowner: dev@example.com\n---\n\n## Intent\n\nKeep it in order.\n";
        self.write(&format!("{folder}/spec.md"), spec);
        let verification = "## Final verification\n\nVerify:\n- `sh tests/run.sh`\n";
        self.write(&format!("{folder}/plan.md"), format!("---\nscope: {scope}\n---\n\n{verification}"));
        self.commit("Do a chore");
    }

    pub fn accept_chore(&self, slug: &str) {
        self.run_ci();
        self.review(slug, CHORE_REVIEW).passes();
        self.approve(slug, "acceptance", "qa").passes();
    }

    #[track_caller]
    pub fn commit_edit(&self, path: &str, old: &str, new: &str) {
        self.edit(path, old, new);
        self.commit("Edit");
    }

    pub fn commit_file(&self, path: &str, content: impl AsRef<[u8]>) {
        self.write(path, content);
        self.commit("Write");
    }

    /// Runs `step`, which makes its own commits, on `main`, and comes back.
    pub fn on_main(&self, step: impl FnOnce(&Self)) {
        self.git("switch --quiet main");
        step(self);
        self.git("switch --quiet -");
    }

    /// Makes `path` a symbolic link, in place of any file there.
    #[cfg(unix)]
    pub fn link(&self, path: &str, target: &str) {
        let (place, staged) = (self.root.join(path), self.outside("staged-link"));
        std::os::unix::fs::symlink(target, &staged).and_then(|()| fs::rename(staged, place)).unwrap();
    }

    /// Gives an enrolled signer other settings than the one role they started with.
    #[track_caller]
    pub fn change_signer(&self, role: &str, settings: &str) {
        self.edit("../policy.toml", &format!("roles = [\"{role}\"]"), settings);
    }

    /// Enrols a key that `ssh-keygen` did not make here.
    pub fn enroll_key(&self, name: &str, role: &str, key: &str) {
        let identity = format!("identity = \"{name}@example.com\"");
        self.set_policy(&format!("[[signers]]\n{identity}\nroles = [\"{role}\"]\npublic_key = \"{key}\""));
    }

    /// The repository at `../name`, with the same keys and policy.
    pub fn at(&self, name: &str) -> Self {
        let mut other = self.clone();
        other.root = self.outside(name);
        other
    }

    /// Like [`Self::command`], in a shell that first runs `prelude`.
    #[cfg(unix)]
    pub fn in_shell(&self, prelude: &str, arguments: &str) -> Command {
        let (inner, mut shell) = (self.command(arguments), self.program("sh", "-c"));
        shell.arg(format!("{prelude}; exec \"$0\" \"$@\"")).arg(inner.get_program()).args(inner.get_args());
        shell.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell
    }

    pub fn public_key(&self, name: &str) -> String {
        fs::read_to_string(self.outside(&format!("{name}.pub"))).unwrap().trim().into()
    }

    pub fn subject_of(&self, phase: &str) -> String {
        let offer = self.run(&format!("approval-subject {SLUG} {phase} --format json")).passes().json();
        offer["subject"].as_str().unwrap().into()
    }

    pub fn withdraw(&self, phase: &str, signer: &str) -> Outcome {
        self.run(&format!("withdraw {SLUG} {phase} --key ../{signer} --reason 'Second thoughts'"))
    }
}
