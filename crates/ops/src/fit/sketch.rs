//! Estimates how many distinct strings there are, to about 1.6%, in 4 KiB: a `HyperLogLog`.

use serde::{Deserialize, Serialize};

const INDEX_BITS: u32 = 12;
const REGISTERS: usize = 1 << INDEX_BITS;

/// For the hashes that start with each index, the longest run of zeros that came next, plus one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Sketch(Box<[u8]>);

impl Sketch {
    pub fn of<'a>(strings: impl Iterator<Item = &'a str>) -> Self {
        let mut registers = Box::new([0; REGISTERS]);
        for string in strings {
            // A fixed hash, because the estimate decides what is written.
            let hash = twox_hash::XxHash3_64::oneshot(string.as_bytes());
            let register = &mut registers[(hash >> (u64::BITS - INDEX_BITS)) as usize];
            *register = (((hash << INDEX_BITS) | 0xfff).leading_zeros() as u8 + 1).max(*register);
        }
        Self(registers)
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(&*other.0).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }

    pub fn estimate(&self) -> u64 {
        let registers = REGISTERS as f64;
        let weight: u128 = self.0.iter().map(|&run| u128::from((1u64 << 63) >> run)).sum();
        let raw = 0.7213 * registers * registers / (weight as f64 / (1u64 << 63) as f64);
        let empty = self.0.iter().filter(|&&run| run == 0).count();
        if raw > 2.5 * registers || empty == 0 {
            return raw as u64;
        }
        // While registers are still empty, the best estimate is the expected wait to fill the others.
        (empty + 1..=REGISTERS).map(|left| registers / left as f64).sum::<f64>() as u64
    }
}
