//! Rows of one length: texts or pairs in overlapping windows that cover every token.

use std::ops::Range;

use pourback_core::memory;

use crate::error::ensure;
use crate::{Encoded, Result, Specials};

/// The longest window.
const MAX_WINDOW: usize = 1 << 20;

/// The most cells in the windows of one text, which a stride near the length would make of few tokens.
const MAX_CELLS: usize = 1 << 28;

/// How texts are cut into windows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Windows {
    len: usize,
    stride: usize,
    specials: Specials,
}

/// Matrices with a row for each window, in row-major order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Windowed {
    /// Ids with special tokens and padding.
    pub input_ids: Vec<u32>,
    /// 0 for padding, and else 1.
    pub attention_mask: Vec<u32>,
    /// For pairs, which text a token belongs to.
    pub token_type_ids: Vec<u32>,
    /// As in [`Encoded`], if that has them.
    pub offsets: Vec<[u32; 2]>,
    /// As in [`Encoded`], if that has them.
    pub word_ids: Vec<i32>,
    /// The text or the pair that each window is of.
    pub rows: Vec<usize>,
}

impl Windows {
    /// Windows of `len` tokens, special ones included. Each has the last `stride` tokens of the one before.
    ///
    /// `len` is at most 2<sup>20</sup>.
    pub fn new(len: usize, stride: usize, specials: &Specials) -> Result<Self> {
        ensure(len <= MAX_WINDOW, format_args!("the length of a window is at most {MAX_WINDOW}"))?;
        let windows = Self { len, stride, specials: specials.clone() };
        windows.room_beside(0)?;
        Ok(windows)
    }

    /// The length of each.
    pub fn width(&self) -> usize {
        self.len
    }

    /// How many windows a text of so many tokens has. An empty one has one too.
    pub fn count(&self, tokens: usize) -> usize {
        self.ranges(0..tokens, self.room()).len()
    }

    /// The windows of each text. Those of one may have 2<sup>28</sup> cells.
    pub fn cut(&self, texts: &Encoded) -> Result<Windowed> {
        let counts = texts.inner_rows(&self.specials).map(|tokens| Ok(self.count(tokens.len())));
        let mut out = self.with_room(counts, texts.want.offsets)?;
        for (row, range) in self.each_window(texts) {
            self.push(&mut out, row, (texts, range), None);
        }
        Ok(out)
    }

    /// The windows of each second text, each after the whole of its first text, such as a question.
    pub fn cut_pairs(&self, firsts: &Encoded, seconds: &Encoded) -> Result<Windowed> {
        let are_alike = firsts.len() == seconds.len() && firsts.want.offsets == seconds.want.offsets;
        ensure(are_alike, "pairs need as many first texts as second ones, encoded alike")?;
        let between = self.specials.between()?;
        let pairs = firsts.inner_rows(&self.specials).zip(seconds.inner_rows(&self.specials));
        let ranges = |first: usize, second| Ok(self.ranges(second, self.room_beside(first + between.len())?));
        let counts = pairs.clone().map(|(first, second)| ranges(first.len(), second).map(|each| each.len()));
        let mut out = self.with_room(counts, firsts.want.offsets)?;
        for (row, (first, second)) in pairs.enumerate() {
            for range in ranges(first.len(), second)? {
                self.push(&mut out, row, (firsts, first.clone()), Some((between, seconds, range)));
            }
        }
        Ok(out)
    }

    /// Lays out a value for each token of `texts`, such as its label, as [`cut`](Self::cut) lays out the ids.
    ///
    /// # Panics
    ///
    /// If there are fewer `values` than tokens.
    pub fn spread<T: Copy>(&self, values: &[T], texts: &Encoded, elsewhere: T) -> Vec<T> {
        let mut out = Vec::new();
        for (_, range) in self.each_window(texts) {
            let start = out.len();
            out.resize(start + self.len, elsewhere);
            out[start + self.specials.before.len()..][..range.len()].copy_from_slice(&values[range]);
        }
        out
    }

    /// The way back for one text of so many `tokens`: appends each token's value from the window in which it is
    /// furthest from a cut.
    ///
    /// # Panics
    ///
    /// If `windows` has fewer than [`count`](Self::count) rows.
    pub fn join<T: Copy>(&self, windows: &[T], tokens: usize, out: &mut Vec<T>) {
        for (index, range) in self.ranges(0..tokens, self.room()).enumerate() {
            let skipped = if index == 0 { 0 } else { self.stride / 2 };
            let left = if range.end == tokens { 0 } else { self.stride.div_ceil(2) };
            out.extend_from_slice(
                &windows[index * self.len + self.specials.before.len()..][skipped..range.len() - left],
            );
        }
    }

    /// The inverse of [`spread`](Self::spread): a value for each token of `texts`, and `elsewhere` for special ones.
    pub fn join_all<T: Copy>(&self, windows: &[T], texts: &Encoded, elsewhere: T) -> Result<Vec<T>> {
        let count = self.each_window(texts).count();
        let problem = format_args!("expected a value for each token of {count} windows of {}", self.len);
        ensure(windows.len() == count * self.len, problem)?;
        let (mut out, mut rest) = (Vec::with_capacity(texts.ids.len()), windows);
        for tokens in texts.inner_rows(&self.specials) {
            out.resize(tokens.start, elsewhere);
            self.join(rest, tokens.len(), &mut out);
            rest = &rest[self.count(tokens.len()) * self.len..];
        }
        out.resize(texts.ids.len(), elsewhere);
        Ok(out)
    }

    fn room(&self) -> usize {
        self.len - self.specials.around()
    }

    /// How many tokens of a text fit beside the special ones and so many `others`.
    fn room_beside(&self, others: usize) -> Result<usize> {
        let (Self { len, stride, .. }, taken) = (self, self.specials.around() + others);
        let room = len.saturating_sub(taken);
        let problem = format_args!(
            "a window of {len} tokens is too short: {taken} are the same in each, and it needs more than the stride of {stride} besides"
        );
        ensure(room > *stride, problem).map(|()| room)
    }

    fn ranges(
        &self,
        Range { start, end }: Range<usize>,
        room: usize,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let step = room - self.stride;
        let count = 1 + (end - start).saturating_sub(room).div_ceil(step);
        (0..count).map(move |index| start + index * step..end.min(start + index * step + room))
    }

    fn each_window(&self, texts: &Encoded) -> impl Iterator<Item = (usize, Range<usize>)> {
        let rows = texts.inner_rows(&self.specials).enumerate();
        rows.flat_map(|(row, tokens)| self.ranges(tokens, self.room()).map(move |range| (row, range)))
    }

    /// Empty matrices, with room for so many windows of each text.
    fn with_room(&self, counts: impl Iterator<Item = Result<usize>>, has_offsets: bool) -> Result<Windowed> {
        let mut cells = 0;
        for count in counts {
            let own = count?.saturating_mul(self.len);
            let problem = format_args!(
                "the windows of one text would have {own} cells, and {MAX_CELLS} is the most. Give a smaller stride, or split the text"
            );
            ensure(own <= MAX_CELLS, problem)?;
            cells += own;
        }
        let with_offsets = if has_offsets { cells } else { 0 };
        Ok(Windowed {
            input_ids: memory::with_room(cells)?,
            attention_mask: memory::with_room(cells)?,
            offsets: memory::with_room(with_offsets)?,
            word_ids: memory::with_room(with_offsets)?,
            ..Windowed::default()
        })
    }

    fn push(
        &self,
        out: &mut Windowed,
        row: usize,
        (first, range): (&Encoded, Range<usize>),
        second: Option<(&[u32], &Encoded, Range<usize>)>,
    ) {
        let Specials { before, after, second_type, pad, .. } = &self.specials;
        let end = out.input_ids.len() + self.len;
        let is_pair = second.is_some();
        out.input_ids.extend(before);
        out.push_tokens(first, range);
        if let Some((between, second, range)) = second {
            out.input_ids.extend(between);
            out.token_type_ids.resize(out.input_ids.len(), 0);
            out.push_tokens(second, range);
        }
        out.input_ids.extend(after);
        if is_pair {
            out.token_type_ids.resize(out.input_ids.len(), *second_type);
            out.token_type_ids.resize(end, 0);
        }
        out.attention_mask.resize(out.input_ids.len(), 1);
        out.attention_mask.resize(end, 0);
        out.input_ids.resize(end, pad.unwrap_or_default());
        out.push_tokens(first, 0..0);
        out.rows.push(row);
    }
}

impl Windowed {
    /// Appends tokens, after the offsets of any special ones that still lack them.
    fn push_tokens(&mut self, text: &Encoded, range: Range<usize>) {
        if text.want.offsets {
            self.offsets.resize(self.input_ids.len(), [0, 0]);
            self.word_ids.resize(self.input_ids.len(), Encoded::NO_WORD);
            self.offsets.extend_from_slice(&text.offsets[range.clone()]);
            self.word_ids.extend_from_slice(&text.word_ids[range.clone()]);
        }
        self.input_ids.extend_from_slice(&text.ids[range]);
    }
}
