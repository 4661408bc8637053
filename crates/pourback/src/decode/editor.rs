//! Finds the cells of a folder's rows that a model changed.

use std::borrow::Cow;

use pourback_core::{DType, Mask, NDArray, Serial, simd};
use pourback_ops::fit::Reading;

use super::column::Decoder;
use super::given::{Given, unwhitened};
use super::{DecodeOptions, Decoded};
use crate::records::{OutColumn, Places, StoredBlock};
use crate::{Error, Folder, Result, Tensor};

/// New cells for some rows of a column of the output.
pub(crate) struct Edit {
    pub column: usize,
    pub rows: Mask,
    pub cells: NDArray,
}

pub(crate) struct Editor<'a> {
    folder: &'a Folder,
    given: &'a Given<'a>,
    /// Each with its column of the output, in their order.
    decoders: Vec<(usize, Decoder<'a>)>,
}

impl<'a> Editor<'a> {
    pub fn new(folder: &'a Folder, given: &'a Given<'a>, options: &'a DecodeOptions) -> Result<Self> {
        let (fit, mapping) = (&folder.fit, &folder.mapping);
        let mut decoders = Vec::new();
        for (index, places) in mapping.placement.taps.iter().enumerate() {
            let is_renamed = |tensor| tensor == Tensor::Target && !options.target_names.is_empty();
            if let Some(fitted) = mapping.fitted[index]
                .filter(|_| places.iter().any(|place| given.has(place.tensor) && !is_renamed(place.tensor)))
            {
                decoders.push((
                    index,
                    Decoder::new(fit, fitted, Cow::Borrowed(&mapping.columns[index]), options)?,
                ));
            }
        }
        // A column that is added takes the decimal mark of the file, where that is not the fit's.
        let own_mark = mapping.columns.iter().zip(&mapping.fitted).find_map(|(column, &fitted)| {
            let (own, usual) = (column.reading(), fit.columns[fitted?].reading());
            (matches!(own, Reading::Number(_)) && own != usual).then_some(own)
        });
        let mut next = mapping.columns.len();
        for &target in fit.targets.iter().filter(|_| given.has(Tensor::Target)) {
            let own = mapping.fitted.iter().position(|&fitted| fitted == Some(target));
            let column = match (own, fit.columns[target].reading(), own_mark) {
                (Some(own), ..) => Cow::Borrowed(&mapping.columns[own]),
                (None, Reading::Number(_), Some(reading)) => {
                    Cow::Owned(fit.columns[target].respelled(reading)?)
                }
                _ => Cow::Borrowed(&fit.columns[target]),
            };
            let decoder = Decoder::new(fit, target, column, options)?;
            if own.is_none() || decoder.new_name.is_some() {
                let name = decoder.as_output(None).name;
                if mapping.columns.iter().any(|column| column.name == name) {
                    return Err(Error::usage(format!(
                        "the table has a column {name:?} already. Give another name with --as"
                    )));
                }
                decoders.push((next, decoder));
                next += 1;
            }
        }
        Ok(Self { folder, given, decoders })
    }

    /// Whether a column of the source may get new cells.
    pub fn changes(&self, column: usize) -> bool {
        self.decoders.binary_search_by_key(&column, |&(own, _)| own).is_ok()
    }

    /// The columns that come after the source's.
    pub fn added(&self) -> impl Iterator<Item = OutColumn<'_>> {
        let added = self.decoders.iter().filter(|(column, _)| *column >= self.folder.mapping.columns.len());
        added.map(|(_, decoder)| decoder.as_output(None))
    }

    /// The edits of a block, whose rows have these `places` in the given tensors.
    pub fn edits(&self, block: &StoredBlock<'_>, places: &Places) -> Result<(Vec<Edit>, Decoded)> {
        let (mut counts, mut edits) = (Decoded::default(), Vec::new());
        let mut matrices = self.given.read(places, &mut counts)?;
        if let (Some(graph), Some(stored), Some(numbers)) =
            (&self.folder.fit.whiten, &block.whitened, &mut matrices[Tensor::Numbers as usize])
        {
            // Each whitened number has a part of every column, so a row changes as a whole.
            let bits = |array: &NDArray| array.cast(DType::F64)?.to_words()?.into_vec::<i64>();
            let differs = simd::zip(&bits(numbers)?, &bits(stored)?, |new, old| new != old);
            let changed = Mask::from(
                &Vec::from_iter(differs.chunks(stored.shape()[1]).map(|row| row.contains(&true)))[..],
            );
            let plain =
                block.taps.matrices[Tensor::Numbers as usize].as_ref().unwrap_or(stored).cast(DType::F64)?;
            *numbers = changed.overwrite(
                &unwhitened(graph, &changed.select(numbers, &Serial)?)?,
                &plain,
                &Serial,
            )?;
        }
        let given = self.folder.fit.placement.unstack(matrices)?;
        for (column, decoder) in &self.decoders {
            let values = decoder.values(&given, Some(&block.taps))?;
            let rows = match *column < self.folder.mapping.columns.len() {
                // Without a mask, the 0 of a missing number is just what was poured.
                true if !self.given.has(Tensor::Missing) => {
                    values.changes_from(&decoder.values(&block.taps, None)?.unmarked())?
                }
                true => values.changes_from(&decoder.values(&block.taps, None)?)?,
                false => Mask::from_ranges(block.rows(), Some(0..block.rows()))?,
            };
            if rows.count() > 0 || *column >= self.folder.mapping.columns.len() {
                edits.push(Edit {
                    column: *column,
                    cells: decoder.decode(values.select(&rows)?, &mut counts)?,
                    rows,
                });
            }
        }
        Ok((edits, counts))
    }
}
