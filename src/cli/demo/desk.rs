//! `demo --serve`: the visitor is product and QA at a real desk, and everyone else is played here.

use std::{
    net::{Ipv4Addr, SocketAddr},
    thread,
    time::Duration,
};

use super::{
    folder::DemoFolder,
    shop::{self, SLUG},
};
use crate::{
    cli::{Exit, output},
    desk::command,
    workflow::{Error, Result},
};

const GIFT: &str = "gift-wrapping";
const PACE: Duration = Duration::from_millis(300);

pub fn serve(mut demo: DemoFolder, address: Option<SocketAddr>) -> Result<Exit> {
    let listener = command::listen(address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into()))?;
    set_up(&mut demo, listener.local_addr().map_err(Error::cannot)?.port())?;
    let link = demo.quietly("policy invite you@example.com --name You --role product,qa,risk --key ../keys/admin")?;
    let (remote, pin) =
        (toml::Value::from(demo.home.join("forge.git").to_string_lossy().as_ref()), demo.quietly("policy pin")?);
    demo.write(
        "../desk.toml",
        &format!("[[repositories]]\nname = \"shop\"\nremote = {remote}\npolicy_sha256 = \"{pin}\"\n"),
    )?;
    demo.say(
        "You are product and QA for a shop. Open this invitation in a browser on this machine, and make a passkey:",
    )?;
    output::print(&format!("\n{link}\n"))?;
    demo.say(
        "The admin, engineering and CI are played for you. Ctrl-C stops it, and the passkey can then be deleted.",
    )?;
    thread::scope(|scope| {
        let desk = scope.spawn(|| command::serve_on(&demo.home.join("desk.toml"), listener));
        let mut seen = String::new();
        while !desk.is_finished() {
            // What fails, as when the visitor pushed first, is tried again.
            let branches = demo.ask_git("ls-remote origin").unwrap_or_default();
            if branches != seen && play_the_others(&demo).is_ok() {
                seen = branches;
            }
            thread::sleep(PACE);
        }
        desk.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// One delivery waits for product, and the other for QA.
fn set_up(demo: &mut DemoFolder, port: u16) -> Result<()> {
    shop::open(demo)?;
    demo.make_key("admin")?;
    demo.quietly("policy enroll admin@example.com --role admin --key ../keys/admin.pub")?;
    demo.prepend("../policy.toml", &format!("passkeys.origin = \"http://localhost:{port}\"\n"))?;
    demo.pin_policy()?;
    demo.quietly("policy publish")?;

    demo.git(&format!("switch --quiet --create {GIFT}"))?;
    demo.write(".countersign/specs/gifts.md", include_str!("gift/gifts.md"))?;
    demo.write(&format!(".countersign/deliveries/{GIFT}/spec.md"), include_str!("gift/spec.md"))?;
    demo.write(&format!(".countersign/deliveries/{GIFT}/plan.md"), include_str!("gift/plan.md"))?;
    demo.write("src/wrapping.sh", "wrapping() { echo $(($1 * 2)); }\n")?;
    demo.write("tests/wrapping.sh", include_str!("gift/test.sh"))?;
    demo.commit("Charge for wrapping")?;
    run_ci(demo)?;
    demo.git("switch --quiet main")?;
    shop::draft_free_shipping(demo)?;
    run_ci(demo)?;
    let subject = demo.subject(&format!("approval-subject {SLUG} spec"))?;
    demo.quietly(&format!("approve {SLUG} spec --key ../keys/product --subject {subject}"))?;

    demo.git("switch --quiet main")?;
    demo.git("clone --quiet --bare . ../forge.git")?;
    demo.git("remote add origin ../forge.git")?;
    play_the_others(demo)
}

fn run_ci(demo: &DemoFolder) -> Result<()> {
    demo.quietly("verify")?;
    demo.quietly("attest --key ../keys/ci --run-url https://ci.example.com/runs/1").map(drop)
}

fn play_the_others(demo: &DemoFolder) -> Result<()> {
    let items = |key: &str, list: &str| -> Result<Vec<serde_json::Value>> {
        Ok(demo.json(&format!("inbox --fetch --key ../keys/{key}"))?[list].as_array().cloned().unwrap_or_default())
    };
    let text = |item: &serde_json::Value, field: &str| item[field].as_str().unwrap_or_default().to_owned();
    for proposal in items("admin", "proposals")? {
        demo.quietly(&format!("policy approve {} --key ../keys/admin --push", text(&proposal, "subject")))?;
    }
    for plan in items("engineering", "waiting")? {
        let (slug, subject) = (text(&plan, "delivery"), text(&plan, "subject"));
        demo.quietly(&format!("approve {slug} plan --key ../keys/engineering --subject {subject} --push"))?;
    }
    for slug in [SLUG, GIFT] {
        if demo.quietly(&format!("merge-check --base main --head {slug}")).is_ok() {
            demo.git(&format!("merge --quiet --no-ff --no-edit {slug}"))?;
            demo.git("push --quiet origin main")?;
        }
    }
    Ok(())
}
