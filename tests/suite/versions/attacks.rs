//! No old version comes back, and no version arrives unsigned.

use super::*;

#[test]
fn a_fork_cannot_be_judged_until_the_pin_moves() {
    let project = governed(1);
    let rival = project.propose_edit("test-1", "rival");
    let other = project.tighten();
    project.approve_policy(&rival, "bob").blocks("policy-unfit");
    project.merge_check().blocks("quorum-short");
    project.endorse_by_hand("bob", &project.pin(), &rival);
    project.merge_check().cannot_judge("forked");
    project.run("policy log").passes().says("acceptance needs 2").says(&format!("policy trust {rival}"));
    let log = project.run("policy log --format json").passes().json();
    assert!(log["rivals"].as_array().unwrap().iter().any(|it| it["sha256"] == other));
    project.run(&format!("policy show {rival}")).passes().says("rival");
    project.run("policy show").cannot_judge("policy log");
    project.with_pin(&rival, "merge-check --base main").passes();
}

#[test]
fn sync_pushes_no_rival() {
    let project = governed(1);
    project.publish();
    let other = project.clone_as("other", "");
    let subject = project.tighten();
    other.amend_policy("test-1", "rival");
    project.run("sync").passes();
    other.run("sync").cannot_judge("rival");
    other.run("policy log").passes().says("no pin need move");
    assert_eq!(project.clone_as("fresh", "").version_in_force(), subject);
    other.git(&format!("update-ref -d refs/heads/{BRANCH}"));
    other.run("sync").passes();
    assert_eq!(other.version_in_force(), subject);
}

#[test]
fn a_rollback_by_deleting_reverting_or_replaying_undoes_nothing() {
    let project = governed(1);
    let first = project.git(&format!("rev-parse {BRANCH}"));
    let second = project.amend_policy("test-1", "test-2");
    let loose = project.git(&format!("rev-parse {BRANCH}"));
    let strict = project.tighten();
    // Even today's admins cannot put old bytes back, since those name another predecessor.
    project.endorse_by_hand("ada", &strict, &second);
    project.endorse_by_hand("ada", &strict, &project.pin());
    for old in [loose, first] {
        project.on_policy_branch(|it| drop(it.git(&format!("read-tree -u --reset {old}"))));
        project.merge_check().blocks("quorum-short");
        for pin in [&second, &strict] {
            project.with_pin(pin, "merge-check --base main").blocks("quorum-short");
        }
    }
    project.with_pin(&strict, "merge-check --base main --policy ../policy.toml").cannot_judge("not the pinned policy");
}

#[test]
fn a_removed_admin_signs_nothing_more_but_can_fork_the_old_pin() {
    let project = governed(1);
    let bob = "\"bob@example.com\"\nroles = ";
    let rival = project.propose_edit("test-1", "rival");
    let removal = project.amend_policy(&format!("{bob}[\"admin\"]"), &format!("{bob}[\"risk\"]"));
    let next = project.propose_edit(STRICTER[0], STRICTER[1]);
    project.approve_policy(&next, "bob").blocks("role-mismatch");
    project.endorse_by_hand("bob", &removal, &next);
    assert_eq!(project.version_in_force(), removal);
    project.run("doctor").passes().says("policy-pin-outdated");

    project.endorse_by_hand("bob", &project.pin(), &rival);
    project.merge_check().cannot_judge("forked");
    project.with_pin(&removal, "merge-check --base main").passes();
}

#[test]
fn a_revoked_admin_signs_nothing_more_and_unwinds_nothing() {
    let project = governed(1);
    project.tighten();
    let revocation = project.propose("revoke ada@example.com --propose");
    project.approve_policy(&revocation, "bob").passes();
    let back = project.propose_edit(STRICTER[1], STRICTER[0]);
    project.approve_policy(&back, "ada").blocks("key-revoked");
    project.endorse_by_hand("ada", &revocation, &back);
    assert_eq!(project.version_in_force(), revocation);
    project.merge_check().blocks("quorum-short");
}

#[test]
fn a_retired_admin_key_cannot_backdate_a_signature() {
    let project = governed(1);
    project.make_key("ada2");
    let rotation = project.propose("rotate ada@example.com --key ../ada2.pub --propose");
    project.approve_policy(&rotation, "ada").passes();
    let next = project.propose_edit("test-1", "test-2");
    project.approve_policy_by_hand("ada", [&rotation, &next], "2001-01-01T00:00:00Z", &project.git("rev-parse main"));
    assert_eq!(project.version_in_force(), rotation);
    project.approve_policy(&next, "ada2").passes();
    assert_eq!(project.version_in_force(), next);
    assert!(!project.run("doctor").stdout.contains("policy-admin-lapsed"));
}

#[test]
fn a_revocation_outlives_a_version_that_leaves_it_out() {
    let project = governed(1);
    project.approve_policy(&project.propose("revoke qa@example.com --propose"), "ada").passes();
    project.write("../next.toml", project.first_version());
    let carried = project.propose("propose ../next.toml");
    project.approve_policy(&carried, "ada").passes();
    project.with_pin(&carried, "merge-check --base main").blocks("key-revoked");

    let dropped = project.add_version_by_hand(&format!("previous = \"{carried}\"\n{}", project.first_version()));
    project.approve_policy(&dropped, "ada").blocks("policy-unfit").says("revocation");
    project.endorse_by_hand("ada", &carried, &dropped);
    assert_eq!(project.version_in_force(), dropped);
    project.merge_check().blocks("key-revoked");
    project.with_pin(&dropped, "merge-check --base main").blocks("key-revoked");
}

#[test]
fn moving_the_pin_to_a_version_that_was_edited_by_hand_lifts_no_revocation() {
    let project = governed(1);
    let revocation = project.propose("revoke qa@example.com --propose");
    project.approve_policy(&revocation, "ada").passes();
    let text = project.run(&format!("policy show {}", project.propose_edit("test-1", "test-2"))).passes().stdout;
    let without = regex::Regex::new(r"revoked_keys = \[[^]]*\]").unwrap().replace(&text, "");
    assert_ne!(without, text);
    let pinned = project.add_version_by_hand(&without);
    project.with_pin(&pinned, "merge-check --base main").blocks("key-revoked");
}

/// `bob` is an admin until 2026-06-01, which has passed.
fn with_a_lapsed_admin() -> Project {
    let project = Project::accepted();
    project.govern(1);
    project.edit("../policy.toml", "\"bob@example.com\"\n", "\"bob@example.com\"\nvalid_until = 2026-06-01\n");
    project.run("policy publish").passes();
    project.merge_check().passes();
    project
}

#[test]
fn a_lapsed_admin_cannot_backdate_a_signature_to_before_the_proposal() {
    let project = with_a_lapsed_admin();
    let subject = project.propose_edit("test-1", "test-2");
    project.approve_policy(&subject, "bob").blocks("key-lapsed");
    project.endorse_by_hand("bob", &project.pin(), &subject);
    assert_eq!(project.version_in_force(), project.pin());
}

#[test]
fn a_version_outlives_the_key_that_signed_it_and_doctor_asks_for_that_key_to_be_revoked() {
    let project = with_a_lapsed_admin();
    let stamp = format!("proposed = {{ at = 2026-01-01, tips = [\"{}\"] }}", project.git("rev-parse main"));
    let after = |previous: &str| format!("previous = \"{previous}\"\n{stamp}\n{}", project.first_version());
    let signed_in_time = project.add_version_by_hand(&after(&project.pin()));
    project.endorse_by_hand("bob", &project.pin(), &signed_in_time);
    assert_eq!(project.version_in_force(), signed_in_time);
    project.merge_check().passes();
    project.run("doctor").exits(1).says("policy-admin-lapsed");

    let revoking = project.run("policy revoke bob@example.com --propose --format json").passes().json();
    let revoking = revoking["subject"].as_str().unwrap();
    project.approve_policy(revoking, "ada").passes();
    assert!(!project.run("doctor").stdout.contains("policy-admin-lapsed"));
    let backdated = project.add_version_by_hand(&after(revoking));
    project.endorse_by_hand("bob", revoking, &backdated);
    assert_eq!(project.version_in_force(), revoking);
}

#[test]
fn an_admin_whose_key_will_end_signs_and_is_warned() {
    let project = governed(1);
    project.amend_policy("\"bob@example.com\"\n", "\"bob@example.com\"\nvalid_until = 2999-01-01\n");
    let subject = project.propose_edit("test-1", "test-2");
    project.approve_policy(&subject, "bob").passes().says("your key ends");
    assert_eq!(project.version_in_force(), subject);
}

#[test]
fn a_clone_that_has_seen_a_version_keeps_it_after_a_rewind_and_a_plain_fetch() {
    let project = governed(1);
    let first = project.git(&format!("rev-parse {BRANCH}"));
    let subject = project.tighten();
    project.publish();
    let (fetching, syncing) =
        (project.clone_as("fetching", ""), project.clone_as("syncing", "-c core.logAllRefUpdates=false"));
    syncing.run("sync").passes();
    project.at("origin.git").git(&format!("update-ref refs/heads/{BRANCH} {first}"));
    for clone in [&fetching, &syncing] {
        clone.git("switch --quiet feature");
        clone.run("doctor").passes();
        clone.git("fetch --quiet");
        clone.run("merge-check --base origin/main").blocks("quorum-short").says("was rewound");
        clone.run("sync --fetch-only").passes().says("was rewound");
        clone.run("doctor").exits(1).says("policy-rewound");
    }
    fetching.run("sync").passes().says("was rewound");
    fetching.run("doctor").passes();
    assert_eq!(project.clone_as("fresh", "").version_in_force(), subject);
}

#[test]
fn sync_deepens_a_shallow_branch_while_the_ledger_has_news() {
    let project = governed(1);
    let subject = project.tighten();
    project.publish();
    let clone = project.clone_as("job", "--single-branch");
    clone.git(&format!("fetch --quiet --depth 1 origin {BRANCH}:refs/remotes/origin/{BRANCH}"));
    clone.run("policy show").cannot_judge("may hide");
    clone.run("sync --fetch-only").passes();
    assert_eq!(clone.version_in_force(), subject);
}

#[test]
fn a_missing_branch_or_a_shallow_one_cannot_be_judged() {
    let project = governed(1);
    let subject = project.tighten();
    project.publish();
    for (name, options, cause) in
        [("single", "--single-branch", "this clone lacks"), ("shallow", "--depth 1 --no-single-branch", "may hide")]
    {
        let clone = project.clone_as(name, options);
        clone.run("merge-check --base HEAD").cannot_judge(cause);
        clone.run("sync --fetch-only").passes();
        assert_eq!(clone.version_in_force(), subject);
    }
}

#[test]
fn a_local_branch_never_hides_or_stands_in_for_the_remotes() {
    let project = governed(1);
    project.git(&format!("branch old {BRANCH}"));
    let subject = project.tighten();
    project.publish();
    let clone = project.clone_as("job", "");
    clone.git(&format!("branch --no-track {BRANCH} origin/old"));
    clone.git(&format!("tag {BRANCH} origin/old"));
    assert_eq!(clone.version_in_force(), subject);
    // As when a pull request's branch has this name, and the job has fetched nothing else.
    clone.git(&format!("update-ref -d refs/remotes/origin/{BRANCH}"));
    clone.run("policy show").cannot_judge("this clone lacks");
}

#[test]
fn junk_neither_blocks_nor_hides_a_version() {
    let project = governed(1);
    let subject = project.tighten();
    let unsigned = project.propose_edit(STRICTER[1], STRICTER[0]);
    project.make_key("stranger");
    project.endorse_by_hand("stranger", &subject, &unsigned);
    project.endorse_by_hand("stranger", &subject, &"1".repeat(64));
    project.on_policy_branch(|it| {
        it.write(&format!("versions/{}/{subject}.toml", &subject[..1]), project.first_version());
        it.write("policy.toml", [0xff, 0]);
        it.write("approvals/1/large.json", vec![b' '; 1 << 20]);
        it.write("approvals/2/folder.json/deeper.json", "{}");
        (0..40).for_each(|n| it.write(&format!("approvals/3/{n}.json"), format!("{{\"payload\": {n}}}")));
    });
    project.on_policy_branch(|it| {
        it.git("rm --quiet -r approvals");
        it.write("approvals", "not a folder");
    });
    for pin in [project.pin(), project.pin(), subject] {
        project.with_pin(&pin, "merge-check --base main").blocks("quorum-short");
    }
    project.run("inbox --key ../ada").passes().says(&unsigned);
}

#[test]
fn the_cache_serves_only_the_same_tips_and_never_ci_or_a_command_that_others_rely_on() {
    let project = governed(1);
    let mut versions: Vec<_> =
        (1..8).map(|n| project.amend_policy(&format!("test-{n}"), &format!("test-{}", n + 1))).collect();
    versions.push(project.tighten());
    assert_eq!(project.version_in_force(), versions[7]);
    let note = format!("countersign/policies/{}", project.pin());
    let text = std::fs::read_to_string(project.outside(".local/state").join(&note)).unwrap();
    assert!(text.contains(&versions[7]));

    project.write(&format!("state/{note}"), text.replace(&versions[7], &versions[0]));
    let pinned = project.command("policy show").env("XDG_STATE_HOME", project.root.join("state")).output().unwrap();
    Outcome::from(pinned).passes().says("test-8");
    std::fs::remove_dir_all(project.root.join("state")).unwrap();

    project.write(&format!("../.local/state/{note}"), text.replace(&versions[7], &versions[0]));
    project.merge_check().passes();
    for job in ["CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION"] {
        let in_ci = project.command("merge-check --base main").env(job, "true").output().unwrap();
        Outcome::from(in_ci).blocks("quorum-short");
    }
    project.run(&format!("deliver {SLUG} --key ../release")).blocks("quorum-short");
    assert_eq!(project.amend_policy("test-2", "test-9"), project.version_in_force());
}

#[test]
fn a_job_that_was_given_no_pin_takes_no_unsigned_record_where_a_policy_is_published() {
    let project = Project::drafted();
    let accept = |page: &str, what: &str| {
        let shown = project.run_local(&format!("{page} {SLUG} --format json")).passes().json();
        project.run_local(&format!("accept {SLUG} {what} --code {}", shown["code"].as_str().unwrap())).passes();
    };
    accept("proposal", "proposal");
    project.test_and_review_locally();
    accept("report", "result");
    project.publish();
    let job = project.clone_as("job", "--branch feature");
    job.run_local("merge-check --base origin/main").passes().says("accepted");

    project.govern(1);
    project.run("sync").passes();
    job.git("fetch --quiet");
    for command in ["merge-check --base", "merge-check --stepwise --base", "history --from"] {
        job.run_local(&format!("{command} origin/main")).cannot_judge("countersign policy trust PIN");
    }
    job.run_local("status").passes().says("this clone trusts no pin");
    job.run_local("doctor").blocks("policy-required");
    job.run_local(&format!("policy trust {}", project.pin())).passes();
    job.run_local("merge-check --base origin/main").exits(1);
}

#[test]
fn a_retired_admin_key_signs_no_version_whatever_its_end() {
    let project = governed(1);
    project.make_key("ada2");
    let rotation = project.propose("rotate ada@example.com --key ../ada2.pub --valid-until 2999-01-01 --propose");
    project.approve_policy(&rotation, "ada").passes();
    let next = project.propose_edit("test-1", "test-2");
    project.approve_policy(&next, "ada").blocks("key-lapsed").says("a retired key never signs as admin");
    project.endorse_by_hand("ada", &rotation, &next);
    assert_eq!(project.version_in_force(), rotation);
    project.endorse_by_hand("bob", &rotation, &next);
    assert_eq!(project.version_in_force(), next);
}

#[cfg(unix)]
#[test]
fn the_hook_takes_no_new_signature_by_a_lapsed_admin() {
    let project = with_a_lapsed_admin();
    project.put_behind_hook();
    let stamp = format!("proposed = {{ at = 2026-01-01, tips = [\"{}\"] }}", project.git("rev-parse main"));
    let text = format!("previous = \"{}\"\n{stamp}\n{}", project.pin(), project.first_version());
    let backdated = project.add_version_by_hand(&text);
    project.push_refs(BRANCH).passes();
    let honest = project.copy();
    honest.endorse_by_hand("ada", &project.pin(), &backdated);
    honest.push_refs(BRANCH).passes();
    project.endorse_by_hand("bob", &project.pin(), &backdated);
    project.push_refs(BRANCH).blocks("key-lapsed").says("bob@example.com");
}
