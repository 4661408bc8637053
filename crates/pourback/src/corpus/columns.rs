//! The text columns of a table as tokens, in place of being carried.

use std::io::Write;
use std::ops::Range;

use pourback_core::{DType, NDArray, SharedText, Span, string_from_utf8};
use pourback_io::checksum;
use pourback_io::pack::{Packer, Unpacker};
use pourback_ops::spelling::MissingWords;
use pourback_text::{Encoder, Residual, Text, Vocabulary, Want};
use serde::{Deserialize, Serialize};

use super::stored::{names, pack_residual, unpack_residual};
use super::write::{TensorFile, as_i32, as_i64};
use super::{TextTensor, vocabulary};
use crate::Result;
use crate::mapping::Mapping;
use crate::residual::damaged;
use crate::store::{Staged, Store};
use crate::tensors::NpyFile;

/// What a table's manifest says about its tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tokenized {
    pub vocabulary_checksum: u64,
    pub columns: Vec<TextColumn>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TextColumn {
    /// Its place in the file.
    pub index: usize,
    /// Its place in the fit, which names its tensors.
    pub position: usize,
    /// How many ids it has, once it is written.
    pub ids: usize,
}

impl TextColumn {
    pub fn name(&self) -> String {
        format!("text_{}_ids", self.position)
    }

    /// Its ids and their row splits, in a table of so many rows.
    fn tensors(&self, rows: usize) -> [TextTensor; 2] {
        let splits = format!("{}_{}", self.name(), names::ROW_SPLITS);
        [(self.name(), DType::I32, self.ids), (splits, DType::I64, rows + 1)]
            .map(|(name, dtype, len)| TextTensor { name, dtype, shape: vec![len] })
    }
}

impl Tokenized {
    /// The prose among the columns of a file, if there is any and a tokenizer.
    pub fn of(mapping: &Mapping, tokenizer: Option<&Encoder>) -> Result<Option<Self>> {
        let mut columns = Vec::new();
        for (index, (column, &position)) in mapping.columns.iter().zip(&mapping.fitted).enumerate() {
            if let Some(position) = position
                && column.is_prose()
            {
                columns.push(TextColumn { index, position, ids: 0 });
            }
        }
        let Some(encoder) = tokenizer.filter(|_| !columns.is_empty()) else { return Ok(None) };
        Ok(Some(Self {
            vocabulary_checksum: checksum(&vocabulary::to_bytes(encoder.vocabulary())?),
            columns,
        }))
    }

    /// The names of the files that it adds to a folder.
    pub fn file_names(&self) -> impl Iterator<Item = String> {
        let tensors = self.columns.iter().flat_map(|column| column.tensors(0));
        tensors.map(|tensor| tensor.file_name()).chain([vocabulary::FILE_NAME.into()])
    }

    pub fn create(&self, folder: &Staged, vocabulary: &Vocabulary) -> Result<Vec<[TensorFile; 2]>> {
        folder.create_file(vocabulary::FILE_NAME)?.write_all(&vocabulary::to_bytes(vocabulary)?)?;
        let create = |[ids, splits]: [TextTensor; 2]| {
            Ok([TensorFile::create(folder, &ids)?, TensorFile::create(folder, &splits)?])
        };
        self.columns.iter().map(|column| create(column.tensors(0))).collect()
    }

    pub fn open(&self, folder: &Store, rows: u64) -> Result<TextFiles> {
        let open = |tensor: TextTensor| {
            Ok((NpyFile::open_poured(folder, &tensor.file_name(), tensor.dtype, &tensor.shape)?, tensor.name))
        };
        let files = self
            .columns
            .iter()
            .flat_map(|column| column.tensors(rows as usize))
            .map(open)
            .collect::<Result<_>>()?;
        Ok(TextFiles { vocabulary: vocabulary::read(folder, self.vocabulary_checksum)?, files })
    }
}

/// What pump needs of a column's block, besides its tensors.
#[derive(Debug, Clone)]
pub(crate) struct KeptText {
    /// Of its ids and of its row splits.
    checksums: [u64; 2],
    residual: Residual,
}

impl KeptText {
    /// Tokenizes cells, and gives their ids and row splits too. A missing cell has only the special tokens.
    pub fn pour(cells: &NDArray, encoder: &Encoder, na: &MissingWords) -> Result<(Self, [NDArray; 2])> {
        let cells = cells.strings()?;
        let text = |(span, cell): (&Span, &str)| match na.contains(cell) {
            true => Text::within(cells.text(), span.range().start..span.range().start, cell.len()),
            false => Text::within(cells.text(), span.range(), 0),
        };
        let want = Want { residual: true, ..Want::IDS };
        let mut encoded = encoder.encode_block(cells.spans().iter().zip(cells.iter()).map(text), want)?;
        let (ids, splits) = (as_i32(encoded.ids)?, as_i64(&encoded.row_splits[1..], 0));
        let checksums = [checksum(&ids.to_bytes()?), checksum(&splits.to_bytes()?)];
        Ok((Self { checksums, residual: encoded.residuals.pop().unwrap_or_default() }, [ids, splits]))
    }

    pub fn pack(self, packer: &mut Packer) -> Result<()> {
        self.checksums.into_iter().for_each(|checksum| packer.number(checksum));
        pack_residual(self.residual, packer)
    }

    pub fn unpack(unpacker: &mut Unpacker<'_>) -> Result<Self> {
        Ok(Self { checksums: [unpacker.number()?, unpacker.number()?], residual: unpack_residual(unpacker)? })
    }
}

/// The open tensors of a table's text columns.
pub(crate) struct TextFiles {
    vocabulary: Vocabulary,
    /// The ids and then the row splits of each column, with their names.
    pub files: Vec<(NpyFile, String)>,
}

impl TextFiles {
    /// The cells in `rows` of the text column that has this place among them.
    pub fn cells(&self, place: usize, rows: Range<usize>, kept: &KeptText) -> Result<NDArray> {
        let [(ids, _), (splits, _)] = &self.files.as_chunks().0[place];
        let [of_ids, of_splits] = kept.checksums;
        let (tokens, ends) = splits.checked_splits(rows, None, of_splits)?;
        let ids = ids.checked_rows(tokens, DType::I32, of_ids)?.reinterpret(DType::U32)?;
        let (ids, ends) = (ids.values::<u32>()?, ends.values::<i64>()?);
        let rows = super::inner_rows(&ends, self.vocabulary.specials());
        let restored =
            kept.residual.restore(rows.map(|row| ids.get(row).unwrap_or_default()), &self.vocabulary)?;
        let spans = restored.rows().map(Span::new).collect();
        let text = string_from_utf8(restored.bytes).map_err(|_| damaged("it gives no UTF-8"))?;
        Ok(NDArray::from_spans(SharedText::new(text)?, spans)?)
    }
}
