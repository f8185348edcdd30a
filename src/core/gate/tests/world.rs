//! One project with one delivery on a branch, its policy and its ledger.

use std::sync::LazyLock;

use super::*;
use crate::policy::tests::{policy, signer};

pub const CONFIG: &str = ".countersign/config.toml";
pub const AUTH: &str = ".countersign/specs/auth.md";
pub const SPEC: &str = ".countersign/deliveries/reset/spec.md";
pub const PLAN: &str = ".countersign/deliveries/reset/plan.md";
pub const CODE: &str = "src/reset.py";
pub const NOW: &str = "2030-06-01";

pub const LOGIN: &str = "### REQ-0: Log in\n\nThe system SHALL check the password.\n\n\
    #### AC-0: A wrong one is refused\n\n- THEN it answers 401\n";
pub const RESET: &str = "### REQ-1: Reset a password\n\nThe system SHALL mail a link.\n\n\
    #### AC-1: A link is sent\n\n- THEN 1 email is sent\n\n\
    #### AC-2 [manual]: The email fits\n\n- THEN it is 360 pixels wide\n";
const SPEC_TEXT: &str = "---\ntitle: Reset\ncapability: auth\nowner: dev@example.com\nrequirements: [REQ-1]\n---\n\n\
    ## Intent\n\nA user sets a new password.\n";
const PLAN_TEXT: &str = "---\nscope: [\"src/**\"]\n---\n\n## Tasks\n\n\
    ### T1: Mail a link\n\nCovers: REQ-1\nTests: AC-1\nManual: AC-2\n\n## Final verification\n\n\
    Verify:\n- `sh run.sh`\n\nReport: build/junit.xml\n\nProof:\n- AC-1: test_link\n";

#[derive(Clone)]
pub struct World {
    pub trees: Trees,
    pub authored: Vec<Authored>,
    pub collisions: Vec<(RepoPath, RepoPath)>,
    pub policy: Option<Policy>,
    pub ledger: Ledger,
    /// The bytes of every record made, in order.
    pub envelopes: Vec<Vec<u8>>,
    pub when: When,
    /// The delivery that records are made for.
    pub slug: Slug,
    /// Records are made as version 0.1.0 read the sources.
    pub signs_without_sweep: bool,
}

impl World {
    /// A project whose branch changes nothing yet.
    pub fn project() -> Self {
        static POLICY: LazyLock<Policy> = LazyLock::new(|| enrolling_everyone(""));
        let mut world = Self {
            trees: Trees::default(),
            authored: Vec::new(),
            collisions: Vec::new(),
            policy: Some(POLICY.clone()),
            ledger: Ledger::new(),
            envelopes: Vec::new(),
            when: When::Now(time(NOW)),
            slug: "reset".parse().unwrap(),
            signs_without_sweep: false,
        };
        world.landed(AUTH, &format!("# auth\n\n{LOGIN}")).landed("src/login.py", "login\n");
        world
    }

    /// The documents and the code are written, and nothing is signed.
    pub fn drafted() -> Self {
        let mut world = Self::project();
        world.write(AUTH, &format!("# auth\n\n{LOGIN}\n{RESET}")).write(SPEC, SPEC_TEXT).write(PLAN, PLAN_TEXT);
        world.write(CODE, "def send_link():\n    mail()\n");
        world
    }

    /// Everything is in place, up to the acceptance.
    pub fn accepted() -> Self {
        static ACCEPTED: LazyLock<World> = LazyLock::new(|| {
            let mut world = World::drafted();
            world.complete().passes();
            world
        });
        ACCEPTED.clone()
    }

    /// The same with no policy, on unsigned records.
    pub fn accepted_locally() -> Self {
        let mut world = Self { policy: None, ..Self::drafted() };
        world.complete().passes();
        world
    }

    /// Replaces the policy by one with these settings and tables.
    pub fn under(&mut self, settings: &str) -> &mut Self {
        self.policy = Some(enrolling_everyone(settings));
        self
    }

    /// The policy, to alter with its pin left as it is.
    pub fn policy(&mut self) -> &mut Policy {
        self.policy.as_mut().unwrap()
    }

    pub fn put(&mut self, file: &str, blob: Blob) -> &mut Self {
        self.trees.head.insert(path(file), blob);
        self
    }

    pub fn write(&mut self, file: &str, text: &str) -> &mut Self {
        self.put(file, Blob::File(text.into()))
    }

    pub fn remove(&mut self, file: &str) -> &mut Self {
        self.trees.head.remove(&path(file)).unwrap();
        self
    }

    pub fn text(&self, file: &str) -> String {
        let Some(Blob::File(text)) = self.trees.head.get(&path(file)) else { panic!("{file} is no file") };
        text.clone()
    }

    #[track_caller]
    pub fn edit(&mut self, file: &str, from: &str, to: &str) -> &mut Self {
        let text = self.text(file);
        assert!(text.contains(from), "{file} does not hold {from:?}");
        self.write(file, &text.replace(from, to))
    }

    /// Adds a line to the spec's front matter.
    pub fn declare(&mut self, field: &str) -> &mut Self {
        self.edit(SPEC, "owner:", &format!("{field}\nowner:"))
    }

    /// A file that the base gains after the branch left it.
    pub fn on_base(&mut self, file: &str, text: &str) -> &mut Self {
        self.trees.base.insert(path(file), Blob::File(text.into()));
        self
    }

    /// A file that was there before the branch began.
    pub fn landed(&mut self, file: &str, text: &str) -> &mut Self {
        self.trees.merge_base.insert(path(file), Blob::File(text.into()));
        self.on_base(file, text).write(file, text)
    }

    pub fn rebase(&mut self) -> &mut Self {
        self.trees.rebase();
        self
    }

    /// Adds a delivery with no requirement, and turns to it.
    pub fn chore(&mut self, slug: &str, scope: &str) -> &mut Self {
        let spec = "---\ntitle: Tidy\nkind: chore\nowner: dev@example.com\n---\n\n## Intent\n\nTidy up.\n";
        let plan = format!("---\nscope: {scope}\n---\n\n## Final verification\n\nVerify:\n- `sh run.sh`\n");
        self.write(&format!(".countersign/deliveries/{slug}/spec.md"), spec);
        self.write(&format!(".countersign/deliveries/{slug}/plan.md"), &plan).turn_to(slug)
    }

    pub fn turn_to(&mut self, slug: &str) -> &mut Self {
        self.slug = slug.parse().unwrap();
        self
    }

    pub fn candidate(&self) -> Result<Candidate, Unreadable> {
        let (authored, collisions) = (self.authored.clone(), self.collisions.clone());
        Candidate::read(Branch { authored, collisions, ..self.trees.branch() }, &self.trees)
    }

    pub fn gate<'a>(&'a self, candidate: &'a Candidate) -> Gate<'a> {
        Gate { candidate, files: &self.trees, ledger: &self.ledger, policy: self.policy.as_ref(), when: self.when }
    }

    /// Asks the gate something about the delivery.
    pub fn ask<T>(&self, question: impl FnOnce(Gate<'_>, &Delivery) -> T) -> T {
        let candidate = self.candidate().unwrap();
        let delivery = candidate.delivery(&self.slug).unwrap();
        let earlier = self.signs_without_sweep.then(|| delivery.without_sweep(&self.trees).unwrap().unwrap());
        question(self.gate(&candidate), earlier.as_ref().unwrap_or(delivery))
    }

    pub fn offer(&self) -> Chain {
        self.ask(|gate, delivery| gate.offer(delivery).unwrap())
    }

    pub fn verdict(&self) -> Verdict {
        self.gate(&self.candidate().unwrap()).judge().unwrap()
    }

    pub fn step(&self, stage: &Stage) -> Step {
        self.verdict().chain(&self.slug).unwrap().step(stage).unwrap().clone()
    }

    #[track_caller]
    pub fn passes(&self) -> Verdict {
        let verdict = self.verdict();
        assert_eq!(verdict.findings, []);
        assert_eq!(verdict.outcome, if self.policy.is_some() { Outcome::Verified } else { Outcome::Accepted });
        assert!(verdict.may_merge());
        verdict
    }

    /// Asserts that the findings are exactly `expected`, and gives the first.
    #[track_caller]
    pub fn blocks(&self, expected: &[Code]) -> Finding {
        let verdict = self.verdict();
        assert_eq!(codes(&verdict.findings), expected, "{:#?}", verdict.findings);
        assert_eq!((verdict.outcome, verdict.may_merge()), (Outcome::Blocked, false));
        verdict.findings[0].clone()
    }
}

pub fn codes(findings: &[Finding]) -> Vec<Code> {
    findings.iter().map(|finding| finding.code).collect()
}

fn enrolling_everyone(settings: &str) -> Policy {
    let signers: String = ENROLLED.iter().map(|who| signer(who.name, who.roles, who.key())).collect();
    policy(&format!("{settings}\n{signers}"))
}
