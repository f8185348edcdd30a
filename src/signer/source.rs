//! Where a key is named, and what its file holds.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use ssh_key::{Certificate, PrivateKey};
use zeroize::Zeroizing;

use super::SignerError;
use crate::policy::{Key, KeyError};

/// Five times the size of the largest RSA key that OpenSSH makes.
const MAX_BYTES: usize = 64 << 10;

/// How a user names a signing key. It has no `Debug`, since a path given by mistake may be the key itself.
#[derive(Clone, PartialEq, Eq)]
pub enum KeySource {
    /// A private key, or a `.pub` file whose key is held by an agent or by the private file beside it.
    File(PathBuf),
    /// A public key that an agent holds.
    Literal(Key),
    /// The same, given as a certificate. Only its key matters: the policy says whose that is.
    Certified(Key, Box<Certificate>),
}

impl KeySource {
    /// Reads the value of git's `user.signingkey`.
    pub fn from_git_config(value: &str, home: Option<&Path>) -> Result<Self, SignerError> {
        let value = value.trim();
        let refuse = |cause: &str| SignerError::GitConfig(cause.to_owned());
        if let Some(literal) = Self::literal(value) {
            return literal.map_err(|error| refuse(&error.to_string()));
        }
        if let Some(rest) = value.strip_prefix("~/") {
            let home = home.ok_or_else(|| refuse("it starts with ~, but the home folder is unknown"))?;
            return Ok(Self::File(home.join(rest)));
        }
        if value.is_empty() {
            return Err(refuse("it is empty"));
        }
        let id = value.trim_start_matches("0x").trim_end_matches('!');
        if matches!(id.len(), 8 | 16 | 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(refuse("it names a GPG key, and Countersign signs with SSH keys; give one with --key"));
        }
        Ok(Self::File(value.into()))
    }

    /// `None` unless `text` is meant as a public key or a certificate.
    pub(super) fn literal(text: &str) -> Option<Result<Self, KeyError>> {
        let line = text.strip_prefix("key::").or_else(|| text.contains(" AAAA").then_some(text))?;
        Some(match certified(line) {
            Some((key, certificate)) => Ok(Self::Certified(key, certificate)),
            None => line.parse().map(Self::Literal),
        })
    }
}

/// Reads a `.pub` file, and refuses a private key.
pub fn read_public_key(path: &Path) -> Result<Key, SignerError> {
    public_key(path, &read(path)?)
}

pub(super) enum KeyFile {
    Public(Key, Option<Box<Certificate>>),
    Private(Key, Box<PrivateKey>),
}

impl KeyFile {
    pub fn open(path: &Path) -> Result<Self, SignerError> {
        let bytes = read(path)?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let path = path.to_owned();
        if text.contains_str("OPENSSH PRIVATE KEY") {
            let Ok(private) = PrivateKey::from_openssh(&*trim_lines(text)) else {
                return Err(SignerError::Damaged { path });
            };
            return match Key::try_from(private.public_key().key_data().clone()) {
                Ok(public) => Ok(Self::Private(public, Box::new(private))),
                Err(unfit) => Err(SignerError::BadKey { path, cause: unfit.into() }),
            };
        }
        if text.starts_with(b"PuTTY-User-Key-File") {
            return Err(SignerError::Putty { path });
        }
        if text.contains_str("PRIVATE KEY-----") {
            return Err(SignerError::Pem { path });
        }
        match text.to_str().ok().and_then(certified) {
            Some((key, certificate)) => Ok(Self::Public(key, Some(certificate))),
            None => public_key(&path, text).map(|key| Self::Public(key, None)),
        }
    }
}

fn certified(line: &str) -> Option<(Key, Box<Certificate>)> {
    let certificate = Certificate::from_openssh(line.trim()).ok()?;
    Some((certificate.public_key().clone().try_into().ok()?, Box::new(certificate)))
}

/// A key pasted into a CI setting often gains an indent or trailing spaces.
fn trim_lines(text: &[u8]) -> Zeroizing<Vec<u8>> {
    let lines: Vec<_> = text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect();
    Zeroizing::new(lines.join(&b'\n'))
}

fn public_key(path: &Path, bytes: &[u8]) -> Result<Key, SignerError> {
    // Lossy, because a key's comment may be in any encoding.
    let text = Zeroizing::new(String::from_utf8_lossy(bytes).into_owned());
    text.parse().map_err(|cause| SignerError::BadKey { path: path.to_owned(), cause })
}

fn read(path: &Path) -> Result<Zeroizing<Vec<u8>>, SignerError> {
    // Room for all of it from the start: growing would leave copies of the key behind.
    let mut bytes = Zeroizing::new(Vec::with_capacity(2 * MAX_BYTES));
    match File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(length) if length > MAX_BYTES => Err(SignerError::TooLarge { path: path.to_owned() }),
        Ok(_) => Ok(bytes),
        Err(_) if may_be_key_text(path) => Err(SignerError::KeyAsPath),
        Err(cause) => Err(SignerError::Unreadable { path: path.to_owned(), cause }),
    }
}

/// Catches `--key "$KEY"`, also where the variable holds the key in base64 or on one line.
fn may_be_key_text(path: &Path) -> bool {
    let text = path.as_os_str().as_encoded_bytes();
    text.len() > 250 || text.contains(&b'\n') || text.contains_str("PRIVATE KEY") || text.contains_str(" AAAA")
}
