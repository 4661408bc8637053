//! Chooses the spelling of each cell, in a column that has several.

use super::lex::Lexed;
use super::plain::shape;
use super::{Decimal, NumberSpelling};
use crate::spelling::{Book, Out, Spelling};

/// So many spellings are tried before a new one is made.
const RECENT: usize = 4;

/// Stays with one spelling for as long as it gives the cells, so that the codes come in long runs.
pub(super) struct Speller<'a> {
    usual: &'a NumberSpelling,
    book: &'a mut Book<NumberSpelling>,
    /// The last that was used comes first.
    recent: Vec<Choice>,
    /// The cells in a row that have had the first.
    run: usize,
    scratch: Out,
}

struct Choice {
    code: u32,
    spelling: NumberSpelling,
    /// Whether a cell's shape alone tells whether it fits.
    is_usual_style: bool,
}

impl Choice {
    #[inline(always)]
    fn fits(&self, shape: u8) -> bool {
        // Without its other flags, a shape that fits is `min`, `min` with a zero, or greater without one.
        let (plain, min) = (shape & !shape::LONG, self.spelling.min_decimals);
        self.is_usual_style
            && (plain.wrapping_sub(min) < shape::ZERO_ENDED - min) | (plain == min | shape::ZERO_ENDED)
    }
}

impl<'a> Speller<'a> {
    pub fn new(usual: &'a NumberSpelling, book: &'a mut Book<NumberSpelling>) -> Self {
        let first = Choice { code: book.code(usual.clone()), spelling: usual.clone(), is_usual_style: true };
        Self { usual, book, recent: vec![first], run: 0, scratch: Out::default() }
    }

    /// Records a cell if its shape shows that it has the spelling of the last.
    #[inline(always)]
    pub fn goes_on(&mut self, shape: u8) -> bool {
        let fits = self.recent[0].fits(shape);
        self.run += usize::from(fits);
        fits
    }

    /// Records any cell. It has been `lexed` if it is not in the usual style.
    pub fn add(&mut self, cell: &str, value: Decimal, shape: u8, lexed: Option<&Lexed<'_>>) {
        let has_exponent = lexed.map_or(self.usual.is_scientific(), Lexed::has_exponent);
        let mut gives_cell = |spelling: &NumberSpelling| {
            spelling.is_scientific() == has_exponent
                && self.scratch.gives(cell, |out| spelling.write(value, out))
        };
        let known = self.recent.iter().position(|choice| match lexed {
            None if choice.is_usual_style => choice.fits(shape),
            _ => gives_cell(&choice.spelling),
        });
        if let Some(place) = known {
            if place > 0 {
                self.end_run();
                self.recent[..=place].rotate_right(1);
            }
        } else {
            let like_usual =
                || NumberSpelling { min_decimals: shape & shape::DECIMALS, ..self.usual.clone() };
            let spelling = lexed.map_or_else(like_usual, Lexed::spelling);
            if !gives_cell(&spelling) {
                return self.add_verbatim(cell);
            }
            self.end_run();
            let is_usual_style =
                spelling.style == self.usual.style && spelling.min_decimals < shape::DECIMALS;
            self.recent.truncate(RECENT - 1);
            self.recent
                .insert(0, Choice { code: self.book.code(spelling.clone()), spelling, is_usual_style });
        }
        self.run += 1;
    }

    /// Records a cell that no spelling gives.
    pub fn add_verbatim(&mut self, cell: &str) {
        self.end_run();
        self.book.push_verbatim(cell);
    }

    /// Writes the cells that are counted into the book, as must be done after the last.
    pub fn end_run(&mut self) {
        self.book.push(self.recent[0].code, std::mem::take(&mut self.run));
    }
}
