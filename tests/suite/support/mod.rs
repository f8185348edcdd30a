//! A sealed-off project to run commands in, and the documents of one small delivery.

mod by_hand;
mod dice;
mod folder;
mod image;
mod lanes;
mod limit;
mod outcome;
mod passkey;
mod project;
mod spec_first;
mod steps;
mod token;
mod versions;

pub use by_hand::*;
pub use dice::{Dice, seeds};
pub use folder::*;
pub use lanes::*;
pub use limit::*;
pub use outcome::Outcome;
pub use passkey::Passkey;
pub use project::Project;
pub use spec_first::*;
pub use steps::*;
pub use token::{Token, pem};

pub const SLUG: &str = "password-reset";
pub const SPEC_PATH: &str = ".countersign/deliveries/password-reset/spec.md";
pub const PLAN_PATH: &str = ".countersign/deliveries/password-reset/plan.md";
pub const LIVING_PATH: &str = ".countersign/specs/auth.md";

pub const SPEC: &str = include_str!("example/spec.md");
pub const PLAN: &str = include_str!("example/plan.md");
pub const LIVING: &str = include_str!("example/auth.md");
pub const REVIEW: &str = include_str!("example/review.md");
/// What `tests/run.sh` copies to `build/junit.xml`.
pub const REPORT: &str = r#"<testsuite name="pytest">
  <testcase classname="tests.test_reset" name="test_link_is_sent"/>
  <testcase classname="tests.test_reset" name="test_old_link_is_refused"/>
</testsuite>
"#;
