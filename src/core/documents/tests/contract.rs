use super::*;

pub const SAMPLE: &str = r#"# Contract

Dependencies are approved by engineering. The rule `forbid-path` bans files.

```rules
# A comment
forbid-path "**/*.pem"  # keys
forbid-pattern src/** "\beval\(|\\#\"x"
dependencies package.json react '@types/*'
require-command "npm test"
```
"#;

fn rule(line: &str) -> ContractRule {
    line.parse().unwrap()
}

#[test]
fn rules_keep_their_backslashes_and_write_back() {
    let contract = Contract::parse(SAMPLE.as_bytes()).unwrap();
    assert_eq!(
        texts(&contract.rules),
        [
            r#"forbid-path "**/*.pem""#,
            r#"forbid-pattern "src/**" '\beval\(|\\#"x'"#,
            r#"dependencies "package.json" "react" "@types/*""#,
            r#"require-command "npm test""#,
        ]
    );
    assert_eq!(Contract::parse(from_windows(SAMPLE).as_bytes()).unwrap(), contract);
    assert_eq!(rule("require-command npm test"), ContractRule::RequireCommand("npm test".into()));
    let json = serde_json::to_string(&contract.rules).unwrap();
    assert_eq!(serde_json::from_str::<Vec<ContractRule>>(&json).unwrap(), contract.rules);
}

#[test]
fn a_rule_is_never_ignored() {
    for (from, to, line, cause) in [
        ("```rules", "```", 7, "would be ignored"),
        ("```rules", "```rule", 7, "would be ignored"),
        ("# Contract", "- `forbid-path \"a\"`", 1, "would be ignored"),
        ("# Contract", "> dependencies go.mod a", 1, "would be ignored"),
        ("forbid-path \"", "forbid-paths \"", 7, "not a rule"),
        ("# keys", "\"b\"", 7, "write this rule as"),
        ("\\beval\\(", "eval(", 8, "not a regular expression"),
        ("package.json", "pom.xml", 9, "none of"),
        ("\"npm test\"", "\"npm test", 10, "quotes"),
        ("\"npm test\"", "“npm test”", 10, "straight quotes"),
    ] {
        assert_refused(Contract::parse(edit(SAMPLE, from, to).as_bytes()), line, cause);
    }
}

#[test]
fn a_rule_applies_to_its_paths() {
    let (forbidden, path) = (rule("forbid-path **/*.pem"), RepoPath::new("a/b.pem"));
    assert!(forbidden.applies_to(&path) && !forbidden.applies_to(&RepoPath::new("a/b.rs")));
    assert!(!forbidden.reads_content() && rule("forbid-pattern a b").reads_content());
    assert_eq!(forbidden.breaches(&path, b"").len(), 1);
    assert!(!rule("require-command make").applies_to(&path));
}

#[test]
fn no_encoding_hides_a_forbidden_pattern() {
    let forbidden = rule(r#"forbid-pattern ** "^eval.*\)$""#);
    let lines = |content: &[u8]| {
        forbidden.breaches(&RepoPath::new("a"), content).iter().filter_map(|found| found.line).collect::<Vec<_>>()
    };
    assert_eq!(lines(b"a\nevil()\n"), [0; 0]);
    let wide = utf16("a\neval()\n");
    for content in
        [b"a\r\neval()\r\n".as_slice(), b"\0\neval()", b"a\neval(\xe9)", b"\xff\xfe\neval()", &wide, &wide[2..]]
    {
        assert_eq!(lines(content), [2], "{content:?}");
    }
    assert_eq!(lines(b"\xef\xbb\xbfeval()"), [1]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_rule_that_parses_writes_back_to_itself(quote in "[\"']?", value in r#"[a \\"'#]{1,6}"#) {
        if let Ok(parsed) = format!("require-command {quote}{value}{quote}").parse::<ContractRule>() {
            prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
        }
    }
}
