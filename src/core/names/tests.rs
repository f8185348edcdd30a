use std::{fmt::Display, str::FromStr};

use super::*;

/// The one text form of what `text` reads as.
fn read<T: FromStr + Display>(text: &str) -> Option<String> {
    text.parse::<T>().ok().map(|value| value.to_string())
}

#[test]
fn digests_are_read_in_either_case_and_at_one_length() {
    let empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    assert_eq!(empty.to_uppercase().parse(), Ok(Digest::of("")));
    assert_eq!((format!("{:?}", Digest::of("")), Digest::of("").short()), (empty.into(), empty[..12].into()));
    for id in [empty, &empty[..40]] {
        assert_eq!(read::<GitId>(id).as_deref(), Some(id));
    }
    for bad in ["", &empty[1..], &format!("{empty}00"), &empty.replace('e', "g"), &"é".repeat(32)] {
        assert_eq!((read::<Digest>(bad), read::<GitId>(bad)), (None, None), "{bad}");
    }
}

#[test]
fn names_are_safe_in_a_path_and_a_command() {
    assert_eq!((read::<Slug>("Fix_1.2-a"), read::<Id>("req-1")), (Some("Fix_1.2-a".into()), Some("REQ-1".into())));
    assert!(read::<Capability>(&"a".repeat(100)).is_some());
    for bad in ["", "-a", "a-", "..", "a/b", "a b", "a;b", "aéa", &"a".repeat(101)] {
        assert_eq!(read::<Slug>(bad), None, "{bad}");
    }
}

#[test]
fn an_identity_is_lower_case_ascii() {
    assert_eq!(read::<Identity>(" O'Hara+git@Example.com\n").as_deref(), Some("o'hara+git@example.com"));
    assert!(read::<Identity>(&"a".repeat(254)).is_some());
    for bad in ["", "@a", "a b", "an\u{430}", "a\u{200b}", &"a".repeat(255)] {
        assert_eq!(read::<Identity>(bad), None, "{bad}");
    }
}

#[test]
fn identities_that_could_be_one_person_are_taken_for_one() {
    let ana: Identity = "ana@example.com".parse().unwrap();
    for (other, expected) in [("ana", true), ("ana+git@example.com", true), ("ana@example.org", false), ("bo", false)] {
        let other: Identity = other.parse().unwrap();
        assert_eq!([ana.may_be(&other), other.may_be(&ana)], [expected; 2], "{other}");
    }
}

#[test]
fn every_path_has_one_text_form_that_reads_back() {
    assert_eq!(RepoPath::new(*b"a%41\n\x7f\xff\xc3\xa9").to_string(), "a%2541%0A%7F%FFé");
    for byte in 0..=u8::MAX {
        let path = RepoPath::new([b'%', byte, b'0', byte]);
        assert_eq!(path.to_string().parse(), Ok(path));
    }
}

#[test]
fn a_path_splits_at_slashes() {
    let path = RepoPath::default().join("src").join("a.rs");
    assert_eq!(path.components().collect::<Vec<_>>(), [&b"src"[..], b"a.rs"]);
    assert_eq!((path.file_name(), path.below("src"), path.below("sr")), (&b"a.rs"[..], Some(&b"a.rs"[..]), None));
}

#[test]
fn a_star_stays_in_its_folder_and_case_matters() {
    let matches = |pattern: &str, path: &[u8]| Globs::new([pattern]).unwrap().matches(&RepoPath::new(path));
    for pattern in ["src/**", "./src/**", "/src/**", "src/", "**/b*", "src/*/*"] {
        assert!(matches(pattern, b"src/a/b") && matches(pattern, b"src/\xff\n/b\n"), "{pattern}");
    }
    for pattern in ["src/*", "src", "SRC/**", "a/**"] {
        assert!(!matches(pattern, b"src/a/b"), "{pattern}");
    }
    assert!(!Globs::default().matches(&RepoPath::new("a")));
    for bad in ["", "/", "../a", "a/["] {
        assert!(Globs::new([bad]).is_err(), "{bad}");
    }
}

#[test]
fn each_phase_has_a_role() {
    for (text, role) in [
        ("spec", Role::Product),
        ("plan", Role::Engineering),
        ("decision:DEC-1", Role::Engineering),
        ("exception:F1", Role::Risk),
        ("acceptance", Role::Qa),
    ] {
        let phase: Phase = text.to_lowercase().parse().unwrap();
        assert_eq!((phase.to_string(), phase.kind().role(), role.is_service()), (text.into(), role, false));
    }
    for bad in ["", "spec:1", "decision", "exception:", "release"] {
        assert_eq!(read::<Phase>(bad), None, "{bad}");
    }
}

#[test]
fn a_time_is_written_in_utc_to_the_second() {
    for text in ["2030-01-31", "2030-01-31T01:00:00+01:00", "2030-01-31T00:00:00.9Z"] {
        assert_eq!(read::<Timestamp>(text).as_deref(), Some("2030-01-31T00:00:00Z"));
    }
    assert_eq!((read::<Timestamp>("2030-02-30"), read::<Timestamp>("2030-01-31T00:00:00")), (None, None));
    let ends = [i64::MIN, i64::MAX].map(|seconds| Timestamp::from_unix(seconds).to_string());
    assert_eq!(ends, ["1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z"]);
}
