//! Splits a column of cells into numbers and spellings.

use pourback_core::{Strings, simd};

use super::lex::{Lexed, narrowed};
use super::plain::{self, LONG_FROM, shape};
use super::scale::{Shapes, count, most_decimals};
use super::speller::Speller;
use super::{Decimal, DecimalMark, NO_NUMBER, NumberEvidence, NumberSpelling, affixes};
use crate::spelling::{Book, MissingWords};

/// A block of a column, read as numbers.
#[derive(Debug)]
pub(crate) struct NumberColumn {
    pub digits: Vec<i64>,
    /// One for all cells, or one for each.
    pub scale: Vec<i16>,
    pub book: Book<NumberSpelling>,
    /// What the cells with a value say. The others are the book's blanks.
    pub evidence: NumberEvidence,
    /// The most decimals that a cell has, leaving out the noise of floats.
    pub decimals: i16,
    /// The most decimals of a mantissa, if the cells are usually in scientific notation.
    pub mantissa_decimals: Option<u8>,
    /// Whether `f64` is sure to hold all the digits exactly.
    pub is_short: bool,
}

/// A cell that has a value, and is not in the column's usual style.
struct Unusual<'a> {
    row: usize,
    value: Decimal,
    /// `None` if it was read in another form, which no spelling gives.
    lexed: Option<Lexed<'a>>,
}

impl NumberColumn {
    pub fn read(cells: &Strings<'_>, mark: DecimalMark, na: &MissingWords) -> Self {
        let style = affixes::usual_style(cells, mark);
        let (digits, mut shapes, exponents) = match &style {
            Some(style) => affixes::read_all(cells, style, mark),
            None => {
                let (digits, shapes) = plain::read_all(cells.text().as_bytes(), cells.spans(), mark);
                (digits, shapes, Vec::new())
            }
        };
        let (book, evidence) = Default::default();
        let mut column = Self {
            digits,
            scale: Vec::new(),
            book,
            evidence,
            decimals: 0,
            mantissa_decimals: None,
            is_short: false,
        };
        if !na.is_empty() {
            cells
                .iter()
                .zip(&mut shapes)
                .filter(|(cell, _)| na.names(cell))
                .for_each(|(_, shape)| *shape = shape::OTHER);
        }
        let unusual = column.read_others(cells, mark, na, &mut shapes);
        let mut summary = Shapes::of(&shapes);
        column.weigh_usual(&shapes, &summary, mark, exponents.is_empty());
        if style.as_ref().is_some_and(|style| style.group == Some(mark.other().byte().into())) {
            column.weigh_separators(&shapes, mark);
        }

        let usual = NumberSpelling { mark, min_decimals: summary.fewest, style };
        if !unusual.is_empty() || summary.has_needless_zeros {
            column.spell_each(cells, &usual, &shapes, &exponents, &unusual);
        } else if summary.count > 0 {
            let code = column.book.code(usual);
            column.book.push(code, summary.count);
        }

        if exponents.is_empty() {
            let own_scales = join_unusual(&mut shapes, &unusual);
            if !unusual.is_empty() {
                summary = Shapes::of(&shapes);
            }
            column.is_short = own_scales.is_empty() && summary.stays_short();
            column.scale = summary.share_scale(&mut column.digits, &shapes, &own_scales);
        } else {
            column.scale = simd::zip(&shapes, &exponents, |shape, exponent| {
                if shape & shape::ODD == 0 {
                    i16::from(shape & shape::DECIMALS).wrapping_sub(exponent)
                } else {
                    0
                }
            });
            unusual.iter().for_each(|cell| column.scale[cell.row] = cell.value.scale);
            column.mantissa_decimals = Some(summary.most);
        }
        column.decimals = most_decimals(&column.digits, &column.scale);
        column
    }

    /// Reads the cells that are not in the usual style, one by one.
    fn read_others<'a>(
        &mut self,
        cells: &Strings<'a>,
        mark: DecimalMark,
        na: &MissingWords,
        shapes: &mut [u8],
    ) -> Vec<Unusual<'a>> {
        let mut unusual = Vec::new();
        for row in plain::others(shapes) {
            let span = cells.spans()[row];
            if self.book.repeat_blank(cells.text(), span) {
                (self.digits[row], shapes[row]) = (NO_NUMBER, shape::BLANK);
            } else if let Some(lexed @ Lexed { value: Some(value), .. }) = Lexed::new(cells.at(row), mark)
                && !na.names(cells.at(row))
            {
                self.evidence.add_lexed(&lexed, 1);
                self.digits[row] = value.digits;
                unusual.push(Unusual { row, value, lexed: Some(lexed) });
            } else if let Some(narrow) = narrowed(cells.at(row))
                && let Some(lexed @ Lexed { value: Some(value), .. }) = Lexed::new(&narrow, mark)
                && !na.names(cells.at(row))
                && !na.names(&narrow)
            {
                self.evidence.add_lexed(&lexed, 1);
                self.digits[row] = value.digits;
                unusual.push(Unusual { row, value, lexed: None });
            } else {
                (self.digits[row], shapes[row]) = (NO_NUMBER, shape::BLANK);
                self.book.push_blank(cells.text(), span);
            }
        }
        unusual
    }

    fn weigh_usual(&mut self, shapes: &[u8], summary: &Shapes, mark: DecimalMark, may_be_grouped: bool) {
        let whole = match (summary.fewest, summary.most) {
            (_, 0) => summary.count,
            (0, _) => count(shapes, |shape| shape & (shape::ODD | shape::DECIMALS) == 0),
            _ => 0,
        };
        let mut two_way = 0;
        if may_be_grouped && (summary.fewest..=summary.most).contains(&3) {
            let is_two_way = |digits: i64, shape: u8| {
                u8::from(
                    (shape & !shape::ZERO_ENDED == 3) & (1_000..1_000_000).contains(&digits.wrapping_abs()),
                )
            };
            two_way = count(&simd::zip(&self.digits, shapes, is_two_way), |flag| flag != 0);
        }
        self.evidence.unmarked += whole as u64;
        self.evidence.two_way[mark as usize] += two_way as u64;
        self.evidence.marked[mark as usize] += (summary.count - whole - two_way) as u64;
    }

    /// Whole numbers are not the same with either mark if the other one separates their thousands.
    fn weigh_separators(&mut self, shapes: &[u8], mark: DecimalMark) {
        let from = |least: i64| {
            let is_large = move |digits: i64, shape: u8| {
                u8::from((shape & (shape::ODD | shape::DECIMALS) == 0) & (digits.wrapping_abs() >= least))
            };
            count(&simd::zip(&self.digits, shapes, is_large), |flag| flag != 0) as u64
        };
        let (separated, twice) = (from(1_000), from(1_000_000));
        self.evidence.unmarked -= separated;
        self.evidence.two_way[mark.other() as usize] += separated - twice;
        self.evidence.marked[mark as usize] += twice;
    }

    /// Records the spelling of each cell that has a value.
    fn spell_each(
        &mut self,
        cells: &Strings<'_>,
        usual: &NumberSpelling,
        shapes: &[u8],
        exponents: &[i16],
        unusual: &[Unusual<'_>],
    ) {
        let (mut unusual, mut speller) = (unusual.iter(), Speller::new(usual, &mut self.book));
        for (row, &shape) in shapes.iter().enumerate() {
            if shape == shape::BLANK || speller.goes_on(shape) {
                continue;
            }
            let cell = cells.at(row);
            match (shape == shape::OTHER).then(|| unusual.next()).flatten() {
                Some(Unusual { value, lexed: Some(lexed), .. }) => {
                    speller.add(cell, *value, shape, Some(lexed));
                }
                Some(_) => speller.add_verbatim(cell),
                None => {
                    let scale =
                        i16::from(shape & shape::DECIMALS).wrapping_sub(*exponents.get(row).unwrap_or(&0));
                    speller.add(cell, Decimal { digits: self.digits[row], scale }, shape, None);
                }
            }
        }
        speller.end_run();
    }
}

/// Gives unusual cells the shape of their value. Returns the rows and scales of those that have no such shape.
fn join_unusual(shapes: &mut [u8], unusual: &[Unusual<'_>]) -> Vec<(usize, i16)> {
    let mut own_scales = Vec::new();
    for &Unusual { row, value, ref lexed } in unusual {
        match u8::try_from(value.scale) {
            Ok(decimals @ ..shape::DECIMALS) if !lexed.as_ref().is_some_and(Lexed::has_exponent) => {
                shapes[row] = decimals | if value.digits.abs() >= LONG_FROM { shape::LONG } else { 0 };
            }
            _ => own_scales.push((row, value.scale)),
        }
    }
    own_scales
}
