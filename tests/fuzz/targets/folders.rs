//! The files of another tool's folder. The input is a main spec, a line of three equals signs, and a delta.
#![no_main]

use countersign::documents::{Delta, FolderMember, MainSpec};
use countersign_fuzz::{clean_text, with_bom_and_crlf};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ticks(input);
    FolderMember::new(b"proposal.md").is_source(input);
    let Some((main, delta)) = clean_text(input).and_then(|text| text.split_once("===\n")) else { return };
    let (Ok(before), Ok(read)) = (MainSpec::parse(main.as_bytes()), Delta::parse(delta.as_bytes())) else { return };
    assert_eq!(MainSpec::parse(&with_bom_and_crlf(main)).as_ref(), Ok(&before));
    let [replaced, replacement] = read.edit_of(&before);
    assert_eq!(Delta::parse(&with_bom_and_crlf(delta)).unwrap().edit_of(&before), [&*replaced, &*replacement]);

    // A spec that is left as it was follows only from a delta that changes nothing.
    let follows = |after: &MainSpec| MainSpec::follows(Some(&before), &[("change", &read)], "capability", Some(after));
    assert_eq!(follows(&before), replaced == replacement && read.misfits(&before).is_empty());
    let added = "a line that nobody signed";
    if let Ok(edited) = MainSpec::parse(format!("{main}\n{added}\n").as_bytes()) {
        assert!(delta.contains(added) || !follows(&edited));
    }
});

/// Only a tick is lost, and only once.
fn ticks(input: &[u8]) {
    let tasks = FolderMember::new(b"tasks.md");
    let signed = tasks.as_signed(input.to_vec());
    assert_eq!(tasks.as_signed(signed.clone()), signed);
    for at in (0..input.len()).filter(|at| input[*at] != signed[*at]) {
        assert!(b"xX-~".contains(&input[at]) && signed[at - 1..=at + 1] == *b"[ ]");
    }
}
