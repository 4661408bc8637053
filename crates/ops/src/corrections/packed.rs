//! Packed corrections: the codes of each chunk of a formula, group by group.

use std::cell::RefCell;

use bytemuck::cast_slice;
use pourback_core::formula::{Chunk, Term};
use pourback_core::{NDArray, vectorized};
use smallvec::SmallVec;

use super::Nans;
use super::codes::{self, GROUP, Scratch, Word};
use crate::{Error, Result};

/// Evaluates `$body` with `W` standing for the signed integer that is `$width` bytes wide.
macro_rules! by_width {
    ($width:expr, $W:ident => $body:expr) => {
        match $width {
            1 => {
                type $W = i8;
                $body
            }
            2 => {
                type $W = i16;
                $body
            }
            4 => {
                type $W = i32;
                $body
            }
            _ => {
                type $W = i64;
                $body
            }
        }
    };
}

thread_local! {
    /// Clearing a new one would be a quarter of the time of a tiny pour.
    static SCRATCH: RefCell<Scratch> = const { RefCell::new(Scratch::new()) };
}

/// Records how the blocks of one chunk differ from their estimates.
pub(crate) struct Recorder {
    /// The groups that are yet to come.
    groups: usize,
    /// Groups without a miss are written only once one with a miss follows.
    clean: usize,
    codes: Vec<u8>,
}

impl Recorder {
    /// Computes a chunk, and gives its codes for each pair of an estimate and its truth.
    pub fn record(chunk: &mut Chunk<'_, '_>, pairs: &[[Term; 2]]) -> Result<SmallVec<Vec<u8>, 1>> {
        if pairs.is_empty() {
            return Ok(SmallVec::new());
        }
        let groups = chunk.range().len().div_ceil(GROUP);
        let mut recorders: SmallVec<_, 1> =
            pairs.iter().map(|_| Self { groups, clean: 0, codes: Vec::new() }).collect();
        while chunk.advance()? {
            for (recorder, &[estimate, truth]) in recorders.iter_mut().zip(pairs) {
                let (estimates, truths, dtype) = (chunk.bytes(estimate), chunk.bytes(truth), truth.dtype());
                by_width!(dtype.width(), W => {
                    SCRATCH.with_borrow_mut(|scratch| recorder.add::<W>(cast_slice(estimates), cast_slice(truths), Nans::of(dtype), scratch));
                });
            }
        }
        Ok(recorders.into_iter().map(Self::finish).collect())
    }

    fn add<W: Word>(&mut self, estimates: &[W], truths: &[W], nans: Nans, scratch: &mut Scratch) {
        vectorized!(simd => for (estimates, truths) in estimates.chunks(GROUP).zip(truths.chunks(GROUP)) {
            match codes::write(simd, estimates, truths, nans, scratch) {
                [] => self.clean += 1,
                codes => {
                    if self.codes.capacity() - self.codes.len() < self.clean + codes.len() {
                        // The groups to come are likely to be like this one.
                        self.codes.reserve_exact(self.clean + (codes.len() + codes.len() / 8) * self.groups);
                    }
                    self.codes.resize(self.codes.len() + std::mem::take(&mut self.clean), 0);
                    self.codes.extend_from_slice(codes);
                }
            }
            self.groups -= 1;
        });
    }

    fn finish(mut self) -> Vec<u8> {
        if self.codes.len() < self.codes.capacity() / 2 {
            self.codes.shrink_to_fit();
        }
        self.codes
    }
}

/// Makes the blocks of one chunk exact.
pub(crate) struct Corrector<'a> {
    codes: &'a [u8],
}

impl Corrector<'_> {
    /// Computes a chunk and corrects its `output`, given the packed corrections of the whole array.
    pub fn correct(chunk: &mut Chunk<'_, '_>, output: Term, corrections: &[NDArray]) -> Result<()> {
        let own = corrections.get(chunk.range().start / pourback_core::formula::CHUNK);
        let (codes, dtype) = (own.map(NDArray::to_bytes).transpose()?.unwrap_or_default(), output.dtype());
        if codes.is_empty() && !dtype.is_float() {
            return Ok(());
        }
        let mut corrector = Corrector { codes: &codes };
        while chunk.advance()? {
            let block = chunk.bytes_mut(output)?;
            let correct = |scratch: &mut _| by_width!(dtype.width(), W => corrector.block::<W>(bytemuck::cast_slice_mut(block), Nans::of(dtype), scratch));
            SCRATCH.with_borrow_mut(correct).ok_or(Error::WrongResidual)?;
        }
        corrector.codes.is_empty().then_some(()).ok_or(Error::WrongResidual)
    }

    fn block<W: Word>(&mut self, estimates: &mut [W], nans: Nans, scratch: &mut Scratch) -> Option<()> {
        vectorized!(simd => {
            for group in estimates.chunks_mut(GROUP) {
                codes::read(simd, &mut self.codes, group, nans, scratch)?;
            }
            Some(())
        })
    }
}
