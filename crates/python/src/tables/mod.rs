//! Tables: their sources and options, fits, poured folders, and the states and shards of a pour in parts.

mod fit;
mod frame;
mod output;
mod parts;
mod poured;

use std::num::NonZeroUsize;

use pourback::{MissingWords, PourOptions, Progress};
use pyo3::prelude::*;

pub use self::fit::{Fit, Transformer};
pub use self::frame::Frame;
pub use self::parts::{FitState, Shards};
pub use self::poured::{PouredTable, TextFolder, pour};
use crate::error::OrRaise;

type Threads = Option<NonZeroUsize>;

/// The options of a pour as the command's flags, and the words for a missing value, in which a flag would split at commas.
#[derive(FromPyObject)]
pub struct Flags(Vec<String>, Vec<String>);

impl Flags {
    fn parse(self, fit: Option<&Fit>) -> PyResult<PourOptions> {
        let Self(mut flags, words) = self;
        // Only so that it is refused beside a fit.
        flags.extend(words.first().map(|_| "--na-values=".into()));
        let options = pourback_cli::pour_options(&flags, fit.is_some()).or_raise()?;
        let na_values = MissingWords(words.iter().map(|word| word.trim().into()).collect());
        Ok(PourOptions { na_values, fit: fit.map(|fit| fit.0.clone()), ..options })
    }
}

fn with_progress(options: PourOptions, progress: Progress) -> PourOptions {
    PourOptions { progress, ..options }
}
