use std::process::Output;

use serde_json::Value;

/// How a command ended.
#[derive(Debug)]
#[must_use = "say how the command should have ended"]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// An [`Outcome`] whose exit code has been checked.
#[derive(Debug)]
pub struct Checked {
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Checked {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        Checked { stdout: self.stdout, stderr: self.stderr }
    }

    #[track_caller]
    pub fn passes(self) -> Checked {
        self.exits(0)
    }

    /// Exit code 1, with `code` as the first finding: the root cause. It needs the text format.
    #[track_caller]
    pub fn blocks(self, code: &str) -> Checked {
        let checked = self.exits(1);
        let all = checked.all();
        let first = all.split_once("error[").and_then(|(_, rest)| rest.split_once(']'));
        assert_eq!(first.map(|(code, _)| code), Some(code), "\n{all}");
        checked
    }

    /// Exit code 2, with `cause` in the message.
    #[track_caller]
    pub fn cannot_judge(self, cause: &str) -> Checked {
        self.exits(2).says(cause)
    }
}

impl Checked {
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "{text:?} is not in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}
