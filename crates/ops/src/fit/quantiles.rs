//! Quantiles in bounded memory: the sketch of Karnin, Lang and Liberty, with a fixed sequence in place of its coin.

use pourback_core::simd;
use serde::{Deserialize, Serialize};

/// How many values the top level holds. Up to this many, quantiles are exact; beyond, their ranks are off by about 0.0002.
const CAPACITY: usize = 1 << 14;

/// Each value on level *n* stands for 2<sup>*n*</sup> of those that were seen. A level is a few sorted runs.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Quantiles {
    /// As integers that are ordered as the floats are, which sort faster.
    levels: Vec<Vec<i64>>,
    halvings: u64,
}

/// It is its own inverse.
fn ordered(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// Two counting passes order the values by their cell in a fine grid, which leaves little to compare.
///
/// With `argsort` in its place, a pour with quantile scales takes 10 to 20% longer.
fn sorted_keys(values: &[f64]) -> Vec<i64> {
    const BITS: u32 = 11;
    let key = |value: f64| ordered(value.to_bits() as i64);
    let ends = simd::fold(values, [i64::MAX, i64::MIN], |[least, most], value| {
        [least.min(key(value)), most.max(key(value))]
    });
    let [least, most] = ends.map(|key| f64::from_bits(ordered(key) as u64) / 2.0);
    let cells_per_half = f64::from((1 << (2 * BITS)) - 2) / (most - least);
    if !cells_per_half.is_normal() || u32::try_from(values.len()).is_err() {
        let mut keys = simd::map(values, key);
        keys.sort_unstable();
        return keys;
    }
    let cells = values.iter().map(|value| ((value / 2.0 - least) * cells_per_half) as u32);
    let mut rows: Vec<(u32, u32)> = cells.zip(0..values.len() as u32).collect();
    let mut spare = rows.clone();
    for shift in [0, BITS] {
        let (digit, mut places) = (|cell: u32| (cell >> shift) as usize % (1 << BITS), [0u32; 1 << BITS]);
        rows.iter().for_each(|&(cell, _)| places[digit(cell)] += 1);
        places.iter_mut().fold(0, |sum, place| sum + std::mem::replace(place, sum));
        for &row in &rows {
            spare[places[digit(row.0)] as usize] = row;
            places[digit(row.0)] += 1;
        }
        std::mem::swap(&mut rows, &mut spare);
    }
    let (mut keys, mut start) = (Vec::from_iter(rows.iter().map(|&(_, row)| key(values[row as usize]))), 0);
    if !keys.is_sorted() {
        for cell in rows.chunk_by(|a, b| a.0 == b.0) {
            keys[start..][..cell.len()].sort_unstable();
            start += cell.len();
        }
    }
    keys
}

impl Quantiles {
    /// Of the values that are not NaN.
    pub fn of(values: &[f64]) -> Self {
        let mut present = values.to_vec();
        present.retain(|value| !value.is_nan());
        Self { levels: vec![sorted_keys(&present)], halvings: 0 }
    }

    pub fn merge(&mut self, other: Self) {
        self.levels.resize_with(self.levels.len().max(other.levels.len()), Vec::new);
        self.levels.iter_mut().zip(other.levels).for_each(|(ours, theirs)| ours.extend(theirs));
        let mut level = 0;
        while level < self.levels.len() {
            // An error on a lower level weighs less, so those can be smaller.
            let capacity =
                (level + 1..self.levels.len()).fold(CAPACITY, |capacity, _| capacity * 2 / 3).max(8);
            if self.levels[level].len() > capacity {
                self.halve(level);
            }
            level += 1;
        }
    }

    fn halve(&mut self, level: usize) {
        let mut keys = std::mem::take(&mut self.levels[level]);
        // This sort merges runs.
        keys.sort();
        self.halvings += 1;
        let side = (twox_hash::XxHash64::oneshot(self.halvings, &[]) & 1) as usize;
        let (pairs, odd) = keys.as_chunks::<2>();
        self.levels[level] = odd.into();
        self.levels.resize_with(self.levels.len().max(level + 2), Vec::new);
        self.levels[level + 1].extend(pairs.iter().map(|pair| pair[side]));
    }

    /// So many quantiles, at least two, from the least value to the greatest. They are interpolated as NumPy's are.
    pub fn evenly(&self, count: usize) -> Vec<f64> {
        let weighted = (0..)
            .zip(&self.levels)
            .flat_map(|(level, keys)| keys.iter().map(move |&key| (key, 1u64 << level)));
        let mut items: Vec<_> = weighted.collect();
        items.sort_by_key(|&(key, _)| key);
        let total = items.iter_mut().fold(0, |before, (_, weight)| {
            *weight += before;
            *weight
        });
        let at = |rank: u64| {
            let item = items.get(items.partition_point(|&(_, reach)| reach <= rank)).or(items.last());
            item.map_or(0.0, |&(key, _)| f64::from_bits(ordered(key) as u64))
        };
        let quantile = |step: usize| {
            let place = total.saturating_sub(1) as f64 * step as f64 / (count - 1) as f64;
            let (low, high) = (at(place as u64), at(place as u64 + 1));
            let half_way = (high / 2.0 - low / 2.0) * place.fract();
            (low + half_way + half_way).clamp(low, high)
        };
        (0..count).map(quantile).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_orders_values_as_comparing_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let shapes: [fn(f64) -> f64; 5] =
            [|x| x, |x| (x * 9.0).round(), |x| (x * 600.0).exp(), |x| x * f64::MAX, |x| x * 1e-320];
        for shape in shapes {
            for len in [0, 1, 2, 5_000] {
                let values = Vec::from_iter((0..len).map(|_| shape(2.0 * random.f64() - 1.0)));
                let mut expected = Vec::from_iter(values.iter().map(|value| ordered(value.to_bits() as i64)));
                expected.sort_unstable();
                assert_eq!(sorted_keys(&values), expected);
            }
        }
    }
}
