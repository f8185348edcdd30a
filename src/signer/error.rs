use std::{io, path::PathBuf};

use crate::policy::{Fingerprint, KeyError};

/// Why a key could not be read or could not sign. No message holds key material or a passphrase.
#[derive(Debug, thiserror::Error)]
pub enum SignerError {
    #[error("cannot read the key {path:?}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("the key's path looks like the text of a key; save the key to a file and give that file's path")]
    KeyAsPath,
    #[error("{path:?} is too large to be a key")]
    TooLarge { path: PathBuf },
    #[error("{path:?}: {cause}")]
    BadKey { path: PathBuf, cause: KeyError },
    #[error(
        "{path:?} is a damaged OpenSSH private key; if it came from a variable, check that its line breaks survived"
    )]
    Damaged { path: PathBuf },
    #[error("{path:?} is a PEM key; convert a copy to OpenSSH's format with `ssh-keygen -p -f COPY`")]
    Pem { path: PathBuf },
    #[error("{path:?} is a PuTTY key; convert it with `puttygen KEY.ppk -O private-openssh-new -o NEW_FILE`")]
    Putty { path: PathBuf },
    #[error("git's user.signingkey: {0}")]
    GitConfig(String),
    #[error("wrong passphrase for {path:?}")]
    WrongPassphrase { path: PathBuf },
    #[error(
        "cannot decrypt {path:?}, which uses {cipher}; load it into ssh-agent with `ssh-add`, and give its .pub file"
    )]
    Undecryptable { path: PathBuf, cipher: ssh_key::Cipher },
    #[error("{path:?} needs a passphrase and none was given ({cause}); use a terminal, or load the key with `ssh-add`")]
    NoPassphrase { path: PathBuf, cause: io::Error },
    #[error("only the public half of {0} is at hand and there is no ssh-agent; give the private key's file")]
    NoAgent(Fingerprint),
    #[error("git's gpg.ssh.defaultKeyCommand: {0}")]
    KeyCommand(String),
    #[error("cannot run {}, which signs with an agent or a hardware key: {cause}", program.display())]
    NoKeygen { program: PathBuf, cause: io::Error },
    #[error("{} could not sign with {fingerprint}: {said:?}", program.display())]
    Keygen { program: PathBuf, fingerprint: Fingerprint, said: String },
    #[error("cannot use a temporary folder for ssh-keygen: {0}")]
    Scratch(io::Error),
    #[error("cannot sign: {0}")]
    Signing(ssh_key::Error),
    #[error("the signature that was made is not a valid one by {0}")]
    WrongSignature(Fingerprint),
}

impl From<SignerError> for countersign_repo::Error {
    fn from(cause: SignerError) -> Self {
        Self::cannot(cause)
    }
}
