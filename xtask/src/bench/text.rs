//! The library and the commands for text, beside other tokenizers.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Bench, Times, keep_best};
use crate::{cargo, output, root, target_dir};

const PEERS: [&str; 3] = ["nanotoken", "tokie", "tokenizers"];

impl Bench {
    /// Times the reviews, and with the multilingual model the `files`, or else the reviews in Cyrillic letters.
    pub(super) fn text(&self, files: &[String], home: &Path) -> Result<()> {
        let (reviews, model) = (home.join("data/reviews.txt"), |name: &str| {
            home.join(format!("data/bert-base-{name}/tokenizer.json"))
        });
        let others = if files.is_empty() {
            vec![in_cyrillic(&reviews)?]
        } else {
            files.iter().map(PathBuf::from).collect()
        };
        println!(
            "\n| Text | Job | pourback | nanotoken | tokie | `tokenizers` | Over the fastest | Peak MB |"
        );
        println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |");
        self.lines(&reviews, &model("uncased"), home)?;
        for file in others {
            self.lines(&file.canonicalize()?, &model("multilingual-cased"), home)
                .with_context(|| format!("with {}", file.display()))?;
        }
        self.ten_times(&reviews, &model("uncased"))
    }

    fn lines(&self, text: &Path, tokenizer: &Path, home: &Path) -> Result<()> {
        let printed = |mut command: Command| {
            output(command.args([text, tokenizer]).env("RAYON_NUM_THREADS", self.threads.to_string()))
        };
        // In turns, since the machine's speed drifts.
        let [mut peers, mut short, mut library] = <[Times; 3]>::default();
        for _ in 0..self.runs {
            let mut script = Command::new(home.join("venv/bin/python"));
            script.arg(root().join("checks/tokenizer_times.py"));
            let [of_file, of_string]: [Times; 2] = serde_json::from_str(&printed(script)?)?;
            keep_best(&mut peers, of_file);
            keep_best(&mut short, of_string);
            let ours = printed(cargo("bench --locked --package pourback-text --bench encode --"))?;
            keep_best(&mut library, serde_json::from_str::<Times>(&ours)?);
        }

        let name = format!(
            "{}, {:.0} MB",
            text.file_stem().unwrap_or_default().display(),
            fs::metadata(text)?.len() as f64 / 1e6
        );
        let row = |job: &str, ours: f64, peers: &Times, peak: Option<u64>| {
            let shown = |seconds: f64| {
                if seconds < 1e-4 { format!("{:.2} µs", 1e6 * seconds) } else { format!("{seconds:.3} s") }
            };
            let (theirs, peak) = (
                PEERS.map(|peer| peers[peer]),
                peak.map_or(String::new(), |peak| (peak / 1_000_000).to_string()),
            );
            let ratio = theirs.into_iter().fold(f64::INFINITY, f64::min) / ours;
            println!(
                "| {name} | {job} | {} | {} | {ratio:.2}x | {peak} |",
                shown(ours),
                theirs.map(shown).join(" | ")
            );
        };
        row("Library, ids", library["ids"], &peers, None);
        row("Library, with offsets and residual", library["everything"], &peers, None);
        row("Library, one short string", library["short"], &short, None);
        for (job, flags) in
            [("tokenize", &[][..]), ("tokenize", &["--offsets"]), ("bert", &["--documents=lines"])]
        {
            let (pour, pump, residual) = self.round_trip(job, flags, text, tokenizer)?;
            let job = [&[job], flags].concat().join(" ");
            row(
                &format!("`{job}`, residual {:.2}%", 100.0 * residual),
                pour.seconds,
                &peers,
                Some(pour.peak_bytes),
            );
            row("Its `pump`", pump.seconds, &peers, Some(pump.peak_bytes));
        }
        Ok(())
    }

    /// The pour, the pump, and the size of the residual over that of the text.
    fn round_trip(
        &self,
        job: &str,
        flags: &[&str],
        text: &Path,
        tokenizer: &Path,
    ) -> Result<(super::Measured, super::Measured, f64)> {
        let scratch = tempfile::tempdir()?;
        let (folder, back, mut pour) =
            (scratch.path().join("out"), scratch.path().join("back.txt"), self.pourback(job, text)?);
        let pour = self
            .time(pour.args(flags).arg("--tokenizer").arg(tokenizer).arg("-o").arg(&folder), || {
                fs::remove_dir_all(&folder)
            })?;
        let pump =
            self.time(self.pourback("pump", &folder)?.arg("-o").arg(&back), || fs::remove_file(&back))?;
        output(Command::new("cmp").arg(text).arg(&back)).context("the round trip is not exact")?;
        Ok((
            pour,
            pump,
            fs::metadata(folder.join("residual.bin"))?.len() as f64 / fs::metadata(text)?.len() as f64,
        ))
    }

    fn ten_times(&self, text: &Path, tokenizer: &Path) -> Result<()> {
        let mut large = tempfile::NamedTempFile::new()?;
        (0..10).try_for_each(|_| io::copy(&mut fs::File::open(text)?, &mut large).map(drop))?;
        println!(
            "\n| Ten times the reviews | Seconds | Peak MB | `pump`, s | Peak MB |\n| --- | ---: | ---: | ---: | ---: |"
        );
        for (job, flags) in [("tokenize", &[][..]), ("bert", &["--documents=lines"])] {
            let (pour, pump, _) = self.round_trip(job, flags, large.path(), tokenizer)?;
            let [pour, pump] =
                [pour, pump].map(|run| format!("{:.2} | {}", run.seconds, run.peak_bytes / 1_000_000));
            println!("| `{job}` | {pour} | {pump} |");
        }
        Ok(())
    }
}

/// A copy with a Cyrillic letter for each Latin one. Hardly a word of it is in any vocabulary.
fn in_cyrillic(text: &Path) -> Result<PathBuf> {
    let (path, letters) =
        (target_dir()?.join("cyrillic.txt"), Vec::from_iter("абцдефгхийклмнопчрстувшжыз".chars()));
    let swapped = |letter: char| match letter {
        'a'..='z' => letters[letter as usize - 'a' as usize],
        'A'..='Z' => letters[letter as usize - 'A' as usize].to_uppercase().next().unwrap_or(letter),
        _ => letter,
    };
    // Line by line, since a child's peak of memory starts at that of its parent.
    let mut out = io::BufWriter::new(fs::File::create(&path)?);
    for line in io::BufRead::lines(io::BufReader::new(fs::File::open(text)?)) {
        writeln!(out, "{}", String::from_iter(line?.chars().map(swapped)))?;
    }
    Ok(out.flush().map(|()| path)?)
}
