//! Times the library on a file of lines, and prints one JSON object: job -> best seconds.
//!
//! `cargo xtask bench text` runs it as `encode TEXT TOKENIZER`. Loading is not timed, and each run starts
//! with an empty cache.

use std::fs::File;
use std::hint::black_box;
use std::time::Instant;

use pourback_core::Auto;
use pourback_text::{Encoder, LoadOptions, Want};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 3;

/// Short strings are the first so many bytes of each of the first so many lines.
const SHORT_BYTES: usize = 60;
const SHORT_STRINGS: usize = 10_000;

fn main() -> Result<()> {
    let [path, tokenizer, ..] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        eprintln!("this benchmark is run by `cargo xtask bench text`");
        return Ok(());
    };

    let best = |job: &dyn Fn(&Encoder) -> Result<()>| {
        (0..RUNS).try_fold(f64::INFINITY, |best, _| {
            let (encoder, start) = (Encoder::open(tokenizer, LoadOptions::default())?, Instant::now());
            job(&encoder).map(|()| best.min(start.elapsed().as_secs_f64()))
        })
    };
    let whole_file = |want| {
        best(&|encoder| {
            black_box(encoder.encode_lines(File::open(path)?, want, &Auto)?);
            Ok(())
        })
    };
    let (ids, everything) = (whole_file(Want::IDS)?, whole_file(Want::ALL)?);
    let text = std::fs::read_to_string(path)?;
    let lines = text.split('\n').take(SHORT_STRINGS);
    let short = Vec::from_iter(lines.map(|line| line[..line.floor_char_boundary(SHORT_BYTES)].to_owned()));
    let one_by_one = best(&|encoder| {
        short
            .iter()
            .try_for_each(|line| encoder.encode(line, Want::IDS).map(|encoded| drop(black_box(encoded))))?;
        Ok(())
    })?;
    let times =
        serde_json::json!({ "ids": ids, "everything": everything, "short": one_by_one / short.len() as f64 });
    println!("{times}");
    Ok(())
}
