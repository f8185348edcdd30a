//! `history`, `merge-check --stepwise` and `export`.

mod carried;
mod export;
mod formats;
mod forward;
mod landing;
mod lanes;
mod late;
mod limits;
#[cfg(unix)]
mod pack;
mod passkeys;
mod promotion;
mod random;
mod ratification;
mod readings;
mod steps;

use serde_json::Value;

use crate::support::*;

const EXEMPT: &str = "exempt_paths = [\"docs/**\"]";

/// A project on `main`, tagged `start`, whose living spec has room for edits that merge cleanly.
fn started() -> Project {
    let project = Project::new();
    project.set_policy(&format!("{EXEMPT}\nintegration = \"main\""));
    let requirements: String = ["ONE", "TWO", "THREE"].map(|id| requirement(id, 200)).concat();
    project.write(LIVING_PATH, format!("# auth\n{requirements}"));
    project.write("src/shared", "0\n");
    project.commit("Specify");
    project.git("tag start");
    project
}

fn requirement(id: &str, status: u16) -> String {
    format!(
        "\n### REQ-{id}: Answer\n\nThe system SHALL answer.\n\n#### AC-{id} [manual]: {id}\n\n- THEN {id} answers {status}\n"
    )
}

impl Project {
    fn branch(&self, name: &str, from: &str) {
        self.git(&format!("switch --quiet --create {name} {from}"));
    }

    fn switch(&self, branch: &str) {
        self.git(&format!("switch --quiet {branch}"));
    }

    fn push(&self, path: &str, text: &str) {
        self.write(path, text);
        self.commit(&format!("Write {path}"));
    }

    fn delete(&self, path: &str) {
        self.git(&format!("rm --quiet {path}"));
        self.commit(&format!("Delete {path}"));
    }

    fn describe(&self, slug: &str, field: &str, tasks: &str) {
        let folder = format!(".countersign/deliveries/{slug}");
        let front = format!("title: Do {slug}\nowner: dev@example.com\nticket: SHOP-{slug}\n{field}");
        self.write(&format!("{folder}/spec.md"), format!("---\n{front}\n---\n\n## Intent\n\nDo it.\n"));
        let verify = "## Final verification\n\nVerify:\n- `true`\n";
        self.write(&format!("{folder}/plan.md"), format!("---\nscope: [\"src/**\"]\n---\n\n{tasks}{verify}"));
    }

    fn documents(&self, slug: &str) {
        self.describe(slug, "kind: chore", "");
        self.commit(&format!("Describe {slug}"));
    }

    fn sign_off(&self, slug: &str) {
        self.agree(slug);
        self.accept_again(slug, "");
    }

    fn accept_again(&self, slug: &str, verdicts: &str) {
        self.run_ci();
        let review =
            format!("---\nsubject: SUBJECT_FROM_THE_PACKET\nreviewer: r@example.com\n---\n\n## Criteria\n\n{verdicts}");
        self.review(slug, &review).passes();
        self.approve(slug, "acceptance", "qa").passes();
    }

    /// An accepted branch of two commits, named after its delivery. It ends back on `base`.
    fn prepare(&self, slug: &str, base: &str, files: &[(&str, &str)]) {
        self.aim_at(base);
        self.branch(slug, base);
        self.documents(slug);
        files.iter().for_each(|(path, text)| self.write(path, text));
        self.commit(&format!("Do {slug}"));
        self.sign_off(slug);
        self.switch(base);
    }

    /// The same, for a delivery that edits one requirement in a commit of its own.
    fn prepare_requirement(&self, slug: &str, base: &str, id: &str) {
        self.aim_at(base);
        self.branch(slug, base);
        self.edit(LIVING_PATH, &requirement(id, 200), &requirement(id, 204));
        self.commit("Respecify");
        let tasks = format!("## Tasks\n\n### T1: Answer\n\nCovers: REQ-{id}\nManual: AC-{id}\n\n");
        self.describe(slug, &format!("capability: auth\nrequirements: [REQ-{id}]"), &tasks);
        self.push(&format!("src/{slug}"), slug);
        self.agree(slug);
        self.accept_again(slug, &format!("- AC-{id}: PASS. Sent a request and saw that it answers 204.\n"));
        self.switch(base);
    }

    fn aim_at(&self, base: &str) {
        let policy = std::fs::read_to_string(self.policy_path()).unwrap();
        let line = policy.lines().find(|line| line.starts_with("integration")).unwrap();
        self.edit("../policy.toml", line, &format!("integration = \"{base}\""));
    }

    fn merge(&self, branch: &str) {
        self.git(&format!("merge --quiet --no-ff --no-edit {branch}"));
    }

    fn squash(&self, branch: &str) {
        self.git(&format!("merge --quiet --squash {branch}"));
        self.commit(&format!("Squash {branch}"));
    }

    fn land(&self, slug: &str, base: &str, files: &[(&str, &str)]) {
        self.prepare(slug, base, files);
        self.merge(slug);
    }

    fn history(&self) -> Outcome {
        self.run("history --from start --to main")
    }

    /// Asserts the exit code and the steps of `main`, and returns the audit.
    #[track_caller]
    fn has_steps(&self, expected: &[&str]) -> Value {
        let is_blocked = expected.iter().any(|step| step.starts_with('!'));
        let audit = self.run("history --from start --to main --format json").exits(is_blocked.into()).json();
        assert_eq!(outline(&audit), expected, "{audit:#}");
        audit
    }
}

/// Each step as its shape, its commits if several, and its deliveries or own steps. `!` marks one that is blocked.
fn outline(audit: &Value) -> Vec<String> {
    let describe = |step: &Value| {
        let mark = if step["outcome"] == "blocked" { "!" } else { "" };
        let mut words = vec![format!("{mark}{}", step["shape"].as_str().unwrap())];
        words.extend((step["commits"] != 1).then(|| step["commits"].to_string()));
        words.extend(step["deliveries"].as_array().unwrap().iter().map(|it| it["slug"].as_str().unwrap().into()));
        words.extend(Some(outline(step)).filter(|it| !it.is_empty()).map(|it| format!("({})", it.join(", "))));
        words.join(" ")
    };
    audit["steps"].as_array().unwrap().iter().map(describe).collect()
}
