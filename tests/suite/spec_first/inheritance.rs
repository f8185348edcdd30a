//! What a part inherits, and for how long those approvals count.

use super::*;

/// The first part, seen to pass.
fn built() -> (Project, String) {
    let slug = part("1");
    (Project::spec_landed().after(|it| it.build_part(&slug, "T1")), slug)
}

#[test]
fn a_feature_in_three_pull_requests_costs_five_signatures() {
    let project = Project::spec_landed();
    for (name, task) in [("1", "T1"), ("2", "T2"), ("3", "T3")] {
        project.build_part(&part(name), task);
        project.land_checked(&part(name));
    }
    let approvals = project.records().into_iter().map(|(_, record)| record.statement());
    let approvals = approvals.filter(|statement| statement["predicateType"] == "urn:countersign:approval:v1");
    let mut phases: Vec<String> = approvals.map(|it| it["predicate"]["phase"].as_str().unwrap().into()).collect();
    phases.sort();
    assert_eq!(phases, ["acceptance", "acceptance", "acceptance", "plan", "spec"]);
    project.run(AUDIT).passes().says("product@example.com");
    project.run("merge-check --stepwise --base start --head main").passes();
    project.run(&format!("status {SLUG}")).passes().says("every task and criterion has been delivered");
}

#[test]
fn it_has_its_parents_scope_and_commands_and_only_its_own_tasks_criteria() {
    let (project, slug) = built();
    let chain = project.run(&format!("check {slug} --format json")).passes().json()["deliveries"][0].clone();
    assert_eq!(chain["criteria"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&chain["steps"][0]["inherited_from"], &chain["steps"][1]["inherited_from"]),
        (&SLUG.into(), &SLUG.into())
    );
    project
        .copy()
        .after(|it| it.commit_file("lib/a.py", ""))
        .merge_check()
        .blocks("out-of-scope")
        .says("its own plan.md");

    let without = |test: &str| project.copy().after(|it| it.commit_edit("tests/report.xml", test, "test_other"));
    without("test_old_link_is_refused").run("verify").passes();
    without("test_link_is_sent").run("verify").blocks("criterion-unproven");
}

#[test]
fn its_evidence_review_and_acceptance_bind_its_own_spec() {
    let (project, slug) = built();
    project.commit_edit(&spec_of(&slug), "tasks: [T1]", "tasks: [T1, T3]");
    let chain = project.run(&format!("check {slug} --format json")).exits(1).json()["deliveries"][0].clone();
    let unmet = chain["steps"].as_array().unwrap().iter().filter(|step| step["met"] == false);
    assert_eq!(
        unmet.map(|step| step["stage"].as_str().unwrap()).collect::<Vec<_>>(),
        ["evidence", "review", "acceptance"]
    );
}

#[test]
fn a_part_must_be_a_plain_share_of_a_landed_spec() {
    let (project, slug) = built();
    let with =
        |old: &str, new: &str| project.copy().after(|it| it.commit_edit(&spec_of(&slug), old, new)).merge_check();
    with("[T1]", "[T7]").blocks("id-dangling");
    with("[T1]", "[]").blocks("part-invalid");
    for field in ["kind: chore", "requirements: [REQ-OTHER-1]", "sources: [README.md]"] {
        with("owner:", &format!("{field}\nowner:")).blocks("part-invalid");
    }
    with(&format!("implements: {SLUG}"), "implements: password").blocks("prerequisite-missing");
    project.run("merge-check --base start").exits(1).says("prerequisite-missing");
    project.git(&format!("mv .countersign/deliveries/{slug} .countersign/deliveries/other"));
    project.commit("Rename");
    project.merge_check().blocks("part-invalid").says("must start with");

    let whole = Project::accepted().after(|it| it.set_policy(SPEC_LANE)).after(|it| it.land_checked("feature"));
    whole.draft_part(&slug, "T1");
    whole.merge_check().blocks("part-invalid").says("kind: spec");
}

#[test]
fn a_spec_that_went_past_the_gate_hands_down_nothing() {
    let project = Project::spec_drafted();
    project.approve(SLUG, "spec", "product").passes();
    project.land_anyway("feature");
    project.draft_part(&part("1"), "T1");
    project.merge_check().blocks("approval-missing").says(&format!("approve {SLUG} plan"));
    project.approve(SLUG, "plan", "architect").passes();
    project.accept_part(&part("1"));
    project.merge_check().passes();
}

#[test]
fn a_part_edits_nothing_that_it_inherits_or_any_other_text_of_a_living_spec() {
    let project = Project::spec_with_source().after(|it| it.agree(SLUG)).after(|it| it.land_checked("feature"));
    let slug = part("1");
    project.draft_part(&slug, "T1");
    project.commit_edit(&spec_of(&slug), "owner:", "capability: auth\nrequirements: [REQ-AUTH-7KQ2M-001]\nowner:");
    project.accept_part(&slug);
    project.merge_check().passes();
    let with = |path, old, new| project.copy().after(|it| it.commit_edit(path, old, new)).merge_check().exits(1);
    with(LIVING_PATH, "31 minutes", "90 minutes").says("error[parent-edited]");
    with(SOURCE_PATH, "1 link", "2 links").says("error[parent-edited]");
    with(LIVING_PATH, "# auth\n", "# auth\n\nNone of this applies.\n").says("error[spec-text-unclaimed]");
    with(PLAN_PATH, "src/**", "lib/**").says("error[delivery-closed]");
}

#[test]
fn a_withdrawal_stops_the_remaining_parts_and_leaves_the_landed_ones() {
    for (phase, signer) in [("spec", "product"), ("plan", "architect")] {
        let (project, first) = built();
        project.land_checked(&first);
        project.build_part(&part("2"), "T2");
        project.run(&format!("withdraw {} {phase} --key ../{signer} --reason No", part("2"))).exits(1).says(SLUG);
        project.withdraw(phase, signer).passes();
        project.merge_check().blocks("approval-withdrawn");
        project.run(&format!("status {SLUG}")).passes().says("approval-withdrawn");
        project.run(AUDIT).passes().says("approval-withdrawn");

        let hidden = project.copy().after(|it| it.change_ledger(&format!("D {}\n", it.record("withdrawal").0)));
        hidden.merge_check().blocks("approval-withdrawn");
        project.copy().after(|it| it.land_anyway(&part("2"))).run(AUDIT).exits(1);
        project.approve(SLUG, phase, signer).passes();
        project.merge_check().passes();
    }
}

#[test]
fn an_objection_to_the_parent_stops_its_parts_until_it_is_overruled() {
    let (project, slug) = built();
    project.enroll("second", "product");
    project.run(&format!("reject {SLUG} spec --key ../second --reason 'Not this year'")).passes();
    project.merge_check().blocks("objection-open").says("Not this year");
    project.approve(&slug, "spec", "product").blocks("objection-open");
    project.approve(SLUG, "spec --overrule", "product").passes();
    project.merge_check().passes();
}

#[test]
fn the_approvals_count_only_on_the_text_that_was_signed_and_can_be_given_again() {
    let (project, slug) = built();
    project.on_main(|it| {
        it.commit_file(LIVING_PATH, format!("{}\n{SIGN_IN}", LIVING.replace("# auth\n", "# auth\n\nNotes.\n")))
    });
    project.merge_check().passes();
    let moved = project.copy();
    moved.on_main(|it| it.commit_edit(LIVING_PATH, "Notes.\n", "Notes.\n\n## Dropped\n"));
    moved.merge_check().blocks("changed-on-base");

    project.on_main(|it| it.commit_edit(LIVING_PATH, "31 minutes", "61 minutes"));
    project.merge_check().blocks("changed-on-base").says("REQ-AUTH-7KQ2M-001");
    project.git("rebase --quiet main");
    project.merge_check().blocks("approval-stale").says(&format!("approve {SLUG} spec"));
    project.run("inbox --key ../product").passes().says(&slug);
    project.approve(SLUG, "spec", "product").passes();
    project.merge_check().blocks("approval-stale").says(&format!("approve {SLUG} plan"));
    project.approve(&slug, "plan", "architect").passes();
    project.merge_check().exits(1);
    project.accept_part(&slug);
    project.merge_check().passes();
}

#[test]
fn rules_are_judged_on_the_parts_own_paths() {
    let (project, slug) = built();
    project.enroll("finance", "product");
    project.add_rule("src/pay/**", "spec", "finance");
    project.merge_check().passes();
    project.commit_file("src/pay/fee.py", "");
    project.merge_check().blocks("quorum-short").says("finance@example.com");
    project.approve(SLUG, "spec", "finance").passes();
    project.accept_part(&slug);
    project.merge_check().passes();
}

#[test]
fn neither_owner_approves_and_a_part_cannot_lower_the_risk() {
    let (project, slug) = built();
    project.commit_edit(&spec_of(&slug), "dev@", "architect@");
    project.merge_check().blocks("owner-signed");

    for (old, new, code) in [("dev@", "qa@", "owner-signed"), ("risk: normal", "risk: high", "review-not-isolated")] {
        let project =
            Project::spec_drafted().after(|it| it.commit_edit(SPEC_PATH, old, new)).after(|it| it.agree(SLUG));
        project.land_checked("feature");
        project.draft_part(&slug, "T1");
        project.commit_edit(&spec_of(&slug), "owner:", "risk: low\nowner:");
        project.run_ci();
        project.passing_review(&slug, &project.run(&format!("review {slug} --format json")).passes().json());
        drop(project.run(&format!("review {slug} --record ../review.md")));
        project.approve(&slug, "acceptance", "qa").blocks(code);
    }
}

#[test]
fn a_part_may_bring_a_plan_for_engineering_to_sign() {
    let (project, slug) = (Project::spec_landed(), part("1"));
    project.draft_part(&slug, "T3");
    project.write("lib/style.css", "");
    project.plan_part(&slug, "");
    project.merge_check().blocks("approval-missing").says(&format!("approve {slug} plan"));
    project.approve(&slug, "plan", "architect").passes();
    project.accept_part(&slug);
    project.merge_check().passes();

    let with = |lines| project.copy().after(|it| it.plan_part(&slug, lines)).merge_check();
    with("Manual: AC-AUTH-7KQ2M-003").blocks("approval-stale");
    with("Manual: AC-AUTH-7KQ2M-001").blocks("criterion-unmapped");
    with("Tests: AC-OTHER-1").blocks("id-dangling");
    project.withdraw("plan", "architect").passes();
    project.merge_check().passes();
    project.withdraw("spec", "product").passes();
    project.merge_check().blocks("approval-withdrawn");
}

#[test]
fn a_parts_receipt_lists_the_approvals_that_it_inherits() {
    let (project, slug) = built();
    project.run(&format!("deliver {slug} --key ../release")).passes();
    project.land_checked(&slug);
    project.set_policy("epoch = 2");
    let audit = project.run("history --from main~ --to main --format json").passes().json();
    assert_eq!(audit["steps"][0]["deliveries"][0]["time_is_claim"], false);
    project.draft_part(&part("2"), "T2");
    project.merge_check().blocks("approval-stale").says("epoch");
}

#[test]
fn step_by_step_a_part_is_no_better_off_on_text_that_has_changed() {
    let (project, _) = built();
    let stepwise = || project.run("merge-check --base main --stepwise");
    stepwise().passes();
    project.on_main(|it| it.commit_edit(LIVING_PATH, "31 minutes", "61 minutes"));
    stepwise().blocks("changed-on-base");
    project.git("merge --quiet --no-edit main");
    stepwise().exits(1);
}

#[test]
fn the_subjects_have_the_parts_that_the_format_states() {
    let names = |project: &Project, what: &str| {
        let manifest =
            project.run(&format!("approval-subject {what} --format json")).passes().json()["manifest"].clone();
        let names = manifest["parts"].as_object().unwrap().keys().map(|name| name.split(' ').next().unwrap());
        (names.collect::<Vec<_>>().join(" "), manifest["change"].as_array().map(Vec::len))
    };
    let (project, spec, slug) = (Project::spec_with_source(), format!("{SLUG} spec"), part("1"));
    assert_eq!(names(&project, &spec), ("base delivery epoch file file for repository requirement".into(), Some(1)));
    project.land_anyway("feature");
    assert_eq!(names(&project, &spec), ("delivery epoch file file for repository requirement".into(), None));
    project.draft_part(&slug, "T1");
    project.plan_part(&slug, "");
    assert_eq!(names(&project, &format!("{slug} plan")), ("delivery epoch file file for repository spec".into(), None));
}

#[test]
fn an_objection_to_a_phase_that_a_part_inherits_stops_that_part() {
    for (phase, signer, role) in [("spec", "product", "product"), ("plan", "architect", "engineering")] {
        let (project, slug) = built();
        project.enroll("second", role);
        project.run(&format!("reject {slug} {phase} --key ../second --reason 'Not this part'")).passes();
        project.merge_check().blocks("objection-open").says("Not this part");
        project.copy().after(|it| it.land_anyway(&slug)).run(AUDIT).exits(1);
        project.copy().build_part(&part("2"), "T2");

        project.approve(&slug, phase, signer).blocks("objection-open");
        project.approve(&slug, &format!("{phase} --overrule"), signer).passes();
        project.merge_check().passes();
    }
}

#[test]
fn neither_bringing_a_plan_nor_dropping_it_escapes_an_objection() {
    let (project, slug) = (Project::spec_landed(), part("1"));
    project.enroll("second", "engineering");
    project.draft_part(&slug, "T3");
    let inheriting = project.git("rev-parse HEAD");
    project.accept_part(&slug);
    project.merge_check().passes();
    project.plan_part(&slug, "");
    project.approve(&slug, "plan", "architect").passes();
    project.accept_part(&slug);
    project.merge_check().passes();

    for objected_to in [SLUG, &slug] {
        let project = project.copy();
        project.run(&format!("reject {objected_to} plan --key ../second --reason 'Too risky'")).passes();
        project.merge_check().blocks("objection-open");
        project.run(&format!("merge-check --base main --head {inheriting}")).blocks("objection-open");
        project.approve(&slug, "plan --overrule", "architect").passes();
        project.merge_check().passes();
    }
}

#[test]
fn an_objection_to_the_parents_acceptance_stops_the_remaining_parts_and_leaves_the_landed_ones() {
    let (project, first) = built();
    project.land_checked(&first);
    project.build_part(&part("2"), "T2");
    project.run(&format!("reject {SLUG} acceptance --key ../qa --reason 'It loses mail'")).passes();
    project.merge_check().blocks("objection-open").says("It loses mail");
    project.run(AUDIT).passes();
    project.approve(&part("2"), "acceptance --overrule", "qa").passes();
    project.merge_check().passes();
}
