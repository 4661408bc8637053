//! The differences of one group of elements, in a few bits each. `docs/stored-format.md` in the repository has the grammar.

mod read;
mod word;
mod write;

pub(super) use self::read::read;
pub(crate) use self::word::Word;
pub(super) use self::write::write;

pub(super) const GROUP: usize = pourback_core::formula::BLOCK_MULTIPLE;
const LANES: usize = 32;
const PART: usize = 64;
const DENSE: u8 = 128;
const MEDIUM_NIBBLE: i8 = 8;

/// Room for the stages of one group. Vectors are stored whole, so each has slack at its end.
#[repr(C, align(64))]
pub(crate) struct Scratch {
    /// The estimates if they had to be changed, and later the large differences.
    words: [i64; GROUP],
    /// A saturated difference for each element.
    bytes: [i8; GROUP],
    /// Those that are not zero.
    misses: [i8; GROUP + PART],
    nibbles: [i8; GROUP + PART],
    codes: [u8; 8 * GROUP + 2 * PART],
}

impl Scratch {
    pub const fn new() -> Self {
        Self { words: [0; _], bytes: [0; _], misses: [0; _], nibbles: [0; _], codes: [0; _] }
    }
}

/// Evaluates `$body` with `WIDTH` as a constant, so that loops over such bytes are unrolled or vectorised.
macro_rules! with_width {
    ($width:expr, $body:expr) => { with_width!($width, $body, 1 2 3 4 5 6 7) };
    ($width:expr, $body:expr, $($each:literal)*) => {
        match $width {
            $($each => { const WIDTH: usize = $each; $body })*
            _ => { const WIDTH: usize = 8; $body }
        }
    };
}
use with_width;
