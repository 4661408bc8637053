//! The `pourback` command.

mod args;
mod commands;
mod print;

use std::process::ExitCode;

use clap::Parser;
use pourback::ErrorKind;

// Each column of a block takes dozens of short-lived arrays. With glibc, wide tables pour a quarter slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Err(error) = commands::run(args::Cli::parse()) else { return ExitCode::SUCCESS };
    if matches!(error.kind(), ErrorKind::Write(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe) {
        // The reader has all that it wanted, as with `pourback pump out -o - | head`.
        return ExitCode::SUCCESS;
    }
    print::message(&format!("error: {error}"));
    ExitCode::from(if matches!(error.kind(), ErrorKind::Usage(_)) { 2 } else { 1 })
}
