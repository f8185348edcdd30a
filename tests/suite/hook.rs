//! `hook`, with real pushes to a bare repository.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use crate::support::*;

const LEDGER: &str = "countersign-ledger";
const POLICY: &str = "countersign-policy";
const AUDIT: &str = "history --from start --to main";

impl Project {
    /// Publishes every branch, and guards the server under the policy as it is now.
    pub fn put_behind_hook(&self) {
        self.git("tag start main");
        self.publish();
        let policy = self.policy_path();
        self.install_hook(&format!("--policy '{}' --policy-sha256 {}", policy.display(), self.pin()));
    }

    fn install_hook(&self, options: &str) {
        let script = format!("#!/bin/sh\nexec '{}' hook {options}\n", env!("CARGO_BIN_EXE_countersign"));
        self.write("../origin.git/hooks/pre-receive", script);
        let path = self.outside("origin.git/hooks/pre-receive");
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A push that fails must have moved nothing.
    pub fn push_refs(&self, refs: &str) -> Outcome {
        let before = self.git("ls-remote origin");
        let outcome = Outcome::from(self.program("git", &format!("push origin {refs}")).output().unwrap());
        assert!(outcome.code == Some(0) || self.git("ls-remote origin") == before, "{outcome:?}");
        outcome
    }

    /// Runs the hook on the server, with no push.
    fn feed_hook(&self, input: &str, variables: &[(&str, &str)]) -> Outcome {
        self.write("../input", input);
        let mut hook = self.at("origin.git").command("hook");
        hook.envs(variables.iter().copied()).stdin(Stdio::from(fs::File::open(self.outside("input")).unwrap()));
        hook.output().unwrap().into()
    }

    /// Lands `feature` on the local `main`.
    fn land_feature_by(&self, style: &str) {
        if style.starts_with("rebase") {
            self.git("rebase --quiet --force-rebase main");
        }
        self.git("switch --quiet main");
        match style {
            "merge" | "rebase-merge" => _ = self.git("merge --quiet --no-ff --no-edit feature"),
            "squash" => {
                self.git("merge --quiet --squash feature");
                self.commit("Squash");
            }
            _ => _ = self.git("merge --quiet --ff-only feature"),
        }
    }

    /// Brings the current branch up to date with `base`, and has CI test that.
    fn update_from(&self, base: &str) {
        self.git(&format!("rebase --quiet {base}"));
        let verify = self.command(&format!("verify --base {base}")).env("CI", "true").output().unwrap();
        Outcome::from(verify).passes();
        self.run(&format!("{ATTEST} --base {base}")).passes();
        self.push_refs(LEDGER).passes();
    }

    fn git_dated(&self, date: &str, arguments: &str) {
        let date = format!("{date}T00:00:00Z");
        Outcome::from(self.program("git", arguments).env("GIT_COMMITTER_DATE", date).output().unwrap()).passes();
    }

    /// An accepted chore on a branch of its own, cut from `main`.
    fn side_chore(&self, slug: &str) {
        self.git(&format!("switch --quiet --create {slug} main"));
        self.write(&format!("{slug}/file"), slug);
        self.draft_chore(slug, &format!("[\"{slug}/**\"]"));
        self.agree(slug);
        self.accept_chore(slug);
        self.git("switch --quiet main");
    }
}

/// The example delivery in two commits, accepted, behind a hook.
fn guarded(settings: &str) -> Project {
    let project = Project::drafted();
    project.commit_edit("src/reset.py", "410", "404");
    project.take_through(SLUG);
    project.set_policy(&format!("exempt_paths = [\"docs/**\"]\n{settings}"));
    project.after(Project::put_behind_hook)
}

/// The same under a policy with admins, which the hook finds by its pin.
fn governed() -> Project {
    let project = Project::drafted();
    project.govern(1);
    project.take_through(SLUG);
    project.put_behind_hook();
    project.install_hook(&format!("--policy-sha256 {}", project.pin()));
    project
}

#[test]
fn every_merge_style_lands_what_was_signed_and_nothing_else() {
    let signed = guarded("integration = \"refs/remotes/origin/main\"");
    let styles = ["merge", "squash", "rebase", "rebase-merge", "fast-forward"];
    for (style, has_moved) in styles.into_iter().flat_map(|style| [(style, false), (style, true)]) {
        let project = signed.copy();
        if has_moved && style != "fast-forward" {
            project.on_main(|it| it.commit_file("docs/news.md", "News\n"));
            project.push_refs("main").passes().says("nothing new on main needs a signature");
            let stale = project.copy().after(|it| it.land_feature_by(style));
            stale.push_refs("main").blocks("evidence-stale").says("update the branch");
            project.update_from("main");
        }
        let tampered = project.copy();
        project.land_feature_by(style);
        project.push_refs("main").passes().says("verified for main: password-reset");
        project.run(AUDIT).passes();

        tampered.commit_edit("src/reset.py", "404", "200");
        tampered.land_feature_by(style);
        // Laid out in a line, the signed commits are one step and the last is another.
        let code = if ["rebase", "fast-forward"].contains(&style) { "step-unaccepted" } else { "approval-stale" };
        tampered.push_refs("main").blocks(code).says("main may not take this push").says("src/reset.py");
    }
}

#[test]
fn a_direct_push_and_an_edit_in_the_merge_are_refused() {
    let project = guarded("");
    let direct = project.copy();
    direct.on_main(|it| it.commit_file("src/hot.py", "fix\n"));
    direct.push_refs("main").blocks("out-of-scope").says("src/hot.py");
    direct.on_main(|it| _ = it.git("revert --no-edit HEAD"));
    direct.push_refs("main").blocks("step-unaccepted").says("its commits undo one another");

    project.land_feature_by("merge");
    project.copy().push_refs("main").passes();
    project.write("README.md", "Slipped in\n");
    project.git("commit --quiet --all --amend --no-edit");
    project.push_refs("main").blocks("out-of-scope").says("README.md");
}

#[test]
fn a_run_counts_only_on_the_tree_that_lands() {
    let project = Project::drafted();
    project.set_policy("exempt_paths = [\"docs/**\"]");
    project.commit_file("docs/weaker-tests", "skip\n");
    project.take_through(SLUG);
    project.put_behind_hook();
    project.copy().after(|it| it.land_feature_by("squash")).push_refs("main").passes();
    project.git("reset --quiet --hard HEAD~");
    project.land_feature_by("squash");
    project.push_refs("main").blocks("evidence-stale");
}

#[test]
fn a_second_delivery_does_not_carry_in_one_that_was_tested_on_an_old_base() {
    let project = guarded("");
    project.on_main(|it| it.commit_file("docs/stricter-tests", "Run all\n"));
    project.push_refs("main").passes();
    project.git("switch --quiet --create tidy");
    project.write("tidy/file", "Tidy\n");
    project.draft_chore("tidy", "[\"tidy/**\"]");
    project.git("branch --force main feature");
    project.agree("tidy");
    project.accept_chore("tidy");
    project.git("branch --force main origin/main");
    project.push_refs(LEDGER).passes();
    let (merged, updated) = (project.copy(), project.copy());
    merged.git("switch --quiet main");
    merged.git("merge --quiet --no-edit tidy");
    merged.push_refs("main").exits(1).says("[evidence-stale]").says("update the branch");
    project.git("merge --quiet --no-edit main");
    project.push_refs("tidy:main").exits(1).says("[evidence-stale]");

    updated.git("switch --quiet feature");
    updated.update_from("main");
    updated.git("switch --quiet tidy");
    updated.update_from("feature");
    updated.push_refs("tidy:main").passes().says("password-reset").says("tidy");
}

#[test]
fn a_commit_whose_date_would_fail_the_audit_is_refused() {
    let project = guarded("");
    project.change_signer("qa", "roles = [\"qa\"]\nvalid_until = 2090-01-01");
    project.install_hook(&format!("--policy '{}' --policy-sha256 {}", project.policy_path().display(), project.pin()));
    project.git("switch --quiet main");
    for (date, code) in [("2020-01-01", "late"), ("2095-01-01", "key-lapsed")] {
        let project = project.copy();
        project.git_dated(date, "merge --quiet --no-ff --no-edit feature");
        project.push_refs("main").blocks("step-unaccepted").says(&format!("[{code}]")).says("the audit would fail");
        project.git("commit --quiet --amend --no-edit");
        project.push_refs("main").passes();
        project.run(AUDIT).passes();
    }
    // A squash may have been made long before it lands.
    project.git("merge --quiet --squash feature");
    project.git_dated("2020-01-01", "commit --quiet --message Squash");
    project.push_refs("main").passes();
    project.run(AUDIT).passes();
}

#[test]
fn commits_that_pass_as_one_change_and_fail_as_steps_are_refused() {
    let project = guarded("");
    let documents = project.git("diff --name-only main feature -- .countersign").replace('\n', " ");
    project.git("switch --quiet --create documents main");
    project.git(&format!("checkout feature -- {documents}"));
    project.commit("The documents");
    project.git("switch --quiet --create code main");
    project.git("checkout feature -- . :!.countersign");
    project.commit("The code");
    project.git("merge --quiet --no-edit documents");
    project.push_refs("code:main").blocks("step-unaccepted").says("the audit would fail");
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --no-edit code");
    project.push_refs("main").passes();
    project.run(AUDIT).passes();
}

#[test]
fn an_empty_merge_neither_strands_a_draft_on_the_line_nor_takes_the_adoption_off_it() {
    let redraw = |project: &Project, joint: &str| {
        let merge = project.git(&format!("commit-tree -m Merge -p {joint} -p main main^{{tree}}"));
        project.push_refs(&format!("{merge}:refs/heads/main"))
    };
    let project = guarded("");
    project.land_feature_by("fast-forward");
    project.push_refs("main").passes();
    redraw(&project, "main~").blocks("step-unaccepted");

    let project = Project::new();
    (0..2).for_each(|version| project.commit_file("docs/old.md", version.to_string()));
    project.set_policy(&format!("exempt_paths = [\"docs/**\"]\nadopted_at = \"{}\"", project.git("rev-parse main")));
    project.commit_file("docs/news.md", "News\n");
    project.put_behind_hook();
    redraw(&project, "main~2").blocks("branch-rewound").says("adopted_at");
    redraw(&project, "main~").passes();
}

#[test]
fn a_branch_whose_name_is_not_text_takes_no_draft_and_stops_no_other() {
    let project = guarded("branches = [\"release/*\"]");
    let push = |refs: &str| project.program("sh", &format!("-c 'git push origin {refs}'")).output().unwrap().status;
    let name = r#"refs/heads/release/$(printf "\377")"#;
    assert!(!push(&format!("feature~:{name}")).success());
    push(&format!("main:{name}"));
    project.land_feature_by("merge");
    project.push_refs("main").passes();
}

#[test]
fn an_octopus_merge_lands_only_what_was_signed() {
    let project = guarded("");
    project.git("switch --quiet --create hot main");
    project.commit_file("src/hot.py", "fix\n");
    project.git("switch --quiet main");
    let idle = project.copy();
    project.git("merge --quiet --no-ff --no-edit feature hot");
    project.push_refs("main").exits(1).says("src/hot.py");
    let merge = idle.git("commit-tree -m Merge -p main -p feature -p hot feature^{tree}");
    idle.push_refs(&format!("{merge}:refs/heads/main")).passes();
    idle.run("history --from start --to origin/main").passes();
}

#[test]
fn a_fast_forward_to_a_branch_that_merged_the_base_lands() {
    let project = guarded("");
    project.on_main(|it| it.commit_file("docs/news.md", "News\n"));
    project.push_refs("main").passes();
    project.git("merge --quiet --no-edit main");
    project.run_ci();
    project.land_feature_by("fast-forward");
    project.push_refs(LEDGER).passes();
    project.push_refs("main").passes().says("verified");
    project.run(AUDIT).passes();
}

#[test]
fn a_merge_of_the_base_puts_no_unsigned_commit_on_its_line() {
    let project = guarded("");
    project.land_feature_by("merge");
    project.push_refs("main").passes();
    for (start, edit, code) in [("start", Some("open()\n"), "step-unaccepted"), ("feature~", None, "branch-rewound")] {
        project.git(&format!("switch --quiet --detach {start}"));
        edit.iter().for_each(|text| project.commit_file("src/reset.py", text));
        let merge = project.git("commit-tree -m Merge -p HEAD -p main main^{tree}");
        project.push_refs(&format!("{merge}:refs/heads/main")).blocks(code);
    }
}

#[test]
fn no_branch_is_cut_from_a_step_that_fails_unless_it_came_before_the_adoption() {
    let project = Project::new();
    (0..2).for_each(|version| project.commit_file("src/old.py", version.to_string()));
    project.set_policy("branches = [\"release/*\"]");
    let adopted = project.copy();
    project.put_behind_hook();
    project.push_refs("main~:refs/heads/release/1").blocks("branch-unfounded").says("fails the audit");
    adopted.set_policy(&format!("adopted_at = \"{}\"", adopted.git("rev-parse main")));
    adopted.put_behind_hook();
    adopted.push_refs("main~:refs/heads/release/1").passes();
}

#[test]
fn each_of_several_steps_in_one_push_is_judged() {
    let project = guarded("");
    project.side_chore("tidy");
    project.push_refs(LEDGER).passes();
    project.land_feature_by("merge");
    let with_a_stray = project.copy();
    let stale = project.copy().after(|it| _ = it.git("merge --quiet --no-edit tidy"));
    stale.push_refs("main").blocks("step-unaccepted").says("[evidence-stale]: tidy");
    project.git("switch --quiet tidy");
    project.update_from("main");
    project.git("switch --quiet main");
    project.git("merge --quiet --no-ff --no-edit tidy");
    project.push_refs("main").passes().says("password-reset").says("tidy");
    project.run(AUDIT).passes();

    with_a_stray.commit_file("src/hot.py", "fix\n");
    let stray = with_a_stray.git("rev-parse --short=12 HEAD");
    with_a_stray.git("merge --quiet --no-edit tidy");
    with_a_stray.push_refs("main").blocks("step-unaccepted").says(&stray).says("src/hot.py");
}

#[test]
fn a_branch_of_landed_steps_is_promoted() {
    let project = guarded("branches = [\"develop\"]");
    project.side_chore("tidy");
    project.push_refs(&format!("{LEDGER} main:refs/heads/develop")).passes();
    project.git("switch --quiet --create develop main");
    for branch in ["feature", "tidy"] {
        project.git(&format!("switch --quiet {branch}"));
        project.update_from("develop");
        project.git("switch --quiet develop");
        project.git(&format!("merge --quiet --no-ff --no-edit {branch}"));
        project.push_refs("develop").passes().says("verified for develop");
    }
    project.git("switch --quiet main");
    for style in ["--no-ff", "--ff-only"] {
        let project = project.copy();
        project.git(&format!("merge --quiet --no-edit {style} develop"));
        project.push_refs("main").passes().says("verified for main");
        project.run(AUDIT).passes();
    }
}

#[test]
fn a_fix_on_one_integration_branch_is_merged_into_another_and_back() {
    let project = guarded("branches = [\"develop\"]");
    project.side_chore("tidy");
    project.push_refs(&format!("{LEDGER} main:refs/heads/develop")).passes();
    project.git("switch --quiet --create develop main");
    for (onto, branch) in [("develop", "feature"), ("main", "tidy"), ("develop", "main"), ("main", "develop")] {
        project.git(&format!("switch --quiet {onto}"));
        project.git(&format!("merge --quiet --no-ff --no-edit {branch}"));
        project.push_refs(onto).passes();
        project.run(&format!("history --from start --to {onto}")).passes();
    }
}

#[test]
fn records_in_the_same_push_can_disqualify_and_never_qualify() {
    let project = Project::drafted().after(Project::put_behind_hook);
    project.take_through(SLUG);
    project.land_feature_by("merge");
    project.push_refs("main").blocks("approval-missing");
    project.push_refs(&format!("main {LEDGER}")).blocks("pushed-together").says("countersign sync");
    project.run("sync").passes();

    let withdrawn = project.copy();
    withdrawn.withdraw("acceptance", "qa").passes();
    let refusal = withdrawn.push_refs(&format!("main {LEDGER}")).blocks("approval-withdrawn");
    assert!(!refusal.all().contains("pushed-together"));
    withdrawn.push_refs(LEDGER).passes();
    withdrawn.push_refs("main").blocks("approval-withdrawn");

    project.side_chore("tidy");
    project.push_refs(&format!("main {LEDGER} start")).passes().says("verified");
}

#[test]
fn a_version_in_the_same_push_can_disqualify_and_never_qualify() {
    let project = governed();
    let looser = project.copy();
    project.land_feature_by("merge");
    project.copy().push_refs("main").passes();
    project.amend_policy("acceptance = 1", "acceptance = 1\n\n[[rules]]\npaths = [\"x\"]\nphase = \"spec\"");
    project.copy().push_refs(&format!("main {POLICY}")).passes();
    project.amend_policy("exempt_paths = []", "exempt_paths = []\nrequire_receipt = true");
    project.push_refs(&format!("main {POLICY}")).blocks("receipt-missing");

    looser.amend_policy("exempt_paths = []", "exempt_paths = [\"docs/**\"]");
    looser.on_main(|it| it.commit_file("docs/news.md", "News\n"));
    looser.push_refs(&format!("main {POLICY}")).blocks("pushed-together");
    looser.push_refs(POLICY).passes();
    looser.push_refs("main").passes();
}

#[test]
fn guarded_branches_are_neither_rewound_nor_deleted() {
    let project = governed();
    project.amend_policy("exempt_paths = []", "exempt_paths = [\"docs/**\"]");
    project.land_feature_by("merge");
    for branch in ["main", LEDGER, POLICY] {
        project.push_refs(branch).passes();
        project
            .push_refs(&format!("+{branch}~:refs/heads/{branch}"))
            .blocks("branch-rewound")
            .says("only move forward");
        project.push_refs(&format!(":{branch}")).blocks("branch-rewound").says("may not be deleted");
    }
    let [stale, tip] = ["main~", "main"].map(|it| project.git(&format!("rev-parse {it}")));
    project.feed_hook(&format!("{stale} {tip} refs/heads/main\n"), &[]).blocks("branch-rewound").says("is not where");
}

#[test]
fn a_rival_version_is_refused() {
    let project = governed();
    let rival = project.copy();
    project.amend_policy("exempt_paths = []", "exempt_paths = [\"docs/**\"]");
    project.push_refs(POLICY).passes();
    rival.amend_policy("exempt_paths = []", "exempt_paths = [\"src/**\"]");
    project.git(&format!("switch --quiet {POLICY}"));
    project.git(&format!("pull --quiet --no-rebase --no-edit '{}' {POLICY}", rival.root.display()));
    project.push_refs(POLICY).blocks("policy-unfit").says("two signed successors");
}

#[test]
fn the_ledger_takes_no_oversized_object_even_if_a_later_commit_deletes_it() {
    let project = guarded("");
    project.git(&format!("switch --quiet {LEDGER}"));
    project.commit_file("a/b/c/d/e/large", vec![0; 64 << 20]);
    project.push_refs(LEDGER).passes();
    project.commit_file("a/b/c/d/e/large", vec![0; (64 << 20) + 1]);
    project.git("rm --quiet -r a");
    project.commit("Hide it");
    project.push_refs(LEDGER).blocks("object-oversized").says("64 MiB");
    project.push_refs("HEAD:refs/heads/elsewhere").passes();
}

#[test]
fn a_new_integration_branch_starts_where_a_step_ended() {
    let project = guarded("branches = [\"release/*\"]");
    let (merged, create) =
        (project.copy(), |it: &Project, from, name| it.push_refs(&format!("{from}:refs/heads/{name}")));
    create(&project, "feature~", "release/draft").blocks("approval-stale");
    project.land_feature_by("fast-forward");
    project.push_refs("main").passes();
    create(&project, "main", "release/tip").passes();
    create(&project, "main~", "release/draft").blocks("branch-unfounded").says("a draft inside a step");
    create(&project, "start", "release/old").passes();
    project.git("switch --quiet --orphan unrelated");
    project.commit_file("docs/only.md", "Exempt\n");
    create(&project, "unrelated", "release/other").blocks("branch-unfounded");

    merged.land_feature_by("merge");
    merged.push_refs("main").passes();
    create(&merged, "feature~", "release/draft").blocks("approval-stale");
    create(&merged, "feature", "release/signed").passes().says("verified");
}

#[test]
fn a_cache_of_the_ledger_hides_no_deleted_withdrawal() {
    let project = guarded("branches = [\"release/*\"]");
    project.withdraw("acceptance", "qa").passes();
    let before = project.git(&format!("rev-parse {LEDGER}~"));
    project.land_feature_by("merge");
    project.commit_file("docs/news.md", "News\n");
    project.git("tag landed main~");
    let options = format!("--policy '{}' --policy-sha256 {}", project.policy_path().display(), project.pin());
    let stream = |tip: &str| {
        let commit = "commit refs/heads/long\ncommitter A <a@example.com> 1800000000 +0000\ndata 0\n";
        format!("{commit}from {tip}\nM 040000 {} \"\"\n", project.git(&format!("rev-parse {before}^{{tree}}")))
            + &commit.repeat(300)
    };
    let withdrawn = project.git(&format!("rev-parse {LEDGER}"));
    for (tip, code) in [(&before, 0), (&withdrawn, 1)] {
        project.feed("git", "fast-import --quiet --force", stream(tip)).passes();
        project.push_refs("+long:refs/tags/long +main:refs/tags/next").passes();
        project.at("origin.git").git(&format!("update-ref refs/heads/{LEDGER} refs/tags/long"));
        project.at("origin.git").git("update-ref refs/heads/main refs/tags/next");
        project.install_hook(&format!("{options} --cache '{}'", project.outside("cache").display()));
        for name in ["cold", "warm"] {
            project.push_refs(&format!("landed:refs/heads/release/{name}")).exits(code);
            project.at("origin.git").git(&format!("update-ref -d refs/heads/release/{name}"));
            assert!(project.outside("cache/ledgers").exists());
        }
    }
    project.install_hook(&format!("{options} --cache cache"));
    project.push_refs("landed:refs/heads/release/1").exits(1).says("absolute path outside");
}

#[test]
fn the_first_integration_branch_is_judged_from_its_adoption() {
    let project = guarded("");
    project.at("origin.git").git("update-ref -d refs/heads/main");
    project.push_refs("main").blocks("branch-unfounded").says("adopted_at");
    project.push_refs("main:refs/heads/master").blocks("branch-unfounded");
    project.set_policy(&format!("adopted_at = \"{}\"", project.git("rev-parse main")));
    project.install_hook(&format!("--policy '{}' --policy-sha256 {}", project.policy_path().display(), project.pin()));
    project.push_refs("feature~:refs/heads/main").blocks("approval-stale");
    project.push_refs("feature:refs/heads/main").passes().says("verified");
}

#[test]
fn other_refs_are_left_alone_and_have_no_say() {
    let project = Project::drafted().after(Project::put_behind_hook);
    project.take_through(SLUG);
    let named_like =
        format!("feature:refs/remotes/origin/main {LEDGER}:refs/remotes/origin/{LEDGER} feature:refs/tags/main");
    for refs in [&*named_like, "+main:refs/heads/feature", ":feature"] {
        assert!(!project.push_refs(refs).passes().all().contains("remote:"));
    }
    project.push_refs("feature:refs/heads/main").blocks("approval-missing");
    project.run("sync").passes();
    project.push_refs("feature:refs/heads/main").passes();
}

#[test]
fn a_symbolic_ref_is_judged_as_the_branch_that_it_moves() {
    let project = guarded("integration = \"stable\"");
    for name in ["heads/stable", "heads/master", "alias/x"] {
        project.at("origin.git").git(&format!("symbolic-ref refs/{name} refs/heads/main"));
    }
    for name in ["heads/stable", "heads/master", "alias/x", "heads/main"] {
        project.push_refs(&format!("feature~:refs/{name}")).blocks("approval-stale");
    }
    project.push_refs("feature:master").passes().says("verified for main");
}

#[test]
fn it_refuses_when_it_cannot_judge() {
    let project = guarded("");
    let [old, new] = ["main", "feature"].map(|it| project.git(&format!("rev-parse {it}")));
    let line = format!("{old} {new} refs/heads/main\n");
    project.feed_hook(&line, &[]).passes();
    project.feed_hook("", &[]).cannot_judge("names no ref");
    project.feed_hook(&format!("{line}main\n"), &[]).cannot_judge("line 2");
    project.feed_hook(&line, &[("GIT_NAMESPACE", "a")]).cannot_judge("GIT_NAMESPACE");
    let missing = project.feed_hook(&line.replace(&new, &"1".repeat(40)), &[("GL_PROTOCOL", "web")]).exits(2);
    assert!(missing.stdout.lines().count() > 1 && missing.stdout.lines().all(|it| it.starts_with("GL-HOOK-ERR: ")));

    let policy = format!("--policy '{}'", project.policy_path().display());
    let wrong = format!("{policy} --policy-sha256 {}", "1".repeat(64));
    for (options, cause) in [("", "there is no policy"), (&policy, "has no pin"), (&wrong, "not the pinned policy")] {
        project.install_hook(options);
        project.push_refs("feature:main").exits(1).says("could not be judged").says(cause);
    }
    // Neither needs the policy.
    project.withdraw("acceptance", "qa").passes();
    project.push_refs(&format!("start {LEDGER}")).passes();
}

#[test]
fn a_pin_that_the_server_keeps_serves_and_sha_256_does_too() {
    let project = Project::with_git_options("--object-format=sha256").after(Project::draft);
    project.govern(1);
    project.take_through(SLUG);
    project.git("init --quiet --bare --template= --initial-branch=main --object-format=sha256 ../origin.git");
    project.git("remote add origin ../origin.git");
    project.push_refs("--all").passes();
    project.at("origin.git").run_local(&format!("policy trust {}", project.pin())).passes();
    project.install_hook("");
    project.land_feature_by("squash");
    project.push_refs("main").passes().says("verified");
    project.push_refs(":main").blocks("branch-rewound");
}
