use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread,
};

use serde_json::Value;

use crate::{harness::*, support::*};

const SECRET: &str = "/services/s3cret?sig=t0ken";

/// A server on loopback, and the messages that it has accepted.
#[derive(Clone)]
pub struct Listener {
    port: u16,
    messages: Arc<Mutex<Vec<String>>>,
    is_down: Arc<AtomicBool>,
    refusals: Arc<AtomicUsize>,
}

impl Listener {
    fn start(converse: fn(&Self, BufReader<TcpStream>)) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let listener = Self {
            port: socket.local_addr().unwrap().port(),
            messages: Arc::default(),
            is_down: Arc::default(),
            refusals: Arc::default(),
        };
        let own = listener.clone();
        thread::spawn(move || socket.incoming().for_each(|stream| converse(&own, BufReader::new(stream.unwrap()))));
        listener
    }

    pub fn webhook() -> Self {
        Self::start(|own, mut stream| {
            let head = lines_until(&mut stream, "").to_lowercase();
            let length = head.split_once("content-length: ").unwrap().1.lines().next().unwrap().parse().unwrap();
            let mut body = vec![0; length];
            stream.read_exact(&mut body).unwrap();
            let is_taken = !own.is_down.load(Ordering::SeqCst) && head.starts_with(&format!("post {SECRET} "));
            own.messages.lock().unwrap().extend(is_taken.then(|| String::from_utf8(body).unwrap()));
            let status = if is_taken { 200 } else { 500 };
            write!(stream.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{SECRET}").unwrap();
        })
    }

    fn smtp() -> Self {
        Self::start(|own, mut stream| {
            let (mut answer, mut envelope) = ("220 ready", String::new());
            loop {
                let mut line = String::new();
                if write!(stream.get_mut(), "{answer}\r\n").and_then(|()| stream.read_line(&mut line)).unwrap_or(0) == 0
                {
                    return;
                }
                let is_refused = line.starts_with("RCPT TO:<gone@");
                own.refusals.fetch_add(is_refused.into(), Ordering::SeqCst);
                answer = if is_refused { "550 no such mailbox" } else { "250 ok" };
                envelope.extend(line.starts_with("RCPT").then_some(line.as_str()));
                if line.starts_with("DATA") {
                    write!(stream.get_mut(), "354 go on\r\n").unwrap();
                    let text = lines_until(&mut stream, ".").replace("=\r\n", "").replace("=3D", "=");
                    own.messages.lock().unwrap().push(std::mem::take(&mut envelope) + &text);
                }
            }
        })
    }

    pub fn attach(&self, mut command: Command, variable: &str) -> Command {
        command.env(variable, format!("http://127.0.0.1:{}{SECRET}", self.port));
        command
    }

    /// Waits for this many, and checks that there are no more.
    #[track_caller]
    pub fn received(&self, count: usize) -> Vec<String> {
        let messages = eventually("a message comes", || {
            Some(self.messages.lock().unwrap().clone()).filter(|it| it.len() >= count)
        });
        assert_eq!(messages.len(), count, "{messages:#?}");
        messages
    }

    /// Each notice of the JSON messages, in brief, once there are this many messages.
    #[track_caller]
    fn notices(&self, count: usize) -> Vec<String> {
        let messages = self
            .received(count)
            .into_iter()
            .map(|text| text.parse::<Value>().unwrap()["notices"].as_array().unwrap().clone());
        let brief = |it: Value| [&it["event"], &it["step"], &it["people"][0]].map(|it| it.as_str().unwrap()).join(" ");
        messages.flatten().map(brief).collect()
    }
}

fn lines_until(stream: &mut BufReader<TcpStream>, last: &str) -> String {
    stream.lines().map(Result::unwrap).take_while(|line| line != last).map(|line| line + "\r\n").collect()
}

fn serve(team: &Team, port: u16, hook: &Listener) -> Desk {
    let command = hook.attach(team.command(port, "--notify json --poll 1"), "COUNTERSIGN_JSON_URL");
    Team { project: team.project.clone(), port: team.port }.start(command)
}

#[test]
fn each_turn_and_refusal_is_told_once_by_several_copies_and_after_a_restart_with_no_folder() {
    let (team, hook) = (Team::new(), Listener::webhook());
    let (project, copies) = (&team.project, [team.port, free_port()].map(|port| serve(&team, port, &hook)));
    let first: Value = hook.received(1)[0].parse().unwrap();
    assert_eq!(first["notices"][0]["url"], format!("{}{DELIVERY}/spec?branch=feature", team.origin()));
    // An edit that comes before any answer is no news.
    project.commit_edit(LIVING_PATH, "SHALL", "SHALL always");
    team.push();
    copies[0].log_in("pat").await_text(&format!("{DELIVERY}/spec"), "always");
    project.run("reject password-reset spec --key ../product --reason Vague --push").passes();
    hook.received(2);
    drop(copies);

    let _desk = serve(&team, free_port(), &hook);
    project.commit_edit(LIVING_PATH, "always", "at once");
    team.push();
    hook.received(3);
    project.approve(SLUG, "spec --overrule --push", "product").passes();
    hook.received(4);
    project.withdraw("spec", "product").passes();
    team.push();
    let turn = "turn spec pat@example.com";
    assert_eq!(hook.notices(5), [turn, "refused spec dev@example.com", turn, "turn plan architect@example.com", turn]);
}

#[test]
fn a_review_is_qas_turn_and_one_that_fails_is_told_to_the_owner() {
    let (team, hook) = (crate::signing::tested(), Listener::webhook());
    let _desk = serve(&team, team.port, &hook);
    hook.received(1);
    team.project.review(SLUG, &REVIEW.replacen("PASS", "FAIL", 1)).passes();
    team.push();
    assert_eq!(hook.notices(2), ["turn review qa@example.com", "refused review dev@example.com"]);
}

#[test]
fn what_could_not_be_sent_is_sent_later_and_the_address_is_never_shown() {
    let (team, hook) = (Team::new(), Listener::webhook());
    hook.is_down.store(true, Ordering::SeqCst);
    let desk = serve(&team, team.port, &hook);
    let log = eventually("it fails", || Some(desk.log()).filter(|log| log.contains("the server answered 500")));
    assert!(!log.contains("s3cret") && !log.contains("t0ken"), "{log}");
    drop(desk);
    let desk = serve(&team, team.port, &Listener { port: free_port(), ..hook.clone() });
    let log = eventually("it fails", || Some(desk.log()).filter(|log| log.contains("not sent")));
    assert!(!log.contains("s3cret") && !log.contains("t0ken"), "{log}");
    drop(desk);
    hook.is_down.store(false, Ordering::SeqCst);
    let _desk = serve(&team, team.port, &hook);
    assert_eq!(hook.notices(1), ["turn spec pat@example.com"]);
}

#[test]
fn slack_and_teams_get_a_branchs_text_only_where_no_markup_is_read() {
    let (team, slack, teams) = (Team::new(), Listener::webhook(), Listener::webhook());
    team.project.commit_edit(SPEC_PATH, "Password reset", "\"<!channel> [pay](https://x.example)\"");
    team.push();
    let command = slack.attach(team.command(team.port, "--notify slack,teams --language es"), "COUNTERSIGN_SLACK_URL");
    let desk = team.start(teams.attach(command, "COUNTERSIGN_TEAMS_URL"));
    let link = format!("{}{DELIVERY}/spec?branch=feature", desk.origin());
    let [slack, teams] = [slack, teams].map(|hook| hook.received(1)[0].parse::<Value>().unwrap());
    assert!(!slack.to_string().contains("<!channel>"));
    let [text, open] = [0, 1].map(|at| &slack["blocks"][at]["text"]);
    assert!(
        text["type"] == "plain_text" && text["text"].as_str().unwrap().contains("«&lt;!channel&gt; [pay]"),
        "{text}"
    );
    assert_eq!(open["text"], format!("<{link}|Abrir>"));
    let body = &teams["attachments"][0]["content"]["body"];
    let text = &body[0]["inlines"][0];
    assert!(text["type"] == "TextRun" && text["text"].as_str().unwrap().contains("[pay]"), "{text}");
    assert_eq!(body[1]["actions"][0]["url"], link);
}

#[test]
fn mail_goes_to_each_person_and_to_no_outsider_whom_a_branch_names() {
    let (team, smtp) = (Team::new(), Listener::smtp());
    let mut command = team.command(team.port, "--notify smtp --mail-from 'Desk <desk@example.com>' --poll 1");
    command.env("COUNTERSIGN_SMTP_URL", format!("smtp://127.0.0.1:{}", smtp.port));
    let desk = team.start(command);
    let addressees = |count| {
        Vec::from_iter(smtp.received(count).iter().map(|mail| mail.split(['<', '>']).nth(1).unwrap().to_owned()))
    };
    assert_eq!(addressees(2), ["pat@example.com", "product@example.com"]);
    assert!(smtp.received(2)[0].contains(&format!("{}{DELIVERY}/spec?branch=feature", desk.origin())));
    desk.project.run("reject password-reset spec --key ../product --reason 'No\nBcc: spy@example.org' --push").passes();
    assert_eq!(addressees(3)[2], "dev@example.com");
    assert!(!smtp.received(3)[2].contains("\nBcc"));
    desk.project.commit_edit(SPEC_PATH, "dev@example.com", "outsider@example.org");
    desk.push();
    smtp.received(5);
    desk.project.run("reject password-reset spec --key ../product --reason Again --push").passes();
    desk.log_in("pat").await_text(DELIVERY, "Again");
    desk.project.approve(SLUG, "spec --overrule --push", "product").passes();
    assert_eq!(addressees(6)[5], "architect@example.com");
}

#[test]
fn a_way_that_cannot_work_is_refused_at_the_start() {
    let team = Team::new();
    let refused = |options: &str, variable: &str, address: &str, cause: &str| {
        let outcome = Outcome::from(team.command(team.port, options).env(variable, address).output().unwrap());
        assert!(!outcome.cannot_judge(cause).all().contains("s3cret"));
    };
    refused("--notify slack", "OTHER", "", "set COUNTERSIGN_SLACK_URL");
    refused("--notify json", "COUNTERSIGN_JSON_URL", "s3cret", "COUNTERSIGN_JSON_URL: relative URL");
    refused("--notify json", "COUNTERSIGN_JSON_URL", "https://me:s3cret@localhost/", "no user or password");
    refused("--notify smtp", "COUNTERSIGN_SMTP_URL", "smtp://me:s3cret@localhost", "needs a sender");
    refused(
        "--notify smtp --mail-from a@example.com",
        "COUNTERSIGN_SMTP_URL",
        "imap://me:s3cret@localhost",
        "smtps://",
    );
}

#[test]
fn a_mailbox_that_refuses_holds_back_nobody_elses_mail() {
    let (team, smtp) = (Team::new(), Listener::smtp());
    team.project.commit_edit(SPEC_PATH, "dev@example.com", "gone@example.com");
    team.project.run("reject password-reset spec --key ../product --reason No").passes();
    team.push();
    let mut command = team.command(team.port, "--notify smtp --mail-from desk@example.com --poll 1");
    command.env("COUNTERSIGN_SMTP_URL", format!("smtp://127.0.0.1:{}", smtp.port));
    let desk = team.start(command);
    let failures = || smtp.refusals.load(Ordering::SeqCst);
    eventually("the pause has grown", || (failures() >= 4).then_some(()));
    desk.project.git("switch --quiet --create tidy main");
    desk.project.draft_chore("tidy", "[\"src/**\"]");
    desk.project.git("push --quiet origin tidy");
    assert!(smtp.received(2)[0].contains("pat@example.com"));
    assert_eq!(failures(), 4, "the news waited for the next try");
    assert!(desk.log().contains("no such mailbox"));
}

#[test]
fn no_title_or_branch_makes_a_message_too_long_for_slack() {
    let (team, slack) = (Team::new(), Listener::webhook());
    team.project.commit_edit(SPEC_PATH, "Password reset", &format!("A{}", "\u{e0041}".repeat(190)));
    team.project
        .git(&format!("push --quiet origin :feature feature:refs/heads/{}", vec!["é".repeat(100); 6].join("/")));
    let command = slack.attach(team.command(team.port, "--notify slack"), "COUNTERSIGN_SLACK_URL");
    let desk = team.start(command);
    let message: Value = slack.received(1)[0].parse().unwrap();
    let [text, link] = [0, 1].map(|at| message["blocks"][at]["text"]["text"].as_str().unwrap());
    assert!(text.len() <= 3_000 && link.len() <= 3_000, "{} and {}", text.len(), link.len());
    let address = link.strip_prefix(&format!("<{}", desk.origin())).unwrap().split('|').next().unwrap();
    desk.log_in("pat").get(address).has_status(200).says("/approve");
}

#[cfg(unix)]
#[test]
fn a_notice_is_sent_though_the_push_that_claimed_it_was_cut_off() {
    let (team, hook) = (Team::new(), Listener::webhook());
    crate::outages::set_hook(&team.project, "post-receive", "kill -9 $PPID");
    let _desk = serve(&team, team.port, &hook);
    assert_eq!(hook.notices(1), ["turn spec pat@example.com"]);
}
