//! Tokenizers.

mod encoded;
mod labels;
mod windows;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pourback::text::{Encoder, LoadOptions, Source, Want};
use pourback_core::{DType, NDArray, try_map};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString, PyType};

pub use self::encoded::Encoded;
pub use self::windows::Windows;
use crate::arrays::integers;
use crate::error::OrRaise;
use crate::job;

/// The files of a tokenizer with their text, and its options.
type Pickled = (Vec<(PathBuf, String)>, Option<bool>, bool, bool);

/// A lossless tokenizer, whose ids are those of Hugging Face's `tokenizers`.
///
/// `name` is a `tokenizer.json`, a `vocab.txt`, a folder with either, or a model on the Hugging Face Hub. A
/// `vocab.txt` needs `lowercase`, unless a `tokenizer_config.json` lies beside it. With `parse_special`, `[SEP]` and
/// the like in a text are those tokens. `whole_texts` passes over the truncation and padding that the file sets.
///
/// Threads can share one. Its pickle holds its files, so it works on another machine too.
#[pyclass(frozen, module = "pourback")]
pub struct Tokenizer {
    encoder: Encoder,
    source: Source,
    options: LoadOptions,
}

impl Tokenizer {
    /// What runs it.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    fn load(source: Source, options: LoadOptions) -> pourback::text::Result<Self> {
        Ok(Self { encoder: source.load(options)?, source, options })
    }
}

#[pymethods]
impl Tokenizer {
    #[new]
    #[pyo3(signature = (name, *, lowercase=None, parse_special=false, whole_texts=false))]
    fn new(
        py: Python<'_>,
        name: PathBuf,
        lowercase: Option<bool>,
        parse_special: bool,
        whole_texts: bool,
    ) -> PyResult<Self> {
        let options = LoadOptions { lowercase, parse_special, ignore_lengths: whole_texts };
        py.detach(|| Self::load(Source::from_files(Source::find(name)?.files()?), options)).or_raise()
    }

    /// Tokenizes one string, or many side by side.
    ///
    /// `specials` puts the special tokens around each text. `offsets` adds offsets and word ids, which labels need.
    /// `residual` keeps what `Encoded.pump` needs to give the exact texts back.
    #[pyo3(signature = (texts, *, specials=true, offsets=false, residual=true, threads=None))]
    fn encode(
        &self,
        texts: &Bound<'_, PyAny>,
        specials: bool,
        offsets: bool,
        residual: bool,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Encoded> {
        let (py, want) = (texts.py(), Want { specials, offsets, residual });
        let encoded = if let Ok(text) = texts.cast::<PyString>() {
            let text = text.to_str()?;
            py.detach(|| self.encoder.encode(text, want)).or_raise()?
        } else {
            let texts = strings(texts, "text")?;
            job::run_checking(py, threads, |check, backend| {
                self.encoder.encode_batch_checking(&texts, want, backend, check)
            })?
        };
        Ok(Encoded::new(encoded, self.encoder.vocabulary(), None))
    }

    /// Tokenizes a text that is already a list of words, or many such lists.
    ///
    /// Word ids are places in the list, and offsets count from the start of each word. There is no residual.
    #[pyo3(signature = (words, *, specials=true, threads=None))]
    fn encode_words(
        &self,
        words: &Bound<'_, PyAny>,
        specials: bool,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Encoded> {
        let not_split =
            || PyTypeError::new_err("expected a list of words, but found a str. `encode` takes those");
        if words.is_instance_of::<PyString>() {
            return Err(not_split());
        }
        let mut texts = words.try_iter()?.collect::<PyResult<Vec<_>>>()?;
        if texts.first().is_some_and(Bound::is_instance_of::<PyString>) {
            texts = vec![PyList::new(words.py(), texts)?.into_any()];
        }
        let words_of = |text: &Bound<'_, PyAny>| match text.is_instance_of::<PyString>() {
            true => Err(not_split()),
            false => strings(text, "word"),
        };
        let texts = texts.iter().map(words_of).collect::<PyResult<Vec<_>>>()?;
        let encoded = job::run_checking(words.py(), threads, |check, backend| {
            let texts =
                Vec::from_iter(texts.iter().map(|words| Vec::from_iter(words.iter().map(|word| &**word))));
            self.encoder.encode_word_lists(&texts, specials, backend, check)
        })?;
        Ok(Encoded::new(encoded, self.encoder.vocabulary(), Some(texts.iter().map(Vec::len).collect())))
    }

    /// The nearest text to ids that have no residual, such as a model's.
    ///
    /// A vector gives one string, and a matrix, a `Ragged` or an `Encoded` gives one for each row. Padding, -100 and
    /// the special tokens around a text are left out.
    #[pyo3(signature = (ids, *, threads=None))]
    fn decode<'py>(
        &self,
        ids: &Bound<'py, PyAny>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        /// Enough rows for a task to be worth a thread.
        const ROWS: usize = 256;
        let (py, vocabulary) = (ids.py(), self.encoder.vocabulary());
        if !labels::has_rows(ids)? {
            let ids = labels::vector(integers(ids, "ids")?, "ids")?;
            let ids = ids.values().or_raise()?;
            return Ok(
                PyString::new(py, &py.detach(|| vocabulary.decode_signed(&ids)).or_raise()?).into_any()
            );
        }
        let ids = labels::Rows::of(ids, "ids")?;
        let blocks = job::run_checking(py, threads, |check, backend| {
            let decode = |rows: &[&[i64]]| {
                check()?;
                Ok(rows.iter().map(|row| vocabulary.decode_signed(row)).collect::<Result<Vec<_>, _>>()?)
            };
            ids.with(|rows| try_map(backend, rows.chunks(ROWS), decode))
        })?;
        Ok(PyList::new(py, Vec::from_iter(blocks.iter().flatten()))?.into_any())
    }

    /// The name of each token, in the order of the ids.
    fn vocabulary(&self) -> Vec<&str> {
        self.encoder.vocabulary().names().collect()
    }

    /// The id of padding, or `None`. Windows are then padded with 0.
    #[getter]
    fn pad_id(&self) -> Option<u32> {
        self.encoder.vocabulary().specials().pad
    }

    /// The id that hides a token from a model, or `None`.
    #[getter]
    fn mask_id(&self) -> Option<u32> {
        self.encoder.vocabulary().specials().mask
    }

    fn __len__(&self) -> usize {
        self.encoder.vocabulary().len()
    }

    fn __repr__(&self) -> String {
        format!("<Tokenizer of {} tokens>", self.__len__())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (Pickled,))> {
        let Self { source, options, .. } = this.get();
        let pickled =
            (source.files().or_raise()?, options.lowercase, options.parse_special, options.ignore_lengths);
        Ok((this.get_type().getattr("_unpickle")?, (pickled,)))
    }

    #[classmethod]
    fn _unpickle(class: &Bound<'_, PyType>, pickled: Pickled) -> PyResult<Self> {
        let (files, lowercase, parse_special, ignore_lengths) = pickled;
        let options = LoadOptions { lowercase, parse_special, ignore_lengths };
        class.py().detach(|| Self::load(Source::from_files(files), options)).or_raise()
    }
}

/// The UTF-8 that each string has already, or makes once and keeps.
fn strings(items: &Bound<'_, PyAny>, what: &str) -> PyResult<Vec<PyBackedStr>> {
    let mut strings = Vec::with_capacity(items.cast::<PyList>().map_or(0, PyListMethods::len));
    for item in items.try_iter()? {
        let (item, place) = (item?, strings.len());
        if !item.is_instance_of::<PyString>() {
            let found = item.get_type().name()?;
            return Err(PyTypeError::new_err(format!("{what} {place} must be a str, not {found}")));
        }
        let invalid = |cause| PyValueError::new_err(format!("{what} {place} is not valid Unicode: {cause}"));
        strings.push(PyBackedStr::try_from(item.cast_into::<PyString>()?).map_err(invalid)?);
    }
    Ok(strings)
}

/// Ids and offsets as `i32`, as the command writes them and as PyTorch takes them. They are far below 2³¹.
fn signed(array: NDArray, shape: &[usize]) -> PyResult<NDArray> {
    array.reinterpret(DType::I32).and_then(|array| array.reshape(shape)).or_raise()
}
