//! The gate's cases on portability.

use std::fs;

use crate::support::*;

/// Commits a file without the work tree, whose file system may not be able to hold its name.
fn commit_blob(project: &Project, path: &[u8], content: &str) {
    let id = project.feed("git", "hash-object -w --stdin", content).passes().stdout;
    let line = [format!("100644 {}\t", id.trim()).as_bytes(), path, b"\0"].concat();
    project.feed("git", "-c core.precomposeUnicode=false update-index -z --index-info", line).passes();
    project.git("commit --quiet --message Add");
}

#[test]
fn por_01_a_crlf_checkout_gives_the_same_subjects() {
    let project = Project::drafted();
    project.commit_file("tests/.gitattributes", "*.sh eol=lf\n");
    project.take_through(SLUG);
    project.publish();
    let clone = project.clone_as("crlf", "--config core.autocrlf=true --branch feature");
    clone.git("branch main origin/main");
    assert!(fs::read_to_string(clone.root.join(SPEC_PATH)).unwrap().contains("\r\n"));
    for phase in ["spec", "plan", "acceptance"] {
        assert_eq!(clone.subject_of(phase), project.subject_of(phase));
    }
    let local = |project: &Project| project.run_local("approval-subject password-reset plan").passes().stdout;
    assert_eq!(local(&clone), local(&project));
    clone.take_through(SLUG);
}

#[test]
fn por_02_documents_have_a_bom_crlf_and_lower_case_ids() {
    let project = Project::drafted();
    let as_saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    project.write(SPEC_PATH, as_saved(SPEC));
    project.write(PLAN_PATH, as_saved(&PLAN.replace("REQ-AUTH-7KQ2M", "req-auth-7kq2m")));
    project.commit_file(LIVING_PATH, as_saved(&LIVING.replace("AC-AUTH-7KQ2M", "ac-auth-7kq2m")));
    project.take_through(SLUG);
}

#[test]
#[cfg(target_os = "linux")]
fn por_03_odd_paths_pass_and_stay_distinct() {
    let project = Project::drafted();
    for path in [&b"src/\xff"[..], b"src/a\nb", b"src/[a]*?", b"src/\"q\\"] {
        commit_blob(&project, path, "same\n");
    }
    project.git("checkout --quiet -- .");
    project.take_through(SLUG);
    for twin in [&b"src/\xfe"[..], "src/\u{fffd}".as_bytes(), b"src/\\xff", b"src/%FF", b"src/\\377"] {
        let project = project.copy();
        project.feed("git", "update-index --force-remove -z --stdin", b"src/\xff\0").passes();
        commit_blob(&project, twin, "same\n");
        project.merge_check().blocks("approval-stale");
    }
}

#[test]
fn por_04_the_repository_has_sha_256_objects() {
    let project = Project::with_git_options("--object-format=sha256").after(Project::draft);
    project.take_through(SLUG);
    project.run("deliver password-reset --key ../release").passes();
    project.git("init --quiet --bare --object-format=sha256 ../origin.git");
    project.git("remote add origin ../origin.git");
    project.run("sync").passes().says("sent 6");
    project.commit_edit("src/reset.py", "410", "411");
    project.merge_check().blocks("approval-stale");
}

#[test]
fn por_04_the_checkout_is_a_linked_worktree() {
    let project = Project::drafted();
    project.git("worktree add --quiet --detach ../linked");
    project.at("linked").take_through(SLUG);
    project.merge_check().passes();
}

#[test]
fn por_04_the_checkout_is_sparse() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let project = Project::drafted();
        project.git("update-index --refresh");
        project.git(&format!("sparse-checkout set --cone {index} tests"));
        assert!(!project.root.join("src").exists());
        project.take_through(SLUG);
        project.write("src/reset.py", "pass\n");
        project.run("verify").exits(if index == "--sparse-index" { 2 } else { 1 }).says("src");
    }
}

#[test]
fn por_05_the_environment_and_gits_settings_change_no_verdict() {
    let (passing, blocked) = (Project::accepted(), Project::accepted());
    blocked.commit_edit("src/reset.py", "410", "411");
    for (project, other, code) in [(&passing, &blocked, 0), (&blocked, &passing, 1)] {
        let arguments = "merge-check --base main --format json";
        let plain = project.run(arguments).exits(code).stdout;
        for setting in ["core.ignoreCase true", "core.fileMode false", "diff.ignoreSubmodules all", "core.abbrev 4"] {
            project.git(&format!("config {setting}"));
        }
        let mut command = project.command(arguments);
        command.envs([("LC_ALL", "tr_TR.UTF-8"), ("TZ", "Pacific/Kiritimati"), ("GIT_NAMESPACE", "other")]);
        command.envs([("GIT_CONFIG_COUNT", "broken"), ("GIT_CONFIG_PARAMETERS", "broken")]);
        command.envs(
            ["GIT_CONFIG_GLOBAL", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE"].map(|it| (it, other.root.join("README.md"))),
        );
        command.envs([("GIT_REPLACE_REF_BASE", "refs/heads/"), ("GIT_EXEC_PATH", "/nowhere"), ("PATH", "/nowhere")]);
        assert_eq!(Outcome::from(command.output().unwrap()).exits(code).stdout, plain);
    }
}

#[test]
fn por_06_a_path_changes_only_in_case_or_unicode_form_or_two_collide() {
    let accepted = Project::drafted();
    accepted.commit_file("src/caf\u{e9}.py", "pass\n");
    accepted.take_through(SLUG);
    for twin in ["src/CAF\u{c9}.py", "src/Caf\u{e9}.py", "src/cafe\u{301}.py"] {
        let project = accepted.copy();
        commit_blob(&project, twin.as_bytes(), "pass\n");
        project.merge_check().blocks("path-collision");
        project.git("update-index --force-remove src/caf\u{e9}.py");
        project.git("commit --quiet --message Remove");
        project.merge_check().blocks("approval-stale");
    }
}

#[test]
fn por_06_a_path_collides_with_one_that_the_base_has_gained() {
    for path in ["src/RESET.py", "SRC/other.py"] {
        let project = Project::accepted();
        project.on_main(|it| it.commit_file(path, "pass\n"));
        project.merge_check().blocks("path-collision");
    }
}

#[test]
fn por_07_attributes_conceal_a_change_of_stored_bytes() {
    for attribute in ["text eol=crlf", "filter=hide", "export-ignore -diff"] {
        let project = Project::drafted();
        project.git(r#"config filter.hide.clean "tr -d '\r'""#);
        project.commit_file("src/.gitattributes", format!("reset.py {attribute}\n"));
        project.take_through(SLUG);
        commit_blob(&project, b"src/reset.py", "def reset():\r\n    return 410\r\n");
        project.merge_check().blocks("approval-stale").says("src/reset.py changed since");
    }
}
