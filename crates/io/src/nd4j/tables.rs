//! Reading FlatBuffers tables by slot.
//!
//! The `flatbuffers` crate needs the whole file in memory and `unsafe` for each field, and does not say how
//! many slots a table has, by which two generations of variables are told apart.

use std::cell::Cell;

use crate::{Error, Result, Source};

/// Any number of links may lead to the same bytes. Following them all may cost this many times the file.
const MOST_SHARING: u64 = 16;

pub(super) struct FlatBuffer<'a> {
    source: &'a Source,
    budget: Cell<u64>,
}

impl<'a> FlatBuffer<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, budget: Cell::new(source.len().saturating_mul(MOST_SHARING)) }
    }

    pub fn root(&self) -> Result<Table<'_>> {
        self.table(self.follow(0)?)
    }

    fn follow(&self, link: u64) -> Result<u64> {
        match link + u64::from(u32::from_le_bytes(self.source.array(link, "a link")?)) {
            target if target > link && target.is_multiple_of(4) && target < self.source.len() => Ok(target),
            _ => Err(self
                .source
                .error(link, "a link leads nowhere: the file is cut short, damaged or not ND4J's")),
        }
    }

    fn table(&self, start: u64) -> Result<Table<'_>> {
        let damaged = || self.source.error(start, "a table is damaged");
        let back = i32::from_le_bytes(self.source.array(start, "a table")?);
        let vtable = start
            .checked_add_signed(-i64::from(back))
            .filter(|&at| at < self.source.len())
            .ok_or_else(damaged)?;
        let len = u16::from_le_bytes(self.source.array(vtable, "the slots of a table")?);
        self.spend(start, len.into())?;
        let words: Vec<u16> =
            bytemuck::pod_collect_to_vec(&self.source.bytes(vtable, len.into(), "the slots of a table")?);
        match &words[..] {
            [_, size, slots @ ..] if slots.iter().all(|slot| slot < size) => {
                Ok(Table { buffer: self, start, slots: slots.into() })
            }
            _ => Err(damaged()),
        }
    }

    fn spend(&self, at: u64, bytes: u64) -> Result<()> {
        let left = self.budget.get().checked_sub(bytes);
        left.map(|left| self.budget.set(left))
            .ok_or_else(|| self.source.error(at, "the same bytes are used over and over"))
    }
}

pub(super) struct Table<'a> {
    buffer: &'a FlatBuffer<'a>,
    start: u64,
    /// How far into the table each field is, or 0 if it is absent.
    slots: Vec<u16>,
}

impl<'a> Table<'a> {
    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    pub fn has(&self, slot: usize) -> bool {
        self.field(slot).is_some()
    }

    /// The error for a fault in a field, or in the table if the field is absent.
    pub fn error(&self, slot: usize, cause: impl std::fmt::Display) -> Error {
        self.buffer.source.error(self.field(slot).unwrap_or(self.start), cause)
    }

    /// The bytes of a number, which is 0 if it is absent.
    pub fn scalar<const N: usize>(&self, slot: usize) -> Result<[u8; N]> {
        self.field(slot).map_or(Ok([0; N]), |at| self.buffer.source.array(at, "a field"))
    }

    pub fn table(&self, slot: usize) -> Result<Option<Table<'a>>> {
        self.field(slot).map(|link| self.buffer.table(self.buffer.follow(link)?)).transpose()
    }

    /// The bytes of a vector whose items are `width` wide.
    pub fn vector(&self, slot: usize, width: u64) -> Result<Option<Source>> {
        self.field(slot).map(|link| Ok(self.vector_at(link, width)?.1)).transpose()
    }

    /// A string, which is empty if it is absent.
    pub fn string(&self, slot: usize) -> Result<String> {
        self.field(slot).map_or(Ok(String::new()), |link| self.string_at(link))
    }

    pub fn tables(&self, slot: usize) -> Result<Vec<Table<'a>>> {
        self.links(slot)?.map(|link| self.buffer.table(self.buffer.follow(link)?)).collect()
    }

    pub fn strings(&self, slot: usize) -> Result<Vec<String>> {
        self.links(slot)?.map(|link| self.string_at(link)).collect()
    }

    fn field(&self, slot: usize) -> Option<u64> {
        self.slots.get(slot).filter(|&&offset| offset > 0).map(|&offset| self.start + u64::from(offset))
    }

    fn links(&self, slot: usize) -> Result<impl Iterator<Item = u64>> {
        let vector = self.field(slot).map(|link| self.vector_at(link, 4)).transpose()?;
        Ok(vector.map_or(0..0, |(start, links)| start..start + links.len()).step_by(4))
    }

    fn vector_at(&self, link: u64, width: u64) -> Result<(u64, Source)> {
        let (source, at) = (self.buffer.source, self.buffer.follow(link)?);
        let len = u64::from(u32::from_le_bytes(source.array(at, "a vector")?)) * width;
        let items = source.window(at + 4, len, "a vector")?;
        self.buffer.spend(at, len).map(|()| (at + 4, items))
    }

    fn string_at(&self, link: u64) -> Result<String> {
        let (_, text) = self.vector_at(link, 1)?;
        String::from_utf8(text.head(text.len())?.into())
            .map_err(|_| text.error(0, "a name is not valid UTF-8"))
    }
}
