//! Finding values in a set of numbers, datetimes or strings.

use pourback_core::memory::mapped;
use pourback_core::{Backend, DType, NDArray, Number, simd};

use crate::interner::Interner;
use crate::{Error, Result};

/// The place of a value that is not in the set.
pub(crate) const ABSENT: i64 = -1;

/// Finds the first place of each value among some keys. Any NaN matches a NaN, and −0 matches 0.
#[derive(Debug)]
pub(crate) struct Lookup {
    keys: Keys,
    pub has_repeats: bool,
}

#[derive(Debug)]
enum Keys {
    /// As for a boolean. Comparing with both is a loop of vectors, which a table's is not.
    Pair([i64; 2]),
    Numbers(Table),
    /// The place of each distinct string.
    Strings(Interner, Vec<i64>),
}

impl Lookup {
    /// A sparser table is built if about so many `searches` are to follow.
    pub fn new(keys: &NDArray, searches: usize) -> Result<Self> {
        if keys.dtype() == DType::Str {
            let (strings, mut interner, mut places) = (keys.strings()?, Interner::default(), Vec::new());
            for (place, &span) in (0..).zip(strings.spans()) {
                if interner.intern(strings.text(), span) == places.len() {
                    places.push(place);
                }
            }
            return Ok(Self {
                has_repeats: places.len() < keys.len(),
                keys: Keys::Strings(interner, places),
            });
        }
        let words = match keys.dtype().is_float() {
            true => simd::map(&keys.cast(DType::F64)?.values()?, float_key),
            false => keys.to_words()?.values()?.into_owned(),
        };
        if let [first, second] = words[..] {
            return Ok(Self { keys: Keys::Pair([first, second]), has_repeats: first == second });
        }
        let (table, has_repeats) = Table::new(&words, searches)?;
        Ok(Self { keys: Keys::Numbers(table), has_repeats })
    }

    /// `finish` of the place of each of `values`, which have the dtype of the keys.
    pub fn find<T: Number>(
        &self,
        values: &NDArray,
        backend: &dyn Backend,
        finish: impl Fn(i64) -> T + Sync,
    ) -> Result<Vec<T>> {
        Ok(match &self.keys {
            &Keys::Pair([first, second]) => find_words(values, backend, move |key| {
                let later = if key == second { 1 } else { ABSENT };
                finish(if key == first { 0 } else { later })
            }),
            Keys::Numbers(table) => find_words(values, backend, |key| finish(table.find(key))),
            Keys::Strings(interner, places) => {
                let strings = values.strings()?;
                mapped(strings.spans(), backend, |span| {
                    finish(interner.find(strings.text(), span).map_or(ABSENT, |id| places[id]))
                })
            }
        }?)
    }
}

/// `find` of the key of each number or datetime.
#[inline(always)]
fn find_words<T: Number>(
    values: &NDArray,
    backend: &dyn Backend,
    find: impl Fn(i64) -> T + Sync,
) -> pourback_core::Result<Vec<T>> {
    if values.dtype().is_float() {
        return mapped(&values.cast_on(DType::F64, backend)?.values()?, backend, move |value| {
            find(float_key(value))
        });
    }
    mapped(&values.cast_on(DType::I64, backend)?.values()?, backend, find)
}

/// Words that are equal where floats match.
#[inline(always)]
fn float_key(value: f64) -> i64 {
    if value.is_nan() { -1 } else { (value + 0.0).to_bits() as i64 }
}

/// A hash table in which a search almost never branches on whether it found its key.
#[derive(Debug)]
struct Table {
    /// The length is a power of two.
    slots: Vec<Slot>,
    /// The keys whose slots were taken.
    displaced: foldhash::HashMap<i64, i64>,
}

#[derive(Debug, Clone, Copy)]
struct Slot {
    key: i64,
    place: i32,
    is_contested: bool,
}

impl Table {
    /// A table with this many slots still fits the nearest cache.
    const SPARSE_SLOTS: usize = 1 << 10;

    fn new(keys: &[i64], searches: usize) -> Result<(Self, bool)> {
        i32::try_from(keys.len()).map_err(|_| Error::Parameter("a set has under 2 billion values".into()))?;
        let len = (4 * keys.len()).max(searches.min(Self::SPARSE_SLOTS)).next_power_of_two();
        let empty = Slot { key: 0, place: ABSENT as i32, is_contested: false };
        let (mut table, mut has_repeats) =
            (Self { slots: vec![empty; len], displaced: Default::default() }, false);
        for (place, &key) in (0..).zip(keys) {
            if table.find(key) != ABSENT {
                has_repeats = true;
                continue;
            }
            let slot = table.slot(key);
            match &mut table.slots[slot] {
                free if free.place < 0 => (free.key, free.place) = (key, place),
                taken => {
                    taken.is_contested = true;
                    table.displaced.insert(key, place.into());
                }
            }
        }
        Ok((table, has_repeats))
    }

    #[inline(always)]
    fn slot(&self, key: i64) -> usize {
        // Floats differ in their high bits, and integers in their low ones.
        let mixed = (key as u64 ^ key as u64 >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (((mixed >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn find(&self, key: i64) -> i64 {
        let slot = self.slots[self.slot(key)];
        if slot.is_contested && slot.key != key {
            return self.find_displaced(key);
        }
        std::hint::select_unpredictable(slot.key == key, slot.place.into(), ABSENT)
    }

    #[cold]
    fn find_displaced(&self, key: i64) -> i64 {
        self.displaced.get(&key).copied().unwrap_or(ABSENT)
    }
}
