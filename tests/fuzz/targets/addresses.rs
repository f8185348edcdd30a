//! Values of one line: addresses, origins, folders, and what git tells a hook.
#![no_main]

use std::{fmt::Debug, str::FromStr};

use countersign::{
    documents::{Place, SpecFolder},
    gate::{RefUpdate, release::ResourceUri},
    git::RemoteUrl,
    names::Origin,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    drop(text.parse::<RefUpdate>());
    reread::<Origin>(text);
    reread::<ResourceUri>(text);
    if let Some(folder) = reread::<SpecFolder>(text) {
        let paths = [Some(folder.path().clone()), folder.archive(), folder.main_specs()];
        for path in paths.iter().flatten() {
            assert!(Place::of(path) == Place::Project && path.components().all(|name| !matches!(name, b"" | b"..")));
        }
    }
    if let Some(url) = RemoteUrl::parse(text) {
        let project = url.project().map(|it| it.to_string()).unwrap_or_default();
        assert!(!(url.web_origin() + &project).contains('@'), "it may show a password");
    }
});

/// What is read survives being written and read.
fn reread<T: FromStr + ToString + PartialEq + Debug>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse().ok().as_ref(), Some(&value));
    Some(value)
}
