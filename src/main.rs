//! The `countersign` program.

use std::process::ExitCode;

use countersign::cli;

fn main() -> ExitCode {
    std::panic::catch_unwind(cli::run).unwrap_or(cli::Exit::InternalError).into()
}
