//! Wording that no test could confirm or refute, in English and Spanish.
//!
//! A fault blocks a delivery, so only definite ones are listed: "be fast" is one, and "fast lane" is not.

use super::{Mistake, Problem, inline, markdown::Line, steps::steps};
use crate::language::Quoted;

enum WordingFault {
    /// An opinion, whatever numbers stand near it.
    Vague,
    /// A quality or a limit that a number would settle.
    NeedsNumber,
    /// A limit whose number is left open.
    OpenLimit,
}

/// The faults of `lines`. A number anywhere in `context` quantifies a quality.
pub fn faults(lines: &[Line], context: &[Line]) -> Vec<Problem> {
    let mut is_quantified = None;
    let mut problems = Vec::new();
    for line in lines.iter().filter(|line| is_statement(line)) {
        let text = inline::unquoted(line.text()).to_lowercase();
        let mut recent = [""; 3];
        for word in inline::words(&text).chain([""]) {
            let [earlier, previous, current] = recent;
            recent = [previous, current, word];
            let quoted = || Quoted(current.into());
            let mistake = match fault(earlier, previous, current, word) {
                Some(WordingFault::Vague) => Mistake::Opinion { quoted: quoted() },
                Some(WordingFault::OpenLimit) => Mistake::OpenLimit { quoted: quoted() },
                Some(WordingFault::NeedsNumber)
                    if !*is_quantified.get_or_insert_with(|| context.iter().any(has_number)) =>
                {
                    Mistake::NoNumber { quoted: quoted() }
                }
                _ => continue,
            };
            problems.push(line.problem(mistake));
            break;
        }
    }
    problems
}

/// Whether a criterion's outcome has a size, and one that fits the quality that it claims, if it claims any.
pub fn is_measured(lines: &[Line]) -> bool {
    let claimed = faults(lines, &[]).into_iter().find_map(|problem| match problem.message {
        Mistake::NoNumber { quoted: Quoted(quality) } => Some(quality),
        _ => None,
    });
    steps(lines).iter().any(|step| claimed.as_ref().map_or_else(|| step.has_size(false), |it| step.measures(it)))
}

fn is_statement(line: &Line) -> bool {
    line.declares() && line.heading().is_none()
}

/// Judges `word` by the two words before it and the one after.
fn fault(earlier: &str, previous: &str, word: &str, next: &str) -> Option<WordingFault> {
    let is_claimed = || is_copula(previous) || (is_copula(earlier) && is_intensifier(previous));
    let (fault, applies) = match word {
        "user-friendly" | "easy-to-use" | "intuitively" | "seamlessly" | "intuitivamente" => {
            (WordingFault::Vague, true)
        }
        "friendly" => (WordingFault::Vague, previous == "user"),
        "intuitive" | "intuitivo" | "intuitiva" => (WordingFault::Vague, true),
        "seamless" | "elegant" | "beautiful" | "amigable" | "elegante" => (WordingFault::Vague, is_claimed()),
        "easy" | "simple" => (WordingFault::Vague, is_claimed() && matches!(next, "to" | "")),
        "fácil" | "sencillo" | "sencilla" => (WordingFault::Vague, is_claimed() && matches!(next, "de" | "")),
        "works" | "work" | "funciona" | "funcionar" => {
            (WordingFault::Vague, matches!(next, "well" | "nicely" | "bien"))
        }

        "quickly" | "rapidly" | "promptly" | "efficiently" | "rápidamente" | "eficientemente" => {
            (WordingFault::NeedsNumber, true)
        }
        "fast" | "quick" | "scalable" | "performant" | "efficient" | "rápido" | "rápida" | "escalable"
        | "eficiente" => (
            WordingFault::NeedsNumber,
            is_claimed() || matches!(previous, "respond" | "responds" | "loads" | "responde"),
        ),
        "possible" => (WordingFault::NeedsNumber, previous == "as" && matches!(earlier, "soon" | "fast")),
        "posible" => (WordingFault::NeedsNumber, earlier == "lo" && matches!(previous, "antes")),
        "available" | "disponible" => (WordingFault::NeedsNumber, matches!(previous, "highly" | "altamente")),
        "reasonable" | "acceptable" | "adequate" | "good" | "high" | "low" | "minimal" => {
            let is_quality = matches!(next, "performance" | "latency" | "throughput" | "availability");
            let is_time = matches!(word, "reasonable" | "acceptable") && matches!(next, "time" | "delay" | "response");
            (WordingFault::NeedsNumber, is_time || (is_quality && is_promise(previous)))
        }
        "timely" => (WordingFault::NeedsNumber, matches!(next, "manner" | "fashion")),
        "razonable" | "aceptable" | "adecuado" | "adecuada" => {
            (WordingFault::NeedsNumber, matches!(previous, "tiempo" | "plazo" | "rendimiento" | "latencia"))
        }
        "alto" | "alta" | "buen" | "baja" => (
            WordingFault::NeedsNumber,
            is_promise(previous) && matches!(next, "rendimiento" | "disponibilidad" | "latencia"),
        ),

        "few" | "several" => (WordingFault::OpenLimit, is_unit(next) && (previous == "within" || earlier == "within")),
        "pocos" | "unos" | "varios" => (WordingFault::OpenLimit, is_unit(next) && previous == "en"),
        "n" | "x" | "xx" => (WordingFault::OpenLimit, is_unit(next) && matches!(previous, "within" | "under" | "than")),
        _ => return None,
    };
    // An open limit may be a setting that another line gives a value.
    let is_variable = matches!(word, "n" | "x");
    applies.then_some(if is_variable { WordingFault::NeedsNumber } else { fault })
}

fn is_copula(word: &str) -> bool {
    matches!(word, "be" | "is" | "are" | "feel" | "feels" | "stays" | "remains" | "ser" | "es" | "son" | "será" | "sea")
}

fn is_intensifier(word: &str) -> bool {
    matches!(word, "very" | "highly" | "reasonably" | "sufficiently" | "really" | "muy" | "altamente" | "bastante")
}

fn is_promise(word: &str) -> bool {
    matches!(word, "have" | "has" | "provide" | "provides" | "offer" | "offers" | "ensure" | "ensures" | "with")
        || matches!(word, "tener" | "tiene" | "ofrecer" | "ofrece" | "garantizar" | "garantiza" | "con")
}

fn is_unit(word: &str) -> bool {
    matches!(word, "ms" | "milliseconds" | "seconds" | "minutes" | "hours" | "days")
        || matches!(word, "milisegundos" | "segundos" | "minutos" | "horas" | "días")
}

pub fn has_number(line: &Line) -> bool {
    const SPELLED: &[&str] = &[
        "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twenty", "thirty",
        "sixty", "hundred", "thousand", "half", "cero", "dos", "tres", "cuatro", "cinco", "diez", "treinta", "cien",
        "mil",
    ];
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) || inline::is_any_of(word, SPELLED);
    line.heading().is_none() && inline::words(line.text()).any(is_number)
}
