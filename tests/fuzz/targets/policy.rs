//! The trust policy, and the commands that edit and compare it.
#![no_main]

use std::collections::HashMap;

use countersign::{
    admin,
    names::{Digest, Timestamp},
    policy::Policy,
};
use countersign_fuzz::{clean_text, with_bom_and_crlf};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parsed = Policy::parse(bytes);
    if let Some(text) = clean_text(bytes) {
        let meaning = |policy: &Policy| format!("{:?}", Policy { digest: Digest::of(""), ..policy.clone() });
        let on_windows = Policy::parse(&with_bom_and_crlf(text));
        assert_eq!(parsed.as_ref().ok().map(meaning), on_windows.as_ref().ok().map(meaning));
    }
    match parsed {
        Ok(policy) => check(&policy, bytes),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});

fn check(policy: &Policy, bytes: &[u8]) {
    let now = Timestamp::from_unix(1_900_000_000);
    assert_eq!(policy.digest, Digest::of(bytes));
    assert!(policy.thresholds.values().all(|&threshold| threshold > 0));
    assert!(policy.rules.iter().all(|rule| (1..=rule.signers.len()).contains(&rule.threshold)));
    assert!(admin::diff(policy, policy, now).is_empty());
    admin::advice(policy, now);

    let mut holders = HashMap::new();
    for signer in &policy.signers {
        for (key, _) in signer.keys() {
            assert_eq!(*holders.entry(key.fingerprint().to_string()).or_insert(&signer.identity), &signer.identity);
        }
    }

    // An urgent revocation works on any policy that loads, and changes nothing else.
    if let Some(key) = policy.signers.iter().find_map(|signer| signer.public_key.as_ref()) {
        let edited = admin::revoke(str::from_utf8(bytes).unwrap(), &[key.fingerprint()]).unwrap();
        let edited = Policy::parse(edited.as_bytes()).unwrap();
        assert!(edited.revoked_keys.contains(&key.fingerprint()));
        assert_eq!((&edited.signers, &edited.rules, &edited.lanes), (&policy.signers, &policy.rules, &policy.lanes));
    }
}
