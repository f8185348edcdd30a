//! Opens the HTML dossier in headless Chromium, which must be on the path: `cargo test --test browser`.
//! With `SCREENSHOTS=DIR` it leaves pictures there.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "it is shared with the suite, which uses all of it")]
#[path = "../suite/support/mod.rs"]
mod support;

use std::fs;

use serde_json::{Value, json};
use support::*;

/// Loads the report in a frame, and writes down what the browser made of it.
const PROBE: &str = include_str!("probe.html");

fn chromium(project: &Project, options: &str, page: &str) -> String {
    let sealed = "--headless --no-sandbox --disable-gpu --disable-background-networking --allow-file-access-from-files \
                  --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=../profile --hide-scrollbars";
    let mut command = project.program("chromium", &format!("{sealed} {options}"));
    let output = command.arg(format!("file://{}", project.outside(page).display())).output();
    Outcome::from(output.expect("this test needs `chromium`")).passes().stdout
}

fn probe(project: &Project, width: usize, scheme: &str) -> Value {
    fs::write(project.outside("probe.html"), PROBE.replace("WIDTH", &width.to_string()).replace("SCHEME", scheme))
        .unwrap();
    let dom = chromium(project, "--dump-dom", "probe.html");
    serde_json::from_str(dom.split_once("<output>").unwrap().1.split_once("</output>").unwrap().0).unwrap()
}

fn write_report(project: &Project) {
    project.agree(SLUG);
    project.run_ci();
    project.review(SLUG, REVIEW).passes();
    project.run("report password-reset --format html --out ../report.html").passes();
}

#[test]
fn a_hostile_change_of_500_files_stays_text_and_fits_every_screen() {
    let project = Project::drafted();
    (0..498).for_each(|n| project.write(&format!("src/file_{n}.py"), format!("value = {n}\n").repeat(20)));
    let hostile = "<script>document.title='ran'</script><img src=x><link rel=stylesheet href=y>\u{202E}";
    project.write("src/a_hostile.html", format!("{hostile}\n{}\n", "wide".repeat(500)));
    project.commit("Many files");
    write_report(&project);
    for (width, scheme, background) in [(1280, "light", "rgb(244, 245, 247)"), (360, "dark", "rgb(15, 19, 24)")] {
        let expected = json!({
            "title": "Password reset", "background": background, "overflows": false, "requests": 0, "activeElements": 0,
            "files": 500, "steps": 5, "marks": ["U+202E"], "brokenLinks": 0, "unfocusable": 0, "injectionRan": false,
        });
        assert_eq!(probe(&project, width, scheme), expected);
    }
}

#[test]
fn it_prints_and_draws() {
    let project = Project::drafted();
    project.edit("tests/run.sh", "mkdir", "set -e\nmkdir");
    project.commit("Stop at the first failure");
    write_report(&project);
    let folder = std::env::var("SCREENSHOTS").unwrap_or_else(|_| "..".into());
    for (name, options, signature) in [
        ("print.pdf", "--no-pdf-header-footer --print-to-pdf", &b"%PDF"[..]),
        ("light.png", "--window-size=1280,3400 --screenshot", b"\x89PNG"),
        ("dark.png", "--window-size=500,4600 --blink-settings=preferredColorScheme=0 --screenshot", b"\x89PNG"),
    ] {
        let path = project.root.join(&folder).join(name);
        chromium(&project, &format!("{options}='{}'", path.display()), "report.html");
        assert!(fs::read(path).unwrap().starts_with(signature), "{name}");
    }
    fs::copy(project.outside("report.html"), project.root.join(folder).join("dossier.html")).unwrap();
}
