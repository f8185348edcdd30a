//! The commands of the README and the guides, run as they are written, at a terminal.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::Path, process::Stdio};

use crate::support::*;

/// Stands in for a person: it writes the example delivery, or fills in a review.
const EDITOR: &str = r#"#!/bin/sh
case $1 in
*review.md)
    subject=$(sed -n 's/^subject: //p' "$1")
    sed "s/SUBJECT_FROM_THE_PACKET/$subject/" ~/example/review.md >"$1" ;;
*)
    cp ~/example/spec.md ~/example/plan.md .countersign/deliveries/password-reset/
    cp ~/example/auth.md .countersign/specs/
    mkdir -p src && printf 'def reset():\n    return 410\n' >src/reset.py ;;
esac
"#;

/// A page's shell blocks, by the heading that they stand under.
fn blocks(page: &str) -> BTreeMap<String, String> {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
    let sections = text.split("\n## ").skip(1).map(|section| {
        let fenced = section.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        (section.lines().next().unwrap().to_owned(), fenced.collect::<String>())
    });
    sections.filter(|(_, commands)| !commands.is_empty()).collect()
}

/// Runs `script`, which must not fail, and says yes to each question. Returns what the terminal showed.
fn run_at_a_terminal(project: &Project, script: &str) -> String {
    for (name, text) in [("spec", SPEC), ("plan", PLAN), ("auth", LIVING), ("review", REVIEW)] {
        project.write(&format!("../example/{name}.md"), text);
    }
    project.write("../editor", EDITOR);
    fs::set_permissions(project.outside("editor"), fs::Permissions::from_mode(0o755)).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_countersign")).parent().unwrap().display();
    let prelude = format!(
        "trap 'echo \"ended with $?.\"' EXIT\nset -e\nexport PATH=\"{programs}:$PATH\" EDITOR=~/editor PAGER=cat"
    );
    project.write("../script", format!("{prelude}\n{script}"));
    let mut command = project.program("bash", "../script");
    command.stdin(Stdio::inherit());
    let (mut terminal, mut shown) = (rexpect::session::spawn_command(command, Some(120_000)).unwrap(), String::new());
    loop {
        let (before, found) = terminal.exp_regex(r"\[y/N\]|ended with \d+\.").unwrap();
        shown += &before;
        if found != "[y/N]" {
            assert_eq!(found, "ended with 0.", "{shown}");
            return shown;
        }
        terminal.send_line("y").unwrap();
    }
}

#[test]
fn the_readme_takes_a_repository_to_a_verified_merge() {
    let shown = run_at_a_terminal(&Project::new(), &blocks("README.md")["On your own repository"]);
    assert!(shown.contains("signed exactly this change"), "{shown}");
}

#[test]
fn the_four_guides_together_take_a_change_from_proposal_to_audit() {
    let project = Project::new();
    project.git("tag v1.4");
    project.publish();
    let mut guides = BTreeMap::from(
        ["administrator", "developer", "signer", "release"].map(|who| (who, blocks(&format!("docs/guide-{who}.md")))),
    );
    let mut from = |who: &str, heading: &str| guides.get_mut(who).unwrap().remove(heading).unwrap();
    let script = [
        from("administrator", "Make the policy"),
        from("developer", "Propose"),
        from("signer", "Sign"),
        "countersign approve password-reset plan --key ~/architect\n".into(),
        from("administrator", "Change it"),
        from("developer", "Test"),
        "countersign attest --key ~/ci --run-url https://ci.example.com/runs/1\n".into(),
        from("developer", "Review"),
        from("signer", "Accept"),
        from("signer", "Change your mind"),
        "if countersign merge-check --base main; then exit 9; fi\n".into(),
        "countersign approve password-reset acceptance --key ~/qa\n".into(),
        from("developer", "Merge"),
        from("release", "Record that it passed"),
        "git switch main && git merge --no-ff --no-edit password-reset && git tag v1.5\n".into(),
        from("release", "Audit a release"),
        from("release", "Promote a branch"),
    ];
    assert!(guides.values().all(BTreeMap::is_empty), "not run: {guides:?}");
    run_at_a_terminal(&project, &script.concat());
    assert!(fs::read_to_string(project.outside("audit.csv")).unwrap().contains("SHOP-12"));
}
