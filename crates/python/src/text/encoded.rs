//! The tokens of some texts.

use std::sync::{Arc, OnceLock};

use pourback::text::{self, Vocabulary};
use pourback_core::{NDArray, Number};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::labels::{self, Rows};
use super::{Windows, signed};
use crate::arrays::{integers, to_numpy};
use crate::error::OrRaise;
use crate::files::{Ragged, each_row, place};

/// The tokens of some texts, one text after another. Its arrays are read-only views.
///
/// `len` is the number of texts, and `encoded[i]` the ids of one.
#[pyclass(frozen, sequence, module = "pourback")]
pub struct Encoded {
    pub(super) tokens: Arc<text::Encoded>,
    pub(super) vocabulary: Vocabulary,
    /// How many words each text was given as, of which the last may have no token.
    word_counts: Option<Vec<usize>>,
    /// The row splits as `i64`, made once since a loop may ask for them for each text.
    splits: OnceLock<NDArray>,
}

/// One vector of the tokens, for NumPy to keep.
struct Part<T>(Arc<text::Encoded>, fn(&text::Encoded) -> &[T]);

impl<T> AsRef<[T]> for Part<T> {
    fn as_ref(&self) -> &[T] {
        self.1(&self.0)
    }
}

impl Encoded {
    pub(super) fn new(
        tokens: text::Encoded,
        vocabulary: &Vocabulary,
        word_counts: Option<Vec<usize>>,
    ) -> Self {
        Self { tokens: tokens.into(), vocabulary: vocabulary.clone(), word_counts, splits: OnceLock::new() }
    }

    fn view<T: Number>(&self, part: fn(&text::Encoded) -> &[T], row: &[usize]) -> PyResult<NDArray> {
        let shape = [&[self.tokens.ids.len()], row].concat();
        signed(NDArray::from_owner(Part(self.tokens.clone(), part)), &shape)
    }

    fn word_counts(&self) -> text::Result<Vec<usize>> {
        self.word_counts.clone().map_or_else(|| self.tokens.word_counts(), Ok)
    }

    fn need_offsets(&self) -> PyResult<()> {
        let lacking = || PyValueError::new_err("the texts were encoded without offsets. Give offsets=True");
        self.tokens.want.offsets.then_some(()).ok_or_else(lacking)
    }
}

#[pymethods]
impl Encoded {
    /// The id of each token, as `int32`.
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_numpy(py, self.view(|tokens| &tokens.ids, &[])?)
    }

    /// Where the tokens of each text start, and where those of the last end, as `int64`.
    #[getter]
    fn row_splits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let splits = self.splits.get_or_init(|| {
            NDArray::from_vec(self.tokens.row_splits.iter().map(|&split| split as i64).collect())
        });
        to_numpy(py, splits.clone())
    }

    /// The start and end of each token, so that `text[start:end]` is what it stands for. A special one has zeros.
    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.need_offsets()?;
        to_numpy(py, self.view(|tokens| tokens.offsets.as_flattened(), &[2])?)
    }

    /// The word of its text that each token is a piece of, or -1 for a special token.
    #[getter]
    fn word_ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.need_offsets()?;
        to_numpy(py, self.view(|tokens| &tokens.word_ids, &[])?)
    }

    /// The names of the tokens of one text, such as `##ing`.
    #[pyo3(signature = (row=0))]
    fn tokens(&self, row: isize) -> PyResult<Vec<Option<&str>>> {
        let splits = &self.tokens.row_splits[place(row, self.__len__())?..];
        Ok(self.tokens.ids[splits[0]..splits[1]].iter().map(|&id| self.vocabulary.name(id)).collect())
    }

    /// The texts, exactly as they were.
    fn pump(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        py.detach(|| self.tokens.pump(&self.vocabulary)).or_raise()
    }

    /// Cuts each text into padded windows of `max_len` tokens, special ones included, which overlap by `stride`.
    ///
    /// With `second`, which has as many texts, each window has the whole of one of these texts, such as a question,
    /// and then a part of the second text.
    #[pyo3(signature = (max_len, stride=0, *, second=None))]
    fn windows(
        &self,
        py: Python<'_>,
        max_len: usize,
        stride: usize,
        second: Option<&Bound<'_, Self>>,
    ) -> PyResult<Windows> {
        Windows::cut(py, self, second.map(Bound::get), max_len, stride)
    }

    /// A label for each token, given a row for each text with a label for each word.
    ///
    /// The first token of a word has its label, and all others have -100. For one text a vector will do.
    fn label_words<'py>(&self, word_labels: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.need_offsets()?;
        let (py, rows) = (word_labels.py(), Rows::of(word_labels, "labels")?);
        let labels = py.detach(|| rows.with(|rows| self.tokens.label_words(rows, &self.word_counts()?)));
        to_numpy(py, NDArray::from_vec(labels.or_raise()?))
    }

    /// The way back from `label_words`: a row for each text, in which each word has the label of its first token.
    ///
    /// A word that has no token has -100.
    fn word_labels(&self, token_labels: &Bound<'_, PyAny>) -> PyResult<Ragged> {
        self.need_offsets()?;
        let (py, labels) = (token_labels.py(), labels::vector(integers(token_labels, "labels")?, "labels")?);
        let rows = py.detach(|| -> text::Result<_> {
            let counts = self.word_counts()?;
            let labels = self.tokens.word_labels(&labels.values()?, &counts)?;
            Ok(pourback_core::Ragged::from_row_lengths(NDArray::from_vec(labels), counts)?)
        });
        let (values, splits) = rows.or_raise()?.into_parts();
        Ragged::from_parts(py, values, splits, None)
    }

    /// A label for each token, given a list of `(start, end, kind)` for each text.
    ///
    /// A label is a place in `names`, such as `["O", "B-PER", "I-PER"]`. Labels go to the first tokens of whole
    /// words, and all other tokens have -100. So a span grows to the words that it touches, and one that touches
    /// none is dropped.
    fn label_spans<'py>(&self, spans: &Bound<'py, PyAny>, names: Vec<String>) -> PyResult<Bound<'py, PyAny>> {
        self.need_offsets()?;
        let (py, tags) = (spans.py(), text::labels::Tags::new(names));
        let entities =
            spans.try_iter()?.map(|spans| labels::entities(&spans?, &tags)).collect::<PyResult<_>>()?;
        to_numpy(py, NDArray::from_vec(py.detach(|| self.tokens.label_entities(entities, &tags)).or_raise()?))
    }

    /// The way back from `label_spans`: a list of `(start, end, kind)` for each text. It needs the residual.
    fn spans<'py>(
        &self,
        token_labels: &Bound<'py, PyAny>,
        names: Vec<String>,
    ) -> PyResult<Bound<'py, PyList>> {
        self.need_offsets()?;
        let (py, tags) = (token_labels.py(), text::labels::Tags::new(names));
        let labels = labels::vector(integers(token_labels, "labels")?, "labels")?;
        let found =
            py.detach(|| self.tokens.entities(&labels.values()?, &tags, &self.vocabulary)).or_raise()?;
        let span =
            |entity: &text::labels::Entity| (entity.start, entity.end, &tags.kinds()[entity.kind as usize]);
        PyList::new(py, found.iter().map(|entities| Vec::from_iter(entities.iter().map(span))))
    }

    fn __len__(&self) -> usize {
        self.tokens.len()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, row: isize) -> PyResult<Bound<'py, PyAny>> {
        let splits = &self.tokens.row_splits[place(row, self.__len__())?..];
        to_numpy(py, self.view(|tokens| &tokens.ids, &[])?.slice_axis(0, splits[0]..splits[1]).or_raise()?)
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        each_row(this)
    }

    fn __repr__(&self) -> String {
        format!("<Encoded: {} texts, {} tokens>", self.__len__(), self.tokens.ids.len())
    }
}
