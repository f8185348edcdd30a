use super::*;
use crate::{
    names::Role,
    policy::{Credential, Forge, ForgeApprovals, ForgeKind, ForgePath, PolicyError, Unauthorized},
};

fn forge(body: &str) -> Forge {
    policy(body).forge.unwrap()
}

#[track_caller]
fn assert_refused(body: &str, line: usize, cause: &str) -> PolicyError {
    let error = Policy::parse(format!("{HEAD}{body}").as_bytes()).unwrap_err();
    assert!(error.line == Some(line) && error.cause.contains(cause), "{error}");
    error
}

#[test]
fn a_forge_has_safe_defaults() {
    assert_eq!(policy("").forge, None);
    let github = forge(&format!("{FORGE}{}", workflow()));
    assert_eq!(
        (github.kind, github.approvals, github.repository_id),
        (ForgeKind::GitHub, ForgeApprovals::Collected, 42)
    );
    assert_eq!([github.api.to_string(), github.repository.to_string()], ["https://api.github.com", "example/shop"]);
    let workflow = github.workflow.unwrap();
    assert!(!workflow.allow_self_hosted && workflow.retired_commits.is_empty() && workflow.trusted_roots.is_none());

    let gitlab =
        forge("[forge]\nkind = 'gitlab'\nrepository = ' a/b.c/d-e_f '\nrepository_id = '7'\napprovals = 'live'");
    assert_eq!((gitlab.kind, gitlab.approvals, gitlab.repository_id), (ForgeKind::GitLab, ForgeApprovals::Live, 7));
    assert_eq!([gitlab.api.to_string(), gitlab.repository.to_string()], ["https://gitlab.com/api/v4", "a/b.c/d-e_f"]);
}

#[test]
fn a_workflow_is_named_and_vouched_for_by_the_forge_of_the_api() {
    for (api, server, issuer) in [
        ("https://api.github.com", "https://github.com", "https://token.actions.githubusercontent.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com", "https://token.actions.acme.ghe.com"),
        ("https://api.example.com/api/v3", "https://api.example.com", "https://api.example.com/_services/token"),
    ] {
        let workflow = forge(&format!("{FORGE}api = '{api}'\n{}", workflow())).workflow.unwrap();
        assert_eq!(workflow.issuer, issuer);
        assert!(workflow.is_at(&format!("{server}/Example/Trust/.github/workflows/ci.yml")));
        assert!(!workflow.is_at(&format!("{server}/example/trust/.github/workflows/CI.yml")));
        assert!(!workflow.is_at(&format!("{server}/example/trusty/.github/workflows/ci.yml")));
        assert!(!workflow.is_at("https://example.org/example/trust/.github/workflows/ci.yml"));
    }
}

#[test]
fn an_unsafe_forge_or_workflow_is_refused() {
    let both = format!("{FORGE}{}", workflow());
    for (from, to, line, cause) in [
        ("GitHub", "gitea", 4, "github or gitlab"),
        ("42", "0", 5, "repository_id"),
        ("42", "42\napi = 'http://example.com'", 6, "HTTPS"),
        ("42", "42\nrepository = 'shop'", 6, "such as example/shop"),
        ("42", "42\ncommit = 'x'", 6, "under [forge.workflow]"),
        ("GitHub", "gitlab", 7, "only GitHub"),
        ("example/trust", "Example/Shop", 7, "another repository"),
        (".github/workflows/", "workflows/", 8, "starts with"),
        (COMMIT, "v1", 9, "git object id"),
        ("commit", "issuer = 'https://gitlab.com'\ncommit", 9, "issuer must be"),
        ("commit", "issuer = 'https://token.actions.githubusercontent.com.example.org'\ncommit", 9, "issuer must be"),
        ("commit", "issuer = 'https://token.actions.githubusercontent.com/a/b'\ncommit", 9, "/ENTERPRISE"),
    ] {
        assert!(!assert_refused(&both.replace(from, to), line, cause).unfinished);
    }
    for (from, line) in [("42", 5), ("'example/trust'", 7), (&format!("'{COMMIT}'"), 9)] {
        assert!(assert_refused(&both.replace(from, "'REPLACE_WITH_IT'"), line, "placeholder").unfinished);
    }
    for path in ["a", "a/", "/a", "a/..", "a/b?c", "a/b%2F", "a/b c"] {
        assert!(path.parse::<ForgePath>().is_err(), "{path}");
    }
}

#[test]
fn an_account_is_a_persons_numeric_id_listed_once() {
    let ana = account("ana", "qa", 5);
    assert_eq!(policy(&format!("{FORGE}{}", account("ana", "qa", "'5'"))).holder_of(id(5)).unwrap().as_str(), "ana");
    assert_refused(&ana, 6, "no [forge]");
    assert_refused(&format!("{FORGE}{}", account("ana", "qa", "'ana-gh'")), 9, "a login will not do");
    assert_refused(&format!("{FORGE}{}", account("ci", "ci", 5)), 9, "only people");
    assert_refused(&format!("{FORGE}{ana}{}", account("bob", "qa", 5)), 13, "already listed for ana");
    assert_refused(&format!("{FORGE}{}", ana.replace("account = 5", "")), 7, "no public_key and no account");
    assert!(
        assert_refused(&format!("{FORGE}{}", account("ana", "qa", "'REPLACE_WITH_ID'")), 9, "placeholder").unfinished
    );
}

#[test]
fn an_account_approves_in_its_own_entrys_roles_until_it_lapses_or_is_revoked() {
    let entries = [account("ana", "qa", 5), "valid_until = 2030-01-01\n".into(), account("bob", "risk", 6)].concat();
    let mut policy = policy(&format!("{FORGE}{entries}{}", signer("ana", "product", key(1))));
    let (before, end) = (time("2029-12-31T23:59:59Z"), time("2030-01-01"));
    let ask = |policy: &Policy, account, role, at| {
        policy.authorize(Credential::Account(id(account)), &[role], at).map(ToString::to_string)
    };
    assert_eq!(ask(&policy, 5, Role::Qa, before), Ok("ana".into()));
    assert_eq!(ask(&policy, 6, Role::Risk, end), Ok("bob".into()));
    assert!(matches!(ask(&policy, 5, Role::Qa, end), Err(Unauthorized::Lapsed { .. })));
    assert!(matches!(ask(&policy, 5, Role::Product, before), Err(Unauthorized::WrongRole { .. })));
    assert!(matches!(ask(&policy, 7, Role::Qa, before), Err(Unauthorized::NotEnrolled { .. })));
    assert_eq!([before, end].map(|at| policy.holders(Role::Qa, at).len()), [1, 0]);
    assert_eq!(policy.holder_of(id(7)), None);

    policy.require_hardware_keys = true;
    assert!(matches!(ask(&policy, 5, Role::Qa, before), Err(Unauthorized::NotHardware { .. })));
    policy.revoked_accounts.insert(id(5));
    assert!(matches!(ask(&policy, 5, Role::Qa, before), Err(Unauthorized::Revoked { .. })));
}
