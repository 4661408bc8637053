//! The `pourback` command.

use std::process::ExitCode;

// Each column of a block takes dozens of short-lived arrays. With glibc, wide tables pour a quarter slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    pourback_cli::main(std::env::args_os()).into()
}
