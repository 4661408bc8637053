//! The record of one array, and the files that are made of such records.

use std::io::Write;

use pourback_core::{Backend, DType, MAX_RANK, NDArray, Serial, check_row_splits, shape_len};

use super::block::Block;
use super::fields::{
    VERSION, put_count, put_counted, read_list, read_shape, read_string, read_u64, read_version,
};
use crate::cursor::Cursor;
use crate::{Entry, Error, LazyArray, Result, Source};

/// The dtypes, by their codes.
pub(super) const DTYPES: [DType; 2] = [DType::F32, DType::I32];

/// Something for the features, the truth and the weights.
pub(super) type Groups<T> = [Vec<T>; 3];

/// An array whose values are still compressed.
#[derive(Debug, Clone)]
pub(super) struct Record {
    pub name: String,
    pub feature_names: Vec<String>,
    pub dtype: DType,
    /// The shape of the values, or `None` for the blank array. A ragged array's has no axis of rows.
    pub shape: Option<Vec<usize>>,
    pub row_splits: Option<Vec<i64>>,
    pub values: Block,
}

impl Record {
    /// Reads a record, and gives its shape as it is stored too.
    fn read(cursor: &mut Cursor<'_>) -> Result<(Self, Vec<i32>)> {
        let (mut dtype, mut name, mut feature_names) = (DType::F32, String::new(), Vec::new());
        if read_version(cursor)? {
            let code = u32::from_le_bytes(cursor.array("a dtype")?);
            dtype = *DTYPES
                .get(code as usize)
                .ok_or_else(|| cursor.error(format!("dtype {code} is not supported")))?;
            (name, feature_names) =
                (read_string(cursor)?, read_list(cursor, "the feature names", read_string)?);
        }
        let (size, shape_at) = (read_u64(cursor, "the size of an array")?, cursor.position());
        let (stored, splits) = (read_shape(cursor)?, read_u64(cursor, "the number of row splits")?);

        // A ragged shape is the rows, minus the elements, and then the fixed axes.
        let extents = match stored[..] {
            _ if splits == 0 => Some(stored.iter().map(|&extent| i64::from(extent)).collect()),
            [rows, elements, ref fixed @ ..] if u64::try_from(rows) == Ok(splits - 1) => Some(
                [-i64::from(elements)].into_iter().chain(fixed.iter().map(|&extent| extent.into())).collect(),
            ),
            _ => None::<Vec<i64>>,
        };
        let shape =
            extents.and_then(|extents| extents.into_iter().map(|extent| extent.try_into().ok()).collect());
        let shape = match shape
            .filter(|shape: &Vec<usize>| shape_len(shape).is_ok_and(|len| len as u64 == size))
        {
            None if stored.is_empty() && (size, splits) == (0, 0) => None,
            None => {
                let cause = format!("shape {stored:?} does not fit {size} values and {splits} row splits");
                return Err(cursor.error_at(shape_at, cause));
            }
            shape => shape,
        };

        let (splits_at, mut row_splits) = (cursor.position(), None);
        if let (1.., Some([elements, ..])) = (splits, shape.as_deref()) {
            let splits = Block::read(cursor, 8 * splits)?.load(DType::I64, &Serial)?.into_vec()?;
            check_row_splits(&splits, *elements).map_err(|cause| cursor.error_at(splits_at, cause))?;
            row_splits = Some(splits);
        }
        let values = Block::read(cursor, 4 * size)?;
        Ok((Self { name, feature_names, dtype, shape, row_splits, values }, stored))
    }

    /// Adds the rows of a later record, as [`SimpleArray::append`](super::SimpleArray::append) does.
    fn append(&mut self, next: Self) -> Option<()> {
        let is_alike = self.layout() == next.layout();
        let Some(shape) = &mut self.shape else {
            (self.dtype, self.shape, self.row_splits, self.values) =
                (next.dtype, next.shape, next.row_splits, next.values);
            return Some(());
        };
        let (end, added) = (shape.first_mut().filter(|_| is_alike)?, *next.shape?.first()?);
        if let Some((splits, next_splits)) = self.row_splits.as_mut().zip(next.row_splits) {
            splits.extend(next_splits[1..].iter().map(|split| *end as i64 + split));
        }
        *end += added;
        self.values.append(next.values);
        shape_len(shape).ok().map(drop)
    }

    /// What must be the same in rows that are joined: the dtype, the raggedness and the fixed axes.
    pub fn layout(&self) -> (DType, bool, Option<Vec<usize>>) {
        (
            self.dtype,
            self.row_splits.is_some(),
            self.shape.as_ref().and_then(|shape| Some(shape.get(1..)?.to_vec())),
        )
    }

    pub fn rows(&self) -> usize {
        match (&self.row_splits, self.shape.as_deref()) {
            (Some(splits), _) => splits.len() - 1,
            (None, Some([rows, ..])) => *rows,
            _ => 0,
        }
    }

    pub fn into_entry(self) -> Result<Entry> {
        let Self { name, feature_names, dtype, shape, row_splits, values } = self;
        let values = match shape {
            Some(shape) => LazyArray::deferred(dtype, &shape, move |backend| values.load(dtype, backend))?,
            None => NDArray::shapeless(dtype).into(),
        };
        let mut entry = Entry::lazy(name, values);
        entry.row_splits = row_splits.map(|splits| NDArray::from_vec(splits).into());
        entry.labels.feature_names = feature_names;
        Ok(entry)
    }
}

/// Reads a `.djcsa` file, and counts the bytes after its record, which DeepJetCore ignores.
pub(super) fn read_array_file(source: &Source) -> Result<(Record, u64)> {
    let mut cursor = Cursor::new(source);
    read_version(&mut cursor)?;
    Ok((Record::read(&mut cursor)?.0, cursor.left()))
}

/// Reads a `.djctd` file, joining each array's rows from all of its records.
pub(super) fn read_train_file(source: &Source) -> Result<Groups<Record>> {
    let mut cursor = Cursor::new(source);
    let mut all = read_train_record(&mut cursor)?;
    while cursor.left() > 0 {
        let (start, next) = (cursor.position(), read_train_record(&mut cursor)?);
        let counts = |groups: &Groups<Record>| groups.each_ref().map(Vec::len);
        if counts(&all) == [0; 3] {
            all = next;
        } else if counts(&next) != [0; 3] {
            let alike = counts(&all) == counts(&next);
            let mut pairs = all.iter_mut().flatten().zip(next.into_iter().flatten());
            if !alike || pairs.try_for_each(|(record, next)| record.append(next)).is_none() {
                return Err(source.error(start, "the arrays of this record are not like those before it"));
            }
        }
    }
    Ok(all)
}

fn read_train_record(cursor: &mut Cursor<'_>) -> Result<Groups<Record>> {
    read_version(cursor)?;
    let (mut shapes, mut groups) = (Groups::default(), Groups::default());
    for shapes in &mut shapes {
        *shapes = read_list(cursor, "a list of shapes", read_shape)?;
    }
    for (group, listed) in groups.iter_mut().zip(shapes) {
        let (start, read) = (cursor.position(), read_list(cursor, "a list of arrays", Record::read)?);
        if !read.iter().map(|(_, stored)| stored).eq(&listed) {
            return Err(cursor.error_at(start, "these arrays do not have the shapes that their record lists"));
        }
        *group = read.into_iter().map(|(record, _)| record).collect();
    }
    Ok(groups)
}

/// DeepJetCore's shape for values of this shape, in so many rows if they are ragged.
pub(super) fn signed_shape(values: &[usize], ragged_rows: Option<usize>) -> Vec<i64> {
    let mut shape: Vec<_> = ragged_rows.iter().chain(values).map(|&extent| extent as i64).collect();
    if let (Some(_), [_, elements, ..]) = (ragged_rows, &mut shape[..]) {
        *elements = -*elements;
    }
    shape
}

/// The shape as a file has it.
pub(super) fn stored_shape(name: &str, shape: &[i64]) -> Result<Vec<i32>> {
    let fits = shape.len() <= MAX_RANK && shape.iter().all(|extent| extent.abs() <= i32::MAX.into());
    let stored = fits.then(|| shape.iter().map(|&extent| extent as i32).collect());
    stored.ok_or_else(|| {
        Error::cannot_hold("DeepJetCore", name, format!("shape {shape:?} is beyond 32 axes of 31 bits"))
    })
}

fn shape_of(entry: &Entry) -> Result<Vec<i32>> {
    stored_shape(
        &entry.name,
        &signed_shape(entry.values.shape(), entry.row_splits.as_ref().and(entry.rows())),
    )
}

/// Writes an array of one of the [`DTYPES`].
fn write_record(entry: &Entry, sink: &mut dyn Write, backend: &dyn Backend) -> Result<()> {
    let code = DTYPES.iter().position(|&dtype| dtype == entry.values.dtype()).expect("the dtype was checked");
    let (mut fields, splits) =
        ([VERSION, (code as u32).to_le_bytes()].concat(), entry.load_row_splits(backend)?);
    put_counted(entry.name.as_bytes(), &mut fields);
    put_count(entry.labels.feature_names.len(), &mut fields);
    entry.labels.feature_names.iter().for_each(|name| put_counted(name.as_bytes(), &mut fields));
    put_count(entry.values.len(), &mut fields);
    put_counted(&shape_of(entry)?, &mut fields);
    put_count(splits.as_ref().map_or(0, Vec::len), &mut fields);
    sink.write_all(&fields)?;
    if let Some(splits) = splits {
        Block::write(&NDArray::from_vec(splits).into(), sink, backend)?;
    }
    Block::write(&entry.values.in_row_major()?, sink, backend)
}

pub(super) fn write_array_file(entry: &Entry, sink: &mut dyn Write, backend: &dyn Backend) -> Result<()> {
    sink.write_all(&VERSION)?;
    write_record(entry, sink, backend)
}

pub(super) fn write_train_record(
    groups: &Groups<Entry>,
    sink: &mut dyn Write,
    backend: &dyn Backend,
) -> Result<()> {
    let mut fields = VERSION.to_vec();
    for group in groups {
        put_count(group.len(), &mut fields);
        group.iter().try_for_each(|entry| shape_of(entry).map(|shape| put_counted(&shape, &mut fields)))?;
    }
    sink.write_all(&fields)?;
    for group in groups {
        sink.write_all(&(group.len() as u64).to_le_bytes())?;
        group.iter().try_for_each(|entry| write_record(entry, sink, backend))?;
    }
    Ok(())
}
