use std::{fmt, ops::Deref, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use strum::Display;

use crate::names::Id;

/// How one test case ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TestOutcome {
    Passed,
    /// It failed, and then passed on a retry.
    Flaky,
    /// The default, so that a case nobody filled in proves nothing.
    #[default]
    Skipped,
    Failed,
    Errored,
    /// The report shows failed reruns and no first failure. It is totalled as passed, but proves nothing.
    RerunsFailed,
    /// No report holds it: it is a test in the source that cites a criterion.
    NotRun,
}

/// One case of a report. It displays as a name that resolves to it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestCase {
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub class: Label,
    pub name: Box<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Label>,
    /// The enclosing suite, where it says something that the class does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite: Option<Label>,
    /// The Playwright project, usually a browser, in which the case ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<Label>,
    pub outcome: TestOutcome,
    /// The criteria that the case cites other than in its name or class.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<Id>,
}

/// Text that many cases share. It is one pointer wide, because a report can hold a million cases.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(from = "String")]
pub struct Label(Arc<Box<str>>);

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self)
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        Self(Arc::new(text.into()))
    }
}

impl From<String> for Label {
    fn from(text: String) -> Self {
        Self(Arc::new(text.into()))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}
