//! `new --kind revert`.

#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

const REVERT: &str = "new undo --kind revert --of password-reset --branch";
const EMPTY_REVIEW: &str =
    "---\nsubject: SUBJECT_FROM_THE_PACKET\nreviewer: rita\nisolated: true\n---\n\n## Criteria\n";
const OTHER: &str =
    "\n### REQ-AUTH-2: Log out\n\nThe system SHALL end 1 session.\n\n#### AC-AUTH-2: Ends\n\n- THEN it ends\n";

/// The example, in two commits that add, edit and remove files of every kind, accepted on `feature`.
#[cfg(unix)]
fn accepted() -> Project {
    let project = Project::new();
    project.set_policy(
        "[[lanes]]\nkind = \"revert\"\npaths = [\"src/**\", \".countersign/specs/**\"]\nphases = [\"acceptance\"]",
    );
    project.write(".gitattributes", "*.bat text eol=crlf\n");
    for path in ["src/tool", "src/kept.bat", "src/now-a-folder"] {
        project.write(path, if path.ends_with("bat") { "old\r\n" } else { "old\n" });
    }
    fs::set_permissions(project.root.join("src/tool"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink("tool", project.root.join("src/link")).unwrap();
    project.commit("Have some files");
    project.git("tag before");
    project.draft();
    project.git("rm --quiet src/tool src/link src/now-a-folder");
    project.write("src/now-a-folder/file", "new\n");
    project.write("src/kept.bat", "new\r\n");
    project.commit("Change them");
    project.take_through(SLUG);
    project.git("switch --quiet main");
    project
}

#[cfg(unix)]
fn landed() -> Project {
    let project = accepted();
    project.git("merge --quiet --no-ff --no-edit feature");
    project
}

#[test]
#[cfg(unix)]
fn one_signature_undoes_a_delivery_however_it_landed() {
    for merge in ["--no-ff --no-edit", "--squash", "--ff-only"] {
        let project = accepted();
        project.git(&format!("merge --quiet {merge} feature"));
        project.commit("Land");
        project.run(REVERT).passes();
        assert_eq!(read(&project, "src/kept.bat"), "old\r\n");
        project.commit("Undo");
        let kept = project.git("diff --name-only before HEAD");
        assert!(
            kept.lines().all(|path| path.starts_with(".countersign/deliveries/")) && kept.lines().count() == 4,
            "{kept}"
        );
        project.run_ci();
        project.review("undo", EMPTY_REVIEW).passes();
        project.merge_check().blocks("approval-missing").says("acceptance");
        project.approve("undo", "acceptance", "qa").passes();
        project.merge_check().passes().says("verified");
    }
}

#[test]
#[cfg(unix)]
fn nothing_changes_if_a_path_is_dirty_or_has_changed_since() {
    let project = landed();
    let refused = |name: &str| {
        let before = project.git("status --short --branch --ignored --untracked-files");
        project.run(REVERT).blocks("revert-conflict").says(name);
        assert_eq!(project.git("status --short --branch --ignored --untracked-files"), before);
    };
    project.write(".git/info/exclude", "*.log\ntool\n");
    for (path, named) in
        [("src/reset.py", "src/reset.py"), ("src/tool", "src/tool"), ("src/now-a-folder/a.log", "src/now-a-folder")]
    {
        project.write(path, "Mine.\n");
        refused(named);
        assert_eq!(read(&project, path), "Mine.\n");
        project.git("restore .");
        project.git("clean --quiet -fdx");
    }
    for (path, old, named) in
        [("src/reset.py", "410", "src/reset.py"), (LIVING_PATH, "31 minutes", "auth/REQ-AUTH-7KQ2M-001")]
    {
        project.edit(path, old, "11");
        project.commit("Change it");
        refused(named);
        project.git("reset --quiet --hard HEAD~");
    }
    project.run("new undo --of nothing").blocks("prerequisite-missing");
    project.run("new undo --kind revert").cannot_judge("--of");
    project.run_local(REVERT).blocks("step-unaccepted");
    project.write("README.md", "Unrelated.\n");
    project.run(REVERT).passes();
}

#[test]
fn a_shared_living_spec_gets_back_only_this_deliverys_requirements() {
    let gone = OTHER.replace("-2", "-3");
    let project = Project::new();
    project.write(LIVING_PATH, LIVING.replace("31 minutes", "99 minutes") + &gone);
    project.commit("Specify");
    project.draft();
    project.edit(SPEC_PATH, "requirements:", "requirements:\n  - REQ-AUTH-3");
    project.edit(PLAN_PATH, "Covers:", "Covers: REQ-AUTH-3,");
    project.commit("List the removal");
    project.take_through(SLUG);
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --no-edit feature");
    project.write(LIVING_PATH, format!("{LIVING}{OTHER}"));
    project.commit("Add another");

    project.run(REVERT).passes();
    assert_eq!(read(&project, LIVING_PATH), LIVING.replace("31 minutes", "99 minutes") + OTHER + &gone);
    project.commit("Undo");
    project.agree("undo");
}
