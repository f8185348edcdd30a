//! The settings, the contract, decisions and living specs.

use serde_json::Value;

use super::{Conversion, Converted, ROOT, YamlFields, filled, glob, globs, left_behind, words};
use crate::{
    documents::{Config, Contract, ContractRule, Decision, LivingSpec, Mistake, Problem, markdown::BlockKind, source},
    names::Id,
};

/// The settings that the gate obeys. One of these that cannot be read must not be dropped.
const BINDING: [&str; 5] = ["trust", "require_proof", "require_isolated_review", "strict_criteria", "review_rounds"];
const ADVISORY: [&str; 3] = ["name", "language", "max_age_hours"];

pub fn config(bytes: &[u8]) -> Result<Converted, Problem> {
    let fields: Option<YamlFields> =
        serde_saphyr::from_str(&source::decode(bytes)?).map_err(|error| Problem::new(Mistake::unparsed(error)))?;
    let (mut fields, mut text) = (filled(fields), String::from("schema = 1\n"));
    for name in ADVISORY.into_iter().chain(BINDING) {
        let Some(value) = fields.get(name) else { continue };
        let value = toml::Value::try_from(value)
            .map_err(|error| Problem::new(Mistake::InSetting { name, cause: Mistake::unparsed(error).into() }))?;
        let line = format!("{name} = {value}\n");
        match Config::parse(line.as_bytes()) {
            Ok(_) => text += &line,
            Err(problem) if BINDING.contains(&name) => {
                return Err(Problem::new(Mistake::InSetting { name, cause: problem.message.into() }));
            }
            Err(_) => continue,
        }
        fields.remove(name);
    }
    let mut exempt = fields.remove("exempt_paths").as_ref().map(globs).unwrap_or_default();
    exempt.push(format!("{ROOT}/**"));
    text += &format!("exempt_paths = {}\n", toml::Value::from(exempt));
    let exemption = format!(
        "{ROOT}/** is exempt, so that open branches can merge and the folder can be deleted. Under a policy, list it \
         in the policy's exempt_paths"
    );
    let notes = left_behind(&fields).into_iter().chain([exemption]).collect();
    Ok(Converted { problem: Config::parse(text.as_bytes()).err(), text, notes })
}

pub fn contract(bytes: &[u8]) -> Result<Converted, Problem> {
    let mut draft = Conversion::of(bytes)?;
    if draft.fields.get("status").is_some_and(|status| status != "accepted") {
        draft.notes.push("it was never accepted, and its rules are in force once it is on the base".into());
    }
    draft.forget(&["title", "status"]);
    for line in draft.body.iter().filter(|line| line.block == BlockKind::Code { rules: true }) {
        let Some(requoted) = requote(line.text()) else { continue };
        if requoted.parse::<ContractRule>().is_ok_and(|meant| line.text().parse() != Ok(meant)) {
            draft.notes.push(format!("line {}: the rule is quoted anew, to mean what it meant", line.number));
            draft.lines.insert(line.number, requoted);
        }
    }
    Ok(draft.finish(&[], Contract::parse))
}

/// AtipSpec reads a rule as Python's shlex does, where a backslash escapes. Ours stays as typed.
fn requote(rule: &str) -> Option<String> {
    // Unlike a shell, Python keeps the backslash before these two between double quotes.
    const HIDDEN: [(&str, &str); 2] = [("$", "\u{e000}"), ("`", "\u{e001}")];
    let hidden = HIDDEN.iter().fold(rule.to_owned(), |text, (mark, stand_in)| text.replace(mark, stand_in));
    let split = shlex::split(&hidden)?;
    let (name, arguments) = split.split_first()?;
    let quoted = arguments.iter().enumerate().map(|(position, word)| {
        let word = HIDDEN.iter().fold(word.clone(), |text, (mark, stand_in)| text.replace(stand_in, mark));
        let word = if position == 0 && name != "require-command" { glob(&word) } else { word };
        if word.contains('\'') { format!(" \"{}\"", word.replace('"', "\\\"")) } else { format!(" '{word}'") }
    });
    Some(name.clone() + &quoted.collect::<String>())
}

/// No document of ours has a status, yet a reader must see that a decision was rejected or superseded.
pub fn decision(id: &Id, bytes: &[u8]) -> Result<Converted, Problem> {
    let mut draft = Conversion::of(bytes)?;
    draft.forget(&["id", "title"]);
    let fields = std::mem::take(&mut draft.fields);
    let facts: Vec<String> = fields.iter().map(|(name, value)| format!("{name}: {}", words(value))).collect();
    if !facts.is_empty() {
        draft.lines.insert(usize::MAX, format!("\n## As recorded in AtipSpec\n\n- {}", facts.join("\n- ")));
    }
    if fields.get("status").and_then(Value::as_str) == Some("proposed") {
        draft.notes.push("it was only proposed, which its last section says".into());
    }
    Ok(draft.finish(&[], |bytes| Decision::parse(id.clone(), bytes)))
}

pub fn living_spec(bytes: &[u8]) -> Result<Converted, Problem> {
    const TAG: &str = "[invariant]";
    let mut draft = Conversion::of(bytes)?;
    draft.forget(&["capability"]);
    for line in draft.body.iter().filter(|line| matches!(line.heading(), Some((4, _)))) {
        let Some(source) = draft.lines.get_mut(&line.number) else { continue };
        if let Some((before, after)) = source.to_ascii_lowercase().find(TAG).and_then(|at| source.split_at_checked(at))
        {
            *source =
                format!("{}{} (invariant)", before.trim_end(), after.get(TAG.len()..).unwrap_or_default().trim_end());
            draft
                .notes
                .push(format!("line {}: {TAG} becomes part of the title; a test proves it as any other", line.number));
        }
    }
    let mut converted = draft.finish(&[], LivingSpec::parse);
    let requirements = LivingSpec::parse(converted.text.as_bytes()).unwrap_or_default().requirements;
    let bare = requirements.iter().filter(|requirement| requirement.criteria.is_empty());
    converted.notes.extend(bare.map(|it| format!("{} has no `#### AC-` heading, so it has no criterion here", it.id)));
    Ok(converted)
}
