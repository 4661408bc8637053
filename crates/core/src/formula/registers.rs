//! Where each term's current block lies.

use std::ops::Range;

use super::blocks::by_width;
use super::{Block, Room, Width};
use crate::buffer::{Data, Word, with_buffer};
use crate::copy::gather_range;
use crate::layout::{Axes, Layout, Step, div_rem};
use crate::memory::{CACHE_LINE, Fresh, Slots};
use crate::{Backend, CowArray, DType, Element, Order, Result, Span, dispatch, tiles};

/// An input that repeats sooner than this is laid out once, and each block is a window on that.
const LONGEST_CYCLE: usize = 1 << 14;

pub enum AnyFresh {
    Bool(Fresh<bool>),
    U8(Fresh<u8>),
    U16(Fresh<u16>),
    U32(Fresh<u32>),
    U64(Fresh<u64>),
    Span(Fresh<Span>),
}

impl AnyFresh {
    pub(super) fn new(dtype: DType, len: usize) -> Result<Self> {
        match dtype.stored_as() {
            DType::Str => Fresh::<Span>::new(len).map(Width::fresh),
            number => {
                dispatch!(number, number, T => Fresh::<<T as Element>::Word>::new(len).map(Width::fresh))
            }
        }
    }

    /// Room for one block at a time.
    pub(super) fn scratch(dtype: DType, block: usize) -> Result<Self> {
        Self::new(dtype, block + CACHE_LINE / dtype.width())
    }

    pub(super) fn as_output(&mut self) -> AnyRegister<'_> {
        by_width!(Self, self, fresh => Width::register(Register::Output(fresh.slots())))
    }

    pub(super) fn as_scratch(&mut self) -> AnyRegister<'_> {
        by_width!(Self, self, fresh => {
            let mut slots = fresh.slots();
            slots.align();
            Width::register(Register::Scratch(slots))
        })
    }

    pub(super) fn finish(self) -> Data<'static> {
        by_width!(Self, self, fresh => fresh.finish().into())
    }
}

pub enum Register<'a, W> {
    /// Element `i` is `words[i % period]`, and a whole block follows it.
    Read {
        words: &'a [W],
        period: usize,
    },
    Scratch(Slots<'a, W>),
    Output(Slots<'a, W>),
}

pub enum AnyRegister<'a> {
    Bool(Register<'a, bool>),
    U8(Register<'a, u8>),
    U16(Register<'a, u16>),
    U32(Register<'a, u32>),
    U64(Register<'a, u64>),
    Span(Register<'a, Span>),
}

impl<'a> AnyRegister<'a> {
    /// The elements of `range`, which is the block that was computed last.
    #[inline(always)]
    pub(super) fn block(&self, range: &Range<usize>) -> Block<'_> {
        by_width!(Self, self, register => Block::of(match register {
            Register::Read { words, period } => &words[div_rem(range.start, *period).1..][..range.len()],
            Register::Scratch(slots) | Register::Output(slots) => slots.last(range.len()),
        }))
    }

    /// Where the next block goes, unless it is simply read.
    #[inline(always)]
    pub(super) fn room(&mut self) -> Option<Room<'_, 'a>> {
        by_width!(Self, self, register => match register {
            Register::Read { .. } => None,
            Register::Scratch(slots) => {
                slots.rewind();
                Some(Room::of(slots))
            }
            Register::Output(slots) => Some(Room::of(slots)),
        })
    }

    /// Gives away the room for the first `len` elements of an output.
    pub(super) fn split_off(&mut self, len: usize) -> Option<Self> {
        by_width!(Self, self, register => match register {
            Register::Output(slots) => Some(Width::register(Register::Output(slots.split_off(len)))),
            _ => None,
        })
    }

    /// The last `len` elements of an output, unless not every byte is a valid one.
    pub(super) fn bytes_mut(&mut self, len: usize) -> Option<&mut [u8]> {
        match self {
            Self::U8(Register::Output(slots)) => Some(slots.last_mut(len)),
            Self::U16(Register::Output(slots)) => Some(bytemuck::cast_slice_mut(slots.last_mut(len))),
            Self::U32(Register::Output(slots)) => Some(bytemuck::cast_slice_mut(slots.last_mut(len))),
            Self::U64(Register::Output(slots)) => Some(bytemuck::cast_slice_mut(slots.last_mut(len))),
            _ => None,
        }
    }
}

/// An input, and how its blocks are found once it is broadcast.
pub(super) struct Source<'a> {
    input: &'a CowArray<'a>,
    walk: Walk,
}

enum Walk {
    Straight,
    /// Its elements in row-major order, far enough to cover any block.
    Cycle {
        words: Data<'static>,
        period: usize,
    },
    Strided(Axes<Step>),
}

impl<'a> Source<'a> {
    pub fn new(input: &'a CowArray<'a>, whole: &Layout, block: usize, backend: &dyn Backend) -> Result<Self> {
        if whole.len == 0 || (input.len() == whole.len && input.0.layout.is_row_major) {
            return Ok(Self { input, walk: Walk::Straight });
        }
        let (steps, offset) = (input.0.layout.broadcast(&whole.shape)?.merged(), input.0.layout.offset);
        let period = steps.iter().skip_while(|step| step.stride == 0).map(|step| step.extent).product();
        let walk = with_buffer!(&input.0.data, buffer => match period {
            ..=LONGEST_CYCLE => {
                let len = whole.len.min(period + block);
                Walk::Cycle { words: gathered(buffer.as_slice(), offset, &steps, len)?, period }
            }
            // A block of a transposed array has an element on each of its cache lines.
            _ if input.len() == whole.len && is_transposed(buffer.as_slice(), &steps) => {
                let copy = std::sync::Arc::unwrap_or_clone(input.copy_on(Order::C, backend)?.0);
                Walk::Cycle { words: copy.data, period }
            }
            _ => Walk::Strided(steps),
        });
        Ok(Self { input, walk })
    }

    pub fn text(&self) -> &'a str {
        self.input.0.text.as_ref().map_or("", |text| text.as_str())
    }

    /// Its register, unless blocks must be [gathered](Self::gather) into scratch.
    pub fn register(&self) -> Option<AnyRegister<'_>> {
        let (data, offset, period) = match &self.walk {
            Walk::Straight => (&self.input.0.data, self.input.0.layout.offset, usize::MAX),
            Walk::Cycle { words, period } => (words, 0, *period),
            Walk::Strided(_) => return None,
        };
        Some(
            with_buffer!(data, buffer => Width::register(Register::Read { words: &buffer.as_slice()[offset..], period })),
        )
    }

    pub fn is_gathered(&self) -> bool {
        matches!(self.walk, Walk::Strided(_))
    }

    pub fn gather(&self, range: Range<usize>, room: Room<'_, '_>) {
        if let Walk::Strided(steps) = &self.walk {
            let offset = self.input.0.layout.offset;
            with_buffer!(&self.input.0.data, buffer => gather_range(buffer.as_slice(), offset, steps, range, room.slots()));
        }
    }
}

fn gathered<W: Word>(words: &[W], offset: usize, steps: &[Step], len: usize) -> Result<Data<'static>> {
    let mut fresh = Fresh::new(len)?;
    gather_range(words, offset, steps, 0..len, &mut fresh.slots());
    Ok(fresh.finish().into())
}

fn is_transposed<W>(_: &[W], steps: &[Step]) -> bool {
    tiles::axis_to_tile::<W>(steps).is_some()
}
