//! Headless Chromium with a virtual authenticator, driven through `chromedriver`.

use std::{
    fs,
    path::Path,
    process::{Child, Stdio},
};

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use serde_json::{Value, json};

use crate::{
    harness::{eventually, free_port},
    support::{Passkey, Project},
};

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
/// PKCS #8 for a P-256 key, up to its 32 secret bytes.
const KEY_PREFIX: &str = "MEECAQAwEwYHKoZIzj0CAQYIKoZIzj0DAQcEJzAlAgEBBCA=";
const PHONE_HEIGHT: u64 = 740;
pub const TAB: &str = "\u{E004}";
pub const ENTER: &str = "\u{E007}";

pub struct Chromium {
    driver: Child,
    session: String,
    authenticator: String,
}

impl Chromium {
    /// It is a phone's size, and can reach no host but this one.
    pub fn start(project: &Project) -> Self {
        let port = free_port();
        let driver = project.program("chromedriver", &format!("--port={port}")).stdout(Stdio::null()).spawn();
        let (driver, session) =
            (driver.expect("this test needs `chromedriver`"), format!("http://127.0.0.1:{port}/session"));
        let mut browser = Self { driver, session, authenticator: String::new() };
        let arguments = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--hide-scrollbars",
            "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND",
        ];
        let options =
            json!({ "args": arguments, "prefs": { "download.default_directory": project.outside("downloads") } });
        let wanted = json!({ "goog:chromeOptions": options, "goog:loggingPrefs": { "browser": "ALL" } });
        let made = eventually("chromedriver answers", || {
            browser.try_call("", &json!({ "capabilities": { "alwaysMatch": wanted } })).ok()
        });
        browser.session = format!("{}/{}", browser.session, made["sessionId"].as_str().unwrap());
        browser.change_device();
        browser.emulate(360, PHONE_HEIGHT, "light");
        browser
    }

    /// Puts an empty authenticator in place of the last.
    fn change_device(&mut self) {
        if !self.authenticator.is_empty() {
            self.lose_device();
        }
        let device = json!({
            "protocol": "ctap2", "transport": "internal", "hasResidentKey": true, "hasUserVerification": true, "isUserVerified": true,
            "defaultBackupEligibility": true, "defaultBackupState": true,
        });
        self.authenticator =
            format!("/webauthn/authenticator/{}", self.call("/webauthn/authenticator", device).as_str().unwrap());
    }

    pub fn plug_in_security_key(&self) {
        let key = json!({ "protocol": "ctap2", "transport": "usb", "hasResidentKey": true, "hasUserVerification": true, "isUserVerified": true });
        self.call("/webauthn/authenticator", key);
    }

    pub fn lose_device(&self) {
        self.delete(&self.authenticator);
    }

    /// Which authenticator the person reaches for at each prompt of this page. Otherwise both would answer at once.
    pub fn will_pick(&self, transports: &[&str]) -> &Self {
        self.run(&format!(
            "const get = navigator.credentials.get.bind(navigator.credentials), picks = {transports:?};
            navigator.credentials.get = (it) => {{ it.publicKey.allowCredentials[0].transports = [picks.shift()]; return get(it) }}"
        ));
        self
    }

    /// Becomes the person who has this passkey and no other, and is not logged in.
    pub fn hand_over(&mut self, passkey: &Passkey) {
        self.change_device();
        self.devtools("Network.clearBrowserCookies", json!({}));
        let secret = [STANDARD.decode(KEY_PREFIX).unwrap(), passkey.secret.to_bytes().to_vec()].concat();
        let credential = json!({
            "credentialId": URL_SAFE_NO_PAD.encode("credential"), "userHandle": URL_SAFE_NO_PAD.encode("user"), "signCount": 0,
            "rpId": "localhost", "isResidentCredential": true, "privateKey": URL_SAFE_NO_PAD.encode(secret),
        });
        self.call(&format!("{}/credential", self.authenticator), credential);
    }

    /// Whether the face or the finger is recognised.
    pub fn set_recognised(&self, is_recognised: bool) {
        self.call(&format!("{}/uv", self.authenticator), json!({ "isUserVerified": is_recognised }));
    }

    fn emulate(&self, width: u32, height: u64, scheme: &str) {
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
    }

    pub fn open(&self, address: &str) -> &Self {
        self.call("/url", json!({ "url": address }));
        self
    }

    pub fn run(&self, script: &str) -> Value {
        self.call("/execute/sync", json!({ "script": script, "args": [] }))
    }

    #[track_caller]
    pub fn sees(&self, text: &str) -> &Self {
        let script =
            json!({ "script": "return document.readyState === 'complete' ? document.body.innerText : ''", "args": [] });
        let mut last = Value::Null;
        for _ in 0..300 {
            last = self.try_call("/execute/sync", &script).unwrap_or_default();
            if last.as_str().is_some_and(|shown| shown.to_lowercase().contains(&text.to_lowercase())) {
                return self;
            }
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        panic!("{text:?} never showed in {}", last.as_str().unwrap_or_default());
    }

    /// Clicks each link, button, summary or label that starts with this text and can be seen, or only the first.
    #[track_caller]
    pub fn click(&self, text: &str) -> &Self {
        self.click_some(text, 1)
    }

    /// Clicks, and waits for the next page. To open another sooner would cut the form's ceremony short.
    #[track_caller]
    pub fn click_through(&self, text: &str) -> &Self {
        self.run("window.isOld = true");
        self.click(text);
        let script = json!({ "script": "return !window.isOld", "args": [] });
        let is_new = || self.try_call("/execute/sync", &script).ok().filter(|is_new| is_new == true);
        crate::harness::eventually(&format!("{text:?} leads to another page"), is_new);
        self
    }

    #[track_caller]
    pub fn click_some(&self, text: &str, most: usize) -> &Self {
        let path = format!(
            "//*[self::a or self::button or self::summary or self::label][starts-with(normalize-space(), \"{text}\")]"
        );
        self.elements(&path)
            .iter()
            .take(most)
            .for_each(|element| drop(self.call(&format!("{element}/click"), json!({}))));
        self
    }

    #[track_caller]
    pub fn fill(&self, label: &str, text: &str) -> &Self {
        let path = format!("//label[starts-with(normalize-space(), \"{label}\")]/*[self::input or self::textarea]");
        self.call(&format!("{}/value", self.elements(&path)[0]), json!({ "text": text }));
        self
    }

    pub fn press(&self, key: &str) {
        let strokes = json!([{ "type": "keyDown", "value": key }, { "type": "keyUp", "value": key }]);
        self.call("/actions", json!({ "actions": [{ "type": "key", "id": "keyboard", "actions": strokes }] }));
    }

    /// Checks the page with axe-core on a phone in the dark and on a wide screen in the light. With `SCREENSHOTS=DIR` it
    /// leaves pictures there.
    #[track_caller]
    pub fn audit(&self, name: &str) -> &Self {
        let axe = concat!(env!("CARGO_MANIFEST_DIR"), "/target/node/node_modules/axe-core/axe.min.js");
        self.devtools(
            "Runtime.evaluate",
            json!({ "expression": fs::read_to_string(axe).expect("this test needs axe-core") }),
        );
        for (width, scheme) in [(1280, "light"), (360, "dark")] {
            // What is out of sight is not laid out, so the window is made as tall as the page.
            self.emulate(width, 20_000, scheme);
            let height = self.run("return Math.ceil(document.querySelector('main').lastElementChild.getBoundingClientRect().bottom) + 140");
            self.emulate(width, height.as_u64().unwrap().max(PHONE_HEIGHT), scheme);
            if let Some(folder) = std::env::var_os("SCREENSHOTS") {
                let picture = self.devtools("Page.captureScreenshot", json!({}));
                let path = Path::new(&folder).join(format!("desk-{name}-{scheme}.png"));
                fs::write(path, STANDARD.decode(picture["data"].as_str().unwrap()).unwrap()).unwrap();
            }
            let found = self.run(
                "return axe.run({ preload: false }).then(({ violations, passes }) => ({
                    violations: violations.map((it) => [it.id, it.nodes[0].html]), wasChecked: passes.length > 10,
                    overflows: document.documentElement.scrollWidth > innerWidth }))",
            );
            assert_eq!(found, json!({ "violations": [], "wasChecked": true, "overflows": false }), "{name} at {width}");
        }
        self.emulate(360, PHONE_HEIGHT, "light");
        self
    }

    /// What the browser has complained of since it was last asked, apart from the statuses of answers.
    pub fn complaints(&self) -> Vec<String> {
        let entries = self.call("/se/log", json!({ "type": "browser" }));
        let errors =
            entries.as_array().unwrap().iter().filter(|it| it["level"] == "SEVERE" && it["source"] != "network");
        errors.map(|entry| entry["message"].to_string()).collect()
    }

    #[track_caller]
    fn elements(&self, path: &str) -> Vec<String> {
        let script = "const found = document.evaluate(arguments[0], document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
            return Array.from({ length: found.snapshotLength }, (_, at) => found.snapshotItem(at)).filter((it) => it.checkVisibility())";
        let found = self.call("/execute/sync", json!({ "script": script, "args": [path] }));
        let found: Vec<_> =
            found.as_array().unwrap().iter().map(|it| format!("/element/{}", it[ELEMENT].as_str().unwrap())).collect();
        assert!(!found.is_empty(), "nothing is {path} in {}", self.run("return document.body.innerText"));
        found
    }

    fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call("/goog/cdp/execute", json!({ "cmd": command, "params": parameters }))
    }

    #[track_caller]
    fn call(&self, path: &str, body: Value) -> Value {
        self.try_call(path, &body).unwrap()
    }

    fn try_call(&self, path: &str, body: &Value) -> Result<Value, String> {
        let mut reply = agent()
            .post(format!("{}{path}", self.session))
            .send(body.to_string())
            .map_err(|cause| cause.to_string())?;
        let mut said: Value = serde_json::from_reader(reply.body_mut().as_reader()).unwrap();
        if reply.status().is_success() {
            Ok(said["value"].take())
        } else {
            Err(format!("{path}: {}", said["value"]["message"]))
        }
    }

    fn delete(&self, path: &str) {
        agent().delete(format!("{}{path}", self.session)).call().ok();
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.delete("");
        self.driver.kill().and_then(|()| self.driver.wait()).ok();
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}
