//! What makes a spec hard to verify, in English and Spanish.
//!
//! A definite fault is an error. What is only likely to be one is a warning, and never blocks.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{hollow::hollow_words, rule::Rule};
use crate::{
    documents::{
        Clause, Dialect, Mistake, Problem, Specification, inline,
        markdown::{self, Line},
        measurable,
        steps::{CONDITIONS, RESULTS, Step, steps},
        unfinished,
    },
    findings::Detail,
    language::{Language, Quoted, Worded},
    names::Id,
};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct LintRemark {
    pub line: usize,
    pub rule: Rule,
    /// Whether it is certainly a fault.
    pub definite: bool,
    pub id: Option<Id>,
    pub message: Mistake,
}

impl From<&LintRemark> for Detail {
    fn from(remark: &LintRemark) -> Self {
        let (line, mistake) = (remark.line as u64, remark.message.clone());
        match remark.id.clone() {
            Some(id) => Self::RemarkOn { line, id, mistake },
            None => Self::Remark { line, mistake },
        }
    }
}

impl Worded for LintRemark {
    fn in_language(&self, language: Language) -> String {
        Detail::from(self).in_language(language)
    }
}

impl fmt::Display for LintRemark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_language(Language::English))
    }
}

impl LintRemark {
    pub fn new(rule: Rule, line: usize, id: Option<&Id>, message: Mistake) -> Self {
        let definite = !rule.proves_nothing()
            && !matches!(rule, Rule::VagueTerm | Rule::NoOutcome | Rule::Manual | Rule::NotCounted);
        Self { line, rule, definite, id: id.cloned(), message }
    }
}

/// The faults that show in the text alone, in the order of the file.
pub fn remarks(spec: &Specification) -> Vec<LintRemark> {
    let noted = |note: &Problem| LintRemark::new(Rule::NotCounted, note.line.unwrap_or(1), None, note.message.clone());
    let mut remarks: Vec<LintRemark> = spec.notes.iter().map(noted).collect();
    let parents = |keep: fn(&Clause) -> bool| -> HashSet<&Id> {
        spec.criteria.iter().filter(|it| keep(it)).flat_map(|it| &it.requirement).collect()
    };
    let with_criteria = parents(|_| true);
    // A criterion may supply the number that its requirement lacks.
    let with_numbers = parents(|it| markdown::reread(&it.text, 1).iter().any(measurable::has_number));
    let mut children: HashMap<&Id, Vec<Step>> = HashMap::new();
    for (parent, criterion) in spec.criteria.iter().filter_map(|it| Some((it.requirement.as_ref()?, it))) {
        children.entry(parent).or_default().extend(steps(&markdown::reread(&criterion.text, 1)));
    }
    let nests = matches!(spec.dialect, Dialect::Countersign | Dialect::OpenSpec | Dialect::Gherkin);
    if let Some(first) = spec.requirements.first().filter(|_| spec.criteria.is_empty() && !nests) {
        remarks.push(LintRemark::new(Rule::NoCriteria, first.line, None, Mistake::NoCriterion));
    }
    for requirement in &spec.requirements {
        let Clause { id, line, .. } = requirement;
        let lines = markdown::reread(&requirement.text, requirement.text_line);
        let below = children.get(id).map_or(&[][..], Vec::as_slice);
        remarks.extend(wording(requirement, &lines, below, with_numbers.contains(id)));
        if nests && !with_criteria.contains(id) {
            remarks.push(LintRemark::new(Rule::NoCriteria, *line, Some(id), Mistake::NoCriterion));
        }
    }
    for criterion in &spec.criteria {
        let lines = markdown::reread(&criterion.text, criterion.text_line);
        remarks.extend(wording(criterion, &lines, &[], false));
        let mut remark =
            |rule, message| remarks.push(LintRemark::new(rule, criterion.line, Some(&criterion.id), message));
        if lines.is_empty() {
            remark(Rule::Unfinished, Mistake::NoContent);
        } else if lacks_outcome(&lines) {
            remark(Rule::NoOutcome, Mistake::NoOutcome);
        }
        if criterion.manual {
            remark(Rule::Manual, Mistake::Manual);
        } else if criterion.evidence.is_empty() && matches!(spec.dialect, Dialect::OnSpec | Dialect::Json) {
            remark(Rule::MissingEvidence, Mistake::NoEvidence);
        }
    }
    remarks.sort_by_key(|remark| (remark.line, remark.rule));
    remarks
}

/// `below` holds the steps of a requirement's criteria.
fn wording(clause: &Clause, lines: &[Line], below: &[Step], has_number_below: bool) -> Vec<LintRemark> {
    let steps = steps(lines);
    let mut found = Vec::new();
    let certain = measurable::faults(lines, lines);
    for problem in &certain {
        match problem.message {
            Mistake::Opinion { .. } => found.push((Rule::Opinion, problem.clone())),
            _ if has_number_below => {}
            _ => found.push((Rule::NoNumber, problem.clone())),
        }
    }
    // With no context, these are all the qualities that are claimed. The gate lets any number excuse them.
    for problem in measurable::faults(lines, &[]) {
        let Mistake::NoNumber { quoted: Quoted(quality) } = &problem.message else { continue };
        let is_setting = matches!(quality.as_str(), "n" | "x");
        let is_reported = found.iter().any(|(_, it)| it.line == problem.line);
        if !is_setting && !is_reported && !steps.iter().chain(below).any(|step| step.measures(quality)) {
            found.push((Rule::NoMeasure, problem));
        }
    }
    let mut said: HashSet<usize> = certain.iter().filter_map(|it| it.line).collect();
    // A requirement may speak generally, and leave the particulars to its criteria.
    for (step, words) in steps.iter().filter(|_| below.is_empty()).filter_map(|it| Some((it, hollow_words(it)?))) {
        if said.insert(step.line) {
            found.push((Rule::VagueStep, Problem::at(step.line, Mistake::Vague { quoted: Quoted(words) })));
        }
    }
    let hollow: HashSet<_> = found.iter().filter(|(rule, _)| *rule == Rule::VagueStep).map(|(_, it)| it.line).collect();
    let found = found.into_iter().chain(unfinished::in_document(lines).into_iter().map(|it| (Rule::Unfinished, it)));
    let doubtful = lines.iter().filter(|line| line.declares() && !hollow.contains(&Some(line.number)));
    let doubtful = doubtful.filter_map(|line| {
        let term = vague_term(&inline::unquoted(line.text()).to_lowercase())?;
        Some((Rule::VagueTerm, line.problem(Mistake::Vague { quoted: Quoted(term) })))
    });
    let remark = |(rule, Problem { line, message })| {
        LintRemark::new(rule, line.unwrap_or(clause.line), Some(&clause.id), message)
    };
    found.chain(doubtful).map(remark).collect()
}

fn vague_term(text: &str) -> Option<String> {
    const WORDS: &[&str] = &[
        "adequate",
        "adequately",
        "appropriate",
        "appropriately",
        "correctly",
        "easily",
        "etc",
        "gracefully",
        "normally",
        "optimal",
        "properly",
        "reasonable",
        "reasonably",
        "reliable",
        "reliably",
        "robust",
        "smoothly",
        "sufficient",
        "suitable",
        "typically",
        "usually",
        "various",
        "adecuadamente",
        "adecuada",
        "adecuado",
        "apropiada",
        "apropiadamente",
        "apropiado",
        "correctamente",
        "etcétera",
        "fácilmente",
        "fiable",
        "normalmente",
        "óptimo",
        "razonable",
        "robusto",
    ];
    const PAIRS: &[[&str; 2]] = &[
        ["as", "expected"],
        ["as", "needed"],
        ["if", "possible"],
        ["where", "possible"],
        ["if", "necessary"],
        ["so", "on"],
        ["sea", "necesario"],
        ["sea", "posible"],
        ["es", "posible"],
        ["se", "espera"],
    ];
    let mut previous = "";
    inline::words(text).find_map(|word| {
        let pair = [std::mem::replace(&mut previous, word), word];
        WORDS.contains(&word).then(|| word.to_owned()).or_else(|| PAIRS.contains(&pair).then(|| pair.join(" ")))
    })
}

/// Whether a criterion has a condition and no outcome.
fn lacks_outcome(lines: &[Line]) -> bool {
    let text =
        lines.iter().filter(|it| it.declares()).map(|it| inline::unquoted(it.text())).collect::<Vec<_>>().join(" ");
    let text = text.to_lowercase();
    let words: Vec<&str> = inline::words(&text).collect();
    let has_result =
        words.iter().any(|word| RESULTS.contains(word)) || ["then", "shall"].iter().any(|it| text.contains(it));
    // In one sentence, a comma may stand for "then".
    let is_sentence = lines.iter().filter(|line| line.is_item()).count() < 2 && text.contains(',');
    // Another script may say "then" in words that are not known here.
    let is_latin = !text.contains(|c: char| c.is_alphabetic() && c > '\u{24f}');
    words.first().is_some_and(|word| CONDITIONS.contains(word)) && !has_result && !is_sentence && is_latin
}
