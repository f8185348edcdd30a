//! Signing through `ssh-keygen -Y sign`, for keys that an agent or a hardware token holds.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use ssh_key::SshSig;

use super::{KeySource, SignerError};
use crate::{platform, policy::Key, text::single_spaced};

const AGENT: &str = "SSH_AUTH_SOCK";

/// What ssh-keygen needs to find its helpers and to ask for a PIN. It sees no other variable, so no token.
const PASSED_ON: &str = "PATH HOME TERM LANG DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR SSH_AUTH_SOCK \
    SSH_ASKPASS SSH_ASKPASS_REQUIRE SSH_SK_HELPER SSH_SK_PROVIDER SYSTEMROOT PROGRAMDATA USERPROFILE \
    USER APPDATA LOCALAPPDATA XDG_CONFIG_HOME DBUS_SESSION_BUS_ADDRESS WSL_INTEROP";

#[derive(Default)]
pub struct Keygen {
    /// Git's `gpg.ssh.program`, which takes the same arguments.
    pub program: Option<PathBuf>,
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

    /// With no terminal, `ssh-keygen` can still have a passphrase asked for.
    pub(crate) fn has_askpass(&self) -> bool {
        self.environment.contains_key(&OsString::from("SSH_ASKPASS"))
    }

    /// Runs git's `gpg.ssh.defaultKeyCommand`, whose first line of output is the key.
    pub fn default_key(&self, command: &str) -> Result<KeySource, SignerError> {
        let words = shlex::split(command).unwrap_or_default();
        let (program, arguments) =
            words.split_first().ok_or_else(|| SignerError::KeyCommand("it is no command".into()))?;
        let output = self
            .run(Command::new(program).args(arguments))
            .map_err(|cause| SignerError::KeyCommand(cause.to_string()))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        match printed.lines().next().filter(|_| output.status.success()).and_then(KeySource::literal) {
            Some(key) => key.map_err(|cause| SignerError::KeyCommand(cause.to_string())),
            None => Err(SignerError::KeyCommand(format!("it gave no key, and said {:?}", complaint(&output)))),
        }
    }

    /// Signs with the key that `handle` refers to, or else with the agent, which knows it as the line `known_as`.
    pub fn sign(
        &self,
        key: &Key,
        known_as: &str,
        handle: Option<&Path>,
        namespace: &str,
        message: &[u8],
    ) -> Result<SshSig, SignerError> {
        if handle.is_none() && self.program.is_none() && !self.has_agent() {
            return Err(SignerError::NoAgent(key.fingerprint()));
        }
        let scratch = platform::private_folder().map_err(SignerError::Scratch)?;
        let [public_file, message_file, signature_file] =
            ["key.pub", "message", "message.sig"].map(|name| scratch.path().join(name));
        fs::write(&public_file, format!("{known_as}\n")).map_err(SignerError::Scratch)?;
        fs::write(&message_file, message).map_err(SignerError::Scratch)?;

        let program = self.program.clone().unwrap_or_else(|| "ssh-keygen".into());
        let mut command = Command::new(&program);
        command.args(["-Y", "sign", "-n", namespace, "-f"]);
        match handle {
            Some(handle) => command.arg(handle),
            None => command.arg(&public_file).arg("-U"),
        };
        let output = self.run(command.arg(&message_file));
        let output = output.map_err(|cause| SignerError::NoKeygen { program: program.clone(), cause })?;
        if !output.status.success() {
            return Err(SignerError::Keygen { program, fingerprint: key.fingerprint(), said: complaint(&output) });
        }
        let signature = fs::read(signature_file).ok().and_then(|armor| SshSig::from_pem(armor).ok());
        signature.ok_or_else(|| SignerError::WrongSignature(key.fingerprint()))
    }

    /// OpenSSH asks at the terminal only if that is its input. Any other input must not keep it waiting.
    fn run(&self, command: &mut Command) -> io::Result<Output> {
        let input = if io::stdin().is_terminal() { Stdio::inherit() } else { Stdio::null() };
        command.stdin(input).env_clear().envs(&self.environment).output()
    }
}

fn complaint(output: &Output) -> String {
    single_spaced(&String::from_utf8_lossy(&output.stderr))
}
