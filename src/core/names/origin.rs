use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{ApiUrl, Expected, Invalid};

/// Where passkeys are used: a scheme, a host name and a port, written as a browser writes them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct Origin(String);

impl Origin {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The host and any port, as in a `Host` header.
    pub fn authority(&self) -> &str {
        self.0.split_once("://").map_or(&self.0, |(_, authority)| authority)
    }

    /// WebAuthn's relying party id, and a passkey's application.
    pub fn host(&self) -> &str {
        self.authority().split_once(':').map_or(self.authority(), |(host, _)| host)
    }

    pub fn is_https(&self) -> bool {
        self.0.starts_with("https://")
    }
}

impl FromStr for Origin {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        // A user or a query may be a secret, so an address with either is not quoted.
        let refusal = || Invalid::new(if text.contains(['@', '?']) { "..." } else { text }, Expected::Origin);
        let url: ApiUrl = text.parse().map_err(|_| refusal())?;
        let origin = Self(url.origin().into());
        let is_label = |label: &str| {
            (1..=63).contains(&label.len()) && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        // Browsers give no passkey to an IP address, which is what they take a host that ends in a number for.
        let ends_in_name = |host: &str| host.rsplit('.').next().is_some_and(|it| it.starts_with(char::is_alphabetic));
        let host = origin.host();
        let is_name = host.len() <= 253 && host.split('.').all(is_label) && ends_in_name(host);
        let is_bare = url.to_string() == origin.0 && !origin.0.ends_with(":0");
        if is_name && is_bare && (origin.is_https() || host == "localhost") { Ok(origin) } else { Err(refusal()) }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Origin;

    #[test]
    fn an_origin_is_written_as_a_browser_writes_it() {
        let parts = |text: &str| {
            let origin: Origin = text.parse().unwrap();
            format!("{origin} {} {} {}", origin.authority(), origin.host(), origin.is_https())
        };
        assert_eq!(parts(" HTTPS://Sign.Example:443/ "), "https://sign.example sign.example sign.example true");
        assert_eq!(parts("https://desk:8443"), "https://desk:8443 desk:8443 desk true");
        assert_eq!(parts("http://localhost:8080"), "http://localhost:8080 localhost:8080 localhost false");
    }

    #[test]
    fn what_no_passkey_can_be_made_for_is_no_origin() {
        let refused = "sign.example http://sign.example http://a.localhost http://127.0.0.1 https://10.0.0.1 \
            https://[::1] https://0x7f https://sign.example/desk https://sign.example. https://a..example https:// \
            https://*.example https://sign.example:0 https://sign.example:65536 https://señal.example \
            https://ana:hunter2@sign.example https://sign.example?hunter2 https://sign.example#top";
        for text in refused.split_whitespace() {
            let refusal = text.parse::<Origin>().unwrap_err().to_string();
            assert!(refusal.contains("is not an origin") && !refusal.contains("hunter2"), "{refusal}");
        }
    }
}
