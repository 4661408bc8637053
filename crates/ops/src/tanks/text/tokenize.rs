//! The tanks that give each string a row of tokens of one length.

use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{Backend, DType, NDArray, Span, memory, shape_len};
use serde::{Deserialize, Serialize};

use super::{AnyTokenizer, diffs, tasks, tokens};
use crate::error::ensure;
use crate::tanks::multi::{by_selector, check_selector};
use crate::tanks::{joined, require_strings};
use crate::value::arrays;
use crate::{
    Back, Error, Fidelity, Forth, Kept, Operand, Ports, Result, Tank, Type, Values, WayBack, corrections,
};

/// Cuts each string into tokens, along a new last axis that is filled up with empty strings.
///
/// Empty tokens keep their place. Decode joins each row up to its last token that is not empty. The edits from that
/// to the string are kept, with any tail that was cut off.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Tokenize {
    /// `"white_space"`, `"characters"`, `"unicode_words"`, `{"separator": {"separator": ",", "keeps_empty": true}}`,
    /// `{"pattern": REGEX}` for its matches, or `{"custom": NAME}` for one in the registry.
    pub tokenizer: AnyTokenizer,
    /// What the way back puts between tokens.
    pub detokenizer: String,
    /// The extent of the new axis. Later tokens are cut off.
    pub max_len: usize,
}

impl Tokenize {
    /// Gives the first `max_len` tokens of each string.
    pub fn new(tokenizer: AnyTokenizer, detokenizer: &str, max_len: usize) -> Self {
        Self { tokenizer, detokenizer: detokenizer.into(), max_len }
    }

    fn pour(&self, strings: &NDArray, kept: &mut Kept, backend: &dyn Backend) -> Result<NDArray> {
        let shape = joined(strings.shape(), &[self.max_len]);
        let mut cells = memory::zeroed::<Span>(shape_len(&shape)?)?;
        let tokens = tokens::split(strings, &self.tokenizer, self.max_len, backend)?;
        let names = tokens.values().strings()?;
        for (cells, row) in cells.chunks_mut(self.max_len.max(1)).zip(tokens::rows_of(&tokens)) {
            cells[..row.len()].copy_from_slice(&names.spans()[row]);
        }
        let target = NDArray::from_spans(tasks::text_of(tokens.values()), cells)?.reshape(&shape)?;
        *kept = diffs::record(&self.restore(&target, None, backend)?, strings, backend)?;
        Ok(target)
    }

    fn restore(&self, target: &NDArray, kept: Option<&[NDArray]>, backend: &dyn Backend) -> Result<NDArray> {
        let (&width, shape) = target.shape().split_last().ok_or(Error::NotGiven)?;
        let cells = target.strings()?;
        let without_padding = |start: usize| {
            let last = cells.spans()[start..start + width].iter().rposition(|cell| !cell.is_empty());
            start..start + last.map_or(0, |last| last + 1)
        };
        let rows = Vec::from_iter((0..shape_len(shape)?).map(|row| without_padding(row * width)));
        diffs::apply(tokens::join(target, &rows, &self.detokenizer, backend)?.reshape(shape)?, kept, backend)
    }
}

fn rows_of_tokens(strings: &Type, max_len: usize) -> Result<Vec<Type>> {
    Ok(vec![Type::new(DType::Str, joined(require_strings(strings, "strings")?, &[Some(max_len)]))])
}

impl Tank for Tokenize {
    fn name(&self) -> &str {
        "tokenize"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["strings"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        rows_of_tokens(inputs[0], self.max_len)
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        arrays([self.pour(&forth.dense(0)?, forth.kept, forth.backend)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([self.restore(back.output(0)?, back.kept, back.backend)?])
    }
}

/// `tokenize`, with the tokenizer that `selector` chooses for each string. An unknown key is an error.
///
/// The selector passes through, and the edits are kept as in `tokenize`.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct MultiTokenize {
    /// A vector of the values that `selector` may have.
    pub keys: NDArray,
    /// A tokenizer for each key.
    pub tokenizers: Vec<AnyTokenizer>,
    /// For each key, what the way back puts between tokens.
    pub detokenizers: Vec<String>,
    /// The extent of the new axis.
    pub max_len: usize,
}

impl MultiTokenize {
    fn of_key(&self, key: usize) -> Tokenize {
        Tokenize::new(self.tokenizers[key].clone(), &self.detokenizers[key], self.max_len)
    }
}

impl Tank for MultiTokenize {
    fn name(&self) -> &str {
        "multi_tokenize"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["strings", "selector"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let types = rows_of_tokens(inputs[0], self.max_len)?;
        ensure(self.detokenizers.len() == self.tokenizers.len(), "each tokenizer needs a detokenizer")?;
        check_selector(inputs[0], inputs[1], &self.keys, self.tokenizers.len()).map(|()| types)
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::first(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (mut each, row, backend) = (vec![Kept::new(); self.keys.len()], [self.max_len], forth.backend);
        let pour = |key: usize, strings| self.of_key(key).pour(&strings, &mut each[key], backend);
        let target =
            by_selector(forth.input(0)?, forth.input(1)?, &self.keys, (DType::Str, &row), backend, pour)?;
        *forth.kept = corrections::join(each);
        arrays([target])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let each = corrections::split(back.kept.unwrap_or_default(), self.keys.len())?;
        let backend = back.backend;
        let restore = |key: usize, tokens| self.of_key(key).restore(&tokens, Some(each[key]), backend);
        arrays([by_selector(
            back.output(0)?,
            back.passed(1)?,
            &self.keys,
            (DType::Str, &[]),
            backend,
            restore,
        )?])
    }
}
