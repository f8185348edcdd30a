use super::*;

fn breaches(file: &str, allowed: &str, content: &str) -> Vec<String> {
    let rule: ContractRule = format!("dependencies {file} {allowed}").parse().unwrap();
    texts(&rule.breaches(&RepoPath::new(file), content.as_bytes()))
}

/// Each manifest passes with an allowed name in place of `NAME`, and breaks the rule with another.
#[track_caller]
fn assert_sees_name(file: &str, manifests: &[&str]) {
    for manifest in manifests {
        assert_eq!(breaches(file, "good ok", &from_windows(&manifest.replace("NAME", "good"))), [""; 0], "{manifest}");
        let found = breaches(file, "good ok", &manifest.replace("NAME", "evil"));
        assert_eq!(found, ["the dependency \"evil\" is not allowed"], "{manifest}");
    }
}

#[test]
fn cargo_tables() {
    assert_sees_name(
        "Cargo.toml",
        &[
            "[dependencies]\nNAME = '1'",
            "[dev_dependencies.NAME]\nversion = '1'",
            "[build-dependencies]\nok = { package = 'NAME' }",
            "[target.'cfg(a.b)'.dependencies]\nNAME.workspace = true",
            "[workspace.dependencies]\nNAME = { path = 'a' }",
            "[patch.crates-io]\nok = { package = 'NAME', path = 'a' }",
            "[replace]\n'NAME:1.0.0' = { path = 'a' }",
        ],
    );
    assert_eq!(breaches("Cargo.toml", "serde-*", "[dependencies]\nSerde_json = '1'"), [""; 0]);
}

#[test]
fn npm_tables() {
    assert_sees_name(
        "package.json",
        &[
            r#"{"devDependencies": {"NAME": "^1", "ok": "workspace:*"}}"#,
            r#"{"optionalDependencies": {"ok": "npm:NAME@1"}}"#,
            r#"{"bundleDependencies": ["NAME"]}"#,
            r#"{"overrides": {"other": {"ok@1": {".": "npm:NAME"}}}}"#,
            r#"{"resolutions": {"**/@a/b/NAME": "1"}}"#,
            r#"{"pnpm": {"overrides": {"a@1>NAME@>2": "1"}}}"#,
        ],
    );
    let scoped = r#"{"dependencies": {"@types/node": "1", "x": "npm:@types/x@1"}}"#;
    assert_eq!(breaches("package.json", "@types/*", scoped), [""; 0]);
}

#[test]
fn python_tables() {
    assert_sees_name(
        "pyproject.toml",
        &[
            "[project]\ndependencies = ['NAME[a,b] >=1; os_name == \"nt\"']",
            "[project.optional-dependencies]\na = ['NAME']",
            "[build-system]\nrequires = ['NAME~=1']",
            "[dependency-groups]\na = ['NAME', { include-group = 'b' }]",
            "[tool.poetry.group.a.dependencies]\npython = '3'\nNAME = '1'",
            "[tool.uv]\ndev-dependencies = ['NAME']",
        ],
    );
    assert_sees_name(
        "requirements.txt",
        &[
            "# a\n--index-url https://pypi.org/simple/\nNAME==1 \\\n  --hash=sha256:00  # b",
            "# a comment does not continue \\\nNAME",
            "ok # a\x0cNAME",
        ],
    );
    assert_eq!(breaches("requirements.txt", "zope-interface", "Zope._Interface"), [""; 0]);
}

#[test]
fn go_directives() {
    assert_sees_name(
        "go.mod",
        &[
            "module m\ngo 1.22\nrequire NAME v1.0.0 // indirect",
            "require(\n\tok v1.0.0\n\t\"NAME\" v1.0.0\n)\nexclude other v1.0.0",
            "replace (\n\tok v1.0.0 => NAME v1.0.0\n\tother => ../other\n)",
        ],
    );
}

#[test]
fn a_url_needs_its_own_entry() {
    for (file, manifest) in [
        ("Cargo.toml", "[dependencies]\nok = { git = 'https://example.com/a' }"),
        ("package.json", r#"{"dependencies": {"ok": "https://example.com/a"}}"#),
        ("pyproject.toml", "[tool.uv.sources]\nok = { url = 'https://example.com/a' }"),
        ("requirements.txt", "ok @ https://example.com/a"),
        ("requirements.txt", "-e https://example.com/a"),
        ("requirements.txt", "--extra-index-url=https://example.com/a\nok"),
        ("requirements.txt", "--pre -f https://example.com/a"),
        ("pyproject.toml", "[[tool.poetry.source]]\nname = 'a'\nurl = 'https://example.com/a'"),
        ("pyproject.toml", "[tool.uv]\nextra-index-url = ['https://example.com/a']"),
        ("Cargo.toml", "[dependencies]\nok = { version = '1', registry-index = 'https://example.com/a' }"),
    ] {
        assert_eq!(breaches(file, "ok https://example.com/*", manifest), [""; 0]);
        let with_token = manifest.replace("//", "//me:token@");
        assert_eq!(breaches(file, "ok", &with_token), ["the source \"https://example.com/a\" is not allowed"]);
    }
}

#[test]
fn a_named_registry_needs_its_own_entry() {
    let manifest = "[dependencies]\nok = { version = '1', registry = 'other' }";
    assert_eq!(breaches("Cargo.toml", "ok other", manifest), [""; 0]);
    assert_eq!(breaches("Cargo.toml", "ok", manifest), ["the source \"other\" is not allowed"]);
}

#[test]
fn an_included_file_must_be_under_the_same_rule() {
    let rule: ContractRule = "dependencies requirements/*.txt ok".parse().unwrap();
    let count = |content: &str| rule.breaches(&RepoPath::new("requirements/dev.txt"), content.as_bytes()).len();
    assert_eq!((count("-r base.txt"), count("-r../base.txt"), count("--requirement=/requirements/a.txt")), (0, 1, 1));
}

#[test]
fn what_cannot_be_told_is_a_breach() {
    for (file, manifest) in [
        ("Cargo.toml", "[dependencies"),
        ("Cargo.toml", "dependencies = 1"),
        ("package.json", "[]"),
        ("package.json", &"[".repeat(10_000)),
        ("pyproject.toml", "[project]\ndynamic = ['dependencies']"),
        ("requirements.txt", "--requirem other.txt"),
        ("requirements.txt", "${NAME}"),
        ("requirements.txt", "# coding: utf-7"),
        ("go.mod", "require (\na v1"),
        ("go.mod", "import a"),
        ("go.mod", "module m\rrequire a v1"),
        ("*.xml", ""),
    ] {
        assert!(breaches(file, "*", manifest).concat().contains("cannot be told"), "{file}: {manifest:.40}");
    }
}
