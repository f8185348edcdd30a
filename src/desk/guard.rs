//! What every request must pass, and what every response carries.

use std::{
    hash::Hash,
    net::{IpAddr, Ipv6Addr, SocketAddr},
    num::NonZeroU32,
    sync::LazyLock,
};

use axum::{
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header, request::Parts},
    response::Response,
};
use governor::{DefaultKeyedRateLimiter, Quota};

use super::site::Site;
use crate::names::{Identity, Origin};

/// The branch's text is on every page, and a script injected there could have anything signed.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const HEADERS: [(&str, &str); 8] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    // Under `no-referrer` a browser would leave the origin out of a POST.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // A browser heeds it only over HTTPS.
    ("strict-transport-security", "max-age=31536000"),
    ("cache-control", "no-store"),
];
/// How many addresses or people are remembered before those that have gone quiet are forgotten.
const MAX_REMEMBERED: usize = 10_000;

pub static REQUESTS: Rate<IpAddr> = Rate(LazyLock::new(|| per_minute(12_000, 1_000)));
pub static HOOKS: Rate<IpAddr> = Rate(LazyLock::new(|| per_minute(600, 300)));
/// Forms that can be sent before logging in.
pub static PUBLIC_FORMS: Rate<IpAddr> = Rate(LazyLock::new(|| per_minute(120, 120)));
pub static FORMS: Rate<Identity> = Rate(LazyLock::new(|| per_minute(120, 60)));
/// Audits of a range, which cost what the range holds.
pub static AUDITS: Rate<Identity> = Rate(LazyLock::new(|| per_minute(30, 15)));

pub struct Rate<K: Hash + Eq + Clone>(LazyLock<DefaultKeyedRateLimiter<K>>);

impl<K: Hash + Eq + Clone> Rate<K> {
    pub fn admit(&self, key: &K) -> Result<(), StatusCode> {
        if self.0.len() > MAX_REMEMBERED {
            self.0.retain_recent();
        }
        self.0.check_key(key).map_err(|_| StatusCode::TOO_MANY_REQUESTS)
    }
}

fn per_minute<K: Hash + Eq + Clone>(steady: u32, at_once: u32) -> DefaultKeyedRateLimiter<K> {
    let [steady, at_once] = [steady, at_once].map(|count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN));
    DefaultKeyedRateLimiter::keyed(Quota::per_minute(steady).allow_burst(at_once))
}

/// The origin that a browser's request is for. Another name for this server may be an attacker's, and so may another
/// origin's form.
pub fn origin_of(site: &Site, request: &Parts) -> Result<Origin, StatusCode> {
    let origin = sole(&request.headers, header::HOST).and_then(|host| site.origin_of(host));
    let origin = origin.ok_or(StatusCode::MISDIRECTED_REQUEST)?;
    let only_reads = [Method::GET, Method::HEAD].contains(&request.method);
    let is_own = sole(&request.headers, header::ORIGIN) == Some(origin.as_str());
    if only_reads || is_own { Ok(origin) } else { Err(StatusCode::FORBIDDEN) }
}

/// Whom a request is counted against. A peer on this machine or its private network is taken for the proxy, which
/// puts its client last in `X-Forwarded-For`.
pub fn client_of(request: &Parts) -> IpAddr {
    let peer = request.extensions.get::<SocketAddr>().map_or(Ipv6Addr::LOCALHOST.into(), |it| it.ip().to_canonical());
    let is_proxy = match peer {
        IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
        IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
    };
    let last = request.headers.get_all("x-forwarded-for").iter().next_back().filter(|_| is_proxy);
    let forwarded = last.and_then(|value| value.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    match forwarded.unwrap_or(peer).to_canonical() {
        // One client has a whole /64.
        IpAddr::V6(client) => Ipv6Addr::from_bits(client.to_bits() & (u128::MAX << 64)).into(),
        client => client,
    }
}

pub async fn protect(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("5"));
    }
    response
}

fn sole(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use axum::http::Request;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn client(peer: [u8; 4], lines: &[String]) -> IpAddr {
        let request = Request::builder().extension(SocketAddr::from((peer, 1)));
        let request = lines.iter().fold(request, |request, line| request.header("x-forwarded-for", line));
        client_of(&request.body(()).unwrap().into_parts().0)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn only_what_the_proxy_adds_names_the_client(
            mut lines in vec(r"(([0-9]{1,3}\.){3}[0-9]|::1|[ -~]|,){0,6}", 0..3),
            added: [u8; 4],
        ) {
            let stranger = [192, 0, 2, 1];
            prop_assert_eq!(client(stranger, &lines), IpAddr::from(stranger));
            let claimed = lines.pop().map(|line| line + ", ").unwrap_or_default();
            lines.push(format!("{claimed}{}", IpAddr::from(added)));
            prop_assert_eq!(client([127, 0, 0, 1], &lines), IpAddr::from(added));
        }
    }
}
