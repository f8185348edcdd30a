//! Outcomes that say nothing.

use crate::documents::steps::{QUOTE, Step, is_in, is_number};

/// The words of an outcome that says only that things go well, such as "handles it appropriately".
pub(super) fn hollow_words(step: &Step) -> Option<String> {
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
    if !step.is_outcome || step.words.iter().any(|word| word == QUOTE) {
        return None;
    }
    let at = step.words.iter().rposition(|word| !is_in(PRAISE, word) && !is_in(FILLERS, word))?;
    let (before, said) = step.words.split_at_checked(at)?;
    let verb = said.first()?;
    let is_noun = (verb == "work" && !step.ends_in_verb)
        || (verb == "good" && before.last().is_some_and(|word| !is_in("is are be looks all", word)))
        || before.last().is_some_and(|word| is_in(BEFORE_NOUN, word) || is_number(word));
    // "Codes that can be handled" describes a thing, and is not the outcome.
    let is_aside = before.iter().rev().take(4).any(|word| is_in("that which where que", word));
    let is_praised = said.iter().any(|word| is_in(PRAISE, word));
    let is_hollow =
        (is_in(EMPTY, verb) && (is_praised || !(is_noun || is_aside))) || (is_in(GENERAL, verb) && is_praised);
    is_hollow.then(|| said.join(" "))
}
