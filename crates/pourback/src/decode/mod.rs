//! From a model's output to valid records.

mod column;
mod editor;
mod given;

use std::borrow::Cow;
use std::io::Write;
use std::ops::{AddAssign, Range};

use pourback_core::{Backend, Mask, NDArray, pipeline};

use self::column::Decoder;
pub(crate) use self::editor::{Edit, Editor};
pub(crate) use self::given::{Given, largest};
use crate::plural::counted;
use crate::poured::Folders;
use crate::records::{Encoder, Piece, Places, Writer, write_records};
use crate::{
    ArraySource, Destination, Error, Fit, Folder, Progress, PumpOptions, Result, Rows, TableFormat, Tensor,
};

/// About how many cells are decoded at a time, and the fewest rows for which that is worth starting.
const BLOCK_CELLS: usize = 1 << 16;
const FEWEST_BLOCK_ROWS: usize = 256;

/// What to decode: arrays laid out like the tensors of a poured folder, with any number of rows.
#[derive(Debug, Clone, Default)]
pub struct DecodeOptions {
    /// Numbers of any type. A value that is not finite is missing.
    pub numbers: Option<ArraySource>,
    /// Which of the numbers are missing: booleans, or scores that count from 0.5.
    pub missing: Option<ArraySource>,
    /// Ids of any type, or with a further axis a score for each id. A float gives the nearest, and an id that names no
    /// category is missing.
    pub categories: Option<ArraySource>,
    /// Predicted numbers or classes. Classes may be a score for each, and of two the probability of the second.
    pub target: Option<ArraySource>,
    /// A name for each target, which then goes into a column of its own.
    pub target_names: Vec<String>,
    /// Whether numbers are clamped to the fitted range.
    pub clip: bool,
    /// How many decimals numbers get, in place of those of their column.
    pub decimals: Option<u8>,
    /// The default is CSV.
    pub format: Option<TableFormat>,
    /// Who hears how far it has come.
    pub progress: Progress,
}

impl DecodeOptions {
    pub(crate) fn to_pump(&self, rows: Rows) -> PumpOptions {
        PumpOptions { rows, format: self.format.or(Some(TableFormat::Csv)), progress: self.progress.clone() }
    }
}

/// What a decode met.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// Records written.
    pub rows: u64,
    /// Cells that were decoded, and not given back as they were.
    pub cells: u64,
    /// Those that were marked as missing, or had the id 0.
    pub marked_missing: u64,
    /// Other cells written as missing, because their value was not finite.
    pub not_finite: u64,
    /// Other cells written as missing, because their id names no category.
    pub unknown_ids: u64,
    /// Numbers outside the fitted range.
    pub out_of_range: u64,
    /// Single scores for two classes that were no probabilities.
    pub improbable: u64,
}

impl Decoded {
    /// A line for each kind of odd value that it met, given whether numbers were `clipped`.
    pub fn warnings(&self, clipped: bool) -> Vec<String> {
        let outside = if clipped {
            "outside the fitted range, and clamped"
        } else {
            "outside the fitted range; --clip clamps them"
        };
        let improbable = "outside 0 to 1, though a single score is a probability; if they are logits, apply a sigmoid first";
        let oddities = [
            (self.not_finite, "value", "values", "not finite, and written as missing"),
            (self.unknown_ids, "id", "ids", "naming no category, and written as missing"),
            (self.out_of_range, "value", "values", outside),
            (self.improbable, "score", "scores", improbable),
        ];
        let line = |(count, one, many, what)| format!("{} {what}", counted(count, one, many));
        oddities.into_iter().filter(|&(count, ..)| count > 0).map(line).collect()
    }
}

impl AddAssign for Decoded {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.cells += other.cells;
        self.marked_missing += other.marked_missing;
        self.not_finite += other.not_finite;
        self.unknown_ids += other.unknown_ids;
        self.out_of_range += other.out_of_range;
        self.improbable += other.improbable;
    }
}

impl Fit {
    /// Writes the columns of the given tensors, each in its own usual spelling.
    pub fn decode(
        &self,
        options: &DecodeOptions,
        mut out: impl Write + Send,
        backend: &dyn Backend,
    ) -> Result<Decoded> {
        self.decode_into(options, Destination::Bytes(&mut out), backend)
    }

    /// The same, to any destination.
    pub fn decode_into(
        &self,
        options: &DecodeOptions,
        out: Destination<'_>,
        backend: &dyn Backend,
    ) -> Result<Decoded> {
        if options.missing.is_some() && options.numbers.is_none() {
            return Err(Error::usage(
                "without --rows, --missing marks cells of --numbers, which was not given",
            ));
        }
        let given = Given::open(self, options, None)?;
        let is_given =
            |&index: &usize| self.placement.taps[index].first().is_some_and(|place| given.has(place.tensor));
        let decoder = |index: usize| Decoder::new(self, index, Cow::Borrowed(&self.columns[index]), options);
        let decoders = (0..self.columns.len()).filter(is_given).map(decoder).collect::<Result<Vec<_>>>()?;
        let columns = decoders
            .iter()
            .map(|decoder| decoder.as_output(self.typed.as_ref().map(|_| decoder.fitted)))
            .collect();
        let encoder =
            Encoder::for_fit(self, columns, out.format(options.format).unwrap_or(TableFormat::Csv))?;
        let mut writer = Writer::new(&encoder, out, None)?;

        let widest = self.placement.widths.iter().copied().max().unwrap_or(1).max(decoders.len());
        let block_rows = (BLOCK_CELLS / widest).max(FEWEST_BLOCK_ROWS);
        let mut runs =
            (0..given.rows).step_by(block_rows).map(|start| start..given.rows.min(start + block_rows));
        let work = |run: Range<usize>| {
            let (cells, counts) = self.decode_cells(&given, &decoders, &Places::Run(run.clone()))?;
            let all = Mask::from_ranges(run.len(), Some(0..run.len()))?;
            let pieces = cells.iter().map(|cells| Piece { old: None, new: Some((&all, cells)) }).collect();
            Ok::<_, Error>((run.clone(), encoder.package(encoder.encode(pieces, run.len())?)?, counts))
        };
        let mut total = Decoded { rows: given.rows as u64, ..Decoded::default() };
        pipeline(
            backend,
            || Ok(runs.next()),
            work,
            |(run, encoded, counts)| {
                total += counts;
                options.progress.report("writing", run.end as u64, Some(given.rows as u64))?;
                writer.write(encoded, &Places::Run(run))
            },
        )?;
        writer.finish().map(|()| total)
    }

    /// The cells that each decoder makes of some rows of the given tensors.
    fn decode_cells(
        &self,
        given: &Given<'_>,
        decoders: &[Decoder<'_>],
        rows: &Places,
    ) -> Result<(Vec<NDArray>, Decoded)> {
        let mut counts = Decoded::default();
        let mut matrices = given.read(rows, &mut counts)?;
        if let (Some(graph), Some(numbers)) = (&self.whiten, &mut matrices[Tensor::Numbers as usize]) {
            *numbers = given::unwhitened(graph, numbers)?;
        }
        let taps = self.placement.unstack(matrices)?;
        let decode = |decoder: &Decoder<'_>| decoder.decode(decoder.values(&taps, None)?, &mut counts);
        let cells = decoders.iter().map(decode).collect::<Result<_>>()?;
        Ok((cells, counts))
    }
}

impl Folder {
    /// Writes records of the source, with the cells whose values differ from the folder's decoded from those.
    ///
    /// Row *i* of each tensor is for the *i*th of `rows`. A target that the source lacks is a new last column.
    /// `marks` gets a `.npy` matrix that says which cells were decoded.
    pub fn decode(
        &self,
        options: &DecodeOptions,
        rows: Rows,
        mut out: impl Write + Send,
        marks: Option<&mut (dyn Write + Send)>,
        backend: &dyn Backend,
    ) -> Result<Decoded> {
        let out = Destination::Bytes(&mut out);
        write_records(Folders::only(self), &options.to_pump(rows), Some(options), out, marks, backend)
    }
}
