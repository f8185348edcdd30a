//! Private keys as people hold them: in a file, behind a passphrase, in an agent or on a hardware token.
//!
//! Key files are used in process, and wiped from memory afterwards. The rest goes through `ssh-keygen`, or the
//! program that git has in its place.

mod error;
mod git_settings;
mod keygen;
mod source;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

pub use error::SignerError;
pub use git_settings::GitSettings;
use keygen::Keygen;
use source::KeyFile;
pub use source::{KeySource, read_public_key};
use ssh_key::{Certificate, Cipher, HashAlg, PrivateKey, PublicKey, SshSig};
use zeroize::Zeroizing;

use crate::policy::Key;

const PUBLIC_ENDING: &str = ".pub";
const CERTIFICATE_ENDING: &str = "-cert.pub";

/// Shows a prompt and returns the passphrase typed. It fails with `Interrupted` if the user gave up.
pub type Ask<'a> = dyn FnMut(&str) -> io::Result<Zeroizing<String>> + 'a;

/// A key that can be asked to sign.
pub struct SigningKey {
    public: Key,
    /// The form in which an agent may know it.
    certificate: Option<Box<Certificate>>,
    private: Option<(PathBuf, Box<PrivateKey>)>,
    /// The user named the public half, so an agent comes before a prompt for the passphrase.
    prefers_agent: bool,
    keygen: Keygen,
}

impl SigningKey {
    /// Finds the public half. Nothing is asked for until [`SigningKey::sign`].
    pub fn open(source: &KeySource) -> Result<Self, SignerError> {
        let (file, path) = match source {
            KeySource::Literal(public) => (KeyFile::Public(public.clone(), None), None),
            KeySource::Certified(public, certificate) => {
                (KeyFile::Public(public.clone(), Some(certificate.clone())), None)
            }
            KeySource::File(path) => (KeyFile::open(path)?, Some(path)),
        };
        let (public, certificate, private, prefers_agent) = match file {
            KeyFile::Private(public, private) => (public, None, path.cloned().zip(Some(private)), false),
            KeyFile::Public(public, certificate) => {
                let private = path.and_then(|path| private_beside(path, &public));
                (public, certificate, private, true)
            }
        };
        Ok(Self { public, certificate, private, prefers_agent, keygen: Keygen::default() })
    }

    /// Offers the caller's environment. `ssh-keygen` gets only what it needs, such as `PATH` and `SSH_AUTH_SOCK`.
    pub fn with_environment(mut self, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        self.keygen.pass_on(variables);
        self
    }

    pub fn public(&self) -> &Key {
        &self.public
    }

    /// Signs, and checks that the result is a valid signature by [`SigningKey::public`].
    pub fn sign(&self, namespace: &str, message: &[u8], ask: &mut Ask<'_>) -> Result<SshSig, SignerError> {
        let signature = match &self.private {
            None => self.delegate(None, namespace, message),
            Some((path, _)) if self.keygen.program.is_some() && self.prefers_agent => {
                let ending = if self.certificate.is_some() { CERTIFICATE_ENDING } else { PUBLIC_ENDING };
                self.delegate(Some(Path::new(&format!("{}{ending}", path.display()))), namespace, message)
            }
            Some((path, _)) if self.keygen.program.is_some() || self.public.is_hardware() => {
                self.delegate(Some(path), namespace, message)
            }
            Some((path, private)) if private.is_encrypted() => self.sign_locked(path, private, namespace, message, ask),
            Some((_, private)) => sign_in_process(private, namespace, message),
        }?;
        match PublicKey::from(self.public.data().clone()).verify(namespace, message, &signature) {
            Ok(()) => Ok(signature),
            Err(_) => Err(SignerError::WrongSignature(self.public.fingerprint())),
        }
    }

    fn delegate(&self, file: Option<&Path>, namespace: &str, message: &[u8]) -> Result<SshSig, SignerError> {
        let certified =
            self.certificate.as_ref().map(|it| it.to_openssh()).transpose().map_err(SignerError::Signing)?;
        let made = self.keygen.sign(
            &self.public,
            &certified.unwrap_or_else(|| self.public.to_string()),
            file,
            namespace,
            message,
        )?;
        // A signature does not cover the key that it names, so a certificate there can give way to its plain key.
        SshSig::new(self.public.data().clone(), made.namespace(), made.hash_alg(), made.signature().clone())
            .map_err(SignerError::Signing)
    }

    fn sign_locked(
        &self,
        path: &Path,
        locked: &PrivateKey,
        namespace: &str,
        message: &[u8],
        ask: &mut Ask<'_>,
    ) -> Result<SshSig, SignerError> {
        let by_agent = || self.delegate(None, namespace, message).ok();
        if let Some(signature) = self.prefers_agent.then(by_agent).flatten() {
            return Ok(signature);
        }
        let path = path.to_owned();
        match ask(&format!("Passphrase for {path:?}: ")) {
            Ok(passphrase) => match locked.decrypt(passphrase.as_bytes()) {
                Ok(private) => sign_in_process(&private, namespace, message),
                Err(ssh_key::Error::Crypto) if locked.cipher() != Cipher::TdesCbc => {
                    Err(SignerError::WrongPassphrase { path })
                }
                Err(_) => Err(SignerError::Undecryptable { path, cipher: locked.cipher() }),
            },
            Err(cause) => {
                let has_given_up = cause.kind() == io::ErrorKind::Interrupted;
                let by_askpass = || self.delegate(Some(&path), namespace, message).ok();
                let signature = (!self.prefers_agent && !has_given_up).then(by_agent).flatten();
                let signature = signature.or_else(|| (self.keygen.has_askpass() && !has_given_up).then(by_askpass)?);
                signature.ok_or(SignerError::NoPassphrase { path, cause })
            }
        }
    }
}

fn sign_in_process(private: &PrivateKey, namespace: &str, message: &[u8]) -> Result<SshSig, SignerError> {
    private.sign(namespace, HashAlg::Sha512, message).map_err(SignerError::Signing)
}

/// The file `NAME` beside `NAME.pub` or `NAME-cert.pub`, if it is the same key.
fn private_beside(public_file: &Path, public: &Key) -> Option<(PathBuf, Box<PrivateKey>)> {
    let name = public_file.file_name()?.to_str()?;
    let path = public_file.with_file_name(name.strip_suffix(CERTIFICATE_ENDING).or(name.strip_suffix(PUBLIC_ENDING))?);
    match KeyFile::open(&path) {
        Ok(KeyFile::Private(key, private)) if key == *public => Some((path, private)),
        _ => None,
    }
}
