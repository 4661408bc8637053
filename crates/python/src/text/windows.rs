//! Rows of one length, for a model.

use std::sync::Arc;

use pourback::text::labels::IGNORED;
use pourback::text::{self, Windowed};
use pourback_core::NDArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::{Encoded, signed};
use crate::arrays::{integers, to_numpy};
use crate::error::OrRaise;

/// Padded windows that cover every token. Each matrix is `int32`, with a row for each window.
#[pyclass(frozen, module = "pourback")]
pub struct Windows {
    /// The ids, with special tokens and padding.
    #[pyo3(get)]
    input_ids: Py<PyAny>,
    /// 0 for padding, and else 1.
    #[pyo3(get)]
    attention_mask: Py<PyAny>,
    /// For pairs, which text each token belongs to. Otherwise `None`.
    #[pyo3(get)]
    token_type_ids: Option<Py<PyAny>>,
    /// As in `Encoded`, with zeros for padding. It is `None` if the texts have no offsets.
    #[pyo3(get)]
    offsets: Option<Py<PyAny>>,
    /// As in `Encoded`, with -1 for padding. It is `None` if the texts have no offsets.
    #[pyo3(get)]
    word_ids: Option<Py<PyAny>>,
    /// The text or the pair that each window is of, as `int64`.
    #[pyo3(get)]
    window_rows: Py<PyAny>,
    shape: [usize; 2],
    layout: text::Windows,
    texts: Arc<text::Encoded>,
}

impl Windows {
    pub(super) fn cut(
        py: Python<'_>,
        first: &Encoded,
        second: Option<&Encoded>,
        len: usize,
        stride: usize,
    ) -> PyResult<Self> {
        let (texts, vocabulary) = (first.tokens.clone(), &first.vocabulary);
        let is_foreign = |other: &Encoded| {
            (other.vocabulary.len(), other.vocabulary.specials()) != (vocabulary.len(), vocabulary.specials())
        };
        if second.is_some_and(is_foreign) {
            return Err(PyValueError::new_err("the texts of a pair need the same tokenizer"));
        }
        let layout = text::Windows::new(len, stride, vocabulary.specials()).or_raise()?;
        let cut = py.detach(|| match second {
            Some(second) => layout.cut_pairs(&texts, &second.tokens),
            None => layout.cut(&texts),
        });
        let Windowed { input_ids, attention_mask, token_type_ids, offsets, word_ids, rows, .. } =
            cut.or_raise()?;
        let (shape, has_offsets) = ([rows.len(), len], texts.want.offsets);
        let shaped =
            |values: NDArray, shape: &[usize]| to_numpy(py, signed(values, shape)?).map(Bound::unbind);
        let rows = NDArray::from_vec(rows.into_iter().map(|row| row as i64).collect());
        Ok(Self {
            input_ids: shaped(input_ids.into(), &shape)?,
            attention_mask: shaped(attention_mask.into(), &shape)?,
            token_type_ids: second.map(|_| shaped(token_type_ids.into(), &shape)).transpose()?,
            offsets: has_offsets
                .then(|| shaped(offsets.into_flattened().into(), &[shape[0], len, 2]))
                .transpose()?,
            word_ids: has_offsets.then(|| shaped(word_ids.into(), &shape)).transpose()?,
            window_rows: to_numpy(py, rows)?.unbind(),
            shape,
            layout,
            texts,
        })
    }

    fn labels(&self, labels: &Bound<'_, PyAny>, shape: &[usize]) -> PyResult<NDArray> {
        if self.token_type_ids.is_some() {
            return Err(PyValueError::new_err(
                "labels are for the windows of single texts, and these are of pairs",
            ));
        }
        let labels = integers(labels, "labels")?;
        if labels.shape() != shape {
            let found = labels.shape();
            return Err(PyValueError::new_err(format!(
                "expected labels of shape {shape:?}, found {found:?}"
            )));
        }
        Ok(labels)
    }
}

#[pymethods]
impl Windows {
    /// Lays out a label for each token of the texts like `input_ids`, with -100 for special tokens and padding.
    fn spread<'py>(&self, token_labels: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, labels) = (token_labels.py(), self.labels(token_labels, &[self.texts.ids.len()])?);
        let spread = py.detach(|| {
            NDArray::from_vec(self.layout.spread(&labels.values()?, &self.texts, IGNORED))
                .reshape(&self.shape)
        });
        to_numpy(py, spread.or_raise()?)
    }

    /// The way back from `spread`. Each token has its label from the window in which it is furthest from a cut.
    fn join<'py>(&self, window_labels: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, labels) = (window_labels.py(), self.labels(window_labels, &self.shape)?);
        let joined = py.detach(|| self.layout.join_all(&labels.values()?, &self.texts, IGNORED));
        to_numpy(py, NDArray::from_vec(joined.or_raise()?))
    }

    fn __len__(&self) -> usize {
        self.shape[0]
    }

    fn __repr__(&self) -> String {
        format!("<Windows: {} of {} tokens>", self.shape[0], self.shape[1])
    }
}
