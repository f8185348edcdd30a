//! A value of a TOML file, with its place there.

use std::{fmt, ops::Range};

use schemars::JsonSchema;
use serde::Deserialize;

/// It stands in for `toml`'s own, which has no schema.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(bound = "T: JsonSchema")]
pub struct Spanned<T>(#[schemars(with = "T")] toml::Spanned<T>);

impl<T> Spanned<T> {
    pub fn new(span: Range<usize>, value: T) -> Self {
        Self(toml::Spanned::new(span, value))
    }

    pub fn span(&self) -> Range<usize> {
        self.0.span()
    }

    pub fn get_ref(&self) -> &T {
        self.0.get_ref()
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T: fmt::Display> fmt::Display for Spanned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get_ref().fmt(f)
    }
}
