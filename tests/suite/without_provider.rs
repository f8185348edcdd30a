//! A build with no network client.

use crate::support::Project;

#[test]
fn it_gives_no_verdict_that_needs_the_forge() {
    let project = Project::accepted();
    project.set_policy("[forge]\nkind = 'github'\napi = 'http://localhost'\nrepository_id = 1");
    project.merge_check().passes();
    project.run("merge-check --base main --number 7").cannot_judge("`provider` feature");
    project.edit("../policy.toml", "repository_id", "approvals = 'live'\nrepository_id");
    project.merge_check().cannot_judge("`provider` feature");
}
