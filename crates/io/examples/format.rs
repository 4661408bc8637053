//! A format from outside the crate: IDX, in which the MNIST digits come.
//!
//!     cargo run -p pourback-io --example format

use std::io::Cursor;
use std::path::Path;

use pourback_core::{Auto, Backend, DType, NDArray, Order};
use pourback_io::{
    Abilities, Adapted, ByteOrder, Contents, Entry, Error, Format, LazyArray, Registry, Result, Sink, Source,
};

/// Two zeros, a code for the dtype, the rank, the extents, and the values, all big-endian.
struct Idx;

const CODES: [(u8, DType); 6] =
    [(8, DType::U8), (9, DType::I8), (11, DType::I16), (12, DType::I32), (13, DType::F32), (14, DType::F64)];

fn code_of(dtype: DType) -> Option<u8> {
    CODES.into_iter().find_map(|(code, known)| (known == dtype).then_some(code))
}

impl Format for Idx {
    fn name(&self) -> &str {
        "idx"
    }

    fn extensions(&self) -> &[&str] {
        &["idx"]
    }

    fn abilities(&self) -> Abilities {
        Abilities { dtypes: |dtype| code_of(dtype).is_some(), ..Abilities::PLAIN }
    }

    fn read(&self, source: &Source, _: &dyn Backend) -> Result<Contents> {
        let [0, 0, code, rank] = source.array(0, "the header")? else {
            return Err(source.error(0, "it does not start as an IDX file"));
        };
        let (_, dtype) = CODES
            .into_iter()
            .find(|&(known, _)| known == code)
            .ok_or_else(|| source.error(2, "unknown dtype"))?;
        let extents = source.bytes(4, 4 * u64::from(rank), "the shape")?;
        let shape: Vec<_> =
            extents.as_chunks().0.iter().map(|&extent| u32::from_be_bytes(extent) as usize).collect();
        let start = 4 + extents.len() as u64;
        let data = source.window(start, source.len() - start, "the values")?;
        Ok(Contents::from_iter([Entry::lazy(
            "",
            LazyArray::stored(data, dtype, &shape, Order::C, ByteOrder::Big)?,
        )]))
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        // By its abilities there is one array, dense, in C order and of a dtype that has a code.
        let Entry { name, values, .. } = &contents.entries[0];
        sink.write_all(&[0, 0, code_of(values.dtype()).expect("it is adapted"), values.shape().len() as u8])?;
        for &extent in values.shape() {
            let extent =
                u32::try_from(extent).map_err(|_| Error::cannot_hold("idx", name, "an axis is too long"))?;
            sink.write_all(&extent.to_be_bytes())?;
        }
        values.write_bytes(sink, ByteOrder::Big, backend)
    }
}

fn main() -> Result<()> {
    let mut registry = Registry::default();
    registry.register(Idx);
    let idx = registry.to_write(Path::new("digits.idx")).expect("it was just registered");

    let (digits, mut file) =
        (NDArray::from([[1u16, 2, 3], [4, 5, 60_000]]).transpose(), Cursor::new(Vec::new()));
    for note in idx.write(Contents::from_iter([Entry::new("digits", digits.clone())]), &mut file, &Auto)? {
        println!("note: {note}");
    }
    let back = idx.read(&file.into_inner().into(), &Auto)?.entries[0].values.load(&Auto)?;
    assert_eq!(back, digits.cast(DType::I32)?);
    println!("{back:?}");
    Ok(())
}
