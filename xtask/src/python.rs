//! The Python environment of `checks/`, with the other projects that pourback is held to.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{root, run, target_dir};

/// The interpreter. Its packages are installed when `checks/requirements.txt` has changed.
pub fn interpreter() -> Result<PathBuf> {
    let (home, requirements) = (target_dir()?.join("python"), root().join("checks/requirements.txt"));
    let python = home.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let installed = home.join("installed.txt");
    if !python.exists() || fs::read(&installed).ok() != Some(fs::read(&requirements)?) {
        run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&home))
            .context("the checks need Python 3.11 or later, with venv")?;
        run(Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "--requirement"])
            .arg(&requirements))?;
        fs::copy(requirements, installed)?;
    }
    Ok(python)
}

/// Python in `checks/`, with the given arguments, which hold no spaces of their own.
pub fn python(arguments: &str) -> Result<Command> {
    let mut command = Command::new(interpreter()?);
    command.arg("-B").args(arguments.split(' ')).current_dir(root().join("checks"));
    Ok(command)
}
