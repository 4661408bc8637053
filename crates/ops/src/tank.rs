//! The [`Tank`] trait, and the enum of the built-in tanks. `enum_dispatch` needs both in one module.

use enum_dispatch::enum_dispatch;
use pourback_core::NDArray;
use serde::{Deserialize, Serialize};

use crate::tanks::*;
use crate::{Error, Result, Type, Value, Values};

/// Structure that a tank keeps for the way back, such as a shape or the values that it dropped.
pub type Kept = Vec<NDArray>;

/// A reversible operation: a way forward, and a best-effort way back called the *estimate*.
///
/// A tank need not be exact. While a [`Graph`](crate::Graph) pours, it runs the estimates and records where
/// they miss. So an estimate must give the same bits on every machine and in every release: it uses basic
/// IEEE operations in a fixed order, and no fused multiply-add or system maths library.
#[enum_dispatch]
pub trait Tank {
    /// The tank's name and those of its inputs and outputs.
    fn ports(&self) -> Ports;

    /// Checks the type of each slot, and gives that of each tube.
    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>>;

    /// Says which inputs the estimate restores, and how well.
    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack;

    /// Computes one value for each tube.
    fn forward(&self, forth: Forth<'_>) -> Result<Values>;

    /// Computes one value for each restored slot, with that input's dtype and shape.
    fn estimate(&self, back: Back<'_>) -> Result<Values>;
}

/// Any built-in tank. Saved graphs hold the variant's name in snake case.
#[enum_dispatch(Tank)]
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each tank is documented on its type")]
pub enum AnyTank {
    Arithmetic(Arithmetic),
    Cast(Cast),
    CatToIndex(CatToIndex),
    Clip(Clip),
    DatetimeToNum(DatetimeToNum),
    DecimalToFloat(DecimalToFloat),
    #[serde(rename = "isnan")]
    IsNan(IsNan),
    MakeFinite(MakeFinite),
    ParseDatetime(ParseDatetime),
    ParseNumber(ParseNumber),
    Remove(Remove),
    Split(Split),
}

/// The names by which a tank is wired.
#[derive(Debug, Clone, Copy)]
pub struct Ports {
    /// The tank's name.
    pub tank: &'static str,
    /// Its inputs.
    pub slots: &'static [&'static str],
    /// Its outputs.
    pub tubes: &'static [&'static str],
}

/// What is known of an input when a graph is built.
#[derive(Debug, Clone, Copy)]
pub struct Operand<'a> {
    /// Its type.
    pub ty: &'a Type,
    /// Whether it is part of the graph, and so free on the way back.
    pub is_constant: bool,
}

/// What becomes of an input on the way back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The estimate gives it back.
    Restored,
    /// It passes through: the estimate is given it. The graph stores it unless another branch restores it.
    Passed,
}

/// How far an estimate can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fidelity {
    /// Given the exact outputs and what was kept, it gives the exact inputs. The graph does not check it.
    Exact,
    /// It may miss, and makes do with outputs that have themselves been estimated. A chain of such tanks is
    /// a *run*, which the graph checks and corrects once, at its start.
    Approximate,
}

/// A tank's plan for the way back.
#[derive(Debug, Clone, Copy)]
pub struct WayBack {
    /// The role of each slot.
    pub roles: &'static [Role],
    /// The fidelity of the estimate.
    pub fidelity: Fidelity,
}

impl WayBack {
    /// One input, restored exactly.
    pub const EXACT: Self = Self { roles: &[Role::Restored], fidelity: Fidelity::Exact };
    /// One input, restored approximately.
    pub const APPROXIMATE: Self = Self { roles: &[Role::Restored], fidelity: Fidelity::Approximate };
}

/// What a tank has on the way forward.
#[derive(Debug)]
pub struct Forth<'a> {
    /// A value for each slot.
    pub inputs: &'a [&'a Value],
    /// The role of each slot.
    pub roles: &'a [Role],
    /// Where to put what the way back needs. It starts empty.
    pub kept: &'a mut Kept,
}

impl<'a> Forth<'a> {
    /// The array in a slot.
    pub fn input(&self, slot: usize) -> Result<&'a NDArray> {
        self.inputs[slot].array()
    }
}

/// What a tank has on the way back.
#[derive(Debug, Clone, Copy)]
pub struct Back<'a> {
    /// A value for each tube. A model's output may have another float type than the tube.
    pub outputs: &'a [&'a Value],
    /// The value of each slot that passes through, and `None` for those to restore.
    pub passed: &'a [Option<&'a Value>],
    /// The type of each slot.
    pub input_types: &'a [&'a Type],
    /// What the way forward kept, or `None` when decoding outputs that were never poured.
    pub kept: Option<&'a [NDArray]>,
}

impl<'a> Back<'a> {
    /// The array in a tube.
    pub fn output(&self, tube: usize) -> Result<&'a NDArray> {
        self.outputs[tube].array()
    }

    /// The array that passes through a slot.
    pub fn passed(&self, slot: usize) -> Result<&'a NDArray> {
        self.passed[slot].ok_or(Error::NeedsResidual)?.array()
    }
}
