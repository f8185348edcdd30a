use std::{net::TcpListener, time::Duration};

use serde_json::{Value, json};

use super::{
    HttpClient, HttpError, HttpLimits, Method, Proxy, Repeat, Route, Token,
    server::{Response, Server},
};

const SECRET: &str = "s3cr3t-t0ken";

fn limits() -> HttpLimits {
    HttpLimits {
        backoff: Duration::ZERO,
        longest_pause: Duration::from_secs(5),
        reply_bytes: 1000,
        ..HttpLimits::default()
    }
}

fn client_at(url: &str, limits: HttpLimits, route: &Route) -> HttpClient {
    HttpClient::new(format!("{url}/api").parse().unwrap(), limits, route).unwrap().with_bearer(&SECRET.parse().unwrap())
}

/// A server that gives these replies in turn, and the last one from then on.
fn serving(replies: impl Into<Vec<Response>>) -> (Server, HttpClient) {
    let mut replies = replies.into();
    let server = Server::start(move |_| if replies.len() > 1 { replies.remove(0) } else { replies[0].clone() });
    let client = client_at(&server.url(), limits(), &Route::default());
    (server, client)
}

fn get(client: &HttpClient) -> Result<Value, HttpError> {
    client.get("/thing?page=1")?.json()
}

#[test]
fn a_request_carries_its_headers_and_its_json() {
    let (server, client) = serving([Response::new(201, "7")]);
    let reply = client.with_header("accept", "x/y").send(&Method::POST, "/thing", &json!({"a": 1}), Repeat::Harmful);
    assert_eq!(reply.unwrap().json::<u8>(), Ok(7));
    let sent = &server.requests()[0];
    assert_eq!([&sent.method, &sent.target, &sent.body], ["POST", "/api/thing", r#"{"a":1}"#]);
    assert_eq!(sent.headers["authorization"], format!("Bearer {SECRET}"));
    assert_eq!([&sent.headers["accept"], &sent.headers["content-type"]], ["x/y", "application/json"]);
    assert!(sent.headers["user-agent"].starts_with("countersign/"));
}

#[test]
fn limits_and_faults_are_retried_a_bounded_number_of_times() {
    let spent = Response::new(403, "").header("x-ratelimit-remaining", 0).header("x-ratelimit-reset", 1);
    let told = |status| Response::new(status, "").header("retry-after", 0);
    for failure in [spent, told(403), told(429), Response::new(500, ""), told(503)] {
        let (_, client) = serving([failure.clone(), failure.clone(), Response::new(200, "1")]);
        assert_eq!(get(&client), Ok(json!(1)), "{failure:?}");
        let (server, client) = serving([failure]);
        assert!(get(&client).unwrap_err().cause.ends_with("(tried 3 times)"));
        assert_eq!(server.requests().len(), 3);
    }
}

#[test]
fn a_refusal_or_a_long_limit_is_not_retried() {
    let unspent = Response::new(403, r#"{"message": "no"}"#).header("x-ratelimit-remaining", 9);
    for (failure, cause) in [
        (unspent.header("x-ratelimit-reset", 1), "it answered 403: no"),
        (Response::new(401, r#"{"error": {"message": "who?"}}"#), "it answered 401: who?"),
        (Response::new(404, "<html>"), "it answered 404"),
        (Response::new(429, "").header("retry-after", 3600), "it answered 429 (try again in 3600 seconds)"),
        (Response::new(429, ""), "it answered 429 (try again in 60 seconds)"),
        (Response::new(200, "1".repeat(2000)), "the reply is larger than the limit of 1000 bytes"),
    ] {
        let (server, client) = serving([failure]);
        assert_eq!(get(&client).unwrap_err().cause, cause);
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_write_is_repeated_only_if_it_was_refused() {
    let (server, client) = serving([Response::new(429, "").header("retry-after", 0), Response::new(502, "")]);
    assert_eq!(client.send(&Method::POST, "/thing", &1, Repeat::Harmful).err().unwrap().status, Some(502));
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn nothing_is_sent_to_another_origin() {
    let (other, _) = serving([Response::new(200, "1")]);
    let (server, client) = serving([Response::new(302, "").header("location", other.url())]);
    assert!(get(&client).unwrap_err().cause.contains("redirect"));
    assert!(client.get(&other.url()).err().unwrap().cause.starts_with("not sent"));
    let route = Route { proxy: Some(Proxy::new(&other.url()).unwrap()), authorities: None };
    assert_eq!(get(&client_at(&server.url(), limits(), &route)).unwrap_err().status, Some(302));
    assert!(other.requests().is_empty());
}

#[test]
fn a_token_that_the_server_quotes_reaches_no_error() {
    for reply in [Response::new(401, json!({"message": format!("bad\n{SECRET}")})), Response::new(200, json!(SECRET))] {
        let (_, client) = serving([reply]);
        let error = client.get("/thing").and_then(|reply| reply.json::<u8>()).unwrap_err().to_string();
        assert!(error.contains("[token]") && !error.contains(SECRET) && !error.contains('\n'), "{error}");
    }
    assert_eq!(format!("{:?}", format!("{SECRET}\n").parse::<Token>()), "Ok([token])");
    assert!(["", " ", "a\r\nb: c"].iter().all(|bad| bad.parse::<Token>().is_err()));
}

#[test]
fn a_silent_server_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let limits = HttpLimits { timeout: Duration::from_millis(20), ..limits() };
    let client = client_at(&format!("http://{}", silent.local_addr().unwrap()), limits, &Route::default());
    assert_eq!(get(&client).unwrap_err().cause, "no complete reply within 20ms (tried 3 times)");
}

#[test]
fn the_next_link_is_found_among_others() {
    let next = |header: &str| {
        let (_, client) = serving([Response::new(200, "").header("link", header)]);
        client.get("/").unwrap().next_link().map(|link| link.map(str::to_owned)).map_err(|error| error.cause)
    };
    assert_eq!(next(r#"</a>; rel="prev", </b?x=1,2>; rel="next", </c>; rel="last""#), Ok(Some("/b?x=1,2".into())));
    assert_eq!(next("</b>;REL=next"), Ok(Some("/b".into())));
    assert_eq!(next(r#"</next>; rel="first""#), Ok(None));
    for damaged in [r#"/b; rel="next""#, r#"</b; rel="next""#] {
        assert_eq!(next(damaged), Err("its Link header cannot be read".into()));
    }
}

#[test]
fn authorities_must_be_certificates() {
    let route = Route { proxy: None, authorities: Some("not PEM".into()) };
    let error = HttpClient::new("https://localhost".parse().unwrap(), limits(), &route).err().unwrap();
    assert!(error.cause.contains("no PEM certificate"), "{error}");
}
