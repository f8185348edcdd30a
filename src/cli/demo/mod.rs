//! The whole chain in a scratch repository. It plays every person, by running `git` and this same program.

#[cfg(feature = "desk")]
mod desk;
mod folder;
mod shop;

use std::path::PathBuf;

use clap::Args;

use self::{
    folder::DemoFolder,
    shop::{SLUG, shipping_free_from},
};
use super::Exit;
use crate::{
    platform,
    workflow::{Error, Result},
};

#[derive(Args)]
pub struct DemoArgs {
    /// Keep the result in this new or empty folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run a desk on this machine, where you sign for a scratch team in your browser
    #[cfg(feature = "desk")]
    #[arg(long)]
    serve: bool,
    /// Where that desk takes connections [default: a free port]
    #[cfg(feature = "desk")]
    #[arg(long, value_name = "ADDRESS", requires = "serve", value_parser = crate::desk::command::parse_address)]
    listen: Option<std::net::SocketAddr>,
}

impl DemoArgs {
    pub fn run(self) -> Result<Exit> {
        let scratch;
        let folder = match &self.out {
            Some(folder) => folder.as_path(),
            None => {
                scratch = platform::private_folder().map_err(Error::cannot)?;
                scratch.path()
            }
        };
        let mut demo = DemoFolder::new(folder)?;
        #[cfg(feature = "desk")]
        if self.serve {
            return desk::serve(demo, self.listen);
        }
        demo.say("An administrator enrols four throwaway keys in a policy outside the repository, and pins it.")?;
        shop::open(&demo)?;
        demo.pin_policy()?;
        demo.show("policy check", Exit::Passed)?;
        take_through_the_chain(&demo)?;
        tamper(&demo)?;
        rebase(&demo)?;
        release(&demo)?;
        match self.out {
            Some(_) => demo.say_how_to_explore(SLUG),
            None => demo.say("That is the whole chain. `countersign demo --out DIR` keeps the result to explore."),
        }?;
        Ok(Exit::Passed)
    }
}

fn take_through_the_chain(demo: &DemoFolder) -> Result<()> {
    demo.say("A developer commits a requirement, a spec, a plan, code and tests. Nothing is signed, so it blocks.")?;
    shop::draft_free_shipping(demo)?;
    demo.show("merge-check --base main", Exit::Blocked)?;

    demo.say("Product signs the spec, and engineering the plan.")?;
    approve(demo, "spec", "product")?;
    approve(demo, "plan", "engineering")?;
    demo.say("CI runs the plan's commands, and signs the run.")?;
    run_ci(demo)?;

    demo.say("A reviewer gives each criterion a verdict, and QA signs the change.")?;
    let subject = demo.subject(&format!("review {SLUG}"))?;
    demo.write("../review.md", &include_str!("review.md").replace("SUBJECT", &subject))?;
    demo.show(&format!("review {SLUG} --record ../review.md"), Exit::Passed)?;
    approve(demo, "acceptance", "qa")?;
    demo.show("merge-check --base main", Exit::Passed)
}

fn tamper(demo: &DemoFolder) -> Result<()> {
    demo.say("Someone changes one byte after QA signed: shipping is now free from 10, not 50.")?;
    demo.git("switch --quiet --create tampered")?;
    demo.write("src/shipping.sh", &shipping_free_from(10))?;
    demo.commit("Tidy up")?;
    demo.show("merge-check --base main", Exit::Blocked)
}

fn rebase(demo: &DemoFolder) -> Result<()> {
    demo.say(
        "Back to the signed change. Main moves on and the branch is rebased: CI runs again, and no person signs.",
    )?;
    demo.git("switch --quiet main")?;
    demo.write("README.md", "# Shop\n")?;
    demo.commit("Add a README")?;
    demo.git(&format!("rebase --quiet main {SLUG}"))?;
    run_ci(demo)?;
    demo.show("merge-check --base main", Exit::Passed)?;
    demo.quietly(&format!("deliver {SLUG} --key ../keys/ci")).map(drop)
}

/// The branch lands in a copy, so that it stays open for whoever explores the result.
fn release(demo: &DemoFolder) -> Result<()> {
    demo.say("The branch lands, and is built. CI audits every step since the policy began, and signs a release.")?;
    demo.git("clone --quiet --mirror . ../forge.git")?;
    let forge = demo.at("forge.git");
    forge.git(&format!("update-ref refs/heads/main {SLUG}"))?;
    forge.git("archive --output ../shop.tar main")?;
    forge.git("archive --output ../tampered.tar tampered")?;
    forge.show("release main --artifact ../shop.tar --key ../keys/ci --out ../release.json", Exit::Passed)?;

    demo.say("A deployment checks the release with no repository. It takes that build, and refuses the tampered one.")?;
    demo.at("").show("verify-release release.json --artifact shop.tar", Exit::Passed)?;
    demo.at("").show("verify-release release.json --artifact tampered.tar", Exit::Blocked)
}

fn approve(demo: &DemoFolder, phase: &str, role: &str) -> Result<()> {
    let subject = demo.subject(&format!("approval-subject {SLUG} {phase}"))?;
    demo.show(&format!("approve {SLUG} {phase} --key ../keys/{role} --subject {subject}"), Exit::Passed)
}

fn run_ci(demo: &DemoFolder) -> Result<()> {
    demo.show("verify", Exit::Passed)?;
    demo.show("attest --key ../keys/ci --run-url https://ci.example.com/runs/1", Exit::Passed)
}
