use std::time::Duration;

use super::{ForgeReader, ProviderError, Site, markers::remarks};
use crate::{
    forge::http::{
        HttpLimits, Route,
        server::{Response, Server},
    },
    names::{Digest, Timestamp},
    policy::ForgeKind,
    record::{Flaw, Remark},
};

fn marker(content: &str) -> String {
    format!("countersign-approve: reset spec {}", Digest::of(content))
}

fn found(body: &str, flaw: Option<Flaw>) -> Vec<Remark> {
    remarks(1, "5".parse().unwrap(), Timestamp::from_unix(0), body, flaw)
}

#[test]
fn a_marker_is_read_as_people_paste_it() {
    let line = marker("a");
    for body in [
        line.clone(),
        format!("\u{feff}{line}"),
        format!("Fine.\r\n  {line}  \r\nThanks"),
        format!("`{line}`"),
        format!("```text\n{line}\n```"),
        format!("- {line}"),
        format!("* `{line}`"),
        format!("1. {line}"),
        format!("> They asked for <b>this</b>.\n\nSee [the plan](plan.md).\n{line}"),
        line.replace(' ', "\u{a0}\t").replace("countersign", "Countersign").replace("spec", "SPEC"),
        format!("countersign-approve: reset spec {}", Digest::of("a").to_string().to_uppercase()),
    ] {
        let read: Vec<String> = found(&body, None).iter().map(|remark| remark.marker.to_string()).collect();
        assert_eq!(read, [line.as_str()], "{body:?}");
    }
}

#[test]
fn a_marker_that_is_quoted_hidden_or_qualified_is_not_its_writers_word() {
    let line = marker("a");
    for body in [
        format!("> {line}"),
        format!("> They wrote:\n{line}"),
        format!(">>>\nThey wrote:\n\n{line}\n>>>"),
        format!("<!--\n{line}\n-->"),
        format!("Fine. <!--\n{line}\n-->"),
        format!("<details>\n{line}\n</details>"),
        format!("<details>\n\n{line}\n\n</details>"),
        format!("[Fine](plan.md '\n{line}\n')"),
        format!("Fine.\n\n[unused]: plan.md '\n{line}\n'"),
        format!("I will not write {line}"),
        format!("{line} is wrong"),
        format!("{line} <b>is wrong</b>"),
        format!("~~{line}~~"),
        format!("<!-- countersign:report -->\n\n{line}"),
    ] {
        assert_eq!(found(&body, None), [], "{body:?}");
    }
}

#[test]
fn only_a_later_approval_of_something_else_replaces_one() {
    let flaws = |later: &str, flaw| {
        let mut all = [found(&marker("a"), None), found(later, flaw)].concat();
        crate::record::Remark::supersede(&mut all);
        all.into_iter().map(|remark| remark.flaw).collect::<Vec<_>>()
    };
    assert_eq!(flaws(&marker("b"), None), [Some(Flaw::Withdrawn), None]);
    assert_eq!(flaws(&marker("a"), None), [None, None]);
    assert_eq!(flaws(&marker("b").replace("spec", "plan"), None), [None, None]);
    assert_eq!(flaws(&marker("b"), Some(Flaw::NotApproving)), [None, Some(Flaw::NotApproving)]);
}

#[test]
fn gitlab_gets_as_long_to_settle_a_request_as_to_reply() {
    let settled_after = |status: &'static str, mut pending: u32| {
        let server = Server::start(move |_| {
            let status = if pending == 0 { "mergeable" } else { status };
            pending = pending.saturating_sub(1);
            let request = serde_json::json!({
                "state": "opened", "sha": "1".repeat(40), "author": { "id": 1 }, "target_project_id": 1,
                "detailed_merge_status": status,
            });
            Response::new(200, request)
        });
        // Time for four pauses, each longer than the last.
        let backoff = Duration::from_millis(200);
        let site = Site {
            kind: ForgeKind::GitLab,
            api: server.url().parse().unwrap(),
            repository: "example/shop".parse().unwrap(),
            route: Route::default(),
            token: "secret-token".parse().unwrap(),
            limits: HttpLimits { timeout: backoff * 10, backoff, ..HttpLimits::default() },
        };
        ForgeReader::new(&site).unwrap().settled(7)
    };
    assert!(settled_after("checking", 4).is_ok());
    assert!(matches!(settled_after("checking", 5), Err(ProviderError::Unsettled(7))));
    assert!(matches!(settled_after("approvals_syncing", 5), Err(ProviderError::Unsettled(7))));
}
