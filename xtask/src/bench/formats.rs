//! Files of arrays: the library's speed to and from memory, and `pourback convert` beside `cp`.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::Bench;
use crate::python::python;
use crate::{output, run};

const MEGABYTES: f64 = 100.0;
const UNCOMPRESSED: [&str; 7] = ["npy", "npz", "safetensors", "fb", "bin", "tfrecord", "arrow"];

impl Bench {
    pub(super) fn formats(&self) -> Result<()> {
        println!(
            "\n| Format | Zeros | Write, MB/s | Read, MB/s | Ratio |\n| --- | --- | ---: | ---: | ---: |"
        );
        for row in self.library::<Vec<Value>>("pourback-io --bench formats --features arrow")? {
            let [format, zeros] = ["format", "zeros"].map(|key| row[key].as_str().unwrap_or_default());
            let [write, read, per_byte] =
                ["write", "read", "bytes"].map(|key| MEGABYTES / row[key].as_f64().unwrap_or(f64::NAN));
            println!("| {format} | {zeros} | {write:.0} | {read:.0} | {:.3} |", 1e6 * per_byte);
        }

        let scratch = tempfile::tempdir()?;
        let path = |name: &str, extension: &str| scratch.path().join(name).with_extension(extension);
        let save = "import sys, numpy; numpy.save(sys.argv[1], numpy.random.default_rng(1).random((250_000, 100), 'f4'))";
        run(python("-c")?.arg(save).arg(path("x", "npy")))?;
        println!(
            "\n| Format | `cp`, s | From .npy, s | Over `cp` | To .npy, s | Over `cp` |\n| --- | ---: | ---: | ---: | ---: | ---: |"
        );
        for extension in UNCOMPRESSED {
            let (source, there, back) = (path("x", "npy"), path("there", extension), path("back", "npy"));
            let to = self
                .time(self.pourback("convert", &source)?.arg(&there), || fs::remove_file(&there))?
                .seconds;
            let copy =
                self.time(Command::new("cp").arg(&there).arg(&back), || fs::remove_file(&back))?.seconds;
            fs::remove_file(&back)?;
            let from =
                self.time(self.pourback("convert", &there)?.arg(&back), || fs::remove_file(&back))?.seconds;
            output(Command::new("cmp").arg(&source).arg(&back))?;
            println!(
                "| .{extension} | {copy:.4} | {to:.4} | {:.2}x | {from:.4} | {:.2}x |",
                to / copy,
                from / copy
            );
            [there, back].iter().try_for_each(fs::remove_file)?;
        }
        Ok(())
    }
}
