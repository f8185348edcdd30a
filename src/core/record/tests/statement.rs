use super::*;
use crate::{names::GitId, policy::tests::policy};

fn receipt(policy: Option<&crate::policy::Policy>) -> Receipt {
    let delivered = Delivered {
        repository: "example/shop".into(),
        epoch: 1,
        delivery: "reset".parse().unwrap(),
        identity: None,
        commit: GitId::Sha1([1; 20]),
        tree: GitId::Sha1([2; 20]),
        change: Digest::of("change"),
        phases: Vec::new(),
    };
    Receipt::new(delivered, policy, &[Digest::of("a"), Digest::of("b")], time("2030-01-01"))
}

#[test]
fn a_well_signed_statement_still_has_one_reading() {
    let good = payload(&seal(&withdrawal(), None).bytes);
    let signed = |payload: &str| envelope_of(payload, &[entry(&sign(1, NAMESPACE, &message(payload)))]);
    assert_eq!(signers(&signed(&good)), Ok(vec![key(1)]));
    for (from, to, cause) in [
        ("Statement/v1", "Statement/v2", "unknown statement type"),
        ("withdrawal:v1", "withdrawal:v2", "unknown record type or format version"),
        (r#""reason""#, r#""phase":"plan","reason""#, "duplicate field `phase`"),
        (r#""predicate":"#, r#""predicate":{},"predicate":"#, "duplicate field `predicate`"),
        (r#""reason""#, r#""onlyIf":1,"reason""#, "unknown field `onlyIf`"),
        (r#""predicate":"#, r#""extra":1,"predicate":"#, "unknown field `extra`"),
        (r#""phase":"spec""#, r#""phase":"plan""#, "its subject does not match its claims"),
        (r#""digest":{"#, r#""digest":{"sha1":"00","#, "unknown variant `sha1`"),
        ("ana@", "an\u{430}@", "U+0430"),
    ] {
        assert!(good.contains(from), "{from}");
        assert_refused(&signed(&good.replace(from, to)), cause);
    }
    assert_refused(&signed(&format!("{good}{{}}")), "trailing characters");
}

#[test]
fn a_receipt_is_a_verification_summary_with_no_level() {
    let policy = policy("version = \"v 1\"");
    let statement: Value = serde_json::from_str(&payload(&seal(&receipt(Some(&policy)), None).bytes)).unwrap();
    assert_eq!(statement["subject"], json!([{ "name": "reset", "digest": { "gitCommit": "01".repeat(20) } }]));
    let summary = &statement["predicate"];
    assert_eq!(summary["resourceUri"], "urn:countersign:repository:example%2Fshop");
    assert_eq!(
        summary["policy"],
        json!({ "uri": "urn:countersign:policy:v%201", "digest": { "sha256": policy.digest } })
    );
    assert_eq!(
        (&summary["verificationResult"], &summary["verifiedLevels"]),
        (&json!("PASSED"), &json!(["SLSA_SOURCE_LEVEL_UNEVALUATED"]))
    );
}

#[test]
fn a_receipt_knows_its_records() {
    assert_eq!(receipt(None).records().collect::<Vec<_>>(), [Digest::of("a"), Digest::of("b")]);
}

#[test]
fn terms_read_as_a_sentence() {
    let terms = Terms { reason: "Next week.".into(), expires: time("2030-01-01") };
    assert_eq!(terms.to_string(), "until 2030-01-01T00:00:00Z: Next week.");
}
