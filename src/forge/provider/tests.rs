use super::markers::{remarks, supersede};
use crate::{
    names::{Digest, Timestamp},
    record::{Flaw, Remark},
};

fn marker(content: &str) -> String {
    format!("countersign-approve: reset spec {}", Digest::of(content))
}

fn found(body: &str, flaw: Option<Flaw>) -> Vec<Remark> {
    remarks(1, "5".parse().unwrap(), Timestamp::from_unix(0), body, flaw)
}

#[test]
fn a_marker_is_read_as_people_paste_it() {
    let line = marker("a");
    for body in [
        line.clone(),
        format!("\u{feff}{line}"),
        format!("Fine.\r\n  {line}  \r\nThanks"),
        format!("`{line}`"),
        format!("```text\n{line}\n```"),
        format!("- {line}"),
        format!("* `{line}`"),
        format!("1. {line}"),
        format!("> They asked for <b>this</b>.\n\nSee [the plan](plan.md).\n{line}"),
        line.replace(' ', "\u{a0}\t").replace("countersign", "Countersign").replace("spec", "SPEC"),
        format!("countersign-approve: reset spec {}", Digest::of("a").to_string().to_uppercase()),
    ] {
        let read: Vec<String> = found(&body, None).iter().map(|remark| remark.marker.to_string()).collect();
        assert_eq!(read, [line.as_str()], "{body:?}");
    }
}

#[test]
fn a_marker_that_is_quoted_hidden_or_qualified_is_not_its_writers_word() {
    let line = marker("a");
    for body in [
        format!("> {line}"),
        format!("> They wrote:\n{line}"),
        format!(">>>\nThey wrote:\n\n{line}\n>>>"),
        format!("<!--\n{line}\n-->"),
        format!("Fine. <!--\n{line}\n-->"),
        format!("<details>\n{line}\n</details>"),
        format!("<details>\n\n{line}\n\n</details>"),
        format!("[Fine](plan.md '\n{line}\n')"),
        format!("Fine.\n\n[unused]: plan.md '\n{line}\n'"),
        format!("I will not write {line}"),
        format!("{line} is wrong"),
        format!("{line} <b>is wrong</b>"),
        format!("~~{line}~~"),
        format!("<!-- countersign:report -->\n\n{line}"),
    ] {
        assert_eq!(found(&body, None), [], "{body:?}");
    }
}

#[test]
fn only_a_later_approval_of_something_else_replaces_one() {
    let flaws = |later: &str, flaw| {
        let mut all = [found(&marker("a"), None), found(later, flaw)].concat();
        supersede(&mut all);
        all.into_iter().map(|remark| remark.flaw).collect::<Vec<_>>()
    };
    assert_eq!(flaws(&marker("b"), None), [Some(Flaw::Withdrawn), None]);
    assert_eq!(flaws(&marker("a"), None), [None, None]);
    assert_eq!(flaws(&marker("b").replace("spec", "plan"), None), [None, None]);
    assert_eq!(flaws(&marker("b"), Some(Flaw::NotApproving)), [None, Some(Flaw::NotApproving)]);
}
