use super::*;

#[test]
fn every_format_holds_the_matrix_the_signers_the_diff_and_the_command() {
    let project = reviewed();
    let offer = project.run("approval-subject password-reset acceptance --format json").passes().json();
    let command =
        format!("countersign approve password-reset acceptance --subject {}", offer["subject"].as_str().unwrap());
    for format in FORMATS {
        let text = report(&project, format);
        for wanted in ["An old link is refused", "named constant", "SHA256:", "test-1", "def reset():", &command] {
            assert!(text.contains(wanted), "{wanted} is not in the {format}:\n{text}");
        }
    }
    assert!(report(&project, "text").contains("Line 2 of src/reset.py: return 410"));
}

#[test]
fn the_command_that_ends_a_report_signs_it_from_another_branch() {
    let project = reviewed();
    project.git("switch --quiet main");
    let text = project.run("report password-reset --head feature").passes().says("from qa@example.com").stdout;
    assert!(text.trim_end().ends_with("--head feature"), "{text}");
    project.run(&format!("{} --key ../qa", last_command(&text))).passes();
    project.run("merge-check --base main --head feature").passes();
}

#[test]
fn a_blocked_delivery_is_reported_and_its_acceptance_is_not_offered() {
    let project = reviewed();
    assert!(report(&project, "text").contains("approve password-reset acceptance --subject"));
    project.write("stray.txt", "x\n");
    project.commit("Stray");
    let text = project.run("report password-reset").passes().says("out-of-scope").says("Also on the branch").stdout;
    assert!(!text.contains("--subject"), "{text}");
}

#[test]
fn replaced_reviews_and_exceptions_are_shown() {
    let project = reviewed();
    project
        .review(SLUG, &REVIEW.replace("[minor]: The lifetime could be a named constant", "[major]: No rate limit"))
        .passes();
    project.approve(SLUG, "exception:F1 --expires 2999-01-01 --reason 'The proxy limits it'", "risk").passes();
    let text = report(&project, "text");
    let (standing, replaced) = text.split_once("Replaced reviews").unwrap();
    assert!(standing.contains("No rate limit") && standing.contains("The proxy limits it"), "{text}");
    assert!(replaced.contains("named constant"), "{text}");
}

#[test]
fn a_report_on_a_closed_delivery_describes_the_past() {
    let project = Project::accepted();
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --message Land feature");
    project.git("branch --quiet --delete feature");
    project.run("report password-reset").passes().says("describes the past").says("verified").says("+    return 410");
    project.run("status").passes().says("landed on the base: 1");
}

#[test]
fn without_a_policy_nothing_reads_as_verified() {
    let project = Project::drafted();
    project.write("src/reset.py", "not_committed = True\n");
    let text = project.run_local("report password-reset").passes().says("+not_committed").says("the work tree").stdout;
    assert!(!text.contains("verified") && !text.contains("--subject"), "{text}");
}

#[test]
fn status_follows_the_chain_with_one_next_step() {
    let project = Project::drafted();
    let stands = |state: &str, step: Option<&str>| {
        let found = &project.run("status --format json").passes().json()["deliveries"][0];
        assert_eq!((found["state"].as_str(), found["step"].as_str()), (Some(state), step));
    };
    stands("waiting", Some("spec"));
    project.agree(SLUG);
    assert_eq!(last_command(&project.run("status").passes().stdout), "verify password-reset");
    test_and_review(&project);
    stands("waiting", Some("acceptance"));
    project.approve(SLUG, "acceptance", "qa").passes();
    stands("verified", None);
    project.edit(SPEC_PATH, "owner: dev@example.com", "owner: [");
    project.commit("Break the spec");
    stands("blocked", None);
}

#[test]
fn the_reviewers_packet_holds_the_documents_and_the_diff() {
    let project = Project::drafted();
    for format in ["text", "json"] {
        let packet = project.run(&format!("review password-reset --format {format}")).passes();
        packet.says("+    return 410").says("31 minutes ago").says("single-use token");
    }
}

#[test]
fn explain_takes_a_code_as_it_is_pasted() {
    let project = Project::new();
    project.run("explain 'error[OUT_OF_SCOPE]:'").passes().says("Add it to the scope");
    project.run("explain aproval-stale").cannot_judge("The nearest is approval-stale");
    project.run("explain").passes().says("record-damaged");
}

#[test]
fn an_unpinned_policy_is_named_beside_the_verdict() {
    let project = Project::accepted();
    let top = |text: &str| text.split("Intent").next().unwrap().to_owned();
    assert!(!top(&report(&project, "text")).contains("unpinned"));
    let unpinned = project.run_local("report password-reset --policy ../policy.toml").passes().stdout;
    assert!(top(&unpinned).contains("unpinned"), "{unpinned}");
}

#[test]
fn a_delivery_that_landed_unaccepted_does_not_read_as_still_open() {
    let project = Project::drafted();
    let code = project.run_local("proposal password-reset --format json").passes().json()["code"].clone();
    project.run_local(&format!("accept password-reset proposal --code {code}")).passes();
    project.test_and_review_locally();
    project.run_local("report password-reset").passes().says("not yet accepted");
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --no-edit feature");
    project.run_local("report password-reset").passes().says("It landed without");
}
