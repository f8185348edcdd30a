//! An audit pack, checked by its own script with no repository at hand.

use std::fs;

use countersign::names::Digest;

use super::{ratification::RATIFICATION, *};

const BUNDLE: &str = "../pack/records.intoto.jsonl";

/// An accepted step with a receipt, a late one that was ratified, and a direct push.
fn exported() -> Project {
    let project = started().after(|it| it.set_policy(RATIFICATION));
    project.change_signer("qa", "roles = [\"qa\"]\nname = \"Quinn <Adler>\"");
    project.prepare("work", "main", &[("src/work", "1")]);
    project.run("deliver work --head work --key ../release").passes();
    project.merge("work");
    project.prepare_unaccepted("rush", "main");
    project.merge("rush");
    project.sign_on_old_base("rush", "acceptance", "qa");
    project.ratify("main", "risk").passes();
    project.push("src/pushed", "1");
    project.run("export --from start --out ../pack").blocks("step-unaccepted").says("12 records");
    project
}

impl Project {
    pub(super) fn packed(&self, name: &str) -> String {
        fs::read_to_string(self.outside("pack").join(name)).unwrap()
    }

    pub(super) fn check_pack(&self) -> Outcome {
        self.program("sh", &format!("../pack/verify.sh {}", self.pin())).output().unwrap().into()
    }

    /// As someone would who had changed the pack.
    pub(super) fn check_resummed_pack(&self) -> Outcome {
        let sums = self.packed("pack.sha256");
        let names = sums.lines().map(|line| line.split_once("  ").unwrap().1);
        let sums: String = names.map(|name| format!("{}  {name}\n", Digest::of(self.packed(name)))).collect();
        self.write("../pack/pack.sha256", sums);
        self.check_pack()
    }

    pub(super) fn packed_line(&self, kind: &str) -> (String, Envelope) {
        let bundle = self.packed("records.intoto.jsonl");
        let line = bundle.lines().find(|line| Envelope::parse(line).kind() == kind).unwrap();
        (format!("{line}\n"), Envelope::parse(line))
    }

    fn drop_from_index(&self, record: &Envelope) {
        let (index, id) = (self.packed("index.tsv"), Digest::of(&record.payload).to_string());
        self.write("../pack/index.tsv", index.split_inclusive('\n').filter(|it| !it.contains(&id)).collect::<String>());
    }
}

#[test]
fn a_pack_says_who_asked_approved_reviewed_and_tested_and_leads_from_a_commit_to_its_records() {
    let project = exported();
    project.check_pack().passes().says("ok risk@example.com urn:countersign:ratification:v1");
    assert_eq!(project.packed(&format!("policies/{}.toml", project.pin())), project.packed("../policy.toml"));
    assert_eq!(project.packed("history.csv"), project.run("history --from start --format csv").exits(1).stdout);

    let report = project.packed("report.html");
    let expected = ["dev@example.com", "r@example.com", "https://ci.example.com/runs/1", "SHOP-work", "no: late"];
    for text in
        expected.into_iter().chain(["Quinn &#60;Adler", "accepted the change", "The shop was down", "DIRECT PUSH"])
    {
        assert!(report.contains(text), "{text} is not in {report}");
    }

    let rows = |name: &str, commit: &str| -> Vec<Vec<String>> {
        let text = project.packed(name);
        text.lines()
            .filter(|row| row.starts_with(commit))
            .map(|row| row.split('\t').map(String::from).collect())
            .collect()
    };
    let step = rows("commits.tsv", &project.git("rev-parse rush"))[0][1].clone();
    assert_eq!(step, project.git("rev-parse main~"));
    let kinds: Vec<String> = rows("index.tsv", &step).iter().map(|row| format!("{} {}", row[2], row[5])).collect();
    assert_eq!(kinds, ["spec -", "plan -", "evidence -", "review -", "acceptance late", "ratification -"]);
    assert_eq!(rows("index.tsv", &project.git("rev-parse main"))[0][6], "blocked");
}

#[test]
fn the_script_fails_on_a_tampered_or_removed_record() {
    let start = exported();
    start.check_resummed_pack().passes();
    for kind in ["acceptance", "review", "ratification"] {
        let (line, record) = start.packed_line(kind);
        let tampered = Envelope { payload: record.payload.replace("example.com", "example.org"), ..record };
        for replacement in [tampered.text(), String::new()] {
            let project = start.copy().after(|it| it.edit(BUNDLE, &line, &replacement));
            project.check_pack().exits(1).says("records.intoto.jsonl: FAILED");
            project.check_resummed_pack().exits(1).says("the record is missing");
        }
    }

    let (line, record) = start.packed_line("acceptance");
    let unsigned = start.copy().after(|it| it.edit(BUNDLE, &line, &Envelope::unsigned(&record.payload).text()));
    unsigned.check_resummed_pack().exits(1).says("no good signature");
    unsigned.edit("../pack/index.tsv", "\tqa@example.com", "\t(forge)");
    unsigned.check_resummed_pack().exits(2).says("UNCHECKED");

    // The acceptance names its review, whatever the index says.
    let (line, review) = start.packed_line("review");
    start.edit(BUNDLE, &line, "");
    start.drop_from_index(&review);
    start.check_resummed_pack().exits(1).says("the record is missing");
}

#[test]
fn the_script_fails_on_a_strangers_record_and_on_another_policy() {
    let start = exported();
    let stranger = start.make_key("stranger");
    let (line, record) = start.packed_line("acceptance");
    for (signer, key) in [("stranger", &stranger), ("product", &start.public_key("product"))] {
        let project = start.copy();
        project.edit(BUNDLE, &line, &project.sign_by_hand(&record.payload, signer).text());
        project.check_resummed_pack().exits(1).says("no good signature");
        let signers = project.packed("allowed_signers");
        project.write("../pack/allowed_signers", format!("{signers}qa@example.com namespaces=\"countersign\" {key}\n"));
        project.check_resummed_pack().exits(1).says("no policy in this pack enrolls that key");
    }
    let edited = start.copy();
    edited.edit(&format!("../pack/policies/{}.toml", edited.pin()), &edited.public_key("qa"), &stranger);
    edited.check_resummed_pack().exits(1).says("another digest");
    start.set_policy("# Another");
    start.check_pack().exits(1).says("is no version in this pack");
}

#[test]
fn an_export_replaces_its_own_pack_and_no_other_file() {
    let project = exported();
    project.run("export --from start --to main~ --out ../pack").passes();
    project.check_pack().passes();
    for name in ["report.html", "records.intoto.jsonl", "pack.sha256"] {
        let folder = format!("my-{name}");
        project.write(&format!("../{folder}/{name}"), "mine");
        project.run(&format!("export --from start --out ../{folder}")).cannot_judge("no export wrote this file");
        assert_eq!(fs::read_dir(project.outside(&folder)).unwrap().count(), 1);
    }

    let annotated = project.packed("history.csv") + "Checked by Ana\n";
    project.write("../pack/history.csv", &annotated);
    project.run("export --from start --out ../pack").cannot_judge("changed since");
    assert_eq!(project.packed("history.csv"), annotated);
    fs::remove_file(project.outside("pack/history.csv")).unwrap();
    project.run("export --from start --to main~ --out ../pack").passes();

    project.write("../old/allowed_signers", project.packed("allowed_signers"));
    project.write("../old/records.intoto.jsonl", project.packed("records.intoto.jsonl"));
    project.run("export --from start --to main~ --out ../old").passes();
}

#[test]
fn a_pack_holds_each_version_of_the_policy_and_the_script_follows_them_from_the_pin() {
    let project = Project::drafted().after(|it| it.govern(2));
    project.take_through(SLUG);
    project.switch("main");
    project.merge("feature");
    let successor = project.amend_policy("exempt_paths = []", EXEMPT);
    project.approve_policy(&successor, "bob").passes();
    project.run("export --from main~ --out ../pack").passes();
    project.check_pack().passes().says("ok bob@example.com urn:countersign:policy-approval:v1");
    assert_eq!(project.packed("policies/versions.txt"), format!("{}\n{successor}\n", project.pin()));
    let report = project.packed("report.html");
    assert!(report.contains("ada@example.com") && report.contains("Version 2"));
    assert!(report.contains(&format!("Version 1, {}", &project.pin()[..12])));

    let name = format!("policies/{successor}.intoto.jsonl");
    let signatures = project.packed(&name);
    let first = signatures.split_inclusive('\n').next().unwrap();
    project.write(&format!("../pack/{name}"), first.repeat(2));
    project.check_resummed_pack().exits(1).says("too few signed it");

    // Someone who is enrolled, and is no admin.
    let statement = Envelope::parse(first).payload.replace("ada@", "qa@").replace("bob@", "qa@");
    project.write(&format!("../pack/{name}"), format!("{first}{}", project.sign_by_hand(statement, "qa").text()));
    project.check_resummed_pack().exits(1).says("too few signed it");
}

#[test]
fn the_script_passes_no_pack_that_has_lost_its_records() {
    let project = exported();
    project.check_resummed_pack().passes().says("SOUND");
    let keep_rows = |name: &str, keep: &dyn Fn(&str) -> bool| {
        let text = project.packed(name);
        let rows = text.split_inclusive('\n').enumerate().filter(|(at, row)| *at == 0 || keep(row));
        project.write(&format!("../pack/{name}"), rows.map(|(_, row)| row).collect::<String>());
    };
    project.write(BUNDLE, "");
    project.check_resummed_pack().exits(1).says("the record is missing");
    keep_rows("index.tsv", &|row| row.contains("\treview\t"));
    project.check_resummed_pack().exits(1).says("work is shown as verified").says("has no ratification");
    keep_rows("index.tsv", &|_| false);
    project.check_resummed_pack().exits(1).says("has this step, and the index has not");
    ["history.csv", "commits.tsv"].iter().for_each(|name| keep_rows(name, &|_| false));
    project.check_resummed_pack().exits(2).says("NOTHING SHOWN");
}

#[test]
fn the_script_checks_a_last_version_that_has_no_newline_after_it() {
    let project = exported();
    project.write("../pack/policies/versions.txt", project.pin());
    project.check_resummed_pack().passes();
    project.edit(&format!("../pack/policies/{}.toml", project.pin()), "test-1", "test-2");
    project.check_resummed_pack().exits(1).says("another digest");
}

#[test]
fn the_script_reads_any_layout_of_a_policy_and_finds_no_key_in_a_comment_or_a_string() {
    let start = started();
    start.land("work", "main", &[("src/work", "1")]);
    let (stranger, plain) = (start.make_key("stranger"), fs::read_to_string(start.policy_path()).unwrap());
    let top = plain.split_once("\n[[signers]]").unwrap().0;
    let signers = |entry: &dyn Fn(&str, &str, &str) -> String| -> String {
        let roles = [("product", "product"), ("architect", "engineering"), ("qa", "qa"), ("ci", "ci")];
        roles.map(|(name, role)| entry(&format!("{name}@example.com"), role, &start.public_key(name))).concat()
    };
    let inline = signers(&|who, role, key| format!("{{public_key='{key} a#b',roles=['{role}',],identity='{who}'}},"));
    let quoted = signers(&|who, role, key| {
        let key = format!("\"public_key\" = \"\"\"{key}\"\"\" # was \"{stranger}\"");
        format!(
            "[[ 'signers' ]]\n{key}\nroles = [\n  # \"admin\"\n  \"{role}\"\n]\nidentity = \"{}\"\n",
            who.to_uppercase()
        )
    });
    let in_string = plain.replace(&start.public_key("qa"), &format!("{} {stranger}", start.public_key("qa")));
    for policy in [format!("{top}\nsigners = [{inline}]"), format!("{top}\n{quoted}").replace('\n', "\r\n"), in_string]
    {
        let project = start.copy().after(|it| it.write("../policy.toml", &policy));
        project.run("export --from start --out ../pack").passes();
        project.check_pack().passes().says("ok qa@example.com");

        let (line, record) = project.packed_line("acceptance");
        project.edit(BUNDLE, &line, &project.sign_by_hand(&record.payload, "stranger").text());
        project.edit("../pack/allowed_signers", &project.public_key("qa"), &stranger);
        project.check_resummed_pack().exits(1).says("no good signature").says("no policy in this pack enrolls");
    }
}
