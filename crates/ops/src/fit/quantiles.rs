//! Quantiles in bounded memory: the sketch of Karnin, Lang and Liberty, with a fixed sequence in place of its coin.

/// How many values the top level holds. Up to this many, quantiles are exact; beyond, their ranks are off by about 0.0002.
const CAPACITY: usize = 1 << 14;

/// Each value on level *n* stands for 2<sup>*n*</sup> of those that were seen. A level is a few sorted runs.
#[derive(Debug, Clone, Default)]
pub(super) struct Quantiles {
    /// As integers that are ordered as the floats are, which sort faster.
    levels: Vec<Vec<i64>>,
    halvings: u64,
}

/// It is its own inverse.
fn ordered(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

impl Quantiles {
    /// Of the values that are not NaN.
    pub fn of(values: &[f64]) -> Self {
        let present = values.iter().filter(|value| !value.is_nan());
        let mut keys: Vec<_> = present.map(|value| ordered(value.to_bits() as i64)).collect();
        keys.sort_unstable();
        Self { levels: vec![keys], halvings: 0 }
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
