//! Tests of the public interface.

mod batches;
mod container;
mod csv;
mod damage;
mod deepjetcore;
mod formats;
mod nd4j;
mod npy;
mod pack;
mod quicklz;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
