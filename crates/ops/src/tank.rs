//! The [`Tank`] trait, and the enum of the built-in tanks. `enum_dispatch` needs both in one module.

use std::fmt::Debug;

use enum_dispatch::enum_dispatch;
use serde::{Serialize, Serializer};

use crate::tanks::*;
use crate::{Back, Custom, ElementWise, Error, Forth, Operand, Ports, Result, Type, Values, WayBack};

/// A reversible operation: a way forward, and a best-effort way back called the *estimate*.
///
/// A tank need not be exact. While a [`Graph`](crate::Graph) pours, it runs the estimates and records where
/// they miss. So an estimate must give the same bits on every machine and in every release: it uses basic
/// IEEE operations in a fixed order, and no fused multiply-add or system maths library.
///
/// One that works element by element implements [`ElementWise`] instead. `examples/tank.rs` adds tanks from
/// outside the crate.
#[enum_dispatch]
pub trait Tank: Debug + Send + Sync {
    /// The name under which it is saved.
    fn name(&self) -> &str;

    /// The names of its inputs and outputs.
    fn ports(&self) -> Ports {
        Ports::default()
    }

    /// Checks the parameters and the type of each slot, and gives that of each tube.
    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>>;

    /// Says which inputs the estimate restores, and how well. Their types have passed [`infer`](Self::infer).
    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack;

    /// Computes one value for each tube.
    fn forward(&self, forth: Forth<'_>) -> Result<Values>;

    /// Computes one value for each restored slot, with that input's dtype and shape.
    fn estimate(&self, _back: Back<'_>) -> Result<Values> {
        Err(Error::NeedsResidual)
    }

    /// The same tank as formulas, which a graph joins with those of its neighbours.
    fn as_element_wise(&self) -> Option<&dyn ElementWise> {
        None
    }
}

/// The attribute and the names of the variants come from the caller, or `enum_dispatch` cannot see them.
macro_rules! tanks {
    ($hash:tt $link:tt $custom:ident; plain: $($plain:ident),*; with parameters: $($other:ident),*;) => {
        /// Any tank. It is saved as its name, or as a map from its name to its parameters.
        $hash $link
        #[derive(Debug, Clone)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each tank is documented on its type")]
        pub enum AnyTank { $($plain($plain),)* $($other($other),)* $custom($custom) }

        impl Serialize for AnyTank {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$plain(_))|* => serializer.serialize_str(self.name()),
                    $(Self::$other(tank) => serializer.collect_map([(self.name(), tank)]),)*
                    Self::$custom(tank) => tank.serialize(serializer),
                }
            }
        }
    };
}

tanks! {
    #[enum_dispatch(Tank)] Custom;
    plain:
        Arithmetic, Calendar, Compare, DoNothing, EffectiveLength, Exponential, Flatten, IsIn, IsMissing, LogicalNot,
        MakeFinite, Normalize, PackWithRowMap, PhaseDecomp, Remove, Replace, Shape, Twin;
    with parameters:
        BertRandomInsert, BroadcastTo, Bucketize, Cast, CatToIndex, Clip, CloneMany, Concatenate, DatetimeToNum,
        DecimalToFloat, Difference, DimSize, FlatTokenize, GetItem, IterDict, IterList, Lemmatize, Linear,
        MergeEqual, MultiCatToIndex, MultiIsIn, MultiTokenize, OneHot, Pack, Pad, ParseDatetime, ParseNumber,
        Partition, PartitionByIndex, PrintVal, Quantile, RandomChoice, RandomReplace, Reduce, ReplaceSubstring,
        Reshape, RollAxis, Sort, Split, Take, Tile, Tokenize, Transpose, TubeList;
}
