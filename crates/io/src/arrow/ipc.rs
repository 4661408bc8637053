//! Arrow's own format, as a file with a footer or as a stream.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::{FileDecoder, StreamDecoder, read_footer_length};
use arrow_ipc::writer::FileWriter;
use arrow_ipc::{Block, convert, root_as_footer};
use arrow_schema::{ArrowError, SchemaRef};
use pourback_core::{Backend, try_map};

use super::to_columns::{Batches, write_error};
use super::{ABILITIES, decode, from_columns, load, schema};
use crate::{Abilities, Adapted, Contents, Format, Result, Sink, Source};

const BATCH_BYTES: usize = 1 << 20;
const MAGIC: &[u8] = b"ARROW1";
/// The length of the footer, and the magic again.
const TAIL_BYTES: usize = 10;

/// The Arrow IPC format, also called Feather. Files and streams are read, and files are written.
#[derive(Debug, Clone, Copy)]
pub struct Ipc;

impl Format for Ipc {
    fn name(&self) -> &str {
        "arrow"
    }

    fn extensions(&self) -> &[&str] {
        &["arrow", "feather", "ipc"]
    }

    fn other_extensions(&self) -> &[&str] {
        &["arrows"]
    }

    fn abilities(&self) -> Abilities {
        ABILITIES
    }

    fn read(&self, source: &Source, backend: &dyn Backend) -> Result<Contents> {
        let bytes = Buffer::from(load(source, backend)?);
        let (schema, batches) = match bytes.starts_with(MAGIC) {
            true => read_file(source, &bytes, backend)?,
            false => read_stream(source, bytes)?,
        };
        let column = |place: usize| {
            let parts: Vec<_> = batches.iter().map(|batch| batch.column(place).clone()).collect();
            Ok::<_, crate::Error>(from_columns::join(schema.field(place), &parts, source, 0))
        };
        let columns = try_map(backend, 0..schema.fields.len(), column)?;
        schema::contents(&schema, columns)
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        let batches = Batches::open(contents, self.name(), backend)?;
        let mut writer = FileWriter::try_new(sink, &batches.schema).map_err(write_error)?;
        batches.each(BATCH_BYTES, backend, Ok, |batch| writer.write(&batch).map_err(write_error))?;
        writer.finish().map_err(write_error)
    }
}

fn read_file(
    source: &Source,
    bytes: &Buffer,
    backend: &dyn Backend,
) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let tail = source.len().saturating_sub(TAIL_BYTES as u64);
    let footer_len = read_footer_length(source.array(tail, "the end of an Arrow file")?).ok();
    let start = footer_len.and_then(|len| tail.checked_sub(len as u64));
    let start =
        start.ok_or_else(|| source.error(tail, "no footer ends here: the file is cut short or damaged"))?;
    let footer =
        decode(source, start, "the footer", || root_as_footer(&bytes[start as usize..tail as usize]))?;
    let schema = decode(source, start, "the schema", || match footer.schema() {
        Some(schema) if schema.endianness().equals_to_target_endianness() => {
            convert::try_fb_to_schema(schema)
        }
        _ => Err(ArrowError::IpcError("it is missing or big-endian".into())),
    })?;

    let bytes_of = |block: &Block| {
        let len = (block.bodyLength() as u64).saturating_add(block.metaDataLength() as u64);
        source.window(block.offset() as u64, len, "a batch")?;
        Ok::<_, crate::Error>(bytes.slice_with_length(block.offset() as usize, len as usize))
    };
    let schema = Arc::new(schema);
    let mut decoder = FileDecoder::new(schema.clone(), footer.version());
    for block in footer.dictionaries().into_iter().flatten() {
        let bytes = bytes_of(block)?;
        decode(source, block.offset() as u64, "a dictionary", || decoder.read_dictionary(block, &bytes))?;
    }
    let blocks: Vec<_> = footer.recordBatches().into_iter().flatten().collect();
    let batches = try_map(backend, blocks.into_iter(), |block| {
        let bytes = bytes_of(block)?;
        let batch =
            decode(source, block.offset() as u64, "a batch", || decoder.read_record_batch(block, &bytes))?;
        batch.ok_or_else(|| source.error(block.offset() as u64, "a batch should be here"))
    })?;
    Ok((schema, batches))
}

fn read_stream(source: &Source, mut rest: Buffer) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    match rest.first_chunk() {
        Some([0xff, 0xff, 0xff, 0xff]) => {}
        Some(b"FEA1") => return Err(source.error(0, "version 1 of Feather is not supported")),
        _ => return Err(source.error(0, "it does not start as an Arrow file or stream")),
    }
    let (mut decoder, mut batches) = (StreamDecoder::new(), Vec::new());
    while !rest.is_empty() {
        batches.extend(decode(source, source.len() - rest.len() as u64, "a batch", || {
            decoder.decode(&mut rest)
        })?);
    }
    let schema = decoder.finish().ok().and(decoder.schema());
    Ok((schema.ok_or_else(|| source.error(source.len(), "the stream is cut short"))?, batches))
}
