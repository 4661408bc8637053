//! What every format of arrays does, and the list of those that are known.

use std::io::{Seek, Write};
use std::path::Path;

use pourback_core::{Backend, DType};

use crate::{Adapted, Contents, Note, Result, Source, deepjetcore, nd4j, npy, npz, safetensors, tfrecord};

/// Where a file is written, from its start: a `File`, or a `Cursor` over a vector.
pub trait Sink: Write + Seek + Send {}

impl<T: Write + Seek + Send> Sink for T {}

/// A file format for arrays. `examples/format.rs` adds one from outside the crate.
pub trait Format: Send + Sync {
    /// A short name in lower case.
    fn name(&self) -> &str;

    /// The extensions of its files, in lower case and without a dot.
    fn extensions(&self) -> &[&str];

    /// Further extensions, of files that it can be asked to read but does not write.
    fn other_extensions(&self) -> &[&str] {
        &[]
    }

    /// What its files can hold.
    fn abilities(&self) -> Abilities;

    /// Lists the arrays of a file. Their elements may be left in `source` until they are wanted.
    fn read(&self, source: &Source, backend: &dyn Backend) -> Result<Contents>;

    /// Writes contents that are within its abilities. Users call [`write`](Self::write).
    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()>;

    /// Writes arrays, and says what had to be stored differently. If a value would be lost, it refuses.
    ///
    /// After an error the sink may hold part of a file.
    fn write(&self, contents: Contents, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<Vec<Note>> {
        let (adapted, notes) = Adapted::new(contents, self.name(), self.abilities(), backend)?;
        self.write_adapted(&adapted, sink, backend)?;
        sink.flush()?;
        Ok(notes)
    }
}

/// What the files of a [`Format`] can hold. Whatever is beyond them never reaches its writer.
#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    /// Whether it has a dtype. Others are widened to one that holds every value, or refused.
    pub dtypes: fn(DType) -> bool,
    /// Whether a file has any number of arrays with distinct names. If not, it has exactly one array.
    pub many: bool,
    /// Whether arrays may be ragged. If not, they come as pairs.
    pub ragged: bool,
    /// Whether it has strings of bytes, for arrays that are [labelled](crate::Labels::binary) as such.
    pub binary: bool,
    /// Whether rows may be null. If not, they are marked in another array.
    pub nulls: bool,
    /// Whether arrays may be shapeless. If not, they come with shape `[0]`.
    pub shapeless: bool,
    /// Whether arrays may be in Fortran order. If not, they come in C order.
    pub fortran: bool,
    /// Whether an array has a place for its feature names, and may do without a name of its own.
    pub feature_names: bool,
    /// How many bytes of metadata it has room for, as JSON. Labels without a place come in the metadata.
    pub metadata_bytes: usize,
}

impl Abilities {
    /// One dense array of numbers, and nothing else.
    pub const PLAIN: Self = Self {
        dtypes: DType::is_number,
        many: false,
        ragged: false,
        binary: false,
        nulls: false,
        shapeless: false,
        fortran: false,
        feature_names: false,
        metadata_bytes: 0,
    };
}

/// Formats by name and by extension. The default has all of this crate's.
pub struct Registry {
    formats: Vec<Box<dyn Format>>,
}

impl Default for Registry {
    fn default() -> Self {
        use crate::ByteOrder::{Big, Little};
        let formats: Vec<Box<dyn Format>> = vec![
            Box::new(npy::Npy),
            Box::new(npz::Npz { compress: false }),
            Box::new(npz::Npz { compress: true }),
            Box::new(safetensors::Safetensors),
            Box::new(deepjetcore::Djcsa),
            Box::new(deepjetcore::Djctd),
            Box::new(nd4j::Nd4j::FlatBuffer(Little)),
            Box::new(nd4j::Nd4j::FlatBuffer(Big)),
            Box::new(nd4j::Nd4j::SameDiff),
            Box::new(nd4j::Nd4j::Stream),
            Box::new(nd4j::Nd4j::ModelZip),
            Box::new(tfrecord::TfRecord),
            #[cfg(feature = "arrow")]
            Box::new(crate::arrow::Parquet),
            #[cfg(feature = "arrow")]
            Box::new(crate::arrow::Ipc),
        ];
        Self { formats }
    }
}

impl Registry {
    /// Adds a format, which takes over its name and extensions from any other.
    pub fn register(&mut self, format: impl Format + 'static) {
        self.formats.insert(0, Box::new(format));
    }

    /// Every format.
    pub fn formats(&self) -> impl Iterator<Item = &dyn Format> {
        self.formats.iter().map(Box::as_ref)
    }

    /// The format of this name or extension, in any letter case.
    pub fn find(&self, name: &str) -> Option<&dyn Format> {
        let name = name.trim_start_matches('.').to_lowercase();
        self.formats().find(|format| format.name() == name || format.extensions().contains(&&*name))
    }

    /// The format in which to write `path`, by its extension. The number of a shard, as in
    /// `train.tfrecord-00000-of-00010`, is no part of that.
    pub fn to_write(&self, path: &Path) -> Option<&dyn Format> {
        self.by_extension(path, Format::extensions)
    }

    /// The format in which to read `path`, by its extension.
    pub fn to_read(&self, path: &Path) -> Option<&dyn Format> {
        self.to_write(path).or_else(|| self.by_extension(path, Format::other_extensions))
    }

    fn by_extension<'r>(
        &'r self,
        path: &Path,
        list: fn(&'r dyn Format) -> &'r [&'r str],
    ) -> Option<&'r dyn Format> {
        let extension = path.extension()?.to_str()?.split('-').next()?.to_lowercase();
        self.formats().find(|&format| list(format).contains(&&*extension))
    }
}
