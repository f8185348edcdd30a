use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::*;

fn signed() -> Vec<u8> {
    seal(&withdrawal(), Some(1)).bytes
}

#[test]
fn a_record_reads_back_with_its_key_and_is_known_by_its_payload() {
    let (sealed, unsigned) = (seal(&withdrawal(), Some(1)), seal(&withdrawal(), None));
    let AnyRecord::Withdrawal(record) = AnyRecord::open("a/b.json", &sealed.bytes).unwrap() else { panic!() };
    let verified = record.verified().unwrap();
    assert_eq!(
        (verified.keys(), verified.claims(), record.unverified()),
        (&[key(1)][..], &withdrawal(), &withdrawal())
    );
    assert_eq!((record.file(), sealed.delivery.as_str()), ("a/b.json", "reset"));
    assert_eq!([record.id(), sealed.id, unsigned.id], [Digest::of(payload(&sealed.bytes)); 3]);
    assert_eq!(signers(&unsigned.bytes), Ok(vec![]));
    let written: Value = serde_json::from_slice(&sealed.bytes).unwrap();
    assert_eq!(written["signatures"][0]["keyid"], key(1).fingerprint().to_string());
}

#[test]
fn a_signature_of_something_else_is_never_sealed() {
    let sealed = Draft::new(&withdrawal()).unwrap().seal(Some(&sign(1, NAMESPACE, b"other")));
    assert!(matches!(sealed, Err(Defect::Signature { .. })));
}

#[test]
fn either_base64_alphabet_is_read_with_or_without_padding() {
    let recode =
        |text: &mut Value| *text = URL_SAFE_NO_PAD.encode(STANDARD.decode(text.as_str().unwrap()).unwrap()).into();
    let recoded = altered(&signed(), |envelope| {
        assert!(envelope["payload"].as_str().unwrap().contains('/'));
        recode(&mut envelope["payload"]);
        recode(&mut envelope["signatures"][0]["sig"]);
    });
    assert_eq!(signers(&recoded), Ok(vec![key(1)]));
    assert_refused(&altered(&signed(), |envelope| envelope["payload"] = "a/b_".into()), "bad base64");
}

#[test]
fn what_no_signature_covers_is_ignored() {
    let noted = altered(&signed(), |envelope| {
        envelope["note"] = "anything".into();
        envelope["signatures"][0]["keyid"] = key(2).fingerprint().to_string().into();
    });
    assert_eq!(signers(&noted), Ok(vec![key(1)]));
}

#[test]
fn an_envelope_has_one_reading() {
    let text = String::from_utf8(signed()).unwrap();
    assert_refused(format!("{text}{{}}").as_bytes(), "trailing characters");
    assert_refused(text.replacen('{', r#"{"payload":"","#, 1).as_bytes(), "duplicate field `payload`");
    assert_refused(text.replace("in-toto+json", "other+json").as_bytes(), "unknown payload type");
    assert_refused(text.replace("signatures", "other").as_bytes(), "missing field `signatures`");
    assert_refused(&b"[".repeat(100_000), "not a DSSE envelope");
}

#[test]
fn a_bad_signature_is_ignored_beside_a_good_one_and_is_damage_alone() {
    assert_eq!(signers(&cosigned(&signed(), 2)), Ok(vec![key(2), key(1)]));
    let payload = payload(&signed());
    let [good, bad] = [&message(&payload)[..], b"other"].map(|message| entry(&sign(1, NAMESPACE, message)));
    assert_eq!(signers(&envelope_of(&payload, &[bad.clone(), good, json!({ "sig": "!" })])), Ok(vec![key(1)]));
    assert_refused(&envelope_of(&payload, &[bad]), "the content differs from what was signed");
}

#[test]
fn signatures_and_size_are_limited() {
    let payload = payload(&signed());
    let signature = entry(&sign(1, NAMESPACE, &message(&payload)));
    assert_eq!(signers(&envelope_of(&payload, &vec![signature.clone(); 16])).unwrap().len(), 16);
    assert_refused(&envelope_of(&payload, &vec![signature; 17]), "more than 16 signatures");

    let zeros = vec![0; 64 * 1024 * 1024 + 1];
    assert_eq!(signers(&zeros), Err(Defect::TooLarge { limit: MAX_RECORD_BYTES }));
    assert!(matches!(signers(&zeros[1..]), Err(Defect::Envelope { .. })));
}

#[test]
fn a_file_named_by_a_digest_holds_those_bytes() {
    let open = |named: &[u8]| AnyRecord::open(&format!("ab/cd/reset/{}.json", Digest::of(named)), &signed()).err();
    assert_eq!((open(&signed()), open(b"other")), (None, Some(Defect::Misnamed)));
}

#[test]
fn junk_is_kept_with_a_short_reason() {
    let mut records = Records::default();
    records.add("a.json", Err(Defect::Envelope { cause: crate::record::Malformed::unparsed("x".repeat(1000)) }));
    assert_eq!((records.junk[0].file.as_str(), records.junk[0].defect.to_string().len()), ("a.json", 300));
}

#[test]
fn the_plain_form_of_a_record_keeps_one_signature_or_none() {
    let (sealed, unsigned) = (seal(&withdrawal(), Some(1)), seal(&withdrawal(), None));
    let by_two = cosigned(&sealed.bytes, 2);
    let plain = |id, seed: Option<u8>| plain_envelope(&by_two, id, seed.map(|seed| key(seed).fingerprint()).as_ref());
    assert_eq!(plain(sealed.id, Some(1)), Some(sealed.bytes.clone()));
    assert_eq!(plain(sealed.id, None), Some(unsigned.bytes));
    assert_eq!(plain(sealed.id, Some(3)), None);
    assert_eq!(plain(Digest::of("another record"), Some(1)), None);
}
