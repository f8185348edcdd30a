//! A team whose product, QA and risk people have passkeys, its running desk, and a visitor's browser.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    net::TcpListener,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use regex::Regex;
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::support::*;

/// Each is enrolled as `<name>@example.com`, with a passkey whose seed is their place in this list, from 1.
pub const PEOPLE: [(&str, &str); 5] =
    [("pat", "product"), ("quinn", "qa"), ("rita", "risk"), ("reed", "reader"), ("eng", "engineering")];
pub const DELIVERY: &str = "/r/default/d/password-reset";

pub struct Team {
    pub project: Project,
    pub port: u16,
}

/// It is killed when it is dropped.
pub struct Desk {
    pub team: Team,
    pub server: Child,
    log: std::path::PathBuf,
}

pub struct Browser {
    /// Where it connects, whatever its `Host` says.
    pub port: u16,
    pub passkey: Passkey,
    pub cookies: BTreeMap<String, String>,
    /// They replace the usual ones. An empty value leaves that header out.
    pub headers: BTreeMap<&'static str, String>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    pub text: String,
}

/// A form of a page, with the values that it would send as it stands.
#[derive(Debug, Clone)]
pub struct Form {
    pub action: String,
    pub fields: BTreeMap<String, String>,
}

impl Team {
    /// The example delivery, unsigned, under a policy that the admin `ada` can change. It is all on the remote.
    pub fn new() -> Self {
        Self::of(Project::drafted(), "")
    }

    /// `settings` go into the policy.
    pub fn of(project: Project, settings: &str) -> Self {
        let team = Self { project, port: free_port() };
        for (name, role) in PEOPLE {
            team.project.enroll_key(name, role, &team.passkey(name).public_key());
        }
        team.project.set_policy(&format!("{settings}\n[passkeys]\norigin = \"{}\"", team.origin()));
        team.project.govern(1);
        team.project.publish();
        team.project.run("sync").passes();
        team
    }

    pub fn origin(&self) -> String {
        format!("http://localhost:{}", self.port)
    }

    pub fn passkey(&self, name: &str) -> Passkey {
        let place = PEOPLE.iter().position(|(known, _)| *known == name).unwrap_or(100);
        Passkey::new(u8::try_from(place + 1).unwrap(), &self.origin())
    }

    /// Pushes the branches and the ledger.
    pub fn push(&self) {
        self.project.git("push --quiet --force origin main feature");
        self.project.run("sync").passes();
    }

    pub fn serve(self) -> Desk {
        self.serve_with("")
    }

    pub fn serve_with(self, options: &str) -> Desk {
        let command = self.command(self.port, options);
        self.start(command)
    }

    pub fn command(&self, port: u16, options: &str) -> Command {
        let (pin, data) = (self.project.pin(), format!("../data-{port}"));
        let usual = format!("--remote ../origin.git --listen 127.0.0.1:{port} --data {data} --policy-sha256 {pin}");
        self.project.local_command(&format!("serve {usual} {options}"))
    }

    pub fn start(self, mut command: Command) -> Desk {
        let log = self.project.outside(&format!("desk-{}.log", free_port()));
        let server = command.stdout(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let mut desk = Desk { team: self, server, log };
        eventually("the desk listens", || {
            assert!(desk.server.try_wait().unwrap().is_none(), "{}", desk.log());
            desk.log().contains("listening on").then_some(())
        });
        desk
    }
}

impl std::ops::Deref for Desk {
    type Target = Team;

    fn deref(&self) -> &Team {
        &self.team
    }
}

impl Desk {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// With that person's passkey, and not logged in.
    pub fn browser(&self, name: &str) -> Browser {
        Browser { port: self.port, passkey: self.passkey(name), cookies: BTreeMap::new(), headers: BTreeMap::new() }
    }

    pub fn log_in(&self, name: &str) -> Browser {
        let mut browser = self.browser(name);
        assert_eq!(browser.log_in().json(), json!({ "go": null }));
        browser
    }

    /// The gate's verdict on what the remote holds.
    pub fn merge_check(&self) -> Outcome {
        self.project.run("sync").passes();
        self.project.merge_check()
    }

    pub fn ledger_tip(&self) -> String {
        self.project.git("ls-remote origin refs/heads/countersign-ledger")
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

impl Browser {
    pub fn get(&mut self, path: &str) -> Reply {
        self.request("GET", path, Vec::new())
    }

    /// Loads the page until it says this.
    #[track_caller]
    pub fn await_text(&mut self, path: &str, text: &str) -> Reply {
        eventually(&format!("{path} says {text:?}"), || Some(self.get(path)).filter(|reply| reply.text.contains(text)))
    }

    pub fn log_in(&mut self) -> Reply {
        self.submit(&Form { action: "/login".into(), fields: BTreeMap::new() })
    }

    /// Does all that the script would.
    pub fn submit(&mut self, form: &Form) -> Reply {
        let first = self.post(form);
        if first.status == 200 && first.json().get("get").is_some() {
            self.post(&self.answered(form, &first))
        } else {
            first
        }
    }

    /// The form as it is sent the second time.
    pub fn answered(&self, form: &Form, first: &Reply) -> Form {
        let asked = &first.json()["get"];
        let assertion = self.passkey.assert(&URL_SAFE_NO_PAD.decode(asked["challenge"].as_str().unwrap()).unwrap());
        let answer = json!({
            "credential": URL_SAFE_NO_PAD.encode("credential"),
            "authenticatorData": URL_SAFE_NO_PAD.encode(assertion.authenticator_data),
            "clientData": URL_SAFE_NO_PAD.encode(assertion.client_data),
            "signature": URL_SAFE_NO_PAD.encode(assertion.signature),
        });
        form.clone().with("answer", &answer.to_string()).with("ticket", asked["ticket"].as_str().unwrap())
    }

    pub fn post(&mut self, form: &Form) -> Reply {
        self.request("POST", &form.action, serde_urlencoded::to_string(&form.fields).unwrap().into())
    }

    /// Sends the form, which must succeed, and loads the page that it leads to.
    #[track_caller]
    pub fn complete(&mut self, form: &Form) -> Reply {
        let next = self.submit(form).has_status(200).json();
        self.get(next["go"].as_str().unwrap().split('#').next().unwrap()).has_status(200)
    }

    #[track_caller]
    pub fn sign(&mut self, phase: &str) -> Reply {
        let form = self.get(&format!("{DELIVERY}/{phase}")).form("/approve");
        self.complete(&form).says("Your signature is in the ledger")
    }

    pub fn request(&mut self, method: &str, path: &str, body: Vec<u8>) -> Reply {
        let origin = self.passkey.origin.clone();
        let cookies: Vec<String> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let mut headers =
            BTreeMap::from([("host", origin.split_once("://").unwrap().1.into()), ("cookie", cookies.join("; "))]);
        headers.extend((method == "POST").then_some(("origin", origin)));
        headers.extend(self.headers.clone());
        let request = Request::builder().method(method).uri(format!("http://127.0.0.1:{}{path}", self.port));
        let request = headers
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .fold(request, |it, (name, value)| it.header(*name, value));
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let sent = match method {
            "GET" => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body).unwrap()),
        };
        let (parts, mut body) = sent.unwrap().into_parts();
        for line in parts.headers.get_all("set-cookie") {
            let (name, value) = line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.insert(name.into(), value.into());
        }
        self.cookies.retain(|_, value| !value.is_empty());
        let bytes = body.read_to_vec().unwrap();
        Reply {
            status: parts.status.as_u16(),
            headers: parts.headers,
            text: String::from_utf8_lossy(&bytes).into(),
            bytes,
        }
    }
}

impl Reply {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{}: {}", self.status, self.text))
    }

    #[track_caller]
    pub fn has_status(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "{text:?} is not in ({}) {}", self.status, self.text);
        self
    }

    #[track_caller]
    pub fn lacks(self, text: &str) -> Self {
        assert!(!self.text.contains(text), "{text:?} is in {}", self.text);
        self
    }

    /// The first form whose address, short of its query, ends so. Its boxes are as the page has them.
    #[track_caller]
    pub fn form(&self, ending: &str) -> Form {
        let attribute = |tag: &str, name: &str| {
            let value = tag.split_once(&format!(" {name}=\""))?.1.split('"').next()?;
            Some(value.replace("&#38;", "&").replace("&amp;", "&"))
        };
        let mut forms = self
            .text
            .split("<form")
            .skip(1)
            .filter_map(|rest| Some((attribute(rest, "action")?, rest.split("</form>").next()?)));
        let found = forms.find(|(action, _)| action.split('?').next().unwrap().ends_with(ending));
        let (action, html) =
            found.unwrap_or_else(|| panic!("no form ends with {ending} in ({}) {}", self.status, self.text));
        let inputs = Regex::new("<input[^>]*>").unwrap();
        let is_sent =
            |tag: &&str| tag.contains(" checked") || !tag.contains("\"checkbox\"") && !tag.contains("\"radio\"");
        let sent = inputs.find_iter(html).map(|tag| tag.as_str()).filter(is_sent);
        Form {
            action,
            fields: sent.filter_map(|tag| Some((attribute(tag, "name")?, attribute(tag, "value")?))).collect(),
        }
    }
}

impl Form {
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.fields.insert(name.into(), value.into());
        self
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never came true that {what}");
        thread::sleep(Duration::from_millis(100));
    }
}
