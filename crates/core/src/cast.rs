//! Conversions between dtypes, with the same result on every machine.

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::layout::Layout;
use crate::memory::{self, Slots};
use crate::{Auto, Backend, CowArray, DType, Error, NDArray, Number, Order, Result, dispatch, simd};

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
                let flat = match (from, to) {
                    (DType::F32, DType::F16) => {
                        convert(&source, backend, by_blocks(<[f16]>::convert_from_f32_slice))
                    }
                    (DType::F16, DType::F32) => {
                        convert(&source, backend, by_blocks(|to, from: &[f16]| from.convert_to_f32_slice(to)))
                    }
                    // By way of `f64`, a signalling NaN would come out quiet.
                    (DType::BF16, DType::F32) => convert(&source, backend, |values: &[bf16], slots| {
                        slots.extend(
                            values.iter().map(|value| f32::from_bits(u32::from(value.to_bits()) << 16)),
                        );
                    }),
                    _ => dispatch!(number, from, A => dispatch!(number, to, B => {
                        convert(&source, backend, each::<A, B>)
                    })),
                };
                flat?.shaped_like(self)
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

fn convert<A: Number, B: Number>(
    source: &CowArray<'_>,
    backend: &dyn Backend,
    kernel: impl Fn(&[A], &mut Slots<'_, B>) + Sync,
) -> Result<NDArray> {
    let values = source.values()?;
    memory::filled(values.len(), 1, backend, &|range, slots| kernel(&values[range], slots))
        .map(NDArray::from_vec)
}

fn each<A: Number, B: Number>(values: &[A], slots: &mut Slots<'_, B>) {
    simd::avx2_or_baseline(
        #[inline(always)]
        || slots.extend(values.iter().map(|&value| value.cast())),
    );
}

/// For the `half` crate's kernels, which use the processor's own conversions but need initialised room.
fn by_blocks<A, B: Number>(kernel: impl Fn(&mut [B], &[A])) -> impl Fn(&[A], &mut Slots<'_, B>) {
    const BLOCK: usize = 256;
    move |values, slots| {
        let mut block = [B::default(); BLOCK];
        for values in values.chunks(BLOCK) {
            kernel(&mut block[..values.len()], values);
            slots.copy(&block[..values.len()]);
        }
    }
}
