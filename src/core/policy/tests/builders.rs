//! Builders for policies and keys. The program's tests of `admin` and `signer` compile this file too.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use ssh_key::public::{Ed25519PublicKey, KeyData, SkEd25519};

use crate::{
    names::{AccountId, Timestamp},
    policy::{Key, Policy},
};

/// Lines 1 and 2 of a policy.
pub const HEAD: &str = "schema = 1\nrepository = \"example/shop\"\n";

pub fn point(seed: u8) -> Ed25519PublicKey {
    ed25519_dalek::SigningKey::from_bytes(&[seed; 32]).verifying_key().into()
}

pub fn key(seed: u8) -> Key {
    KeyData::from(point(seed)).try_into().unwrap()
}

/// The point of `key(seed)`, as a token would present it.
pub fn token(seed: u8) -> Key {
    KeyData::from(SkEd25519::new(point(seed), "ssh:")).try_into().unwrap()
}

/// Four lines: the header, the identity, the roles and the key.
pub fn signer(identity: &str, roles: &str, key: impl std::fmt::Display) -> String {
    let roles: Vec<_> = roles.split_whitespace().collect();
    format!("[[signers]]\nidentity = \"{identity}\"\nroles = {roles:?}\npublic_key = \"{key}\"\n")
}

pub fn retired(key: &Key, valid_until: &str) -> String {
    format!("retired_keys = [{{ public_key = \"{key}\", valid_until = {valid_until} }}]\n")
}

pub fn policy(body: &str) -> Policy {
    Policy::parse(format!("{HEAD}{body}").as_bytes()).unwrap()
}

pub fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

pub fn ssh_keygen(folder: &Path, args: &[&str]) -> String {
    let output =
        Command::new("ssh-keygen").args(args).current_dir(folder).env_remove("SSH_AUTH_SOCK").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Makes `name` and `name.pub`, with no passphrase unless `options` give one.
pub fn generate(folder: &Path, name: &str, options: &[&str]) -> PathBuf {
    ssh_keygen(folder, &[&["-q", "-t", "ed25519", "-N", "", "-C", "a comment", "-f", name], options].concat());
    folder.join(name)
}

/// Lines 3 to 5 of a policy.
pub const FORGE: &str = "[forge]\nkind = 'GitHub'\nrepository_id = 42\n";
pub const COMMIT: &str = "1111111111111111111111111111111111111111";

/// Four lines: the header, the repository, the path and the commit.
pub fn workflow() -> String {
    format!("[forge.workflow]\nrepository = 'example/trust'\npath = '.github/workflows/ci.yml'\ncommit = '{COMMIT}'\n")
}

/// Four lines: the header, the identity, the roles and the account.
pub fn account(identity: &str, roles: &str, id: impl std::fmt::Display) -> String {
    let roles: Vec<_> = roles.split_whitespace().collect();
    format!("[[signers]]\nidentity = \"{identity}\"\nroles = {roles:?}\naccount = {id}\n")
}

pub fn id(number: u64) -> AccountId {
    number.to_string().parse().unwrap()
}
