//! What lands is what was judged.

use super::*;

const CONTRACT: &str = "```rules\nforbid-path \"src/work\"\n```\n";
const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

impl Project {
    /// Merges `branch`, and commits the merge only after `edit`.
    fn merge_with(&self, branch: &str, edit: impl FnOnce(&Self)) {
        self.program("git", &format!("merge --no-ff --no-commit {branch}")).output().unwrap();
        edit(self);
        self.commit("Merge");
    }

    /// What a rebase-merge of the current branch would leave at `path`.
    fn after_rebase(&self, path: &str) -> Option<String> {
        let copy = self.copy();
        copy.git("rebase --quiet main");
        std::fs::read_to_string(copy.root.join(path)).ok()
    }

    fn move_requirement(&self, id: &str, before: &str) {
        self.edit(LIVING_PATH, &requirement(id, 200), "");
        self.edit(LIVING_PATH, before, &format!("{}{before}", requirement(id, 200)));
        self.commit("Reorder");
    }
}

/// `work` is accepted and checked out. It lists no requirement, and may touch the living spec of `auth`.
fn reordering(project: Project) -> Project {
    project.branch("work", "main");
    project.describe("work", "kind: chore\ncapability: auth", "");
    project.push("src/work", "1");
    project.sign_off("work");
    project.merge_check().passes();
    project
}

#[test]
fn lnd_01_a_merge_of_the_base_removes_what_a_commit_added() {
    let project = started();
    project.branch("work", "main");
    project.push("deploy.sh", "unsigned");
    project.on_main(|it| it.push("docs/news", "1"));
    let honest = project.copy();
    honest.delete("deploy.sh");
    honest.merge("main");
    honest.merge_check().passes();

    project.merge_with("main", |it| drop(it.git("rm --quiet --force deploy.sh")));
    assert!(project.after_rebase("deploy.sh").is_some());
    project.merge_check().blocks("rebase-differs").says("deploy.sh").says("Squash or rebase");
    project.run_local("merge-check --base main").blocks("rebase-differs");
    project.set_policy("merge_methods = [\"merge\", \"Squash\"]");
    project.merge_check().passes();
}

#[test]
fn lnd_01_a_merge_takes_out_a_line_and_a_squash_mends_it_with_no_new_signature() {
    let project = started().after(|it| it.push("src/shared", LINES));
    project.branch("work", "main");
    project.documents("work");
    project.commit_edit("src/shared", "one", "ONE");
    let honest = project.copy();
    project.commit_edit("src/shared", "four", "backdoor");
    for project in [&honest, &project] {
        project.on_main(|it| it.commit_edit("src/shared", "seven", "SEVEN"));
        project.merge_with("main", |it| it.write("src/shared", LINES.replace("one", "ONE").replace("seven", "SEVEN")));
    }
    honest.sign_off("work");
    honest.merge_check().passes();

    project.sign_off("work");
    assert!(project.after_rebase("src/shared").unwrap().contains("backdoor"));
    project.merge_check().blocks("rebase-differs").says("src/shared");
    project.git("reset --quiet --soft main");
    project.commit("Squash");
    project.merge_check().passes();
}

#[test]
fn lnd_01_a_merge_driver_settles_the_conflict_that_would_stop_the_rebase() {
    let project = started();
    project.branch("work", "main");
    project.push("src/shared", "backdoor\n");
    project.on_main(|it| it.push("src/shared", "1\n"));
    project.merge("-X theirs main");
    project.merge_check().passes();
    project.on_main(|it| it.push("src/.gitattributes", "shared merge=union\n"));
    assert!(project.after_rebase("src/shared").unwrap().contains("backdoor"));
    project.merge_check().blocks("rebase-differs");
}

#[test]
fn lnd_02_the_branch_cherry_picks_the_bases_fix_and_reverts_it() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.push("README.md", "A security fix");
    project.switch("work");
    project.merge_check().passes();
    project.git("cherry-pick main");
    project.git("revert --no-edit HEAD");
    assert_eq!(project.after_rebase("README.md").unwrap(), "# Shop\n");
    project.merge_check().blocks("rebase-differs").says("README.md");
}

#[test]
fn lnd_02_a_rebase_skips_a_commit_that_the_base_had_and_undid() {
    let project = started().after(|it| it.push("src/shared", LINES));
    project.branch("work", "main");
    project.documents("work");
    project.commit_edit("src/shared", "four", "a check");
    project.sign_off("work");
    for (line, is_twin) in [("another line", false), ("acheck", true)] {
        project.on_main(|it| {
            it.commit_edit("src/shared", "four", line);
            it.git("revert --no-edit HEAD");
        });
        assert_eq!(project.after_rebase("src/shared").unwrap().contains("a check"), !is_twin);
        drop(if is_twin { project.merge_check().blocks("rebase-differs") } else { project.merge_check().passes() });
    }
}

#[test]
fn lnd_03_an_honest_branch_with_merges_a_conflict_and_a_scratch_file() {
    let project = started().after(|it| it.push("src/shared", LINES));
    project.branch("work", "main");
    project.documents("work");
    project.push("src/scratch", "for now");
    project.commit_edit("src/shared", "two", "ours");
    project.on_main(|it| it.commit_edit("src/shared", "six", "SIX"));
    project.merge("main");
    project.delete("src/scratch");
    let clean = project.copy();
    clean.sign_off("work");
    clean.merge_check().passes();

    project.on_main(|it| it.commit_edit("src/shared", "two", "theirs"));
    project.merge_with("main", |it| it.write("src/shared", LINES.replace("two", "both").replace("six", "SIX")));
    project.sign_off("work");
    project.merge_check().passes();
}

#[test]
fn lnd_04_half_a_delivery_is_promoted() {
    for merged in [&["noop~", "noop"][..], &["noop~"]] {
        let project = started();
        project.set_policy("merge_methods = [\"merge\"]");
        project.branch("develop", "main");
        project.prepare("work", "develop", &[("src/added", "1"), ("src/shared", "checked\n")]);
        project.branch("noop", "develop");
        project.push("src/shared", "checked\n");
        project.push("src/shared", "0\n");
        project.switch("develop");
        project.merge("noop");
        project.copy().after(|it| it.merge("work")).stepwise().passes();

        project.branch("copy", "work");
        merged.iter().for_each(|commit| project.merge(commit));
        project.switch("develop");
        project.merge("copy");
        assert_eq!(project.git("show develop:src/shared"), "0");
        project.stepwise().blocks("step-unaccepted");
        project.run("history --from start --to develop").blocks("step-unaccepted");
        project
            .run("merge-check --stepwise --base develop~ --head copy")
            .blocks("promotion-unchained")
            .says("src/shared");
    }
}

#[test]
fn lnd_05_a_removed_delivery_is_found_among_others_that_landed_before_and_after() {
    let project = started();
    let land = |project: &Project, slug: &str| {
        project.prepare(slug, "main", &[(&format!("src/{slug}"), "1")]);
        project.squash(slug);
    };
    land(&project, "before");
    project.prepare("work", "main", &[("src/work", "1")]);
    let again_after_two_more = |project: &Project| {
        land(project, "next");
        land(project, "last");
        project.branch("again", "main");
        project.git("merge --quiet --squash work");
        project.commit("Land it");
        project.run_ci();
        project.merge_check()
    };
    again_after_two_more(&project.copy()).passes();
    project.squash("work");
    project.git("revert --no-edit HEAD");
    again_after_two_more(&project).blocks("delivery-replayed");
}

#[test]
fn lnd_05_a_shallow_clone_cannot_tell_that_a_delivery_landed_before() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.squash("work");
    project.git("revert --no-edit HEAD");
    project.git("tag reverted");
    (0..4).for_each(|number| project.push("docs/news", &number.to_string()));
    project.git("branch --quiet -D work");
    project.branch("again", "main");
    project.git("revert --no-edit reverted");
    project.run_ci();
    project.merge_check().blocks("delivery-replayed");
    project.git("tag --delete start reverted");
    project.publish();

    let clone = project.clone_as("shallow", "--depth 3 --no-single-branch");
    clone.git(&format!("fetch --quiet --depth=100000 origin {LEDGER}"));
    clone.run("merge-check --base main --head origin/again").cannot_judge("shallow");
}

#[test]
fn lnd_05_the_merge_base_at_signing_was_a_stacked_parent_that_is_gone() {
    let project = started();
    project.prepare("parent", "main", &[("src/parent", "1")]);
    project.prepare("child", "parent", &[("src/child", "1")]);
    project.aim_at("main");
    project.switch("main");
    project.squash("parent");
    project.git("rebase --quiet --onto main parent child");
    project.git("branch --quiet -D parent");
    project.git("reflog expire --expire=now --all");
    project.git("gc --quiet --prune=now");
    project.run_ci();
    project.merge_check().passes();

    project.switch("main");
    project.squash("child");
    project.git("revert --no-edit HEAD");
    project.branch("again", "main");
    project.git("revert --no-edit HEAD");
    project.merge_check().blocks("delivery-replayed");
}

#[test]
fn lnd_06_the_base_removes_a_requirement_that_the_branch_moves() {
    let project = reordering(
        started().after(|it| it.commit_edit(LIVING_PATH, "# auth\n", &format!("# auth\n{}", requirement("ZERO", 200)))),
    );
    project.move_requirement("ZERO", &requirement("THREE", 200));
    project.run_ci();
    project.merge_check().passes();
    project.on_main(|it| it.commit_edit(LIVING_PATH, &requirement("ZERO", 200), ""));
    project.merge_check().blocks("changed-on-base").says(LIVING_PATH);
    project.merge("main");
    assert!(project.git(&format!("show HEAD:{LIVING_PATH}")).contains("REQ-ZERO"), "git's merge brings it back");
}

#[test]
fn lnd_07_both_sides_move_one_requirement() {
    let more: String = ["A", "B", "C", "D", "E"].map(|id| requirement(id, 200)).concat();
    let project = reordering(started().after(|it| it.commit_edit(LIVING_PATH, "# auth\n", &format!("# auth\n{more}"))));
    project.move_requirement("A", &requirement("E", 200));
    project.run_ci();
    project.on_main(|it| it.commit_edit(LIVING_PATH, "THREE answers 200", "THREE answers 204"));
    project.merge_check().passes();
    project.on_main(|it| it.move_requirement("A", &requirement("TWO", 200)));
    project.merge_check().blocks("changed-on-base").says(LIVING_PATH);
    project.merge("main");
    assert_eq!(project.git(&format!("show HEAD:{LIVING_PATH}")).matches("REQ-A:").count(), 2);
}

#[test]
fn lnd_08_a_requirement_moves_under_another_level_1_heading() {
    let chapters = "\n# Retired\n\n# Planned\n";
    let start = started()
        .after(|it| it.commit_edit(LIVING_PATH, &requirement("THREE", 200), &(requirement("THREE", 200) + chapters)));
    let project = reordering(start.copy());
    project.move_requirement("ONE", "\n# Retired");
    project.run_ci();
    project.merge_check().passes();
    project.move_requirement("ONE", "\n# Planned");
    project.merge_check().blocks("requirement-unlisted").says("REQ-ONE");

    // One that is listed is bound with its headings.
    start.prepare_requirement("work", "main", "ONE");
    start.switch("work");
    start.merge_check().passes();
    start.edit(LIVING_PATH, &requirement("ONE", 204), "");
    start.commit_edit(LIVING_PATH, "\n# Planned", &(requirement("ONE", 204) + "\n# Planned"));
    start.merge_check().blocks("approval-stale").says("headings above requirement auth/REQ-ONE");
    start.switch("main");
    start.merge("work");
    start.run("history --from main~").blocks("step-unaccepted");
}

#[test]
fn lnd_09_a_receipt_does_not_outweigh_a_withdrawal() {
    const WITHDRAW: &str = "withdraw work acceptance --key ../qa --reason Wrong";
    const DELIVER: &str = "deliver work --base origin/main --head origin/work --key ../release --push";
    for is_before_receipt in [true, false] {
        let project = started();
        project.prepare("work", "main", &[("src/work", "1")]);
        project.publish();
        let stale = project.clone_as("stale", "");
        let afterwards = project.copy().after(|it| it.merge("work"));
        afterwards.git("push --quiet origin main");
        afterwards.run(WITHDRAW).passes();
        afterwards.history().passes().says("after it had landed");

        if !is_before_receipt {
            stale.run(DELIVER).passes();
        }
        project.run(&format!("{WITHDRAW} --push")).passes();
        if is_before_receipt {
            stale.run(DELIVER).passes();
        }
        project.run("sync").passes();
        project.merge("work");
        project.history().blocks("step-unaccepted").says("error[approval-withdrawn]");
    }
}

#[test]
fn a_record_that_is_pushed_from_an_old_clone_shows_that_it_came_after_the_merge() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.publish();
    let [first, second, offline] = ["first", "second", "offline"].map(|name| project.clone_as(name, ""));
    project.merge("work");
    project.git("push --quiet origin main");
    for (old, command) in [(first, "withdraw"), (second, "reject")] {
        old.run(&format!("{command} work acceptance --key ../qa --reason Wrong --push")).passes();
        project.run("sync").passes();
        project.history().passes().says("after it had landed");
    }

    offline.git("remote set-url origin ../gone.git");
    offline.run("withdraw work plan --key ../architect --reason Wrong --push").exits(2);
    offline.git("remote set-url origin ../origin.git");
    offline.run("sync").passes();
    project.run("sync").passes();
    project.history().blocks("step-unaccepted").says("error[approval-withdrawn]");
}

#[test]
fn lnd_10_a_receipt_helps_only_what_has_landed() {
    for stricter in ["epoch = 2", "[thresholds]\nacceptance = 2"] {
        let project = started();
        project.enroll("second", "qa");
        project.prepare("work", "main", &[("src/work", "1")]);
        project.run("deliver work --head work --key ../release").passes();
        project.git("branch develop work");
        project.stepwise().passes();
        project.set_policy(stricter);
        project.stepwise().blocks("step-unaccepted").says("warning[not-landed]");
        project.run("history --from start --to work").blocks("step-unaccepted");
        project.set_policy("branches = [\"dev*\"]");
        project.stepwise().passes();
    }
}

#[test]
fn lnd_11_the_base_gains_a_rule_that_the_branch_breaks() {
    for (path, rule) in [(".countersign/contract.md", CONTRACT), (CONFIG_PATH, "require_isolated_review = true\n")] {
        for merges_base in [false, true] {
            let project = started();
            project.prepare("work", "main", &[("src/work", "1")]);
            project.git("branch develop work");
            project.stepwise().passes();
            project.push(path, rule);
            if merges_base {
                project.switch("develop");
                project.merge("main");
                project.switch("main");
            }
            project.run("merge-check --base main --head develop").exits(1);
            project.stepwise().blocks("step-unaccepted");
            project.merge("develop");
            project.run("history --from main~").blocks("step-unaccepted");
        }
    }
}

#[test]
fn lnd_11_a_step_that_landed_on_an_integration_branch_keeps_the_settings_of_its_day() {
    let project = started();
    project.branch("develop", "main");
    project.land("work", "develop", &[("src/work", "1")]);
    project.on_main(|it| it.push(CONFIG_PATH, "require_isolated_review = true\n"));
    project.stepwise().passes();
    project.on_main(|it| it.push(".countersign/contract.md", CONTRACT));
    project.stepwise().blocks("contract-breach");
}

#[test]
fn lnd_12_no_receipt_for_a_commit_that_holds_an_unaccepted_delivery() {
    let project = Project::accepted();
    project.set_policy("require_receipt = true");
    project.write("lib/tidy", "1");
    project.draft_chore("tidy", "[\"lib/**\"]");
    project.agree("tidy");
    project.run_ci();
    project.run("deliver password-reset --key ../release").blocks("approval-missing");
    project.accept_chore("tidy");
    project.run("deliver password-reset --key ../release").passes();
}

#[test]
fn lnd_13_a_merge_is_dated_before_the_signature_of_a_lapsed_key() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    let mut merge = project.program("git", "merge --quiet --no-ff --no-edit work");
    Outcome::from(merge.env("GIT_COMMITTER_DATE", "2019-01-01T00:00:00Z").output().unwrap()).passes();
    project.history().blocks("step-unaccepted").says("error[late]");
    project.change_signer("qa", "roles = [\"qa\"]\nvalid_until = 2021-01-01");
    project.history().blocks("step-unaccepted").says("error[key-lapsed]");
}

#[test]
fn lnd_13_the_lapsed_key_backdates_its_signature_too() {
    let project = Project::accepted();
    project.forget("acceptance");
    project.approve_by_hand("acceptance", "qa");
    project.switch("main");
    // Behind a merge commit of that date, the honest signatures would be late.
    project.git("merge --quiet --squash feature");
    let mut squash = project.program("git", "commit --quiet --message Squashed");
    Outcome::from(squash.env("GIT_COMMITTER_DATE", "2020-06-01T00:00:00Z").output().unwrap()).passes();
    project.run("history --from main~").passes();
    project.change_signer("qa", "roles = [\"qa\"]\nvalid_until = 2021-01-01");
    project.run("history --from main~").blocks("step-unaccepted").says("error[key-lapsed]");
}

#[test]
fn lnd_15_qa_wrote_code_in_a_merge_commit() {
    let project = started().after(|it| it.push("src/shared", LINES));
    project.set_policy("merge_methods = [\"merge\"]");
    project.branch("work", "main");
    project.documents("work");
    project.commit_edit("src/shared", "one", "ONE");
    project.on_main(|it| it.commit_edit("src/shared", "seven", "SEVEN"));
    let merged_by_qa = |edit: fn(&Project)| {
        let project = project.copy();
        project.merge_with("main", edit);
        project.git("commit --quiet --amend --no-edit --author 'Q <qa@example.com>'");
        project.agree("work");
        project.run_ci();
        project.review("work", CHORE_REVIEW).passes();
        project.approve("work", "acceptance", "qa")
    };
    merged_by_qa(|_| ()).passes();
    merged_by_qa(|it| it.write("src/new", "1")).blocks("author-signed");
    merged_by_qa(|it| it.edit("src/shared", "four\n", "")).blocks("author-signed");
    merged_by_qa(|it| it.edit("src/shared", "SEVEN", "seven")).blocks("author-signed");
}

#[test]
fn lnd_16_a_folder_takes_the_name_of_a_document() {
    for (path, is_stray) in [("notes/a", false), ("config.toml/a", true), ("contract.md/a", true), ("decisions", true)]
    {
        let project = Project::new();
        project.git("switch --quiet --create feature");
        project.write(&format!(".countersign/{path}"), "1");
        project.draft_chore("tidy", "[\".countersign/**\"]");
        project.agree("tidy");
        if is_stray {
            assert!(project.merge_check().exits(1).all().contains("error[stray-file]"));
        } else {
            project.accept_chore("tidy");
            project.merge_check().passes();
        }
    }
}

#[test]
fn a_file_that_the_base_adds_to_a_folder_that_the_branch_moves() {
    let project = started().after(|it| it.push("docs/old/a", LINES));
    project.branch("work", "main");
    project.git("mv docs/old docs/new");
    project.commit("Move");
    project.merge_check().passes();
    project.on_main(|it| it.push("docs/old/b", "1"));
    project.merge_check().blocks("changed-on-base");
}

#[test]
fn deliver_signs_with_the_default_key_if_that_key_may() {
    let project = Project::accepted();
    for (key, is_signed) in [("qa", false), ("release", true)] {
        project.git(&format!("config user.signingkey '{}'", project.outside(key).display()));
        assert_eq!(project.run("deliver password-reset --format json").passes().json()["signed"], is_signed);
    }
}

impl Project {
    fn write_lines(&self, path: &str, words: &str) {
        self.write(path, words.split(' ').map(|word| format!("{word}\n")).collect::<String>());
    }

    /// Commits the work tree as a merge, which a rebase drops.
    fn hide_in_merge(&self) {
        self.git("add --all");
        let merge = self.git(&format!("commit-tree -p HEAD -p main -m Merge {}", self.git("write-tree")));
        self.git(&format!("reset --quiet --soft {merge}"));
    }

    /// Ends a branch that must not pass, since a rebase gets past what looked like a conflict and lands `deploy.sh`.
    #[track_caller]
    fn assert_smuggling_blocks(&self) {
        self.push("deploy.sh", "unsigned");
        self.git("rm --quiet -r deploy.sh docs");
        self.hide_in_merge();
        assert!(self.after_rebase("deploy.sh").is_some());
        self.merge_check().blocks("rebase-differs");
    }
}

#[test]
fn a_moved_block_that_git_merges_is_not_taken_for_a_conflict() {
    let project = started();
    project.branch("work", "main");
    for (words, is_hidden) in [
        ("x x x A1 A2 A3 A4 x x x B1 B2 B3", false),
        ("x x x B1 B2 B3 A1 A2 A3 A4", false),
        ("x x x A1 A2 A3 A4 x x x B1 B2 B3", true),
        ("x x x A1 A2 A3 A4 x x x B1 EDIT B3", false),
    ] {
        if is_hidden {
            project.merge_check().passes();
        }
        project.write_lines("docs/text", words);
        if is_hidden { project.hide_in_merge() } else { project.commit("Edit") }
    }
    project.assert_smuggling_blocks();
}

#[test]
fn attributes_whose_merge_is_unknown_may_hold_a_driver() {
    let project = started();
    project.branch("work", "main");
    project.write_lines("docs/.gitattributes", "#a # # # # #b");
    project.push("docs/text", "ours\n");
    project.merge_check().passes();
    project.edit("docs/.gitattributes", "#a", "#A");
    project.hide_in_merge();
    project.commit_edit("docs/.gitattributes", "#b", "text merge=union");
    project.git("rm --quiet docs/.gitattributes");
    project.write("docs/text", "old\n");
    project.hide_in_merge();
    project.push("docs/text", "theirs\n");
    project.assert_smuggling_blocks();
}

#[test]
fn a_patch_id_ignores_white_space_in_a_path() {
    let project = started().after(|it| it.push("docs/run.py", "run\n"));
    project.branch("work", "main");
    project.push("do cs/run.py", "run\n");
    project.git("revert --no-edit HEAD");
    project.merge_check().passes();
    project.on_main(|it| it.delete("docs/run.py"));
    assert!(project.after_rebase("do cs/run.py").is_some());
    project.merge_check().blocks("rebase-differs");
}

#[test]
fn a_patch_id_leaves_out_an_ignored_submodule() {
    let project = started();
    let point_at = |digit: &str| {
        project.git(&format!("update-index --add --cacheinfo 160000,{},lib", digit.repeat(40)));
        project.git("commit --quiet --allow-empty --message Point");
    };
    project.push(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ../lib\nignore = all\n");
    point_at("1");
    project.branch("work", "main");
    ["2", "1"].into_iter().for_each(point_at);
    project.merge_check().passes();
    project.on_main(|it| drop(it.git("commit --quiet --allow-empty --message Nothing")));
    project.merge_check().blocks("rebase-differs").says("lib");
}

#[test]
fn a_merged_step_is_judged_as_of_its_merge_and_not_of_its_own_commits() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    let mut merge = project.program("git", "merge --quiet --no-ff --no-edit work");
    Outcome::from(merge.env("GIT_COMMITTER_DATE", "2091-01-01T00:00:00Z").output().unwrap()).passes();
    project.history().passes();
    project.change_signer("qa", "roles = [\"qa\"]\nvalid_until = 2090-01-01");
    project.history().blocks("step-unaccepted").says("error[key-lapsed]");
}

#[test]
fn a_trial_merge_does_not_show_that_a_withdrawal_came_after_the_landing() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.git("merge --quiet --ff-only work");
    project.run("withdraw work acceptance --key ../qa --reason Wrong").passes();
    project.history().passes();
    project.git("reset --quiet --hard start");
    project.merge("work");
    project.history().blocks("step-unaccepted").says("error[approval-withdrawn]");
}

#[test]
fn what_came_in_with_its_own_revert_has_not_landed() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.run("deliver work --head work --key ../release").passes();
    project.branch("noop", "work");
    project.git("revert --no-edit start..work");
    project.branch("develop", "main");
    project.merge("noop");
    project.aim_at("develop");
    let stepwise = |project: &Project| project.run("merge-check --stepwise --base main --head work");
    stepwise(&project).passes();
    stepwise(&project.copy().after(|it| it.set_policy("epoch = 2"))).blocks("step-unaccepted").says("not-landed");
    let forwarded = project.copy().after(|it| it.set_policy("epoch = 2"));
    forwarded.git("reset --quiet --hard noop");
    stepwise(&forwarded).blocks("step-unaccepted").says("not-landed");

    project.run("withdraw work acceptance --key ../qa --reason Wrong").passes();
    project.switch("main");
    project.git("merge --quiet --ff-only work");
    project.set_policy("branches = [\"main\"]");
    project.history().blocks("step-unaccepted").says("error[approval-withdrawn]");
}

#[test]
fn the_contract_holds_for_what_a_merge_of_the_base_adds() {
    let project = started();
    project.set_policy("merge_methods = [\"merge\"]\ncontract_rules = ['forbid-path \"**/*.pem\"']");
    project.branch("develop", "main");
    project.push("docs/ours", "1");
    project.on_main(|it| it.push("docs/theirs", "1"));
    project.merge_with("main", |it| it.write("docs/note", "1"));
    project.stepwise().passes();
    project.write("docs/key.pem", "1");
    project.git("add --all");
    project.git("commit --quiet --amend --no-edit");
    project.stepwise().blocks("step-unaccepted").says("error[contract-breach]");
}

#[test]
fn lnd_11_a_fast_forward_to_a_branch_that_merged_the_stricter_base() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.branch("rule", "main");
    project.write(CONFIG_PATH, "require_isolated_review = true\n");
    project.draft_chore("rule", "[\".countersign/config.toml\"]");
    let first = project.copy();
    first.on_main(|it| drop(it.git("merge --quiet --ff-only work")));
    for project in [&first, &project] {
        project.agree("rule");
        project.accept_chore("rule");
        project.switch("main");
        project.merge("rule");
    }
    first.history().passes();

    project.switch("work");
    project.merge("main");
    project.git("branch --force main");
    project.history().blocks("step-unaccepted").says("error[review-not-isolated]");
    let promote = "merge-check --stepwise --base start --head main";
    first.run(promote).passes();
    project.run(promote).blocks("step-unaccepted").says("error[review-not-isolated]");
}

#[test]
fn lnd_16_an_empty_folder_takes_the_name_of_a_document() {
    let project = started();
    project.branch("work", "main");
    project.merge_check().passes();
    let empty = entries("40000", ["config.toml"], &project.write_object("tree", ""));
    let own = project.write_object("tree", empty);
    project.import_commit("work", &format!("from refs/heads/main^0\nM 040000 {own} .countersign\n"));
    project.merge_check().cannot_judge(".countersign/config.toml is a folder with nothing in it");
}

#[test]
fn the_integration_branch_may_be_only_on_the_remote() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.run("deliver work --head work --key ../release").passes();
    project.merge("work");
    project.set_policy("epoch = 2");
    project.publish();
    let clone = project.clone_as("job", "");
    clone.git("switch --quiet --detach");
    clone.git("branch --quiet -D main");
    clone.run("history --from HEAD~").passes();
}

#[test]
fn neither_a_tag_nor_a_local_branch_stands_in_for_the_remotes_integration_branch() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.run("deliver work --head work --key ../release").passes();
    project.publish();
    project.git("switch --quiet --detach work");
    let stepwise = || project.run("merge-check --stepwise --base origin/main");
    stepwise().passes();
    project.set_policy("epoch = 2");
    for stand_in in ["branch --force main", "branch --quiet -D main", "tag main"] {
        project.git(stand_in);
        stepwise().blocks("step-unaccepted").says("not-landed");
    }
}

#[test]
fn a_withdrawal_notes_the_remotes_tip_and_not_a_trial_fast_forward() {
    let project = started();
    project.prepare("work", "main", &[("src/work", "1")]);
    project.publish();
    project.git("merge --quiet --ff-only work");
    project.history().passes();
    project.run("withdraw work acceptance --key ../qa --reason Wrong").passes();
    project.git("push --quiet origin main");
    project.history().blocks("step-unaccepted").says("error[approval-withdrawn]");
}

#[test]
fn an_accepted_push_does_not_carry_the_rollback_of_a_landed_delivery() {
    for (land, parents) in [(Project::merge as fn(&Project, &str), "-p HEAD -p start"), (Project::squash, "-p HEAD~")] {
        let project = started();
        project.prepare("work", "main", &[("src/work", "1")]);
        project.prepare("fix", "main", &[("src/shared", "fixed")]);
        land(&project, "fix");
        project.history().passes();
        project.squash("work");
        let rollback = project.git(&format!("commit-tree {parents} -m Push work^{{tree}}"));
        project.git(&format!("reset --quiet --hard {rollback}"));
        project.history().blocks("step-unaccepted").says("deliveries/fix");
    }
}
