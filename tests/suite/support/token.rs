//! A FIDO token in software, after OpenSSH's PROTOCOL.u2f and PROTOCOL.sshsig.

use base64::{Engine, engine::general_purpose::STANDARD};
use sha2::{Digest, Sha256, Sha512};

use super::Envelope;

const SECRET: [u8; 32] = [7; 32];
const APPLICATION: &[u8] = b"ssh:";

#[derive(Clone, Copy)]
pub enum Token {
    Ed25519,
    Ecdsa,
}

impl Token {
    pub const TOUCHED: u8 = 1;

    pub fn public_key(self) -> String {
        format!("{} {}", self.algorithm(), STANDARD.encode(self.key_bytes()))
    }

    pub fn sign(self, payload: impl ToString, flags: u8) -> Envelope {
        let unsigned = Envelope::unsigned(payload);
        Envelope { signature: Some(self.signature_in("countersign", &unsigned.message(), flags)), ..unsigned }
    }

    pub fn signature_in(self, namespace: &str, message: &str, flags: u8) -> String {
        let data = signed_data(namespace, message);
        let trailer = [flags, 0, 0, 0, 1];
        let signed = [&Sha256::digest(APPLICATION)[..], &trailer, &Sha256::digest(data)].concat();
        let signature = [&strings(&[self.algorithm().as_bytes(), &self.sign_bytes(&signed)])[..], &trailer].concat();
        armor(&self.key_bytes(), namespace, &signature)
    }

    fn algorithm(self) -> &'static str {
        match self {
            Self::Ed25519 => "sk-ssh-ed25519@openssh.com",
            Self::Ecdsa => "sk-ecdsa-sha2-nistp256@openssh.com",
        }
    }

    fn key_bytes(self) -> Vec<u8> {
        let key = match self {
            Self::Ed25519 => strings(&[ed25519_dalek::SigningKey::from_bytes(&SECRET).verifying_key().as_bytes()]),
            Self::Ecdsa => strings(&[b"nistp256", ecdsa_key().verifying_key().to_sec1_point(false).as_bytes()]),
        };
        [strings(&[self.algorithm().as_bytes()]), key, strings(&[APPLICATION])].concat()
    }

    fn sign_bytes(self, bytes: &[u8]) -> Vec<u8> {
        match self {
            Self::Ed25519 => {
                ed25519_dalek::Signer::sign(&ed25519_dalek::SigningKey::from_bytes(&SECRET), bytes).to_bytes().into()
            }
            Self::Ecdsa => {
                let signature: p256::ecdsa::Signature = p256::ecdsa::signature::Signer::sign(&ecdsa_key(), bytes);
                let (r, s) = signature.split_bytes();
                strings(&[&mpint(&r), &mpint(&s)])
            }
        }
    }
}

fn ecdsa_key() -> p256::ecdsa::SigningKey {
    p256::ecdsa::SigningKey::from_slice(&SECRET).unwrap()
}

pub(super) fn signed_data(namespace: &str, message: &str) -> Vec<u8> {
    [b"SSHSIG", &strings(&[namespace.as_bytes(), b"", b"sha512", &Sha512::digest(message)])[..]].concat()
}

pub(super) fn armor(key: &[u8], namespace: &str, signature: &[u8]) -> String {
    let fields = strings(&[key, namespace.as_bytes(), b"", b"sha512", signature]);
    pem(&[b"SSHSIG\0\0\0\x01", &fields[..]].concat())
}

pub fn pem(signature: &[u8]) -> String {
    let encoded = STANDARD.encode(signature);
    let lines: Vec<_> = encoded.as_bytes().chunks(70).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----\n", lines.join("\n"))
}

pub(super) fn strings(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().flat_map(|part| [&u32::try_from(part.len()).unwrap().to_be_bytes(), *part].concat()).collect()
}

pub(super) fn mpint(number: &[u8]) -> Vec<u8> {
    let digits = &number[number.iter().position(|byte| *byte != 0).unwrap()..];
    [if digits[0] < 0x80 { &[][..] } else { &[0] }, digits].concat()
}
