use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use fluent_syntax::ast::{Entry, Expression, InlineExpression, Pattern, PatternElement};
use regex::Regex;
use strum::IntoEnumIterator;

use super::{catalogue::*, *};
use crate::{gate::Code, say};

/// The key of each text, with the arguments that it uses.
type Uses = BTreeMap<String, BTreeSet<String>>;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().find(|folder| folder.join("docs").is_dir()).unwrap()
}

fn sources() -> Vec<String> {
    let paths = walkdir::WalkDir::new(repository().join("src")).into_iter().map(|entry| entry.unwrap().into_path());
    let code = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs" || extension == "html"));
    code.map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn entries(catalogue: &Catalogue, language: Language) -> Vec<Entry<&'static str>> {
    fluent_syntax::parser::parse(catalogue.source(language)).map_err(|(_, errors)| errors).unwrap().body
}

fn uses(catalogue: &Catalogue, language: Language) -> Uses {
    let (mut uses, mut terms) = (Uses::new(), BTreeSet::new());
    let mut referred = BTreeSet::new();
    for entry in entries(catalogue, language) {
        match entry {
            Entry::Message(message) => {
                let id = message.id.name;
                let attributes = message.attributes.iter().map(|it| (format!("{id}.{}", it.id.name), &it.value));
                for (key, pattern) in message.value.iter().map(|value| (id.to_owned(), value)).chain(attributes) {
                    let mut names = BTreeSet::new();
                    add_references(pattern, &mut names, &mut referred);
                    assert!(uses.insert(key.clone(), names).is_none(), "{key} is repeated");
                }
            }
            Entry::Term(term) => drop(terms.insert(term.id.name.to_owned())),
            _ => {}
        }
    }
    assert_eq!(referred, terms, "the terms used in {language}, and those defined");
    uses
}

fn add_references(pattern: &Pattern<&str>, arguments: &mut BTreeSet<String>, terms: &mut BTreeSet<String>) {
    for element in &pattern.elements {
        let (inline, variants) = match element {
            PatternElement::TextElement { .. } => continue,
            PatternElement::Placeable { expression: Expression::Inline(inline) } => (inline, &[][..]),
            PatternElement::Placeable { expression: Expression::Select { selector, variants } } => {
                (selector, &variants[..])
            }
        };
        match inline {
            InlineExpression::VariableReference { id } => drop(arguments.insert(id.name.into())),
            InlineExpression::TermReference { id, .. } => drop(terms.insert(id.name.into())),
            InlineExpression::StringLiteral { .. } => {}
            other => panic!("these tests cannot check {other:?}"),
        }
        variants.iter().for_each(|variant| add_references(&variant.value, arguments, terms));
    }
}

#[track_caller]
fn assert_same_keys<'a>(one: impl IntoIterator<Item = &'a String>, other: impl IntoIterator<Item = &'a String>) {
    let (one, other) = (BTreeSet::from_iter(one), BTreeSet::from_iter(other));
    let differing: Vec<_> = one.symmetric_difference(&other).collect();
    assert!(differing.is_empty(), "on one side only: {differing:?}");
}

/// A variant's name, and the name and type of each of its fields.
type Variant<'a> = (&'a str, &'a [(&'a str, &'a str)]);

/// Each language has a message for every variant and no other, which uses only the arguments that it is given. Every
/// field is used by some language.
pub(crate) fn assert_worded(catalogue: &Catalogue, variants: &[Variant]) {
    let inner_capital = Regex::new(r"\B[A-Z]").unwrap();
    let key_of = |variant: &str| inner_capital.replace_all(variant, "-$0").to_lowercase();
    let keys: Vec<String> = variants.iter().map(|(name, _)| key_of(name)).collect();
    let languages: Vec<Uses> = Language::iter().map(|language| uses(catalogue, language)).collect();
    languages.iter().for_each(|uses| assert_same_keys(&keys, uses.keys()));
    assert_no_english(catalogue);
    for (key, (_, fields)) in keys.iter().zip(variants) {
        let mut used: BTreeSet<&str> = languages.iter().flat_map(|uses| &uses[key]).map(String::as_str).collect();
        for (field, of_type) in *fields {
            assert!(used.remove(field), "{key} does not use ${field}");
            if of_type.starts_with("List") {
                used.remove(format!("{field}_count").as_str());
            }
        }
        assert!(used.is_empty(), "{key} is not given {used:?}");
    }
}

/// Outside code and placeables, the Spanish file holds none of the commonest English words.
fn assert_no_english(catalogue: &Catalogue) {
    let not_prose = Regex::new(r"(?m)`[^`\n]*`|\{[^}\n]*\}|^ *\.?[\w-]+ =").unwrap();
    let english = Regex::new(r"(?i)\b(the|is|are|it|its|and|not|of|with|this|that)\b").unwrap();
    let prose = not_prose.replace_all(catalogue.source(Language::Spanish), "");
    assert_eq!(prose.lines().find(|line| english.is_match(line)), None);
}

#[test]
#[should_panic(expected = "at-line is not given")]
fn a_message_that_uses_an_argument_that_it_is_not_given_is_caught() {
    let catalogue = Catalogue::new(["at-line = { $line }", "at-line = { $line ->\n *[other] { $linea }\n }"]);
    assert_worded(&catalogue, &[("AtLine", &[("line", "usize")])]);
}

#[test]
fn both_languages_have_the_same_texts_with_the_same_arguments() {
    for catalogue in [&ADOPT, &AUDIT, &CHECK, &DESK, &EXPLANATIONS, &PAGES, &POLICY, &TEMPLATES, &TERMS, &VERDICT] {
        let (english, spanish) = (uses(catalogue, Language::English), uses(catalogue, Language::Spanish));
        assert_same_keys(english.keys(), spanish.keys());
        assert_no_english(catalogue);
        english.iter().for_each(|(key, arguments)| assert_eq!(*arguments, spanish[key], "{key}"));
    }
}

/// The names in what follows the key in a call of `say!`.
fn arguments_given(rest: &str) -> BTreeSet<String> {
    let (mut depth, mut outer) = (1, String::new());
    for c in rest.chars() {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        match depth {
            0 => break,
            1 => outer.push(c),
            _ => {}
        }
    }
    let names = outer.split(',').filter_map(|argument| argument.split_whitespace().next());
    names.map(String::from).collect()
}

#[test]
fn the_code_uses_exactly_the_texts_of_pages_and_templates_and_gives_each_its_arguments() {
    let call = Regex::new(r#"(?:phrase|say!)\(\s*(?:in Language::of_templates\(\),\s*)?"([^"]+)""#).unwrap();
    let mut known = uses(&PAGES, Language::English);
    known.extend(
        [&ADOPT, &AUDIT, &CHECK, &DESK, &POLICY, &TEMPLATES, &VERDICT]
            .into_iter()
            .flat_map(|catalogue| uses(catalogue, Language::English)),
    );
    let mut used = Vec::new();
    for code in sources() {
        for found in call.captures_iter(&code) {
            let (key, rest) = (&found[1], &code[found.get(0).unwrap().end()..]);
            assert_eq!(Some(&arguments_given(rest)), known.get(key), "{key}");
            used.push(key.to_owned());
        }
    }
    assert_same_keys(&used, known.keys());
}

#[test]
fn every_text_of_a_page_is_found_and_one_without_arguments_can_be_a_phrase() {
    for language in Language::iter() {
        for (key, arguments) in [&ADOPT, &AUDIT, &CHECK, &DESK, &PAGES, &POLICY, &VERDICT]
            .into_iter()
            .flat_map(|catalogue| uses(catalogue, language))
        {
            let text = of_page(&key).text(language, &key, None);
            assert!(text != key && matches!(text, Cow::Borrowed(_)) == arguments.is_empty(), "{key}");
        }
    }
}

#[test]
fn every_file_is_built_in() {
    let (code, declaration) =
        (sources().join("\n"), Regex::new(r#"(?:catalogue!\(|enum \w+ in )"([a-z-]+)""#).unwrap());
    let declared: Vec<_> = declaration.captures_iter(&code).map(|found| format!("{}.ftl", &found[1])).collect();
    for language in Language::iter() {
        let files = fs::read_dir(format!("{}/language/{language}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        assert_same_keys(&names, &declared);
    }
}

#[test]
fn values_and_ids_are_never_translated_or_filled_in() {
    assert_eq!(term(&"decision:DEC-001"), "decision:DEC-001");
    Choice { messages: Language::Spanish, templates: Language::English }.adopt();
    assert_eq!(term(&"decision:DEC-001"), "decisión:DEC-001");
    let said = say!("inbox.could-not-be-judged", branch = "{ $cause }", cause = "007");
    assert_eq!(said, "No se pudo evaluar { $cause }: 007");
}

#[test]
fn a_key_without_a_text_stands_for_itself() {
    for key in ["", "nothing", "inbox", "inbox.nothing"] {
        assert_eq!(PAGES.text(Language::Spanish, key, None), key);
    }
}

#[test]
fn a_list_ends_as_its_language_has_it() {
    let lists = |language| [0, 1, 3, 7].map(|count: usize| List::from_iter(0..count).in_language(language));
    assert_eq!(lists(Language::English), ["", "0", "0, 1, 2", "0, 1, 2, 3, 4 and 2 more"]);
    assert_eq!(lists(Language::Spanish), ["", "0", "0, 1 y 2", "0, 1, 2, 3, 4 y 2 más"]);
}

#[test]
fn exactly_the_codes_are_explained() {
    let keys: Vec<_> = Code::iter().flat_map(|code| [format!("{code}.meaning"), format!("{code}.remedy")]).collect();
    assert_same_keys(&keys, uses(&EXPLANATIONS, Language::English).keys());
}

/// The file's own comment opens the page, and each group of its messages is a section.
fn page_of_findings(language: Language) -> String {
    let columns = match language {
        Language::English => "| Code | What it means | How to mend it |",
        Language::Spanish => "| Código | Qué significa | Cómo corregirlo |",
    };
    let text = |key: String| EXPLANATIONS.text(language, &key, None).into_owned();
    let parts = entries(&EXPLANATIONS, language).into_iter().map(|entry| match entry {
        Entry::ResourceComment(opening) => opening.content.join("\n"),
        Entry::GroupComment(title) => format!("\n## {}\n\n{columns}\n|---|---|---|", title.content.concat()),
        Entry::Message(message) => {
            let code = message.id.name;
            format!("| `{code}` | {} | {} |", text(format!("{code}.meaning")), text(format!("{code}.remedy")))
        }
        other => panic!("the page has no place for {other:?}"),
    });
    let origin = format!("<!-- Generated from {language}/explanations.ftl by `UPDATE_DOCS=1 cargo test findings`. -->");
    [origin, String::new()].into_iter().chain(parts).map(|part| part + "\n").collect()
}

#[test]
fn the_pages_of_findings_are_current() {
    for (language, name) in [(Language::English, "docs/findings.md"), (Language::Spanish, "docs/findings.es.md")] {
        let (path, generated) = (repository().join(name), page_of_findings(language));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &generated).unwrap();
        }
        let is_current = fs::read_to_string(path).unwrap().lines().eq(generated.lines());
        assert!(is_current, "{name} is out of date; run this test with UPDATE_DOCS=1");
    }
}
