//! The Fluent files, which are built into the program.

use std::{borrow::Cow, sync::OnceLock};

use fluent_bundle::{FluentArgs, FluentResource, concurrent::FluentBundle};

use super::Language;

/// One Fluent file in each language. A file is parsed only when one of its texts is first needed.
pub struct Catalogue {
    sources: [&'static str; 2],
    bundles: [OnceLock<FluentBundle<FluentResource>>; 2],
}

/// The catalogue of the two files of this name.
macro_rules! catalogue {
    ($name:literal) => {
        $crate::language::catalogue::Catalogue::new([
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/language/en/", $name, ".ftl")),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/language/es/", $name, ".ftl")),
        ])
    };
}
pub(crate) use catalogue;

pub(super) static ADOPT: Catalogue = catalogue!("adopt");
pub(super) static AUDIT: Catalogue = catalogue!("audit");
pub(super) static CHECK: Catalogue = catalogue!("check");
pub(super) static DESK: Catalogue = catalogue!("desk");
pub static EXPLANATIONS: Catalogue = catalogue!("explanations");
pub(super) static PAGES: Catalogue = catalogue!("pages");
pub(super) static POLICY: Catalogue = catalogue!("policy");
pub static TEMPLATES: Catalogue = catalogue!("templates");
pub static TERMS: Catalogue = catalogue!("terms");
pub(super) static VERDICT: Catalogue = catalogue!("verdict");

/// The file that holds this text of a page.
pub fn of_page(key: &str) -> &'static Catalogue {
    match key.split('.').next() {
        Some("adopt") => &ADOPT,
        Some("verdict" | "report") => &VERDICT,
        Some(
            "history" | "pack" | "ratify" | "release" | "ledger" | "doctor" | "advice" | "lint" | "trace" | "revision"
            | "team" | "agreement" | "folder",
        ) => &AUDIT,
        Some("policy" | "difference" | "voids") => &POLICY,
        Some("check") => &CHECK,
        Some("desk") => &DESK,
        _ => &PAGES,
    }
}

impl Catalogue {
    pub(crate) const fn new(sources: [&'static str; 2]) -> Self {
        Self { sources, bundles: [OnceLock::new(), OnceLock::new()] }
    }

    /// The text of `key`, which is `message` or `message.attribute`. A key that has no text stands for itself.
    pub fn text<'a>(&'a self, language: Language, key: &'a str, arguments: Option<&FluentArgs>) -> Cow<'a, str> {
        let bundle = self.bundles[language as usize].get_or_init(|| self.parse(language));
        let pattern = match key.split_once('.') {
            Some((id, attribute)) => bundle.get_message(id).and_then(|it| Some(it.get_attribute(attribute)?.value())),
            None => bundle.get_message(key).and_then(|it| it.value()),
        };
        pattern.map_or(key.into(), |pattern| bundle.format_pattern(pattern, arguments, &mut Vec::new()))
    }

    pub(super) fn source(&self, language: Language) -> &'static str {
        self.sources[language as usize]
    }

    /// The tests show that every file is sound. If one were not, its other messages would still serve.
    fn parse(&self, language: Language) -> FluentBundle<FluentResource> {
        let resource = FluentResource::try_new(self.source(language).into()).unwrap_or_else(|(sound, _)| sound);
        let mut bundle = FluentBundle::new_concurrent(language.to_string().parse().into_iter().collect());
        // Isolation marks are invisible characters, which pages spell out.
        bundle.set_use_isolating(false);
        bundle.add_resource_overriding(resource);
        bundle
    }
}
