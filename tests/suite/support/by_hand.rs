//! Records and ledger commits made without Countersign, as anyone who can push could make them.

use std::{
    fs,
    io::{Seek, Write},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use countersign::names::Digest;
use serde_json::{Value, json};

use super::*;

pub const LEDGER: &str = "countersign-ledger";
const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

/// A DSSE envelope, with one armored signature or none.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Envelope {
    pub payload: String,
    pub signature: Option<String>,
}

impl Envelope {
    pub fn unsigned(payload: impl ToString) -> Self {
        Self { payload: payload.to_string(), signature: None }
    }

    pub fn parse(text: &str) -> Self {
        let envelope: Value = serde_json::from_str(text).unwrap();
        let decode = |field: &Value| Some(String::from_utf8(STANDARD.decode(field.as_str()?).unwrap()).unwrap());
        Self { payload: decode(&envelope["payload"]).unwrap(), signature: decode(&envelope["signatures"][0]["sig"]) }
    }

    pub fn text(&self) -> String {
        let signatures: Vec<_> = self.signature.iter().map(|it| json!({ "sig": STANDARD.encode(it) })).collect();
        let payload = STANDARD.encode(&self.payload);
        format!("{}\n", json!({ "payload": payload, "payloadType": PAYLOAD_TYPE, "signatures": signatures }))
    }

    /// What a key signs.
    pub fn message(&self) -> String {
        format!("DSSEv1 {} {PAYLOAD_TYPE} {} {}", PAYLOAD_TYPE.len(), self.payload.len(), self.payload)
    }

    pub fn statement(&self) -> Value {
        serde_json::from_str(&self.payload).unwrap()
    }

    /// An approval's phase, or else `evidence`, `review`, `withdrawal` or `receipt`.
    pub fn kind(&self) -> String {
        let statement = self.statement();
        match statement["predicateType"].as_str().unwrap().split(':').nth(2) {
            Some("approval") => statement["predicate"]["phase"].as_str().unwrap().into(),
            kind => kind.unwrap_or("receipt").into(),
        }
    }
}

/// The example delivery's folder in the ledger.
pub fn record_folder() -> String {
    let digest = Digest::of(SLUG).to_string();
    format!("{}/{}/{SLUG}", &digest[..2], &digest[2..4])
}

pub fn record_path(text: &str) -> String {
    format!("{}/{}.json", record_folder(), Digest::of(text))
}

/// A line of `git fast-import` that writes a file.
pub fn put(path: &str, text: &str) -> String {
    format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len())
}

/// Raw entries of a tree, which all name the object `id`.
pub fn entries(mode: &str, names: impl IntoIterator<Item = impl AsRef<str>>, id: &str) -> Vec<u8> {
    let id: Vec<u8> = (0..id.len()).step_by(2).map(|at| u8::from_str_radix(&id[at..at + 2], 16).unwrap()).collect();
    let mut tree = Vec::new();
    for name in names {
        [mode.as_bytes(), b" ", name.as_ref().as_bytes(), b"\0", &id].iter().for_each(|it| tree.extend_from_slice(it));
    }
    tree
}

impl Project {
    /// The records at the ledger's tip, by path.
    pub fn records(&self) -> Vec<(String, Envelope)> {
        let lines = self.git(&format!("grep --text payloadType {LEDGER}"));
        let files = lines.lines().map(|line| line.split_once(':').unwrap().1.split_once(':').unwrap());
        files.map(|(path, text)| (path.into(), Envelope::parse(text))).collect()
    }

    pub fn record(&self, kind: &str) -> (String, Envelope) {
        self.records().into_iter().find(|(_, record)| record.kind() == kind).unwrap()
    }

    /// Starts the ledger afresh without the records of one kind, and returns one of them.
    pub fn forget(&self, kind: &str) -> Envelope {
        let (mut gone, kept): (Vec<_>, Vec<_>) = self.records().into_iter().partition(|(_, it)| it.kind() == kind);
        let files: String = kept.iter().map(|(_, it)| put(&record_path(&it.text()), &it.text())).collect();
        self.import_commit(LEDGER, &files);
        gone.pop().unwrap().1
    }

    /// Adds a file to the example delivery's records, and returns its path.
    pub fn file_record(&self, text: &str) -> String {
        self.change_ledger(&put(&record_path(text), text));
        record_path(text)
    }

    /// Commits `changes`, in the language of `git fast-import`, on top of the ledger.
    pub fn change_ledger(&self, changes: &str) {
        self.import_commit(LEDGER, &format!("from refs/heads/{LEDGER}^0\n{changes}"));
    }

    /// Stores a git object as it is, and returns its id.
    pub fn write_object(&self, kind: &str, content: impl AsRef<[u8]>) -> String {
        let stored = self.feed("git", &format!("hash-object -w --literally -t {kind} --stdin"), content);
        stored.passes().stdout.trim().into()
    }

    /// Puts raw entries at the end of one of the ledger's trees, whatever their order.
    pub fn append_entries(&self, folder: &str, entries: &[u8]) {
        let before = self.program("git", &format!("cat-file tree {LEDGER}:{folder}")).output().unwrap().stdout;
        let tree = self.write_object("tree", [&before, entries].concat());
        self.change_ledger(&format!("M 040000 {tree} \"{folder}\"\n"));
    }

    pub fn import_commit(&self, branch: &str, rest: &str) {
        let header = format!("commit refs/heads/{branch}\ncommitter Anyone <anyone@example.com> now\ndata 0\n");
        self.feed("git", "fast-import --quiet --force --date-format=now", header + rest).passes();
    }

    /// Signs with `ssh-keygen` and the key `../key`.
    pub fn sign_by_hand(&self, payload: impl ToString, key: &str) -> Envelope {
        self.sign_for("countersign", payload, key)
    }

    pub fn sign_for(&self, namespace: &str, payload: impl ToString, key: &str) -> Envelope {
        let unsigned = Envelope::unsigned(payload);
        let signed = self.feed("ssh-keygen", &format!("-Y sign -n {namespace} -f ../{key}"), unsigned.message());
        Envelope { signature: Some(signed.passes().stdout), ..unsigned }
    }

    /// Whether stock `ssh-keygen` finds it signed by `../key.pub`.
    pub fn verify_by_hand(&self, record: &Envelope, key: &str) -> Outcome {
        let public = fs::read_to_string(self.outside(&format!("{key}.pub"))).unwrap();
        self.write("../allowed", format!("signer {public}"));
        self.write("../signature", record.signature.as_ref().unwrap());
        self.feed("ssh-keygen", "-Y verify -n countersign -f ../allowed -I signer -s ../signature", record.message())
    }

    /// The statement that approves a phase of the example delivery as it now is.
    pub fn approval(&self, phase: &str, signer: &str) -> Value {
        let offer = self.run(&format!("approval-subject {SLUG} {phase} --format json")).passes().json();
        json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{ "name": format!("{SLUG}/{phase}"), "digest": { "sha256": offer["subject"] } }],
            "predicateType": "urn:countersign:approval:v1",
            "predicate": {
                "repository": "example/shop", "delivery": SLUG, "phase": phase,
                "identity": format!("{signer}@example.com"), "signedAt": "2020-01-01T00:00:00Z",
                "manifest": offer["manifest"], "fork": self.git("merge-base main HEAD"),
            },
        })
    }

    /// Approves with none of the checks that `approve` makes first.
    pub fn approve_by_hand(&self, phase: &str, signer: &str) {
        self.file_record(&self.sign_by_hand(self.approval(phase, signer), signer).text());
    }

    /// Runs a program with `input`.
    pub fn feed(&self, program: &str, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
        self.program(program, arguments).stdin(file).output().unwrap().into()
    }
}
