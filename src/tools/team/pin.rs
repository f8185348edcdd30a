//! A shared contract, copied into a project's own between two markers.
//!
//! To the gate the copy is ordinary text of the contract: its rules are enforced, and changing it needs a decision.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    documents::{Contract, Mistake, Problem, source},
    names::{Digest, GitId, Slug},
    tools::scaffold::edit,
};

const OPENING: &str = "<!-- countersign-pin ";
const CLOSING: &str = "<!-- countersign-pin-end -->";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Pin {
    pub name: Slug,
    pub commit: GitId,
    /// The copy is no longer as it was made.
    pub is_edited: bool,
    #[serde(skip)]
    place: Range<usize>,
}

impl Pin {
    pub fn all_in(contract: &[u8]) -> Result<Vec<Self>, Problem> {
        let text = edit::whole(contract)?;
        let (mut pins, mut open, mut offset) = (Vec::<Self>::new(), None, 0);
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            let (start, end) = (offset, offset + line.len());
            offset = end;
            if let Some(fields) = line.trim_start_matches('\u{feff}').trim().strip_prefix(OPENING) {
                let (name, commit, digest) = opening(fields).ok_or_else(|| Problem::at(number, Mistake::PinDamaged))?;
                if open.is_some() || pins.iter().any(|pin| pin.name == name) {
                    return Err(Problem::at(number, Mistake::PinRepeated));
                }
                open = Some((number, Self { name, commit, is_edited: false, place: start..end }, digest));
            } else if line.trim() == CLOSING {
                let (_, pin, digest) = open.take().ok_or_else(|| Problem::at(number, Mistake::PinUnopened))?;
                let is_edited = digest_of(text.get(pin.place.end..start).unwrap_or_default()) != digest;
                pins.push(Self { is_edited, place: pin.place.start..end, ..pin });
            }
        }
        open.map_or(Ok(pins), |(number, ..)| Err(Problem::at(number, Mistake::PinUnclosed { closing: CLOSING })))
    }

    /// `contract` with `shared` as the pin of this name. It is read back, so that neither hides a rule of the other.
    pub fn put(contract: &[u8], name: &Slug, commit: GitId, shared: &[u8]) -> Result<String, Problem> {
        let text = edit::whole(contract)?;
        let old = Self::all_in(contract)?.into_iter().find(|pin| pin.name == *name);
        if old.as_ref().is_some_and(|pin| pin.is_edited) {
            return Err(Problem::new(Mistake::PinEdited { name: name.clone() }));
        }
        let is_marker = |line: &&str| line.trim().starts_with(OPENING) || line.trim() == CLOSING;
        let lines = source::utf8(shared)?.trim_end().lines().filter(|line| !is_marker(line));
        let copy = format!("\n{}\n", lines.flat_map(|line| [line, "\n"]).collect::<String>());
        let section = format!("{OPENING}{name} {commit} {} -->\n{copy}{CLOSING}\n", digest_of(&copy));
        let (edited, rest) = match old {
            None => (edit::appended(text, &format!("\n{section}")), text.to_owned()),
            Some(Self { place, .. }) => {
                let [above, below] = [text.get(..place.start), text.get(place.end..)].map(Option::unwrap_or_default);
                ([above, &edit::in_endings_of(text, &section), below].concat(), [above, below].concat())
            }
        };
        let count = |text: &[u8]| Contract::parse(text).map(|contract| contract.rules.len());
        if count(edited.as_bytes())? != count(rest.as_bytes())? + count(shared)? {
            return Err(Problem::new(Mistake::RulesHidden));
        }
        Ok(edited)
    }
}

fn opening(fields: &str) -> Option<(Slug, GitId, Digest)> {
    let mut words = fields.split_whitespace();
    Some((words.next()?.parse().ok()?, words.next()?.parse().ok()?, words.next()?.parse().ok()?))
}

/// A checkout may change line endings.
fn digest_of(copy: &str) -> Digest {
    Digest::of(copy.replace("\r\n", "\n"))
}
