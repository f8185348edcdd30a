//! The settings with which `git commit -S` signs. No branch can change them.

use std::{ffi::OsString, path::Path};

use super::{KeySource, SignerError, SigningKey, keygen::Keygen};
use crate::git::{self, Repo};

const KEY: &str = "user.signingkey";
const KEY_COMMAND: &str = "gpg.ssh.defaultKeyCommand";

pub struct GitSettings {
    key: Option<String>,
    key_command: Option<String>,
    program: Option<String>,
}

impl GitSettings {
    pub fn of(repo: &Repo) -> git::Result<Self> {
        let [key, key_command, program] = repo.user_settings([KEY, KEY_COMMAND, "gpg.ssh.program"])?;
        Ok(Self { key, key_command, program })
    }

    /// The setting that names an SSH key, or a way to find one.
    pub fn that_names_a_key(&self) -> Option<&'static str> {
        match &self.key {
            Some(key) => KeySource::from_git_config(key, Some(Path::new(""))).is_ok().then_some(KEY),
            None => self.key_command.as_ref().map(|_| KEY_COMMAND),
        }
    }

    /// The key in the file that was `named`, or else git's. `None` if git has none.
    pub fn open(
        &self,
        named: Option<&Path>,
        home: Option<&Path>,
        environment: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Option<SigningKey>, SignerError> {
        let mut keygen = Keygen::default();
        keygen.pass_on(environment);
        let source = match (named, &self.key, &self.key_command) {
            (Some(path), ..) => KeySource::File(path.into()),
            (None, Some(key), _) => KeySource::from_git_config(key, home)?,
            (None, None, Some(command)) => keygen.default_key(command)?,
            (None, None, None) => return Ok(None),
        };
        let key = SigningKey::open(&source)?;
        // A program that keeps its own keys knows nothing of a private file that git was not told of.
        let program = self.program.as_deref().filter(|_| named.is_none() || key.private.is_none());
        keygen.program =
            program.map(|it| it.strip_prefix("~/").zip(home).map_or(it.into(), |(rest, home)| home.join(rest)));
        Ok(Some(SigningKey { keygen, ..key }))
    }
}
