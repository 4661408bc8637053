//! Cuts the elements into tasks, the tasks into chunks, and the chunks into blocks.

use std::ops::Range;

use smallvec::SmallVec;

use super::blocks::by_width;
use super::registers::{AnyFresh, AnyRegister, Source};
use super::{Block, Formula, Operand, Origin, Term};
use crate::layout::{Axes, Layout};
use crate::memory::LEAST_TASK_BYTES;
use crate::shape::broadcast_with;
use crate::{Backend, CowArray, DType, Error, NDArray, Order, Result, try_map};

/// The elements in each [`Chunk`] but the last, on any backend.
pub const CHUNK: usize = 1 << 16;
/// Each block but the last has a multiple of this many elements.
pub const BLOCK_MULTIPLE: usize = 512;
/// What one block of every term may take. Half of this fits the nearest cache, but fetches memory more slowly.
const BLOCK_BYTES: usize = 64 << 10;

/// An array for each output of a [`Formula`].
pub type Outputs = SmallVec<NDArray, 2>;

type Few<T> = SmallVec<T, 2>;
type Registers<'a> = SmallVec<AnyRegister<'a>, 8>;

/// A range of the elements, in row-major order, that one thread computes block by block.
pub struct Chunk<'c, 'a> {
    formula: &'c Formula,
    sources: &'c [Source<'a>],
    registers: &'c mut [AnyRegister<'a>],
    range: Range<usize>,
    block: Range<usize>,
    block_len: usize,
}

impl Formula {
    /// Computes the outputs.
    pub fn run(&self, inputs: &[&CowArray<'_>], backend: &dyn Backend) -> Result<Outputs> {
        Ok(self.run_with(inputs, backend, &|_| Ok::<_, Error>(()))?.0)
    }

    /// As [`run`](Self::run), and lets `visit` step through each chunk. Its results come in order.
    pub fn run_with<R: Send, E: From<Error> + Send>(
        &self,
        inputs: &[&CowArray<'_>],
        backend: &dyn Backend,
        visit: &(dyn Fn(&mut Chunk<'_, '_>) -> Result<R, E> + Sync),
    ) -> Result<(Outputs, SmallVec<R, 1>), E> {
        let layout = self.layout(inputs)?;
        let bytes = self.definitions.iter().map(|definition| definition.dtype.width()).sum::<usize>().max(1);
        let block_len = (1 << (BLOCK_BYTES / bytes).max(BLOCK_MULTIPLE).ilog2()).min(layout.len);
        let (mut sources, mut fresh) = (SmallVec::<_, 3>::new(), Few::new());
        for input in inputs {
            sources.push(Source::new(input, &layout, block_len, backend)?);
        }
        for term in &self.outputs {
            fresh.push(AnyFresh::new(term.dtype, layout.len)?);
        }

        let mut outputs: Few<_> = fresh.iter_mut().map(AnyFresh::as_output).collect();
        let least = (4 * LEAST_TASK_BYTES / bytes).next_multiple_of(CHUNK);
        let results = if layout.len < 2 * least {
            self.task(0..layout.len, block_len, &sources, outputs, visit)?
        } else {
            let (mut tasks, mut start) = (Vec::new(), 0);
            while start < layout.len {
                // Large tasks first and small ones last, so that the threads finish together.
                let share = ((layout.len - start) / (2 * backend.workers().max(1))).max(least);
                let len = share.next_multiple_of(CHUNK).min(layout.len - start);
                tasks.push((
                    start..start + len,
                    outputs.iter_mut().filter_map(|all| all.split_off(len)).collect(),
                ));
                start += len;
            }
            drop(outputs);
            let task = |(range, outputs)| self.task(range, block_len, &sources, outputs, visit);
            try_map(backend, tasks.into_iter(), task)?.into_iter().flatten().collect()
        };
        let array =
            |(fresh, term): (AnyFresh, &Term)| NDArray::new(term.dtype, fresh.finish(), layout.clone());
        Ok((fresh.into_iter().zip(&self.outputs).map(array).collect(), results))
    }

    fn layout(&self, inputs: &[&CowArray<'_>]) -> Result<Layout> {
        Error::check_count("inputs", self.inputs.len(), inputs.len())?;
        let mut shape = Axes::new();
        for (input, &expected) in inputs.iter().zip(&self.inputs) {
            if input.dtype() != expected {
                return Err(Error::WrongDType { expected, found: input.dtype() });
            }
            broadcast_with(&mut shape, if input.is_shapeless() { &[0] } else { input.shape() })?;
        }
        match self.outputs.iter().find(|term| term.dtype == DType::Str) {
            Some(strings) => Err(Error::Unsupported(strings.dtype)),
            None => Layout::dense(&shape, Order::C),
        }
    }

    fn task<R, E: From<Error>>(
        &self,
        range: Range<usize>,
        block_len: usize,
        sources: &[Source<'_>],
        mut outputs: Few<AnyRegister<'_>>,
        visit: &(dyn Fn(&mut Chunk<'_, '_>) -> Result<R, E> + Sync),
    ) -> Result<SmallVec<R, 1>, E> {
        let mut scratch = SmallVec::<_, 4>::new();
        for definition in &self.definitions {
            let needs_scratch = match definition.origin {
                Origin::Input(input) => sources[input].is_gathered(),
                Origin::Kernel { is_output, .. } => !is_output,
            };
            if needs_scratch {
                scratch.push(AnyFresh::scratch(definition.dtype, block_len)?);
            }
        }
        let (mut scratch, mut registers) = (scratch.iter_mut(), Registers::new());
        for (register, definition) in self.definitions.iter().enumerate() {
            let own = match definition.origin {
                Origin::Input(input) => sources[input].register(),
                Origin::Kernel { .. } => {
                    let output = self.outputs.iter().position(|term| term.register == register);
                    output.and_then(|output| outputs[output].split_off(range.len()))
                }
            };
            registers.extend(own.or_else(|| scratch.next().map(AnyFresh::as_scratch)));
        }

        let mut results = SmallVec::new();
        for start in range.clone().step_by(CHUNK) {
            let (range, block) = (start..range.end.min(start + CHUNK), start..start);
            let mut chunk =
                Chunk { formula: self, sources, registers: &mut registers, range, block, block_len };
            results.push(visit(&mut chunk)?);
            while chunk.advance()? {}
        }
        Ok(results)
    }
}

impl Chunk<'_, '_> {
    /// The elements that it covers. The first is a multiple of [`CHUNK`].
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Computes the next block of every term, unless the chunk is done.
    pub fn advance(&mut self) -> Result<bool> {
        self.block = self.block.end..self.range.end.min(self.block.end + self.block_len);
        if self.block.is_empty() {
            return Ok(false);
        }
        let definitions = &self.formula.definitions;
        for (register, definition) in definitions.iter().enumerate() {
            let (before, rest) = self.registers.split_at_mut(register);
            let Some(room) = rest[0].room() else { continue };
            let operand = |register: usize| Operand {
                block: before[register].block(&self.block),
                text: match definitions[register].origin {
                    Origin::Input(input) if definitions[register].dtype == DType::Str => {
                        self.sources[input].text()
                    }
                    _ => "",
                },
            };
            match definition.origin {
                Origin::Input(input) => self.sources[input].gather(self.block.clone(), room),
                Origin::Kernel { operands: [a, b], ref kernel, .. } => {
                    kernel(&operand(a), &operand(b), room).map_err(|error| *error)?;
                }
            }
        }
        Ok(true)
    }

    /// The current block of a term, as [`NDArray::to_bytes`] would give it.
    pub fn bytes(&self, term: Term) -> &[u8] {
        by_width!(Block, self.registers[term.register].block(&self.block), words => bytemuck::cast_slice(words))
    }

    /// The current block of an output, to change. Booleans cannot be changed.
    pub fn bytes_mut(&mut self, output: Term) -> Result<&mut [u8]> {
        self.registers[output.register].bytes_mut(self.block.len()).ok_or(Error::Unsupported(output.dtype))
    }
}
