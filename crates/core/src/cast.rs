//! Conversions between dtypes, with the same result on every machine.

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::buffer::{Data, Word, with_buffer};
use crate::formula::{Block, Room, map_into};
use crate::layout::Layout;
use crate::memory::{self, Slots};
use crate::{Auto, Backend, CowArray, DType, Element, Error, NDArray, Number, Order, Result, dispatch};

impl CowArray<'_> {
    /// Converts to another dtype, as NumPy's `astype` does. An array that has it already is not copied.
    ///
    /// Integers wrap. Floats round to the nearest, ties to even. Anything but zero is `true`. A float
    /// becomes an integer by truncation; where NumPy leaves the result undefined it saturates, with 0 for
    /// NaN. A datetime is rounded down to a longer unit, is an error if a shorter one cannot reach it, and
    /// goes to and from integers as its ticks. Strings are not cast.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        self.cast_on(dtype, &Auto)
    }

    /// As [`cast`](Self::cast), on the given backend.
    pub fn cast_on(&self, dtype: DType, backend: &dyn Backend) -> Result<Self> {
        match (self.dtype(), dtype) {
            (from, to) if from == to => Ok(self.clone()),
            (DType::DateTime(from), DType::DateTime(to)) => {
                let ticks = from.convert(&self.to_order_on(Order::C, backend)?.values()?, to, backend)?;
                NDArray::from_ticks(ticks, to).shaped_like(self)
            }
            (DType::DateTime(_), to) if to.is_integer() => {
                self.clone().tagged(DType::I64).cast_on(to, backend)
            }
            (from, DType::DateTime(_)) if from.is_integer() => {
                Ok(self.cast_on(DType::I64, backend)?.tagged(dtype))
            }
            (from, to) if !from.is_number() || !to.is_number() => Err(Error::Cast(from, to)),
            (from, to) if from.is_integer() && to.is_integer() && from.width() == to.width() => {
                self.reinterpret(to)
            }
            _ if self.order() == Some(Order::F) => Ok(self.transpose().cast_on(dtype, backend)?.transpose()),
            (from, to) => {
                let source = self.to_order_on(Order::C, backend)?;
                let kernel = kernel(from, to)?;
                let flat =
                    dispatch!(number, to, B => convert::<<B as Element>::Word>(&source, kernel, backend))?;
                NDArray::new(to, flat, Layout::vector(self.len())).shaped_like(self)
            }
        }
    }

    /// This vector, which is freshly made, in the shape of `other`.
    pub(crate) fn shaped_like(self, other: &CowArray<'_>) -> Result<Self> {
        if other.is_shapeless() {
            Ok(self.into_layout(Layout::shapeless()))
        } else {
            self.reshape(other.shape())
        }
    }
}

fn convert<W: Word>(source: &CowArray<'_>, kernel: Kernel, backend: &dyn Backend) -> Result<Data<'static>> {
    let all = with_buffer!(&source.0.data, buffer => Block::of(&buffer.as_slice()[source.0.layout.offset..]));
    let write = |range, slots: &mut Slots<'_, W>| kernel(all.slice(range), Room::of(slots));
    memory::filled(source.len(), 1, backend, &write).map(Data::from)
}

type Kernel = fn(Block<'_>, Room<'_, '_>);

/// What converts a block of numbers.
pub(crate) fn kernel(from: DType, to: DType) -> Result<Kernel> {
    match (from, to) {
        (DType::F32, DType::F16) => Ok(|from, to| by_parts(from, to, <[f16]>::convert_from_f32_slice)),
        (DType::F16, DType::F32) => {
            Ok(|from, to| by_parts(from, to, |to, from: &[f16]| from.convert_to_f32_slice(to)))
        }
        // By way of `f64`, a signalling NaN would come out quiet.
        (DType::BF16, DType::F32) => Ok(|from, to| {
            to.slots().extend(from.values::<bf16>().iter().map(|value| u32::from(value.to_bits()) << 16));
        }),
        _ => dispatch!(number, from, A => dispatch!(number, to, B => Ok(each::<A, B>))),
    }
}

fn each<A: Number, B: Number>(from: Block<'_>, to: Room<'_, '_>) {
    map_into(from.values(), to.slots(), &A::convert::<B>);
}

/// For the `half` crate's kernels, which use the processor's own conversions but need initialised room.
fn by_parts<A: Number, B: Number>(from: Block<'_>, to: Room<'_, '_>, kernel: impl Fn(&mut [B], &[A])) {
    const PART: usize = 256;
    let (mut part, slots) = ([B::default(); PART], to.slots());
    for values in from.values().chunks(PART) {
        kernel(&mut part[..values.len()], values);
        slots.copy(B::as_words(&part[..values.len()]));
    }
}
