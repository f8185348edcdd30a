//! What is generated from the definitions of the commands.

use std::fs;

use crate::support::*;

#[test]
fn completions_and_man_pages_cover_nested_commands_and_their_options() {
    let project = Project::new();
    project.write("../completions.bash", project.run_local("completions bash").passes().says("--valid-until").stdout);
    Outcome::from(project.program("bash", "-n ../completions.bash").output().unwrap()).passes();
    project.run_local("manual --out ../man").passes();
    let page = fs::read_to_string(project.outside("man/countersign-policy-rotate.1")).unwrap();
    assert!(page.contains("valid\\-until"), "{page}");
}

#[test]
#[cfg(all(feature = "mcp", feature = "model", feature = "provider", feature = "strength"))]
fn the_command_reference_is_current() {
    let generated = Project::new().run_local("manual").passes().stdout;
    assert!(generated == include_str!("../../docs/commands.md"), "run `cargo run -- manual > docs/commands.md`");
}
