//! The safetensors format: a JSON header, and then each array's bytes without gaps.

use std::cmp::Reverse;

use pourback_core::{Backend, DType, Order};
use safetensors::tensor::{Dtype, Metadata, TensorInfo};
use serde_json::json;

use crate::{Abilities, Adapted, ByteOrder, Contents, Error, Format, LazyArray, Result, Sink, Source};

/// The limit of the reference implementation.
const MAX_HEADER_BYTES: u64 = 100_000_000;
const METADATA_KEY: &str = "__metadata__";

const DTYPES: [(DType, Dtype); 13] = [
    (DType::Bool, Dtype::BOOL),
    (DType::I8, Dtype::I8),
    (DType::I16, Dtype::I16),
    (DType::I32, Dtype::I32),
    (DType::I64, Dtype::I64),
    (DType::U8, Dtype::U8),
    (DType::U16, Dtype::U16),
    (DType::U32, Dtype::U32),
    (DType::U64, Dtype::U64),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
];

/// The `.safetensors` format. Arrays are written widest dtype first, which keeps each of them aligned.
#[derive(Debug, Clone, Copy)]
pub struct Safetensors;

impl Format for Safetensors {
    fn name(&self) -> &str {
        "safetensors"
    }

    fn extensions(&self) -> &[&str] {
        &["safetensors"]
    }

    fn abilities(&self) -> Abilities {
        Abilities { many: true, metadata_bytes: MAX_HEADER_BYTES as usize / 2, ..Abilities::PLAIN }
    }

    fn read(&self, source: &Source, _: &dyn Backend) -> Result<Contents> {
        let len = u64::from_le_bytes(source.array(0, "the length of the header")?);
        if len > MAX_HEADER_BYTES {
            return Err(source.error(
                0,
                format!("a header of {len} bytes is over the limit: this is no safetensors file"),
            ));
        }
        let header: Metadata = serde_json::from_slice(&source.bytes(8, len, "the header")?)
            .map_err(|cause| source.error(8, format!("the header is damaged or not supported: {cause}")))?;
        let data = source.window(8 + len, header.data_len() as u64, "the data")?;
        if 8 + len + data.len() < source.len() {
            return Err(data.error(data.len(), "the file goes on after its last array"));
        }
        // Empty arrays share their offsets, so their names keep the order from being that of a hash map.
        let mut tensors: Vec<_> = header.tensors().into_iter().collect();
        tensors.sort_by(|(a, first), (b, second)| (first.data_offsets, a).cmp(&(second.data_offsets, b)));
        let mut contents = Contents::default();
        tensors.into_iter().for_each(|(name, info)| contents.add(name, array(&data, info)));
        Ok(contents.with_metadata(header.metadata().clone().into_iter().flatten().collect()))
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        let mut entries: Vec<_> = contents.entries.iter().collect();
        entries.sort_by_key(|entry| Reverse(entry.values.dtype().width()));
        let (mut header, mut end) = (serde_json::Map::new(), 0);
        for entry in &entries {
            if entry.name == METADATA_KEY {
                return Err(Error::NameTaken { format: self.name().into(), name: entry.name.clone() });
            }
            let (values, start) = (&entry.values, end);
            let dtype =
                DTYPES.iter().find(|(ours, _)| *ours == values.dtype()).expect("the dtype is a number").1;
            end += values.len() * values.dtype().width();
            let info = TensorInfo { dtype, shape: values.shape().into(), data_offsets: (start, end) };
            header.insert(entry.name.clone(), json!(info));
        }
        if !contents.metadata.is_empty() {
            header.insert(METADATA_KEY.into(), json!(contents.metadata));
        }
        let mut header = json!(header).to_string().into_bytes();
        header.resize(header.len().next_multiple_of(8), b' ');
        sink.write_all(&[&(header.len() as u64).to_le_bytes()[..], &header].concat())?;
        entries.iter().try_for_each(|entry| entry.values.write_bytes(sink, ByteOrder::Little, backend))
    }
}

fn array(data: &Source, info: &TensorInfo) -> Result<LazyArray> {
    let (start, end) = info.data_offsets;
    let bytes = data.window(start as u64, (end - start) as u64, "an array")?;
    match DTYPES.iter().find(|(_, theirs)| *theirs == info.dtype) {
        Some(&(dtype, _)) => LazyArray::stored(bytes, dtype, &info.shape, Order::C, ByteOrder::Little),
        None => Err(bytes.error(0, format!("the dtype {} is not supported", info.dtype))),
    }
}
