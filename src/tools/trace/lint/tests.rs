use proptest::prelude::*;

use super::{super::samples, *};

fn rules(criterion: &str) -> Vec<Rule> {
    let spec = Specification::parse(format!("## Acceptance criteria\n\n1. {criterion}\n").as_bytes()).unwrap();
    remarks(&spec).iter().map(|remark| remark.rule).collect()
}

#[test]
fn each_kind_of_wording_is_found_in_english_and_spanish() {
    for (rule, english, spanish) in [
        (Rule::Opinion, "The form is user-friendly", "El formulario es intuitivo"),
        (Rule::NoNumber, "The search SHALL be fast", "La búsqueda DEBERÁ ser rápida"),
        (Rule::VagueTerm, "An appropriate message is shown", "Se muestra un mensaje adecuado"),
        (Rule::NoOutcome, "WHEN a book is scanned", "CUANDO se escanea un libro"),
        (Rule::VagueStep, "WHEN it is scanned THEN it works", "CUANDO se escanea ENTONCES funciona"),
        (Rule::Manual, "[manual] The slip has 2 lines", "El recibo tiene 2 líneas [manual]"),
        (Rule::Unfinished, "It lasts TBD days", "Dura TBD días"),
    ] {
        assert_eq!((rules(english), rules(spanish)), (vec![rule], vec![rule]), "{english}");
    }
    for sound in ["The search is fast: under 200 ms", "When it is late, 1 mail is sent", "It shows \"works properly\""]
    {
        assert_eq!(rules(sound), [], "{sound}");
    }
}

#[test]
fn a_hollow_step_is_found_wherever_it_stands_and_denies_an_a() {
    for hollow in [
        "WHEN the disk is full THEN the system handles it appropriately",
        "WHEN it is sent THEN the export works correctly AND 1 mail is sent",
        "When the disk is full, the system handles the error",
        "WHEN it is offline THEN the export SHALL work",
        "IF it fails THEN the server SHALL respond accordingly",
        "CUANDO falla ENTONCES el sistema maneja el error adecuadamente",
    ] {
        assert_eq!(rules(hollow), [Rule::VagueStep], "{hollow}");
    }
    for sound in [
        "WHEN the user clicks OK THEN the dialog closes",
        "WHEN it is asked THEN it answers 200 OK",
        "WHEN the editor opens THEN it SHALL restore unsaved work",
        "WHEN it fails THEN it SHALL give a code that can be handled",
        "WHEN it loads THEN it is kept as last-known-good",
        "WHEN a book is late THEN the member owes a fine",
        "WHEN the error is handled THEN 1 line is logged",
        "WHEN it is sent THEN it handles `a.csv`",
    ] {
        assert_eq!(rules(sound), [], "{sound}");
    }
    let sound: String = (0..50).map(|n| format!("- Case {n} is stored\n")).collect();
    let graded = |text: &str| Specification::parse(text.as_bytes()).map(|it| grade(&it, &remarks(&it))).unwrap();
    assert_eq!((graded(&sound), graded(&format!("{sound}- The export works correctly\n"))), ('A', 'B'));
}

#[test]
fn only_a_number_that_measures_a_quality_excuses_it() {
    for loose in [
        "GIVEN 3 books WHEN they are listed THEN the page is fast",
        "GIVEN a link made 31 minutes ago WHEN it is opened THEN the answer is fast",
        "The search is fast for 10 users",
        "WHEN it is opened THEN it is fast AND the link lasts 30 minutes",
        "DADO 3 libros CUANDO se listan ENTONCES la página es rápida",
    ] {
        assert_eq!(rules(loose), [Rule::NoMeasure], "{loose}");
    }
    for measured in [
        "GIVEN 3 books WHEN they are listed THEN the page is fast AND loads within 1.5 seconds",
        "The search is fast (p95 < 200ms)",
        "The service is scalable to 10,000 concurrent users",
        "The service is highly available: 99.9% of each month",
        "La búsqueda es rápida: menos de 200 ms",
    ] {
        assert_eq!(rules(measured), [], "{measured}");
    }
}

#[test]
fn a_remark_has_its_own_line_and_lowers_the_grade() {
    let graded = |faulty: usize| {
        let item = |n| format!("- Case {n} is shown\n\n  and is {}\n", if n < faulty { "intuitive" } else { "stored" });
        let spec = Specification::parse((0..10).map(item).collect::<String>().as_bytes()).unwrap();
        (grade(&spec, &remarks(&spec)), remarks(&spec).last().map(|remark| remark.line))
    };
    assert_eq!(
        [0, 1, 3, 5, 6].map(graded),
        [('A', None), ('B', Some(3)), ('C', Some(9)), ('D', Some(15)), ('F', Some(18))]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn remarks_on_shuffled_lines_stay_within_the_file(picks in prop::collection::vec(any::<prop::sample::Index>(), 0..40)) {
        let samples = samples();
        let lines: Vec<&str> = samples.iter().flat_map(|text| text.lines()).chain(["要件２", "1．é", "|", "**"]).collect();
        let text: Vec<&str> = picks.iter().map(|pick| *pick.get(&lines)).collect();
        if let Ok(spec) = Specification::parse(text.join("\n").as_bytes()) {
            prop_assert!(remarks(&spec).iter().all(|remark| remark.line <= text.len()));
        }
    }
}

#[test]
fn a_spec_with_no_criterion_gets_an_f() {
    let graded = |more: &str| {
        let listed: String = (1..30).map(|n| format!("- **FR-{n}**: It MUST store case {n}\n")).collect();
        let spec = Specification::parse(format!("{listed}{more}").as_bytes()).unwrap();
        (grade(&spec, &remarks(&spec)), remarks(&spec).iter().map(|it| it.rule).collect::<Vec<_>>())
    };
    assert_eq!(graded("## Acceptance criteria\nCase 1 is stored.\n"), ('A', vec![]));
    assert_eq!(graded(""), ('F', vec![Rule::NoCriteria]));
}
