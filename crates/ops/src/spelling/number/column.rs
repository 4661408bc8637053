//! Splits a column of cells into numbers and spellings.

use pourback_core::{Strings, simd};

use super::lex::Lexed;
use super::plain::{self, LONG_FROM, shape};
use super::{Decimal, DecimalMark, NO_NUMBER, NumberEvidence, NumberSpelling};
use crate::spelling::{Book, Out, Spelling};

/// A block of a column, read as numbers.
#[derive(Debug)]
pub(crate) struct NumberColumn {
    pub digits: Vec<i64>,
    /// One for all cells, or one for each.
    pub scale: Vec<i16>,
    pub book: Book<NumberSpelling>,
    /// What the cells with a value say. The others are the book's blanks.
    pub evidence: NumberEvidence,
    /// The most decimals that a cell has, leaving out the noise of long floats unless most cells are such.
    pub decimals: i16,
}

impl NumberColumn {
    pub fn read(cells: &Strings<'_>, mark: DecimalMark) -> Self {
        let (digits, mut shapes) = plain::read_all(cells, mark);
        let (book, evidence) = Default::default();
        let mut column = Self { digits, scale: Vec::new(), book, evidence, decimals: 0 };
        let styled = column.read_others(cells, mark, &mut shapes);
        let plain = Summary::of(&shapes);
        column.weigh_plain(&shapes, &plain, mark);
        if styled.is_empty() && !plain.has_needless_zeros {
            if plain.count > 0 {
                let code = column.book.code(NumberSpelling::plain(mark, plain.fewest));
                column.book.push(code, plain.count);
            }
            column.share_scale(&shapes, &plain, &[]);
        } else {
            column.spell_each(cells, mark, &shapes, &styled);
            let own_scales = join_styled(&mut shapes, &styled);
            column.share_scale(&shapes, &Summary::of(&shapes), &own_scales);
        }
        column
    }

    /// Reads the cells that were not plain at first sight. Gives the rows of those that have a style.
    fn read_others<'a>(
        &mut self,
        cells: &Strings<'a>,
        mark: DecimalMark,
        shapes: &mut [u8],
    ) -> Vec<Styled<'a>> {
        let (mut styled, mut last_blank) = (Vec::new(), "");
        let others: Vec<usize> = memchr::memchr_iter(shape::OTHER, shapes).collect();
        for row in others {
            let cell = cells.at(row);
            if !cell.is_empty() && cell != last_blank {
                (self.digits[row], shapes[row]) = plain::read_one(cell.as_bytes(), mark);
                if shapes[row] != shape::OTHER {
                    continue;
                }
                if let Some(lexed @ Lexed { value: Some(value), .. }) = Lexed::new(cell, mark) {
                    self.evidence.add_lexed(&lexed, 1);
                    self.digits[row] = value.digits;
                    styled.push(Styled { row, value, lexed });
                    continue;
                }
                last_blank = cell;
            }
            (self.digits[row], shapes[row]) = (NO_NUMBER, shape::BLANK);
            self.book.push_blank(cells.text(), cells.spans()[row]);
        }
        styled
    }

    fn weigh_plain(&mut self, shapes: &[u8], plain: &Summary, mark: DecimalMark) {
        let whole = count(shapes, |shape| shape & (shape::ODD | shape::DECIMALS) == 0);
        let mut two_way = 0;
        if (plain.fewest..=plain.most).contains(&3) {
            let is_two_way = |digits: i64, shape: u8| {
                u8::from(
                    (shape & !shape::ZERO_ENDED == 3) & (1_000..1_000_000).contains(&digits.unsigned_abs()),
                )
            };
            two_way = count(&simd::zip(&self.digits, shapes, is_two_way), |flag| flag != 0);
        }
        self.evidence.unmarked += whole as u64;
        self.evidence.two_way[mark as usize] += two_way as u64;
        self.evidence.marked[mark as usize] += (plain.count - whole - two_way) as u64;
    }

    /// Stays with one spelling for as long as it gives the cells, so that the codes come in long runs.
    fn spell_each(&mut self, cells: &Strings<'_>, mark: DecimalMark, shapes: &[u8], styled: &[Styled<'_>]) {
        let mut styled = styled.iter();
        let mut current: Option<(u32, NumberSpelling)> = None;
        let mut scratch = Out::default();
        for (row, &shape) in shapes.iter().enumerate().filter(|&(_, &shape)| shape != shape::BLANK) {
            let styled = if shape == shape::OTHER { styled.next() } else { None };
            let decimals = shape & shape::DECIMALS;
            let value = styled
                .map_or(Decimal { digits: self.digits[row], scale: decimals.into() }, |cell| cell.value);
            let mut gives_cell = |spelling: &NumberSpelling| match (styled, &spelling.style) {
                (None, None) => {
                    let min = spelling.min_decimals;
                    (decimals == min) | ((decimals > min) & (shape & shape::ZERO_ENDED == 0))
                }
                _ => scratch.gives(cells.at(row), |out| spelling.write(value, out)),
            };
            if let Some((code, _)) = current.as_ref().filter(|(_, spelling)| gives_cell(spelling)) {
                self.book.push(*code, 1);
                continue;
            }
            let spelling = styled.map_or(NumberSpelling::plain(mark, decimals), |cell| cell.lexed.spelling());
            if gives_cell(&spelling) {
                let code = self.book.code(spelling.clone());
                self.book.push(code, 1);
                current = Some((code, spelling));
            } else {
                self.book.push_verbatim(cells.at(row));
            }
        }
    }

    /// Brings the cells to the usual number of decimals, so that no cell has to say how many it had.
    ///
    /// Long numbers, those with unusually many decimals and those in `own_scales` keep their own.
    fn share_scale(&mut self, shapes: &[u8], summary: &Summary, own_scales: &[(usize, i16)]) {
        let is_short = |shape: u8| shape & (shape::ODD | shape::LONG) == 0;
        let short = count(shapes, is_short);
        let most_short = simd::fold(shapes, 0, |most: u8, shape| {
            most.max(if is_short(shape) { shape & shape::DECIMALS } else { 0 })
        });
        let most_own = own_scales.iter().map(|&(_, scale)| scale).max().unwrap_or(0);
        self.decimals = match 2 * short >= summary.count + own_scales.len() {
            true => most_short.into(),
            false => most_own.max(summary.most.into()),
        };

        // Each shared decimal may cost every cell a longer correction, so a rare one is not worth sharing.
        const RARE: usize = 64;
        let is_usual = |&decimals: &u8| {
            count(shapes, |shape| is_short(shape) & (shape & shape::DECIMALS >= decimals)) * RARE
                >= summary.count
        };
        let shared = (summary.fewest + 1..=most_short).rev().find(is_usual).unwrap_or(summary.fewest);
        self.scale = vec![shared.into()];
        if own_scales.is_empty() && summary.fewest == summary.most {
            return;
        }
        // The most zeros that a short number can gain without overflow.
        const MOST_GAIN: u8 = 6;
        let gain = |decimals: u8| shared.checked_sub(decimals).filter(|&gain| gain <= MOST_GAIN);
        let factors: [i64; 32] =
            std::array::from_fn(|decimals| gain(decimals as u8).map_or(1, |gain| 10i64.pow(gain.into())));
        for (digits, &shape) in self.digits.iter_mut().zip(shapes) {
            *digits *= factors
                [usize::from(if shape & shape::LONG == 0 { shape } else { shape::OTHER } & shape::DECIMALS)];
        }
        if own_scales.is_empty()
            && short == summary.count
            && shared == summary.most
            && gain(summary.fewest).is_some()
        {
            return;
        }
        self.scale = simd::map(shapes, |shape| {
            let decimals = shape & shape::DECIMALS;
            let shares = (shape & shape::ODD != 0) | (is_short(shape) & gain(decimals).is_some());
            i16::from(if shares { shared } else { decimals })
        });
        own_scales.iter().for_each(|&(row, scale)| self.scale[row] = scale);
    }
}

/// A cell that has a value and is not plain.
struct Styled<'a> {
    row: usize,
    value: Decimal,
    lexed: Lexed<'a>,
}

/// Gives styled cells the shape of their value. Returns the rows and scales of those that have no such shape.
fn join_styled(shapes: &mut [u8], styled: &[Styled<'_>]) -> Vec<(usize, i16)> {
    let mut own_scales = Vec::new();
    for &Styled { row, value, ref lexed } in styled {
        match u8::try_from(value.scale) {
            Ok(decimals @ ..shape::DECIMALS) if !lexed.has_exponent() => {
                shapes[row] = decimals | if value.digits.abs() >= LONG_FROM { shape::LONG } else { 0 };
            }
            _ => own_scales.push((row, value.scale)),
        }
    }
    own_scales
}

/// The cells whose shape is not odd.
struct Summary {
    count: usize,
    /// The fewest and the most decimals.
    fewest: u8,
    most: u8,
    /// Some cell ends in a zero that a spelling with the fewest decimals would drop.
    has_needless_zeros: bool,
}

impl Summary {
    fn of(shapes: &[u8]) -> Self {
        let (fewest, most, most_zero_ended) =
            simd::fold(shapes, (u8::MAX, 0u8, 0u8), |(fewest, most, zero_ended), shape| {
                let decimals = shape & shape::DECIMALS;
                let known = if shape & shape::ODD == 0 { decimals } else { 0 };
                let ends_in_zero = shape & shape::ZERO_ENDED != 0;
                (fewest.min(decimals), most.max(known), zero_ended.max(if ends_in_zero { known } else { 0 }))
            });
        let (count, fewest) = (count(shapes, |shape| shape & shape::ODD == 0), fewest.min(most));
        Self { count, fewest, most, has_needless_zeros: most_zero_ended > fewest }
    }
}

fn count(bytes: &[u8], matches: impl Fn(u8) -> bool) -> usize {
    // A narrow total fits more lanes in a vector.
    let chunks = bytes.chunks(u16::MAX.into());
    chunks
        .map(|chunk| usize::from(simd::fold(chunk, 0u16, |total, byte| total + u16::from(matches(byte)))))
        .sum()
}
