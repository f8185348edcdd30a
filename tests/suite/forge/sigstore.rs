//! A certificate authority and a timestamp authority, which make bundles of the kind that GitHub makes for a private
//! repository: an X.509 certificate with Fulcio's extensions, a DSSE signature, and an RFC 3161 timestamp.

use base64::{Engine, engine::general_purpose::STANDARD};
use countersign::names::Digest;
use p256::ecdsa::{Signature, SigningKey, signature::Signer};
use serde_json::{Value, json};

const ECDSA_WITH_SHA256: &str = "1.2.840.10045.4.3.2";
const SHA256: &str = "2.16.840.1.101.3.4.2.1";
const TST_INFO: &str = "1.2.840.113549.1.9.16.1.4";
const CODE_SIGNING: &str = "1.3.6.1.5.5.7.3.3";
const TIME_STAMPING: &str = "1.3.6.1.5.5.7.3.8";
const IN_TOTO: &str = "application/vnd.in-toto+json";
const LONG_LIFE: [&str; 2] = ["200101000000Z", "400101000000Z"];
/// Ten minutes, long past: only the timestamp shows that the certificate was valid when it signed.
const SHORT_LIFE: [&str; 2] = ["260301100000Z", "260301101000Z"];

/// What the certificate says of the job.
#[derive(Debug, Clone)]
pub struct Job {
    pub issuer: String,
    pub workflow: String,
    pub commit: String,
    pub runner: &'static str,
    pub source_ref: String,
    pub repository_id: u64,
    pub signed_at: &'static str,
}

pub struct Authority {
    root: SigningKey,
    clock: SigningKey,
}

impl Authority {
    pub fn new(seed: u8) -> Self {
        Self { root: key(seed), clock: key(seed + 1) }
    }

    pub fn trusted_root(&self) -> Value {
        let is_ca = extension("2.5.29.19", sequence([der(0x01, [0xff])]));
        let root = self.certify("root", &self.root, LONG_LIFE, vec![is_ca]);
        let clock = self.certify("clock", &self.clock, LONG_LIFE, vec![usage(TIME_STAMPING)]);
        let authority = |chain: &[&Vec<u8>]| {
            let chain: Vec<Value> = chain.iter().map(|it| json!({"rawBytes": STANDARD.encode(it)})).collect();
            json!([{"uri": "example.com", "certChain": {"certificates": chain}, "validFor": {"start": "2020-01-01T00:00:00Z"}}])
        };
        json!({
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "certificateAuthorities": authority(&[&root]), "timestampAuthorities": authority(&[&clock, &root]),
        })
    }

    /// What `actions/attest` makes of a list of checksums.
    pub fn bundle(&self, job: &Job, checksums: &str) -> Value {
        let subject = |(digest, name)| json!({"name": name, "digest": {"sha256": digest}});
        let subjects: Vec<Value> = checksums.lines().filter_map(|line| line.split_once("  ")).map(subject).collect();
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1", "subject": subjects,
            "predicateType": "https://slsa.dev/provenance/v1", "predicate": {},
        })
        .to_string();
        let worker = key(99);
        let signature = sign(&worker, format!("DSSEv1 {} {IN_TOTO} {} {statement}", IN_TOTO.len(), statement.len()));
        let certificate = self.certify("worker", &worker, SHORT_LIFE, job.extensions());
        let timestamp = self.timestamp(&signature, job.signed_at);
        json!({
            "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
            "verificationMaterial": {
                "certificate": {"rawBytes": STANDARD.encode(certificate)},
                "timestampVerificationData": {"rfc3161Timestamps": [{"signedTimestamp": STANDARD.encode(timestamp)}]},
            },
            "dsseEnvelope": {
                "payload": STANDARD.encode(statement), "payloadType": IN_TOTO,
                "signatures": [{"sig": STANDARD.encode(signature)}],
            },
        })
    }

    fn certify(&self, subject: &str, key: &SigningKey, life: [&str; 2], extensions: Vec<Vec<u8>>) -> Vec<u8> {
        let algorithm = sequence([oid(ECDSA_WITH_SHA256)]);
        let curve = sequence([oid("1.2.840.10045.2.1"), oid("1.2.840.10045.3.1.7")]);
        let public_key = sequence([curve, bits(key.verifying_key().to_sec1_point(false).as_bytes())]);
        let (version, life) = (der(0xa0, integer(2)), sequence(life.map(|time| der(0x17, time))));
        let extensions = der(0xa3, sequence(extensions));
        let body = sequence([
            version,
            integer(1),
            algorithm.clone(),
            name("root"),
            life,
            name(subject),
            public_key,
            extensions,
        ]);
        let signature = bits(&sign(&self.root, &body));
        sequence([body, algorithm, signature])
    }

    fn timestamp(&self, signature: &[u8], time: &str) -> Vec<u8> {
        let (sha256, hash) = (sequence([oid(SHA256)]), |bytes: &[u8]| der(0x04, Digest::of(bytes).as_bytes()));
        let imprint = sequence([sha256.clone(), hash(signature)]);
        let info = sequence([integer(1), oid("1.3.6.1.4.1.57264.2"), imprint, integer(1), der(0x18, time)]);
        let attributes = [
            sequence([oid("1.2.840.113549.1.9.3"), der(0x31, oid(TST_INFO))]),
            sequence([oid("1.2.840.113549.1.9.4"), der(0x31, hash(&info))]),
        ]
        .concat();
        let signer = sequence([
            integer(1),
            sequence([name("root"), integer(1)]),
            sha256.clone(),
            der(0xa0, &attributes),
            sequence([oid(ECDSA_WITH_SHA256)]),
            der(0x04, sign(&self.clock, der(0x31, &attributes))),
        ]);
        let content = sequence([oid(TST_INFO), der(0xa0, der(0x04, info))]);
        let signed = sequence([integer(3), der(0x31, sha256), content, der(0x31, signer)]);
        sequence([sequence([integer(0)]), sequence([oid("1.2.840.113549.1.7.2"), der(0xa0, signed)])])
    }
}

impl Job {
    fn extensions(&self) -> Vec<Vec<u8>> {
        let signer = format!("{}@{}", self.workflow, self.commit);
        let fulcio = |number: u8, text: &str| extension(&format!("1.3.6.1.4.1.57264.1.{number}"), der(0x0c, text));
        vec![
            usage(CODE_SIGNING),
            extension("2.5.29.15", der(0x03, [0x07, 0x80])),
            extension("2.5.29.17", sequence([der(0x86, &signer)])),
            fulcio(8, &self.issuer),
            fulcio(9, &signer),
            fulcio(10, &self.commit),
            fulcio(11, self.runner),
            fulcio(14, &self.source_ref),
            fulcio(15, &self.repository_id.to_string()),
            fulcio(21, "https://example.com/example/shop/actions/runs/1/attempts/1"),
        ]
    }
}

fn key(seed: u8) -> SigningKey {
    SigningKey::from_slice(&[seed; 32]).unwrap()
}

fn sign(key: &SigningKey, message: impl AsRef<[u8]>) -> Vec<u8> {
    let signature: Signature = key.sign(message.as_ref());
    signature.to_der().as_bytes().to_vec()
}

fn der(tag: u8, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    let length = match u16::try_from(content.len()).unwrap().to_be_bytes() {
        [0, low @ ..0x80] => vec![low],
        [0, low] => vec![0x81, low],
        [high, low] => vec![0x82, high, low],
    };
    [&[tag], &length[..], content].concat()
}

fn sequence(items: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    der(0x30, items.into_iter().flatten().collect::<Vec<u8>>())
}

fn integer(small: u8) -> Vec<u8> {
    der(0x02, [small])
}

fn bits(bytes: &[u8]) -> Vec<u8> {
    der(0x03, [&[0], bytes].concat())
}

fn oid(dotted: &str) -> Vec<u8> {
    let mut arcs: Vec<u32> = dotted.split('.').map(|arc| arc.parse().unwrap()).collect();
    arcs[1] += 40 * arcs[0];
    let base128 = |&arc: &u32| {
        let groups = (0..4).rev().filter(move |&group| group == 0 || arc >> (7 * group) != 0);
        groups.map(move |group| (arc >> (7 * group) & 0x7f) as u8 | if group == 0 { 0 } else { 0x80 })
    };
    der(0x06, arcs[1..].iter().flat_map(base128).collect::<Vec<u8>>())
}

fn name(common: &str) -> Vec<u8> {
    sequence([der(0x31, sequence([oid("2.5.4.3"), der(0x0c, common)]))])
}

fn extension(id: &str, value: Vec<u8>) -> Vec<u8> {
    sequence([oid(id), der(0x04, value)])
}

fn usage(purpose: &str) -> Vec<u8> {
    extension("2.5.29.37", sequence([oid(purpose)]))
}
