//! From a model's output to valid records.

use std::io::Write;
use std::path::PathBuf;

use pourback_core::{Backend, DType, NDArray, Order, pipeline, simd};
use pourback_io::csv::Layout;
use pourback_ops::fit::{Column, FIRST_ID};
use pourback_ops::tanks::Clip;

use crate::pump::only_cells;
use crate::tensors::{NpyFile, PerTensor};
use crate::{Error, ErrorKind, Fit, Result, Tensor};

/// About how many cells are decoded at a time, and the fewest rows for which that is worth starting.
const BLOCK_CELLS: usize = 1 << 16;
const FEWEST_BLOCK_ROWS: usize = 256;

/// What to decode: `.npy` files laid out like those of a poured folder, with any number of rows.
#[derive(Debug, Clone, Default)]
pub struct DecodeOptions {
    /// Numbers of any type. A value that is not finite is missing.
    pub numbers: Option<PathBuf>,
    /// Which of the numbers are missing: booleans, or scores that count from 0.5.
    pub missing: Option<PathBuf>,
    /// Ids of any type. A float gives the nearest, and an id that names no category is missing.
    pub categories: Option<PathBuf>,
    /// Whether numbers are clamped to the fitted range.
    pub clip: bool,
}

/// What a decode met.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// Records written.
    pub rows: u64,
    /// Cells that were marked as missing, or had the id 0.
    pub marked_missing: u64,
    /// Other cells written as missing, because their value was not finite.
    pub not_finite: u64,
    /// Other cells written as missing, because their id names no category.
    pub unknown_ids: u64,
    /// Numbers outside the fitted range.
    pub out_of_range: u64,
}

impl std::ops::AddAssign for Decoded {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.marked_missing += other.marked_missing;
        self.not_finite += other.not_finite;
        self.unknown_ids += other.unknown_ids;
        self.out_of_range += other.out_of_range;
    }
}

impl Fit {
    /// Writes the columns of the given tensors as CSV, each in its own usual spelling.
    pub fn decode(
        &self,
        options: &DecodeOptions,
        mut out: impl Write + Send,
        backend: &dyn Backend,
    ) -> Result<Decoded> {
        let (mut files, rows) = self.open_tensors(options)?;
        let is_given = |index: &usize| {
            self.placement.taps[*index].first().is_some_and(|tap| files[tap.0 as usize].is_some())
        };
        let given: Vec<usize> = (0..self.columns.len()).filter(is_given).collect();
        if self.csv.header {
            let names = given.iter().map(|&index| NDArray::from_strs([&self.columns[index].name]));
            out.write_all(&self.write_records(&names.collect::<Result<Vec<_>, _>>()?)?)
                .map_err(ErrorKind::Write)?;
        }

        let block_rows = (BLOCK_CELLS / given.len()).max(FEWEST_BLOCK_ROWS);
        let mut starts = (0..rows).step_by(block_rows);
        let read = || {
            let Some(start) = starts.next() else { return Ok(None) };
            let range = start..rows.min(start + block_rows);
            let mut block = PerTensor::default();
            for (tensor, file) in Tensor::ALL.into_iter().zip(&mut files) {
                let shape = [range.len(), self.placement.widths[tensor as usize]];
                if let Some(file) = file {
                    block[tensor as usize] =
                        Some(file.rows(range.clone(), tensor.dtype(self.dtype))?.reshape(&shape)?);
                }
            }
            Ok(Some(block))
        };
        let mut total = Decoded { rows: rows as u64, ..Decoded::default() };
        let write = |(text, counts): (Vec<u8>, Decoded)| {
            total += counts;
            Ok::<_, Error>(out.write_all(&text).map_err(ErrorKind::Write)?)
        };
        pipeline(backend, read, |block| self.decode_block(block, &given, options.clip), write)?;
        out.flush().map_err(ErrorKind::Write)?;
        Ok(total)
    }

    fn open_tensors(&self, options: &DecodeOptions) -> Result<(PerTensor<Option<NpyFile>>, usize)> {
        if options.missing.is_some() && options.numbers.is_none() {
            return Err(Error::usage("--missing marks cells of --numbers, which was not given"));
        }
        let (mut files, mut rows) = (PerTensor::default(), None);
        for (tensor, path) in
            Tensor::ALL.into_iter().zip([&options.numbers, &options.missing, &options.categories])
        {
            let (Some(path), width) = (path, self.placement.widths[tensor as usize]) else { continue };
            if width == 0 {
                return Err(Error::usage(format!("no column of this fit goes to {}", tensor.name())).at(path));
            }
            let file = NpyFile::open(path)?;
            let len = match *file.shape() {
                [len] if width == 1 => Some(len),
                [len, found] if found == width => Some(len),
                _ => None,
            };
            if len.is_none() || rows.is_some_and(|rows| Some(rows) != len) {
                let rows = rows.map_or("rows".into(), |rows: usize| rows.to_string());
                return Err(file.mismatch(format!("shape [{rows}, {width}]")));
            }
            (files[tensor as usize], rows) = (Some(file), len);
        }
        Ok((
            files,
            rows.ok_or_else(|| Error::usage("there is nothing to decode: give --numbers or --categories"))?,
        ))
    }

    fn decode_block(
        &self,
        block: PerTensor<Option<NDArray>>,
        given: &[usize],
        clip: bool,
    ) -> Result<(Vec<u8>, Decoded)> {
        let [numbers, missing, categories] = block;
        let missing = match (missing, &numbers) {
            (Some(scores), _) if scores.dtype() != DType::Bool => {
                Some(map_floats(&scores, |score| score >= 0.5)?)
            }
            (None, Some(numbers)) => Some(NDArray::zeros(DType::Bool, numbers.shape(), Order::C)?),
            (missing, _) => missing,
        };
        let mut vectors = PerTensor::default();
        for (vectors, matrix) in vectors.iter_mut().zip([numbers, missing, categories]) {
            *vectors = matrix.map(|matrix| matrix.to_columns()).transpose()?.unwrap_or_default();
        }

        let (mut cells, mut counts) = (Vec::new(), Decoded::default());
        for &index in given {
            let column = &self.columns[index];
            let mut taps = self.placement.gather(index, &vectors).unwrap_or_default();
            match &mut taps[..] {
                [ids] => *ids = nearest_ids(ids.array()?, column, &mut counts)?.into(),
                [values, missing] => {
                    let reviewed =
                        self.review_numbers(values.array()?, missing.array()?, column, clip, &mut counts)?;
                    *values = reviewed.into();
                }
                _ => {}
            }
            cells.push(only_cells(column.graph.decode(taps)?)?);
        }
        Ok((self.write_records(&cells)?, counts))
    }

    /// Counts what is odd about a column's numbers, and gives them as `f64`.
    fn review_numbers(
        &self,
        values: &NDArray,
        missing: &NDArray,
        column: &Column,
        clip: bool,
        counts: &mut Decoded,
    ) -> Result<NDArray> {
        let [min, max] = column.range.unwrap_or([f64::MIN, f64::MAX]);
        // The ends as they were poured may have been rounded outwards.
        let poured = NDArray::from_vec(vec![min, max]).cast(self.dtype)?.cast(DType::F64)?;
        let (least, most) = (min.min(poured.values()?[0]), max.max(poured.values()?[1]));
        let values = values.cast(DType::F64)?;
        for (&value, &missing) in values.values::<f64>()?.iter().zip(&*missing.values::<bool>()?) {
            counts.marked_missing += u64::from(missing);
            counts.not_finite += u64::from(!missing & !value.is_finite());
            counts.out_of_range +=
                u64::from(!missing & value.is_finite() & ((value < least) | (value > most)));
        }
        if !clip {
            return Ok(values);
        }
        Ok(Clip::between(min, max)
            .apply(&map_floats(&values, |value| if value.is_finite() { value } else { f64::NAN })?)?)
    }

    fn write_records(&self, columns: &[NDArray]) -> Result<Vec<u8>> {
        let dialect = self.csv.dialect();
        Ok(Layout::minimal(columns, dialect, self.csv.line_end())?
            .write(columns.iter().cloned().map(Ok::<_, Error>), dialect)?
            .bytes)
    }
}

fn nearest_ids(ids: &NDArray, column: &Column, counts: &mut Decoded) -> Result<NDArray> {
    let nearest = map_floats(ids, |id| if id.is_nan() { -1 } else { id.round_ties_even() as i32 })?;
    let known = FIRST_ID..column.cardinality.unwrap_or(0);
    for &id in nearest.values::<i32>()?.iter() {
        counts.marked_missing += u64::from(id == 0);
        counts.unknown_ids += u64::from(id != 0 && !known.contains(&(id as usize)));
    }
    Ok(nearest)
}

fn map_floats<T: pourback_core::Number>(array: &NDArray, f: impl Fn(f64) -> T) -> Result<NDArray> {
    Ok(NDArray::from_vec(simd::map(&array.cast(DType::F64)?.values()?, f)).reshape(array.shape())?)
}
