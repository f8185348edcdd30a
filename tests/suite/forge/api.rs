use std::collections::HashSet;

use super::{
    server::{Response, Server},
    stand_in::refusal,
    *,
};

const BOTH: [(Kind, &str); 2] = [(Kind::GitHub, "live"), (Kind::GitLab, "collected")];

/// The verdict when each request whose target holds `part` gets `response`.
fn answering(hosted: &Hosted, part: &'static str, response: Response) -> Outcome {
    hosted.merge_check_with(|state| {
        state.intercept = Some(Box::new(move |request, _| request.target.contains(part).then(|| response.clone())));
    })
}

#[test]
fn prv_05_any_failure_of_the_api_is_no_verdict() {
    for hosted in BOTH.map(Hosted::accepted) {
        let at_once = |status| refusal(status, "Sorry").header("Retry-After", 0);
        for (part, response, cause) in [
            ("/7", refusal(404, "Not Found"), "404: Not Found"),
            ("/7", refusal(401, &format!("Bad token {READ_TOKEN}")), "401: Bad token [token]"),
            ("/user", refusal(403, "Forbidden"), "403: Forbidden"),
            ("page=2", at_once(500), "tried 3 times"),
            ("page=2", at_once(429), "tried 3 times"),
            ("page=2", refusal(403, "API rate limit exceeded").header("Retry-After", 3600), "try again in 3600"),
            ("page=2", Response::new(200, "<html>"), "unexpected reply"),
            ("page=2", Response::new(200, r#"[{"id": 1}]"#), "missing field"),
        ] {
            let said = answering(&hosted, part, response).cannot_judge(cause).all();
            assert!(!said.contains(READ_TOKEN), "{said}");
        }
    }
}

#[test]
fn prv_05_no_redirect_or_link_leads_the_token_elsewhere() {
    let elsewhere = Server::start(|_| Response::new(200, "[]"));
    for hosted in BOTH.map(Hosted::accepted) {
        answering(&hosted, "/7", Response::new(301, "").header("Location", elsewhere.url())).cannot_judge("redirect");
        let link = Response::new(200, "[]").header("Link", format!("<{}/next>; rel=\"next\"", elsewhere.url()));
        answering(&hosted, "page=2", link).cannot_judge("not sent");
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn prv_05_a_list_must_be_read_to_its_end() {
    for hosted in BOTH.map(Hosted::accepted) {
        let empty = || Response::new(200, "[]");
        answering(&hosted, "page=2", empty().header("X-Next-Page", 2)).cannot_judge("limit of 100 pages");
        answering(&hosted, "page=2", empty().header("X-Next-Page", "soon")).cannot_judge("not a number");
        answering(&hosted, "page=2", empty().header("Link", "next")).cannot_judge("Link header");
    }
}

#[test]
fn prv_05_an_api_without_https_is_refused_at_load() {
    let hosted = Hosted::accepted(BOTH[0]);
    hosted.edit("../policy.toml", &hosted.forge.api(), "http://forge.invalid/api/v3");
    hosted.run("policy check").cannot_judge("HTTPS");
}

#[test]
fn prv_05_a_review_whose_edits_cannot_be_told_is_no_verdict() {
    let hosted = Hosted::accepted(BOTH[0]);
    for (reply, cause) in [
        (r#"{"data": {"nodes": [null]}, "errors": [{"message": "Not accessible"}]}"#, "Not accessible"),
        (r#"{"data": {"nodes": []}}"#, "every review"),
        (r#"{"data": {"nodes": [{"id": "PRR_1", "body": ""}]}}"#, "lastEditedAt"),
    ] {
        answering(&hosted, "graphql", Response::new(200, reply)).cannot_judge(cause);
    }
}

#[test]
fn prv_05_an_emoji_on_gitlab_is_no_edit_unless_that_cannot_be_told() {
    let hosted = Hosted::accepted(BOTH[1]);
    hosted.merge_check_with(|state| state.has_reactions = true).passes().says("verified");
    let told = |reply| {
        hosted.forge.state().has_reactions = true;
        answering(&hosted, "graphql", Response::new(200, reply))
    };
    told(r#"{"data": {"note": {"body": "Other text", "lastEditedBy": null}}}"#).blocks("marker-edited");
    told(r#"{"data": {"note": {"body": ""}}}"#).cannot_judge("lastEditedBy");
    told(r#"{"data": {"note": null}}"#).cannot_judge("does not answer for the note");
    told(r#"{"errors": [{"message": "Timeout"}]}"#).cannot_judge("Timeout");
}

#[test]
fn a_request_that_gitlab_is_still_checking_is_waited_for() {
    Hosted::accepted(BOTH[1]).merge_check_with(|state| state.checking = 3).passes().says("verified");
}

#[test]
fn a_passing_limit_or_fault_is_waited_out() {
    let spent =
        refusal(403, "API rate limit exceeded").header("X-RateLimit-Remaining", 0).header("X-RateLimit-Reset", 1);
    for hosted in BOTH.map(Hosted::accepted) {
        for failure in
            [spent.clone(), refusal(429, "").header("Retry-After", 0), refusal(503, "").header("Retry-After", 0)]
        {
            let mut seen = HashSet::new();
            hosted.forge.intercept(move |request, _| seen.insert(request.target.clone()).then(|| failure.clone()));
            hosted.merge_check().passes();
        }
    }
}

#[test]
fn the_gate_only_reads_and_only_with_its_own_token() {
    for hosted in BOTH.map(Hosted::accepted) {
        let requests = hosted.forge.server.requests();
        let is_query = |it: &server::Request| it.target == "/api/graphql" && it.body.contains(r#""query":"query"#);
        assert!(requests.iter().all(|request| request.method == "GET" || is_query(request)));

        let mut command = hosted.command("merge-check --base main --number 7");
        command.envs(["GITHUB_TOKEN", "GITLAB_TOKEN", "COUNTERSIGN_COMMENT_TOKEN"].map(|name| (name, READ_TOKEN)));
        Outcome::from(command.output().unwrap()).cannot_judge("COUNTERSIGN_FORGE_TOKEN");
        assert_eq!(hosted.forge.server.requests().len(), requests.len());
    }
}

#[test]
fn a_branch_that_rests_on_keys_alone_never_asks_the_forge() {
    let hosted = Hosted::drafted(BOTH[1]);
    hosted.take_through(SLUG);
    assert!(hosted.forge.server.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn no_token_reaches_git() {
    let hosted = Hosted::reviewed(BOTH[1]);
    hosted.publish();
    hosted.git("config remote.origin.uploadpack 'env >> ../seen; git upload-pack'");
    for command in ["sync", "sync-approvals --number 7 --key ../collector --push"] {
        hosted.write("../seen", "");
        hosted.run(command).passes();
        let seen = fs::read_to_string(hosted.outside("seen")).unwrap();
        assert!(seen.contains("PATH=") && !seen.contains(READ_TOKEN), "{seen}");
    }
}

#[test]
fn doctor_asks_for_the_token_and_never_uses_it() {
    for hosted in BOTH.map(Hosted::accepted) {
        let before = hosted.forge.server.requests().len();
        hosted.project.run("doctor").passes().says("warning[forge-token-missing]");
        assert!(!hosted.run("doctor").passes().all().contains("forge-token-missing"));
        assert_eq!(hosted.forge.server.requests().len(), before);
    }
}
