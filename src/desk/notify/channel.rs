//! Where notices go. Each address is a secret, so it comes from a variable and is never shown.

use clap::ValueEnum;
use serde::Deserialize;

use super::{mail::Mailer, notice::Notice, webhook::Webhook};
use crate::{
    forge::http::Route,
    language::Language,
    names::{Identity, secrets::OWN_PREFIX},
    policy::Policy,
    workflow::{Error, Result},
};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Medium {
    Slack,
    Teams,
    Json,
    Smtp,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChannelConfig {
    pub by: Medium,
    /// The variable that holds its address.
    pub variable: Option<String>,
    /// The sender of mail.
    pub from: Option<String>,
    #[serde(default)]
    pub language: Language,
}

pub struct Channel {
    /// Its variable's, which names it in the log and in the list of what was told.
    pub name: String,
    pub language: Language,
    transport: Transport,
}

enum Transport {
    Webhook(Webhook),
    Mail(Mailer),
}

impl Channel {
    pub fn new(config: ChannelConfig, route: &Route, read: impl Fn(&str) -> Result<Option<String>>) -> Result<Self> {
        let ChannelConfig { by, variable, from, language } = config;
        let name = variable.unwrap_or_else(|| format!("{OWN_PREFIX}{by}_URL").to_uppercase());
        if !name.starts_with(OWN_PREFIX) {
            return Err(Error::cannot(format!(
                "a notification's `variable` must be a name that starts with {OWN_PREFIX}"
            )));
        }
        let address = read(&name)?.ok_or_else(|| Error::cannot(format!("to notify by {by}, set {name}")))?;
        let transport = match by {
            Medium::Slack => Webhook::slack(address.trim(), route).map(Transport::Webhook),
            Medium::Teams => Webhook::teams(address.trim(), route).map(Transport::Webhook),
            Medium::Json => Webhook::json(address.trim(), route).map(Transport::Webhook),
            Medium::Smtp => Mailer::new(address.trim(), from.as_deref()).map(Transport::Mail),
        };
        Ok(Self { transport: transport.map_err(|cause| Error::cannot(format!("{name}: {cause}")))?, name, language })
    }

    /// Who gets a message of their own about it. `None` stands for all who read a webhook.
    pub fn addressees(&self, notice: &Notice, policy: &Policy) -> Vec<Option<Identity>> {
        match &self.transport {
            Transport::Webhook(_) => vec![None],
            Transport::Mail(mailer) => {
                notice.people.iter().filter(|it| mailer.may_write_to(it, policy)).cloned().map(Some).collect()
            }
        }
    }

    /// Sends them as one message.
    pub fn send(
        &self,
        addressee: Option<&Identity>,
        notices: &[&Notice],
        policy: &Policy,
    ) -> std::result::Result<(), String> {
        match &self.transport {
            Transport::Webhook(webhook) => webhook.post(notices, policy),
            Transport::Mail(mailer) => addressee.map_or(Ok(()), |addressee| mailer.send(addressee, notices, policy)),
        }
    }
}
