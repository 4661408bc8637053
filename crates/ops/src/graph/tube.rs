//! A handle on a value in a graph that is being built.

use std::{fmt, ops};

use pourback_core::{DType, NDArray};

use super::state::State;
use super::wiring::End;
use super::{GraphBuilder, Input, Source, TubeId};
use crate::tanks::*;
use crate::{AnyTank, Error, Result, Type, Value};

/// A funnel, a constant or a tank's output. It may feed any number of slots.
///
/// `+`, `-`, `*`, `/` and `!` add tanks, as do the methods that are named after them. [`then`](Self::then) and
/// [`with`](Self::with) add any other.
#[derive(Clone, Copy)]
pub struct Tube<'g> {
    pub(super) builder: &'g GraphBuilder,
    pub(super) id: TubeId,
}

const AT_FAULT: TubeId = TubeId(usize::MAX - 1);

impl<'g> Tube<'g> {
    /// What stands for a tube after a mistake.
    pub(super) fn broken(builder: &'g GraphBuilder) -> Self {
        Self { builder, id: TubeId(usize::MAX) }
    }

    /// What stands for a tube of the tank at which the mistake was made.
    pub(super) fn at_fault(builder: &'g GraphBuilder) -> Self {
        Self { builder, id: AT_FAULT }
    }

    /// The builder that it belongs to.
    pub fn builder(self) -> &'g GraphBuilder {
        self.builder
    }

    /// What [`GraphBuilder::tube_at`] knows it by, for a caller that cannot keep a borrow.
    pub fn number(self) -> usize {
        self.id.0
    }

    /// Makes it an output.
    pub fn tap(self, name: &str) -> Self {
        self.builder.attempt(|state| {
            state.wiring.taps.push(End { name: state.named(name), tube: self.id, plug: None });
            Ok(())
        });
        self
    }

    /// Names the tank that it comes from, in place of a name such as `Add_0`.
    pub fn named(self, name: &str) -> Self {
        if let (AT_FAULT, State { mistake: Some(Error::AtNode { node, .. }), prefix, .. }) =
            (self.id, &mut *self.builder.0.borrow_mut())
        {
            *node = [prefix, name].concat();
        }
        self.builder.attempt(|state| match state.wiring.tubes[self.id.0].0 {
            Source::Output { node, .. } => state.rename(node, state.named(name)),
            _ => Err(Error::Parameter(format!("{name:?} names no tank, but a funnel or a constant"))),
        });
        self
    }

    /// Its type, or the builder's first mistake.
    pub fn ty(self) -> Result<Type> {
        let state = self.builder.0.borrow();
        state.mistake.clone().map_or_else(|| Ok(state.wiring.ty(self.id).clone()), Err)
    }

    /// Its value, if that follows from constants and samples alone. Otherwise the builder's first mistake, or
    /// [`Error::NotGiven`].
    pub fn value(self) -> Result<Value> {
        let state = self.builder.0.borrow();
        state.mistake.clone().map_or_else(|| state.values[self.id.0].clone().ok_or(Error::NotGiven), Err)
    }

    /// Adds a tank that has one slot and one tube.
    pub fn then(self, tank: impl Into<AnyTank>) -> Self {
        self.builder.add(tank, [self])
    }

    /// Adds a tank that has two slots and one tube.
    pub fn with(self, tank: impl Into<AnyTank>, second: impl Into<Input<'g>>) -> Self {
        self.builder.add(tank, [self.into(), second.into()])
    }

    /// Adds a [`Replace`].
    pub fn replace(self, mask: impl Into<Input<'g>>, with: impl Into<Input<'g>>) -> Self {
        self.builder.add(Replace, [self.into(), mask.into(), with.into()])
    }

    /// Adds a [`FlatTokenize`], and gives the tokens and their ids.
    pub fn flat_tokenize(
        self,
        ids: impl Into<Input<'g>>,
        tokenizer: AnyTokenizer,
        detokenizer: &str,
    ) -> [Self; 2] {
        self.builder.add_many(FlatTokenize::new(tokenizer, detokenizer), [self.into(), ids.into()])
    }

    /// Adds a [`BertRandomInsert`], and gives `target`, `segment_ids` and `is_random_next`.
    pub fn bert_random_insert(
        self,
        ends: impl Into<Input<'g>>,
        num_tries: usize,
        random_seed: impl Into<Input<'g>>,
    ) -> [Self; 3] {
        self.builder.add_many(BertRandomInsert { num_tries }, [self.into(), ends.into(), random_seed.into()])
    }
}

macro_rules! shorthands {
    ($($method:ident($($name:ident: $ty:ty),*) $add:ident $type:ident: $($argument:expr),*;)*) => {
        impl<'g> Tube<'g> {$(
            #[doc = concat!("Adds the tank `", stringify!($method), "`, which [`", stringify!($type), "`] describes.")]
            pub fn $method(self, $($name: $ty),*) -> Self {
                self.$add($($argument),*)
            }
        )*}
    };
}

shorthands! {
    cast(dtype: DType) then Cast: Cast::to(dtype);
    clip(min: f64, max: f64) then Clip: Clip::between(min, max);
    log() then Exponential: Exponential::Log;
    exp() then Exponential: Exponential::Exp;
    isnan() then IsMissing: IsMissing::IsNan;
    isnat() then IsMissing: IsMissing::IsNat;
    equals(b: impl Into<Input<'g>>) with Compare: Compare::Equals, b;
    greater(b: impl Into<Input<'g>>) with Compare: Compare::Greater, b;
    greater_equal(b: impl Into<Input<'g>>) with Compare: Compare::GreaterEqual, b;
    less(b: impl Into<Input<'g>>) with Compare: Compare::Less, b;
    less_equal(b: impl Into<Input<'g>>) with Compare: Compare::LessEqual, b;
    isin(b: impl Into<Input<'g>>) with IsIn: IsIn, b;
    sum(axes: &[isize]) then Reduce: Reduce::new(Statistic::Sum, axes);
    min(axes: &[isize]) then Reduce: Reduce::new(Statistic::Min, axes);
    max(axes: &[isize]) then Reduce: Reduce::new(Statistic::Max, axes);
    mean(axes: &[isize]) then Reduce: Reduce::new(Statistic::Mean, axes);
    std(axes: &[isize]) then Reduce: Reduce::new(Statistic::Std, axes);
    all(axes: &[isize]) then Reduce: Reduce::new(Statistic::All, axes);
    any(axes: &[isize]) then Reduce: Reduce::new(Statistic::Any, axes);
    reshape(shape: &[isize]) then Reshape: Reshape { shape: shape.into() };
    flatten() then Flatten: Flatten;
    transpose(axes: &[isize]) then Transpose: Transpose { axes: axes.into() };
    remove(mask: impl Into<Input<'g>>) with Remove: Remove, mask;
    take(indices: impl Into<Input<'g>>, axis: isize) with Take: Take { axis }, indices;
    cat_to_index(categories: NDArray) then CatToIndex: CatToIndex::new(categories);
    one_hot(depth: usize) then OneHot: OneHot::new(depth);
    lower_case() then Normalize: Normalize::LowerCase;
    half_width() then Normalize: Normalize::HalfWidth;
    lemmatize(lemmatizer: Lemmatizer) then Lemmatize: Lemmatize { lemmatizer };
    replace_substring(old: &str, new: &str) then ReplaceSubstring: ReplaceSubstring::new(old, new);
    tokenize(tokenizer: AnyTokenizer, detokenizer: &str, max_len: usize) then Tokenize:
        Tokenize::new(tokenizer, detokenizer, max_len);
    multi_tokenize(selector: impl Into<Input<'g>>, tank: MultiTokenize) with MultiTokenize: tank, selector;
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<'g, B: Into<Input<'g>>> ops::$trait<B> for Tube<'g> {
            type Output = Self;
            fn $method(self, b: B) -> Self {
                self.with(Arithmetic::$trait, b)
            }
        }
        operators!($trait $method on f64, i64, NDArray, &NDArray);
    )*};
    ($trait:ident $method:ident on $($left:ty),*) => {$(
        impl<'g> ops::$trait<Tube<'g>> for $left {
            type Output = Tube<'g>;
            fn $method(self, b: Tube<'g>) -> Tube<'g> {
                b.builder.add(Arithmetic::$trait, [Input::from(self), b.into()])
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl ops::Not for Tube<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.then(LogicalNot)
    }
}

impl fmt::Debug for Tube<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tube").field(&super::Key::from(*self)).finish()
    }
}
