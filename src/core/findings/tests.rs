use super::*;
use crate::{
    documents::{Config, Plan, Spec},
    language::{Choice, Language, List, Worded},
    names::{Digest, Phase, RepoPath},
    subject::{Manifest, Part},
};

fn stale(paths: &[&str]) -> Message {
    let changed = paths.iter().map(|path| Changed::from(&RepoPath::new(*path))).collect();
    Rejection::Stale { changed, identity: "ana@example.com".parse().unwrap(), phase: Phase::Spec }.into()
}

#[test]
fn a_quoted_message_follows_the_language_with_its_plurals_and_lists() {
    let spanish = |paths| stale(paths).in_language(Language::Spanish);
    assert_eq!(spanish(&["a"]), "a cambió desde que ana@example.com firmó la fase de especificación");
    assert_eq!(spanish(&["a", "b"]), "a y b cambiaron desde que ana@example.com firmó la fase de especificación");
}

#[test]
fn display_debug_and_json_are_english_whoever_reads() {
    Choice { messages: Language::Spanish, templates: Language::Spanish }.adopt();
    let (message, english) = (stale(&["a", "b"]), "a, b changed since ana@example.com signed the spec");
    assert_eq!(message.to_string(), english);
    assert_eq!(format!("{message:?}"), format!("{english:?}"));
    assert_eq!(serde_json::to_value(&message).unwrap(), english);
}

#[test]
fn what_people_wrote_stays_text_and_numbers_stay_exact() {
    let text = "{ $id } { -term } \u{202E}\n  .remedy = one";
    let asks = Message::AdapterAsks { question: text.into() };
    assert_eq!(asks.to_string(), format!("the adapter needs a decision: {text}"));
    let closed = Rejection::RequestClosed { request: u64::MAX };
    assert_eq!(closed.to_string(), "pull request 18446744073709551615 is closed");
    assert!(Remedy::AddSelect.to_string().ends_with("`pytest --junitxml={report} {tests}`"));
    assert_eq!(Message::OutOfScope { paths: List::default() }.to_string(), "no delivery's scope covers ");
}

#[test]
fn each_part_of_a_manifest_has_its_stored_name_in_english_and_another_in_spanish() {
    let (path, capability, id) = (&RepoPath::new("a.md"), &"auth".parse().unwrap(), &"REQ-1".parse().unwrap());
    let parts = [
        Part::For,
        Part::Repository,
        Part::Epoch,
        Part::Delivery,
        Part::File(path),
        Part::Before(path),
        Part::RequirementBefore(capability, id),
        Part::Requirement(capability, id),
        Part::Section(capability, id),
        Part::Headings(capability, id),
        Part::OutsideBefore(capability),
        Part::Outside(capability),
        Part::SpecSubject,
        Part::PlanSubject,
        Part::Change,
        Part::Review,
        Part::Finding,
        Part::Exception(id, Digest::of("")),
        Part::Tree,
        Part::Evidence,
    ];
    for part in parts {
        let [changed] = &differences(&Manifest::new("a"), &Manifest::new("a").with(part, "b"))[..] else { panic!() };
        assert_eq!(changed.to_string(), part.to_string());
        assert_ne!(changed.in_language(Language::Spanish), part.to_string());
    }
}

#[test]
fn spanish_gives_the_gist_of_what_a_parser_says() {
    let spec = |fields: &str| Spec::parse(format!("---\n{fields}\n---\n").as_bytes()).unwrap_err();
    let config = |text: &str| Config::parse(text.as_bytes()).unwrap_err();
    let cases = [
        (spec("title: A"), "falta el campo `owner`"),
        (spec("title: ' '\nowner: ana"), "`title` está vacío"),
        (spec("title: A\nowner: ana\nrisc: low"), "el campo `risc` es desconocido"),
        (spec("title: A\ntitle: B\nowner: ana"), "un campo está repetido"),
        (spec("title: A\nowner: ana\nrisk: huge"), "\"huge\" no es un riesgo: low, normal o high"),
        (spec("title: A\nowner: Ana Ruiz"), "\"Ana Ruiz\" no es una identidad como ana@example.com"),
        (Plan::parse(b"---\nscope: [../a]\n---\n").unwrap_err(), "no es un patrón de rutas dentro del repositorio"),
        (config("require_proof = 3"), "un valor no es del tipo esperado (`--language en` da el detalle)"),
        (config("name = "), "error de lectura o de sintaxis (`--language en` da el detalle)"),
    ];
    for (problem, gist) in cases {
        let spanish = problem.in_language(Language::Spanish);
        assert!(spanish.ends_with(gist), "{problem} reads {spanish}");
    }
}
