//! The `countersign` program. Only this side of the crate prints, prompts or reads the environment.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    std::panic::catch_unwind(cli::run).unwrap_or(cli::Exit::InternalError).into()
}
