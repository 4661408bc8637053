//! Output as Parquet or Arrow.

use pourback_core::{DType, NDArray, Serial};
use pourback_io::arrow::table::{Batch, Dictionaries, Planned, Schema};
use pourback_io::{Extras, Series};

use super::{Encoder, OutColumn, Piece};
use crate::mapping::Typed;
use crate::{Error, Result};

pub(super) struct Plan {
    pub schema: Schema,
    dictionaries: Dictionaries,
    dtypes: Vec<DType>,
}

impl Encoder<'_> {
    pub(super) fn plan(&self) -> Result<Plan> {
        let source = self.typed.map(Typed::schema).transpose()?;
        let dtype = |out: &OutColumn<'_>| {
            self.typed
                .zip(out.source)
                .and_then(|(typed, place)| *typed.dtypes.get(place)?)
                .unwrap_or(out.dtype)
        };
        let planned: Vec<_> = (self.columns.iter())
            .map(|out| Planned {
                name: out.name,
                dtype: dtype(out),
                source: out.source,
                is_edited: out.is_edited,
            })
            .collect();
        Ok(Plan {
            dictionaries: Dictionaries::from_texts(self.dictionaries, planned.len())?,
            schema: Schema::of(source.as_ref(), &planned)?,
            dtypes: planned.iter().map(|column| column.dtype).collect(),
        })
    }

    pub(super) fn batch(&self, plan: &Plan, pieces: Vec<Piece<'_>>, rows: usize) -> Result<Batch> {
        let series = |(index, piece): (usize, Piece<'_>)| {
            let (out, dtype) = (&self.columns[index], plan.dtypes[index]);
            let read = |cells: &NDArray| {
                let (values, nulls) = out.column.values_of(cells, dtype, self.na)?;
                Ok::<_, Error>(Series {
                    values,
                    extras: Extras { nulls: Some(NDArray::from_vec(nulls)), ..Extras::default() },
                })
            };
            match piece {
                Piece { old: Some(old), new: None } if self.typed.is_some() => Ok(old),
                Piece { old: Some(old), new: Some((changed, cells)) } if self.typed.is_some() => {
                    let (new, none) = (read(cells)?, |len| NDArray::from_vec(vec![false; len]));
                    let nulls = changed.overwrite(
                        &new.extras.nulls.unwrap_or(none(0)),
                        &old.extras.nulls.unwrap_or(none(rows)),
                        &Serial,
                    )?;
                    let extras = Extras { nulls: Some(nulls), ..old.extras };
                    Ok(Series { values: changed.overwrite(&new.values, &old.values, &Serial)?, extras })
                }
                text => read(&text.into_cells()?),
            }
        };
        let columns = pieces.into_iter().enumerate().map(series);
        Ok(Batch::new(&plan.schema, &plan.dictionaries, columns.collect::<Result<Vec<_>>>()?, rows)?)
    }
}
