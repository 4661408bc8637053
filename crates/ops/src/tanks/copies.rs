use documented::{Documented, DocumentedFieldsOpt};
use serde::{Deserialize, Serialize};

use super::numbered;
use crate::error::ensure;
use crate::{Back, Error, Fidelity, Forth, Operand, Ports, Result, Tank, Type, Value, Values, WayBack};

fn copies(value: &Value, count: usize) -> Result<Values> {
    Ok(std::iter::repeat_n(value, count).cloned().collect())
}

fn from_any_copy(inputs: &[Operand<'_>]) -> WayBack {
    WayBack { from_any_tube: true, ..WayBack::all(Fidelity::Faithful, inputs) }
}

/// Gives its input unchanged.
///
/// Nothing is kept.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct DoNothing;

impl Tank for DoNothing {
    fn name(&self) -> &str {
        "do_nothing"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        Ok(vec![inputs[0].clone()])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        from_any_copy(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        copies(forth.inputs[0], 1)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        copies(back.outputs[0], 1)
    }
}

/// Gives its input twice, as using a tube twice does.
///
/// The way back takes the first copy that it has.
#[derive(Debug, Clone, Copy, Default, Documented)]
pub struct Twin;

impl Tank for Twin {
    fn name(&self) -> &str {
        "clone"
    }

    fn ports(&self) -> Ports {
        Ports::default().tubes(["a", "b"])
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        Ok(vec![inputs[0].clone(); 2])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        from_any_copy(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        copies(forth.inputs[0], 2)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        copies(back.outputs[0], 1)
    }
}

/// Gives its input several times.
///
/// The way back takes the first copy that it has.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct CloneMany {
    /// How many copies.
    pub num: usize,
}

impl Tank for CloneMany {
    fn name(&self) -> &str {
        "clone_many"
    }

    fn ports(&self) -> Ports {
        Ports::default().tubes(numbered(self.num))
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        let arrays = inputs[0].leaves("").len().saturating_mul(self.num);
        ensure(arrays <= crate::MAX_PORTS, "the copies have at most 100,000 arrays in all")?;
        Ok(vec![inputs[0].clone(); self.num])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        from_any_copy(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        copies(forth.inputs[0], self.num)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        copies(back.outputs[0], 1)
    }
}

/// The common value of its inputs. It is an error if they differ in any bit.
///
/// The way back copies it to each.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct MergeEqual {
    /// How many inputs.
    pub num: usize,
}

impl Tank for MergeEqual {
    fn name(&self) -> &str {
        "merge_equal"
    }

    fn ports(&self) -> Ports {
        Ports::slots(numbered(self.num))
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        ensure(self.num > 0, "it needs an input")?;
        match inputs.iter().position(|input| !input.overlaps(inputs[0])) {
            Some(slot) => Err(Error::slot(&format!("a{slot}"), inputs[0], inputs[slot])),
            None => Ok(vec![inputs[0].clone()]),
        }
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        match forth.inputs[1..].iter().position(|&input| input != forth.inputs[0]) {
            Some(other) => Err(Error::slot(&format!("a{}", other + 1), "the same bits as in a0", "others")),
            None => copies(forth.inputs[0], 1),
        }
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        copies(back.outputs[0], self.num)
    }
}

/// Prints its inputs to standard error, both ways, and gives them unchanged under the same names.
///
/// Nothing is kept.
#[derive(Debug, Clone, Serialize, Deserialize, Documented, DocumentedFieldsOpt)]
#[serde(deny_unknown_fields)]
pub struct PrintVal {
    /// The name of each slot, and of its tube.
    pub names: Vec<String>,
}

impl PrintVal {
    fn print(&self, way: &str, values: &[&Value]) -> Result<Values> {
        self.names
            .iter()
            .zip(values)
            .for_each(|(name, value)| eprintln!("{way} {}: {value}", name.escape_debug()));
        Ok(values.iter().copied().cloned().collect())
    }
}

impl Tank for PrintVal {
    fn name(&self) -> &str {
        "print_val"
    }

    fn ports(&self) -> Ports {
        Ports::slots(self.names.clone()).tubes(self.names.clone())
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        Ok(inputs.iter().copied().cloned().collect())
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        self.print("pour", forth.inputs)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        self.print("pump", back.outputs)
    }
}
