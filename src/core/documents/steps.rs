//! A criterion as its steps, so that each is judged by itself: a sound step does not excuse a hollow one beside it.

use super::markdown::Line;

pub const CONDITIONS: &[&str] = &["given", "when", "if", "while", "dado", "dada", "cuando", "si", "mientras"];
pub const RESULTS: &[&str] =
    &["then", "shall", "must", "should", "will", "may", "entonces", "deberá", "debe", "deberán"];
const BOUNDS: &str =
    "within under below less most least than max maximum minimum exceed menos máximo mínimo hasta dentro";
/// Stands for any quotation mark. What is quoted is a real value.
pub const QUOTE: &str = "\"";

pub struct Step {
    /// Where it ends.
    pub line: usize,
    pub is_outcome: bool,
    pub words: Vec<String>,
    /// Whether "shall" or its like stands right before the last word.
    pub ends_in_verb: bool,
}

pub fn steps(lines: &[Line]) -> Vec<Step> {
    let lines: Vec<_> = lines.iter().filter(|it| it.declares() && it.heading().is_none()).collect();
    let words: Vec<Vec<String>> = lines.iter().map(|line| words(line.text())).collect();
    // In one sentence, a comma may stand for "then".
    let has_result = words.iter().flatten().any(|word| RESULTS.contains(&word.as_str()));
    let (mut steps, mut is_outcome) = (Vec::<Step>::new(), true);
    for (line, words) in lines.iter().zip(words) {
        let mut starts = line.is_item();
        let mut is_modal = false;
        for word in words {
            let ends_in_verb = std::mem::replace(&mut is_modal, RESULTS.contains(&word.as_str()));
            match word.as_str() {
                it if CONDITIONS.contains(&it) => (is_outcome, starts) = (false, true),
                it if RESULTS.contains(&it) => (is_outcome, starts) = (true, starts || !is_outcome),
                "," if !has_result && !is_outcome => (is_outcome, starts) = (true, true),
                "," => {}
                "and" | "but" | "y" | "pero" => starts = true,
                _ => match steps.last_mut().filter(|_| !std::mem::take(&mut starts)) {
                    Some(step) => {
                        (step.line, step.ends_in_verb) = (line.number, ends_in_verb);
                        step.words.push(word);
                    }
                    None => {
                        starts = false;
                        steps.push(Step { line: line.number, is_outcome, words: vec![word], ends_in_verb });
                    }
                },
            }
        }
    }
    steps
}

/// In lower case, with the signs that matter here spelled out.
fn words(text: &str) -> Vec<String> {
    let spelled = (text.to_lowercase().replace(['"', '`', '“', '”', '«', '»'], " \" "))
        .replace(", ", " , ")
        .replace('%', " percent ")
        .replace(['<', '≤', '>', '≥'], " within ")
        .replace("/s", " rps/s");
    let pieces = spelled.split(|c: char| !c.is_alphanumeric() && !matches!(c, '"' | ','));
    let is_word = |piece: &&str| !piece.is_empty();
    pieces.filter(is_word).map(|piece| if piece == "," { piece } else { piece.trim_matches(',') }.to_owned()).collect()
}

pub fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|it| it == word)
}

impl Step {
    /// Whether it is an outcome that gives `quality` a size: a number with its unit, as a bound or in the same breath.
    pub fn measures(&self, quality: &str) -> bool {
        const SPEED: &str = "fast quick quickly rapidly promptly timely possible rápido rápida rápidamente posible";
        let is_about_it = |word: &String| word == quality || is_in(BOUNDS, word) || is_in("in up en", word);
        self.words.iter().any(is_about_it) && self.has_size(is_in(SPEED, quality))
    }

    /// Whether it is an outcome that holds a time or, unless only that will do, any number with a unit or a bound.
    pub fn has_size(&self, needs_time: bool) -> bool {
        const TIMES: &str = "ns µs us ms s sec secs second seconds millisecond milliseconds min mins minute minutes \
            h hour hours day days rps qps tps fps milisegundo milisegundos segundo segundos minuto minutos hora \
            horas día días";
        const SIZES: &str = "percent kb mb gb tb kib mib gib bytes users requests connections sessions records rows \
            queries nodes cores ciento usuarios solicitudes peticiones conexiones registros filas consultas";
        let is_unit = |word: &str| is_in(TIMES, word) || (!needs_time && is_in(SIZES, word));
        let is_sized = |(at, word): (usize, &String)| {
            let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
            let is_bound = !needs_time && self.words[..at].iter().rev().take(2).any(|it| is_in(BOUNDS, it));
            is_number(word)
                && (is_bound || is_unit(suffix) || self.words.iter().skip(at + 1).take(3).any(|it| is_unit(it)))
        };
        self.is_outcome && self.words.iter().enumerate().any(is_sized)
    }
}

pub fn is_number(word: &str) -> bool {
    const SPELLED: &str = "one two three four five six seven eight nine ten twenty thirty sixty hundred thousand half \
        dos tres cuatro cinco diez treinta cien mil";
    word.starts_with(|c: char| c.is_ascii_digit()) || is_in(SPELLED, word)
}
