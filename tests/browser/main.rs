//! Opens the HTML dossier and the desk in headless Chromium, which with `chromedriver` must be on the path:
//! `cargo test --test browser`.
//! It takes axe-core from `target/node`, where `.ci/run` puts it. With `SCREENSHOTS=DIR` it leaves pictures there.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's set-up should fail loudly")]

#[allow(dead_code, unused_imports, reason = "it is shared with the suite, which uses all of it")]
#[path = "../suite/support/mod.rs"]
mod support;

#[allow(dead_code, reason = "it is shared with the desk's own tests, which use all of it")]
#[path = "../desk/harness.rs"]
mod harness;

mod desk;
mod joining;
mod webdriver;

use std::fs;

use serde_json::{Value, json};
use support::*;

/// Loads the report in a frame, and writes down what the browser made of it.
const PROBE: &str = include_str!("probe.html");
/// The same, with axe-core's check of accessibility.
const AXE: &str = include_str!("axe.html");

fn chromium(project: &Project, options: &str, page: &str) -> String {
    let sealed = "--headless --no-sandbox --disable-gpu --disable-background-networking --allow-file-access-from-files \
                  --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=../profile --hide-scrollbars";
    let mut command = project.program("chromium", &format!("{sealed} {options}"));
    let output = command.arg(format!("file://{}", project.outside(page).display())).output();
    Outcome::from(output.expect("this test needs `chromium`")).passes().stdout
}

fn probe(project: &Project, probe: &str, width: usize, scheme: &str) -> Value {
    fs::write(project.outside("probe.html"), probe.replace("WIDTH", &width.to_string()).replace("SCHEME", scheme))
        .unwrap();
    let dom = chromium(project, "--virtual-time-budget=60000 --dump-dom", "probe.html");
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
        assert_eq!(probe(&project, PROBE, width, scheme), expected);
    }
}

#[test]
fn a_typeset_spec_and_a_coloured_diff_are_accessible_at_any_width_in_either_scheme_and_language() {
    let code = "class Link(Base):\n    def age(self):  # in minutes\n        return limit(30, \"m\")\n";
    let changed = "class Url(Root):\n    def life(self):  # in minutes\n        return limit(31, \"min\")  # why\n";
    let project = Project::drafted_on(&[("src/link.py", code), (LIVING_PATH, &LIVING.replace("410", "404"))]);
    project.write("src/link.py", changed);
    let (wide, deep) = (format!("{}\n{}", "|column".repeat(12), "|-".repeat(12)), "> ".repeat(14));
    let more = format!(
        "\n<!-- a comment -->\n\n###### Deep\n\n1. [A link](https://example.com) ![A picture](a.png) <b>x</b>\n\n\
         {wide}\n\n{deep}{}\n\n```sh\nls\n```\n",
        "long".repeat(40)
    );
    project.write(SPEC_PATH, format!("{SPEC}{more}"));
    project.commit("Say more");
    write_report(&project);
    let axe = concat!(env!("CARGO_MANIFEST_DIR"), "/target/node/node_modules/axe-core/axe.min.js");
    fs::copy(axe, project.outside("axe.js")).expect("this test needs axe-core");
    let audit = |html: &str, width, scheme| {
        // The page's own policy lets no script run.
        let html =
            html.replace("Content-Security-Policy", "").replace("</head>", "<script src=axe.js></script></head>");
        fs::write(project.outside("audited.html"), html).unwrap();
        probe(&project, AXE, width, scheme)
    };
    for (width, scheme, language) in [(1280, "light", "en"), (360, "dark", "es")] {
        let html = project.run(&format!("report password-reset --format html --language {language}")).passes().stdout;
        for part in ["<del>", "class=\"criterion", "class=\"unseen", "class=\"wide", "class=\"constant edited"] {
            assert!(html.contains(part), "{part}");
        }
        assert_eq!(audit(&html, width, scheme), json!({"faults": [], "checkedContrast": true, "cutOff": 0}));
    }
    let faint =
        fs::read_to_string(project.outside("report.html")).unwrap().replace("--keyword: #7a1fa2", "--keyword: #ccc");
    assert!(audit(&faint, 1280, "light")["faults"][0].as_str().unwrap().starts_with("color-contrast"));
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
