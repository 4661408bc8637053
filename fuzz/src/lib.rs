//! What must hold for any bytes that one of pourback's parsers is given.
//!
//! An error is a fine answer to a target's input. A panic is a finding, and so is a wrong result.
//! `cargo xtask fuzz` runs the [`TARGETS`] under libFuzzer, and the tests run each on a few seeded changes to its seeds.
//! An input that once showed a fault is kept in `findings/`, where it is one more seed.

mod cells;
mod folders;
mod formats;
mod graphs;
mod tables;
#[cfg(test)]
mod tests;
mod text;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

/// An error means that the input was refused.
type Outcome = Result<(), Box<dyn Error>>;

/// A property, and inputs to start from.
#[derive(Debug)]
pub struct Target {
    /// What the command line calls it.
    pub name: &'static str,
    seeds: fn() -> Vec<Vec<u8>>,
    property: fn(&[u8]) -> Outcome,
}

impl Target {
    const fn new(name: &'static str, seeds: fn() -> Vec<Vec<u8>>, property: fn(&[u8]) -> Outcome) -> Self {
        Self { name, seeds, property }
    }

    /// Its own seeds, and its findings.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let findings = files_in(&in_repository("fuzz/findings").join(self.name));
        (self.seeds)().into_iter().chain(findings.iter().map(read)).collect()
    }

    /// Panics if the property does not hold, or if a refusal has no message.
    pub fn check(&self, input: &[u8]) {
        if let Err(refusal) = (self.property)(input) {
            assert!(!refusal.to_string().is_empty());
        }
    }
}

/// Every target.
pub static TARGETS: &[Target] = &[
    Target::new("csv", tables::csv_seeds, tables::csv),
    Target::new("numbers", cells::seeds, cells::numbers),
    Target::new("dates", cells::seeds, cells::dates),
    Target::new("pour", tables::pour_seeds, tables::pour),
    Target::new("fit", tables::fit_seeds, tables::fit),
    Target::new("residual", folders::seeds, folders::residual),
    Target::new("graphs", graphs::seeds, graphs::graph),
    Target::new("quicklz", formats::quicklz_seeds, formats::quicklz),
    Target::new(
        "deepjetcore",
        || formats::seeds(formats::DEEPJETCORE),
        |input| formats::file(formats::DEEPJETCORE, input),
    ),
    Target::new("nd4j", || formats::seeds(formats::ND4J), |input| formats::file(formats::ND4J, input)),
    Target::new("numpy", || formats::seeds(formats::NUMPY), |input| formats::file(formats::NUMPY, input)),
    Target::new("tfrecord", || formats::seeds(formats::TFRECORD), formats::tfrecord),
    Target::new("diffs", text::diff_seeds, text::diffs),
    Target::new("tokenizers", text::tokenizer_seeds, text::tokenizer),
];

/// The first bytes of an input, which choose the settings, and the rest.
fn settings<const N: usize>(input: &[u8]) -> Result<([u8; N], &[u8]), &'static str> {
    input.split_first_chunk().map(|(settings, rest)| (*settings, rest)).ok_or("it has no settings")
}

/// The one of `choices` that a byte stands for.
fn choose<T: Clone>(byte: u8, choices: &[T]) -> T {
    choices[usize::from(byte) % choices.len()].clone()
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// In the order of their names. A folder that is not there has none.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths =
        Vec::from_iter(fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}

fn read(path: impl AsRef<Path>) -> Vec<u8> {
    fs::read(path).unwrap()
}
