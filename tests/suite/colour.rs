//! Colour, on a real pseudo-terminal and in a pipe.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

use regex::Regex;

use crate::support::*;

/// Moving the cursor, as a progress bar does, is not colour.
fn has_colour(text: &str) -> bool {
    Regex::new("\u{1b}\\[[0-9;]*m").unwrap().is_match(text)
}

/// All that is on the screen. A question is answered with no.
fn screen(mut command: Command, settings: &[(&str, &str)]) -> String {
    command.stdin(Stdio::inherit()).env("TERM", "xterm").envs(settings.iter().copied());
    let mut session = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    session.send_line("n").unwrap();
    session.exp_eof().unwrap()
}

#[test]
fn help_results_and_errors_have_colour_only_at_a_terminal_that_wants_it() {
    let project = Project::drafted();
    let coloured = [
        ("--help", "If you sign"),
        ("approve --help", "Usage"),
        ("approve --wrong", "unexpected"),
        ("status", SLUG),
        ("merge-check --base main", "approval-missing"),
        ("deliver password-reset", "approval-missing"),
        ("check a --base nowhere", "nowhere"),
    ];
    for (arguments, word) in coloured {
        assert!(has_colour(&screen(project.command(arguments), &[])), "{arguments}");
        let piped = project.command(arguments).env("TERM", "xterm").output().unwrap();
        let piped = String::from_utf8([piped.stdout, piped.stderr].concat()).unwrap();
        let plain = [("NO_COLOR", "1"), ("TERM", "dumb")].map(|it| screen(project.command(arguments), &[it]));
        for text in plain.into_iter().chain([piped]) {
            assert!(text.contains(word) && !text.contains('\u{1b}'), "{arguments}: {text}");
        }
    }
    for arguments in ["status --format json", "status --format markdown", "status --format html"] {
        let text = screen(project.command(arguments), &[]);
        assert!(text.contains(SLUG) && !has_colour(&text), "{text}");
    }
}

#[test]
fn a_stream_that_is_redirected_has_none_while_the_other_has() {
    let project = Project::drafted();
    let arguments = "check a --base nowhere --format json";
    assert!(has_colour(&screen(project.in_shell("exec >../out", arguments), &[])));
    assert!(has_colour(&screen(project.in_shell("exec 2>../err", "status"), &[])));
    screen(project.in_shell("exec >../page", "status"), &[]);
    screen(project.in_shell("exec 2>../err", arguments), &[]);
    for name in ["out", "page", "err"] {
        let text = fs::read_to_string(project.outside(name)).unwrap();
        assert!(!text.is_empty() && !has_colour(&text), "{name}: {text}");
    }
}

#[test]
fn only_less_is_given_colour_and_only_if_it_is_wanted() {
    let project = Project::drafted();
    let paged = |pager: &str, no_colour: &str| {
        let program = project.outside(pager);
        fs::write(&program, "#!/bin/sh\ncat >\"$HOME/paged\"\n").unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        let settings = [("PAGER", program.to_str().unwrap()), ("NO_COLOR", no_colour)];
        let shown = screen(project.command("approve password-reset spec --key ../product"), &settings);
        let page = fs::read_to_string(project.outside("paged")).unwrap();
        fs::remove_file(project.outside("paged")).unwrap();
        assert!(page.contains("31 minutes ago") && shown.contains("nothing was signed"), "{page}{shown}");
        (has_colour(&page), has_colour(&shown))
    };
    assert!(paged("less", "").0);
    assert!(!paged("more", "").0);
    assert_eq!(paged("less", "1"), (false, false));
}

#[test]
fn a_progress_bar_has_none_where_none_is_wanted() {
    let project = Project::new();
    project.write("../stream", "commit refs/heads/long\ncommitter Dev <dev@example.com> 1 +0000\ndata 0\n".repeat(300));
    let stream = fs::File::open(project.outside("stream")).unwrap();
    assert!(project.program("git", "fast-import --quiet").stdin(stream).status().unwrap().success());
    let history = || project.command("history --from long~299 --to long");
    assert!(screen(history(), &[]).contains("Judging steps"));
    assert!(!has_colour(&screen(history(), &[("NO_COLOR", "1")])));
    assert!(!screen(history(), &[("TERM", "dumb")]).contains('\u{1b}'));
}
