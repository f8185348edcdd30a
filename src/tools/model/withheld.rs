//! What is never sent.

use std::fmt;

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::SerializeDisplay;

use crate::{language::phrase, names::RepoPath, runner};

/// Each is a whole file or folder name, or what comes before its first dot.
const SECRET_NAMES: [&str; 22] = [
    ".aws",
    ".docker",
    ".env",
    ".envrc",
    ".git-credentials",
    ".gnupg",
    ".htpasswd",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".secrets",
    ".ssh",
    "credentials",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "kubeconfig",
    "secret",
    "secrets",
];
const SECRET_EXTENSIONS: [&str; 14] =
    ["asc", "env", "gpg", "jks", "kdbx", "key", "keystore", "p12", "p8", "pem", "pfx", "ppk", "tfstate", "tfvars"];
/// How the tokens of well-known services start.
const TOKEN_STARTS: [&str; 17] = [
    "AIza",
    "AKIA",
    "ASIA",
    "gho_",
    "ghp_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "hf_",
    "npm_",
    "pypi-",
    "rk_live_",
    "sk-",
    "sk_live_",
    "xoxb-",
    "xoxp-",
];
const SHORTEST_TOKEN: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Withheld {
    pub path: RepoPath,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, JsonSchema)]
#[schemars(with = "String")]
pub enum Reason {
    Ignored,
    SecretName,
    SecretContent,
    NotText,
    TooLarge,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ignored => phrase("model.ignored"),
            Self::SecretName => phrase("model.secret-name"),
            Self::SecretContent => phrase("model.secret-content"),
            Self::NotText => phrase("model.not-text"),
            Self::TooLarge => phrase("model.too-large"),
        })
    }
}

impl Reason {
    /// Why no part of this file may be sent, if there is a reason.
    pub fn against(path: &RepoPath, content: &[u8]) -> Option<Self> {
        let tests = [
            (Self::SecretName, path.components().any(is_secret_name)),
            (Self::SecretContent, runner::holds_credential(content) || holds_token(content)),
            // That includes UTF-16, in which a key would not be recognised.
            (Self::NotText, content.contains(&0)),
        ];
        tests.into_iter().find_map(|(reason, holds)| holds.then_some(reason))
    }
}

fn is_secret_name(name: &[u8]) -> bool {
    let name = name.to_str_lossy().to_ascii_lowercase();
    let starts = |stem: &&str| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    SECRET_NAMES.iter().any(starts) || name.rsplit_once('.').is_some_and(|(_, end)| SECRET_EXTENSIONS.contains(&end))
}

fn holds_token(content: &[u8]) -> bool {
    content.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte)).any(|word| {
        word.len() >= SHORTEST_TOKEN
            && TOKEN_STARTS.iter().any(|start| word.starts_with_str(start))
            && word.iter().any(u8::is_ascii_digit)
    })
}
