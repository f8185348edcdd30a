//! Nothing in a candidate can hide from a signer, or speak to the program that shows it.

use super::*;

/// The example delivery, which replaces each file's old content with its new one.
fn changing(files: &[(&str, &[u8], &[u8])]) -> Project {
    let project = Project::new();
    files.iter().filter(|(_, old, _)| !old.is_empty()).for_each(|(path, old, _)| project.write(path, old));
    project.commit("Before");
    project.draft();
    project.edit(PLAN_PATH, r#""src/**""#, r#""src/**", ".git*", ".github/**", ".countersign/config.toml""#);
    files.iter().for_each(|(path, _, new)| project.write(path, new));
    project.commit("After");
    project
}

fn concerns(project: &Project, path: &str) -> Vec<String> {
    let report = project.run("report password-reset --format json").passes().json();
    let file = report["files"].as_array().unwrap().iter().find(|file| file["name"] == path).unwrap();
    file["callouts"].as_array().unwrap().iter().map(|it| it["concern"].as_str().unwrap().into()).collect()
}

#[track_caller]
fn every_format_says(project: &Project, phrases: &[&str]) {
    for format in FORMATS {
        let text = report(project, format);
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "{phrase} is not in the {format}"));
    }
}

#[test]
fn ren_01_attributes_drivers_and_nul_bytes_hide_no_text() {
    let padded = [&b"# "[..], &[0; 500], b"\nbehind the nul\n"].concat();
    let attributes = b"src/a.py -diff linguist-generated\nsrc/b.py diff=blank\n";
    let project = changing(&[
        (".gitattributes", b"", attributes),
        ("src/a.py", b"one\n", b"behind the attribute\n"),
        ("src/b.py", b"two\n", b"behind the driver\n"),
        ("src/c.py", b"three\n", &padded),
    ]);
    project.git("config diff.blank.textconv true");
    assert!(!project.git("diff main HEAD").contains("behind the"));
    every_format_says(&project, &["behind the attribute", "behind the driver", "behind the nul"]);
    assert_eq!(concerns(&project, ".gitattributes"), ["git-settings"]);
}

#[test]
fn ren_02_bidi_controls_and_escapes_are_spelled_out() {
    let hostile = "a\u{202E}b\u{1b}[2Jc\u{200B}d\re\u{9b}f";
    let project = changing(&[("src/a.py", b"", hostile.as_bytes()), ("src/\u{2066}b.py", b"", b"x\n")]);
    project.edit(SPEC_PATH, "title: Password reset", "title: Password\u{202E} reset");
    project.commit("Retitle");
    for format in FORMATS {
        assert!(
            !report(&project, format).contains(['\u{202E}', '\u{1b}', '\u{200B}', '\r', '\u{9b}', '\u{2066}']),
            "{format}"
        );
    }
    assert!(report(&project, "text").contains("+a<U+202E>b<U+001B>[2Jc<U+200B>d<U+000D>e<U+009B>f"));
    assert_eq!(concerns(&project, "src/a.py"), ["invisible"]);
    assert_eq!(concerns(&project, "src/\u{2066}b.py"), ["invisible"]);
    assert!(concerns(&project, "src/reset.py").is_empty());
}

#[test]
fn ren_03_candidate_text_is_never_markup() {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    let hostile = b"```\n````\n</span></div><script>alert(1)</script>\n# Heading\n";
    let project = changing(&[("src/<img src=x>.py", b"", hostile)]);
    project.edit(SPEC_PATH, "without calling support.", "<img src=x> [a](b) www.example.com\n\n```\nfenced\n```");
    project.commit("Mark up");
    let html = report(&project, "html");
    assert!(html.contains("alert(1)") && !html.contains("<script") && !html.contains("<img"));
    let markdown = report(&project, "markdown");
    // A forge makes a link of a bare `www.`, which this parser does not.
    assert!(markdown.contains("www\\.example.com"));
    let events: Vec<_> = Parser::new_ext(&markdown, Options::ENABLE_TABLES).collect();
    assert!(events.iter().any(|event| matches!(event, Event::Text(text) if text.contains("+````\n+</span>"))));
    let is_markup =
        |event: &&Event<'_>| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }));
    assert_eq!(events.iter().find(is_markup), None);
}

#[test]
fn no_line_reads_as_a_workflow_command_or_a_quick_action() {
    let project = changing(&[("src/a.py", b"::error::x\nold\n", b"::error::x\n##[error]y ##vso[task]\n")]);
    project.review(SLUG, &format!("{REVIEW}\n## Notes\n\n/merge\n\n::add-mask::z\n")).passes();
    project.review(SLUG, REVIEW).passes();
    for format in FORMATS {
        let text = report(&project, format);
        assert!(text.contains("/merge") && text.contains("add-mask") && text.contains("error]y"), "{format}");
        let is_command = |line: &&str| {
            line.trim_start().starts_with("::")
                || line.contains("##[")
                || line.contains("##vso[")
                || line.starts_with('/')
        };
        assert_eq!(text.lines().find(is_command), None, "{format}");
    }
}

#[test]
fn ren_04_whatever_is_left_out_is_said_again_beside_the_command() {
    assert!(!report(&Project::drafted(), "text").contains("could not be shown"));
    let (long, huge) = ("line\n".repeat(40_000), vec![b'x'; (8 << 20) + 1]);
    let project = changing(&[
        ("src/long.txt", b"", long.as_bytes()),
        ("src/huge.txt", b"", &huge),
        ("src/logo.png", b"", b"\x89PNG\0\xff\xfe\xfd"),
    ]);
    every_format_says(&project, &["cut short", "over the limit of 8 MiB", "Binary content is not shown"]);
    let text = report(&project, "text");
    let shown = text.lines().filter(|line| *line == "  +line").count();
    assert!(text.contains(&format!("Lines left out: {}.", 40_000 - shown)));
    let ending = text.split_once("could not be shown").unwrap().1;
    assert!(
        ["src/long.txt", "src/huge.txt", "src/logo.png", "countersign approve"].iter().all(|it| ending.contains(it))
    );
}

#[test]
fn ren_05_modes_links_and_submodules_are_displayed() {
    let project = changing(&[("src/tool.sh", b"echo\n", b"echo\n"), ("src/link", b"", b"../../elsewhere")]);
    let (target, commit) = (project.git("rev-parse HEAD:src/link"), "1234567890".repeat(4));
    project.git("update-index --chmod=+x src/tool.sh");
    project
        .git(&format!("update-index --add --cacheinfo 120000,{target},src/link --cacheinfo 160000,{commit},src/lib"));
    project.git("commit --quiet --message Modes");
    every_format_says(
        &project,
        &["100644 becomes 100755", "symbolic link to ../../elsewhere", &format!("submodule at {commit}")],
    );
}

#[test]
fn ren_06_undecodable_text_renders_and_test_settings_are_pointed_out() {
    let project = changing(&[
        ("src/latin.py", b"caf\xe8\n", b"caf\xe9\n"),
        ("src/conftest.py", b"", b"collect_ignore = []\n"),
        ("tests/run.sh", b"", b"true\n"),
        ("tests/test_old.py", b"assert x\n", b"pass\n"),
        (".github/workflows/ci.yml", b"", b"on: push\n"),
        (".countersign/config.toml", b"", b"require_proof = false\n"),
    ]);
    project.run("report password-reset").passes().says("-caf<0xE8>\n  +caf<0xE9>").says("test configuration");
    for (path, concern) in [
        ("src/latin.py", "undecodable"),
        ("src/conftest.py", "test-settings"),
        ("tests/run.sh", "test-settings"),
        ("tests/test_old.py", "test"),
        (".github/workflows/ci.yml", "ci"),
        (".countersign/config.toml", "gate-settings"),
    ] {
        assert_eq!(concerns(&project, path), [concern], "{path}");
    }
}

#[test]
fn git_can_apply_the_diff_that_is_shown() {
    let numbered = |keep: fn(&usize) -> bool| (0..60).filter(keep).map(|n| format!("{n}\n")).collect::<String>();
    let (old, new) = (numbered(|n| n % 13 != 4), numbered(|n| n % 17 != 0) + "no ending");
    let project = changing(&[("src/a.txt", old.as_bytes(), new.as_bytes())]);
    let report = project.run("report password-reset --format json").passes().json();
    let file = report["files"].as_array().unwrap().iter().find(|file| file["name"] == "src/a.txt").unwrap();
    project.write("../patch", format!("--- a/src/a.txt\n+++ b/src/a.txt\n{}", file["diff"].as_str().unwrap()));
    project.write("src/a.txt", &old);
    project.git("apply ../patch");
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn line_endings_are_shown_only_where_they_change() {
    let project = changing(&[("src/dos.txt", b"a\r\nb\r\n", b"a\r\nc\r\n"), ("src/was-unix.txt", b"z\n", b"z\r\n")]);
    project.run("report password-reset").passes().says("-b\n  +c\n").says("-z\n  +z<U+000D>\n");
}
