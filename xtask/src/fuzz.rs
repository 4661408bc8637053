//! The targets of `fuzz/` under libFuzzer, which needs a C++ compiler and a Unix.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{cargo, output, root, target_dir};

/// With the packages and features of the tests, so that their dependencies serve.
const DRIVER: &str = "--quiet --workspace --all-features --example libfuzzer";

#[derive(Debug, clap::Args)]
pub struct Fuzz {
    /// Which targets; all by default
    targets: Vec<String>,
    /// How long each runs
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

impl Fuzz {
    pub fn run(mut self) -> Result<()> {
        if self.targets.is_empty() {
            // Built without instruments, the driver lists them.
            crate::run(&mut cargo(&format!("build {DRIVER}")))?;
            let listed = output(&mut Command::new(target_dir()?.join("debug/examples/libfuzzer")))?;
            self.targets = listed.lines().map(String::from).collect();
        }
        let mut build = cargo(&format!("build {DRIVER} --features libfuzzer-sys/link_libfuzzer"));
        crate::run(build.env("RUSTC_WORKSPACE_WRAPPER", root().join("fuzz/instrument")))?;
        for target in &self.targets {
            let folder = target_dir()?.join("fuzz").join(target);
            fs::create_dir_all(folder.join("corpus"))?;
            let status = Command::new(target_dir()?.join("debug/examples/libfuzzer"))
                .args([
                    "corpus",
                    "-rss_limit_mb=2048",
                    "-timeout=20",
                    "-max_len=16384",
                    "-print_final_stats=1",
                ])
                .arg(format!("-max_total_time={}", self.seconds))
                .env("FUZZ_TARGET", target)
                .current_dir(&folder)
                .status()?;
            ensure!(status.success(), "{target} has a finding, whose input is in {}", folder.display());
        }
        Ok(())
    }
}
