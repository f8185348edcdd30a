//! The tools' names, arguments and descriptions.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::names::{Id, Slug};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Call {
    Status {
        delivery: Option<Slug>,
    },
    Criteria {
        delivery: Option<Slug>,
        spec: Option<String>,
        spec_text: Option<String>,
    },
    Check {
        delivery: Slug,
    },
    Trace {
        #[serde(default)]
        junit: Vec<String>,
        #[serde(default)]
        junit_texts: Vec<String>,
        #[serde(default)]
        spec_texts: Vec<String>,
        #[serde(default)]
        specs: Vec<String>,
    },
    ProposalCheck {
        spec: Option<String>,
        spec_text: Option<String>,
        proposal: Value,
    },
    RemediationBrief {
        criterion: Id,
        delivery: Option<Slug>,
    },
    Verify {
        delivery: Option<Slug>,
    },
}

pub(super) fn tools() -> Vec<Tool> {
    let text = |about: &str| json!({ "type": "string", "description": about });
    let texts = |about: &str| json!({ "type": "array", "items": { "type": "string" }, "description": about });
    let any_delivery = text("A delivery's slug. By default, every one on the branch");
    let spec = text("A spec in any dialect, as a path from the project's root");
    let spec_text = text("The contents of a spec, in place of `spec`");
    let proposal = json!({
        "type": "object",
        "description": "{spec_hash, summary, steps: [{description, requirements, tests, paths}], non_goals}. \
            `criteria` with `spec` gives the hash",
    });
    let reads = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false);
    let runs = ToolAnnotations::new().read_only(false).destructive(true).idempotent(false).open_world(true);
    vec![
        tool(
            "status",
            "Where each delivery on the branch stands, and its next step. Given a landed spec, \
             what it agrees to and is not yet delivered. In a project with no deliveries, the last grade of each \
             criterion of its specs.",
            json!({ "delivery": any_delivery }),
            &[],
            &reads,
        ),
        tool(
            "criteria",
            "The deliveries' acceptance criteria, each with its text, tests, standing and findings. Given `spec` \
             instead, that file's requirements, criteria and hash. In a project with no deliveries, the criteria of \
             its specs, with the evidence for their last grades.",
            json!({ "delivery": any_delivery, "spec": spec, "spec_text": spec_text }),
            &[],
            &reads,
        ),
        tool(
            "check",
            "The gate's verdict on one delivery: blocked, checked, accepted or verified, with each finding's remedy. \
             It runs no tests.",
            json!({ "delivery": text("A delivery's slug") }),
            &["delivery"],
            &reads,
        ),
        tool(
            "trace",
            "One status for every id of the specs, from test reports and citations in source. It runs no tests.",
            json!({
                "junit": texts("The reports of one run, as paths from the project's root"),
                "specs": texts("By default, those in the usual folders"),
                "junit_texts": texts("The contents of reports, in place of `junit` or beside it"),
                "spec_texts": texts("The contents of specs, in place of `specs`"),
            }),
            &[],
            &reads,
        ),
        tool(
            "proposal_check",
            "Whether your plan is consistent with a spec, and what to revise. Nothing in it is run or approved.",
            json!({ "spec": spec, "spec_text": spec_text, "proposal": proposal }),
            &["proposal"],
            &reads,
        ),
        tool(
            "remediation_brief",
            "What stands against one criterion and what would mend it: the gate's findings, its tests in the last \
             run, and the mutants that they missed. It runs nothing.",
            json!({ "criterion": text("A criterion's id"), "delivery": any_delivery }),
            &["criterion"],
            &reads,
        ),
        tool(
            "verify",
            "Run the commands of a delivery's plan, which can do whatever the project's code can. Returns the \
             findings and the end of the output. The result is unsigned. In a project with no deliveries, run the \
             tests on broken copies of the code, and grade each criterion of its specs.",
            json!({ "delivery": any_delivery }),
            &[],
            &runs,
        ),
    ]
}

fn tool(
    name: &'static str,
    about: &'static str,
    properties: Value,
    required: &[&str],
    hints: &ToolAnnotations,
) -> Tool {
    let schema = [
        ("type", json!("object")),
        ("properties", properties),
        ("required", json!(required)),
        ("additionalProperties", json!(false)),
    ];
    let schema: JsonObject = schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    Tool::new(name, about, schema).with_annotations(hints.clone())
}
