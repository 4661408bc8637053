//! Uses the project from outside its checkout, as others will: from git, and from the packaged crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::ci::LIBRARIES;
use crate::{cargo, root, run, target_dir};

const COMMAND: &str = "pourback-cli";

pub fn check() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let outside = Outside { folder: scratch.path(), target: target_dir()?.join("install") };
    let url = format!("file://{}", root().display());
    outside.install("git", outside.cargo("install --locked --debug --git").args([&url, COMMAND]))?;

    outside.unpack_crates()?;
    outside.install("crates", outside.cargo("install --debug --path").arg(COMMAND))?;
    LIBRARIES.into_iter().try_for_each(|library| outside.run_first_example(library))
}

struct Outside<'a> {
    folder: &'a Path,
    target: PathBuf,
}

impl Outside<'_> {
    /// Every build has the same plain profile, so that they share their dependencies.
    fn cargo(&self, arguments: &str) -> Command {
        let mut command = cargo(arguments);
        command.current_dir(self.folder).env("CARGO_TARGET_DIR", &self.target);
        command.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").env("CARGO_PROFILE_DEV_DEBUG", "false");
        command
    }

    /// Installs the command under `name`, and has it do a round trip.
    fn install(&self, name: &str, install: &mut Command) -> Result<()> {
        let (home, table) = (self.folder.join(name), root().join("examples/rides.csv"));
        run(install.arg("--root").arg(&home))?;
        fs::copy(&table, home.join("rides.csv"))?;
        for arguments in ["pour rides.csv -o out --quiet", "pump out -o back.csv"] {
            run(Command::new(home.join("bin/pourback")).current_dir(&home).args(arguments.split(' ')))?;
        }
        ensure!(fs::read(home.join("back.csv"))? == fs::read(table)?, "the table did not come back");
        Ok(())
    }

    /// Each goes into a folder of its name, and stands in for the crate of that name on crates.io.
    fn unpack_crates(&self) -> Result<()> {
        let all = || LIBRARIES.into_iter().chain([COMMAND]);
        let mut package = self.cargo("package --locked --no-verify");
        run(package.current_dir(root()).args(all().flat_map(|name| ["--package", name])))?;
        let mut patches = String::from("[patch.crates-io]\n");
        for name in all() {
            let stem = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
            let archive = self.target.join(format!("package/{stem}.crate"));
            run(Command::new("tar").current_dir(self.folder).arg("-xf").arg(archive))?;
            fs::rename(self.folder.join(stem), self.folder.join(name))?;
            patches += &format!("{name}.path = {name:?}\n");
        }
        fs::create_dir(self.folder.join(".cargo"))?;
        Ok(fs::write(self.folder.join(".cargo/config.toml"), patches)?)
    }

    /// In a new project that depends on `library` alone.
    fn run_first_example(&self, library: &str) -> Result<()> {
        let source = fs::read_to_string(self.folder.join(library).join("src/lib.rs"))?;
        let example = source.split("//! ```").nth(1).context("the crate has no example")?;
        let lines = example.lines().map(|line| line.trim_prefix("//!").trim_start().trim_prefix("# "));
        let main =
            format!("fn main() -> Result<(), impl std::fmt::Debug> {{{}}}", Vec::from_iter(lines).join("\n"));

        let name = format!("uses-{library}");
        let project = self.folder.join(&name);
        run(self.cargo("new --quiet --vcs none").arg(&name))?;
        fs::write(project.join("src/main.rs"), main)?;
        run(self.cargo("add --quiet --path").arg(self.folder.join(library)).current_dir(&project))?;
        run(self.cargo("run --quiet").current_dir(&project))
    }
}
