use std::{fmt, str::FromStr};

use ureq::http::HeaderValue;
use zeroize::Zeroizing;

/// A credential. It has no text form: it leaves only as a header.
#[derive(Clone)]
pub struct Token(Zeroizing<String>);

impl Token {
    /// Always gives one, since a token is visible ASCII.
    pub(super) fn header(&self, prefix: &str) -> Option<HeaderValue> {
        let mut value = HeaderValue::from_str(&Zeroizing::new(format!("{prefix}{}", *self.0))).ok()?;
        value.set_sensitive(true);
        Some(value)
    }

    /// A server may quote the token back.
    pub(super) fn redact(&self, text: &str) -> String {
        text.replace(self.0.as_str(), "[token]")
    }

    /// Leaves a placeholder alone: local servers take any key, and one such as `x` is part of many words.
    pub(crate) fn redact_prose(&self, text: &str) -> String {
        const SHORTEST_REAL: usize = 12;
        if self.0.len() < SHORTEST_REAL { text.into() } else { self.redact(text) }
    }
}

impl FromStr for Token {
    type Err = &'static str;

    /// Space around it is dropped: a pasted secret often ends in a newline.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim_ascii() {
            "" => Err("the token is empty"),
            token if token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Self(Zeroizing::new(token.into()))),
            _ => Err("the token holds a space, or a character that is not ASCII"),
        }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[token]")
    }
}
