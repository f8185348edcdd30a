//! Help from a model, against a stand-in on loopback. No real model is involved.

use std::fs;

use serde_json::{Value, json};

use crate::{
    server::{Response, Server},
    support::*,
};

const KEY: &str = "a-key-for-these-tests";
const APIS: [&str; 2] = ["openai", "anthropic"];
const JUDGE: &str = "trace --junit ../junit.xml --strict --judge";
const TESTS: &str = "import reset\n\ndef test_link_is_sent():\n    reset.send()\n\n\
    def test_old_link_is_refused():\n    assert reset.reset() == 410\n";

/// It answers in the form of the API that it is asked through.
fn model(answer: impl Fn(&str) -> Value + Send + 'static) -> Server {
    Server::start(move |request| {
        if request.method != "POST" || !request.headers.values().any(|value| value.ends_with(KEY)) {
            return Response::new(401, "");
        }
        let text = answer(&request.body).to_string();
        let body = match request.target.as_str() {
            "/v1/messages" => json!({ "content": [{ "type": "text", "text": text }], "stop_reason": "end_turn" }),
            _ => json!({ "choices": [{ "message": { "content": text }, "finish_reason": "stop" }] }),
        };
        Response::new(200, body)
    })
}

fn citing(file: &str, line: usize, quote: &str) -> Value {
    json!([{ "file": file, "line": line, "quote": quote }])
}

fn opinion(answer: &str, citations: Value) -> Value {
    json!({ "answer": answer, "reason": format!("Because of {KEY}"), "citations": citations })
}

fn ask(project: &Project, server: &Server, api: &str, arguments: &str) -> Outcome {
    let mut command = project.local_command(arguments);
    command.env("COUNTERSIGN_MODEL_URL", server.url()).env("COUNTERSIGN_MODEL_API", api);
    let outcome: Outcome =
        command.env("COUNTERSIGN_MODEL", "small").env("COUNTERSIGN_MODEL_KEY", KEY).output().unwrap().into();
    assert!(!outcome.stdout.contains(KEY) && !outcome.stderr.contains(KEY));
    outcome
}

fn sent(server: &Server) -> String {
    server.requests().into_iter().map(|request| request.body).collect()
}

fn tested() -> Project {
    let project = Project::drafted();
    project.write("tests/test_reset.py", TESTS);
    project.write("../junit.xml", REPORT);
    project
}

fn statuses(trace: &Value) -> Vec<&str> {
    trace["ids"].as_array().unwrap().iter().map(|it| it["status"].as_str().unwrap()).collect()
}

fn fair_judge(question: &str) -> Value {
    match question.contains("test_link_is_sent") {
        true => opinion("no", citing("tests/test_reset.py", 4, "reset.send()")),
        false => opinion("yes", citing("tests/test_reset.py", 7, "reset() == 410")),
    }
}

#[test]
fn a_judge_lowers_a_hollow_test_and_is_asked_only_on_request() {
    let project = tested();
    for api in APIS {
        let server = model(fair_judge);
        ask(&project, &server, api, "trace --junit ../junit.xml --strict").passes();
        ask(&project, &server, api, &format!("review {SLUG}")).passes();
        ask(&project, &server, api, &format!("{JUDGE} --max-questions 1")).cannot_judge("takes 2 questions");
        assert_eq!(sent(&server), "");

        let trace = ask(&project, &server, api, &format!("{JUDGE} --format json")).exits(1).json();
        assert_eq!(statuses(&trace), ["doubted", "doubted", "passing", "manual"]);
        assert_eq!(trace["ids"][1]["place"], "tests/test_reset.py:4");
        assert!(sent(&server).contains("sends 1 email") && !sent(&server).contains("import reset"));
    }
}

#[test]
fn a_change_with_no_delivery_is_assessed_and_no_status_rises() {
    let project = Project::new();
    let spec = "---\nid: S-1\ntitle: Reset\ncovers: [src/**]\ninvariants: [Links are random]\ncriteria:\n\
        - {id: C1, text: An old link gets 410}\n- {id: C2, text: A link is sent, evidence: test_sent}\n---\n";
    project.write("specs/reset.spec.md", spec);
    project.write("specs/other.spec.md", spec.replace("S-1", "S-2").replace("src/", "lib/").replace("old", "lost"));
    project.commit("Specify");
    project.write("src/reset.py", "def reset():\n    return 410\n");
    project.write("src/.env", "PASSWORD=hidden-word\n");
    let server = model(|_| opinion("yes", citing("src/reset.py", 2, "return 410")));
    ask(&project, &server, "openai", "trace --assess").cannot_judge("pass --base");
    ask(&project, &server, "openai", "trace --base main").passes();
    assert_eq!(sent(&server), "");
    let trace = ask(&project, &server, "openai", "trace --base main --assess --strict --format json").exits(1).json();
    assert_eq!(statuses(&trace), ["not-run", "unbound", "not-run"]);
    assert_eq!((&trace["assessments"][0]["opinion"]["answer"], server.requests().len()), (&json!("yes"), 1));
    let sent = sent(&server);
    assert!(sent.contains("Links are random") && !sent.contains("hidden-word") && !sent.contains("lost"), "{sent}");
    ask(&project, &server, "openai", "trace --base main --assess").passes().says("src/reset.py:2").says("src/.env");
}

#[test]
fn a_judge_raises_nothing_and_an_ungrounded_one_lowers_nothing() {
    let project = tested();
    for api in APIS {
        let inventive = model(|_| opinion("no", citing("tests/test_reset.py", 4, "assert True")));
        let lenient = JUDGE.replace("--strict", "--format json");
        let trace = ask(&project, &inventive, api, &lenient).passes().says("cites no real line").json();
        assert_eq!(statuses(&trace), ["manual", "passing", "passing", "manual"]);
        let broken =
            Server::start(|_| Response::new(503, json!({ "error": { "message": KEY } })).header("retry-after", 0));
        ask(&project, &broken, api, JUDGE).cannot_judge("503: [token] (tried 3 times)");
    }
    project.edit("../junit.xml", "sent\"/>", "sent\"><skipped/></testcase>");
    let eager = model(|_| opinion("yes", citing("tests/test_reset.py", 7, "reset() == 410")));
    let trace = ask(&project, &eager, "openai", &format!("{JUDGE} --format json")).exits(1).json();
    assert_eq!((statuses(&trace), eager.requests().len()), (vec!["skipped", "skipped", "passing", "manual"], 1));
}

#[test]
fn a_strict_judge_passes_only_if_every_id_got_a_yes_that_counts() {
    let project = tested();
    let judge = |answer: &'static str, quote: &'static str| {
        let server = model(move |question| match question.contains("test_link_is_sent") {
            true => opinion(answer, citing("tests/test_reset.py", 4, quote)),
            false => fair_judge(question),
        });
        ask(&project, &server, "openai", &format!("{JUDGE} --format json"))
    };
    assert_eq!(judge("yes", "reset.send()").passes().json()["unjudged"], json!([]));
    for (answer, quote) in [("yes", "assert sent"), ("unsure", "reset.send()"), ("perhaps", "reset.send()")] {
        let trace = judge(answer, quote).exits(2).json();
        assert_eq!(
            (&trace["unjudged"], &trace["summary"]["conforming"]),
            (&json!(["AC-AUTH-7KQ2M-001"]), &json!(false))
        );
    }
    project.write("tests/test_reset.py", "");
    judge("yes", "reset.send()").cannot_judge("its source was not found");
}

#[test]
fn a_judge_sends_what_the_manual_lists_and_nothing_else() {
    let (project, server) = (tested(), model(fair_judge));
    ask(&project, &server, "openai", JUDGE).exits(1);
    let body: Value = serde_json::from_str(&server.requests()[0].body).unwrap();
    assert_eq!(
        Vec::from_iter(body.as_object().unwrap().keys()),
        ["max_tokens", "messages", "model", "response_format"]
    );
    let (criterion, test) = body["messages"][1]["content"].as_str().unwrap().split_once("\n\nFile: ").unwrap();
    assert!(criterion.lines().skip(1).all(|line| LIVING.contains(line)), "{criterion}");
    let lines = "3| def test_link_is_sent():\n4|     reset.send()\n5| \n";
    assert_eq!(test, format!("tests/test_reset.py\n{lines}\nDoes this test assert the requirement?"));
}

#[test]
fn opinions_are_shown_in_spanish_and_a_models_words_stay_text() {
    let project = tested();
    let server = model(|_| {
        let reason = "\u{1b}[2J<img src=x> [a](https://example.com)\n::error::no";
        json!({ "answer": "no", "reason": reason, "citations": citing("tests/test_reset.py", 4, "reset.send()") })
    });
    let show = |options: &str| ask(&project, &server, "openai", &format!("{JUDGE} {options}")).exits(1);
    let text = show("--language es").says("Opiniones del modelo small").says("no cita ninguna línea real").stdout;
    assert!(!text.contains('\u{1b}') && !text.contains("\n::error"), "{text}");
    assert!(!show("--format html").says("&#60;img").stdout.contains("<img"));
    let markdown = show("--format markdown").says("img src").stdout;
    assert!(!markdown.contains("[2J<img") && !markdown.contains(" [a]("), "{markdown}");
    show("--language es --format json").says("cites no real line");
    ask(&project, &server, "openai", &format!("review {SLUG} --draft --language es"))
        .passes()
        .says("borrador del modelo");
}

#[test]
fn nothing_is_shown_that_any_setting_of_gits_ignores() {
    let (project, server) = (tested(), model(fair_judge));
    ["src/one.py", "src/two.py"].iter().for_each(|path| project.write(path, format!("hunter = {path:?}\n")));
    let prompt = || project.run_local("reverse --prompt-only").passes();
    prompt().says("src/one.py").says("src/two.py");
    project.write("../mine", "one.py\n");
    project.git(&format!("config core.excludesFile '{}'", project.outside("mine").display()));
    project.write(".git/info/exclude", "TWO.py\n");
    project.git("config core.ignoreCase true");
    assert!(!prompt().says("src/reset.py").stdout.contains("hunter"));
    ask(&project, &server, "openai", &format!("review {SLUG} --draft")).passes();
    assert!(sent(&server).contains("return 410") && !sent(&server).contains("hunter"));
}

#[test]
fn a_judge_is_not_shown_an_ignored_test_or_spec() {
    for ignored in ["tests/test_reset.py", LIVING_PATH] {
        let (project, server) = (tested(), model(fair_judge));
        project.write(".git/info/exclude", ignored);
        ask(&project, &server, "openai", JUDGE).cannot_judge("0 of 2 passing tests");
        assert_eq!(sent(&server), "");
    }
}

#[test]
fn there_is_no_default_endpoint_and_no_plain_http_to_another_machine() {
    let project = tested();
    project.write(".env", "COUNTERSIGN_MODEL_URL=http://127.0.0.1:1\n");
    project.run_local(&format!("{JUDGE} --model small")).cannot_judge("--model-url");
    project.run_local(&format!("{JUDGE} --model-url http://example.com")).cannot_judge("HTTPS");
}

#[test]
fn a_draft_review_cannot_be_recorded_until_a_person_gives_the_verdicts() {
    for api in APIS {
        let project = Project::drafted();
        project.write("src/.env", "PASSWORD=hunter2\n");
        project.write("src/build/local.py", "hunter3\n");
        project.write(".git/info/exclude", "local.py");
        let server = model(|_| opinion("yes", citing("src/reset.py", 2, "return 410")));
        let draft = format!("review {SLUG} --draft --template ../draft.md");
        ask(&project, &server, api, &draft).passes().says("src/.env").says("A model thinks it is met");
        ask(&project, &server, api, &draft).cannot_judge("exists already");
        assert_eq!(server.requests().len(), 1);
        assert!(sent(&server).contains("The email fits a phone") && !sent(&server).contains("hunter"));

        let record = || project.run_local(&format!("review {SLUG} --record ../draft.md"));
        record().cannot_judge("reviewer");
        project.edit("../draft.md", "reviewer: TBD", "reviewer: ana@example.com");
        record().cannot_judge("is not a verdict");
        let text = fs::read_to_string(project.outside("draft.md")).unwrap();
        assert!(!text.contains(KEY));
        project.write("../draft.md", text.replace(": TBD", ": PASS. I read src/reset.py:2"));
        record().passes();
        assert!(project.run_local(&format!("report {SLUG}")).stdout.contains("a draft by the model small"));
    }
}

fn drafts() -> Value {
    let criterion = |text: &str, test: &str, quote: &str| json!({ "text": text, "test": test, "citations": citing("src/reset.py", 2, quote) });
    let criteria = [
        criterion("It answers 410", "test_old_link_is_refused", "return 410"),
        criterion("It logs", "tests/test_reset.py::test_logs", "return 410"),
        criterion("It flies", "", "fly()"),
    ];
    json!({ "specs": [{ "name": "Reset", "title": "Reset", "criteria": criteria }] })
}

#[test]
#[cfg(unix)]
fn reverse_works_without_a_model_and_keeps_only_what_exists() {
    let project = tested();
    project.write("build/made.py", "hunter1\n");
    project.write("src/secrets.py", "hunter2\n");
    project.write("../outside.py", "hunter3\n");
    project.link("src/linked.py", "../../outside.py");
    project.write("src/mine.py", "hunter4\n");
    project.write("../.config/git/ignore", "mine.py\n");
    let prompt = project.run_local("reverse --prompt-only").passes().says("src/secrets.py").stdout;
    assert!(prompt.contains("2|     return 410") && prompt.contains("tests/test_reset.py::test_link_is_sent"));
    assert!(!prompt.contains("hunter"), "{prompt}");
    project.run_local("reverse --prompt-only build/made.py").cannot_judge("it is ignored");

    project.write("../answer.json", format!("\u{feff}```json\r\n{:#}\r\n```", drafts()));
    let import = || project.run_local("reverse --from-json ../answer.json --format json").passes().json();
    let reversed = import();
    assert_eq!(reversed["discarded"], json!(["It flies"]));
    let gap = json!({ "id": "AC-RESET-002", "text": "It logs", "removed_test": "tests/test_reset.py::test_logs" });
    assert_eq!(reversed["gaps"], json!([gap]));
    let trace = project.run_local("trace --spec specs/reset.spec.md --junit ../junit.xml --format json").passes();
    assert_eq!(statuses(&trace.json()), ["unbound", "passing", "unbound"]);

    assert_eq!(import(), reversed);
    project.edit("specs/reset.spec.md", "It logs", "It logs 1 line");
    assert_eq!(import()["specs"][0]["path"], "specs/reset-2.spec.md");
}

#[test]
fn reverse_asks_either_api_and_writes_nothing_that_is_ungrounded() {
    for api in APIS {
        let (project, server) = (tested(), model(|_| drafts()));
        ask(&project, &server, api, "reverse --prompt-only").passes();
        assert_eq!(sent(&server), "");
        ask(&project, &server, api, "reverse tests").cannot_judge("nothing was written");
        assert!(!project.root.join("specs").exists() && !sent(&server).contains("return 410"));
        ask(&project, &server, api, "reverse").passes().says("specs/reset.spec.md");
    }
}

#[test]
#[cfg(unix)]
fn reverse_writes_through_no_link_and_finds_that_out_before_it_asks() {
    let (project, server) = (tested(), model(|_| drafts()));
    project.write("../elsewhere/kept", "");
    project.link("specs", "../elsewhere");
    ask(&project, &server, "openai", "reverse").cannot_judge("it is a link");
    assert_eq!(sent(&server), "");
    ask(&project, &server, "openai", "reverse --out specs").passes();
    assert!(project.outside("elsewhere/reset.spec.md").exists());
}

#[test]
fn the_key_reaches_neither_a_plans_command_nor_git_nor_a_filter() {
    let (project, server) = (Project::drafted(), model(fair_judge));
    project.edit(PLAN_PATH, "sh tests/run.sh", "env > ../verify.env; sh tests/run.sh");
    project.commit("Note the environment");
    project.agree(SLUG);
    Outcome::from(project.command("verify").env("COUNTERSIGN_MODEL_KEY", KEY).output().unwrap()).passes();
    project.publish();
    project.git("config remote.origin.uploadpack 'env > ~/git.env; git upload-pack'");
    ask(&project, &server, "openai", "sync").passes();
    project.git("config filter.note.clean 'env > ~/filter.env; cat'");
    project.write(".git/info/attributes", "*.py filter=note\n");
    project.write("src/new.py", "new = 1\n");
    ask(&project, &server, "openai", &format!("review {SLUG} --draft")).passes();
    for name in ["verify.env", "git.env", "filter.env"] {
        let seen = fs::read_to_string(project.outside(name)).unwrap();
        assert!(seen.contains("PATH=") && !seen.contains(KEY), "{name}");
    }
}
