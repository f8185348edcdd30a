//! What commands write and print destroys nothing, gives nothing away, and changes no exit code.

use std::{fs, io};

use crate::support::*;

#[test]
fn out_replaces_no_key_policy_document_or_tracked_file() {
    let project = Project::accepted();
    fs::copy(project.policy_path(), project.outside("next.toml")).unwrap();
    let approve = format!("approve {SLUG} spec --key ../product --subject {}", project.subject_of("spec"));
    let commands = ["verify".into(), format!("report {SLUG}"), approve];
    for command in &commands {
        project.write("../result", "An earlier result");
        project.run(&format!("{command} --out ../result")).passes();
        assert_ne!(fs::read_to_string(project.outside("result")).unwrap(), "An earlier result");
    }
    project.write(CONFIG_PATH, "# Not yet committed\n");
    let precious = [
        ("../product", "a key"),
        ("../product.pub", "a key"),
        ("../policy.toml", "a policy"),
        ("../next.toml", "a policy"),
        ("tests/../README.md", "project's own files"),
        (CONFIG_PATH, "project's own files"),
    ];
    for (path, cause) in precious {
        let before = fs::read(project.root.join(path)).unwrap();
        for command in &commands {
            project.run(&format!("{command} --out {path}")).cannot_judge(cause);
        }
        assert_eq!(fs::read(project.root.join(path)).unwrap(), before);
    }
}

#[test]
#[cfg(unix)]
fn out_may_be_a_descriptor_that_leads_to_a_file() {
    let project = Project::drafted();
    project.write("../log", "Earlier\n");
    let mut report = project.in_shell("exec >>../log", &format!("report {SLUG} --out /dev/fd/1"));
    Outcome::from(report.output().unwrap()).passes();
    let log = fs::read_to_string(project.outside("log")).unwrap();
    assert!(log.starts_with("Earlier\n") && log.contains("Password reset"), "{log}");
}

#[test]
fn the_plans_commands_are_not_told_where_a_private_key_is() {
    let project = Project::drafted();
    project.commit_edit("tests/run.sh", "mkdir", "echo \"signer=[$SIGNER] public=[$PUBLIC]\"; mkdir");
    let verify = |options: &str| {
        let mut command = project.local_command(&format!("verify {options}"));
        Outcome::from(command.env("SIGNER", "../ci").env("PUBLIC", "../ci.pub").output().unwrap()).passes()
    };
    verify("--keep-env SIGNER").says("signer=[../ci]");
    verify("").says("signer=[] public=[../ci.pub]");
}

#[test]
#[cfg(unix)]
fn sync_prints_no_credentials_from_an_address() {
    let project = Project::new();
    // A remote helper that fails as git does when a token stands as the user's name.
    project.write("../bin/git-remote-mock", "#!/bin/sh\necho \"fatal: no password for '$2': sorry\" >&2; exit 1\n");
    project.feed("chmod", "+x ../bin/git-remote-mock", "").passes();
    project.git("remote add origin mock://hunter2@example.com/shop@2.git");
    for arguments in ["sync", "sync --format json", "sync mock://me:hunter2@example.com/shop@2.git"] {
        let outcome = Outcome::from(project.in_shell("PATH=$HOME/bin:$PATH", arguments).output().unwrap());
        let said = outcome.cannot_judge("mock://***@example.com/shop@2.git").all();
        assert!(!said.contains("hunter2"), "{said}");
    }
}

#[test]
fn a_push_with_no_remote_says_that_the_record_was_kept() {
    let project = Project::accepted();
    let withdraw = format!("withdraw {SLUG} acceptance --key ../qa --reason No --push");
    project.run(&withdraw).cannot_judge("it is in the local ledger");
    project.merge_check().blocks("approval-withdrawn");
}

#[test]
fn a_reader_that_has_left_changes_no_exit_code() {
    let unread = |project: &Project, arguments: &str| {
        let (_, pipe) = io::pipe().unwrap();
        project.command(arguments).stdout(pipe.try_clone().unwrap()).stderr(pipe).status().unwrap().code()
    };
    let project = Project::accepted();
    assert_eq!(unread(&project, "merge-check --base main"), Some(0));
    assert_eq!(unread(&project, "merge-check --base nowhere --format json"), Some(2));
    project.commit_edit("tests/run.sh", "mkdir", "echo Testing; echo Still testing >&2; mkdir");
    assert_eq!(unread(&project, "merge-check --base main"), Some(1));
    assert_eq!(unread(&project, "verify"), Some(0));
}
