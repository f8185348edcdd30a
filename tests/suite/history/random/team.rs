//! A team that signs deliveries and lands them, through the gate or past it.

use super::{tangle::REQUIREMENTS, *};

const CONTRACT_PATH: &str = ".countersign/contract.md";
const FORBIDDEN: &str = "src/c";

struct Team {
    tangle: Tangle,
    /// The deliveries' branches, each with the branch that it was made from and the requirement that it lists.
    branches: Vec<(String, String, Option<&'static str>)>,
    /// What git showed of each delivery whenever QA accepted it.
    accepted: BTreeMap<String, Vec<Edits>>,
    /// Those that were withdrawn, or have been on `main`. QA signs neither again, so neither may land there.
    barred: BTreeSet<String>,
    greens: [usize; 3],
}

fn deliveries_added(edits: &Edits) -> Vec<String> {
    let added = edits.iter().filter(|(_, [old, _])| old.is_none());
    added
        .filter_map(|(path, _)| Some(path.strip_prefix(".countersign/deliveries/")?.strip_suffix("/spec.md")?.into()))
        .collect()
}

/// Whether `links`, in some order and with none left out, lead from `from` to `to`. Two that are alike may be one.
fn leads(
    from: &Option<String>,
    to: &Option<String>,
    links: &[&[Option<String>; 2]],
    used: &[&[Option<String>; 2]],
) -> bool {
    let next = |at: usize| {
        let rest = [&links[..at], &links[at + 1..]].concat();
        links[at][0] == *from && leads(&links[at][1], to, &rest, &[used, &[links[at]]].concat())
    };
    (from == to && links.iter().all(|link| used.contains(link))) || (0..links.len()).any(next)
}

impl Team {
    fn new(project: Project, seed: usize) -> Self {
        project.git("branch develop");
        let (branches, accepted, barred, greens) = Default::default();
        Self { tangle: Tangle::new(project, seed), branches, accepted, barred, greens }
    }

    fn open(&mut self, from: &str) -> String {
        let (slug, tangle) = (format!("d{}", self.branches.len()), &mut self.tangle);
        tangle.note(format!("open {slug} on {from}"));
        tangle.project.branch(&slug, from);
        let id = tangle.dice.one_in(3).then(|| tangle.dice.pick(&REQUIREMENTS));
        let id = id.filter(|id| tangle.contents("HEAD").contains_key(&format!("REQ-{id}")));
        match id {
            None => tangle.project.describe(&slug, "kind: chore", ""),
            Some(id) => {
                tangle.change(id);
                let is_kept = std::fs::read_to_string(tangle.project.root.join(LIVING_PATH)).unwrap().contains(id);
                let manual = if is_kept { format!("Manual: AC-{id}\n") } else { String::new() };
                let tasks = format!("## Tasks\n\n### T1: Answer\n\nCovers: REQ-{id}\n{manual}\n");
                tangle.project.describe(&slug, &format!("capability: auth\nrequirements: [REQ-{id}]"), &tasks);
            }
        }
        for _ in 0..=tangle.dice.below(2) {
            tangle.edit_file();
            tangle.commit();
        }
        self.branches.push((slug.clone(), from.into(), id));
        slug
    }

    /// Takes a delivery as far through the chain as it will go.
    fn sign(&mut self, slug: &str) -> bool {
        let (_, base, id) = self.branches.iter().find(|(name, ..)| name == slug).unwrap().clone();
        let Some(edits) = self.tangle.try_git(&format!("switch {slug}")).then(|| self.tangle.branch_edits(&base, slug))
        else {
            return false;
        };
        let project = &self.tangle.project;
        let run = |command: &str| project.run(&format!("{command} --base {base}"));
        let subject = |command: &str| {
            let printed: Value = serde_json::from_str(&run(&format!("{command} --format json")).stdout).unwrap();
            printed["subject"].as_str().unwrap_or_default().to_owned()
        };
        let approve = |phase: &str, key: &str| {
            let subject = subject(&format!("approval-subject {slug} {phase}"));
            run(&format!("approve {slug} {phase} --key ../{key} --subject {subject}")).code == Some(0)
        };
        let review = || {
            let kept = id.filter(|id| self.tangle.contents(slug).contains_key(&format!("REQ-{id}")));
            let verdicts =
                kept.map(|id| format!("- AC-{id}: PASS. Sent a request and saw the answer.\n")).unwrap_or_default();
            let front = format!("subject: {}\nreviewer: r@example.com", subject(&format!("review {slug}")));
            project.write("../review.md", format!("---\n{front}\n---\n\n## Criteria\n\n{verdicts}"));
            run(&format!("review {slug} --record ../review.md")).code.is_some()
        };
        let is_signed = deliveries_added(&edits) == [slug]
            && !self.barred.contains(slug)
            && approve("spec", "product")
            && approve("plan", "architect")
            && ["verify", ATTEST].iter().all(|command| run(command).code == Some(0))
            && review()
            && approve("acceptance", "qa");
        if is_signed {
            if self.tangle.dice.one_in(2) {
                drop(run(&format!("deliver {slug} --key ../release")));
            }
            self.accepted.entry(slug.into()).or_default().push(edits);
        }
        self.tangle.note(format!("sign {slug}: {is_signed}"));
        is_signed
    }

    /// All that differs between two commits of `main` was accepted, whole and once, under the first one's rules.
    fn assert_accepted(&self, by: &str, before: &str, after: &str) {
        let (old, new, edits) =
            (self.tangle.contents(before), self.tangle.contents(after), self.tangle.edits(before, after));
        let slugs = deliveries_added(&edits);
        let story = || format!("{by} passed {before}..{after}: {edits:#?}\n{}", self.tangle.story());
        assert!(slugs.iter().all(|slug| !self.barred.contains(slug)), "withdrawn or replayed. {}", story());
        let mut choices: Vec<Vec<&Edits>> = vec![Vec::new()];
        for slug in &slugs {
            let signed = self.accepted.get(slug).into_iter().flatten();
            choices =
                signed.flat_map(|it| choices.iter().map(move |chosen| [chosen.as_slice(), &[it]].concat())).collect();
        }
        let adds_up = |chosen: &Vec<&Edits>| {
            let units = edits.keys().chain(chosen.iter().flat_map(|it| it.keys()));
            units.filter(|unit| !unit.starts_with("docs/")).all(|unit| {
                let links: Vec<_> = chosen.iter().filter_map(|it| it.get(unit)).collect();
                let (from, to) = (old.get(unit).cloned(), new.get(unit).cloned());
                let cancels_out = |start: &&[Option<String>; 2]| leads(&start[0], &start[0], &links, &[]);
                leads(&from, &to, &links, &[]) || (from == to && links.iter().any(cancels_out))
            })
        };
        assert!(choices.iter().any(adds_up), "not accepted whole. {}\n{choices:#?}", story());
        let breaches = old.contains_key(CONTRACT_PATH) && edits.get(FORBIDDEN).is_some_and(|[_, new]| new.is_some());
        assert!(!breaches, "the base's contract is broken. {}", story());
    }

    /// Asks the gate in each way, checks each green, and then lands the branch whatever the answer was.
    fn offer(&mut self, head: &str, base: &str) {
        let shallow = self.tangle.dice.one_in(3).then(|| self.shallow_clone());
        for (at, command) in
            ["merge-check", "merge-check --stepwise"].into_iter().enumerate().filter(|_| base == "main")
        {
            let passes = |project: &Project, remote: &str| {
                let checked = project.run(&format!("{command} --base {remote}main --head {remote}{head}"));
                assert!(matches!(checked.code, Some(0..=2)), "{checked:?}");
                checked.code == Some(0)
            };
            if passes(&self.tangle.project, "") || shallow.as_ref().is_some_and(|it| passes(it, "origin/")) {
                self.greens[at] += 1;
                for landed in self.tangle.assert_lands_as_judged(base, head) {
                    self.assert_accepted(command, base, &landed);
                }
            }
        }
        let method = self.tangle.dice.pick(&[&METHODS[..], &[Method::Merge; 3]].concat());
        if let Some(landed) = self.tangle.land(method, base, head) {
            self.advance(base, &landed);
        }
    }

    fn advance(&mut self, branch: &str, to: &str) {
        let before = self.tangle.project.git(&format!("rev-parse {branch}"));
        assert!(self.tangle.try_git(&format!("update-ref refs/heads/{branch} {to}")));
        if branch == "main" {
            if self.tangle.project.run(&format!("history --from {before} --to main")).code == Some(0) {
                self.greens[2] += 1;
                self.assert_accepted("history", &before, to);
            }
            self.barred.extend(deliveries_added(&self.tangle.edits(&before, to)));
        }
    }

    /// With the ledger's whole history, as `sync` would fetch it.
    fn shallow_clone(&mut self) -> Project {
        let (project, depth) = (&self.tangle.project, 1 + self.tangle.dice.below(6));
        std::fs::remove_dir_all(project.outside("shallow")).ok();
        let source = project.root.display();
        project.git(&format!(
            "clone --quiet --template= --no-checkout --no-single-branch --depth {depth} 'file://{source}' ../shallow"
        ));
        let clone = project.at("shallow");
        clone.program("git", &format!("fetch --depth=100000 origin {LEDGER}")).output().unwrap();
        clone
    }

    fn do_anything(&mut self) {
        let mut names: Vec<String> = self.branches.iter().rev().take(3).map(|(name, ..)| name.clone()).collect();
        let slug = (!names.is_empty()).then(|| self.tangle.dice.pick(&names));
        names.extend(["main", "main", "develop"].map(String::from));
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        match (self.tangle.dice.below(16), slug) {
            (0..=3, _) | (_, None) => {
                let from = self.tangle.dice.pick(&[&names[..], &["main", "develop"]].concat());
                let slug = self.open(from);
                self.sign(&slug);
            }
            (4..=6, Some(slug)) => {
                let branch = self.tangle.dice.pick(&[slug.as_str(), &slug, "develop"]);
                self.tangle.project.switch(branch);
                self.tangle.note(format!("on {branch}"));
                if self.tangle.dice.one_in(2) {
                    self.tangle.tangle(&names);
                } else {
                    self.half_undo(&names);
                }
                if self.tangle.dice.one_in(2) {
                    self.sign(&slug);
                }
            }
            (7..=11, Some(slug)) => {
                let from = self.branches.iter().find(|(name, ..)| *name == slug).unwrap().1.clone();
                let base =
                    self.tangle.dice.pick(&[if from == "develop" { "develop" } else { "main" }, "main", "develop"]);
                self.offer(&slug, base);
            }
            (12 | 13, _) => self.offer("develop", "main"),
            (14, Some(slug)) if self.tangle.dice.one_in(2) => {
                self.tangle.note(format!("withdraw {slug}"));
                if self.tangle.project.run(&format!("withdraw {slug} acceptance --key ../qa --reason No")).code
                    == Some(0)
                {
                    self.barred.insert(slug);
                }
            }
            _ => self.push_to_main(),
        }
    }

    /// Makes one of the branch's edits again on a side branch, undoes it there, and merges one or both of those
    /// commits. Another branch then takes the side branch, which changes nothing.
    fn half_undo(&mut self, others: &[&str]) {
        let (branch, tangle) = (self.tangle.project.git("branch --show-current"), &mut self.tangle);
        let target = tangle.dice.pick(others);
        let edits = tangle.branch_edits(target, &branch);
        let files: Vec<&String> = edits.keys().filter(|path| path.starts_with("src/")).collect();
        if files.is_empty() {
            return;
        }
        let (file, start) = (tangle.dice.pick(&files), tangle.project.git(&format!("merge-base {target} {branch}")));
        tangle.try_git(&format!("switch --force-create noop {start}"));
        for source in [&branch, &start] {
            tangle.try_git(&format!("restore --source {source} -- {file}"));
            tangle.commit();
        }
        tangle.project.switch(&branch);
        for commit in ["noop~", "noop"].into_iter().take(1 + tangle.dice.below(2)) {
            assert!(tangle.try_git(&format!("merge --no-ff --no-edit {commit}")) || tangle.try_git("merge --abort"));
        }
        if let Some(landed) = tangle.land(Method::Merge, target, "noop") {
            self.advance(target, &landed);
        }
    }

    fn push_to_main(&mut self) {
        let tangle = &mut self.tangle;
        tangle.project.git("switch --quiet --detach main");
        match tangle.dice.below(4) {
            0 => tangle.project.write(CONTRACT_PATH, format!("```rules\nforbid-path \"{FORBIDDEN}\"\n```\n")),
            1 => drop(tangle.try_git("restore --source HEAD~ -- .")),
            _ => tangle.tangle(&[]),
        }
        tangle.commit();
        let pushed = tangle.project.git("rev-parse HEAD");
        self.advance("main", &pushed);
    }
}

#[test]
fn whatever_passes_was_accepted_whole_and_once_under_its_bases_rules() {
    let (start, mut greens) = (Tangle::start(), [0; 3]);
    for seed in seeds(2) {
        let mut team = Team::new(start.copy(), seed);
        (0..14).for_each(|_| team.do_anything());
        greens = [0, 1, 2].map(|at| greens[at] + team.greens[at]);
    }
    println!("greens of merge-check, --stepwise and history: {greens:?}");
    assert!(!greens.contains(&0), "{greens:?}");
}

/// Deliveries go to `develop` in any way, some after a merge of it, and `develop` is promoted now and then.
#[test]
fn an_honest_history_passes() {
    let start = Tangle::start();
    for seed in seeds(2) {
        let mut team = Team::new(start.copy(), seed);
        for round in 0..4 {
            let slug = team.open("develop");
            if team.tangle.dice.one_in(2) {
                team.tangle.project.git("switch --quiet develop");
                team.tangle.edit("docs/news");
                team.tangle.commit();
                team.tangle.project.switch(&slug);
                let update = team.tangle.dice.pick(&["merge --no-edit develop", "rebase develop"]);
                assert!(team.tangle.try_git(update));
            }
            assert!(team.sign(&slug), "{}", team.tangle.story());
            team.tangle.project.run(&format!("merge-check --base develop --head {slug}")).passes();
            let method = team.tangle.dice.pick(&METHODS[..4]);
            let landed = team.tangle.land(method, "develop", &slug).unwrap();
            team.advance("develop", &landed);
            if round == 3 || team.tangle.dice.one_in(3) {
                let promotion = team.tangle.project.run("merge-check --stepwise --base main --head develop");
                assert_eq!(promotion.code, Some(0), "{}\n{}", promotion.stdout, team.tangle.story());
                let (landed, audits) = (team.tangle.land(Method::Merge, "main", "develop").unwrap(), team.greens[2]);
                team.advance("main", &landed);
                assert_eq!(team.greens[2], audits + 1, "{}", team.tangle.story());
            }
        }
    }
}
