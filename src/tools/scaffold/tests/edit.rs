use crate::{names::Id, tools::scaffold::edit};

#[test]
fn proofs_are_added_where_they_count_and_nothing_else_changes() {
    let id: Id = "AC-1".parse().unwrap();
    let add = |plan: &str| edit::with_proofs(plan.as_bytes(), &[(&id, "a `b`")]).unwrap();
    let (start, new) = ("## Final verification\n\nVerify:\n- `make`\n", "- AC-1: `` a `b` ``\n");
    assert_eq!(add(&format!("{start}\n## Notes\n")), format!("{start}\nProof:\n{new}\n## Notes\n"));
    assert_eq!(add(&format!("{start}\nProof:\n- AC-1: TBD\n- AC-2: x")), format!("{start}\nProof:\n- AC-2: x\n{new}"));
    assert_eq!(
        add("\u{feff}# P\r\n"),
        format!("\u{feff}# P\n\n## Final verification\n\nProof:\n{new}").replace('\n', "\r\n")
    );
}

#[test]
fn requirements_join_the_list_in_any_of_its_forms() {
    let spec = |list: &str| format!("---\ntitle: T\n{list}owner: a@example.com\n---\n\nrequirements: prose\n");
    let add = |list| edit::with_requirements(spec(list).as_bytes(), &["REQ-2".parse().unwrap()]).unwrap();
    for list in ["requirements: [REQ-1]\n", "requirements:\n- REQ-1\n", "requirements: [\n  REQ-1\n  ]\n"] {
        assert_eq!(add(list), spec("requirements:\n  - REQ-1\n  - REQ-2\n"));
    }
    assert!(add("").contains("example.com\nrequirements:\n  - REQ-2\n---"));
    assert_eq!(add("requirements: REQ-2\n"), spec("requirements: REQ-2\n"));
}
