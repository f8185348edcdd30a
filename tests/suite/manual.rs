//! What is generated from the definitions of the commands.

use std::fs;

use crate::support::*;

#[test]
fn completions_and_man_pages_cover_nested_commands_and_their_options() {
    let project = Project::new();
    project.write("../completions.bash", project.run_local("completions bash").passes().says("--valid-until").stdout);
    // What bash does on a tab: it finds the function that is registered, and calls it with the words so far.
    let tab = r#"source ../completions.bash; read -r _ rest < <(complete -p countersign | grep -o -e '-F [^ ]*')
        COMP_WORDS=(countersign "$@"); COMP_CWORD=$#; "$rest" countersign "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
    project.write("../tab.bash", tab);
    for (typed, offered) in [
        ("merge-", "merge-check"),
        ("policy ro", "rotate"),
        ("policy rotate --val", "--valid-until"),
        ("status --format j", "json"),
    ] {
        let completed = Outcome::from(project.program("bash", &format!("../tab.bash {typed}")).output().unwrap());
        assert_eq!(completed.passes().stdout.trim(), offered, "{typed}");
    }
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
