//! Rows to examples.

use std::ops::Range;

use pourback_core::{Backend, DType, NDArray, pipeline};

use super::wire::{field_len, put_start, put_varint};
use super::{FOOTER_BYTES, HEADER_BYTES, Kind, SHAPE_SUFFIX, checksum};
use crate::lazy::BLOCK_BYTES;
use crate::rows::{Column, Table};
use crate::{Entry, Error, Result, Sink};

const FORMAT: &str = "tfrecord";

pub(super) fn write(entries: &[Entry], sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
    let mut all = entries.to_vec();
    for shapes in entries.iter().filter_map(shapes).collect::<Result<Vec<_>>>()? {
        if entries.iter().any(|entry| entry.name == shapes.name) {
            return Err(Error::NameTaken { format: FORMAT.into(), name: shapes.name });
        }
        all.push(shapes);
    }
    let table = Table::open(&all, FORMAT, backend)?;
    if let Some(column) = table.columns.iter().find(|column| column.run == 0 && column.row_splits.is_some()) {
        return Err(Error::cannot_hold(
            FORMAT,
            &column.entry.name,
            "its elements have no values by which to count them",
        ));
    }
    if let (0, [first, ..]) = (table.rows, entries) {
        return Err(Error::cannot_hold(FORMAT, &first.name, "without rows there is no example to hold it"));
    }
    let mut blocks = table.blocks(BLOCK_BYTES);
    pipeline(backend, || Ok(blocks.next()), |rows| records(&table, rows), |bytes| Ok(sink.write_all(&bytes)?))
}

/// The shape of each row, if a flat list of its values would not give it back.
fn shapes(entry: &Entry) -> Option<Result<Entry>> {
    let fixed = entry.values.shape().get(1..)?.iter().map(|&extent| extent as i64);
    let shape: Vec<_> = entry.row_splits.iter().map(|_| -1).chain(fixed).collect();
    let (name, all) = (entry.name.clone() + SHAPE_SUFFIX, [entry.rows()?, shape.len()]);
    (shape.len() > 1).then(|| Ok(Entry::new(name, NDArray::from_vec(shape).broadcast_to(&all)?)))
}

fn records(table: &Table<'_>, rows: Range<usize>) -> Result<Vec<u8>> {
    let mut features =
        table.columns.iter().map(|column| Feature::new(column, &rows)).collect::<Result<Vec<_>>>()?;
    let bytes = |feature: &Feature<'_>| feature.ends[rows.len()] + rows.len() * (feature.name.len() + 20);
    let mut out = Vec::with_capacity(features.iter().map(bytes).sum::<usize>() + 24 * rows.len());
    // Most rows are as long as the one before, and then so are all their headers.
    let mut header = Vec::new();
    for row in 0..rows.len() {
        if features.iter_mut().fold(row == 0, |changed, feature| feature.measure(row) | changed) {
            let all = features.iter().map(|feature| feature.header.len() + feature.len).sum();
            let len = (field_len(all) as u64).to_le_bytes();
            header.clear();
            header.extend(len.into_iter().chain(checksum(&len)));
            put_start(1, all, &mut header);
        }
        out.extend_from_slice(&header);
        for feature in &features {
            out.extend_from_slice(&feature.header);
            out.extend_from_slice(&feature.lists[feature.ends[row]..feature.ends[row + 1]]);
        }
        out.extend_from_slice(&[0; FOOTER_BYTES]);
    }
    // Apart from the writing, so that no checksum waits for bytes that are still on their way to the cache.
    let mut rest = &mut out[..];
    while let Some(&len) = rest.first_chunk() {
        let len = u64::from_le_bytes(len) as usize;
        let record =
            rest.split_off_mut(..HEADER_BYTES + len + FOOTER_BYTES).expect("the record was just written");
        let (example, footer) = record[HEADER_BYTES..].split_at_mut(len);
        footer.copy_from_slice(&checksum(example));
    }
    Ok(out)
}

/// The lists of one array for a block of rows.
struct Feature<'a> {
    name: &'a str,
    kind: Kind,
    /// The contents of the lists, one after another, and where each starts and the last ends.
    lists: Vec<u8>,
    ends: Vec<usize>,
    /// What goes before a list of `len` bytes.
    header: Vec<u8>,
    len: usize,
}

impl<'a> Feature<'a> {
    fn new(column: &Column<'a>, rows: &Range<usize>) -> Result<Self> {
        let (values, first) = (column.values(rows)?, column.start(rows.start));
        let each_row = rows.clone().map(|row| column.start(row) - first..column.start(row + 1) - first);
        let (mut lists, mut ends) = (Vec::new(), Vec::with_capacity(rows.len() + 1));
        ends.push(0);
        let mut put_rows = |put: &dyn Fn(Range<usize>, &mut Vec<u8>)| {
            for row in each_row.clone() {
                put(row, &mut lists);
                ends.push(lists.len());
            }
        };
        let put_bytes = |bytes: &[u8], out: &mut Vec<u8>| {
            put_start(1, bytes.len(), out);
            out.extend_from_slice(bytes);
        };
        let kind = match values.dtype() {
            DType::F32 => {
                lists = values.to_bytes()?.into();
                ends.extend(each_row.map(|row| 4 * row.end));
                Kind::Floats
            }
            DType::I64 => {
                let values = values.values::<i64>()?;
                put_rows(&|row, out| values[row].iter().for_each(|&value| put_varint(value as u64, out)));
                Kind::Integers
            }
            DType::Str => {
                let strings = values.strings()?;
                put_rows(&|row, out| row.for_each(|at| put_bytes(strings.at(at).as_bytes(), out)));
                Kind::Bytes
            }
            _ => {
                let bytes = values.values::<u8>()?;
                put_rows(&|row, out| put_bytes(&bytes[row], out));
                Kind::Bytes
            }
        };
        Ok(Self { name: &column.entry.name, kind, lists, ends, header: Vec::new(), len: usize::MAX })
    }

    /// Makes the header that of a row, and says whether it changed.
    #[inline]
    fn measure(&mut self, row: usize) -> bool {
        let len = self.ends[row + 1] - self.ends[row];
        if std::mem::replace(&mut self.len, len) == len {
            return false;
        }
        // Numbers are packed into one field of their list, and strings are a field each.
        let is_packed = self.kind != Kind::Bytes && len > 0;
        let list = if is_packed { field_len(len) } else { len };
        let header = &mut self.header;
        header.clear();
        put_start(1, field_len(self.name.len()) + field_len(field_len(list)), header);
        put_start(1, self.name.len(), header);
        header.extend_from_slice(self.name.as_bytes());
        put_start(2, field_len(list), header);
        put_start(self.kind as u8, list, header);
        if is_packed {
            put_start(1, len, header);
        }
        true
    }
}
