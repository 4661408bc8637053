//! Fitting arrays to what a format can hold, without losing a value.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use pourback_core::{Backend, DType, TimeUnit};

use crate::contents::LABELS_KEY;
use crate::{Abilities, Contents, Entry, Error, Labels, Lacking, MISSING_SUFFIX, Result};

/// Contents that are within the [`Abilities`] of the format that is given them.
#[derive(Debug)]
#[non_exhaustive]
pub struct Adapted {
    /// The arrays. If the format holds just one, there is one.
    pub entries: Vec<Entry>,
    /// The metadata, and the labels that the format has no place for.
    pub metadata: BTreeMap<String, String>,
}

/// Something that was stored differently, or not at all.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text describes it")]
pub enum Note {
    Widened { array: String, from: DType, to: DType },
    NullsMarked { array: String },
    NullsAsNan { array: String },
    MadeDense { array: String },
    Renamed { from: String, to: String },
    LeftOut(String),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Widened { array, from, to } => {
                write!(f, "{array:?} is stored as {to}, which holds every {from}")
            }
            Self::NullsMarked { array } => {
                write!(f, "{array:?} has nulls, which are marked in {:?}", format!("{array}{MISSING_SUFFIX}"))
            }
            Self::NullsAsNan { array } => write!(f, "the nulls of {array:?} are stored as NaN"),
            Self::MadeDense { array } => {
                write!(f, "the rows of {array:?} are equally long, so it is stored as dense")
            }
            Self::Renamed { from, to } => {
                write!(f, "two arrays are named {from:?}, so the later is stored as {to:?}")
            }
            Self::LeftOut(what) => write!(f, "left out: {what}"),
        }
    }
}

impl Adapted {
    pub(crate) fn new(
        contents: Contents,
        format: &str,
        can: Abilities,
        backend: &dyn Backend,
    ) -> Result<(Self, Vec<Note>)> {
        if let Some((name, cause)) = contents.unreadable.into_iter().next() {
            return Err(Error::InArray { name, cause: cause.into() });
        }
        let notes = contents.skipped.into_iter().map(Note::LeftOut).collect();
        let mut adapter = Adapter { format, can, notes, backend };
        let mut entries = contents.entries;
        if can.many && !can.feature_names {
            adapter.name_each(&mut entries);
        }
        let mut adapted = Vec::new();
        for entry in entries {
            adapted.extend(adapter.parts(entry)?);
        }
        adapter.check_names(&adapted)?;
        adapter.check_dtypes(&adapted)?;
        let entries =
            adapted.into_iter().map(|entry| adapter.fit_values(entry)).collect::<Result<Vec<_>>>()?;
        let metadata = adapter.metadata(&entries, contents.metadata);
        Ok((Self { entries, metadata }, adapter.notes))
    }
}

struct Adapter<'a> {
    format: &'a str,
    can: Abilities,
    notes: Vec<Note>,
    backend: &'a dyn Backend,
}

impl Adapter<'_> {
    /// Unnamed arrays are named as by `numpy.savez`, and a name that repeats gets a number.
    fn name_each(&mut self, entries: &mut [Entry]) {
        let given: HashSet<_> = entries.iter().map(|entry| entry.name.clone()).collect();
        let mut used = HashSet::new();
        for (place, entry) in entries.iter_mut().enumerate() {
            if entry.name.is_empty() || !used.insert(entry.name.clone()) {
                let stem = if entry.name.is_empty() { "arr" } else { &entry.name };
                let mut names = (place..).map(|number| format!("{stem}_{number}"));
                let name = names.find(|name| !given.contains(name) && used.insert(name.clone()));
                let from =
                    std::mem::replace(&mut entry.name, name.expect("there are more numbers than arrays"));
                self.notes.extend((!from.is_empty()).then(|| Note::Renamed { from, to: entry.name.clone() }));
            }
        }
    }

    /// The entry, and then whatever of it must be an array of its own.
    fn parts(&mut self, mut entry: Entry) -> Result<Vec<Entry>> {
        // Lists of one length, as embeddings are in Parquet, are a matrix where there is no room for a pair.
        if !self.can.ragged
            && !self.can.many
            && let Some(dense) = entry.as_dense(self.backend)?
        {
            (entry.values, entry.row_splits) = (dense, None);
            self.notes.push(Note::MadeDense { array: entry.name.clone() });
        }
        if !self.can.nulls && !self.can.many && entry.values.dtype().is_float() && entry.row_splits.is_none()
        {
            self.notes.extend(entry.missing.take().map(|_| Note::NullsAsNan { array: entry.name.clone() }));
        }
        let [splits, missing] = entry.parts();
        let splits = entry.row_splits.take_if(|_| !self.can.ragged).and(splits);
        let missing = entry.missing.take_if(|_| !self.can.nulls).and(missing);
        entry.labels.masked |= missing.is_some();
        self.notes.extend(missing.as_ref().map(|_| Note::NullsMarked { array: entry.name.clone() }));
        Ok([Some(entry), splits, missing].into_iter().flatten().collect())
    }

    fn check_names(&self, entries: &[Entry]) -> Result<()> {
        let (format, mut names) = (self.format.into(), entries.iter().map(|entry| entry.name.clone()));
        if !self.can.many && entries.len() != 1 {
            return Err(Error::NotOneArray { format, names: names.collect() });
        }
        let mut seen = HashSet::new();
        match names.find(|name| !self.can.feature_names && !seen.insert(name.clone())) {
            Some(name) => Err(Error::NameTaken { format, name }),
            None => Ok(()),
        }
    }

    /// The dtype in which an array would be stored.
    fn dtype_for(&self, entry: &Entry) -> Option<DType> {
        if self.can.binary && entry.is_binary() {
            Some(DType::U8)
        } else {
            self.can.dtype_for(entry.values.dtype())
        }
    }

    fn check_dtypes(&self, entries: &[Entry]) -> Result<()> {
        let describe = |entry: &Entry| {
            let dtype = entry.values.dtype();
            Lacking {
                name: entry.name.clone(),
                dtype,
                nearest: nearest(dtype).find(|&dtype| (self.can.dtypes)(dtype)),
            }
        };
        let arrays: Vec<_> =
            entries.iter().filter(|entry| self.dtype_for(entry).is_none()).map(describe).collect();
        if arrays.is_empty() {
            Ok(())
        } else {
            Err(Error::NoSuchDType { format: self.format.into(), arrays })
        }
    }

    fn fit_values(&mut self, mut entry: Entry) -> Result<Entry> {
        let from = entry.values.dtype();
        if let Some(to) = self.dtype_for(&entry).filter(|&to| to != from) {
            entry.values = entry.values.map(to, move |block| Ok(block.cast(to)?));
            self.notes.push(Note::Widened { array: entry.name.clone(), from, to });
        }
        if entry.values.is_shapeless() && !self.can.shapeless {
            entry.values = entry.values.reshaped(&[0]);
        }
        if !self.can.fortran {
            entry.values = entry.values.in_row_major()?;
        }
        Ok(entry)
    }

    fn metadata(
        &mut self,
        entries: &[Entry],
        metadata: BTreeMap<String, String>,
    ) -> BTreeMap<String, String> {
        let labelled = entries.iter().filter(|entry| entry.labels != Labels::default());
        let labels: BTreeMap<_, _> = labelled.map(|entry| (&entry.name, &entry.labels)).collect();
        let fits = |metadata: &BTreeMap<_, _>| {
            serde_json::json!(metadata).to_string().len() <= self.can.metadata_bytes
        };
        let (given, mut metadata, mut room) = (metadata, BTreeMap::new(), self.can.metadata_bytes);
        for (key, value) in given {
            match room.checked_sub(serde_json::json!([&key, &value]).to_string().len()) {
                Some(left) => (room, _) = (left, metadata.insert(key, value)),
                None => self.notes.push(Note::LeftOut(format!("the metadata {key:?}"))),
            }
        }
        if !labels.is_empty() {
            metadata.insert(LABELS_KEY.into(), serde_json::json!(labels).to_string());
        }
        if !fits(&metadata) && metadata.remove(LABELS_KEY).is_some() {
            for (name, labels) in labels {
                let names = !labels.feature_names.is_empty() && !self.can.feature_names;
                let lost = [names.then_some("feature names"), labels.time_zone.as_ref().map(|_| "time zone")];
                self.notes.extend(
                    lost.into_iter().flatten().map(|what| Note::LeftOut(format!("the {what} of {name:?}"))),
                );
            }
        }
        metadata
    }
}

impl Abilities {
    /// The dtype itself if the format has it, or else the smallest that it has and that holds every value.
    pub fn dtype_for(&self, dtype: DType) -> Option<DType> {
        [dtype].into_iter().chain(wider(dtype)).find(|&dtype| (self.dtypes)(dtype))
    }
}

/// The dtypes of the same family that hold every value of `dtype`, smallest first.
fn wider(dtype: DType) -> impl Iterator<Item = DType> {
    use DType::*;
    use TimeUnit::{Day, Millisecond, Second};
    let dtypes: &[DType] = match dtype {
        Bool => &[U8, I8, I16, I32, I64],
        I8 | U8 => &[I16, I32, I64],
        I16 | U16 => &[I32, I64],
        I32 | U32 => &[I64],
        F16 | BF16 => &[F32, F64],
        F32 => &[F64],
        DateTime(unit) if unit < Day => &[DateTime(Day), DateTime(Second)],
        DateTime(unit) if unit < Millisecond => &[DateTime(Second), DateTime(Millisecond)],
        _ => &[],
    };
    dtypes.iter().copied()
}

/// The dtypes that a user could cast to, the least harmful first.
fn nearest(dtype: DType) -> impl Iterator<Item = DType> {
    use DType::*;
    let dtypes: &[DType] = match dtype {
        Str => &[],
        DateTime(_) => &[I64, I32],
        _ if dtype.is_float() => &[F64, F32],
        _ => &[I64, I32, F64, F32],
    };
    dtypes.iter().copied()
}
