//! A criterion as its steps, so that each is judged by itself: a sound step does not excuse a hollow one beside it.

use crate::documents::markdown::Line;

pub(super) const CONDITIONS: &[&str] = &["given", "when", "if", "while", "dado", "dada", "cuando", "si", "mientras"];
pub(super) const RESULTS: &[&str] =
    &["then", "shall", "must", "should", "will", "may", "entonces", "deberá", "debe", "deberán"];
/// Stands for any quotation mark. What is quoted is a real value.
const QUOTE: &str = "\"";

pub(super) struct Step {
    /// Where it ends.
    pub line: usize,
    is_outcome: bool,
    words: Vec<String>,
}

pub(super) fn steps(lines: &[Line]) -> Vec<Step> {
    let lines: Vec<_> = lines.iter().filter(|it| it.declares() && it.heading().is_none()).collect();
    let words: Vec<Vec<String>> = lines.iter().map(|line| words(line.text())).collect();
    // In one sentence, a comma may stand for "then".
    let has_result = words.iter().flatten().any(|word| RESULTS.contains(&word.as_str()));
    let (mut steps, mut is_outcome) = (Vec::<Step>::new(), true);
    for (line, words) in lines.iter().zip(words) {
        let mut starts = line.is_item();
        for word in words {
            match word.as_str() {
                it if CONDITIONS.contains(&it) => (is_outcome, starts) = (false, true),
                it if RESULTS.contains(&it) => (is_outcome, starts) = (true, starts || !is_outcome),
                "," if !has_result && !is_outcome => (is_outcome, starts) = (true, true),
                "," => {}
                "and" | "but" | "y" | "pero" => starts = true,
                _ => match steps.last_mut().filter(|_| !std::mem::take(&mut starts)) {
                    Some(step) => {
                        step.line = line.number;
                        step.words.push(word);
                    }
                    None => {
                        starts = false;
                        steps.push(Step { line: line.number, is_outcome, words: vec![word] });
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

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

impl Step {
    /// The words of an outcome that says only that things go well, such as "handles it appropriately".
    pub fn hollow_words(&self) -> Option<String> {
        /// These say nothing even alone.
        const EMPTY: &str = "works work handled handle handles ok fine good behaves behave funciona funcionar maneja \
            manejar gestiona gestionar bien";
        /// These say nothing when a word of praise is all that follows.
        const GENERAL: &str = "responds respond reacts react processed processes process managed manages manage \
            operates functions runs acts responde responder procesa procesar comporta";
        const PRAISE: &str = "expected correctly properly well gracefully appropriately accordingly adequately \
            normally smoothly suitably intended correctamente adecuadamente apropiadamente debidamente espera";
        const FILLERS: &str = "it them this that the all any as error errors case cases situation request input \
            el la lo los las como se caso errores situación solicitud";
        const BEFORE_NOUN: &str = "a an the their its his her of no to un una el";
        if !self.is_outcome || self.words.iter().any(|word| word == QUOTE) {
            return None;
        }
        let at = self.words.iter().rposition(|word| !is_in(PRAISE, word) && !is_in(FILLERS, word))?;
        let (before, said) = self.words.split_at_checked(at)?;
        let verb = said.first()?;
        let is_noun = before.last().is_some_and(|word| is_in(BEFORE_NOUN, word) || is_number(word));
        let is_praised = said.iter().any(|word| is_in(PRAISE, word));
        let is_hollow = (is_in(EMPTY, verb) && (is_praised || !is_noun)) || (is_in(GENERAL, verb) && is_praised);
        is_hollow.then(|| said.join(" "))
    }

    /// Whether it is an outcome that gives `quality` a size: a number with its unit, as a bound or in the same breath.
    pub fn measures(&self, quality: &str) -> bool {
        const SPEED: &str = "fast quick quickly rapidly promptly timely possible rápido rápida rápidamente posible";
        const TIMES: &str = "ns µs us ms s sec secs second seconds millisecond milliseconds min mins minute minutes \
            h hour hours day days rps qps tps fps milisegundo milisegundos segundo segundos minuto minutos hora \
            horas día días";
        const SIZES: &str = "percent kb mb gb tb kib mib gib bytes users requests connections sessions records rows \
            queries nodes cores ciento usuarios solicitudes peticiones conexiones registros filas consultas";
        const BOUNDS: &str = "within under below less most least than max maximum in up en menos máximo hasta dentro";
        let is_unit = |word: &str| is_in(TIMES, word) || (!is_in(SPEED, quality) && is_in(SIZES, word));
        let is_sized = |(at, word): (usize, &String)| {
            let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
            is_number(word) && (is_unit(suffix) || self.words.iter().skip(at + 1).take(3).any(|it| is_unit(it)))
        };
        self.is_outcome
            && self.words.iter().any(|word| word == quality || is_in(BOUNDS, word))
            && self.words.iter().enumerate().any(is_sized)
    }
}

fn is_number(word: &str) -> bool {
    const SPELLED: &str = "one two three four five six seven eight nine ten twenty thirty sixty hundred thousand half \
        dos tres cuatro cinco diez treinta cien mil";
    word.starts_with(|c: char| c.is_ascii_digit()) || is_in(SPELLED, word)
}
