//! `residual.bin`, with its checksums made good, so that what lies behind them is reached.
//!
//! An input is a byte that chooses a stored folder, and then the payloads of its frames, each after its length.

use std::fs::{self, File};
use std::io::sink;
use std::path::PathBuf;

use pourback::{Folder, PumpOptions, Rows, RunFolder, Serial, TextFolder};
use pourback_io::container::{Frame, Reader, Writer};

use crate::{Outcome, choose, files_in, in_repository, settings};

const RESIDUAL: &str = "residual.bin";
const FOLDERS: [&str; 8] =
    ["f32", "shards/shard-00000", "frame", "prose", "ragged", "windows", "bert", "text"];

fn stored(name: &str) -> PathBuf {
    in_repository("crates/pourback/tests/stored/v1").join(name)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |(choice, name)| {
        let (mut frames, mut seed) =
            (Reader::new(File::open(stored(name).join(RESIDUAL)).unwrap()).unwrap(), vec![choice]);
        while let Some(frame) = frames.read().unwrap() {
            let payload = frame.into_payload().unwrap();
            seed.extend(u16::try_from(payload.len()).unwrap().to_le_bytes());
            seed.extend(payload);
        }
        seed
    };
    (0..).zip(FOLDERS).map(seed).collect()
}

/// No residual makes pump panic.
pub fn residual(input: &[u8]) -> Outcome {
    let ([choice], mut rest) = settings(input)?;
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path();
    for file in files_in(&stored(choose(choice, &FOLDERS))) {
        fs::copy(&file, path.join(file.file_name().unwrap())).unwrap();
    }
    let mut frames = Writer::new(File::create(path.join(RESIDUAL)).unwrap()).unwrap();
    while let Ok((length, after)) = settings(rest) {
        let payload;
        (payload, rest) = after.split_at(after.len().min(u16::from_le_bytes(length).into()));
        frames.write(&Frame::new(payload.into())).unwrap();
    }

    let rows = if choice < 128 { Rows::All } else { Rows::Listed(vec![1, 0]) };
    let options = PumpOptions { rows, ..PumpOptions::default() };
    if let Some(run) = RunFolder::detect(path) {
        run?.pump(pourback::ops::Registry::builtin(), &Serial)?;
    } else if let Some(text) = TextFolder::detect(path) {
        text?.pump(&options, sink(), &Serial)?;
    } else {
        let folder = Folder::open(path)?;
        folder.report();
        folder.pump_with(&options, sink(), &Serial)?;
    }
    Ok(())
}
