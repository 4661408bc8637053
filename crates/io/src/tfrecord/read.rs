//! Examples to lists of values, a block of records at a time.

use std::borrow::Cow;
use std::collections::HashMap;

use pourback_core::{Backend, pipeline};

use super::columns::Columns;
use super::floats::Floats;
use super::wire::{Value, fields, varint};
use super::{FOOTER_BYTES, HEADER_BYTES, Kind, checksum};
use crate::lazy::BLOCK_BYTES;
use crate::{Contents, Result, Source};

pub(super) fn read(source: &Source, backend: &dyn Backend) -> Result<Contents> {
    let (mut position, mut columns) = (0, Columns::default());
    let next = || {
        let (start, records) = (position, whole_records(source, position)?);
        position += records.len() as u64;
        Ok((!records.is_empty()).then_some((start, records)))
    };
    let parse = |(start, records): (u64, Cow<'_, [u8]>)| {
        let window = source.window(start, records.len() as u64, "a block")?;
        let mut block =
            Block::parse(&records, start).map_err(|(offset, cause)| window.error(offset as u64, cause))?;
        block.features.iter_mut().for_each(|lists| lists.floats.settle(&records, &window));
        Ok(block)
    };
    pipeline(backend, next, parse, |block| {
        columns.add(block);
        Ok::<_, crate::Error>(())
    })?;
    columns.finish(source)
}

/// The records from `start` on that fill about a block, and at least one unless the file ends there.
fn whole_records(source: &Source, start: u64) -> Result<Cow<'_, [u8]>> {
    let bytes = source.bytes(start, (source.len() - start).min(BLOCK_BYTES as u64), "a block")?;
    let record_len =
        |len: [u8; 8]| u64::from_le_bytes(len).saturating_add((HEADER_BYTES + FOOTER_BYTES) as u64);
    let mut end = 0;
    while let Some(len) = bytes[end..]
        .first_chunk()
        .map(|&len| record_len(len))
        .filter(|&len| len <= (bytes.len() - end) as u64)
    {
        end += len as usize;
    }
    if end == 0 && !bytes.is_empty() {
        let header: [u8; HEADER_BYTES] = source.array(start, "the header of a record")?;
        let len = checked_len(&header).map_err(|cause| source.error(start, cause))?;
        return source.bytes(start, record_len(len), "a record");
    }
    Ok(match bytes {
        Cow::Borrowed(bytes) => Cow::Borrowed(&bytes[..end]),
        Cow::Owned(mut bytes) => {
            bytes.truncate(end);
            bytes.into()
        }
    })
}

fn checked_len(header: &[u8; HEADER_BYTES]) -> Result<[u8; 8], &'static str> {
    let (len, sum) = header.split_first_chunk::<8>().expect("a header starts with a length");
    match len {
        _ if checksum(len) == sum => Ok(*len),
        [0x1f, 0x8b, 8, ..] => Err("the file is compressed with gzip; unpack it first"),
        _ => Err(
            "the length of a record does not match its checksum: the file is damaged, compressed or no TFRecord",
        ),
    }
}

/// The features of some records.
#[derive(Default)]
pub(super) struct Block {
    pub rows: usize,
    pub features: Vec<Lists>,
}

/// The lists of one feature, joined.
#[derive(Default)]
pub(super) struct Lists {
    pub name: String,
    /// Where in the file the first record that has it starts.
    pub offset: u64,
    /// The records that have it, and how many values.
    pub runs: Vec<Run>,
    pub floats: Floats,
    pub integers: Vec<i64>,
    pub bytes: Vec<u8>,
    /// The length of each string in `bytes`.
    pub lengths: Vec<usize>,
    /// The kind of the last list that said which it is.
    pub kind: Option<Kind>,
}

/// Records that follow one another and have equally many values.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub first: usize,
    pub rows: usize,
    pub count: usize,
}

impl Block {
    fn parse(records: &[u8], start: u64) -> Result<Self, (usize, &'static str)> {
        let (mut block, mut places) = (Self::default(), HashMap::new());
        let (mut at, mut last_header) = (0, None);
        while let Some((header, rest)) = records[at..].split_first_chunk() {
            let len = match last_header {
                Some((last, len)) if last == header => len,
                _ => u64::from_le_bytes(checked_len(header).map_err(|cause| (at, cause))?) as usize,
            };
            last_header = Some((header, len));
            if checksum(&rest[..len]) != rest[len..][..FOOTER_BYTES] {
                return Err((at, "the record that starts here does not match its checksum"));
            }
            block
                .example(&rest[..len], records, start + at as u64, &mut places)
                .map_err(|cause| (at, cause))?;
            (at, block.rows) = (at + HEADER_BYTES + len + FOOTER_BYTES, block.rows + 1);
        }
        Ok(block)
    }

    fn example<'a>(
        &mut self,
        example: &'a [u8],
        records: &[u8],
        offset: u64,
        places: &mut HashMap<&'a [u8], usize>,
    ) -> Result<(), &'static str> {
        let (mut cause, mut next) = ("the record that starts here is no tf.train.Example", 0);
        let parsed = fields(example, |number, value| match (number, value) {
            (1, Value::Bytes(features)) => fields(features, |number, value| {
                let (1, Value::Bytes(entry)) = (number, value) else { return None };
                let (name, feature) = name_and_feature(entry)?;
                // Most writers keep to one order.
                let place = match self.features.get(next) {
                    Some(expected) if expected.name.as_bytes() == name => next,
                    _ => self.place(name, offset, places)?,
                };
                next = place + 1;
                self.features[place].add(feature, self.rows, records)
            }),
            (2, Value::Bytes(_)) => {
                cause = "the record that starts here has feature lists, as a SequenceExample does, which are not supported";
                None
            }
            _ => None,
        });
        parsed.ok_or(cause)
    }

    fn place<'a>(
        &mut self,
        name: &'a [u8],
        offset: u64,
        places: &mut HashMap<&'a [u8], usize>,
    ) -> Option<usize> {
        let place = *places.entry(name).or_insert(self.features.len());
        if place == self.features.len() {
            self.features.push(Lists { name: str::from_utf8(name).ok()?.into(), offset, ..Lists::default() });
        }
        Some(place)
    }
}

#[inline(always)]
fn name_and_feature(entry: &[u8]) -> Option<(&[u8], &[u8])> {
    let (mut name, mut feature) = (&[][..], &[][..]);
    fields(entry, |number, value| {
        match (number, value) {
            (1, Value::Bytes(bytes)) => name = bytes,
            (2, Value::Bytes(bytes)) => feature = bytes,
            _ => return None,
        }
        Some(())
    })?;
    Some((name, feature))
}

impl Lists {
    pub fn len(&self) -> usize {
        self.floats.len() + self.integers.len() + self.lengths.len()
    }

    /// Adds the values that a feature has in `row`. `None` if it is malformed, or that row has it already.
    #[inline(always)]
    fn add(&mut self, feature: &[u8], row: usize, records: &[u8]) -> Option<()> {
        let before = self.len();
        fields(feature, |number, value| {
            let Value::Bytes(list) = value else { return None };
            let kind = [Kind::Bytes, Kind::Floats, Kind::Integers]
                .into_iter()
                .find(|&kind| kind as u64 == number)?;
            self.kind = Some(kind);
            fields(list, |number, value| (number == 1).then(|| self.push(kind, value, records))?)
        })?;
        let count = self.len() - before;
        match self.runs.last_mut() {
            Some(run) if run.first + run.rows > row => return None,
            Some(run) if run.first + run.rows == row && run.count == count => run.rows += 1,
            _ => self.runs.push(Run { first: row, rows: 1, count }),
        }
        Some(())
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, value: Value<'_>, records: &[u8]) -> Option<()> {
        match (kind, value) {
            (Kind::Floats, Value::Bytes(floats) | Value::Fixed32(floats)) => {
                self.floats.push(floats, records)?;
            }
            (Kind::Integers, Value::Bytes(mut packed)) => {
                while !packed.is_empty() {
                    self.integers.push(varint(&mut packed)? as i64);
                }
            }
            (Kind::Bytes, Value::Bytes(bytes)) => {
                self.bytes.extend_from_slice(bytes);
                self.lengths.push(bytes.len());
            }

            (Kind::Integers, Value::Varint(integer)) => self.integers.push(integer as i64),
            _ => return None,
        }
        Some(())
    }
}
