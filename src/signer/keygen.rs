//! Signing through `ssh-keygen -Y sign`, for keys that an agent or a hardware token holds.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::Path,
    process::{Command, Stdio},
};

use ssh_key::SshSig;

use super::SignerError;
use crate::policy::Key;

const AGENT: &str = "SSH_AUTH_SOCK";

/// What ssh-keygen needs to find its helpers and to ask for a PIN. It sees no other variable, so no token.
const PASSED_ON: &str = "PATH HOME TERM LANG DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR SSH_AUTH_SOCK \
    SSH_ASKPASS SSH_ASKPASS_REQUIRE SSH_SK_HELPER SSH_SK_PROVIDER SYSTEMROOT PROGRAMDATA USERPROFILE";

#[derive(Default)]
pub struct Keygen {
    environment: BTreeMap<OsString, OsString>,
}

impl Keygen {
    pub(crate) fn pass_on(&mut self, variables: impl IntoIterator<Item = (OsString, OsString)>) {
        let needed = |name: &OsString| PASSED_ON.split(' ').any(|known| name.eq_ignore_ascii_case(known));
        self.environment.extend(variables.into_iter().filter(|(name, _)| needed(name)));
    }

    /// On Windows the agent listens at a fixed name, and needs no variable.
    pub(crate) fn has_agent(&self) -> bool {
        cfg!(windows) || self.environment.get(&OsString::from(AGENT)).is_some_and(|socket| !socket.is_empty())
    }

    /// Signs with the hardware key that `handle` refers to, or else with the agent.
    pub fn sign(
        &self,
        key: &Key,
        handle: Option<&Path>,
        namespace: &str,
        message: &[u8],
    ) -> Result<SshSig, SignerError> {
        if handle.is_none() && !self.has_agent() {
            return Err(SignerError::NoAgent(key.fingerprint()));
        }
        let scratch = tempfile::tempdir().map_err(SignerError::Scratch)?;
        let [public_file, message_file, signature_file] =
            ["key.pub", "message", "message.sig"].map(|name| scratch.path().join(name));
        fs::write(&public_file, format!("{key}\n")).map_err(SignerError::Scratch)?;
        fs::write(&message_file, message).map_err(SignerError::Scratch)?;

        let mut command = Command::new("ssh-keygen");
        command.args(["-Y", "sign", "-q", "-n", namespace, "-f"]);
        match handle {
            Some(handle) => command.arg(handle),
            None => command.arg(&public_file).arg("-U"),
        };
        // It asks for a PIN on the terminal. With no terminal it turns to its input, which must not keep it waiting.
        command.arg(&message_file).stdin(Stdio::null()).env_clear().envs(&self.environment);
        let output = command.output().map_err(SignerError::NoKeygen)?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
            return Err(SignerError::Keygen { fingerprint: key.fingerprint(), said });
        }
        let signature = fs::read(signature_file).ok().and_then(|armor| SshSig::from_pem(armor).ok());
        signature.ok_or_else(|| SignerError::WrongSignature(key.fingerprint()))
    }
}
