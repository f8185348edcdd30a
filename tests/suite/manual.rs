//! What is generated from the definitions of the commands.

use std::fs;

use crate::support::*;

#[test]
#[cfg(unix)]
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
        ("history --format c", "csv"),
        ("status --format c", ""),
        ("status --ba", "--base"),
        ("explain --ba", ""),
    ] {
        let completed = Outcome::from(project.program("bash", &format!("../tab.bash {typed}")).output().unwrap());
        assert_eq!(completed.passes().stdout.trim(), offered, "{typed}");
    }
    project.run_local("manual --out ../man").passes();
    let page = fs::read_to_string(project.outside("man/countersign-policy-rotate.1")).unwrap();
    assert!(page.contains("valid\\-until") && page.contains("\\-policy") && !page.contains("\\-base"), "{page}");
}

#[test]
fn the_first_page_of_help_fits_one_screen_however_it_is_asked_for() {
    let project = Project::new();
    let page = project.run_local("--help").passes().stdout;
    assert!(page.lines().count() <= 45, "{page}");
    assert_eq!(project.run_local("help").passes().stdout, page);
    assert_eq!(project.run_local("").exits(2).stderr, page);
    let nested = project.run_local("policy enroll --help").passes().says("--role").stdout;
    for other_way in ["help policy enroll", "policy help enroll", "--base main policy enroll --format csv -h"] {
        assert_eq!(project.run_local(other_way).passes().stdout, nested, "{other_way}");
    }
}

#[test]
fn an_option_that_help_leaves_out_is_still_taken_in_either_position() {
    let project = Project::new();
    let options = "--policy ../policy.toml --base main --head HEAD --records .. --number 1 --queued";
    let help = project.run_local("explain --help").passes().stdout;
    assert!(options.split(' ').filter(|word| word.starts_with("--")).all(|name| !help.contains(name)), "{help}");
    let plain = project.run_local("explain out-of-scope").passes().stdout;
    assert_eq!(project.run_local(&format!("explain out-of-scope {options}")).passes().stdout, plain);
    assert_eq!(project.run_local(&format!("{options} explain out-of-scope")).passes().stdout, plain);
}

#[test]
fn a_format_that_a_command_lacks_is_refused_before_it_signs() {
    let project = Project::drafted();
    project.approve(SLUG, "spec --format csv", "product").cannot_judge("CSV");
    assert_eq!(project.git("branch --list countersign-ledger"), "");
    project.approve(SLUG, "spec --format markdown", "product").passes();
    assert_ne!(project.git("branch --list countersign-ledger"), "");
}
