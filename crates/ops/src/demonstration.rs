//! A tank's example as text, for the reference and the command line.

use pourback_core::{NAT, NDArray, TimeUnit};

use crate::{Entry, Error, Example, GraphBuilder, Result, Tank, Type, Value, json};

impl Entry {
    /// The tank as a saved graph has it, and then a line for each slot and each tube, on a small array.
    pub fn demonstration(&self) -> Result<String> {
        let probes = [
            NDArray::from([[3i64, 1, 0], [2, 5, 0]]),
            NDArray::from([0.5, f64::NAN, f64::INFINITY]),
            NDArray::from([true, false]),
            NDArray::from_ticks(vec![36, NAT], TimeUnit::Hour),
            match self.name.starts_with("parse_") {
                true => NDArray::from_strs(["1.50", "2021-03-04"])?,
                false => {
                    NDArray::from_strs(["Two red boats", "sailing", "Ｎｏ ５", "tides"])?.reshape(&[2, 2])?
                }
            },
        ];
        // Integers would show nothing of this one.
        let probes = &probes[usize::from(self.name == "isnan")..];
        let shown = probes.iter().find_map(|a| show(self.example(a).ok()?).ok());
        shown.ok_or_else(|| Error::Parameter(format!("{:?} takes none of the small arrays", self.name)))
    }
}

fn show(Example { tank, inputs }: Example) -> Result<String> {
    let (ports, mut text, builder) = (tank.ports(), json::to_string(&tank, 0)?, GraphBuilder::default());
    builder.add_all(tank, inputs.iter().map(Type::of));
    let outputs = builder.build()?.pour(&inputs[..])?.taps;
    let one_line =
        |value: &Value| Vec::from_iter(value.to_string().split_whitespace()).join(" ").replace("[ ", "[");
    for (port, names, values) in [("slot", &ports.slots, &inputs[..]), ("tube", &ports.tubes, &outputs[..])] {
        text.extend(
            names.iter().zip(values).map(|(name, value)| format!("{port} {name} = {}\n", one_line(value))),
        );
    }
    Ok(text)
}
