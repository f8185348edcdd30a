//! Keeps credentials away from the commands of a plan, which run the candidate's code.

use std::{ffi::OsString, fs::File, io::Read, path::Path};

use bstr::ByteSlice;

/// Ways to reach a signing agent or a password prompt, and files through which one CI step steers the next.
const CHANNELS: [&str; 14] = [
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "GPG_AGENT_INFO",
    "GPG_TTY",
    "GNUPGHOME",
    "GNOME_KEYRING_CONTROL",
    "DBUS_SESSION_BUS_ADDRESS",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GITHUB_ENV",
    "GITHUB_PATH",
    "GITHUB_OUTPUT",
    "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY",
];
const CI_TOKENS: [&str; 17] = [
    "GITHUB_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITLAB_TOKEN",
    "CI_JOB_TOKEN",
    "CI_BUILD_TOKEN",
    "CI_REGISTRY_PASSWORD",
    "CI_DEPLOY_PASSWORD",
    "CI_DEPENDENCY_PROXY_PASSWORD",
    "CI_REPOSITORY_URL",
    "SYSTEM_ACCESSTOKEN",
    "BUILDKITE_AGENT_ACCESS_TOKEN",
    "BITBUCKET_STEP_OIDC_TOKEN",
    "CIRCLE_OIDC_TOKEN",
    "CIRCLE_OIDC_TOKEN_V2",
    "SIGSTORE_ID_TOKEN",
];
const FORBIDDEN_PREFIXES: [&str; 6] =
    ["COUNTERSIGN_", "ACTIONS_", "CI_JOB_JWT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "VSCODE_GIT_"];
/// Words that mark a secret only when they stand alone: `KEY`, but not `MONKEY`.
const SECRET_WORDS: [&str; 8] = ["KEY", "KEYS", "KEYFILE", "PASS", "PAT", "JWT", "CREDS", "AUTHORIZATION"];
/// Words that mark a secret even at the end of a longer one, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 13] = [
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "CREDENTIALS",
    "APIKEY",
    "ACCESSKEY",
    "SECRETKEY",
    "PRIVATEKEY",
    "SIGNINGKEY",
];
/// PEM and PGP armour, PuTTY's and age's formats, and an OpenSSH key in base64 without and with its armour.
const PRIVATE_KEY_MARKS: [&str; 6] = [
    "PRIVATE KEY-----",
    "PRIVATE KEY BLOCK-----",
    "PuTTY-User-Key-File-",
    "AGE-SECRET-KEY-1",
    "b3BlbnNzaC1rZXktdjE",
    "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEUg",
];
const KEY_HEADER_BYTES: u64 = 64;
/// A shorter value is a placeholder, and could be part of another variable by chance.
const MIN_TOKEN_BYTES: usize = 20;

/// An environment, less its credentials.
pub struct Scrubbed {
    pub kept: Vec<(OsString, OsString)>,
    /// The names of the variables that were taken out, sorted.
    pub removed: Vec<String>,
}

/// Takes out every variable that is, or looks like, a credential. `keep` names those that only look like one by
/// their name, or are the path of a private key: it cannot keep an agent's socket, a CI token or a private key.
pub fn scrub(environment: impl IntoIterator<Item = (OsString, OsString)>, keep: &[String]) -> Scrubbed {
    let environment: Vec<_> = environment.into_iter().collect();
    let capitals = |name: &OsString| name.to_string_lossy().to_ascii_uppercase();
    let tokens: Vec<OsString> = environment
        .iter()
        .filter(|(name, value)| CI_TOKENS.contains(&&*capitals(name)) && value.len() >= MIN_TOKEN_BYTES)
        .map(|(_, value)| value.clone())
        .collect();
    let (kept, removed): (Vec<_>, Vec<_>) = environment.into_iter().partition(|(name, value)| {
        let (is_wanted, name) = (keep.iter().any(|wanted| name == wanted.as_str()), capitals(name));
        let (path, value) = (Path::new(value), value.as_encoded_bytes());
        let holds_secret =
            holds_credential(value) || tokens.iter().any(|token| value.contains_str(token.as_encoded_bytes()));
        !is_forbidden(&name) && !holds_secret && (is_wanted || !(sounds_secret(&name) || is_private_key(path)))
    });
    let mut removed: Vec<String> = removed.iter().map(|(name, _)| name.to_string_lossy().into_owned()).collect();
    removed.sort();
    Scrubbed { kept, removed }
}

/// The name of a variable that holds a private key, names the file of one, or leads to an SSH agent.
pub fn key_variable(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Option<String> {
    let mut variables = environment.into_iter().map(|(name, value)| (name.to_string_lossy().into_owned(), value));
    let found = variables.find(|(name, value)| {
        (name.eq_ignore_ascii_case("SSH_AUTH_SOCK") && !value.is_empty())
            || PRIVATE_KEY_MARKS.iter().any(|mark| value.as_encoded_bytes().contains_str(mark))
            || is_private_key(Path::new(value))
    });
    found.map(|(name, _)| name)
}

/// Whether the file starts as a private key does.
pub fn is_private_key(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(KEY_HEADER_BYTES).read_to_end(&mut start)).is_ok()
        && PRIVATE_KEY_MARKS.iter().any(|mark| start.contains_str(mark))
}

/// Whether it holds a private key or a JSON Web Token.
pub fn holds_credential(text: &[u8]) -> bool {
    PRIVATE_KEY_MARKS.iter().any(|mark| text.contains_str(mark)) || holds_jwt(text)
}

fn is_forbidden(name: &str) -> bool {
    CHANNELS.contains(&name)
        || CI_TOKENS.contains(&name)
        || FORBIDDEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.contains("ASKPASS")
        || name.ends_with("_AUTH_SOCK")
}

fn sounds_secret(name: &str) -> bool {
    let is_secret = |word: &str| SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end));
    name.split(|c: char| !c.is_ascii_alphabetic()).any(is_secret)
        || ["_AUTH", "_AUTH_CONFIG", "_PWD"].iter().any(|end| name.ends_with(end))
}

/// A JSON Web Token is base64url parts joined by dots, of which the first two are JSON objects.
fn holds_jwt(value: &[u8]) -> bool {
    value.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte)).any(|word| {
        word.find("eyJ")
            .and_then(|header| word[header..].split_once_str(".eyJ"))
            .is_some_and(|(_, rest)| rest.contains(&b'.'))
    })
}
