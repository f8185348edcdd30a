use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde_with::SerializeDisplay;

use super::{Digest, Expected, Invalid};

/// Eight characters of Crockford's base 32, such as `K7M2-QX4P`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, SerializeDisplay, JsonSchema)]
#[schemars(with = "String")]
pub struct ApprovalCode(String);

impl ApprovalCode {
    pub fn of(digest: Digest) -> Self {
        const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
        Self(digest.as_bytes().iter().take(8).map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect())
    }
}

impl FromStr for ApprovalCode {
    type Err = Invalid;

    /// As people type it: in any case, with or without the hyphen, and with O for 0 or I and L for 1.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let code =
            text.to_ascii_uppercase().replace(['-', ' ', '\r', '\n'], "").replace('O', "0").replace(['I', 'L'], "1");
        let is_code = code.len() == 8 && code.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_code { Ok(Self(code)) } else { Err(Invalid::new(text, Expected::ApprovalCode)) }
    }
}

impl fmt::Display for ApprovalCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, second) = self.0.split_at(4);
        write!(f, "{first}-{second}")
    }
}
