//! `cargo xtask`: the project's checks and benchmarks.

mod bench;
mod ci;
mod fuzz;
mod install;
mod licences;
mod python;
mod reference;
mod vectors;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Debug, Parser)]
enum Task {
    /// Formatting, licences, lints, documentation, each library on its own, the tests, the wheel, and the checks against other projects
    Ci,
    /// Time tables beside Polars, arrays and tanks beside NumPy, formats beside a plain copy, and the Python package
    Bench(bench::Bench),
    /// Run each parser under libFuzzer
    Fuzz(fuzz::Fuzz),
    /// Install the command from git and from the packaged crates, and use each library alone
    Install,
    /// Run every file of test vectors in a folder, forward and back
    Vectors {
        /// The folder, such as xtask/vectors
        folder: PathBuf,
    },
    /// Write docs/tanks.md from the catalogue of tanks
    Reference,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Ci => ci::run(),
        Task::Bench(bench) => bench.run(),
        Task::Fuzz(fuzz) => fuzz.run(),
        Task::Install => install::check(),
        Task::Vectors { folder } => vectors::run(&folder),
        Task::Reference => reference::write(),
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// This program is `debug/xtask` in the folder that Cargo builds in.
fn target_dir() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.ancestors().nth(2).context("xtask is not in a target folder")?.into())
}

/// Cargo with the given arguments, which hold no spaces of their own.
fn cargo(arguments: &str) -> Command {
    let mut command = in_root(env!("CARGO"));
    command.args(arguments.split(' '));
    command
}

/// A program that starts in the root of the workspace, and may run Cargo.
fn in_root(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // `cargo run` sets these for xtask. Some build scripts watch them, and would have everything built again.
    let is_own = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_own)) {
        command.env_remove(name);
    }
    command
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// What a command that succeeds prints to stdout.
fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
