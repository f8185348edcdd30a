//! A team that builds one spec in parts, and lands them through the gate or past it.
//!
//! What should pass follows from the story alone: which tasks git shows on `main`, and what was signed or withdrawn.

use super::*;

const TASKS: [&str; 3] = ["T1", "T2", "T3"];

struct OpenPart {
    slug: String,
    task: &'static str,
    /// The requirement's wording when it was last accepted.
    accepted_on: Option<usize>,
}

struct Builders {
    tangle: Tangle,
    open: Vec<OpenPart>,
    /// The parts on `main` that have not been reverted.
    landed: Vec<OpenPart>,
    /// How often the requirement has been reworded, and the wording that product and engineering stand by.
    wording: usize,
    approved: Option<usize>,
    made: usize,
    /// How many parts passed, and how many were blocked.
    verdicts: [usize; 2],
}

impl Builders {
    fn is_free(&self, task: &str) -> bool {
        self.approved == Some(self.wording) && self.landed.iter().all(|part| part.task != task)
    }

    fn start_part(&mut self) {
        self.made += 1;
        let (slug, task) = (part(&self.made.to_string()), self.tangle.dice.pick(&TASKS));
        self.tangle.note(format!("start {slug} for {task}"));
        self.tangle.project.draft_part(&slug, task);
        let is_free = self.is_free(task);
        if is_free {
            self.tangle.project.accept_part(&slug);
        } else {
            self.tangle.project.merge_check().exits(1);
        }
        self.open.push(OpenPart { slug, task, accepted_on: is_free.then_some(self.wording) });
    }

    /// The gate and the audit must agree with the story, and with each other.
    fn offer(&mut self, at: usize) {
        let OpenPart { slug, task, accepted_on } = &self.open[at];
        let (slug, should_pass) = (slug.clone(), *accepted_on == Some(self.wording) && self.is_free(task));
        self.tangle.note(format!("offer {slug}, which should pass: {should_pass}"));
        let checked = self.tangle.project.run(&format!("merge-check --base main --head {slug}"));
        assert_eq!(checked.code, Some((!should_pass).into()), "{}\n{}", checked.stdout, self.tangle.story());
        self.verdicts[usize::from(!should_pass)] += 1;
        if should_pass {
            self.tangle.assert_lands_as_judged("main", &slug);
        } else if !self.tangle.dice.one_in(3) {
            return;
        }
        let (method, before) = (self.tangle.dice.pick(&METHODS[..4]), self.tangle.project.git("rev-parse main"));
        let landed = self.tangle.land(method, "main", &slug).unwrap();
        self.tangle.project.git(&format!("update-ref refs/heads/main {landed}"));
        let audit = self.tangle.project.run(&format!("history --from {before} --to main"));
        assert_eq!(audit.code, checked.code, "{}\n{}", audit.stdout, self.tangle.story());
        self.landed.push(self.open.remove(at));
    }

    fn revert(&mut self, at: usize) {
        let (slug, project) = (self.landed.remove(at).slug, &self.tangle.project);
        project.switch("main");
        project.describe(&format!("undo-{slug}"), &format!("kind: revert\nreverts: {slug}"), "");
        project.delete(&format!("src/{slug}.py"));
        self.tangle.note(format!("revert {slug}"));
    }

    fn do_anything(&mut self) {
        let choice = self.tangle.dice.below(12);
        self.tangle.note(format!("choice {choice}"));
        let project = &self.tangle.project;
        match choice {
            _ if self.approved != Some(self.wording) && choice.is_multiple_of(2) => {
                project.agree(SLUG);
                self.approved = Some(self.wording);
            }
            0..=4 if !self.open.is_empty() => {
                let at = self.tangle.dice.below(self.open.len());
                self.offer(at);
            }
            5 if !self.landed.is_empty() => {
                let at = self.tangle.dice.below(self.landed.len());
                self.revert(at);
            }
            6 => {
                project.switch("main");
                project.commit_edit(LIVING_PATH, "an emailed link", "an emailed link, and only an emailed link");
                self.wording += 1;
            }
            7 => {
                let (phase, signer) = self.tangle.dice.pick(&[("spec", "product"), ("plan", "architect")]);
                project.withdraw(phase, signer).passes();
                self.approved = None;
            }
            _ => self.start_part(),
        }
    }
}

#[test]
fn a_part_passes_exactly_while_its_task_is_open_and_its_parent_stands_as_signed() {
    let mut verdicts = [0; 2];
    for seed in seeds(3) {
        let (tangle, open, landed) = (Tangle::new(Project::spec_landed(), seed), Vec::new(), Vec::new());
        let mut team = Builders { tangle, open, landed, wording: 0, approved: Some(0), made: 0, verdicts };
        (0..16).for_each(|_| team.do_anything());
        verdicts = team.verdicts;
    }
    println!("parts that passed, and that were blocked: {verdicts:?}");
    assert!(!verdicts.contains(&0), "{verdicts:?}");
}
