//! Times pourback beside its peers, in the same run.

mod arrays;
mod commands;
mod formats;
mod generated;
mod modelling;
mod python;
mod tables;
mod tanks;
mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{fs, io};

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;
use wait4::Wait4;

use crate::{cargo, output, root, target_dir};

const GROUPS: [&str; 8] = ["tables", "modelling", "commands", "text", "arrays", "tanks", "formats", "python"];

/// Seconds, by the name of the job.
type Times = HashMap<String, f64>;

fn keep_best(best: &mut Times, times: impl IntoIterator<Item = (String, f64)>) {
    for (name, seconds) in times {
        best.entry(name).and_modify(|best| *best = best.min(seconds)).or_insert(seconds);
    }
}

/// Removes a file or a folder.
fn remove(output: &Path) -> io::Result<()> {
    fs::remove_file(output).or_else(|_| fs::remove_dir_all(output))
}

#[derive(Debug, clap::Args)]
pub struct Bench {
    /// Only these: tables, modelling, commands, text, arrays, tanks, formats, python, single tables by name, or paths to CSV or text files
    what: Vec<String>,
    /// The folder with `setup`, which installs the peers and the data, and `peers.py`, which times them
    #[arg(long, default_value = "../shared/peers")]
    peers: PathBuf,
    /// Time tables without Polars
    #[arg(long)]
    alone: bool,
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// The best of this many runs counts, as it does for the peer
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

struct Measured {
    seconds: f64,
    peak_bytes: u64,
}

impl Bench {
    pub fn run(&self) -> Result<()> {
        if self.what.is_empty()
            || self.what.iter().any(|name| !["arrays", "tanks", "python"].contains(&&**name))
        {
            crate::run(&mut cargo("build --release --locked --package pourback-cli"))?;
        }
        let setup = root().join(&self.peers).join("setup");
        let home = match setup.exists() {
            true => Some(PathBuf::from(output(Command::new("bash").arg(&setup))?.trim())),
            false => None,
        };
        if home.is_none() {
            eprintln!("There is no {}, so its tables and its peers are left out.", setup.display());
        }
        let wants = |group: &str| self.what.is_empty() || self.what.iter().any(|name| name == group);
        let named: Vec<_> =
            self.what.iter().filter(|name| !GROUPS.contains(&name.as_str())).cloned().collect();
        if wants("tables") || named == self.what {
            self.tables(named.clone(), home.as_deref())?;
        }
        if let Some(home) = home.as_deref().filter(|_| wants("text")) {
            self.text(&named, home)?;
        }
        if wants("modelling") {
            self.modelling(&named, home.as_deref())?;
        }
        if wants("commands") {
            self.commands(&named, home.as_deref())?;
        }
        if wants("arrays") {
            self.arrays(home.as_deref())?;
        }
        if wants("tanks") {
            self.tanks(home.as_deref())?;
        }
        if wants("python") {
            self.python(&named, home.as_deref())?;
        }
        if wants("formats") { self.formats() } else { Ok(()) }
    }

    /// The JSON that a benchmark of a library prints.
    fn library<T: DeserializeOwned>(&self, package_and_target: &str) -> Result<T> {
        let mut command = cargo(&format!("bench --locked --package {package_and_target}"));
        Ok(serde_json::from_str(&output(command.env("RAYON_NUM_THREADS", self.threads.to_string()))?)?)
    }

    fn pourback(&self, job: &str, input: &Path) -> Result<Command> {
        let mut command = Command::new(target_dir()?.join("release/pourback"));
        command
            .arg(job)
            .arg(input)
            .arg(format!("--threads={}", self.threads))
            .stderr(std::process::Stdio::null());
        Ok(command)
    }

    /// The best time and the highest peak. The output is removed before each run, as the peer's is.
    fn time(&self, command: &mut Command, remove_output: impl Fn() -> io::Result<()>) -> Result<Measured> {
        let mut best = Measured { seconds: f64::INFINITY, peak_bytes: 0 };
        for run in 0..self.runs {
            if run > 0 {
                remove_output()?;
            }
            let start = Instant::now();
            let usage = command.spawn()?.wait4()?;
            best.seconds = best.seconds.min(start.elapsed().as_secs_f64());
            best.peak_bytes = best.peak_bytes.max(usage.rusage.maxrss);
            ensure!(usage.status.success(), "{command:?} failed");
        }
        Ok(best)
    }

    fn peer(&self, home: &Path) -> Command {
        let mut command = Command::new(home.join("venv/bin/python"));
        command.arg(root().join(&self.peers).join("peers.py"));
        command
    }
}
