//! The FlatArray table.

use std::io::Write;

use pourback_core::{Backend, DType, Encoding, NDArray};

use super::builder::{Builder, Field, Link};
use super::shape_info::{MAX_WORDS, ShapeInfo};
use super::strings;
use super::tables::Table;
use super::types::Type;
use crate::{ByteOrder, Entry, Error, LazyArray, Result};

const SHAPE: usize = 0;
const BUFFER: usize = 1;
const DTYPE: usize = 2;
const BYTE_ORDER: usize = 3;
/// Later slots say where else the data is.
pub(super) const SLOTS: usize = 4;

pub(super) fn read(table: &Table<'_>) -> Result<LazyArray> {
    let info = shape_info(table)?.map_err(|cause| table.error(SHAPE, cause))?;
    let ([code], [byte_order]) = (table.scalar(DTYPE)?, table.scalar(BYTE_ORDER)?);
    // Java once gave empty arrays the wrong code, and the right mark.
    let marked = Type::marked_in(info.flags).filter(|_| info.len == 0);
    let known = marked.or(Type::find(|known| known.code == code));
    let Type { dtype, encoding, .. } =
        known.ok_or_else(|| table.error(DTYPE, format!("dtype {code} is not supported")))?;
    let byte_order = match byte_order {
        0 => ByteOrder::Little,
        1 => ByteOrder::Big,
        _ => return Err(table.error(BYTE_ORDER, format!("{byte_order} is no byte order"))),
    };
    match table.vector(BUFFER, 1)? {
        _ if info.len == 0 => info.empty(dtype, encoding),
        None if (SLOTS..table.slots()).any(|slot| table.has(slot)) => {
            Err(table.error(BUFFER, "data that is stored out of line is not supported"))
        }
        None => Err(table.error(BUFFER, "an array that is not empty has no data")),
        Some(buffer) if dtype != DType::Str => info.numbers(&buffer, dtype, byte_order),
        Some(buffer) if info.items() > info.len => {
            Err(buffer.error(0, "the strides lead beyond the strings"))
        }
        Some(buffer) => {
            let flat = strings::read(&buffer, info.len, encoding, byte_order)?;
            info.strided(dtype, move |_| Ok(flat.clone()))
        }
    }
}

/// The outer error says that this is no FlatArray; the inner one, that it is one that cannot be read.
pub(super) fn shape_info(table: &Table<'_>) -> Result<Result<ShapeInfo, String>> {
    let parse = |width: u64, widen: fn(&[u8]) -> Vec<i64>| {
        let words = table.vector(SHAPE, width)?.filter(|words| words.len() <= width * MAX_WORDS);
        Ok::<_, Error>(
            words
                .map(|words| words.head(words.len()).map(|bytes| widen(&bytes)))
                .transpose()?
                .and_then(|words| ShapeInfo::parse(&words)),
        )
    };
    if let Ok(Some(_)) =
        parse(4, |bytes| bytemuck::pod_collect_to_vec::<_, i32>(bytes).into_iter().map(i64::from).collect())
    {
        return Ok(Err("arrays from before May 2018, with shapes of 32 bits, are not supported".into()));
    }
    parse(8, bytemuck::pod_collect_to_vec)?
        .ok_or_else(|| table.error(SHAPE, "the shape of an array is missing or damaged"))
}

/// A FlatBuffer whose arrays have their data at the end.
pub(super) struct Encoder {
    pub builder: Builder,
    byte_order: ByteOrder,
    buffers: Vec<(Link, LazyArray)>,
}

impl Encoder {
    /// An empty buffer, and the link to its root.
    pub fn new(byte_order: ByteOrder) -> (Self, Link) {
        let (builder, root) = Builder::new();
        (Self { builder, byte_order, buffers: Vec::new() }, root)
    }

    /// Adds a table, and gives its type.
    pub fn array(&mut self, from: Link, array: &LazyArray, backend: &dyn Backend) -> Result<Type> {
        let (mut array, mut encoding, mut buffer) = (array.clone(), Encoding::Utf8, array.clone());
        if array.dtype() == DType::Str {
            array = array.in_row_major()?;
            let loaded = array.elements(backend)?(0..array.len(), backend)?;
            encoding = loaded.encoding().unwrap_or_default();
            let bytes = if array.is_empty() {
                Vec::new()
            } else {
                strings::write(&loaded.strings()?, encoding, self.byte_order)
            };
            buffer = NDArray::from_vec(bytes).into();
        }
        let of = Type::of(array.dtype(), encoding).ok_or(pourback_core::Error::Unsupported(array.dtype()))?;
        let fields =
            [Field::Link, Field::Link, Field::Scalar(&[of.code]), Field::Scalar(&[self.byte_order as u8])];
        let links = self.builder.table(from, fields);
        self.builder.vector(links[SHAPE], &ShapeInfo::words(&array, of));
        self.buffers.push((links[BUFFER], buffer));
        Ok(of)
    }

    pub fn write(
        self,
        entries: &[Entry],
        sink: &mut (dyn Write + Send),
        backend: &dyn Backend,
    ) -> Result<()> {
        let sizes: Vec<_> =
            self.buffers.iter().map(|(link, array)| (*link, array.len() * array.dtype().width())).collect();
        let (tables, prefixes) = self.builder.finish(&sizes).ok_or_else(|| {
            let largest =
                entries.iter().max_by_key(|entry| entry.values.len()).map_or("", |entry| &entry.name);
            Error::cannot_hold("a FlatBuffer", largest, "the file would be over 2 GiB")
        })?;
        sink.write_all(&tables)?;
        for (prefix, (_, array)) in prefixes.iter().zip(&self.buffers) {
            sink.write_all(prefix)?;
            array.write_bytes(sink, self.byte_order, backend)?;
        }
        Ok(())
    }
}
