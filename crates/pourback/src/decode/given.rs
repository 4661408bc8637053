//! The tensors that a model gave, brought into the shapes and types of a folder's.

use std::sync::OnceLock;

use pourback_core::{DType, NDArray, Order, simd};
use pourback_ops::Graph;
use pourback_ops::fit::{Column, Form};

use super::{DecodeOptions, Decoded};
use crate::records::Places;
use crate::tensors::{Matrices, NpyFile, PerTensor};
use crate::{Error, Fit, Result, Tensor};

pub(crate) struct Given<'a> {
    fit: &'a Fit,
    pub rows: usize,
    files: PerTensor<Option<GivenFile>>,
}

struct GivenFile {
    file: NpyFile,
    /// For each column, how many scores count, if the file has scores.
    scores: Option<Vec<usize>>,
    /// All of it, once rows were asked for out of order.
    whole: OnceLock<NDArray>,
}

impl<'a> Given<'a> {
    /// Opens the files, which must all have as many rows, and so many as `wanted` if that is given.
    pub fn open(fit: &'a Fit, options: &DecodeOptions, wanted: Option<usize>) -> Result<Self> {
        let (mut files, mut rows) = (PerTensor::default(), wanted);
        let sources = [&options.numbers, &options.missing, &options.categories, &options.target];
        for (tensor, source) in Tensor::ALL.into_iter().zip(sources) {
            let Some(source) = source else { continue };
            let file = NpyFile::given(source, tensor.name())?;
            match fit.placement.widths[tensor as usize] {
                0 if matches!(file.shape(), [_, 0]) => {}
                0 => {
                    let message = format!("no column of this fit goes to {}", tensor.name());
                    return Err(Error::usage(message).at(&file.path));
                }
                width => {
                    let given = GivenFile::new(file, rows, width, levels(fit, tensor))?;
                    rows = Some(given.file.shape()[0]);
                    files[tensor as usize] = Some(given);
                }
            }
        }
        if options.target_names.len() != fit.targets.len() && !options.target_names.is_empty() {
            return Err(Error::usage(format!(
                "--as needs a name for each target, of which the fit has {}",
                fit.targets.len()
            )));
        }
        match rows.filter(|_| files.iter().any(Option::is_some)) {
            Some(rows) => Ok(Self { fit, rows, files }),
            None => Err(Error::usage("there is nothing to decode: give --numbers, --categories or --target")),
        }
    }

    pub fn has(&self, tensor: Tensor) -> bool {
        self.files[tensor as usize].is_some()
    }

    /// Some rows of each tensor: numbers as they are, `missing` as bools, and ids and classes as integers.
    pub fn read(&self, rows: &Places, counts: &mut Decoded) -> Result<Matrices> {
        let mut matrices = Matrices::default();
        for (tensor, given) in Tensor::ALL.into_iter().zip(&self.files) {
            let Some(given) = given else { continue };
            let dtype = self.fit.placement.dtypes[tensor as usize];
            let width = self.fit.placement.widths[tensor as usize];
            let values = given.rows(rows, dtype)?;
            let (shape, floats) = ([values.shape()[0], width], || values.cast(DType::F64)?.into_vec::<f64>());
            let is_binary =
                tensor == Tensor::Target && levels(self.fit, tensor) == [2] && values.dtype().is_float();
            let flat = match (&given.scores, dtype) {
                (Some(levels), _) => NDArray::from_vec(largest(&floats()?, levels)).cast(dtype)?,
                _ if dtype.is_float() || values.dtype() == dtype => values.clone(),
                (_, DType::Bool) => NDArray::from_vec(simd::map(&floats()?, |score| score >= 0.5)),
                _ if is_binary => NDArray::from_vec(likelier_classes(&floats()?, counts)),
                _ => NDArray::from_vec(nearest_ids(&floats()?)).cast(dtype)?,
            };
            matrices[tensor as usize] = Some(flat.reshape(&shape)?);
        }
        Ok(matrices)
    }
}

impl GivenFile {
    /// Checks that `file` has `width` columns of values or of scores, and so many `rows` if that is given.
    fn new(file: NpyFile, rows: Option<usize>, width: usize, levels: Vec<usize>) -> Result<Self> {
        let most = levels.iter().copied().max().filter(|&most| most > 1);
        let has_scores = match *file.shape() {
            [len, ..] if rows.is_some_and(|rows| rows != len) => None,
            [_] if width == 1 => Some(false),
            [_, found] if found == width => Some(false),
            [_, depth] if width == 1 && Some(depth) == most => Some(true),
            [_, found, depth] if found == width && Some(depth) == most => Some(true),
            _ => None,
        };
        let Some(has_scores) = has_scores else {
            let rows = rows.map_or("rows".into(), |rows| rows.to_string());
            let inner = if width == 1 { String::new() } else { format!(", {width}") };
            let scores =
                most.map_or(String::new(), |most| format!(", or [{rows}{inner}, {most}] for scores,"));
            return Err(file.mismatch(format!("shape [{rows}{inner}]{scores}")));
        };
        Ok(Self { file, scores: has_scores.then_some(levels), whole: OnceLock::new() })
    }

    fn rows(&self, rows: &Places, dtype: DType) -> Result<NDArray> {
        match rows {
            Places::Run(run) => self.file.rows(run.clone(), dtype),
            Places::Scattered(rows) => {
                if self.whole.get().is_none() {
                    let _ =
                        self.whole.set(self.file.rows(0..self.file.shape()[0], dtype)?.to_order(Order::C)?);
                }
                Ok(self.whole.wait().take_rows(rows)?)
            }
        }
    }
}

/// How many ids or classes each column of a tensor has, if it has any.
fn levels(fit: &Fit, tensor: Tensor) -> Vec<usize> {
    let levels = |column: &Column| match (tensor, column.form()) {
        (Tensor::Categories, Form::Ids) => column.cardinality,
        (Tensor::Target, Form::Classes) => Some(column.classes.len()),
        _ => None,
    };
    fit.columns.iter().filter_map(levels).collect()
}

/// The class for each probability of the second of two, or −1 if that is not finite.
fn likelier_classes(scores: &[f64], counts: &mut Decoded) -> Vec<i64> {
    let is_improbable = |score: &&f64| score.is_finite() && !(0.0..=1.0).contains(*score);
    counts.improbable += scores.iter().filter(is_improbable).count() as u64;
    simd::map(scores, |score| if score.is_finite() { i64::from(score > 0.5) } else { -1 })
}

/// The nearest whole number to each, or −1 for NaN.
fn nearest_ids(ids: &[f64]) -> Vec<f64> {
    simd::map(ids, |id| if id.is_nan() { -1.0 } else { id.round_ties_even() })
}

/// The place of the first of the largest scores of each cell, or −1 if all are NaN.
pub(crate) fn largest(scores: &[f64], levels: &[usize]) -> Vec<i64> {
    let place = |(scores, &levels): (&[f64], &usize)| {
        let known = (0..).zip(&scores[..levels]).filter(|(_, score)| !score.is_nan());
        known.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(-1, |(place, _)| place)
    };
    scores.chunks(levels.iter().copied().max().unwrap_or(1)).zip(levels.iter().cycle()).map(place).collect()
}

/// Whitened numbers turned back, as `f64`. One that is not finite stays so, and counts as 0 for the others of its row.
pub(super) fn unwhitened(graph: &Graph, numbers: &NDArray) -> Result<NDArray> {
    let given = numbers.cast(DType::F64)?.into_vec::<f64>()?;
    let finite = NDArray::from_vec(simd::map(&given, |value| if value.is_finite() { value } else { 0.0 }))
        .reshape(numbers.shape())?;
    let back = graph.decode(finite)?[0].array()?.cast(DType::F64)?.into_vec::<f64>()?;
    let each = |given: f64, back: f64| if given.is_finite() { back.clamp(f64::MIN, f64::MAX) } else { given };
    Ok(NDArray::from_vec(simd::zip(&given, &back, each)).reshape(numbers.shape())?)
}
