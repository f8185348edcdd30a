//! No flood of junk in the ledger hides a withdrawal, and none within the limits blocks by itself.

use std::sync::LazyLock;

use countersign::names::Digest;

use crate::support::*;

const MERGE_CHECK: &str = "merge-check --base main";

/// A withdrawal of the acceptance, as its signer stored it.
struct Withdrawal {
    path: String,
    text: String,
}

/// It fits every copy of the accepted project.
static WITHDRAWAL: LazyLock<Withdrawal> = LazyLock::new(|| {
    let project = Project::accepted();
    project.withdraw("acceptance", "qa").passes();
    let path = project.record("withdrawal").0;
    Withdrawal { text: project.git(&format!("show {LEDGER}:{path}")) + "\n", path }
});

fn withdraw(project: &Project) {
    project.change_ledger(&put(&WITHDRAWAL.path, &WITHDRAWAL.text));
}

/// The flood alone passes. A withdrawal counts after it, before it, and when it was deleted under it.
#[track_caller]
fn hides_nothing(flood: impl Fn(&Project)) {
    let project = Project::accepted().after(&flood);
    project.run_capped(MERGE_CHECK).passes().says("verified");
    withdraw(&project);
    project.run_capped(MERGE_CHECK).blocks("approval-withdrawn");

    let project = Project::accepted().after(withdraw).after(&flood);
    project.run_capped(MERGE_CHECK).blocks("approval-withdrawn");
    project.change_ledger(&format!("D {}\n", WITHDRAWAL.path));
    project.run_capped(MERGE_CHECK).blocks("approval-withdrawn");
}

fn file_each(project: &Project, texts: impl Iterator<Item = String>) {
    project.change_ledger(&texts.map(|text| put(&record_path(&text), &text)).collect::<String>());
}

/// Names that sort after every record's.
fn names(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|number| format!("z{number:07}"))
}

fn limit(name: &str) -> usize {
    stated_limits().find(|(row, _)| *row == name).unwrap().1
}

#[test]
fn very_many_files() {
    hides_nothing(|project| file_each(project, names(3000)));
}

#[test]
fn oversized_files() {
    hides_nothing(|project| {
        let blob = project.write_object("blob", vec![0; limit("A record") + 1]);
        project.append_entries(&record_folder(), &entries("100644", names(1000), &blob));
    });
}

#[test]
fn one_large_record_under_many_names() {
    hides_nothing(|project| {
        let mut review = project.record("review").1.statement();
        review["predicate"]["review"]["notes"] = "a".repeat(500_000).into();
        let blob = project.write_object("blob", Envelope::unsigned(review).text());
        project.append_entries(&record_folder(), &entries("100644", names(10_000), &blob));
    });
}

#[test]
fn deep_trees_and_trees_that_repeat_one_subtree() {
    hides_nothing(|project| {
        let (mut mode, mut id) = ("100644", project.write_object("blob", "junk"));
        for _ in 0..6 {
            (mode, id) = ("40000", project.write_object("tree", entries(mode, names(100), &id)));
        }
        let folder = record_folder();
        project.change_ledger(&put(&format!("{folder}/{}file", "a/".repeat(1000)), "deep"));
        for folder in [&folder, &folder[..5], &folder[..2], ""] {
            project.append_entries(folder, &entries(mode, names(100), &id));
        }
    });
}

#[test]
fn many_commits() {
    hides_nothing(|project| {
        // Dated long before their parents, and each undoing the one before.
        let header = format!("commit refs/heads/{LEDGER}\ncommitter Anyone <anyone@example.com> 1 +0000\ndata 0\n");
        let commits = names(1000).enumerate().map(|(at, name)| {
            let from = if at == 0 { format!("from refs/heads/{LEDGER}^0\n") } else { String::new() };
            format!("{header}{from}{}", put(&format!("{}/junk.json", record_folder()), &name))
        });
        project.feed("git", "fast-import --quiet", commits.collect::<String>()).passes();
    });
}

#[test]
fn many_well_formed_records_that_are_unsigned_or_badly_signed() {
    hides_nothing(|project| {
        let real = [Envelope::parse(&WITHDRAWAL.text), project.record("acceptance").1];
        let forged = (1..200).flat_map(|spaces| {
            let altered = real
                .iter()
                .map(move |it| Envelope { payload: padded(&it.payload, it.payload.len() + spaces), ..it.clone() });
            altered.flat_map(|signed| [signed.text(), Envelope::unsigned(signed.payload).text()])
        });
        file_each(project, forged);
    });
}

#[test]
fn copies_of_the_withdrawal_with_its_signature_stripped_spoilt_or_a_strangers() {
    hides_nothing(|project| {
        let Envelope { payload, .. } = Envelope::parse(&WITHDRAWAL.text);
        project.make_key("stranger");
        let copies = [
            Envelope::unsigned(&payload),
            Envelope { signature: project.record("acceptance").1.signature, payload: payload.clone() },
            Envelope { signature: Some("spoilt".into()), payload: payload.clone() },
            project.sign_by_hand(&payload, "stranger"),
        ];
        // So many variants of each that some sort before the real one, and some after.
        file_each(project, (0..20).flat_map(|spaces| copies.iter().map(move |it| it.text() + &" ".repeat(spaces))));
    });
}

#[test]
fn copies_of_the_withdrawal_under_false_names() {
    hides_nothing(|project| {
        let false_names = ["0", "f"].map(|digit| format!("{}/{}.json", record_folder(), digit.repeat(64)));
        let elsewhere = format!("{}.json", Digest::of(&WITHDRAWAL.text));
        let paths = false_names.iter().chain([&elsewhere]);
        project.change_ledger(&paths.map(|path| put(path, &WITHDRAWAL.text)).collect::<String>());
    });
}

#[test]
fn junk_at_the_withdrawals_own_path() {
    let path = &WITHDRAWAL.path;
    let link = format!("M 120000 inline {path}\ndata {}\n{}\n", WITHDRAWAL.text.len(), WITHDRAWAL.text);
    for junk in [put(path, "junk"), put(&format!("{path}/file"), "junk"), link] {
        hides_nothing(|project| project.change_ledger(&junk));
    }
}

#[test]
fn a_huge_tree_above_the_records() {
    hides_nothing(|project| {
        project.append_entries("", &entries("100644", names(20_000), &project.write_object("blob", "junk")));
    });
}

#[test]
fn very_long_names() {
    let flood = |project: &Project| {
        let blob = project.write_object("blob", "junk");
        project.append_entries("", &entries("100644", names(500).map(|name| name + &"z".repeat(4000)), &blob));
    };
    hides_nothing(flood);
    let verdict = Project::accepted().after(flood).run(&format!("{MERGE_CHECK} --format json")).passes().all();
    assert!(verdict.contains(&"z".repeat(100)) && !verdict.contains(&"z".repeat(200)));
}

#[test]
fn a_flood_past_a_limit_is_no_verdict() {
    let project = Project::accepted().after(withdraw);
    let before = project.git(&format!("rev-parse {LEDGER}~^{{tree}}"));
    let count = limit("Files that a delivery's folder has ever held");
    project.append_entries(&record_folder(), &entries("100644", names(count), &project.write_object("blob", "")));
    project.run_capped(MERGE_CHECK).cannot_judge("the limit");
    // The tip is then as it was before the withdrawal.
    let commit = project.git(&format!("commit-tree -m Hide -p {LEDGER} {before}"));
    project.git(&format!("update-ref refs/heads/{LEDGER} {commit}"));
    project.run_capped(MERGE_CHECK).cannot_judge("may hide a withdrawal");
}
