//! Commands as whole processes, on a small and a large input.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};

use super::{Bench, Measured, tables};

/// The small inputs are so many lines of the large ones.
const FEW_LINES: usize = 1_000;

/// Each may read what an earlier one wrote. A word after `-o` or `--html` is its output.
const FOR_TABLES: [&str; 24] = [
    "pour table.csv -o table",
    "fit table.csv -o fit.json",
    "pour table.csv --fit fit.json -o served",
    "pump table -o back.csv",
    "pump table -o back.csv.gz",
    "pump table -o back.csv.zst",
    "pump table -o back.parquet",
    "pump table -o back.arrow",
    "pour back.csv.gz -o from-gzip",
    "pour back.csv.zst -o from-zstd",
    "pour back.parquet -o from-parquet",
    "pour back.arrow -o from-arrow",
    "pump from-parquet -o again.parquet",
    "pump from-parquet -o again.csv",
    "decode table --numbers table/numbers.npy --categories table/categories.npy -o decoded.csv",
    "decode table --numbers table/numbers.npy --rows all -o edited.csv",
    "verify table table.csv",
    "inspect table",
    "inspect table --html page.html",
    "convert table -o table.npz",
    "convert table --to npz-compressed -o small.npz",
    "convert table -o table.parquet",
    "convert table -o table.tfrecord",
    "inspect table.npz",
];

const FOR_TEXT: [&str; 8] = [
    "tokenize text.txt --tokenizer tokenizer.json -o tokens",
    "tokenize text.txt --tokenizer tokenizer.json --max-len 128 --stride 32 -o windows",
    "bert text.txt --tokenizer tokenizer.json --documents lines -o examples",
    "pump tokens -o tokens.txt",
    "pump windows -o windows.txt",
    "pump examples -o examples.txt",
    "decode tokens --ids tokens/ids.npy -o decoded.txt",
    "verify tokens text.txt",
];

impl Bench {
    /// On the first `named` table, or else `orders`, and on the reviews if they are installed.
    pub(super) fn commands(&self, named: &[String], home: Option<&Path>) -> Result<()> {
        let [small, large] = [tempfile::tempdir()?, tempfile::tempdir()?];
        let provide = |name: &str, file: &Path, lines: usize| -> Result<()> {
            let head = BufReader::new(File::open(file)?).split(b'\n').take(lines);
            fs::write(small.path().join(name), head.collect::<Result<Vec<_>, _>>()?.join(&b'\n'))?;
            Ok(fs::copy(file, large.path().join(name)).map(drop)?)
        };
        provide(
            "table.csv",
            &tables::file_of(named.first().map_or("orders", |name| name), home)?,
            FEW_LINES,
        )?;
        if let Some(home) = home {
            provide("text.txt", &home.join("data/reviews.txt"), FEW_LINES / 10)?;
            provide("tokenizer.json", &home.join("data/bert-base-uncased/tokenizer.json"), usize::MAX)?;
        }
        println!("\n| Command | Small, ms | Large, ms | Peak MB |\n| --- | ---: | ---: | ---: |");
        for line in FOR_TABLES.iter().chain(FOR_TEXT.iter().filter(|_| home.is_some())) {
            let (small, large) = (self.line(line, small.path())?, self.line(line, large.path())?);
            let [few, many, peak] = [1e3 * small.seconds, 1e3 * large.seconds, large.peak_bytes as f64 / 1e6];
            println!(
                "| `{}` | {few:.1} | {many:.0} | {peak:.0} |",
                line.replace(" --tokenizer tokenizer.json", "")
            );
        }
        Ok(())
    }

    fn line(&self, line: &str, folder: &Path) -> Result<Measured> {
        let words = Vec::from_iter(line.split(' '));
        let output = words.array_windows().find(|[flag, _]| ["-o", "--html"].contains(flag));
        let output = output.map(|[_, name]| folder.join(name));
        let mut command = self.pourback(words[0], words[1].as_ref())?;
        command.args(&words[2..]).current_dir(folder).stdout(Stdio::null());
        self.time(&mut command, || output.as_deref().map_or(Ok(()), super::remove)).context(line.to_owned())
    }
}
