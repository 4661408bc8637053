//! Takes encoded blocks in the source's order, and writes their rows in the order that was asked for.

use std::io::Write;

#[cfg(feature = "arrow")]
use pourback_io::arrow::table;

use super::reorder::Spool;
use super::{Encoded, Encoder, Places};
use crate::{ErrorKind, Result};

type Out<'a> = &'a mut (dyn Write + Send);

pub(crate) enum Writer<'a> {
    Text {
        encoder: &'a Encoder<'a>,
        out: Out<'a>,
        spool: Option<Spool>,
    },
    /// Rows that come out of order wait in memory, with the batch and the row for each place.
    #[cfg(feature = "arrow")]
    Typed {
        file: table::Writer<Out<'a>>,
        waiting: Vec<table::Batch>,
        order: Vec<(usize, usize)>,
    },
}

impl<'a> Writer<'a> {
    /// Writes the header. `scattered` is the number of rows, if they will not come in order.
    pub fn new(encoder: &'a Encoder<'a>, out: Out<'a>, scattered: Option<usize>) -> Result<Self> {
        #[cfg(feature = "arrow")]
        if let Some(plan) = &encoder.schema {
            let start = if encoder.format == super::TableFormat::Parquet {
                table::Writer::parquet
            } else {
                table::Writer::ipc
            };
            let file = start(out, &plan.schema).map_err(while_writing)?;
            return Ok(Self::Typed {
                file,
                waiting: Vec::new(),
                order: vec![(0, 0); scattered.unwrap_or(0)],
            });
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
            (Self::Typed { file, order, .. }, Encoded::Batch(batch)) if order.is_empty() => {
                file.write(&batch).map_err(while_writing)
            }
            #[cfg(feature = "arrow")]
            (Self::Typed { waiting, order, .. }, Encoded::Batch(batch)) => {
                places.iter().enumerate().for_each(|(row, place)| order[place] = (waiting.len(), row));
                waiting.push(batch);
                Ok(())
            }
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
            Self::Typed { mut file, waiting, order } => {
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
