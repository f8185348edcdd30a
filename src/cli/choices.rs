//! Options whose value is one of an enum's names.

use clap::builder::TypedValueParser;

/// A parser for one of an enum's names, which `--help` then lists.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    clap::builder::PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}
