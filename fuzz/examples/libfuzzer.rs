//! The target that `FUZZ_TARGET` names, under libFuzzer. `cargo xtask fuzz` builds and runs it.

#![allow(unexpected_cfgs, reason = "the script `instrument` sets `fuzzing`")]
#![cfg_attr(fuzzing, no_main)]

#[cfg(fuzzing)]
mod instrumented {
    use std::path::Path;
    use std::sync::LazyLock;

    use pourback_fuzz::{TARGETS, Target};

    static TARGET: LazyLock<&Target> = LazyLock::new(|| {
        let name = std::env::var("FUZZ_TARGET").unwrap();
        TARGETS.iter().find(|target| target.name == name).expect("no such target")
    });

    /// Gives an empty corpus the target's seeds.
    fn sow(corpus: &Path) {
        if corpus.read_dir().is_ok_and(|mut files| files.next().is_none()) {
            for (number, seed) in TARGET.seeds().iter().enumerate() {
                std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
            }
        }
    }

    libfuzzer_sys::fuzz_target!(init: sow("corpus".as_ref()), |input: &[u8]| TARGET.check(input));
}

#[cfg(not(fuzzing))]
fn main() {
    pourback_fuzz::TARGETS.iter().for_each(|target| println!("{}", target.name));
}
