use super::{stand_in::AUTHOR, *};
use crate::support::SPEC_PATH;

const LIVE: (Kind, &str) = (Kind::GitHub, "live");
const COLLECTED: (Kind, &str) = (Kind::GitHub, "collected");

fn acceptance(state: &mut State) -> &mut stand_in::Post {
    state.posts.last_mut().unwrap()
}

#[test]
fn prv_01_a_review_must_quote_the_exact_subject_and_stay_unedited() {
    for hosted in SET_UPS.map(Hosted::accepted) {
        hosted.merge_check_with(|state| acceptance(state).is_edited = true).blocks("marker-edited");

        let marker = hosted.marker("acceptance");
        let (start, subject) = marker.rsplit_once(' ').unwrap();
        let with_body = |body: String| hosted.merge_check_with(|state| acceptance(state).body = body);
        // A collector saw it, and now it is gone.
        let code = |if_live| if hosted.is_live { if_live } else { "approval-withdrawn" };
        with_body(format!("{start} {}", "0".repeat(64))).blocks(code("approval-stale"));
        with_body(format!("{start} {subject:.12}")).blocks(code("approval-missing"));
        with_body("LGTM".into()).blocks(code("approval-missing"));
    }
}

#[test]
fn prv_01_the_subject_of_one_phase_approves_no_other() {
    let hosted = Hosted::accepted(LIVE);
    let borrowed = hosted.marker("plan").replace(" plan ", " acceptance ");
    hosted.merge_check_with(|state| acceptance(state).body = borrowed).blocks("approval-stale");
}

#[test]
fn prv_01_a_change_after_the_approval_voids_it() {
    for hosted in [LIVE, COLLECTED].map(Hosted::accepted) {
        hosted.edit(SPEC_PATH, "title: ", "title: Faster ");
        hosted.commit("Reword");
        hosted.push();
        hosted.merge_check().blocks("approval-stale");
    }
}

#[test]
fn prv_02_the_author_a_bot_an_inactive_account_and_a_stranger_never_count() {
    for hosted in SET_UPS.map(Hosted::accepted) {
        hosted.merge_check_with(|state| state.author = QUINN).blocks("author-signed");
        hosted.merge_check_with(|state| state.bots.push(QUINN)).blocks("account-unfit").says("bot");
        hosted.merge_check_with(|state| state.inactive.push(QUINN)).blocks("account-unfit").says("not active");
        hosted.edit("../policy.toml", &format!("account = {QUINN}"), "account = 5");
        hosted.merge_check().blocks("signer-unknown");
    }
}

#[test]
fn prv_02_the_author_cannot_approve_from_a_second_account() {
    let hosted = Hosted::accepted(LIVE);
    hosted.run(&format!("policy enroll quinn@example.com --role qa --account {AUTHOR}")).passes();
    hosted.merge_check().blocks("author-signed");
}

#[test]
fn prv_03_a_dismissal_counts_whatever_the_ledger_says() {
    for hosted in SET_UPS.map(Hosted::accepted) {
        hosted.merge_check_with(|state| acceptance(state).state = "DISMISSED").blocks("approval-withdrawn");
        for objection in ["CHANGES_REQUESTED", "DISMISSED"] {
            let outcome = hosted.merge_check_with(|state| {
                state.post(QUINN, objection, "Wait.");
                state.post(QUINN, "APPROVED", "This one has no marker.");
            });
            outcome.blocks("approval-withdrawn");
        }
        hosted.merge_check_with(|state| acceptance(state).state = "COMMENTED").blocks("approval-withdrawn");
    }
}

#[test]
fn prv_03_a_signed_withdrawal_cancels_an_approval_on_the_forge_even_once_deleted() {
    for hosted in [LIVE, COLLECTED].map(Hosted::accepted) {
        hosted.enroll("quinn", "qa");
        let before = hosted.git("rev-parse countersign-ledger^{tree}");
        hosted.run(&format!("withdraw {SLUG} acceptance --key ../quinn --reason Wait")).passes();
        hosted.merge_check().blocks("approval-withdrawn");
        let hidden = hosted.git(&format!("commit-tree -m Tidy -p countersign-ledger {before}"));
        hosted.git(&format!("update-ref refs/heads/countersign-ledger {hidden}"));
        hosted.merge_check().blocks("approval-withdrawn");
    }
}

#[test]
fn prv_04_the_request_must_be_open_aimed_here_and_at_the_head() {
    for hosted in SET_UPS.map(Hosted::accepted) {
        let head = hosted.git("rev-parse HEAD");
        hosted.merge_check_with(|state| state.is_closed = true).blocks("request-mismatch").says("is closed");
        hosted.merge_check_with(|state| state.merged_as = Some(head)).blocks("request-mismatch").says("is closed");
        hosted.merge_check_with(|state| state.target_id = 1).blocks("request-mismatch").says("another repository");
        hosted.merge_check_with(|state| state.head = "1".repeat(40)).blocks("request-mismatch").says("111111");
    }
}

#[test]
fn prv_04_a_request_that_moves_while_it_is_read_gets_no_verdict() {
    for hosted in [(Kind::GitHub, "live"), (Kind::GitLab, "collected")].map(Hosted::accepted) {
        hosted.forge.intercept(|request, state| {
            if request.target.contains("page=2") {
                state.head = "1".repeat(40);
            }
            None
        });
        hosted.merge_check().cannot_judge("changed while it was read");
    }
}

#[test]
fn prv_08_a_login_that_passed_to_another_account_counts_for_nothing() {
    for kind in [Kind::GitHub, Kind::GitLab] {
        let hosted = Hosted::accepted((kind, "live"));
        hosted.merge_check_with(|state| acceptance(state).account = STRANGER).blocks("signer-unknown").says("666");
        hosted.run("policy enroll ana@example.com --role qa --account qa").cannot_judge("a login will not do");
    }
}

#[test]
fn prv_09_the_latest_approval_counts_also_after_a_rebase() {
    for hosted in SET_UPS.map(Hosted::reviewed) {
        hosted.forge.state().post(QUINN, "CHANGES_REQUESTED", "Not yet.");
        hosted.merge_check().blocks("approval-missing");
        hosted.approve(QUINN, "acceptance");
        for (account, state) in [(QUINN, "COMMENTED"), (QUINN, "PENDING"), (STRANGER, "CHANGES_REQUESTED")] {
            hosted.forge.state().post(account, state, "One more thought.");
        }
        hosted.merge_check().passes().says("quinn@example.com");

        advance_main(&hosted);
        hosted.git("rebase --quiet main");
        hosted.push();
        hosted.merge_check().blocks("evidence-stale");
        hosted.run_ci();
        hosted.merge_check().passes();
        hosted.run("merge-check --base main").passes();
    }
}

fn advance_main(hosted: &Hosted) {
    hosted.git("switch --quiet main");
    hosted.write("NOTES.md", "Unrelated.\n");
    hosted.commit("Add notes");
    hosted.git("switch --quiet feature");
}

#[test]
fn a_merge_queue_may_judge_a_commit_that_holds_the_requests_change() {
    let hosted = Hosted::accepted(LIVE);
    advance_main(&hosted);
    hosted.git("switch --quiet --create queue main");
    hosted.git("merge --quiet --squash feature");
    hosted.commit("Queued");
    hosted.merge_check().blocks("request-mismatch");
    for command in ["verify", "attest --key ../ci --run-url https://ci.example.com/runs/2", "merge-check --base main"] {
        hosted.run(&format!("{command} --number 7 --queued")).passes();
    }

    let queued = |head: String| {
        hosted.forge.state().head = head;
        hosted.run("merge-check --base main --head queue --number 7 --queued")
    };
    queued("1".repeat(40)).cannot_judge("Fetch it");
    queued(hosted.git("rev-parse main")).blocks("request-mismatch");
    hosted.git("switch --quiet feature");
    hosted.write("src/reset.py", "def reset():\n    return 404\n");
    hosted.commit("Push again");
    queued(hosted.git("rev-parse HEAD")).blocks("request-mismatch");
}

#[test]
fn an_approval_needs_the_collector_unless_the_policy_says_live() {
    let hosted = Hosted::reviewed(COLLECTED);
    let marker = hosted.marker("acceptance");
    hosted.forge.state().post(QUINN, "APPROVED", &marker);
    hosted.merge_check().blocks("record-unsigned").says("sync-approvals --number 7");
    hosted.run("sync-approvals --number 7 --key ../ci").blocks("role-mismatch");
    hosted.run("sync-approvals --key ../collector").cannot_judge("--number");

    hosted.forge.state().bots.push(QUINN);
    hosted.run("sync-approvals --number 7 --key ../collector").passes().says("0 new").says("is a bot");
    hosted.forge.state().bots.clear();
    hosted.run("sync-approvals --number 7 --key ../collector").passes().says("1 new");
    hosted.run("sync-approvals --number 7 --key ../collector").passes().says("0 new");
    hosted.merge_check().passes();
    hosted.run("policy revoke collector@example.com").passes();
    hosted.merge_check().blocks("key-revoked");
}

#[test]
fn forge_and_key_approvals_share_one_quorum_in_which_a_person_counts_once() {
    let hosted = Hosted::accepted(COLLECTED);
    hosted.set_policy("[thresholds]\nacceptance = 2");
    hosted.enroll("quinn", "qa");
    let subject = hosted.marker("acceptance").rsplit(' ').next().unwrap().to_owned();
    let sign = |key| hosted.run(&format!("approve {SLUG} acceptance --key ../{key} --subject {subject}")).passes();
    sign("quinn");
    hosted.merge_check().blocks("quorum-short");
    sign("qa");
    hosted.merge_check().passes();
}

#[test]
fn duties_are_separated_on_the_forge_as_with_keys() {
    let hosted = Hosted::accepted(LIVE);
    hosted.set_policy("distinct_approvers = true");
    hosted.run(&format!("policy enroll pat@example.com --role qa --account {PAT}")).passes();
    hosted.merge_check_with(|state| acceptance(state).account = PAT).blocks("approver-not-distinct");

    hosted.git("commit --quiet --amend --no-edit --author 'Quinn <quinn@example.com>'");
    hosted.push();
    hosted.merge_check().blocks("author-signed");
}

#[test]
fn an_exception_carries_its_terms_in_the_marker() {
    for hosted in [LIVE, (Kind::GitLab, "collected")].map(Hosted::drafted) {
        hosted.agree();
        hosted.run_ci();
        hosted.review(&REVIEW.replace("[minor]", "[major]"));
        let blank = hosted.marker("exception:F1");
        let terms = |date| blank.replace("DATE", date).replace("REASON", "the fix ships next week");
        for lacking in [blank.clone(), terms("2020-01-01")] {
            hosted.approve_with(EVE, &lacking);
            hosted.merge_check().exits(1).says("finding F1");
        }
        hosted.approve_with(EVE, &terms("2999-01-01"));
        hosted.approve(QUINN, "acceptance");
        hosted.merge_check().passes();

        hosted.approve_with(EVE, &terms("2999-06-01"));
        hosted.merge_check().blocks("approval-stale");
    }
}

#[test]
fn a_later_unsigned_review_voids_no_approval_on_the_forge() {
    for hosted in [LIVE, COLLECTED].map(Hosted::accepted) {
        hosted.review(&REVIEW.replace("[minor]", "[major]"));
        hosted.merge_check().passes().says("review-later");
    }
}

#[test]
fn a_stored_copy_of_a_live_approval_counts_for_nothing() {
    let hosted = Hosted::accepted(LIVE);
    let delivered = hosted.run(&format!("deliver {SLUG} --key ../release --format json")).passes().json();
    assert_eq!(delivered["stored"]["records"].as_array().unwrap().len(), 4);
    hosted.merge_check_with(|state| state.posts.clear()).blocks("record-unsigned");
}

#[test]
fn a_revoked_or_lapsed_account_stops_counting() {
    let hosted = Hosted::accepted(COLLECTED);
    hosted.edit(
        "../policy.toml",
        &format!("account = {QUINN}"),
        &format!("account = {QUINN}\nvalid_until = 2020-01-01"),
    );
    hosted.merge_check().blocks("key-lapsed");
    hosted.run("policy revoke pat@example.com").passes().says("revoked_accounts");
    hosted.merge_check().blocks("key-revoked");
    hosted.run("policy check").passes().says(&format!("account {PAT}")).says("revoked");
}

#[test]
fn tests_run_on_the_collectors_word_with_no_token_but_no_verdict_does() {
    let hosted = Hosted::accepted(COLLECTED);
    hosted.project.run("verify").passes();
    for command in ["merge-check --base main", "attest --key ../ci --run-url https://ci.example.com/runs/2"] {
        hosted.project.run(command).cannot_judge("COUNTERSIGN_FORGE_TOKEN");
    }
}

#[test]
fn tests_run_beside_a_key_on_the_forges_word_before_the_collector() {
    let hosted = Hosted::drafted(COLLECTED);
    hosted.project.git("config user.signingkey ../qa");
    for (account, phase) in [(PAT, "spec"), (EVE, "plan")] {
        let marker = hosted.marker(phase);
        hosted.forge.state().post(account, "APPROVED", &marker);
    }
    hosted.run("verify").blocks("approval-missing");
    hosted.run("verify --number 7").passes();
    hosted.run("attest --number 7 --key ../ci --run-url https://ci.example.com/runs/1").passes();
    hosted.run("merge-check --base main --number 7").blocks("record-unsigned");
    hosted.forge.state().posts[1].state = "DISMISSED";
    hosted.run("verify --number 7").blocks("approval-withdrawn");
}

#[test]
fn an_acceptance_on_the_forge_carries_across_a_clean_rebase() {
    let lines: String = (0..30).map(|number| format!("line {number}\n")).collect();
    for hosted in [LIVE, COLLECTED].map(Hosted::drafted) {
        let update = || {
            hosted.git("rebase --quiet main");
            hosted.push();
        };
        hosted.set_policy("acceptance_binds = 'edits'");
        hosted.on_main(|it| it.commit_file("src/long", &lines));
        update();
        hosted.commit_edit("src/long", "line 20\n", "mine\n");
        hosted.push();
        hosted.agree();
        hosted.run_ci();
        hosted.review(REVIEW);
        hosted.approve(QUINN, "acceptance");
        hosted.on_main(|it| it.commit_edit("src/long", "line 2\n", "theirs\n"));
        update();
        hosted.run_ci();
        hosted.merge_check().passes().says("verified");

        hosted.commit_edit("src/long", "mine", "other");
        hosted.push();
        hosted.run_ci();
        hosted.merge_check().blocks("approval-stale");
    }
}
