//! `pilot`.

use serde_json::json;

use super::*;

#[test]
fn unknown_is_never_zero_and_unequal_windows_are_flagged() {
    let project = Project::new();
    let record = |options: &str| project.run_local(&format!("pilot record q --delivery {options}"));
    let report = || project.run_local("pilot report q --format json").passes().json();
    record("a --cohort baseline").cannot_judge("pilot init q");
    project.run_local("pilot init q").passes();
    record("a --cohort baseline --lead-hours 10 --criteria-total 4 --criteria-tested 1").passes();
    record("b --cohort baseline --lead-hours 30 --criteria-total 6 --criteria-tested 5").passes();
    record("c --cohort baseline --escaped-defects 3 --observation-days 14").passes();
    record("d --cohort countersign").passes().says("unknown");
    let baseline = &report()["baseline"];
    assert_eq!(baseline["deliveries"], 3);
    assert_eq!(baseline["median_lead_hours"], json!({ "value": 20.0, "known": 2 }));
    assert_eq!(baseline["criteria_tested_percent"], json!({ "value": 60.0, "known": 2 }));
    assert_eq!(baseline["escaped_defects_per_delivery"], json!({ "value": 3.0, "known": 1 }));
    assert_eq!(report()["countersign"]["escaped_defects"], json!({ "value": null, "known": 0 }));
    assert!(!report()["warnings"].to_string().contains("unequal"));

    record("d --cohort countersign --escaped-defects 0").cannot_judge("--observation-days");
    record("d --cohort countersign --escaped-defects 0 --observation-days 7").passes();
    project.run_local("pilot report q").passes().says("unequal (7, 14 days)").says("0 (n=1)").says("unknown");
    for bad in ["--lead-hours NaN", "--lead-hours=-1", "--lead-hours 1,5", "--criteria-total 1 --criteria-tested 2"] {
        record(&format!("e --cohort baseline {bad}")).exits(2);
    }
    record("a --cohort baseline --lead-hours 50").cannot_judge("--lead-hours 10");
    record("a --cohort baseline --lead-hours 50 --replace").passes();
    assert_eq!(report()["baseline"]["median_lead_hours"]["value"], 40.0);
    assert_eq!(report()["baseline"]["criteria_tested_percent"]["value"], 60.0);
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn lead_time_comes_from_a_receipt_that_counts_even_after_the_merge() {
    let project = Project::drafted();
    project.edit(SPEC_PATH, "risk:", "created: 2020-01-01\nrisk:");
    project.commit("Date it");
    project.take_through(SLUG);
    project.run("pilot init q --dir ../pilots").passes();
    let record = "pilot record q --dir ../pilots --delivery password-reset --cohort countersign --format json";
    let observe = || project.run(record).passes().json()["observation"].clone();
    project.run("deliver password-reset").passes();
    assert!(observe()["lead_hours"].is_null());
    project.run("deliver password-reset --key ../release").passes();
    project.git("switch --quiet main");
    project.git("merge --quiet --squash feature");
    project.commit("Land");
    let since_2020 = project.git("log -1 --format=%ct").parse::<f64>().unwrap() - 1_577_836_800.0;
    assert!((observe()["lead_hours"].as_f64().unwrap() - since_2020 / 3600.0).abs() < 1.0);
    assert_eq!(observe()["lead_from_receipt"], true);
}
