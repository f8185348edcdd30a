//! Objects on the ledger that are over the limit are read past, and `ledger repair` cures the floods that are not.

use std::fs;

use countersign::names::Digest;

use crate::support::*;

const CHECK: &str = "merge-check --base origin/main --head origin/feature";
const WITHDRAW: &str = "withdraw password-reset acceptance --key ../qa --reason No";
const SIGN: &str = "withdraw password-reset plan --key ../risk --reason Unsure";

fn limit() -> usize {
    stated_limit("A tree or a commit object")
}

fn advance_ledger(project: &Project, commit: &str) {
    project.git(&format!("update-ref refs/heads/{LEDGER} {commit}"));
}

fn commit_tree(project: &Project, tree: &str) {
    advance_ledger(project, &project.git(&format!("commit-tree -m Junk -p {LEDGER} {tree}")));
}

/// Stores, as a delta, `start` followed by so many copies of `filler` that it is over the limit. Returns its id. The
/// repository must use SHA-256, which a pack then ends with.
fn write_bomb(project: &Project, kind: &str, start: &[u8], filler: &[u8]) -> String {
    let size = |mut number: usize| {
        let mut bytes = Vec::new();
        while number > 0x7f {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        [bytes, vec![number as u8]].concat()
    };
    let copy = |from: usize, length: usize| [0xb3, from as u8, (from >> 8) as u8, length as u8, (length >> 8) as u8];
    let (base, copies) = ([start, filler].concat(), limit() / filler.len() + 1);
    let (sizes, rest) = ([base.len(), start.len() + copies * filler.len()], copy(start.len(), filler.len()));
    let delta = [sizes.map(size).concat(), copy(0, start.len()).into(), rest.repeat(copies)].concat();

    let (low, high) = delta.iter().fold((1, 0), |(low, high), byte| {
        let low = (low + u32::from(*byte)) % 65521;
        (low, (high + low) % 65521)
    });
    let length = u16::try_from(delta.len()).unwrap();
    let zlib =
        [&[0x78, 1, 1], &length.to_le_bytes()[..], &(!length).to_le_bytes(), &delta, &(high << 16 | low).to_be_bytes()];
    let base_id = project.write_object(kind, &base);
    let header = [&[0xf0 | (delta.len() as u8 & 0x0f)], &*size(delta.len() >> 4)].concat();
    let pack =
        [b"PACK\0\0\0\x02\0\0\0\x01", &*header, base_id.parse::<Digest>().unwrap().as_bytes(), &zlib.concat()].concat();
    let stored =
        project.feed("git", "index-pack --stdin --fix-thin", [&pack[..], Digest::of(&pack).as_bytes()].concat());
    let index = project.root.join(format!(".git/objects/pack/pack-{}.idx", stored.passes().stdout[5..].trim()));
    let listed = project.feed("git", "show-index", fs::read(index).unwrap()).passes().stdout;
    listed.lines().map(|line| line.split(' ').nth(1).unwrap()).find(|id| *id != base_id).unwrap().into()
}

fn raw(project: &Project, kind: &str) -> Vec<u8> {
    project.program("git", &format!("cat-file {kind} {LEDGER}")).output().unwrap().stdout
}

/// `push_bomb` makes an oversized object part of the ledger's tip, and keeps the records that are there.
fn is_read_past(push_bomb: impl Fn(&Project)) {
    let project = Project::with_git_options("--object-format=sha256").after(Project::draft);
    project.take_through(SLUG);
    project.git("init --quiet --bare --object-format=sha256 --initial-branch=main ../origin.git");
    project.git("config --global transfer.unpackLimit 1");
    project.git("remote add origin ../origin.git");
    project.git("push --quiet --all origin");
    let other = project.clone_as("other", "--branch feature");
    other.run(WITHDRAW).passes();

    let hidden = project.copy();
    push_bomb(&project);
    project.git(&format!("push --quiet origin {LEDGER}"));
    project.run_capped(CHECK).passes().says("verified");
    assert!(!project.run_capped("team").passes().says(SLUG).all().contains(LEDGER));
    project.run_capped(&format!("{SIGN} --push")).passes().says("sent 1");
    other.run_capped("sync").passes();
    project.run("sync").passes();
    project.run_capped(CHECK).blocks("approval-withdrawn");

    // Here only the oversized object leads to the withdrawal.
    let [before, tree] = ["", "^{tree}"].map(|suffix| hidden.git(&format!("rev-parse {LEDGER}{suffix}")));
    hidden.run(WITHDRAW).passes();
    let withdrawn = hidden.git(&format!("rev-parse {LEDGER}"));
    hidden.git(&format!("update-ref refs/bomb/parent {before}"));
    push_bomb(&hidden);
    assert!(!hidden.git(&format!("rev-list {LEDGER}")).contains(&withdrawn));
    commit_tree(&hidden, &tree);
    hidden.run_capped(CHECK).blocks("approval-withdrawn");
}

/// The commit that a bomb is put on: the ledger's tip, unless a test names another.
fn bomb_parent(project: &Project) -> String {
    let named = project.git("for-each-ref --format=%(objectname) refs/bomb/parent");
    if named.is_empty() { project.git(&format!("rev-parse {LEDGER}")) } else { named }
}

#[test]
fn a_commit_that_a_delta_expands_past_the_limit_hides_nothing_and_stops_nothing() {
    is_read_past(|project| {
        let (tree, person) = (project.git(&format!("rev-parse {LEDGER}^{{tree}}")), "A <a@example.com> 1 +0000");
        let start = format!("tree {tree}\nparent {}\nauthor {person}\ncommitter {person}\n\n", bomb_parent(project));
        advance_ledger(project, &write_bomb(project, "commit", start.as_bytes(), &[b'a'; 60_000]));
    });
}

#[test]
fn a_tree_that_a_delta_expands_past_the_limit_hides_nothing_and_stops_nothing() {
    is_read_past(|project| {
        let junk = entries("100644", ["z".repeat(3000)], &project.write_object("blob", "junk")).repeat(20);
        let tree = write_bomb(project, "tree", &raw(project, "tree"), &junk);
        advance_ledger(project, &project.git(&format!("commit-tree -m Junk -p {} {tree}", bomb_parent(project))));
    });
}

#[test]
fn an_oversized_commit_is_checked_against_its_id() {
    let project = Project::accepted();
    let oversized = |project: &Project| {
        project.write_object("commit", padded(&String::from_utf8(raw(project, "commit")).unwrap(), limit() + 1))
    };
    let path = |id: &str| project.root.join(format!(".git/objects/{}/{}", &id[..2], &id[2..]));
    let without_withdrawal = oversized(&project);
    project.run(WITHDRAW).passes();
    let with_withdrawal = oversized(&project);
    advance_ledger(&project, &with_withdrawal);
    project.merge_check().blocks("approval-withdrawn");
    fs::rename(path(&without_withdrawal), path(&with_withdrawal)).unwrap();
    project.merge_check().cannot_judge("does not hash to its id");
}

#[test]
fn a_damaged_record_does_not_pass_for_junk() {
    for (kind, content) in [("tree", Vec::new()), ("blob", vec![0; stated_limit("A record") + 1])] {
        let project = Project::accepted();
        project.run(WITHDRAW).passes();
        project.merge_check().blocks("approval-withdrawn");
        let path = |id: &str| project.root.join(format!(".git/objects/{}/{}", &id[..2], &id[2..]));
        let content = [content, entries("100644", ["a"], &"1".repeat(40))].concat();
        let withdrawal = project.git(&format!("rev-parse {LEDGER}:{}", project.record("withdrawal").0));
        fs::rename(path(&project.write_object(kind, content)), path(&withdrawal)).unwrap();
        project.merge_check().cannot_judge("does not hash to its id");
    }
}

#[test]
fn a_large_file_has_one_digest_however_git_packs_it() {
    let project = Project::drafted();
    let text: String = (0..1_300_000).map(|number| format!("{number}\n")).collect();
    let mut subjects = Vec::new();
    for version in 0..3 {
        project.commit_file("src/large", text.replace("77777", &"x".repeat(version)));
        project.git(&format!("tag version-{version}"));
        subjects.push(project.run("review password-reset --format json").passes().json()["subject"].clone());
    }
    for uses_offsets in [true, false] {
        project.git(&format!("-c repack.useDeltaBaseOffset={uses_offsets} -c pack.compression=1 repack -adfq"));
        let bases = project.feed("git", "cat-file --batch-check=%(deltabase)", "version-0:src/large\n").passes().stdout;
        assert_ne!(bases.trim(), "0".repeat(40));
        for (version, subject) in subjects.iter().enumerate() {
            let packet = project.run(&format!("review password-reset --format json --head version-{version}"));
            assert_eq!(packet.passes().json()["subject"], *subject);
        }
    }
}

fn flood_with_files(project: &Project) {
    let names = (0..stated_limit("Files that a delivery's folder has ever held")).map(|number| format!("z{number:07}"));
    project.append_entries(&record_folder(), &entries("100644", names, &project.write_object("blob", "")));
}

fn envelopes(project: &Project) -> Vec<Envelope> {
    project.records().into_iter().map(|(_, record)| record).collect()
}

#[test]
fn repair_loses_no_record_pushed_deleted_or_unpushed() {
    let project = Project::accepted().after(Project::publish);
    let remote = project.at("origin.git");
    project.run(SIGN).passes();
    let mut expected = envelopes(&project);
    project.change_ledger(&format!("D {}\n", project.record("withdrawal").0));
    flood_with_files(&project);
    project.git(&format!("push --quiet origin {LEDGER}"));
    let [qa, reader] = ["qa-clone", "reader"].map(|name| project.clone_as(name, "--branch feature"));
    reader.run(CHECK).cannot_judge("ledger repair");
    // Two records that exist nowhere else, each on top of the flood.
    let sound = Project::accepted();
    sound.run(WITHDRAW).passes();
    sound.run(SIGN).passes();
    for (_, record) in sound.records().into_iter().filter(|(_, record)| record.kind() == "withdrawal") {
        project.write("../record.json", record.text());
        let is_qas = record.statement()["predicate"]["phase"] == "acceptance";
        let clone = if is_qas { &qa } else { &project };
        clone.run("sync --import ../record.json nowhere").cannot_judge("no remote is named");
        expected.push(record);
    }

    remote.git("config receive.denyNonFastForwards true");
    project.run("ledger repair").cannot_judge("allow a force-push");
    remote.git("config receive.denyNonFastForwards false");
    project.run("ledger repair").passes().says("records kept: 7").says("protect countersign-ledger on origin again");
    remote.git("config receive.denyNonFastForwards true");
    project.run(CHECK).passes().says("verified");

    qa.git("fetch --quiet");
    (0..2).for_each(|_| drop(qa.run("sync").cannot_judge("ledger repair")));
    for clone in [&qa, &reader] {
        assert!(!clone.run("ledger repair").passes().says("records kept: 8").all().contains("protect"));
        assert!(!clone.run("sync").passes().all().contains("rewound"));
        clone.run(CHECK).blocks("approval-withdrawn");
    }
    let mut kept = envelopes(&remote);
    kept.sort();
    expected.sort();
    assert_eq!(kept, expected);
    project.clone_as("fresh", "").run(CHECK).blocks("approval-withdrawn");
    remote.git("fsck --strict");
}

#[test]
fn repair_leaves_a_sound_ledger_as_it_is() {
    let project = Project::accepted().after(Project::publish);
    project.file_record("junk");
    let before = [&project, &project.at("origin.git")].map(|it| it.git("for-each-ref"));
    project.run("ledger repair").passes().says("needs no repair");
    assert_eq!([&project, &project.at("origin.git")].map(|it| it.git("for-each-ref")), before);
}

#[test]
fn repair_finds_a_withdrawal_that_only_an_unreadable_tree_leads_to() {
    let project = Project::accepted();
    let [before, tree] = ["", "^{tree}"].map(|suffix| project.git(&format!("rev-parse {LEDGER}{suffix}")));
    project.run(WITHDRAW).passes();
    let names = (0..limit() / 190).map(|number| format!("z{number:0180}"));
    let flood = [raw(&project, "tree"), entries("100644", names, &project.write_object("blob", ""))].concat();
    advance_ledger(&project, &before);
    commit_tree(&project, &project.write_object("tree", flood));
    commit_tree(&project, &tree);
    project.run_capped("merge-check --base main").cannot_judge("ledger repair");
    project.run_capped("ledger repair").passes().says("records kept: 6");
    project.merge_check().blocks("approval-withdrawn");
}
