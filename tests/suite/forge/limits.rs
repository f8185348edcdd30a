//! Limits on what a forge says, and is told.

use super::{
    server::Response,
    stand_in::{WRITE_TOKEN, refusal},
    *,
};
use crate::support::{holds, keeps_at_most, stated_limit};

/// Answers the first requests for a second page with `responses`, and the rest as the forge would.
fn verdict_after(hosted: &Hosted, responses: Vec<Response>) -> Outcome {
    let mut responses = responses.into_iter();
    hosted.forge.intercept(move |request, _| request.target.contains("page=2").then(|| responses.next())?);
    hosted.run_capped("merge-check --base main --number 7")
}

#[test]
fn each_holds_at_its_edge() {
    let (hosted, passes) = (Hosted::accepted((Kind::GitHub, "live")), (0, "verified"));
    let empty = |size: usize| Response::new(200, crate::support::padded("[]", size)).header("X-Next-Page", 2);
    holds("A reply from a forge or a model", passes, (2, "larger than the limit"), |size| {
        verdict_after(&hosted, vec![empty(size)])
    });
    // The forge has three pages of its own.
    holds("Pages of a forge's list", passes, (2, "past the limit"), |count| {
        verdict_after(&hosted, vec![empty(2); count - 3])
    });
    holds("Attempts at one request", passes, (2, "Sorry"), |count| {
        verdict_after(&hosted, vec![refusal(503, "Sorry").header("Retry-After", 0); count - 1])
    });
}

#[test]
fn only_the_first_markers_of_strangers_are_reported() {
    keeps_at_most("Strangers' markers on a request", |count| {
        let hosted = Hosted::reviewed((Kind::GitHub, "live"));
        let (marker, strangers) = (hosted.marker("acceptance"), (9_876_543_000..).take(count));
        strangers.clone().for_each(|account| hosted.forge.state().post(account, "APPROVED", &marker));
        let said = hosted.run_capped("merge-check --base main --number 7 --format json").exits(1);
        assert_eq!(said.json()["findings"][0]["code"], "signer-unknown");
        strangers.filter(|account| said.stdout.contains(&account.to_string())).count()
    });
}

#[test]
fn a_long_comment_is_cut() {
    let hosted = Hosted::drafted((Kind::GitHub, "live"));
    let posted = |letters: usize| {
        hosted.write("../body.md", format!("Start\n@ana{}\nEnd", "a".repeat(letters)));
        let mut command = hosted.capped_command("comment --number 7 --body ../body.md");
        Outcome::from(command.env("COUNTERSIGN_COMMENT_TOKEN", WRITE_TOKEN).output().unwrap()).passes();
        hosted.forge.state().comments[0].1.clone()
    };
    let edge = stated_limit("A comment on a request");
    let letters = edge - posted(0).len();
    let (whole, cut) = (posted(letters), posted(letters + 1));
    assert!(whole.len() == edge && whole.ends_with("End") && !whole.contains("cut short"), "{whole:.200}");
    assert!(cut.len() <= edge && cut.contains("Start") && cut.contains("cut short"), "{}: {cut:.200}", cut.len());
}
