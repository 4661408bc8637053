//! Tests of the public interface.

mod damage;
mod decode;
mod editing;
mod files;
mod graphs;
mod hard_tables;
mod options;
mod output;
mod parts;
mod round_trip;
mod serving;
mod stored;
mod text;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pourback::{
    ArraySource, ColumnRef, DType, Fit, Folder, Kind, PourOptions, PumpOptions, Result, Rows, Serial, Summary,
};
use pourback_core::NDArray;
use pourback_io::npy;
use tempfile::TempDir;

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

fn hard_table(name: &str) -> Vec<u8> {
    fs::read(fixture(&format!("tables/{name}.csv"))).unwrap()
}

/// A table that has been poured into a temporary folder, and has been seen to pump back.
#[derive(Debug)]
struct Poured {
    scratch: TempDir,
    summary: Summary,
}

impl Poured {
    fn new(text: impl AsRef<[u8]>) -> Self {
        Self::with(text, &PourOptions::default()).unwrap()
    }

    fn with(text: impl AsRef<[u8]>, options: &PourOptions) -> Result<Self> {
        let scratch = tempfile::tempdir().unwrap();
        let input = scratch.path().join("in.csv");
        fs::write(&input, &text).unwrap();
        let summary = pourback::pour(&input, &scratch.path().join("out"), options, &Serial)?;
        let poured = Self { scratch, summary };
        let back = pump(&poured.folder()).unwrap();
        assert!(back == text.as_ref(), "{}", String::from_utf8_lossy(&back));
        Ok(poured)
    }

    fn folder(&self) -> PathBuf {
        self.scratch.path().join("out")
    }

    fn fit(&self) -> Arc<Fit> {
        Fit::open(&self.folder()).unwrap().into()
    }

    fn kinds(&self) -> Vec<Kind> {
        self.summary.report.columns.iter().map(|column| column.kind).collect()
    }

    fn tensor(&self, file_name: &str) -> NDArray {
        let source = pourback_io::Source::open(self.folder().join(file_name)).unwrap();
        npy::Reader::new(&source).unwrap().array().load(&pourback::Serial).unwrap()
    }

    /// A column's values in its tensor, with NaN for missing numbers.
    fn values(&self, column: usize) -> Vec<f64> {
        let column = &self.summary.report.columns[column];
        let read = |file_name| -> Vec<f64> {
            self.tensor(file_name).to_columns().unwrap()[column.index.unwrap()]
                .cast(DType::F64)
                .unwrap()
                .values()
                .unwrap()
                .into()
        };
        let mut values = read(column.tensor.unwrap().file_name());
        if column.kind != Kind::Category {
            for (value, _) in
                values.iter_mut().zip(read("missing.npy")).filter(|&(_, missing)| missing == 1.0)
            {
                assert_eq!(std::mem::replace(value, f64::NAN), 0.0);
            }
        }
        values
    }

    /// Writes an array beside the folder.
    fn save(&self, name: &str, array: &NDArray) -> ArraySource {
        let path = self.scratch.path().join(name);
        npy::Writer::new(File::create(&path).unwrap(), array.dtype(), array.shape())
            .unwrap()
            .write(array)
            .unwrap();
        path.into()
    }
}

fn pump(folder: &Path) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    Folder::open(folder)?.pump(&mut text, &Serial)?;
    Ok(text)
}

fn named(columns: &[&str]) -> Vec<ColumnRef> {
    columns.iter().map(|&name| ColumnRef(name.into())).collect()
}

fn listed(rows: &[u64]) -> PumpOptions {
    PumpOptions { rows: Rows::Listed(rows.into()), ..PumpOptions::default() }
}

/// The name and the bytes of each file.
fn contents(folder: &Path) -> std::collections::BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap_or_default()))
        .collect()
}
