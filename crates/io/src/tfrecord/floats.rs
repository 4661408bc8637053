//! The floats of a feature, which stay in the file if they are a large part of it.

use std::ops::Range;
use std::sync::Arc;

use pourback_core::{DType, NDArray, Order, try_map};

use crate::{LazyArray, Result, Source};

const WIDTH: usize = size_of::<f32>();
/// Reading a feature that stayed reads the whole file again, so at most this many may stay.
const MOST_STAYING: usize = 4;
/// Shorter lists take less room than to say where they are.
const LEAST_LIST_BYTES: usize = 64;

/// The floats that one block of records has for a feature.
#[derive(Default)]
pub(super) struct Floats {
    /// The bytes of all lists.
    len: usize,
    /// Where in the block each list starts, and the bytes of the lists before it.
    lists: Vec<(usize, usize)>,
    /// The block if the lists stayed there, or else the lists joined.
    home: Option<Source>,
}

impl Floats {
    pub fn len(&self) -> usize {
        self.len / WIDTH
    }

    /// Adds a list that lies within `block`. `None` if it is no whole number of floats.
    #[inline(always)]
    pub fn push(&mut self, list: &[u8], block: &[u8]) -> Option<()> {
        self.lists.push((list.as_ptr().addr() - block.as_ptr().addr(), self.len));
        self.len += list.len();
        list.len().is_multiple_of(WIDTH).then_some(())
    }

    /// Leaves the lists in `source`, or copies them from `block`, which has the same bytes.
    pub fn settle(&mut self, block: &[u8], source: &Source) {
        if self.len * MOST_STAYING >= block.len() && self.len >= self.lists.len() * LEAST_LIST_BYTES {
            self.home = Some(source.clone());
        } else if self.len > 0 {
            let mut joined = Vec::with_capacity(self.len);
            self.parts(0..self.len).for_each(|part| joined.extend_from_slice(&block[part]));
            (self.lists, self.home) = (vec![(0, 0)], Some(joined.into()));
        }
    }

    /// Where in their home the given bytes of the lists are.
    fn parts(&self, bytes: Range<usize>) -> impl DoubleEndedIterator<Item = Range<usize>> + Clone {
        let starting_before = |end: usize| self.lists.partition_point(|&(_, before)| before < end);
        (starting_before(bytes.start + 1) - 1..starting_before(bytes.end)).map(move |list| {
            let ((start, before), next) = (self.lists[list], self.lists.get(list + 1));
            let end = next.map_or(self.len, |&(_, before)| before).min(bytes.end);
            start + bytes.start.saturating_sub(before)..start + end - before
        })
    }

    fn fill(&self, from: usize, mut room: &mut [u8]) -> Result<()> {
        let parts = self.parts(from..from + room.len());
        let (Some(home), Some(first), Some(last)) =
            (&self.home, parts.clone().next(), parts.clone().next_back())
        else {
            return Ok(());
        };
        let bytes = home.bytes(first.start as u64, (last.end - first.start) as u64, "a list of floats")?;
        for part in parts {
            let room = room.split_off_mut(..part.len()).expect("the parts fill the room");
            room.copy_from_slice(&bytes[part.start - first.start..][..part.len()]);
        }
        Ok(())
    }
}

/// The floats of all blocks as one array.
pub(super) fn join(blocks: impl Iterator<Item = Floats>, shape: &[usize]) -> Result<LazyArray> {
    let filled = blocks.filter(|block| block.len > 0);
    let blocks: Arc<[_]> =
        filled.scan(0, |end, block| Some((std::mem::replace(end, *end + block.len), block))).collect();
    LazyArray::in_ranges(DType::F32, shape, Order::C, move |range, backend| {
        NDArray::from_bytes_with(DType::F32, range.len(), |mut room| {
            let (from, mut tasks) = (range.start * WIDTH, Vec::new());
            for (start, block) in
                &blocks[blocks.partition_point(|(start, block)| start + block.len <= from)..]
            {
                let skip = from.saturating_sub(*start);
                match room.split_off_mut(..room.len().min(block.len - skip)) {
                    Some(part) if !part.is_empty() => tasks.push((block, skip, part)),
                    _ => break,
                }
            }
            // Neighbours go together, so that threads seldom meet in one huge page.
            let fill = |tasks: &mut [(&Floats, usize, &mut [u8])]| {
                tasks.iter_mut().try_for_each(|(block, skip, part)| block.fill(*skip, part))
            };
            try_map(backend, tasks.chunks_mut(32), fill).map(drop)
        })
    })
}
