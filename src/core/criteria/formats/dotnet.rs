//! The name of a .NET test, which is the same whichever format reports it.

use crate::criteria::{TestCase, TestOutcome, name::DISPLAY_NAME};

/// The name starts with the method's, so that the method stands for all its rows, however they are displayed.
pub(super) fn case(class: Option<&str>, method: Option<&str>, shown: Option<&str>, outcome: TestOutcome) -> TestCase {
    let class = class.unwrap_or_default();
    let (method, shown) = (method.map(|it| within(class, it)), shown.map(|it| within(class, it)));
    let name = match (method, shown) {
        (Some(method), Some(shown)) => match shown.strip_prefix(method) {
            Some("") => method.into(),
            Some(arguments) if arguments.starts_with('(') && arguments.ends_with(')') => [method, arguments].concat(),
            _ => format!("{method}{DISPLAY_NAME}{shown}]"),
        },
        _ => shown.or(method).unwrap_or("(unnamed)").into(),
    };
    TestCase { class: class.into(), name: name.into(), outcome, ..TestCase::default() }
}

fn within<'a>(class: &str, name: &'a str) -> &'a str {
    name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).filter(|rest| !rest.is_empty()).unwrap_or(name)
}
