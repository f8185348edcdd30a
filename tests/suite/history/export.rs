//! An export, checked by the manual's own recipe.

use std::fs;

use base64::{Engine, engine::general_purpose::STANDARD};

use super::*;

const MANUAL: &str = include_str!("../../../docs/history.md");
const BUNDLE: &str = "../export/records.intoto.jsonl";

fn exported() -> Project {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.run("deliver work --head work --key ../release").passes();
    project.merge("work");
    project.prepare("open", "main", &[("src/open", "1")]);
    project.run("export --from start --out ../export").passes().says("6 records");
    project
}

fn check(project: &Project) -> Outcome {
    let (_, recipe) = MANUAL.split_once("```sh\n#!/bin/sh\n").unwrap();
    fs::write(project.outside("check.sh"), recipe.split_once("```").unwrap().0).unwrap();
    project.program("sh", "../check.sh").current_dir(project.outside("export")).output().unwrap().into()
}

#[test]
fn the_recipe_checks_an_export_and_notices_tampering() {
    let project = exported();
    let report = check(&project).passes().stdout;
    let mut signers: Vec<&str> = report.lines().map(|line| line.split(['@', ' ']).nth(1).unwrap()).collect();
    signers.sort_unstable();
    assert_eq!(signers, ["architect", "ci", "product", "qa", "release", "unsigned"]);

    let bundle = fs::read_to_string(project.root.join(BUNDLE)).unwrap();
    let first: Value = serde_json::from_str(bundle.lines().next().unwrap()).unwrap();
    let payload = first["payload"].as_str().unwrap();
    let altered = String::from_utf8(STANDARD.decode(payload).unwrap()).unwrap().replace("work", "fake");
    project.edit(BUNDLE, payload, &STANDARD.encode(altered));
    check(&project).exits(1).says("BAD");

    project.write(BUNDLE, bundle.replacen(&first["signatures"].to_string(), "[]", 1));
    check(&project).exits(1).says("BAD");

    project.write(BUNDLE, &bundle);
    project.edit("../export/allowed_signers", "\nqa@example.com", "\nsomeone@example.com");
    check(&project).exits(1).says("BAD");
}

#[test]
fn an_export_holds_withdrawals_and_still_says_what_was_not_accepted() {
    let project = exported();
    project.run("withdraw work acceptance --key ../qa --reason Wrong --base start").passes();
    project.push("src/pushed", "1");
    project.run("export --from start --out ../export").blocks("step-unaccepted").says("7 records");
    check(&project).passes().says("withdrawal");
}

#[test]
fn an_export_overwrites_no_signers_file_but_its_own() {
    let project = started();
    project.write("../ssh/allowed_signers", "mine");
    project.run("export --from start --out ../ssh").cannot_judge("no export wrote this file");
    assert_eq!(fs::read_to_string(project.outside("ssh/allowed_signers")).unwrap(), "mine");
    project.run_local("export --from start").cannot_judge("needs the policy");
}
