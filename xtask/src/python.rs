//! The Python environment, with the wheel and the other projects that pourback is held to.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{in_root, root, run, target_dir};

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

/// Python in the root of the workspace, with the given arguments, which hold no spaces of their own.
pub fn python(arguments: &str) -> Result<Command> {
    let mut command = in_root(interpreter()?);
    command.arg("-B").args(arguments.split(' '));
    Ok(command)
}

/// Builds the wheel with a profile of Cargo's, and installs it.
pub fn install_wheel(profile: &str) -> Result<()> {
    let wheels = tempfile::tempdir()?;
    run(python(&format!("-m maturin build --profile {profile} --out"))?.arg(wheels.path()))?;
    let install = "-m pip install --quiet --force-reinstall --no-deps --no-index pourback --find-links";
    run(python(install)?.arg(wheels.path()))
}
