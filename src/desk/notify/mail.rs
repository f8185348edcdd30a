//! A plain-text mail to each person whom a notice concerns.

use std::time::Duration;

use lettre::{
    Address, Message, SmtpTransport, Transport,
    message::{Mailbox, header::ContentType},
};
use url::Url;

use super::notice::Notice;
use crate::{
    names::{ApiUrl, Identity},
    policy::Policy,
    say,
};

pub struct Mailer {
    transport: SmtpTransport,
    from: Mailbox,
}

impl Mailer {
    /// `smtps://` starts with TLS, and `smtp://` demands STARTTLS of any server but one on this machine.
    pub fn new(address: &str, from: Option<&str>) -> Result<Self, String> {
        let from = from.ok_or("mail needs a sender: pass --mail-from, or set `from`")?;
        let from = from.parse().map_err(|cause| format!("the sender {from:?}: {cause}"))?;
        let mut url = Url::parse(address).map_err(|cause| cause.to_string())?;
        let is_local = format!("http://{}", url.host_str().unwrap_or_default()).parse::<ApiUrl>().is_ok();
        match url.scheme() {
            "smtps" => url.set_query(None),
            "smtp" => url.set_query((!is_local).then_some("tls=required")),
            _ => return Err("it must start with smtps:// or smtp://".into()),
        }
        let transport = SmtpTransport::from_url(url.as_str()).map_err(|_| "it is not the address of a mail server")?;
        Ok(Self { transport: transport.timeout(Some(Duration::from_secs(10))).build(), from })
    }

    /// A branch names its own owner, and must not be able to have mail sent to just anyone.
    pub fn may_write_to(&self, identity: &Identity, policy: &Policy) -> bool {
        let is_colleague = |address: Address| address.domain().eq_ignore_ascii_case(self.from.email.domain());
        let is_enrolled = policy.signers.iter().any(|signer| signer.identity == *identity);
        identity.as_str().parse().is_ok_and(|address| is_colleague(address) || is_enrolled)
    }

    pub fn send(&self, addressee: &Identity, notices: &[&Notice], policy: &Policy) -> Result<(), String> {
        let to = Mailbox::new(None, addressee.as_str().parse().map_err(|cause| format!("{addressee}: {cause}"))?);
        let subject = match notices {
            [only] => only.sentence(policy),
            _ => say!("desk.tell-several", repository = policy.repository, count = notices.len()),
        };
        let body: Vec<String> = notices.iter().map(|notice| notice.with_link('\n', policy) + "\n").collect();
        let message = Message::builder().from(self.from.clone()).to(to).subject(subject).message_id(None);
        let message =
            message.header(ContentType::TEXT_PLAIN).body(body.join("\n")).map_err(|cause| cause.to_string())?;
        self.transport.send(&message).map(drop).map_err(|cause| format!("to {addressee}: {cause}"))
    }
}
