//! Criterion ids in test sources, and approvals in a forge's comments. The first line of the input is a file's name.
#![no_main]

use std::sync::LazyLock;

use countersign::{
    criteria::{self, Citation, Scanner, TestCase},
    names::{self, Id, RepoPath, Timestamp},
    record::{self, Flaw},
};
use countersign_fuzz::{clean_text, with_bom_and_crlf};

// Compiled from its source, since its feature would bring in the network client.
#[path = "../../../src/forge/provider/markers.rs"]
mod markers;
mod comment {
    pub const TAG: &str = "<!-- countersign:report -->";
}

static SCANNER: LazyLock<Scanner> = LazyLock::new(|| {
    let ids = ["AC-1", "AC-AUTH-002", "T-01", "C1", "LOANS.REQ-1.2"].map(|id| id.parse::<Id>().unwrap());
    Scanner::new(&ids).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(end) = input.iter().position(|&byte| byte == b'\n') else { return };
    match (&input[..end], &input[end + 1..]) {
        (b"comment", body) => approvals(&String::from_utf8_lossy(body)),
        (name, text) => citations(&RepoPath::new(name), text),
    }
});

fn citations(file: &RepoPath, text: &[u8]) {
    let (found, tests) = (SCANNER.scan(|| file.clone(), text), criteria::tests_in(file, text));
    let lines = 1 + text.iter().filter(|&&byte| byte == b'\n').count();
    assert!(found.is_sorted_by_key(|citation| citation.line));
    for Citation { line, test, .. } in &found {
        assert!((1..=lines).contains(line));
        assert!(test.as_ref().is_none_or(|test| tests.iter().any(|(it, lines)| it == test && lines.contains(line))));
    }
    assert!(tests.windows(2).all(|pair| pair[0].1.end() <= pair[1].1.start()), "tests overlap");
    if let Some(text) = clean_text(text) {
        let place = |citation: &Citation| (citation.line, citation.id.clone(), citation.test.is_some());
        let on_windows = SCANNER.scan(|| file.clone(), &with_bom_and_crlf(text));
        assert_eq!(on_windows.iter().map(place).collect::<Vec<_>>(), found.iter().map(place).collect::<Vec<_>>());
    }
    let reported =
        tests.iter().take(4).map(|(test, _)| TestCase { name: test.name_in(file).into(), ..TestCase::default() });
    criteria::cite(&mut reported.collect(), &found);
}

fn approvals(body: &str) {
    let read = |body: &str| markers::remarks(1, "7".parse().unwrap(), Timestamp::from_unix(0), body, None);
    let mut remarks = read(body);
    for remark in &remarks {
        assert_eq!(remark.marker.to_string().parse().as_ref(), Ok(&remark.marker));
    }
    if let Some(text) = clean_text(body.as_bytes()) {
        assert_eq!(read(str::from_utf8(&with_bom_and_crlf(text)).unwrap()), remarks);
        let quoted: String = text.lines().map(|line| format!("> {line}\n")).collect();
        assert_eq!(read(&quoted), [], "a quotation approves nothing");
    }
    record::Remark::supersede(&mut remarks);
    assert!(remarks.last().is_none_or(|last| last.flaw != Some(Flaw::Withdrawn)));
}
