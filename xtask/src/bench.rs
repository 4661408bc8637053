//! Times the `pourback` command, as a whole process, beside Polars in the same run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::{cargo, output, root, tables};

/// The tables that the peers' setup installs.
const INSTALLED: [&str; 4] = ["flights10", "flights", "sensors", "weather"];

#[derive(Debug, clap::Args)]
pub struct Bench {
    /// Only these tables, by name or as paths to CSV files
    tables: Vec<String>,
    /// The folder with `setup`, which installs Polars and the data, and `peers.py`, which times it
    #[arg(long, default_value = "../shared/peers")]
    peers: PathBuf,
    /// Time pourback alone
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
        crate::run(&mut cargo("build --release --locked --package pourback-cli"))?;
        let setup = root().join(&self.peers).join("setup");
        let home = match setup.exists() {
            true => Some(PathBuf::from(output(Command::new("bash").arg(&setup))?.trim())),
            false => None,
        };
        if home.is_none() {
            eprintln!("There is no {}, so pourback is timed alone, on generated tables.", setup.display());
        }
        let installed = INSTALLED.into_iter().filter(|_| home.is_some());
        let all = installed.chain(tables::ALL.map(|table| table.name)).map(String::from);
        println!("| Table | MB | Job | pourback | Polars | Ratio | Peak MB | Not tensors |");
        println!("| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |");
        for name in if self.tables.is_empty() { all.collect() } else { self.tables.clone() } {
            let csv = match (tables::ALL.iter().find(|table| table.name == name), &home) {
                (Some(table), _) => table.file_in(&target_dir()?.join("bench-tables"))?,
                (None, Some(home)) if INSTALLED.contains(&&*name) => home.join(format!("data/{name}.csv")),
                _ => PathBuf::from(&name),
            };
            let peer_home = home.as_deref().filter(|_| !self.alone);
            self.table(&name, &csv, peer_home).with_context(|| format!("with {}", csv.display()))?;
        }
        Ok(())
    }

    fn table(&self, name: &str, csv: &Path, peer_home: Option<&Path>) -> Result<()> {
        // The peer writes to the temporary folder too.
        let scratch = tempfile::tempdir()?;
        let (folder, back) = (scratch.path().join("out"), scratch.path().join("back.csv"));
        let pour =
            self.time(self.pourback("pour", csv)?.arg("-o").arg(&folder), || fs::remove_dir_all(&folder))?;
        let pump =
            self.time(self.pourback("pump", &folder)?.arg("-o").arg(&back), || fs::remove_file(&back))?;
        output(Command::new("cmp").arg(csv).arg(&back)).context("the round trip is not exact")?;

        let size = |path: &Path| fs::metadata(path).map(|file| file.len() as f64);
        let share = (size(&folder.join("fit.json"))? + size(&folder.join("residual.bin"))?) / size(csv)?;
        drop(scratch);
        for (job, peer_job, ours, share) in
            [("pour", "table", pour, format!("{:.2}%", 100.0 * share)), ("pump", "back", pump, String::new())]
        {
            let (polars, ratio) = match peer_home.map(|home| self.polars(peer_job, csv, home)).transpose()? {
                Some(polars) => (format!("{polars:.4} s"), format!("{:.1}x", polars / ours.seconds)),
                None => Default::default(),
            };
            let (megabytes, peak) = (size(csv)? / 1e6, ours.peak_bytes as f64 / 1e6);
            println!(
                "| {name} | {megabytes:.0} | {job} | {:.4} s | {polars} | {ratio} | {peak:.0} | {share} |",
                ours.seconds
            );
        }
        Ok(())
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

    fn polars(&self, job: &str, csv: &Path, home: &Path) -> Result<f64> {
        let mut command = Command::new(home.join("venv/bin/python"));
        command.arg(root().join(&self.peers).join("peers.py")).arg(job).arg(csv).arg("polars");
        let times: serde_json::Value =
            serde_json::from_str(&output(command.env("POLARS_MAX_THREADS", self.threads.to_string()))?)?;
        times["polars"].as_f64().context("the peer gave no time")
    }
}

/// This program is `debug/xtask` in the folder that Cargo builds in.
fn target_dir() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.ancestors().nth(2).context("xtask is not in a target folder")?.into())
}
