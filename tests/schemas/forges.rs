//! What is sent to the stand-ins for GitHub and GitLab, and what they answer, against the vendors' OpenAPI documents.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    server::Server,
    settings::*,
    stand_in::{Kind, READ_TOKEN, REPOSITORY_ID, StandIn, WRITE_TOKEN},
    support::*,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const GITHUB: &str = "target/node/node_modules/@octokit/openapi/generated";

fn objections(document: &Path, exchanges: &[Value]) -> Vec<String> {
    let project = Project::new();
    project.write("../exchanges.json", json!(exchanges).to_string());
    let mut python = project.program("python3", "-B");
    python.arg(format!("{ROOT}/tests/schemas/forges.py")).arg(document);
    python.stdin(fs::File::open(project.outside("exchanges.json")).unwrap());
    let found = Outcome::from(python.output().unwrap()).passes().json();
    let paired = exchanges.iter().zip(found.as_array().unwrap());
    paired
        .filter_map(|(exchange, found)| Some(format!("{} {}: {}", exchange[0], exchange[1], found.as_str()?)))
        .collect()
}

/// All are valid, and none of the writes is once it has a field that is made up.
#[track_caller]
fn assert_described(document: &Path, servers: &[&Server], writes: usize) {
    let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
    // OpenAPI does not describe GraphQL.
    let all = servers.iter().flat_map(|server| server.exchanges());
    let exchanges =
        all.filter(|(request, _)| !request.target.ends_with("/graphql")).map(|(request, (status, reply))| {
            // The document lacks two things that the stand-in tries: a next page named by id, and a fork that is gone.
            let target =
                request.target.trim_start_matches("/api/v3").replace(&format!("/repositories/{REPOSITORY_ID}"), SHOP);
            let reply = reply.replace(r#""repo":null"#, r#""repo":{}"#);
            json!([request.method, target, parsed(&request.body), status, parsed(&reply)])
        });
    let mut exchanges: Vec<Value> = exchanges.collect();
    assert_eq!(objections(document, &exchanges), [""; 0]);
    exchanges.retain(|exchange| exchange[0] != "GET");
    exchanges.iter_mut().for_each(|exchange| exchange[2]["made_up"] = true.into());
    assert_eq!((exchanges.len(), objections(document, &exchanges).len()), (writes, writes));
}

fn adopted(forge: Forge, options: &str) -> Forge {
    forge.project.set_policy("branches = ['release/*']\nmerge_methods = ['squash']");
    let desk = "--gate desk --desk http://localhost:8080 --app-id 7";
    forge
        .adopt(&format!("--policy ../policy.toml {desk} --trust-project example/trust {BINARY} {options} --yes"))
        .exits(1)
        .says("error[forge-key]");
    forge
}

#[test]
fn adoption_speaks_githubs_published_api() {
    let public = Forge::github();
    [SHOP, TRUST].iter().for_each(|home| public.edit(home, "/visibility", json!("public")));
    let [public, private] = [public, Forge::github()].map(|forge| adopted(forge, ""));
    let documents = Path::new(ROOT).join(GITHUB);
    assert_described(&documents.join("ghec.json"), &[&public.server, &private.server], 21);
    assert_described(&documents.join("ghes-3.19.json"), &[&private.server], 10);
}

#[test]
fn approvals_and_comments_speak_githubs_published_api() {
    let (project, forge) = (Project::drafted(), StandIn::start(Kind::GitHub));
    let table = format!("[forge]\nkind = 'github'\napi = '{}'\nrepository_id = {REPOSITORY_ID}", forge.api());
    project.set_policy(&format!("{table}\napprovals = 'live'"));
    project.run("policy enroll pat@example.com --role product --account 101").passes();
    let run = |arguments: &str| {
        let mut command = project.command(&format!("{arguments} --number 7"));
        command.env("COUNTERSIGN_FORGE_TOKEN", READ_TOKEN).env("COUNTERSIGN_COMMENT_TOKEN", WRITE_TOKEN);
        Outcome::from(command.output().unwrap()).passes()
    };
    forge.state().head = project.git("rev-parse HEAD");
    let offer = run(&format!("approval-subject {SLUG} spec --format json")).json();
    run("comment").says("created");
    forge.state().post(101, "APPROVED", offer["marker"].as_str().unwrap());
    run("comment").says("updated");
    assert_described(&Path::new(ROOT).join(GITHUB).join("ghec.json"), &[&forge.server], 2);
}

/// No registry has GitLab's document, so it is kept outside this repository.
fn gitlabs_document() -> Option<PathBuf> {
    let usual = Some(Path::new(ROOT).join("../shared/forge-schemas/gitlab.json")).filter(|it| it.exists());
    let document = env::var_os("GITLAB_OPENAPI").map(Into::into).or(usual);
    if document.is_none() {
        eprintln!("not checked: set GITLAB_OPENAPI to the document, as JSON");
    }
    document
}

#[test]
fn adoption_speaks_gitlabs_published_api() {
    let Some(document) = gitlabs_document() else { return };
    let forge = adopted(Forge::gitlab(), "--image alpine");
    assert_described(&document, &[&forge.server], 16);
}

#[cfg(feature = "desk")]
#[test]
fn the_live_check_speaks_githubs_published_api() {
    let forge = crate::checked::StandIn::exercised(crate::checked::Kind::GitHub);
    let documents = Path::new(ROOT).join("target/node/node_modules/@octokit/openapi/generated");
    assert_described(&documents.join("ghec.json"), &[&forge.server], 3);
}

#[cfg(feature = "desk")]
#[test]
fn the_live_check_speaks_gitlabs_published_api() {
    let Some(document) = gitlabs_document() else { return };
    let forge = crate::checked::StandIn::exercised(crate::checked::Kind::GitLab);
    assert_described(&document, &[&forge.server], 2);
}
