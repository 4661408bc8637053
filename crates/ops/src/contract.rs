//! What a tank tells a graph, and what the graph hands it in each direction.

use std::borrow::Cow;

use pourback_core::{Backend, DType, NDArray, Order};

use crate::{Error, Extent, Result, Tank, Type, Value};

/// Structure that a tank keeps for the way back, such as a shape or the values that it dropped.
pub type Kept = Vec<NDArray>;

/// The most slots or tubes of a tank, and the most arrays in a value.
pub const MAX_PORTS: usize = 100_000;

/// The names by which a tank is wired. The default is one slot `a` and one tube `target`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ports {
    /// Its inputs.
    pub slots: Vec<Cow<'static, str>>,
    /// Its outputs.
    pub tubes: Vec<Cow<'static, str>>,
}

impl Ports {
    /// These slots, and one tube `target`.
    pub fn slots(slots: impl IntoIterator<Item = impl Into<Cow<'static, str>>>) -> Self {
        Self { slots: slots.into_iter().map(Into::into).collect(), tubes: vec!["target".into()] }
    }

    /// The same slots with these tubes.
    pub fn tubes(self, tubes: impl IntoIterator<Item = impl Into<Cow<'static, str>>>) -> Self {
        Self { tubes: tubes.into_iter().map(Into::into).collect(), ..self }
    }
}

impl Default for Ports {
    fn default() -> Self {
        Self::slots(["a"])
    }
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
    /// It passes through: the estimate is given it. The graph stores it, unless it is a constant, a tap or
    /// restored by another branch.
    Passed,
    /// The estimate neither gives it back nor needs it.
    Ignored,
}

/// How far an estimate can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fidelity {
    /// Given the exact outputs and what was kept, it gives the exact inputs. The graph does not check it.
    Exact,
    /// As exact as the outputs that it is given, which may themselves have been estimated.
    Faithful,
    /// It may miss, and makes do with outputs that have themselves been estimated. A chain of such tanks is
    /// a *run*, which the graph checks and corrects once, at its start.
    Approximate,
}

/// A tank's plan for the way back.
#[derive(Debug, Clone)]
pub struct WayBack {
    pub(crate) roles: Vec<Role>,
    pub(crate) fidelity: Fidelity,
    /// Whether the tubes are copies, so that any one of them will do.
    pub(crate) from_any_tube: bool,
}

impl WayBack {
    /// A plan with a role for each slot.
    pub fn new(fidelity: Fidelity, roles: impl Into<Vec<Role>>) -> Self {
        Self { roles: roles.into(), fidelity, from_any_tube: false }
    }

    /// The first input is restored, and the others pass through.
    pub fn first(fidelity: Fidelity, inputs: &[Operand<'_>]) -> Self {
        let role = |slot| if slot == 0 { Role::Restored } else { Role::Passed };
        Self::new(fidelity, (0..inputs.len()).map(role).collect::<Vec<_>>())
    }

    /// Every input is restored.
    pub fn all(fidelity: Fidelity, inputs: &[Operand<'_>]) -> Self {
        Self::new(fidelity, vec![Role::Restored; inputs.len()])
    }

    /// There is no estimate, so the inputs are stored unless another branch restores them.
    pub fn none(inputs: &[Operand<'_>]) -> Self {
        Self::new(Fidelity::Exact, vec![Role::Ignored; inputs.len()])
    }
}

/// What a tank has on the way forward.
#[non_exhaustive]
pub struct Forth<'a> {
    /// A value for each slot.
    pub inputs: &'a [&'a Value],
    /// The type of each slot.
    pub input_types: &'a [&'a Type],
    /// The role of each slot.
    pub roles: &'a [Role],
    /// Where to put what the way back needs. It starts empty.
    pub kept: &'a mut Kept,
    /// Where to run large work.
    pub backend: &'a dyn Backend,
}

impl<'a> Forth<'a> {
    /// The array in a slot.
    pub fn input(&self, slot: usize) -> Result<&'a NDArray> {
        self.inputs[slot].array()
    }

    /// The array in a slot, with its elements in row-major order.
    pub fn dense(&self, slot: usize) -> Result<NDArray> {
        Ok(self.input(slot)?.to_order_on(Order::C, self.backend)?)
    }

    /// Holds the extents that vary to the same rules as the fixed ones.
    pub fn check(&self, tank: &dyn Tank) -> Result<()> {
        let types: Vec<_> = self.inputs.iter().map(|&input| Type::of(input)).collect();
        tank.infer(&types.iter().collect::<Vec<_>>()).map(drop)
    }

    /// Keeps an array, unless it is empty.
    pub(crate) fn keep_any(&mut self, array: NDArray) {
        self.kept.extend((!array.is_empty()).then_some(array));
    }
}

/// What a tank has on the way back.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Back<'a> {
    /// A value for each tube. A model's output may have another float type than the tube.
    pub outputs: &'a [&'a Value],
    /// The value of each slot that passes through, and `None` for the others.
    pub passed: &'a [Option<&'a Value>],
    /// The type of each slot.
    pub input_types: &'a [&'a Type],
    /// The role of each slot.
    pub roles: &'a [Role],
    /// What the way forward kept, or `None` when decoding outputs that were never poured.
    pub kept: Option<&'a [NDArray]>,
    /// Where to run large work.
    pub backend: &'a dyn Backend,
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

    /// The dtype and extents of the array in a slot.
    pub fn input_type(&self, slot: usize) -> Result<(DType, &'a [Extent])> {
        self.input_types[slot].array()
    }

    /// The array that was kept at `place`, if any was.
    pub fn kept(&self, place: usize) -> Option<&'a NDArray> {
        self.kept?.get(place)
    }
}
