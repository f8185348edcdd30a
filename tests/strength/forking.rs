//! One start of pytest for many runs.

use std::{collections::BTreeSet, fs};

use crate::{shop::*, support::Project};

/// The grades under `command`, and how often pytest was started.
fn run(project: &Project, command: &str) -> (serde_json::Value, usize) {
    let log = project.outside("starts");
    fs::write(&log, "").unwrap();
    // pytest imports `logging` when it starts.
    let conftest = format!("import logging\nprint(logging._startTime, file=open({log:?}, 'a'), flush=True)\n");
    project.write("tests/conftest.py", conftest);
    let result = strength(project, &format!("--jobs 1 --select '{command} --junitxml={{report}} {{tests}}'"));
    (result["criteria"].clone(), fs::read_to_string(log).unwrap().lines().collect::<BTreeSet<_>>().len())
}

#[test]
fn forked_runs_give_the_grades_that_plain_ones_do() {
    let project = python();
    let (plain, starts) = run(&project, "env pytest");
    assert!(starts > 7);
    for command in ["pytest", "pytest -p no:terminal", "PYTHONPATH=src A=\"$HOME\" python3 -m pytest -q"] {
        assert_eq!(run(&project, command), (plain.clone(), 2), "{command}");
    }
}

#[test]
fn a_project_that_starts_a_thread_on_import_is_not_forked() {
    let project = python();
    let thread = "import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()\n";
    project.write("src/shop/__init__.py", thread);
    let (criteria, starts) = run(&project, "pytest");
    assert_eq!([&criteria[0]["strength"], &criteria[1]["strength"]], ["kept", "weak"]);
    assert!(starts > 7);
}

#[test]
fn a_run_that_crashes_is_no_kill_and_the_next_goes_on() {
    let project = python();
    project.edit(TESTS, HOLLOW, "import os\n    total(2, 3) != 7 or os.kill(os.getpid(), 9)");
    let (criteria, starts) = run(&project, "pytest");
    let mutants = &criteria[1]["mutants"];
    assert_eq!(
        (starts, [&mutants["killed"], &mutants["unviable"], &mutants["survived"]].map(|it| it.as_u64().unwrap())),
        (2, [0, 1, 1])
    );
}
