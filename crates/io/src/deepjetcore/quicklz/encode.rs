//! Bytes to tokens.
//!
//! DeepJetCore's decoder checks nothing, and goes wrong unless every distance is at least 3, no match starts
//! within the last ten bytes, and the last four are literals.

use super::GROUP;

const MIN_DISTANCE: usize = 3;
const MAX_DISTANCE: usize = 131_071;
const MAX_MATCH: usize = 258;
const NO_MATCH_STARTS: usize = 10;
const NO_MATCH_COVERS: usize = 4;

/// After this many places without a match, every second is tried, and so on.
const PATIENCE: usize = 128;
/// The sizes of the two tables of places.
const SHORT_BITS: u32 = 14;
const LONG_BITS: u32 = 15;
/// How many times to look for a match that is longer than the best so far.
const DEPTH: usize = 4;
/// Literals are copied this many at a time, whatever their number.
const WIDE: usize = 32;

/// The tokens for `bytes`, after `header_len` bytes of room.
pub(super) fn tokens(bytes: &[u8], header_len: usize) -> Vec<u8> {
    let mut writer = Writer::new(header_len, bytes.len());
    let (mut written, last_start) = (0, bytes.len().saturating_sub(NO_MATCH_STARTS + 1));
    if last_start >= MIN_DISTANCE {
        let (mut places, mut at) = (Places::new(), MIN_DISTANCE);
        let searched = &bytes[..bytes.len() - NO_MATCH_COVERS];
        while let Some((start, earlier)) = places.next_repeat(bytes, at, written, last_start) {
            let Some(found) = places.best_match(bytes, searched, start, earlier) else {
                at = start + 1;
                continue;
            };
            let found = found.extended_back(bytes, written);
            writer.literals(bytes, written, found.start);
            writer.matched(found.len, found.distance);
            (written, at) = (found.start + found.len, found.start + found.len);
        }
    }
    writer.literals(bytes, written, bytes.len());
    writer.finish()
}

#[derive(Clone, Copy)]
struct Match {
    start: usize,
    len: usize,
    distance: usize,
}

impl Match {
    #[inline(always)]
    fn new(searched: &[u8], start: usize, distance: usize) -> Self {
        let ahead = &searched[start..searched.len().min(start + MAX_MATCH)];
        let behind = &searched[start - distance..][..ahead.len()];
        let mut len = 0;
        for (a, b) in ahead.as_chunks::<8>().0.iter().zip(behind.as_chunks::<8>().0) {
            match u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b) {
                0 => len += 8,
                differing => {
                    return Self { start, len: len + differing.trailing_zeros() as usize / 8, distance };
                }
            }
        }
        len += ahead[len..].iter().zip(&behind[len..]).take_while(|(a, b)| a == b).count();
        Self { start, len, distance }
    }

    /// The bits that it saves.
    #[inline(always)]
    fn gain(self) -> isize {
        9 * self.len as isize - 8 * token(self.len.max(3), self.distance).1 as isize - 1
    }

    #[inline(always)]
    fn extended_back(mut self, bytes: &[u8], written: usize) -> Self {
        while self.start > written.max(self.distance)
            && self.len < MAX_MATCH
            && bytes[self.start - 1] == bytes[self.start - 1 - self.distance]
        {
            (self.start, self.len) = (self.start - 1, self.len + 1);
        }
        self
    }
}

/// Where some bytes were seen last, by their hash.
struct Places {
    short: Box<[u32; 1 << SHORT_BITS]>,
    long: Box<[u32; 1 << LONG_BITS]>,
}

impl Places {
    fn new() -> Self {
        Self { short: bytemuck::zeroed_box(), long: bytemuck::zeroed_box() }
    }

    /// The next place from `at` to `last` whose three bytes were seen before, and where that was.
    #[inline(always)]
    fn next_repeat(
        &mut self,
        bytes: &[u8],
        mut at: usize,
        literals_from: usize,
        last: usize,
    ) -> Option<(usize, usize)> {
        let three_at = |at: usize| {
            u32::from_le_bytes(*bytes[at..].first_chunk().expect("no match starts near the end")) << 8
        };
        let mut three = three_at(at.min(last));
        while at <= last {
            // Loaded before the store below, for whose address a later load might have to wait.
            let next = at + 1 + (at - literals_from) / PATIENCE;
            let next_three = three_at(next.min(last));
            let slot = &mut self.short[(three.wrapping_mul(0x9e37_79b1) >> (32 - SHORT_BITS)) as usize];
            let earlier = std::mem::replace(slot, at as u32) as usize;
            if three_at(earlier) == three {
                return Some((at, earlier));
            }
            (at, three) = (next, next_three);
        }
        None
    }

    /// The best match that starts at `at`, given a first place to match it with.
    ///
    /// A longer match would have to agree in one byte more than the best so far, so those bytes are looked up
    /// next. Thus only bytes that do repeat take room in the second table.
    #[inline(always)]
    fn best_match(&mut self, bytes: &[u8], searched: &[u8], at: usize, earlier: usize) -> Option<Match> {
        let here = word_at(bytes, at);
        let candidate = |earlier: usize| {
            // Bytes that repeat at a distance of 1 or 2 repeat at 4 too.
            let distance = if at - earlier < MIN_DISTANCE { at.min(4) } else { at - earlier };
            (distance <= MAX_DISTANCE).then(|| Match::new(searched, at, distance))
        };
        let mut best = candidate(earlier)?;
        for _ in 0..DEPTH {
            let key = match best.len + 1 {
                len @ ..=8 => here << (64 - 8 * len),
                len => here ^ word_at(bytes, at + len - 8).rotate_left(29).wrapping_add(len as u64),
            };
            let earlier = std::mem::replace(&mut self.long[hash(key)], at as u32) as usize;
            match (earlier < at && bytes[earlier + best.len] == bytes[at + best.len])
                .then(|| candidate(earlier))
                .flatten()
            {
                Some(longer) if longer.gain() > best.gain() => best = longer,
                _ => break,
            }
        }
        (best.len >= 3).then_some(best)
    }
}

#[inline(always)]
fn hash(key: u64) -> usize {
    ((key ^ key >> 32).wrapping_mul(0x9e37_79b1_85eb_ca87) >> (64 - LONG_BITS)) as usize
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*bytes[at..].first_chunk().expect("no match starts near the end"))
}

/// The shortest form of a match, and its size in bytes.
#[inline(always)]
fn token(len: usize, distance: usize) -> (u32, usize) {
    let (len, distance) = (len as u32, distance as u32);
    match (len, distance) {
        (3, ..64) => (distance << 2, 1),
        (3, ..16_384) => (distance << 2 | 1, 2),
        (..=18, ..1_024) => (distance << 6 | (len - 3) << 2 | 2, 2),
        (..=33, _) => (distance << 7 | (len - 2) << 2 | 3, 3),
        _ => (distance << 15 | (len - 3) << 7 | 3, 4),
    }
}

struct Writer {
    /// Room for the worst case, of which `len` bytes are written.
    out: Vec<u8>,
    len: usize,
    /// The open group: where its control word goes, its bits so far, and how many tokens it has.
    control_at: usize,
    control: u32,
    tokens: u32,
}

impl Writer {
    fn new(header_len: usize, input_len: usize) -> Self {
        let out = vec![0; header_len + input_len + 4 * (input_len / GROUP as usize + 2) + WIDE];
        Self { out, len: header_len + 4, control_at: header_len, control: 0, tokens: 0 }
    }

    #[inline(always)]
    fn literals(&mut self, bytes: &[u8], mut start: usize, end: usize) {
        while start < end {
            self.make_room();
            let count = (end - start).min((GROUP - self.tokens) as usize);
            match bytes[start..].first_chunk::<WIDE>() {
                Some(wide) => self.out[self.len..][..WIDE].copy_from_slice(wide),
                None => (0..count).for_each(|offset| self.out[self.len + offset] = bytes[start + offset]),
            }
            (start, self.len, self.tokens) = (start + count, self.len + count, self.tokens + count as u32);
        }
    }

    #[inline(always)]
    fn matched(&mut self, len: usize, distance: usize) {
        self.make_room();
        let (token, size) = token(len, distance);
        self.out[self.len..][..4].copy_from_slice(&token.to_le_bytes());
        self.control |= 1 << self.tokens;
        (self.len, self.tokens) = (self.len + size, self.tokens + 1);
    }

    /// Opens a group only when a token needs it, since none may be empty.
    #[inline(always)]
    fn make_room(&mut self) {
        if self.tokens == GROUP {
            self.close_group();
            (self.control_at, self.len, self.control, self.tokens) = (self.len, self.len + 4, 0, 0);
        }
    }

    #[inline(always)]
    fn close_group(&mut self) {
        self.out[self.control_at..][..4].copy_from_slice(&(self.control | 1 << GROUP).to_le_bytes());
    }

    fn finish(mut self) -> Vec<u8> {
        self.close_group();
        self.out.truncate(self.len);
        self.out
    }
}
