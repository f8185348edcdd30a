//! What a release stored must be verified by every later build. These files are never made again.

use crate::support::*;

/// The repository, ledger and policy that `demo --out` left in version 0.1.0, with the branch then merged.
#[test]
fn a_repository_written_by_0_1_0_still_verifies() {
    let project = Project::new();
    project.write("../policy.toml", include_str!("../fixtures/0.1.0/policy.toml"));
    project.write("../shop.bundle", include_bytes!("../fixtures/0.1.0/shop.bundle"));
    project.git("clone --quiet --mirror ../shop.bundle ../released.git");
    let released = project.at("released.git");

    released.run("merge-check --base before --head free-shipping").passes().says("verified");
    released.run("merge-check --base before --head tampered").blocks("approval-stale");
    let history = released.run("history --from before --to main").passes().says("SHOP-7");
    assert!(!history.all().contains("record-damaged"));
}
