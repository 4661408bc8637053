use documented::{Documented, DocumentedFieldsOpt};
use pourback_core::{Backend, DType, Mask, NDArray, Order, Slice, memory, shape_len, simd};
use serde::{Deserialize, Serialize};

use super::pad::leading_cells;
use super::take::{keep_unused, put_back};
use super::{filler, joined, require_scalar};
use crate::corrections::{self, Form};
use crate::error::ensure;
use crate::value::arrays;
use crate::{
    Back, Error, Fidelity, Forth, Operand, Ports, Result, Role, Tank, Type, Values, WayBack, extents,
};

/// Packs short rows together. In each matrix of `a`, the first `lengths` cells of each row join the current output
/// row, or start a new one if they do not fit or it already holds `max_group` rows.
///
/// `ends` marks the last cell of each row that has any. `row_map` lists the row, start and end of each member, and
/// then −1s. Cells beyond a row's length are kept where they differ from `default_val`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    /// The most rows in one output row.
    pub max_group: usize,
}

/// Where a row goes.
#[derive(Clone, Copy)]
struct Place {
    packed_row: usize,
    member: usize,
    start: usize,
}

impl Pack {
    /// The place of each row of one matrix.
    fn places(&self, lengths: &[i64], width: usize) -> impl Iterator<Item = (Place, usize)> {
        let mut next = Place { packed_row: 0, member: 0, start: 0 };
        lengths.iter().map(move |&length| {
            let length = length as usize;
            let fresh = Place { packed_row: next.packed_row + 1, member: 0, start: 0 };
            let place = std::hint::select_unpredictable(
                (next.start + length > width) | (next.member == self.max_group),
                fresh,
                next,
            );
            next = Place { member: place.member + 1, start: place.start + length, ..place };
            (place, length)
        })
    }
}

impl Tank for Pack {
    fn name(&self) -> &str {
        "pack"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "lengths", "default_val"]).tubes(["target", "ends", "row_map"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("a", 2)?;
        let (outer, width) = (&shape[..shape.len() - 2], shape[shape.len() - 1]);
        if !extents::agree(
            inputs[1].require("lengths", "integers", DType::is_integer)?.1,
            &shape[..shape.len() - 1],
        ) {
            return Err(Error::slot("lengths", format!("a length for each row of {}", inputs[0]), inputs[1]));
        }
        require_scalar(inputs[2], "default_val", dtype)?;
        ensure(self.max_group >= 1, "max_group must be at least 1")?;
        let packed = Type::new(dtype, joined(outer, &[None, width]));
        let row_map = Type::new(DType::I64, joined(outer, &[None, Some(self.max_group), Some(3)]));
        Ok(vec![packed.clone(), packed.with_dtype(DType::Bool)?, row_map])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::new(Fidelity::Exact, [Role::Restored, Role::Restored, Role::Passed])
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let (a, wide, backend) = (forth.dense(0)?, forth.input(1)?.cast(DType::I64)?, forth.backend);
        let (outer, &[rows, width]) = a.shape().split_last_chunk().ok_or(Error::NotGiven)?;
        ensure(a.shape().starts_with(wide.shape()), "there must be a length for each row")?;
        let (lengths, matrices) = (wide.values()?, outer.iter().product::<usize>());
        let [cells, spare] = leading_cells(&lengths, width)?.divide(&a.clone().flatten()?, backend)?;
        let fill = forth.input(2)?;
        let default = |len| filler(fill, a.dtype(), len, &[]);
        // Without a matrix, nothing else tells how many rows each would have.
        forth.kept.extend((matrices == 0).then(|| extents::to_array(&[rows])));
        forth.kept.extend(corrections::record_array(&default(spare.len())?, &spare, Form::Packed, backend)?);

        let each = || lengths.chunks(rows.max(1)).map(|lengths| self.places(lengths, width));
        let height = each().filter_map(|places| Some(places.last()?.0.packed_row + 1)).max().unwrap_or(0);
        let shape = joined(outer, &[height, width]);
        let map_shape = joined(outer, &[height, self.max_group, 3]);
        let mut row_map = NDArray::full(-1i64, &map_shape, Order::C)?.into_vec::<i64>()?;
        let (mut ends, mut used) = (memory::zeroed::<bool>(shape_len(&shape)?)?, vec![0; matrices * height]);
        for (matrix, places) in each().enumerate() {
            for (row, (Place { packed_row, member, start }, length)) in (0..).zip(places) {
                let (packed_row, end) = (matrix * height + packed_row, start + length);
                row_map.as_chunks_mut().0[packed_row * self.max_group + member] =
                    [row, start as i64, end as i64];
                used[packed_row] = end as i64;
                if length > 0 {
                    ends[packed_row * width + end - 1] = true;
                }
            }
        }
        let target =
            leading_cells(&used, width)?.merge(&cells, &default(ends.len() - cells.len())?, backend)?;
        arrays([
            target.reshape(&shape)?,
            NDArray::from_vec(ends).reshape(&shape)?,
            NDArray::from_vec(row_map).reshape(&map_shape)?,
        ])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, row_map, backend) = (back.output(0)?, back.output(2)?.values::<i64>()?, back.backend);
        let (outer, &[_, width]) = target.shape().split_last_chunk().ok_or(Error::WrongResidual)?;
        let (mut lengths, mut used) = (Vec::new(), Vec::new());
        for group in row_map.as_chunks().0.chunks(self.max_group) {
            let members = group.iter().take_while(|&&[row, _, _]| row >= 0);
            let before = lengths.len();
            lengths.extend(members.map(|&[_, start, end]| end.wrapping_sub(start)));
            used.push(lengths[before..].iter().fold(0, |all, &length| length.wrapping_add(all)));
        }
        let (rows, kept) = match (lengths.len().checked_div(outer.iter().product()), back.kept) {
            (Some(rows), kept) => (vec![rows], kept),
            (None, Some([rows, ..])) => (extents::from_array(rows)?, None),
            (None, _) => (vec![back.input_type(0)?.1[outer.len()].unwrap_or(0)], None),
        };
        let cells = leading_cells(&used, width)?.select(&target.clone().flatten()?, backend)?;
        let places = leading_cells(&lengths, width)?;
        let mut spare = filler(back.passed(2)?, target.dtype(), (!&places).count(), &[])?;
        if let Some(corrections) = kept.filter(|kept| !kept.is_empty() || is_nan(&spare)) {
            spare = corrections::apply_array(spare, corrections, backend)?;
        }
        let shape = joined(outer, &rows);
        let a = places.merge(&cells, &spare, backend)?.reshape(&joined(&shape, &[width]))?;
        arrays([a, NDArray::from_vec(lengths).cast(back.input_type(1)?.0)?.reshape(&shape)?])
    }
}

/// Whether the first element is NaN, which corrections take for the usual one even if they are empty.
fn is_nan(array: &NDArray) -> bool {
    let first = || array.slice_axis(0, 0..1)?.cast(DType::F64)?.get::<f64>(&[0]);
    array.dtype().is_float() && first().is_ok_and(f64::is_nan)
}

/// Carries one value for each row along with `pack`: the value of each member of `row_map`, or `default_val`.
///
/// The map passes through, and the values that it leaves out are kept.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct PackWithRowMap;

/// Which entries of a row map are members, and the row of each among the rows of all matrices.
fn members(row_map: &NDArray, rows: usize, backend: &dyn Backend) -> Result<(Mask, Vec<usize>)> {
    let own = row_map
        .slice(&[Slice::Ellipsis, 0.into()])?
        .cast_on(DType::I64, backend)?
        .to_order_on(Order::C, backend)?;
    let entries = own.values::<i64>()?;
    let per_matrix = own.shape()[own.rank() - 2..].iter().product::<usize>();
    let is_outside = move |row: i64| (row < -1) | (row >= rows as i64);
    if simd::fold(&entries, 0, move |any, row| any | u64::from(is_outside(row))) != 0 {
        let row = entries.iter().copied().find(|&row| is_outside(row)).unwrap_or_default();
        return Err(Error::slot("row_map", format!("rows below {rows}, or -1"), row));
    }
    let is_member = Mask::from(&memory::mapped(&entries, backend, |row| row >= 0)?[..]);
    let mut places = is_member.select(&own.clone().flatten()?, backend)?.into_vec::<i64>()?;
    if entries.len() > per_matrix {
        let mut rest = &mut places[..];
        for (matrix, entries) in (0..).zip(entries.chunks(per_matrix)) {
            let count = entries.iter().filter(|&&row| row >= 0).count();
            rest.split_off_mut(..count)
                .into_iter()
                .flatten()
                .for_each(|place| *place += matrix * rows as i64);
        }
    }
    Ok((is_member, places.into_iter().map(|place| place as usize).collect()))
}

impl Tank for PackWithRowMap {
    fn name(&self) -> &str {
        "pack_with_row_map"
    }

    fn ports(&self) -> Ports {
        Ports::slots(["a", "row_map", "default_val"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let (dtype, shape) = inputs[0].require_rank("a", 1)?;
        let (_, map) = inputs[1].require("row_map", "integers", DType::is_integer)?;
        if !extents::agree(map, &joined(&shape[..shape.len() - 1], &[None, None, Some(3)])) {
            return Err(Error::slot("row_map", format!("a row map of {}", inputs[0]), inputs[1]));
        }
        require_scalar(inputs[2], "default_val", dtype)?;
        Ok(vec![Type::new(dtype, map[..map.len() - 1].iter().copied())])
    }

    fn way_back(&self, _: &[Operand<'_>]) -> WayBack {
        WayBack::new(Fidelity::Exact, [Role::Restored, Role::Passed, Role::Ignored])
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        forth.check(self)?;
        let (a, row_map, backend) = (forth.dense(0)?, forth.input(1)?, forth.backend);
        let (rows, shape) = (a.shape()[a.rank() - 1], &row_map.shape()[..row_map.rank() - 1]);
        let ((is_member, places), flat) = (members(row_map, rows, backend)?, a.flatten()?);
        if forth.input_types[0].array()?.1.last() == Some(&None) {
            forth.kept.push(extents::to_array(&[rows]));
        }
        keep_unused(&flat, &places, forth.kept, backend)?;
        let default = filler(forth.input(2)?, flat.dtype(), row_map.len() / 3 - places.len(), &[])?;
        arrays([is_member.merge(&flat.take_rows_on(&places, backend)?, &default, backend)?.reshape(shape)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        let (target, row_map, backend) = (back.output(0)?, back.passed(1)?, back.backend);
        let (fixed, outer) = (back.input_type(0)?.1[target.rank() - 2], &target.shape()[..target.rank() - 2]);
        let rows =
            super::take::extent_of(fixed, back.kept(0), &row_map.slice(&[Slice::Ellipsis, 0.into()])?)?;
        let ((is_member, places), shape) = (members(row_map, rows, backend)?, joined(outer, &[rows]));
        let taken = is_member.select(&target.clone().flatten()?, backend)?;
        let kept = back.kept(usize::from(fixed.is_none()));
        arrays([put_back(&taken, &places, shape_len(&shape)?, kept, backend)?.reshape(&shape)?])
    }
}
