//! Test reports, and the search for tests in them.
#![no_main]

use std::io::BufReader;

use countersign::criteria::{Report, Resolution, Status, TestCase, TestIndex, TestOutcome};
use countersign_fuzz::{clean_text, with_bom_and_crlf};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let report = Report::read(bytes).ok();
    assert_eq!(Report::read(BufReader::with_capacity(7, bytes)).ok(), report, "it depends on how reads are cut");
    if let Some(text) = clean_text(bytes).filter(|text| text.is_ascii()) {
        assert_eq!(Report::read(&*with_bom_and_crlf(text)).ok(), report);
    }
    let Some(Report { totals, tests, defects }) = report else { return };

    assert_eq!(totals.tests, totals.passed + totals.failed + totals.errored + totals.skipped);
    assert_eq!(totals.tests, tests.len() as u64);
    assert!(totals.flaky <= totals.passed);
    if defects.is_empty() {
        assert!(totals.tests > 0 && totals.failed + totals.errored + totals.suite_errors == 0);
    }
    let sifted = Report::read_keeping(bytes, &mut |_| false).unwrap();
    assert_eq!((sifted.totals, sifted.defects), (totals, defects));
    assert_eq!(serde_json::from_value::<Vec<TestCase>>(serde_json::to_value(&tests).unwrap()).unwrap(), tests);

    let index = TestIndex::new(&tests);
    index.standing(Some(&"AC-1".parse().unwrap()), &[], false);
    for case in tests.iter().take(4) {
        let name = case.to_string();
        index.nearest(&case.name);
        if let Resolution::Found(found) = index.resolve(&name) {
            let all_passed = found.iter().all(|case| case.outcome == TestOutcome::Passed);
            assert!(all_passed || index.standing(None, &[&name], false).status != Status::Passing);
        }
        let on_excerpt = index.excerpt(&[], &[], &[&name], &[], 0);
        assert_eq!(TestIndex::new(&on_excerpt).resolve(&name), index.resolve(&name));
    }
});
