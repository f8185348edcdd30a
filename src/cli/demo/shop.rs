//! The shop that each demo starts from: its people, its policy and its first delivery.

use super::folder::DemoFolder;
use crate::workflow::Result;

pub const SLUG: &str = "free-shipping";
const SIGNERS: [(&str, &str); 4] = [
    ("product", "product@example.com"),
    ("engineering", "architect@example.com"),
    ("qa", "qa@example.com"),
    ("ci", "ci"),
];

/// The policy can still be added to. It is not pinned.
pub fn open(demo: &DemoFolder) -> Result<()> {
    demo.git("init --quiet --initial-branch=main")?;
    demo.quietly("policy init --repository example/shop")?;
    for (role, identity) in SIGNERS {
        demo.make_key(role)?;
        demo.quietly(&format!("policy enroll {identity} --role {role} --key ../keys/{role}.pub"))?;
    }
    demo.quietly("init --name Shop")?;
    demo.write(".gitignore", "/build/\n")?;
    demo.write("src/shipping.sh", "shipping() { echo 5; }\n")?;
    demo.commit("Open the shop")?;
    demo.prepend("../policy.toml", &format!("adopted_at = \"{}\"\nexempt_paths = [\"README.md\"]\n", demo.head()?))
}

/// Commits it on a branch of its own, with nothing signed.
pub fn draft_free_shipping(demo: &DemoFolder) -> Result<()> {
    demo.git(&format!("switch --quiet --create {SLUG}"))?;
    demo.write(".countersign/specs/checkout.md", include_str!("checkout.md"))?;
    demo.write(&format!(".countersign/deliveries/{SLUG}/spec.md"), include_str!("spec.md"))?;
    demo.write(&format!(".countersign/deliveries/{SLUG}/plan.md"), include_str!("plan.md"))?;
    demo.write("src/shipping.sh", &shipping_free_from(50))?;
    demo.write("tests/run.sh", include_str!("run.sh"))?;
    demo.commit("Ship large orders free")
}

pub fn shipping_free_from(total: u32) -> String {
    format!("shipping() {{\n    if [ \"$1\" -ge {total} ]; then echo 0; else echo 5; fi\n}}\n")
}
