use std::{
    ffi::OsString,
    fs,
    io::{self, BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use ssh_key::{LineEnding, PrivateKey, SshSig, private};
use tempfile::{TempDir, tempdir};
use zeroize::Zeroizing;

use super::{KeySource, SignerError, SigningKey, read_public_key};
use crate::policy_builders::{generate, key, ssh_keygen, token};

const MESSAGE: &[u8] = b"what was seen";
const LOCKED: &[&str] = &["-N", "open sesame", "-a", "1"];

fn open(path: &Path) -> SigningKey {
    SigningKey::open(&KeySource::File(path.into())).unwrap()
}

fn refusal(path: &Path) -> SignerError {
    SigningKey::open(&KeySource::File(path.into())).err().unwrap()
}

fn sign_unasked(key: &SigningKey) -> Result<SshSig, SignerError> {
    key.sign("countersign", MESSAGE, &mut |prompt| panic!("asked: {prompt}"))
}

fn sign_answering(key: &SigningKey, answer: Result<&str, io::ErrorKind>) -> Result<SshSig, SignerError> {
    key.sign("countersign", MESSAGE, &mut |_| Ok(Zeroizing::new(answer?.to_owned())))
}

#[track_caller]
fn assert_openssh_accepts(key: &SigningKey, signature: Result<SshSig, SignerError>) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("allowed"), format!("ana {}\n", key.public())).unwrap();
    fs::write(folder.path().join("sig"), signature.unwrap().to_pem(LineEnding::LF).unwrap()).unwrap();
    fs::write(folder.path().join("message"), MESSAGE).unwrap();
    let output = Command::new("ssh-keygen")
        .args("-Y verify -f allowed -I ana -n countersign -s sig".split(' '))
        .current_dir(&folder)
        .stdin(fs::File::open(folder.path().join("message")).unwrap())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// A real ssh-agent of this test's own.
struct Agent {
    process: Child,
    folder: TempDir,
}

impl Agent {
    fn holding(keys: &[&Path]) -> Self {
        let folder = tempdir().unwrap();
        let mut command = Command::new("ssh-agent");
        command.args(["-D", "-s", "-a"]).arg(folder.path().join("agent")).stdout(Stdio::piped());
        let mut agent = Self { process: command.spawn().unwrap(), folder };
        // It prints its socket once it listens.
        BufReader::new(agent.process.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        for key in keys {
            let added = Command::new("ssh-add").arg(key).envs(agent.variables()).output().unwrap();
            assert!(added.status.success(), "{added:?}");
        }
        agent
    }

    fn variables(&self) -> [(OsString, OsString); 1] {
        [("SSH_AUTH_SOCK".into(), self.folder.path().join("agent").into())]
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn openssh_accepts_signatures_from_every_type_of_key_file() {
    let folder = tempdir().unwrap();
    for (kind, bits) in [("ed25519", "256"), ("ecdsa", "256"), ("ecdsa", "384"), ("ecdsa", "521"), ("rsa", "2048")] {
        let path = generate(folder.path(), &format!("{kind}{bits}"), &["-t", kind, "-b", bits]);
        let key = open(&path);
        assert_eq!(key.public(), &read_public_key(&path.with_extension("pub")).unwrap());
        assert_openssh_accepts(&key, sign_unasked(&key));
    }
}

#[test]
fn an_ed25519_signature_equals_that_of_openssh_however_the_file_was_saved() {
    let folder = tempdir().unwrap();
    let path = generate(folder.path(), "id", &[]);
    fs::write(folder.path().join("message"), MESSAGE).unwrap();
    ssh_keygen(folder.path(), &["-Y", "sign", "-f", "id", "-n", "countersign", "message"]);
    let theirs = SshSig::from_pem(fs::read(folder.path().join("message.sig")).unwrap()).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    for saved in
        [format!("\u{feff}{}", text.replace('\n', "\r\n")), text.trim().into(), text.replace('\n', " \n\n  "), text]
    {
        fs::write(&path, saved).unwrap();
        assert_eq!(sign_unasked(&open(&path)).unwrap(), theirs);
    }
}

#[test]
fn a_locked_key_needs_its_passphrase() {
    let folder = tempdir().unwrap();
    let key = open(&generate(folder.path(), "id", LOCKED));
    assert_openssh_accepts(&key, sign_answering(&key, Ok("open sesame")));
    for wrong in ["open barley", ""] {
        let error = sign_answering(&key, Ok(wrong)).unwrap_err();
        assert!(matches!(error, SignerError::WrongPassphrase { .. }), "{error}");
    }
    assert!(matches!(sign_answering(&key, Err(io::ErrorKind::NotFound)), Err(SignerError::NoPassphrase { .. })));
}

#[test]
fn with_no_terminal_an_askpass_gives_the_passphrase() {
    let folder = tempdir().unwrap();
    let (path, askpass) = (generate(folder.path(), "id", LOCKED), folder.path().join("askpass"));
    fs::write(folder.path().join("script"), "#!/bin/sh\necho open sesame\n").unwrap();
    assert!(Command::new("install").arg(folder.path().join("script")).arg(&askpass).status().unwrap().success());
    let variables = [
        ("PATH", std::env::var_os("PATH").unwrap()),
        ("SSH_ASKPASS", askpass.into()),
        ("SSH_ASKPASS_REQUIRE", "force".into()),
    ];
    let key = open(&path).with_environment(variables.map(|(name, value)| (name.into(), value)));
    assert_openssh_accepts(&key, sign_answering(&key, Err(io::ErrorKind::NotFound)));
    assert!(matches!(sign_answering(&key, Err(io::ErrorKind::Interrupted)), Err(SignerError::NoPassphrase { .. })));
}

#[test]
fn an_unsupported_cipher_is_not_blamed_on_the_passphrase() {
    let folder = tempdir().unwrap();
    let key = open(&generate(folder.path(), "id", &[LOCKED, &["-Z", "3des-cbc"]].concat()));
    assert!(matches!(sign_answering(&key, Ok("open sesame")), Err(SignerError::Undecryptable { .. })));
}

#[test]
fn a_public_file_uses_the_private_file_beside_it_only_if_they_match() {
    let folder = tempdir().unwrap();
    let public = generate(folder.path(), "id", &[]).with_extension("pub");
    assert_openssh_accepts(&open(&public), sign_unasked(&open(&public)));
    fs::write(&public, key(1).to_string()).unwrap();
    assert!(matches!(sign_unasked(&open(&public)), Err(SignerError::NoAgent(_))));
}

#[test]
fn an_agent_signs_for_a_public_key() {
    let folder = tempdir().unwrap();
    for (kind, bits) in [("ed25519", "256"), ("ecdsa", "256"), ("rsa", "2048")] {
        let path = generate(folder.path(), kind, &["-t", kind, "-b", bits]);
        let agent = Agent::holding(&[&path]);
        fs::remove_file(&path).unwrap();
        let from_file = open(&path.with_extension("pub"));
        let literal = SigningKey::open(&KeySource::Literal(from_file.public().clone())).unwrap();
        for key in [from_file, literal].map(|key| key.with_environment(agent.variables())) {
            assert_openssh_accepts(&key, sign_unasked(&key));
        }
    }
}

#[test]
fn an_agent_without_the_key_is_an_error_or_leads_to_the_prompt() {
    let (folder, agent) = (tempdir().unwrap(), Agent::holding(&[]));
    let literal = SigningKey::open(&KeySource::Literal(key(1))).unwrap().with_environment(agent.variables());
    assert!(matches!(sign_unasked(&literal), Err(SignerError::Keygen { said, .. }) if !said.is_empty()));
    let locked = open(&generate(folder.path(), "id", LOCKED).with_extension("pub")).with_environment(agent.variables());
    assert_openssh_accepts(&locked, sign_answering(&locked, Ok("open sesame")));
}

#[test]
fn an_agent_stands_in_for_a_passphrase_unless_the_user_gave_up() {
    let folder = tempdir().unwrap();
    let path = generate(folder.path(), "id", &[]);
    let agent = Agent::holding(&[&path]);
    ssh_keygen(folder.path(), &[&["-p", "-P", "", "-f", "id"], LOCKED].concat());
    let key = open(&path).with_environment(agent.variables());
    assert_openssh_accepts(&key, sign_answering(&key, Err(io::ErrorKind::NotFound)));
    assert!(matches!(sign_answering(&key, Err(io::ErrorKind::Interrupted)), Err(SignerError::NoPassphrase { .. })));
    let by_public_file = open(&path.with_extension("pub")).with_environment(agent.variables());
    assert_openssh_accepts(&by_public_file, sign_unasked(&by_public_file));
}

/// No token is at hand, so a script stands in for ssh-keygen, and returns another key's signature.
#[test]
fn a_hardware_key_goes_to_ssh_keygen_without_secrets_and_its_answer_is_checked() {
    let folder = tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    let handle = private::SkEd25519::new(token(1).data().sk_ed25519().unwrap().clone(), 1, vec![7; 64]).unwrap();
    let handle = PrivateKey::new(private::KeypairData::SkEd25519(handle), "").unwrap();
    fs::write(file("id_sk"), handle.to_openssh(LineEnding::LF).unwrap()).unwrap();
    let other = sign_unasked(&open(&generate(folder.path(), "other", &[]))).unwrap();
    fs::write(file("answer"), other.to_pem(LineEnding::LF).unwrap()).unwrap();
    let script = "#!/bin/sh\necho \"$* token=$CI_TOKEN\" > \"$HOME/call\"\nfor last; do :; done\ncp \"$HOME/answer\" \"$last.sig\"\n";
    fs::write(file("script"), script).unwrap();
    fs::set_permissions(file("script"), fs::Permissions::from_mode(0o755)).unwrap();
    // Copied by another process: a file that this one has open for writing cannot be run while other tests fork.
    assert!(Command::new("cp").arg(file("script")).arg(file("ssh-keygen")).status().unwrap().success());

    let home = folder.path().display().to_string();
    let variables = [("PATH", format!("{home}:/usr/bin:/bin")), ("HOME", home.clone()), ("CI_TOKEN", "secret".into())];
    let key = open(&file("id_sk")).with_environment(variables.map(|(name, value)| (name.into(), value.into())));
    assert!(matches!(sign_unasked(&key), Err(SignerError::WrongSignature(by)) if by == token(1).fingerprint()));
    let call = fs::read_to_string(file("call")).unwrap();
    assert!(
        call.starts_with(&format!("-Y sign -n countersign -f {home}/id_sk ")) && call.ends_with(" token=\n"),
        "{call}"
    );
}

#[test]
fn unusable_files_are_named_with_the_cause() {
    let folder = tempdir().unwrap();
    let written = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    for (path, cause) in [
        (generate(folder.path(), "pem", &["-t", "ecdsa", "-m", "PEM"]), "ssh-keygen -p -f"),
        (generate(folder.path(), "pkcs8", &["-t", "ecdsa", "-m", "PKCS8"]), "ssh-keygen -p -f"),
        (generate(folder.path(), "short", &["-t", "rsa", "-b", "1024"]), "at least 2048"),
        (written("putty", "PuTTY-User-Key-File-3: ssh-ed25519\n"), "puttygen"),
        (written("cut", "-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl"), "damaged"),
        (written("empty", ""), "does not decode"),
        (written("huge", &"x".repeat(70_000)), "too large"),
        (folder.path().join("absent"), "cannot read"),
    ] {
        let message = refusal(&path).to_string();
        assert!(message.contains(cause) && message.contains(path.to_str().unwrap()), "{message}");
    }
}

#[test]
fn a_private_key_in_the_wrong_place_is_never_repeated() {
    let folder = tempdir().unwrap();
    let path = generate(folder.path(), "id", &[]);
    let text = fs::read_to_string(&path).unwrap();
    let body: String = text.lines().filter(|line| !line.starts_with('-')).collect();
    for as_path in [&text, &text.replace('\n', " "), &body] {
        assert!(matches!(refusal(Path::new(as_path)), SignerError::KeyAsPath));
    }
    for error in
        [read_public_key(&path).unwrap_err(), KeySource::from_git_config(&format!("key::{text}"), None).err().unwrap()]
    {
        let shown = format!("{error} {error:?}");
        assert!(shown.contains("this is a private key") && !shown.contains(&body[..20]), "{shown}");
    }
}

#[test]
fn user_signingkey_is_read_as_git_reads_it() {
    let read = |value: &str| KeySource::from_git_config(value, Some(Path::new("/home/ana"))).ok();
    assert!(read(&format!("key::{}", token(1))) == Some(KeySource::Literal(token(1))));
    assert!(read(&format!("{} laptop\n", key(1))) == Some(KeySource::Literal(key(1))));
    assert!(read("~/.ssh/id.pub") == Some(KeySource::File("/home/ana/.ssh/id.pub".into())));
    assert!(read("keys/id") == Some(KeySource::File("keys/id".into())));
    for (value, cause) in [("0x3AA5C34371567BD2!", "GPG"), ("", "empty"), ("~/id", "home folder"), ("key::x", "decode")]
    {
        let message = KeySource::from_git_config(value, None).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
