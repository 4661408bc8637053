//! The `pourback` command.

mod args;
mod commands;
mod graphs;
mod print;
mod progress;
mod tables;
mod text;

use std::panic;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use pourback::ErrorKind;

// Each column of a block takes dozens of short-lived arrays. With glibc, wide tables pour a quarter slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Some damaged files make the Arrow crates panic, which becomes an ordinary error. So a panic is shown
    // only once it is clear that nothing caught it.
    static PANIC: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|about| {
        PANIC.lock().into_iter().for_each(|mut last| *last = about.to_string());
    }));
    let Ok(result) = panic::catch_unwind(|| commands::run(args::Cli::parse())) else {
        PANIC
            .lock()
            .into_iter()
            .for_each(|last| print::message(&format!("error: this is a bug: pourback {last}")));
        return ExitCode::from(101);
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    if matches!(error.kind(), ErrorKind::Write(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe) {
        // The reader has all that it wanted, as with `pourback pump out -o - | head`.
        return ExitCode::SUCCESS;
    }
    print::message(&format!("error: {error}"));
    ExitCode::from(if matches!(error.kind(), ErrorKind::Usage(_)) { 2 } else { 1 })
}
