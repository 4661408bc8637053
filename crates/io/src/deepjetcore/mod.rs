//! DeepJetCore's arrays and their files: [`SimpleArray`] and `.djcsa`, [`TrainData`] and `.djctd`.
//!
//! Versions 2.0 and 2.1 are read, and 2.1 is written. A large array is written in many chunks, which
//! DeepJetCore reads as they are, and which are packed and unpacked in parallel here.
//!
//! ```
//! use pourback_core::{Auto, NDArray, Ragged};
//! use pourback_io::deepjetcore::SimpleArray;
//!
//! let mut hits = SimpleArray::new(Ragged::new(NDArray::from([[1f32, 2.], [3., 4.], [5., 6.]]), vec![0, 1, 3])?)?;
//! hits.name = "hits".into();
//! assert_eq!(hits.shape(), [2, -3, 2]);
//!
//! let mut file = Vec::new();
//! hits.write(&mut file, &Auto)?;
//! assert_eq!(SimpleArray::read(&file.into(), &Auto)?, hits);
//! # Ok::<(), pourback_io::Error>(())
//! ```

mod batches;
mod block;
mod fields;
pub mod quicklz;
mod record;
mod simple_array;
mod train_data;

use pourback_core::Backend;

pub use self::batches::{Batching, Cut, Generator};
use self::record::{DTYPES, Groups};
pub use self::simple_array::SimpleArray;
pub use self::train_data::{Group, Input, TrainData};
use crate::{Abilities, Adapted, Contents, Entry, Format, Result, Sink, Source};

/// The `.djcsa` format, which holds one array.
#[derive(Debug, Clone, Copy)]
pub struct Djcsa;

impl Format for Djcsa {
    fn name(&self) -> &str {
        "djcsa"
    }

    fn extensions(&self) -> &[&str] {
        &["djcsa"]
    }

    fn abilities(&self) -> Abilities {
        let dtypes = |dtype| DTYPES.contains(&dtype);
        Abilities { dtypes, ragged: true, shapeless: true, feature_names: true, ..Abilities::PLAIN }
    }

    fn read(&self, source: &Source, _: &dyn Backend) -> Result<Contents> {
        let (record, left) = record::read_array_file(source)?;
        let skipped = (left > 0).then(|| format!("{left} bytes after the array")).into_iter().collect();
        Ok(Contents { entries: vec![record.into_entry()?], skipped, ..Contents::default() })
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        record::write_array_file(&contents.entries[0], sink, backend)
    }
}

/// The `.djctd` format.
///
/// An array's name starts with its group, as in `truth/labels`, and one without a name of its own is called by
/// its place there, as in `weights/0`. An array whose name has no group is written as a feature.
#[derive(Debug, Clone, Copy)]
pub struct Djctd;

impl Format for Djctd {
    fn name(&self) -> &str {
        "djctd"
    }

    fn extensions(&self) -> &[&str] {
        &["djctd"]
    }

    fn abilities(&self) -> Abilities {
        Abilities { many: true, ..Djcsa.abilities() }
    }

    fn read(&self, source: &Source, _: &dyn Backend) -> Result<Contents> {
        let mut contents = Contents::default();
        for (group, records) in Group::ALL.into_iter().zip(record::read_train_file(source)?) {
            for (place, record) in records.into_iter().enumerate() {
                let entry = record.into_entry()?;
                let own = if entry.name.is_empty() { place.to_string() } else { entry.name };
                contents.entries.push(Entry { name: format!("{}/{own}", group.name()), ..entry });
            }
        }
        Ok(contents)
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        let mut groups = Groups::default();
        for entry in &contents.entries {
            let within =
                |group: Group| Some((group, entry.name.strip_prefix(group.name())?.strip_prefix('/')?));
            let (group, name) =
                Group::ALL.into_iter().find_map(within).unwrap_or((Group::Features, &entry.name));
            let group = &mut groups[group as usize];
            let name = if name == group.len().to_string() { "" } else { name };
            group.push(Entry { name: name.into(), ..entry.clone() });
        }
        record::write_train_record(&groups, sink, backend)
    }
}
