//! The YAML between two `---` lines at the top of a document.

use std::{fmt, str::FromStr};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned},
};

use super::{
    Mistake, Problem, inline,
    markdown::{self, Line},
    source,
};
use crate::{
    language::Joined,
    names::{Diagnostic, Globs},
};

/// A document cut in two. `yaml` starts on the file's first line, so that YAML's line numbers are the file's.
pub struct Split<'a> {
    yaml: Option<&'a str>,
    pub body: Vec<Line<'a>>,
}

impl<'a> Split<'a> {
    pub fn of(text: &'a str) -> Result<Self, Problem> {
        source::check_lines(text)?;
        let (yaml, body, first) = cut(text)?;
        Ok(Self { yaml, body: markdown::lines(body, first)? })
    }

    pub fn has_fields(&self) -> bool {
        self.yaml.is_some()
    }

    /// Whether the front matter has this key at its top level.
    pub fn has_field(&self, key: &str) -> bool {
        let mut keys = self.yaml.unwrap_or_default().lines().filter_map(|line| line.split_once(':'));
        keys.any(|(name, _)| name.trim_end().trim_matches(['"', '\'']) == key)
    }

    /// `needed` names the fields that a document without front matter lacks.
    pub fn fields<T: DeserializeOwned>(&self, needed: &[&'static str]) -> Result<T, Problem> {
        let missing = || Problem::at(1, Mistake::FrontMatterMissing { fields: Joined::All(needed.to_vec()) });
        let yaml = self.yaml.ok_or_else(missing)?;
        if let Some((number, _)) = (1..).zip(yaml.lines()).find(|(_, line)| loses_a_number_to_a_comment(line)) {
            return Err(Problem::at(number, Mistake::NumberInComment));
        }
        let options = serde_saphyr::options! { with_snippet: false, leading_zero_numbers_as_strings: true };
        serde_saphyr::from_str_with_options(yaml, options).map_err(|error| explain(&error))
    }
}

/// The front matter from its opening `---`, if there is any; the body; and the number of the body's first line.
pub fn cut(text: &str) -> Result<(Option<&str>, &str, usize), Problem> {
    let mut end = 0;
    let ranges = (1..).zip(text.split_inclusive('\n')).map(|(number, line)| {
        end += line.len();
        (number, line.trim_end(), end - line.len(), end)
    });
    let mut filled = ranges.filter(|(_, line, ..)| !line.is_empty());
    let Some((opening, "---", ..)) = filled.next() else { return Ok((None, text, 1)) };
    let (closing, _, start, end) = filled
        .find(|(_, line, ..)| matches!(*line, "---" | "..."))
        .ok_or_else(|| Problem::at(opening, Mistake::FrontMatterUnclosed))?;
    Ok((text.get(..start), text.get(end..).unwrap_or_default(), closing + 1))
}

/// As in `ticket: #12`.
fn loses_a_number_to_a_comment(line: &str) -> bool {
    line.split_once(" #").is_some_and(|(before, after)| {
        after.starts_with(|c: char| c.is_ascii_digit()) && before.contains(':') && !before.contains(['"', '\'', '#'])
    })
}

fn explain(error: &serde_saphyr::Error) -> Problem {
    let line = error.location().and_then(|place| usize::try_from(place.line()).ok());
    let rendered = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let cause = rendered.rsplit_once(" at line ").map_or(rendered.as_str(), |(cause, _)| cause);
    let message = if cause.contains("unknown field `status`") {
        Mistake::StatusField
    } else {
        Mistake::InFrontMatter { diagnostic: Diagnostic::new(cause) }
    };
    Problem { line, message }
}

/// Reads a list, or its items in one value with commas between them.
pub(super) fn list<'de, D: Deserializer<'de>, T: FromStr<Err: fmt::Display>>(from: D) -> Result<Vec<T>, D::Error> {
    from.deserialize_any(Items)?.iter().map(|item| item.parse().map_err(de::Error::custom)).collect()
}

pub(super) fn globs<'de, D: Deserializer<'de>>(from: D) -> Result<Globs, D::Error> {
    Globs::new(from.deserialize_any(Items)?).map_err(de::Error::custom)
}

/// Reads text that must say something, without the blanks around it.
pub(super) fn filled<'de, D: Deserializer<'de>>(from: D, field: &str) -> Result<String, D::Error> {
    let text = Option::<String>::deserialize(from)?.map(|text| text.trim().to_owned());
    text.filter(|text| !text.is_empty()).ok_or_else(|| de::Error::custom(format!("`{field}` is empty")))
}

struct Items;

impl<'de> de::Visitor<'de> for Items {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of strings")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(inline::comma_separated(text).map(str::to_owned).collect())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect()
    }
}
