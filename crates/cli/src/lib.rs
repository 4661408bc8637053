//! The `pourback` command, for the binary and the Python package to start.

mod args;
mod commands;
mod folders;
mod graphs;
mod output;
mod print;
mod progress;
#[cfg(unix)]
mod signals;
mod tables;
mod text;

use std::ffi::OsString;
use std::panic;
use std::sync::Mutex;

use clap::Parser;
use pourback::ErrorKind;

pub use self::args::pour_options;

/// Runs the command with these arguments, of which the first is its name, and gives its exit status.
///
/// It is to be all that the process does: it takes over the panic hook and signals, and exits if it is asked for help.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // Some damaged files make the Arrow crates panic, which becomes an ordinary error. So a panic is shown
    // only once it is clear that nothing caught it.
    static PANIC: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|about| {
        if let Ok(mut last) = PANIC.lock() {
            *last = about.to_string();
        }
    }));
    // A job that cannot watch for signals is still worth doing.
    #[cfg(unix)]
    signals::discard_output_when_stopped().ok();
    let arguments = Vec::from_iter(arguments);
    let Ok(result) = panic::catch_unwind(|| commands::run(args::Cli::parse_from(arguments))) else {
        if let Ok(last) = PANIC.lock() {
            print::message(&format!("error: this is a bug: pourback {last}"));
        }
        return 101;
    };
    let Err(error) = result else { return 0 };
    if matches!(error.kind(), ErrorKind::Write(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe) {
        // The reader has all that it wanted, as with `pourback pump out -o - | head`.
        return 0;
    }
    print::message(&format!("error: {error}"));
    if matches!(error.kind(), ErrorKind::Usage(_)) { 2 } else { 1 }
}
