//! Takes many deliveries through the whole chain in one process, to make a fixture for `history.py` or `desk.py`.
//!
//! Run in a repository, with `policy.toml` and the keys in the folder above. Each line of standard input names a
//! delivery, its base, its head, and how many of its six records to keep. Standard output is a `git fast-import` stream
//! with one ledger commit for each record.

use std::{
    error::Error,
    io::{self, BufWriter, Write},
    path::Path,
};

use countersign::{
    chain::{
        approve::{Intent, confirm_counts, draft_approval, offer_for, ready_offer},
        deliver::deliver,
        review::{record_review, review_packet},
    },
    documents::Review,
    ledger,
    names::{Digest, Phase, Slug, Timestamp},
    record::{Approval, Evidence, Sealed},
    signer::{KeySource, SigningKey},
    workflow::{Inspection, RecordSigner, Target, Workspace},
};
use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const START: i64 = 1_700_000_000;

fn main() -> Result<()> {
    let policy = Path::new("../policy.toml");
    let workspace = Workspace::open(Path::new("."), Timestamp::from_unix(START))?
        .with_policy(policy, Some(Digest::of(std::fs::read(policy)?)))?;
    let signers =
        [record_signer("product")?, record_signer("engineering")?, record_signer("qa")?, record_signer("ci")?];
    let (mut stream, mut time) = (BufWriter::new(io::stdout().lock()), START);
    for line in io::stdin().lines() {
        let line = line?;
        let [slug, base, head, kept] = line.split(' ').collect::<Vec<_>>()[..] else { return Err(line.into()) };
        let mut inspection = workspace.inspect(&Target { base: Some(base.into()), head: Some(head.into()) })?;
        for record in take_through(&mut inspection, &slug.parse()?, &signers)?.into_iter().take(kept.parse()?) {
            time += 1;
            writeln!(stream, "commit refs/heads/{}", ledger::BRANCH)?;
            writeln!(stream, "committer Bench <bench@example.com> {time} +0000\ndata 6\nRecord")?;
            writeln!(stream, "M 100644 inline {}\ndata {}", ledger::path_of(&record), record.bytes.len())?;
            stream.write_all(&record.bytes)?;
        }
    }
    Ok(stream.flush()?)
}

fn record_signer(role: &str) -> Result<RecordSigner> {
    let key = SigningKey::open(&KeySource::File(Path::new("..").join(role)))?;
    Ok(RecordSigner { key, ask: |_| Err(io::ErrorKind::Unsupported.into()), announce: |_| () })
}

fn take_through(inspection: &mut Inspection<'_>, slug: &Slug, signers: &[RecordSigner; 4]) -> Result<Vec<Sealed>> {
    let [product, engineering, qa, ci] = signers;
    let spec = approve(inspection, slug, &Phase::Spec, product)?;
    let plan = approve(inspection, slug, &Phase::Plan, engineering)?;
    let evidence = ci.sign(&passing_run(inspection, slug)?)?;
    inspection.records.assume(&evidence);
    let packet = review_packet(inspection, slug)?;
    let verdicts: String = packet.criteria.iter().map(|it| format!("- {}: PASS. test_it\n", it.id)).collect();
    let text = format!("---\nsubject: {}\nreviewer: r@example.com\n---\n\n## Criteria\n\n{verdicts}", packet.subject);
    let review = Review::parse(text.as_bytes()).map_err(|problem| problem.to_string())?;
    let review = record_review(inspection, slug, review)?.record.ok_or("it was reviewed already")?;
    let acceptance = approve(inspection, slug, &Phase::Acceptance, qa)?;
    let (_, receipt, _) = deliver(inspection, slug, Some(ci))?;
    Ok(vec![spec, plan, evidence, review, acceptance, receipt])
}

fn approve(
    inspection: &mut Inspection<'_>,
    slug: &Slug,
    phase: &Phase,
    record_signer: &RecordSigner,
) -> Result<Sealed> {
    let approval =
        draft_approval(inspection, &ready_offer(inspection, slug, phase)?, record_signer.public(), Intent::default())?;
    // The whole range has landed already. A signer of the day would have noted the step's base.
    let approval = Approval { tips: vec![inspection.tips.base], ..approval };
    let record = record_signer.sign(&approval)?;
    confirm_counts(inspection, &approval, &record)?;
    Ok(record)
}

fn passing_run(inspection: &Inspection<'_>, slug: &Slug) -> Result<Evidence> {
    let (plan, empty) = (offer_for(inspection, slug, &Phase::Plan)?, Digest::of(""));
    Ok(serde_json::from_value(json!({
        "repository": "example/bench", "delivery": slug, "identity": "ci@example.com",
        "runUrl": "https://ci.example.com/1", "tree": inspection.candidate.branch.tree,
        "planSubject": plan.subject, "change": plan.chain.change.digest(),
        "environment": { "os": "linux", "arch": "x86_64", "countersign": "0" },
        "commands": [
            { "command": "sh run.sh", "exitCode": 0, "startedAt": "2024-01-01", "milliseconds": 1, "log": empty },
        ],
        "reports": [{ "path": "build/junit.xml", "sha256": empty }],
        "totals": countersign::criteria::Totals { tests: 1, passed: 1, ..Default::default() },
        "tests": [{ "name": "test_it", "outcome": "passed" }],
    }))?)
}
