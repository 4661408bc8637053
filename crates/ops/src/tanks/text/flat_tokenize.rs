use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{Backend, DType, Mask, NDArray, Ragged, shape_len};
use serde::{Deserialize, Serialize};

use super::{AnyTokenizer, diffs, tokens};
use crate::tanks::{narrowed, require_strings};
use crate::value::arrays;
use crate::{
    Back, Error, Extent, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Values, WayBack, extents,
};

/// The tokens of all strings in one vector, neither padded nor cut. The tube `ids` gives each its string's id.
///
/// Each string's count of tokens is kept, with the ids of those that have none and the edits as in `tokenize`.
/// Decode joins each run of equal ids into a string.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct FlatTokenize {
    /// As in `tokenize`.
    pub tokenizer: AnyTokenizer,
    /// What the way back puts between tokens.
    pub detokenizer: String,
}

impl FlatTokenize {
    /// Gives every token of each string.
    pub fn new(tokenizer: AnyTokenizer, detokenizer: &str) -> Self {
        Self { tokenizer, detokenizer: detokenizer.into() }
    }

    fn join(&self, tokens: &Ragged, backend: &dyn Backend) -> Result<NDArray> {
        tokens::join(tokens.values(), &tokens::rows_of(tokens), &self.detokenizer, backend)
    }
}

fn empty_rows(tokens: &Ragged) -> Mask {
    Mask::from(&Vec::from_iter(tokens.row_lengths().map(|count| count == 0))[..])
}

/// The length of each run of ids with the same bits, in a shape with these extents.
fn runs(ids: &NDArray, extents: &[Extent]) -> Result<NDArray> {
    fn lengths<T: PartialEq>(ids: &[T]) -> Vec<u64> {
        ids.chunk_by(T::eq).map(|run| run.len() as u64).collect()
    }
    let lengths = match ids.dtype() {
        DType::Str => lengths(&Vec::from_iter(ids.strings()?.iter())),
        _ => lengths(&ids.to_words()?.values::<i64>()?),
    };
    let shape = extents::settle(extents, lengths.len()).filter(|shape| shape_len(shape) == Ok(lengths.len()));
    Ok(NDArray::from_vec(lengths).reshape(&shape.ok_or(Error::NeedsResidual)?)?)
}

impl Tank for FlatTokenize {
    fn name(&self) -> &str {
        "flat_tokenize"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["strings", "ids"]).tubes(["target", "ids"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let shape = require_strings(inputs[0], "strings")?;
        let (dtype, of_ids) = inputs[1].require_rank("ids", 0)?;
        if extents::agree(shape, of_ids) {
            Ok(vec![Type::vector(DType::Str), Type::vector(dtype)])
        } else {
            Err(Error::slot("ids", format!("the shape of {}", inputs[0]), inputs[1]))
        }
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        forth.check(self)?;
        let (strings, ids, backend) = (forth.dense(0)?, forth.dense(1)?.flatten()?, forth.backend);
        let tokens = tokens::split(&strings, &self.tokenizer, usize::MAX, backend)?;
        let counts = Vec::from_iter(tokens.row_lengths());
        let owners = counts.iter().enumerate().flat_map(|(row, &count)| std::iter::repeat_n(row, count));
        forth.kept.push(narrowed(extents::to_array(&counts))?.reshape(strings.shape())?);
        forth.kept.push(empty_rows(&tokens).select(&ids, backend)?);
        forth.kept.extend(diffs::record(&self.join(&tokens, backend)?, &strings, backend)?);
        arrays([tokens.into_parts().0, ids.take_rows_on(&Vec::from_iter(owners), backend)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, backend) = (back.output(0)?, back.backend);
        let ids = back.output(1)?.cast(back.input_type(1)?.0)?;
        Error::check_count("ids", target.len(), ids.len())?;
        let (counts, unused_ids, diffs) = match back.kept {
            Some([counts, unused_ids, diffs @ ..]) => {
                (counts.cast(DType::U64)?, unused_ids.clone(), Some(diffs))
            }
            Some(_) => return Err(Error::WrongResidual),
            None => (runs(&ids, back.input_type(0)?.1)?, ids.slice_axis(0, 0..0)?, None),
        };
        let tokens = Ragged::from_row_lengths(target.clone(), extents::from_array(&counts)?)
            .map_err(|_| Error::WrongResidual)?;
        let firsts = tokens::rows_of(&tokens).into_iter().filter_map(|mut row| row.next());
        let used_ids = ids.take_rows_on(&Vec::from_iter(firsts), backend)?;
        arrays([
            diffs::apply(self.join(&tokens, backend)?, diffs, backend)?.reshape(counts.shape())?,
            empty_rows(&tokens).merge(&unused_ids, &used_ids, backend)?.reshape(counts.shape())?,
        ])
    }
}
