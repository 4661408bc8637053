//! Serving, decoding, Parquet input, chosen rows and each option of `pour`, as whole processes.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use pourback_core::{DType, NDArray};
use pourback_io::npy;

use super::{Bench, remove, tables};
use crate::{output, root};

const SCATTERED_ROWS: usize = 1_000;

/// `#2` holds numbers in each of the tables.
const OPTIONS: [&str; 16] = [
    "--target #2",
    "--carry #2",
    "--scale robust",
    "--scale quantile",
    "--scale log",
    "--dtype f64",
    "--dtype f16",
    "--nan",
    "--one-hot",
    "--calendar",
    "--whiten",
    "--min-frequency 1000",
    "--na-values -999",
    "--target #2 --split 0.8,0.1,0.1",
    "--split 0.8,0.2 --split-group #2",
    "--split 0.8,0.2 --split-time #2",
];

fn size(folder: &Path) -> Result<f64> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.metadata()?.len() as f64)).sum()
}

impl Bench {
    /// Times the `named` tables, or else the usual ones.
    pub(super) fn modelling(&self, named: &[String], home: Option<&Path>) -> Result<()> {
        let usual = if home.is_some() { &["flights10", "sensors"][..] } else { &["scientific"] };
        let usual = Vec::from_iter(usual.iter().map(ToString::to_string));
        println!(
            "\n| Table | Job | Seconds | Beside | Seconds | Ratio |\n| --- | --- | ---: | --- | ---: | ---: |"
        );
        for name in if named.is_empty() { &usual } else { named } {
            self.jobs(name, &tables::file_of(name, home)?, home.filter(|_| !self.alone))?;
        }
        Ok(())
    }

    fn jobs(&self, name: &str, csv: &Path, peer_home: Option<&Path>) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let [folder, other, back, typed, rows] =
            ["out", "other", "back.csv", "in.parquet", "rows.npy"].map(|name| scratch.path().join(name));
        let timed = |command: &mut Command, out: &Path| {
            let _ = remove(out);
            Ok::<_, anyhow::Error>(self.time(command.arg("-o").arg(out), || remove(out))?.seconds)
        };
        let line = |job: &str, ours: f64, beside: Option<(&str, f64)>| {
            let beside = beside.map_or("| |".into(), |(peer, theirs)| {
                format!("{peer} | {theirs:.3} | {:.1}x", theirs / ours)
            });
            println!("| {name} | {job} | {ours:.3} | {beside} |");
        };
        let polars = |job| {
            peer_home.map(|home| self.polars(job, csv, home).map(|seconds| ("Polars", seconds))).transpose()
        };

        let plain = timed(&mut self.pourback("pour", csv)?, &folder)?;
        line(
            "pour --fit",
            timed(self.pourback("pour", csv)?.arg("--fit").arg(&folder), &other)?,
            polars("table")?,
        );
        let mut decode = self.pourback("decode", &folder)?;
        for tensor in ["numbers", "missing", "categories"] {
            let file = folder.join(tensor).with_extension("npy");
            decode.args(file.exists().then(|| [format!("--{tensor}").into(), file]).into_iter().flatten());
        }
        line("decode", timed(&mut decode, &back)?, polars("back")?);

        if let Some(home) = peer_home {
            let mut peer = Command::new(home.join("venv/bin/python"));
            peer.arg("-B")
                .arg(root().join("checks/polars_parquet.py"))
                .arg(root().join(&self.peers))
                .args([csv, &typed]);
            let theirs = output(peer.env("POLARS_MAX_THREADS", self.threads.to_string()))?.trim().parse()?;
            line(
                "pour Parquet",
                timed(&mut self.pourback("pour", &typed)?, &other)?,
                Some(("Polars", theirs)),
            );
        }

        let report: serde_json::Value =
            serde_json::from_str(&output(self.pourback("inspect", &folder)?.arg("--json"))?)?;
        let (len, mut random) = (report["rows"].as_i64().unwrap_or(1), fastrand::Rng::with_seed(1));
        let mut file = npy::Writer::new(File::create(&rows)?, DType::I64, &[SCATTERED_ROWS])?;
        file.write(&NDArray::from_vec((0..SCATTERED_ROWS).map(|_| random.i64(0..len)).collect()))?;
        let whole = timed(&mut self.pourback("pump", &folder)?, &back)?;
        line(
            "pump 1,000 rows",
            timed(self.pourback("pump", &folder)?.arg("--rows").arg(&rows), &back)?,
            Some(("a whole pump", whole)),
        );

        for option in OPTIONS {
            let seconds = timed(self.pourback("pour", csv)?.args(option.split(' ')), &other)?;
            line(
                &format!("pour {option}"),
                seconds,
                Some(("a plain pour of as many bytes", plain * size(&other)? / size(&folder)?)),
            );
        }
        Ok(())
    }
}
