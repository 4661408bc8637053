//! Writes a dictionary of strings to Parquet as it is. The `parquet` crate would put its values in order of appearance
//! and drop the unused ones, which changes what ordered categories mean.

use std::error::Error;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::columns::values_of;
use super::whole::are_same;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(super) fn takes(field: &Field) -> bool {
    matches!(field.data_type(), DataType::Dictionary(_, values) if values.is_string())
}

/// A column's part of a row group: a page for its dictionary, and one for each batch.
pub(super) struct Chunk {
    column: ColumnDescPtr,
    pages: TrackedWrite<Vec<u8>>,
    /// Its values, and where the page after theirs starts.
    dictionary: Option<(ArrayRef, usize)>,
    rows: usize,
    uncompressed_bytes: usize,
}

impl Chunk {
    pub fn new(column: ColumnDescPtr) -> Self {
        Self {
            column,
            pages: TrackedWrite::new(Vec::new()),
            dictionary: None,
            rows: 0,
            uncompressed_bytes: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.pages.bytes_written()
    }

    /// Whether these rows have its dictionary.
    pub fn accepts(&self, rows: &ArrayRef) -> bool {
        self.dictionary.as_ref().is_none_or(|(own, _)| are_same(own, rows.as_any_dictionary().values()))
    }

    pub fn add(&mut self, rows: &ArrayRef) -> Result<()> {
        let (keyed, nulls) = (rows.as_any_dictionary(), rows.logical_nulls());
        if self.dictionary.is_none() {
            self.add_dictionary(keyed.values())?;
        }
        let is_valid = |row: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let mut page = Vec::new();
        if self.column.max_def_level() > 0 {
            let mut bits = vec![0; rows.len().div_ceil(8)];
            (0..rows.len()).for_each(|row| bits[row / 8] |= u8::from(is_valid(row)) << (row % 8));
            let levels = bit_packed(&bits, 1);
            page.extend(u32::try_from(levels.len())?.to_le_bytes().into_iter().chain(levels));
        }
        let width = keyed.values().len().bit_width().div_ceil(8).max(1) as usize;
        let keys = if keyed.values().is_empty() { Vec::new() } else { keyed.normalized_keys() };
        let valid_keys = keys.into_iter().enumerate().filter(|&(row, _)| is_valid(row));
        let keys = Vec::from_iter(valid_keys.flat_map(|(_, key)| key.to_le_bytes().into_iter().take(width)));
        page.push(8 * width as u8);
        page.extend(bit_packed(&keys, 8 * width));

        self.rows += rows.len();
        let num_values = rows.len().try_into()?;
        self.add_page(&page, |buf| Page::DataPage {
            buf,
            num_values,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })
    }

    fn add_dictionary(&mut self, values: &ArrayRef) -> Result<()> {
        let (strings, mut page) = (values_of(values)?.values, Vec::new());
        for string in strings.strings()?.iter() {
            page.extend(u32::try_from(string.len())?.to_le_bytes().into_iter().chain(string.bytes()));
        }
        let num_values = values.len().try_into()?;
        self.add_page(&page, |buf| Page::DictionaryPage {
            buf,
            num_values,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        })?;
        self.dictionary = Some((values.clone(), self.bytes()));
        Ok(())
    }

    fn add_page(&mut self, content: &[u8], page: impl FnOnce(Bytes) -> Page) -> Result<()> {
        let page = page(snap::raw::Encoder::new().compress_vec(content)?.into());
        let written = SerializedPageWriter::new(&mut self.pages)
            .write_page(CompressedPage::new(page, content.len()))?;
        self.uncompressed_bytes += written.uncompressed_size;
        Ok(())
    }

    /// Its bytes, and what the row group is to say of them.
    pub fn finish(self) -> Result<(Bytes, ColumnCloseResult)> {
        let bytes = Bytes::from(self.pages.into_inner()?);
        let metadata = ColumnChunkMetaData::builder(self.column)
            .set_compression(Compression::SNAPPY)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
            .set_num_values(self.rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(self.uncompressed_bytes as i64)
            .set_dictionary_page_offset(Some(0))
            .set_data_page_offset(self.dictionary.map_or(0, |(_, end)| end as i64))
            .build()?;
        let (bytes_written, rows_written) = (bytes.len() as u64, self.rows as u64);
        let (bloom_filter, column_index, offset_index) = (None, None, None);
        Ok((
            bytes,
            ColumnCloseResult {
                bytes_written,
                rows_written,
                metadata,
                bloom_filter,
                column_index,
                offset_index,
            },
        ))
    }
}

/// Values of so many `bits` as runs of groups of eight, each short enough for a header of one byte.
fn bit_packed(values: &[u8], bits: usize) -> Vec<u8> {
    const MOST_GROUPS: usize = 63;
    let mut runs = Vec::new();
    for run in values.chunks(MOST_GROUPS * bits) {
        let groups = run.len().div_ceil(bits);
        runs.push((groups << 1 | 1) as u8);
        runs.extend(run);
        runs.resize(runs.len() + groups * bits - run.len(), 0);
    }
    runs
}
