//! The bytes of a block of a column that its values do not give back. They must not grow with the rest of the table.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, RecordBatch, StringViewArray, UInt64Array, make_array};
use arrow_data::ArrayData;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::DataType;
use arrow_select::take::take;
use base64::prelude::{BASE64_STANDARD, Engine};
use pourback_core::NDArray;

use super::{Batch, arrow};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The dictionary that each column has in a table's first block. Later blocks that have the same store only their keys.
#[derive(Debug, Clone, Default)]
pub struct Dictionaries(Vec<Option<ArrayRef>>);

impl Dictionaries {
    /// Those of a first block.
    pub fn of(batch: &Batch) -> Self {
        let values = |column: &ArrayRef| Some(column.as_any_dictionary_opt()?.values().clone());
        Self(batch.0.columns().iter().map(values).collect())
    }

    /// The place of each column that has one, and that as text, to store.
    pub fn to_texts(&self) -> crate::Result<Vec<(usize, String)>> {
        let all = self.0.iter().enumerate().filter_map(|(column, values)| Some((column, values.as_ref()?)));
        arrow(|| all.map(|(column, values)| Ok((column, BASE64_STANDARD.encode(stream(values)?)))).collect())
    }

    /// The inverse of [`to_texts`](Self::to_texts), for a table of so many columns.
    pub fn from_texts(texts: &[(usize, String)], columns: usize) -> crate::Result<Self> {
        arrow(|| {
            let mut all = vec![None; columns];
            for (column, text) in texts {
                *all.get_mut(*column).ok_or("a dictionary has no column")? =
                    Some(unstream(&BASE64_STANDARD.decode(text)?)?);
            }
            Ok(Self(all))
        })
    }

    pub(super) fn get(&self, column: usize) -> Option<&ArrayRef> {
        self.0.get(column)?.as_ref()
    }
}

pub(super) fn to_bytes(column: &ArrayRef, known: Option<&ArrayRef>) -> Result<NDArray> {
    let stored = match column.as_any_dictionary_opt() {
        Some(own) if known.is_some_and(|known| are_same(own.values(), known)) => {
            make_array(own.keys().to_data())
        }
        None if has_views(&column.to_data()) => {
            let own_rows = take(column, &UInt64Array::from_iter_values(0..column.len() as u64), None)?;
            make_array(without_unused_bytes(own_rows.into_data())?)
        }
        _ => column.clone(),
    };
    Ok(NDArray::from_vec(stream(&stored)?))
}

/// The `picks` of the rows of a column of the type `own`, or all.
pub(super) fn from_bytes(
    bytes: &NDArray,
    picks: Option<Vec<usize>>,
    own: &DataType,
    known: Option<&ArrayRef>,
) -> Result<ArrayRef> {
    let mut column = unstream(&bytes.to_bytes()?)?;
    if let Some(values) = known.filter(|_| column.data_type().is_dictionary_key_type()) {
        column = with_dictionary(column, own, values)?;
    }
    let picks = picks.map(|rows| UInt64Array::from_iter_values(rows.into_iter().map(|row| row as u64)));
    Ok(picks.map_or(Ok(column.clone()), |rows| take(&column, &rows, None))?)
}

pub(super) fn are_same(a: &ArrayRef, b: &ArrayRef) -> bool {
    a.to_data().ptr_eq(&b.to_data()) || a == b
}

/// Checks the keys, and not the `values` again.
pub(super) fn with_dictionary(keys: ArrayRef, own: &DataType, values: &ArrayRef) -> Result<ArrayRef> {
    Ok(make_array(
        keys.into_data().into_builder().data_type(own.clone()).add_child_data(values.to_data()).build()?,
    ))
}

fn has_views(data: &ArrayData) -> bool {
    matches!(data.data_type(), DataType::Utf8View | DataType::BinaryView)
        || data.child_data().iter().any(has_views)
}

/// Views of a few rows still hold the buffers of all.
fn without_unused_bytes(data: ArrayData) -> Result<ArrayData> {
    Ok(match data.data_type() {
        DataType::Utf8View => StringViewArray::from(data).gc().into_data(),
        DataType::BinaryView => BinaryViewArray::from(data).gc().into_data(),
        _ => {
            let children =
                data.child_data().iter().cloned().map(without_unused_bytes).collect::<Result<_>>()?;
            data.into_builder().child_data(children).build()?
        }
    })
}

fn stream(column: &ArrayRef) -> Result<Vec<u8>> {
    let batch = RecordBatch::try_from_iter_with_nullable([("", column.clone(), true)])?;
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}

fn unstream(bytes: &[u8]) -> Result<ArrayRef> {
    let batch = StreamReader::try_new(bytes, None)?.next().ok_or("a column is missing")??;
    Ok(batch.columns().first().ok_or("a column is missing")?.clone())
}
