//! A message to Slack, to Teams, or to any program. A branch's text goes only where no markup is read.

use std::time::Duration;

use serde_json::{Value, json};
use url::{Position, Url};

use super::notice::Notice;
use crate::{
    forge::http::{HttpClient, HttpLimits, Method, Repeat, Route},
    language::phrase,
    policy::Policy,
    say,
};

/// Slack takes 50 blocks in a message, and Teams 28 KB.
const MAX_LISTED: usize = 15;

pub struct Webhook {
    client: HttpClient,
    /// The secret part of its address.
    target: String,
    body: fn(&[&Notice], &Policy) -> Value,
}

impl Webhook {
    pub fn slack(address: &str, route: &Route) -> Result<Self, String> {
        Self::new(address, route, slack_message)
    }

    pub fn teams(address: &str, route: &Route) -> Result<Self, String> {
        Self::new(address, route, adaptive_card)
    }

    pub fn json(address: &str, route: &Route) -> Result<Self, String> {
        Self::new(address, route, |notices, policy| {
            let lines = notices.iter().map(|notice| notice.with_link(' ', policy));
            json!({ "summary": lines.collect::<Vec<_>>().join("\n"), "notices": notices })
        })
    }

    fn new(address: &str, route: &Route, body: fn(&[&Notice], &Policy) -> Value) -> Result<Self, String> {
        let url = Url::parse(address).map_err(|cause| cause.to_string())?;
        let origin =
            url[..Position::BeforePath].parse().map_err(|_| "it must be an https address, with no user or password")?;
        let limits = HttpLimits { timeout: Duration::from_secs(10), attempts: 1, ..HttpLimits::default() };
        let client = HttpClient::new(origin, limits, route).map_err(|cause| cause.to_string())?;
        Ok(Self { client, target: url[Position::BeforePath..Position::AfterQuery].into(), body })
    }

    pub fn post(&self, notices: &[&Notice], policy: &Policy) -> Result<(), String> {
        let sent = self.client.send(&Method::POST, &self.target, &(self.body)(notices, policy), Repeat::Harmful);
        // An error names the path, and a server's answer may repeat any of the address.
        sent.map(drop).map_err(|failure| match (failure.status, self.target.split('?').next()) {
            (Some(status), _) => format!("the server answered {status}"),
            (None, path) => failure.to_string().replacen(path.filter(|it| *it != "/").unwrap_or_default(), "", 1),
        })
    }
}

fn rest_of(notices: &[&Notice]) -> Option<String> {
    notices.get(MAX_LISTED..).filter(|rest| !rest.is_empty()).map(|rest| say!("desk.tell-more", count = rest.len()))
}

fn slack_message(notices: &[&Notice], policy: &Policy) -> Value {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let plain = |text: String| json!({ "type": "section", "text": { "type": "plain_text", "text": escaped(&text), "emoji": false } });
    let blocks = notices.iter().take(MAX_LISTED).flat_map(|notice| {
        let link = notice.url.iter().map(|url| {
            let link = format!("<{}|{}>", escaped(url), phrase("desk.tell-open"));
            json!({ "type": "section", "text": { "type": "mrkdwn", "text": link, "verbatim": true } })
        });
        [plain(notice.sentence(policy))].into_iter().chain(link)
    });
    let first = notices.first().map(|notice| escaped(&notice.with_link(' ', policy)));
    json!({ "text": first, "mrkdwn": false, "unfurl_links": false, "blocks": blocks.chain(rest_of(notices).map(plain)).collect::<Vec<_>>() })
}

fn adaptive_card(notices: &[&Notice], policy: &Policy) -> Value {
    let plain = |text: String| json!({ "type": "RichTextBlock", "inlines": [{ "type": "TextRun", "text": text }] });
    let body = notices.iter().take(MAX_LISTED).flat_map(|notice| {
        let link = notice.url.iter().map(|url| {
            let open = json!({ "type": "Action.OpenUrl", "title": phrase("desk.tell-open"), "url": url });
            json!({ "type": "ActionSet", "actions": [open] })
        });
        [plain(notice.sentence(policy))].into_iter().chain(link)
    });
    let card = json!({ "type": "AdaptiveCard", "version": "1.2", "body": body.chain(rest_of(notices).map(plain)).collect::<Vec<_>>() });
    json!({ "type": "message", "attachments": [{ "contentType": "application/vnd.microsoft.card.adaptive", "content": card }] })
}
