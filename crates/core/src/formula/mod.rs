//! Element-wise expressions that run block by block in cache, with no full-size intermediates.
//!
//! ```
//! use pourback_core::formula::Formula;
//! use pourback_core::{Auto, DType, NDArray};
//!
//! let mut formula = Formula::default();
//! let (x, y) = (formula.input(DType::F64), formula.input(DType::I32));
//! let sum = formula.zip(x, y, |x: f64, y: f64| x + y)?;
//! let root = formula.map(sum, f64::sqrt)?;
//! formula.output(root);
//!
//! let outputs = formula.run(&[&NDArray::from([[1.0], [6.0]]), &NDArray::from([3])], &Auto)?;
//! assert_eq!(outputs[0], NDArray::from([[2.0], [3.0]]));
//! # Ok::<(), pourback_core::Error>(())
//! ```

mod blocks;
mod registers;
mod run;

use std::fmt;

use smallvec::SmallVec;

use self::blocks::by_width;
pub(crate) use self::blocks::{Block, Room, Width, map_into, zip_into};
pub use self::run::{BLOCK_MULTIPLE, CHUNK, Chunk, Outputs};
use crate::{DType, Error, Number, Result, Serial, Span, cast, simd};

/// Inputs, kernels that compute from them, and outputs. The inputs broadcast, and every output has their shape.
#[derive(Default)]
pub struct Formula {
    /// In an order in which they can be computed. Each has a register, which holds a block of its values.
    definitions: Vec<Definition>,
    inputs: SmallVec<DType, 8>,
    outputs: SmallVec<Term, 2>,
}

/// An input of a [`Formula`], or something that it computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Term {
    register: usize,
    dtype: DType,
}

struct Definition {
    dtype: DType,
    origin: Origin,
}

enum Origin {
    Input(usize),
    Kernel { operands: [usize; 2], kernel: Box<Kernel>, is_output: bool },
}

/// Gives the reason if it refuses a value.
type Kernel = dyn Fn(&Operand<'_>, &Operand<'_>, Room<'_, '_>) -> Result<(), Box<Error>> + Send + Sync;

/// A block of values, and the text that they point into if they are strings.
#[derive(Clone, Copy)]
struct Operand<'a> {
    block: Block<'a>,
    text: &'a str,
}

impl Term {
    /// The type of its elements.
    pub fn dtype(self) -> DType {
        self.dtype
    }
}

impl Formula {
    /// Adds an input.
    pub fn input(&mut self, dtype: DType) -> Term {
        self.inputs.push(dtype);
        self.define(dtype, Origin::Input(self.inputs.len() - 1))
    }

    /// Makes a term an output, and gives the term that stands for that array alone.
    ///
    /// Strings cannot be outputs.
    pub fn output(&mut self, term: Term) -> Term {
        if let Origin::Kernel { is_output: is_output @ false, .. } =
            &mut self.definitions[term.register].origin
        {
            *is_output = true;
            self.outputs.push(term);
            return term;
        }
        let copy = self.kernel(term.dtype, [term; 2], |a, _, room| {
            by_width!(Room, room, slots => slots.copy(a.block.words()));
            Ok(())
        });
        self.output(copy)
    }

    /// Converts as [`NDArray::cast`](crate::NDArray::cast) does.
    pub fn cast(&mut self, a: Term, dtype: DType) -> Result<Term> {
        let retagged = |term| Term { dtype, ..term };
        Ok(match (a.dtype, dtype) {
            (from, to) if from == to => a,
            (DType::DateTime(from), DType::DateTime(to)) => self.kernel(dtype, [a; 2], move |a, _, room| {
                room.slots::<u64>().copy(bytemuck::cast_slice(&from.convert(
                    a.block.values(),
                    to,
                    &Serial,
                )?));
                Ok(())
            }),
            (DType::DateTime(_), to) if to.is_integer() => self.cast(Term { dtype: DType::I64, ..a }, to)?,
            (from, DType::DateTime(_)) if from.is_integer() => retagged(self.cast(a, DType::I64)?),
            (from, to) if !from.is_number() || !to.is_number() => return Err(Error::Cast(from, to)),
            (from, to) if from.is_integer() && to.is_integer() && from.width() == to.width() => retagged(a),
            (from, to) => {
                let convert = cast::kernel(from, to)?;
                self.kernel(dtype, [a; 2], move |a, _, room| {
                    convert(a.block, room);
                    Ok(())
                })
            }
        })
    }

    /// `f` of each element of `a`, which is first cast to what `f` takes.
    pub fn map<A: Number, B: Number>(
        &mut self,
        a: Term,
        f: impl Fn(A) -> B + Send + Sync + 'static,
    ) -> Result<Term> {
        let a = self.cast(a, A::DTYPE)?;
        Ok(self.kernel(B::DTYPE, [a; 2], move |a, _, room| {
            map_into(a.block.values(), room.slots(), &f);
            Ok(())
        }))
    }

    /// `f` of each pair of elements, which are first cast to what `f` takes.
    pub fn zip<A: Number, B: Number, C: Number>(
        &mut self,
        a: Term,
        b: Term,
        f: impl Fn(A, B) -> C + Send + Sync + 'static,
    ) -> Result<Term> {
        let operands = [self.cast(a, A::DTYPE)?, self.cast(b, B::DTYPE)?];
        Ok(self.kernel(C::DTYPE, operands, move |a, b, room| {
            zip_into(a.block.values(), b.block.values(), room.slots(), &f);
            Ok(())
        }))
    }

    /// `f` of each pair of strings.
    pub fn zip_strs<C: Number>(
        &mut self,
        a: Term,
        b: Term,
        f: impl Fn(&str, &str) -> C + Send + Sync + 'static,
    ) -> Result<Term> {
        if let Some(other) = [a, b].into_iter().find(|term| term.dtype != DType::Str) {
            return Err(Error::WrongDType { expected: DType::Str, found: other.dtype });
        }
        Ok(self.kernel(C::DTYPE, [a, b], move |a, b, room| {
            let each = |x: Span, y: Span| f(&a.text[x.range()], &b.text[y.range()]);
            zip_into(a.block.values(), b.block.values(), room.slots(), &each);
            Ok(())
        }))
    }

    /// Makes the run fail with [`Error::Refused`] and `reason`, unless `test` holds for each element of `a`.
    pub fn require<A: Number>(
        &mut self,
        a: Term,
        test: impl Fn(A) -> bool + Send + Sync + 'static,
        reason: &'static str,
    ) -> Result<()> {
        let passes = self.map(a, test)?;
        self.kernel(DType::Bool, [passes; 2], move |passes, _, _| {
            match simd::fold(passes.block.values(), true, |all, passes: bool| all & passes) {
                true => Ok(()),
                false => Err(Error::Refused(reason).into()),
            }
        });
        Ok(())
    }

    fn kernel(
        &mut self,
        dtype: DType,
        operands: [Term; 2],
        kernel: impl Fn(&Operand<'_>, &Operand<'_>, Room<'_, '_>) -> Result<(), Box<Error>>
        + Send
        + Sync
        + 'static,
    ) -> Term {
        let operands = operands.map(|term| term.register);
        self.define(dtype, Origin::Kernel { operands, kernel: Box::new(kernel), is_output: false })
    }

    fn define(&mut self, dtype: DType, origin: Origin) -> Term {
        self.definitions.push(Definition { dtype, origin });
        Term { register: self.definitions.len() - 1, dtype }
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Formula")
            .field("inputs", &self.inputs)
            .field("outputs", &self.outputs)
            .finish_non_exhaustive()
    }
}
