//! Takes encoded blocks in the source's order, and writes their rows in the order that was asked for.

use std::io::Write;

#[cfg(feature = "arrow")]
use pourback_io::arrow::table;

use super::reorder::Spool;
use super::{Encoded, Encoder, Places, TableFormat};
use crate::{ErrorKind, Result};

type Out<'a> = &'a mut (dyn Write + Send);

/// Where records go.
#[non_exhaustive]
pub enum Destination<'a> {
    /// The bytes of a file.
    Bytes(&'a mut (dyn Write + Send)),
    /// A table in memory, which is replaced. It gets the types that an Arrow file would.
    #[cfg(feature = "arrow")]
    Table(&'a mut table::Table),
    /// Nowhere. They are only checked.
    Nowhere,
}

impl Destination<'_> {
    /// The format to encode for, given the one that was asked for.
    pub(crate) fn format(&self, wanted: Option<TableFormat>) -> Option<TableFormat> {
        match self {
            #[cfg(feature = "arrow")]
            Self::Table(_) => Some(TableFormat::Arrow),
            _ => wanted,
        }
    }
}

pub(crate) enum Writer<'a> {
    Text {
        encoder: &'a Encoder<'a>,
        out: Out<'a>,
        spool: Option<Spool>,
    },
    /// Rows that come out of order wait in memory, with the batch and the row for each place.
    #[cfg(feature = "arrow")]
    Typed {
        out: TypedOut<'a>,
        waiting: Vec<table::Batch>,
        order: Vec<(usize, usize)>,
    },
    Nowhere,
}

#[cfg(feature = "arrow")]
pub(crate) enum TypedOut<'a> {
    File(table::Writer<Out<'a>>),
    /// All its rows wait.
    Memory(&'a mut table::Table, &'a table::Schema),
}

impl<'a> Writer<'a> {
    /// Writes the header. `scattered` is the number of rows, if they will not come in order.
    pub fn new<'o: 'a>(
        encoder: &'a Encoder<'a>,
        out: Destination<'o>,
        scattered: Option<usize>,
    ) -> Result<Self> {
        #[cfg(feature = "arrow")]
        let typed =
            |out| Ok(Self::Typed { out, waiting: Vec::new(), order: vec![(0, 0); scattered.unwrap_or(0)] });
        let out: Out<'a> = match out {
            Destination::Bytes(out) => out,
            #[cfg(feature = "arrow")]
            Destination::Table(table) => {
                return typed(TypedOut::Memory(
                    table,
                    &encoder.schema.as_ref().ok_or(ErrorKind::NoArrow)?.schema,
                ));
            }
            Destination::Nowhere => return Ok(Self::Nowhere),
        };
        #[cfg(feature = "arrow")]
        if let Some(plan) = &encoder.schema {
            let is_from_parquet = encoder.typed.is_some_and(|typed| typed.format == TableFormat::Parquet);
            let file = match encoder.format {
                TableFormat::Parquet if is_from_parquet => table::Writer::parquet(out, &plan.schema),
                TableFormat::Parquet => table::Writer::parquet(out, &plan.schema.in_units_of_parquet()),
                TableFormat::ArrowStream => table::Writer::stream(out, &plan.schema),
                _ => table::Writer::ipc(out, &plan.schema),
            };
            return typed(TypedOut::File(file.map_err(while_writing)?));
        }
        out.write_all(&encoder.bytes(encoder.head()?)?).map_err(ErrorKind::Write)?;
        Ok(Self::Text { encoder, out, spool: scattered.map(Spool::new) })
    }

    pub fn write(&mut self, encoded: Encoded, places: &Places) -> Result<()> {
        match (self, encoded) {
            (Self::Text { out, .. }, Encoded::Bytes(bytes)) => {
                Ok(out.write_all(&bytes).map_err(ErrorKind::Write)?)
            }
            (Self::Text { spool: Some(spool), .. }, Encoded::Text(written)) => {
                spool.add(&written, places.iter())
            }
            #[cfg(feature = "arrow")]
            (Self::Typed { out: TypedOut::File(file), order, .. }, Encoded::Batch(batch))
                if order.is_empty() =>
            {
                file.write(&batch).map_err(while_writing)
            }
            #[cfg(feature = "arrow")]
            (Self::Typed { waiting, order, .. }, Encoded::Batch(batch)) => {
                if !order.is_empty() {
                    places.iter().enumerate().for_each(|(row, place)| order[place] = (waiting.len(), row));
                }
                waiting.push(batch);
                Ok(())
            }
            (Self::Nowhere, _) => Ok(()),
            _ => unreachable!("blocks come from the same encoder, and are packaged if they come in order"),
        }
    }

    pub fn finish(self) -> Result<()> {
        let out = match self {
            Self::Text { encoder, out, spool } => {
                let write = |text| Ok(out.write_all(&encoder.bytes(text)?).map_err(ErrorKind::Write)?);
                spool.map_or(Ok(()), |spool| spool.drain(write))?;
                out
            }
            #[cfg(feature = "arrow")]
            Self::Typed { out: TypedOut::Memory(table, schema), waiting, order } => {
                *table = table::Table::from_batches(schema, &waiting, (!order.is_empty()).then_some(&order))?;
                return Ok(());
            }
            Self::Nowhere => return Ok(()),
            #[cfg(feature = "arrow")]
            Self::Typed { out: TypedOut::File(mut file), waiting, order } => {
                file.write_picked(&waiting, &order).and_then(|()| file.finish()).map_err(while_writing)?
            }
        };
        Ok(out.flush().map_err(ErrorKind::Write)?)
    }
}

#[cfg(feature = "arrow")]
fn while_writing(error: pourback_io::Error) -> crate::Error {
    if let pourback_io::Error::Io(cause) = error { ErrorKind::Write(cause).into() } else { error.into() }
}
