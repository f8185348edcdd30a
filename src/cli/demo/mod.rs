//! The whole chain in a scratch repository. It plays every person, by running `git` and this same program.

mod stage;

use std::path::PathBuf;

use clap::Args;
use countersign::workflow::{Error, Result};

use self::stage::Stage;
use super::Exit;

const SLUG: &str = "free-shipping";
const SIGNERS: [(&str, &str); 4] = [
    ("product", "product@example.com"),
    ("engineering", "architect@example.com"),
    ("qa", "qa@example.com"),
    ("ci", "ci"),
];

#[derive(Args)]
pub struct Demo {
    /// Keep the result in this new or empty folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Demo {
    pub fn run(self) -> Result<Exit> {
        let scratch;
        let folder = match &self.out {
            Some(folder) => folder.as_path(),
            None => {
                scratch = tempfile::tempdir().map_err(Error::cannot)?;
                scratch.path()
            }
        };
        let mut stage = Stage::new(folder)?;
        set_up(&mut stage)?;
        take_through_the_chain(&stage)?;
        tamper(&stage)?;
        rebase(&stage)?;
        match self.out {
            Some(_) => stage.say_how_to_explore(SLUG),
            None => stage.say("That is the whole chain. `countersign demo --out DIR` keeps the result to explore."),
        }?;
        Ok(Exit::Passed)
    }
}

fn set_up(stage: &mut Stage) -> Result<()> {
    stage.say("An administrator enrols four throwaway keys in a policy outside the repository, and pins it.")?;
    stage.git("init --quiet --initial-branch=main")?;
    stage.quietly("policy init --repository example/shop")?;
    for (role, identity) in SIGNERS {
        stage.make_key(role)?;
        stage.quietly(&format!("policy enroll {identity} --role {role} --key ../keys/{role}.pub"))?;
    }
    stage.pin_policy()?;
    stage.quietly("init --name Shop")?;
    stage.write(".gitignore", "/build/\n")?;
    stage.write("src/shipping.sh", "shipping() { echo 5; }\n")?;
    stage.commit("Open the shop")
}

fn take_through_the_chain(stage: &Stage) -> Result<()> {
    stage.say("A developer commits a requirement, a spec, a plan, code and tests. Nothing is signed, so it blocks.")?;
    stage.git(&format!("switch --quiet --create {SLUG}"))?;
    stage.write(".countersign/specs/checkout.md", include_str!("checkout.md"))?;
    stage.write(&format!(".countersign/deliveries/{SLUG}/spec.md"), include_str!("spec.md"))?;
    stage.write(&format!(".countersign/deliveries/{SLUG}/plan.md"), include_str!("plan.md"))?;
    stage.write("src/shipping.sh", &shipping_free_from(50))?;
    stage.write("tests/run.sh", include_str!("run.sh"))?;
    stage.commit("Ship large orders free")?;
    stage.show("merge-check --base main", Exit::Blocked)?;

    stage.say("Product signs the spec, and engineering the plan.")?;
    approve(stage, "spec", "product")?;
    approve(stage, "plan", "engineering")?;
    stage.say("CI runs the plan's commands, and signs the run.")?;
    run_ci(stage)?;

    stage.say("A reviewer gives each criterion a verdict, and QA signs the change.")?;
    let subject = stage.subject(&format!("review {SLUG}"))?;
    stage.write("../review.md", &include_str!("review.md").replace("SUBJECT", &subject))?;
    stage.show(&format!("review {SLUG} --record ../review.md"), Exit::Passed)?;
    approve(stage, "acceptance", "qa")?;
    stage.show("merge-check --base main", Exit::Passed)
}

fn tamper(stage: &Stage) -> Result<()> {
    stage.say("Someone changes one byte after QA signed: shipping is now free from 10, not 50.")?;
    stage.git("switch --quiet --create tampered")?;
    stage.write("src/shipping.sh", &shipping_free_from(10))?;
    stage.commit("Tidy up")?;
    stage.show("merge-check --base main", Exit::Blocked)
}

fn rebase(stage: &Stage) -> Result<()> {
    stage.say(
        "Back to the signed change. Main moves on and the branch is rebased: CI runs again, and no person signs.",
    )?;
    stage.git("switch --quiet main")?;
    stage.write("README.md", "# Shop\n")?;
    stage.commit("Add a README")?;
    stage.git(&format!("rebase --quiet main {SLUG}"))?;
    run_ci(stage)?;
    stage.show("merge-check --base main", Exit::Passed)?;
    stage.quietly(&format!("deliver {SLUG} --key ../keys/ci")).map(drop)
}

fn approve(stage: &Stage, phase: &str, role: &str) -> Result<()> {
    let subject = stage.subject(&format!("approval-subject {SLUG} {phase}"))?;
    stage.show(&format!("approve {SLUG} {phase} --key ../keys/{role} --subject {subject}"), Exit::Passed)
}

fn run_ci(stage: &Stage) -> Result<()> {
    stage.show("verify", Exit::Passed)?;
    stage.show("attest --key ../keys/ci --run-url https://ci.example.com/runs/1", Exit::Passed)
}

fn shipping_free_from(total: u32) -> String {
    format!("shipping() {{\n    if [ \"$1\" -ge {total} ]; then echo 0; else echo 5; fi\n}}\n")
}
