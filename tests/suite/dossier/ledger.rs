use super::*;

fn standings(project: &Project, arguments: &str) -> Vec<String> {
    let listed = project.run(&format!("ledger list {arguments} --format json")).passes().json();
    let name =
        |it: &serde_json::Value| format!("{} {}", it["kind"].as_str().unwrap(), it["standing"].as_str().unwrap());
    let mut all: Vec<String> = listed.as_array().unwrap().iter().map(name).collect();
    all.sort();
    all
}

#[test]
fn each_record_says_why_it_counts_or_does_not() {
    let project = Project::drafted();
    project.agree(SLUG);
    assert_eq!(standings(&project, ""), ["plan counts", "spec counts"]);
    project.run("withdraw password-reset plan --key ../architect --reason 'Too wide'").passes();
    project.write("../loose/junk.json", "{");
    let expected = ["junk does-not-count", "plan does-not-count", "spec counts", "withdrawal counts"];
    assert_eq!(standings(&project, "--records ../loose"), expected);

    let text = project.run("ledger list").passes().stdout;
    let id =
        text.lines().find(|line| line.contains("withdrew it: Too wide")).unwrap().split_whitespace().next().unwrap();
    project.run(&format!("ledger show {id}")).passes().says("approval-withdrawn").says("SHA256:").says("spec subject");
    project.run("ledger show 0000000000").cannot_judge("no record");
}

#[test]
fn records_of_another_branch_are_listed_and_not_judged() {
    let project = Project::drafted();
    project.agree(SLUG);
    project.git("switch --quiet main");
    assert_eq!(standings(&project, ""), ["plan not-judged", "spec not-judged"]);
    assert_eq!(standings(&project, "--head feature"), ["plan counts", "spec counts"]);
}
