//! How the program ends.

use std::process::ExitCode;

pub(super) const EXIT_CODES: &str =
    "Exit codes: 0 passed or done, 1 blocked or refused, 2 could not judge, 3 internal error.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    Blocked = 1,
    CannotJudge = 2,
    InternalError = 3,
}

impl Exit {
    pub fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Blocked }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
