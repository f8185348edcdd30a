//! Limits on what a forge says.

use super::{server::Response, stand_in::refusal, *};
use crate::support::holds;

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
