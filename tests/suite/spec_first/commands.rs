//! The everyday commands, on a spec and on its parts.

use super::*;

#[test]
fn new_starts_a_spec_with_a_plan_only_if_it_has_a_scope() {
    let project = Project::new();
    project.run("new mail --kind spec").cannot_judge("--capability");
    project.run("new mail --kind spec --capability mail").passes().says("each part will bring its own");
    project.run("new texts --kind spec --capability texts --scope 'src/**'").passes();
    assert_eq!(["mail", "texts"].map(|slug| project.root.join(plan_of(slug)).exists()), [false, true]);
    assert!(project.root.join(".countersign/specs/mail.md").exists());
}

#[test]
fn new_starts_a_part_that_needs_only_its_code() {
    let (project, slug) = (Project::spec_landed(), part("t1"));
    let new = |slug: &str, options: &str| project.run(&format!("new {slug} --implements {SLUG} {options}"));
    new("other", "--task T1").blocks("part-invalid");
    new(&slug, "--task T7").blocks("id-dangling").says("T1, T2");
    new(&slug, "").cannot_judge("--task");
    project.run(&format!("new {slug} --implements password --task T1")).blocks("prerequisite-missing");
    let command = format!("new {slug} --implements {SLUG} --task T1 --branch");
    project.run(&format!("status {SLUG}")).passes().says(&command);
    project.run(&command).passes();
    project.commit_file(&format!("src/{slug}.py"), "def reset():\n    return 410\n");
    project.accept_part(&slug);
    project.land_checked(&slug);

    new(&part("again"), "--task T1").blocks("task-delivered");
    new(&part("t2"), "--task T2 --scope 'lib/**'").passes();
    let plan = std::fs::read_to_string(project.root.join(plan_of(&part("t2")))).unwrap();
    assert!(plan.contains("Tests: AC-AUTH-7KQ2M-002\n") && !plan.contains("AC-AUTH-7KQ2M-003"), "{plan}");
}

#[test]
fn status_and_trace_say_what_is_agreed_and_not_yet_delivered() {
    let project = Project::spec_landed();
    project.build_part(&part("1"), "T1");
    let delivered_by = || {
        let status = project.run(&format!("status {SLUG} --format json")).passes().json();
        ["tasks", "criteria"].map(|list| [0, 1].map(|at| status["agreement"][list][at]["delivered_by"] == part("1")))
    };
    assert_eq!(delivered_by(), [[false, false]; 2]);
    project.run(&format!("status {}", part("1"))).passes().says("verified");
    project.run(&format!("status {SLUG}")).passes().says("This branch takes on T1.");
    project.run(&format!("approval-subject {} spec", part("1"))).passes().says(&format!("the subject of {SLUG}"));
    project.run("status nothing").blocks("delivery-unknown");
    project.land_checked(&part("1"));
    assert_eq!(delivered_by(), [[true, false]; 2]);
    project
        .run("trace --junit tests/report.xml")
        .passes()
        .says(&format!("{SLUG}: not yet delivered: T2, T3, AC-AUTH-7KQ2M-002"));
    project.run(&format!("status {SLUG} --language es")).passes().says("aún sin entregar: T2");
}

#[test]
fn a_parts_dossier_and_packet_show_what_it_inherits() {
    let (project, slug) = (Project::spec_landed(), part("1"));
    project.build_part(&slug, "T1");
    for command in [format!("report {slug}"), format!("review {slug}"), format!("context {slug}")] {
        project.run(&command).passes().says("without calling support").says("SHALL let a").says("single-use token");
    }
    project.run(&format!("report {slug}")).passes().says(&format!("inherited from {SLUG}"));
    let closed = project.run(&format!("report {SLUG}")).passes().says("product@example.com");
    assert!(!closed.all().contains("to come"), "{}", closed.all());
}

#[test]
fn the_inbox_offers_a_spec_and_then_only_each_parts_acceptance() {
    let waiting = |project: &Project, key: &str| {
        let inbox = project.run(&format!("inbox --key ../{key} --format json")).passes().json();
        inbox["waiting"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["phase"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let project = Project::spec_drafted();
    assert_eq!(waiting(&project, "product"), ["spec"]);
    project.agree(SLUG);
    assert!(waiting(&project, "qa").is_empty());

    let (project, slug) = (Project::spec_landed(), part("1"));
    project.draft_part(&slug, "T1");
    project.run_ci();
    project.passing_review(&slug, &project.run(&format!("review {slug} --format json")).passes().json());
    project.run(&format!("review {slug} --record ../review.md")).passes();
    assert_eq!(["product", "architect", "qa"].map(|key| waiting(&project, key)), [&[][..], &[], &["acceptance"]]);
}

#[test]
fn with_no_policy_a_spec_takes_one_stop_and_each_part_one() {
    let (project, slug) = (Project::spec_drafted(), part("1"));
    let accept = |show: &str, slug: &str, stop: &str| {
        let code = project.run_local(&format!("{show} {slug} --format json")).passes().json()["code"].clone();
        project.run_local(&format!("accept {slug} {stop} --code {}", code.as_str().unwrap())).passes();
    };
    let merge_check = || project.run_local("merge-check --base main");
    merge_check().blocks("approval-missing");
    accept("proposal", SLUG, "proposal");
    merge_check().passes().says("accepted");
    project.land_anyway("feature");

    project.draft_part(&slug, "T1");
    project.run_local("verify").passes();
    project.passing_review(&slug, &project.run_local(&format!("review {slug} --format json")).passes().json());
    project.run_local(&format!("review {slug} --record ../review.md")).passes();
    project.run_local(&format!("check {slug}")).passes().says("checked");
    accept("report", &slug, "result");
    merge_check().passes();

    project.on_main(|it| it.commit_edit(LIVING_PATH, "31 minutes", "61 minutes"));
    project.git("rebase --quiet main");
    merge_check().blocks("approval-stale").says(&format!("proposal {SLUG}"));
    project.run_local(&format!("proposal {SLUG}")).passes().says("61 minutes");
    accept("proposal", SLUG, "proposal");
    merge_check().exits(1).says("verify");
}

#[test]
fn a_parts_page_tells_its_own_document_from_those_that_have_landed() {
    let (project, slug) = (Project::spec_landed(), part("t1"));
    project.draft_part(&slug, "T1");
    project.run_ci();
    let page = project.run(&format!("review {slug}")).passes().says(&format!("{} added", spec_of(&slug)));
    page.says(&format!("{SPEC_PATH} unchanged")).says(&format!("{PLAN_PATH} unchanged")).says("sh tests/run.sh");
}
