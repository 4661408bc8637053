//! ND4J's files: FlatArrays, the arrays of SameDiff graphs, binary streams and model zips.
//!
//! ```
//! use pourback_core::{Auto, NDArray};
//! use pourback_io::nd4j::Nd4j;
//! use pourback_io::{ByteOrder, Entry, Format};
//!
//! let (weights, mut file) = (NDArray::from([[0.5f32, 1.5]]), std::io::Cursor::new(Vec::new()));
//! let format = Nd4j::FlatBuffer(ByteOrder::Big);
//! format.write([Entry::new("", weights.clone())].into_iter().collect(), &mut file, &Auto)?;
//! let contents = format.read(&file.into_inner().into(), &Auto)?;
//! assert_eq!(contents.entries[0].values.load(&Auto)?, weights);
//! # Ok::<(), pourback_io::Error>(())
//! ```

mod builder;
mod flat_array;
mod graph;
mod model;
mod pair;
mod shape_info;
mod stream;
mod strings;
mod tables;
mod types;

use pourback_core::{Backend, DType};

use self::flat_array::Encoder;
pub use self::graph::{Variable, variables};
pub use self::pair::{IntPair, LongPair};
use self::tables::FlatBuffer;
use crate::{Abilities, Adapted, ByteOrder, Contents, Entry, Format, Result, Sink, Source};

/// One of ND4J's formats. The choice matters only for writing: their files are so often named alike that
/// each reads all of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nd4j {
    /// A `.fb` file: a FlatArray for one array, and a graph for any other number.
    FlatBuffer(ByteOrder),
    /// A SameDiff graph with a variable for each array, and no operations.
    SameDiff,
    /// What `Nd4j.write` and `Nd4j.saveBinary` write.
    Stream,
    /// A Deeplearning4j model, whose `configuration.json` is its metadata.
    ModelZip,
}

impl Format for Nd4j {
    fn name(&self) -> &str {
        match self {
            Self::FlatBuffer(ByteOrder::Little) => "fb",
            Self::FlatBuffer(ByteOrder::Big) => "fb-big-endian",
            Self::SameDiff => "samediff",
            Self::Stream => "nd4j-stream",
            Self::ModelZip => "dl4j-zip",
        }
    }

    fn extensions(&self) -> &[&str] {
        match self {
            Self::FlatBuffer(ByteOrder::Little) => &["fb"],
            Self::Stream => &["bin", "nd4j"],
            Self::ModelZip => &["zip"],
            _ => &[],
        }
    }

    fn other_extensions(&self) -> &[&str] {
        // So that such a file is told that it is not supported.
        &["sdnb"]
    }

    fn abilities(&self) -> Abilities {
        let stream = Abilities { shapeless: true, fortran: true, ..Abilities::PLAIN };
        match self {
            Self::Stream => stream,
            Self::ModelZip => Abilities { many: true, metadata_bytes: usize::MAX, ..stream },
            _ => Abilities { dtypes: |dtype| !matches!(dtype, DType::DateTime(_)), many: true, ..stream },
        }
    }

    fn read(&self, source: &Source, backend: &dyn Backend) -> Result<Contents> {
        let single = |array| [Entry::lazy("", array)].into_iter().collect();
        match &*source.head(stream::HEAD_BYTES)? {
            [b'P', b'K', 3 | 5, ..] => return model::read(source, backend),
            [b'S', b'D', b'N', b'B', ..] => {
                return Err(source.error(0, "ND4J's SDNB container is not supported"));
            }
            head if stream::starts(head) => return stream::read(source).map(single),
            _ => {}
        }
        // Nothing in a FlatBuffer says what its root is.
        let buffer = FlatBuffer::new(source);
        let root = buffer.root()?;
        match flat_array::shape_info(&root) {
            Ok(_) => flat_array::read(&root).map(single),
            Err(no_array) if root.has(0) && root.slots() <= flat_array::SLOTS => {
                graph::read(&root).map_err(|_| no_array)
            }
            Err(_) => graph::read(&root),
        }
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        match (*self, &contents.entries[..]) {
            (Self::FlatBuffer(byte_order), [one]) => {
                let (mut encoder, root) = Encoder::new(byte_order);
                encoder.array(root, &one.values, backend)?;
                encoder.write(&contents.entries, sink, backend)
            }
            (Self::FlatBuffer(byte_order), entries) => graph::write(entries, byte_order, sink, backend),
            (Self::SameDiff, entries) => graph::write(entries, ByteOrder::Little, sink, backend),
            (Self::Stream, entries) => stream::write(&entries[0].values, sink, backend),
            (Self::ModelZip, _) => model::write(contents, sink, backend),
        }
    }
}
