//! Arrow's own format, as a file with a footer or as a stream.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::{FileDecoder, StreamDecoder, read_footer_length};
use arrow_ipc::writer::FileWriter;
use arrow_ipc::{Block, convert, root_as_footer};
use arrow_schema::{ArrowError, Schema};
use pourback_core::{Backend, NDArray, Order, Serial, pipeline};

use super::from_columns::Joiner;
use super::to_columns::{Batches, write_error};
use super::{ABILITIES, decode, load, schema};
use crate::pieces::Piece;
use crate::{Abilities, Adapted, Contents, Error, Format, Result, Sink, Source};

const BATCH_BYTES: usize = 1 << 20;
/// Fewer bytes are not worth a read of their own.
const LEAST_STORED_BYTES: usize = 16 << 10;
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
        if *source.head(MAGIC.len() as u64)? == *MAGIC {
            read_file(source, backend)
        } else {
            read_stream(source, backend)
        }
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        let batches = Batches::open(contents, self.name(), backend)?;
        let mut writer = FileWriter::try_new(sink, &batches.schema).map_err(write_error)?;
        batches.each(BATCH_BYTES, backend, Ok, |batch| writer.write(&batch).map_err(write_error))?;
        writer.finish().map_err(write_error)
    }
}

fn read_file(source: &Source, backend: &dyn Backend) -> Result<Contents> {
    let tail = source.len().saturating_sub(TAIL_BYTES as u64);
    let footer_len = read_footer_length(source.array(tail, "the end of an Arrow file")?).ok();
    let start = footer_len.and_then(|len| tail.checked_sub(len as u64));
    let start =
        start.ok_or_else(|| source.error(tail, "no footer ends here: the file is cut short or damaged"))?;
    let footer = source.bytes(start, tail - start, "the footer")?;
    let footer = decode(source, start, "the footer", || root_as_footer(&footer))?;
    let schema = decode(source, start, "the schema", || match footer.schema() {
        Some(schema) if schema.endianness().equals_to_target_endianness() => {
            convert::try_fb_to_schema(schema)
        }
        _ => Err(ArrowError::IpcError("it is missing or big-endian".into())),
    })?;

    let read = |block: &Block, backend: &dyn Backend| {
        let len = (block.bodyLength() as u64).saturating_add(block.metaDataLength() as u64);
        let window = source.window(block.offset() as u64, len, "a batch")?;
        Ok::<_, Error>((Buffer::from(load(&window, backend)?), window))
    };
    let schema = Arc::new(schema);
    let mut decoder = FileDecoder::new(schema.clone(), footer.version());
    for block in footer.dictionaries().into_iter().flatten() {
        let (bytes, window) = read(block, backend)?;
        decode(&window, 0, "a dictionary", || decoder.read_dictionary(block, &bytes))?;
    }
    let blocks: Vec<_> = footer.recordBatches().into_iter().flatten().collect();
    let (across, within): (&dyn Backend, &dyn Backend) =
        if blocks.len() > 1 { (backend, &Serial) } else { (&Serial, backend) };
    let batch = |block: &Block| {
        let (bytes, window) = read(block, within)?;
        let batch = decode(&window, 0, "a batch", || decoder.read_record_batch(block, &bytes))?;
        Ok((batch.ok_or_else(|| window.error(0, "a batch should be here"))?, bytes, window))
    };
    let (mut blocks, mut joiners) = (blocks.into_iter(), joiners(&schema));
    pipeline(
        across,
        || Ok(blocks.next()),
        batch,
        |(batch, bytes, window): (RecordBatch, Buffer, Source)| {
            let keep = |values| leave_in_file(values, &bytes, &window);
            joiners.iter_mut().zip(batch.columns()).for_each(|(joiner, part)| joiner.add(part, &keep));
            Ok::<_, Error>(())
        },
    )?;
    schema::contents(&schema, joiners.into_iter().map(|joiner| joiner.finish(source, start)).collect())
}

/// Lets go of values that lie within a batch as it is in the file, so that its memory serves the next batch.
fn leave_in_file(values: NDArray, batch: &[u8], window: &Source) -> Result<Piece> {
    let within = match values.to_bytes() {
        Ok(bytes) if batch.as_ptr_range().contains(&bytes.as_ptr()) => {
            (bytes.as_ptr().addr() - batch.as_ptr().addr(), bytes.len())
        }
        _ => return Ok(Piece::Loaded(values)),
    };
    Ok(match within {
        (_, ..LEAST_STORED_BYTES) => Piece::Loaded(values.copy(Order::C)?),
        (offset, len) => {
            Piece::Stored(window.window(offset as u64, len as u64, "a column")?, values.dtype().width())
        }
    })
}

fn read_stream(source: &Source, backend: &dyn Backend) -> Result<Contents> {
    match &*source.head(4)? {
        [0xff, 0xff, 0xff, 0xff] => {}
        b"FEA1" => return Err(source.error(0, "version 1 of Feather is not supported")),
        _ => return Err(source.error(0, "it does not start as an Arrow file or stream")),
    }
    let (mut rest, mut decoder, mut batches) =
        (Buffer::from(load(source, backend)?), StreamDecoder::new(), Vec::new());
    while !rest.is_empty() {
        batches.extend(decode(source, source.len() - rest.len() as u64, "a batch", || {
            decoder.decode(&mut rest)
        })?);
    }
    let schema = decoder.finish().ok().and(decoder.schema());
    let schema = schema.ok_or_else(|| source.error(source.len(), "the stream is cut short"))?;
    let join = |(place, mut joiner): (usize, Joiner<'_>)| {
        batches.iter().for_each(|batch| joiner.add(batch.column(place), &|values| Ok(Piece::Loaded(values))));
        joiner.finish(source, 0)
    };
    schema::contents(&schema, joiners(&schema).into_iter().enumerate().map(join).collect())
}

fn joiners(schema: &Schema) -> Vec<Joiner<'_>> {
    schema.fields.iter().map(|field| Joiner::new(field)).collect()
}
