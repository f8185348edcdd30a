use std::{
    fmt,
    net::{Ipv4Addr, Ipv6Addr},
    str::FromStr,
};

use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Expected, Invalid};

/// The base address of an API: HTTPS, or plain HTTP to this machine. It has no user, query or fragment.
#[derive(Debug, Clone, PartialEq, Eq, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct ApiUrl {
    /// In lower case, and without its scheme's default port, so that equal origins are equal strings.
    origin: String,
    /// Empty, or with a leading slash and no trailing one.
    path: String,
    is_loopback: bool,
}

impl ApiUrl {
    pub fn origin(&self) -> &str {
        &self.origin
    }

    pub fn is_loopback(&self) -> bool {
        self.is_loopback
    }

    /// Whether an absolute address has this scheme, host and port.
    pub fn is_origin_of(&self, url: &str) -> bool {
        let without_query = url.split_once('?').map_or(url, |(start, _)| start);
        without_query.parse::<Self>().is_ok_and(|other| other.origin == self.origin)
    }
}

impl FromStr for ApiUrl {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim_ascii();
        // A user or a query may be a secret, so an address with either is not quoted.
        let shown = if text.contains(['@', '?']) { "..." } else { text };
        let malformed = || Invalid::new(shown, Expected::Address);
        let (scheme, rest) = text.split_once("://").ok_or_else(malformed)?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (scheme, authority) = (scheme.to_ascii_lowercase(), authority.to_ascii_lowercase());
        let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse::<u16>().map_err(|_| malformed())?)),
            None => (authority.as_str(), None),
        };
        let consists_of = |text: &str, more| text.chars().all(|c| c.is_ascii_alphanumeric() || str::contains(more, c));
        let ipv6 = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')?.parse::<Ipv6Addr>().ok());
        let is_name = !host.is_empty() && consists_of(host, ".-_");
        if !(is_name || ipv6.is_some()) || !consists_of(path, "/.-_~%:+") {
            return Err(malformed());
        }
        let is_loopback = host == "localhost"
            || host.parse::<Ipv4Addr>().is_ok_and(|address| address.is_loopback())
            || ipv6.is_some_and(|address| address.is_loopback());
        let default_port = match scheme.as_str() {
            "https" => 443,
            "http" if is_loopback => 80,
            _ => return Err(Invalid::new(shown, Expected::HttpsAddress)),
        };
        let port = port.filter(|&port| port != default_port).map(|port| format!(":{port}")).unwrap_or_default();
        Ok(Self { origin: format!("{scheme}://{host}{port}"), path: path.trim_end_matches('/').into(), is_loopback })
    }
}

impl fmt::Display for ApiUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::ApiUrl;

    #[test]
    fn plain_http_is_for_loopback_only() {
        for good in ["https://example.com/api/v4", "http://127.0.0.1:8080", "http://localhost/v1", "http://[::1]:1"] {
            assert_eq!(good.parse::<ApiUrl>().unwrap().to_string(), good);
        }
        for bad in ["http://example.com", "http://127.0.0.1.example.com", "http://[::2]", "ftp://localhost"] {
            assert!(bad.parse::<ApiUrl>().unwrap_err().to_string().contains("HTTPS"), "{bad}");
        }
    }

    #[test]
    fn an_address_with_a_secret_is_refused_and_not_quoted() {
        for bad in ["https://ana:hunter2@example.com", "http://localhost@example.com", "https://example.com/?hunter2"] {
            assert!(!bad.parse::<ApiUrl>().unwrap_err().to_string().contains("hunter2"), "{bad}");
        }
    }

    #[test]
    fn an_origin_is_a_scheme_a_host_and_a_port() {
        let api: ApiUrl = " HTTPS://Example.com:443/api/ ".parse().unwrap();
        assert_eq!(api.to_string(), "https://example.com/api");
        assert!(api.is_origin_of("https://example.com/repositories/7/pulls?page=2"));
        for other in ["https://example.com:444/api", "https://example.com.example.org/", "http://example.com/api", "/a"]
        {
            assert!(!api.is_origin_of(other), "{other}");
        }
    }
}
