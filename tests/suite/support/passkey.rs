//! A browser and its authenticator in software, after WebAuthn and OpenSSH's PROTOCOL.u2f.

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use countersign::record::Assertion;
use p256::ecdsa::{Signature, SigningKey, signature::Signer};
use sha2::{Digest, Sha256};

use super::{
    Envelope,
    token::{armor, mpint, signed_data, strings},
};

const KEY_TYPE: &str = "sk-ecdsa-sha2-nistp256@openssh.com";

/// Each field is what the next signature will say.
#[derive(Clone)]
pub struct Passkey {
    pub secret: SigningKey,
    pub origin: String,
    pub rp_id: String,
    pub flags: u8,
    pub counter: u32,
    pub extensions: Vec<u8>,
    /// What follows the origin in the client's data.
    pub client_data_tail: String,
    pub high_s: bool,
}

impl Passkey {
    pub const PRESENT: u8 = 0x01;
    pub const VERIFIED: u8 = 0x04;
    pub const SYNCABLE: u8 = 0x08;
    pub const SYNCED: u8 = 0x10;
    pub const ATTESTED: u8 = 0x40;
    pub const EXTENDED: u8 = 0x80;

    pub fn new(seed: u8, origin: &str) -> Self {
        Self {
            secret: SigningKey::from_slice(&Sha256::digest([seed])).unwrap(),
            origin: origin.into(),
            rp_id: origin.split(['/', ':']).nth(3).unwrap().into(),
            flags: Self::PRESENT | Self::VERIFIED,
            counter: 0,
            extensions: Vec::new(),
            client_data_tail: r#","crossOrigin":false}"#.into(),
            high_s: false,
        }
    }

    /// What `getPublicKey()` returns.
    pub fn spki(&self) -> Vec<u8> {
        [STANDARD.decode("MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgA=").unwrap(), self.point()].concat()
    }

    pub fn public_key(&self) -> String {
        format!("{KEY_TYPE} {}", STANDARD.encode(self.key_bytes()))
    }

    pub fn assert(&self, challenge: &[u8]) -> Assertion {
        let (client_data, authenticator_data) = (self.client_data(challenge), self.authenticator_data());
        let signature = self.signature(&client_data).to_der().as_bytes().into();
        Assertion { authenticator_data, client_data, signature }
    }

    pub fn sign(&self, payload: impl ToString) -> Envelope {
        self.sign_in("countersign", "countersign", payload)
    }

    /// Signs in one namespace, and labels the signature with another.
    pub fn sign_in(&self, namespace: &str, label: &str, payload: impl ToString) -> Envelope {
        let unsigned = Envelope::unsigned(payload);
        let client_data = self.client_data(&signed_data(namespace, &unsigned.message()));
        let start = self.start_of_signature(&format!("webauthn-{KEY_TYPE}"), &client_data);
        let signature = [start, strings(&[self.origin.as_bytes(), &client_data, &self.extensions])].concat();
        Envelope { signature: Some(armor(&self.key_bytes(), label, &signature)), ..unsigned }
    }

    /// Signs as `ssh-keygen` would with this key: with no browser, and so no origin.
    pub fn sign_plainly(&self, payload: impl ToString) -> Envelope {
        let unsigned = Envelope::unsigned(payload);
        let signature = self.start_of_signature(KEY_TYPE, &signed_data("countersign", &unsigned.message()));
        Envelope { signature: Some(armor(&self.key_bytes(), "countersign", &signature)), ..unsigned }
    }

    fn start_of_signature(&self, algorithm: &str, data: &[u8]) -> Vec<u8> {
        let (r, s) = self.signature(data).split_bytes();
        let start = strings(&[algorithm.as_bytes(), &strings(&[&mpint(&r), &mpint(&s)])]);
        [&start[..], &[self.flags], &self.counter.to_be_bytes()].concat()
    }

    fn signature(&self, data: &[u8]) -> Signature {
        let signature: Signature = self.secret.sign(&[&self.authenticator_data()[..], &Sha256::digest(data)].concat());
        let low = signature.normalize_s();
        if self.high_s { Signature::from_scalars(low.r(), -low.s()).unwrap() } else { low }
    }

    fn authenticator_data(&self) -> Vec<u8> {
        [&Sha256::digest(&self.rp_id)[..], &[self.flags], &self.counter.to_be_bytes(), &self.extensions].concat()
    }

    fn client_data(&self, challenge: &[u8]) -> Vec<u8> {
        let (challenge, Self { origin, client_data_tail: tail, .. }) = (URL_SAFE_NO_PAD.encode(challenge), self);
        format!(r#"{{"type":"webauthn.get","challenge":"{challenge}","origin":"{origin}"{tail}"#).into()
    }

    fn point(&self) -> Vec<u8> {
        self.secret.verifying_key().to_sec1_point(false).as_bytes().into()
    }

    fn key_bytes(&self) -> Vec<u8> {
        strings(&[KEY_TYPE.as_bytes(), b"nistp256", &self.point(), self.rp_id.as_bytes()])
    }
}
