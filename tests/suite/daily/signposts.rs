//! From `init` to a green `merge-check`, running nothing but what the last command printed.

use super::*;

/// A team that fills in placeholders, documents and reviews, and otherwise does as it is told.
struct Follower {
    project: Project,
    is_under_policy: bool,
    ran: Vec<String>,
}

impl Follower {
    /// Runs each printed command in turn, then those that the last of them printed.
    fn follow(mut self) -> (Vec<String>, String) {
        let mut commands = vec!["countersign init --client claude".to_owned()];
        while self.ran.len() < 60 {
            let mut said = String::new();
            for command in commands {
                said = self.run(&command);
                if command.contains("merge-check") {
                    return (self.ran, said);
                }
            }
            commands = said.lines().filter_map(|line| line.strip_prefix("  $ ")).map(String::from).collect();
            // With no terminal, `approve` names the command that shows what is to be signed.
            if said.contains("there is no terminal") {
                commands.extend(said.split('`').nth(1).map(String::from));
            }
            assert!(!commands.is_empty(), "a dead end after {:#?}:\n{said}", self.ran);
        }
        panic!("no end to {:#?}", self.ran);
    }

    fn run(&mut self, printed: &str) -> String {
        let project = &self.project;
        let placeholders = [
            ("SLUG", "reset"),
            ("TITLE", "Reset"),
            ("NAME", "auth"),
            ("--key FILE", "--key ../ci"),
            ("URL", "https://ci.example.com/1"),
            ("FILE", "../review.md"),
        ];
        let command =
            placeholders.iter().fold(printed.to_owned(), |command, (name, value)| command.replace(name, value));
        self.ran.push(command.clone());
        let Some(arguments) = command.strip_prefix("countersign ") else {
            return project.git(command.strip_prefix("git ").unwrap());
        };
        // Each signer has their own key set in git.
        for (phase, signer) in [("spec", "product"), ("plan", "architect"), ("acceptance", "qa")] {
            if arguments.starts_with(&format!("approve reset {phase}")) {
                project.git(&format!("config user.signingkey {}", project.outside(signer).display()));
            }
        }
        let outcome = if self.is_under_policy { project.run(arguments) } else { project.run_local(arguments) };
        let expected = if arguments.starts_with("approve") && !arguments.contains("--subject") { 2 } else { 0 };
        let said = outcome.exits(expected).all();
        if arguments.starts_with("new ") {
            self.write_the_delivery();
        } else if arguments == "review reset" {
            let template =
                said.lines().skip_while(|line| *line != "  ---").take_while(|line| !line.starts_with("Save"));
            let review: String =
                template.map(|line| format!("{}\n", line.strip_prefix("  ").unwrap_or(line))).collect();
            project.write(
                "../review.md",
                review.replace("reviewer: TBD", "reviewer: rita").replace(": TBD", ": PASS. src/reset.py:1"),
            );
        }
        said
    }

    fn write_the_delivery(&self) {
        let (project, plan) = (&self.project, ".countersign/deliveries/reset/plan.md");
        project.edit(
            ".countersign/deliveries/reset/spec.md",
            "## Intent\n",
            "## Intent\n\nA user resets a password.\n",
        );
        project.write(LIVING_PATH, read(project, LIVING_PATH).replace("TBD", "send 1 link"));
        project.edit(plan, "scope: []", "scope: [\"src/**\"]");
        project.edit(plan, "- TBD\n\nReport:", "- `sh tests/run.sh`\n\nReport: build/junit.xml");
        project.edit(plan, "TBD", "test_link_is_sent");
        project.write("src/reset.py", "def reset(): pass\n");
    }
}

#[test]
fn with_no_keys_and_gits_own_default_branch() {
    let project = Project::new();
    project.git("branch --move master");
    let (ran, said) = Follower { project, is_under_policy: false, ran: Vec::new() }.follow();
    assert!(said.starts_with("accepted:") && said.contains("reset: Reset"), "{said}");
    assert_eq!(ran.iter().filter(|command| command.starts_with("countersign accept")).count(), 2, "{ran:#?}");
}

#[test]
fn with_no_keys_and_a_remote_that_gets_the_records() {
    let project = Project::new();
    project.publish();
    project.git("remote set-head origin main");
    let (_, said) = Follower { project: project.clone(), is_under_policy: false, ran: Vec::new() }.follow();
    assert!(said.starts_with("accepted:") && said.contains("reset: Reset"), "{said}");
    project.git("push --quiet origin reset");
    project
        .clone_as("gate", "--branch reset")
        .run_local("merge-check --base origin/main")
        .passes()
        .says("reset: Reset");
}

#[test]
fn under_a_policy() {
    let (ran, said) = Follower { project: Project::new(), is_under_policy: true, ran: Vec::new() }.follow();
    assert!(said.starts_with("verified:") && said.contains("reset: Reset"), "{said}");
    assert_eq!(ran.iter().filter(|command| command.contains("--subject")).count(), 3, "{ran:#?}");
}

#[test]
fn a_printed_command_keeps_the_options_that_were_typed_once_each() {
    let project = Project::accepted();
    let said = project.run("status --base main --head feature").passes().stdout;
    let command = said.lines().find_map(|line| line.strip_prefix("  $ countersign ")).unwrap();
    assert_eq!(command, "merge-check --base main --head feature");
    project.run(command).passes();
}
