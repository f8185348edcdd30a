//! Webhooks. One is only ever a reason to look, so a replayed or a lost one changes no verdict.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::Sha256;
use ureq::http::HeaderMap;

use crate::{forge::api::Vendor, names::GitId};

pub struct WebhookSecret {
    vendor: Vendor,
    keyed: Hmac<Sha256>,
    /// The HMAC of the secret itself, which GitLab sends in place of a signature.
    of_itself: Vec<u8>,
}

/// Where a webhook suggests looking.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Hint {
    /// Its check may have been overwritten.
    pub commit: Option<GitId>,
    /// It may have been reviewed.
    pub request: Option<u64>,
    /// Whether the open requests may have changed in a way that the branches do not show.
    pub is_about_requests: bool,
}

impl WebhookSecret {
    pub fn new(vendor: Vendor, secret: &[u8]) -> Option<Self> {
        let keyed = Hmac::<Sha256>::new_from_slice(secret).ok().filter(|_| !secret.is_empty())?;
        Some(Self { vendor, of_itself: keyed.clone().chain_update(secret).finalize().into_bytes().to_vec(), keyed })
    }

    /// The comparison takes the same time wherever a guess is wrong.
    pub fn has_signed(&self, headers: &HeaderMap, body: &[u8]) -> bool {
        let header = |name: &str| headers.get(name).map(|value| value.as_bytes());
        let signature = match self.vendor {
            Vendor::GitLab => return header("x-gitlab-token").is_some_and(|token| self.gives(token, &self.of_itself)),
            Vendor::GitHub => header("x-hub-signature-256").and_then(|value| value.strip_prefix(b"sha256=")),
            Vendor::Gitea => header("x-gitea-signature").or_else(|| header("x-forgejo-signature")),
        };
        self.gives(body, &signature.and_then(from_hex).unwrap_or_default())
    }

    fn gives(&self, message: &[u8], tag: &[u8]) -> bool {
        self.keyed.clone().chain_update(message).verify_slice(tag).is_ok()
    }
}

impl Hint {
    pub fn of(body: &[u8]) -> Self {
        let event: Value = serde_json::from_slice(body).unwrap_or_default();
        let first = |places: &[&str]| places.iter().find_map(|place| event.pointer(place));
        let commit = first(&["/sha", "/check_run/head_sha", "/object_attributes/sha"]);
        let request = first(&["/pull_request/number", "/merge_request/iid", "/object_attributes/iid"]);
        Self {
            commit: commit.and_then(|commit| commit.as_str()?.parse().ok()),
            request: request.and_then(Value::as_u64),
            // Only a push, a status and a check run are known to leave them alone.
            is_about_requests: request.is_some() || first(&["/after", "/context", "/check_run"]).is_none(),
        }
    }
}

fn from_hex(text: &[u8]) -> Option<Vec<u8>> {
    let (pairs, []) = text.as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| u8::try_from(digit(high)? * 16 + digit(low)?).ok()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// The second case of RFC 4231.
    const MESSAGE: &[u8] = b"what do ya want for nothing?";
    const TAG: &str = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";

    fn passes(vendor: Vendor, name: &'static str, value: &str, body: &[u8]) -> bool {
        let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
        WebhookSecret::new(vendor, b"Jefe").unwrap().has_signed(&headers, body)
    }

    #[test]
    fn each_forge_proves_itself_only_in_its_own_way() {
        let ways = [
            (Vendor::GitHub, "x-hub-signature-256", format!("sha256={TAG}")),
            (Vendor::Gitea, "x-gitea-signature", TAG.into()),
            (Vendor::Gitea, "x-forgejo-signature", TAG.to_uppercase()),
            (Vendor::GitLab, "x-gitlab-token", "Jefe".into()),
        ];
        for (vendor, name, value) in &ways {
            for other in [Vendor::GitHub, Vendor::GitLab, Vendor::Gitea] {
                assert_eq!(passes(other, name, value, MESSAGE), other == *vendor, "{other} {name}");
            }
            assert_eq!(passes(*vendor, name, value, b"another body"), *vendor == Vendor::GitLab);
            assert!((0..value.len()).all(|length| !passes(*vendor, name, &value[..length], MESSAGE)));
            assert!(!passes(*vendor, name, &format!("{value}00"), MESSAGE));
        }
        assert!(WebhookSecret::new(Vendor::GitLab, b"").is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_other_spelling_of_a_signature_passes(at in 0..=TAG.len(), lost in 0..3_usize, added in "([0-9a-fA-F+]|[ -~]){0,2}") {
            let mut tag = TAG.to_owned();
            tag.replace_range(at..TAG.len().min(at + lost), &added);
            prop_assert_eq!(passes(Vendor::Gitea, "x-gitea-signature", &tag, MESSAGE), tag.eq_ignore_ascii_case(TAG));
        }
    }

    #[test]
    fn only_an_event_that_is_understood_spares_the_list_of_requests() {
        assert_eq!(Hint::of(br#"{"ref":"refs/heads/a","after":"0"}"#), Hint::default());
        let synchronized = Hint::of(br#"{"after":"0","pull_request":{"number":7}}"#);
        assert_eq!(synchronized, Hint { commit: None, request: Some(7), is_about_requests: true });
        assert!(Hint::of(b"payload=%7B").is_about_requests);
    }
}
