//! TFRecord files of `tf.train.Example`s: an example for each row, and a feature for each array.
//!
//! A feature is a list of `f32`, of `i64` or of strings. Read back, one that always has one value is a vector,
//! one that always has as many is a matrix, and any other is ragged. An example that lacks a feature has no
//! values for it. A shape that these rules would lose is written as another feature, `NAME_shape`, with -1
//! for a ragged axis. Bytes that are not UTF-8 are read as a ragged array of `u8`.

mod columns;
mod floats;
mod read;
mod wire;
mod write;

use pourback_core::{Backend, DType};

use crate::{Abilities, Adapted, Contents, Format, Result, Sink, Source};

const SHAPE_SUFFIX: &str = "_shape";
/// A record is its length, a checksum of that, its bytes, and a checksum of those.
const HEADER_BYTES: usize = 12;
const FOOTER_BYTES: usize = 4;

/// The TFRecord format.
#[derive(Debug, Clone, Copy)]
pub struct TfRecord;

impl Format for TfRecord {
    fn name(&self) -> &str {
        "tfrecord"
    }

    fn extensions(&self) -> &[&str] {
        &["tfrecord", "tfrecords", "tfrec"]
    }

    fn abilities(&self) -> Abilities {
        let dtypes = |dtype| matches!(dtype, DType::F32 | DType::I64 | DType::Str);
        Abilities { dtypes, many: true, ragged: true, binary: true, ..Abilities::PLAIN }
    }

    fn read(&self, source: &Source, backend: &dyn Backend) -> Result<Contents> {
        read::read(source, backend)
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        write::write(&contents.entries, sink, backend)
    }
}

/// Which list a feature holds, by the number of its field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Bytes = 1,
    Floats = 2,
    Integers = 3,
}

/// CRC-32C, masked so that a checksum of bytes that hold their own checksum is no constant.
#[inline]
fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}
