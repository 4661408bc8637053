//! What a schema says besides the names and the types of its columns.

use arrow_schema::Schema;
use pourback_core::{DType, NDArray, Order};
use serde::Deserialize;

use super::from_columns::TENSOR;
use crate::{Contents, Entry, LazyArray, Result};

/// Keys whose values describe the columns, and would be wrong for any others.
const ABOUT_COLUMNS: [&str; 2] = ["pandas", "huggingface"];

/// The contents of a file that has these columns.
pub(super) fn contents(schema: &Schema, columns: Vec<Result<Column>>) -> Result<Contents> {
    let mut contents = Contents::default();
    for (field, column) in schema.fields.iter().zip(columns) {
        let name = field.name();
        match column {
            Ok(Column { entry, has_null_floats }) => {
                contents.entries.push(entry);
                let extension = field.extension_type_name().filter(|&extension| extension != TENSOR);
                contents.skipped.extend(
                    extension.map(|extension| format!("that the values of {name:?} stand for {extension}")),
                );
                contents.skipped.extend(
                    has_null_floats.then(|| format!("which of the NaNs in the lists of {name:?} were nulls")),
                );
            }
            Err(cause) => contents.unreadable.push((name.clone(), cause)),
        }
    }
    if let Some(index) = contents.entries.first().and_then(|first| RangeIndex::of(schema, first.rows()?)) {
        contents.entries.push(index.into_entry()?);
    }
    let general = schema.metadata.iter().filter(|(key, _)| !ABOUT_COLUMNS.contains(&key.as_str()));
    Ok(contents.with_metadata(general.map(|(key, value)| (key.clone(), value.clone())).collect()))
}

/// A column that was read.
pub(super) struct Column {
    pub entry: Entry,
    /// Whether nulls within its lists became NaN.
    pub has_null_floats: bool,
}

/// pandas keeps an index of evenly spaced integers, such as years, in its metadata alone.
#[derive(Deserialize)]
struct RangeIndex {
    name: Option<serde_json::Value>,
    start: i64,
    stop: i64,
    step: i64,
    #[serde(skip)]
    rows: usize,
}

impl RangeIndex {
    /// The index, unless it just counts the rows.
    fn of(schema: &Schema, rows: usize) -> Option<Self> {
        let pandas: serde_json::Value = serde_json::from_str(schema.metadata.get("pandas")?).ok()?;
        let index = Self { rows, ..Self::deserialize(pandas.get("index_columns")?.get(0)?).ok()? };
        let last = index.step.checked_mul(rows as i64 - 1)?.checked_add(index.start)?;
        // Other tools pass the metadata on when they drop rows.
        let fits = (1..=index.step.unsigned_abs()).contains(&index.stop.abs_diff(last))
            && (index.stop > last) == (index.step > 0);
        (fits && (index.name.is_some() || (index.start, index.step) != (0, 1))).then_some(index)
    }

    fn into_entry(self) -> Result<Entry> {
        let Self { name, start, step, rows, .. } = self;
        let name = name
            .map_or("__index_level_0__".into(), |name| name.as_str().map_or(name.to_string(), String::from));
        let values = move |rows: std::ops::Range<usize>| rows.map(|row| start + step * row as i64).collect();
        let index = LazyArray::in_ranges(DType::I64, &[rows], Order::C, move |rows, _| {
            Ok(NDArray::from_vec(values(rows)))
        });
        Ok(Entry::lazy(name, index?))
    }
}
