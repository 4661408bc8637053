//! Pour and pump, as whole processes, beside Polars.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Bench, generated};
use crate::{output, target_dir};

/// The tables that the peers' setup installs.
const INSTALLED: [&str; 4] = ["flights10", "flights", "sensors", "weather"];

pub(super) fn file_of(name: &str, home: Option<&Path>) -> Result<PathBuf> {
    Ok(match (generated::ALL.iter().find(|table| table.name == name), home) {
        (Some(table), _) => table.file_in(&target_dir()?.join("bench-tables"))?,
        (None, Some(home)) if INSTALLED.contains(&name) => home.join(format!("data/{name}.csv")),
        _ => PathBuf::from(name),
    })
}

impl Bench {
    /// Times the named tables, or all of them if none is named.
    pub(super) fn tables(&self, names: Vec<String>, home: Option<&Path>) -> Result<()> {
        let installed = INSTALLED.into_iter().filter(|_| home.is_some());
        let all = installed.chain(generated::ALL.map(|table| table.name)).map(String::from);
        println!("| Table | MB | Job | pourback | Polars | Ratio | Peak MB | Not tensors |");
        println!("| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |");
        for name in if names.is_empty() { all.collect() } else { names } {
            let csv = file_of(&name, home)?;
            let peer_home = home.filter(|_| !self.alone);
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

    pub(super) fn polars(&self, job: &str, csv: &Path, home: &Path) -> Result<f64> {
        let mut command = self.peer(home);
        command.arg(job).arg(csv).arg("polars");
        let times: serde_json::Value =
            serde_json::from_str(&output(command.env("POLARS_MAX_THREADS", self.threads.to_string()))?)?;
        times["polars"].as_f64().context("the peer gave no time")
    }
}
