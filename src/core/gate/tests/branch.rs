//! Accounting for every entry of the branch change.

use super::*;
use crate::documents::MAX_DOCUMENT_BYTES;

/// Two deliveries with one scope, each accepted on a branch of its own, then queued together.
fn side_by_side() -> World {
    let (mut world, mut other) = (World::accepted(), World::project());
    other.write("src/tidy.py", "tidy").chore("tidy", r#"["src/**"]"#).complete().passes();
    world.ledger.extend(other.ledger);
    world.write("src/tidy.py", "tidy").chore("tidy", r#"["src/**"]"#);
    world.attest().turn_to("reset").attest().passes();
    world
}

#[test]
fn a_branch_that_changes_nothing_passes() {
    assert_eq!(World::project().passes().deliveries.len(), 0);
}

#[test]
fn a_path_in_no_scope_blocks() {
    let finding = World::project().write("lib/a.py", "a").write("lib/b.py", "b").blocks(&[OutOfScope]);
    assert_eq!(
        (&*finding.about, &*finding.message.to_string()),
        ("lib/a.py", "no delivery's scope covers lib/a.py, lib/b.py")
    );
    assert!(finding.remedy.to_string().contains("countersign new"));
    for file in ["lib/a.py", CONFIG, ".countersign/notes.md", ".countersign/decisions/DEC-1.md"] {
        let finding = blocked_after(&[OutOfScope], |world| _ = world.write(file, ""));
        assert!(finding.remedy.to_string().contains("plan's scope"));
    }
    World::project().remove("src/login.py").blocks(&[OutOfScope]);
}

#[test]
fn any_difference_in_an_accepted_entry_voids_the_acceptance() {
    let text = World::accepted().text(CODE);
    for blob in [Blob::File(format!("{text} ")), Blob::Executable(text.clone()), Blob::Link(text)] {
        let finding = blocked_after(&[ApprovalStale], |world| _ = world.put(CODE, blob).attest().review());
        assert!(finding.message.to_string().starts_with(CODE), "{finding:?}");
    }
    blocked_after(&[ApprovalStale], |world| _ = world.remove(CODE).attest().review());
    blocked_after(&[ApprovalStale], |world| _ = world.write("src/more.py", "").attest().review());
    blocked_after(&[ApprovalStale], |world| _ = world.remove("src/login.py").attest().review());
    blocked_after(&[ApprovalStale], |world| {
        let text = world.text(CODE);
        world.landed(CODE, "another start").write(CODE, &text).review();
    });
}

#[test]
fn after_a_rebase_only_ci_runs_again() {
    let mut world = World::accepted();
    world.on_base("src/other.py", "other").passes();
    world.rebase().blocks(&[EvidenceStale]);
    world.attest().passes();
}

#[test]
fn a_path_that_the_base_changed_too_blocks() {
    assert_eq!(blocked_after(&[ChangedOnBase], |world| _ = world.on_base(CODE, "theirs")).about, CODE);
    let mut world = World::project();
    world.under("exempt_paths = [\"docs/**\"]").write("docs/a.md", "ours").passes();
    world.on_base("docs/a.md", "theirs").blocks(&[ChangedOnBase]);
}

#[test]
fn paths_that_collide_block() {
    blocked_after(&[PathCollision], |world| world.collisions.push((path(CODE), path("SRC/reset.py"))));
}

#[test]
fn exemptions_come_from_the_policy_or_else_from_the_base() {
    let mut world = World::project();
    world.landed(CONFIG, "exempt_paths = [\"**\"]").write("docs/a.md", "a").blocks(&[OutOfScope]);
    world.under("exempt_paths = [\"**\"]").passes();
    world.clone().write(".countersign/notes.md", "").blocks(&[OutOfScope]);
    world.policy = None;
    world.passes();
    world.landed(CONFIG, "").write(CONFIG, "exempt_paths = [\"**\"]").blocks(&[OutOfScope]);
}

#[test]
fn an_exempt_path_in_scope_may_follow_the_acceptance() {
    let mut world = World::accepted();
    world.under("exempt_paths = [\"src/*.md\"]").write("src/notes.md", "notes").attest();
    assert_eq!(names(world.passes().deliveries[0].change.paths()), [CODE]);
    assert_eq!(names(world.offer().change.paths()), ["src/notes.md", CODE]);
    world.review().approve("acceptance", QA).write("src/more.md", "more").attest();
    assert_eq!(names(world.passes().deliveries[0].change.paths()), ["src/notes.md", CODE]);
    world.withdraw("acceptance", QA);
    assert_eq!(world.verdict().deliveries[0].change.entries().len(), 3);
}

#[test]
fn the_base_alone_says_whether_a_policy_is_required() {
    let mut world = World::accepted_locally();
    world.on_base(CONFIG, "trust = \"required\"").blocks(&[PolicyRequired]);
    World::accepted().on_base(CONFIG, "trust = \"required\"").passes();
}

#[test]
fn settings_that_cannot_be_read_block_on_either_side() {
    let finding = blocked_after(&[DocumentInvalid], |world| _ = world.on_base(CONFIG, "trust = 1"));
    assert!(finding.message.to_string().starts_with(".countersign/config.toml on the base: "), "{finding:?}");

    let mut world = World::project();
    world.write(CONFIG, "name = \"shop\"").chore("tidy", &format!("[\"{CONFIG}\"]")).complete().passes();
    let finding = world.write(CONFIG, "trust = 1").complete().blocks(&[DocumentInvalid]);
    assert!(finding.message.to_string().starts_with(".countersign/config.toml: "), "{finding:?}");
}

#[test]
fn a_landed_delivery_is_closed() {
    const OLD: &str = ".countersign/deliveries/old/spec.md";
    let mut world = World::project();
    world.landed(OLD, "old").passes();
    assert_eq!(world.clone().write(OLD, "new").blocks(&[DeliveryClosed]).delivery, "old".parse().ok());
    world.clone().write(".countersign/deliveries/old/notes.md", "").blocks(&[DeliveryClosed]);
    world.clone().remove(OLD).blocks(&[DeliveryClosed]);
    world.trees.base.remove(&path(OLD));
    world.write(".countersign/deliveries/old/plan.md", "").blocks(&[DeliveryClosed]);

    let mut world = World::project();
    world.on_base(OLD, "old").write(".countersign/deliveries/old/plan.md", "").blocks(&[DeliveryClosed]);
}

#[test]
fn a_delivery_that_landed_and_was_removed_cannot_land_again() {
    blocked_after(&[DeliveryReplayed], |world| world.trees.once_on_base.push(path(".countersign/deliveries/reset")));
}

#[test]
fn no_scope_admits_a_stray_file_among_the_documents() {
    for file in [".countersign/deliveries/reset/notes.md", ".countersign/specs/a/b.md", ".Countersign/config.toml"] {
        blocked_though_signed(&[StrayFile], |world| {
            world.edit(PLAN, "\"src/**\"", "\"src/**\", \".*/**\"").write(file, "");
            assert_eq!(names(world.offer().change.paths()), [CODE]);
        });
    }
}

#[test]
fn a_document_is_a_plain_file_of_bounded_size() {
    for file in [SPEC, PLAN, AUTH] {
        let text = World::drafted().text(file);
        for blob in [Blob::Executable(text.clone()), Blob::Link(text)] {
            assert_eq!(blocked_after(&[NotPlainFile], |world| _ = world.put(file, blob)).about, file);
        }
    }
    let mut world = World::accepted();
    world.trees.base.insert(path(CONFIG), Blob::Executable(String::new()));
    world.passes();
    let finding = world.on_base(CONFIG, &" ".repeat(MAX_DOCUMENT_BYTES + 1)).blocks(&[DocumentInvalid]);
    assert!(finding.message.to_string().contains("larger than the limit"), "{finding:?}");
}

#[test]
fn a_document_that_is_missing_or_unreadable_is_the_only_finding() {
    for file in [SPEC, PLAN] {
        for (code, finding) in [
            (DocumentMissing, blocked_after(&[DocumentMissing], |world| _ = world.remove(file))),
            (DocumentInvalid, blocked_after(&[DocumentInvalid], |world| _ = world.write(file, "---\nodd: 1\n---\n"))),
        ] {
            assert_eq!((finding.code, &*finding.about, finding.delivery), (code, file, "reset".parse().ok()));
        }
    }
    assert_eq!(names(World::drafted().remove(SPEC).candidate().unwrap().unreadable), ["reset"]);
}

#[test]
fn a_lost_object_gives_no_verdict() {
    let mut world = World::accepted();
    world.trees.lost = Some(path(PLAN));
    assert_eq!(world.candidate().unwrap_err().to_string(), format!("{PLAN} is lost"));
}

#[test]
fn a_prerequisite_has_landed_or_is_landing() {
    let mut world = World::drafted();
    world.declare("depends_on: [old]").complete().blocks(&[PrerequisiteMissing]);
    world.on_base(".countersign/deliveries/old/spec.md", "").blocks(&[PrerequisiteMissing]);
    world.rebase().attest().passes();

    let mut world = World::drafted();
    world.declare("depends_on: [tidy]").chore("tidy", r#"["lib/**"]"#).complete().turn_to("reset").complete().passes();
    world.declare("reverts: tidy").attest().turn_to("tidy").attest().blocks(&[PrerequisiteMissing]);
}

#[test]
fn deliveries_accepted_apart_pass_side_by_side() {
    let verdict = side_by_side().passes();
    let answered: Vec<_> = verdict.deliveries.iter().map(|chain| names(chain.change.paths())).collect();
    assert_eq!(answered, [[CODE], ["src/tidy.py"]]);
}

#[test]
fn nothing_rides_along_between_two_deliveries() {
    let mut world = side_by_side();
    world.write("src/extra.py", "extra").attest().turn_to("tidy").attest();
    assert!(world.blocks(&[ApprovalStale; 2]).message.to_string().starts_with("src/extra.py"));

    let mut world = side_by_side();
    assert_eq!(world.turn_to("tidy").without("acceptance").blocks(&[ReviewStale]).delivery, "tidy".parse().ok());
}
