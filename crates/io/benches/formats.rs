//! Writes 100 MB of `f32` in each format and reads it back into memory, and prints the best times as JSON.
//! `cargo xtask bench formats` runs this.

use std::fs::{self, File};
use std::path::Path;
use std::time::Instant;

use pourback_core::{Auto, NDArray};
use pourback_io::{Contents, Entry, Format, Registry, Result, Source};
use serde_json::{Value, json};

const SHAPE: [usize; 2] = [25_000, 1_000];

/// Normally distributed values, and zeros wherever `is_zero` says so for a row and a column.
fn values(mut is_zero: impl FnMut(usize, usize) -> bool) -> Result<NDArray> {
    let normal =
        || (-2.0 * (1.0 - fastrand::f64()).ln()).sqrt() * (std::f64::consts::TAU * fastrand::f64()).cos();
    let value = |at: usize| if is_zero(at / SHAPE[1], at % SHAPE[1]) { 0.0 } else { normal() as f32 };
    Ok(NDArray::from_vec((0..SHAPE[0] * SHAPE[1]).map(value).collect()).reshape(&SHAPE)?)
}

fn best<T>(mut before: impl FnMut(), mut job: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..5).try_fold(f64::INFINITY, |best, _| {
        before();
        let start = Instant::now();
        job().map(drop).map(|()| best.min(start.elapsed().as_secs_f64()))
    })
}

fn time(format: &dyn Format, zeros: &str, values: &NDArray, path: &Path) -> Result<Value> {
    let contents = || Contents::from_iter([Entry::new("x", values.clone())]);
    let write =
        best(|| drop(fs::remove_file(path)), || format.write(contents(), &mut File::create(path)?, &Auto))?;
    let load = || format.read(&Source::open(path)?, &Auto)?.entries[0].values.load(&Auto);
    assert!(load()? == *values, "{} lost something", format.name());
    let (read, bytes) = (best(|| (), load)?, fs::metadata(path)?.len());
    Ok(json!({"format": format.name(), "zeros": zeros, "write": write, "read": read, "bytes": bytes}))
}

fn main() -> Result<()> {
    let (registry, scratch) = (Registry::default(), tempfile::tempdir()?);
    fastrand::seed(1);
    let padded = values(|_, column| column >= SHAPE[1] / 2)?;
    let lengths: Vec<_> = (0..SHAPE[0] * 10).map(|_| fastrand::usize(0..=100)).collect();
    let jobs = [
        ("djcsa", "padding", padded.clone()),
        ("djcsa", "short padding", values(|row, column| column % 100 >= lengths[10 * row + column / 100])?),
        ("djcsa", "scattered", values(|_, _| fastrand::bool())?),
    ];
    let others = ["npy", "npz", "safetensors", "fb", "nd4j-stream", "tfrecord", "arrow", "parquet"];
    let jobs = jobs.into_iter().chain(others.map(|name| (name, "padding", padded.clone())));
    let timed = jobs.filter_map(|(name, zeros, values)| {
        Some(time(registry.find(name)?, zeros, &values, &scratch.path().join("x")))
    });
    println!("{}", json!(timed.collect::<Result<Vec<_>>>()?));
    Ok(())
}
