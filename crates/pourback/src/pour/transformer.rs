//! A fit that gives one matrix and no residual, as estimators want it.

use std::sync::Arc;

use pourback_core::memory::{Fresh, Slots};
use pourback_core::{Backend, DType, NDArray, Number, Serial, pipeline};
use pourback_io::Series;
use pourback_io::arrow::table::{Batch, Table};
use pourback_ops::fit::{Counts, Kind};

use super::matching::Expected;
use super::notes::oddities;
use crate::placement::Place;
use crate::{DecodeOptions, Decoded, Destination, Error, ErrorKind, Fit, Progress, Result, Tensor};

/// A wide table has blocks of up to so many rows, to repay the setup of each column.
const MOST_BLOCK_ROWS: usize = 1 << 12;

/// The counts of each column that may have cells which do not fit.
type OddCells = Vec<(usize, Counts)>;

/// Turns tables into one matrix: the numbers, and then the categories as one-hots or ids.
///
/// Its values are those of a pour with the same fit. It keeps no residual, so the way back is to [decode](Self::decode).
#[derive(Debug, Clone)]
pub struct Transformer {
    fit: Arc<Fit>,
    /// The columns of the fit that are features, in the order of the matrix.
    features: Vec<usize>,
    names: Vec<String>,
}

impl Transformer {
    /// The fit must give `f32` or `f64`, and must not whiten.
    pub fn new(fit: Arc<Fit>) -> Result<Self> {
        if fit.whiten.is_some() || fit.placement.dtypes[Tensor::Numbers as usize].width() < 4 {
            return Err(Error::usage(
                "one matrix of numbers and ids needs --dtype f32 or f64, and no --whiten",
            ));
        }
        let mut features =
            Vec::from_iter((0..fit.columns.len()).filter(|&column| places(&fit, column).next().is_some()));
        features.sort_by_key(|&column| fit.columns[column].kind == Kind::Category);
        let names_of = |(_, place): (_, Place)| {
            fit.feature_names(place.tensor).iter().skip(place.start).take(place.len()).cloned()
        };
        let names = features.iter().flat_map(|&column| places(&fit, column)).flat_map(names_of).collect();
        Ok(Self { fit, features, names })
    }

    /// Its fit.
    pub fn fit(&self) -> &Arc<Fit> {
        &self.fit
    }

    /// A distinct name for each column of the matrix.
    pub fn feature_names(&self) -> &[String] {
        &self.names
    }

    /// The matrix of a table whose columns match by name, and a warning for each that has cells which do not fit its kind.
    pub fn transform(
        &self,
        table: &Table,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<(NDArray, Vec<String>)> {
        match self.dtype() {
            DType::F32 => self.transform_to::<f32>(table, progress, backend),
            _ => self.transform_to::<f64>(table, progress, backend),
        }
    }

    fn dtype(&self) -> DType {
        self.fit.placement.dtypes[Tensor::Numbers as usize]
    }

    fn transform_to<T: Number>(
        &self,
        table: &Table,
        progress: &Progress,
        backend: &dyn Backend,
    ) -> Result<(NDArray, Vec<String>)> {
        let (sources, rows, width, step) =
            (self.find_in(table)?, table.rows(), self.names.len(), table.long_block_rows(MOST_BLOCK_ROWS));
        let (mut matrix, mut counts) = (Fresh::<T>::new(rows.saturating_mul(width))?, Vec::new());
        let mut rest = matrix.slots();
        let starts = (0..if width == 0 { 0 } else { rows }).step_by(step);
        let mut blocks = starts.map(move |start| (rest.split_off(step.min(rows - start) * width), start));
        let work = |(mut out, start): (Slots<'_, T>, usize)| {
            progress.report("transforming", start as u64, Some(rows as u64))?;
            let (parts, counts) = self.block(&table.slice(start..start + step)?, &sources)?;
            out.side_by_side(&parts)?;
            Ok::<_, Error>(counts)
        };
        let add = |later: OddCells| {
            for (column, later) in later {
                counts.resize(self.fit.columns.len(), Counts::default());
                counts[column].merge(later);
            }
            Ok(())
        };
        pipeline(if rows > step { backend } else { &Serial }, move || Ok(blocks.next()), work, add)?;
        let columns = self.fit.columns.iter().zip(&counts).enumerate();
        let warnings =
            columns.flat_map(|(index, (column, counts))| oddities(index, column, counts, true)).collect();
        Ok((NDArray::from_vec(matrix.finish()).reshape(&[rows, width])?, warnings))
    }

    /// The table's column for each feature.
    fn find_in(&self, table: &Table) -> Result<Vec<usize>> {
        let (names, own) = (table.schema().names(), self.fit.columns.iter().map(|column| &column.name));
        if names.iter().eq(own.clone()) {
            return Ok(self.features.clone());
        }
        let (mut needed, mut sources) = (vec![false; own.len()], vec![0; own.len()]);
        self.features.iter().for_each(|&column| needed[column] = true);
        let expected =
            Expected { names: own.cloned().collect(), has_header: true, needed, targets: Vec::new() };
        for (source, fitted) in
            expected.find_in(&super::header::Head::of_names(names)?)?.into_iter().enumerate()
        {
            fitted.into_iter().for_each(|fitted| sources[fitted] = source);
        }
        Ok(self.features.iter().map(|&column| sources[column]).collect())
    }

    /// The vectors and matrices that make its rows of the matrix.
    fn block(&self, batch: &Batch, sources: &[usize]) -> Result<(Vec<NDArray>, OddCells)> {
        let (mut parts, mut odd) = (Vec::with_capacity(sources.len()), Vec::new());
        for (&column, &source) in self.features.iter().zip(sources) {
            let transform = |series: Series| {
                let nulls = series.nulls()?;
                Ok::<_, Error>(self.fit.columns[column].transform(
                    &series.values,
                    nulls.as_deref(),
                    &self.fit.na_values,
                )?)
            };
            let keyed = batch
                .keyed_values(source)?
                .map(|(distinct, keys)| transform(distinct).map(|own| (own, keys)));
            let ((taps, counts), keys) = match keyed.transpose()? {
                // A warning counts rows, and not distinct values.
                Some(((taps, counts), keys)) if counts.as_ref().is_none_or(Counts::is_usual) => {
                    ((taps, None), Some(keys))
                }
                _ => (transform(batch.values(source)?)?, None),
            };
            for (tap, _) in places(&self.fit, column) {
                let part = taps[tap].array()?.cast(self.dtype())?;
                parts.push(if let Some(keys) = &keys { part.take_rows_on(keys, &Serial)? } else { part });
            }
            odd.extend(counts.map(|counts| (column, counts)));
        }
        Ok((parts, odd))
    }

    /// The nearest valid records for a matrix: the columns that are features, as [`Fit::decode`] writes them.
    pub fn decode(
        &self,
        matrix: &NDArray,
        options: &DecodeOptions,
        out: Destination<'_>,
        backend: &dyn Backend,
    ) -> Result<Decoded> {
        if !matches!(*matrix.shape(), [_, width] if width == self.names.len()) {
            let (expected, found) = (
                format!("shape [rows, {}]", self.names.len()),
                format!("{} {:?}", matrix.dtype(), matrix.shape()),
            );
            return Err(Error::from(ErrorKind::WrongTensor { expected, found }).at("the matrix".as_ref()));
        }
        let all = Vec::from_iter(self.features.iter().flat_map(|&column| places(&self.fit, column)));
        let tensor = |tensor: Tensor| {
            let cells = all
                .iter()
                .flat_map(|(_, place)| (0..place.len()).map(move |cell| (place.tensor, place.start + cell)));
            let mut own = Vec::from_iter(cells.zip(0i64..).filter(|((own, _), _)| *own == tensor));
            own.sort_by_key(|&((_, place), _)| place);
            let picks = NDArray::from_vec(own.into_iter().map(|(_, column)| column).collect());
            (!picks.is_empty()).then(|| matrix.take(&picks, Some(1)).map(Into::into)).transpose()
        };
        let (numbers, categories) = (tensor(Tensor::Numbers)?, tensor(Tensor::Categories)?);
        self.fit.decode_into(&DecodeOptions { numbers, categories, ..options.clone() }, out, backend)
    }
}

/// The taps of a column that the matrix has.
fn places(fit: &Fit, column: usize) -> impl Iterator<Item = (usize, Place)> {
    let all = fit.placement.taps[column].iter().copied().enumerate();
    all.filter(|(_, place)| matches!(place.tensor, Tensor::Numbers | Tensor::Categories))
}
