//! The commands of the tutorial and the guides, run as they are written, at a terminal. And the links between pages.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::Path, process::Stdio};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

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

fn read(page: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

/// The code blocks of one language, in order.
fn fenced(text: &str, language: &str) -> String {
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

/// A page's shell blocks, by the heading that they stand under.
fn blocks(page: &str) -> BTreeMap<String, String> {
    let text = read(page);
    let sections = text.split("\n## ").skip(1).map(|it| (it.lines().next().unwrap().to_owned(), fenced(it, "sh")));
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
        "trap 'echo \"ended with $?.\"' EXIT\nset -e\nexport PATH=\"{programs}:$PATH\" EDITOR=~/editor PAGER=cat NO_COLOR=1"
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
fn the_tutorial_prints_what_it_and_the_readme_show() {
    let tutorial = read("docs/tutorial.md");
    let shown = run_at_a_terminal(&Project::new(), &fenced(&tutorial, "sh"));
    for promised in [fenced(&tutorial, "text"), fenced(&read("README.md"), "console")] {
        assert!(promised.contains("verified: "), "{promised}");
        let mut printed = shown.lines();
        for line in promised.lines().filter(|line| !line.is_empty() && !line.starts_with("$ ")) {
            assert!(printed.any(|it| it == line), "{line}\nis not in its place in\n{shown}");
        }
    }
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

/// The anchors that a forge gives a page's headings, and the targets of its links and images.
fn anchors_and_links(page: &Path) -> (Vec<String>, Vec<String>) {
    let (mut anchors, mut links, mut text) = (Vec::new(), Vec::new(), String::new());
    for event in Parser::new_ext(&read(page), Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::Heading(_)) => {
                text.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                anchors.push(text.to_lowercase().replace(' ', "-"));
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => links.push(dest_url.to_string()),
            _ => {}
        }
    }
    (anchors, links)
}

#[test]
fn every_relative_link_resolves_and_every_page_is_in_the_readme() {
    let root = Path::new(ROOT);
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = docs.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    let listed: Vec<_> = anchors_and_links(&root.join("README.md")).1.iter().map(|link| root.join(link)).collect();
    let unlisted = pages.iter().filter(|page| !listed.contains(page));
    let mut faults: Vec<_> = unlisted.map(|page| format!("the README lacks {}", page.display())).collect();
    pages.extend(["README.md", "enterprise/README.md"].map(|page| root.join(page)));
    for page in &pages {
        for link in anchors_and_links(page).1.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            if !target.exists() || !(anchor.is_empty() || anchors_and_links(&target).0.iter().any(|it| it == anchor)) {
                faults.push(format!("{} links to {link}", page.display()));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
