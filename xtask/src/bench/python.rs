//! The Python package, beside scikit-learn and Polars, beside the same calls in Rust, and on a cluster.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Bench, Times, keep_best, tables};
use crate::python::{self, python};
use crate::{cargo, output};

fn shown(seconds: f64) -> String {
    if seconds < 1e-3 { format!("{:.0} µs", 1e6 * seconds) } else { format!("{:.1} ms", 1e3 * seconds) }
}

impl Bench {
    /// Times frames of the `named` tables, or else of the usual ones and then the calls and the shards too.
    pub(super) fn python(&self, named: &[String], home: Option<&Path>) -> Result<()> {
        python::install_wheel("release")?;
        let usual: &[&str] =
            if home.is_some() { &["flights", "flights10", "sensors", "weather"] } else { &[] };
        let usual: Vec<String> = usual.iter().chain(&["events", "wide"]).map(|&name| name.into()).collect();
        println!(
            "\n| Table | Frame | `fit_transform` | scikit-learn | Ratio | Polars | Ratio | One row | scikit-learn | Ratio |"
        );
        println!("| --- | --- |{}", " ---: |".repeat(8));
        for name in if named.is_empty() { &usual } else { named } {
            self.frames(name, &tables::file_of(name, home)?)?;
        }
        let Some(data) = home.filter(|_| named.is_empty()).map(|home| home.join("data")) else {
            return Ok(());
        };
        self.calls(&data)?;
        self.shards(&data)
    }

    fn times(&self, command: &mut Command) -> Result<Times> {
        for variable in ["RAYON_NUM_THREADS", "POLARS_MAX_THREADS"] {
            command.env(variable, self.threads.to_string());
        }
        Ok(serde_json::from_str(&output(command)?)?)
    }

    fn frames(&self, name: &str, file: &Path) -> Result<()> {
        let times = self.times(python("checks/frame_times.py")?.arg(file.canonicalize()?))?;
        let beside = |peer: &str, ours: f64| format!("{} | {:.1}x", shown(times[peer]), times[peer] / ours);
        for frame in ["pandas", "Polars"] {
            let (all, row) = (times[&format!("ours on {frame}")], times[&format!("row, ours on {frame}")]);
            let cells = [
                shown(all),
                beside("scikit-learn", all),
                beside("Polars", all),
                shown(row),
                beside("row, scikit-learn", row),
            ];
            println!("| `{name}` | {frame} | {} |", cells.join(" | "));
        }
        Ok(())
    }

    fn calls(&self, data: &Path) -> Result<()> {
        let files =
            ["flights10.csv", "reviews.txt", "bert-base-uncased/tokenizer.json"].map(|name| data.join(name));
        let (mut rust, mut through) = (Times::new(), Times::new());
        for _ in 0..self.runs {
            keep_best(
                &mut rust,
                self.times(cargo("bench --locked --package pourback-python --bench calls --").args(&files))?,
            );
            keep_best(&mut through, self.times(python("checks/call_times.py")?.args(&files))?);
        }
        println!("\n| Call | Python | Rust | Ratio |\n| --- | ---: | ---: | ---: |");
        for (call, seconds) in std::collections::BTreeMap::from_iter(through) {
            let own = rust[call.split(':').next().unwrap_or_default()];
            println!("| {call} | {} | {} | {:.2} |", shown(seconds), shown(own), seconds / own);
        }
        Ok(())
    }

    fn shards(&self, data: &Path) -> Result<()> {
        println!(
            "\n| Each shard | MB | Its folder, MB | State, kB | `fit.json`, kB | Fit | Pour | Fit, of ten rows | Pour, of ten rows |"
        );
        println!("| --- |{}", " ---: |".repeat(8));
        for name in ["flights10", "sensors"] {
            let file = data.join(name).with_extension("csv");
            let found = self.times(python("checks/shard_times.py")?.arg(&file))?;
            let sizes = [
                file.metadata()?.len() as f64 / 1e6,
                found["shard bytes"] / 1e6,
                found["state bytes"] / 1e3,
                found["fit bytes"] / 1e3,
            ];
            let times = ["fit", "pour", "tiny fit", "tiny pour"].map(|job| shown(found[job]));
            println!(
                "| `{name}` | {} | {} |",
                sizes.map(|size| format!("{size:.1}")).join(" | "),
                times.join(" | ")
            );
        }
        Ok(())
    }
}
