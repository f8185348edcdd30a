//! The attributes of an element. Only local names are compared, so a namespace hides nothing.

use std::borrow::Cow;

use quick_xml::{XmlVersion, events::BytesStart};

use super::error::Cause;
use crate::names::Id;

/// Every case repeats what it takes from its suite, so anything longer than a path is left behind.
const MAX_INHERITED_BYTES: usize = 1024;
const CITING_PROPERTIES: [&str; 8] =
    ["criterion", "criteria", "ac", "covers", "verifies", "requirement", "requirements", "req"];

pub(super) type Value<'a> = Option<Cow<'a, str>>;

/// The values of the `wanted` attributes, in one pass. One without a namespace prefix wins over one with.
pub(super) fn attributes<'a, const N: usize>(
    tag: &'a BytesStart<'_>,
    wanted: [&str; N],
) -> Result<[Value<'a>; N], Cause> {
    let mut values = [const { None }; N];
    let mut seen = [false; N];
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(quick_xml::Error::from)?;
        let key = attribute.key.into_inner();
        let local = key.bytes().position(|byte| byte == b':').map_or(key, |colon| &key[colon + 1..]);
        let Some(slot) = wanted.iter().position(|name| *name == local) else { continue };
        if key.len() == local.len() {
            if std::mem::replace(&mut seen[slot], true) {
                return Err(Cause::AttributeRepeated { name: format!("{key:.100}") });
            }
        } else if seen[slot] || key.starts_with("xmlns:") {
            continue;
        }
        values[slot] = Some(attribute.normalized_value(XmlVersion::Implicit1_0)?);
    }
    Ok(values)
}

pub(super) fn given<'a>(value: &'a Value<'_>) -> Option<&'a str> {
    value.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

pub(super) fn is_one_of(value: &Value<'_>, words: &[&str]) -> bool {
    given(value).is_some_and(|text| words.iter().any(|word| text.eq_ignore_ascii_case(word)))
}

/// A value that is short enough for many cases to repeat.
pub(super) fn inheritable<'a>(value: &'a Value<'_>) -> Option<&'a str> {
    given(value).filter(|text| text.len() <= MAX_INHERITED_BYTES)
}

/// A declared total. One that is no plain number is more than any report holds, unless it has only zeros.
pub(super) fn count(value: &Value<'_>) -> u64 {
    let text = given(value).filter(|text| text.contains(|c| matches!(c, '1'..='9')));
    text.map_or(0, |text| text.strip_suffix(".0").unwrap_or(text).parse().unwrap_or(u64::MAX))
}

pub(super) fn sum(values: &[Value<'_>]) -> u64 {
    values.iter().map(count).fold(0, u64::saturating_add)
}

/// The criteria that a property or a trait cites.
pub(super) fn cited(tag: &BytesStart<'_>) -> Result<Vec<Id>, Cause> {
    let [name, value] = attributes(tag, ["name", "value"])?;
    let listed = given(&value).filter(|_| is_one_of(&name, &CITING_PROPERTIES)).unwrap_or_default();
    Ok(listed.split(|c: char| c.is_whitespace() || ",;[]'\"".contains(c)).filter_map(|id| id.parse().ok()).collect())
}
