use std::fs;

use ssh_key::{
    Mpint, PublicKey,
    public::{EcdsaPublicKey, Ed25519PublicKey, KeyData, RsaPublicKey, SkEcdsaSha2NistP256, SkEd25519},
};

use super::{generate, key, point, ssh_keygen, token};
use crate::policy::{Fingerprint, Key, KeyError};

#[track_caller]
fn assert_unfit(data: impl Into<KeyData>, cause: &str) {
    let error = Key::try_from(data.into()).unwrap_err().to_string();
    assert!(error.contains(cause) && error.contains("SHA256:"), "{error}");
}

fn rsa(bits: usize, exponent: &[u8]) -> RsaPublicKey {
    let mut modulus = vec![0xff; bits.div_ceil(8)];
    modulus[0] >>= (8 - bits % 8) % 8;
    RsaPublicKey::new(Mpint::from_bytes(exponent).unwrap(), Mpint::from_bytes(&modulus).unwrap()).unwrap()
}

fn ecdsa(bits: &str) -> EcdsaPublicKey {
    let folder = tempfile::tempdir().unwrap();
    let line = fs::read_to_string(generate(folder.path(), "id", &["-t", "ecdsa", "-b", bits]).with_extension("pub"));
    *line.unwrap().parse::<Key>().unwrap().data().ecdsa().unwrap()
}

fn on_token(point: EcdsaPublicKey) -> SkEcdsaSha2NistP256 {
    let EcdsaPublicKey::NistP256(point) = point else { panic!("not P-256") };
    SkEcdsaSha2NistP256::new(point, "ssh:")
}

#[test]
fn text_and_fingerprint_agree_with_ssh_keygen() {
    let folder = tempfile::tempdir().unwrap();
    let line = fs::read_to_string(generate(folder.path(), "id", &[]).with_extension("pub")).unwrap();
    let key: Key = line.parse().unwrap();
    assert_eq!(format!("{key} a comment\n"), line);
    let listing = ssh_keygen(folder.path(), &["-l", "-f", "id.pub"]);
    let printed = listing.split(' ').nth(1).unwrap();
    assert_eq!(key.fingerprint().to_string(), printed);
    assert_eq!(format!(" {printed}\n").parse(), Ok(key.fingerprint()));
}

#[test]
fn a_line_may_be_saved_or_spaced_in_any_way() {
    let spaced = key(1).to_string().replace(' ', " \t");
    assert_eq!(format!("\u{feff}  {spaced}\tAna’s laptop\r\n").parse(), Ok(key(1)));
}

#[test]
fn text_that_is_no_public_key_is_refused_without_being_repeated() {
    let line = key(1).to_string();
    assert_eq!(line[..line.len() - 4].parse::<Key>(), Err(KeyError::Undecodable));
    assert_eq!(line.replace("ssh-ed25519", "ssh-rsa").parse::<Key>(), Err(KeyError::Undecodable));
    assert_eq!("".parse::<Key>(), Err(KeyError::Undecodable));
    assert_eq!(format!("{line}\n{}", key(2)).parse::<Key>(), Err(KeyError::SeveralLines));
    assert_eq!("-----BEGIN OPENSSH PRIVATE KEY-----\nsecret".parse::<Key>(), Err(KeyError::Private));
    assert_eq!("PuTTY-User-Key-File-3: ssh-rsa\nsecret".parse::<Key>(), Err(KeyError::Private));
}

#[test]
fn only_sha256_fingerprints_are_read() {
    let sha512 = key(1).data().fingerprint(ssh_key::HashAlg::Sha512).to_string();
    for text in [&sha512, "SHA256:...", "SHA256:AAAA", "MD5:aa:bb", "", "-----BEGIN KEY----- secret"] {
        let error = text.parse::<Fingerprint>().unwrap_err().to_string();
        assert!(error.contains("is not a fingerprint") && !error.contains("secret"), "{error}");
    }
}

#[test]
fn sig_20_weak_ed25519_points_are_refused_on_a_token_too() {
    let small = |y: u8| std::array::from_fn(|at| if at == 0 { y } else { 0 });
    let mut three_plus_the_prime = [0xff; 32];
    (three_plus_the_prime[0], three_plus_the_prime[31]) = (0xf0, 0x7f);
    assert!(Key::try_from(KeyData::from(Ed25519PublicKey(small(3)))).is_ok());
    for (bytes, cause) in [
        (small(0), "small-order"),
        (small(1), "small-order"),
        (small(2), "not a point"),
        (three_plus_the_prime, "not canonical"),
    ] {
        assert_unfit(Ed25519PublicKey(bytes), cause);
        assert_unfit(SkEd25519::new(Ed25519PublicKey(bytes), "ssh:"), cause);
    }
}

#[test]
fn sig_20_rsa_sizes_are_exact_and_the_exponent_is_real() {
    for bits in [2048, 2049, 8192] {
        assert!(Key::try_from(KeyData::from(rsa(bits, &[1, 0, 1]))).is_ok(), "{bits}");
    }
    assert_unfit(rsa(1024, &[3]), "at least 2048");
    assert_unfit(rsa(2047, &[3]), "at least 2048");
    assert_unfit(rsa(8193, &[3]), "more than 8192");
    assert_unfit(rsa(2048, &[1]), "exponent of 1");
}

#[test]
fn ecdsa_points_lie_on_their_curve_and_have_one_encoding() {
    for bits in ["256", "384", "521"] {
        let mut bytes = ecdsa(bits).as_sec1_bytes().to_vec();
        let compressed = EcdsaPublicKey::from_sec1_bytes(&[&[2], &bytes[1..=bytes.len() / 2]].concat()).unwrap();
        assert_unfit(compressed, "not canonical");
        *bytes.last_mut().unwrap() ^= 1;
        let off_curve = EcdsaPublicKey::from_sec1_bytes(&bytes).unwrap();
        assert_unfit(off_curve, "not a point");
        if bits == "256" {
            assert_unfit(on_token(off_curve), "not a point");
        }
    }
}

#[test]
fn certificates_and_dsa_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    generate(folder.path(), "id", &[]);
    ssh_keygen(folder.path(), &["-q", "-s", "id", "-I", "ana", "id.pub"]);
    let certificate = fs::read_to_string(folder.path().join("id-cert.pub")).unwrap();
    let error = certificate.parse::<Key>().unwrap_err().to_string();
    assert!(error.contains("certificate"), "{error}");
    assert_unfit(KeyData::Certificate(Box::new(certificate.parse().unwrap())), "certificate");

    // Current versions of ssh-keygen make no DSA keys.
    let number = |bytes: usize| Mpint::from_bytes(&vec![0xf1; bytes]).unwrap();
    let dsa = ssh_key::public::DsaPublicKey::new(number(128), number(20), number(127), number(127)).unwrap();
    let error = PublicKey::from(KeyData::from(dsa)).to_openssh().unwrap().parse::<Key>().unwrap_err().to_string();
    assert!(error.contains("not supported"), "{error}");
}

#[test]
fn one_secret_has_one_material_however_it_is_wrapped() {
    let checked = |data: KeyData| Key::try_from(data).unwrap();
    let p256 = ecdsa("256");
    let pairs = [
        (key(1), token(1)),
        (token(2), checked(SkEd25519::new(point(2), "ssh:other").into())),
        (checked(p256.into()), checked(on_token(p256).into())),
        (checked(rsa(2048, &[3]).into()), checked(rsa(2048, &[1, 0, 1]).into())),
    ];
    for (one, other) in &pairs {
        assert_ne!(one, other);
        assert_eq!(one.material(), other.material());
        assert!(one.material().len() >= 32);
    }
    let hardware = pairs.map(|(one, other)| [one.is_hardware(), other.is_hardware()]);
    assert_eq!(hardware, [[false, true], [true, true], [false, true], [false, false]]);
}
