use std::iter::repeat_n;
use std::ops::Range;

use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{DType, Draws, Mask, NDArray, memory, shape_len};
use serde::{Deserialize, Serialize};

use super::random::{draws_for, require_seed};
use super::{filler, narrowed, require_strings, zero};
use crate::value::arrays;
use crate::{
    Back, Error, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack, extents,
    positions,
};

const CLS: &str = "[CLS]";
const SEP: &str = "[SEP]";
/// One `[CLS]` and two `[SEP]`.
const MARKS: usize = 3;

/// Makes BERT's pairs of sentences from rows of tokens, in about half of which the second is another row's.
///
/// Each row is cut after one of its true `ends`, drawn at random, and after the last, to give `[CLS]` A `[SEP]` B
/// `[SEP]` and the rest. Where `is_random_next`, another row's B and empty strings stand in place of B and the rest.
/// `segment_ids` is 0 through the first `[SEP]`, and then 1. The draws depend on `random_seed` and on `a`.
///
/// The places of the ends are kept, and the cells that were displaced. Decode leaves another row's B out.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct BertRandomInsert {
    /// How many rows are drawn for a row that is to get another's B. The longest B that leaves a cell free is taken.
    pub num_tries: usize,
}

/// Which of a row's draws decides what.
const CUT_DRAW: usize = 0;
const COIN_DRAW: usize = 1;
const FIRST_TRY_DRAW: usize = 2;

impl BertRandomInsert {
    /// The other row whose B a row gets, if any.
    fn donor(self, row: usize, seconds: &[Range<usize>], width: usize, draws: Draws) -> Option<usize> {
        let tries = if draws.fraction(COIN_DRAW) < 0.5 { self.num_tries } else { 0 };
        (0..tries)
            .map(|at| draws.below(FIRST_TRY_DRAW + at, seconds.len() as u64) as usize)
            .filter(|&other| other != row && seconds[other].len() < width - seconds[row].start)
            .min_by_key(|&other| std::cmp::Reverse(seconds[other].len()))
    }
}

/// The cells of a row that are its B. Those before them are its A.
fn draw_second(row: usize, ends: &[bool], draws: Draws) -> Result<Range<usize>> {
    let mut cuts = ends.iter().enumerate().filter_map(|(at, &is_end)| is_end.then_some(at + 1));
    let drawn = draws.below(CUT_DRAW, cuts.clone().count() as u64) as usize;
    let cut = cuts
        .nth(drawn)
        .ok_or_else(|| Error::slot("ends", "an end in each row", format!("none in row {row}")))?;
    Ok(cut..cuts.next_back().unwrap_or(cut))
}

/// The cells after A in the rows that got another's B.
fn displaced_cells(seconds: &[Range<usize>], is_random: &[bool], width: usize) -> Result<Mask> {
    let rows = (0..seconds.len()).filter(|&row| is_random[row]);
    Ok(Mask::from_ranges(
        seconds.len() * width,
        rows.map(|row| row * width + seconds[row].start..(row + 1) * width),
    )?)
}

impl Tank for BertRandomInsert {
    fn name(&self) -> &str {
        "bert_random_insert"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "ends", "random_seed"]).tubes(["target", "segment_ids", "is_random_next"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let &[rows, width @ (None | Some(1..))] = require_strings(inputs[0], "a")? else {
            return Err(Error::slot("a", "a matrix with at least one column", inputs[0]));
        };
        if !matches!(inputs[1].array(), Ok((DType::Bool, shape)) if extents::agree(shape, &[rows, width])) {
            return Err(Error::slot("ends", format!("bools in the shape of {}", inputs[0]), inputs[1]));
        }
        require_seed(inputs[2], "random_seed")?;
        let shape = [rows, width.map(|width| width.saturating_add(MARKS))];
        Ok(vec![Type::new(DType::Str, shape), Type::new(DType::I64, shape), Type::new(DType::Bool, [rows])])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::new(Fidelity::Exact, [Role::Restored, Role::Restored, Role::Ignored])
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        forth.check(self)?;
        let (a, ends, backend) = (forth.dense(0)?, forth.input(1)?.values::<bool>()?, forth.backend);
        let (rows, width, draws) = (a.shape()[0], a.shape()[1], draws_for(&a, forth.input(2)?)?);
        let draws_of = |row| Draws::new(draws.at(row));
        let seconds = ends.chunks(width).enumerate().map(|(row, ends)| draw_second(row, ends, draws_of(row)));
        let seconds = seconds.collect::<Result<Vec<_>>>()?;
        let donors = memory::filled(rows, 1, backend, &|rows, slots| {
            slots.extend(rows.map(|row| self.donor(row, &seconds, width, draws_of(row))));
        })?;

        // The target is taken from the cells of `a`, with the marks and the padding after them.
        let (flat, wide) = (a.flatten()?, width.saturating_add(MARKS));
        let pool = NDArray::concatenate_on(&[flat.clone(), NDArray::from_strs([CLS, SEP, ""])?], 0, backend)?;
        let ([cls, sep, padding], len) = ([0, 1, 2].map(|at| flat.len() + at), shape_len(&[rows, wide])?);
        let cells_of = |row: usize, cells: Range<usize>| row * width + cells.start..row * width + cells.end;
        let sources = memory::filled(len, wide, backend, &|cells, slots| {
            for row in cells.start / wide..cells.end / wide {
                let (cut, donor) = (seconds[row].start, donors[row].unwrap_or(row));
                let second = cells_of(donor, seconds[donor].clone());
                let rest = cells_of(row, if donor == row { seconds[row].end..width } else { 0..0 });
                let padding = repeat_n(padding, width - cut - second.len() - rest.len());
                let first = [cls].into_iter().chain(cells_of(row, 0..cut)).chain([sep]);
                slots.extend(first.chain(second).chain([sep]).chain(rest).chain(padding));
            }
        })?;
        let segment_ids = memory::filled(len, wide, backend, &|cells, slots| {
            for second in &seconds[cells.start / wide..cells.end / wide] {
                slots.extend((0..wide).map(|at| i64::from(at >= second.start + 2)));
            }
        })?;

        let is_random = Vec::from_iter(donors.iter().map(Option::is_some));
        forth.kept.push(narrowed(positions::to_gaps(Mask::from(&*ends).marked()))?);
        forth.kept.push(displaced_cells(&seconds, &is_random, width)?.select(&flat, backend)?);
        arrays([
            pool.take_rows_on(&sources, backend)?.reshape(&[rows, wide])?,
            NDArray::from_vec(segment_ids).reshape(&[rows, wide])?,
            NDArray::from_vec(is_random),
        ])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, backend) = (back.output(0)?.clone(), back.backend);
        let (segment_ids, is_random) = (back.output(1)?.values::<i64>()?, back.output(2)?.values::<bool>()?);
        let &[rows, wide @ (4..)] = target.shape() else {
            return Err(Error::wrong_type("rows of a token and three marks", Type::of(back.outputs[0])));
        };
        Error::check_count("segment ids", target.len(), segment_ids.len())?;
        Error::check_count("values of is_random_next", rows, is_random.len())?;
        let (width, target) = (wide - MARKS, target.flatten()?);
        let (cells, mut ends) = (target.strings()?, vec![false; rows * width]);
        if let Some(gaps) = back.kept(0) {
            positions::from_gaps(&gaps.cast(DType::I64)?, ends.len())?
                .into_iter()
                .for_each(|at| ends[at] = true);
        }

        // Positions tell the marks from tokens that look like them. Only decode has to go by looks.
        let find_second = |(row, ends): (usize, &mut [bool])| {
            let zeros = segment_ids[row * wide..][..wide].iter().take_while(|&&id| id == 0).count();
            let cut = zeros.saturating_sub(2).clamp(1, width);
            if back.kept.is_none() {
                let is_closed_at = |&end: &usize| !is_random[row] && cells.at(row * wide + end + 2) == SEP;
                ends[cut - 1] = true;
                ends[(cut..=width).rfind(is_closed_at).unwrap_or(cut) - 1] = true;
            }
            cut..ends.iter().rposition(|&is_end| is_end).map_or(cut, |last| cut.max(last + 1))
        };
        let seconds = Vec::from_iter(ends.chunks_mut(width).enumerate().map(find_second));
        let sources = memory::filled(ends.len(), width, backend, &|cells, slots| {
            let rows = cells.start / width..cells.end / width;
            for (row, &Range { start, end }) in rows.clone().zip(&seconds[rows]) {
                let marks_before = |at| 1 + usize::from(at >= start) + usize::from(at >= end);
                slots.extend((0..width).map(|at| row * wide + at + marks_before(at)));
            }
        })?;

        let displaced = displaced_cells(&seconds, &is_random, width)?;
        let blanks = filler(&zero(DType::Str)?, DType::Str, displaced.count(), &[])?;
        let a = displaced.overwrite(
            back.kept(1).unwrap_or(&blanks),
            &target.take_rows_on(&sources, backend)?,
            backend,
        )?;
        arrays([a.reshape(&[rows, width])?, NDArray::from_vec(ends).reshape(&[rows, width])?])
    }
}
