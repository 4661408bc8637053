//! Finds the cells of a folder's rows that a model changed.

use std::borrow::Cow;

use pourback_core::{DType, Mask, NDArray, Serial, simd};
use pourback_ops::fit::Reading;

use super::column::{Decoder, rows_with_any};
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
        let Folder { fit, mapping, .. } = folder;
        let is_renamed = |tensor| tensor == Tensor::Target && !options.target_names.is_empty();
        let mut decoders = Vec::new();
        for (index, places) in mapping.placement.taps.iter().enumerate() {
            if let Some(fitted) = mapping.fitted[index]
                && places.iter().any(|place| given.has(place.tensor) && !is_renamed(place.tensor))
            {
                let column = Cow::Borrowed(&mapping.columns[index]);
                decoders.push((index, Decoder::new(fit, fitted, column, options)?));
            }
        }
        if given.has(Tensor::Target) {
            decoders.extend((mapping.columns.len()..).zip(added_targets(folder, options)?));
        }
        Ok(Self { folder, given, decoders })
    }

    fn is_added(&self, column: usize) -> bool {
        column >= self.folder.mapping.columns.len()
    }

    /// Whether a column of the source may get new cells.
    pub fn changes(&self, column: usize) -> bool {
        self.decoders.binary_search_by_key(&column, |&(own, _)| own).is_ok()
    }

    /// The columns that come after the source's.
    pub fn added(&self) -> impl Iterator<Item = OutColumn<'_>> {
        let added = self.decoders.iter().filter(|(column, _)| self.is_added(*column));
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
            let changed = rows_with_any(&differs, stored.shape()[1]);
            let plain =
                block.taps.matrices[Tensor::Numbers as usize].as_ref().unwrap_or(stored).cast(DType::F64)?;
            let new = unwhitened(graph, &changed.select(numbers, &Serial)?)?;
            *numbers = changed.overwrite(&new, &plain, &Serial)?;
        }
        let given = self.folder.fit.placement.unstack(matrices)?;
        for &(column, ref decoder) in &self.decoders {
            let values = decoder.values(&given, Some(&block.taps))?;
            let rows = if self.is_added(column) {
                Mask::from_ranges(block.rows(), Some(0..block.rows()))?
            } else {
                let stored = decoder.values(&block.taps, None)?;
                // Without a mask, the 0 of a missing number is just what was poured.
                values.changes_from(&if self.given.has(Tensor::Missing) {
                    stored
                } else {
                    stored.unmarked()
                })?
            };
            if rows.count() > 0 || self.is_added(column) {
                let cells = decoder.decode(values.select(&rows)?, &mut counts)?;
                edits.push(Edit { column, rows, cells });
            }
        }
        Ok((edits, counts))
    }
}

/// The targets that get a new column: those that the source lacks, and those that were given a name.
fn added_targets<'a>(folder: &'a Folder, options: &'a DecodeOptions) -> Result<Vec<Decoder<'a>>> {
    let Folder { fit, mapping, .. } = folder;
    // A column that is added takes the decimal mark of the file, where that is not the fit's.
    let own_mark = mapping.columns.iter().zip(&mapping.fitted).find_map(|(column, &fitted)| {
        let (own, usual) = (column.reading(), fit.columns[fitted?].reading());
        (matches!(own, Reading::Number(_)) && own != usual).then_some(own)
    });
    let mut added = Vec::new();
    for &target in &fit.targets {
        let own = mapping.fitted.iter().position(|&fitted| fitted == Some(target));
        let column = match (own, fit.columns[target].reading(), own_mark) {
            (Some(own), ..) => Cow::Borrowed(&mapping.columns[own]),
            (None, Reading::Number(_), Some(reading)) => Cow::Owned(fit.columns[target].respelled(reading)?),
            _ => Cow::Borrowed(&fit.columns[target]),
        };
        let decoder = Decoder::new(fit, target, column, options)?;
        if own.is_some() && decoder.new_name.is_none() {
            continue;
        }
        let name = decoder.as_output(None).name;
        if mapping.columns.iter().any(|column| column.name == name) {
            return Err(Error::usage(format!(
                "the table has a column {name:?} already. Give another name with --as"
            )));
        }
        added.push(decoder);
    }
    Ok(added)
}
