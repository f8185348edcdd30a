use crate::documents::{Rule, Specification};

fn rules(criterion: &str) -> Vec<Rule> {
    let spec = Specification::parse(format!("## Acceptance criteria\n\n1. {criterion}\n").as_bytes()).unwrap();
    spec.remarks().iter().map(|remark| remark.rule).collect()
}

#[test]
fn each_kind_of_wording_is_found_in_english_and_spanish() {
    for (rule, english, spanish) in [
        (Rule::Opinion, "The form is user-friendly", "El formulario es intuitivo"),
        (Rule::NoNumber, "The search SHALL be fast", "La búsqueda DEBERÁ ser rápida"),
        (Rule::VagueTerm, "An appropriate message is shown", "Se muestra un mensaje adecuado"),
        (Rule::NoOutcome, "WHEN a book is scanned", "CUANDO se escanea un libro"),
        (Rule::NoOutcome, "WHEN it is scanned THEN it works", "CUANDO se escanea ENTONCES funciona"),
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
