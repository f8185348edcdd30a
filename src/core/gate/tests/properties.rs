//! Random histories, judged by the gate and by a model that shares no code with it.

use std::{cell::Cell, collections::BTreeSet};

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use super::*;
use crate::{documents::Severity, record::tests::stripped};

const FILES: [&str; 6] = ["src/a", "src/b", "src/c", "lib/d", "docs/e", "other/f"];
const DELIVERIES: [(&str, &[&str]); 2] = [("one", &["src/", "docs/"]), ("two", &["src/", "lib/"])];
const SETTINGS: &str = r#"exempt_paths = ["docs/**"]
    lanes = [{ kind = "chore", paths = ["src/**", "lib/**", "docs/**"], phases = ["acceptance"] }]"#;

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 100, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let run = |value| {
        test(value);
        Ok(())
    };
    runner.run(&strategy, run).unwrap();
}

#[derive(Debug, Clone)]
enum Event {
    /// A file takes one of four versions, or with 0 is absent.
    OnBranch(&'static str, u8),
    OnBase(&'static str, u8),
    Rebase,
    Accept(usize, Who),
    Withdraw(usize),
}

type Versions = BTreeMap<&'static str, u8>;
type Entries = BTreeSet<(&'static str, u8, u8)>;

#[derive(Default)]
struct Model {
    base: Versions,
    merge_base: Versions,
    head: Versions,
    /// For each delivery, the sets of entries that QA signed.
    signed: [BTreeSet<Entries>; 2],
    withdrawn: [bool; 2],
}

impl Model {
    fn entries(&self, tree: &Versions) -> Entries {
        let version = |tree: &Versions, file| tree.get(file).copied().unwrap_or(0);
        let all = FILES.into_iter().map(|file| (file, version(&self.merge_base, file), version(tree, file)));
        all.filter(|(_, old, new)| old != new).collect()
    }

    fn apply(&mut self, event: &Event) {
        match *event {
            Event::OnBranch(file, version) => _ = self.head.insert(file, version),
            Event::OnBase(file, version) => _ = self.base.insert(file, version),
            Event::Rebase => {
                let ours = self.entries(&self.head).into_iter().map(|(file, _, new)| (file, new));
                (self.merge_base, self.head) = (self.base.clone(), self.base.clone().into_iter().chain(ours).collect());
            }
            Event::Accept(delivery, who) if who.seed == QA.seed => {
                let mut entries = self.entries(&self.head);
                entries.retain(|(file, ..)| DELIVERIES[delivery].1.iter().any(|folder| file.starts_with(folder)));
                self.signed[delivery].insert(entries);
            }
            Event::Accept(..) => {}
            Event::Withdraw(delivery) => self.withdrawn[delivery] = true,
        }
    }

    /// Whether each delivery has a standing acceptance, such that the two cover all that is not exempt.
    fn passes(&self) -> bool {
        let (change, theirs) = (self.entries(&self.head), self.entries(&self.base));
        let clashes = change.iter().any(|ours| theirs.iter().any(|their| their.0 == ours.0));
        let standing = |delivery: usize| self.signed[delivery].iter().filter(|signed| signed.is_subset(&change));
        let cover = |one: &Entries, two: &Entries| change.difference(&(one | two)).all(|it| it.0.starts_with("docs/"));
        !clashes && self.withdrawn == [false; 2] && standing(0).any(|one| standing(1).any(|two| cover(one, two)))
    }
}

fn apply(world: &mut World, event: &Event) {
    let set = |tree: &mut Tree, file, version| {
        let blobs =
            [Blob::File("a".into()), Blob::File("b".into()), Blob::Executable("a".into()), Blob::Link("a".into())];
        tree.remove(&path(file));
        tree.extend((1..).zip(blobs).find(|(number, _)| *number == version).map(|(_, blob)| (path(file), blob)));
    };
    match *event {
        Event::OnBranch(file, version) => set(&mut world.trees.head, file, version),
        Event::OnBase(file, version) => set(&mut world.trees.base, file, version),
        Event::Rebase => _ = world.rebase(),
        Event::Accept(delivery, who) => _ = world.turn_to(DELIVERIES[delivery].0).review().approve("acceptance", who),
        Event::Withdraw(delivery) => _ = world.turn_to(DELIVERIES[delivery].0).withdraw("acceptance", QA),
    }
}

/// Work, an acceptance, more work, the other acceptance, and then a little of anything.
fn history() -> impl Strategy<Value = Vec<Event>> {
    let edit = |files: &'static [&'static str]| (select(files), 0..5_u8);
    let start = vec(edit(&FILES).prop_map(|(file, version)| Event::OnBase(file, version)), 0..4);
    let work = || vec(edit(&FILES[..5]).prop_map(|(file, version)| Event::OnBranch(file, version)), 1..4);
    let signer = || prop_oneof![12 => Just(QA), 1 => select(vec![QA.unsigned(), STRANGER, PRODUCT, OWNER])];
    let anything = prop_oneof![
        4 => edit(&FILES).prop_map(|(file, version)| Event::OnBranch(file, version)),
        3 => edit(&FILES).prop_map(|(file, version)| Event::OnBase(file, version)),
        3 => Just(Event::Rebase),
        3 => (0..2_usize, signer()).prop_map(|(delivery, who)| Event::Accept(delivery, who)),
        1 => (0..2_usize).prop_map(Event::Withdraw),
    ];
    (start, work(), signer(), work(), signer(), vec(anything, 0..4)).prop_map(
        |(start, first, one, second, two, rest)| {
            [start, vec![Event::Rebase], first, vec![Event::Accept(0, one)], second, vec![Event::Accept(1, two)], rest]
                .concat()
        },
    )
}

#[test]
fn a_branch_passes_exactly_when_signed_entries_cover_it() {
    const CASES: u32 = 100;
    let mut project = World::project();
    project.under(SETTINGS);
    for (slug, folders) in DELIVERIES {
        project.chore(slug, &format!("{folders:?}"));
    }
    let passed = Cell::new(0);
    check(CASES, history(), |events| {
        let (mut world, mut model) = (project.clone(), Model::default());
        for event in &events {
            apply(&mut world, event);
            model.apply(event);
        }
        let verdict = world.turn_to("one").attest().turn_to("two").attest().verdict();
        assert_eq!(verdict.may_merge(), model.passes(), "{:#?}", verdict.findings);
        passed.set(passed.get() + u32::from(verdict.may_merge()));
    });
    assert!((CASES / 5..CASES * 4 / 5).contains(&passed.get()), "{} passed", passed.get());
}

/// A delivery that needs every record it has, one of each kind but a withdrawal.
fn needing_everything() -> World {
    let mut world = World::drafted();
    world
        .under("require_receipt = true\ndistinct_approvers = true")
        .approve("spec", PRODUCT)
        .approve("plan", ARCHITECT);
    world.attest().review_with(|it| it.review.findings.push(finding("F1", Severity::Major)));
    world.except(LEAD, "2030-07-01").approve("acceptance", QA).deliver(RELEASE).passes();
    world
}

#[test]
fn a_needed_record_with_one_damaged_byte_never_passes() {
    let world = needing_everything();
    let candidate = world.candidate().unwrap();
    check(300, (0..world.envelopes.len(), any::<Index>(), 1..=127_u8), |(which, place, flipped)| {
        let whole = &world.envelopes[which];
        let mut damaged = whole.clone();
        damaged[place.index(whole.len())] ^= flipped;

        // In the ledger, its name gives any damage away.
        let open = |file: &str, bytes: &[u8]| crate::record::AnyRecord::open(file, bytes);
        assert!(open(&format!("{}.json", Digest::of(whole)), &damaged).is_err());

        // Under any other name it passes only if the damage missed both the payload and the signature.
        let mut ledger = world.ledger.clone();
        let (records, id) =
            (ledger.get_mut(&world.slug).unwrap(), crate::record::Sealed::read("", whole.clone()).unwrap().id);
        records.approvals.retain(|record| record.id() != id);
        records.evidence.retain(|record| record.id() != id);
        records.reviews.retain(|record| record.id() != id);
        records.receipts.retain(|record| record.id() != id);
        records.add("record.json", open("record.json", &damaged));
        if (Gate { ledger: &ledger, ..world.gate(&candidate) }).judge().unwrap().may_merge() {
            assert_eq!(crate::record::tests::signed_content(&damaged), crate::record::tests::signed_content(whole));
        }
    });
}

fn add_unsigned(world: &mut World, kind: u8, pick: Index) {
    let who = pick.get(&ENROLLED).unsigned();
    let phase = *pick.get(&["spec", "plan", "acceptance"]);
    match kind {
        0 => _ = world.approve(phase, who),
        1 => _ = world.withdraw(phase, who).withdraw("exception:F1", who),
        2 => _ = world.attest_with(who, |run| run.totals.failed = u64::from(phase == "spec")),
        3 => _ = world.review(),
        4 => _ = world.review_with(|it| it.review.verdicts[pick.index(2)].pass = false),
        5 => {
            _ = world.review_with(|it| it.review.findings.push(finding(["F1", "F2"][pick.index(2)], Severity::Blocker)))
        }
        6 => _ = world.deliver(who),
        7 => _ = world.store(&[kind]),
        _ => _ = world.store(&stripped(&world.envelopes[pick.index(7)])),
    }
}

#[test]
fn unsigned_records_never_alter_a_result_under_a_policy() {
    let good = needing_everything();
    let mut bad = [good.clone(), good.clone(), good.clone()];
    bad[0].without("plan");
    bad[1].without("exception:F1");
    bad[2].without("acceptance").approve("acceptance", LEAD).deliver(RELEASE);
    let moment = select(vec![When::Now(time(NOW)), When::Promoted(time(NOW)), When::Audited(time(NOW))]);
    check(48, (0..6_usize, moment, vec((0..9_u8, any::<Index>()), 1..5)), |(which, when, additions)| {
        let mut world = World { when, ..bad.get(which).unwrap_or(&good).clone() };
        let relied_on =
            |verdict: Verdict| verdict.may_merge().then(|| verdict.deliveries[0].records().collect::<Vec<_>>());
        let before = relied_on(world.verdict());
        assert_eq!(before.is_some(), which >= bad.len());
        for (kind, pick) in additions {
            add_unsigned(&mut world, kind, pick);
        }
        assert_eq!(relied_on(world.verdict()), before);
    });
}
